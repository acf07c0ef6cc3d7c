"""Arrays from Python as the decimals that `repr` shows, without writing them out.

Of the digits that each is written with, only two things matter to anyone, so only those are counted truly: whether it
has decimals, and whether it then has ROUNDED_DIGITS or more. Each gets 0, 1 or ROUNDED_DIGITS accordingly.
"""

import functools
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from regress.core.cells import ROUNDED_DIGITS
from regress.core.limbs import Ints, Limbs
from regress.core.quotients import Floats, exact_product
from regress.fast.blocks.numbers import Numbers, Powers, scaled
from regress.fast.blocks.text import Bytes, Flags

AnyFloats = NDArray[np.floating[Any]]  # of 32 or 64 bits

_TENS = 10 ** np.arange(19)
_FEW_PLACES = 10  # `_few_decimals` tries every smaller count of decimals
_SAMPLE = 32  # values, from which it guesses that count
_RARE = 1000  # It leaves at most one value in so many to the row parser.
_FARTHEST = 270  # the largest power of ten with which nothing overflows or underflows
_DOUBT = {np.dtype(np.float64): 1e-9, np.dtype(np.float32): 1e-6}  # bounds on the error of a position, in units
_EXACT_PLACES_OF_FLOAT32 = 12  # With fewer, a float32 times the power of ten fits in a double's 53 bits.
_POSITIONAL = (1e-4, 1e16)  # `repr` gives an exponent to any size outside this range


def read(array: NDArray[Any], least_places: int = 0) -> Numbers | None:
    """None unless they are floats, integers or bools. One whose decimal is in any doubt is not valid."""
    if array.dtype.kind in "iub":
        valid = np.abs(array.astype(float)) < 2.0**61
        return Numbers(Limbs.measured(array.astype(np.int64) * valid), valid, np.zeros(len(array), np.uint8))
    if array.dtype not in _DOUBT:
        return None
    with np.errstate(all="ignore"):
        numbers = _few_decimals(array) if array.dtype == np.float64 else None
        return _shortest(array, least_places) if numbers is None else numbers


