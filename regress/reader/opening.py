"""The first lines of a source, read ahead so that the layout can be found.

How many they are depends only on the text, and not on how a pipe delivers it, unless the source is live and pauses.
"""

from collections.abc import Iterator

from regress.core import limits
from regress.core.errors import Origin, RegressError
from regress.reader.layout.separator import declared
from regress.reader.records import is_comment, lines_of, refuse_nul, too_long
from regress.reader.source import PAUSE, Source, within_lines

# An opening has this many rows or bytes. Here a row is any line that is not blank or a comment.
ROWS = 1000
BYTES = 24_000
_LEAST_ROWS = 8  # however long they are, up to _MOST_BYTES
_MOST_BYTES = 100 * BYTES
_MOST_LINES = 200_000  # with comments
_FIRST_WINDOW = BYTES + (8 << 10)  # bytes, which leave room for line endings and some comments


class Opening:
    """The opening `lines` of a source, which has `rows` rows of `size` characters in them."""

    def __init__(self, source: Source, chunk_size: int, line_range: tuple[int, int | None]) -> None:
        first_line, last_line = line_range
        self.origin = Origin(source.name, first_line - 1)
        self.lines: list[str] = []
        self.rows = 0
        self.size = 0
        self.is_whole = False  # whether the lines are all that there is
        self.separator: str | None = None  # if the first line declares one

        self._chunk_size = chunk_size
        self._unread = source.chunks(chunk_size)
        if line_range != (1, None):
            self._unread = within_lines(self._unread, first_line, last_line)
        self._data = b""  # what has been read ahead
        self._line_lengths: list[int] = []  # in bytes, with their endings
        self._has_ended = False
        self._has_paused = False
        try:
            self._read_ahead()
            _refuse_json(self.lines)
        except RegressError as error:
            raise error.within(self.origin) from None
        if self.lines and (separator := declared(self.lines[0])):
            self.separator = separator
            self.lines[0] = ""

    def chunks(self, skipped_lines: int) -> Iterator[bytes]:
        """All the source's bytes after so many lines. This can be called only once."""
        data, self._data = self._data, b""
        for start in range(sum(self._line_lengths[:skipped_lines]), len(data), self._chunk_size):
            yield data[start : start + self._chunk_size]
        del data  # It need not stay in memory while the rest is read.
        if self._has_paused:
            yield PAUSE
        yield from self._unread

    def give_back(self, skipped_lines: int) -> int:
        """Forget what was read ahead after so many lines, and return how many bytes that was."""
        kept = sum(self._line_lengths[:skipped_lines])
        surplus = len(self._data) - kept
        self._data = self._data[:kept]
        return surplus

    def _read_ahead(self) -> None:
        """Look at a window of the first bytes, and double it until it holds enough lines."""
        window = _FIRST_WINDOW
        while True:
            self._read_beyond(window)
            is_all = self._has_ended and len(self._data) <= window
            lines = self._lines_in(window, is_all)
            self._keep_enough(lines[:_MOST_LINES])
            self.is_whole = is_all and len(self.lines) == len(lines)
            is_full = len(self.lines) < len(lines) or window > 2 * limits.LINE_BYTES
            if is_all or is_full or (self._has_paused and self._shows_a_table()):
                return
            self._has_paused = False
            if len(self._data) > window:
                window *= 2

    def _read_beyond(self, window: int) -> None:
        while len(self._data) <= window and not self._has_ended and not self._has_paused:
            chunk = next(self._unread, None)
            if chunk is None:
                self._has_ended = True
            elif chunk == PAUSE:
                self._has_paused = True
            else:
                self._data += chunk

    def _lines_in(self, window: int, is_all: bool) -> list[str]:
        """The lines that the window holds whole."""
        data = self._data[:window]
        raw_lines = data.splitlines(keepends=True)
        lines = lines_of(data)
        self._line_lengths = [len(raw) for raw in raw_lines]
        if b"\0" in data or window > limits.LINE_BYTES:
            for number, (raw, text) in enumerate(zip(raw_lines, lines), 1):
                refuse_nul(number, text)
                if len(raw.rstrip(b"\r\n")) > limits.LINE_BYTES:
                    raise too_long(number)
        if data and not is_all and not data.endswith((b"\n", b"\r")):
            lines.pop()
        return lines

    def _keep_enough(self, lines: list[str]) -> None:
        self.rows = self.size = 0
        for count, line in enumerate(lines):
            if is_enough(self.rows, self.size):
                self.lines = lines[:count]
                return
            if line.strip() and not is_comment(line):
                self.rows += 1
                self.size += len(line)
        self.lines = lines

    def _shows_a_table(self) -> bool:
        """Whether a live source has got past its heading, so that there is no need to wait for more."""
        return self.rows >= 2 and any(character.isdigit() for character in self.lines[-1])


def is_enough(rows: int, size: int) -> bool:
    """Whether so many rows, of so many characters in all, are enough to show a layout."""
    return rows >= ROWS or (size >= BYTES and rows >= _LEAST_ROWS) or (size >= _MOST_BYTES and rows > 1)


def _refuse_json(lines: list[str]) -> None:
    start = "".join(lines[:3])[:200]
    start = "".join(start.split())
    if start.startswith('{"format":"regress-sums"'):
        raise RegressError("these are sums, not a table; give --merge")
    if start.startswith(('{"', '[{"')):
        raise RegressError("this is JSON, not a table; put `mlr --ijson --ocsv cat` first")
