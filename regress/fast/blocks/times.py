"""Dates and times, many at a time. The row reader is asked about each distinct hour, and NumPy adds what follows it."""

import re

import numpy as np

from regress.core import dates
from regress.core.batch import Input
from regress.core.index import Index
from regress.core.limbs import Ints, Limbs
from regress.core.text import decode
from regress.fast.blocks.numbers import Numbers
from regress.fast.blocks.text import Bytes, Flags, Text, as_cells
from regress.reader.values import RowParser

_ZERO, _COLON, _POINT = b"0:."
_DECIMALS = 9
_MOST_KEPT = 1 << 18
_UNKNOWN = 1 << 61


class TimeReader:
    def __init__(self, parser: RowParser, column: Input) -> None:
        self._parser = parser
        self._input = column
        self._index, self._seconds = Index(), np.zeros(1, np.int64)
        has_clock = not column.format or re.match(r"[^:]*%[HI]:%M(:%S(\.%f)?)?(?![:.]|%[^zZp])", column.format)
        # A time given to --na must be seen whole.
        self._by_hours = bool(has_clock) and not any(":" in text for text in parser.markers.own)

    def read(self, text: Text, starts: Ints, ends: Ints) -> Numbers:
        if self._index.size > _MOST_KEPT:
            self._index, self._seconds = Index(), self._seconds[:1]
        words = text.words(starts, ends)
        within = _take_minutes(words.view(np.uint8)) if self._by_hours and text.holds(_COLON) else None
        known, entries = self._index.size, self._index.find(words)
        if self._index.size > known:
            self._seconds = np.append(self._seconds, [*map(self._ask, as_cells(self._index.entries(known)))])
        seconds = self._seconds.take(entries)
        valid = (seconds != _UNKNOWN) & (ends - starts <= dates.LONGEST)
        hours = Limbs.measured(seconds * valid)
        return Numbers(hours + within if within else hours, valid, np.zeros(len(valid), np.uint8))

    def _ask(self, cell: bytes) -> int:
        text = decode(cell)
        text = " ".join(text.split()) if self._parser.time_cells.get(self._input.column) else text
        value = None if text in self._parser.markers else self._parser.seconds(self._input, text)
        return value[0] // value[1] if value and not value[0] % value[1] else _UNKNOWN


def _take_minutes(cells: Bytes) -> Limbs | None:
    """Set the minutes, the seconds and their decimals to zero where they are plain, and return what they came to."""
    colons = (cells == _COLON).argmax(axis=1)
    total = None
    for place in np.bincount(colons).nonzero()[0].tolist():
        if 3 <= place < cells.shape[1] - 2:
            # In 2024-01-31T09+01:00, the first colon is the zone's.
            more = _take_after(cells[:, place:], (colons == place) & (cells[:, place - 3] & 0xF9 != 0x29))
            total = total + more if total else more
    return total


def _take_after(cells: Bytes, plain: Flags) -> Limbs:
    """From cells that start like :30:00.123456789"""
    columns = np.zeros((7 + _DECIMALS, len(cells)), np.uint8)
    columns[: cells.shape[1]] = cells[:, : len(columns)].T
    digits, total, scale = columns - np.uint8(_ZERO), np.zeros(len(cells), np.int64), 1

    def take(place: int) -> Bytes:
        taken: Bytes = digits[place] * plain
        cells[:, place] -= taken
        return taken

    for start, worth in ((0, 60), (3, 1)):
        if (plain := plain & (columns[start] == _COLON) & (digits[start + 1] <= 5) & (digits[start + 2] <= 9)).any():
            total += (take(start + 1) * np.uint8(10) + take(start + 2)) * np.int64(worth)
    plain &= columns[6] == _POINT
    for place in range(7, len(columns)):
        if not (plain := plain & (digits[place] <= 9)).any():
            break
        total, scale = total * 10 + take(place), scale * 10
    return Limbs([total], len(total), 3600 * scale, 3600 * scale, scale)
