"""Tails and quantiles of F and t, which is the root of F with one degree of freedom above. `df=None` is infinity.

They are continued fractions in doubles, good to 10 digits. The tests hold them to mpmath, which takes 30 times as long.
"""

import functools
import math
from collections.abc import Callable
from fractions import Fraction

from regress.statistics import log


def f_tail(f: Fraction | float, above: int, df: int | None) -> float:
    return _sides(f, above, df)[1]


def _sides(f: Fraction | float, above: int, df: int | None) -> tuple[float, float, float]:
    """The chances of less and of more, the smaller to its own last digits; and the slope of either against log f."""
    if not f:
        return 0.0, 1.0, 0.0
    if df is None:
        return _gamma_sides(above / 2, float(min(f, 1e99)) * above / 2)
    numerator, denominator = f.as_integer_ratio()
    ours, theirs = above * numerator, df * denominator
    a, b, x, y = df / 2, above / 2, theirs / (ours + theirs), ours / (ours + theirs)
    log_x = math.log1p(-y) if y < 0.5 else log(Fraction(theirs, ours + theirs)) if x < 1e-300 else math.log(x)
    log_y = math.log1p(-x) if x < 0.5 else math.log(max(y, 1e-300))
    small, large = sorted((a, b))
    log_ratio = (
        (large - 0.5) * math.log1p(small / large)
        + small * math.log(a + b)
        - small
        + _stirling(a + b)
        - _stirling(large)
    )
    slope = math.exp(a * log_x + b * log_y + log_ratio - math.lgamma(small))
    if a * y >= b * x:
        return 1 - (more := slope / _beta_fraction(a, b, x, y)), more, slope
    return (less := slope / _beta_fraction(b, a, y, x)), 1 - less, slope


def _stirling(z: float) -> float:
    """What Stirling's formula leaves of log Γ(z). Differences of log Γ itself would lose digits for many rows."""
    if z < 30:
        return math.lgamma(z) - (z - 0.5) * math.log(z) + z - math.log(2 * math.pi) / 2
    return (1 / 12 - (1 / 360 - (1 / 1260 - 1 / (1680 * z * z)) / (z * z)) / (z * z)) / z


def _continued(first: float, step: Callable[[int], tuple[float, float]]) -> float:
    """first + a₁/(b₁ + a₂/(b₂ + ...)), by Lentz's method."""
    value, upper, lower, change, m = first, first, 0.0, 0.0, 0
    while abs(change - 1) > 2e-15:
        above, below = step(m := m + 1)
        upper, lower = below + above / upper, 1 / (below + above * lower)
        value *= (change := upper * lower)
    return value


def _beta_fraction(a: float, b: float, x: float, y: float) -> float:
    """The form of DiDonato and Morris (1992), which never takes x from 1."""

    def step(m: int) -> tuple[float, float]:
        odd = a + 2 * m - 1
        above = (a + m - 1) * (a + b + m - 1) * m * (b - m) * x * x / odd**2
        return above, m + m * (b - m) * x / odd + (a + m) * (a * y - b * x + 1 + m * (1 + y)) / (odd + 2)

    return _continued(a * (a * y - b * x + 1) / (a + 1), step)


def _gamma_sides(a: float, x: float) -> tuple[float, float, float]:
    excess = (x - a) / a
    log_ratio = math.log1p(excess) if excess > -0.5 else math.log(max(x / a, 1e-300))
    slope = math.exp(a * (log_ratio - excess) - _stirling(a)) * math.sqrt(a / (2 * math.pi))
    if x > a + 1:
        return 1 - (more := slope / _continued(x - a + 1, lambda m: (m * (a - m), x - a + 1 + 2 * m))), more, slope
    total, term, m = 0.0, 1 / a, 0
    while term > total * 1e-17:
        total, term = total + term, term * x / (a + (m := m + 1))
    return slope * total, 1 - slope * total, slope


@functools.cache
def t_quantile(level: Fraction, df: int | None) -> Fraction:
    """How many standard errors to each side hold this share of the distribution."""
    t, step = 2.0, 1.0
    while abs(step) > 1e-11:  # Newton's method on the smaller side's log against log t, which is concave
        less, more, slope = _sides(Fraction(t) ** 2, 1, df)
        step = (math.log(level / less) * less if level < 0.5 else math.log(more / (1 - level)) * more) / (2 * slope)
        t *= math.exp(max(-2, min(step, 0.5)))
    return Fraction(t)
