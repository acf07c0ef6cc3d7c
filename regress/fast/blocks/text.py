"""A block's bytes, and ways to read them at many places at once."""

import functools
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from regress.core.limbs import Ints

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
Flags = NDArray[np.bool_]

LF, CR, SPACE, QUOTE = b'\n\r "'
WIDEST = 128  # window


class Text:
    """Every line in it ends in LF or CRLF, and it has room for a window to overhang either end."""

    def __init__(self, block: memoryview) -> None:
        ending = b"" if block[-1] == LF else b"\n"
        length = len(block) + len(ending)
        self._padded = bytearray().join([b"\n" * WIDEST, block, ending, b" " * (2 * WIDEST - length % 8)])
        self.view = memoryview(self._padded)[WIDEST : WIDEST + length]
        self.length = length
        self._all: Bytes = np.frombuffer(self._padded, np.uint8)
        # A whole number of 64-bit words of flags. What lies beyond `length` is spaces.
        self.bytes: Bytes = self._all[WIDEST:][: length + 64 - length % 64]
        self.newlines: Flags = self.bytes == LF
        self.has_cr = self.holds(CR)
        if self.has_cr:
            alone = self.bytes[:-1] == CR
            if np.greater(alone, self.newlines[1:], out=alone).any():
                self.bytes[:-1][alone], self.newlines[:-1][alone] = LF, True

    def holds(self, byte: int) -> bool:
        return self._padded.find(byte, WIDEST, WIDEST + self.length) >= 0

    def at(self, places: Ints, offset: int = 0) -> Bytes:
        return self._all[WIDEST + offset :].take(places)

    def word(self, places: Ints, offset: int = 0) -> Words:
        return self.words_from(places, offset, 1)[0]

    def words_from(self, places: Ints, offset: int, count: int) -> list[Words]:
        """The eight bytes from `offset` on at each place, then the next eight, and so on. The first is the lowest."""
        if count not in (1, 2):
            return [*self._windows(places, offset, count).T.copy()] if count > 0 else []
        # NumPy gathers aligned words seven times as fast as others, so each is made from two of those.
        aligned = self._all.view("<u8")[(WIDEST + offset) // 8 :]
        places = places + offset % 8 if offset % 8 else places
        index, down = places >> 3, (places.astype(np.uint8) & 7) * np.uint8(8)
        down, up = down.astype(np.uint64), (64 - down).astype(np.uint64)
        words = [aligned[k:].take(index) for k in range(count + 1)]
        for word, following in pairwise(words):
            word >>= down
            word |= following << up
        return words[:-1]

    def _windows(self, places: Ints, offset: int, count: int) -> Words:
        every = np.ndarray(self.length + 1, f"V{8 * count}", self._padded, WIDEST + offset, (1,))
        words: Words = every[places].view("<u8")
        return words.reshape(len(places), count)

    def cells(self, starts: Ints, ends: Ints) -> list[bytes]:
        if (ends - starts).max(initial=0) > WIDEST:
            return [bytes(self.view[start:end]) for start, end in zip(starts.tolist(), ends.tolist())]
        return as_cells(self.words(starts, ends))

    def words(self, starts: Ints, ends: Ints) -> Words:
        """Each cell, or as much of it as a window holds, followed by zeros."""
        lengths = ends - starts
        width = min(-(-int(lengths.max(initial=1)) // 8) * 8, WIDEST)
        words = self.word(starts).reshape(-1, 1) if width == 8 else self._windows(starts, 0, width // 8)
        words &= first_bytes(width).take(lengths, axis=0, mode="clip")
        return words


def as_cells(words: Words) -> list[bytes]:
    cells: list[bytes] = words.view(f"S{8 * words.shape[1]}").ravel().tolist()
    return cells


@functools.cache
def first_bytes(width: int) -> Words:
    """Row n masks the first n bytes of a window."""
    return (np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)).view("<u8")


def places_of(flags: Flags) -> Ints:
    """As flatnonzero, which looks at each byte; but where no 8 (or 4) bytes hold two flags, at one word at a time."""
    count = np.count_nonzero(flags)
    for size, shift in ((8, 3), (4, 2)):
        words = flags.view(f"<u{size}")
        if count * (size + 2) < len(flags) and np.count_nonzero(hit := words != 0) == count:
            places: Ints = hit.nonzero()[0]
            below = words.take(places, mode="clip")
            below -= 1
            places <<= shift
            places += (np.bitwise_count(below) >> 3).astype(np.int64)
            return places
    return flags.nonzero()[0]
