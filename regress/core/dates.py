"""The grammar of dates and times. Shapes are checked here, as `fromisoformat` takes more than ISO 8601, by version."""

import functools
import re
from collections.abc import Iterable
from datetime import UTC, date, datetime, timedelta
from fractions import Fraction

from regress.core.column import Ratio

LONGEST = 80
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_SECONDS_IN_DAY = 86400
_LONGEST_DURATION = 60 * _SECONDS_IN_DAY  # Times with no date count from 0, and so look like the first days of 1970.
_MOST_HOURS = 10**8  # in a duration that is written, which is about as long as the calendar
_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:length]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for length in (3, 4, 9)}
_DATES = (
    r"(?P<year>\d{4})(?P<gap>[-/.])(?P<month>\d\d?)(?P=gap)(?P<day>\d\d?)",  # 2024-01-31
    r"(?P<year>\d{4})(?P<month>\d\d)(?P<day>\d\d)",  # 20240131
    r"(?P<year>\d{4})-(?P<month>\d\d)$",  # 2024-01
    r"(?P<first>\d\d?)(?P<gap>[-/])(?P<second>\d\d?)(?P=gap)(?P<year>\d{4})",  # 31/01/2024 or 1/31/2024
    r"(?P<day>\d\d?)\.(?P<month>\d\d?)\.(?P<year>\d{4})",  # 31.01.2024
    r"(?P<day>\d\d?)\.?[- ]?(?P<month>[a-z]{3,9})\.?,?[- ]?(?P<year>\d{4})",  # 31 Jan 2024
    r"(?P<month>[a-z]{3,9})\.? +(?:(?P<day>\d\d?),? +)?(?P<year>\d{4})",  # Jan 31, 2024
    r"(?P<year>\d{4})-?W(?P<week>\d\d)(?:-?(?P<day>\d))?",  # 2024-W05-3
)
_DECIMALS = r"(?:[.,](?P<decimals>\d{1,30}))?"
_HALF_AND_ZONE = (
    r"\s*(?:(?P<half>[AP])\.?M\.?)?\s*(?:Z|UTC|GMT)?"
    r"(?:(?P<zone_sign>[-+])(?P<zone_hours>\d\d)(?::?(?P<zone_minutes>[0-5]\d))?(?: UTC)?)?"
)
_AFTER_HOURS = rf":(?P<minutes>\d\d)(?::(?P<seconds>\d\d){_DECIMALS})?{_HALF_AND_ZONE}"
_TIMES_AFTER_DATE = (
    rf"(?:T|,?\s+)(?P<hours>\d\d?){_AFTER_HOURS}",
    rf"[T ](?P<hours>\d\d)(?:(?P<minutes>\d\d)(?:(?P<seconds>\d\d){_DECIMALS})?)?{_HALF_AND_ZONE}",
)
_TIME_ALONE = rf"(?P<hours>\d{{1,6}}){_AFTER_HOURS}"

# Between blanks, each of these has a cell of its own.
HALF = r"[AP]\.?M\.?"
CLOCK = rf"\d\d?:\d\d(:\d\d([.,]\d+)?)?(Z|[-+]\d\d(:?\d\d)?|{HALF})?"
OFFSET = r"[-+](0\d|1[0-4]):?(00|30|45)"
_UTC_NAMES = ("UTC", "GMT", "Z")
_ZONE_NAMES = (
    "ACDT ACST ADT AEDT AEST AKDT AKST ART AST AWST BRST BRT BST CAT CDT CEST CET CLST CLT COT CST EAT EDT EEST EET "
    "EST HDT HKT HST ICT IDT IST JST KST MDT MEST MESZ MET MEZ MSD MSK MST NDT NST NZDT NZST PDT PHT PKT PST SAST SGT "
    "SST WAT WEST WET WIB WIT WITA"
)
_ZONES = frozenset(_ZONE_NAMES.split())

# The letters of strptime's directives.
_YEAR_DIRECTIVES = frozenset("YyGcxDF")
_DAY_DIRECTIVES = frozenset("dejmbBhUWV")


