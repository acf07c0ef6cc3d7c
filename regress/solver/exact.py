"""Fraction-free Gaussian elimination (Bareiss, 1968).

A step multiplies a row by the pivot, where plain elimination would divide by it, and then divides by the pivot before.
Every number is then a determinant of part of the matrix, so each division is exact and no number grows longer than the
whole determinant. The pivots are the leading minors:

    2 1 1        2                      2
    1 3 2   ->   1  5              ->   1  5
    1 2 4        1  3  7                1  3  13 = (5·7 - 3·3) / 2
"""

from fractions import Fraction
from itertools import pairwise
from operator import mul

from regress.core.column import Column
from regress.core.errors import Damaged
from regress.solver import Dependent, leading_zeros, unit_vector

# The measured cost of one step on one entry: a fixed part, and one for each pair of Python's 30-bit words.
_SECONDS_A_STEP = 2e-7
_SECONDS_A_PAIR_OF_WORDS = 3e-10
_WORD_BITS = 30


class Exact:
    """A `System`, from the lower triangle of its matrix, row by row.

    >>> Exact([[2], [1, 3], [1, 2, 4]]).solve([1, 0, 0], units=[1, 1, 1], divisor=1)
    [Fraction(8, 13), Fraction(-2, 13), Fraction(-1, 13)]
    """

    is_exact = True
    is_well_conditioned = False

    def __init__(self, lower: list[list[int]]) -> None:
        self._rows: list[list[int]] = []  # eliminated, without their pivots
        self._pivots = [1]  # Row k's is at k + 1, and the last is the determinant so far.
        for k, row in enumerate(lower):
            eliminated, pivot = self._eliminate(row[:k], row[k])
            if pivot < 0:
                raise Damaged
            if pivot == 0:
                shares = self._substitute(eliminated)
                raise Dependent(k, [j for j, share in enumerate(shares) if share])
            self._rows.append(eliminated)
            self._pivots.append(pivot)

    def _eliminate(self, vector: list[int], corner: int) -> tuple[list[int], int]:
        """Border the matrix so far with a row and a corner, and return them eliminated.

        The corner becomes the determinant of the bordered matrix.
        """
        # The steps for leading zeros only scale what follows, and together they multiply it by the last one's pivot.
        zeros = leading_zeros(vector)
        pivots = self._pivots[zeros:]
        corner *= pivots[0]
        eliminated: list[int] = []
        for k, (value, row) in enumerate(zip(vector[zeros:], self._rows[zeros:])):
            value *= pivots[0]
            for previous, pivot, in_border, in_row in zip(pivots, pivots[1:], eliminated, row[zeros:]):
                value = (pivot * value - in_border * in_row) // previous
            corner = (pivots[k + 1] * corner - value * value) // pivots[k]
            eliminated.append(value)
        return [0] * zeros + eliminated, corner

    def _substitute(self, eliminated: list[int]) -> list[int]:
        """Return the solution times the determinant, which by Cramer's rule is whole."""
        determinant = self._pivots[-1]
        backwards: list[int] = []
        for k in reversed(range(len(eliminated))):
            below_pivot = [row[k] for row in reversed(self._rows[k + 1 :])]
            known = sum(map(mul, backwards, below_pivot))
            backwards.append((eliminated[k] * determinant - known) // self._pivots[k + 1])
        return backwards[::-1]

    def solve(self, right: list[int], units: list[int], divisor: int, bits: int = 0) -> list[Fraction]:
        eliminated, _ = self._eliminate(right, 0)
        denominator = self._pivots[-1] * divisor
        return [Fraction(value * unit, denominator) for value, unit in zip(self._substitute(eliminated), units)]

    def inverse_diagonal(self, row: int) -> Fraction:
        return self.quadratic(unit_vector(row, len(self._rows)))

    def inverse_column(self, row: int) -> Column:
        [column] = self.estimates([unit_vector(row, len(self._rows))])
        return column

    def estimates(self, rights: list[list[int]]) -> list[Column]:
        eliminations = (self._eliminate(right, 0) for right in rights)
        return [Column(self._substitute(eliminated), self._pivots[-1]) for eliminated, _ in eliminations]

    def quadratic(self, vector: list[int]) -> Fraction:
        # With a corner of zero, the bordered determinant is -det M times the quadratic.
        _, bordered = self._eliminate(vector, 0)
        return Fraction(-bordered, self._pivots[-1])

    def increments(self, vector: list[int]) -> list[Fraction]:
        eliminated, _ = self._eliminate(vector, 0)
        return [
            Fraction(value * value, previous * pivot)
            for value, (previous, pivot) in zip(eliminated, pairwise(self._pivots))
        ]

    def equals(self, vector: list[int], value: int) -> bool:
        return self.quadratic(vector) == value


def seconds(lower: list[list[int]]) -> float:
    """Estimate the time to eliminate. The diagonal's product bounds the determinant, and division is quadratic."""
    words = sum(row[-1].bit_length() for row in lower) / _WORD_BITS
    steps = len(lower) ** 3 / 6
    return steps * (_SECONDS_A_STEP + _SECONDS_A_PAIR_OF_WORDS * words**2)
