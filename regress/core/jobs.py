"""Several uses of a table's rows, which share one pass over it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from regress.core.audit import Audit
from regress.core.batch import Kept, Selection, Task
from regress.core.errors import Origin, RegressError


class Job(NamedTuple):
    """What `Data.scan` would be given for one of them."""

    selection: Selection
    new_task: Callable[[], Task[Any]]


class Family(NamedTuple):
    """Jobs whose selections differ only in their inputs, and a `joint` one that has all of those.

    A reader is free to give a row that is complete for every member to the joint job alone.
    """

    joint: Job
    members: dict[int, Callable[[Kept], Kept]]  # by place among the jobs: gives its part of what a joint task kept


class Tally(NamedTuple):
    """What a finished pass leaves for one job."""

    audit: Audit
    kept: list[Kept]


def first_error(errors: Sequence[RegressError]) -> RegressError:
    """Return the error on the earliest line. They are all in one source."""
    return min(errors, key=lambda error: (error.origin or Origin()).lines_before + error.line)


def union(selections: Sequence[Selection]) -> Selection:
    """Return the first selection, with the inputs and labels of all."""
    inputs = tuple(dict.fromkeys(cell for selection in selections for cell in selection.inputs))
    labels = tuple(dict.fromkeys(column for selection in selections for column in selection.labels))
    return selections[0]._replace(inputs=inputs, labels=labels)
