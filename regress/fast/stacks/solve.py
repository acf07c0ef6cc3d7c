"""A stack's values: approximately where that is certain, else exactly, and else from the definition."""

import contextlib
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from regress.core.ndarrays import Flags, Floats, Ints
from regress.fast.digits import MOST_DIGITS
from regress.fast.stacks.approximately import Approximate
from regress.fast.stacks.exactly import Exact
from regress.fast.stacks.polynomials import Recentred, powers_of
from regress.fast.stacks.stack import Stack
from regress.fast.stacks.statistics import STATISTICS, Numbers, Solution, Statistics, Values
from regress.solver import Dependent
from regress.solver.solution import CERTAIN_TERMS, Accuracy, Problem, solve
from regress.statistics import Value, ValueColumn
from regress.statistics.fits import table_row
from regress.statistics.fitter import Fitter
from regress.sums.levels import LevelSums

_INTEGERS_AT_ONCE = 1 << 16  # fits times the square of the terms, which bounds the memory of an exact solution
_TERMS_FOR_A_SEARCH = 7  # Fewer are soon eliminated all together.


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
        self._response = fitter.design.response.places[0]
        self._statistics = statistics
        self._digits = digits
        self._with_squares = with_squares
        design, count = fitter.design, len(stack.counts)
        self._columns: list[Values] = [np.full(count, np.nan) for _ in table_row(design, None, statistics)]
        self.rss: Floats = np.full(count, np.nan)
        self.tss: Floats = np.full(count, np.nan)
        self.are_singular: Flags = are_wanted & (stack.counts < stack.ranks(len(fitter.places)))
        self.are_in_doubt: Flags = are_wanted & ~self.are_singular

        with np.errstate(all="ignore"):
            for step in (self._solve_approximately, self._find_shared_dependence, self._solve_exactly):
                if self.are_in_doubt.any():
                    with contextlib.suppress(OverflowError):
                        step(stack, np.flatnonzero(self.are_in_doubt))

    def _solve_approximately(self, stack: Stack, fits: Ints) -> None:
        if (self._digits or 0) > MOST_DIGITS:
            return
        stack = stack.take(fits)
        if powers := powers_of(self._fitter):
            self._record(fits, stack, Recentred(stack, self._fitter.places, self._response, powers))
        else:
            self._record(fits, stack, Approximate(stack, self._fitter.places, self._response))

    def _find_shared_dependence(self, stack: Stack, fits: Ints) -> None:
        """A term that depends on a few others in one fit usually does so in all, and those few are soon eliminated."""
        if len(self._fitter.places) < _TERMS_FOR_A_SEARCH:
            return
        [first] = LevelSums({}, stack.counts, stack.sums).take(fits[:1]).triangles(self._response + 1)
        try:
            solve(Problem(first, self._fitter.places), Accuracy.COEFFICIENTS)
        except Dependent as dependent:
            for some, _, solution in self._exact_solutions(stack, fits, [*dependent.others, dependent.term]):
                self.are_singular[some] = solution.are_singular
                self.are_in_doubt[some] = ~solution.are_singular

    def _solve_exactly(self, stack: Stack, fits: Ints) -> None:
        for some, part, solution in self._exact_solutions(stack, fits, self._fitter.places):
            self._record(some, part, solution)

    def _exact_solutions(self, stack: Stack, fits: Ints, places: list[int]) -> Iterator[tuple[Ints, Stack, Exact]]:
        """Yield some of the fits at a time, with their stack and its solution."""
        step = _INTEGERS_AT_ONCE // len(places) ** 2
        for start in range(0, len(fits), step):
            some = fits[start : start + step]
            part = stack.take(some)
            yield some, part, Exact(part, places, self._response)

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
