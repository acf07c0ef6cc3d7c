"""Sums of products for each combination of some columns' levels, in arrays. No indicator column is ever made.

A table by bed, for the terms 1, x and y, has an entry for each bed that has been met:

    labels   counts   sums[1, 0] = Σx   sums[2, 0] = Σy
    north    3        6                 14.5
    south    2        9                 8.25
"""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regress.core.batch import Labels
from regress.core.index import Index
from regress.core.limbs import Limbs
from regress.core.ndarrays import AnyInts, Flags, Ints
from regress.core.order import TEXTS_FOR_NUMPY
from regress.core.switch import repays
from regress.sums.triangle import TOTAL_WEIGHT, Pair, Sums, pairs, scales_for

_DENSE_WORDS = 1 << 24  # the most memory for a grid, which has a cell for every combination, met or not
_ENTRIES_AT_ONCE = 1 << 18
_LOOSE_CROWDING = 1000  # entries in a cell; a bound above this is worth replacing by a count


class LevelSums(NamedTuple):
    """A table, with an entry for each combination of levels that has been met."""

    labels: dict[int, Labels]  # by column
    counts: AnyInts  # of the rows that have weight
    sums: dict[Pair, Limbs]  # Without weights, the counts stand for TOTAL_WEIGHT.

    def of(self, pair: Pair) -> Limbs:
        """Return each entry's sum for this pair of terms."""
        return self.sums[pair] if pair in self.sums else Limbs.measured(self.counts.astype(np.int64))

    def take(self, entries: AnyInts | slice) -> "LevelSums":
        labels = {column: Labels(codes[entries], levels) for column, (codes, levels) in self.labels.items()}
        sums = {pair: values.take(entries) for pair, values in self.sums.items()}
        return LevelSums(labels, self.counts[entries], sums)

    def triangles(self, terms: int) -> Iterator[Sums]:
        """Return each entry as a triangle, with zeros for the pairs that the table lacks."""
        counts = self.counts.tolist()
        sums = {pair: self.of(pair) for pair in {TOTAL_WEIGHT, *self.sums}}
        if len(sums) == 1:  # The table only counts rows, so its entries can share their zeros.
            empty = Sums.empty(terms)
            return (empty._replace(n=n) for n in counts)
        unit, scales = scales_for({pair: values.scale for pair, values in sums.items()}, terms)
        zeros = [0] * len(counts)
        totals = [
            sums[i, j].column().over(unit * scales[i] * scales[j]) if (i, j) in sums else zeros for i, j in pairs(terms)
        ]
        return (Sums(n, unit, scales, triangle) for n, *triangle in zip(counts, *totals))

    def used(self, column: int) -> Ints:
        """Return the codes of this column's levels that have rows."""
        codes, levels = self.labels[column]
        is_used = np.zeros(len(levels), bool)
        is_used[codes if self.counts.all() else codes[self.counts > 0]] = True
        return is_used.nonzero()[0]


Tables = dict[tuple[int, ...], LevelSums]  # by their columns


