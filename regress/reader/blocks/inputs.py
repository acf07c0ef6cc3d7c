"""The values of a block's inputs, and the rows that lack one or have one that is not plain."""

from collections.abc import Callable
from fractions import Fraction

import numpy as np

from regress.errors import RegressError
from regress.reader.blocks import numbers
from regress.reader.blocks.fields import Fields
from regress.reader.blocks.text import Bytes, Flags, Text
from regress.reader.records import decode
from regress.reader.rows import RowReader
from regress.vectors.column import Column, Ratio
from regress.vectors.limbs import Ints, Limbs

_CELLS_AT_ONCE = 20_000  # columns are read in bundles of about this size, which stay in the cache
_LONGEST_MARKER = 16


class Inputs:
    def __init__(self, text: Text, fields: Fields, rows: RowReader) -> None:
        self._text = text
        self._rows = rows
        self._length = length = len(fields.lines)
        self._digits: list[Bytes] = []
        self.vectors: list[Limbs] = []
        self.lacking: Flags = np.zeros(length, bool)
        self.odd: Flags = np.zeros(length, bool)
        self.has_value: Flags = np.zeros(length, bool)
        layout, wanted = rows.layout, rows.wanted.inputs
        letters = any(letter in text.data for letter in b"eEdD")
        while bundle := wanted[len(self.vectors) :][: max(1, _CELLS_AT_ONCE // length)]:
            bundle = bundle[:1] if any(each.is_time for each in bundle) else bundle
            starts, ends = fields.bare([layout.margin + each.column for each in bundle])
            if bundle[0].is_time:
                self._add(_times(text.cells(starts, ends), rows.time), starts, ends)
            else:
                self._add(numbers.read(text, starts, ends, ord(layout.decimal), letters), starts, ends)
        for vector, each in zip(self.vectors, wanted):
            for value in () if each.is_time else rows.markers.values:
                self.lacking |= equals(vector, value)

    def _add(self, found: numbers.Numbers, starts: Ints, ends: Ints) -> None:
        length = self._length
        self.vectors += [found.values.take(slice(start, start + length)) for start in range(0, len(starts), length)]
        self._digits.append(found.digits.reshape(-1, length))
        self.has_value |= found.valid.reshape(-1, length).any(axis=0)
        if not found.valid.all():
            places = np.flatnonzero(~found.valid)
            starts, ends = starts[places], ends[places]
            missing = ends - starts <= _LONGEST_MARKER
            cells = self._text.cells(starts[missing], ends[missing])
            markers = {cell for cell in set(cells) if b'"' not in cell and decode(cell) in self._rows.markers}
            missing[missing] = list(map(markers.__contains__, cells))
            self.lacking[places[missing] % length] = True
            self.odd[places[~missing] % length] = True

    def most_digits(self, rows: Flags) -> list[int]:
        return (np.concatenate(self._digits) * rows).max(axis=1).tolist()  # type: ignore[no-any-return]


def equals(vector: Limbs, value: Fraction) -> Flags:
    return (vector + vector.filled(-value)).signs() == 0  # type: ignore[no-any-return]


def _times(cells: list[bytes], time: Callable[[str], Ratio | None]) -> numbers.Numbers:
    """Times are read by the row reader's own function, each distinct one once."""
    places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
    times = []
    for cell in places:
        try:
            times.append(time(decode(cell)))
        except RegressError:
            times.append(None)
    column = Column.of([each or (0, 1) for each in times])
    rows = np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))
    valid = np.array([each is not None for each in times])[rows]
    return numbers.Numbers(Limbs.table(column.values, column.scale).take(rows), valid, np.zeros(len(cells), np.uint8))
