"""The coefficients and statistics of a solved stack, by the formulas of `LinearFit`.

Each exact one is a quotient or its root, so that only the last step rounds. What is undefined comes out as 0/0.
"""

import math
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import cached_property, reduce
from operator import add
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.typing import NDArray

from regress.core.ndarrays import AnyInts, Flags, Floats, Ints
from regress.core.tolerances import HIDDEN_INFLATION, ROUNDING_INFLATION
from regress.fast.digits import are_clear_of_ties
from regress.fast.stacks.double_doubles import Balls
from regress.fast.stacks.exactly import Ratios
from regress.fast.stacks.stack import Stack
from regress.fast.tails import f_tails, mapped
from regress.statistics import root as exact_root
from regress.statistics.fits import ANOVA
from regress.statistics.fitter import Fitter
from regress.sums.triangle import CONSTANT

Numbers = TypeVar("Numbers", Balls, Ratios)
Values = NDArray[np.float64 | np.object_]  # doubles, among which may be values that no double can stand for

_DEPENDENCE_MARGIN = 10


class Solution(Protocol[Numbers]):
    """Of a stack. Its values hold where the fits `are_solved`, and some of the rest are known to be singular."""

    are_solved: Flags
    are_singular: Flags
    coefficients: dict[int, Numbers]

    @property
    def rss(self) -> Numbers: ...

    def constants(self, values: Floats | AnyInts) -> Numbers:
        """Return these values exactly."""

    def spread(self, place: int) -> Numbers:
        """Return a term's sum of squares, about its mean if there is an intercept."""

    def explained(self, place: int) -> Numbers:
        """Return how much of the response's sum of squares a term explains, beyond those before it."""

    def inverse(self, i: int, j: int) -> Numbers:
        """Return an entry of (XᵀWX)⁻¹."""

    def most_unit_variances(self, among: list[int]) -> dict[int, Floats]:
        """Return rough bounds on the inverse's diagonal, in a fit to these terms alone. The constant has none."""


