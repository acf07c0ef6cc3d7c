"""Exact numbers as doubles and double-doubles, where they are of a moderate size. Any other becomes NaN.

Each is rounded correctly, so the result does not depend on how a number was held, or on which others were beside it.
A product of two moderate numbers keeps all its precision, and NaN marks whatever follows from one that is not.
"""

import contextlib
import math
from collections.abc import Iterable

import numpy as np

from regress.core.double_doubles import DoubleDoubles
from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Floats
from regress.core.quotients import exact_product
from regress.core.vector import Vector
from regress.statistics import Value, ValueColumn

LARGEST = 1e140
_MODERATE_BITS = 400  # A numerator and a scale that are no longer than this have a moderate quotient.
_DOUBLE_BITS = 53


def are_moderate(values: Floats) -> Flags:
    """0 is not, as it may be what is left of a tiny number."""
    sizes = np.abs(values)
    return (sizes > 1 / LARGEST) & (sizes < LARGEST)


def double(above: int, below: int) -> float:
    try:
        quotient = above / below
    except OverflowError:
        return math.nan
    return quotient if not above or 1 / LARGEST < abs(quotient) < LARGEST else math.nan


def _double_of(value: Value) -> float:
    return math.nan if value is None else double(*value.as_integer_ratio())


def doubles(column: ValueColumn) -> Floats:
    if isinstance(column, list):
        return np.array([*map(_double_of, column)])
    return np.where(are_moderate(column) | (column == 0), column, np.nan)


def doubles_of(vector: Vector) -> Floats:
    if isinstance(vector, Limbs) and max(vector.size, vector.scale).bit_length() <= _MODERATE_BITS:
        return vector.floats()
    column = vector.column()
    return np.array([double(numerator, column.scale) for numerator in column.values])


def pairs(ratios: Iterable[tuple[int, int]]) -> DoubleDoubles:
    """The double nearest each quotient, and the double nearest what that leaves.

    >>> third = pairs([(1, 3)])
    >>> third.high, third.low
    (array([0.33333333]), array([1.85037171e-17]))
    """
    highs, lows = [], []
    for above, below in ratios:
        high = double(above, below)
        highs.append(high)
        if math.isnan(high):
            lows.append(high)
        else:
            numerator, denominator = high.as_integer_ratio()
            lows.append((above * denominator - numerator * below) / (below * denominator))
    return DoubleDoubles(np.array(highs), np.array(lows))


def pairs_of(vector: Vector) -> DoubleDoubles:
    """The `pairs` of a vector's numbers."""
    if isinstance(vector, Limbs):
        bits = max(vector.size, vector.scale).bit_length()
        if bits <= _DOUBLE_BITS:  # What a division of doubles leaves is itself a double.
            high, scale = vector.floats(), float(vector.scale)
            product, lost = exact_product(high, scale)
            return DoubleDoubles(high, (vector.numerators().floats() - product - lost) / scale)
        if bits <= _MODERATE_BITS:
            with contextlib.suppress(OverflowError):  # The doubles may be too far apart for Limbs.
                high = vector.floats()
                return DoubleDoubles(high, (vector - Limbs.of_floats(high)).floats())
    column = vector.column()
    return pairs((numerator, column.scale) for numerator in column.values)
