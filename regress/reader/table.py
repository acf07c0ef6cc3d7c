"""A table in one or more sources: its layout, then its data in blocks of whole records."""

from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

from regress.core import limits
from regress.core.errors import RegressError, listed
from regress.reader.detect import detect
from regress.reader.layout import Hints, Layout, folded, is_rearranged
from regress.reader.records import is_comment, lines_of, refuse_nul, too_long, whole_records
from regress.reader.source import Source

CHUNK_BYTES = 768 << 10  # a block is about this long: it fits the cache, yet repays the calls into NumPy
_OPENING_LINES = 200_000
_OPENING_BYTES = 32 << 10  # doubled until it holds these rows:
_OPENING_ROWS = 8
NOTHING = memoryview(b"")


class Block(NamedTuple):
    data: memoryview
    source: str = ""
    lines_before: int | None = None  # None where it goes on from the block before


class Table:
    def __init__(self, sources: list[Source], hints: Hints, chunk: int = CHUNK_BYTES) -> None:
        self.size = sum(source.size() for source in sources)
        self._sources = sources
        self._hints = hints
        self.chunk = chunk  # a change holds from the next reading on
        self.layout: Layout | None = None  # stays None if there is no data
        self._unread: Iterator[Block | None] | None = self._read()
        next(self._unread, None)

    def blocks(self) -> Iterator[Block]:
        """Read the data. Only sources opened with `twice` can be read again."""
        blocks, self._unread = self._unread or self._read(), None
        return filter(None, blocks)

    def _read(self) -> Iterator[Block | None]:
        """Yields None, once, as soon as the layout is known."""
        layout, heading = None, list[str]()  # a header may come in a file of its own
        for source in self._sources:
            chunks = source.chunks(self.chunk)
            try:
                opening, lines, lengths, is_all = _opening(chunks)
                if layout:
                    start = self._start_of_more(layout, lines)
                elif layout := self._detect(heading, lines, is_all):
                    self.layout, start = layout, max(0, layout.start - len(heading))
                    yield None
                elif is_all:
                    heading = lines or heading
                    continue
                else:
                    raise RegressError("no data in the opening lines")
            except RegressError as error:
                raise error.move(source.name, 0) from None
            skipped = sum(lengths[:start])
            yield Block(NOTHING, source.name, start)
            rest = (opening[i : i + self.chunk] for i in range(skipped, len(opening), self.chunk))
            for data in _cut(chain(rest, chunks), layout.separator):
                yield Block(data, source.name)

    def _detect(self, heading: list[str], lines: list[str], is_all: bool) -> Layout | None:
        hints = self._hints._replace(whole=self._hints.whole and is_all and len(self._sources) == 1)
        layout = detect(lines, hints)
        return detect(heading + lines, hints) if layout and heading else layout

    def _start_of_more(self, first: Layout, lines: list[str]) -> int:
        """The lines above the data in a later file, whose columns must be the first file's."""
        layout = detect(lines, self._hints._replace(separator=first.separator))
        if layout and layout.names and first.names and _differ(layout, first):
            theirs, ours = listed(list(layout.names)), listed(list(first.names))
            raise RegressError(f"its columns are {theirs}, but the first file's are {ours}")
        return layout.start if layout else 0


def _differ(layout: Layout, other: Layout) -> bool:
    if is_comment(layout.header) or is_comment(other.header):  # it may be a remark that has the table's width by chance
        return is_rearranged(layout.names, other.names)
    return [*map(folded, layout.names)] != [*map(folded, other.names)]


def _opening(chunks: Iterator[bytes]) -> tuple[bytes, list[str], list[int], bool]:
    """The bytes read; the first whole lines, with data if any is within reach; their sizes; whether that is all."""
    data, size = b"", _OPENING_BYTES
    while True:
        while len(data) <= size and (chunk := next(chunks, b"")):
            data += chunk
        raw = data[:size].splitlines(keepends=True)
        lines = lines_of(data[:size])[:_OPENING_LINES]
        if b"\0" in data[:size] or size > limits.LINE_BYTES:
            for number, (line, text) in enumerate(zip(raw, lines), 1):
                refuse_nul(number, text)
                if len(line.rstrip(b"\r\n")) > limits.LINE_BYTES:
                    raise too_long(number)
        if len(data) > size and len(lines) == len(raw):
            lines.pop()  # it is unfinished
        filled = sum(bool(line) and not is_comment(line) for line in lines[-200:])
        if len(data) <= size or filled >= _OPENING_ROWS or len(raw) > _OPENING_LINES or size > 2 * limits.LINE_BYTES:
            return data, lines, list(map(len, raw)), len(lines) == len(raw) and len(data) <= size
        size *= 2


def _cut(chunks: Iterator[bytes], separator: str) -> Iterator[memoryview]:
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        # Chunks are far shorter than the limit, so only the first record can be too long.
        if len(data) > limits.LINE_BYTES + 2 and not whole_records(data[: limits.LINE_BYTES + 2], separator):
            raise too_long(1)
        end = whole_records(data, separator)
        rest = data[end:]
        if end:
            yield memoryview(data)[:end]
    if rest:
        yield memoryview(rest)
