"""The fit under some restrictions, from the same sums.

Each restriction gives one coefficient in terms of the others, and so takes a column out of the model. Under
b1 = 2·b2 + 3, the fit of y to x1 and x2 becomes that of y - 3·x1 to x2 + 2·x1.
"""

import math
from collections.abc import Sequence
from fractions import Fraction

from regress.solver.solution import Accuracy, Problem, Solution, solve
from regress.sums.triangle import Sums, pair_of, triangle_size
from regress.terms.restrictions import Combination, Echelon, Restriction


def restricted_squares(solution: Solution, restrictions: Sequence[Restriction]) -> Fraction:
    """The least residual sum of squares among the coefficients that meet these independent restrictions."""
    rows = Echelon(restrictions).rows
    response = solution.sums.response
    columns = {place: {place: Fraction(1)} for place in [*solution.places, response] if place not in rows}
    for pivot, row in rows.items():
        for place, multiple in (row.multiples | {response: row.value}).items():
            if multiple and place != pivot:
                columns[place][pivot] = -multiple
    sums = _combined(solution.sums, columns)
    if not sums.response:
        return sums.value(0, 0)
    accuracy = Accuracy.COMBINATIONS if solution.is_exact else Accuracy.STATISTICS
    return solve(Problem(sums, list(range(sums.response))), accuracy).residual_squares


def _combined(sums: Sums, columns: dict[int, Combination]) -> Sums:
    """The sums of new columns, each of which is the old one at its key, plus perhaps multiples of others."""
    unchanged = sums.select(list(columns))
    scales, totals = [], unchanged.totals
    numerators = []  # of each new column: how many of each old column's numerators make its own
    for column in columns.values():
        shares = {place: multiple / sums.scales[place] for place, multiple in column.items()}
        scales.append(math.lcm(*(share.denominator for share in shares.values())))
        numerators.append({place: int(share * scales[-1]) for place, share in shares.items()})
    for i, first in enumerate(numerators):
        if len(first) == 1:
            continue
        for j, second in enumerate(numerators):
            row, column_in_row = pair_of(i, j)
            products = (a * b * sums.at(p, q) for p, a in first.items() for q, b in second.items())
            totals[triangle_size(row) + column_in_row] = sum(products)
    return unchanged._replace(scales=tuple(scales), totals=totals)
