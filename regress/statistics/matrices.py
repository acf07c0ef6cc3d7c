"""Matrices at a working precision, for what need be good to 10 digits only, however ill-conditioned the terms."""

import bisect
import contextlib
import decimal
import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regress.core import decimals
from regress.core.column import Column
from regress.core.tolerances import SINGULAR_DIGITS_IN_DECIMALS, SINGULAR_IN_DOUBLES
from regress.solver.factors import FixedPoint
from regress.solver.solution import Solution
from regress.statistics import log, power_of_two, root
from regress.statistics.covariance import Combination
from regress.sums.triangle import Sums

Matrix = NDArray[Any]  # of doubles or of Decimals, which NumPy's types cannot say
Quotient = Callable[[int, int], float | decimal.Decimal]

TERMS_FOR_DOUBLES = 100  # below this, decimals are quick enough
_MOST_DIGITS_LOST_IN_DOUBLES = 4
_MOST_DIGITS_SHOWN_BY_DOUBLES = 9  # An inverse in doubles still shows a loss of so many.
_LEAST_DIGITS = 45


class Matrices:
    """Arithmetic on matrices over some places of one solution, within a `with` that sets its precision.

    Each term is divided by its `size`, so that the sums have a diagonal near 1. A sandwich multiplies three matrices,
    so decimals get three times the digits that the conditioning can cost. Many well-conditioned terms take doubles.
    For many others, products of decimals would take minutes, so the solver's integers do that part of the work.
    """

    def __init__(self, solution: Solution, places: Sequence[int]) -> None:
        self.places = list(places)
        self._sums = solution.sums
        squares = [solution.sums.value(place, place) for place in places]
        self.sizes = [power_of_two(square) for square in squares]
        self._solution = solution
        self._are_many = len(places) > TERMS_FOR_DOUBLES
        self._digits_lost = self._digits_lost_in_doubles() if self._are_many else _MOST_DIGITS_SHOWN_BY_DOUBLES
        if self._digits_lost >= _MOST_DIGITS_SHOWN_BY_DOUBLES:
            inflations = [log(solution.unit_variance(place) * square) for place, square in zip(places, squares)]
            self._digits_lost = int(max([0, *inflations]) / math.log(10))
        self._in_doubles = self._are_many and self._digits_lost < _MOST_DIGITS_LOST_IN_DOUBLES
        self._settings = contextlib.ExitStack()

    def _digits_lost_in_doubles(self) -> int:
        """Those of the largest variance inflation, or as many as doubles can show if the sums are singular in them."""
        matrix = self._of(self._sums, self.places, self.sizes, operator.truediv)
        try:
            inflation = np.abs(np.linalg.inv(matrix).diagonal() * matrix.diagonal()).max()
        except np.linalg.LinAlgError:
            return _MOST_DIGITS_SHOWN_BY_DOUBLES
        if inflation < 10**_MOST_DIGITS_SHOWN_BY_DOUBLES:
            return int(math.log10(max(1, inflation)))
        return _MOST_DIGITS_SHOWN_BY_DOUBLES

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
        return self._of(sums, places, sizes, self.number)

    @staticmethod
    def _of(sums: Sums, places: Sequence[int], sizes: Sequence[Fraction], number: Quotient) -> Matrix:
        units = [size * sums.scales[place] for place, size in zip(places, sizes)]
        multipliers, divisors = [unit.denominator for unit in units], [unit.numerator for unit in units]
        matrix = np.full((len(places), len(places)), number(0, 1))
        for i, row in enumerate(sums.lower(places)):
            for j, total in enumerate(row):
                if total:
                    entry = number(total * multipliers[i] * multipliers[j], sums.unit * divisors[i] * divisors[j])
                    matrix[i, j] = matrix[j, i] = entry
        return matrix

    def _of_columns(self, columns: dict[int, Column], times: Fraction) -> Matrix:
        """The first columns of a symmetric matrix from the solver, by place, for terms that are over their sizes."""
        units = [size * self._sums.scales[place] for place, size in zip(self.places, self.sizes)]
        rows = list(map(self._solution.places.index, self.places))
        by_row = [self.number(*unit.as_integer_ratio()) for unit in units]
        matrix = np.full((len(rows), len(columns)), self.number(0))
        for j, column in enumerate(map(columns.__getitem__, self.places[: len(columns)])):
            scale = self.number(*(times * units[j] / column.scale).as_integer_ratio())
            matrix[j:, j] = np.array([decimal.Decimal(column.values[row]) for row in rows[j:]]) * by_row[j:] * scale
            matrix[j, j:] = matrix[j : len(columns), j]
        return matrix

    def sandwich(self, meat: Sums) -> Matrix:
        """inverse · meat · inverse, where the meat has the same places as the solution's own sums."""
        if self._in_doubles or not self._are_many:
            bread = self.inverse()
            sandwich: Matrix = bread @ self.of(meat, self.places, self.sizes) @ bread.T
            return sandwich
        places, system = self._solution.places, self._solution.system
        # These put the meat in the scales of the system's matrix.
        ratios = Column.of([(self._sums.scales[place], meat.scales[place]) for place in places])
        by_place = list(zip(places, ratios.values))
        columns = system.estimates([[meat.at(i, j) * a * b for i, a in by_place] for j, b in by_place])
        scale = math.lcm(*(column.scale for column in columns))
        rows = list(map(list, zip(*(column.over(scale) for column in columns))))
        del columns
        times = Fraction(self._sums.unit**2, meat.unit * ratios.scale**2 * scale)
        return self._of_columns(dict(zip(places, system.estimates(rows))), times)

    def inverse(self, count: int | None = None) -> Matrix:
        """Of the solution's own sums, or at least its first `count` columns. A few take Gauss-Jordan elimination."""
        if self._are_many and not self._in_doubles:
            system, row_of = self._solution.system, self._solution.places.index
            rows = sorted(map(row_of, self.places[:count]))
            columns = {self._solution.places[row]: system.inverse_column(row) for row in rows}
            return self._of_columns(columns, Fraction(self._sums.unit))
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
        elif (count or len(matrix)) > TERMS_FOR_DOUBLES and matrix.shape[1] == len(matrix):
            return _cholesky_in_integers(matrix, decimal.Decimal(least_share))[:, :count]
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
        if self._are_many and not self._in_doubles:  # Products of decimals are much quicker than those of fractions.
            scaled = factor.T * [self.number(*unit.as_integer_ratio()) for unit in units]
            return [{place: Fraction(entry) for place, entry in zip(self.places, column) if entry} for column in scaled]
        return [
            {place: Fraction(entry) * unit for place, entry, unit in zip(self.places, column, units) if entry}
            for column in factor.T
        ]


