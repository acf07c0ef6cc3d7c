"""Whether coefficients, once rounded for printing, still give the fitted values. A cubic in Unix time's do not."""

import bisect
import math
from fractions import Fraction

from regress.core import decimals
from regress.core.column import Column
from regress.statistics import log
from regress.statistics.linear_fit import LinearFit


def margin(terms: int, digits: int | None) -> float:
    """No term can move by more than its size in its last digit. So all is well if, in squares, the largest term is
    within this factor of the response's spread."""
    return 10.0 ** (2 * ((digits or 16) - 1 - _digits_kept(digits))) / terms**2


def _digits_kept(digits: int | None) -> int:
    return min(6, max(0, (digits or 16) - 3))


def reproduces(fit: LinearFit, digits: int | None) -> bool:
    """The drift must be within a hundredth of the scatter, or within what so many digits can give of the spread."""
    if not (fit.total and fit.solution.values):
        return True
    sums, values = fit.solution.sums, fit.solution.values
    largest = max(2 * (log(value) - math.log(sums.scales[i])) + math.log(sums.at(i, i)) for i, value in values.items())
    if largest - math.log(sums.unit) < log(fit.total) + math.log(margin(len(values), digits)):
        return True
    errors = Column.of(
        [((_as_read(value, digits) - value) / sums.scales[i]).as_integer_ratio() for i, value in values.items()]
    )
    pairs = list(zip(errors.values, values))
    drift = Fraction(sum(a * sum(b * sums.at(i, j) for b, j in pairs) for a, i in pairs), errors.scale**2 * sums.unit)
    return drift <= fit.total / 100 ** _digits_kept(digits) or drift <= fit.rss / 100**2


def enough_digits(fit: LinearFit, least: int) -> int:
    if reproduces(fit, least):
        return least
    return bisect.bisect(range(100), False, least + 1, key=lambda digits: reproduces(fit, digits))


def _as_read(value: Fraction, digits: int | None) -> Fraction:
    if digits is None and 1e-300 < abs(value) < 1e300:
        return Fraction(repr(float(value)))
    return Fraction(decimals.context(digits or 17).divide(value.numerator, value.denominator))
