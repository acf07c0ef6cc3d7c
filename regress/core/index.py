"""A hash table in NumPy, which numbers the distinct rows of words that it is shown."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.uint64]

_NOBODY = 0xFF << 56  # no text starts with a NUL, and no code is negative
_SPREAD = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio


class Index:
    """Entries count from 1. Rows are padded with zeros, so they may come in any width."""

    def __init__(self) -> None:
        self.size = 1
        self._words: Words = np.full((1, 1), _NOBODY, np.uint64)  # by word, then by entry
        self._slots = np.zeros(1 << 10, np.int32)

    def entries(self, start: int) -> Words:
        return np.ascontiguousarray(self._words[:, start : self.size].T)

    def find(self, rows: Words) -> NDArray[np.int64]:
        """Each row's entry, which is added if need be."""
        if (lacking := rows.shape[1] - len(self._words)) > 0:
            self._words = np.pad(self._words, ((0, lacking), (0, 0)))
        words = rows.T
        found: NDArray[np.int64] = self._slots.take(self._home(words)).astype(np.int64)
        waiting = self._differ(found, words).nonzero()[0]
        if len(waiting):
            self._make_room(len(waiting))
            words = words[:, waiting]
            places = self._home(words)
        while len(waiting):
            there = self._slots.take(places)
            if not there.all():
                winners = self._claim(places, (there == 0).nonzero()[0])
                self._slots[places[winners]] = np.arange(self.size, self.size + len(winners))
                self._words[: len(words), self.size : self.size + len(winners)] = words[:, winners]
                self.size += len(winners)
                there = self._slots.take(places)
            found[waiting] = there
            others = self._differ(there, words).nonzero()[0]
            waiting, words, places = waiting[others], words[:, others], (places[others] + 1) % len(self._slots)
        return found

    def _home(self, words: Words) -> Any:
        mixed = words[-1] * _SPREAD
        for word in words[-2::-1]:  # from the last, so that padding changes nothing
            mixed ^= mixed >> np.uint64(29)
            mixed += word
            mixed *= _SPREAD
        mixed ^= mixed >> np.uint64(32)
        mixed *= _SPREAD
        mixed >>= np.uint64(65 - len(self._slots).bit_length())
        return mixed.view(np.int64)

    def _differ(self, entries: Any, words: Words) -> Any:
        differ = self._words[0].take(entries) != words[0]
        for k in range(1, len(self._words)):
            differ |= self._words[k].take(entries) != (words[k] if k < len(words) else 0)
        return differ

    def _claim(self, places: Any, rows: Any) -> Any:
        """Of the rows that want the same slot, one gets it."""
        self._slots[places[rows]] = -1 - rows
        return rows[self._slots.take(places[rows]) == -1 - rows]

    def _make_room(self, more: int) -> None:
        if (lacking := self.size + more - self._words.shape[1]) > 0:
            self._words = np.pad(self._words, ((0, 0), (0, max(lacking, self.size // 2))))
        if 3 * (self.size + more) <= len(self._slots):
            return
        self._slots = np.zeros(1 << (5 * (self.size + more)).bit_length(), np.int32)
        entries = np.arange(1, self.size)
        places = self._home(self._words[:, 1 : self.size])
        while len(entries):
            winners = self._claim(places, (self._slots.take(places) == 0).nonzero()[0])
            self._slots[places[winners]] = entries[winners]
            entries, places = np.delete(entries, winners), (np.delete(places, winners) + 1) % len(self._slots)
