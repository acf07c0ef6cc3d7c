"""The statistics of a fit, as R's summary.lm defines them. All come from the sums."""

import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from regress.solver.solution import Solution
from regress.statistics import Value

STATISTICS = ("n", "df", "r", "r2", "adj_r2", "sigma", "f", "f_p", "chi2")


class Estimate(NamedTuple):
    estimate: Value
    std_error: Value = None
    t: Value = None
    p: Value = None
    ci_low: Value = None
    ci_high: Value = None


class Inference:
    """With `known` errors, the weights are exactly 1/variance and the residuals are not needed to scale them."""

    def __init__(self, fit: Solution, known: bool = False) -> None:
        self.fit = fit
        self.known = known
        self.n = fit.sums.n
        self.df = self.n - len(fit.terms)
        self._predictors = len(fit.terms) - fit.intercept
        self._y = len(fit.sums.scales) - 1

    @cached_property
    def chi2(self) -> Fraction:
        return self.fit.residual_squares()

    @cached_property
    def total(self) -> Fraction:
        return self.fit.sums.spread(self._y, self._y, centred=self.fit.intercept)

    @property
    def is_constant(self) -> bool:
        return bool(self._predictors) and not self.total

    @cached_property
    def r2(self) -> Fraction | None:
        return 1 - self.chi2 / self.total if self.total else None

    @property
    def r(self) -> Value:
        if self.r2 is None:
            return Fraction(1) if self._predictors else None
        falls = self.fit.intercept and self._predictors == 1 and self.fit.coefficients[0] < 0
        return -root(self.r2) if falls else root(max(self.r2, Fraction(0)))

    @property
    def adj_r2(self) -> Value:
        return 1 - (1 - self.r2) * (self.n - self.fit.intercept) / self.df if self.r2 is not None and self.df else None

    @property
    def sigma(self) -> Value:
        return root(self.chi2 / self.df) if self.df else None

    @cached_property
    def f(self) -> Fraction | float | None:
        if not (self.df and self._predictors and self.total):
            return None
        return (
            max(self.total - self.chi2, Fraction(0)) * self.df / (self.chi2 * self._predictors)
            if self.chi2
            else math.inf
        )

    @property
    def f_p(self) -> Value:
        from regress.statistics.tails import f_tail

        return f_tail(self.f, self._predictors, self.df) if isinstance(self.f, Fraction) else self.f and 0.0

    @cached_property
    def error_variance(self) -> Fraction | None:
        """Of a response of weight 1."""
        return Fraction(1) if self.known else self.chi2 / self.df if self.df else None

    @cached_property
    def _variances(self) -> list[Fraction] | None:
        if (scale := self.error_variance) is None:
            return None
        places = range(len(self.fit.terms))
        return [scale and scale * self.fit.variance([int(i == j) for i in places]) for j in places]

    @property
    def se(self) -> list[Value]:
        return [*map(root, self._variances)] if self._variances else [None] * len(self.fit.terms)

    def interval(self, centre: Fraction, variance: Fraction, level: Fraction) -> tuple[Value, Value]:
        from regress.statistics.tails import t_quantile

        reach = t_quantile(level, None if self.known else self.df) * root(variance)
        return centre - reach, centre + reach

    def estimates(self, level: Fraction) -> list[Estimate]:
        from regress.statistics.tails import f_tail

        if self._variances is None:
            return [Estimate(value) for value in self.fit.coefficients]
        estimates = []
        for value, variance in zip(self.fit.coefficients, self._variances):
            t: Value = None
            p: Value = None
            sign = -1 if value < 0 else 1
            if variance:
                t, p = sign * root(value**2 / variance), f_tail(value**2 / variance, 1, None if self.known else self.df)
            elif value:
                t, p = sign * math.inf, 0.0
            estimates.append(Estimate(value, root(variance), t, p, *self.interval(value, variance, level)))
        return estimates


def root(square: Fraction) -> Fraction:
    """The square root; or, if that is irrational, a fraction that every printed rounding treats the same way."""
    bits = (square.numerator.bit_length() - square.denominator.bit_length()) // 2
    tens = max(0, 104 - bits * 30103 // 100000)
    # Every tie between doubles, or between numbers of up to 100 digits, is a multiple of 1/grid...
    grid = 5**tens << max(tens, 57 - bits)
    whole, rest = divmod(square.numerator * grid * grid, square.denominator)
    floor = math.isqrt(whole)
    # ...so the middle of the step that holds the root is on the same side of each.
    return Fraction(2 * floor + (rest > 0 or floor * floor < whole), 2 * grid)
