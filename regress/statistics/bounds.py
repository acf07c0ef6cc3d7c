"""Confidence and prediction intervals around fitted values, in doubles, to 10 digits.

A fitted value's variance is x·V·x, in which digits cancel without limit if the terms are ill-conditioned. With
classical errors it comes from `variances`. For other errors, for very many terms, and for rows whose numbers are not
moderate, V is factored once at a high precision. The variance is then a sum of squares of exact linear forms.
"""

import contextlib
import math
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regress.core.errors import RegressError
from regress.core.ndarrays import Flags, Floats
from regress.core.vector import Vector
from regress.statistics import (
    Interval,
    Value,
    ValueColumn,
    listed_values,
    loose,
    moderate,
    power_of_two,
    replaced,
    unknown_columns,
)
from regress.statistics.covariance import Classical
from regress.statistics.forms import DesignRows, Form, Forms
from regress.statistics.linear_fit import LinearFit
from regress.statistics.matrices import TERMS_FOR_DOUBLES
from regress.statistics.variances import Variances
from regress.terms.design import Design


class Spread(NamedTuple):
    """What is needed of a fit, or of each row's fit."""

    variances: Floats  # of the errors
    critical_ts: Floats
    of_new_row: bool


def has_few_terms(design: Design) -> bool:
    """Whether the whole of V can be had soon, to a high precision."""
    return design.response.places.start <= TERMS_FOR_DOUBLES


def in_doubles(
    fitted: Floats, variances: Variances, weights: Vector | None, spread: Spread
) -> tuple[list[Floats], Flags]:
    """The lower and upper bounds, and the rows in which they are good. A new row of weight 0 could be anywhere."""
    unit_variances = variances.values.high
    row_weights = moderate.doubles_of(weights) if weights and spread.of_new_row else np.ones(len(fitted))
    with np.errstate(all="ignore"):
        if spread.of_new_row:
            unit_variances = unit_variances + 1 / np.where(row_weights == 0, np.nan, row_weights)
        margins = spread.critical_ts * np.sqrt(spread.variances * unit_variances)
        return [fitted - margins, fitted + margins], np.isfinite(fitted + margins) | (row_weights == 0)


class Bounds:
    """One kind of interval, for any rows of one fit."""

    def __init__(self, fit: LinearFit, interval: Interval) -> None:
        self._fit = fit
        self._interval = interval
        self.needs_variances = isinstance(fit.covariance, Classical) and has_few_terms(fit.design)

    def around(
        self, fitted: ValueColumn, rows: DesignRows, variances: Variances | None, weights: Vector | None
    ) -> list[ValueColumn]:
        """The lower bounds and the upper ones."""
        if not (self.needs_variances and variances):
            return self._by_factor.around(fitted, rows, weights)
        critical_t = float(self._fit.critical_t(self._interval.level))
        spread = Spread(moderate.doubles([self._fit.error_variance]), np.array([critical_t]), self._interval.of_new_row)
        ends, are_good = in_doubles(moderate.doubles(fitted), variances, weights, spread)
        others = np.flatnonzero(~are_good)
        if not len(others):
            return [*ends]
        centres: list[Value] = [fitted[row] for row in others.tolist()]
        further = self._by_factor.around(centres, rows.take(others), weights.take(others) if weights else None)
        return [replaced(column, others, listed_values(values)) for column, values in zip(ends, further)]

    @cached_property
    def _by_factor(self) -> "_FactoredBounds":
        return _FactoredBounds(self._fit, self._interval)


class _FactoredBounds:
    """The same, from a factor of V."""

    def __init__(self, fit: LinearFit, interval: Interval) -> None:
        self._fit = fit
        self._interval = interval
        self._noise = fit.error_variance or Fraction(0)
        self._unit = power_of_two(self._noise / fit.total_weight) or Fraction(1)  # it keeps the widths within doubles
        roots = fit.covariance.roots()
        added, subtracted = roots or ([], [])
        self._signs = [1] * len(added) + [-1] * len(subtracted)
        forms = [
            Form.centred({place: multiple / self._unit for place, multiple in root.items()})
            for root in added + subtracted
        ]
        self._forms = None if roots is None else Forms(fit, forms, Fraction(1))

    def around(self, fitted: ValueColumn, rows: DesignRows, weights: Vector | None) -> list[ValueColumn]:
        """The lower bounds and the upper ones."""
        if not self._forms:
            return unknown_columns(2, len(fitted))
        try:
            with np.errstate(all="ignore"):
                errors = np.sqrt(self._variances(self._forms, rows, weights, len(fitted)))
        except OverflowError:
            raise RegressError("an interval is too wide to work out") from None
        factor = self._fit.critical_t(self._interval.level) * self._unit
        with contextlib.suppress(OverflowError):  # a fitted value may be beyond the range of a double
            if isinstance(loose(factor), float):
                centres, margins = np.array(fitted, float), errors * float(factor)
                return [centres - margins, centres + margins]
        return [_shifted(fitted, errors, -factor), _shifted(fitted, errors, factor)]

    def _variances(self, forms: Forms, rows: DesignRows, weights: Vector | None, length: int) -> Floats:
        """In squares of the unit. A new row of weight 0 could be anywhere, and gets NaN."""
        variances = np.zeros(length)
        for sign, values in zip(self._signs, forms.values(rows)):
            variances += sign * np.square(np.array(values, float))
        variances[variances < 0] = np.nan  # Errors that are clustered both ways can come to that.
        noise = float(self._noise / self._unit**2)
        if self._fit.effects and rows.levels is not None:  # the level's own effect is a mean, with that variance
            variances += noise / self._fit.effects.weights.take(rows.levels).floats()
        if self._interval.of_new_row:
            row_weights = np.array(weights.floats()) if weights else np.ones(1)
            variances += np.where(row_weights > 0, noise, np.nan) / row_weights
        return variances


def _shifted(centres: ValueColumn, errors: Floats, factor: Fraction) -> list[Value]:
    return [
        Fraction(centre or 0) + factor * Fraction(error) if math.isfinite(error) else None
        for centre, error in zip(centres, errors.tolist())
    ]
