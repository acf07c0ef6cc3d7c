"""From batches of rows to sums."""

from collections.abc import Callable, Iterable, Iterator
from itertools import combinations_with_replacement, takewhile
from typing import TYPE_CHECKING, Any, NamedTuple

from regress.core import limits
from regress.core.audit import Key
from regress.core.batch import Batch, Labels, Rows, Task
from regress.core.column import Column
from regress.core.errors import RegressError, listed
from regress.sums.triangle import Pair, Sums, pairs
from regress.terms.design import least_columns, refuse_many_columns
from regress.terms.expression import power
from regress.terms.model import Model

if TYPE_CHECKING:
    from regress.fast.products import ProductSums
    from regress.sums.groups import Groups
    from regress.sums.levels import Tables, Tabulator

Evaluate = Callable[[Batch[Any]], tuple[list[Any], Any]]  # gives the terms, and the weights or None
GroupSums = tuple[Sums, "Tables"]

TERMS_IN_STACKS = 200
_ROWS_TIMES_DEGREE = 1 << 18  # a bound on the memory that the terms of one batch take
_BITS_FOR_MOMENTS = 40_000  # in a row's powers, beyond which BLAS loses more by pairing them all than it gains


class Plan(NamedTuple):
    """Which products to sum, for each combination of which columns' levels."""

    terms: int
    keys: tuple[int, ...]
    tables: dict[tuple[int, ...], set[Pair]]  # less the keys
    is_dense: bool = True  # whether every pair is summed over all of a group's rows, too
    degree: float = 1
    powers: tuple[int, ...] = ()  # the places of x, x², x³ and so on, for the term that has the most

    @staticmethod
    def of(model: Model) -> "Plan":
        """A product of two terms is a table, keyed by the levels of the categories that either holds."""
        parts = {
            (base, tuple(each.column for each in term.factors)) for base, term in zip(model.base_of, model.predictors)
        }
        parts |= {(0, ()), (len(model.bases) - 1, ()), *((0, (column,)) for column in model.absorbed)}
        tables: dict[tuple[int, ...], set[Pair]] = {}
        has_levels = model.categories or model.absorbed
        for (i, ours), (j, theirs) in combinations_with_replacement(parts if has_levels else (), 2):
            if ours or theirs:
                tables.setdefault(tuple(sorted({*ours, *theirs})), set()).add((max(i, j), min(i, j)))
        if model.cluster is not None:  # to count the clusters, and see which effects are nested in them
            for column in (model.cluster, *model.absorbed):
                tables.setdefault(tuple(sorted({column, model.cluster})), set()).add((0, 0))
        degree = 1 + sum(term.node.degree for term in model.predictors if term.node.args)
        return Plan(len(model.bases), model.keys, tables, True, degree, _powers(model))

    @property
    def stacks_groups(self) -> bool:
        """Whether the groups' triangles are a table too. For very many terms, an array for each pair costs too much."""
        return bool(self.keys) and self.is_dense and self.terms <= TERMS_IN_STACKS

    def with_keys(self) -> dict[tuple[int, ...], set[Pair]]:
        """The tables that are kept: one each for all the groups."""
        own = {(): set(pairs(self.terms)) if self.stacks_groups else {(0, 0)}} if self.keys else {}
        tables: dict[tuple[int, ...], set[Pair]] = {}
        for columns, wanted in [*own.items(), *self.tables.items()]:
            tables.setdefault(tuple(sorted({*columns, *self.keys})), set()).update(wanted)
        return tables


def _powers(model: Model) -> tuple[int, ...]:
    places = {term.node.formula: place for place, term in enumerate(model.bases)}
    top = max((term.node for term in model.bases if term.node.op == "^"), key=lambda node: node.value, default=None)
    if not top:
        return ()
    formulas = (power(top.args[0], k).formula for k in range(1, int(top.value) + 1))
    return tuple(map(places.__getitem__, takewhile(places.__contains__, formulas)))


class Share(NamedTuple):
    """What one process has summed."""

    triangles: dict[Key, Sums]  # unless they are among the tables
    tables: "Tables"
    held: list[Batch[Any]]  # rows that would take more room as sums


