"""A stack solved by the elimination of `solver.exact`, on arrays of Python's integers.

This settles what no precision can: a value that is 0 or on a tie, a perfect fit, a dependence.
"""

import math
from fractions import Fraction
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from regress.core.ndarrays import AnyInts, Flags, Floats, Ints
from regress.fast.stacks.double_doubles import Rounded
from regress.fast.stacks.stack import Stack
from regress.statistics import nearest_root
from regress.sums.triangle import CONSTANT, scales_for

Integers = NDArray[np.object_]

_MOST_BITS = 5_000  # in a determinant; for longer ones, refining each fit by itself is quicker
_MOST_TERMS = 32  # likewise
_RANGE_BITS = 800  # of a quotient that is well within the range of a double
_OUT_OF_RANGE = 2.0**1000  # stands for any other


class Ratios:
    """Exact fractions, not in lowest terms. No denominator is negative."""

    __slots__ = ("above", "below")

    def __init__(self, above: Integers, below: Integers) -> None:
        self.above = above
        self.below = below

    @staticmethod
    def of(values: Floats | AnyInts) -> "Ratios":
        if values.dtype.kind != "f":
            return Ratios(values.astype(object), np.ones(len(values), object))
        return Ratios(*np.array([value.as_integer_ratio() for value in values.tolist()], object).T)

    def __add__(self, other: "Ratios") -> "Ratios":
        return Ratios(self.above * other.below + other.above * self.below, self.below * other.below)

    def __sub__(self, other: "Ratios") -> "Ratios":
        return Ratios(self.above * other.below - other.above * self.below, self.below * other.below)

    def __mul__(self, other: "Ratios") -> "Ratios":
        return Ratios(self.above * other.above, self.below * other.below)

    def roughly(self) -> Floats:
        """Return the nearest doubles, or NaN for what is out of their range."""
        values = np.array([*map(_quotient, self.above.tolist(), self.below.tolist())])
        return np.where(values == _OUT_OF_RANGE, np.nan, values)

    def nearest(self, below: "Ratios", *, root: bool = False) -> Rounded:
        """Return the doubles nearest to the quotients, or to their roots. 1/0 is infinite, and 0/0 is NaN."""
        numerators, denominators = self.above * below.below, self.below * below.above
        values = np.array([*map(_root if root else _quotient, numerators.tolist(), denominators.tolist())])
        return Rounded(values, values != _OUT_OF_RANGE)

    def fractions(self, below: "Ratios", fits: Ints) -> list[Fraction]:
        """Return some of the quotients."""
        return [*map(Fraction, self.above[fits] * below.below[fits], self.below[fits] * below.above[fits])]


def _quotient(above: int, below: int) -> float:
    if not below:
        return math.inf if above else math.nan
    if above and abs(above.bit_length() - below.bit_length()) > _RANGE_BITS:
        return _OUT_OF_RANGE
    return above / below  # int / int is correctly rounded


def _root(above: int, below: int) -> float:
    """What elimination leaves of a singular fit may be negative."""
    if min(above, below) <= 0 or abs(above.bit_length() - below.bit_length()) > _RANGE_BITS:
        return _quotient(above, below)
    return float(nearest_root(above, below))


