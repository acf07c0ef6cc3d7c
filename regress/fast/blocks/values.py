"""The values of a block's inputs and labels, and which cells are missing or not plain."""

import numpy as np

from regress.core.batch import Input
from regress.core.limbs import Ints, Limbs
from regress.core.text import decode
from regress.fast.blocks import numbers
from regress.fast.blocks.dressed import DressedReader
from regress.fast.blocks.fields import Fields
from regress.fast.blocks.labels import LabelReader
from regress.fast.blocks.sift import Values
from regress.fast.blocks.text import Text
from regress.fast.blocks.times import TimeReader
from regress.reader.layout import Layout
from regress.reader.values import RowParser

_BYTES_AT_ONCE = 1_000_000  # columns are read in bundles of about this size, which stay in the cache
_FEW = 8  # cells, which the row reader takes sooner than a bundle could be read with more care
_LONGEST_MARKER = 16
_SELDOM = 200  # one cell in so many costs as much in the row reader as all do when read by their shapes


class ValueReader:
    """It starts by expecting bare digits, and takes more care once it has met marks, padding, exponents or signs."""

    def __init__(self, parser: RowParser, layout: Layout) -> None:
        self._parser = parser
        self._layout = layout
        self._times = {each: TimeReader(parser, each) for each in parser.inputs if each.is_time}
        self._labels = {column: LabelReader(levels, layout.separator) for column, levels in parser.levels.items()}
        self._kinds: list[list[int]] = []
        self._shapes = DressedReader(parser)
        self._dressed: set[tuple[Input, ...]] = set()
        self._mark = ord(parser.conventions.decimal)
        self._marked: set[Input] = set()
        self._trims = False
        self._exponents = False
        self._places: dict[tuple[Input, ...], int] = {}  # the sums will be in this many decimals by now anyway

    def read(self, text: Text, fields: Fields) -> Values:
        wanted, length = self._parser.inputs, len(fields.lines)
        vectors: dict[int, Limbs] = {}
        digits, valid = np.empty((len(wanted), length), np.uint8), np.empty((len(wanted), length), bool)
        missing, remarks = np.zeros_like(valid), None
        self._kinds = self._kinds or self._sort(text, fields)
        most = max(1, _BYTES_AT_ONCE * self._layout.span // text.length)
        for kind in self._kinds:
            step = -(-len(kind) // -(-len(kind) // most))  # equal steps
            for bundle in (kind[start : start + step] for start in range(0, len(kind), step)):
                found, gaps = self._read_bundle(text, fields, tuple(wanted[i] for i in bundle))
                vectors.update(zip(bundle, found.values.split(length)))
                digits[bundle], valid[bundle] = found.digits.reshape(-1, length), found.valid.reshape(-1, length)
                if found.remarks is not None:
                    own = np.bitwise_or.reduce(found.remarks.reshape(-1, length))
                    remarks = own if remarks is None else remarks | own
                if len(gaps):
                    missing[np.take(bundle, gaps // length), gaps % length] = True
        border = self._layout.border
        codes = {column: each.read(text, *fields.raw([border + column])) for column, each in self._labels.items()}
        return Values([vectors[i] for i in range(len(wanted))], digits, valid, missing, codes, remarks)

    def _sort(self, text: Text, fields: Fields) -> list[list[int]]:
        """The inputs by how they are written, as each in a bundle costs what the longest does."""
        kinds: dict[object, list[int]] = {}
        for i, each in sorted(enumerate(self._parser.inputs), key=lambda pair: pair[1]):
            place = self._layout.border + each.column
            cells = [cell.strip(b' "') for cell in text.cells(*(edges[:16] for edges in fields.raw([place])))]
            wholes, marks, decimals = zip(*(cell.partition(bytes([self._mark])) for cell in cells))
            self._marked |= {each} if any(marks) else set()
            kind = min(max(map(len, decimals)), 12), max(map(len, wholes)) > 8
            kinds.setdefault(each if each.is_time else kind, []).append(i)
        return list(kinds.values())

    def _read_bundle(self, text: Text, fields: Fields, bundle: tuple[Input, ...]) -> tuple[numbers.Numbers, Ints]:
        """The numbers, and the places of the cells that are missing."""
        columns = [self._layout.border + each.column for each in bundle]
        starts, ends = (fields.bare if self._trims else fields.raw)(columns)
        if bundle[0].is_time:
            further = self._parser.time_cells.get(bundle[0].column)
            found = self._times[bundle[0]].read(
                text, starts, fields.raw([columns[0] + further])[1] if further else ends
            )
        elif bundle in self._dressed:
            found = self._shapes.read(text, starts, ends, self._places.get(bundle, 0))
        else:
            mark = None if self._marked.isdisjoint(bundle) else self._mark
            found = numbers.read(text, starts, ends, mark, self._exponents, self._places.get(bundle, 0))
        if found.valid.all():
            self._places[bundle] = found.places
            return found, starts[:0]
        self._places[bundle], places = 0, (~found.valid).nonzero()[0]
        cells = text.cells(starts[places], ends[places])
        step = len(cells) // 1000 + 1
        others = [cell for cell in set(cells[::step]) if not self._is_marker(cell)]
        count = step * sum(map(set(others).__contains__, cells[::step])) if others else 0
        if count > _FEW and self._learn(bundle, others, count * _SELDOM > len(starts)):
            return self._read_bundle(text, fields, bundle)
        if step == 1 and not others:
            return found, places
        markers = set(filter(self._is_marker, set(cells)))
        return found, places[np.fromiter(map(markers.__contains__, cells), bool, len(cells))]

    def _is_marker(self, cell: bytes) -> bool:
        return len(cell) <= _LONGEST_MARKER and b'"' not in cell and decode(cell) in self._parser.markers

    def _learn(self, bundle: tuple[Input, ...], cells: list[bytes], are_many: bool) -> bool:
        def care() -> tuple[int, ...]:
            return self._trims, self._exponents, len(self._marked), len(self._dressed)

        before, joined = care(), b"".join(cells)
        self._trims |= any(byte in joined for byte in b' \t"')
        self._exponents |= any(byte in joined for byte in b"eEdD")
        self._marked.update(bundle if self._mark in joined else ())
        if before == care() and are_many and not bundle[0].is_time:
            self._dressed |= {bundle} if sum(map(self._shapes.can_read, cells)) > len(cells) // 2 else set()
        return before != care()
