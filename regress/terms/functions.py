"""The functions that a term may call. To add one, add its line to FUNCTIONS."""

import math
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from typing import NamedTuple

from regress.core.batch import AnyVector, Indexes
from regress.core.column import Column
from regress.core.vector import V
from regress.terms import calendar

# What a function's arguments are.
NUMBER = "one number"
NUMBERS = "two numbers or more"  # It is computed for two at a time.
TIME = "a column of times"  # It is given their seconds since 1970-01-01 UTC.
CLOCK = "a column of times, as their own clocks show them"  # Likewise, but with any zone ignored.


class Function(NamedTuple):
    takes: str
    compute: Callable[..., AnyVector]  # from vectors of exact numbers, to such a vector
    is_rounded: bool = False


def in_doubles(function: Callable[..., float]) -> Function:
    """Return a function whose value is the double that this one gives for the nearest doubles."""
    return Function(NUMBER, lambda first, *others: first.call(function, others), is_rounded=True)


def _of_hours(part: Callable[[Indexes], Indexes]) -> Function:
    return Function(CLOCK, partial(_calendar_part, part))


def _calendar_part(part: Callable[[Indexes], Indexes], seconds: AnyVector) -> AnyVector:
    """Return a part of each date. It is worked out in arrays of 32 bits, unless the times are too long for that."""
    an_hour = 3600 * seconds.scale
    if isinstance(seconds, Column):
        return Column([part(numerator // an_hour) for numerator in seconds.values])

    import numpy as np

    from regress.core.limbs import Limbs

    if len(seconds.parts) > 1:
        seconds = seconds.tightened()
    fits_in_arrays = len(seconds.parts) == 1 and an_hour < 1 << 62 and seconds.size // an_hour < 1 << 30
    if not fits_in_arrays:
        return Limbs.like(_calendar_part(part, seconds.column()))
    hours = (seconds.parts[0] // an_hour).astype(np.int32)
    return Limbs.measured(part(hours).astype(np.int64))


def _days(seconds: V) -> V:
    return seconds * seconds.filled(Fraction(1, 86400))


def _greater(a: AnyVector, b: AnyVector) -> AnyVector:
    return (a + b + abs(a + -b)) * a.filled(Fraction(1, 2))


def _lesser(a: AnyVector, b: AnyVector) -> AnyVector:
    return (a + b + -abs(a + -b)) * a.filled(Fraction(1, 2))


FUNCTIONS = {
    "log": in_doubles(math.log),
    "log2": in_doubles(math.log2),
    "log10": in_doubles(math.log10),
    "exp": in_doubles(math.exp),
    "sqrt": in_doubles(math.sqrt),
    "sin": in_doubles(math.sin),
    "cos": in_doubles(math.cos),
    "tan": in_doubles(math.tan),
    "abs": Function(NUMBER, abs),
    "pmin": Function(NUMBERS, _lesser),
    "pmax": Function(NUMBERS, _greater),
    "days": Function(TIME, _days),
    "seconds": Function(TIME, lambda seconds: seconds),
    "year": _of_hours(calendar.year),
    "quarter": _of_hours(calendar.quarter),
    "month": _of_hours(calendar.month),
    "day": _of_hours(calendar.day),
    "weekday": _of_hours(calendar.weekday),
    "hour": _of_hours(calendar.hour),
}
SYNONYMS = {"ln": "log"}
