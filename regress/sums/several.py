"""The sums of several models, from one pass over their table."""

from collections.abc import Sequence

from regress.core.audit import Audit
from regress.core.batch import Data, Selection
from regress.core.jobs import Family, union
from regress.core.switch import repays
from regress.sums.add_up import ModelSums, put_together, summing
from regress.terms.model import Model


def add_up_each(data: Data, models: Sequence[Model], *, strict: bool) -> list[tuple[ModelSums, Audit]]:
    """What `add_up` gives for each, from its own complete rows."""
    jobs = [summing(model, strict=strict) for model in models]
    families: list[Family] = []
    if repays(len(models), 2):
        from regress.fast.families import families_of

        families = families_of(models, jobs)
    tallies = data.scan_each(jobs, families)
    return [
        (put_together(model, tally, data.dialect(job.selection)), tally.audit)
        for model, job, tally in zip(models, jobs, tallies)
    ]


def selection_of_all(models: Sequence[Model]) -> Selection:
    """Every cell that any of them reads. A table has one decimal mark, which all of those show together."""
    return union([model.selection() for model in models])
