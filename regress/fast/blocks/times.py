"""Dates and times, many at a time. The row reader is asked about a few hours of each day, and NumPy adds the rest.

So `2024-01-31T09:30:15.5Z` is 8 hours and 1815.5 seconds more than `2024-01-31T01:00:00.0Z`, which many cells share.
"""

import re
from typing import NamedTuple

import numpy as np

from regress.core import dates
from regress.core.batch import Input
from regress.core.index import Index
from regress.core.limbs import Ints, Limbs
from regress.core.text import decode
from regress.fast.blocks.numbers import Numbers
from regress.fast.blocks.text import Bytes, Flags, Text, Words, as_cells
from regress.reader.values import RowParser

_ZERO, _COLON, _POINT, _COMMA, _PLUS, _MINUS, _SPACE, _T = b"0:.,+- T"
_DECIMALS = 9
_FIELD = len(":30")
_MOST_KEPT = 1 << 18
_UNKNOWN = 1 << 61


class _Clock(NamedTuple):
    """What follows the first colon of a time."""

    worths: tuple[int, ...]  # in seconds, of each field of two digits
    may_have_comma: bool = False  # before its decimals
    follows_hours: bool = False  # whether two digits that stand alone before the colon are sure to be the hours


class TimeReader:
    """Reads one column, and remembers the value of each hour from block to block."""

    def __init__(self, parser: RowParser, time: Input) -> None:
        self._parser = parser
        self._time = time
        is_marker_a_time = any(":" in text for text in parser.markers.extra)  # which must then be seen whole
        self._clock = None if is_marker_a_time else _clock_of(time.format)
        self._zones: dict[str | None, int] = {None: 0}  # each name's number in `Values.remarks`
        self._forget()

    def _forget(self) -> None:
        self._hours = Index()
        self._seconds = np.zeros(1, np.int64)  # by entry
        self._remarks = np.zeros(1, np.uint8)  # likewise

    def read(self, text: Text, starts: Ints, ends: Ints) -> Numbers:
        if self._hours.size > _MOST_KEPT:
            self._forget()
        words = text.words(starts, ends)
        taken = None
        if self._clock and text.holds(_COLON):
            taken = _take_clock(words.view(np.uint8), self._clock)
        entries = self._entries(words)
        seconds = self._seconds.take(entries)
        valid = (seconds != _UNKNOWN) & (ends - starts <= dates.LONGEST)
        values = Limbs.measured(seconds * valid)
        if taken:
            values += taken
        remarks = self._remarks.take(entries) * valid if len(self._zones) > 1 else None
        return Numbers(values, valid, np.zeros(len(valid), np.uint8), remarks)

    def _entries(self, hours: Words) -> Ints:
        """Each hour's place among those that the row reader has been asked about."""
        known = self._hours.size
        entries = self._hours.find(hours)
        if self._hours.size > known:
            texts = [*map(decode, as_cells(self._hours.entries(known)))]
            if self._parser.time_cells.get(self._time.column):
                texts = [" ".join(text.split()) for text in texts]
            zones = (self._parser.zone(self._time, text) for text in texts)
            remarks = [self._zones.setdefault(zone, len(self._zones)) for zone in zones]
            self._seconds = np.append(self._seconds, [*map(self._whole_seconds, texts)])
            self._remarks = np.append(self._remarks, np.array(remarks, np.uint8))
        return entries

    def _whole_seconds(self, text: str) -> int:
        value = None if text in self._parser.markers else self._parser.seconds(self._time, text)
        if not value:
            return _UNKNOWN
        numerator, denominator = value
        seconds, fraction = divmod(numerator, denominator)
        return _UNKNOWN if fraction else seconds


