"""Fraction-free Gaussian elimination (Bareiss, 1968). Every number is a determinant, so each division is exact."""

from fractions import Fraction
from operator import mul

from regress.solver import Dependent, Impossible


class Exact:
    is_tame = False

    def __init__(self, lower: list[list[int]]) -> None:
        """`lower` is the matrix's lower triangle, row by row."""
        self._rows: list[list[int]] = []
        self._pivots = [1]
        for k, row in enumerate(lower):
            left, pivot = self._eliminate(row[:k], row[k])
            if pivot < 0:
                raise Impossible
            if pivot == 0:
                raise Dependent(k, [j for j, share in enumerate(self._substitute(left)) if share])
            self._rows.append(left)
            self._pivots.append(pivot)

    def _eliminate(self, vector: list[int], corner: int) -> tuple[list[int], int]:
        """Border the matrix so far with a row and a corner, and eliminate. The corner becomes the determinant."""
        pivots, left = self._pivots, list[int]()
        for value, row in zip(vector, self._rows):
            for before, pivot, ours, theirs in zip(pivots, pivots[1:], left, row):
                value = (pivot * value - ours * theirs) // before
            corner = (pivots[len(left) + 1] * corner - value * value) // pivots[len(left)]
            left.append(value)
        return left, corner

    def _substitute(self, left: list[int]) -> list[int]:
        """The solution times the determinant, which by Cramer's rule is whole."""
        solution: list[int] = []
        for k in reversed(range(len(left))):
            known = sum(map(mul, solution, [row[k] for row in self._rows[:k:-1]]))
            solution.append((left[k] * self._pivots[-1] - known) // self._pivots[k + 1])
        return solution[::-1]

    def solve(self, right: list[int], units: list[int], divisor: int) -> list[Fraction]:
        solution, below = self._substitute(self._eliminate(right, 0)[0]), self._pivots[-1] * divisor
        return [Fraction(value * unit, below) for value, unit in zip(solution, units)]

    def quadratic(self, vector: list[int]) -> Fraction:
        return Fraction(-self._eliminate(vector, 0)[1], self._pivots[-1])
