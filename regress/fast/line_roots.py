"""The doubles nearest to the roots of a line, many rows at a time.

u is a constant plus a multiple of y. As in `forms`, both are cut to a grid of binary places and summed exactly in
limbs. Where x is a function of u, that is taken in long doubles, whose further bits settle the rounding of most rows.
Where a long double is no longer than a double they settle none, and every row is left to the definition.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Floats
from regress.core.quotients import nearest
from regress.fast.digits import are_clear_of_ties
from regress.terms.undo import NATURAL, Kind, Step

LongDoubles = NDArray[np.longdouble]

_GUARD_BITS = 100  # below the largest u, of which 64 are needed of a smaller one too
_FINEST_GRID = 700  # bits, so that the totals stay within the range of a double
_STEP_ERROR = 4 * np.finfo(np.longdouble).eps  # relative; it covers the rounding of a constant and a function or two
_NORMAL = 1e-300, 1e300
_MOST_DIGITS = 10  # of --digits, to which a double can be rounded again with little doubt


class NearestRoots:
    """For u = `at_zero` + `per_y`·y, and the `steps` from u to x."""

    def __init__(self, at_zero: Fraction, per_y: Fraction, steps: Sequence[Step], digits: int | None) -> None:
        self._at_zero = at_zero
        self._per_y = per_y
        self._steps = steps
        self._digits = digits

    def roots(self, ys: Limbs) -> tuple[Floats, Floats, Flags]:
        """Each u, each x, and the rows in which both are certain."""
        per_numerator = self._per_y / ys.scale
        largest = abs(self._at_zero) + abs(per_numerator) * (ys.size + 1)
        error = ys.size + 1  # Each cut is out by less than 1, and one of them is multiplied by a numerator.
        grid = _GUARD_BITS + error.bit_length() + largest.denominator.bit_length() - largest.numerator.bit_length()
        is_moderate = 0 < grid < _FINEST_GRID and error.bit_length() < _FINEST_GRID
        if not is_moderate or (self._digits or 0) > _MOST_DIGITS:
            return np.zeros(ys.length), np.zeros(ys.length), np.zeros(ys.length, bool)

        totals = ys.numerators() * ys.filled(per_numerator * 2**grid // 1) + ys.filled(self._at_zero * 2**grid // 1)
        us, are_certain = nearest(totals, 1 << grid, error)
        if self._steps:
            high, low, errors = (np.ldexp(part, -grid) for part in (*totals.pair(), float(error)))
            xs, are_settled = nearest_undone(high, low, errors, self._steps)
            are_certain &= are_settled
        else:
            xs = us.copy()
        if self._digits:
            are_certain &= are_clear_of_ties(xs, self._digits)
        return us, xs, are_certain


def nearest_undone(high: Floats, low: Floats, errors: Floats, steps: Sequence[Step]) -> tuple[Floats, Flags]:
    """The doubles nearest to each x, where u is within its error of `high + low`; and which of them are certain."""
    with np.errstate(all="ignore"):
        values = high.astype(np.longdouble) + low
        doubts = errors / np.abs(high) + _STEP_ERROR / 4
        for step in steps:
            values, doubts = _stepped(step, values, doubts)
        highest, lowest = ((values + values * doubt).astype(float) for doubt in (doubts, -doubts))
        is_normal = (np.abs(highest) > _NORMAL[0]) & (np.abs(highest) < _NORMAL[1])
        return highest, (highest == lowest) & is_normal


def _stepped(step: Step, values: LongDoubles, doubts: LongDoubles) -> tuple[LongDoubles, LongDoubles]:
    """The step's results, and bounds on their relative errors, to the first order, given those of the values."""
    above, below = step.constant.as_integer_ratio()
    if max(abs(above), below).bit_length() > 62:
        return values, doubts + np.inf
    constant = np.longdouble(above) / np.longdouble(below)
    match step.kind:
        case Kind.PLUS:
            results = values + constant
            return results, (np.abs(values) * doubts + abs(constant) * _STEP_ERROR) / np.abs(results) + _STEP_ERROR
        case Kind.TIMES:
            return values * constant, doubts + _STEP_ERROR
        case Kind.RECIPROCAL:
            return constant / values, doubts + _STEP_ERROR
        case Kind.POWER if step.constant == 2:
            return np.where(values > 0, values * values, np.nan), 2 * doubts + _STEP_ERROR
        case Kind.EXPONENTIAL if step.constant == NATURAL:
            return np.exp(values), np.abs(values) * doubts + _STEP_ERROR
        case Kind.LOGARITHM if step.constant == NATURAL:
            results = np.log(values)
            return results, doubts / np.abs(results) + _STEP_ERROR
        case Kind.EXPONENTIAL if below == 1:
            exponents = values * np.log(constant)
            return np.exp(exponents), np.abs(exponents) * (doubts + _STEP_ERROR) + _STEP_ERROR
    return values, doubts + np.inf
