"""Matrices at a working precision, for what need be good to 10 digits only, however ill-conditioned the terms."""

import decimal
from collections.abc import Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from regress.core import decimals
from regress.core.tolerances import SINGULAR_DIGITS_IN_DECIMALS, SINGULAR_IN_DOUBLES
from regress.solver.solution import Solution
from regress.statistics import log, power_of_two, root
from regress.sums.triangle import Sums

TERMS_FOR_DOUBLES = 100  # below this, decimals are quick enough
_INFLATION_FOR_DOUBLES = 4  # digits


class Matrices:
    """Use it in a `with`. Each term is divided by its `size`, so that the sums have a diagonal near 1."""

    def __init__(self, solution: Solution, places: Sequence[int]) -> None:
        self.places = list(places)
        self._sums = solution.sums
        squares = [solution.sums.value(place, place) for place in places]
        self.sizes = [power_of_two(square) for square in squares]
        inflations = [log(solution.unit_variance(place) * square) for place, square in zip(places, squares)]
        lost = max([0, *inflations]) / np.log(10)  # digits
        self._in_doubles = len(places) > TERMS_FOR_DOUBLES and lost < _INFLATION_FOR_DOUBLES
        self._context = decimal.localcontext(decimals.context(45 + 3 * int(lost)))
        negligible = decimal.Decimal(f"1e-{SINGULAR_DIGITS_IN_DECIMALS + int(lost)}")
        self._negligible = SINGULAR_IN_DOUBLES if self._in_doubles else negligible

    def __enter__(self) -> "Matrices":
        self._context.__enter__()
        return self

    def __exit__(self, *_: object) -> None:
        self._context.__exit__(None, None, None)

    def number(self, above: int, below: int = 1) -> Any:
        return above / below if self._in_doubles else decimal.Decimal(above) / below

    def of(self, sums: Sums, places: Sequence[int], sizes: Sequence[Fraction]) -> Any:
        units = [size * sums.scales[place] for place, size in zip(places, sizes)]
        above, below = [unit.denominator for unit in units], [unit.numerator for unit in units]
        matrix = np.full((len(places), len(places)), self.number(0))
        for i, row in enumerate(sums.lower(places)):
            for j, total in enumerate(row):
                if total:
                    matrix[i, j] = matrix[j, i] = self.number(
                        total * above[i] * above[j], sums.unit * below[i] * below[j]
                    )
        return matrix

    @property
    def inverse(self) -> Any:
        """Of the sums, by Gauss-Jordan elimination in place."""
        matrix = self.of(self._sums, self.places, self.sizes)
        if self._in_doubles:
            return np.linalg.inv(matrix)
        for k in range(len(matrix)):
            column, pivot = matrix[:, k].copy(), matrix[k, k]
            column[k], matrix[:, k], matrix[k, k] = 0, self.number(0), self.number(1)
            matrix[k] /= pivot
            matrix -= np.outer(column, matrix[k])
        return matrix

    def root(self, matrix: Any, count: int | None = None) -> Any:
        """The first columns of Cholesky's lower factor. One is zero where the matrix is singular."""
        factor = np.full((len(matrix), count or len(matrix)), self.number(0))
        for k in range(factor.shape[1]):
            column = matrix[k:, k] - (factor[k:, :k] @ factor[k, :k] if k else 0)
            if column[0] > self._negligible * matrix[k, k] >= 0:
                factor[k:, k] = column / np.sqrt(column[:1])
        return factor

    def combinations(self, columns: Any, scale: Fraction = Fraction(1)) -> list[dict[int, Fraction]]:
        """Each column as multiples of the terms themselves, for the matrix times `scale`."""
        factors = [root(scale) / size for size in self.sizes]
        return [
            {i: Fraction(each) * factor for i, each, factor in zip(self.places, column, factors) if each}
            for column in columns.T
        ]