class Summing(Task[None]):
    def __init__(self, plan: Plan, evaluate: Evaluate, limited: Model | None = None, *, may_hold: bool = False) -> None:
        self.cost = plan.terms**2 / 40 + plan.degree / 4 + 20 * bool(plan.keys or plan.tables)
        self._plan = plan
        self._evaluate = evaluate
        self._limits = _Limits(limited) if limited and limited.labels else None
        self._wanted = plan.with_keys()
        self._triangles: dict[Key, Sums] = {}
        self._products: ProductSums | None = None
        self._tabulators: dict[tuple[int, ...], Tabulator] = {}
        self._held: list[Batch[Any]] | None = [] if may_hold and plan.keys and plan.terms > 6 else None

    def take(self, rows: Rows) -> None:
        for batch in rows.batches:
            if self._limits:
                self._limits.check(batch)
            if self._held is None:
                self.add(batch)
                continue
            batch.apply(self._evaluate)  # for its errors, while their lines are known
            self._held.append(batch)
            groups = max(len(batch.labels[column].levels) for column in self._plan.keys)
            if sum(len(each.lines) for each in self._held) > groups * self._plan.terms * self._plan.degree:
                held, self._held = self._held, None
                for each in held:
                    self.add(each)

    def add(self, batch: Batch[Any]) -> None:
        step = max(1024, int(_ROWS_TIMES_DEGREE / self._plan.degree))
        if batch.in_numpy and len(batch.lines) > step:
            for start in range(0, len(batch.lines), step):
                self.add(batch.take(slice(start, start + step)))
            return
        if batch.in_numpy and len(self._plan.powers) > self._plan.terms // 2 - 1:
            bits = self._plan.degree * max(vector.size.bit_length() for vector in batch.vectors.values())
            batch = batch.in_python() if bits > _BITS_FOR_MOMENTS else batch
        terms, weights = batch.apply(self._evaluate)
        if self._wanted:
            self._tabulate(batch.labels, terms, weights)
        if not self._plan.is_dense or self._plan.stacks_groups:
            return
        for key, _, part in batch.by_group(self._plan.keys):
            own = part.apply(self._evaluate) if key else (terms, weights)
            add_triangles(self._triangles, ((key, sums) for sums in self._summed(*own, may_keep=not key)))

    def _summed(self, terms: list[Any], weights: Any, *, may_keep: bool) -> list[Sums]:
        if isinstance(terms[0], Column):
            return [Sums.of(terms, weights, self._plan.powers)]
        from regress.fast.products import ProductSums

        if not may_keep:
            return (products := ProductSums()).add(terms, weights) + products.drain()
        self._products = self._products or ProductSums()
        return self._products.add(terms, weights)

    def _tabulate(self, labels: dict[int, Labels], terms: list[Any], weights: Any) -> None:
        import numpy as np

        from regress.core.limbs import Limbs
        from regress.sums.levels import Tabulator

        left = [weights, *(term * weights for term in terms[1:])] if weights else terms
        counts = np.asarray(weights.signs()) != 0 if weights else None
        for columns, wanted in self._wanted.items():
            needed = sorted(wanted if weights else wanted - {(0, 0)})
            sums = {(i, j): Limbs.like(left[i] * terms[j] if j else left[i]) for i, j in needed}
            self._tabulators.setdefault(columns, Tabulator()).add({i: labels[i] for i in columns}, counts, sums)

    def finish(self) -> Share:
        if self._products:
            add_triangles(self._triangles, (((), sums) for sums in self._products.drain()))
        tables = {columns: self._tabulators.pop(columns).result() for columns in list(self._tabulators)}
        return Share(self._triangles, tables, self._held or [])


def add_triangles(triangles: dict[Key, Sums], more: Iterable[tuple[Key, Sums]]) -> None:
    for key, sums in more:
        triangles[key] = triangles[key] + sums if key in triangles else sums


class _Limits:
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


class Accumulated:
    """The sums of all the rows, group by group."""

    def __init__(self, plan: Plan, shares: list[Share], mark: str = ".") -> None:
        self._plan = plan
        self._triangles: dict[Key, Sums] = {}
        for share in shares:
            add_triangles(self._triangles, share.triangles.items())
        self.tables: Tables = {}
        self.groups: Groups | None = None
        if tables := [share.tables for share in shares if share.tables]:
            from regress.sums import groups, levels

            self.tables = levels.merged(tables)
            self.groups = groups.Groups(self.tables, plan.keys, plan.terms, mark) if plan.keys else None
            refuse_many_groups(len(self.groups or ()))

    @property
    def count(self) -> int:
        """Of the groups."""
        return len(self.groups) if self.groups else int(not self._plan.keys)

    @property
    def has_rows(self) -> bool:
        return bool(self.groups.whole.counts.any()) if self.groups else any(sums.n for sums in self._triangles.values())

    def items(self) -> Iterator[tuple[Key, GroupSums]]:
        if not self._plan.keys:
            yield (), (self._triangles.get(()) or Sums.empty(self._plan.terms), self.tables)
        elif self.groups:
            for key, (sums, tables) in self.groups.items(self._plan.tables):
                yield key, (self._triangles.get(key, sums), tables)
