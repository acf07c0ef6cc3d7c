"""The limits on how many groups, levels and effects there may be."""

from typing import TYPE_CHECKING, Any

from regress.core import limits
from regress.core.batch import Batch
from regress.core.errors import RegressError, listed
from regress.terms.design import least_columns, refuse_many_columns
from regress.terms.model import Model

if TYPE_CHECKING:
    pass


class LevelLimits:
    """Levels are counted in the rows that are used, so that a test may choose a few among many."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._met: dict[int, Any] = {}

    def check(self, batch: Batch[Any]) -> None:
        import numpy as np

        for column, (codes, levels) in batch.labels.items():
            met = self._met.get(column, np.zeros(0, bool))
            self._met[column] = met = met if len(met) >= len(levels) else np.pad(met, (0, len(levels)))
            met[np.asarray(codes)] = True
        refuse_many_levels(self._model, {column: int(np.count_nonzero(met)) for column, met in self._met.items()})


def refuse_many_levels(model: Model, counts: dict[int, int]) -> None:
    refuse_many_groups(max((counts.get(column, 0) for column in model.keys), default=0))
    columns = 0
    for term in model.predictors if model.categories else ():
        refuse_many_columns(columns := columns + least_columns(term, counts), term)
    *others, largest = sorted(counts[column] for column in model.absorbed) or [0]
    if largest > limits.EFFECTS or sum(others) > limits.TERMS:
        names, most = listed([*map(model.schema.name, model.absorbed)]), f"{limits.EFFECTS:,}"
        raise RegressError(
            f"too many levels in {names}: one absorbed column may have {most}, and the others {limits.TERMS:,} in all"
        )


def refuse_many_groups(count: int) -> None:
    if count > limits.GROUPS:
        raise RegressError(f"more than the limit of {limits.GROUPS:,} groups")
