"""Many tails of F, each the same to the last bit as `statistics.tails` gives.

These are its steps in its order. NumPy's arithmetic rounds as Python's does. Its logarithms need not, so those are
taken from `math`.
"""

import math
from collections.abc import Callable

import numpy as np

from regress.core.ndarrays import AnyInts, Flags, Floats, Ints
from regress.fast.stacks.double_doubles import Balls
from regress.statistics.tails import FRACTION_TOLERANCE, SERIES_TOLERANCE, f_tail, log_gamma_ratio, stirling

_USUAL_F = 1e60  # Between this and its reciprocal, nothing nears the ends of a double's range.
_USUAL_DF = 1 << 26  # Below it, a square of half the degrees of freedom is exact.

Terms = Callable[..., tuple[Floats, Floats]]


def f_tails(f: Floats, above: Ints, df: Ints | None) -> Floats:
    """Return the `p_value` of each, or NaN for NaN."""
    tails = np.where(f == np.inf, 0.0, np.nan)
    usual = np.flatnonzero((f > 1 / _USUAL_F) & (f < _USUAL_F))
    if df is None:
        tails[usual] = _gamma_tails(above[usual] / 2, f[usual] * above[usual] / 2)
    else:
        usual = usual[df[usual] < _USUAL_DF]
        tails[usual] = _beta_tails(f[usual], above[usual], df[usual])
    for row in np.flatnonzero(np.isnan(tails) & ~np.isnan(f)).tolist():
        tails[row] = f_tail(float(f[row]), int(above[row]), None if df is None else int(df[row]))
    return tails


def mapped(function: Callable[[float], float], values: Floats | AnyInts) -> Floats:
    return np.fromiter(map(function, values.tolist()), float, len(values))


def _mapped_once(function: Callable[[float], float], values: Floats | AnyInts) -> Floats:
    """As `mapped`, for values of which few differ."""
    distinct, which = np.unique(values.astype(float), return_inverse=True)
    return mapped(function, distinct)[which]


def _logs(values: Floats, excesses: Floats, are_near_one: Flags) -> Floats:
    """Return the logarithms, from the excesses over 1 where the values are near that."""
    logs = np.empty(len(values))
    logs[are_near_one] = mapped(math.log1p, excesses[are_near_one])
    logs[~are_near_one] = mapped(math.log, values[~are_near_one])
    return logs


def _beta_tails(f: Floats, above: Ints, df: Ints) -> Floats:
    """Return NaN where the rounding of x or y is in doubt."""
    residual, explained = Balls.of(df), Balls.of(f) * Balls.of(above)
    total = residual + explained
    x, is_x_certain = residual.nearest(total)
    y, is_y_certain = explained.nearest(total)
    a, b = df / 2, above / 2
    small, large = np.minimum(above, df), np.maximum(above, df)
    log_ratios = _mapped_once(_log_gamma_ratio_of, small * _USUAL_DF + large)
    exponents = a * _logs(x, -y, y < 0.5) + b * _logs(y, -x, x < 0.5) + log_ratios
    slopes = mapped(math.exp, exponents - _mapped_once(math.lgamma, small / 2))

    is_more_smaller = a * y >= b * x
    a, b = np.where(is_more_smaller, [a, b], [b, a])
    x, y = np.where(is_more_smaller, [x, y], [y, x])
    smaller = slopes / _continued_fractions(a * (a * y - b * x + 1) / (a + 1), _beta_terms, [a, b, x, y])
    return np.where(is_x_certain & is_y_certain, np.where(is_more_smaller, smaller, 1 - smaller), np.nan)


def _log_gamma_ratio_of(both: float) -> float:
    small, large = divmod(both, _USUAL_DF)
    return log_gamma_ratio(small / 2, large / 2)


def _beta_terms(m: int, a: Floats, b: Floats, x: Floats, y: Floats) -> tuple[Floats, Floats]:
    odd = a + 2 * m - 1
    numerator = (a + m - 1) * (a + b + m - 1) * m * (b - m) * x * x / odd**2
    denominator = m + m * (b - m) * x / odd + (a + m) * (a * y - b * x + 1 + m * (1 + y)) / (odd + 2)
    return numerator, denominator


def _gamma_tails(a: Floats, x: Floats) -> Floats:
    excess = (x - a) / a
    exponents = a * (_logs(x / a, excess, excess > -0.5) - excess) - _mapped_once(stirling, a)
    slopes = mapped(math.exp, exponents) * np.sqrt(a / (2 * math.pi))
    far, near = x > a + 1, x <= a + 1
    tails = np.empty(len(x))
    tails[far] = slopes[far] / _continued_fractions((x - a + 1)[far], _gamma_terms, [a[far], x[far]])
    tails[near] = 1 - slopes[near] * _gamma_series(a[near], x[near])
    return tails


def _gamma_terms(m: int, a: Floats, x: Floats) -> tuple[Floats, Floats]:
    return m * (a - m), x - a + 1 + 2 * m


def _gamma_series(a: Floats, x: Floats) -> Floats:
    """A series that has ended goes on with the others, but its terms are too small to change its total."""
    totals = np.zeros(len(x))
    terms = 1 / a
    m = 0
    while (terms > totals * SERIES_TOLERANCE).any():
        m += 1
        totals += terms
        terms = terms * x / (a + m)
    return totals


def _continued_fractions(first: Floats, terms: Terms, parameters: list[Floats]) -> Floats:
    """Each takes its value when it has converged. Once half have done so, the rest go on alone."""
    results = np.empty(len(first))
    rows = np.arange(len(first))
    are_open = np.ones(len(first), bool)
    values, c, d = first, first, np.zeros(len(first))
    m = 0
    while len(rows):
        m += 1
        a, b = terms(m, *parameters)
        c = b + a / c
        d = 1 / (b + a * d)
        change = c * d
        values = values * change
        ending = np.flatnonzero(are_open & ~(np.abs(change - 1) > FRACTION_TOLERANCE))
        results[rows[ending]] = values[ending]
        are_open[ending] = False
        if 2 * np.count_nonzero(are_open) <= len(rows):
            kept = np.flatnonzero(are_open)
            rows, are_open = rows[kept], are_open[kept]
            values, c, d, *parameters = (array[kept] for array in (values, c, d, *parameters))
    return results
