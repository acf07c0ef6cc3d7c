"""A hash table in NumPy, which numbers the distinct rows of words that it is shown.

It uses open addressing with linear probing, for all the rows at once: in each round every row still waiting looks at
one slot, and either finds itself there, claims the slot if it is empty, or moves on to the next.
"""

import numpy as np

from regress.core.ndarrays import AnyInts, Flags, Ints, Words

# An empty slot holds entry 0, whose first word is this. It matches no row, as no text starts with a NUL and no code is
# negative.
_EMPTY = 0
_NOBODY = 0xFF << 56

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio, as in Fibonacci hashing
_FIRST_SLOTS = 1 << 10
# The table grows when it has fewer than the first of these slots for each entry, and gets at least the second.
_FEWEST_SLOTS_EACH, _NEW_SLOTS_EACH = 3, 5


class Index:
    """Entries count from 1, and `size` is the next. Rows are padded with zeros, so they may come in any width.

    >>> index = Index()
    >>> index.find(np.array([[70], [70]], np.uint64)).tolist()
    [1, 1]
    >>> index.find(np.array([[70, 5], [70, 0]], np.uint64)).tolist()
    [2, 1]
    """

    def __init__(self) -> None:
        self.size = 1
        self._words: Words = np.full((1, 1), _NOBODY, np.uint64)  # by word, then by entry
        self._slots = np.zeros(_FIRST_SLOTS, np.int32)  # Each holds an entry. Their number is a power of two.

    def entries(self, start: int) -> Words:
        """Return the rows of the entries from this one on."""
        return np.ascontiguousarray(self._words[:, start : self.size].T)

    def find(self, rows: Words) -> Ints:
        """Return each row's entry, which is added if need be."""
        words = rows.T
        if len(words) > len(self._words):
            self._words = np.pad(self._words, ((0, len(words) - len(self._words)), (0, 0)))
        entries: Ints = self._slots.take(self._homes(words)).astype(np.int64)
        elsewhere = self._differ(entries, words).nonzero()[0]
        if len(elsewhere):
            entries[elsewhere] = self._probe(words[:, elsewhere])
        return entries

    def _probe(self, words: Words) -> Ints:
        """Return the entries of rows that were not found at the first look."""
        entries = np.empty(words.shape[1], np.int64)
        self.make_room(len(entries))
        waiting = np.arange(len(entries))
        slots = self._homes(words)
        while len(waiting):
            occupants = self._slots.take(slots)
            if not occupants.all():
                winners = self._claim(slots, (occupants == _EMPTY).nonzero()[0])
                self._add(slots[winners], words[:, winners])
                occupants = self._slots.take(slots)
            entries[waiting] = occupants
            others = self._differ(occupants, words).nonzero()[0]
            waiting = waiting[others]
            words = words[:, others]
            slots = self._following(slots[others])
        return entries

    def _add(self, slots: Ints, words: Words) -> None:
        end = self.size + len(slots)
        self._slots[slots] = np.arange(self.size, end)
        self._words[: len(words), self.size : end] = words
        self.size = end

    def _homes(self, words: Words) -> Ints:
        """Return the slot at which each row's search starts: the top bits of its hash.

        A product's top bits depend on all the bits below, and a shift brings those down again for the next product.
        """
        hashes = words[-1] * _GOLDEN
        for word in words[-2::-1]:  # Starting from the last word, padding leaves the hash at zero.
            hashes ^= hashes >> np.uint64(29)
            hashes += word
            hashes *= _GOLDEN
        hashes ^= hashes >> np.uint64(32)
        hashes *= _GOLDEN
        slot_bits = len(self._slots).bit_length() - 1
        hashes >>= np.uint64(64 - slot_bits)
        homes: Ints = hashes.view(np.int64)
        return homes

    def _following(self, slots: Ints) -> Ints:
        return (slots + 1) & (len(self._slots) - 1)

    def _differ(self, entries: AnyInts, words: Words) -> Flags:
        """Return whether each entry is other than the row beside it."""
        differ: Flags = self._words[0].take(entries) != words[0]
        for k in range(1, len(self._words)):
            differ |= self._words[k].take(entries) != (words[k] if k < len(words) else 0)
        return differ

    def _claim(self, slots: Ints, rows: Ints) -> Ints:
        """Of these rows, which each want an empty slot, return one for each slot. The caller must fill those slots.

        Each row writes its own mark in its slot, and the one whose mark is still there afterwards has won.
        """
        marks = -1 - rows
        self._slots[slots[rows]] = marks
        winners: Ints = rows[self._slots.take(slots[rows]) == marks]
        return winners

    def make_room(self, more: int) -> None:
        """Grow, if need be, so that this many more entries fit."""
        needed = self.size + more
        lacking = needed - self._words.shape[1]
        if lacking > 0:
            self._words = np.pad(self._words, ((0, 0), (0, max(lacking, self.size // 2))))
        if len(self._slots) < _FEWEST_SLOTS_EACH * needed:
            self._rehash(1 << (_NEW_SLOTS_EACH * needed).bit_length())

    def _rehash(self, slot_count: int) -> None:
        self._slots = np.zeros(slot_count, np.int32)
        entries = np.arange(1, self.size, dtype=np.int32)
        slots = self._homes(self._words[:, 1 : self.size])
        while len(entries):
            # The entries differ from each other, so each can be its own mark in claiming a slot.
            are_free = (self._slots.take(slots) == _EMPTY).nonzero()[0]
            self._slots[slots.take(are_free)] = entries.take(are_free)
            losers = (self._slots.take(slots) != entries).nonzero()[0]
            entries = entries.take(losers)
            slots = self._following(slots.take(losers))
