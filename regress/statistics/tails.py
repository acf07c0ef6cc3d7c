"""Tails and quantiles of F and t, which is the root of F with one degree of freedom above. `df=None` is infinity.

The tail of F is an incomplete beta function, or with infinite `df` an incomplete gamma function. Both are continued
fractions in doubles here, good to 10 digits. The tests hold them to mpmath, which takes 30 times as long.
"""

import functools
import math
from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

from regress.statistics import log

_TINY = 1e-300  # Below this a double may be short of digits, or zero.
_HUGE_F = 1e99  # Its tail is 0 already, and it is far from overflowing.
_STIRLING_SERIES_FROM = 30
FRACTION_TOLERANCE = 2e-15
SERIES_TOLERANCE = 1e-17
_QUANTILE_TOLERANCE = 1e-11


class _Sides(NamedTuple):
    """The chances to either side of a value. The smaller is computed, and so is good to its own last digits."""

    less: float
    more: float
    slope: float  # of `less`, against the value's logarithm


def f_tail(f: Fraction | float, above: int, df: int | None) -> float:
    """Return the chance that F exceeds f, with `above` degrees of freedom in its numerator and `df` below.

    >>> round(f_tail(4, 2, 2), 10)
    0.2
    """
    return _f_sides(f, above, df).more


@functools.cache
def t_quantile(level: Fraction, df: int | None) -> Fraction:
    """Return how many standard errors to each side hold this share of the distribution.

    >>> round(float(t_quantile(Fraction(95, 100), None)), 6)
    1.959964
    """
    # This is Newton's method on the logarithm of the smaller side against log t, which is concave.
    t = 2.0
    step = math.inf
    while abs(step) > _QUANTILE_TOLERANCE:
        less, more, slope = _f_sides(Fraction(t) ** 2, 1, df)
        miss = math.log(level / less) * less if level < 0.5 else math.log(more / (1 - level)) * more
        step = miss / (2 * slope)  # The slope is against log t², which is 2 log t.
        t *= math.exp(max(-2, min(step, 0.5)))  # A long step could reach a side that is 0 in doubles.
    return Fraction(t)


def _f_sides(f: Fraction | float, above: int, df: int | None) -> _Sides:
    """Return the sides of f in the F distribution."""
    if not f:
        return _Sides(0.0, 1.0, 0.0)
    if df is None:
        return _gamma_sides(above / 2, float(min(f, _HUGE_F)) * above / 2)

    # The chance of more is I(x; a, b), where x is the residual's share of the two sums of squares and y is 1 - x.
    numerator, denominator = f.as_integer_ratio()
    explained = above * numerator
    residual = df * denominator
    total = explained + residual
    a, b = df / 2, above / 2
    x, y = residual / total, explained / total
    if y < 0.5:
        log_x = math.log1p(-y)
    elif x < _TINY:
        log_x = log(Fraction(residual, total))
    else:
        log_x = math.log(x)
    log_y = math.log1p(-x) if x < 0.5 else math.log(max(y, _TINY))

    small, large = sorted((a, b))
    slope = math.exp(a * log_x + b * log_y + log_gamma_ratio(small, large) - math.lgamma(small))  # xᵃ·yᵇ / B(a, b)
    if a * y >= b * x:
        more = slope / _beta_fraction(a, b, x, y)
        return _Sides(1 - more, more, slope)
    less = slope / _beta_fraction(b, a, y, x)
    return _Sides(less, 1 - less, slope)


def _gamma_sides(a: float, x: float) -> _Sides:
    """Return the sides of x in the gamma distribution of shape a."""
    excess = (x - a) / a
    log_ratio = math.log1p(excess) if excess > -0.5 else math.log(max(x / a, _TINY))
    slope = math.exp(a * (log_ratio - excess) - stirling(a)) * math.sqrt(a / (2 * math.pi))  # xᵃ·e⁻ˣ / Γ(a)
    if x > a + 1:
        more = slope / _continued_fraction(x - a + 1, lambda m: (m * (a - m), x - a + 1 + 2 * m))
        return _Sides(1 - more, more, slope)
    less = slope * _gamma_series(a, x)
    return _Sides(less, 1 - less, slope)


def log_gamma_ratio(small: float, large: float) -> float:
    """Return log(Γ(small + large) / Γ(large)). A difference of log Γ itself would lose digits for many rows."""
    total = small + large
    leading = (large - 0.5) * math.log1p(small / large) + small * math.log(total) - small
    return leading + stirling(total) - stirling(large)


def stirling(z: float) -> float:
    """Return what Stirling's formula leaves of log Γ(z)."""
    if z < _STIRLING_SERIES_FROM:
        return math.lgamma(z) - (z - 0.5) * math.log(z) + z - math.log(2 * math.pi) / 2
    return (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * z * z)) / (z * z)) / (z * z)) / z


def _gamma_series(a: float, x: float) -> float:
    """Return 1/a + x/(a(a + 1)) + x²/(a(a + 1)(a + 2)) + ..."""
    total = 0.0
    term = 1 / a
    m = 0
    while term > total * SERIES_TOLERANCE:
        m += 1
        total += term
        term = term * x / (a + m)
    return total


def _beta_fraction(a: float, b: float, x: float, y: float) -> float:
    """Return xᵃ·yᵇ / (B(a, b)·I(x; a, b)), in the form of DiDonato and Morris (1992), which never takes x from 1."""

    def terms(m: int) -> tuple[float, float]:
        odd = a + 2 * m - 1
        numerator = (a + m - 1) * (a + b + m - 1) * m * (b - m) * x * x / odd**2
        denominator = m + m * (b - m) * x / odd + (a + m) * (a * y - b * x + 1 + m * (1 + y)) / (odd + 2)
        return numerator, denominator

    return _continued_fraction(a * (a * y - b * x + 1) / (a + 1), terms)


def _continued_fraction(first: float, terms: Callable[[int], tuple[float, float]]) -> float:
    """Return first + a₁/(b₁ + a₂/(b₂ + ...)), where `terms(m)` gives aₘ and bₘ, by Lentz's method."""
    value = first
    c, d = first, 0.0  # the ratio of a convergent's numerator to the last one's, and the inverse for denominators
    change = 0.0
    m = 0
    while abs(change - 1) > FRACTION_TOLERANCE:
        m += 1
        a, b = terms(m)
        c = b + a / c
        d = 1 / (b + a * d)
        change = c * d
        value *= change
    return value
