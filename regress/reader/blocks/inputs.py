"""The values of a block's inputs, and the rows that lack one or have one that is not plain."""

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from regress.core.limbs import Ints, Limbs
from regress.reader.blocks import numbers
from regress.reader.blocks.fields import Fields
from regress.reader.blocks.text import Bytes, Flags, Text
from regress.reader.blocks.times import TimeReader
from regress.reader.records import decode
from regress.reader.rows import Input, RowReader

_BYTES_AT_ONCE = 500_000  # columns are read in bundles of about this size, which stay in the cache
_FEW = 8  # cells, which the row reader takes sooner than a bundle could be read with more care
_LONGEST_MARKER = 16


class BlockValues(NamedTuple):
    vectors: list[Limbs]
    digits: Bytes  # by input and row
    valid: Flags  # likewise
    lacking: Flags
    odd: Flags


class ValueReader:
    """It starts by expecting bare digits, and takes more care once it has met padding, quotes or exponents."""

    def __init__(self, rows: RowReader) -> None:
        self._rows = rows
        self._times = TimeReader(rows)
        self._kinds: list[list[int]] = []
        self._trims = False
        self._exponents = False
        self._places: dict[tuple[Input, ...], int] = {}  # the sums will be in this many decimals by now anyway

    def read(self, text: Text, fields: Fields) -> BlockValues:
        wanted, length = self._rows.wanted.inputs, len(fields.lines)
        vectors: dict[int, Limbs] = {}
        digits, valid = np.empty((len(wanted), length), np.uint8), np.empty((len(wanted), length), bool)
        lacking, odd = np.zeros((2, length), bool)
        self._kinds = self._kinds or self._sort(text, fields)
        most = max(1, _BYTES_AT_ONCE * self._rows.layout.span // text.length)
        for kind in self._kinds:
            step = -(-len(kind) // -(-len(kind) // most))  # equal steps
            for bundle in (kind[start : start + step] for start in range(0, len(kind), step)):
                found, missing, others = self._read_bundle(text, fields, tuple(wanted[i] for i in bundle))
                vectors.update(zip(bundle, found.values.split(length)))
                digits[bundle], valid[bundle] = found.digits.reshape(-1, length), found.valid.reshape(-1, length)
                lacking[missing % length], odd[others % length] = True, True
        for value in self._rows.markers.values:
            for i in (i for i, each in enumerate(wanted) if not each.is_time):
                lacking |= equals(vectors[i], value)
        return BlockValues([vectors[i] for i in range(len(wanted))], digits, valid, lacking, odd)

    def _sort(self, text: Text, fields: Fields) -> list[list[int]]:
        """The inputs by how they are written, as each in a bundle costs what the longest does."""
        kinds: dict[object, list[int]] = {}
        for i, (column, is_time) in enumerate(self._rows.wanted.inputs):
            place = self._rows.layout.margin + column
            cells = [cell.strip(b' "') for cell in text.cells(fields.starts[place, :16], fields.ends[place, :16])]
            has_decimals = any(ord(self._rows.layout.decimal) in cell for cell in cells)
            kinds.setdefault((is_time, has_decimals, max(map(len, cells)) > 12), []).append(i)
        return list(kinds.values())

    def _read_bundle(self, text: Text, fields: Fields, bundle: tuple[Input, ...]) -> tuple[numbers.Numbers, Ints, Ints]:
        """The numbers; and of the cells that are not plain numbers, those that are missing and the others."""
        layout = self._rows.layout
        starts, ends = (fields.bare if self._trims else fields.raw)([layout.margin + each.column for each in bundle])
        if bundle[0].is_time:
            found = self._times.read(text, starts, ends)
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
    return ~(vector + vector.filled(-value)).signs().astype(bool)
