"""Gaussian elimination on the sums: `exact` for few terms and `refined` for many, both behind `fit`."""

from fractions import Fraction
from typing import Protocol


class System(Protocol):
    """A symmetric positive definite matrix M of integers, eliminated."""

    is_tame: bool  # known to be far too well conditioned to hide a dependence

    def solve(self, right: list[int], units: list[int], divisor: int) -> list[Fraction]:
        """Each `z[j] * units[j] / divisor`, where M z = right: exact, or so close that it rounds the same way."""

    def quadratic(self, vector: list[int]) -> Fraction:
        """vector · M⁻¹ · vector"""


class Dependent(Exception):
    """A term is a combination of others, or with `nearly` is one but for rounding."""

    def __init__(self, term: int, others: list[int], *, nearly: bool = False) -> None:
        self.term = term
        self.others = others
        self.nearly = nearly


class Impossible(Exception):
    """No rows have these sums."""
