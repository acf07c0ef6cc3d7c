"""From the blocks of a table to the sums of each group."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from regress.core.audit import Audit, Key
from regress.core.cells import ROUNDED_DIGITS
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.reader.job import Job
from regress.reader.rows import Batch, Selection, refuse_many_groups
from regress.reader.scan import Scan
from regress.sums.triangle import Sums
from regress.terms.model import Model, on_rows

if TYPE_CHECKING:
    from regress.core.limbs import Limbs
    from regress.sums.products import ProductSums

_ROWS_TIMES_DEGREE = 1 << 18  # a bound on the memory that the terms of one batch take


class Totals(NamedTuple):
    """All that a fit needs to know of the rows."""

    model: Model
    groups: dict[Key, Sums]
    dropped: Counter[Key]  # with groups, the empty key counts the rows that belong to none
    rounded: frozenset[int]  # the columns that look like doubles, printed in full
    decimal: str | None  # None if nothing shows which mark the input has


def add_groups(groups: dict[Key, Sums], more: Iterable[tuple[Key, Sums]]) -> None:
    for key, sums in more:
        groups[key] = groups[key] + sums if key in groups else sums
    refuse_many_groups(len(groups))


class Summing(Job[None]):
    def __init__(self, model: Model, strict: bool) -> None:
        super().__init__(model.layout, Selection(model.inputs, model.keys, strict))
        self._model = model
        self._groups: dict[Key, Sums] = {}
        self._products: ProductSums | None = None
        self._degree = int(sum(term.node.degree for term in model.predictors if term.node.args)) + 1

    def cost_of_a_row(self) -> float:
        return super().cost_of_a_row() + len(self._model.predictors) ** 2 / 40 + self._degree / 4

    def take(self, data: memoryview, batches: Iterator[Batch[Column]], audit: Audit) -> None:
        for batch in batches:
            self.add(batch)

    def add(self, batch: Batch[Column]) -> None:
        terms, weights = on_rows(self._model.evaluate, batch)
        if not self._model.keys:
            return self._keep([(0, Sums.of(terms, weights))])
        return self._keep(
            (group, Sums.of([term.take(rows) for term in terms], weights and weights.take(rows)))
            for group, rows in batch.members().items()
        )

    def take_limbs(self, batch: "Batch[Limbs]") -> Iterator[Batch[Column]]:
        from regress.sums.products import ProductSums

        self._products = self._products or ProductSums()
        step = max(1024, _ROWS_TIMES_DEGREE // self._degree)
        for rows in (slice(start, start + step) for start in range(0, len(batch.lines), step)):
            vectors = batch.vectors if len(batch.lines) <= step else [vector.take(rows) for vector in batch.vectors]
            part = Batch(batch.lines[rows], batch.groups[rows], vectors)
            try:
                terms, weights = self._model.evaluate(part.vectors)
            except RegressError:  # doubles too far apart for limbs, or a failure whose line must be found
                yield from super().take_limbs(part)
            else:
                self._keep(self._products.add(terms, weights, part.groups if self._model.keys else None))

    def finish(self) -> dict[Key, Sums]:
        if self._products:
            self._keep(self._products.drain())
        return self._groups

    def _keep(self, sums: Iterable[tuple[int, Sums]]) -> None:
        add_groups(self._groups, ((self.rows.keys[group], each) for group, each in sums))


def gather(scan: Scan[None], model: Model) -> Totals:
    for _ in scan:
        pass
    return combine(model, scan.kept, scan.audit)


def combine(model: Model, shares: list[dict[Key, Sums]], audit: Audit) -> Totals:
    groups, *others = shares
    for more in others:
        add_groups(groups, more.items())
    empty = Sums.empty(len(model.predictors) + 2)
    add_groups(groups, ((key, empty) for key in audit.dropped if key not in groups and (key or not model.keys)))
    rounded = (each.column for each, most in zip(model.inputs, audit.digits) if most >= ROUNDED_DIGITS)
    decimal = model.layout.decimal if model.layout.sure or any(audit.digits) else None
    return Totals(model, groups, audit.dropped, frozenset(rounded), decimal)
