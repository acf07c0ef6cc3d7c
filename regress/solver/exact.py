"""Fraction-free Gaussian elimination (Bareiss, 1968). Every number is a determinant, so each division is exact."""

from fractions import Fraction
from operator import mul

from regress.core.errors import Damaged
from regress.solver import Dependent


class Exact:
    is_exact, is_well_conditioned = True, False

    def __init__(self, lower: list[list[int]]) -> None:
        """`lower` is the matrix's lower triangle, row by row."""
        self._rows: list[list[int]] = []
        self._pivots = [1]
        for k, row in enumerate(lower):
            left, pivot = self._eliminate(row[:k], row[k])
            if pivot < 0:
                raise Damaged
            if pivot == 0:
                raise Dependent(k, [j for j, share in enumerate(self._substitute(left)) if share])
            self._rows.append(left)
            self._pivots.append(pivot)

    def _eliminate(self, vector: list[int], corner: int) -> tuple[list[int], int]:
        """Border the matrix so far with a row and a corner, and eliminate. The corner becomes the determinant."""
        zeros = next((i for i, value in enumerate(vector) if value), len(vector))  # each only scales what follows
        pivots, left = self._pivots[zeros:], list[int]()
        corner *= pivots[0]
        for value, row in zip(vector[zeros:], self._rows[zeros:]):
            value *= pivots[0]
            for before, pivot, ours, theirs in zip(pivots, pivots[1:], left, row[zeros:]):
                value = (pivot * value - ours * theirs) // before
            corner = (pivots[len(left) + 1] * corner - value * value) // pivots[len(left)]
            left.append(value)
        return [0] * zeros + left, corner

    def _substitute(self, left: list[int]) -> list[int]:
        """The solution times the determinant, which by Cramer's rule is whole."""
        solution: list[int] = []
        for k in reversed(range(len(left))):
            known = sum(map(mul, solution, [row[k] for row in self._rows[:k:-1]]))
            solution.append((left[k] * self._pivots[-1] - known) // self._pivots[k + 1])
        return solution[::-1]

    def solve(self, right: list[int], units: list[int], divisor: int, bits: int = 0) -> list[Fraction]:
        solution, below = self._substitute(self._eliminate(right, 0)[0]), self._pivots[-1] * divisor
        return [Fraction(value * unit, below) for value, unit in zip(solution, units)]

    def quadratic(self, vector: list[int]) -> Fraction:
        return Fraction(-self._eliminate(vector, 0)[1], self._pivots[-1])

    def estimate(self, right: list[int]) -> list[Fraction]:
        return self.solve(right, [1] * len(right), 1)

    def increments(self, vector: list[int]) -> list[Fraction]:
        left = self._eliminate(vector, 0)[0]
        return [
            Fraction(value * value, before * pivot)
            for value, before, pivot in zip(left, self._pivots, self._pivots[1:])
        ]

    def equals(self, vector: list[int], value: int) -> bool:
        return self.quadratic(vector) == value


def seconds(lower: list[list[int]]) -> float:
    """About how long elimination takes. Hadamard's bound gives the determinant's length, and division is quadratic."""
    words = sum(row[-1].bit_length() for row in lower) / 30
    return len(lower) ** 3 / 6 * (2e-7 + 3e-10 * words**2)
