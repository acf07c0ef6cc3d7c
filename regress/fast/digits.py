"""Many doubles, rounded to so many significant digits."""

import numpy as np

from regress.core.ndarrays import Flags, Floats, Ints

MOST_DIGITS = 15  # that a double can stand for

_MOST_PLACES = 300
_TENS = np.array([float(f"1e{places}") for places in range(-_MOST_PLACES, _MOST_PLACES + 1)])  # each correctly rounded
_DOUBT = 2.0**-51  # for three roundings: of the double, of a power of ten, and of their product


def are_clear_of_ties(values: Floats, digits: int) -> Flags:
    """Return whether each double rounds to so many digits as does every number that it is the nearest to.

    >>> are_clear_of_ties(np.array([0.125, 0.126, 0.0]), 2)
    array([False,  True,  True])
    """
    if digits > MOST_DIGITS:
        return np.equal(values, 0)
    with np.errstate(all="ignore"):
        sizes = np.abs(values)
        are_clear: Flags = _are_clear(sizes * _tens(sizes, digits), digits) | (values == 0)
        return are_clear


def rounded(values: Floats, digits: int) -> Floats:
    """Return the doubles nearest to the rounded values, or NaN where that is in doubt.

    It holds for sizes from 1e-7 to 10**digits, for which the power of ten is exact.

    >>> rounded(np.array([0.126, -31.4, 0.125]), 2)
    array([  0.13, -31.  ,    nan])
    """
    with np.errstate(all="ignore"):
        tens = _tens(np.abs(values), digits)
        units = values * tens
        return np.where(_are_clear(np.abs(units), digits) | (values == 0), np.rint(units) / tens, np.nan)


def half_units(sizes: Floats, digits: int) -> Floats:
    """Return a bound on how far rounding moves each of these."""
    halves: Floats = 0.5 * 10.0 ** (np.floor(np.log10(sizes) + 1e-9) + 1 - digits)
    return halves


def _tens(sizes: Floats, digits: int) -> Floats:
    """Return the power of ten that puts so many digits of each before the point. Next to a power it may be one out."""
    exponents: Ints = np.floor(np.log10(sizes)).astype(np.int64)
    return _TENS.take(_MOST_PLACES + digits - 1 - exponents, mode="clip")


def _are_clear(units: Floats, digits: int) -> Flags:
    have_the_digits = (units >= 10.0 ** (digits - 1)) & (units < 10.0**digits)
    are_clear: Flags = have_the_digits & (np.abs(units - np.floor(units) - 0.5) > units * _DOUBT)
    return are_clear
