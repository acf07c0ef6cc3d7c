"""A stack's values: approximately where that is certain, else exactly, and else from the definition."""

import contextlib
import math
from collections.abc import Iterable, Sequence

import numpy as np

from regress.core.ndarrays import Flags, Floats, Ints
from regress.fast.digits import MOST_DIGITS
from regress.fast.stacks.approximately import Approximate
from regress.fast.stacks.exactly import Exact
from regress.fast.stacks.polynomials import Recentred, powers_of
from regress.fast.stacks.stack import Stack
from regress.fast.stacks.statistics import STATISTICS, Numbers, Solution, Statistics, Values
from regress.solver.solution import CERTAIN_TERMS
from regress.statistics import Value, ValueColumn
from regress.statistics.catalogue import names_of
from regress.statistics.fitter import Fitter

_INTEGERS_AT_ONCE = 1 << 16  # fits times the square of the terms, which bounds the memory of an exact solution


def suits(fitter: Fitter, statistics: Sequence[str]) -> bool:
    model = fitter.design.model
    if model.absorbed or not model.predictors:
        return False
    return len(fitter.places) <= CERTAIN_TERMS and STATISTICS.keys() >= set(statistics)


class StackedFits:
    """The values of the fits that `are_wanted`. Those of the others are NaN, as are those of the singular ones.

    With `with_squares`, `rss` and `tss` are roughly each fit's.
    """

    def __init__(
        self,
        fitter: Fitter,
        stack: Stack,
        statistics: Sequence[str],
        digits: int | None,
        are_wanted: Flags,
        *,
        with_squares: bool = False,
    ) -> None:
        self._fitter = fitter
        self._statistics = statistics
        self._digits = digits
        self._with_squares = with_squares
        design, count = fitter.design, len(stack.counts)
        self._columns: list[Values] = [np.full(count, np.nan) for _ in design.names + names_of(statistics, design)]
        self.rss: Floats = np.full(count, np.nan)
        self.tss: Floats = np.full(count, np.nan)
        self.are_singular: Flags = are_wanted & (stack.counts < stack.ranks(len(fitter.places)))
        self.are_in_doubt: Flags = are_wanted & ~self.are_singular

        places, response = fitter.places, design.response.places[0]
        fits = np.flatnonzero(self.are_in_doubt)
        if len(fits) and (digits or 0) <= MOST_DIGITS:
            with contextlib.suppress(OverflowError), np.errstate(all="ignore"):
                part = stack.take(fits)
                if powers := powers_of(fitter):
                    self._record(fits, part, Recentred(part, places, response, powers))
                else:
                    self._record(fits, part, Approximate(part, places, response))
        in_doubt = np.flatnonzero(self.are_in_doubt)
        step = _INTEGERS_AT_ONCE // len(places) ** 2
        for start in range(0, len(in_doubt), step):
            with contextlib.suppress(OverflowError), np.errstate(all="ignore"):
                fits = in_doubt[start : start + step]
                part = stack.take(fits)
                self._record(fits, part, Exact(part, places, response))

    def _record(self, fits: Ints, stack: Stack, solution: Solution[Numbers]) -> None:
        """Keep what this solution of these fits makes certain."""
        statistics = Statistics(self._fitter, stack, solution, self._digits)
        if statistics.are_certain.any():
            for index, values in enumerate(statistics.columns(self._statistics)):
                self._put(index, fits, np.where(statistics.are_certain, values, np.nan))
        if self._with_squares:
            self.rss[fits] = solution.rss.roughly()
            self.tss[fits] = statistics.tss.roughly()
        self.are_singular[fits] = solution.are_singular
        self.are_in_doubt[fits] = ~(statistics.are_certain | solution.are_singular)

    def _put(self, index: int, fits: Ints, values: Values) -> None:
        if values.dtype == object:
            self._columns[index] = self._columns[index].astype(object, copy=False)
        self._columns[index][fits] = values

    def coefficient(self, index: int) -> Floats:
        """Return roughly the values of one of the printed coefficients, where those are not in doubt."""
        return self._columns[index].astype(float)

    def completed(self, fits: Ints, rows: Iterable[Sequence[Value]]) -> list[ValueColumn]:
        """Return the columns, with the definition's values for these fits."""
        for index, values in enumerate(zip(*rows)):
            if any(value is not None for value in values):
                self._put(index, fits, np.array(values, object))
        return [*map(_as_column, self._columns)]


def _as_column(values: Values) -> ValueColumn:
    if values.dtype != object:
        return values.astype(float, copy=False)
    mixed: list[Value] = values.tolist()
    return [None if isinstance(value, float) and math.isnan(value) else value for value in mixed]
