"""Cutting a stream of bytes into blocks of whole records, so that each block can be read by itself."""

from collections.abc import Iterator

from regress.core import limits
from regress.core.text import decode
from regress.reader.records import (
    BLANKS,
    closes_quotes_badly,
    ends_in_quotes,
    is_comment,
    lines_of,
    take_record,
    too_long,
)

_MOST_LINES_BACK = 16  # that are tried as a boundary, before a block is read from its start instead
_MOST_HELD_BYTES = 1 << 14  # of comments that are held back for the next block


def blocks(chunks: Iterator[bytes], separator: str) -> Iterator[memoryview]:
    """A block for about each chunk. An empty chunk, which is a live source's pause, gives a block even if empty."""
    longest = limits.LINE_BYTES + len(b"\r\n")
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        # Chunks are far shorter than the limit, so only the first record can be too long.
        if len(data) > longest and not whole_records(data[:longest], separator):
            raise too_long(1)
        end = end_of_block(data, separator)
        rest = data[end:]
        if end or not chunk:
            yield memoryview(data)[:end]
    if rest:
        yield memoryview(rest)


def end_of_block(data: bytes, separator: str) -> int:
    """How many of these bytes, which open with a record, make a block if more may follow them."""
    return _before_closing_comments(data, whole_records(data, separator), separator)


def whole_records(data: bytes, separator: str) -> int:
    r"""How many of these bytes, which open with a record, are whole records.

    >>> whole_records(b'1,2\n3,"a\nb', ",")
    4
    """
    last = len(data) - 1 if data.endswith(b"\r") else len(data)  # An LF may yet follow that CR.
    end = _line_start(data, last)
    if separator == BLANKS or data.rfind(b'"', 0, end) < 0:
        return end
    start = _known_boundary(data, end, separator)
    tail = data[start:end]
    lines = iter(lines_of(tail))
    whole_lines = 0
    for first in lines:
        taken, is_closed = take_record(first, lines, separator)
        if is_closed:
            whole_lines += len(taken)
    return start + sum(map(len, tail.splitlines(keepends=True)[:whole_lines]))


def _known_boundary(data: bytes, end: int, separator: str) -> int:
    """A place shortly before `end` at which a record must start, or else 0.

    Whether a line starts within quotes depends on all that is above it. So this goes back through the lines that have
    quotes, to one for which that does not matter.
    """
    start = end
    searched = data
    for _ in range(_MOST_LINES_BACK):
        quote = searched.rfind(b'"', 0, start)
        if quote < 0:
            return start
        below = start  # No quote lies between the line and this place.
        start = _line_start(data, quote)
        line = lines_of(data[start:below].splitlines(keepends=True)[0])[0]
        if not any(ends_in_quotes(line, separator, starts_in_quotes=within) for within in (False, True)):
            return below
        if closes_quotes_badly(line, separator):  # Were it within quotes, that would be an error wherever we cut.
            return start
        if searched is data:  # A doubled quote neither opens nor closes anything, so it need not be found.
            searched = data.replace(b'""', b"  ")
    return 0


def _before_closing_comments(data: bytes, end: int, separator: str) -> int:
    """Where to cut, given that whole records stop at `end`: before any short run of comments that closes them.

    Such comments may be the header of another table. The advice for that must not depend on where blocks end.
    """
    start = cut = end
    while start and len(data) - start < _MOST_HELD_BYTES:
        line_end = start - 2 if data.endswith(b"\r\n", 0, start) else start - 1
        start = _line_start(data, line_end)
        line = decode(data[start:line_end])
        if is_comment(line):
            cut = start
        elif line.strip():
            break
    if cut == end or len(data) - cut >= _MOST_HELD_BYTES:
        return end
    is_within_quotes = whole_records(data[: cut + 1], separator) < cut
    return end if is_within_quotes else cut


def _line_start(data: bytes, position: int) -> int:
    """The start of the line that this position is in."""
    after_lf = data.rfind(b"\n", 0, position) + 1
    after_cr = data.rfind(b"\r", after_lf, position) + 1
    return max(after_lf, after_cr)
