"""Columns from Python, many values at a time. Any doubt about a row hands it to the row parser."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regress.core.audit import Audit
from regress.core.batch import Batch, Input
from regress.core.limbs import Ints, Limbs
from regress.fast.arrays import doubles
from regress.fast.blocks.numbers import Numbers
from regress.fast.blocks.sift import Sifter, Values
from regress.fast.blocks.text import Flags
from regress.reader.frame.arrays import Array, Coded, Zoned, dtype_kind
from regress.reader.frame.values import cell
from regress.reader.values import Levels, RowParser

NumpyArray = NDArray[Any]

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_COARSE_UNITS = ("Y", "M", "W", "D", "h", "m")
_YEAR_1, _YEAR_10000 = -62_135_596_800, 253_402_300_800  # in seconds from 1970; a date's cell lies between them
_UNKNOWN = -1  # in place of the code of a level that no row has had yet
_SMALL_INTEGERS = 1 << 20  # Labels below this are looked up in an array.


class _Typed(NamedTuple):
    """A column in one of NumPy's own types. Where a row is `missing`, its value means nothing."""

    array: NumpyArray
    missing: Flags


class ColumnReader:
    """Reads the chunks of one pass, in order."""

    def __init__(self, parser: RowParser) -> None:
        self._parser = parser
        self._sifter = Sifter(parser)
        self._places = [0] * len(parser.inputs)  # The sums have this many decimals by now anyway.
        self._coders = {column: _Coder(levels) for column, levels in parser.levels.items()}

    def read(
        self, chunk: Mapping[int, Array], totals: Collection[int], audit: Audit
    ) -> tuple[Batch[Limbs] | None, list[int]]:
        """The plain rows, and the places of those that need more care. The rows of `totals` are among those."""
        length = len(chunk[self._parser.inputs[0].column])
        values = self._values(chunk)
        if values is None:
            return None, list(range(length))
        handed: Flags = np.zeros(length, bool)
        handed[list(totals)] = True
        for column in self._parser.selection.vacant:
            typed = _typed(chunk[column])
            handed |= ~typed.missing if typed else True
        batch = self._sifter.sift(np.arange(1, length + 1), values, handed, audit)
        return batch, handed.nonzero()[0].tolist()

    def _values(self, chunk: Mapping[int, Array]) -> Values | None:
        """None if any input is of a type that only the row parser can read."""
        columns, missing = [], []
        for source, places in zip(self._parser.inputs, self._places):
            typed = _typed(chunk[source.column], on_the_clock=source.on_the_clock)
            if typed is None:
                return None
            numbers = _seconds(typed.array, source) if source.is_time else doubles.read(typed.array, places)
            if numbers is None:
                return None
            columns.append(numbers)
            missing.append(typed.missing)
        self._places = [numbers.places for numbers in columns]
        are_missing = np.array(missing)
        return Values(
            vectors=[numbers.values for numbers in columns],
            digits=np.array([numbers.digits for numbers in columns]),
            valid=np.array([numbers.valid for numbers in columns]) & ~are_missing,
            missing=are_missing,
            codes={column: coder.codes(chunk[column]) for column, coder in self._coders.items()},
        )


