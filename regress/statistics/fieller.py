"""Many values read back from one straight line, each with its interval, by a formula.

The line a + b·u is y at u = (y - a)/b. Its interval is narrowest at some centre, and at a distance v from there its
half-width squared is b²·(c + g·v²). So if u is at the distance d, an edge of the interval is y at u + δ where

    δ² = c + g·(d + δ)²,    that is,    δ = (g·d ± √(g·d² + (1 - g)·c)) / (1 - g)

That is Fieller's interval. It is bounded on both sides only if g < 1, which is when the slope is significant.
x is exact; the bounds are worked out in doubles, row by row, and so are the same in any split.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from regress.core.batch import ROWS_FOR_LIMBS, AnyVector, Batch
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.core.ndarrays import Flags, Floats
from regress.core.switch import repays
from regress.statistics import Value, ValueColumn, replaced, unknown_columns
from regress.statistics.forms import Quotients
from regress.statistics.inverse import Curve, weights_at
from regress.statistics.own_units import as_doubles, undone
from regress.terms.undo import Kind, Step

if TYPE_CHECKING:
    from regress.fast.line_roots import NearestRoots

_MODERATE = 10**70  # A product of four numbers within this, or within its reciprocal, is well within a double's range.


class Band(NamedTuple):
    """The constants of the formula, for one line or for each row's. `c` is `least` + `noise`/weight."""

    centre: Floats | float
    least: Floats | float
    noise: Floats | float
    g: Floats | float
    one_less_g: Floats | float


class Line:
    """A curve of the first degree. Its x will be printed to `digits`, or as the nearest double."""

    def __init__(self, curve: Curve, band: Band | None, digits: int | None) -> None:
        self._curve = curve
        self._band = band
        self._digits = digits
        intercept, slope = curve.heights
        self._u_at_zero = -intercept / slope
        self._u_per_y = 1 / slope

    @staticmethod
    def of(curve: Curve, digits: int | None) -> "Line | None":
        """None if the curve is no sloping line, or the formula's constants are negative or too extreme for doubles."""
        if curve.unknown.degree != 1 or not curve.heights[1]:
            return None
        if curve.margin_squared is None:
            return Line(curve, None, digits)
        slope_squared = curve.heights[1] ** 2
        constant, linear, g = (coefficient / slope_squared for coefficient in curve.margin_squared)
        centre = -linear / (2 * g) if g else Fraction(0)
        least = constant - g * centre**2
        if least < 0 or g < 0 or (linear and not g):  # The variance is negative somewhere.
            return None
        constants = [centre, least, curve.noise / slope_squared, g, 1 - g]
        if not all(Fraction(1, _MODERATE) < abs(value) < _MODERATE for value in constants if value):
            return None
        return Line(curve, Band(*map(float, constants)), digits)

    def solve(self, ys: AnyVector, rows: Batch[AnyVector]) -> tuple[list[ValueColumn], Flags]:
        """x and any bounds, and which rows are too extreme for the formula. `rows` has what any weight reads."""
        us, xs = self._roots(ys)
        are_extreme = np.zeros(len(us), bool)
        if not self._curve.interval:
            return [xs], are_extreme
        if not self._band:
            return [xs, *unknown_columns(2, len(us))], are_extreme

        near_xs = as_doubles(xs)
        weights = self._weights(near_xs, rows) if self._curve.needs_weights else np.ones(1)
        ends, are_extreme = bounds(self._band, us, near_xs, weights, self._curve.unknown.steps)
        return [xs, *ends], are_extreme

    def _roots(self, ys: AnyVector) -> tuple[Floats, ValueColumn]:
        """The double nearest each u, and each x."""
        if isinstance(ys, Column) or not repays(ys.length, ROWS_FOR_LIMBS):
            return self._exact_roots(ys.column())
        us, xs, are_certain = self._nearest.roots(ys)
        doubtful = np.flatnonzero(~are_certain)
        if not doubtful.size:
            return us, xs
        us[doubtful], exact = self._exact_roots(ys.take(doubtful).column())
        return us, replaced(xs, doubtful, exact)

    @cached_property
    def _nearest(self) -> "NearestRoots":
        from regress.fast.line_roots import NearestRoots

        return NearestRoots(self._u_at_zero, self._u_per_y, self._curve.unknown.steps, self._digits)

    def _exact_roots(self, ys: Column) -> tuple[Floats, list[Value]]:
        both = Column.of([self._u_at_zero.as_integer_ratio(), (self._u_per_y / ys.scale).as_integer_ratio()])
        at_zero, per_numerator = both.values
        us = Quotients([at_zero + per_numerator * y for y in ys.values], [both.scale] * len(ys.values))
        doubles = us.values(None)
        if self._curve.unknown.steps:
            xs = [printable(self._curve.undone(Fraction(*u)), self._digits) for u in zip(*us)]
        else:
            xs = us.values(self._digits) if self._digits else doubles
        return as_doubles(doubles), xs

    def _weights(self, xs: Floats, rows: Batch[AnyVector]) -> Floats:
        """Each row's weight at its root, or NaN where it has none above 0."""
        weights = np.full(len(xs), np.nan)
        waiting = [np.flatnonzero(np.isfinite(xs))]
        while waiting:
            places = waiting.pop()
            try:
                if places.size:
                    weights[places] = self._weights_of(xs[places], rows.take(places))
            except (RegressError, OverflowError):
                # The rows at fault are found by halving. They mostly lie together, as below 0 for a weight of 1/x.
                if places.size > 1:
                    waiting += np.array_split(places[np.argsort(xs[places])], 2)
        return np.where(weights > 0, weights, np.nan)

    def _weights_of(self, xs: Floats, rows: Batch[AnyVector]) -> Floats:
        model, source = self._curve.fit.design.model, self._curve.unknown.source
        if rows.in_numpy and len(xs) >= ROWS_FOR_LIMBS:
            from regress.core.limbs import Limbs

            return np.array(weights_at(model, source, Limbs.of_floats(xs), rows).floats())
        weights = weights_at(model, source, Column.of_floats(xs.tolist()), rows.in_python())
        return as_doubles(Quotients(weights.values, [weights.scale] * len(xs)).values(None))


