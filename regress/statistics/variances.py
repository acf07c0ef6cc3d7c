"""The variance of a row's fitted value, for errors of variance 1: x·V·x, where V is (XᵀWX)⁻¹.

Leverage and the width of an interval follow from it, and need 10 digits. But if the terms are ill-conditioned, digits
cancel in it without limit. So it is worked out in double-doubles, with a bound on the error, and again in decimals for
the rows in which too many have cancelled. Each row gets a fixed sequence of operations, whichever rows are beside it.

With absorbed effects, x is first taken from its level's mean m, and the level's own effect adds 1 over its weight w.
A row has few entries and a mean may have many, so what involves m alone is worked out once for each level:

    (x - m)·V·(x - m) + 1/w  =  x·V·x - 2·x·(V·m) + (m·V·m + 1/w)
"""

import decimal
import math
from collections.abc import Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regress.core import decimals
from regress.core.double_doubles import STEP_ERROR, DoubleDoubles
from regress.core.ndarrays import Floats, Ints
from regress.statistics import log, moderate
from regress.statistics.covariance import Classical, Combination
from regress.statistics.forms import DesignRows
from regress.statistics.linear_fit import LinearFit
from regress.sums.absorb import LevelVectors
from regress.sums.plan import Plan
from regress.terms.design import Design

Decimals = NDArray[np.object_]

MOST_ERROR = 1e-13  # relative, in whatever a printed value is worked out from

_MOST_POWERS = 8  # in double-doubles; decimals take a polynomial of higher degree sooner, by Horner's rule
_SPARE_DIGITS = 45  # in decimals, beyond those that can cancel
_CELLS_AT_ONCE = 1 << 17  # levels times places
_MOST_CELLS_KEPT = 1 << 22


class Variances(NamedTuple):
    """Each is within its error of the truth. It is NaN where it is not known to 13 digits, or is not moderate."""

    values: DoubleDoubles
    errors: Floats


class Inverses:
    """V for each of some fits, by fit, place and place. The last place has zeros, and stands for any baseline."""

    def __init__(self, entries: DoubleDoubles) -> None:
        self.entries = entries
        self.width = entries.high.shape[1]
        self.roots: Floats = np.sqrt(entries.high.diagonal(axis1=1, axis2=2)).copy()  # of the diagonal


class Entry(NamedTuple):
    """What some rows of the design matrix have in one span."""

    places: "int | Ints"  # A baseline's is the last of an inverse's.
    values: DoubleDoubles | None  # None for 1

    def times(self, factors: DoubleDoubles) -> DoubleDoubles:
        return factors if self.values is None else factors * self.values

    @property
    def sizes(self) -> Floats | float:
        return 1.0 if self.values is None else np.abs(self.values.high)


def entries_of(design: Design, rows: DesignRows) -> list[Entry]:
    """For each span but the response's."""
    baseline = design.response.places.start
    return [
        Entry(_with_baselines(places, baseline), moderate.pairs_of(vector) if span.base else None)
        for span, vector, places in zip(design.spans[:-1], rows.vectors, rows.places)
    ]


def _with_baselines(places: "int | Ints", baseline: int) -> "int | Ints":
    return places if isinstance(places, int) else np.where(places < 0, baseline, places)


def suits_double_doubles(design: Design) -> bool:
    return bool(design.model.absorbed) or len(_powers(design)) <= _MOST_POWERS


def _powers(design: Design) -> tuple[int, ...]:
    return Plan.of_products(design.model).powers


class _OfLevels(NamedTuple):
    """What some levels' means add to their rows' variances."""

    per_entry: DoubleDoubles  # -2·V·m, by level and place
    constants: DoubleDoubles  # m·V·m + 1/w
    reaches: Floats  # as in `in_double_doubles`


def in_double_doubles(
    entries: Sequence[Entry], inverses: Inverses, fits: Ints, means: tuple[_OfLevels, Ints] | None = None
) -> Variances:
    """`fits` has each row's fit, and `means` has each row's level among some.

    No entry of V is above the product of two roots of its diagonal. So with a row's *reach* as the sum of its entries'
    sizes times those roots, the square of that bounds the sizes of all that is added up.
    """
    width = inverses.width
    reaches = np.zeros(len(fits))
    total = DoubleDoubles.of(reaches)
    if means:
        of_levels, levels = means
        reaches, total = of_levels.reaches.take(levels), of_levels.constants.take(levels)
    for count, entry in enumerate(entries):
        row_of_inverse = fits * width + entry.places
        reaches += entry.sizes * inverses.roots.take(row_of_inverse)
        half = inverses.entries.take(row_of_inverse * width + entry.places).scaled(0.5)
        half = entry.times(half)
        for earlier in entries[:count]:
            half += earlier.times(inverses.entries.take(row_of_inverse * width + earlier.places))
        factors = half.scaled(2)
        if means:
            factors += of_levels.per_entry.take(levels * width + entry.places)
        total += entry.times(factors)

    steps = 2 * (width if means else len(entries)) + 8
    errors = steps * STEP_ERROR * reaches**2
    are_known = (moderate.are_moderate(total.high) & (errors < MOST_ERROR * total.high)) | (reaches == 0)
    total.high[~are_known] = np.nan
    return Variances(total, errors)


