"""Records whose values may read well, but which the row reader may yet find to be no plain rows.

Each search finds at least the records that the row reader would set aside or remark on, and leaves the verdict to it.
A block of nothing but numbers needs none of them.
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
_BLANKS_PASSED = 4  # at the end of a quoted label, such as a line break. Any more are left to the row reader
_LOWER_CASE = 0x20  # the bit that makes a letter lower case
_NO_BREAK_SPACE = "\xa0".encode()


def not_rows(text: Text, fields: Fields, rows: RowReader, numeric: set[int]) -> Iterator[Ints | Flags]:
    """Indexes into `fields.lines`, a set for each kind of record. Each cell of the `numeric` columns is a number."""
    if 0 not in numeric and (text.holds(HASH) or text.holds(BYTE_ORDER_MARK[0])):
        yield _comments(text, fields)
    for start in rows.lookalike_starts():
        yield _starting_with(text, fields, encode(start)[:8])
    for column in rows.label_columns:
        if column not in numeric and column < rows.layout.span:
            yield _totals(text, fields, column + int(rows.layout.border))
    if fields.has_joined_lines and _may_hold_rows(text, fields, rows.layout):
        yield _holding_quoted_rows(text, fields, rows.layout)


def _comments(text: Text, fields: Fields) -> Flags:
    """The records that start with #, with a byte-order mark that is no part of a cell, or with blanks that hide one."""
    starts, ends = fields.raw([0])
    starts = fields.past_padding(starts, ends, 1)
    first = text.at(starts)
    is_suspect: Flags = (first == HASH) | (first == BYTE_ORDER_MARK[0]) | (first <= SPACE)
    return is_suspect & (starts < ends)


def _starting_with(text: Text, fields: Fields, start: bytes) -> Flags:
    """The records that start with these bytes, of which there are at most eight."""
    mask = np.uint64((1 << 8 * len(start)) - 1)
    matches: Flags = (text.word(fields.line_starts()) & mask) == int.from_bytes(start, "little")
    return matches


def _totals(text: Text, fields: Fields, column: int) -> Ints:
    """The records whose cell in this column ends in `total` or `totals`, in a colon, or in blanks that hide those."""
    ends = fields.ends(column)
    last = text.at(ends, -1)
    is_empty = np.zeros(len(ends), bool)
    if (last <= SPACE).any():
        starts, ends = fields.bare([column])
        is_empty = starts >= ends
        last = text.at(ends, -1)
    elif (is_quoted := last == QUOTE).any():
        ends -= is_quoted
        last = text.at(ends, -1)
    for _ in range(_BLANKS_PASSED):
        is_blank = (last <= SPACE) & ~is_empty
        if not is_blank.any():
            break
        ends = ends - is_blank
        last = text.at(ends, -1)
    if ((last >= ord("0")) & (last <= ord("9"))).all():  # Row numbers, dates and most identifiers end so.
        return ends[:0]
    last_but_one = text.at(ends, -2)
    is_suspect = (last == _COLON) | (last <= SPACE)
    is_suspect |= (last_but_one == _NO_BREAK_SPACE[0]) & (last == _NO_BREAK_SPACE[1])
    last |= _LOWER_CASE
    last_but_one |= _LOWER_CASE
    for word in (b"total", b"totals"):
        rows = ((last_but_one == word[-2]) & (last == word[-1])).nonzero()[0]
        if len(rows):
            letters = text.word(ends.take(rows), -8) >> np.uint64(64 - 8 * len(word))
            letters |= int.from_bytes(bytes([_LOWER_CASE]) * len(word))
            is_suspect[rows.compress(letters == int.from_bytes(word, "little"))] = True
    return np.flatnonzero(is_suspect & ~is_empty)


def _may_hold_rows(text: Text, fields: Fields, layout: Layout) -> bool:
    """Whether any record has enough separators for two rows. Usually that takes some within quotes."""
    usual = layout.span + int(layout.border) - 1
    surplus = np.count_nonzero(text.bytes == ord(layout.separator)) - usual * len(fields.lines)
    return bool(usual + surplus >= 2 * (layout.cell_counts.start - 1))


def _holding_quoted_rows(text: Text, fields: Fields, layout: Layout) -> Flags:
    """The records in which two or more lines have a row's number of cells, if their quotes are ignored."""
    cell_ends = places_of((text.bytes == LF) | (text.bytes == ord(layout.separator)))
    last_cells = np.flatnonzero(text.at(cell_ends) == LF)
    cell_counts = np.diff(last_cells, prepend=-1)
    is_row_wide = (cell_counts >= layout.cell_counts.start) & (cell_counts < layout.cell_counts.stop)
    holds_rows = np.zeros(len(fields.line_ends), bool)
    # Of two such lines in one record, the first does not end the record, and the second is the next such line.
    wide_ends = cell_ends[last_cells.compress(is_row_wide)]
    firsts = np.flatnonzero(~text.newlines.take(wide_ends[:-1]))
    records = np.searchsorted(fields.line_ends, wide_ends[firsts])
    holds_rows[records.compress(wide_ends[firsts + 1] <= fields.line_ends[records])] = True
    return holds_rows[fields.lines]
