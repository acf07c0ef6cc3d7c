"""The second pass for errors that are clustered both ways.

Two rows may be correlated if they share a firm or a year. So the meat is that by firm plus that by year, less that by
their pairs, which both have counted.

A panel may have nearly as many pairs as rows. But a pair of one row needs no total, as it adds what that row adds to
robust errors. Only the *shared* pairs are tabulated, and by one process, to which the others send those rows' scores.
"""

import math
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch, Data, Labels, Rows, Task
from regress.core.limbs import Limbs
from regress.core.ndarrays import AnyInts, Ints
from regress.statistics.scores import (
    GroupResiduals,
    Meat,
    Scorer,
    meat_of_clusters,
    meat_of_rows,
    plan_for_clusters,
    plan_for_rows,
    scores,
)
from regress.sums.accumulate import Accumulator, PartialSums, add_triangles, packed, unpacked
from regress.sums.by_group import SumsByGroup
from regress.sums.levels import Tables
from regress.sums.triangle import Sums
from regress.terms.design import Design, Positions

_NOT_SHARED = -1
_CELLS_FOR_A_PAIR = 4
_PAIRS_IN_A_SHARD = 1 << 18


class Totals(NamedTuple):
    """What the second pass finds, for all the groups."""

    clusters: SumsByGroup  # each cluster's total scores, in both columns
    lone_rows: SumsByGroup  # the products of the scores of the rows that share no pair
    pairs: Iterator[SumsByGroup]  # the shared pairs' total scores, a shard at a time
    pair_column: int


def two_way_totals(data: Data, design: Design, scorers: GroupResiduals, tables: Tables) -> Totals:
    """`tables` is the first pass's, for all the groups."""
    model = design.model
    pairs = _SharedPairs(design, tables)
    pair_totals = _PairTotals(design, pairs)
    scan = data.scan(model.selection(), partial(_Sorter, design, scorers, pairs))
    for batches in scan:
        for batch in batches:
            pair_totals.add(batch)
    return Totals(
        SumsByGroup(plan_for_clusters(design, model.clusters), [kept.clusters for kept in scan.kept]),
        SumsByGroup(plan_for_rows(design), [kept.lone for kept in scan.kept]),
        pair_totals.shards(),
        pairs.column,
    )


def two_way_meats(data: Data, design: Design, scorers: dict[Key, Scorer], tables: Tables) -> Iterator[Meat]:
    """For each group. `tables` is the first pass's, for all the groups."""
    model = design.model
    totals = two_way_totals(data, design, GroupResiduals(model, scorers), tables)
    of_pairs: dict[Key, Sums] = {}
    for shard in totals.pairs:
        for key, (_, group_tables) in shard.items():
            if (totals.pair_column,) in group_tables:
                add_triangles(of_pairs, [(key, meat_of_clusters(design, group_tables, totals.pair_column))])
    for key, (sums, group_tables) in totals.lone_rows.items():
        if sums.n:
            add_triangles(of_pairs, [(key, meat_of_rows(design, sums, group_tables))])
    for key, (_, group_tables) in totals.clusters.items():
        if key in scorers:
            first, second = (meat_of_clusters(design, group_tables, cluster) for cluster in model.clusters)
            counted_twice = of_pairs.get(key) or Sums.empty(len(first.scales))
            yield Meat(key, first + second - counted_twice, counted_twice)


