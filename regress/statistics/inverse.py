"""The x at which a line or a polynomial has a given value, and where the edges of its interval have it.

The fit is a polynomial in one term u, such as x itself or log(x), once any other columns are held. Its roots are found
in u, and then undone to x.
"""

import decimal
from collections.abc import Sequence
from contextlib import AbstractContextManager
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, partial
from typing import NamedTuple

from regress.core import dates, decimals
from regress.core.batch import AnyVector, Batch, Input
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.statistics import Interval, Value, root
from regress.statistics.linear_fit import LinearFit
from regress.statistics.polynomials import Polynomial, TurningPoints, real_roots, roots_around_zero, shifted
from regress.sums.triangle import CONSTANT
from regress.terms.design import UNSEEN, Design
from regress.terms.expression import ONE, Evaluator
from regress.terms.model import Model
from regress.terms.undo import NATURAL, Kind, Step
from regress.terms.unknown import Monomial, Unknown

SURE_DIGITS = 130  # a root is rounded to these, which gives a short one exactly
NOTHING_HELD = Batch[Column]([0], {}, {})

_GUARD_DIGITS = 20
_DIGITS_OF_OFFSETS, _DIGITS_PER_DEGREE = 45, 5  # for the way from a root to its bounds, which need only 10
_LARGEST_EXPONENT = 9999
_NAN = Decimal("nan")


class Root(NamedTuple):
    """With the nearest x on either side at which an edge of the interval has the same value, if there is one."""

    x: Fraction | None
    lower: Fraction | None = None
    upper: Fraction | None = None


class _Entry(NamedTuple):
    """An entry of a row of the design matrix: a `multiple` of a `power` of u."""

    power: int
    multiple: Fraction


class _Solution(NamedTuple):
    x: Decimal
    u: Decimal


