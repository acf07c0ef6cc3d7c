"""How uncertain the coefficients are. Every kind of errors has this one interface, which tests and intervals use."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import Protocol

from regress.solver.solution import Solution

Combination = dict[int, Fraction]  # a multiple of each of some places


class Covariance(Protocol):
    """The covariance matrix of the coefficients, by their places in the design."""

    description: str | None  # for people, such as "robust (HC1)"
    df: int | None  # of t; None where the errors are known, and t is normal
    is_exact: bool  # or else good to 10 digits

    def variance(self, place: int) -> Fraction | None: ...

    def column(self, place: int) -> dict[int, Fraction]:
        """The covariances of this coefficient with each of the others."""

    def joint_f(self, places: Sequence[int], explained: Fraction) -> Fraction | float | None:
        """F for the hypothesis that these coefficients, which explain this sum of squares, are all 0."""

    def roots(self) -> list[Combination] | None:
        """Combinations of the design's columns whose squares add up to the variance of a fitted value."""


class Undefined:
    """Where nothing is left from which to estimate the errors: no degree of freedom, or only one cluster."""

    description: str | None = None
    df: int | None = None
    is_exact = True

    def variance(self, place: int) -> None:
        return None

    def column(self, place: int) -> dict[int, Fraction]:
        return {}

    def joint_f(self, places: Sequence[int], explained: Fraction) -> None:
        return None

    def roots(self) -> None:
        return None


class Classical:
    """σ²·(XᵀWX)⁻¹. With no `df`, the weights come from error bars, and σ is known to be 1."""

    is_exact = True

    def __init__(self, solution: Solution, df: int | None) -> None:
        self.description: str | None = "from the error bars" if df is None else "classical"
        self.df = df
        self._solution = solution

    @cached_property
    def _scale(self) -> Fraction:
        return Fraction(1) if self.df is None else self._solution.residual_squares / self.df

    def variance(self, place: int) -> Fraction:
        return self._scale * self._solution.unit_variance(place) if self._scale else Fraction(0)

    def column(self, place: int) -> dict[int, Fraction]:
        return {other: self._scale * entry for other, entry in self._solution.unit_covariances(place).items()}

    def joint_f(self, places: Sequence[int], explained: Fraction) -> Fraction | float:
        return explained / (len(places) * self._scale) if self._scale else math.inf

    def roots(self) -> list[Combination]:
        from regress.statistics.matrices import Matrices

        with Matrices(self._solution, self._solution.places) as matrices:
            return matrices.combinations(matrices.cholesky(matrices.inverse()), self._scale)
