"""A block's bytes, and ways to read them at many places at once. Beyond either end lies junk, for callers to mask."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from regress.vectors.limbs import Ints

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
Flags = NDArray[np.bool_]

LF, CR, SPACE, QUOTE = b'\n\r "'


class Text:
    """Every line in it ends in LF or CRLF."""

    def __init__(self, data: bytes) -> None:
        ending = b"" if data.endswith(b"\n") else b"\n"
        length = len(data) + len(ending)
        self.data = bytearray().join([data, ending, bytes(64 - length % 64)])
        self.padded: Bytes = np.frombuffer(self.data, np.uint8)
        self.bytes = self.padded[:length]
        self._words: Words = self.padded.view("<u8")
        self.has_cr = b"\r" in data
        if self.has_cr and (alone := (self.bytes[:-1] == CR) & (self.bytes[1:] != LF)).any():
            self.bytes[:-1][alone] = LF

    def at(self, places: Ints) -> Bytes:
        return self.bytes.take(places, mode="wrap")  # so what comes before the first byte is a line end

    def words(self, places: Ints) -> Iterator[Words]:
        """The eight bytes from each place on, the first of them lowest; then the next eight, and so on.

        Joining two aligned words is quicker than NumPy's way of gathering an unaligned one.
        """
        index = places >> 3
        down = (places & 7).view(np.uint64)
        down <<= 3
        up = 64 - down
        word = self._words.take(index, mode="clip")
        while True:
            index += 1
            following = self._words.take(index, mode="clip")
            word >>= down
            word |= following << up  # NumPy shifts by 64 to 0
            yield word
            word = following

    def cells(self, starts: Ints, ends: Ints) -> list[bytes]:
        lengths = ends - starts
        if (longest := int(lengths.max(initial=0))) > 64:
            return [bytes(self.data[start:end]) for start, end in zip(starts.tolist(), ends.tolist())]
        offsets = range(0, longest or 1, 8)
        words = [
            word & FIRST_BYTES.take(lengths - offset, mode="clip") for offset, word in zip(offsets, self.words(starts))
        ]
        return np.stack(words, axis=1).view(f"S{8 * len(words)}").ravel().tolist()  # type: ignore[no-any-return]


FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)