class Curve:
    """One fit along its unknown, with any other columns `held` at one row's values. Roots are good to `digits`.

    Its polynomials are in u, and their coefficients rise from the constant. It has no roots unless it `is_determined`,
    which it is not at a level, or a combination of levels, that the fit has not seen.
    """

    def __init__(
        self,
        fit: LinearFit,
        unknown: Unknown,
        interval: Interval | None = None,
        held: Batch[Column] = NOTHING_HELD,
        digits: int = SURE_DIGITS,
    ) -> None:
        self.fit = fit
        self.unknown = unknown
        self.interval = interval
        self._digits = digits
        self._row = _design_row(fit, unknown, held)
        has_new_level = any(place < UNSEEN // 2 for place in self._row)
        self.is_determined = not (has_new_level or any(self._combined(fit.dependence)))
        self.heights = self._combined(fit.solution.values)

    def _combined(self, multiples: dict[int, Fraction]) -> list[Fraction]:
        """So much of each of the design's columns, as a polynomial."""
        polynomial = [Fraction(0)] * (self.unknown.degree + 1)
        for place, entry in self._row.items():
            polynomial[entry.power] += multiples.get(place, 0) * entry.multiple
        return polynomial

    @cached_property
    def margin_squared(self) -> list[Fraction] | None:
        """The square of a confidence interval's half-width, as a polynomial. None if it is undefined or unwanted."""
        fit = self.fit
        if not self.interval or fit.error_variance is None:
            return None
        variance = [Fraction(0)] * (2 * self.unknown.degree + 1)
        for place, entry in self._row.items():
            if place not in fit.solution.values:
                continue
            covariances = fit.covariance.column(place)
            if not covariances:
                return None
            for power, coefficient in enumerate(self._combined(covariances), entry.power):
                variance[power] += entry.multiple * coefficient
        t_squared = fit.critical_t(self.interval.level) ** 2
        return [t_squared * coefficient for coefficient in variance]

    @cached_property
    def noise(self) -> Fraction:
        """What a new row of weight 1 adds to `margin_squared`, in a prediction interval."""
        if not (self.interval and self.interval.of_new_row and self.fit.error_variance):
            return Fraction(0)
        return self.fit.critical_t(self.interval.level) ** 2 * self.fit.error_variance

    @property
    def needs_weights(self) -> bool:
        model = self.fit.design.model
        return bool(self.interval and self.interval.of_new_row and (model.weights or model.sigma))

    def roots(self, y: Fraction, row: Batch[Column] = NOTHING_HELD) -> list[Root]:
        """Where the fit is y, ascending. `row` has what any weight reads, besides the unknown."""
        turning_points = TurningPoints()
        return [self._with_bounds(solution, row, turning_points) for solution in self._solutions(y)]

    def central_root(self, y: Fraction, row: Batch[Column] = NOTHING_HELD) -> Root:
        """The one of `roots` that is nearest the fitted rows, which is what a calibration means."""
        solutions = self._solutions(y)
        if not solutions:
            return Root(None)
        if len(solutions) > 1:
            with self._precision():
                centre = _as_decimal(self.centre)
                solutions.sort(key=lambda solution: abs(solution.u - centre))
        return self._with_bounds(solutions[0], row, TurningPoints())

    def undone(self, u: Fraction) -> Fraction | None:
        """The x at which the term is u."""
        with self._precision(for_roots=False):
            return self._as_fraction(_undone_fraction(self.unknown.steps, u))

    def _solutions(self, y: Fraction) -> list[_Solution]:
        """The roots that have an x, ascending in that."""
        if not self.is_determined:
            return []
        constant, slope, *higher = self.heights
        with self._precision():
            us = real_roots([_as_decimal(constant - y), *self._decimal_heights[1:]])
        with self._precision(for_roots=False):
            if slope and not any(higher):
                xs = [_undone_fraction(self.unknown.steps, (y - constant) / slope)]
            else:
                xs = [_undone(self.unknown.steps, u) for u in us]
            return sorted(_Solution(x, u) for x, u in zip(xs, us) if not x.is_nan())

    def _with_bounds(self, solution: _Solution, row: Batch[Column], turning_points: TurningPoints) -> Root:
        """The crossings are sought as offsets from the root, which tells them from it however narrow the interval."""
        x, u = self._as_fraction(solution.x), solution.u
        if x is None or self.margin_squared is None:
            return Root(x)
        weight = weight_at(self.fit.design.model, self.unknown.source, x, row) if self.needs_weights else 1
        if not weight:
            return Root(x)
        with self._precision():
            gap = [Decimal(0), *shifted(self._decimal_heights, u)[1:]]  # the fit less y
            margin_squared = shifted(self._decimal_margin_squared, u)
            if margin_squared[0] < 0:  # Errors that are clustered both ways can come to that.
                return Root(x)
            margin_squared[0] += _as_decimal(self.noise / weight)
            excess = _square_less(gap, margin_squared)  # It is below 0 where the interval holds y.
            is_pinched = not margin_squared[0] and excess[2] > 0  # as it is at the origin, in a fit through that
            if is_pinched or not any(margin_squared):
                return Root(x, x, x)
            with decimal.localcontext(prec=_DIGITS_OF_OFFSETS + _DIGITS_PER_DEGREE * self.unknown.degree):
                offsets = roots_around_zero(excess, partial(turning_points.about, u))
            below, above = (u + offset for offset in offsets)
        with self._precision(for_roots=False):
            lower, upper = _undone_ends(self.unknown.steps, u, below, above)
        return Root(x, self._as_fraction(lower), self._as_fraction(upper))

    @cached_property
    def _decimal_heights(self) -> Polynomial:
        with self._precision():
            return [*map(_as_decimal, self.heights)]

    @cached_property
    def _decimal_margin_squared(self) -> Polynomial:
        with self._precision():
            return [*map(_as_decimal, self.margin_squared or [])]

    @cached_property
    def _places_of_u(self) -> range | None:
        return places_of_u(self.fit.design, self.unknown)

    @cached_property
    def _mean(self) -> Fraction | None:
        """Of u in the fitted rows, by their weights."""
        if self._places_of_u is None:
            return None
        return sum(self.fit.raw.value(place, CONSTANT) for place in self._places_of_u) / self.fit.total_weight

    @property
    def centre(self) -> Fraction:
        """The u by which a calibration chooses among several roots."""
        if self._mean is None:
            name = self.fit.design.model.schema.name(self.unknown.source.column)
            remedies = "add that term, or give values to --solve, which prints every root"
            raise RegressError(f"the model has no first power of {name}, to tell which root is meant; {remedies}")
        return self._mean

    @cached_property
    def _usual_xs(self) -> list[Fraction]:
        """Where u is at its mean, and a standard deviation above: the years 1940 to 2000 have a mean near 0 too."""
        if self._places_of_u is None:
            return []
        squares = sum(self.fit.raw.value(place, place) for place in self._places_of_u) / self.fit.total_weight
        us = [self.centre, self.centre + root(squares - self.centre**2)]
        return [x for x in map(self.undone, us) if x is not None]

    def as_time(self, time: Value, x: Value) -> str | None:
        """The root x or one of its bounds, as a date or a duration.

        Stored sums keep no cell, so the fitted rows' usual values show which their column held; or failing those, x.
        """
        if time is None or x is None:
            return None
        is_duration = dates.are_durations(self._usual_xs or [Fraction(x)], self.unknown.source.format)
        return dates.written(time, is_duration=is_duration)

    def _precision(self, *, for_roots: bool = True) -> AbstractContextManager[decimal.Context]:
        """A double root has only half the digits of its polynomial, and more cancel with each degree."""
        digits = self._digits + _GUARD_DIGITS
        if for_roots:
            digits += self._digits + _GUARD_DIGITS * self.unknown.degree
        context = decimals.context(digits)
        context.Emin, context.Emax = -999_999, 999_999  # so that the exponential of a huge root is infinite at once
        return decimal.localcontext(context)

    def _as_fraction(self, value: Decimal) -> Fraction | None:
        if not value.is_finite() or (value and abs(value.adjusted()) > _LARGEST_EXPONENT):
            return None
        return Fraction(decimals.context(self._digits).plus(value))


def places_of_u(design: Design, unknown: Unknown) -> range | None:
    """Those that add up to u in every row. There are some only where u is a term of its own."""
    spans = [span for span, part in zip(design.terms, unknown.monomials) if part == Monomial(1, ONE)]
    return min(spans, key=lambda span: len(span.codings)).places if spans else None


def _design_row(fit: LinearFit, unknown: Unknown, held: Batch[Column]) -> dict[int, _Entry]:
    """The entries that need not be 0, by place. A baseline's place is below 0, and so has no coefficient."""
    design, evaluator = fit.design, Evaluator(held)
    row = {CONSTANT: _Entry(0, Fraction(1))}
    for span, (power, cofactor) in zip(design.terms, unknown.monomials):
        place = int(span.places_of(held.labels)[0]) if span.codings else span.places.start
        value = evaluator.checked(cofactor, span.name)
        row[place] = _Entry(power, Fraction(value.values[0], value.scale))
    return row


def weight_at(model: Model, source: Input, x: Fraction | float, row: Batch[Column]) -> Fraction | None:
    """The weight of a row whose unknown is the double nearest x. None where it would be negative, or has no value."""
    try:
        weights = weights_at(model, source, Column.of_floats([float(x)]), row)
    except (RegressError, OverflowError):
        return None
    return Fraction(weights.values[0], weights.scale)


def weights_at(model: Model, source: Input, xs: AnyVector, rows: Batch[AnyVector]) -> AnyVector:
    """The weights that these rows would have, with these values of the unknown."""
    return model.weigh(Evaluator(rows._replace(vectors=rows.vectors | {source: xs})))


def _square_less(polynomial: Polynomial, other: Polynomial) -> Polynomial:
    difference = [-coefficient for coefficient in other]
    for i, a in enumerate(polynomial):
        for j, b in enumerate(polynomial):
            difference[i + j] += a * b
    return difference


def _as_decimal(value: Fraction) -> Decimal:
    return Decimal(value.numerator) / value.denominator


def _undone(steps: Sequence[Step], u: Decimal) -> Decimal:
    """NaN where no x gives this u."""
    for step in steps:
        u = _stepped(step, u)
    return u


def _undone_fraction(steps: Sequence[Step], u: Fraction) -> Decimal:
    """The same, but exact for as long as the steps are rational."""
    for done, (kind, constant) in enumerate(steps):
        if kind is Kind.PLUS:
            u += constant
        elif kind is Kind.TIMES:
            u *= constant
        elif kind is Kind.RECIPROCAL and u:
            u = constant / u
        else:
            return _undone(steps[done:], _as_decimal(u))
    return _as_decimal(u)


def _undone_ends(steps: Sequence[Step], u: Decimal, lower: Decimal, upper: Decimal) -> tuple[Decimal, Decimal]:
    """The ends of an interval around u, in x. One that lies beyond a reciprocal's pole bounds nothing, and is NaN."""
    for step in steps:
        if step.kind is Kind.RECIPROCAL:
            lower, upper = (end if end.is_signed() == u.is_signed() else _NAN for end in (lower, upper))
        u, lower, upper = (_stepped(step, value) for value in (u, lower, upper))
        if step.falls:
            lower, upper = upper, lower
    return lower, upper


def _stepped(step: Step, u: Decimal) -> Decimal:
    """The step's result at the current precision, or NaN for a value that it cannot take."""
    if u.is_nan():
        return u
    constant = _as_decimal(step.constant)
    is_natural = step.constant == NATURAL
    match step.kind:
        case Kind.PLUS:
            return u + constant
        case Kind.TIMES:
            return u * constant
        case Kind.RECIPROCAL:
            return constant / u if u else _NAN
        case Kind.POWER:
            return u**constant if u >= 0 else _NAN
        case Kind.EXPONENTIAL:
            return u.exp() if is_natural else (u * constant.ln()).exp()
        case Kind.LOGARITHM if u > 0:
            return u.ln() if is_natural else u.ln() / constant.ln()
    return _NAN
