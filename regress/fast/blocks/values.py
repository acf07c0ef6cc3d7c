"""The values of a block's inputs and labels, and which cells are missing or not plain."""

import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from regress.core.batch import Input
from regress.core.limbs import Ints, Limbs
from regress.core.text import decode
from regress.fast.blocks import numbers
from regress.fast.blocks.dressed import DASH, UNMARKED, DressedReader
from regress.fast.blocks.fields import Fields
from regress.fast.blocks.numbers import Numbers
from regress.fast.blocks.sift import Values
from regress.fast.blocks.text import Bytes, Text
from regress.reader.layout import Layout
from regress.reader.values import RowParser

if TYPE_CHECKING:
    from regress.fast.blocks.labels import LabelReader
    from regress.fast.blocks.times import TimeReader

Bundle = tuple[Input, ...]  # columns that are read as one long column, to save calls into NumPy

_BYTES_AT_ONCE = 1_000_000  # a bundle has about this many, which stay in the cache
_FEW = 8  # cells, which the row reader takes sooner than a bundle could be read with more care
_LONGEST_MARKER = 16
_SELDOM = 200  # one cell in so many costs as much in the row reader as all do when read by their shapes
_SAMPLE_ROWS = 16  # which show how a column is written
_SAMPLE_FAILURES = 1000  # which show why a bundle's cells could not be read


class _Width(NamedTuple):
    """How much room a column's numbers take, roughly."""

    decimals: int
    has_long_whole: bool


