"""Many small fits at once, for groups and windows.

Each coefficient and statistic is a ratio of determinants of the sums. Those are exact, so only the last division
rounds. Where its result is in any doubt, the fit is left to the `Fitter`.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Floats, Ints
from regress.fast.cramer import MOST_TERMS, determinant, quotients, solve_stack
from regress.statistics import Value, ValueColumn, listed_values, loose
from regress.statistics.fitter import Fitter
from regress.statistics.rounding import safe_ratio
from regress.statistics.tails import f_tail
from regress.sums.levels import LevelSums
from regress.sums.triangle import CONSTANT, Pair

# If the determinant is above this share of its diagonal's product, then by Hadamard's inequality no term's inflation is
# above the reciprocal, and so rounding hides no dependence.
_CLEAR_OF_DEPENDENCE = 1e-20


class _Ratio(NamedTuple):
    above: Limbs
    below: Limbs


class Stacked:
    """The fits of a stack of sums. Values hold where `are_certain`; those of the fits that `are_singular` are NaN."""

    def __init__(self, fitter: Fitter, stack: LevelSums, statistics: Sequence[str]) -> None:
        self._design = fitter.design
        self._places = fitter.places
        self._stack = stack
        self._entries: dict[Pair, Limbs] = {}
        self.df: Ints = stack.counts.astype(np.int64) - len(self._places)
        self._response = fitter.design.response.places[0]
        self._numerators, self._determinants = solve_stack(self._entry, self._places, self._response)
        self.are_singular: Flags = self._determinants.signs() == 0
        self.are_certain: Flags = np.ones(len(self.df), bool)
        self._coefficients = {
            place: self._rounded(above, self._determinants) for place, above in self._numerators.items()
        }
        if fitter.rounded_terms:
            with np.errstate(all="ignore"):
                diagonal = np.prod(list(self._squares.values()), axis=0)
                self.are_certain &= _roughly(self._determinants) > _CLEAR_OF_DEPENDENCE * diagonal
        columns = [self._coefficients[place] for place in self._design.printed]
        for name in statistics:
            columns += _STATISTICS[name](self)
        self.columns: list[Floats] = [np.where(self.are_singular, np.nan, column) for column in columns]

    def are_unremarkable(self) -> Flags:
        """Which fits surely get no note: the response varies, and rounding the coefficients keeps the fit."""
        with np.errstate(all="ignore"):
            largest = np.max([self._coefficients[place] ** 2 * self._squares[place] for place in self._places], axis=0)
            tss = _roughly(self._tss.above) / _roughly(self._tss.below)
            are_safe: Flags = 2 * largest < tss * safe_ratio(len(self._places), None)
            return are_safe

    def _entry(self, i: int, j: int) -> Limbs:
        pair = max(i, j), min(i, j)
        if pair not in self._entries:
            self._entries[pair] = self._stack.of(pair).narrow()
        return self._entries[pair]

    def _rounded(self, above: Limbs, below: Limbs, *, root: bool = False) -> Floats:
        values, are_certain = quotients(above, below, root=root)
        self.are_certain &= are_certain
        return values

    @cached_property
    def _squares(self) -> dict[int, Floats]:
        """Each term's sum of squares, roughly."""
        return {place: _roughly(self._entry(place, place)) for place in self._places}

    @cached_property
    def _df(self) -> Limbs:
        return Limbs.measured(self.df)

    @cached_property
    def _tss(self) -> _Ratio:
        """The sum of squares that some terms leave is the determinant with the response, over that without."""
        places = [CONSTANT] if self._design.has_intercept else []
        return _Ratio(determinant(self._entry, [*places, self._response]), determinant(self._entry, places))

    @cached_property
    def _rss(self) -> _Ratio:
        return _Ratio(determinant(self._entry, [*self._places, self._response]), self._determinants)

    @cached_property
    def _unexplained(self) -> _Ratio:
        """rss / tss"""
        return _Ratio((self._rss.above * self._tss.below).tightened(), (self._rss.below * self._tss.above).tightened())

    @cached_property
    def _variances(self) -> list[Limbs]:
        """Of each coefficient, times the degrees of freedom and the square of the determinant."""
        without_each = ([other for other in self._places if other != place] for place in self._design.printed)
        return [self._rss.above * determinant(self._entry, places) for places in without_each]

    @cached_property
    def _t_squares(self) -> list[_Ratio]:
        numerators = (self._numerators[place] for place in self._design.printed)
        return [_Ratio((each * each).tightened() * self._df, below) for each, below in zip(numerators, self._variances)]

    @cached_property
    def _f(self) -> Floats:
        rss, tss = self._unexplained
        return self._rounded((tss - rss) * self._df, rss * rss.filled(len(self._design.slopes)))

    def _r2(self, *, root: bool = False) -> Floats:
        rss, tss = self._unexplained
        return self._rounded((tss - rss).tightened(), tss, root=root)

    def _r(self) -> Floats:
        size, slopes = self._r2(root=True), self._design.slopes
        is_line = self._design.has_intercept and len(slopes) == 1
        return np.copysign(size, self._coefficients[slopes[0]]) if is_line else size

    def _adj_r2(self) -> Floats:
        rss, tss = self._unexplained
        total_df = Limbs.measured(self.df + len(self._design.slopes))
        return self._rounded(tss * self._df - rss * total_df, tss * self._df)

    def _se(self) -> list[Floats]:
        below = (self._determinants * self._determinants).tightened() * self._df
        return [self._rounded(variance, below, root=True) for variance in self._variances]

    def _t(self) -> list[Floats]:
        by_place = zip(self._design.printed, self._t_squares)
        return [np.copysign(self._rounded(*square, root=True), self._coefficients[place]) for place, square in by_place]

    def _p_values(self, f: Floats, restrictions: int) -> Floats:
        self.are_certain &= self.df > 0
        by_fit = zip(f.tolist(), self.df.tolist(), self.are_certain.tolist())
        return np.array([f_tail(value, restrictions, df) if is_certain else 0.0 for value, df, is_certain in by_fit])