class _SharedPairs:
    """The pairs of clusters that have several rows, as the levels of a further `column`.

    Each process numbers a column's levels in its own way, so what is sent between them has the first pass's codes.
    """

    def __init__(self, design: Design, tables: Tables) -> None:
        model = design.model
        self.column = max(model.labels) + 1
        self._clusters = model.clusters
        self._sent = model.keys if model.absorbed else (*model.keys, *model.categories)
        self.levels = {column: labels.levels for table in tables.values() for column, labels in table.labels.items()}
        self._positions: dict[int, Positions] = {}

        table = tables[tuple(sorted({*model.clusters, *model.keys}))]
        are_shared = table.counts > 1
        numbers = self._numbers(*(table.labels[column].codes[are_shared] for column in model.clusters))
        numbers.sort()
        numbers = numbers[np.diff(numbers, prepend=-1) > 0]  # A pair may be shared in each of several groups.
        self.count = len(numbers)
        self._in_order = np.append(numbers, np.iinfo(np.int64).max)  # A pair's code is its place here.
        self._grid: AnyInts | None = None  # each number's code, if that takes little more room than the pairs do
        cells = math.prod(len(self.levels[column]) for column in model.clusters)
        if cells <= _CELLS_FOR_A_PAIR * len(table.counts):
            self._grid = np.full(cells, _NOT_SHARED, np.int32)
            self._grid[numbers] = np.arange(self.count)

    def _numbers(self, first_codes: Ints, second_codes: Ints) -> Ints:
        return first_codes.astype(np.int64) * len(self.levels[self._clusters[1]]) + second_codes

    def _codes(self, batch: Batch[AnyVector], column: int) -> Ints:
        if column not in self._positions:
            self._positions[column] = Positions({text: code for code, text in enumerate(self.levels[column])})
        codes: Ints = self._positions[column].of(batch.labels[column])
        return codes

    def codes(self, batch: Batch[AnyVector]) -> AnyInts:
        """Each row's pair, or _NOT_SHARED."""
        numbers = self._numbers(*(self._codes(batch, column) for column in self._clusters))
        if self._grid is not None:
            return self._grid.take(numbers)
        codes = np.searchsorted(self._in_order, numbers)
        return np.where(self._in_order[codes] == numbers, codes, _NOT_SHARED)

    def to_send(self, batch: Batch[AnyVector], pair_codes: AnyInts) -> Batch[Limbs]:
        """The rows with the labels that the pairs' totals need, less the long lists of their levels."""
        labels = {column: Labels(self._codes(batch, column), []) for column in self._sent}
        vectors = {source: Limbs.like(vector) for source, vector in batch.vectors.items()}
        return Batch(pair_codes, vectors, labels | {self.column: Labels(pair_codes, [])})


class _PairTotals:
    """The shared pairs' total scores. They are kept in shards, as a table is copied when it is finished."""

    def __init__(self, design: Design, pairs: _SharedPairs) -> None:
        self._column = pairs.column
        self._plan = plan_for_clusters(design, [pairs.column])
        self._first_codes = range(0, pairs.count, _PAIRS_IN_A_SHARD)
        self._shards = [Accumulator(self._plan, unpacked) for _ in self._first_codes]
        self._levels = pairs.levels | {pairs.column: [""] * (1 + min(pairs.count, _PAIRS_IN_A_SHARD))}

    def add(self, batch: Batch[Limbs]) -> None:
        """Add rows that were sent, which are in the order of their pairs."""
        pair_codes = batch.labels[self._column].codes
        labels = {column: Labels(codes, self._levels[column]) for column, (codes, _) in batch.labels.items()}
        labels[self._column] = Labels(1 + pair_codes % _PAIRS_IN_A_SHARD, self._levels[self._column])
        batch = batch._replace(labels=labels)
        cuts = [*np.searchsorted(pair_codes, self._first_codes), len(pair_codes)]
        for shard, (start, stop) in zip(self._shards, pairwise(cuts)):
            if start < stop:
                shard.add(batch.take(slice(start, stop)))

    def shards(self) -> Iterator[SumsByGroup]:
        """This uses the totals up."""
        while self._shards:
            yield SumsByGroup(self._plan, [self._shards.pop().finish()])


class _Kept(NamedTuple):
    clusters: PartialSums  # each cluster's total scores, in both columns
    lone: PartialSums  # the products of the scores of the rows that share no pair


class _Sorter(Task[list[Batch[Limbs]]]):
    """Sums the scores by cluster and those of lone rows, and returns those of each block's other rows."""

    def __init__(self, design: Design, scorers: GroupResiduals, pairs: _SharedPairs) -> None:
        self._scored = partial(_scored, design, scorers)
        self._pairs = pairs
        self._clusters = Accumulator(plan_for_clusters(design, design.model.clusters), unpacked)
        self._lone = Accumulator(plan_for_rows(design), _with_squared_weights)
        self.cost = self._clusters.cost + self._lone.cost

    def take(self, rows: Rows) -> list[Batch[Limbs]]:
        shared = []
        for batch in rows.batches:
            scored = batch.apply(self._scored)
            self._clusters.add(scored)
            codes = self._pairs.codes(scored)
            if len(lone := np.flatnonzero(codes == _NOT_SHARED)):
                self._lone.add(scored.take(lone))
            if len(others := np.flatnonzero(codes != _NOT_SHARED)):
                others = others[np.argsort(codes[others])]
                shared.append(self._pairs.to_send(scored.take(others), codes[others]))
        return shared

    def finish(self) -> _Kept:
        return _Kept(self._clusters.finish(), self._lone.finish())


def _scored(design: Design, scorers: GroupResiduals, batch: Batch[AnyVector]) -> Batch[AnyVector]:
    return Batch(batch.lines, packed(*scores(design, scorers, 1, batch)), batch.labels)


def _with_squared_weights(batch: Batch[AnyVector]) -> tuple[list[AnyVector], AnyVector]:
    terms, weights = unpacked(batch)
    return terms, weights * weights if weights else None
