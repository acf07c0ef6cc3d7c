"""The groups' sums as stacks, with any tables by level laid out as `sums.expand` does for one group."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from regress.core.index import Index
from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Ints
from regress.fast.stacks.stack import Stack
from regress.sums.by_group import GroupSums
from regress.sums.groups import Groups
from regress.sums.levels import LevelSums, Tables
from regress.sums.plan import Columns
from regress.sums.triangle import Pair, pair_of, pairs, triangle_size
from regress.terms.design import Design, Span

_SUMS_AT_ONCE = 1 << 20  # groups times the entries of a triangle, which bounds the memory


class _Entries(NamedTuple):
    """A table by level, sorted by group."""

    table: LevelSums
    groups: Ints  # each entry's

    def of(self, start: int, stop: int) -> "_Entries":
        """Return the entries of these groups, which are then numbered from 0."""
        entries = slice(*np.searchsorted(self.groups, [start, stop]))
        return _Entries(self.table.take(entries), self.groups[entries] - start)


class SomeGroups:
    """Some groups that follow each other in the order of the keys."""

    def __init__(self, design: Design, keys: list[list[str]], sums: LevelSums, tables: dict[Columns, _Entries]) -> None:
        self.keys = keys  # by column
        self._design = design
        self._sums = sums
        self._tables = tables
        self._count = len(sums.counts)

    def singly(self, rows: list[int]) -> Iterator[GroupSums]:
        """Yield the sums of these groups, as the `Fitter` takes them."""
        triangles = self._sums.take(np.array(rows, np.int64)).triangles(len(self._design.model.bases))
        for row, triangle in zip(rows, triangles):
            tables: Tables = {}
            for columns, entries in self._tables.items():
                table = entries.of(row, row + 1).table
                tables[columns] = table._replace(labels={column: table.labels[column] for column in columns})
            yield triangle, tables

    def lack_a_baseline(self) -> Flags:
        lack_any = np.zeros(self._count, bool)
        for factor, baseline in self._design.baselines.items():
            table, groups = next(entries for columns, entries in self._tables.items() if factor.column in columns)
            codes, levels = table.labels[factor.column]
            is_baseline = np.array([level == baseline for level in levels])
            lack_any |= np.bincount(groups[is_baseline[codes] & (table.counts > 0)], minlength=self._count) == 0
        return lack_any

    def stack(self) -> Stack:
        design = self._design
        sums = dict.fromkeys(pairs(design.response.places.stop), Limbs.zeros(self._count))
        for earlier, later in combinations_with_replacement(design.spans, 2):
            if earlier.codings or later.codings:
                sums |= self._by_level(earlier, later)
            else:
                sums[later.places.start, earlier.places.start] = self._sums.of(pair_of(earlier.base, later.base))
        of_levels = (place for span in design.terms if span.codings for place in span.places)
        is_absent = {place: sums[place, place].signs() == 0 for place in of_levels}
        for place, flags in is_absent.items():
            sums[place, place] += Limbs.of(flags.astype(np.int64), 1)
        return Stack(self._sums.counts.astype(np.int64), sums, is_absent)

    def _by_level(self, earlier: Span, later: Span) -> Iterator[tuple[Pair, Limbs]]:
        """Yield the sums for each pair of these terms' places that some group has."""
        table, groups = self._tables[_categories(earlier, later)]
        i, j = np.broadcast_arrays(later.places_of(table.labels), earlier.places_of(table.labels))
        values = table.of(pair_of(earlier.base, later.base))
        width = self._design.response.places.stop
        cells = np.where(np.minimum(i, j) >= 0, i * width + j, -1)  # A baseline has no place.
        for cell in np.flatnonzero(np.bincount(cells[cells >= 0])).tolist():
            entries = np.flatnonzero(cells == cell)
            zeros = Limbs.zeros(self._count, values.scale)
            yield divmod(cell, width), zeros.added_at(groups[entries], values.take(entries), 1)


def in_stacks(design: Design, groups: Groups, tables: Tables) -> Iterator[SomeGroups]:
    """Yield all the groups. `tables` are as they are kept, with the keys among their columns."""
    keys = design.model.keys
    wanted = {_categories(*spans) for spans in combinations_with_replacement(design.spans, 2)} - {()}
    by_level = {columns: tables[tuple(sorted({*columns, *keys}))] for columns in wanted}
    sorted_tables = _sorted_by_group(by_level, groups, keys) if by_level else {}
    step = _SUMS_AT_ONCE // triangle_size(design.response.places.stop)
    first = 0
    for texts, sums in groups.stacks():
        for start in range(0, len(sums.counts), step):
            part = sums.take(slice(start, start + step))
            stop = first + len(part.counts)
            entries = {columns: table.of(first, stop) for columns, table in sorted_tables.items()}
            yield SomeGroups(design, [column[start : start + step] for column in texts], part, entries)
            first = stop


def _categories(*spans: Span) -> Columns:
    return tuple(sorted({column for span in spans for column, _ in span.codings}))


def _sorted_by_group(tables: Tables, groups: Groups, keys: Columns) -> dict[Columns, _Entries]:
    index = Index()

    def numbers(table: LevelSums) -> Ints:
        return index.find(np.array([table.labels[column].codes for column in keys], np.uint64).T)

    in_order = np.concatenate([numbers(sums) for _, sums in groups.stacks()])
    positions = np.zeros(index.size, np.int64)
    positions[in_order] = np.arange(len(in_order))
    sorted_tables = {}
    for columns, table in tables.items():
        of_entries = positions[numbers(table)]
        order = np.argsort(of_entries)
        sorted_tables[columns] = _Entries(table.take(order), of_entries[order])
    return sorted_tables