class UnitVariances:
    """For any rows that one fit determines."""

    def __init__(self, fit: LinearFit) -> None:
        self._fit = fit
        self._width = fit.design.response.places.stop
        self._inverse = {place: fit.solution.unit_covariances(place) for place in fit.solution.places}
        self._suits_double_doubles = suits_double_doubles(fit.design)

    def of(self, rows: DesignRows) -> Variances:
        if not self._suits_double_doubles:
            return self._in_decimals(rows)
        with np.errstate(all="ignore"):
            variances = self._in_double_doubles(rows)
        unknown = np.flatnonzero(np.isnan(variances.values.high))
        if len(unknown):
            variances.values[unknown], variances.errors[unknown] = self._in_decimals(rows.take(unknown))
        return variances

    def exactly(self, rows: DesignRows) -> Iterator[Fraction]:
        """As exactly as the fit's solution allows, which is slow."""
        classical, effects = Classical(self._fit.solution, None), self._fit.effects
        variances = map(classical.variance_of, self._combinations(rows))
        if not effects or rows.levels is None:
            return variances
        weights = effects.weights.take(rows.levels).column()
        return (variance + Fraction(weights.scale, weight) for variance, weight in zip(variances, weights.values))

    def _combinations(self, rows: DesignRows) -> list[Combination]:
        """Each row's entries at the places that the fit has kept, less any means."""
        columns = [vector.column() for vector in rows.vectors]
        combinations: list[Combination] = [{} for _ in columns[0].values]
        for _, column, places in zip(self._fit.design.spans[:-1], columns, rows.places):
            each_place = np.broadcast_to(places, len(combinations)).tolist()
            for combination, place, numerator in zip(combinations, each_place, column.values):
                if place in self._inverse:
                    combination[place] = Fraction(numerator, column.scale)
        if self._fit.effects and rows.levels is not None:
            weights = self._fit.effects.weights.take(rows.levels).column()
            for owners, places, sums in self._fit.effects.entries(rows.levels):
                for row, place, total in zip(owners.tolist(), places.tolist(), sums.column().values):
                    if place in self._inverse:
                        mean = Fraction(total * weights.scale, sums.scale * weights.values[row])
                        combinations[row][place] = combinations[row].get(place, 0) - mean
        return combinations

    def _ratios(self) -> Iterator[tuple[int, int]]:
        """V, row by row."""
        for i in range(self._width):
            column = self._inverse.get(i, {})
            yield from (column.get(j, 0).as_integer_ratio() for j in range(self._width))

    # In double-doubles

    @cached_property
    def _inverses(self) -> Inverses:
        return Inverses(moderate.pairs(self._ratios()).reshaped(1, self._width, self._width))

    def _in_double_doubles(self, rows: DesignRows) -> Variances:
        """With effects whose levels are too many to keep, a few rows at a time."""
        design, effects, length = self._fit.design, self._fit.effects, rows.length
        if not effects or rows.levels is None:
            return in_double_doubles(entries_of(design, rows), self._inverses, np.zeros(length, np.int64))

        step = length if self._of_all_levels else _CELLS_AT_ONCE // self._width
        variances = Variances(DoubleDoubles.zeros(length), np.zeros(length))
        for start in range(0, length, step):
            some = np.arange(start, min(start + step, length))
            if self._of_all_levels:
                means = self._of_all_levels, rows.levels
            else:
                levels, which = np.unique(rows.levels[some], return_inverse=True)
                means = self._of_levels(effects, levels), which
            _constant, *entries = entries_of(design, rows.take(some))
            variances.values[some], variances.errors[some] = in_double_doubles(
                entries, self._inverses, np.zeros_like(some), means
            )
        return variances

    @cached_property
    def _of_all_levels(self) -> _OfLevels | None:
        """None if they would take too much room, and so are worked out for each batch of rows."""
        effects, step = self._fit.effects, _CELLS_AT_ONCE // self._width
        if not effects or effects.count * self._width > _MOST_CELLS_KEPT:
            return None
        count = effects.count
        whole = _OfLevels(DoubleDoubles.zeros(count, self._width), DoubleDoubles.zeros(count), np.zeros(count))
        for start in range(0, count, step):
            levels = np.arange(start, min(start + step, count))
            whole.per_entry[levels], whole.constants[levels], whole.reaches[levels] = self._of_levels(effects, levels)
        return whole

    def _of_levels(self, effects: LevelVectors, levels: Ints) -> _OfLevels:
        """Each place adds to V·m in turn, for the levels whose mean there is not 0."""
        inverse, roots = self._inverses.entries[0], self._inverses.roots[0]
        constants = DoubleDoubles.of(np.ones(len(levels))) / moderate.pairs_of(effects.weights.take(levels))
        reaches = np.sqrt(constants.high)
        means = DoubleDoubles.zeros(self._width, len(levels))
        for owners, places, sums in effects.entries(levels):
            if len(owners):
                means[places, owners] = moderate.pairs_of(sums) * constants[owners]
        products = DoubleDoubles.zeros(len(levels), self._width)
        for place in self._inverse:
            owners = np.flatnonzero(means.high[place])
            products[owners] += inverse[place] * means[place, owners][:, None]
        for place in self._inverse:
            constants += means[place] * products[:, place]
            reaches += np.abs(means.high[place]) * roots[place]
        return _OfLevels(products.scaled(-2), constants, reaches)

    # In decimals

    @cached_property
    def _context(self) -> decimal.Context:
        """No more digits can cancel than those of the largest variance inflation, and a few for the number of terms."""
        sums = self._fit.solution.sums
        inflations = (log(column[place] * sums.value(place, place)) for place, column in self._inverse.items())
        return decimals.context(_SPARE_DIGITS + int(max([0, *inflations]) / math.log(10)))

    @cached_property
    def _decimal_inverse(self) -> Decimals:
        return np.array([self._context.divide(*ratio) for ratio in self._ratios()]).reshape(self._width, self._width)

    def _in_decimals(self, rows: DesignRows) -> Variances:
        with decimal.localcontext(self._context):
            totals = self._about_means(rows) if self._fit.effects else self._about_zero(rows)
        values = moderate.pairs(total.as_integer_ratio() for total in totals)
        return Variances(values, STEP_ERROR * values.high)

    def _about_means(self, rows: DesignRows) -> list[Decimal]:
        assert self._fit.effects and rows.levels is not None
        weights = self._fit.effects.weights.take(rows.levels).column()
        totals = []
        for combination, weight in zip(self._combinations(rows), weights.values):
            entries = np.array([Decimal(entry.numerator) / entry.denominator for entry in combination.values()], object)
            inverse = self._decimal_inverse[list(combination)][:, list(combination)]
            totals.append(entries @ inverse @ entries + Decimal(weights.scale) / weight)
        return totals

    def _about_zero(self, rows: DesignRows) -> list[Decimal]:
        spans, inverse = self._fit.design.spans[:-1], self._decimal_inverse
        plain = {span.base: number for number, span in enumerate(spans) if not span.codings}
        bases = (0, *_powers(self._fit.design))
        powers = [plain[base] for base in bases] if plain.keys() >= set(bases) and len(bases) > 1 else []
        others = [number for number in range(len(spans)) if number not in powers]
        places = [_with_baselines(places, self._width - 1) for places in rows.places]
        needed = range(len(spans)) if others else powers[1:2]
        values = {number: _decimals_of(rows, number) for number in needed}

        totals = self._by_horner([spans[number].places.start for number in powers], values[powers[1]]) if powers else 0
        for count, i in enumerate(others):
            across = sum(values[j] * inverse[places[i], places[j]] for j in (*powers, *others[:count]))
            totals += values[i] * (values[i] * inverse[places[i], places[i]] + 2 * across)
        return list(np.asarray(totals))

    def _by_horner(self, places: Sequence[int], xs: Decimals) -> Decimals:
        """What the powers of x at these places, from the 0th on, give among themselves: a polynomial in x."""
        coefficients = [Decimal(0)] * (2 * len(places) - 1)
        for i, row in enumerate(self._decimal_inverse[np.ix_(places, places)]):
            for power, entry in enumerate(row, i):
                coefficients[power] += entry
        totals = np.zeros(len(xs), object)
        for coefficient in reversed(coefficients):
            totals = totals * xs + coefficient
        return totals


def _decimals_of(rows: DesignRows, span: int) -> Decimals:
    column = rows.vectors[span].column()
    scale = Decimal(column.scale)
    return np.array([numerator / scale for numerator in column.values])
