"""Arrays of numbers with twice a double's precision (Dekker, 1971), and of such numbers with a bound on their error."""

import functools
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from regress.core.limbs import Limbs
from regress.core.ndarrays import AnyInts, Flags, Floats, Ints
from regress.core.quotients import exact_product, square_root

# A product, a quotient, a root or a conversion is out by less than this share of its size, and a sum by less than this
# share of its terms' sizes. That is 64 times the square of a double's rounding, which is twice what the worst needs.
STEP_ERROR = 2.0**-100
LONGEST = 900  # bits in a numerator or a scale, so that a conversion neither overflows nor underflows

Where = int | slice | tuple[int | slice | None, ...]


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


class Rounded(NamedTuple):
    values: Floats
    are_certain: Flags


class Balls:
    """Numbers that are each within `radius` of `centre`. With a radius of 0, a number is exact."""

    __slots__ = ("centre", "radius")

    def __init__(self, centre: DoubleDoubles, radius: Floats) -> None:
        self.centre = centre
        self.radius = radius

    @staticmethod
    def of(values: Floats | AnyInts) -> "Balls":
        return Balls(DoubleDoubles.of(values), np.zeros(values.shape))

    @staticmethod
    def near(vector: Limbs) -> "Balls":
        return Balls.after_a_step(DoubleDoubles.near(vector))

    @staticmethod
    def after_a_step(centre: DoubleDoubles, radius: Floats | float = 0.0) -> "Balls":
        """Return balls that allow for the rounding of their centres, as well as for this radius."""
        return Balls(centre, radius + STEP_ERROR * np.abs(centre.high))

    def __add__(self, other: "Balls") -> "Balls":
        return self - Balls(-other.centre, other.radius)

    def __sub__(self, other: "Balls") -> "Balls":
        rounding = STEP_ERROR * (self._size() + other._size())
        return Balls(self.centre - other.centre, self.radius + other.radius + rounding)

    def __mul__(self, other: "Balls") -> "Balls":
        radius = self._size() * other.radius + self.radius * (other._size() + other.radius)
        return Balls.after_a_step(self.centre * other.centre, radius)

    def __truediv__(self, other: "Balls") -> "Balls":
        """The radius is infinite or NaN where the divisor may be 0."""
        quotient = self.centre / other.centre
        least_divisor = np.maximum(other._size() - 2 * other.radius, 0)
        return Balls.after_a_step(quotient, (self.radius + np.abs(quotient.high) * other.radius) / least_divisor)

    def _size(self) -> Floats:
        return np.abs(self.centre.high)

    def roughly(self) -> Floats:
        return self.centre.high

    def nearest(self, below: "Balls", *, root: bool = False) -> Rounded:
        """Return the doubles nearest to the quotients, or to their roots. 1/0 is infinite, and 0/0 is NaN.

        A value is certain if both ends of its ball round to it. Doubling the radius allows for its own rounding.
        """
        quotient = self / below
        high, low, radius = quotient.centre.high, quotient.centre.low, quotient.radius
        if root:
            high, low = square_root(high, low)
            radius = np.where(radius == 0, 0, radius / high) + STEP_ERROR * high
        highest = high + (low + 2 * radius)
        are_certain = highest == high + (low - 2 * radius)
        if not below.centre.high.all():
            are_over_zero = (below.centre.high == 0) & (below.radius == 0)
            highest = np.where(are_over_zero, self.centre.high * np.inf, highest)
            are_certain |= are_over_zero & ((self.radius == 0) | (self._size() > 2 * self.radius))
        return Rounded(highest, are_certain)

    def fractions(self, below: "Balls", fits: Ints) -> list[Fraction]:
        """Unlike `Ratios`, balls have no exact quotients to give."""
        return []
