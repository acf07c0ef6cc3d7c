"""How uncertain the coefficients are. The classical kind is here, and the robust ones are in `sandwich`."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Protocol

from regress.solver.solution import Solution


class Covariance(Protocol):
    kind: str
    df: int | None  # of t; None where the errors are known
    is_exact: bool

    def variance(self, place: int) -> Fraction: ...
    def column(self, place: int) -> dict[int, Fraction]: ...

    def wald(self, places: Sequence[int], explained: Fraction) -> Fraction | float | None:
        """F, for the coefficients at these places, which explain this sum of squares."""

    def roots(self) -> list[dict[int, Fraction]]:
        """Combinations of the terms whose squares add up to the variance of a fitted value."""


class Classical:
    """`scale` is the variance of a response of weight 1."""

    is_exact = True

    def __init__(self, solution: Solution, scale: Fraction, df: int | None) -> None:
        self.kind = "classical" if df else "from the error bars"
        self.df = df
        self._solution = solution
        self._scale = scale

    def variance(self, place: int) -> Fraction:
        return self._scale and self._scale * self._solution.unit_variance(place)

    def column(self, place: int) -> dict[int, Fraction]:
        return {other: self._scale * each for other, each in self._solution.unit_covariances(place).items()}

    def wald(self, places: Sequence[int], explained: Fraction) -> Fraction | float | None:
        return explained / (len(places) * self._scale) if self._scale else float("inf")

    def roots(self) -> list[dict[int, Fraction]]:
        from regress.statistics.matrices import Matrices

        with Matrices(self._solution, self._solution.places) as matrices:
            return matrices.combinations(matrices.root(matrices.inverse), self._scale)