@functools.cache
def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.ASCII | re.IGNORECASE)


def seconds(text: str, day_first: bool | None = None, *, on_the_clock: bool = False) -> Ratio | None:
    """The seconds from 1970-01-01 UTC, or from 0 for a time alone. None if the text is neither.

    A date whose order matters has no value unless `day_first` is known. `on_the_clock` ignores a zone's offset.

    >>> seconds("1970-01-02T01:00+01:00"), seconds("0:04:22.5"), seconds("01/02/1970")
    ((86400, 1), (2625, 10), None)
    """
    if len(text) > LONGEST:
        return None
    text = text.replace("\u202f", " ")
    match = _match_date(text)
    if not match:
        return _time_alone(text, on_the_clock)
    day = _day(match.groupdict(), day_first)
    time = _time_of_day(text[match.end() :], on_the_clock)
    if not day or not time:
        return None
    numerator, denominator = time
    days = day.toordinal() - EPOCH.toordinal()
    return days * _SECONDS_IN_DAY * denominator + numerator, denominator


def is_date(text: str) -> bool:
    """Whether this is a date or a time, with day and month in either order."""
    return bool(seconds(text, True) or seconds(text, False))


def orders(text: str) -> set[bool]:
    """For a date such as 01/02/2024, the values of `day_first` that it allows. Empty for any other text."""
    match = _match_date(text[:LONGEST])
    if not match or "first" not in match.groupdict():
        return set()
    return {day_first for day_first in (True, False) if seconds(text, day_first)}


def order(texts: Iterable[str]) -> bool | None:
    """Whether these dates have the day first, if they allow one order only."""
    allowed = {True, False}
    for text in texts:
        starts_with_year = text[:4].isdecimal()
        if not starts_with_year and (possible := orders(text)):
            allowed &= possible
    return allowed.pop() if len(allowed) == 1 else None


def zone_name(text: str) -> str | None:
    """The time zone that this word names, with one name for UTC."""
    if text.upper() in _UTC_NAMES:
        return "UTC"
    return text if text in _ZONES else None


def _match_date(text: str) -> re.Match[str] | None:
    if not re.search("[0-9]{4}", text):  # most texts have no year, and need not compile every pattern
        return None
    for shape in _DATES:
        if match := _pattern(shape).match(text):
            return match
    return None


def _day(parts: dict[str, str], day_first: bool | None) -> date | None:
    if "first" in parts:
        if day_first is None:
            return None
        first, second = parts["first"], parts["second"]
        parts["day"], parts["month"] = (first, second) if day_first else (second, first)
    year = int(parts["year"])
    day = int(parts.get("day") or 1)
    try:
        if "week" in parts:
            return date.fromisocalendar(year, int(parts["week"]), day)
        month = _MONTHS.get(parts["month"].lower()) or int(parts["month"])
        return date(year, month, day)
    except ValueError:
        return None


def _time_of_day(text: str, on_the_clock: bool) -> Ratio | None:
    """From what follows a date."""
    if not text:
        return 0, 1
    for shape in _TIMES_AFTER_DATE:
        if match := _pattern(shape).fullmatch(text):
            return _clock_seconds(match, on_the_clock) if int(match["hours"]) <= 23 else None
    return None


def _time_alone(text: str, on_the_clock: bool) -> Ratio | None:
    """`1:30` has no value, as it may be hours and minutes or minutes and seconds."""
    match = _pattern(_TIME_ALONE).fullmatch(text) if ":" in text else None
    if not match or not (match["seconds"] or match["half"]):
        return None
    return _clock_seconds(match, on_the_clock)


