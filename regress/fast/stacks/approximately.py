"""A stack solved in double-doubles, with a bound on each value's error.

The constant is eliminated exactly, so that a term far from 0, as a time is, loses nothing. That leaves the matrix A of
the other terms, bordered by the response y, and it is factored as L·D·Lᵀ.

The bound. Let s[i]² be the diagonal of the bordered matrix, and g[i]² that of A⁻¹. What is computed from the factors
is exact for a matrix whose entry i, j is out by at most ε·s[i]·s[j], where ε is a step's error times the number of
terms and a few more (Higham, Accuracy and Stability of Numerical Algorithms, 10.1). No entry of A⁻¹ is above g[i]·g[j].
So with G = Σ g[i]·s[i] and B = s[y] + Σ |b[i]|·s[i], the errors are to first order at most

    ε·G·B·g[i]  in the coefficient b[i],    ε·B²  in the residual squares,    ε·G²·g[i]·g[j]  in an entry of A⁻¹.

A fit is taken only if G is modest. Then A is not singular, doubles are enough to find g, and a margin of four covers
both that and the higher orders.
"""

from functools import cached_property
from typing import TypeVar

import numpy as np

from regress.core.double_doubles import STEP_ERROR, DoubleDoubles
from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Floats
from regress.fast.stacks.double_doubles import Balls
from regress.fast.stacks.stack import Stack
from regress.sums.triangle import CONSTANT

_LARGEST_G = 2.0**24  # Beyond it, hardly any value would be certain.
_RANGE = 2.0**120  # of each s and of the total weight, so that no statistic overflows or underflows
_MARGIN = 4

Matrix = TypeVar("Matrix", Floats, DoubleDoubles)


class Approximate:
    """A `Solution` in balls. Raises OverflowError if the sums are too long.

    With an intercept, the matrix is the total weight times the sums about the means, as that takes no division.
    """

    constants = staticmethod(Balls.of)

    def __init__(self, stack: Stack, places: list[int], response: int) -> None:
        self._stack = stack
        self._is_centred = CONSTANT in places
        self._slopes = [place for place in places if place != CONSTANT]
        self._row_of = {place: row for row, place in enumerate([*self._slopes, response])}
        self._weight = self._sums(CONSTANT) if self._is_centred else Balls.of(np.ones(len(stack.counts)))
        self._is_saturated = stack.counts == stack.ranks(len(places))

        self._factors = self._matrix()
        self._diagonal = _diagonal(self._factors)
        self._s = np.sqrt(self._diagonal.high)
        _factor(self._factors)
        self._pivots = _diagonal(self._factors)[:-1]
        self._g = self._rough_inverse_roots()
        self._big_g = (self._g * self._s[:-1]).sum(axis=0)
        self._epsilon = _MARGIN * (len(self._row_of) + 4) * STEP_ERROR

        slopes = _back_substituted(self._factors)
        self._big_b = self._s[-1] + (np.abs(slopes.high) * self._s[:-1]).sum(axis=0)
        radii = self._epsilon * self._big_g * self._big_b * self._g
        self.coefficients = {place: Balls(slopes[row], radii[row]) for row, place in enumerate(self._slopes)}
        if self._is_centred:
            total = self._sums(response)
            for place in self._slopes:
                total -= self.coefficients[place] * self._sums(place)
            self.coefficients[CONSTANT] = total / self._weight

        self.are_singular: Flags = (self._s[:-1] == 0).any(axis=0)
        sizes = np.vstack([self._s, self._weight.roughly()])
        are_in_range = ((sizes == 0) | ((sizes > 1 / _RANGE) & (sizes < _RANGE))).all(axis=0)
        self.are_solved: Flags = are_in_range & (self._pivots.high > 0).all(axis=0) & (self._big_g < _LARGEST_G)

    def _sums(self, place: int) -> Balls:
        return Balls.near(self._stack.at(place, CONSTANT))

    def _matrix(self) -> DoubleDoubles:
        """Return the lower triangle of the bordered matrix, by row, column and fit."""
        shape = len(self._row_of), len(self._row_of), len(self._stack.counts)
        matrix = DoubleDoubles(np.zeros(shape), np.zeros(shape))
        for place, row in self._row_of.items():
            for other, column in list(self._row_of.items())[: row + 1]:
                matrix[row, column] = DoubleDoubles.near(self._entry(place, other))
        return matrix

    def _entry(self, i: int, j: int) -> Limbs:
        return centred_products(self._stack, i, j) if self._is_centred else self._stack.at(i, j)

    def _right_sides(self) -> Floats:
        """Return a column of zeros, which is room for the intercept's, and then the identity."""
        count = len(self._slopes)
        return np.repeat(np.eye(count, count + 1, 1)[:, :, None], len(self._stack.counts), axis=2)

    def _rough_inverse_roots(self) -> Floats:
        inverse_of_l = _forward_substituted(self._factors.high, self._right_sides())[:, 1:]
        roots: Floats = np.sqrt(np.einsum("ijf,ijf,if->jf", inverse_of_l, inverse_of_l, 1 / self._pivots.high))
        return roots

    @cached_property
    def rss(self) -> Balls:
        """With as many terms as rows, it is exactly 0."""
        parts = self._factors.high[-1, -1], self._factors.low[-1, -1], self._epsilon * self._big_b**2
        high, low, radius = (np.where(self._is_saturated, 0, part) for part in parts)
        return Balls(DoubleDoubles(high, low), radius) / self._weight

    def spread(self, place: int) -> Balls:
        return Balls.after_a_step(self._diagonal[self._row_of[place]]) / self._weight

    def explained(self, place: int) -> Balls:
        """It is the difference of two fits' residual squares, and in neither is B above s[y]·(1 + G)."""
        row = self._row_of[place]
        centre = self._factors[-1, row] * self._factors[-1, row] * self._pivots[row]
        return Balls(centre, 2 * self._epsilon * (self._s[-1] * (1 + self._big_g)) ** 2) / self._weight

    def inverse(self, i: int, j: int) -> Balls:
        """With the means m, the intercept's entries are those of -A⁻¹m, and its own is mᵀA⁻¹m more than 1/weight."""
        columns, over_pivots, sizes = self._inverse_factors
        first, second = (self._row_of.get(place, -1) + 1 for place in (i, j))
        start = max(first, second, 1) - 1  # Above this row, one of the columns is 0.
        centre = (columns[start:, first] * over_pivots[start:, second]).total()
        entry = Balls(centre, self._epsilon * self._big_g**2 * sizes[first] * sizes[second]) * self._weight
        if i == j == CONSTANT:
            return entry + Balls.of(np.ones(1)) / self._weight
        return entry

    @cached_property
    def _inverse_factors(self) -> tuple[DoubleDoubles, DoubleDoubles, Floats]:
        """L⁻¹ times -m and the identity; the same over the pivots; and what stands for g in each column's bound."""
        columns = DoubleDoubles.of(self._right_sides())
        if self._is_centred:
            for row, place in enumerate(self._slopes):
                columns[row, 0] = -self._sums(place).centre / self._weight.centre
        of_intercept = (np.abs(columns.high[:, 0]) * self._g).sum(axis=0)
        _forward_substituted(self._factors, columns)
        return columns, columns / self._pivots[:, None], np.vstack([of_intercept, self._g])

    def most_unit_variances(self, among: list[int]) -> dict[int, Floats]:
        """Leaving terms out can only lower the others' variances, so those of the whole fit will do."""
        variances = self._g**2 * self._weight.roughly()
        return {place: variances[self._row_of[place]] for place in among if place != CONSTANT}


