"""Combinations of a design's columns on rows: exactly, or as the nearest doubles where NumPy can prove them."""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

from regress.core.batch import ROWS_FOR_LIMBS, Batch
from regress.core.column import Column
from regress.core.switch import repays
from regress.core.tolerances import CANCELLED_BITS
from regress.statistics import power_of_two
from regress.statistics.linear_fit import LinearFit
from regress.terms.expression import Evaluator

Quotients = tuple[list[int], list[int]]  # numerators and denominators

_GUARD_BITS = 79  # below a form's usual size: a double has 53, and about a row in a million is then left in doubt
_DIGITS_IN_DOUBLES = 10
_ZERO = Fraction(0)


class Form(NamedTuple):
    """So much of each of the row's columns, less so much of its mean in the row's level of the absorbed column."""

    of_row: Mapping[int, Fraction]
    of_mean: Mapping[int, Fraction]


class DesignRows(NamedTuple):
    vectors: list[Any]  # for each span, its numeric part, or None if the rows lack it
    places: list[Any]  # for each span, a place or an array of them
    levels: Any  # of the absorbed column

    @staticmethod
    def of(fit: LinearFit, batch: Batch[Any], with_response: bool) -> "DesignRows":
        design, evaluator = fit.design, Evaluator(batch)
        bases = [design.model.bases[span.base] for span in design.spans]
        vectors = [evaluator.checked(term.node, term.name) for term in bases[: None if with_response else -1]]
        levels = fit.effects.positions.of(batch.labels[fit.effects.column]) if fit.effects else None
        return DesignRows(vectors, [span.places_of(batch.labels) for span in design.spans], levels)

    def take(self, rows: Any) -> "DesignRows":
        places = [each if isinstance(each, int) else each[rows] for each in self.places]
        return DesignRows(
            [each.take(rows) for each in self.vectors], places, None if self.levels is None else self.levels[rows]
        )

    @property
    def in_limbs(self) -> bool:
        length = getattr(self.vectors[0], "length", 0)
        return bool(length) and repays(length, ROWS_FOR_LIMBS)


