"""Confidence and prediction intervals around fitted values, in doubles, to 10 digits.

A fitted value's variance is x·V·x, in which digits cancel without limit if the terms are ill-conditioned. So V is
factored once at a high precision. The variance is then a sum of squares of linear forms, and those are exact.
"""

import contextlib
import math
from fractions import Fraction

import numpy as np

from regress.core.errors import RegressError
from regress.core.ndarrays import Floats
from regress.core.vector import Vector
from regress.statistics import Interval, Value, ValueColumn, loose, power_of_two, unknown_columns
from regress.statistics.forms import DesignRows, Form, Forms
from regress.statistics.linear_fit import LinearFit


class Bounds:
    """One kind of interval, for any rows of one fit."""

    def __init__(self, fit: LinearFit, interval: Interval) -> None:
        self._fit = fit
        self._interval = interval
        self._noise = fit.error_variance or Fraction(0)
        self._unit = power_of_two(self._noise / fit.total_weight) or Fraction(1)  # it keeps the widths within doubles
        roots = fit.covariance.roots()
        forms = [
            Form.centred({place: multiple / self._unit for place, multiple in root.items()}) for root in roots or ()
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
        for values in forms.values(rows):
            variances += np.square(np.array(values, float))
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