def _clock_seconds(match: re.Match[str], on_the_clock: bool) -> Ratio | None:
    """The seconds from midnight UTC that a matched time shows, or None if a field is out of range."""
    fields = ("hours", "minutes", "seconds", "zone_hours", "zone_minutes")
    hours, minutes, whole_seconds, zone_hours, zone_minutes = (int(match[field] or 0) for field in fields)
    if minutes > 59 or whole_seconds > 60 or zone_hours > 23:  # 60 is a leap second
        return None
    if match["half"]:
        if hours > 12:
            return None
        hours %= 12
        if match["half"] in "pP":
            hours += 12
    minutes += 60 * hours
    if not on_the_clock:
        offset = 60 * zone_hours + zone_minutes
        minutes += offset if match["zone_sign"] == "-" else -offset
    decimals = match["decimals"] or ""
    scale = 10 ** len(decimals)
    return (60 * minutes + whole_seconds) * scale + int(decimals or 0), scale


@functools.cache
def directives(form: str) -> frozenset[str]:
    """The letters that follow a % in this format."""
    return frozenset(re.findall("%(.)", form))


def has_date(form: str) -> bool:
    return not directives(form).isdisjoint(_YEAR_DIRECTIVES | _DAY_DIRECTIVES)


def are_durations(times: Iterable[Fraction], form: str = "") -> bool:
    """Whether a column with these seconds holds times alone. Any format that it was read by settles that."""
    if directives(form):
        return not has_date(form)
    return all(0 <= time < _LONGEST_DURATION for time in times)


def written(time: Fraction | float, *, is_duration: bool) -> str | None:
    """So many seconds as a text, to the second. None for what is beyond the years 1 to 9999.

    >>> written(90_118, is_duration=True), written(90_118, is_duration=False)
    ('25:01:58', '1970-01-02T01:01:58Z')
    """
    whole = round(time)
    if is_duration:
        minutes, spare_seconds = divmod(abs(whole), 60)
        hours, minutes = divmod(minutes, 60)
        if hours >= _MOST_HOURS:
            return None
        sign = "-" if whole < 0 else ""
        return f"{sign}{hours}:{minutes:02}:{spare_seconds:02}"
    try:
        return (EPOCH + timedelta(seconds=whole)).isoformat().replace("+00:00", "Z")
    except OverflowError:
        return None


def by_format(text: str, form: str, *, on_the_clock: bool = False) -> Ratio | None:
    """As `seconds`, by a format of strptime. One with no date counts from 0, and its first field may be any size.

    >>> by_format("75:30", "%M:%S")
    (4530000000, 1000000)
    """
    if len(text) > LONGEST + len(form):
        return None
    letters = directives(form)
    leading_seconds = 0
    if "p" in letters and "." in text:
        text = re.sub(r"(?i)(?<![a-z])([ap])\.m\.?", r"\1m", text)
    if letters.isdisjoint(_YEAR_DIRECTIVES):
        year = 1900  # as strptime assumes, but it warns of a day with no year
        if not has_date(form):
            year = EPOCH.year
            leading_seconds, text = _without_leading_field(text, form)
        text = f"{year}|{text}"
        form = f"%Y|{form}"
    moment = _parsed(text, form)
    if not moment:
        return None
    if on_the_clock or not moment.tzinfo:
        moment = moment.replace(tzinfo=UTC)
    return (moment - EPOCH) // timedelta(microseconds=1) + leading_seconds * 10**6, 10**6


def _without_leading_field(text: str, form: str) -> tuple[int, str]:
    """What an elapsed time's first field is worth in seconds, and the text with 0 there: strptime refuses 36 hours."""
    worth = {"%H:": 3600, "%M:": 60}.get(form[:3])
    field, colon, rest = text.partition(":")
    if worth and colon and field.isascii() and field.isdecimal():
        return worth * int(field), f"0:{rest}"
    return 0, text


def _parsed(text: str, form: str) -> datetime | None:
    for variant in _with_zones_spelled(form):
        try:
            return datetime.strptime(text, variant)
        except (ValueError, re.error):  # the latter is for a directive that comes twice
            continue
    return None


@functools.cache
def _with_zones_spelled(form: str) -> tuple[str, ...]:
    """The format with each name of UTC for %Z, which would also match the local zone's names and then ignore them."""
    if "Z" not in directives(form):
        return (form,)
    pieces = re.split("(%.)", form)
    return tuple("".join(name if piece == "%Z" else piece for piece in pieces) for name in ("UTC", "GMT"))
