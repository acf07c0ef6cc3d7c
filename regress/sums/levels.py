"""Sums of products for each combination of some columns' levels, in arrays. No indicator column is ever made."""

import math
from collections.abc import Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

import numpy as np

from regress.core.batch import Labels
from regress.core.index import Index
from regress.core.limbs import Ints, Limbs
from regress.sums.triangle import Pair, Sums, pairs, scales_for

_DENSE_WORDS = 1 << 24  # for a cell to every combination, met or not; beyond that they are looked up
_AT_ONCE = 1 << 18


class LevelSums(NamedTuple):
    """An entry for each combination that has been met."""

    labels: dict[int, Labels]
    counts: Any  # of the rows that have weight
    sums: dict[Pair, Limbs]  # without weights, the counts stand for the pair (0, 0)

    def of(self, pair: Pair) -> Limbs:
        return self.sums[pair] if pair in self.sums else Limbs.measured(self.counts.astype(np.int64))

    def take(self, entries: Any) -> "LevelSums":
        labels = {column: Labels(codes[entries], levels) for column, (codes, levels) in self.labels.items()}
        return LevelSums(labels, self.counts[entries], {pair: each.take(entries) for pair, each in self.sums.items()})

    def triangles(self, terms: int) -> Iterator[Sums]:
        """One for each entry."""
        found = {pair: self.of(pair) for pair in {(0, 0), *self.sums}}
        if len(found) == 1:  # only counts, so the entries can share their zeros
            return (empty._replace(n=n) for empty in [Sums.empty(terms)] for n in self.counts.tolist())
        unit, scales = scales_for({pair: each.scale for pair, each in found.items()}, terms)
        zeros = [0] * len(self.counts)
        totals = [
            found[i, j].column().over(unit * scales[i] * scales[j]) if (i, j) in found else zeros
            for i, j in pairs(terms)
        ]
        return (Sums(n, unit, scales, row) for n, *row in zip(self.counts.tolist(), *totals))

    def used(self, column: int) -> Ints:
        """The codes of the levels that have rows."""
        codes, levels = self.labels[column]
        found = np.zeros(len(levels), bool)
        found[codes if self.counts.all() else codes[self.counts > 0]] = True
        return found.nonzero()[0]


Tables = dict[tuple[int, ...], LevelSums]  # by their columns


