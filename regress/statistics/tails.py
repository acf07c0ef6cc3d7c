"""Tails and quantiles of F and t, which is the root of F with one degree of freedom above. `df=None` is the normal."""

import functools
import math
from fractions import Fraction
from typing import Any

import mpmath

_mp = mpmath.mp.clone()
_mp.dps = 35


def f_tail(f: Fraction, above: int, df: int | None) -> float:
    return float(_tail(_mp.mpf(f.numerator) / f.denominator, above, df))


def _tail(f: Any, above: int, df: int | None) -> Any:
    if not f:
        return _mp.one
    if df is None:
        return _mp.erfc(_mp.sqrt(f / 2)) if f < 1e4 else _mp.zero
    a, b, x, rest = _mp.mpf(df) / 2, _mp.mpf(above) / 2, df / (df + above * f), above * f / (df + above * f)
    # betainc fails to converge far out in either tail, where its leading factor shows that a double cannot tell.
    leading = a * _mp.log(x) + b * _mp.log(rest) - (math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b))
    if leading < -800:
        return _mp.mpf(f < 1)
    return 1 - _mp.betainc(b, a, 0, rest, regularized=True) if f < 1 else _mp.betainc(a, b, 0, x, regularized=True)


@functools.cache
def t_quantile(level: Fraction, df: int | None) -> Fraction:
    """How many standard errors to each side hold this share of the distribution."""
    share = _mp.mpf(level.numerator) / level.denominator
    t = _mp.sqrt(2) * _mp.erfinv(share)
    if df is not None:
        height = 2 / (_mp.sqrt(df) * _mp.beta(_mp.mpf(df) / 2, 0.5))
        step = 1
        while abs(step) > 1e-12:  # Newton's method on log tail against log t, which is concave, so it converges
            tail = _tail(t * t, 1, df)
            step = _mp.log(tail / (1 - share)) * tail / (t * height * (1 + t * t / df) ** (-_mp.mpf(df + 1) / 2))
            t *= _mp.exp(step)
    return Fraction(float(t))
