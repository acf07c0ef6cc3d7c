"""Gaussian elimination on the sums.

`solution` is the way in. It eliminates by `exact` where that is quick, and otherwise by `refined`, which works with the
`factors` of the matrix at a precision that it chooses.
"""

from fractions import Fraction
from typing import Protocol

from regress.core.column import Column


class System(Protocol):
    """A symmetric positive definite matrix M of integers, eliminated."""

    is_exact: bool
    is_well_conditioned: bool  # known to be far too well conditioned to hide a dependence

    def solve(self, right: list[int], units: list[int], divisor: int, bits: int = 0) -> list[Fraction]:
        """Return each `z[j] * units[j] / divisor`, where M z = right.

        Each is exact, or else is good to `bits` and rounds as the exact value does.
        """

    def inverse_diagonal(self, row: int) -> Fraction:
        """Return an entry on the diagonal of M⁻¹."""

    def inverse_column(self, row: int) -> Column:
        """Return a column of M⁻¹, as well as the elimination itself gives it."""

    def estimates(self, rights: list[list[int]]) -> list[Column]:
        """Return z for each right side, likewise."""

    def quadratic(self, vector: list[int]) -> Fraction:
        """Return vector · M⁻¹ · vector."""

    def increments(self, vector: list[int]) -> list[Fraction]:
        """Return what each further row and column of M adds to the quadratic."""

    def equals(self, vector: list[int], value: int) -> bool:
        """Whether the quadratic is exactly this value."""


class Dependent(Exception):
    """A term is a combination of others, or with `nearly` is one but for rounding."""

    def __init__(self, term: int, others: list[int], *, nearly: bool = False) -> None:
        self.term = term
        self.others = others
        self.nearly = nearly


def unit_vector(row: int, size: int) -> list[int]:
    vector = [0] * size
    vector[row] = 1
    return vector


def leading_zeros(vector: list[int]) -> int:
    first = next(filter(None, vector), None)
    return len(vector) if first is None else vector.index(first)
