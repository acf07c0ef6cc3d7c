"""Many small systems at once, by Cramer's rule, which needs no division until the one that rounds.

An entry of the matrix is a vector, with a row for each system, so the determinants are vectors too.
"""

import math
from collections.abc import Callable
from functools import reduce
from itertools import combinations
from operator import add

from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Floats
from regress.core.quotients import nearest

MOST_TERMS = 7  # The work doubles with each.

Entry = Callable[[int, int], Limbs]  # gives the matrices' entries at a row and a column


def solve_stack(entry: Entry, places: list[int], response: int) -> tuple[dict[int, Limbs], Limbs]:
    """Return each coefficient's numerator, and the determinant, which is the denominator of all.

    A numerator is the determinant with the response in that term's column. The minor has the response last instead,
    and each column that it must pass on the way changes the sign.
    """
    determinants = minors(entry, places, [*places, response])
    numerators = {}
    for k, place in enumerate(places):
        earlier, later = places[:k], places[k + 1 :]
        minor = determinants[(*earlier, *later, response)]
        numerators[place] = -minor if len(later) % 2 else minor
    return numerators, determinants[tuple(places)]


def determinant(entry: Entry, places: list[int]) -> Limbs:
    if not places:
        return entry(0, 0).filled(1)
    return minors(entry, places, places)[tuple(places)]


def minors(entry: Entry, rows: list[int], columns: list[int]) -> dict[tuple[int, ...], Limbs]:
    """Return the determinant of these rows with each choice of as many of the columns.

    Row by row, each is expanded along its last row, so that the smaller determinants are shared.
    """
    determinants: dict[tuple[int, ...], Limbs] = {(column,): entry(rows[0], column) for column in columns}
    for size, row in enumerate(rows[1:], 2):
        entries = {column: entry(row, column) for column in columns}
        negated = {column: -value for column, value in entries.items()}
        smaller = determinants
        determinants = {}
        for chosen in combinations(columns, size):
            products = []
            for k, column in enumerate(chosen):
                earlier, later = chosen[:k], chosen[k + 1 :]
                factor = negated[column] if len(later) % 2 else entries[column]
                products.append(factor * smaller[earlier + later])
            determinants[chosen] = reduce(add, products).tightened().narrow()
    return determinants


def quotients(above: Limbs, below: Limbs, *, root: bool = False) -> tuple[Floats, Flags]:
    """Return the nearest doubles, and which of them are certain. None is certain where `below` is zero."""
    scale = math.lcm(above.scale, below.scale)
    return nearest(above.over(scale), below.over(scale), root=root)
