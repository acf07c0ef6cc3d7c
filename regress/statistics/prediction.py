"""Fitted values, and intervals around them."""

from fractions import Fraction
from typing import NamedTuple

from regress.core.column import Column
from regress.reader.rows import Input
from regress.statistics import Value
from regress.statistics.inference import Inference
from regress.terms.expression import Evaluator
from regress.terms.model import Model, inputs_of, value_of


class Interval(NamedTuple):
    of_new_row: bool  # a prediction interval, rather than a confidence interval
    level: Fraction


class Points(NamedTuple):
    """Rows to predict at. The response and the weights are there only where they are needed."""

    terms: list[Column]
    response: Column | None
    weights: Column | None

    def take(self, rows: list[int]) -> "Points":
        response, weights = (column and column.take(rows) for column in (self.response, self.weights))
        return Points([term.take(rows) for term in self.terms], response, weights)


class Predictor:
    def __init__(self, model: Model, interval: Interval | None = None, *, residuals: bool = False) -> None:
        self.model = model
        self.interval = interval
        self.residuals = residuals
        self._weighted = bool(interval and interval.of_new_row)
        spread = (model.weights or model.sigma) if self._weighted else None
        self.inputs = model.inputs if residuals else inputs_of([*model.predictors, spread])
        self.names = ["fitted", *["residual"] * residuals, *["lower", "upper"] * bool(interval)]

    def points(self, vectors: list[Column], rows: int = 1) -> Points:
        """`vectors` has one for each of `inputs`. A mean has no inputs, so `rows` says how many are meant."""
        evaluator = Evaluator(dict(zip(self.inputs, vectors)) or {Input(0): Column([0] * rows)})
        terms = [value_of(term, evaluator) for term in self.model.predictors]
        return Points(
            terms + [evaluator.any.filled(Fraction(1))] * self.model.intercept,
            value_of(self.model.response, evaluator) if self.residuals else None,
            self.model.weigh(evaluator) if self._weighted else None,
        )

    def values(self, result: Inference, points: Points) -> list[Column]:
        """The fitted values, and the residuals if they are wanted."""
        shares = Column.of(
            [(c.numerator, c.denominator * term.scale) for c, term in zip(result.fit.coefficients, points.terms)]
        )
        totals = [0] * len(points.terms[0].values)
        for share, term in zip(shares.values, points.terms):
            totals = [total + share * value for total, value in zip(totals, term.values)]
        fitted = Column(totals, shares.scale)
        return [fitted, points.response + -fitted] if points.response else [fitted]

    def bounds(self, result: Inference, points: Points, fitted: Column) -> list[tuple[Value, Value]]:
        if not self.interval:
            return []
        scale, bounds = result.error_variance, list[tuple[Value, Value]]()
        weights = points.weights or fitted.filled(Fraction(1))
        for row, (centre, weight) in enumerate(zip(fitted.values, weights.values)):
            if scale is None or not weight:
                bounds.append((None, None))
                continue
            variance = result.fit.variance([Fraction(term.values[row], term.scale) for term in points.terms])
            variance += Fraction(weights.scale, weight) if self.interval.of_new_row else 0
            bounds.append(result.interval(Fraction(centre, fitted.scale), scale * variance, self.interval.level))
        return bounds
