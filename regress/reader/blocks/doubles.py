"""Arrays from Python as the decimals that `repr` shows, without writing them out."""

from typing import Any

import numpy as np

from regress.core.cells import ROUNDED_DIGITS
from regress.core.limbs import Floats, Limbs
from regress.reader.blocks.numbers import Numbers, scaled

_TENS = np.array([float(10**power) for power in range(23)])  # exact as doubles
_WHOLE_TENS = 10 ** np.arange(19)
_DOUBT = 1e-9


def read(values: Any) -> Numbers | None:
    """None unless they are all doubles or integers. One whose decimal is in any doubt is not valid."""
    if type(values) is not np.ndarray and not {float, int, np.float64}.issuperset(map(type, values)):
        return None
    array = np.ascontiguousarray(values)
    if array.ndim == 1 and array.dtype.kind in "iu":
        valid = np.abs(array.astype(float)) < 2.0**61
        whole = array.astype(np.int64) * valid
        return Numbers(Limbs.of(whole, int(np.abs(whole).max())), valid, np.zeros(len(array), np.uint8))
    return _shortest(array) if array.ndim == 1 and array.dtype == float else None


def _shortest(values: Floats) -> Numbers:
    """`repr` shows the nearest decimal of 15 digits if that reads back as the same double, else of 16, else of 17."""
    sizes = np.abs(values)
    valid = (sizes >= 1e-4) & (sizes < 1e13)  # so it has no exponent, and an integer is no different from its float
    sizes = np.where(valid, sizes, 1)
    before = np.floor(np.log10(sizes)).astype(np.int64) + 1  # digits before the point
    tens = _TENS[17 - before]
    high, low = _product(sizes, tens)
    valid &= ((high > 1e16) | ((high == 1e16) & (low >= 0))) & (high < 1e17)  # in case the logarithm was rounded across
    digits = high.astype(np.int64)
    reach = np.spacing(sizes) * tens / 2  # a power of two has half this below it, but it has 15 digits at most anyway
    beyond = digits - digits // 100 * 100
    position = beyond + low  # the exact product, less a multiple of 100
    nearest, places = np.rint(position), 17 - before
    valid &= np.abs(np.abs(nearest - position) - 0.5) > _DOUBT
    for unit in (10, 100):
        candidate = np.rint(position / unit) * unit
        miss = np.abs(candidate - position)
        valid &= (np.abs(miss - reach) > _DOUBT) & ((np.abs(miss - unit / 2) > _DOUBT) | (miss > reach))
        nearest = np.where(miss < reach, candidate, nearest)
    digits = (digits - beyond + nearest.astype(np.int64)) * valid
    is_long = digits % _WHOLE_TENS[18 - ROUNDED_DIGITS + np.maximum(1 - before, 0)] != 0
    digits *= np.where(values < 0, -1, 1)
    valid |= values == 0
    return Numbers(
        scaled(Limbs.of(digits, 10**17), -places.astype(np.int16), valid, 0), valid, is_long * np.uint8(ROUNDED_DIGITS)
    )


def _product(a: Floats, b: Floats) -> tuple[Floats, Floats]:
    """The rounded product and its exact error (Dekker, 1971)."""
    (a_high, a_low), (b_high, b_low), product = _halves(a), _halves(b), a * b
    return product, ((a_high * b_high - product) + a_high * b_low + a_low * b_high) + a_low * b_low


def _halves(values: Floats) -> tuple[Floats, Floats]:
    spread = values * (2.0**27 + 1)
    high = spread - (spread - values)
    return high, values - high
