"""Arrays of numbers with twice a double's precision (Dekker, 1971)."""

import functools
from fractions import Fraction

import numpy as np

from regress.core.limbs import Limbs
from regress.core.ndarrays import AnyInts, Floats, Ints
from regress.core.quotients import exact_product

# A product, a quotient, a root or a conversion is out by less than this share of its size, and a sum by less than this
# share of its terms' sizes. That is 64 times the square of a double's rounding, which is twice what the worst needs.
STEP_ERROR = 2.0**-100
LONGEST = 900  # bits in a numerator or a scale, so that a conversion neither overflows nor underflows

Where = int | slice | AnyInts | tuple[int | slice | AnyInts | None, ...]


class DoubleDoubles:
    """Each number is `high + low`, where `low` is within the last bit of `high`. They broadcast as arrays do.

    >>> third = DoubleDoubles.of(np.ones(1)) / DoubleDoubles.of(np.full(1, 3))
    >>> third.high, third.low
    (array([0.33333333]), array([1.85037171e-17]))
    """

    __slots__ = ("high", "low")

    def __init__(self, high: Floats, low: Floats) -> None:
        self.high = high
        self.low = low

    @staticmethod
    def of(values: Floats | AnyInts) -> "DoubleDoubles":
        return DoubleDoubles(values.astype(float), np.zeros(values.shape))

    @staticmethod
    def zeros(*shape: int) -> "DoubleDoubles":
        return DoubleDoubles(np.zeros(shape), np.zeros(shape))

    @staticmethod
    def near(vector: Limbs) -> "DoubleDoubles":
        """Return the vector's numbers. Raises OverflowError if they are too long."""
        if max(vector.size, vector.scale).bit_length() > LONGEST:
            raise OverflowError
        numerators = _normalised(*vector.pair())
        unit = _reciprocal(vector.scale)
        if vector.scale.bit_count() == 1:
            return DoubleDoubles(numerators.high * unit.high, numerators.low * unit.high)
        return numerators * unit

    def __getitem__(self, where: Where) -> "DoubleDoubles":
        return DoubleDoubles(self.high[where], self.low[where])

    def __setitem__(self, where: Where, values: "DoubleDoubles") -> None:
        self.high[where] = values.high
        self.low[where] = values.low

    def take(self, places: Ints) -> "DoubleDoubles":
        """Return the numbers at these places, counted as if there were one axis."""
        return DoubleDoubles(self.high.take(places), self.low.take(places))

    def reshaped(self, *shape: int) -> "DoubleDoubles":
        return DoubleDoubles(self.high.reshape(shape), self.low.reshape(shape))

    def scaled(self, power_of_two: float | Floats) -> "DoubleDoubles":
        return DoubleDoubles(self.high * power_of_two, self.low * power_of_two)

    def __neg__(self) -> "DoubleDoubles":
        return DoubleDoubles(-self.high, -self.low)

    def __add__(self, other: "DoubleDoubles") -> "DoubleDoubles":
        return self - -other

    def __sub__(self, other: "DoubleDoubles") -> "DoubleDoubles":
        difference = self.high - other.high
        taken = self.high - difference  # Knuth's two-sum finds exactly what the subtraction lost.
        lost = self.high - (difference + taken)
        lost += taken - other.high
        lost += self.low - other.low
        return _normalised(difference, lost)

    def __mul__(self, other: "DoubleDoubles") -> "DoubleDoubles":
        product, lost = exact_product(self.high, other.high)
        lost += self.high * other.low
        lost += self.low * other.high
        return _normalised(product, lost)

    def __truediv__(self, other: "DoubleDoubles") -> "DoubleDoubles":
        quotient = self.high / other.high
        product, lost = exact_product(quotient, other.high)
        remainder = (self.high - product) - lost + self.low - quotient * other.low
        return _normalised(quotient, remainder / other.high)

    def total(self) -> "DoubleDoubles":
        """Return the sum along the first axis."""
        total = self[0]
        for row in range(1, len(self.high)):
            total += self[row]
        return total


@functools.lru_cache
def _reciprocal(number: int) -> DoubleDoubles:
    high = 1 / number
    return DoubleDoubles(np.array(high), np.array(float(Fraction(1, number) - Fraction(high))))


def _normalised(value: Floats, correction: Floats) -> DoubleDoubles:
    high = value + correction
    return DoubleDoubles(high, correction - (high - value))
