"""Many small systems at once, by Cramer's rule, which needs no division until the one that rounds."""

import math
from collections.abc import Callable
from functools import reduce
from itertools import combinations
from operator import add
from typing import Any

from regress.core.limbs import Limbs
from regress.core.quotients import Floats, nearest

MOST_TERMS = 7  # the work doubles with each

Entry = Callable[[int, int], Limbs]


def minors(entry: Entry, rows: list[int], columns: list[int]) -> dict[tuple[int, ...], Limbs]:
    """The determinant of these rows with each choice of as many columns, by expanding along the last row."""
    found: dict[tuple[int, ...], Limbs] = {(column,): entry(rows[0], column) for column in columns}
    for size, row in enumerate(rows[1:], 2):
        own = {column: entry(row, column) for column in columns}
        signed = [own, {column: -each for column, each in own.items()}]
        found = {
            chosen: reduce(
                add, (signed[(size - 1 - k) % 2][i] * found[chosen[:k] + chosen[k + 1 :]] for k, i in enumerate(chosen))
            )
            .tightened()
            .narrow()
            for chosen in combinations(columns, size)
        }
    return found


def quotients(above: Limbs, below: Limbs, *, root: bool = False) -> tuple[Floats, Any]:
    """The nearest doubles, and which are certain. None is where `below` is zero."""
    scale = math.lcm(above.scale, below.scale)
    return nearest(above.over(scale), below.over(scale), root=root)


def solve_stack(entry: Entry, places: list[int], response: int) -> tuple[dict[int, Limbs], Limbs]:
    """Each coefficient's numerator, and the determinant, which is the denominator of all."""
    found = minors(entry, places, [*places, response])
    numerators = {}
    for k, place in enumerate(places):
        above = found[(*places[:k], *places[k + 1 :], response)]
        numerators[place] = -above if (len(places) - 1 - k) % 2 else above
    return numerators, found[tuple(places)]


def determinant(entry: Entry, places: list[int]) -> Limbs:
    return minors(entry, places, places)[tuple(places)] if places else entry(0, 0).filled(1)