class Exact:
    """A `Solution` in ratios. Raises OverflowError if the determinants would be too long."""

    constants = staticmethod(Ratios.of)

    def __init__(self, stack: Stack, places: list[int], response: int) -> None:
        bits = sum(stack.at(place, place).size.bit_length() for place in places)
        if bits > _MOST_BITS or len(places) > _MOST_TERMS:
            raise OverflowError
        self._stack = stack
        self._places = places
        self._response = response
        self._unit, self._scales = scales_for({pair: sums.scale for pair, sums in stack.sums.items()}, response + 1)
        self._entries: dict[tuple[int, int], Integers] = {}
        self._inverse_columns: dict[int, dict[int, Integers]] = {}

        self.are_singular: Flags = np.zeros(len(stack.counts), bool)
        self._rows: list[list[Integers]] = []  # eliminated, without their pivots
        self._pivots: list[Integers] = []
        are_positive = np.ones(len(stack.counts), bool)
        for count, place in enumerate(places):
            row = self._eliminated([self._entry(place, other) for other in places[:count]])
            pivot = self._corner(row, self._entry(place, place))
            self.are_singular |= are_positive & (pivot == 0)
            are_positive &= pivot > 0
            self._rows.append(row)
            self._pivots.append(np.where(are_positive, pivot, 1))  # The other fits go on, to no purpose.
        self._determinant = self._pivots[-1]

        right = self._eliminated([self._entry(response, place) for place in places])
        self._response_row = right
        residual = self._corner(right, self._entry(response, response))
        self.are_solved: Flags = are_positive & (residual >= 0)  # Only damaged sums give what is negative.
        self.rss = Ratios(residual, self._determinant * self._scale(response, response))
        below = self._determinant * self._scales[response]
        self.coefficients = {
            place: Ratios(above * self._scales[place], below) for place, above in self._substituted(right).items()
        }

    def _scale(self, i: int, j: int) -> int:
        return self._unit * self._scales[i] * self._scales[j]

    def _entry(self, i: int, j: int) -> Integers:
        if (i, j) not in self._entries:
            self._entries[i, j] = np.array(self._stack.at(i, j).column().over(self._scale(i, j)), object)
        return self._entries[i, j]

    def _eliminated(self, border: list[Integers]) -> list[Integers]:
        """Return a further row of the matrix so far, eliminated."""
        eliminated: list[Integers] = []
        for value, row in zip(border, self._rows):
            eliminated.append(self._after_steps(value, eliminated, row))
        return eliminated

    def _corner(self, eliminated: list[Integers], corner: Integers) -> Integers:
        """Return the determinant of the matrix so far, bordered by this row and this corner."""
        return self._after_steps(corner, eliminated, eliminated)

    def _after_steps(self, value: Integers, in_its_row: list[Integers], in_its_column: list[Integers]) -> Integers:
        for step, (left, above) in enumerate(zip(in_its_row, in_its_column)):
            value = self._pivots[step] * value - left * above
            if step:
                value //= self._pivots[step - 1]
        return value

    def _substituted(self, eliminated: list[Integers]) -> dict[int, Integers]:
        """Return the solution times the determinant, by place."""
        last = len(eliminated) - 1
        solution = {last: eliminated[last]}
        for step in reversed(range(last)):
            rest = eliminated[step] * self._determinant
            for later, value in solution.items():
                rest -= self._rows[later][step] * value
            solution[step] = rest // self._pivots[step]
        return {self._places[step]: value for step, value in solution.items()}

    def spread(self, place: int) -> Ratios:
        squares, scale = self._entry(place, place), self._scale(place, place)
        if CONSTANT not in self._places:
            return Ratios(squares, np.full(len(squares), scale, object))
        weight = self._pivots[0]
        return Ratios(squares * weight - self._entry(place, CONSTANT) ** 2, weight * scale)

    def explained(self, place: int) -> Ratios:
        step = self._places.index(place)
        below = self._pivots[step] * self._scale(self._response, self._response)
        return Ratios(self._response_row[step] ** 2, below * self._pivots[step - 1] if step else below)

    def inverse(self, i: int, j: int) -> Ratios:
        if i not in self._inverse_columns:
            unit_vector = [self._zeros + 1 if place == i else self._zeros for place in self._places]
            self._inverse_columns[i] = self._substituted(self._eliminated(unit_vector))
        return Ratios(self._inverse_columns[i][j] * self._scale(i, j), self._determinant)

    @cached_property
    def _zeros(self) -> Integers:
        return np.zeros(len(self._stack.counts), object)

    def most_unit_variances(self, among: list[int]) -> dict[int, Floats]:
        solution = self if among == self._places else Exact(self._stack, among, self._response)
        return {place: solution.inverse(place, place).roughly() for place in among if place != CONSTANT}
