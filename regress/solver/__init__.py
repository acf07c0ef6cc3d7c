"""Gaussian elimination on the sums: `exact` where that is quick and else `refined`, both behind `solution`.

`stacked` solves many small systems at once.
"""

from fractions import Fraction
from typing import Protocol


class System(Protocol):
    """A symmetric positive definite matrix M of integers, eliminated."""

    is_exact: bool
    is_well_conditioned: bool  # known to be far too well conditioned to hide a dependence

    def solve(self, right: list[int], units: list[int], divisor: int, bits: int = 0) -> list[Fraction]:
        """Each `z[j] * units[j] / divisor`, where M z = right: exact, or rounding as that does and good to `bits`."""

    def estimate(self, right: list[int]) -> list[Fraction]:
        """z, as well as the elimination itself gives it."""

    def quadratic(self, vector: list[int]) -> Fraction:
        """vector · M⁻¹ · vector"""

    def increments(self, vector: list[int]) -> list[Fraction]:
        """What each further row and column of M adds to that."""

    def equals(self, vector: list[int], value: int) -> bool:
        """Whether the quadratic is exactly this."""


class Dependent(Exception):
    """A term is a combination of others, or with `nearly` is one but for rounding."""

    def __init__(self, term: int, others: list[int], *, nearly: bool = False) -> None:
        self.term = term
        self.others = others
        self.nearly = nearly