class Statistics(Generic[Numbers]):
    """Gives columns that print to `digits` as the exact values do, where the fits still `are_certain` afterwards."""

    def __init__(self, fitter: Fitter, stack: Stack, solution: Solution[Numbers], digits: int | None) -> None:
        self._design = fitter.design
        self._stack = stack
        self._solution: Solution[Numbers] = solution
        self._digits = digits
        self._has_known_errors = bool(fitter.design.model.sigma)
        self._n = stack.counts
        self._ranks = stack.ranks(len(fitter.places))
        self._df = self._n - self._ranks
        self._slope_counts = stack.ranks(len(self._design.slopes))
        self._one: Numbers = solution.constants(np.ones_like(self._n))
        self.are_certain: Flags = solution.are_solved & (self._df >= 0) & (self._slope_counts > 0)
        self._doubt_hidden_dependence(fitter)

    def _doubt_hidden_dependence(self, fitter: Fitter) -> None:
        if not (suspects := fitter.rounded_terms):
            return
        always = {CONSTANT, *self._stack.is_absent}
        among = [place for place in fitter.places if place in always or place in suspects.among]
        variances = self._solution.most_unit_variances(among)
        for place in suspects.rounded:
            variance = _DEPENDENCE_MARGIN * variances[place]
            self.are_certain &= variance * self._solution.spread(place).roughly() < float(HIDDEN_INFLATION)
            if place in suspects.computed:
                self.are_certain &= variance * self._stack.squares(place) < float(ROUNDING_INFLATION)

    def columns(self, statistics: Sequence[str]) -> list[Values]:
        """Return a column for each coefficient, and then for each value of these statistics."""
        coefficients = self._solution.coefficients
        columns = [self._printed(coefficients[place], self._one, of=[place]) for place in self._design.printed]
        for name in statistics:
            columns += STATISTICS[name](self)
        return columns

    # Rounding

    def _nearest(self, above: Numbers, below: Numbers, *, root: bool = False, of: Sequence[int] = ()) -> Floats:
        """Return the nearest doubles, or NaN where one of the columns that they are `of` is absent."""
        values, are_certain = above.nearest(below, root=root)
        for place in self._stack.is_absent.keys() & of:
            values[self._stack.is_absent[place]] = np.nan
            are_certain |= self._stack.is_absent[place]
        self.are_certain &= are_certain
        return values

    def _printed(self, above: Numbers, below: Numbers, *, root: bool = False, of: Sequence[int] = ()) -> Values:
        """As `_nearest`, but with the exact value wherever the double might round to other digits."""
        doubles = self._nearest(above, below, root=root, of=of)
        if not self._digits:
            return doubles
        near_ties = np.flatnonzero(self.are_certain & np.isfinite(doubles) & ~are_clear_of_ties(doubles, self._digits))
        quotients: list[Fraction] = above.fractions(below, near_ties)
        if quotients:
            values = doubles.astype(object)
            values[near_ties] = [*map(exact_root, quotients)] if root else quotients
            return values
        self.are_certain[near_ties] = False
        return doubles

    def _whole(self, counts: Ints) -> Values:
        """A count is printed in full, whatever the digits."""
        return counts.astype(object if self._digits and int(counts.max()) >= 10**self._digits else float)

    def _with_sign(self, sizes: Values, place: int) -> Values:
        signed: Values = np.where(self._solution.coefficients[place].roughly() < 0, -sizes, sizes)
        return signed

    def _p_values(self, f: Floats, restrictions: Ints, df: Ints | None) -> Floats:
        return f_tails(np.where(self.are_certain, f, np.nan), restrictions, df)

    # The whole fit

    @cached_property
    def tss(self) -> Numbers:
        return self._solution.spread(self._design.response.places[0])

    @cached_property
    def _explained(self) -> Numbers:
        return self.tss - self._solution.rss

    @cached_property
    def _variance(self) -> tuple[Numbers, Numbers]:
        """The numerator and denominator of the errors' variance."""
        if self._has_known_errors:
            return self._one, self._one
        return self._solution.rss, self._solution.constants(self._df)

    @property
    def _error_df(self) -> Ints | None:
        return None if self._has_known_errors else self._df

    def _r(self) -> Values:
        values = self._printed(self._explained, self.tss, root=True)
        if self._design.has_intercept:
            for place in self._design.slopes:
                are_lines = (self._slope_counts == 1) & ~self._stack.is_absent.get(place, np.False_)
                if are_lines.any():
                    values = np.where(are_lines, self._with_sign(values, place), values)
        return np.where(self.tss.roughly() == 0, 1.0, values)

    def _adj_r2(self) -> Values:
        below = self.tss * self._solution.constants(self._df)
        total_df = self._solution.constants(self._df + self._slope_counts)
        return self._printed(below - self._solution.rss * total_df, below)

    def _rss_over(self, counts: Ints) -> tuple[Numbers, Numbers]:
        return self._solution.rss, self._solution.constants(counts)

    @cached_property
    def _f(self) -> tuple[Numbers, Numbers]:
        squares, df = self._variance
        restrictions = np.where(self.tss.roughly() == 0, 0, self._slope_counts)  # F is undefined for a constant.
        return self._explained * df, squares * self._solution.constants(restrictions)

    def _chi2_p(self) -> Floats:
        reduced = self._nearest(*self._rss_over(self._df))
        return self._p_values(reduced, self._df, None)

    def _information_criterion(self, penalty: Floats | float) -> Floats:
        base = self._n * math.log(2 * math.pi) + penalty * self._ranks
        if self._has_known_errors:
            return self._nearest(self._solution.rss + self._solution.constants(base), self._one)
        mean_squares = self._nearest(*self._rss_over(self._n))
        are_positive = mean_squares > 0
        logs = np.where(are_positive, mapped(math.log, np.where(are_positive, mean_squares, 1)), -np.inf)
        criteria: Floats = base + self._n * (1 + logs) + penalty
        return criteria

    def _anova(self) -> list[Values]:
        """A term that has no column in a fit explains exactly nothing there, which leaves the rest undefined."""
        constants, (squares, df) = self._solution.constants, self._variance
        columns: list[Values] = []
        for span in self._design.terms:
            counts = np.full(len(self._n), len(span.places))
            counts -= sum(self._stack.is_absent.get(place, 0) for place in span.places)
            explained = reduce(add, map(self._solution.explained, span.places)) * constants(np.sign(counts))
            f = explained * df, squares * constants(counts)
            columns += [self._whole(counts), self._printed(explained, self._one)]
            columns += [self._printed(explained, constants(counts)), self._printed(*f)]
            columns.append(self._p_values(self._nearest(*f), counts, self._error_df))
        columns += [self._whole(self._df), self._printed(self._solution.rss, self._one)]
        untested = np.full(len(self._n), np.nan)
        return [*columns, self._printed(*self._rss_over(self._df)), untested, untested]

    # Each coefficient

    @cached_property
    def _unit_variances(self) -> dict[int, Numbers]:
        return {place: self._solution.inverse(place, place) for place in self._design.printed}

    def _se(self) -> list[Values]:
        squares, df = self._variance
        return [
            self._printed(squares * variance, df, root=True, of=[place])
            for place, variance in self._unit_variances.items()
        ]

    @cached_property
    def _t_squares(self) -> dict[int, tuple[Numbers, Numbers]]:
        squares, df = self._variance
        coefficients = self._solution.coefficients
        return {
            place: (coefficients[place] * coefficients[place] * df, squares * variance)
            for place, variance in self._unit_variances.items()
        }

    def _t(self) -> list[Values]:
        return [
            self._with_sign(self._printed(*square, root=True, of=[place]), place)
            for place, square in self._t_squares.items()
        ]

    def _p(self) -> list[Values]:
        return [
            self._p_values(self._nearest(*square, of=[place]), np.ones_like(self._n), self._error_df)
            for place, square in self._t_squares.items()
        ]

    def _vif(self) -> list[Values]:
        return [
            self._printed(self._unit_variances[place] * self._solution.spread(place), self._one, of=[place])
            for place in self._design.slopes
        ]

    def _cov(self) -> list[Values]:
        squares, df = self._variance
        places = self._design.printed
        return [
            self._printed(squares * self._solution.inverse(place, other), df, of=[place, other])
            for count, place in enumerate(places, 1)
            for other in places[:count]
        ]


