"""Which rows of a block are plain. Any doubt about a row hands it to the row reader, which alone has the rules."""

import contextlib
import sys
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction

import numpy as np

from regress.core import cells
from regress.core.audit import Audit, Remark
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.core.limbs import Ints, Limbs
from regress.reader.blocks.fields import Fields
from regress.reader.blocks.inputs import BlockValues, ValueReader, equals
from regress.reader.blocks.text import CR, QUOTE, SPACE, Flags, Text
from regress.reader.records import decode, encode, split
from regress.reader.rows import Batch, RowReader

# The first bytes of a comment or a total, and those that may hide one: blanks, a quote, a byte-order mark.
_DOUBTFUL = np.array([byte <= SPACE or byte in b'#"\xef' for byte in range(256)])
_OPENINGS = (_DOUBTFUL | [byte in b"tTsSgG" for byte in range(256)]).tobytes()
_TOTALS = np.array([int.from_bytes(start, "little") for start in (b"tota", b"subt", b"sub-", b"sub ", b"gran")])
_LOWER_CASE = 0x20202020


class BlockReader:
    def __init__(self, rows: RowReader) -> None:
        self._rows = rows
        self._layout = layout = rows.layout
        self._groups = _Groups(rows)
        self._inputs = ValueReader(rows)
        self._has_met_gap = False
        self._heading_lengths = np.array([*{len(encode(line)) for line in layout.heading}])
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

    @staticmethod
    def suits(rows: RowReader) -> bool:
        return rows.layout.separator.isascii() and bool(rows.wanted.inputs) and sys.byteorder == "little"

    def read(self, data: memoryview, audit: Audit) -> tuple[Batch[Limbs] | None, Iterator[Batch[Column]]]:
        text = Text(data)
        fields = Fields(text, self._layout)
        audit.lines = len(fields.line_ends)
        batch, taken = (
            self._read_plain(text, fields, audit)
            if len(fields.lines) and not text.holds(0)
            else (None, fields.lines[:0])
        )
        others = np.ones(audit.lines, bool)
        others[slice(None) if len(taken) == audit.lines else taken] = False
        gaps = len(taken) - (len(batch.lines) if batch else 0)
        return batch, self._read_others(fields, np.flatnonzero(others).tolist(), gaps, audit)

    def _read_others(self, fields: Fields, lines: list[int], gaps: int, audit: Audit) -> Iterator[Batch[Column]]:
        yield from self._rows.read(zip([line + 1 for line in lines], fields.texts(lines)), audit)
        if gaps:
            audit.remark("missing", Remark(gaps, audit.lines + 1))

    def _read_plain(self, text: Text, fields: Fields, audit: Audit) -> tuple[Batch[Limbs] | None, Ints]:
        """The complete rows, and the lines of all the rows that need nothing more."""
        inputs = self._inputs.read(text, fields)
        odd, lacking = inputs.odd | self._unusual(text, fields, inputs), inputs.lacking
        groups = np.zeros(len(odd), np.int64)
        if self._rows.wanted.keys:
            groups = self._groups.find(text, fields, odd)
            lacking |= groups == 0
        complete = ~(odd | lacking)
        if (gaps := np.flatnonzero(lacking & ~odd)).size:
            # The row reader says what the first such row lacks.
            handed = len(gaps) if self._rows.wanted.verbatim else int(not self._has_met_gap)
            self._has_met_gap = True
            odd[gaps[:handed]] = True
            audit.dropped.update({self._rows.keys[i]: n for i, n in Counter(groups[gaps[handed:]].tolist()).items()})
        taken = fields.lines[~odd] if odd.any() else fields.lines
        if not complete.any():
            return None, taken
        audit.widen((inputs.digits * complete).max(axis=1).tolist())
        rows = slice(None) if complete.all() else np.flatnonzero(complete)
        vectors = inputs.vectors if isinstance(rows, slice) else [vector.take(rows) for vector in inputs.vectors]
        return Batch((fields.lines[rows] + 1).data, groups[rows].data, vectors), taken

    def _unusual(self, text: Text, fields: Fields, inputs: BlockValues) -> Flags:
        """Rows that may be something other than data, however well their inputs read."""
        layout, any_lacking = self._layout, inputs.lacking.any()
        unusual = inputs.lacking.copy() if self._header_lacks_all else np.zeros_like(inputs.lacking)
        for i, value in self._header_values.items():
            unusual |= equals(inputs.vectors[i], value)
        for column in (*range(layout.margin), *range(layout.margin + layout.width, layout.span)):
            unusual |= np.not_equal(*fields.bare([column]))
        if any_lacking or all(each.column for each in self._rows.wanted.inputs):  # else the first cell is a number
            unusual[_possible_remarks(text, fields, layout.margin)] = True
        if any_lacking:  # bare separators, or a title that has some after it
            rows = inputs.lacking.nonzero()[0]
            ends = fields.line_ends[fields.lines[rows]]
            lengths = ends - fields.line_starts()[rows] - (text.at(ends, -1) == CR)
            unusual[rows[(lengths[:, None] == self._heading_lengths).any(axis=1)]] = True
            if (rows := rows[~inputs.valid[:, rows].any(axis=0)]).size:
                first = text.at(fields.starts[:, rows])
                filled = (fields.ends[:, rows] > fields.starts[:, rows]) & (first > SPACE) & (first != QUOTE)
                unusual[rows] |= ~filled.any(axis=0)
        return unusual


def _possible_remarks(text: Text, fields: Fields, column: int) -> Ints:
    """The rows whose first cell might make them a comment or a total."""
    starts, ends = fields.raw([column])
    if ((first := text.at(starts)) <= SPACE).any():
        first = text.at(starts := fields.past_padding(starts, ends, 1))
    if (quoted := first == QUOTE).any():
        first = text.at(starts := starts + quoted.astype(np.int64))
    if not (rows := np.frombuffer(first.tobytes().translate(_OPENINGS), bool).nonzero()[0]).size:
        return rows
    starts = starts[rows]
    four = text.windows(starts, 0, 8).ravel().astype(np.uint32) | _LOWER_CASE
    doubtful = _DOUBTFUL.take(text.at(starts)) & (ends[rows] > starts + 1 - (text.at(starts) != QUOTE))
    return np.compress(doubtful | (four == _TOTALS[:, None]).any(axis=0), rows)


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
        raw = [text.cells(fields.starts[column, rows], fields.ends[column, rows]) for column in columns]
        groups = np.zeros(len(odd), np.int64)
        groups[rows] = np.fromiter(map(self.__getitem__, zip(*raw) if len(raw) > 1 else raw[0]), np.int64, len(raw[0]))
        return groups
