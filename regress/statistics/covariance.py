"""How uncertain the coefficients are. Every kind of errors has this one interface, which tests and intervals use."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, Protocol

from regress.solver.solution import Solution
from regress.terms.restrictions import Combination, Restriction

__all__ = ["Classical", "Combination", "Covariance", "Roots", "Undefined"]


class Roots(NamedTuple):
    """Combinations of the design's columns. The variance of a fitted value is the total of their squares."""

    added: list[Combination]
    subtracted: list[Combination]  # Only errors that are clustered both ways have any.


class Covariance(Protocol):
    """The covariance matrix of the coefficients, by their places in the design."""

    description: str | None  # for people, such as "robust (HC1)"
    df: int | None  # of t; None where the errors are known, and t is normal
    is_exact: bool  # or else good to 10 digits

    def variance(self, place: int) -> Fraction | None:
        """Of one coefficient. None if there is no estimate of it, or if that is negative."""

    def variance_of(self, multiples: Combination) -> Fraction | None:
        """Likewise, of a combination of the coefficients."""

    def column(self, place: int) -> dict[int, Fraction]:
        """The covariances of this coefficient with each of the others."""

    def joint_f(self, places: Sequence[int], explained: Fraction) -> Fraction | float | None:
        """F for the hypothesis that these coefficients, which explain this sum of squares, are all 0."""

    def wald_f(self, restrictions: Sequence[Restriction]) -> Fraction | float | None:
        """F for any independent restrictions: Wald's statistic, over their number."""

    def roots(self) -> Roots | None: ...


class Undefined:
    """Where nothing is left from which to estimate the errors: no degree of freedom, or only one cluster."""

    description: str | None = None
    df: int | None = None
    is_exact = True

    def variance(self, place: int) -> None:
        return None

    def variance_of(self, multiples: Combination) -> None:
        return None

    def column(self, place: int) -> dict[int, Fraction]:
        return {}

    def joint_f(self, places: Sequence[int], explained: Fraction) -> None:
        return None

    def wald_f(self, restrictions: Sequence[Restriction]) -> None:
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

    def variance_of(self, multiples: Combination) -> Fraction:
        sums = self._solution.sums
        scaled = {place: multiple * sums.scales[place] for place, multiple in multiples.items()}
        denominator = math.lcm(*(multiple.denominator for multiple in scaled.values()))
        vector = [int(scaled.get(place, 0) * denominator) for place in self._solution.places]
        return self._scale * self._solution.system.quadratic(vector) * sums.unit / denominator**2

    def column(self, place: int) -> dict[int, Fraction]:
        return {other: self._scale * entry for other, entry in self._solution.unit_covariances(place).items()}

    def joint_f(self, places: Sequence[int], explained: Fraction) -> Fraction | float:
        return explained / (len(places) * self._scale) if self._scale else math.inf

    def wald_f(self, restrictions: Sequence[Restriction]) -> Fraction | float | None:
        """With these errors, Wald's statistic follows from what the restrictions add to the residual squares."""
        from regress.statistics.restricted import restricted_squares

        solution = self._solution
        if not any(restriction.gap(solution.values) for restriction in restrictions):
            return Fraction(0) if self._scale else None
        if not self._scale:
            return math.inf
        added = restricted_squares(solution, restrictions) - solution.residual_squares
        return max(added, Fraction(0)) / (len(restrictions) * self._scale)

    def roots(self) -> Roots:
        from regress.statistics.matrices import Matrices

        with Matrices(self._solution, self._solution.places) as matrices:
            return Roots(matrices.combinations(matrices.cholesky(matrices.inverse()), self._scale), [])