# The columns of each statistic that a stack can give. Both kinds of numbers have the same methods.
STATISTICS: dict[str, Callable[[Statistics], list[Values]]] = {  # type: ignore[type-arg]
    "n": lambda fits: [fits._whole(fits._n)],
    "df": lambda fits: [fits._whole(fits._df)],
    "r": lambda fits: [fits._r()],
    "r2": lambda fits: [fits._printed(fits._explained, fits.tss)],
    "adj_r2": lambda fits: [fits._adj_r2()],
    "sigma": lambda fits: [fits._printed(*fits._rss_over(fits._df), root=True)],
    "rss": lambda fits: [fits._printed(fits._solution.rss, fits._one)],
    "rmse": lambda fits: [fits._printed(*fits._rss_over(fits._n), root=True)],
    "aic": lambda fits: [fits._information_criterion(2)],
    "bic": lambda fits: [fits._information_criterion(mapped(math.log, fits._n))],
    "f": lambda fits: [fits._printed(*fits._f)],
    "f_p": lambda fits: [fits._p_values(fits._nearest(*fits._f), fits._slope_counts, fits._error_df)],
    "chi2": lambda fits: [fits._printed(fits._solution.rss, fits._one)],
    "chi2_p": lambda fits: [fits._chi2_p()],
    ANOVA: Statistics._anova,
    "se": Statistics._se,
    "t": Statistics._t,
    "p": Statistics._p,
    "vif": Statistics._vif,
    "cov": Statistics._cov,
}
