"""The grammar of dates and times. Shapes are checked here, as `fromisoformat` takes more than ISO 8601, by version."""

import functools
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta

from regress.core.column import Ratio

LONGEST = 80
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:end]: number for number, name in enumerate(_NAMES.split(), 1) for end in (3, 4, 9)}
_DAYS = (
    r"(?P<y>\d{4})(?P<gap>[-/.])(?P<m>\d\d?)(?P=gap)(?P<d>\d\d?)",
    r"(?P<y>\d{4})(?P<m>\d\d)(?P<d>\d\d)",
    r"(?P<y>\d{4})-(?P<m>\d\d)$",
    r"(?P<first>\d\d?)(?P<gap>[-/])(?P<second>\d\d?)(?P=gap)(?P<y>\d{4})",
    r"(?P<d>\d\d?)\.(?P<m>\d\d?)\.(?P<y>\d{4})",
    r"(?P<d>\d\d?)\.?[- ]?(?P<m>[a-z]{3,9})\.?,?[- ]?(?P<y>\d{4})",
    r"(?P<m>[a-z]{3,9})\.? +(?:(?P<d>\d\d?),? +)?(?P<y>\d{4})",
    r"(?P<y>\d{4})-?W(?P<week>\d\d)(?:-?(?P<d>\d))?",
)
_TIME = (
    r"(?:(?:T|,?\s+)(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d{1,30}))?)?|[T ](\d\d)(?:(\d\d)(?:(\d\d)(?:[.,](\d{1,30}))?)?)?)"
    r"\s*(?:([AP])M)?\s*(?:Z|UTC|GMT)?(?:([-+])(\d\d)(?::?([0-5]\d))?(?: UTC)?)?"
)
CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?(Z|[-+]\d\d(:?\d\d)?|[AP]M)?"  # a time of day in a cell of its own


@functools.cache
def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.ASCII | re.IGNORECASE)


def _day_of(text: str) -> re.Match[str] | None:
    if len(text) > LONGEST or not re.search("[0-9]{4}", text):
        return None
    return next(filter(None, (_pattern(shape).match(text) for shape in _DAYS)), None)


def orders(text: str) -> set[bool]:
    """For a date such as 01/02/2024, the values of `day_first` that it allows. Empty for any other text."""
    match = _day_of(text)
    return {each for each in (True, False) if seconds(text, each)} if match and "first" in match.groupdict() else set()


def order(texts: Iterable[str]) -> bool | None:
    """Whether these dates have the day first, if they allow one order only."""
    allowed = {True, False}
    for text in texts:
        if not text[:4].isdecimal():
            allowed &= orders(text) or allowed
    return allowed.pop() if len(allowed) == 1 else None


def is_date(text: str) -> bool:
    return bool(seconds(text, True) or seconds(text, False))


def seconds(text: str, day_first: bool | None = None) -> Ratio | None:
    """From 1970-01-01 UTC. A date whose order matters has no value unless `day_first` is known."""
    if not (match := _day_of(text)):
        return None
    parts = match.groupdict()
    if "first" in parts:
        if day_first is None:
            return None
        parts["d"], parts["m"] = (parts["first"], parts["second"])[:: 1 if day_first else -1]
    year, day = int(parts["y"]), int(parts.get("d") or 1)
    try:
        if "week" in parts:
            found = date.fromisocalendar(year, int(parts["week"]), day)
        else:
            found = date(year, _MONTHS.get(parts["m"].lower()) or int(parts["m"]), day)
    except ValueError:
        return None
    if not (time := _time_of_day(text[match.end() :].replace("\u202f", " "))):
        return None
    return (found.toordinal() - EPOCH.toordinal()) * 86400 * time[1] + time[0], time[1]


def _time_of_day(text: str) -> Ratio | None:
    if not text:
        return 0, 1
    if not (match := _pattern(_TIME).fullmatch(text)):
        return None
    *clock, decimals = match.groups("")[:4] if match[1] else match.groups("")[4:8]
    half, sign, *zone = match.groups("")[8:]
    hours, minutes, whole, zone_hours, zone_minutes = (int(part or 0) for part in (*clock, *zone))
    if hours > (12 if half else 23) or minutes > 59 or whole > 60 or zone_hours > 23:  # 60 is a leap second
        return None
    if half:
        hours = hours % 12 + 12 * (half in "pP")
    minutes += 60 * hours - (60 * zone_hours + zone_minutes) * (-1 if sign == "-" else 1)
    return (60 * minutes + whole) * 10 ** len(decimals) + int(decimals or 0), 10 ** len(decimals)


def by_format(text: str, form: str) -> Ratio | None:
    try:
        moment = datetime.strptime(text[: LONGEST + len(form)], form)
    except (ValueError, re.error):
        return None
    return (moment.replace(tzinfo=moment.tzinfo or UTC) - EPOCH) // timedelta(microseconds=1), 10**6
