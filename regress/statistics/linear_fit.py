"""The statistics of a fit, as R's summary.lm defines them. All come from the sums."""

import math
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from regress.core.tolerances import NEGLIGIBLE_SQUARES
from regress.solver.solution import Accuracy, Problem, Solution, solve
from regress.statistics import Value, log, loose, root
from regress.statistics.covariance import Classical, Covariance
from regress.sums.triangle import Sums
from regress.terms.design import Design
from regress.terms.model import Factor

if TYPE_CHECKING:
    from regress.sums.absorb import LevelVectors

OF_THE_FIT = ("n", "df", "r", "r2", "adj_r2", "within_r2", "sigma", "rss", "aic", "bic", "f", "f_p", "chi2", "chi2_p")
OF_EACH_TERM = ("se", "t", "p", "vif", "cov")


class Estimate(NamedTuple):
    estimate: Value
    std_error: Value = None
    t: Value = None
    p: Value = None
    ci_low: Value = None
    ci_high: Value = None

    def bounded(self, error: Fraction | float | None, reach: Fraction) -> "Estimate":
        """With an interval of so many errors to each side."""
        if self.estimate is None or error is None:
            return self
        centre, width = loose(self.estimate), loose(error)  # doubles are quicker, where they have the range
        if isinstance(centre, float) and isinstance(width, float) and error:
            return Estimate(*self[:4], centre - width * float(reach), centre + width * float(reach))
        centre, width = Fraction(self.estimate), Fraction(error)
        return Estimate(*self[:4], centre - width * reach, centre + width * reach)


class Variation(NamedTuple):
    """A line of the analysis of variance."""

    df: Value = None
    sum_sq: Value = None
    mean_sq: Value = None
    f: Value = None
    p: Value = None


def names_of(statistic: str, design: Design) -> list[str]:
    names = design.names[: len(design.slopes)] if statistic == "vif" else design.names
    if statistic == "cov":
        return [f"cov({name},{other})" for i, name in enumerate(names) for other in names[: i + 1]]
    return [f"{statistic}({name})" for name in names] if statistic in OF_EACH_TERM else [statistic]


