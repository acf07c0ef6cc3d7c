"""Arrays from Python as the decimals that `repr` shows, without writing them out."""

import functools
from fractions import Fraction
from typing import Any

import numpy as np

from regress.core.cells import ROUNDED_DIGITS
from regress.core.limbs import Ints, Limbs
from regress.core.quotients import Floats, exact_product
from regress.fast.blocks.numbers import Numbers, scaled
from regress.fast.blocks.text import Flags

_WHOLE_TENS = 10 ** np.arange(19)
_DOUBT = 1e-9
_FARTHEST = 270  # power of ten, so that nothing overflows or underflows
_SAMPLE = 32


def read(array: Any, least_places: int = 0) -> Numbers | None:
    """None unless they are floats or integers. One whose decimal is in any doubt is not valid."""
    if array.dtype.kind in "iub":
        valid = np.abs(array.astype(float)) < 2.0**61
        return Numbers(Limbs.measured(array.astype(np.int64) * valid), valid, np.zeros(len(array), np.uint8))
    if array.dtype not in (np.float32, np.float64):
        return None
    with np.errstate(all="ignore"):
        return (array.dtype == np.float64 and _few_decimals(array)) or _shortest(array, least_places)


def _few_decimals(values: Floats) -> Numbers | None:
    """No two decimals of 15 digits are the same double, so one that reads back as the double is what `repr` shows."""
    sample, tens = values[:: len(values) // _SAMPLE + 1, None], _WHOLE_TENS[:10].astype(float)
    enough = ((np.rint(sample * tens) / tens == sample) | np.isnan(sample)).all(axis=0)
    if not enough.any():
        return None
    ten = tens[enough.argmax()]
    digits = np.rint(values * ten)
    valid = (digits / ten == values) & (np.abs(digits) < 10.0 ** (ROUNDED_DIGITS - 2))
    if not valid.all():
        if np.count_nonzero(~valid & ~np.isnan(values)) > len(values) // 1000:
            return None
        digits[~valid] = 0
    numbers = Limbs.measured(digits.astype(np.int64))
    numbers.scale = int(ten)
    return Numbers(numbers, valid, np.zeros(len(values), np.uint8))


@functools.cache
def _by_exponent(fraction_bits: int, bias: int) -> tuple[Any, ...]:
    """For the floats of each exponent, the power of ten that brings their spacing to between 1 and 10; that power as a
    double and what that leaves; and half the spacing times it. The last is NaN where they are out of reach."""
    exponents = np.arange(2 * bias + 2)
    places = (
        np.ceil((fraction_bits + bias - exponents) * np.log10(2) - 1e-9).astype(np.int16).clip(-_FARTHEST, _FARTHEST)
    )
    powers = [Fraction(10) ** power for power in range(-_FARTHEST, _FARTHEST + 1)]
    tens = np.array([*map(float, powers)]).take(places + _FARTHEST)
    rests = np.array([float(each - Fraction(float(each))) for each in powers]).take(places + _FARTHEST)
    is_normal = (np.abs(places) < _FARTHEST) & (exponents > 0) & (exponents <= 2 * bias)
    return places, tens, rests, np.where(is_normal, np.ldexp(tens, exponents - bias - fraction_bits - 1), np.nan)


def _shortest(values: Any, least_places: int) -> Numbers:
    """`repr` shows the nearest of the shortest decimals that read back as the same float. In units that are just finer
    than the floats' spacing, that is the one multiple of 10 within reach if there is one, and else the nearest unit."""
    kind, is_double = np.finfo(values.dtype), values.dtype == np.float64
    own = np.abs(values)
    bits = own.view(f"i{values.itemsize}")
    exponents = (bits >> kind.nmant).astype(np.int64, copy=False)
    places, tens, rests, reach = (each.take(exponents) for each in _by_exponent(kind.nmant, kind.maxexp - 1))
    if is_double:
        whole, low = exact_product(own, tens)
        low += own * rests
    else:
        low = own * tens
        low -= (whole := np.floor(low))
    digits = whole.astype(np.int64)
    last = digits - (round_part := digits // 10 * 10)
    position, doubt = last + low, _DOUBT if is_double else 1e3 * _DOUBT
    nearest, rounder = np.rint(position), np.rint(position * 0.1) * 10
    miss = np.abs(rounder - position)
    is_short, from_tie = miss < reach, 0.5 - np.abs(nearest - position)
    valid: Flags = np.abs(miss - reach) > doubt
    if (ties := ((from_tie < doubt) & ~is_short).nonzero()[0]).size:  # `repr` takes the even one, as rint does
        valid[ties] &= (
            (from_tie[ties] == 0)
            & (rests[ties] == 0)
            & (position[ties] - last[ties] == low[ties])
            & (is_double | (places[ties] < 12))
        )
    # A power of two has half the reach below it.
    valid &= (bits & (1 << kind.nmant) - 1 != 0) | (2 * miss < reach - doubt)
    nearest += (rounder - nearest) * is_short
    digits = (round_part + nearest.astype(np.int64)) * valid
    is_long = valid & ~is_short & (places > 0) & is_double
    if is_double and 4 * np.count_nonzero(is_long) < len(values):  # else the column is long, whichever rows are used
        is_long = _are_long(digits, places)
    digits *= np.sign(values).astype(np.int64)
    return Numbers(
        scaled(Limbs.of(digits, 10 << kind.nmant + 1), -places, valid, least_places),
        valid | (values == 0),
        is_long * np.uint8(ROUNDED_DIGITS),
    )


def _are_long(digits: Ints, places: Any) -> Flags:
    """As `cells` counts their digits: with any zeros that lead, and only where there are decimals."""
    length = np.searchsorted(_WHOLE_TENS, digits, "right")
    has_exponent = (length - places < -3) | (length - places > 16)
    written = np.where(has_exponent, length, np.maximum(length, places + 1))
    spare = np.minimum(written - ROUNDED_DIGITS + 1, np.where(has_exponent, length, places))
    are_long: Flags = digits % _WHOLE_TENS.take(spare, mode="clip") != 0
    return are_long
