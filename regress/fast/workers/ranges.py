"""The middle of a large regular file, of which each process reads its own blocks.

The parent never sees those bytes. It only guesses, every few megabytes, a place at which a record starts. Any process
can then survey the *stretch* between two guesses: cut it into *spans* of whole records, as `cutting` would. A survey
that starts at a record and ends exactly at the next guess proves that guess, and only proven spans are run.

Where a survey falls short, as when a guess was within quotes, the middle ends. What follows it, which always includes
the end of the file, is read as a stream is.
"""

import math
import os
from collections.abc import Iterator
from typing import NamedTuple

from regress.core.errors import RegressError
from regress.reader.cutting import end_of_block
from regress.reader.source import changed, checksum, cut_short, unreadable

_BLOCKS_IN_A_STRETCH = 24
_WINDOW_BYTES = 1 << 15  # from which a guess is made


class Span(NamedTuple):
    """Where a block is in its file."""

    start: int
    stop: int
    crc: int | None = None  # of its bytes, where a second reading must find the same

    def read(self, descriptor: int) -> memoryview:
        data = _read(descriptor, self.start, self.stop)
        if self.crc is not None and checksum(data) != self.crc:
            raise changed()
        if len(data) < self.stop - self.start:
            raise cut_short()
        return memoryview(data)


class Stretch(NamedTuple):
    """The bytes between two guesses, and how to cut them."""

    start: int
    stop: int
    block_bytes: int
    separator: str
    wants_crcs: bool

    def survey(self, descriptor: int) -> list[Span]:
        """Return spans of about equal length from the start on, for as far as whole records go."""
        spans = []
        start = self.start
        while start < self.stop:
            remaining = self.stop - start
            length = remaining // math.ceil(remaining / self.block_bytes)
            data = _read(descriptor, start, start + length)
            end = end_of_block(data, self.separator)
            if not end:
                break
            spans.append(Span(start, start + end, checksum(memoryview(data)[:end]) if self.wants_crcs else None))
            start += end
        return spans


class Middle:
    """A piece that stands for the blocks of an open file from `start` on. Running it moves `reached` past them.

    With `twice`, the first reading leaves its `spans` for the later ones.
    """

    def __init__(
        self, descriptor: int, start: int, size: int, block_bytes: int, separator: str, *, twice: bool
    ) -> None:
        self.descriptor = descriptor
        self.start = self.reached = start
        self.spans: list[Span] = []
        self.is_surveyed = False
        self._size = size
        self._empty = Stretch(start, start, block_bytes, separator, wants_crcs=twice)

    def again(self, descriptor: int) -> "Middle":
        """Return the same blocks, in the file as it has been opened for a later reading."""
        later = Middle(descriptor, self.start, self._size, self._empty.block_bytes, self._empty.separator, twice=True)
        later.spans = self.spans
        later.is_surveyed = True
        return later

    def blocks_left(self) -> int:
        """Roughly."""
        return (self._size - self.reached) // self._empty.block_bytes

    def stretches(self) -> Iterator[Stretch]:
        step = _BLOCKS_IN_A_STRETCH * self._empty.block_bytes - min(_WINDOW_BYTES, self._empty.block_bytes)
        start = self.start
        while start < self._size:
            stop = self._guess(start, min(start + step, self._size))
            if stop == start:
                return
            yield self._empty._replace(start=start, stop=stop)
            start = stop

    def _guess(self, start: int, limit: int) -> int:
        """Return a place, up to the limit, at which a record probably starts; at worst, `start`."""
        for length in (_WINDOW_BYTES, self._empty.block_bytes):
            first = max(start, limit - length)
            window = _read(self.descriptor, first, limit)
            skipped = window.find(b"\n") + 1 if first > start else 0
            if end := end_of_block(window[skipped:], self._empty.separator):
                return first + skipped + end
        return start

    def accept(self, span: Span) -> Span:
        """Note a span that is proven, and return it as it is to be run. Only a later reading checks its bytes."""
        self.reached = span.stop
        if self.is_surveyed or span.crc is None:
            return span
        self.spans.append(span)
        return Span(span.start, span.stop)


def _read(descriptor: int, start: int, stop: int) -> bytes:
    try:
        return os.pread(descriptor, stop - start, start)
    except OSError as error:
        raise unreadable(error) from None


def surveyed(stretch: Stretch, descriptor: int) -> list[Span]:
    """Return the stretch's spans. One that cannot be read has none, and reading it as a stream will say why."""
    try:
        return stretch.survey(descriptor)
    except RegressError:
        return []
