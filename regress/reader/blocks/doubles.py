"""Arrays from Python as the decimals that `repr` shows, without writing them out."""

import functools
from fractions import Fraction
from typing import Any

import numpy as np

from regress.core.cells import ROUNDED_DIGITS
from regress.core.limbs import Limbs
from regress.core.quotients import Floats, exact_product
from regress.reader.blocks.numbers import Numbers, scaled
from regress.reader.blocks.text import Flags

_WHOLE_TENS = 10 ** np.arange(19)
_DOUBT = 1e-9
_FARTHEST = 270  # power of ten, so that nothing overflows or underflows
_SAMPLE = 32


def read(array: Any) -> Numbers | None:
    """None unless they are floats or integers. One whose decimal is in any doubt is not valid."""
    if array.dtype.kind in "iub":
        valid = np.abs(array.astype(float)) < 2.0**61
        return Numbers(Limbs.of(array.astype(np.int64) * valid, 0).tightened(), valid, np.zeros(len(array), np.uint8))
    if array.dtype not in (np.float32, np.float64):
        return None
    with np.errstate(all="ignore"):
        return (array.dtype == np.float64 and _few_decimals(array)) or _shortest(array)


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
    numbers = Limbs.of(digits.astype(np.int64), 0).tightened()
    numbers.scale = int(ten)
    return Numbers(numbers, valid, np.zeros(len(values), np.uint8))


@functools.cache
def _tens() -> tuple[Floats, Floats]:
    """Each power of ten as a double and what that leaves."""
    powers = [Fraction(10) ** power for power in range(-_FARTHEST, _FARTHEST + 1)]
    return np.array([*map(float, powers)]), np.array([float(each - Fraction(float(each))) for each in powers])


def _shortest(values: Any) -> Numbers:
    """`repr` shows the nearest of the shortest decimals that read back as the same float."""
    most, fewest = (17, 15) if values.dtype == np.float64 else (9, 6)  # digits; with the fewest, only one can do
    valid: Flags = (np.abs(values) > max(1e-250, float(np.finfo(values.dtype).tiny))) & (
        np.abs(values, dtype=float) < 1e250
    )
    own = np.where(valid, np.abs(values), 1)
    sizes = own.astype(float)
    places = most - 1 - np.floor(np.log10(sizes)).astype(np.int64)
    tens, rests = (each.take(places + _FARTHEST) for each in _tens())
    high, low = exact_product(sizes, tens) if most > 9 else (sizes * tens, 0 * sizes)
    whole = np.floor(high)
    low += high - whole + sizes * rests
    valid &= (whole + np.floor(low) >= 10.0 ** (most - 1)) & (whole < 10.0**most)  # in case the logarithm was rounded
    digits, reach = whole.astype(np.int64), np.spacing(own) * tens / 2
    beyond = digits - digits // 1000 * 1000
    position, doubt = beyond + low, _DOUBT if most > 9 else 1e3 * _DOUBT  # the exact product, less a multiple of 1000
    nearest, is_exact = np.zeros(len(values)), (rests == 0) & (position - beyond == low) & (most > 9)
    is_sure = is_short = valid
    for unit in _WHOLE_TENS[: most - fewest + 1].tolist():
        candidate = np.rint(position / unit) * unit
        miss = np.abs(candidate - position)
        # On a tie between two decimals, `repr` takes the even one as rint does; but only an exact product can tell.
        is_clear = (np.abs(miss - unit / 2) > doubt) | ((miss == unit / 2) & is_exact)
        is_short = miss < reach
        is_sure = np.where(is_short, is_clear, is_sure) & (np.abs(miss - reach) > doubt)
        nearest = np.where(is_short, candidate, nearest)
    # A power of two has half the reach below it.
    valid &= is_sure & ((np.frexp(own)[0] != 0.5) | (is_short & (miss < reach / 2)))
    digits = (digits - beyond + nearest.astype(np.int64)) * valid
    # As `cells` counts them: with the zeros that lead, but not for a whole number or an exponent with no point.
    hidden = np.clip(np.where(places > 20, 0, places - most + 1), 0, None)
    unit_of_long = _WHOLE_TENS.take(
        np.minimum(most + 1 - ROUNDED_DIGITS + hidden, np.where(places > 0, places, 18)), mode="clip"
    )
    is_long = (digits % unit_of_long != 0) & (most > 9)
    digits *= np.where(values < 0, -1, 1)
    numbers = scaled(Limbs.of(digits, 10**most), -places.astype(np.int16), valid, 0)
    return Numbers(numbers, valid | (values == 0), is_long * np.uint8(ROUNDED_DIGITS))