def centred_products(stack: Stack, i: int, j: int) -> Limbs:
    """Return the total weight times the sums of two terms' products about their means."""
    return stack.at(CONSTANT, CONSTANT) * stack.at(i, j) - stack.at(i, CONSTANT) * stack.at(j, CONSTANT)


def _diagonal(matrix: DoubleDoubles) -> DoubleDoubles:
    rows = range(len(matrix.high))
    return DoubleDoubles(matrix.high[rows, rows], matrix.low[rows, rows])


def _factor(matrix: DoubleDoubles) -> None:
    """Replace a lower triangle by L below the diagonal and D on it. D's last entry is the residual squares."""
    size = len(matrix.high)
    for step in range(size - 1):
        multipliers = matrix[step + 1 :, step] / matrix[step, step]
        for offset, column in enumerate(range(step + 1, size)):
            matrix[column:, column] -= matrix[column:, step] * multipliers[offset]
        matrix[step + 1 :, step] = multipliers


def _back_substituted(factors: DoubleDoubles) -> DoubleDoubles:
    """Return the coefficients, from the response's row of L."""
    coefficients = DoubleDoubles(factors.high[-1, :-1].copy(), factors.low[-1, :-1].copy())
    for row in reversed(range(1, len(coefficients.high))):
        coefficients[:row] -= factors[row, :row] * coefficients[row]
    return coefficients


def _forward_substituted(factors: Matrix, right: Matrix) -> Matrix:
    """Replace the right sides by L⁻¹ times them. Row i of them has nothing beyond column i + 1."""
    count = len(right.high if isinstance(right, DoubleDoubles) else right)
    for step in range(count - 1):
        for row in range(step + 1, count):
            right[row, : step + 2] -= right[step, : step + 2] * factors[row, step]
    return right
