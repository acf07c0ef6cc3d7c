"""A block's bytes, and ways to read them at many places at once.

A place is an index into the block. A word is eight bytes read as one little-endian number, so that the first byte is
the lowest. A window is a run of words.
"""

import functools
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from regress.core.limbs import Ints

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
Flags = NDArray[np.bool_]

LF, CR, TAB, SPACE, QUOTE, HASH = b'\n\r\t "#'
BYTE_ORDER_MARK = "\ufeff".encode()
WIDEST = 128  # bytes in a window


class Text:
    """A copy of a block in which every line ends in LF or CRLF, with room for a window to overhang either end."""

    def __init__(self, block: memoryview) -> None:
        ending = b"" if block[-1] == LF else b"\n"
        self.length = len(block) + len(ending)
        before = b"\n" * WIDEST
        after = b" " * (2 * WIDEST - self.length % 8)  # This makes the whole a number of words.
        self._padded = bytearray().join([before, block, ending, after])
        self._all: Bytes = np.frombuffer(self._padded, np.uint8)
        self.view = memoryview(self._padded)[WIDEST : WIDEST + self.length]
        # Spaces lengthen this to a multiple of 64, so that a flag for each byte packs into whole words.
        self.bytes: Bytes = self._all[WIDEST:][: self.length + 64 - self.length % 64]
        self.newlines: Flags = self.bytes == LF
        self.has_cr = self.holds(CR)
        if self.has_cr:
            self._replace_lone_crs()

    def _replace_lone_crs(self) -> None:
        is_lone_cr = self.bytes[:-1] == CR
        np.greater(is_lone_cr, self.newlines[1:], out=is_lone_cr)  # On flags, `a > b` is `a & ~b` in one step.
        if is_lone_cr.any():
            self.bytes[:-1][is_lone_cr] = LF
            self.newlines[:-1][is_lone_cr] = True

    def holds(self, byte: int) -> bool:
        """Whether this byte is anywhere in the block. It costs far less than any operation on an array."""
        return self._padded.find(byte, WIDEST, WIDEST + self.length) >= 0

    def at(self, places: Ints, offset: int = 0) -> Bytes:
        """The byte at `offset` from each place."""
        return self._all[WIDEST + offset :].take(places)

    def word(self, places: Ints, offset: int = 0) -> Words:
        """The eight bytes from `offset` on at each place."""
        return self.words_from(places, offset, 1)[0]

    def words_from(self, places: Ints, offset: int, count: int) -> list[Words]:
        """The eight bytes from `offset` on at each place, then the next eight, and so on: `count` arrays in all."""
        if count <= 0:
            return []
        if count > 2:
            return list(self._windows(places, offset, count).T.copy())
        # NumPy gathers aligned words seven times as fast as others, so each word is made from two of those.
        aligned = self._all.view("<u8")[(WIDEST + offset) // 8 :]
        if offset % 8:
            places = places + offset % 8
        first_words = places >> 3
        bits_before = (places.astype(np.uint8) & 7) * np.uint8(8)
        down = bits_before.astype(np.uint64)
        up = (64 - bits_before).astype(np.uint64)
        words = [aligned[step:].take(first_words) for step in range(count + 1)]
        for word, following in pairwise(words):
            word >>= down
            word |= following << up
        return words[:-1]

    def _windows(self, places: Ints, offset: int, count: int) -> Words:
        """A row of `count` words for each place."""
        overlapping = np.ndarray(
            shape=self.length + 1, dtype=f"V{8 * count}", buffer=self._padded, offset=WIDEST + offset, strides=(1,)
        )
        words: Words = overlapping[places].view("<u8")
        return words.reshape(len(places), count)

    def cells(self, starts: Ints, ends: Ints) -> list[bytes]:
        """The bytes from each start to its end."""
        if (ends - starts).max(initial=0) > WIDEST:
            return [bytes(self.view[start:end]) for start, end in zip(starts.tolist(), ends.tolist())]
        return as_cells(self.words(starts, ends))

    def words(self, starts: Ints, ends: Ints) -> Words:
        """A row for each cell: its bytes, or as many of them as a window holds, followed by zeros."""
        lengths = ends - starts
        longest = min(int(lengths.max(initial=1)), WIDEST)
        count = (longest + 7) // 8
        words = self.word(starts).reshape(-1, 1) if count == 1 else self._windows(starts, 0, count)
        words &= first_bytes(8 * count).take(lengths, axis=0, mode="clip")
        return words


def as_cells(words: Words) -> list[bytes]:
    """The bytes of each row of `Text.words`, less the zeros that follow them."""
    cells: list[bytes] = words.view(f"S{8 * words.shape[1]}").ravel().tolist()
    return cells


@functools.cache
def first_bytes(width: int) -> Words:
    """A table whose row n masks the first n bytes of a window of this width."""
    return (np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)).view("<u8")


def places_of(flags: Flags) -> Ints:
    """The same as `np.flatnonzero`, for flags as long as `Text.bytes`.

    That looks at each flag. Where flags are sparse, and no group of 8 or 4 has two that are set, this looks at each
    group instead. A group read as a number is then 256 ** k, if its flag k is set, and one less has 8 * k bits set.
    """
    count = np.count_nonzero(flags)
    for group_size, log_size in ((8, 3), (4, 2)):
        if count * (group_size + 2) >= len(flags):
            continue
        groups = flags.view(f"<u{group_size}")
        is_hit = groups != 0
        if np.count_nonzero(is_hit) == count:
            places: Ints = is_hit.nonzero()[0]
            bits_below = groups.take(places, mode="clip")
            bits_below -= 1
            places <<= log_size
            places += (np.bitwise_count(bits_below) >> 3).astype(np.int64)
            return places
    return flags.nonzero()[0]
