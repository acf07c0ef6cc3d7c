"""The sums of each row's last so many rows, in its group. Exact sums subtract without drift."""

from typing import Any

import numpy as np

from regress.core.limbs import Ints, Limbs
from regress.sums.levels import LevelSums
from regress.sums.triangle import Pair, pairs


class MovingSums:
    """With no `size`, of all the rows so far. Rows must come in their order."""

    def __init__(self, size: int | None) -> None:
        self._size = size
        self._seen = np.zeros(0, np.int64)  # by group
        self._totals: dict[Pair, Limbs] = {}  # likewise
        self._last_flagged: Any = None  # for each flag and group, the count at the last row that had it
        self._held: list[Limbs] = []  # the rows that are in some window, by group
        self._held_groups = np.zeros(0, np.int64)

    def add(self, groups: Ints, terms: list[Limbs], weights: Limbs | None, flags: Any) -> tuple[Ints, LevelSums, Any]:
        """The order that sorts these rows by group; and in that order, each one's entry and its window's flags."""
        order = np.argsort(groups, kind="stable")
        groups, vectors = (
            groups[order],
            [each.take(order) for each in (*terms[1:], weights) if each],
        )
        if (lacking := int(groups[-1]) + 1 - len(self._seen)) > 0:
            self._seen = np.pad(self._seen, (0, more := max(lacking, len(self._seen) // 2)))
            self._totals = {pair: Limbs.joined([each, _zeros(more)]) for pair, each in self._totals.items()}
        firsts = np.searchsorted(groups, groups)
        counts = self._seen[groups] + np.arange(1, len(groups) + 1) - firsts
        flags = self._flagged(groups, flags[:, order], counts)
        leaving = self._leaving(groups, vectors, counts) if self._size else None
        np.add.at(self._seen, groups, 1)
        sums = {}
        for pair in (pair for pair in pairs(len(terms)) if weights or pair != (0, 0)):
            change = _product(vectors, pair, bool(weights))
            change = change - _product(leaving, pair, bool(weights)) if leaving else change
            running, before = change.cumulative(), self._totals.get(pair) or _zeros(len(self._seen))
            if firsts[-1]:
                running -= running.take(firsts - 1).signed(firsts > 0)
            sums[pair] = (running + before.take(groups)).tightened()
            self._totals[pair] = before.added_at(groups, change, len(groups)).tightened()
        return order, LevelSums({}, np.minimum(counts, self._size) if self._size else counts, sums), flags

    def _flagged(self, groups: Ints, flags: Any, counts: Ints) -> Any:
        if self._last_flagged is None:
            if not flags.any():
                return flags
            self._last_flagged = np.zeros((len(flags), 0), np.int64)
        self._last_flagged = np.pad(self._last_flagged, ((0, 0), (0, len(self._seen) - self._last_flagged.shape[1])))
        apart = groups << 42  # so that a running maximum starts afresh in each group
        last = np.maximum.accumulate(np.maximum(flags * counts, self._last_flagged[:, groups]) + apart, axis=1) - apart
        for kept, own in zip(self._last_flagged, last):
            np.maximum.at(kept, groups, own)
        return last > np.maximum(counts - self._size, 0) if self._size else last > 0

    def _leaving(self, groups: Ints, vectors: list[Limbs], counts: Ints) -> list[Limbs]:
        """For each row, the one that it pushes out of its window, or zeros."""
        size, every = min(self._size or 0, 1 << 62), np.concatenate([self._held_groups, groups])
        joined = [Limbs.joined(pair) for pair in zip(self._held, vectors)] if self._held else vectors
        order = np.argsort(every, kind="stable")
        pushed = order.take((order >= len(self._held_groups)).nonzero()[0] - size, mode="clip")
        every = every[order]
        stays: Any = np.ones(len(every), bool)
        stays[:-size] = every[size:] != every[:-size]
        self._held, self._held_groups = [each.take(order[stays]).tightened() for each in joined], every[stays]
        return [each.take(pushed).signed(counts > size) for each in joined]


def _zeros(length: int) -> Limbs:
    return Limbs.of(np.zeros(length, np.int64), 0)


def _product(vectors: list[Limbs], pair: Pair, is_weighted: bool) -> Limbs:
    first, *others = [vectors[place - 1] for place in pair if place] + vectors[-1:] * is_weighted
    for other in others:
        first *= other
    return first