def _cholesky_in_integers(matrix: Matrix, least_share: decimal.Decimal) -> Matrix:
    """As `Matrices.cholesky`, from the L·D·Lᵀ of the matrix once its diagonal is scaled to 1."""
    bits = math.ceil(decimal.getcontext().prec * math.log2(10))
    one = decimal.Decimal(1 << bits)
    roots = np.array([abs(entry).sqrt() or decimal.Decimal(1) for entry in matrix.diagonal()])
    shrinking = 1 / roots
    lower = [list(map(int, row[: i + 1] * shrinking[: i + 1] * (one / roots[i]))) for i, row in enumerate(matrix)]
    factors = FixedPoint(bits, least_pivot=int(least_share * one))
    singular = [stall.row for stall in factors.extend_all(lower)]
    kept = sorted(set(range(len(matrix))) - set(singular))

    multipliers = {row: [*factors.row(k), 1 << bits] for k, row in enumerate(kept)}
    vectors = [[lower[row][j] if j < row else 0 for j in kept] for row in singular]
    for row, eliminated in zip(singular, factors.forward_all(vectors)):
        multipliers[row] = factors.divide(eliminated)[: bisect.bisect(kept, row)]

    pivot_roots = np.array([(one / reciprocal).sqrt() / one for reciprocal in factors.reciprocals], object)
    factor = np.full(matrix.shape, decimal.Decimal(0))
    for row, values in multipliers.items():
        factor[row, kept[: len(values)]] = np.array(values, object) * pivot_roots[: len(values)] * roots[row]
    return factor