class Tabulator:
    """Makes a table by adding rows, or entries of other tables. All their codes must be from the same lists of levels.

    Each combination of levels has a cell, which is a place in the arrays of sums. While it is small enough the cells
    are a grid: with room for 10 years, firm 3 in year 7 has cell 37. The lists of levels grow as rows are read, and the
    grid is then laid out again. Once it would be too large, an `Index` gives a cell to each combination that is met.
    """

    def __init__(self) -> None:
        self._levels: dict[int, list[str]] = {}
        self._room: dict[int, int] = {}  # for each column's codes in the grid, where the first changes slowest
        self._index: Index | None = None
        self._clear()

    def _clear(self) -> None:
        self._counts: Ints = np.zeros(0, np.int64)
        self._is_met: Flags | None = None  # The counts tell this too, until there is a row of no weight.
        self._sums: dict[Pair, Limbs] = {}

    def add(self, labels: dict[int, Labels], counts: AnyInts | Flags | None, sums: dict[Pair, Limbs]) -> None:
        """Add these entries to their cells. `counts` is None where each entry is one row."""
        self._levels = {column: column_labels.levels for column, column_labels in labels.items()}
        if not self._index and self._has_outgrown_grid():
            self._lay_out(len(sums))
        cells = self._cells(labels)
        np.add.at(self._counts, cells, 1 if counts is None else counts.astype(np.int64, copy=False))
        all_have_rows = counts is None or bool(counts.all())
        if not all_have_rows:
            if self._is_met is None:
                self._is_met = np.zeros(len(self._counts), bool)
            self._is_met[cells] = True
        if sums:
            crowding = self._crowding(cells, all_have_rows)
            for pair, values in sums.items():
                total = self._sums.get(pair) or Limbs.zeros(len(self._counts), values.scale)
                self._sums[pair] = total.added_at(cells, values, crowding)

    def add_table(self, table: LevelSums) -> None:
        for start in range(0, len(table.counts), _ENTRIES_AT_ONCE):
            self.add(*table.take(slice(start, start + _ENTRIES_AT_ONCE)))

    def _crowding(self, cells: Ints, all_have_rows: bool) -> int:
        """Return a bound on how many of these entries share a cell. The lower it is, the rarer are carries."""
        most = len(cells)
        if all_have_rows:
            most = min(most, int(self._counts.take(cells).max()))
        is_quick_to_count = len(self._counts) < 4 * len(cells)
        if most > _LOOSE_CROWDING and is_quick_to_count:
            return int(np.bincount(cells).max())
        return most

    def _has_outgrown_grid(self) -> bool:
        return any(len(levels) > self._room.get(column, 0) for column, levels in self._levels.items())

    def _lay_out(self, pair_count: int) -> None:
        """Make room for the levels that there now are, and move the sums so far to their new cells."""
        longest_first = sorted(self._levels, key=lambda column: len(self._levels[column]), reverse=True)
        room = {column: self._room_for(column) for column in longest_first}
        cell_count = math.prod(room.values())
        words_in_a_cell = 1 + 2 * pair_count  # a count, and about two parts for each sum
        is_grid = len(room) == 1 or cell_count * words_in_a_cell <= _DENSE_WORDS

        # If only the first column's room has grown, every cell keeps its place.
        keeps_places = list(room) == list(self._room) and all(room[i] == self._room[i] for i in longest_first[1:])
        if is_grid and keeps_places:
            self._room = room
            self._lengthen(cell_count)
            return

        earlier = self.result() if self._room else None
        self._room = room
        self._clear()
        if is_grid:
            self._lengthen(cell_count)
        else:
            self._index = Index()
        if earlier:
            self.add_table(earlier)

    def _room_for(self, column: int) -> int:
        """Leave an eighth to spare at first, as most columns show all their levels at once, and after that a half."""
        level_count = len(self._levels[column])
        if not self._room:
            return level_count + level_count // 8
        if level_count <= self._room[column]:
            return self._room[column]
        return level_count + level_count // 2

    def _lengthen(self, length: int) -> None:
        self._counts = _padded(self._counts, length)
        if self._is_met is not None:
            self._is_met = _padded(self._is_met, length)
        for total in self._sums.values():
            total.parts = [_padded(part, length) for part in total.parts]
            total.length = length

    def _cells(self, labels: dict[int, Labels]) -> Ints:
        """Return each entry's cell."""
        codes = [np.asarray(labels[column].codes, np.int64) for column in self._room]
        if self._index:
            cells = self._index.find(np.array(codes).view(np.uint64).T)
            if self._index.size > len(self._counts):
                self._lengthen(self._index.size * 3 // 2)
            return cells
        cells = codes[0]
        for column_codes, room in zip(codes[1:], list(self._room.values())[1:]):
            cells = cells * room + column_codes
        return cells

    def result(self) -> LevelSums:
        is_met = self._counts != 0
        if self._is_met is not None:
            is_met |= self._is_met
        cells = is_met.nonzero()[0]
        counts = self._counts.take(cells)
        counts = counts.astype(np.min_scalar_type(counts.max(initial=0)))
        sums = {pair: total.take(cells).tightened() for pair, total in self._sums.items()}
        labels = {}
        for column, codes in self._codes(cells):
            levels = self._levels[column]
            labels[column] = Labels(codes.astype(np.min_scalar_type(len(levels))), levels)
        return LevelSums(labels, counts, sums)

    def _codes(self, cells: Ints) -> Iterator[tuple[int, AnyInts]]:
        """Yield each column, the last first, with its codes in these cells. The array of cells is used up."""
        if self._index:
            combinations = self._index.entries(0)
            for place, column in reversed(list(enumerate(self._room))):
                yield column, combinations[cells, place]
        else:
            for column, room in reversed(self._room.items()):
                yield column, cells % room
                cells //= room


def _padded(array: NDArray[Any], length: int) -> NDArray[Any]:
    padded = np.zeros(length, array.dtype)  # Unlike those of np.pad, its pages cost nothing until they are used.
    padded[: len(array)] = array
    return padded


def merged(shares: Sequence[Tables]) -> Tables:
    """Add the tables of several processes, each of which has numbered the levels in its own way.

    Afterwards each column has one list of levels.
    """
    if len(shares) == 1:
        return shares[0]
    levels_by_share = [_levels_in(share) for share in shares]
    common_levels = {}
    recodings: list[dict[int, AnyInts]] = [{} for _ in shares]  # by share and column: the common code for each code
    for column in dict.fromkeys(column for levels in levels_by_share for column in levels):
        common_levels[column], codes = _common_levels([levels.get(column, [""]) for levels in levels_by_share])
        for recoding, share_codes in zip(recodings, codes):
            recoding[column] = share_codes

    total: Tables = {}
    for columns in dict.fromkeys(columns for share in shares for columns in share):
        tabulator = Tabulator()
        for share, recoding in zip(shares, recodings):
            if table := share.get(columns):
                labels = {i: Labels(recoding[i].take(table.labels[i].codes), common_levels[i]) for i in columns}
                tabulator.add_table(table._replace(labels=labels))
        total[columns] = tabulator.result()
    return total


def _levels_in(share: Tables) -> dict[int, list[str]]:
    return {column: labels.levels for table in share.values() for column, labels in table.labels.items()}


def _common_levels(lists: list[list[str]]) -> tuple[list[str], list[Ints]]:
    """Return the distinct texts in the order in which they come, and for each list the places of its texts in those."""
    if repays(sum(map(len, lists)), TEXTS_FOR_NUMPY):
        from regress.fast.texts import common_levels

        if common := common_levels(lists):
            return common
    code_of = dict(zip(dict.fromkeys(chain([""], *lists)), count()))
    return list(code_of), [np.fromiter(map(code_of.__getitem__, texts), np.int64, len(texts)) for texts in lists]