class ValueReader:
    """It starts by expecting bare digits, and takes more care once it has met marks, padding, exponents or signs."""

    def __init__(self, parser: RowParser, layout: Layout) -> None:
        self._parser = parser
        self._layout = layout
        self._mark = ord(parser.conventions.decimal)
        self._times = _time_readers(parser)
        self._labels = _label_readers(parser, layout)
        self._shapes = DressedReader(parser)
        self._alike: list[list[int]] = []  # the places of the inputs that may share a bundle
        self._places: dict[Bundle, int] = {}  # the sums will be in this many decimals by now anyway
        # What has been met so far.
        self._has_padding = False
        self._has_exponents = False
        self._marked: set[Input] = set()
        self._dressed: set[Bundle] = set()

    def read(self, text: Text, fields: Fields) -> Values:
        """The cells in use, of the block's rows that have the table's width."""
        inputs, length = self._parser.inputs, len(fields.lines)
        vectors: dict[int, Limbs] = {}
        remarks: dict[int, Bytes] = {}
        digits = np.empty((len(inputs), length), np.uint8)
        valid = np.empty((len(inputs), length), bool)
        missing = np.zeros_like(valid)
        for places in self._bundles(text, fields):
            read, gaps = self._read_bundle(text, fields, tuple(inputs[place] for place in places))
            vectors.update(zip(places, read.values.split(length)))
            digits[places] = read.digits.reshape(-1, length)
            valid[places] = read.valid.reshape(-1, length)
            if read.remarks is not None:
                remarks.update(zip(places, read.remarks.reshape(-1, length)))
            if len(gaps):
                missing[np.take(places, gaps // length), gaps % length] = True
        border = self._layout.border
        codes = {column: reader.read(text, *fields.raw([border + column])) for column, reader in self._labels.items()}
        return Values([vectors[place] for place in range(len(inputs))], digits, valid, missing, codes, remarks)

    def _bundles(self, text: Text, fields: Fields) -> Iterator[list[int]]:
        """The places of the inputs in each bundle. Those that are alike are cut into equal shares."""
        if not self._alike:
            self._alike = self._sort(text, fields)
        most = max(1, _BYTES_AT_ONCE * self._layout.span // text.length)
        for places in self._alike:
            size = math.ceil(len(places) / math.ceil(len(places) / most))
            for start in range(0, len(places), size):
                yield places[start : start + size]

    def _sort(self, text: Text, fields: Fields) -> list[list[int]]:
        """The inputs by how they are written, as each in a bundle costs what the longest does. A time stands alone."""
        alike: dict[Input | _Width, list[int]] = {}
        for place, cell in sorted(enumerate(self._parser.inputs), key=lambda pair: pair[1]):
            starts, ends = fields.raw([self._layout.border + cell.column])
            sample = text.cells(starts[:_SAMPLE_ROWS], ends[:_SAMPLE_ROWS])
            wholes, marks, decimals = zip(*(number.strip(b' "').partition(bytes([self._mark])) for number in sample))
            if any(marks):
                self._marked.add(cell)
            width = _Width(min(max(map(len, decimals)), 12), max(map(len, wholes)) > 8)
            alike.setdefault(cell if cell.is_time else width, []).append(place)
        return list(alike.values())

    def _read_bundle(self, text: Text, fields: Fields, bundle: Bundle) -> tuple[Numbers, Ints]:
        """The numbers, and the places of the cells that are missing."""
        starts, ends = self._edges(fields, bundle)
        read = self._numbers(text, starts, ends, bundle)
        if read.valid.all():
            self._places[bundle] = read.places
            return read, starts[:0]
        self._places[bundle] = 0
        failures = (~read.valid).nonzero()[0]
        cells = text.cells(starts[failures], ends[failures])
        step = len(cells) // _SAMPLE_FAILURES + 1
        sample = cells[::step]
        unread = {cell for cell in set(sample) if not self._is_marker(cell)}
        unread_count = step * sum(map(unread.__contains__, sample)) if unread else 0
        if unread_count > _FEW and self._learn(bundle, unread, are_many=unread_count * _SELDOM > len(starts)):
            return self._read_bundle(text, fields, bundle)

        markers = set(filter(self._is_marker, set(cells)))
        dashes = {marker for marker in markers if marker.strip() == b"-"}
        if dashes and not bundle[0].is_time:
            remarks = np.zeros(len(starts), np.uint8) if read.remarks is None else read.remarks
            remarks[_holding(dashes, cells, failures)] = DASH
            read = read._replace(remarks=remarks)
        if step == 1 and not unread:
            return read, failures
        return read, _holding(markers, cells, failures)

    def _edges(self, fields: Fields, bundle: Bundle) -> tuple[Ints, Ints]:
        """Where the cells start and end. A time may go on in further cells."""
        columns = [self._layout.border + cell.column for cell in bundle]
        starts, ends = fields.bare(columns) if self._has_padding else fields.raw(columns)
        if bundle[0].is_time and (further := self._parser.time_cells.get(bundle[0].column)):
            _, ends = fields.raw([columns[0] + further])
        return starts, ends

    def _numbers(self, text: Text, starts: Ints, ends: Ints, bundle: Bundle) -> Numbers:
        if bundle[0].is_time:
            return self._times[bundle[0]].read(text, starts, ends)
        places = self._places.get(bundle, 0)
        has_marks = not self._marked.isdisjoint(bundle)
        # While the comma is in doubt, the audit must hear of 1,020 apart from 2,5, and only their shapes tell.
        if bundle in self._dressed or (has_marks and self._parser.comma_in_doubt):
            return self._shapes.read(text, starts, ends, places)
        read = numbers.read(text, starts, ends, self._mark if has_marks else None, self._has_exponents, places)
        if self._parser.comma_in_doubt:
            return read._replace(remarks=read.valid * np.uint8(UNMARKED))
        return read

    def _is_marker(self, cell: bytes) -> bool:
        return len(cell) <= _LONGEST_MARKER and b'"' not in cell and decode(cell) in self._parser.markers

    def _learn(self, bundle: Bundle, unread: set[bytes], *, are_many: bool) -> bool:
        """Take whatever more care these cells call for, and say whether that is any."""
        joined = b"".join(unread)
        has_learnt = False
        if not self._has_padding and any(byte in joined for byte in b' \t"'):
            self._has_padding = has_learnt = True
        if not self._has_exponents and any(byte in joined for byte in b"eEdD"):
            self._has_exponents = has_learnt = True
        if self._mark in joined and not self._marked.issuperset(bundle):
            self._marked.update(bundle)
            has_learnt = True
        if has_learnt or not are_many or bundle[0].is_time or bundle in self._dressed:
            return has_learnt
        if self._shapes.count_readable(unread) <= len(unread) // 2:
            return False
        self._dressed.add(bundle)
        return True


def _time_readers(parser: RowParser) -> "dict[Input, TimeReader]":
    times = [cell for cell in parser.inputs if cell.is_time]
    if not times:
        return {}
    from regress.fast.blocks.times import TimeReader

    return {cell: TimeReader(parser, cell) for cell in times}


def _label_readers(parser: RowParser, layout: Layout) -> "dict[int, LabelReader]":
    if not parser.levels:
        return {}
    from regress.fast.blocks.labels import LabelReader

    return {column: LabelReader(levels, layout.separator) for column, levels in parser.levels.items()}


def _holding(wanted: set[bytes], cells: list[bytes], places: Ints) -> Ints:
    """The places of those cells that hold one of the wanted texts."""
    return places.compress(np.fromiter(map(wanted.__contains__, cells), bool, len(cells)))
