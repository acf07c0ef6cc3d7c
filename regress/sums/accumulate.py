"""From batches of rows to sums."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from regress.core.audit import Key
from regress.core.batch import Batch, Labels, Rows, Task
from regress.core.column import Column
from regress.sums.level_limits import LevelLimits
from regress.sums.plan import Plan
from regress.sums.triangle import Sums
from regress.terms.model import Model

if TYPE_CHECKING:
    from regress.fast.products import ProductSums
    from regress.sums.levels import Tables, Tabulator

Evaluate = Callable[[Batch[Any]], tuple[list[Any], Any]]  # gives the terms, and the weights or None

_ROWS_TIMES_DEGREE = 1 << 18  # a bound on the memory that the terms of one batch take
_BITS_FOR_MOMENTS = 40_000  # in a row's powers, beyond which BLAS loses more by pairing them all than it gains


class PartialSums(NamedTuple):
    """What one process has summed."""

    triangles: dict[Key, Sums]  # unless they are among the tables
    tables: "Tables"
    held: list[Batch[Any]]  # rows that would take more room as sums


class Accumulator(Task[None]):
    def __init__(self, plan: Plan, evaluate: Evaluate, limited: Model | None = None, *, may_hold: bool = False) -> None:
        self.cost = plan.terms**2 / 40 + plan.degree / 4 + 20 * bool(plan.keys or plan.tables)
        self._plan = plan
        self._evaluate = evaluate
        self._limits = LevelLimits(limited) if limited and limited.labels else None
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

    def finish(self) -> PartialSums:
        if self._products:
            add_triangles(self._triangles, (((), sums) for sums in self._products.drain()))
        tables = {columns: self._tabulators.pop(columns).result() for columns in list(self._tabulators)}
        return PartialSums(self._triangles, tables, self._held or [])


def add_triangles(triangles: dict[Key, Sums], more: Iterable[tuple[Key, Sums]]) -> None:
    for key, sums in more:
        triangles[key] = triangles[key] + sums if key in triangles else sums
