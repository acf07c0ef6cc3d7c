"""How much each row moves the fit: R's hatvalues, rstandard and cooks.distance, to 10 digits.

A row's leverage h is its weight w times the unit variance of its fitted value. With its residual e, the standardised
residual is e·√(w / (s²·(1 - h))), and Cook's distance is the square of that times h / (1 - h) / rank. The last two are
undefined unless w > 0 and h < 1.
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from regress.core.column import Column
from regress.core.double_doubles import DoubleDoubles
from regress.core.ndarrays import Flags, Floats, Ints
from regress.core.tolerances import FULL_LEVERAGE_GAP
from regress.core.vector import Vector
from regress.statistics import Value, ValueColumn, loose, moderate, replaced, root
from regress.statistics.forms import DesignRows, Quotients
from regress.statistics.linear_fit import LinearFit
from regress.statistics.variances import MOST_ERROR, UnitVariances, Variances


class Scatter(NamedTuple):
    """What is needed of a fit, or of each row's fit."""

    variances: Floats  # s², which is 0 where it is undefined
    ranks: Ints
    are_saturated: Flags  # whether there are no more rows than that


def in_doubles(
    variances: Variances, residuals: Floats, weights: Vector | None, scatter: Scatter
) -> tuple[list[Floats], Flags]:
    """The three columns, and the rows in which they are good: not those whose leverage is too near 1, for instance."""
    ones = np.ones(len(residuals))
    row_weights = moderate.pairs_of(weights) if weights else DoubleDoubles.of(ones)
    with np.errstate(all="ignore"):
        exact_leverages = variances.values * row_weights if weights else variances.values
        leverages, gaps = exact_leverages.high, (DoubleDoubles.of(ones) - exact_leverages).high
        standardised = residuals / np.sqrt(scatter.variances * gaps / row_weights.high)
        distances = standardised**2 * (leverages / (gaps * scatter.ranks))

        have_weight = row_weights.high != 0
        are_full = have_weight & scatter.are_saturated
        are_defined = have_weight & ~are_full & (scatter.variances != 0)
        have_leverage = np.isfinite(leverages) & (variances.errors * row_weights.high < MOST_ERROR * gaps)
        have_standardised = moderate.are_moderate(standardised) | ((residuals == 0) & (standardised == 0))
        have_distance = moderate.are_moderate(distances) | (residuals == 0) | (leverages == 0)
    are_good = are_full | (have_leverage & (~are_defined | (have_standardised & have_distance)))
    columns = [np.where(are_defined, values, np.nan) for values in (standardised, distances)]
    return [np.where(are_full, 1.0, leverages), *columns], are_good


class Influence:
    """For the rows that one fit was made from."""

    def __init__(
        self, fit: LinearFit, variances: UnitVariances, exact_residuals: Callable[[DesignRows], Quotients]
    ) -> None:
        self._fit = fit
        self._variances = variances
        self._exact_residuals = exact_residuals
        self._variance = fit.error_variance or Fraction(0)
        self._scatter = Scatter(moderate.doubles([self._variance]), np.array([fit.rank]), np.array([not fit.df]))

    def values(
        self, rows: DesignRows, variances: Variances, residuals: ValueColumn, weights: Vector | None
    ) -> list[ValueColumn]:
        """The leverages, the standardised residuals and Cook's distances."""
        columns, are_good = in_doubles(variances, moderate.doubles(residuals), weights, self._scatter)
        if are_good.all():
            return [*columns]
        if self._fit.effects and rows.levels is not None:
            are_alone = self._are_alone(self._fit.effects.weights.take(rows.levels).column(), weights)
            for column, value in zip(columns, (1, np.nan, np.nan)):
                column[are_alone] = value
            are_good |= are_alone
        others = np.flatnonzero(~are_good)
        if not len(others):
            return [*columns]
        rows = rows.take(others)
        row_weights = weights.take(others).column() if weights else Column([1] * len(others))
        fractions = [Fraction(weight, row_weights.scale) for weight in row_weights.values]
        exact = map(
            self._exactly, self._variances.exactly(rows), map(Fraction, *self._exact_residuals(rows)), fractions
        )
        return [replaced(column, others, list(values)) for column, values in zip(columns, zip(*exact))]

    @staticmethod
    def _are_alone(level_weights: Column, weights: Vector | None) -> Flags:
        """A row that has all the weight of its level is fitted exactly."""
        row_weights = weights.column() if weights else level_weights.filled(Fraction(1))
        return np.array([not rest for rest in (level_weights + -row_weights).values])

    def _exactly(self, unit_variance: Fraction, residual: Fraction, weight: Fraction) -> tuple[Value, Value, Value]:
        leverage = weight * unit_variance
        if not self._fit.solution.is_exact and 1 - leverage < FULL_LEVERAGE_GAP:
            leverage = Fraction(1)
        if not (weight and self._variance and leverage < 1):
            return loose(leverage), None, None
        square = weight * residual**2 / (self._variance * (1 - leverage))
        standardised = -root(square) if residual < 0 else root(square)
        return loose(leverage), loose(standardised), loose(square * leverage / (1 - leverage) / self._fit.rank)
