"""The parts of a date, from the whole hours since 1970-01-01 00:00, by the Gregorian calendar.

These use only integer arithmetic, so that each takes a number or a NumPy array of them alike.

>>> leap_day = 19782 * 24 + 9  # Thursday 2024-02-29 09:00
>>> [part(leap_day) for part in (year, quarter, month, day, weekday, hour)]
[2024, 1, 2, 29, 4, 9]
"""

from fractions import Fraction
from typing import TYPE_CHECKING, TypeVar

if TYPE_CHECKING:
    from regress.core.ndarrays import AnyInts

Whole = TypeVar("Whole", int, "AnyInts")

_DAYS_IN_400_YEARS = 146_097
_DAYS_BEFORE_1970 = 719_468  # from 1 March of the year 0


def year(hours: Whole) -> Whole:
    march_year, days = _from_march(hours)
    return march_year + _months_from_march(days) // 10  # January and February belong to the next year.


def quarter(hours: Whole) -> Whole:
    return (month(hours) + 2) // 3


def month(hours: Whole) -> Whole:
    _, days = _from_march(hours)
    return _remainder(_months_from_march(days) + 2, 12) + 1


def day(hours: Whole) -> Whole:
    _, days = _from_march(hours)
    first_of_month = (153 * _months_from_march(days) + 2) // 5
    return days - first_of_month + 1


def weekday(hours: Whole) -> Whole:
    """Monday is 1. The first day of 1970 was a Thursday."""
    return _remainder(hours // 24 + 3, 7) + 1


def hour(hours: Whole) -> Whole:
    return _remainder(hours, 24)


def _from_march(hours: Whole) -> tuple[Whole, Whole]:
    """Return the year of the last 1 March, and the days since. A year that starts there has its leap day last."""
    days = hours // 24 + _DAYS_BEFORE_1970
    era = days // _DAYS_IN_400_YEARS
    day_of_era = days - era * _DAYS_IN_400_YEARS
    leap_days = day_of_era // 1460 - day_of_era // 36_524 + day_of_era // 146_096
    year_of_era = (day_of_era - leap_days) // 365
    first_of_year = 365 * year_of_era + year_of_era // 4 - year_of_era // 100
    return 400 * era + year_of_era, day_of_era - first_of_year


def _months_from_march(days: Whole) -> Whole:
    """From March on, every five months have 153 days: 31, 30, 31, 30 and 31."""
    return (5 * days + 2) // 153


def _remainder(number: Whole, divisor: int) -> Whole:
    """NumPy divides by a constant many times sooner than it takes a remainder."""
    return number - number // divisor * divisor


def months_later(seconds: Fraction, months: int) -> Fraction:
    """Return the same time of day on the same day of another month, or on its last day if it has no such day.

    >>> months_later(Fraction(30 * 86400), 1) / 86400  # from 31 January 1970 to 28 February
    Fraction(58, 1)
    """
    import numpy as np

    days, time_of_day = divmod(seconds, 86400)
    first_of_month = np.datetime64(days, "D").astype("datetime64[M]")
    first_days = (first_of_month + np.array([0, months, months + 1])).astype("datetime64[D]").astype(int).tolist()
    this_month, that_month, month_after = map(int, first_days)
    return min(that_month + days - this_month, month_after - 1) * 86400 + time_of_day
