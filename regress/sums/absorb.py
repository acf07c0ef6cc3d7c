"""For each level of one column, the sums s of the design's columns; and the Σ s·sᵀ that effects and clusters need.

Giving each level an effect is the same as taking each level's means out of every column. For a level of weight w,
that lowers the sums of products by s·sᵀ / w. With one column x, and a level whose x are 1, 2 and 6:

    Σx² = 41,   s = 9,   w = 3,   and 41 - 9·9/3 = 14 = (1 - 3)² + (2 - 3)² + (6 - 3)²

So the effects are eliminated, with no column for any, by subtracting Σ s·sᵀ / w from the triangle. Clustered errors
need the same sum without the weights, where s is a cluster's scores.

The sum over levels is a product of matrices. For BLAS to make it exactly, each s is cut into digits so short that no
sum of their products outgrows a double, and the products are put together again as Python integers.
Where another effect has many levels, each s is long and mostly zeros, and only its other entries are multiplied.
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regress.core.limbs import BITS, NARROW, Limbs
from regress.core.matmul import matmul
from regress.core.ndarrays import AnyInts, BigInts, Floats, Ints
from regress.sums.levels import Tables
from regress.sums.triangle import CONSTANT, TOTAL_WEIGHT, Sums, triangle_size
from regress.terms.design import Positions, Span

ROUNDED_BITS = 256  # to which 1/weight is taken, where a common denominator would be too long
_EXACT_BITS = 2000  # the longest such denominator for weights; that of counts is used however long it is
_DIGIT_BITS = 12  # half a part, so that BLAS can sum 2**29 products of digits exactly
_DIGIT_ROW_BITS = 20  # A matrix of digits has fewer than 2**20 rows.
_CELLS_AT_ONCE = 1 << 20  # in a matrix of digits
_FEWEST_LEVELS_AT_ONCE = 256
_MOST_WAITING_PRODUCTS = 16 * _CELLS_AT_ONCE
_PAIRS_AT_ONCE = 1 << 15
_MOST_EXACT_BITS_IN_ALL = 1 << 27  # That denominator makes every entry of the triangle as long as itself.

# Costs, in products by BLAS: of one product of parts that is scattered, and of putting one into a Python integer.
_SCATTER_COST = 300
_PYTHON_COST = 5000


class _TermEntries(NamedTuple):
    """One term's entries in the vectors s, in the order of their levels. Those that are not listed are zero."""

    levels: AnyInts
    places: AnyInts  # counted within the span
    values: Limbs
    span: Span


class _Digits(NamedTuple):
    """The vectors s of some levels. An entry is the sum, over the rows that have its place, of `digit << shift`."""

    matrix: Floats  # a column for each level
    places: Ints  # of each row
    shifts: BigInts  # of each row


class _WeightClasses(NamedTuple):
    """The levels by their weights. Those of equal weight can share the work of dividing by it."""

    numerators: list[int]  # of each class's weight
    of_level: Ints


