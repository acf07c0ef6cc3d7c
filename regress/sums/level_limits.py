"""The limits on how many groups, levels and effects there may be."""

from typing import TYPE_CHECKING

from regress.core import limits
from regress.core.batch import AnyVector, Batch
from regress.core.errors import RegressError, listed
from regress.terms.design import least_columns, refuse_many_columns
from regress.terms.model import Model

if TYPE_CHECKING:
    from regress.core.ndarrays import Flags


class LevelLimits:
    """Refuses too many levels while the rows are still being read, before their sums can fill the memory.

    Only the levels of rows that are used are counted, so that `--where` may choose a few among many.
    """

    def __init__(self, model: Model) -> None:
        self._model = model
        self._is_used: dict[int, Flags] = {}  # by column, then by the level's code

    def check(self, batch: Batch[AnyVector]) -> None:
        import numpy as np

        for column, labels in batch.labels.items():
            is_used = self._is_used.get(column, np.zeros(0, bool))
            if len(is_used) < len(labels.levels):
                is_used = np.pad(is_used, (0, len(labels.levels)))
            is_used[np.asarray(labels.codes)] = True
            self._is_used[column] = is_used
        counts = {column: int(np.count_nonzero(is_used)) for column, is_used in self._is_used.items()}
        refuse_many_levels(self._model, counts)


def refuse_many_levels(model: Model, counts: dict[int, int]) -> None:
    """Raise an error if the columns' numbers of levels would make too many groups, coefficients or effects."""
    for column in model.keys:
        refuse_many_groups(counts.get(column, 0))
    if model.categories:
        columns = 0
        for term in model.predictors:
            columns += least_columns(term, counts)
            refuse_many_columns(columns, term, model.has_formula)
    if model.absorbed:
        _refuse_many_effects(model, counts)


def refuse_many_groups(count: int) -> None:
    if count > limits.GROUPS:
        raise RegressError(f"more than the limit of {limits.GROUPS:,} groups")


def _refuse_many_effects(model: Model, counts: dict[int, int]) -> None:
    """The column with the most levels is eliminated level by level, but the others' levels become terms."""
    *others, largest = sorted(counts[column] for column in model.absorbed)
    if largest > limits.EFFECTS or sum(others) > limits.TERMS:
        names = listed([model.name_of(column) for column in model.absorbed])
        raise RegressError(
            f"too many levels in {names}: one absorbed column may have {limits.EFFECTS:,}, "
            f"and the others {limits.TERMS:,} in all"
        )
