"""A block's plain rows in one batch, and the others from the row reader, which alone has the rules."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from regress.core.audit import Audit
from regress.core.batch import Batch
from regress.core.column import Column
from regress.core.limbs import Ints, Limbs
from regress.fast.blocks.fields import Fields
from regress.fast.blocks.impostors import not_rows
from regress.fast.blocks.sift import Sifter, Values
from regress.fast.blocks.text import QUOTE, SPACE, Flags, Text
from regress.fast.blocks.values import ValueReader
from regress.reader.rows import RowReader

_FEW_ROWS = 8  # The row reader looks at so many sooner than NumPy could.


class Unread(NamedTuple):
    """A block, or those of its lines that nothing has yet accounted for."""

    text: Text
    fields: Fields
    values: Values | None  # of `fields.lines`, or None if all are for the row reader
    is_left: Flags  # for each line of the block


class BlockReader:
    """Reads what its row reader would, but not in the lines' order: a block's plain rows come before the others."""

    def __init__(self, rows: RowReader, sifter: type[Sifter] = Sifter) -> None:
        self._rows = rows
        self._layout = rows.layout
        self._values = ValueReader(rows.parser, rows.layout)
        self._sifter = sifter(rows.parser)
        self._empty_columns = _empty_columns(rows)

    @staticmethod
    def suits(rows: RowReader) -> bool:
        """Whether it can read this table: there are values to read, and a usual row has a cell for each."""
        if (
            not (rows.parser.inputs or rows.parser.levels)
            or not rows.layout.separator.isascii()
            or sys.byteorder != "little"
        ):
            return False
        columns = [*(source.column for source in rows.parser.inputs), *rows.parser.levels]
        return max(columns) < rows.layout.span

    def read(self, data: memoryview, audit: Audit) -> Iterator[Batch[Limbs] | Batch[Column]]:
        """The complete rows of a block of whole records. The audit gains what became of its other lines."""
        yield from self.batches(self.converted(data, audit), audit)

    def converted(self, data: memoryview, audit: Audit) -> Unread:
        """Find a block's cells and their values. The audit gains its number of lines."""
        text = Text(data)
        fields = Fields(text, self._layout, may_join_lines=not self._rows.parser.selection.every_row)
        audit.lines = int(fields.numbers[-1]) - 1
        values = None
        if len(fields.lines) and not text.holds(0):  # The row reader refuses a NUL byte.
            values = self._values.read(text, fields)
        return Unread(text, fields, values, np.ones(len(fields.line_ends), bool))

    def batches(self, unread: Unread, audit: Audit) -> Iterator[Batch[Limbs] | Batch[Column]]:
        batch, is_for_row_reader = self.sift(unread, audit)
        if batch:
            yield batch
        if is_for_row_reader.any():
            yield from self._hand_over(unread.fields, is_for_row_reader.nonzero()[0].tolist(), audit)

    def sift(self, unread: Unread, audit: Audit) -> tuple[Batch[Limbs] | None, Flags]:
        """Return the plain and complete rows, and for each line whether it is still to be read."""
        text, fields, values, is_left = unread
        if not values:
            return None, is_left
        handed = self._doubtful(text, fields, values)
        if len(fields.lines) == len(fields.line_ends):  # A slice needs no copy.
            return self._sifter.sift(fields.numbers[:-1], values, handed, audit), handed
        batch = self._sifter.sift(fields.numbers[fields.lines], values, handed, audit)
        is_left = is_left.copy()
        is_left[fields.lines] = handed
        return batch, is_left

    def _hand_over(self, fields: Fields, lines: list[int], audit: Audit) -> Iterator[Batch[Column]]:
        """Give these lines to the row reader. It cannot see that a plain row follows a footer, so that is done here."""
        last_plain_row = audit.last_row
        numbered = map(enumerate, fields.texts(lines), fields.numbers[lines].tolist())
        yield from self._rows.read(chain.from_iterable(numbered), audit)
        if audit.footer and audit.footer.line < last_plain_row:
            raise audit.footer
        audit.last_row = max(audit.last_row, last_plain_row)

    def _doubtful(self, text: Text, fields: Fields, values: Values) -> Flags:
        """For each of `fields.lines`, whether it may be something other than a row, however well its values read."""
        is_doubtful = np.zeros(len(fields.lines), bool)
        for column in self._empty_columns:
            starts, ends = fields.bare([column])
            is_doubtful |= starts != ends
        for suspects in not_rows(text, fields, self._rows, self._numeric_labels(values)):
            is_doubtful[suspects] = True
        if values.missing.any():
            without_values = np.flatnonzero(~values.valid.any(axis=0))
            is_doubtful[self._perhaps_blank(text, fields, without_values)] = True
        elif not values.vectors:  # Only labels are read, as for I(smoker == 'yes') ~ region.
            without_labels = np.flatnonzero(~np.any(list(values.codes.values()), axis=0))
            is_doubtful[self._perhaps_blank(text, fields, without_labels)] = True
        return is_doubtful

    def _numeric_labels(self, values: Values) -> set[int]:
        """Those of the first column and the label columns that have a number in every line of the block."""
        columns = (0, *self._rows.label_columns)
        return {
            source.column
            for source, is_valid in zip(self._rows.parser.inputs, values.valid)
            if source.column in columns and not source.is_time and is_valid.all()
        }

    def _perhaps_blank(self, text: Text, fields: Fields, rows: Ints) -> Ints:
        """Those of these rows that may be bare separators, which are silent, rather than rows with missing values."""
        if len(rows) <= _FEW_ROWS:
            return rows
        columns = list(range(int(self._layout.border) + self._layout.span))
        starts, ends = (edges.reshape(len(columns), -1)[:, rows] for edges in fields.raw(columns))
        first_bytes = text.at(starts)
        is_filled = (starts < ends) & (first_bytes > SPACE) & (first_bytes != QUOTE)
        return rows.compress(~is_filled.any(axis=0))


def _empty_columns(rows: RowReader) -> list[int]:
    """The columns of `Fields` that a plain row leaves empty: a border, any left out as empty, and trailing ones."""
    layout = rows.layout
    vacant = [column for column in rows.parser.selection.vacant if column < layout.span]
    columns = [*vacant, *range(layout.schema.width, layout.span)]
    return [0, *(column + 1 for column in columns)] if layout.border else columns
