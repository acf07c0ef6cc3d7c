"""A block's plain rows in one batch, and the others from the row reader, which alone has the rules."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from regress.core.audit import Audit
from regress.core.batch import Batch, Input
from regress.core.limbs import Ints
from regress.core.text import encode
from regress.fast.blocks.fields import Fields
from regress.fast.blocks.sift import Sifter, Values
from regress.fast.blocks.text import QUOTE, SPACE, Flags, Text
from regress.fast.blocks.values import ValueReader
from regress.reader.rows import RowReader

_FEW = 8  # rows, which the row reader looks at sooner than NumPy could
_CASE = 0x20  # the bit that makes a letter lower case
_HIDERS = np.array([byte <= SPACE or byte in b'"\xef' for byte in range(256)])  # blanks, a quote, a byte-order mark


class BlockReader:
    def __init__(self, rows: RowReader) -> None:
        self._rows = rows
        self._layout = layout = rows.layout
        self._values = ValueReader(rows.parser, layout)
        self._sifter = Sifter(rows.parser)
        openings = {encode(text)[:4] for text in rows.openings()}
        self._openings = [(int.from_bytes(each, "little") | 0x20202020, (1 << 8 * len(each)) - 1) for each in openings]
        # Which pairs of bytes a cell may start with and be in doubt. The second is the higher.
        pairs = np.arange(1 << 16) | 0x2020
        self._starts = _HIDERS.take(np.arange(1 << 16) & 0xFF)
        for opening, mask in self._openings:
            self._starts |= (pairs ^ opening) & mask & 0xFFFF == 0
        are_wordy = all(each[:1].isalpha() or each[:1] == b"#" for each in openings)
        self._number_will_do = are_wordy and rows.parser.inputs[0] == Input(0)  # to show that a row has no such opening
        vacant = [column for column in rows.parser.selection.vacant if column < layout.span]
        self._empty = [layout.border + column for column in (*vacant, *range(layout.schema.width, layout.span))]
        self._empty += range(layout.border)

    @staticmethod
    def suits(rows: RowReader) -> bool:
        columns = [*(each.column for each in rows.parser.inputs), *rows.parser.levels]
        has_cells = bool(rows.parser.inputs) and max(columns) < rows.layout.span
        return has_cells and rows.layout.separator.isascii() and sys.byteorder == "little"

    def read(self, data: memoryview, audit: Audit) -> Iterator[Batch[Any]]:
        text = Text(data)
        fields = Fields(text, self._layout, not self._rows.parser.selection.every_row)
        audit.lines = int(fields.numbers[-1]) - 1
        others = np.ones(len(fields.line_ends), bool)
        if len(fields.lines) and not text.holds(0):
            values = self._values.read(text, fields)
            handed = self._doubtful(text, fields, values)
            rows = slice(len(others)) if len(handed) == len(others) else fields.lines
            if batch := self._sifter.sift(fields.numbers[rows], values, handed, audit):
                yield batch
            others[rows] = handed
        if lines := others.nonzero()[0].tolist():
            last_plain_row = audit.last_row
            numbered = map(enumerate, fields.texts(lines), fields.numbers[lines].tolist())
            yield from self._rows.read(chain.from_iterable(numbered), audit)
            if audit.footer and audit.footer.line < last_plain_row:
                raise audit.footer
            audit.last_row = max(audit.last_row, last_plain_row)

    def _doubtful(self, text: Text, fields: Fields, values: Values) -> Flags:
        """Records that may be something other than rows, however well their values read."""
        doubtful = np.zeros(len(fields.lines), bool)
        for column in self._empty:
            doubtful |= np.not_equal(*fields.bare([column]))
        if not (self._number_will_do and values.valid[0].all()):
            doubtful[self._opening_oddly(text, fields)] = True
        rows = np.flatnonzero(~values.valid.any(axis=0)) if values.missing.any() else fields.lines[:0]
        if len(rows) <= _FEW:  # with no value, it may be only separators
            doubtful[rows] = True
        else:
            every = [*range(self._layout.border + self._layout.span)]
            starts, ends = (edges.reshape(len(every), -1)[:, rows] for edges in fields.raw(every))
            filled = (ends > starts) & ((first := text.at(starts)) > SPACE) & (first != QUOTE)
            doubtful[rows] |= ~filled.any(axis=0)
        return doubtful

    def _opening_oddly(self, text: Text, fields: Fields) -> Ints:
        """The rows whose first cell starts as the row reader says that those which it sets aside do."""
        starts, ends = fields.raw([self._layout.border])
        if ((first := text.at(starts)) <= SPACE).any():
            first = text.at(starts := fields.past_padding(starts, ends, 1))
        if (quoted := first == QUOTE).any():
            first = text.at(starts := starts + quoted.astype(np.int64))
        pairs = text.at(starts, 1).astype(np.uint16) << 8 | first
        if not (rows := self._starts.take(pairs).nonzero()[0]).size:
            return rows
        starts = starts[rows]
        lengths = ends[rows] - starts - (text.at(starts) == QUOTE)
        four = text.word(starts).astype(np.uint32) | 0x20202020
        odd = _HIDERS.take(text.at(starts)) & (lengths > 0)
        for opening, mask in self._openings:
            odd |= (four ^ opening) & mask == 0 if mask else lengths <= 0
        return np.compress(odd, rows)
