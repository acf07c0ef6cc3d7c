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
    """Exact for vectors of one part, and close for the others."""
    if len(vectors) > 1 and vectors[0].length < _SHORT and all(len(vector.parts) == 1 for vector in vectors):
        table = np.array([vector.parts[0] for vector in vectors])
        return [Bounds(low, high, True) for low, high in zip(table.min(axis=1).tolist(), table.max(axis=1).tolist())]
    return [*map(_bounds_of, vectors)]


def _bounds_of(vector: Limbs) -> Bounds:
    """From the top two parts, added in doubles."""
    if len(vector.parts) == 1:
        return Bounds(int(vector.parts[0].min()), int(vector.parts[0].max()), True)
    *lower, second, top = vector.parts
    heads = top * float(1 << BITS) + second
    low, high = int(heads.min()), int(heads.max())
    # No part exceeds the bound. So each of three roundings is below 2**-29 of it, and the lower parts come to less
    # than twice what the highest of them could, which is 2**-22 of it.
    slack = (vector.bound >> (BITS - 2)) + 1
    shift = BITS * len(lower)
    return Bounds((low - slack) << shift, (high + slack) << shift, False)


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
