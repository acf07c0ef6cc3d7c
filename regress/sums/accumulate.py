"""From batches of rows to sums."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch, Input, Labels, Rows, Task
from regress.core.switch import repays
from regress.core.vector import Vector
from regress.sums.level_limits import LevelLimits
from regress.sums.plan import Columns, Plan
from regress.sums.triangle import CONSTANT, TOTAL_WEIGHT, Sums
from regress.terms.model import Model

if TYPE_CHECKING:
    from regress.fast.triangles import FastTriangles
    from regress.sums.levels import Tables, Tabulator

# This gives the terms, and the weights or None.
Evaluate = Callable[[Batch[AnyVector]], tuple[list[AnyVector], AnyVector]]

_WEIGHTS = Input(-1)  # among packed vectors
_PRODUCTS_FOR_FAST = 5_000  # in a batch; fewer take no longer than importing the accelerator
_TERMS_FOR_HOLDING = 7  # With fewer, a group's sums are hardly larger than one of its rows.


class PartialSums(NamedTuple):
    """What one process has summed."""

    triangles: dict[Key, Sums]  # unless they are among the tables
    tables: "Tables"
    held: list[Batch[AnyVector]]  # rows that would take more room as sums


class Accumulator(Task[None]):
    """One process's sums of the products that a plan asks for.

    If the model is given as `limited`, too many levels are refused. With `may_hold`, rows are kept as they are for as
    long as the groups have so few of them that their sums would take more room.
    """

    def __init__(self, plan: Plan, evaluate: Evaluate, limited: Model | None = None, *, may_hold: bool = False) -> None:
        self.cost = _cost_of_a_row(plan)
        self._plan = plan
        self._evaluate = evaluate
        self._limits = LevelLimits(limited) if limited and limited.labels else None
        self._triangles: dict[Key, Sums] = {}
        self._fast: FastTriangles | None = None
        self._table_plans = plan.with_keys()
        self._tabulators: dict[Columns, Tabulator] = {}
        self._is_holding = may_hold and is_worth_holding(plan)
        self._held: list[Batch[AnyVector]] = []

    def take(self, rows: Rows) -> None:
        for batch in rows.batches:
            if self._limits:
                self._limits.check(batch)
            if self._is_holding:
                self._hold(batch)
            else:
                self.add(batch)

    def _hold(self, batch: Batch[AnyVector]) -> None:
        """Keep the batch, or if the rows kept have outgrown their sums, sum them all and hold no more."""
        batch.apply(self._evaluate)  # This raises any error now, while the block's place in the file is known.
        self._held.append(batch)
        rows = sum(len(held.lines) for held in self._held)
        groups = max(len(batch.labels[column].levels) for column in self._plan.keys)
        if rows > groups * self._plan.terms * self._plan.degree:
            for held in self._held:
                self.add(held)
            self._held = []
            self._is_holding = False

    def add(self, batch: Batch[AnyVector]) -> None:
        if not self._fast and repays(len(batch.lines) * self._plan.terms**2, _PRODUCTS_FOR_FAST):
            from regress.fast.triangles import FastTriangles

            self._fast = FastTriangles(self._plan)
        pieces = self._fast.pieces(batch) if self._fast else [batch]
        for piece in pieces:
            self._add_piece(piece)

    def _add_piece(self, batch: Batch[AnyVector]) -> None:
        terms, weights = batch.apply(self._evaluate)
        if self._table_plans:
            self._add_to_tables(batch.labels, terms, weights)
        if not self._plan.keys and self._plan.is_dense:
            self._add_to_triangle((), terms, weights)
        elif self._plan.is_dense and not self._plan.stacks_groups:
            for key, _, group in batch.by_group(self._plan.keys):
                self._add_to_triangle(key, *group.apply(self._evaluate))

    def _add_to_triangle(self, key: Key, terms: list[Vector], weights: Vector | None) -> None:
        if self._fast and self._fast.add(key, terms, weights):
            return
        sums = Sums.of([term.column() for term in terms], weights.column() if weights else None)
        add_triangles(self._triangles, [(key, sums)])

    def _add_to_tables(self, labels: dict[int, Labels], terms: list[AnyVector], weights: AnyVector) -> None:
        """Add the weighted products that the plan wants by level, to the table of each set of label columns."""
        import numpy as np

        from regress.core.limbs import Limbs
        from regress.sums.levels import Tabulator

        if weights:
            weighted = [weights, *(term * weights for term in terms[1:])]
            counts = np.asarray(weights.signs()) != 0
        else:
            weighted = terms
            counts = None
        for columns, wanted in self._table_plans.items():
            if not weights:
                wanted = wanted - {TOTAL_WEIGHT}  # The counts stand for it.
            products = {
                (i, j): Limbs.like(weighted[i] if j == CONSTANT else weighted[i] * terms[j]) for i, j in sorted(wanted)
            }
            tabulator = self._tabulators.setdefault(columns, Tabulator())
            tabulator.add({column: labels[column] for column in columns}, counts, products)

    def finish(self) -> PartialSums:
        if self._fast:
            add_triangles(self._triangles, self._fast.finish().items())
        # Each tabulator is freed before the next table is made, which lowers the peak of memory.
        tables = {columns: self._tabulators.pop(columns).result() for columns in list(self._tabulators)}
        return PartialSums(self._triangles, tables, self._held)


def is_worth_holding(plan: Plan) -> bool:
    """Whether a small group's rows take much less room than its sums."""
    return bool(plan.keys) and plan.terms >= _TERMS_FOR_HOLDING


def _cost_of_a_row(plan: Plan) -> float:
    """Estimate the time to sum a row in Python, in units of one number read."""
    tabulating = 20 if plan.keys or plan.tables else 0
    return plan.terms**2 / 40 + plan.degree / 4 + tabulating


def packed(terms: list[AnyVector], weights: AnyVector = None) -> dict[Input, AnyVector]:
    """Return terms that have been worked out already, as the vectors of a batch. `unpacked` is what evaluates it."""
    vectors = {Input(place): term for place, term in enumerate(terms)}
    return vectors | {_WEIGHTS: weights} if weights else vectors


def unpacked(batch: Batch[AnyVector]) -> tuple[list[AnyVector], AnyVector]:
    return [vector for source, vector in batch.vectors.items() if source != _WEIGHTS], batch.vectors.get(_WEIGHTS)


def add_triangles(triangles: dict[Key, Sums], more: Iterable[tuple[Key, Sums]]) -> None:
    """Add each of the further triangles to the one that has its key."""
    for key, sums in more:
        triangles[key] = triangles[key] + sums if key in triangles else sums