class Tabulator:
    """Adds rows, or entries of other tables. All must have their codes from the same growing lists of levels."""

    def __init__(self) -> None:
        self._room: dict[int, int] = {}  # for each column's codes; the first changes slowest
        self._index: Index | None = None
        self._levels: dict[int, list[str]] = {}
        self._clear()

    def _clear(self) -> None:
        self._counts = np.zeros(0, np.int64)
        self._met: Any = None  # where rows of no weight have been
        self._sums: dict[Pair, Limbs] = {}

    def add(self, labels: dict[int, Labels], counts: Any, sums: dict[Pair, Limbs]) -> None:
        """`counts` is None where each entry is one row."""
        self._levels = {column: each.levels for column, each in labels.items()}
        if not self._index and any(len(levels) > self._room.get(column, 0) for column, levels in self._levels.items()):
            self._widen(len(sums))
        cells = self._cells(labels)
        np.add.at(self._counts, cells, 1 if counts is None else counts.astype(np.int64, copy=False))
        most = len(cells)
        if counts is not None and not counts.all():
            self._met = np.zeros(len(self._counts), bool) if self._met is None else self._met
            self._met[cells] = True
        elif sums:
            most = min(most, int(self._counts.take(cells).max()))
        if sums and most > 1000 and len(self._counts) < 4 * len(cells):
            most = int(np.bincount(cells).max())
        for pair, more in sums.items():
            total = self._sums.get(pair) or Limbs(
                [np.zeros(len(self._counts), np.int64)], len(self._counts), 0, 0, more.scale
            )
            self._sums[pair] = total.added_at(cells, more, most)

    def _widen(self, pairs: int) -> None:
        sizes = {column: len(levels) for column, levels in self._levels.items()}
        room = {
            i: self._room[i] if self._room.get(i, 0) >= size else size + size // (2 if self._room else 8)
            for i, size in sizes.items()
        }
        is_dense = len(room) == 1 or math.prod(room.values()) * (1 + 2 * pairs) <= _DENSE_WORDS
        room = {column: room[column] for column in sorted(room, key=sizes.__getitem__, reverse=True)}
        if is_dense and [*room][:1] == [*self._room][:1] and [*room.items()][1:] == [*self._room.items()][1:]:
            self._room = room
            return self._lengthen(math.prod(room.values()))
        earlier = self.result() if self._room else None
        self._room, self._index = room, None if is_dense else Index()
        self._clear()
        self._lengthen(math.prod(room.values()) if is_dense else 0)
        return self.add_table(earlier) if earlier else None

    def _lengthen(self, length: int) -> None:
        def longer(array: Any) -> Any:
            padded = np.zeros(length, array.dtype)  # its pages cost nothing until they are used
            padded[: len(array)] = array
            return padded

        self._counts, self._met = longer(self._counts), None if self._met is None else longer(self._met)
        for each in self._sums.values():
            each.parts, each.length = [*map(longer, each.parts)], length

    def _cells(self, labels: dict[int, Labels]) -> Ints:
        first, *rest = (np.asarray(labels[column].codes, np.int64) for column in self._room)
        if self._index:
            first = self._index.find(np.array([first, *rest]).view(np.uint64).T)
            if self._index.size > len(self._counts):
                self._lengthen(self._index.size * 3 // 2)
            return first
        for codes, room in zip(rest, list(self._room.values())[1:]):
            first = first * room + codes
        return first

    def add_table(self, table: LevelSums) -> None:
        for start in range(0, len(table.counts), _AT_ONCE):
            self.add(*table.take(slice(start, start + _AT_ONCE)))

    def result(self) -> LevelSums:
        cells = (self._counts != 0 if self._met is None else (self._counts != 0) | self._met).nonzero()[0]
        counts = self._counts.take(cells)
        counts = counts.astype(np.min_scalar_type(counts.max(initial=0)))
        sums = {pair: each.take(cells).tightened() for pair, each in self._sums.items()}
        labels, words = {}, self._index.entries(0) if self._index else None
        for place, (column, room) in reversed([*enumerate(self._room.items())]):
            kind = np.min_scalar_type(len(self._levels[column]))
            codes = (cells % room if words is None else words[cells, place]).astype(kind)
            labels[column] = Labels(codes, self._levels[column])
            cells //= room if words is None else 1
        return LevelSums(labels, counts, sums)


def merged(shares: Sequence[Tables]) -> Tables:
    """The sum of tables whose codes mean different things. Afterwards each column has one list of levels."""
    if len(shares) == 1:
        return shares[0]
    positions: dict[int, dict[str, int]] = {}
    recodings: list[dict[int, Ints]] = []
    for share in shares:
        levels = {column: each.levels for table in share.values() for column, each in table.labels.items()}
        recodings.append(
            {column: _recoding(texts, positions.setdefault(column, {"": 0})) for column, texts in levels.items()}
        )
    common, total = {column: list(known) for column, known in positions.items()}, Tables()
    for columns in dict.fromkeys(columns for share in shares for columns in share):
        tabulator = Tabulator()
        for share, recoding in zip(shares, recodings):
            if table := share.get(columns):
                labels = {i: Labels(recoding[i].take(table.labels[i].codes), common[i]) for i in columns}
                tabulator.add_table(table._replace(labels=labels))
        total[columns] = tabulator.result()
    return total


def _recoding(texts: list[str], known: dict[str, int]) -> Any:
    if len(known) == 1:  # the first list is taken whole, unless it repeats itself
        known.update(zip(texts, range(len(texts))))
        if len(known) == len(texts):
            return np.arange(len(texts), dtype=np.int32)
        known.update(zip(list(known), range(len(known))))
    codes = np.fromiter(map(known.get, texts, repeat(-1)), np.int32, len(texts))
    new = (codes < 0).nonzero()[0].tolist()
    codes[new] = [known.setdefault(texts[place], len(known)) for place in new]
    return codes
