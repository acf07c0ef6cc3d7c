"""For each level of one column, the sums s of the design's columns; and the Σ s·sᵀ that effects and clusters need."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from regress.core.limbs import BITS, Ints, Limbs
from regress.core.quotients import Floats
from regress.sums.levels import Tables
from regress.sums.triangle import Sums
from regress.terms.design import Positions, Span

ROUNDED_BITS = 256  # to which 1/weight is taken, where a common denominator would be too long
_EXACT_BITS = 2000  # of that denominator, for weights; counts always have one
_HALF = 12  # bits of half a part: BLAS then sums 2**29 products exactly
_CELLS_AT_ONCE = 1 << 20


class _Block(NamedTuple):
    """One term's entries, in the order of their levels."""

    levels: Any
    places: Any  # counted within the span
    values: Limbs
    span: Span


class LevelVectors:
    """Levels are numbered from 0, among those that have rows."""

    def __init__(self, column: int, spans: Sequence[Span], tables: Tables) -> None:
        own = tables[column,]
        own = own.take((own.counts > 0).nonzero()[0])
        own = own.take(np.argsort(own.labels[column].codes, kind="stable"))
        self.column, self.count, self.size = column, len(own.counts), spans[-1].places.stop
        self.weights, self._is_weighted = own.of((0, 0)), (0, 0) in own.sums
        self._labels = codes, levels = own.labels[column]
        numbers = np.full(len(levels), -1, np.int32)
        numbers[codes] = np.arange(self.count)
        self._blocks = [self._block(span, tables, numbers) for span in spans if span.places]

    def _block(self, span: Span, tables: Tables, numbers: Any) -> _Block:
        table = tables[tuple(sorted({self.column, *(column for column, _ in span.codings)}))]
        levels = numbers.take(table.labels[self.column].codes)
        places = np.broadcast_to(span.places_of(table.labels) - span.places.start, len(levels))
        places = places.clip(-1).astype(np.int16)
        if not (is_kept := (levels >= 0) & (places >= 0)).all():
            table, levels, places = (
                table._replace(labels={}).take(is_kept.nonzero()[0]),
                levels[is_kept],
                places[is_kept],
            )
        if (levels[1:] < levels[:-1]).any():
            entries = np.argsort(levels, kind="stable")
            table, levels, places = table._replace(labels={}).take(entries), levels[entries], places[entries]
        return _Block(levels, places, table.of((span.base, 0)), span)

    @cached_property
    def positions(self) -> Positions:
        """Of any table's labels among these levels."""
        return Positions(dict(zip(self._labels.texts(), range(self.count))))

    def scales(self) -> list[int]:
        """The denominator at each place."""
        scales = [1] * self.size
        for block in self._blocks:
            scales[block.span.places.start : block.span.places.stop] = [block.values.scale] * len(block.span.places)
        return scales

    def _chunks(self) -> Iterator[slice]:
        halves = sum(len(block.span.places) * (block.values.size.bit_length() // _HALF + 1) for block in self._blocks)
        step = max(256, _CELLS_AT_ONCE // halves)
        return (slice(start, min(start + step, self.count)) for start in range(0, self.count, step))

    def _matrix(self, chunk: slice, order: Ints | None = None, times: Limbs | None = None) -> tuple[Floats, Any, Any]:
        """A column for each level, and rows of small whole numbers; with each row's place, and its power of two."""
        columns = np.arange(chunk.stop - chunk.start) if order is None else np.argsort(order)
        pieces, places, shifts = [], list[int](), list[int]()
        for block in self._blocks:
            entries = slice(*np.searchsorted(block.levels, np.array([chunk.start, chunk.stop], np.int32)))
            levels, values = block.levels[entries], block.values.take(entries)
            values = (values * times.take(levels) if times else values).narrow()
            cells = block.places[entries] * np.int64(len(columns)) + columns.take(levels - chunk.start)
            for k, part in enumerate(values.parts):
                for shift, half in (
                    [(0, part)]
                    if values.bound <= 1 << _HALF
                    else [(0, part & (1 << _HALF) - 1), (_HALF, part >> _HALF)]
                ):
                    pieces.append((len(places), cells, half))
                    places += block.span.places
                    shifts += [BITS * k + shift] * len(block.span.places)
        matrix = np.zeros((len(places), len(columns)))
        for row, cells, half in pieces:
            matrix[row:].ravel()[cells] = half
        return matrix, np.array(places), np.array(shifts, object)

    def outer(self, classes: Ints | None = None, multiples: Sequence[int] = (1,), times: Limbs | None = None) -> Any:
        """The numerators of Σ s·sᵀ, each level's times its class's multiple, or times its own number."""
        total, products = np.zeros((self.size, self.size), object), dict[int, Any]()
        for chunk in self._chunks():
            own = np.zeros(chunk.stop - chunk.start, np.int64) if classes is None else classes[chunk]
            order = np.argsort(own, kind="stable")
            right = self._matrix(chunk, order)
            left = self._matrix(chunk, order, times) if times else right
            found, starts = np.unique(own[order], return_index=True)
            for kind, run in zip(found.tolist(), map(slice, starts, [*starts[1:], None])):
                products[kind] = products.get(kind, 0) + (left[0][:, run] @ right[0][:, run].T).astype(np.int64)
            if chunk.stop == self.count or len(products) * len(left[0]) * len(right[0]) > 16 * _CELLS_AT_ONCE:
                whole = sum(products.pop(kind).astype(object) * multiples[kind] for kind in list(products))
                np.add.at(total, np.ix_(left[1], right[1]), whole << (left[2][:, None] + right[2]))
        return total

    def triangle(self, numerators: Any, n: int, unit: int = 1) -> Sums:
        return Sums(n, unit, tuple(self.scales()), numerators[np.tril_indices(self.size)].tolist())

    @cached_property
    def _classes(self) -> tuple[list[int], Ints]:
        """The numerators of the distinct weights, and which each level has."""
        weights = self.weights.column().values
        kinds = {weight: kind for kind, weight in enumerate(dict.fromkeys(weights))}
        return list(kinds), np.fromiter(map(kinds.__getitem__, weights), np.int64)

    def between(self) -> tuple[Sums, bool]:
        """Σ s·sᵀ / weight, which is what the effects explain; and whether it is exact. Equal weights share the work."""
        (kinds, classes), weights, common = self._classes, self.weights, 1
        for weight in kinds:
            common = math.lcm(common, Fraction(weight, weights.scale).numerator)
            if self._is_weighted and common.bit_length() > _EXACT_BITS:
                common = 1 << ROUNDED_BITS + (max(kinds) // weights.scale).bit_length()
                inverses = Limbs.table([common * weights.scale // each for each in kinds]).take(classes)
                return self.triangle(self.outer(times=inverses), 0, common), False
        return self.triangle(self.outer(classes, [common * weights.scale // each for each in kinds]), 0, common), True

    def means(self, forms: Sequence[Sequence[Fraction]], grid: int) -> list[Limbs]:
        """For each form, every level's mean of that combination of the places: over 2**grid, and out by less than 4."""
        (kinds, classes), weights, scales = self._classes, self.weights, self.scales()
        # A coefficient's rounding is multiplied by a half, in up to 2**20 rows, and divided by the least weight.
        spare = -(-(_HALF + 20 + (weights.scale // min(kinds)).bit_length()) // BITS)
        coefficients: list[Limbs] = []
        sums: list[list[Any]] = [[] for _ in forms]
        for chunk in self._chunks():
            matrix, places, shifts = self._matrix(chunk)
            coefficients = coefficients or [
                Limbs.table(
                    [
                        round(form[i] * Fraction(2) ** (grid + BITS * spare + shift) / scales[i])
                        for i, shift in zip(places, shifts)
                    ]
                ).carried()
                for form in forms
            ]
            for found, each in zip(sums, coefficients):
                found.append((np.array(each.parts, float) @ matrix).astype(np.int64))
        means = []
        for found, each in zip(sums, coefficients):
            bound = len(places) << BITS + 1 + _HALF
            total = (
                Limbs(list(np.hstack(found)), self.count, bound, bound << BITS * len(each.parts)).tightened().narrow()
            )
            inverses = Limbs.table([(weights.scale << BITS * (len(total.parts) + 1)) // weight for weight in kinds])
            parts = (total * inverses.take(classes)).carried().parts
            parts = parts[len(total.parts) + 1 + spare :] or [parts[0] * 0]
            means.append(Limbs(parts, self.count, 1 << BITS + 1, 1 << BITS * len(parts) + 1).tightened())
        return means

    def exact_means(self, numerators: Sequence[int], levels: Any) -> tuple[list[int], list[int]]:
        """The same for some levels alone, as fractions. `numerators` has each place's coefficient over its scale."""
        totals = np.zeros(len(levels), object)
        for block in self._blocks:
            starts, stops = (np.searchsorted(block.levels, levels.astype(np.int32), side) for side in ("left", "right"))
            owners = np.repeat(np.arange(len(levels)), stops - starts)
            entries = np.arange(len(owners)) + np.repeat(stops - np.cumsum(stops - starts), stops - starts)
            own = np.array(numerators[block.span.places.start : block.span.places.stop], object).take(
                block.places[entries]
            )
            np.add.at(totals, owners, own * np.array(block.values.take(entries).column().values, object))
        return (totals * self.weights.scale).tolist(), self.weights.take(levels).column().values
