"""The sums of several models of one table."""

from collections.abc import Sequence

from regress.core.audit import Audit
from regress.core.batch import Data, Selection
from regress.sums.add_up import ModelSums, add_up
from regress.terms.model import Model


def add_up_each(data: Data, models: Sequence[Model], *, strict: bool) -> list[tuple[ModelSums, Audit]]:
    """What `add_up` gives for each, from its own complete rows."""
    return [add_up(data, model, strict=strict, every_group=False) for model in models]


def selection_of_all(models: Sequence[Model]) -> Selection:
    """Every cell that any of them reads. A table has one decimal mark, which all of those show together."""
    selections = [model.selection() for model in models]
    inputs = tuple(dict.fromkeys(each for selection in selections for each in selection.inputs))
    labels = tuple(dict.fromkeys(each for selection in selections for each in selection.labels))
    return selections[0]._replace(inputs=inputs, labels=labels)
