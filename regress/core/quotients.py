"""The doubles nearest to quotients of long integers, many at a time, worked out in pairs of doubles."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

if TYPE_CHECKING:
    from regress.core.limbs import Limbs

Floats = NDArray[np.float64]

_LONGEST = 900  # bits, so that nothing below overflows or underflows
_DOUBT = 2.0**-94  # a pair holds 106 bits, and no more than 40 steps each lose less than 2**-100 of the result


def nearest(
    above: "Limbs", below: "Limbs | int", error: int = 0, *, root: bool = False
) -> tuple[Floats, NDArray[np.bool_]]:
    """The quotients of the numerators, and which of them hold though `above` is out by `error`. `below` is positive.

    With `root`, their square roots.
    """
    if max(above.size, error, below if isinstance(below, int) else below.size).bit_length() > _LONGEST:
        return np.zeros(above.length), np.zeros(above.length, bool)
    high, low = above.pair()
    divisor: Any
    divisor, rest = (float(below), float(below - int(float(below)))) if isinstance(below, int) else below.pair()
    with np.errstate(all="ignore"):
        quotient = high / divisor
        if not isinstance(below, int) or below & (below - 1):
            product, lost = exact_product(quotient, divisor)
            low = (high - product) - lost + low - quotient * rest
        correction = low / divisor
        if root:  # one step of Newton's method
            square, quotient = quotient, np.sqrt(quotient)
            product, lost = exact_product(quotient, quotient)
            correction = ((square - product) - lost + correction) / (2 * quotient + (square == 0))
        doubt = np.abs(quotient) * _DOUBT + 2 * error / divisor
        result = quotient + (correction + doubt)
        return result, result == quotient + (correction - doubt)


def exact_product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded product and its exact error (Dekker, 1971)."""
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def _halves(values: Floats) -> tuple[Floats, Floats]:
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high
