"""Arrays of `DoubleDoubles`, each with a bound on its error."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from regress.core.double_doubles import STEP_ERROR, DoubleDoubles
from regress.core.limbs import Limbs
from regress.core.ndarrays import AnyInts, Flags, Floats, Ints
from regress.core.quotients import square_root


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
