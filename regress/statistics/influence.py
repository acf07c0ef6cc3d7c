"""How much each row moves the fit: R's hatvalues, rstandard and cooks.distance, exactly."""

import math
from fractions import Fraction
from itertools import repeat
from typing import Any

from regress.core.column import Column
from regress.core.tolerances import FULL_LEVERAGE_GAP
from regress.statistics import Value, nearest_root, root
from regress.statistics.forms import DesignRows, Form, Forms, Quotients, as_values
from regress.statistics.linear_fit import LinearFit


class Influence:
    def __init__(self, fit: LinearFit) -> None:
        self._fit = fit
        size, places = fit.design.response.places.start, fit.solution.places
        columns = {place: fit.solution.unit_covariances(place) for place in places}
        entries = Column.of(
            [columns.get(i, {}).get(j, Fraction(0)).as_integer_ratio() for i in range(size) for j in range(size)]
        )
        # A spare row and column of zeros is for baselines.
        self._inverse = [[*entries.values[i * size : (i + 1) * size], 0] for i in range(size)] + [[0] * (size + 1)]
        self._scale = entries.scale
        self._centred = Forms(fit, [Form({i: Fraction(1)}, {i: Fraction(1)}) for i in places])

    def values(self, rows: DesignRows, residuals: Quotients, weights: Any, digits: int | None) -> list[list[Value]]:
        fit, length = self._fit, len(residuals[0])
        own = weights.column() if weights else Column([1] * length)
        tops, bottoms = self._variances(rows)
        tops, bottoms = (
            [top * weight for top, weight in zip(tops, own.values)],
            [bottom * own.scale for bottom in bottoms],
        )
        if not fit.solution.is_exact:
            tops = [bottom if bottom - top < bottom * FULL_LEVERAGE_GAP else top for top, bottom in zip(tops, bottoms)]
        above, below = (fit.error_variance or Fraction(0)).as_integer_ratio()
        # The square of the standardised residual is w·e² / (s²(1 - h)).
        squares = [e * e * w * below * bottom for e, w, bottom in zip(residuals[0], own.values, bottoms)]
        divisors = [d * d * own.scale * above * (bottom - top) for d, top, bottom in zip(residuals[1], tops, bottoms)]
        kept = [row for row, (divisor, weight) in enumerate(zip(divisors, own.values)) if divisor and weight]
        cook = as_values(
            [squares[i] * tops[i] for i in kept],
            [divisors[i] * (bottoms[i] - tops[i]) * fit.rank for i in kept],
            digits,
        )
        columns: list[list[Value]] = [as_values(tops, bottoms, digits), [None] * length, [None] * length]
        for row, distance in zip(kept, cook):
            size = root(Fraction(squares[row], divisors[row])) if digits else nearest_root(squares[row], divisors[row])
            columns[1][row], columns[2][row] = -size if residuals[0][row] < 0 else size, distance
        return columns

    def _variances(self, rows: DesignRows) -> Quotients:
        """Of each fitted value, for errors of variance 1."""
        effects = self._fit.effects
        if effects:
            found = self._centred.exact(rows)
            bottoms = [math.lcm(*each) for each in zip([1] * len(rows.levels), *(below for _, below in found))]
            vectors = [[a * (common // b) for a, b, common in zip(*each, bottoms)] for each in found]
            places: list[Any] = [repeat(place) for place in self._fit.solution.places]
        else:
            columns = [vector.column() for vector in rows.vectors[:-1]]
            bottoms = [math.lcm(*(column.scale for column in columns))] * len(columns[0].values)
            vectors = [column.over(bottoms[0]) for column in columns]
            places = [repeat(each) if isinstance(each, int) else each.clip(-1).tolist() for each in rows.places]
        tops, inverse = [0] * len(bottoms), self._inverse
        for a, (ours, xs) in enumerate(zip(places, vectors)):
            for b, (theirs, ys) in enumerate(zip(places, vectors[: a + 1])):
                twice = 1 + (a != b)
                tops = [top + inverse[i][j] * (x * y * twice) for top, i, j, x, y in zip(tops, ours, theirs, xs, ys)]
        bottoms = [bottom * bottom * self._scale for bottom in bottoms]
        if not effects:
            return tops, bottoms
        weights = effects.weights.take(rows.levels).column()
        tops = [top * weight + bottom * weights.scale for top, bottom, weight in zip(tops, bottoms, weights.values)]
        return tops, [bottom * weight for bottom, weight in zip(bottoms, weights.values)]
