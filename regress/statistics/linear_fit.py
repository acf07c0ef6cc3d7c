"""One fit and its statistics, as R's summary.lm defines them. `catalogue` lists those that can be asked for."""

import math
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING

from regress.core.errors import UsageError
from regress.core.tolerances import NEGLIGIBLE_SQUARES
from regress.solver.solution import Solution
from regress.statistics import Value, log, loose, p_value, ratio, root
from regress.statistics.covariance import Classical, Combination, Covariance, Undefined
from regress.sums.triangle import CONSTANT, Sums
from regress.terms.design import Design

if TYPE_CHECKING:
    from regress.sums.absorb import LevelVectors


class LinearFit:
    """The solution for one group's rows. Nothing in it changes; a statistic is worked out when it is first asked for.

    `raw` is the design's sums before any absorbed `effects` were taken out of them. The errors are classical unless a
    `covariance` is given. `log_weights` is the sum of the weights' logarithms, which only aic and bic need.
    That and `dw` each take another pass over the rows.
    """

    def __init__(
        self,
        design: Design,
        raw: Sums,
        solution: Solution,
        effects: "LevelVectors | None" = None,
        covariance: Covariance | None = None,
        log_weights: float = 0.0,
        dw: Fraction | None = None,
    ) -> None:
        self.design = design
        self.raw = raw
        self.solution = solution
        self.effects = effects
        self.log_weights = log_weights
        self._dw = dw
        self.n = raw.n
        self.rank = len(solution.places) + (effects.count if effects else 0)
        self.df = self.n - self.rank
        self.slopes = [place for place in design.slopes if place in solution.values]  # those that are determined
        self.has_known_errors = bool(design.model.sigma)
        self.covariance = covariance or self._classical()

    def _classical(self) -> Covariance:
        if self.has_known_errors:
            return Classical(self.solution, None)
        return Classical(self.solution, self.df) if self.df else Undefined()

    def completed(self, covariance: Covariance | None, log_weights: float, dw: Fraction | None) -> "LinearFit":
        """The same fit with what further passes over the rows have found."""
        return LinearFit(self.design, self.raw, self.solution, self.effects, covariance, log_weights, dw)

    @property
    def coefficients(self) -> list[Fraction | None]:
        """In the order in which they are printed, with None for one that the rows do not determine."""
        return [*map(self.solution.values.get, self.design.printed)]

    @cached_property
    def dependence(self) -> Combination:
        """A combination of the design's columns that is 0 in every row, and in which each dropped one takes part.

        Each dropped column is a combination of those kept. Arbitrary multiples join all those facts in one.
        """
        solution, design = self.solution, self.design
        places = (place for span in (*design.effects, *design.terms) for place in span.places)
        multiples = {place: pow(3, 50 + place, 2**61 - 1) for place in places if place not in solution.values}
        if not multiples:
            return {}
        kept = {place: -share for place, share in solution.regressed(multiples).items()}
        return kept | {place: Fraction(multiple * solution.sums.scales[place]) for place, multiple in multiples.items()}

    # Sums of squares

    @property
    def total_weight(self) -> Fraction:
        return self.raw.value(CONSTANT, CONSTANT)

    @property
    def rss(self) -> Fraction:
        return self.solution.residual_squares

    @cached_property
    def tss(self) -> Fraction:
        """The response's total sum of squares: about its mean, unless the fit goes through the origin."""
        return self.raw.spread(self.raw.response, centred=self.design.model.intercept)

    @cached_property
    def _within_tss(self) -> Fraction:
        return self._within_squares(self.raw.response) if self.effects else self.tss

    def _within_squares(self, place: int) -> Fraction:
        """A term's sum of squares, less what the intercept or the absorbed effects explain."""
        if not self.effects:
            return self.raw.spread(place, centred=self.design.model.intercept)
        left = self.solution.sums.value(place, place)
        if self.design.effects:
            explained = self.solution.explained(place)
            left -= sum(explained.get(level, 0) for span in self.design.effects for level in span.places)
        is_noise = not self.solution.is_exact and left <= self.raw.value(place, place) * NEGLIGIBLE_SQUARES
        return Fraction(0) if is_noise else left

    @property
    def has_constant_response(self) -> bool:
        return bool(self.slopes) and not self.tss

    @cached_property
    def error_variance(self) -> Fraction | None:
        """Of a response of weight 1."""
        if self.has_known_errors:
            return Fraction(1)
        return self.rss / self.df if self.df else None

    # The whole fit

    @cached_property
    def r2(self) -> Fraction | None:
        return 1 - self.rss / self.tss if self.tss else None

    @property
    def adj_r2(self) -> Fraction | None:
        if self.r2 is None or not self.df:
            return None
        total_df = self.n - 1 if self.design.model.intercept else self.n
        return 1 - (1 - self.r2) * total_df / self.df

    @property
    def within_r2(self) -> Fraction | None:
        if not (self.effects and self._within_tss):
            return None
        return max(1 - self.rss / self._within_tss, Fraction(0))

    @property
    def r(self) -> Fraction | None:
        """The correlation, with its sign, for a line with an intercept. Otherwise the root of r2."""
        if self.r2 is None:
            return Fraction(1) if self.slopes else None
        is_line = self.design.has_intercept and len(self.slopes) == 1
        if is_line and self.solution.values[self.slopes[0]] < 0:
            return -root(self.r2)
        return root(max(self.r2, Fraction(0)))

    @property
    def sigma(self) -> Fraction | None:
        return root(self.rss / self.df) if self.df else None

    @property
    def rmse(self) -> Fraction:
        return root(self.rss / self.n)

    @property
    def chi2(self) -> Fraction | None:
        return self.rss if self.has_known_errors else None

    @property
    def chi2_p(self) -> float | None:
        return p_value(self.rss / self.df, self.df, None) if self.has_known_errors and self.df else None

    @property
    def dw(self) -> Value:
        """Undefined for a perfect fit. Only the library can ask for it without having said so before the fit."""
        if not self.rss:
            return None
        if self._dw is None:
            raise UsageError('dw needs the rows in their order, and a fit keeps none; fit them with stats="dw"')
        return float(self._dw)

    @property
    def aic(self) -> Value:
        return self._information_criterion(2)

    @property
    def bic(self) -> Value:
        return self._information_criterion(math.log(self.n))

    def _information_criterion(self, penalty: float) -> Value:
        """-2 log likelihood, plus a penalty for each parameter. As in R, σ is one of those unless it is known."""
        base = self.n * math.log(2 * math.pi) - self.log_weights + penalty * self.rank
        if self.has_known_errors:
            return loose(self.rss + Fraction(base))
        return base + self.n * (1 + log(self.rss / self.n)) + penalty

    @cached_property
    def f(self) -> Fraction | float | None:
        if not (self.slopes and self._within_tss):
            return None
        return self.covariance.joint_f(self.slopes, max(self._within_tss - self.rss, Fraction(0)))

    @property
    def f_p(self) -> float | None:
        return p_value(self.f, len(self.slopes), self.covariance.df)

    # Each coefficient

    @cached_property
    def _variances(self) -> list[Fraction | None]:
        kept = self.solution.values
        return [self.covariance.variance(place) if place in kept else None for place in self.design.printed]

    @cached_property
    def se(self) -> list[Value]:
        return [None if variance is None else self.as_accurate(root(variance)) for variance in self._variances]

    @cached_property
    def _t_squares(self) -> list[Fraction | float | None]:
        return [
            None if coefficient is None or variance is None else ratio(coefficient**2, variance)
            for coefficient, variance in zip(self.coefficients, self._variances)
        ]

    @property
    def t(self) -> list[Value]:
        return [*map(self._signed_root, self._t_squares, self.coefficients)]

    def _signed_root(self, square: Fraction | float | None, coefficient: Fraction | None) -> Value:
        if square is None or coefficient is None:
            return None
        size = self.as_accurate(root(square)) if isinstance(square, Fraction) else square
        return -size if coefficient < 0 else size

    @property
    def p(self) -> list[Value]:
        return [p_value(square, 1, self.covariance.df) for square in self._t_squares]

    @property
    def vif(self) -> list[Value]:
        kept = self.solution.values
        return [
            self.solution.unit_variance(place) * self._within_squares(place) if place in kept else None
            for place in self.design.slopes
        ]

    @property
    def cov(self) -> list[Value]:
        """The lower triangle, row by row."""
        places, entries = self.design.printed, list[Value]()
        for count, place in enumerate(places, 1):
            column = self.covariance.column(place) if place in self.solution.values else {}
            entries += [self.as_accurate(column[other]) if other in column else None for other in places[:count]]
            if self._variances[count - 1] is None:
                entries[-1] = None
        return entries

    def as_accurate(self, value: Fraction) -> Fraction | float:
        """A value that follows from the covariance, with no more digits than that has."""
        return value if self.covariance.is_exact else loose(value)

    def critical_t(self, level: Fraction) -> Fraction:
        """How many standard errors an interval reaches to each side."""
        from regress.statistics.tails import t_quantile

        return t_quantile(level, self.covariance.df)
