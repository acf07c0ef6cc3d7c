"""A block's plain rows in one batch, and the others from the row reader, which alone has the rules."""

import sys
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np

from regress.core.audit import Audit
from regress.core.batch import Batch
from regress.fast.blocks.fields import Fields
from regress.fast.blocks.impostors import not_rows
from regress.fast.blocks.sift import Sifter, Values
from regress.fast.blocks.text import QUOTE, SPACE, Flags, Text
from regress.fast.blocks.values import ValueReader
from regress.reader.rows import RowReader

_FEW = 8  # rows, which the row reader looks at sooner than NumPy could


class BlockReader:
    def __init__(self, rows: RowReader) -> None:
        self._rows = rows
        self._layout = layout = rows.layout
        self._values = ValueReader(rows.parser, layout)
        self._sifter = Sifter(rows.parser)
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
        for suspects in not_rows(text, fields, self._rows):
            doubtful[suspects] = True
        rows = np.flatnonzero(~values.valid.any(axis=0)) if values.missing.any() else fields.lines[:0]
        if len(rows) <= _FEW:  # with no value, it may be only separators
            doubtful[rows] = True
        else:
            every = [*range(self._layout.border + self._layout.span)]
            starts, ends = (edges.reshape(len(every), -1)[:, rows] for edges in fields.raw(every))
            filled = (ends > starts) & ((first := text.at(starts)) > SPACE) & (first != QUOTE)
            doubtful[rows] |= ~filled.any(axis=0)
        return doubtful
