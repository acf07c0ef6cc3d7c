"""How many rows, clusters and effects count in the small-sample factors of robust and clustered errors.

A row that is alone in a level of an absorbed column is fitted exactly, whatever its response. It says nothing of the
errors, and counting it would overstate significance. So it is set aside, as is any row that is then alone in turn.
The tables of counts by level and by pair of levels are enough to find them all.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from regress.core.ndarrays import Ints
from regress.sums.levels import Tables


class Census(NamedTuple):
    """Of the rows that remain."""

    singletons: int  # how many were set aside
    levels: dict[int, int]  # how many each absorbed column and each column of clusters has
    nested: frozenset[int]  # the absorbed columns whose levels each lie within one cluster
    pairs: int = 0  # of clusters, where there are two columns of them


class _Pairs:
    """How many rows each pair of two columns' levels has."""

    def __init__(self, tables: Tables, first: int, second: int) -> None:
        table = tables[min(first, second), max(first, second)]
        self.codes = {column: labels.codes.astype(np.int64) for column, labels in table.labels.items()}
        self.counts: Ints = table.counts.astype(np.int64)
        self._size = {column: len(labels.levels) for column, labels in table.labels.items()}

    def rows_by_level(self, column: int) -> Ints:
        return np.bincount(self.codes[column], self.counts, self._size[column]).astype(np.int64)

    def partners(self, column: int, codes: Ints, other: int) -> Ints:
        """The other column's level in the one row that each of these levels has."""
        is_present = self.counts > 0
        partner_of = np.zeros(self._size[column], np.int64)
        partner_of[self.codes[column][is_present]] = self.codes[other][is_present]
        return partner_of[codes]

    def remove(self, rows: dict[int, Ints]) -> None:
        """Take away some rows, which are given as each column's codes."""
        first, second = self.codes
        entries, removed = (codes[first] * self._size[second] + codes[second] for codes in (self.codes, rows))
        order = np.argsort(entries)
        np.subtract.at(self.counts, order[np.searchsorted(entries, removed, sorter=order)], 1)


def census_of(tables: Tables, absorbed: Sequence[int], clusters: Sequence[int]) -> Census:
    """`tables` has one for each of these columns, and for each pair of them."""
    columns = list(dict.fromkeys([*absorbed, *clusters]))
    if not columns:
        return Census(0, {}, frozenset())
    if len(columns) == 1:
        counts = tables[columns[0],].counts
        singletons = int(np.count_nonzero(counts == 1)) if absorbed else 0
        nested = frozenset(absorbed).intersection(clusters)
        return Census(singletons, {columns[0]: int(np.count_nonzero(counts)) - singletons}, nested)

    pairs = {frozenset(pair): _Pairs(tables, *pair) for pair in combinations(columns, 2)}
    singletons = 0
    while removed := sum(_remove_singletons(pairs, column, columns) for column in absorbed):
        singletons += removed
    levels = {column: int(np.count_nonzero(_rows_by_level(pairs.values(), column))) for column in columns}

    def is_nested(column: int, cluster: int) -> bool:
        return column == cluster or np.count_nonzero(pairs[frozenset([column, cluster])].counts) == levels[column]

    nested = frozenset(column for column in absorbed if any(is_nested(column, cluster) for cluster in clusters))
    pair_count = np.count_nonzero(pairs[frozenset(clusters)].counts) if len(clusters) == 2 else 0
    return Census(singletons, levels, nested, int(pair_count))


def _rows_by_level(pairs: Iterable[_Pairs], column: int) -> Ints:
    return next(pair for pair in pairs if column in pair.codes).rows_by_level(column)


def _remove_singletons(pairs: dict[frozenset[int], _Pairs], column: int, columns: Sequence[int]) -> int:
    """Take away the rows that are alone in a level of this column, and say how many there were."""
    alone = np.flatnonzero(_rows_by_level(pairs.values(), column) == 1)
    if len(alone):
        others = (other for other in columns if other != column)
        rows = {other: pairs[frozenset([column, other])].partners(column, alone, other) for other in others}
        rows[column] = alone
        for pair in pairs.values():
            pair.remove(rows)
    return len(alone)
