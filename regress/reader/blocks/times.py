"""ISO 8601 times, many at a time. The row reader's function reads each distinct hour, and NumPy adds what follows."""

import functools

import numpy as np

from regress.core.column import Column, Ratio
from regress.core.errors import RegressError
from regress.core.limbs import Ints, Limbs
from regress.reader.blocks.numbers import Numbers
from regress.reader.blocks.text import Bytes, Text, first_bytes
from regress.reader.records import decode
from regress.reader.rows import RowReader

_WIDTH = 40
_ZERO = ord("0")
_SKELETON = {4: "-", 7: "-", 13: ":", 16: ":"}  # of 2024-01-31T09:30:00.123456789
_SECONDS = {14: 600, 15: 60, 17: 10, 18: 1}  # what the digit in each place counts
_POINT, _DECIMALS = 19, 9


class TimeReader:
    def __init__(self, rows: RowReader) -> None:
        self._rows = rows
        self._time = functools.lru_cache(1 << 16)(self._read_one)

    def _read_one(self, cell: bytes) -> Ratio | None:
        try:
            return self._rows.time(decode(cell))
        except RegressError:
            return None

    def read(self, text: Text, starts: Ints, ends: Ints) -> Numbers:
        lengths = ends - starts
        windows = text.windows(starts, 0, _WIDTH) & first_bytes(_WIDTH).take(lengths, axis=0, mode="clip")
        # A time given to --na must be seen whole.
        within = Limbs.of(starts * 0, 0) if self._rows.layout.missing else _take_minutes(windows.view(np.uint8))
        cells = windows.view(f"S{_WIDTH}").ravel().tolist()
        places = {cell: place for place, cell in enumerate(dict.fromkeys(cells))}
        hours = [*map(self._time, places)]
        rows = np.fromiter(map(places.__getitem__, cells), np.int64, len(cells))
        column = Column.of([hour or (0, 1) for hour in hours])
        valid = np.array([hour is not None for hour in hours])[rows] & (lengths <= _WIDTH)
        return Numbers(
            Limbs.table(column.values, column.scale).take(rows) + within, valid, np.zeros(len(rows), np.uint8)
        )


def _take_minutes(cells: Bytes) -> Limbs:
    """Set the minutes, the seconds and their decimals to zero where they are plain, and return what they came to."""
    digits = cells[:, : _POINT + _DECIMALS + 1].T.copy() - np.uint8(_ZERO)
    plain = (cells[:, 10] == ord("T")) | (cells[:, 10] == ord(" "))
    for place, sign in _SKELETON.items():
        plain &= cells[:, place] == ord(sign)
    for place, worth in _SECONDS.items():
        plain &= digits[place] <= (5 if worth in (600, 10) else 9)
    total, scale = np.zeros(len(cells), np.int64), 1
    for place, worth in _SECONDS.items():
        cells[:, place] -= (taken := digits[place] * plain)
        total += taken * np.int64(worth)
    plain &= cells[:, _POINT] == ord(".")
    for place in range(_POINT + 1, _POINT + _DECIMALS + 1):
        if not (plain := plain & (digits[place] <= 9)).any():
            break
        cells[:, place] -= (taken := digits[place] * plain)
        total, scale = total * 10 + taken, scale * 10
    return Limbs([total], len(total), 3600 * scale, 3600 * scale, scale)
