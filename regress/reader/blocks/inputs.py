"""The values of a block's inputs, and the rows that lack one or have one that is not plain."""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from regress.errors import RegressError
from regress.reader.blocks import numbers
from regress.reader.blocks.fields import Fields
from regress.reader.blocks.text import Bytes, Flags, Text
from regress.reader.records import decode
from regress.reader.rows import Input, RowReader
from regress.vectors.column import Column, Ratio
from regress.vectors.limbs import Ints, Limbs

_BYTES_AT_ONCE = 500_000  # columns are read in bundles of about this size, which stay in the cache
_FEW = 8  # cells, which the row reader takes sooner than a bundle could be read with more care
_LONGEST_MARKER = 16


class Inputs(NamedTuple):
    vectors: list[Limbs]
    digits: Bytes  # by input and row
    valid: Flags  # likewise
    lacking: Flags
    odd: Flags


class InputReader:
    """It starts by expecting bare digits, and takes more care once it has met padding, quotes or exponents."""

    def __init__(self, rows: RowReader) -> None:
        self._rows = rows
        self._trims = False
        self._exponents = False
        self._places: dict[tuple[Input, ...], int] = {}  # the sums will be in this many decimals by now anyway

    def read(self, text: Text, fields: Fields) -> Inputs:
        wanted, length = self._rows.wanted.inputs, len(fields.lines)
        vectors: list[Limbs] = []
        digits, valid, (lacking, odd) = [], [], np.zeros((2, length), bool)
        step = max(1, _BYTES_AT_ONCE * self._rows.layout.span // text.length)
        while bundle := wanted[len(vectors) : len(vectors) + step]:
            bundle = bundle[:1] if any(each.is_time for each in bundle) else bundle
            found, missing, others = self._read_bundle(text, fields, bundle)
            vectors += found.values.split(length)
            digits.append(found.digits)
            lacking[missing % length], odd[others % length] = True, True
            valid.append(found.valid)
        for vector, each in zip(vectors, wanted):
            for value in () if each.is_time else self._rows.markers.values:
                lacking |= equals(vector, value)
        return Inputs(
            vectors, np.concatenate(digits).reshape(-1, length), np.concatenate(valid).reshape(-1, length), lacking, odd
        )

    def _read_bundle(self, text: Text, fields: Fields, bundle: tuple[Input, ...]) -> tuple[numbers.Numbers, Ints, Ints]:
        """The numbers; and of the cells that are not plain numbers, those that are missing and the others."""
        layout = self._rows.layout
        starts, ends = (fields.bare if self._trims else fields.raw)([layout.margin + each.column for each in bundle])
        if bundle[0].is_time:
            found = _times(text.cells(starts, ends), self._rows.time)
        else:
            found = numbers.read(text, starts, ends, ord(layout.decimal), self._exponents, self._places.get(bundle, 0))
            self._places[bundle] = len(str(found.values.scale)) - 1 if found.valid.all() else 0
        if found.valid.all():
            return found, starts[:0], starts[:0]
        places = (~found.valid).nonzero()[0]
        cells = text.cells(starts[places], ends[places])
        short = {cell for cell in set(cells) if len(cell) <= _LONGEST_MARKER and b'"' not in cell}
        markers = {cell for cell in short if decode(cell) in self._rows.markers}
        missing = np.fromiter(map(markers.__contains__, cells), bool, len(cells))
        others = [cell for cell in cells if cell not in markers] if not missing.all() else []
        if len(others) > _FEW and self._learn(b"".join(others)):
            return self._read_bundle(text, fields, bundle)
        return found, places[missing], places[~missing]

    def _learn(self, cells: bytes) -> bool:
        before = self._trims, self._exponents
        self._trims |= any(byte in cells for byte in b' \t"')
        self._exponents |= any(byte in cells for byte in b"eEdD")
        return before != (self._trims, self._exponents)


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
