"""Columns from Python, many values at a time. Any doubt about a row hands it to the row parser."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from regress.core.audit import Audit
from regress.core.batch import Batch, Input
from regress.core.limbs import Ints, Limbs
from regress.fast.arrays import doubles
from regress.fast.blocks.numbers import Numbers
from regress.fast.blocks.sift import Sifter, Values
from regress.fast.blocks.text import Flags
from regress.reader.frame.values import cell
from regress.reader.values import RowParser

_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


class ColumnReader:
    def __init__(self, parser: RowParser) -> None:
        self._parser = parser
        self._sifter = Sifter(parser)
        self._places = [0] * len(parser.inputs)  # the sums will be in this many decimals by now anyway

    def read(self, chunk: Sequence[Any], audit: Audit) -> tuple[Batch[Limbs] | None, list[int]]:
        """The plain rows, and the places of those that need more care."""
        length, inputs = len(chunk[0]), self._parser.inputs
        columns = [_array(chunk[each.column]) for each in inputs]
        found = [numbers for numbers in map(_numbers, inputs, columns, self._places) if numbers]
        if len(found) < len(inputs):
            return None, list(range(length))
        vectors, valid, digits, _ = zip(*found)
        self._places = [numbers.places for numbers in found]
        codes = {column: self._codes(column, chunk[column]) for column in self._parser.levels}
        values = Values(
            list(vectors), np.array(digits), np.array(valid), np.array([each != each for each in columns]), codes
        )
        handed: Flags = np.zeros(length, bool)
        for column in self._parser.selection.vacant:
            handed |= (each := _array(chunk[column])) == each
        batch = self._sifter.sift(np.arange(1, length + 1), values, handed, audit)
        return batch, handed.nonzero()[0].tolist()

    def _codes(self, column: int, values: Any) -> Ints:
        levels = self._parser.levels[column]
        if getattr(values, "dtype", object) != object:  # noqa: E721 - a dtype is no type
            distinct, places = np.unique(values, return_inverse=True)
            return np.array(levels.codes([*map(cell, distinct)])).take(places)
        values = values if isinstance(values, list) else values.tolist()
        if not {*map(type, values)} <= {str, float, type(None)}:  # 1 and True are equal, yet show differently
            values = [*map(cell, values)]
        known = dict.fromkeys(values)
        codes = dict(zip(known, levels.codes([*map(cell, known)])))
        return np.fromiter(map(codes.__getitem__, values), np.int64, len(values))


def _array(values: Any) -> Any:
    """In NumPy's own types where that changes no value."""
    if getattr(values, "dtype", object) != object:  # noqa: E721
        return np.ascontiguousarray(values)
    types = {*map(type, values)}
    if types <= {float, int, bool, np.float64, np.int64, type(None)} or types == {np.float32}:
        try:
            array = (
                np.array(values, float if type(None) in types else None)
                if isinstance(values, list)
                else _array(values.tolist())
            )
        except OverflowError:
            return np.zeros(len(values), object)
        if array.dtype.kind != "f" or types <= {float, np.float64, np.float32} or not (np.abs(array) >= 2**53).any():
            return array
    return np.zeros(len(values), object)


def _numbers(each: Input, array: Any, places: int) -> Numbers | None:
    if not each.is_time:
        return doubles.read(array, places)
    if array.dtype.kind != "M":
        return None
    unit = np.datetime_data(array.dtype)[0]
    unit = unit if unit in _PER_SECOND else "s" if unit in "YMWDhm" else "ns"
    valid = ~np.isnat(array)
    ticks = array.astype(f"M8[{unit}]").view(np.int64) * valid
    valid &= np.abs(ticks) < 1 << 62
    values = Limbs.measured(ticks * valid)
    values.scale = _PER_SECOND[unit]
    return Numbers(values, valid, np.zeros(len(array), np.uint8))
