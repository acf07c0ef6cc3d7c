"""The lowest and highest of many exact numbers."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from regress.core.limbs import BITS, Ints, Limbs
from regress.core.watch import Tie

_SHORT = 2000  # rows, below which copying the vectors into one array costs less than two calls for each
_INT64 = np.iinfo(np.int64)


class Bounds(NamedTuple):
    """Two numbers between which a vector's numerators lie."""

    low: int
    high: int
    are_exact: bool  # both are among the numerators


def bounds(vectors: list[Limbs]) -> list[Bounds]:
    """From the top part of each vector alone."""
    tops = [vector.parts[-1] for vector in vectors]
    if len(tops) > 1 and vectors[0].length < _SHORT:
        table = np.array(tops)
        lows, highs = table.min(axis=1).tolist(), table.max(axis=1).tolist()
    else:
        lows, highs = [int(top.min()) for top in tops], [int(top.max()) for top in tops]
    return [*map(_with_lower_parts, vectors, lows, highs)]


def _with_lower_parts(vector: Limbs, low: int, high: int) -> Bounds:
    shift = BITS * (len(vector.parts) - 1)
    if not shift:
        return Bounds(low, high, True)
    # No part exceeds the bound, so all the lower parts come to less than twice what the highest of them could.
    slack = 2 * vector.bound << shift - BITS
    return Bounds((low << shift) - slack, (high << shift) + slack, False)


def walks(vector: Limbs) -> tuple[Iterator[Tie], Iterator[Tie]]:
    """The distinct values from the lowest up, and from the highest down. Each step takes a pass over the rows."""
    parts = vector.parts if len(vector.parts) == 1 else vector.carried().parts
    return _ties(parts, vector.scale, np.minimum, _INT64.max), _ties(parts, vector.scale, np.maximum, _INT64.min)


def _ties(parts: list[Ints], scale: int, pick: np.ufunc, never_picked: int) -> Iterator[Tie]:
    """The parts are carried, so numbers compare as their parts do from the top down."""
    *lower, top = parts
    remaining = len(top)
    while remaining:
        numerator = int(pick.reduce(top))
        rows = np.flatnonzero(top == numerator)
        for part in reversed(lower):
            digits = part.take(rows)
            digit = int(pick.reduce(digits))
            rows = rows[digits == digit]
            numerator = (numerator << BITS) + digit
        yield Tie(Fraction(numerator, scale), len(rows), int(rows[0]))
        top = top.copy()
        top[rows] = never_picked
        remaining -= len(rows)
