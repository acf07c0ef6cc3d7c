"""Records whose values may read well, but which the row reader may yet find to be no plain rows.

Each search finds at least the records that the row reader would set aside or remark on, and leaves the verdict to it.
Each begins with a test that costs next to nothing, and that an ordinary block fails.
"""

from collections.abc import Iterator

import numpy as np

from regress.core.limbs import Ints
from regress.core.text import encode
from regress.fast.blocks.fields import Fields
from regress.fast.blocks.text import BYTE_ORDER_MARK, HASH, LF, QUOTE, SPACE, Flags, Text, places_of
from regress.reader.layout import Layout
from regress.reader.rows import RowReader

_COLON = ord(":")
_LOWER_CASE = 0x2020202020  # the bit in each of five bytes that makes a letter lower case
_TOTAL = int.from_bytes(b"total", "little")
_NO_BREAK_SPACE = int.from_bytes("\xa0".encode(), "little")


def _bytes_or_blank(chosen: bytes) -> Flags:
    """A flag for each of the 256 bytes, set for these and for blanks."""
    return np.array([byte <= SPACE or byte in chosen for byte in range(256)])


_MAY_START_COMMENT = _bytes_or_blank(bytes([HASH, BYTE_ORDER_MARK[0]]))
_MAY_END_TOTAL = _bytes_or_blank(b'lLsS:"\xa0')


def not_rows(text: Text, fields: Fields, rows: RowReader) -> Iterator[Ints | Flags]:
    """Indexes into `fields.lines`, a set for each kind of record."""
    if text.holds(HASH) or text.holds(BYTE_ORDER_MARK[0]):
        yield _comments(text, fields)
    for line in rows.lookalikes:
        yield _starting_with(text, fields, encode(line.partition("\n")[0])[:8])
    if any(map(text.holds, b"tT:")):
        for column in rows.label_columns:
            if column < rows.layout.span:
                yield _totals(text, fields, column + int(rows.layout.border))
    if fields.has_joined_lines:
        yield _holding_quoted_rows(text, fields, rows.layout)


def _comments(text: Text, fields: Fields) -> Flags:
    """The records that start with #, or with a byte-order mark, which is no part of their first cell."""
    starts, ends = fields.raw([0])
    starts = fields.past_padding(starts, ends, 1)
    return _MAY_START_COMMENT.take(text.at(starts)) & (starts < ends)


def _starting_with(text: Text, fields: Fields, start: bytes) -> Flags:
    """The records that start with these bytes, of which there are at most eight."""
    mask = np.uint64((1 << 8 * len(start)) - 1)
    matches: Flags = text.word(fields.line_starts()) & mask == int.from_bytes(start, "little")
    return matches


def _totals(text: Text, fields: Fields, column: int) -> Ints:
    """The records whose cell in this column ends in `total` or `totals`, in a colon, or in padding that hides those."""
    starts, ends = fields.raw([column])
    last_bytes = text.at(ends, -1)
    if ((last_bytes <= SPACE) | (last_bytes == QUOTE)).any():
        starts, ends = fields.bare([column])
        last_bytes = text.at(ends, -1)
    rows = _MAY_END_TOTAL.take(last_bytes).nonzero()[0]
    if not len(rows):
        return rows
    starts, ends, last_bytes = starts[rows], ends[rows], last_bytes[rows]
    last_eight = text.word(ends, -8)
    is_suspect = (last_bytes == _COLON) | (last_bytes <= SPACE) | (last_eight >> 48 == _NO_BREAK_SPACE)
    last_five = last_eight >> 24
    five_before_last = (last_eight << 8) >> 24
    is_suspect |= ((last_five | _LOWER_CASE) == _TOTAL) | ((five_before_last | _LOWER_CASE) == _TOTAL)
    return rows.compress(is_suspect & (starts < ends))


def _holding_quoted_rows(text: Text, fields: Fields, layout: Layout) -> Flags:
    """The records in which two or more lines have a row's number of separators, counting those within quotes."""
    line_ends = places_of(text.bytes == LF)
    separators = places_of(text.bytes == ord(layout.separator))
    cell_counts = np.diff(np.searchsorted(separators, line_ends), prepend=0) + 1
    is_row_wide = (cell_counts >= layout.cell_counts.start) & (cell_counts < layout.cell_counts.stop)
    rows_by_record = np.diff(np.searchsorted(line_ends[is_row_wide], fields.line_ends, "right"), prepend=0)
    holds_rows: Flags = rows_by_record[fields.lines] > 1
    return holds_rows
