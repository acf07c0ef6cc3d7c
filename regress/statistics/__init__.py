"""What follows from the sums.

`fitting` solves them for each group, and `inference` gives a fit's statistics under some `covariance`, which `sandwich`
can replace. `prediction` gives values for rows, by way of `forms`. `inverse` solves for x, and `window` moves along.
"""

import math
from fractions import Fraction

# A count; an exact value; a double that is infinite, good to 10 digits or the nearest; or None for what is undefined.
Value = int | Fraction | float | None


def nearest_root(above: int, below: int) -> Fraction | float:
    """As `root`, but sooner, for where only the nearest double is to be printed."""
    shift = 60 - (above.bit_length() - below.bit_length()) // 2
    if not 0 < shift < 900:
        return root(Fraction(above, below))
    whole, rest = divmod(above << 2 * shift, below)
    floor = math.isqrt(whole)
    return math.ldexp(floor | (rest > 0 or floor * floor < whole), -shift)  # an odd last bit keeps it off every tie


def root(square: Fraction) -> Fraction:
    """The square root; or, if that is irrational, a fraction that every printed rounding treats the same way."""
    bits = (square.numerator.bit_length() - square.denominator.bit_length()) // 2
    tens = max(0, 124 - bits * 30103 // 100000)
    # Every tie between doubles, or between numbers of up to 100 digits, is a multiple of 1/grid...
    grid = 5**tens << max(tens, 57 - bits)
    whole, rest = divmod(square.numerator * grid * grid, square.denominator)
    floor = math.isqrt(whole)
    # ...so the middle of the step that holds the root is on the same side of each.
    return Fraction(2 * floor + (rest > 0 or floor * floor < whole), 2 * grid)


def log(value: Fraction) -> float:
    """However far it is beyond the range of a double."""
    if not value:
        return -math.inf
    twos = value.numerator.bit_length() - value.denominator.bit_length()
    return math.log(abs(value) / Fraction(2) ** twos) + twos * math.log(2) if abs(twos) > 900 else math.log(abs(value))


def loose(value: Fraction | float) -> Fraction | float:
    """A value that is good to 10 digits only: a double, unless it is beyond their range."""
    if isinstance(value, Fraction) and abs(value.numerator.bit_length() - value.denominator.bit_length()) >= 1000:
        return value
    return float(value)


def power_of_two(square: Fraction) -> Fraction:
    """One near the square root, or 0."""
    return square and Fraction(2) ** ((square.numerator.bit_length() - square.denominator.bit_length()) // 2)
