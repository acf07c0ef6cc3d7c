"""One pass over a table, and all that a fit needs to know of its rows."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import repeat
from typing import NamedTuple

from regress.core.audit import Audit, Key
from regress.core.batch import AnyVector, Batch, Data, Dialect, Labels, Selection, T, Task, as_list
from regress.core.cells import ROUNDED_DIGITS
from regress.core.evidence import Evidence
from regress.core.jobs import Job, Tally
from regress.core.vector import Vector
from regress.core.watch import Watching
from regress.sums.accumulate import Accumulator, Evaluate, PartialSums
from regress.sums.by_group import SumsByGroup
from regress.sums.plan import Plan
from regress.terms.expression import Evaluator
from regress.terms.model import Model


class ModelSums(NamedTuple):
    model: Model
    sums: SumsByGroup
    dropped: Counter[Key]  # with groups, the empty key counts the rows that belong to none
    rounded: frozenset[int]  # the columns that look like doubles, printed in full
    dialect: Dialect
    unsummed: dict[Key, int]  # the rows of groups that were too small to be worth summing
    evidence: Evidence


def add_up(
    data: Data, model: Model, *, strict: bool, every_group: bool, seeks_codes: bool = True
) -> tuple[ModelSums, Audit]:
    """With `every_group` the sums are to be stored, so what further rows could explain is left for a merge to judge.

    Without `seeks_codes`, a number such as -999 is always a value.
    """
    job = summing(model, strict=strict, every_group=every_group, seeks_codes=seeks_codes)
    scan = data.scan(*job)
    for _ in scan:
        pass
    tally = Tally(scan.audit, scan.kept)
    return put_together(model, tally, data.dialect(job.selection), every_group=every_group), scan.audit


def summing(model: Model, *, strict: bool, every_group: bool = False, seeks_codes: bool = True) -> Job:
    """The job of summing a model's rows."""
    new_task = partial(Accumulator, Plan.of(model), model.evaluate, model, may_hold=not every_group)
    return Job(with_tested_inputs(model.selection(strict)), watching(new_task, model) if seeks_codes else new_task)


def put_together(model: Model, tally: Tally, dialect: Dialect, *, every_group: bool = False) -> ModelSums:
    """The sums from all the processes that did that job, unless its audit shows the rows to be ambiguous."""
    plan = Plan.of(model)
    audit = tally.audit
    if not dialect.decimal and any(audit.digits):  # the first decimals came after the opening rows
        dialect = dialect._replace(decimal="," if dialect.separator == ";" else ".")
    if every_group:
        audit.evidence.refuse_clashes(model.schema)
    else:
        audit.refuse_ambiguity(model.schema, dialect.decimal)

    shares, unsummed = _with_held(tally.kept, plan, model)
    if keys := [key for key in (*audit.dropped, *unsummed) if key]:
        shares.append(_empty_groups(keys, model))
    sums = SumsByGroup(plan, shares, {key: model.mark_of(key, dialect.decimal or ".") for key in model.keys})
    rounded = frozenset(cell.column for cell, most in zip(model.inputs, audit.digits) if most >= ROUNDED_DIGITS)
    return ModelSums(model, sums, audit.dropped, rounded, dialect, unsummed, audit.evidence)


def with_tested_inputs(selection: Selection) -> Selection:
    """The same rows, with the numbers that only the test reads too: a code among those lets the wrong rows pass."""
    if not selection.test:
        return selection
    numbers = [cell for cell in selection.test.inputs if not cell.is_time]
    return selection._replace(inputs=tuple(dict.fromkeys([*selection.inputs, *numbers])))


def watching(new_task: Callable[[], Task[T]], model: Model) -> Callable[[], Task[T]]:
    """A maker of the same tasks, whose audits then show the codes among the rows that the model uses."""
    return partial(Watching, new_task, partial(weights_of, model) if model.weights else None)


def weights_of(model: Model, batch: Batch[AnyVector]) -> Vector | None:
    weights: Vector | None = model.weigh(Evaluator(batch))
    return weights


def sum_again(data: Data, model: Model, plan: Plan, evaluate: Evaluate) -> SumsByGroup:
    """Other sums of the same rows."""
    scan = data.scan(model.selection(), partial(Accumulator, plan, evaluate))
    for _ in scan:
        pass
    return SumsByGroup(plan, scan.kept)


def _with_held(shares: list[PartialSums], plan: Plan, model: Model) -> tuple[list[PartialSums], dict[Key, int]]:
    """The shares with those of the rows that were held back, and the sizes of the groups that are left unsummed."""
    small = _small_groups(shares, plan, model)
    more = []
    for share in shares:
        accumulator = Accumulator(plan, model.evaluate)
        for batch in share.held:
            rows = [row for row, key in enumerate(batch.keys(plan.keys)) if key not in small]
            if rows:
                accumulator.add(batch.take(rows))
        more.append(accumulator.finish())
    return shares + more, small


def _small_groups(shares: list[PartialSums], plan: Plan, model: Model) -> dict[Key, int]:
    """The sizes of the groups with fewer rows than predictors: they have no fit, and more sums than cells."""
    if plan.tables or any(share.tables for share in shares):  # some rows are summed already
        return {}
    sizes: Counter[Key] = Counter()
    for share in shares:
        for batch in share.held:
            weights = batch.apply(partial(weights_of, model))
            counts = as_list(weights.signs()) if weights else repeat(1)
            for key, count in zip(batch.keys(plan.keys), counts):
                sizes[key] += count
    predictors = plan.terms - 2  # the others are the constant and the response
    return {key: size for key, size in sizes.items() if size < predictors}


def _empty_groups(keys: list[Key], model: Model) -> PartialSums:
    """Sums of no rows, by which these groups still get a line each."""
    import numpy as np

    from regress.sums.levels import LevelSums

    codes = np.arange(1, len(keys) + 1)
    labels = {column: Labels(codes, ["", *texts]) for column, texts in zip(model.keys, zip(*keys))}
    table = LevelSums(labels, np.zeros(len(keys), np.uint8), {})
    return PartialSums({}, {tuple(sorted(labels)): table}, [])