# The columns of each statistic that a stack can give.
_STATISTICS: dict[str, Callable[[Stacked], list[Floats]]] = {
    "n": lambda fits: [fits._stack.counts.astype(float)],
    "df": lambda fits: [fits.df.astype(float)],
    "r": lambda fits: [fits._r()],
    "r2": lambda fits: [fits._r2()],
    "adj_r2": lambda fits: [fits._adj_r2()],
    "rss": lambda fits: [fits._rounded(*fits._rss)],
    "sigma": lambda fits: [fits._rounded(fits._rss.above, fits._rss.below * fits._df, root=True)],
    "f": lambda fits: [fits._f],
    "f_p": lambda fits: [fits._p_values(fits._f, len(fits._design.slopes))],
    "se": Stacked._se,
    "t": Stacked._t,
    "p": lambda fits: [fits._p_values(fits._rounded(*square), 1) for square in fits._t_squares],
}


def suits(fitter: Fitter, statistics: Sequence[str], digits: int | None) -> bool:
    model = fitter.design.model
    if model.categories or model.absorbed or model.sigma or not model.predictors:
        return False
    return len(fitter.places) <= MOST_TERMS and digits is None and _STATISTICS.keys() >= set(statistics)


def window_columns(
    fitter: Fitter,
    stack: LevelSums,
    statistics: Sequence[str],
    are_full: Flags,
    fit_singly: Callable[[Ints], Iterable[Sequence[Value]]],
) -> list[ValueColumn]:
    """The values of the windows that are full. `fit_singly` is the definition, for those that are in doubt."""
    fits = Stacked(fitter, stack, statistics)
    columns = [np.where(are_full, column, np.nan) for column in fits.columns]
    doubtful = np.flatnonzero(are_full & ~fits.are_certain & ~fits.are_singular)
    return patched(columns, doubtful, fit_singly(doubtful))


def patched(columns: list[Floats], rows: Ints, exact: Iterable[Sequence[Value]]) -> list[ValueColumn]:
    """The columns with these rows replaced. One stays an array if doubles can stand for all its new values."""
    if not len(rows):
        return list(columns)
    result: list[ValueColumn] = []
    for column, values in zip(columns, zip(*exact)):
        doubles = [np.nan if value is None else loose(value) for value in values]
        if all(isinstance(double, float) for double in doubles):
            column[rows] = doubles
            result.append(column)
            continue
        mixed = listed_values(column)
        for row, value in zip(rows.tolist(), values):
            mixed[row] = value
        result.append(mixed)
    return result


def _roughly(vector: Limbs) -> Floats:
    return vector.pair()[0] * (1 / vector.scale)