class _Coder:
    """Gives one column's labels the codes that the row parser has for them. Each distinct value is shown once."""

    def __init__(self, levels: Levels) -> None:
        self._levels = levels
        self._by_place: Ints | None = None  # for a Coded column, the parser's code of each level and then of a gap
        self._by_value: Ints = np.zeros(0, np.int64)  # for small integers, the parser's code of each

    def codes(self, values: Array) -> Ints:
        if isinstance(values, Coded):
            return self._of_coded(values)
        if isinstance(values, Zoned):
            return self._of_zoned(values)
        if np.ma.isMaskedArray(values):
            return np.where(np.ma.getmaskarray(values), 0, self.codes(values.data))
        if dtype_kind(values) == "O":
            return self._of_objects(values if isinstance(values, list) else values.tolist())
        if values.dtype.kind in "iu" and values.min() >= 0 and values.max() < _SMALL_INTEGERS:
            return self._of_small_integers(values)
        distinct, places = np.unique(values, return_inverse=True)
        # Python's own numbers are shown much sooner. A shorter float, or a time, would change on the way.
        shown = distinct.tolist() if values.dtype.kind in "iu" or values.dtype == float else distinct
        return np.array(self._levels.codes([cell(value) for value in shown])).take(places)

    def _of_small_integers(self, values: NumpyArray) -> Ints:
        lacking = max(0, int(values.max()) + 1 - len(self._by_value))
        self._by_value = np.append(self._by_value, np.full(lacking, _UNKNOWN))
        places = values.astype(np.int64, copy=False)
        new_values = np.unique(places[self._by_value.take(places) == _UNKNOWN]).tolist()
        self._by_value[new_values] = self._levels.codes([cell(value) for value in new_values])
        return self._by_value.take(places)

    def _of_coded(self, values: Coded) -> Ints:
        if self._by_place is None:
            self._by_place = np.append(np.full(len(values.levels), _UNKNOWN), 0)
        codes = self._by_place.take(values.codes)
        new_places = np.unique(values.codes[codes == _UNKNOWN]).tolist()
        if not new_places:
            return codes
        self._by_place[new_places] = self._levels.codes([cell(values.levels[place]) for place in new_places])
        return self._by_place.take(values.codes)

    def _of_zoned(self, values: Zoned) -> Ints:
        _, first_rows, places = np.unique(values.utc, return_index=True, return_inverse=True)
        return np.array(self._levels.codes([cell(values[row]) for row in first_rows])).take(places)

    def _of_objects(self, values: list[object]) -> Ints:
        if not set(map(type, values)) <= {str, float, type(None)}:  # 1 and True are equal, yet show differently.
            values = list(map(cell, values))
        distinct = dict.fromkeys(values)
        codes = dict(zip(distinct, self._levels.codes([cell(value) for value in distinct])))
        return np.fromiter(map(codes.__getitem__, values), np.int64, len(values))


def _typed(values: Array, *, on_the_clock: bool = False) -> _Typed | None:
    """None if no type of NumPy's holds the values unchanged."""
    if isinstance(values, Zoned):
        return _typed(values.utc + values.offsets if on_the_clock else values.utc)
    if isinstance(values, Coded):
        return _decoded(values, on_the_clock)
    if dtype_kind(values) == "O":
        array = _array_of(values if isinstance(values, list) else values.tolist())
        return None if array is None else _typed(array)
    if values.dtype.kind not in "biufM":
        return None
    if np.ma.isMaskedArray(values):
        return _Typed(values.filled(0), np.ma.getmaskarray(values))
    array = np.ascontiguousarray(values)
    return _Typed(array, array != array)


def _decoded(values: Coded, on_the_clock: bool) -> _Typed | None:
    if isinstance(values.levels, list) or not len(values.levels):
        return None
    levels = _typed(values.levels, on_the_clock=on_the_clock)
    if levels is None:
        return None
    return _Typed(levels.array.take(values.codes), levels.missing.take(values.codes) | (values.codes < 0))


def _array_of(values: list[object]) -> NumpyArray | None:
    """Python's numbers as an array, with NaN for None; or None if that would change any of them."""
    types = set(map(type, values))
    if types == {float}:
        return np.fromiter(values, float, len(values))
    if not (types <= {float, int, bool, np.float64, np.int64, type(None)} or types == {np.float32}):
        return None
    try:
        array = np.array(values, float if type(None) in types else None)
    except OverflowError:
        return None
    if array.dtype == object:  # An integer has more than 64 bits.
        return None
    has_integers_as_floats = array.dtype.kind == "f" and not types.isdisjoint([int, np.int64])
    if has_integers_as_floats and (np.abs(array) >= 2**53).any():
        return None
    return array


def _seconds(times: NumpyArray, source: Input) -> Numbers | None:
    """From 1970. A format is for text, so the row parser must say whether these times' cells have it."""
    if times.dtype.kind != "M" or source.format:
        return None
    unit, _ = np.datetime_data(times.dtype)
    if unit in _COARSE_UNITS:
        unit = "s"
    if unit not in _TICKS_PER_SECOND:
        return None
    per_second = _TICKS_PER_SECOND[unit]
    ticks = times.astype(f"M8[{unit}]").view(np.int64)
    earliest = max(_YEAR_1 * per_second, -(1 << 62))
    latest = min(_YEAR_10000 * per_second, 1 << 62)
    valid = (earliest < ticks) & (ticks < latest)  # NaT is the lowest integer, so it is not among these.
    values = Limbs.measured(ticks * valid)
    values.scale = per_second
    return Numbers(values, valid, np.zeros(len(times), np.uint8))