class Forms:
    def __init__(self, fit: LinearFit, forms: Sequence[Form], size: Fraction | None = None) -> None:
        """`size` is about that of the smallest form; by default, a residual's."""
        self._given_size = size
        self._fit = fit
        self._forms = forms
        self._places = range(fit.design.response.places.stop)
        self._tables: dict[tuple[int, int, int, int], Any] = {}

    @cached_property
    def _numerators(self) -> list[tuple[Column, Column]]:
        """For each form, its coefficients of the row, and of the level's sums in their scales."""
        scales = self._fit.effects.scales() if self._fit.effects else []
        return [
            (
                Column.of([form.of_row.get(i, 0).as_integer_ratio() for i in self._places]),
                Column.of(
                    [(form.of_mean.get(i, Fraction(0)) / scale).as_integer_ratio() for i, scale in enumerate(scales)]
                ),
            )
            for form in self._forms
        ]

    def exact(self, rows: DesignRows, only: int | None = None) -> list[Quotients]:
        vectors, found = [vector.column() for vector in rows.vectors], []
        scale, length = math.lcm(*(vector.scale for vector in vectors)), len(vectors[0].values)
        for of_row, of_mean in self._numerators if only is None else [self._numerators[only]]:
            totals, sizes = [0] * length, [0] * length
            for span, vector, places in zip(self._fit.design.spans, vectors, rows.places):
                if not any(own := [of_row.values[i] * (scale // vector.scale) for i in span.places]):
                    continue
                if isinstance(places, int):
                    terms = [own[0] * value for value in vector.values]
                else:
                    terms = [
                        own[i] * value if i >= 0 else 0
                        for i, value in zip((places - span.places.start).tolist(), vector.values)
                    ]
                totals = [total + term for total, term in zip(totals, terms)]
                sizes = sizes if self._fit.solution.is_exact else [size + abs(term) for size, term in zip(sizes, terms)]
            below = [scale * of_row.scale] * length
            if self._fit.effects:
                means, weights = self._fit.effects.exact_means(of_mean.values, rows.levels)
                common = math.lcm(below[0], of_mean.scale)
                ours, theirs = common // below[0], common // of_mean.scale
                totals = [total * ours * weight - mean * theirs for total, mean, weight in zip(totals, means, weights)]
                sizes, below = (
                    [size * ours * weight for size, weight in zip(sizes, weights)],
                    [common * weight for weight in weights],
                )
            if not self._fit.solution.is_exact:
                totals = [total * (abs(total) << CANCELLED_BITS > size) for total, size in zip(totals, sizes)]
            found.append((totals, below))
        return found

    def values(self, rows: DesignRows, digits: int | None = None) -> list[Any]:
        """For each form, an array or a list: of doubles wherever those round to `digits` as the true values do."""
        if not self.can_round(rows, digits):
            return [as_values(*each, digits) for each in self.exact(rows)]
        found = []
        for k in range(len(self._forms)):
            doubles, certain = self.nearest(rows, k, digits)
            if (doubtful := (~certain).nonzero()[0]).size:
                mended = as_values(*self.exact(rows.take(doubtful), k)[0], digits)
                doubles = doubles if all(type(each) is float for each in mended) else doubles.astype(object)
                doubles[doubtful] = mended
            found.append(doubles)
        return found

    @cached_property
    def _size(self) -> Fraction:
        return self._given_size or scatter(self._fit)

    @cached_property
    def _grid(self) -> int:
        return max(0, _GUARD_BITS + self._size.denominator.bit_length() - self._size.numerator.bit_length())

    @cached_property
    def _means(self) -> list[Any]:
        assert self._fit.effects
        forms = [[-form.of_mean.get(i, Fraction(0)) for i in self._places] for form in self._forms]
        return self._fit.effects.means(forms, self._grid + 2)

    def can_round(self, rows: DesignRows, digits: int | None) -> bool:
        return (digits or 0) <= _DIGITS_IN_DOUBLES and rows.in_limbs and bool(self._size)

    def _coefficients(self, k: int, places: range) -> list[Fraction]:
        return [self._forms[k].of_row.get(place, _ZERO) for place in places]

    def nearest(self, rows: DesignRows, k: int, digits: int | None) -> tuple[Any, Any]:
        """Doubles, and which are certain. Coefficients are cut to a grid: a term is out by its numerator at most."""
        from regress.core.limbs import BITS, Limbs
        from regress.core.quotients import nearest

        error = sum(vector.size for vector in rows.vectors)
        places_finer = -(-error.bit_length() // BITS)
        grid, length = self._grid + 2 + BITS * places_finer, rows.vectors[0].length
        total = rows.vectors[0].filled(0)
        for i, (span, vector, places) in enumerate(zip(self._fit.design.spans, rows.vectors, rows.places)):
            if (key := (k, i, grid, vector.scale)) not in self._tables:
                own = [_on_grid(each, grid, vector.scale) for each in self._coefficients(k, span.places)]
                self._tables[key] = any(own) and Limbs.table([0, *own]).carried()
            if table := self._tables[key]:
                own_part = (
                    table.filled_from(1, length)
                    if isinstance(places, int)
                    else table.take(places - span.places.start + 1)
                )
                total += own_part * vector.numerators() if span.base else own_part
        if self._fit.effects:
            total += self._means[k].take(rows.levels).shifted(places_finer)
            error += 4 << BITS * places_finer
        doubles, certain = nearest(total, 1 << grid, error)
        return doubles, certain & _are_clear_of_ties(doubles, digits) if digits else certain


class GroupForms(Forms):
    """The same forms of many groups' fits, which have no categories: each group is as a level of every term."""

    def __init__(self, fits: Sequence[LinearFit], forms: Sequence[Sequence[Form]]) -> None:
        sizes = sorted(filter(None, map(scatter, fits[:: len(fits) // 50 + 1])))
        super().__init__(fits[0], forms[0], sizes[len(sizes) // 4] if sizes else None)
        self._each = forms

    def _coefficients(self, k: int, places: range) -> list[Fraction]:
        return [forms[k].of_row.get(places.start, _ZERO) for forms in self._each]

    def rows(self, batch: Batch[Any], groups: Any, with_response: bool) -> DesignRows:
        rows = batch.apply(lambda own: DesignRows.of(self._fit, own, with_response))
        return rows._replace(places=[groups + place for place in rows.places])


def _on_grid(value: Fraction, grid: int, scale: int) -> int:
    return (value.numerator << grid) // (value.denominator * scale)


def _are_clear_of_ties(values: Any, digits: int) -> Any:
    import numpy as np

    with np.errstate(all="ignore"):
        units = np.abs(values) / 10.0 ** (np.floor(np.log10(np.abs(values))) + 1 - digits)
        return (np.abs(units - np.floor(units) - 0.5) > 10.0 ** (digits - 14)) | (values == 0)


def as_values(numerators: list[int], denominators: list[int], digits: int | None) -> list[Any]:
    try:
        doubles = [] if digits else [a / b for a, b in zip(numerators, denominators)]  # each correctly rounded
        if not digits and doubles.count(0.0) == numerators.count(0):
            return doubles
    except OverflowError:
        pass
    return [*map(Fraction, numerators, denominators)]


def fitted_form(fit: LinearFit) -> Form:
    values = fit.solution.values
    return Form(values, values | {fit.raw.response: Fraction(-1)} if fit.effects else {})


def residual_form(fit: LinearFit) -> Form:
    multiples = {place: -value for place, value in fit.solution.values.items()} | {fit.raw.response: Fraction(1)}
    return Form(multiples, multiples)


def scatter(fit: LinearFit) -> Fraction:
    """About the size of a residual."""
    return power_of_two(fit.rss / fit.raw.value(0, 0))