def _clock_of(form: str) -> _Clock | None:
    """None unless the format's first colon is followed by minutes or seconds, and nothing that could pass for more."""
    if not form:
        return _Clock((60, 1), may_have_comma=True, follows_hours=True)
    ending = r"(?![:.]|%[^zZp])"
    if re.match(rf"[^:]*%[HI]:%M(:%S(\.%f)?)?{ending}", form):
        return _Clock((60, 1), follows_hours=not re.search("%.%[HI]", form))
    if re.match(rf"[^:]*%M:%S(\.%f)?{ending}", form):
        return _Clock((1,))
    if re.fullmatch(r"[^:]*(%[HI]:)?%M:%S,%f", form):
        return _Clock((60, 1) if form.count(":") == 2 else (1,), may_have_comma=True)
    return None


def _take_clock(cells: Bytes, clock: _Clock) -> Limbs | None:
    """Lower the hours and zero what follows the first colon, where they are plain, and return what was taken."""
    colons = (cells == _COLON).argmax(axis=1)
    total = None
    for place in np.bincount(colons).nonzero()[0].tolist():
        if not 0 < place <= cells.shape[1] - _FIELD:
            continue
        plain = colons == place
        if place >= _FIELD:  # in 2024-01-31T09+01:00, the first colon is the zone's
            before_field = cells[:, place - _FIELD]
            plain &= (before_field != _PLUS) & (before_field != _MINUS)
        seconds = _take_fields(cells[:, place:], plain, clock)
        if clock.follows_hours and place >= 2:
            seconds += _take_hours(cells, place, plain)
        total = total + seconds if total else seconds
    return total


def _take_hours(cells: Bytes, colon: int, plain: Flags) -> Limbs:
    """Lower the hours from 02 to 11 to 01, and those from 14 to 23 to 13, and return the seconds taken.

    Within each of those runs, all hours are valid or none is, and they are an hour apart, with or without am or pm.
    """
    tens, units = cells[:, colon - 2] - np.uint8(_ZERO), cells[:, colon - 1] - np.uint8(_ZERO)
    plain = plain & (tens <= 2) & (units <= 9)
    if colon > 2:
        before = cells[:, colon - 3]
        plain &= (before == _SPACE) | (before == _T)
    hours = tens * np.uint8(10) + units
    is_morning = plain & (hours >= 2) & (hours <= 11)
    is_afternoon = plain & (hours >= 14) & (hours <= 23)
    is_lowered = is_morning | is_afternoon
    new_tens = is_afternoon.view(np.uint8)
    new_units = np.uint8(1) + np.uint8(2) * new_tens
    cells[:, colon - 2] -= (tens - new_tens) * is_lowered
    cells[:, colon - 1] -= (units - new_units) * is_lowered  # which may wrap around, and then back
    taken = (hours - np.uint8(10) * new_tens - new_units) * is_lowered
    return Limbs.of(taken * np.int64(3600), 10 * 3600)


def _take_fields(cells: Bytes, plain: Flags, clock: _Clock) -> Limbs:
    """The same, for cells that start like `:30:00.123456789`. Each row is taken for as long as it stays plain."""
    point = _FIELD * len(clock.worths)
    columns = np.zeros((point + 1 + _DECIMALS, len(cells)), np.uint8)
    columns[: cells.shape[1]] = cells[:, : len(columns)].T
    digits = columns - np.uint8(_ZERO)

    def take(place: int, rows: Flags) -> Bytes:
        taken: Bytes = digits[place] * rows
        cells[:, place] -= taken
        return taken

    total = np.zeros(len(cells), np.int64)
    for colon, worth in zip(range(0, point, _FIELD), clock.worths):
        plain = plain & (columns[colon] == _COLON) & (digits[colon + 1] <= 5) & (digits[colon + 2] <= 9)
        if plain.any():
            total += (take(colon + 1, plain) * np.uint8(10) + take(colon + 2, plain)) * np.int64(worth)
    has_decimals = columns[point] == _POINT
    if clock.may_have_comma:
        has_decimals |= columns[point] == _COMMA
    plain = plain & has_decimals
    scale = 1
    for place in range(point + 1, len(columns)):
        plain = plain & (digits[place] <= 9)
        if not plain.any():
            break
        total = total * 10 + take(place, plain)
        scale *= 10
    return Limbs([total], len(total), 3600 * scale, 3600 * scale, scale)
