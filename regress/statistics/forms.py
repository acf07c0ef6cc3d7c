"""Linear forms in a design's columns, and their exact values on rows.

A fitted value is the form whose multiples are the coefficients. A residual, a score and each part of an interval's
width are others, so this is the one place where a fit meets a row.
"""

import math
from collections.abc import Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import ROWS_FOR_LIMBS, AnyVector, Batch
from regress.core.column import Column
from regress.core.switch import repays
from regress.core.tolerances import CANCELLED_BITS
from regress.core.vector import Vector
from regress.statistics import Value, ValueColumn, power_of_two
from regress.statistics.linear_fit import LinearFit
from regress.terms.design import Design, Span
from regress.terms.expression import Evaluator

if TYPE_CHECKING:
    from regress.core.ndarrays import Ints
    from regress.fast.forms import NearestForms


class Quotients(NamedTuple):
    """A fraction for each row, not in lowest terms."""

    numerators: list[int]
    denominators: list[int]

    def values(self, digits: int | None) -> list[Value]:
        """The nearest doubles, if those are what is to be printed and all are in range; else fractions."""
        try:
            if not digits:
                doubles: list[Value] = [a / b for a, b in zip(*self)]  # int / int is correctly rounded
                has_underflow = doubles.count(0.0) > self.numerators.count(0)
                if not has_underflow:
                    return doubles
        except OverflowError:
            pass
        return [*map(Fraction, *self)]


class Form(NamedTuple):
    """So much of each of the row's columns, less so much of its mean in the row's level of the absorbed column."""

    of_row: Mapping[int, Fraction]
    of_mean: Mapping[int, Fraction]

    @staticmethod
    def centred(multiples: Mapping[int, Fraction]) -> "Form":
        """Of the columns as the fit sees them: with any absorbed effects, each less its mean."""
        return Form(multiples, multiples)


def fitted_form(fit: LinearFit) -> Form:
    """A level's effect is its mean response, less the mean of what the terms give."""
    coefficients = fit.solution.values
    if not fit.effects:
        return Form(coefficients, {})
    return Form(coefficients, coefficients | {fit.raw.response: Fraction(-1)})


def residual_form(fit: LinearFit) -> Form:
    multiples = {place: -coefficient for place, coefficient in fit.solution.values.items()}
    return Form.centred(multiples | {fit.raw.response: Fraction(1)})


def residual_size(fit: LinearFit) -> Fraction:
    """A power of two near the usual size of a residual, or 0 if the fit is perfect."""
    return power_of_two(fit.rss / fit.total_weight)


class DesignRows(NamedTuple):
    """Some rows of the design matrix, without its zeros: a row has one entry in each span of columns."""

    vectors: list[Vector]  # that entry, for each span; the response's is last, if the rows have it
    places: "list[int | Ints]"  # its column, which differs from row to row only if the span has categories
    levels: "Ints | None"  # each row's level of the absorbed column

    @staticmethod
    def of(fit: LinearFit, batch: Batch[AnyVector], with_response: bool) -> "DesignRows":
        rows = DesignRows.of_design(fit.design, batch, with_response)
        return rows._replace(levels=fit.effects.positions.of(batch.labels[fit.effects.column])) if fit.effects else rows

    @staticmethod
    def of_design(design: Design, batch: Batch[AnyVector], with_response: bool) -> "DesignRows":
        """Without the levels, which only a fit knows."""
        evaluator = Evaluator(batch)
        spans = design.spans if with_response else design.spans[:-1]
        bases = (design.model.bases[span.base] for span in spans)
        vectors = [evaluator.checked(term.node, term.name) for term in bases]
        return DesignRows(vectors, [span.places_of(batch.labels) for span in design.spans], None)

    @property
    def length(self) -> int:
        return len(self.vectors[0].signs())

    def take(self, rows: "Ints") -> "DesignRows":
        return DesignRows(
            vectors=[vector.take(rows) for vector in self.vectors],
            places=[places if isinstance(places, int) else places[rows] for places in self.places],
            levels=None if self.levels is None else self.levels[rows],
        )


