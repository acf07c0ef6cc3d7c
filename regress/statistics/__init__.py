"""What follows from the sums.

`solve` gives a model's `fits`, one `linear_fit` for each group, by way of the `fitter`; `review` has the notes on them.
`catalogue` lists a fit's statistics. Its errors are a `covariance`: classical, or a `sandwich` of the rows' `scores`.
`prediction` gives values for rows, by way of `forms`; `inverse` solves for x; and `window` moves along the rows.

This module has the kinds of value that they all share.
"""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from regress.core.batch import Indexes

if TYPE_CHECKING:
    from regress.core.ndarrays import Floats, Ints

# A count; an exact value; a double that is infinite, good to 10 digits or the nearest; or None for what is undefined.
Value = int | Fraction | float | None
ValueColumn: TypeAlias = "list[Value] | Floats"  # in an array, NaN is what is undefined
Times = list[str | None]  # in ISO 8601, or durations such as 0:01:58


class Interval(NamedTuple):
    of_new_row: bool  # a prediction interval, rather than a confidence interval
    level: Fraction


class Annotations(NamedTuple):
    """The values that a report adds to some rows."""

    lines: Indexes
    columns: Sequence["ValueColumn | Times"]


def unknown_columns(count: int, length: int) -> list[ValueColumn]:
    undefined: list[Value] = [None] * length
    return [undefined.copy() for _ in range(count)]


def listed_values(column: ValueColumn) -> list[Value]:
    if isinstance(column, list):
        return column
    return [None if math.isnan(value) else value for value in column.tolist()]


def replaced(column: ValueColumn, places: "Ints", values: list[Value]) -> ValueColumn:
    """The column with these values at these places. It is used up, and stays an array if they are all doubles."""
    if not isinstance(column, list) and not any(isinstance(value, Fraction) for value in values):
        column[places] = [math.nan if value is None else value for value in values]
        return column
    mixed = listed_values(column)
    for place, value in zip(places.tolist(), values):
        mixed[place] = value
    return mixed


def root(square: Fraction) -> Fraction:
    """The square root; or, if that is irrational, a fraction that every printed rounding treats the same way.

    Every tie between doubles, or between numbers of up to 100 digits, is a multiple of 1/grid. So the middle of the
    step of the grid that holds the root is on the same side of each tie as the root is.

    >>> root(Fraction(9, 4))
    Fraction(3, 2)
    """
    bits = _bits(square) // 2
    places = max(0, 124 - bits * 30103 // 100000)  # of decimals, for 124 significant digits
    grid = 5**places << max(places, 57 - bits)
    whole, rest = divmod(square.numerator * grid * grid, square.denominator)
    floor = math.isqrt(whole)
    is_inexact = rest > 0 or floor * floor < whole
    return Fraction(2 * floor + is_inexact, 2 * grid)


def nearest_root(above: int, below: int) -> Fraction | float:
    """As `root` of a quotient, but sooner, for where only the nearest double is to be printed."""
    shift = 60 - (above.bit_length() - below.bit_length()) // 2
    if not 0 < shift < 900:
        return root(Fraction(above, below))
    whole, rest = divmod(above << 2 * shift, below)
    floor = math.isqrt(whole)
    is_inexact = rest > 0 or floor * floor < whole
    return math.ldexp(floor | is_inexact, -shift)  # an odd last bit keeps it off every tie


def log(value: Fraction) -> float:
    """The natural logarithm of its size, however far that is beyond the range of a double."""
    if not value:
        return -math.inf
    bits = _bits(value)
    if abs(bits) <= 900:
        return math.log(abs(value))
    return math.log(abs(value) / Fraction(2) ** bits) + bits * math.log(2)


def loose(value: Fraction | float) -> Fraction | float:
    """A value that is good to 10 digits only: a double, unless it is beyond their range."""
    if isinstance(value, Fraction) and abs(_bits(value)) >= 1000:
        return value
    return float(value)


def power_of_two(square: Fraction) -> Fraction:
    """One near the square root, or 0 for 0. Dividing by it brings a value near 1, and loses nothing.

    >>> power_of_two(Fraction(70))
    Fraction(8, 1)
    """
    return Fraction(2) ** (_bits(square) // 2) if square else square


def ratio(above: Fraction, below: Fraction) -> Fraction | float | None:
    """The quotient, which is infinite over 0, and undefined for 0/0."""
    if below:
        return above / below
    return math.inf if above else None


def p_value(f: Fraction | float | None, restrictions: int, df: int | None) -> float | None:
    """The chance of so large an F. It is worked out from the nearest double, which fits solved in stacks have too."""
    from regress.statistics.tails import f_tail

    if f is None:
        return None
    return 0.0 if f == math.inf else f_tail(loose(f), restrictions, df)


def _bits(value: Fraction) -> int:
    """The binary logarithm of its size, to within 1."""
    return value.numerator.bit_length() - value.denominator.bit_length()