def bounds(band: Band, us: Floats, xs: Floats, weights: Floats, steps: Sequence[Step]) -> tuple[list[Floats], Flags]:
    """The lower and upper bounds of each root, and which rows are too extreme for the formula."""
    with np.errstate(all="ignore"):
        below, above = _offsets(band, us, weights)
        _, lower, upper = undone(steps, us, us + below, us + above, to_limits=False)
    # x has been rounded better than its bounds, which must not be seen to pass it.
    lower = np.where(below == 0, xs, np.minimum(lower, xs))
    upper = np.where(above == 0, xs, np.maximum(upper, xs))
    are_extreme = (np.abs(us) > float(_MODERATE)) | np.isinf(xs) | np.isinf(weights)
    are_extreme |= (weights > 0) & (weights < 1 / _MODERATE)
    if any(step.kind is Kind.EXPONENTIAL for step in steps):  # It may leave a double's range.
        for offsets, ends in ((below, lower), (above, upper)):
            are_extreme |= np.isfinite(offsets) & ~(np.abs(ends) > 1 / _MODERATE)
    return [lower, upper], are_extreme


def _offsets(band: Band, us: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """The nearest δ below 0 and the nearest above, or NaN. One δ is had from the other, so that nothing cancels."""
    d = us - band.centre
    c = band.least + band.noise / weights
    at_root = c + band.g * d * d
    q = band.g * d + np.copysign(np.sqrt(band.g * d * d + band.one_less_g * c), d)
    inward = -at_root / q  # toward the centre
    is_bounded = np.greater(band.one_less_g, 0)
    outward = np.where(is_bounded, q / band.one_less_g, np.nan)
    is_above_centre = ~np.signbit(d)
    below, above = np.where(is_above_centre, inward, outward), np.where(is_above_centre, outward, inward)
    lacks_width = is_bounded & (at_root == 0)  # as a perfect fit's interval does
    return np.where(lacks_width, 0, below), np.where(lacks_width, 0, above)


def printable(x: Fraction | None, digits: int | None) -> Value:
    """The nearest double, where that is what would be printed."""
    return None if x is None else Quotients([x.numerator], [x.denominator]).values(digits)[0]
