"""Whether coefficients, once rounded for printing, still give the fitted values. A cubic in Unix time's do not."""

import bisect
import math
from fractions import Fraction

from regress.core import decimals
from regress.core.column import Column
from regress.statistics import log
from regress.statistics.linear_fit import LinearFit

_DIGITS_IN_A_DOUBLE = 16
_MOST_DIGITS = 100
SCATTER_OVER_DRIFT = 100**2  # A drift is harmless if the residuals' sum of squares is this many times its own.


def reproduces(fit: LinearFit, digits: int | None) -> bool:
    """Whether the fitted values drift by under a hundredth of the scatter, or only in digits that nobody expects."""
    if not (fit.tss and fit.solution.values):
        return True
    if _log_largest_term(fit) < log(fit.tss) + math.log(_safe_ratio(len(fit.solution.values), digits)):
        return True
    drift = _drift(fit, digits)
    return drift <= fit.tss / spread_over_drift(digits) or drift <= fit.rss / SCATTER_OVER_DRIFT


def enough_digits(fit: LinearFit, least: int) -> int:
    """The fewest digits, from `least` on, that reproduce the fit."""
    if reproduces(fit, least):
        return least
    return bisect.bisect(range(_MOST_DIGITS), False, least + 1, key=lambda digits: reproduces(fit, digits))


def spread_over_drift(digits: int | None) -> int:
    """A drift is harmless, too, if the response's sum of squares is this many times its own."""
    return int(100 ** _digits_expected(digits))


def _safe_ratio(terms: int, digits: int | None) -> float:
    """How many times the response's sum of squares the largest term's may be, with no need to look further.

    No term can move by more than a unit in its last digit.
    """
    spare_digits = (digits or _DIGITS_IN_A_DOUBLE) - 1 - _digits_expected(digits)
    return 10.0 ** (2 * spare_digits) / terms**2


def _digits_expected(digits: int | None) -> int:
    """Of the response's spread: three fewer than are printed, and six at most."""
    return min(6, max(0, (digits or _DIGITS_IN_A_DOUBLE) - 3))


def _log_largest_term(fit: LinearFit) -> float:
    """Of the largest sum of squares of a coefficient times its column."""
    sums = fit.solution.sums
    logs = (
        2 * (log(coefficient) - math.log(sums.scales[place])) + math.log(sums.at(place, place))
        for place, coefficient in fit.solution.values.items()
    )
    return max(logs) - math.log(sums.unit)


def _drift(fit: LinearFit, digits: int | None) -> Fraction:
    """The sum of the squares by which the printed coefficients miss the fitted values."""
    sums, coefficients = fit.solution.sums, fit.solution.values
    misses = ((_as_read(value, digits) - value) / sums.scales[place] for place, value in coefficients.items())
    errors = Column.of([miss.as_integer_ratio() for miss in misses])
    by_place = list(zip(coefficients, errors.values))
    total = sum(a * sum(b * sums.at(i, j) for j, b in by_place) for i, a in by_place)
    return Fraction(total, errors.scale**2 * sums.unit)


def _as_read(value: Fraction, digits: int | None) -> Fraction:
    """What somebody who reads the printed number gets."""
    if digits is None and 1e-300 < abs(value) < 1e300:
        return Fraction(repr(float(value)))
    return Fraction(decimals.context(digits or 17).divide(value.numerator, value.denominator))
