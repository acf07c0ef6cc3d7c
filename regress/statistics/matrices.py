"""Matrices at a working precision, for what need be good to 10 digits only, however ill-conditioned the terms."""

import contextlib
import decimal
import math
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regress.core import decimals
from regress.core.tolerances import SINGULAR_DIGITS_IN_DECIMALS, SINGULAR_IN_DOUBLES
from regress.solver.solution import Solution
from regress.statistics import log, power_of_two, root
from regress.statistics.covariance import Combination
from regress.sums.triangle import Sums

Matrix = NDArray[Any]  # of doubles or of Decimals, which NumPy's types cannot say

TERMS_FOR_DOUBLES = 100  # below this, decimals are quick enough
_MOST_DIGITS_LOST_IN_DOUBLES = 4
_LEAST_DIGITS = 45


class Matrices:
    """Arithmetic on matrices over some places of one solution, within a `with` that sets its precision.

    Each term is divided by its `size`, so that the sums have a diagonal near 1. A sandwich multiplies three matrices,
    so decimals get three times the digits that the conditioning can cost. Many well-conditioned terms take doubles.
    """

    def __init__(self, solution: Solution, places: Sequence[int]) -> None:
        self.places = list(places)
        self._sums = solution.sums
        squares = [solution.sums.value(place, place) for place in places]
        self.sizes = [power_of_two(square) for square in squares]
        inflations = [log(solution.unit_variance(place) * square) for place, square in zip(places, squares)]
        self._digits_lost = int(max([0, *inflations]) / math.log(10))
        self._in_doubles = len(places) > TERMS_FOR_DOUBLES and self._digits_lost < _MOST_DIGITS_LOST_IN_DOUBLES
        self._settings = contextlib.ExitStack()

    def __enter__(self) -> "Matrices":
        self._settings.enter_context(decimal.localcontext(decimals.context(_LEAST_DIGITS + 3 * self._digits_lost)))
        self._settings.enter_context(np.errstate(all="ignore"))  # on Apple's M4, some NumPy releases warn in any matmul
        return self

    def __exit__(self, *_: object) -> None:
        self._settings.close()

    def number(self, above: int, below: int = 1) -> float | decimal.Decimal:
        return above / below if self._in_doubles else decimal.Decimal(above) / below

    def of(self, sums: Sums, places: Sequence[int], sizes: Sequence[Fraction]) -> Matrix:
        """The sums at these places, with each term divided by its size."""
        units = [size * sums.scales[place] for place, size in zip(places, sizes)]
        multipliers, divisors = [unit.denominator for unit in units], [unit.numerator for unit in units]
        matrix = np.full((len(places), len(places)), self.number(0))
        for i, row in enumerate(sums.lower(places)):
            for j, total in enumerate(row):
                if total:
                    entry = self.number(total * multipliers[i] * multipliers[j], sums.unit * divisors[i] * divisors[j])
                    matrix[i, j] = matrix[j, i] = entry
        return matrix

    def inverse(self) -> Matrix:
        """Of the solution's own sums, by Gauss-Jordan elimination in place."""
        matrix = self.of(self._sums, self.places, self.sizes)
        if self._in_doubles:
            return np.linalg.inv(matrix)
        for k in range(len(matrix)):
            pivot, multiples = matrix[k, k], matrix[:, k].copy()
            multiples[k] = 0
            matrix[:, k] = self.number(0)  # the identity's column k takes the place of the one that is cleared
            matrix[k, k] = self.number(1)
            matrix[k] /= pivot
            matrix -= np.outer(multiples, matrix[k])
        return matrix

    def cholesky(self, matrix: Matrix, count: int | None = None) -> Matrix:
        """The lower factor, or its first `count` columns. A column is zero where the matrix is singular."""
        least_share = self.number(1, 10 ** (SINGULAR_DIGITS_IN_DECIMALS + self._digits_lost))
        if self._in_doubles:
            least_share = SINGULAR_IN_DOUBLES
        factor = np.full((len(matrix), count or len(matrix)), self.number(0))
        for k in range(factor.shape[1]):
            column = matrix[k:, k] - factor[k:, :k] @ factor[k, :k] if k else matrix[:, 0]
            if column[0] > least_share * matrix[k, k] >= 0:
                factor[k:, k] = column / np.sqrt(column[:1])
        return factor

    def transformed(self, matrix: Matrix, combinations: Sequence[Combination]) -> Matrix:
        """R · matrix · Rᵀ, for a symmetric matrix. Each row of R is a combination of a few of the matrix's rows."""

        def combined(rows: Matrix) -> Matrix:
            return np.array(
                [
                    sum(rows[row] * self.number(*multiple.as_integer_ratio()) for row, multiple in combination.items())
                    for combination in combinations
                ]
            )

        return combined(combined(matrix).T)

    def inverse_quadratic(self, matrix: Matrix, vector: Sequence[Fraction]) -> Fraction | None:
        """vector · matrix⁻¹ · vector, or None if the matrix is singular."""
        factor = self.cholesky(matrix)
        if not np.diag(factor).all():
            return None
        solved = np.array([self.number(*entry.as_integer_ratio()) for entry in vector])
        for k in range(len(solved)):
            known = factor[k, :k] @ solved[:k] if k else 0
            solved[k] = (solved[k] - known) / factor[k, k]
        return Fraction(solved @ solved)

    def combinations(self, factor: Matrix, scale: Fraction = Fraction(1)) -> list[Combination]:
        """The columns of a matrix's factor as multiples of the terms themselves, for that matrix times `scale`."""
        units = [root(scale) / size for size in self.sizes]
        return [
            {place: Fraction(entry) * unit for place, entry, unit in zip(self.places, column, units) if entry}
            for column in factor.T
        ]
