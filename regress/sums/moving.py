"""The sums of each row's window: the last so many rows in its group.

Each row changes its group's sums by its own products, less those of the row that it pushes out of the window. Exact
sums subtract without drift, so the windows' sums are the running totals of those changes. For Σx in windows of two:

    x          3   5   4   9
    leaving    0   0   3   5
    change     3   5   1   4
    window     3   8   9   13
"""

from functools import reduce
from operator import mul
from typing import NamedTuple

import numpy as np

from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Ints
from regress.sums.levels import LevelSums
from regress.sums.triangle import CONSTANT, TOTAL_WEIGHT, Pair, pairs

_POSITION_BITS = 42  # No group has more rows, and that leaves enough of an int64 for the most groups allowed.
_LONGEST_WINDOW = 1 << 62  # A longer one is no different, and would overflow.


class WindowSums(NamedTuple):
    """The windows of some rows, sorted by group."""

    order: Ints  # the rows as they were given, in that order
    sums: LevelSums  # an entry for each window
    flags: Flags  # by kind and window: whether any of its rows has that flag


class MovingSums:
    """Windows of `size` rows, or with None of all the rows so far. Rows must come in their order.

    Groups are numbered from 0. A row's position is its place in its group, counted from 1.
    """

    def __init__(self, size: int | None) -> None:
        self._size = min(size, _LONGEST_WINDOW) if size else None
        self._row_counts: Ints = np.zeros(0, np.int64)  # by group
        self._totals: dict[Pair, Limbs] = {}  # of each group's latest window
        self._last_flagged: Ints | None = None  # by kind and group: the position of the last row with that flag
        self._held: list[Limbs] = []  # the vectors of the rows that are in those windows, sorted by group
        self._held_groups: Ints = np.zeros(0, np.int64)

    def add(self, groups: Ints, terms: list[Limbs], weights: Limbs | None, flags: Flags) -> WindowSums:
        """Return the windows that end at these rows. `flags` has a row for each kind, and a column for each row."""
        order = np.argsort(groups, kind="stable")
        groups = groups[order]
        vectors = [term.take(order) for term in terms[1:]]  # The constant needs none, and the weights come last.
        if weights:
            vectors.append(weights.take(order))

        self._make_room(int(groups[-1]) + 1)
        group_starts = np.searchsorted(groups, groups)  # for each row, the first of these that is in its group
        positions = self._row_counts[groups] + np.arange(1, len(groups) + 1) - group_starts
        np.add.at(self._row_counts, groups, 1)
        window_flags = self._window_flags(groups, flags[:, order], positions)
        leaving = self._leaving(groups, vectors, positions, self._size) if self._size else None

        sums = {}
        for pair in pairs(len(terms)):
            if pair == TOTAL_WEIGHT and not weights:
                continue
            changes = _product(vectors, pair, is_weighted=bool(weights))
            if leaving:
                changes -= _product(leaving, pair, is_weighted=bool(weights))
            sums[pair] = self._running_totals(pair, changes, groups, group_starts)
        counts = np.minimum(positions, self._size) if self._size else positions
        return WindowSums(order, LevelSums({}, counts, sums), window_flags)

    def _make_room(self, group_count: int) -> None:
        lacking = group_count - len(self._row_counts)
        if lacking > 0:
            more = max(lacking, len(self._row_counts) // 2)
            self._row_counts = np.pad(self._row_counts, (0, more))
            self._totals = {pair: Limbs.joined([total, Limbs.zeros(more)]) for pair, total in self._totals.items()}

    def _running_totals(self, pair: Pair, changes: Limbs, groups: Ints, group_starts: Ints) -> Limbs:
        """Return each row's group's total after that row's change, and keep the last for the next rows."""
        running = changes.cumulative()
        if group_starts[-1] > 0:  # There are several groups, so each must lose what those before it have added.
            running -= running.take(group_starts - 1).signed(group_starts > 0)
        before = self._totals.get(pair) or Limbs.zeros(len(self._row_counts))
        totals = (running + before.take(groups)).tightened()
        self._totals[pair] = before.added_at(groups, changes, len(groups)).tightened()
        return totals

    def _window_flags(self, groups: Ints, flags: Flags, positions: Ints) -> Flags:
        """A window has a flag if the last row that had it is recent enough."""
        if self._last_flagged is None:
            if not flags.any():
                return flags
            self._last_flagged = np.zeros((len(flags), 0), np.int64)
        new_groups = len(self._row_counts) - self._last_flagged.shape[1]
        self._last_flagged = np.pad(self._last_flagged, ((0, 0), (0, new_groups)))

        flagged = np.maximum(np.where(flags, positions, 0), self._last_flagged[:, groups])
        offsets = groups << _POSITION_BITS  # These make a running maximum start afresh in each group.
        last_flagged: Ints = np.maximum.accumulate(flagged + offsets, axis=1) - offsets
        for by_group, by_row in zip(self._last_flagged, last_flagged):
            np.maximum.at(by_group, groups, by_row)
        before_window = np.maximum(positions - self._size, 0) if self._size else 0
        return last_flagged > before_window

    def _leaving(self, groups: Ints, vectors: list[Limbs], positions: Ints, size: int) -> list[Limbs]:
        """Return the row that each pushes out of its window, or zeros; and hold the rows that are still in one.

        With the held rows and the new ones sorted together by group, a row pushes out the one `size` places before it.
        """
        all_groups = np.concatenate([self._held_groups, groups])
        if self._held:
            vectors = [Limbs.joined([held, new]) for held, new in zip(self._held, vectors)]
        order = np.argsort(all_groups, kind="stable")
        places_of_new = (order >= len(self._held_groups)).nonzero()[0]
        pushed_out = order.take(places_of_new - size, mode="clip")

        all_groups = all_groups[order]
        stays: Flags = np.ones(len(order), bool)
        stays[:-size] = all_groups[size:] != all_groups[:-size]
        self._held = [vector.take(order[stays]).tightened() for vector in vectors]
        self._held_groups = all_groups[stays]
        return [vector.take(pushed_out).signed(positions > size) for vector in vectors]


def _product(vectors: list[Limbs], pair: Pair, *, is_weighted: bool) -> Limbs:
    """Return each row's weighted product of two terms."""
    factors = [vectors[place - 1] for place in pair if place != CONSTANT]
    if is_weighted:
        factors.append(vectors[-1])
    return reduce(mul, factors)
