"""For each row, the fit to the last so many rows."""

import contextlib
from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from regress.core.batch import AnyVector, Batch, Rows
from regress.core.cells import ROUNDED_DIGITS
from regress.core.index import Index
from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Ints
from regress.core.switch import is_on
from regress.statistics import Annotations, Value, ValueColumn
from regress.statistics.catalogue import accuracy_for, names_of, values_of
from regress.statistics.fitter import Fitter, Undetermined
from regress.sums.level_limits import refuse_many_groups
from regress.sums.levels import LevelSums
from regress.sums.moving import MovingSums
from regress.terms.design import Design

_SUMS_AT_ONCE = 1 << 19  # rows times the square of the terms, which bounds the memory
_FEWEST_ROWS_AT_ONCE = 1024  # to repay the calls into NumPy for each pair of terms


class _Block(NamedTuple):
    """The complete rows of a block, which a reader may give in several batches and in any order."""

    lines: Ints
    groups: Ints
    terms: list[Limbs]
    weights: Limbs | None
    are_rounded: Flags  # by input and row: whether the number looks like a double, printed in full


class Windows:
    """Annotates blocks of rows, which must come in their order. With no `size`, a window is all the rows so far."""

    def __init__(self, design: Design, size: int | None, statistics: Sequence[str], digits: int | None) -> None:
        self._design = design
        self._size = size
        self._statistics = statistics
        self._digits = digits
        self._unknown: list[Value] = [None] * len(design.names + names_of(statistics, design))
        self._sums = MovingSums(size)
        self._groups = Index()
        self._fitters: dict[bytes, Fitter] = {}

    def annotate(self, rows: Rows) -> Iterator[Annotations]:
        if not (block := self._gathered(rows)):
            return
        used = np.argsort(block.lines)
        if block.weights:
            has_weight = block.weights.signs() != 0
            rows.audit.left_out += block.lines[~has_weight].tolist()
            used = used[has_weight[used]]
        step = max(_FEWEST_ROWS_AT_ONCE, _SUMS_AT_ONCE // len(block.terms) ** 2)
        for start in range(0, len(used), step):
            yield self._moved_over(block, used[start : start + step])

    def _gathered(self, rows: Rows) -> _Block | None:
        evaluated = [(batch, *batch.apply(self._design.model.evaluate)) for batch in rows.batches]
        if not evaluated:
            return None
        batches, terms, weights = zip(*evaluated)
        return _Block(
            lines=np.concatenate([batch.lines for batch in batches]),
            groups=np.concatenate([*map(self._groups_of, batches)]),
            terms=[Limbs.joined([*map(Limbs.like, pieces)]) for pieces in zip(*terms)],
            weights=Limbs.joined([*map(Limbs.like, weights)]) if weights[0] else None,
            are_rounded=np.hstack([batch.digits for batch in batches]) >= ROUNDED_DIGITS,
        )

    def _groups_of(self, batch: Batch[AnyVector]) -> Ints:
        codes = [batch.labels[column].codes for column in self._design.model.keys]
        if not codes:
            return np.zeros(len(batch.lines), np.int64)
        groups = self._groups.find(np.array(codes, np.uint64).T)
        refuse_many_groups(self._groups.size - 1)
        return groups

    def _moved_over(self, block: _Block, rows: Ints) -> Annotations:
        """Move the windows over these rows, and fit each. The sums come sorted by group."""
        terms = [term.take(rows) for term in block.terms]
        weights = block.weights.take(rows) if block.weights else None
        order, sums, has_rounded = self._sums.add(block.groups[rows], terms, weights, block.are_rounded[:, rows])
        columns = self._fitted(sums, has_rounded)
        if not self._design.model.keys:
            return Annotations(block.lines[rows], columns)
        back = np.argsort(order)
        in_order = [[column[i] for i in back] if isinstance(column, list) else column[back] for column in columns]
        return Annotations(block.lines[rows], in_order)

    def _fitted(self, sums: LevelSums, has_rounded: Flags) -> list[ValueColumn]:
        """A column for each coefficient and statistic. A window has no values until it is full."""
        any_fitter = self._fitter(np.asarray(has_rounded.any(axis=1)))
        are_full = sums.counts >= (self._size or len(any_fitter.places))

        def fit_singly(rows: Ints) -> Iterator[list[Value]]:
            for row, triangle in zip(rows.tolist(), sums.take(rows).triangles(len(self._design.model.bases))):
                values = self._unknown
                with contextlib.suppress(Undetermined):
                    fit = self._fitter(has_rounded[:, row]).fit(triangle, {})
                    values = [*fit.coefficients, *values_of(self._statistics, fit)]
                yield values

        if is_on():
            from regress.fast.stacks.windows import window_columns

            if columns := window_columns(any_fitter, sums, self._statistics, self._digits, are_full, fit_singly):
                return columns
        full = fit_singly(np.flatnonzero(are_full))
        by_row = [next(full) if is_full else self._unknown for is_full in are_full.tolist()]
        return [*map(list, zip(*by_row))]

    def _fitter(self, has_rounded: Flags) -> Fitter:
        """For a window in which these inputs look like doubles."""
        key = has_rounded.tobytes()
        if key not in self._fitters:
            columns = frozenset(each.column for each in compress(self._design.model.inputs, has_rounded))
            self._fitters[key] = Fitter(self._design, columns, accuracy_for(self._statistics))
        return self._fitters[key]
