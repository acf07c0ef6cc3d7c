"""Whether coefficients, once rounded for printing, still give the fitted values. A cubic in Unix time's do not."""

import math
from fractions import Fraction

from regress.core.column import Column
from regress.statistics.inference import Inference
from regress.writer.style import Style


def reproduces(result: Inference, style: Style) -> bool:
    """The drift must be within a hundredth of the scatter, or within what so many digits can give of the spread."""
    if not result.total:
        return True
    fit, sums, digits = result.fit, result.fit.sums, style.digits or 16
    kept = min(6, max(0, digits - 3))
    # No term can drift by more than its size in its last digit, and that nearly always settles the matter.
    largest = max(
        2 * (_log(value) - math.log10(sums.scales[term])) + math.log10(sums.at(term, term)) - math.log10(sums.unit)
        for value, term in zip(fit.solution, fit.terms)
    )
    if largest + 2 * (math.log10(len(fit.terms)) + 1 - digits) < _log(result.total) - 2 * kept:
        return True
    errors = Column.of(
        [
            ((style.as_read(value) - value) / sums.scales[term]).as_integer_ratio()
            for value, term in zip(fit.solution, fit.terms)
        ]
    )
    pairs = list(zip(errors.values, fit.terms))
    drift = Fraction(sum(a * sum(b * sums.at(i, j) for b, j in pairs) for a, i in pairs), errors.scale**2 * sums.unit)
    return drift <= result.total / 100**kept or drift <= result.chi2 / 100**2


def readable(result: Inference, digits: int) -> Style:
    """A style of at least these digits, and of enough to reproduce the fit."""
    while digits < 100 and not reproduces(result, Style(digits=digits)):
        digits += 1
    return Style(digits=digits)


def _log(value: Fraction) -> float:
    return math.log10(abs(value.numerator)) - math.log10(value.denominator) if value else -math.inf
