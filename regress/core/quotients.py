"""The doubles nearest to quotients of long integers, many at a time.

Each quotient is worked out as a pair of doubles, a value and a small correction, to within a known doubt. If both ends
of that doubt round to the same double, it is the nearest. The few that are too near a tie are left to the caller.
"""

from typing import TYPE_CHECKING

import numpy as np

from regress.core.ndarrays import Flags
from regress.core.ndarrays import Floats as Floats

if TYPE_CHECKING:
    from regress.core.limbs import Limbs

_LONGEST = 900  # bits, so that nothing below overflows or underflows
_DOUBT = 2.0**-94  # A pair holds 106 bits, and no more than 40 steps each lose less than 2**-100 of the result.
_SPLITTER = 2.0**27 + 1  # Veltkamp's, which cuts a double into two of 26 bits


def nearest(above: "Limbs", below: "Limbs | int", error: int = 0, *, root: bool = False) -> tuple[Floats, Flags]:
    """Return the quotients of the numerators, and which of them are certain though `above` is out by `error`.

    `below` is positive. With `root`, return the quotients' square roots.
    """
    below_size = below if isinstance(below, int) else below.size
    if max(above.size, error, below_size).bit_length() > _LONGEST:
        return np.zeros(above.length), np.zeros(above.length, bool)
    dividend, dividend_rest = above.pair()
    divisor, divisor_rest = _pair(below)
    with np.errstate(all="ignore"):  # A division by zero gives a NaN, which is not certain.
        quotient = dividend / divisor
        if isinstance(below, int) and below.bit_count() == 1:  # Division by a power of two is exact.
            remainder = dividend_rest
        else:
            product, lost = exact_product(quotient, divisor)
            remainder = (dividend - product) - lost + dividend_rest - quotient * divisor_rest
        correction = remainder / divisor
        if root:
            quotient, correction = square_root(quotient, correction)
        doubt = np.abs(quotient) * _DOUBT + 2 * error / divisor
        highest = quotient + (correction + doubt)
        lowest = quotient + (correction - doubt)
        return highest, highest == lowest


def _pair(number: "Limbs | int") -> tuple[Floats | float, Floats | float]:
    if isinstance(number, int):
        rounded = float(number)
        return rounded, float(number - int(rounded))
    return number.pair()


def square_root(square: Floats, correction: Floats) -> tuple[Floats, Floats]:
    """Return the root of a pair as a pair, by one step of Newton's method."""
    root = np.sqrt(square)
    product, lost = exact_product(root, root)
    slope = 2 * root + (square == 0)  # Adding 1 where the square is 0 keeps its correction from being 0/0.
    return root, ((square - product) - lost + correction) / slope


def exact_product(a: Floats, b: Floats | float) -> tuple[Floats, Floats]:
    """Return the rounded product and its exact error (Dekker, 1971). No product of two halves is rounded."""
    a_high, a_low = _halves(a)
    b_high, b_low = _halves(b)
    product = a * b
    error = a_high * b_high
    error -= product
    error += a_high * b_low
    error += a_low * b_high
    error += a_low * b_low
    return product, error


def _halves(values: Floats | float) -> tuple[Floats, Floats]:
    high = np.multiply(values, _SPLITTER)
    high -= high - values
    return high, values - high
