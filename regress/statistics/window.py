"""For each row, the fit to the last so many rows."""

import contextlib
from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np

from regress.core.batch import Batch, Rows
from regress.core.cells import ROUNDED_DIGITS
from regress.core.errors import RegressError
from regress.core.index import Index
from regress.core.limbs import Limbs
from regress.core.switch import is_on
from regress.solver.solution import Accuracy
from regress.statistics.fitter import Fitter
from regress.statistics.linear_fit import names_of
from regress.statistics.prediction import Annotations, plain
from regress.sums.level_limits import refuse_many_groups
from regress.sums.levels import LevelSums
from regress.sums.moving import MovingSums
from regress.terms.design import Design

_ROWS_AT_ONCE = 16_384


def names(design: Design, statistics: tuple[str, ...]) -> list[str]:
    own = [f"coef({name})" if place else name for name, place in zip(design.names, design.printed)]
    return own + [name for statistic in statistics for name in names_of(statistic, design)]


class Windows:
    """Annotates rows, which must come in their order."""

    def __init__(
        self, design: Design, size: int | None, statistics: tuple[str, ...], need: Accuracy, digits: int | None
    ) -> None:
        self._design = design
        self._size = size
        self._statistics = statistics
        self._need = need
        self._digits = digits
        self._sums = MovingSums(size)
        self._groups = Index()
        self._fitters: dict[bytes, Fitter] = {}

    def annotate(self, rows: Rows) -> Iterator[Annotations]:
        model = self._design.model
        if not (batches := [(batch, *batch.apply(model.evaluate)) for batch in rows.batches]):
            return
        are_long = np.hstack([batch.digits for batch, _, _ in batches]) >= ROUNDED_DIGITS
        lines = np.concatenate([batch.lines for batch, _, _ in batches])
        groups = np.concatenate([self._groups_of(batch) for batch, _, _ in batches])
        *terms, weights = (
            each[0] and Limbs.joined([*map(Limbs.like, each)]) for each in zip(*([*t, w] for _, t, w in batches))
        )
        used = np.argsort(lines)
        if weights:
            has_weight = weights.signs() != 0
            rows.audit.left_out += lines[~has_weight].tolist()
            used = used[has_weight[used]]
        for start in range(0, len(used), step := max(64, _ROWS_AT_ONCE * 16 // len(terms) ** 2)):
            own = used[start : start + step]
            order, stack, rounded = self._sums.add(
                groups[own], [each.take(own) for each in terms], weights and weights.take(own), are_long[:, own]
            )
            back = np.argsort(order)
            yield (
                lines[own],
                [
                    each[back] if hasattr(each, "dtype") else [each[i] for i in back]
                    for each in self._fit(stack, rounded)
                ],
            )

    def _groups_of(self, batch: Batch[Any]) -> Any:
        if not (codes := [batch.labels[column].codes for column in self._design.model.keys]):
            return np.zeros(len(batch.lines), np.int64)
        groups = self._groups.find(np.array(codes, np.uint64).T)
        refuse_many_groups(self._groups.size - 1)
        return groups

    def _fitter(self, rounded: Any) -> Fitter:
        """For rows in which these inputs look like doubles."""
        if (key := rounded.tobytes()) not in self._fitters:
            columns = frozenset(each.column for each in compress(self._design.model.inputs, rounded))
            self._fitters[key] = Fitter(self._design, columns, self._need)
        return self._fitters[key]

    def _fit(self, stack: LevelSums, rounded: Any) -> list[Any]:
        fitter = self._fitter(rounded.any(axis=1))
        waiting = stack.counts >= (self._size or len(fitter.places))
        if is_on():
            from regress.fast import stacks
        if not (is_on() and stacks.suits(fitter, self._statistics, self._digits)):
            columns: list[Any] = [[None] * len(waiting) for _ in names(self._design, self._statistics)]
        else:
            found = stacks.Stacked(fitter, stack, self._statistics, with_notes=False)
            columns = [np.where(waiting & found.certain, each, np.nan) for each in found.columns]
            if not (waiting := waiting & ~found.certain & ~found.singular).any():
                return columns
            columns = [*map(plain, columns)]
        rows = waiting.nonzero()[0]
        for row, sums in zip(rows.tolist(), stack.take(rows).triangles(len(self._design.model.bases))):
            with contextlib.suppress(RegressError):
                fit = self._fitter(rounded[:, row]).fit(sums, {})
                for column, value in zip(
                    columns, [*fit.coefficients, *(each for name in self._statistics for each in fit.statistic(name))]
                ):
                    column[row] = value
        return columns