class LinearFit:
    """`raw` is the sums before any `effects` were taken out of them."""

    def __init__(self, design: Design, raw: Sums, solution: Solution, effects: "LevelVectors | None" = None) -> None:
        self.design = design
        self.raw = raw
        self.solution = solution
        self.effects = effects
        self.n = raw.n
        self.rank = len(solution.places) + (effects.count if effects else 0)
        self.df = self.n - self.rank
        self.has_known_errors = bool(design.model.sigma)
        self.log_weights = 0.0  # their sum, which only aic and bic need
        self.slopes = [place for place in design.slopes if place in solution.values]

    @property
    def coefficients(self) -> list[Fraction | None]:
        return [*map(self.solution.values.get, self.design.printed)]

    @cached_property
    def dependence(self) -> dict[int, Fraction]:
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

    @cached_property
    def baselines(self) -> dict[Factor, str]:
        """The level of each category from which the coefficients of its other levels are measured, where one is."""
        design, kept = self.design, self.solution.values.keys()
        is_whole = len(self.slopes) == len(design.slopes)
        verdicts: dict[Factor, list[bool]] = {}
        for term, span, contrasts in zip(design.model.predictors, design.terms, design.model.contrasts):
            dropped = {place for place in span.places if place not in kept}
            if len(dropped) == len(span.places):
                continue
            # A coefficient that takes part in a dependence is measured from the dropped columns as well.
            is_entangled = not is_whole and any(self.dependence.get(place) for place in span.places if place in kept)
            for factor, has_contrast in zip(term.factors, contrasts):
                if has_contrast:
                    verdicts.setdefault(factor, []).append(not is_entangled)
                elif is_entangled and dropped == {i for i in span.places if design.named_baselines.get(i) == factor}:
                    verdicts.setdefault(factor, []).append(True)
        return {
            factor: design.baselines.get(factor) or factor.baseline or ""
            for factor, holds in verdicts.items()
            if all(holds)
        }

    def statistic(self, name: str) -> list[Value]:
        """A value for each of `names_of`."""
        values: list[Value] = getattr(self, name) if name in OF_EACH_TERM else [getattr(self, name)]
        return values

    @property
    def rss(self) -> Fraction:
        return self.solution.residual_squares

    @property
    def chi2(self) -> Fraction | None:
        return self.rss if self.has_known_errors else None

    @property
    def chi2_p(self) -> Value:
        return _tail(self.rss / self.df, self.df, None) if self.has_known_errors and self.df else None

    @cached_property
    def total(self) -> Fraction:
        return self.raw.spread(self.raw.response, centred=self.design.model.intercept)

    def _within(self, place: int) -> Fraction:
        """A term's sum of squares, less what the intercept or the absorbed effects explain."""
        if not self.effects:
            return self.raw.spread(place, centred=self.design.model.intercept)
        explained = self.solution.explained(place) if self.design.effects else {}
        left = self.solution.sums.value(place, place) - sum(
            explained.get(i, 0) for span in self.design.effects for i in span.places
        )
        return (
            left if self.solution.is_exact or left > self.raw.value(place, place) * NEGLIGIBLE_SQUARES else Fraction(0)
        )

    @cached_property
    def _explainable(self) -> Fraction:
        return self._within(self.raw.response) if self.effects else self.total

    @property
    def is_constant(self) -> bool:
        return bool(self.slopes) and not self.total

    @cached_property
    def r2(self) -> Fraction | None:
        return 1 - self.rss / self.total if self.total else None

    @property
    def within_r2(self) -> Value:
        return max(1 - self.rss / self._explainable, Fraction(0)) if self.effects and self._explainable else None

    @property
    def r(self) -> Value:
        if self.r2 is None:
            return Fraction(1) if self.slopes else None
        falls = self.design.has_intercept and len(self.slopes) == 1 and self.solution.values[self.slopes[0]] < 0
        return -root(self.r2) if falls else root(max(self.r2, Fraction(0)))

    @property
    def adj_r2(self) -> Fraction | None:
        if self.r2 is None or not self.df:
            return None
        return 1 - (1 - self.r2) * (self.n - self.design.model.intercept) / self.df

    @property
    def sigma(self) -> Value:
        return root(self.rss / self.df) if self.df else None

    def _criterion(self, penalty: float) -> Value:
        """As R's AIC and BIC, which count σ as a parameter unless it is known."""
        base = self.n * math.log(2 * math.pi) - self.log_weights + penalty * self.rank
        if self.has_known_errors:
            return loose(self.rss + Fraction(base))
        return base + self.n * (1 + log(self.rss / self.n)) + penalty

    @property
    def aic(self) -> Value:
        return self._criterion(2)

    @property
    def bic(self) -> Value:
        return self._criterion(math.log(self.n))

    @cached_property
    def error_variance(self) -> Fraction | None:
        """Of a response of weight 1."""
        return Fraction(1) if self.has_known_errors else self.rss / self.df if self.df else None

    @cached_property
    def covariance(self) -> Covariance | None:
        """None where nothing is left to estimate it from."""
        scale = self.error_variance
        return None if scale is None else Classical(self.solution, scale, None if self.has_known_errors else self.df)

    def under(self, covariance: Covariance | None) -> None:
        """Take another kind of errors."""
        for name in ("f", "_variances", "_roots", "_t_squares"):
            vars(self).pop(name, None)
        self.covariance = covariance

    @cached_property
    def f(self) -> Fraction | float | None:
        if not (self.covariance and self.slopes and self._explainable):
            return None
        return self.covariance.wald(self.slopes, max(self._explainable - self.rss, Fraction(0)))

    @property
    def f_p(self) -> Value:
        return _tail(self.f, len(self.slopes), self._t_df)

    @property
    def _t_df(self) -> int | None:
        return self.covariance.df if self.covariance else None

    def _shown(self, value: Fraction) -> Value:
        return value if self.covariance and self.covariance.is_exact else loose(value)

    @cached_property
    def _variances(self) -> list[Fraction | None]:
        kept = self.solution.values
        return [self.covariance.variance(i) if self.covariance and i in kept else None for i in self.design.printed]

    @cached_property
    def _roots(self) -> list[Fraction | None]:
        return [None if variance is None else root(variance) for variance in self._variances]

    @property
    def se(self) -> list[Value]:
        return [None if each is None else self._shown(each) for each in self._roots]

    @cached_property
    def _t_squares(self) -> list[Fraction | float | None]:
        pairs = zip(self.coefficients, self._variances)
        return [None if value is None or each is None else _ratio(value**2, each) for value, each in pairs]

    @property
    def t(self) -> list[Value]:
        sizes = (self._shown(root(each)) if isinstance(each, Fraction) else each for each in self._t_squares)
        return [-size if size and value and value < 0 else size for size, value in zip(sizes, self.coefficients)]

    @property
    def p(self) -> list[Value]:
        return [_tail(square, 1, self._t_df) for square in self._t_squares]

    @property
    def vif(self) -> list[Value]:
        kept = self.solution.values
        return [self.solution.unit_variance(i) * self._within(i) if i in kept else None for i in self.design.slopes]

    @property
    def cov(self) -> list[Value]:
        places, values = self.design.printed, list[Value]()
        for k, place in enumerate(places):
            column = self.covariance.column(place) if self.covariance and place in self.solution.values else {}
            values += [self._shown(column[other]) if other in column else None for other in places[: k + 1]]
        return values

    def reach(self, level: Fraction) -> Fraction:
        """Of an interval, in standard errors."""
        from regress.statistics.tails import t_quantile

        return t_quantile(level, self._t_df)

    def estimates(self, level: Fraction) -> list[Estimate]:
        reach = self.reach(level) if self.covariance else Fraction(0)
        estimates = map(Estimate, self.coefficients, self.se, self.t, self.p)
        return [each.bounded(error, reach) for each, error in zip(estimates, self._roots)]

    def _explained_in_order(self) -> dict[int, Fraction]:
        """A category may have been eliminated out of turn. Its share is then what the terms before it leave."""
        solution, y = self.solution, self.raw.response
        explained = solution.explained(y)
        moved = next((span.places for span in self.design.terms if set(solution.places[:1]) & set(span.places)), None)
        if not moved or not (earlier := [place for place in solution.places if place < moved.start]):
            return explained
        together = sum(each for place, each in explained.items() if place < moved.stop)
        own = solve(Problem(solution.sums, earlier), Accuracy.COMBINATIONS).explained(y)
        explained |= own | {place: Fraction(0) for place in moved if place in explained}
        share = together - sum(own.values(), Fraction(0))
        explained[solution.places[0]] = (
            share if solution.is_exact or share > together * NEGLIGIBLE_SQUARES else Fraction(0)
        )
        return explained

    def anova(self) -> list[Variation]:
        """Each term added in order, then the residuals."""
        explained, lines, scale = self._explained_in_order(), [], self.error_variance
        for span in self.design.terms:
            own = [explained[place] for place in span.places if place in explained]
            mean = sum(own, Fraction(0)) / len(own) if own else None
            f = None if mean is None or scale is None else _ratio(mean, scale)
            lines.append(Variation(len(own), sum(own), mean, f, _tail(f, len(own), self._t_df)))
        return [*lines, Variation(self.df, self.rss, self.rss / self.df if self.df else None)]

    def is_near_a_tie(self) -> bool:
        """Whether values that are good to 130 digits leave the rounding of any statistic in doubt."""
        from regress.solver.refined import is_near_a_tie

        names = ("r", "r2", "adj_r2", "within_r2", "sigma", "rss", "f", "se", "t", "vif")
        values = (value for name in names for value in self.statistic(name) if isinstance(value, Fraction))
        differences = (value for value in (self.adj_r2, self.within_r2) if value is not None)
        return any(-1e-9 < value < 1e-9 for value in differences) or any(map(is_near_a_tie, values))


def _ratio(above: Fraction, below: Fraction) -> Fraction | float | None:
    return above / below if below else math.inf if above else None


def _tail(f: Fraction | float | None, above: int, df: int | None) -> float | None:
    from regress.statistics.tails import f_tail

    # From the nearest double, as fits that are solved together have it.
    return None if f is None else 0.0 if f == math.inf else f_tail(loose(f), above, df)
