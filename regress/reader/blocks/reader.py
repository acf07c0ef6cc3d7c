"""Which rows of a block are plain. Any doubt about a row hands it to the row reader, which alone has the rules."""

import contextlib
import sys
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from regress.errors import RegressError
from regress.reader import cells
from regress.reader.blocks.fields import Fields
from regress.reader.blocks.inputs import Inputs, equals
from regress.reader.blocks.text import CR, FIRST_BYTES, QUOTE, SPACE, Flags, Text
from regress.reader.ledger import Ledger, Remark
from regress.reader.records import decode, encode, split
from regress.reader.rows import Batch, RowReader
from regress.vectors.column import Column
from regress.vectors.limbs import Ints, Limbs

_TOTALS = [int.from_bytes(start, "little") for start in (b"total", b"subto", b"sub-t", b"sub t", b"grand")]
_LOWER_CASE = 0x2020202020
_START_OF_BOM = 0xEF


class BlockReader:
    def __init__(self, rows: RowReader) -> None:
        self._rows = rows
        self._layout = layout = rows.layout
        self._groups = _Groups(rows)
        self._heading_lengths = {len(encode(line)) for line in layout.heading}
        # A repeat of the header could pass for data where its names are numbers, or all are marks of missing values.
        header = (rows.header or []) + [""] * layout.span
        names = [header[layout.margin + each.column] for each in rows.wanted.inputs]
        self._header_lacks_all = bool(rows.header) and all(name in rows.markers for name in names)
        self._header_values: dict[int, Fraction] = {}
        for i, (name, each) in enumerate(zip(names, rows.wanted.inputs)):
            with contextlib.suppress(RegressError):
                if value := cells.seconds(name) if each.is_time else (cells.number(name, layout.decimal) or [None])[0]:
                    self._header_values[i] = Fraction(*value)
        # Freeing one large array makes glibc keep freed memory, which saves page faults for every temporary.
        np.empty(30 << 20, np.uint8)

    def accepts(self, data: bytes) -> bool:
        is_usable = self._layout.separator.isascii() and self._rows.wanted.inputs and sys.byteorder == "little"
        return bool(is_usable) and b"\0" not in data

    def read(self, data: bytes, ledger: Ledger) -> tuple[Batch[Limbs] | None, Iterator[Batch[Column]]]:
        text = Text(data)
        fields = Fields(text, self._layout)
        ledger.lines = len(fields.line_ends)
        batch, taken = self._read_plain(text, fields, ledger) if len(fields.lines) else (None, fields.lines)
        others = np.ones(ledger.lines, bool)
        others[slice(None) if len(taken) == ledger.lines else taken] = False
        gaps = len(taken) - (len(batch.lines) if batch else 0)
        return batch, self._read_others(fields, np.flatnonzero(others).tolist(), gaps, ledger)

    def _read_others(self, fields: Fields, lines: list[int], gaps: int, ledger: Ledger) -> Iterator[Batch[Column]]:
        yield from self._rows.read(zip([line + 1 for line in lines], fields.texts(lines)), ledger)
        if gaps:
            ledger.remark("missing", Remark(gaps, ledger.lines + 1))

    def _read_plain(self, text: Text, fields: Fields, ledger: Ledger) -> tuple[Batch[Limbs] | None, Ints]:
        """The complete rows, and the lines of all the rows that need nothing more."""
        inputs = Inputs(text, fields, self._rows)
        odd, lacking = inputs.odd | self._unusual(text, fields, inputs), inputs.lacking
        groups = np.broadcast_to(0, len(odd))
        if self._rows.wanted.keys:
            groups = self._groups.find(text, fields, odd)
            lacking |= groups == 0
        complete = ~(odd | lacking)
        if (gaps := np.flatnonzero(lacking & ~odd)).size:
            handed = len(gaps) if self._rows.wanted.verbatim else 1  # the row reader says what the first one lacks
            odd[gaps[:handed]] = True
            ledger.dropped.update({self._rows.keys[i]: n for i, n in Counter(groups[gaps[handed:]].tolist()).items()})
        taken = fields.lines[~odd] if odd.any() else fields.lines
        if not complete.any():
            return None, taken
        ledger.widen(inputs.most_digits(complete))
        rows = slice(None) if complete.all() else np.flatnonzero(complete)
        vectors = [vector.take(rows) for vector in inputs.vectors]
        return Batch((fields.lines[rows] + 1).data, groups[rows].data, vectors), taken

    def _unusual(self, text: Text, fields: Fields, inputs: Inputs) -> Flags:
        """Rows that may be something other than data, however well their inputs read."""
        layout, any_lacking = self._layout, inputs.lacking.any()
        unusual = inputs.lacking & self._header_lacks_all
        for i, value in self._header_values.items():
            unusual |= equals(inputs.vectors[i], value)
        for column in (*range(layout.margin), *range(layout.margin + layout.width, layout.span)):
            unusual |= np.not_equal(*fields.bare([column]))
        if any_lacking or all(each.column for each in self._rows.wanted.inputs):  # else the first cell is a number
            unusual |= _may_open_remarks(text, *fields.bare([layout.margin]))
        if any_lacking:  # bare separators, or a title that has some after it
            rows = np.flatnonzero(inputs.lacking)
            first = text.at(fields.starts[rows])
            filled = (fields.ends[rows] > fields.starts[rows]) & (first > SPACE) & (first != QUOTE)
            unusual[rows] |= ~(inputs.has_value[rows] | filled.any(axis=1))
            starts, ends = fields.line_bounds(fields.lines[rows])
            lengths = ends - starts - (text.at(ends - 1) == CR)
            for length in self._heading_lengths:
                unusual[rows] |= lengths == length
        return unusual


def _may_open_remarks(text: Text, starts: Ints, ends: Ints) -> Flags:
    """Whether a row with this first cell might be a comment or a total."""
    word = next(text.words(starts))
    first = word.astype(np.uint8)
    doubtful: Flags = (first == ord("#")) | (first <= SPACE) | (first == QUOTE) | (first == _START_OF_BOM)
    word = word & FIRST_BYTES[5] | _LOWER_CASE
    for total in _TOTALS:
        doubtful |= word == total
    return doubtful & (ends > starts)


class _Groups(dict[tuple[bytes, ...] | bytes, int]):
    """The row reader's place for each way that a key has been written."""

    def __init__(self, rows: RowReader) -> None:
        self._rows = rows

    def __missing__(self, raw: tuple[bytes, ...] | bytes) -> int:
        separator = self._rows.layout.separator
        self[raw] = self._rows.group(
            [split(decode(cell), separator)[0] for cell in ([raw] if isinstance(raw, bytes) else raw)]
        )
        return self[raw]

    def find(self, text: Text, fields: Fields, odd: Flags) -> Ints:
        rows = np.flatnonzero(~odd) if odd.any() else slice(None)
        columns = [self._rows.layout.margin + key for key in self._rows.wanted.keys]
        raw = [text.cells(fields.starts[rows, column], fields.ends[rows, column]) for column in columns]
        groups = np.zeros(len(odd), np.int64)
        groups[rows] = np.fromiter(map(self.__getitem__, zip(*raw) if len(raw) > 1 else raw[0]), np.int64, len(raw[0]))
        return groups
