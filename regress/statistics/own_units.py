"""From the scale of a term such as log(y) back to its column's, in doubles, as Python's `math` computes them.

NaN stands for what is undefined. That takes in a value that the term never has, such as a negative square root, and a
value that is infinite or too large for a double.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from regress.core.batch import AnyVector, Batch
from regress.core.errors import RegressError
from regress.core.ndarrays import Floats
from regress.statistics import Value, ValueColumn
from regress.terms.undo import NATURAL, Kind, Step, Undoing


def in_own_units(
    way_back: Undoing, columns: Sequence[ValueColumn], batch: Batch[AnyVector], *, with_residuals: bool
) -> list[ValueColumn]:
    """From fitted values and any two bounds, to the same in the column's units, with any residuals second."""
    fitted, *ends = undone(way_back.steps, *map(as_doubles, columns), to_limits=True)
    if not with_residuals:
        return [fitted, *ends]
    observed = batch.apply(partial(_observed, way_back))
    with np.errstate(all="ignore"):
        return [fitted, _finite(observed - fitted), *ends]


def _observed(way_back: Undoing, batch: Batch[AnyVector]) -> Floats:
    try:
        return np.array(batch.vectors[way_back.source].floats())
    except OverflowError:
        raise RegressError("the response is beyond the range of a double") from None


def as_doubles(column: ValueColumn) -> Floats:
    """The nearest doubles, which are infinite beyond their range."""
    try:
        return np.asarray(column, float)
    except OverflowError:
        return np.array([*map(_as_double, column)])


def _as_double(value: Value) -> float:
    if value is None:
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def undone(steps: Sequence[Step], centres: Floats, *ends: Floats, to_limits: bool) -> list[Floats]:
    """Take some values through the steps, and with them the lower and the upper ends of any intervals.

    An end may lie beyond all that the term can be. It is then NaN, or with `to_limits`, moves in as far as it must.

    >>> from fractions import Fraction
    >>> squaring = [Step(Kind.POWER, Fraction(2))]
    >>> [float(values[0]) for values in undone(squaring, *np.array([[1.0], [-1], [3]]), to_limits=True)]
    [1.0, 0.0, 9.0]
    """
    with np.errstate(all="ignore"):
        for step in steps:
            if ends:
                ends = _within_reach(step, centres, ends[0], ends[1], to_limits)
                ends = tuple(_stepped(step, end) for end in (ends[::-1] if step.falls else ends))
            centres = _stepped(step, centres)
    return [_finite(values) for values in (centres, *ends)]


def _within_reach(step: Step, centres: Floats, lower: Floats, upper: Floats, to_limits: bool) -> tuple[Floats, Floats]:
    """The ends, less what of each interval the step cannot take. All that is ever lost lies on the far side of 0."""
    zero = 0.0 if to_limits else math.nan
    if step.kind is Kind.RECIPROCAL:  # The sign of a zero says from which side the pole is reached.
        crosses_down, crosses_up = (lower <= 0) & (centres >= 0), (upper >= 0) & (centres <= 0)
        return np.where(crosses_down, zero, lower), np.where(crosses_up, -zero, upper)
    if step.kind in (Kind.POWER, Kind.LOGARITHM):
        return np.where((lower < 0) & (upper >= 0), zero, lower), upper
    return lower, upper


def _stepped(step: Step, values: Floats) -> Floats:
    """The step's results: its limit at an edge of what it can take, and NaN beyond."""
    constant = _as_double(step.constant)
    is_natural = step.constant == NATURAL
    match step.kind:
        case Kind.PLUS:
            return values + constant
        case Kind.TIMES if abs(step.constant.numerator) == 1:  # 1/1000 is no double, but 1000 is.
            return values / _as_double(1 / step.constant)
        case Kind.TIMES:
            return values * constant
        case Kind.RECIPROCAL:
            return constant / values
        case Kind.EXPONENTIAL:
            return _mapped(math.exp if is_natural else partial(math.pow, constant), values)
        case Kind.POWER:
            at_zero = math.inf if step.falls else 0.0
            return _of_positives(lambda value: math.pow(value, constant), values, at_zero)
        case Kind.LOGARITHM:
            logarithms = {NATURAL: math.log, 2: math.log2, 10: math.log10}
            logarithm = logarithms.get(step.constant, lambda value: math.log(value, constant))
            return _of_positives(logarithm, values, math.inf if step.falls else -math.inf)


def _of_positives(function: Callable[[float], float], values: Floats, at_zero: float) -> Floats:
    results = np.where(values == 0, at_zero, np.nan)
    results[values > 0] = _mapped(function, values[values > 0])
    return results


def _mapped(function: Callable[[float], float], values: Floats) -> Floats:
    """NumPy's own functions may differ in the last bit from one length of array to another, so `math` is used."""
    try:
        return np.fromiter(map(function, values.tolist()), float, len(values))
    except OverflowError:
        return np.array([_or_infinity(function, value) for value in values.tolist()])


def _or_infinity(function: Callable[[float], float], value: float) -> float:
    try:
        return function(value)
    except OverflowError:
        return math.inf


def _finite(values: Floats) -> Floats:
    return np.where(np.isfinite(values), values, np.nan)
