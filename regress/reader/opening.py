"""The first lines of a source, read ahead so that the layout can be found."""

from collections.abc import Iterator
from itertools import chain

from regress.core import limits
from regress.core.errors import Origin, RegressError
from regress.reader.layout.separator import declared
from regress.reader.records import is_comment, lines_of, refuse_nul, too_long
from regress.reader.source import Source, within_lines

ROWS, BYTES = 1000, 24_000  # how much is looked at, not counting comments
_LEAST_ROWS = 8
_MOST_LINES = 200_000


class Opening:
    def __init__(self, source: Source, chunk: int, span: tuple[int, int | None]) -> None:
        self.origin = Origin(source.name, span[0] - 1)
        self._chunk = chunk
        self._rest = source.chunks(chunk) if span == (1, None) else within_lines(source.chunks(chunk), *span)
        self._data = b""
        self._has_paused = False
        self.rows = self.size = 0
        try:
            self._read_ahead()
            _refuse_json(self.lines)
        except RegressError as error:
            raise error.within(self.origin) from None
        self.separator = declared(self.lines[0]) if self.lines else None
        self.lines[:1] = [""] if self.separator else self.lines[:1]

    def _read_ahead(self) -> None:
        """Sets `lines`, and `is_whole` if they are all that there is."""
        size, has_ended = BYTES + (8 << 10), False
        while True:
            while len(self._data) <= size and not has_ended and not self._has_paused:
                chunk = next(self._rest, None)
                self._data += chunk or b""
                has_ended, self._has_paused = chunk is None, chunk == b""
            is_all = has_ended and len(self._data) <= size
            raw = self._data[:size].splitlines(keepends=True)
            lines = lines_of(self._data[:size])
            if b"\0" in self._data[:size] or size > limits.LINE_BYTES:
                for number, (line, text) in enumerate(zip(raw, lines), 1):
                    refuse_nul(number, text)
                    if len(line.rstrip(b"\r\n")) > limits.LINE_BYTES:
                        raise too_long(number)
            if not is_all and raw and not raw[-1].endswith((b"\n", b"\r")):
                lines.pop()
            self.lines, self._lengths = self._enough(lines[:_MOST_LINES]), [*map(len, raw)]
            self.is_whole = is_all and len(self.lines) == len(raw)
            is_full = len(self.lines) < len(lines) or size > 2 * limits.LINE_BYTES
            if is_all or is_full or (self._has_paused and self.rows >= 2 and any(map(str.isdigit, self.lines[-1]))):
                return
            size, self._has_paused = size * (1 + (len(self._data) > size)), False

    def _enough(self, lines: list[str]) -> list[str]:
        self.rows = self.size = 0
        for count, line in enumerate(lines):
            if is_enough(self.rows, self.size):
                return lines[:count]
            if line.strip() and not is_comment(line):
                self.rows, self.size = self.rows + 1, self.size + len(line)
        return lines

    def chunks(self, lines: int) -> Iterator[bytes]:
        """All the source's bytes after so many lines."""
        data, step, self._data = self._data, self._chunk, b""
        held = (data[i : i + step] for i in range(sum(self._lengths[:lines]), len(data), step))
        return chain(held, [b""] * self._has_paused, self._rest)


def is_enough(rows: int, size: int) -> bool:
    return rows >= ROWS or (size >= BYTES and rows >= _LEAST_ROWS) or (size >= 100 * BYTES and rows > 1)


def _refuse_json(lines: list[str]) -> None:
    start = "".join("".join(lines[:3])[:200].split())
    if start.startswith('{"format":"regress-sums"'):
        raise RegressError("these are sums, not a table; give --merge")
    if start.startswith(('{"', '[{"')):
        raise RegressError("this is JSON, not a table; put `mlr --ijson --ocsv cat` first")
