"""One pass over a table, and all that a fit needs to know of its rows."""

from collections import Counter
from functools import partial
from itertools import repeat
from typing import NamedTuple

from regress.core.audit import Audit, Key
from regress.core.batch import Data, Dialect, Labels, as_list
from regress.core.cells import ROUNDED_DIGITS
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


def add_up(data: Data, model: Model, *, strict: bool, every_group: bool) -> tuple[ModelSums, Audit]:
    plan = Plan.of(model)
    scan = data.scan(
        model.selection(strict), partial(Accumulator, plan, model.evaluate, model, may_hold=not every_group)
    )
    for _ in scan:
        pass
    shares, unsummed = _with_held(scan.kept, plan, model)
    if keys := [key for key in (*scan.audit.dropped, *unsummed) if key]:
        shares.append(_empty_groups(keys, model))
    rounded = (each.column for each, most in zip(model.inputs, scan.audit.digits) if most >= ROUNDED_DIGITS)
    dialect = data.dialect(model.selection())
    if not dialect.decimal and any(scan.audit.digits):
        dialect = dialect._replace(decimal="," if dialect.separator == ";" else ".")
    sums = SumsByGroup(plan, shares, dialect.decimal or ".")
    return ModelSums(model, sums, scan.audit.dropped, frozenset(rounded), dialect, unsummed), scan.audit


def sum_again(data: Data, model: Model, plan: Plan, evaluate: Evaluate) -> SumsByGroup:
    """Other sums of the same rows."""
    scan = data.scan(model.selection(), partial(Accumulator, plan, evaluate))
    for _ in scan:
        pass
    return SumsByGroup(plan, scan.kept)


def _with_held(shares: list[PartialSums], plan: Plan, model: Model) -> tuple[list[PartialSums], dict[Key, int]]:
    """A group with fewer rows than terms has no fit, and its sums would be larger than its rows: so it is counted."""
    small: dict[Key, int] = {}
    if not (plan.tables or any(share.tables for share in shares)):
        sizes: Counter[Key] = Counter()
        for batch in (batch for share in shares for batch in share.held):
            weights = batch.apply(lambda own: model.weigh(Evaluator(own)))
            for key, sign in zip(batch.keys(plan.keys), as_list(weights.signs()) if weights else repeat(1)):
                sizes[key] += sign
        small = {key: size for key, size in sizes.items() if size < plan.terms - 2}
    for share in list(shares):
        summing = Accumulator(plan, model.evaluate)
        for batch in share.held:
            rows = [row for row, key in enumerate(batch.keys(plan.keys)) if key not in small]
            if rows:
                summing.add(batch.take(rows))
        shares.append(summing.finish())
    return shares, small


def _empty_groups(keys: list[Key], model: Model) -> PartialSums:
    import numpy as np

    from regress.sums.levels import LevelSums

    codes = np.arange(1, len(keys) + 1)
    labels = {column: Labels(codes, ["", *texts]) for column, texts in zip(model.keys, zip(*keys))}
    return PartialSums({}, {tuple(sorted(labels)): LevelSums(labels, np.zeros(len(keys), np.uint8), {})}, [])
