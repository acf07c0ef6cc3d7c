"""How much each row moves the fit: R's hatvalues, rstandard and cooks.distance, exactly."""

import math
from collections.abc import Iterable
from fractions import Fraction
from itertools import repeat
from typing import NamedTuple

from regress.core.column import Column
from regress.core.tolerances import FULL_LEVERAGE_GAP
from regress.core.vector import Vector
from regress.statistics import Value, ValueColumn, nearest_root, root
from regress.statistics.forms import DesignRows, Form, Forms, Quotients
from regress.statistics.linear_fit import LinearFit


class _Entries(NamedTuple):
    """The entries of some rows of the design matrix that may not be 0, each row's over its own denominator."""

    places: list[Iterable[int]]  # by entry, then by row; -1 at a baseline
    numerators: list[list[int]]  # likewise
    denominators: list[int]


class Influence:
    """A row's leverage is h = w · x·(XᵀWX)⁻¹·x, and the rest follows from that and its residual e."""

    def __init__(self, fit: LinearFit) -> None:
        self._fit = fit
        size = fit.design.response.places.start
        columns = {place: fit.solution.unit_covariances(place) for place in fit.solution.places}
        inverse = Column.of([columns.get(i, {}).get(j, 0).as_integer_ratio() for i in range(size) for j in range(size)])
        # A last row and column of zeros serve the place -1.
        self._inverse = [[*inverse.values[i * size : (i + 1) * size], 0] for i in range(size)] + [[0] * (size + 1)]
        self._inverse_scale = inverse.scale
        self._centred = Forms(fit, [Form.centred({place: Fraction(1)}) for place in fit.solution.places])

    def values(
        self, rows: DesignRows, residuals: Quotients, weights: Vector | None, digits: int | None
    ) -> list[ValueColumn]:
        """The leverages, the standardised residuals and Cook's distances. The last two need w > 0 and h < 1."""
        length = len(residuals.numerators)
        row_weights = weights.column() if weights else Column([1] * length)
        leverages = self._leverages(rows, row_weights)
        variance = self._fit.error_variance or Fraction(0)
        standardised: list[Value] = [None] * length
        distances: list[Value] = [None] * length
        for row, (e, e_below, h, h_below, w) in enumerate(zip(*residuals, *leverages, row_weights.values)):
            # The standardised residual's square is w·e² / (s²(1 - h)). Cook's distance is that times h/(1 - h)/rank.
            above = e * e * w * variance.denominator * h_below
            below = e_below * e_below * row_weights.scale * variance.numerator * (h_below - h)
            if w and below:
                size = root(Fraction(above, below)) if digits else nearest_root(above, below)
                standardised[row] = -size if e < 0 else size
                [distances[row]] = Quotients([above * h], [below * (h_below - h) * self._fit.rank]).values(digits)
        return [leverages.values(digits), standardised, distances]

    def _leverages(self, rows: DesignRows, weights: Column) -> Quotients:
        variances = self._unit_variances(rows)
        numerators = [above * weight for above, weight in zip(variances.numerators, weights.values)]
        denominators = [below * weights.scale for below in variances.denominators]
        if not self._fit.solution.is_exact:
            pairs = zip(numerators, denominators)
            numerators = [below if below - above < below * FULL_LEVERAGE_GAP else above for above, below in pairs]
        return Quotients(numerators, denominators)

    def _unit_variances(self, rows: DesignRows) -> Quotients:
        """Of each fitted value, for errors of variance 1."""
        effects = self._fit.effects
        if not effects or rows.levels is None:
            return self._quadratic(_plain_entries(rows))
        within = self._quadratic(self._centred_entries(rows, len(rows.levels)))
        weights = effects.weights.take(rows.levels).column()  # a level's effect adds 1 over its weight
        return Quotients(
            [above * weight + below * weights.scale for above, below, weight in zip(*within, weights.values)],
            [below * weight for below, weight in zip(within.denominators, weights.values)],
        )

    def _centred_entries(self, rows: DesignRows, length: int) -> _Entries:
        """Once each column is taken from its mean in the level, none need be 0."""
        places = self._fit.solution.places
        columns = [self._centred.exact(rows, which) for which in range(len(places))]
        common = [math.lcm(*(column.denominators[row] for column in columns)) for row in range(length)]
        numerators = [[above * (scale // below) for above, below, scale in zip(*column, common)] for column in columns]
        return _Entries([repeat(place) for place in places], numerators, common)

    def _quadratic(self, entries: _Entries) -> Quotients:
        totals, inverse = [0] * len(entries.denominators), self._inverse
        for a, (a_places, xs) in enumerate(zip(entries.places, entries.numerators)):
            for b, (b_places, ys) in enumerate(zip(entries.places[: a + 1], entries.numerators)):
                times = 1 if a == b else 2  # the inverse is symmetric
                by_row = zip(totals, a_places, b_places, xs, ys)
                totals = [total + inverse[i][j] * (x * y * times) for total, i, j, x, y in by_row]
        return Quotients(totals, [below * below * self._inverse_scale for below in entries.denominators])


def _plain_entries(rows: DesignRows) -> _Entries:
    columns = [vector.column() for vector in rows.vectors[:-1]]  # the last is the response
    scale = math.lcm(*(column.scale for column in columns))
    places = [repeat(each) if isinstance(each, int) else each.clip(-1).tolist() for each in rows.places[:-1]]
    return _Entries(places, [column.over(scale) for column in columns], [scale] * len(columns[0].values))