class Forms:
    """Some forms of one fit. `size` is about that of the smallest one's values; by default, a residual's."""

    def __init__(self, fit: LinearFit, forms: Sequence[Form], size: Fraction | None = None) -> None:
        self.fit = fit
        self.forms = forms
        self._size = size

    def values(self, rows: DesignRows, digits: int | None = None) -> list[ValueColumn]:
        """Each form's values: exact, or as doubles that round to `digits` as the exact ones do."""
        in_numpy = getattr(rows.vectors[0], "length", 0)
        if in_numpy and repays(in_numpy, ROWS_FOR_LIMBS) and (columns := self._nearest.values(rows, digits)):
            return columns
        return [self.exact(rows, which).values(digits) for which in range(len(self.forms))]

    @cached_property
    def _nearest(self) -> "NearestForms":
        from regress.fast.forms import NearestForms

        return NearestForms(self, self._size or residual_size(self.fit))

    def exact(self, rows: DesignRows, which: int = 0) -> Quotients:
        """The values of one of the forms."""
        row_multiples = self._row_multiples[which]
        columns = [vector.column() for vector in rows.vectors]
        scale, length = math.lcm(*(column.scale for column in columns)), len(columns[0].values)
        totals = [0] * length
        sizes = [0] * length  # of the terms in each total, where the solution is not exact
        for span, column, places in zip(self.fit.design.spans, columns, rows.places):
            if terms := _span_terms(span, places, column.over(scale), row_multiples.values):
                totals = [total + term for total, term in zip(totals, terms)]
                if not self.fit.solution.is_exact:
                    sizes = [size + abs(term) for size, term in zip(sizes, terms)]
        denominator = scale * row_multiples.scale
        found = self._less_means(totals, denominator, rows, which)
        if self.fit.solution.is_exact:
            return found
        numerators = [
            numerator if abs(numerator) * denominator << CANCELLED_BITS > size * own_denominator else 0
            for numerator, own_denominator, size in zip(*found, sizes)
        ]
        return Quotients(numerators, found.denominators)

    def _less_means(self, totals: list[int], denominator: int, rows: DesignRows, which: int) -> Quotients:
        if not self.fit.effects or rows.levels is None:
            return Quotients(totals, [denominator] * len(totals))
        multiples = self._mean_multiples[which]
        level_totals, weights = self.fit.effects.exact_means(multiples.values, rows.levels)
        common = math.lcm(denominator, multiples.scale)
        row_factor, level_factor = common // denominator, common // multiples.scale
        numerators = [
            total * row_factor * weight - level_total * level_factor
            for total, level_total, weight in zip(totals, level_totals, weights)
        ]
        return Quotients(numerators, [common * weight for weight in weights])

    @cached_property
    def _row_multiples(self) -> list[Column]:
        """For each form, its multiple of each place, over one denominator."""
        places = range(self.fit.design.response.places.stop)
        return [Column.of([form.of_row.get(place, 0).as_integer_ratio() for place in places]) for form in self.forms]

    @cached_property
    def _mean_multiples(self) -> list[Column]:
        """The same for the numerators of a level's sums."""
        scales = self.fit.effects.scales() if self.fit.effects else []
        return [
            Column.of(
                [Fraction(form.of_mean.get(place, 0), scale).as_integer_ratio() for place, scale in enumerate(scales)]
            )
            for form in self.forms
        ]


def _span_terms(span: Span, places: "int | Ints", entries: list[int], multiples: list[int]) -> list[int]:
    """What one span adds to each row's total; nothing at all if its multiples are 0. A baseline's place is below 0."""
    if not any(multiples[span.places.start : span.places.stop]):
        return []
    if isinstance(places, int):
        return [multiples[places] * entry for entry in entries]
    return [multiples[place] * entry if place >= 0 else 0 for place, entry in zip(places.tolist(), entries)]