class LevelVectors:
    """The vector s of each level of a column. Levels are numbered from 0, among those that have rows.

    There are `count` levels, which have these `weights`, and each vector has `size` places.
    """

    def __init__(self, column: int, spans: Sequence[Span], tables: Tables) -> None:
        table = tables[(column,)]
        table = table.take((table.counts > 0).nonzero()[0])
        table = table.take(np.argsort(table.labels[column].codes, kind="stable"))
        self.column = column
        self.count = len(table.counts)
        self.size = spans[-1].places.stop
        self.weights = table.of(TOTAL_WEIGHT)
        self._is_weighted = TOTAL_WEIGHT in table.sums
        self._labels = table.labels[column]
        level_of_code = np.full(len(self._labels.levels), -1, np.int32)
        level_of_code[self._labels.codes] = np.arange(self.count)
        self._terms = [self._entries_of(span, tables, level_of_code) for span in spans if span.places]

    def _entries_of(self, span: Span, tables: Tables, level_of_code: AnyInts) -> _TermEntries:
        table = tables[tuple(sorted({self.column, *(column for column, _ in span.codings)}))]
        levels = level_of_code.take(np.asarray(table.labels[self.column].codes))
        places = np.broadcast_to(span.places_of(table.labels) - span.places.start, len(levels))
        places = places.clip(min=-1).astype(np.int16)  # A baseline has no place.
        values = table.of((span.base, CONSTANT))
        is_kept = (levels >= 0) & (places >= 0)
        if not is_kept.all():
            levels, places, values = levels[is_kept], places[is_kept], values.take(is_kept.nonzero()[0])
        if (levels[1:] < levels[:-1]).any():
            order = np.argsort(levels, kind="stable")
            levels, places, values = levels[order], places[order], values.take(order)
        return _TermEntries(levels, places, values, span)

    @cached_property
    def positions(self) -> Positions:
        """Where any table's labels are among these levels."""
        return Positions(dict(zip(self._labels.texts(), range(self.count))))

    def entries(self, levels: AnyInts) -> Iterator[tuple[Ints, Ints, Limbs]]:
        """Yield what each term has in these levels' vectors: for each entry its vector, its place and its value."""
        levels = levels.astype(np.int32)  # With another type, each search would copy the array that it searches.
        for term in self._terms:
            starts, stops = np.searchsorted(term.levels, levels, "left"), np.searchsorted(term.levels, levels, "right")
            owners, entries = _ranges(starts, stops)
            yield owners, term.places[entries].astype(np.int64) + term.span.places.start, term.values.take(entries)

    def scales(self) -> list[int]:
        """Return the denominator of s at each place."""
        scales = [1] * self.size
        for term in self._terms:
            for place in term.span.places:
                scales[place] = term.values.scale
        return scales

    @cached_property
    def _classes(self) -> _WeightClasses:
        weights = self.weights.column().values
        class_of = {weight: number for number, weight in enumerate(dict.fromkeys(weights))}
        return _WeightClasses(list(class_of), np.fromiter(map(class_of.__getitem__, weights), np.int64))

    # The sum of s·sᵀ

    def between(self) -> tuple[Sums, bool]:
        """Return Σ s·sᵀ / weight, which is what the effects explain, and whether it is exact."""
        weights, class_of_level = self._classes
        exact_denominator = self._common_denominator()
        # Even the least of the reciprocals must keep its bits, if they are rounded.
        denominator = exact_denominator or 1 << (ROUNDED_BITS + (max(weights) // self.weights.scale).bit_length())
        reciprocals = [denominator * self.weights.scale // weight for weight in weights]
        times = Limbs.table(reciprocals)
        if self._is_sparse(times, len(weights) if exact_denominator else None):
            totals = self._sparse_outer(times.take(class_of_level))
            return Sums(0, denominator, tuple(self.scales()), totals), bool(exact_denominator)
        if exact_denominator:
            return self.triangle(self.outer(class_of_level, reciprocals), 0, denominator), True
        return self.triangle(self.outer(times=times.take(class_of_level)), 0, denominator), False

    def _common_denominator(self) -> int | None:
        """Return the least one for every 1/weight, unless it is too long."""
        most_bits = min(_EXACT_BITS, max(ROUNDED_BITS, _MOST_EXACT_BITS_IN_ALL // triangle_size(self.size)))
        common = 1
        for weight in self._classes.numerators:
            common = math.lcm(common, Fraction(weight, self.weights.scale).numerator)
            if self._is_weighted and common.bit_length() > most_bits:
                return None
        return common

    def _is_sparse(self, times: Limbs, classes: int | None) -> bool:
        """Whether `_sparse_outer` is quicker than `outer`, which takes `times` by so many classes or else by level."""
        rows = self._digit_rows()
        parts = times.size.bit_length() // BITS + 1
        if classes:
            dense_cost = rows * rows * (self.count + _PYTHON_COST * classes)
        else:
            dense_cost = rows * (rows + 2 * parts * self.size) * (self.count + _PYTHON_COST)
        entries = sum(np.bincount(term.levels, minlength=self.count) for term in self._terms)
        pairs = int(np.sum(entries * (entries + 1) // 2))
        return (pairs * _SCATTER_COST + triangle_size(self.size) * _PYTHON_COST) * (parts + 1) < dense_cost

    def _sparse_outer(self, times: Limbs) -> list[int]:
        """Return the triangle of numerators of Σ s·sᵀ, each times its level's number, from pairs of listed entries."""
        totals = Limbs.zeros(triangle_size(self.size))
        for count, later in enumerate(self._terms, 1):
            for earlier in self._terms[:count]:
                for mine, theirs in _pairs_in_a_level(later, earlier):
                    i = later.places[mine].astype(np.int64) + later.span.places.start
                    j = earlier.places[theirs].astype(np.int64) + earlier.span.places.start
                    i, j = np.maximum(i, j), np.minimum(i, j)
                    products = later.values.take(mine).numerators() * earlier.values.take(theirs).numerators()
                    products *= times.take(later.levels[mine])
                    totals = totals.added_at(i * (i + 1) // 2 + j, products, most=len(mine))
        return totals.tightened().column().values

    def outer(
        self, classes: Ints | None = None, multiples: Sequence[int] = (1,), times: Limbs | None = None
    ) -> BigInts:
        """Return the numerators of Σ s·sᵀ, as a square matrix.

        Each level's s·sᵀ is multiplied by the multiple of its class, and by its own number in `times`.
        """
        total = np.zeros((self.size, self.size), object)
        waiting: dict[int, Ints] = {}  # each class's products of digits, which are not yet in the total
        for chunk in self._chunks():
            chunk_classes = np.zeros(chunk.stop - chunk.start, np.int64) if classes is None else classes[chunk]
            order = np.argsort(chunk_classes, kind="stable")
            right = self._digits(chunk, order)
            left = self._digits(chunk, order, times) if times else right
            for number, members in _runs(chunk_classes[order]):
                products = matmul(left.matrix[:, members], right.matrix[:, members].T).astype(np.int64)
                waiting[number] = waiting.get(number, 0) + products

            # Python integers are slow, so the products stay in NumPy for as long as there is room for them.
            is_last = chunk.stop == self.count
            if is_last or len(waiting) * len(left.matrix) * len(right.matrix) > _MOST_WAITING_PRODUCTS:
                multiplied = sum(waiting.pop(number).astype(object) * multiples[number] for number in list(waiting))
                shifts = left.shifts[:, None] + right.shifts
                np.add.at(total, np.ix_(left.places, right.places), multiplied << shifts)
        return total

    def triangle(self, numerators: BigInts, n: int, unit: int = 1) -> Sums:
        """Return a result of `outer` as sums."""
        return Sums(n, unit, tuple(self.scales()), numerators[np.tril_indices(self.size)].tolist())

    def _chunks(self) -> Iterator[slice]:
        """Yield as many levels at a time as make a matrix of digits of a modest size."""
        step = max(_FEWEST_LEVELS_AT_ONCE, _CELLS_AT_ONCE // self._digit_rows())
        for start in range(0, self.count, step):
            yield slice(start, min(start + step, self.count))

    def _digit_rows(self) -> int:
        """Return about how many rows a matrix of digits has."""
        return sum(len(term.span.places) * (term.values.size.bit_length() // _DIGIT_BITS + 1) for term in self._terms)

    def _digits(self, chunk: slice, order: Ints | None = None, times: Limbs | None = None) -> _Digits:
        """Return these levels' vectors, in this order, each times its level's number.

        The rows depend on the vectors' bounds alone, and so are the same for every chunk.
        """
        width = chunk.stop - chunk.start
        column_of_level = np.arange(width) if order is None else np.argsort(order)
        places: list[int] = []
        shifts: list[int] = []
        bands = []  # For each digit of each term, a band of rows has one for each of the term's places.
        for term in self._terms:
            entries = slice(*np.searchsorted(term.levels, np.array([chunk.start, chunk.stop], np.int32)))
            levels = term.levels[entries]
            values = term.values.take(entries)
            if times:
                values *= times.take(levels)
            cells = term.places[entries] * np.int64(width) + column_of_level.take(levels - chunk.start)
            for shift, digits in _digits_of(values):
                bands.append((len(places), cells, digits))
                places += term.span.places
                shifts += [shift] * len(term.span.places)
        matrix = np.zeros((len(places), width))
        for first_row, cells, digits in bands:
            matrix[first_row:].ravel()[cells] = digits
        return _Digits(matrix, np.array(places), np.array(shifts, object))

    # Each level's mean of a form, which is a combination of the places: form·s / weight

    def means(self, forms: Sequence[Sequence[Fraction]], grid: int) -> list[Limbs]:
        """Return every level's mean of each form, as a whole number over 2**grid that is out by less than 4.

        The form is rounded to integers, multiplied by the digits exactly, and then by a rounded 1/weight. Each of those
        roundings costs less than 1, and cutting the product down to the grid costs less than 2.
        """
        # A coefficient's rounding is multiplied by a digit, summed over the rows, and divided by the least weight.
        reciprocal_bits = (self.weights.scale // min(self._classes.numerators)).bit_length()
        guard_parts = math.ceil((_DIGIT_BITS + _DIGIT_ROW_BITS + reciprocal_bits) / BITS)
        totals = self._rounded_totals(forms, grid + BITS * guard_parts)
        return [self._over_weights(total, guard_parts) for total in totals]

    def _rounded_totals(self, forms: Sequence[Sequence[Fraction]], bits: int) -> Iterator[Limbs]:
        """Yield every level's form·s·2**bits for each form, with the coefficient of each row of digits rounded."""
        coefficients: list[Limbs] = []
        products: list[list[Ints]] = [[] for _ in forms]  # by form and chunk, then by part and level
        for chunk in self._chunks():
            digits = self._digits(chunk)
            if not coefficients:
                coefficients = [self._coefficients(form, digits, bits) for form in forms]
            for by_chunk, of_rows in zip(products, coefficients):
                by_chunk.append(matmul(np.array(of_rows.parts, float), digits.matrix).astype(np.int64))
        for by_chunk, of_rows in zip(products, coefficients):
            bound = (of_rows.length * NARROW) << _DIGIT_BITS
            size = bound << (BITS * len(of_rows.parts))
            yield Limbs(list(np.hstack(by_chunk)), self.count, bound, size).tightened().narrow()

    def _coefficients(self, form: Sequence[Fraction], digits: _Digits, bits: int) -> Limbs:
        scales = self.scales()
        exact = [form[i] * Fraction(2) ** (bits + shift) / scales[i] for i, shift in zip(digits.places, digits.shifts)]
        return Limbs.table([round(value) for value in exact]).carried()

    def _over_weights(self, totals: Limbs, guard_parts: int) -> Limbs:
        """Divide each level's total by its weight, and drop the guard parts."""
        reciprocal_parts = len(totals.parts) + 1  # With one more than the totals have, their rounding does not show.
        one = self.weights.scale << (BITS * reciprocal_parts)
        reciprocals = Limbs.table([one // weight for weight in self._classes.numerators])
        product = (totals * reciprocals.take(self._classes.of_level)).carried()
        parts = product.parts[reciprocal_parts + guard_parts :]
        if not parts:
            return Limbs.zeros(self.count)
        return Limbs(parts, self.count, NARROW, 1 << (BITS * len(parts) + 1)).tightened()

    def exact_means(self, numerators: Sequence[int], levels: AnyInts) -> tuple[list[int], list[int]]:
        """Return the numerators and denominators of one form's means, for these levels alone.

        `numerators` has each place's coefficient, over its scale.
        """
        totals = np.zeros(len(levels), object)
        coefficients = np.array(numerators, object)
        for owners, places, values in self.entries(levels):
            np.add.at(totals, owners, coefficients.take(places) * np.array(values.column().values, object))
        return (totals * self.weights.scale).tolist(), self.weights.take(levels).column().values


def _digits_of(values: Limbs) -> Iterator[tuple[int, Ints]]:
    """Yield each digit of the numerators with its shift. None exceeds 2**_DIGIT_BITS in size."""
    values = values.narrow()
    for k, part in enumerate(values.parts):
        if values.bound <= 1 << _DIGIT_BITS:
            yield BITS * k, part
        else:
            yield BITS * k, part & ((1 << _DIGIT_BITS) - 1)
            yield BITS * k + _DIGIT_BITS, part >> _DIGIT_BITS


def _pairs_in_a_level(later: _TermEntries, earlier: _TermEntries) -> Iterator[tuple[Ints, Ints]]:
    """Yield the entries of two terms that share a level, some pairs at a time. No pair comes in both orders."""
    starts = np.searchsorted(earlier.levels, later.levels, "left")
    stops = np.searchsorted(earlier.levels, later.levels, "right")
    if later is earlier:
        stops = np.arange(1, len(starts) + 1)
    for _, entries in _runs(np.cumsum(stops - starts) // _PAIRS_AT_ONCE):
        owners, partners = _ranges(starts[entries], stops[entries])
        yield owners + entries.start, partners


def _runs(sorted_values: Ints) -> Iterator[tuple[int, slice]]:
    """Return each distinct value, with the slice that holds it."""
    values, starts = np.unique(sorted_values, return_index=True)
    return zip(values.tolist(), map(slice, starts, [*starts[1:], None]))


def _ranges(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Return all the numbers in these ranges, after the range that each is from.

    >>> [array.tolist() for array in _ranges(np.array([7, 3]), np.array([9, 4]))]
    [[0, 0, 1], [7, 8, 3]]
    """
    lengths = stops - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + np.repeat(stops - np.cumsum(lengths), lengths)