def _few_decimals(values: Floats) -> Numbers | None:
    """The quick way, for doubles that were rounded to a few decimals; None if they were not.

    No two decimals of 15 digits are the same double, so one that reads back as the double is what `repr` shows.
    """
    sample = values[:: len(values) // _SAMPLE + 1, None]
    tens = _TENS[:_FEW_PLACES].astype(float)
    suffice = ((np.rint(sample * tens) / tens == sample) | np.isnan(sample)).all(axis=0)
    if not suffice.any():
        return None
    ten = tens[suffice.argmax()]
    digits = np.rint(values * ten)
    valid = (digits / ten == values) & (np.abs(digits) < 10.0 ** (ROUNDED_DIGITS - 2))
    if not valid.all():
        if np.count_nonzero(~valid & ~np.isnan(values)) > len(values) // _RARE:
            return None
        digits[~valid] = 0
    units = digits.astype(np.int64)
    has_decimals = values != np.rint(values)
    if ten * _POSITIONAL[0] > 1:
        rows = (np.abs(values) < _POSITIONAL[0]).nonzero()[0]
        has_decimals[rows] = _have_several_digits(np.abs(units[rows]))
    numbers = Limbs.measured(units)
    numbers.scale = int(ten)
    return Numbers(numbers, valid, has_decimals.view(np.uint8))


class _Units(NamedTuple):
    """For each float, the decimal unit that is just finer than the floats' spacing there: it is 1 to 10 units."""

    places: Powers  # The unit is ten to the minus this.
    tens: Floats  # ten to that power, as a double
    rests: Floats  # what that double lacks
    reach: Floats  # half the spacing, in units; NaN for a float that is too large, too small or not finite

    def take(self, exponents: Ints) -> "_Units":
        return _Units(
            self.places.take(exponents),
            self.tens.take(exponents),
            self.rests.take(exponents),
            self.reach.take(exponents),
        )


@functools.cache
def _units_by_exponent(fraction_bits: int, bias: int) -> _Units:
    """For each value of a float's exponent field."""
    exponents = np.arange(2 * bias + 2)
    places_of_spacing = (fraction_bits + bias - exponents) * np.log10(2)
    places = np.ceil(places_of_spacing - 1e-9).astype(np.int16).clip(-_FARTHEST, _FARTHEST)
    powers = [Fraction(10) ** power for power in range(-_FARTHEST, _FARTHEST + 1)]
    tens = np.array([float(power) for power in powers]).take(places + _FARTHEST)
    rests = np.array([float(power - Fraction(float(power))) for power in powers]).take(places + _FARTHEST)
    is_in_range = (np.abs(places) < _FARTHEST) & (exponents > 0) & (exponents <= 2 * bias)
    half_spacings = np.ldexp(tens, exponents - bias - fraction_bits - 1)
    return _Units(places, tens, rests, np.where(is_in_range, half_spacings, np.nan))


def _shortest(values: AnyFloats, least_places: int) -> Numbers:
    """`repr` shows the nearest of the shortest decimals that read back as the same float.

    Count in `_Units`. A decimal reads back as the float if it is within reach, which is less than 5 units. So at most
    one multiple of 10 is within reach, and if there is one, it is the shortest. Otherwise the nearest unit is shown.
    """
    layout = np.finfo(values.dtype)
    doubt = _DOUBT[values.dtype]
    sizes = np.abs(values)
    bits = sizes.view(f"i{values.itemsize}")
    exponents = (bits >> layout.nmant).astype(np.int64, copy=False)
    units = _units_by_exponent(layout.nmant, layout.maxexp - 1).take(exponents)

    # Each size, in units, is a large multiple of 10 plus a small position, which a double holds to within the doubt.
    whole, low = _in_units(sizes, units)
    multiple = whole // 10 * 10
    last_digit = whole - multiple
    position = last_digit + low
    nearest_unit = np.rint(position)
    nearest_ten = np.rint(position * 0.1) * 10
    miss = np.abs(nearest_ten - position)
    is_short = miss < units.reach
    valid: Flags = np.abs(miss - units.reach) > doubt

    # Of two units that are equally near, `repr` takes the even one, as rint does. But the tie must be exact.
    from_tie = 0.5 - np.abs(nearest_unit - position)
    ties = ((from_tie < doubt) & ~is_short).nonzero()[0]
    if ties.size:
        is_exact = (units.rests[ties] == 0) & (position[ties] - last_digit[ties] == low[ties])
        if values.dtype == np.float32:
            is_exact &= units.places[ties] < _EXACT_PLACES_OF_FLOAT32
        valid[ties] &= is_exact & (from_tie[ties] == 0)

    # A power of two has half the reach below it.
    fractions = bits & ((1 << layout.nmant) - 1)
    valid &= (fractions != 0) | (2 * miss < units.reach - doubt)

    shown = nearest_unit + (nearest_ten - nearest_unit) * is_short
    digits = (multiple + shown.astype(np.int64)) * valid
    written = _digits_written(sizes, digits, units.places)
    digits *= np.sign(values).astype(np.int64)
    numbers = scaled(Limbs.of(digits, 10 << (layout.nmant + 1)), -units.places, valid, least_places)
    return Numbers(numbers, valid | (values == 0), written)


def _in_units(sizes: AnyFloats, units: _Units) -> tuple[Ints, Floats]:
    """Each size as a whole number of units, and a small remainder."""
    if sizes.dtype == np.float64:
        whole, low = exact_product(sizes.view(np.float64), units.tens)
        low += sizes * units.rests
    else:
        low = sizes * units.tens
        whole = np.floor(low)
        low -= whole
    return whole.astype(np.int64), low


def _digits_written(sizes: AnyFloats, digits: Ints, places: Powers) -> Bytes:
    """0, 1 or ROUNDED_DIGITS for each of these floats, whose decimals are `digits` over ten to the `places`."""
    if sizes.dtype == np.float32:  # No float32 is written with so many digits.
        return _have_decimals(sizes, digits).view(np.uint8)
    # A double has 16 or 17 digits in its units. So if it has decimals, it is long unless two zeros end those digits.
    may_have_decimals = (sizes != np.rint(sizes)) | (sizes >= _POSITIONAL[1])
    written: Bytes = may_have_decimals * np.uint8(ROUNDED_DIGITS)
    rows = (may_have_decimals & (digits // 100 * 100 == digits)).nonzero()[0]
    if rows.size:
        digits = digits.take(rows)
        are_long = _are_long(digits, places.take(rows))
        written[rows] = np.where(are_long, ROUNDED_DIGITS, _have_decimals(sizes.take(rows), digits))
    return written


def _have_decimals(sizes: AnyFloats, digits: Ints) -> Flags:
    """Whether each is written with a point, as 2.5 and 1.5e+20 are, and 2 and 1e-05 are not."""
    have_decimals: Flags = sizes != np.rint(sizes)
    smallest, too_large = map(np.float64, _POSITIONAL)
    rows = ((sizes < smallest) | (sizes >= too_large)).nonzero()[0]
    if rows.size:
        have_decimals[rows] = _have_several_digits(digits.take(rows))
    return have_decimals


def _have_several_digits(digits: Ints) -> Flags:
    """Whether any but the first digit of each is other than 0."""
    have_several: Flags = (digits // 10 * 10 != digits) & (digits > 10)  # The last digit settles most.
    rows = (~have_several).nonzero()[0]
    first_digits_unit = _TENS.take(_lengths(digits[rows]) - 1, mode="clip")
    have_several[rows] = digits[rows] % first_digits_unit != 0
    return have_several


def _lengths(digits: Ints) -> Ints:
    return np.searchsorted(_TENS, digits, "right")


def _are_long(digits: Ints, places: Powers) -> Flags:
    """As `cells` counts their digits: with any zeros that lead, and only where there are decimals."""
    lengths = _lengths(digits)
    whole_digits = lengths - places
    has_exponent = (whole_digits < -3) | (whole_digits > 16)
    with_trailing_zeros = np.where(has_exponent, lengths, np.maximum(lengths, places + 1))
    # `repr` drops trailing zeros. This many would leave too few digits, or no decimals.
    fatal_zeros = np.minimum(with_trailing_zeros - ROUNDED_DIGITS + 1, np.where(has_exponent, lengths, places))
    are_long: Flags = digits % _TENS.take(fatal_zeros, mode="clip") != 0
    return are_long
