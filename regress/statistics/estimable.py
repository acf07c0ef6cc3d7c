"""Which combinations of the coefficients the rows determine, where some columns were dropped.

If x3 = x1 + x2 in every row, then (1, 1, -1) is a *null vector*: adding it to the coefficients changes no fitted value.
A combination is *estimable* if that leaves it unchanged too, as it leaves b1 - b2 and b1 + b3, but not b1.
"""

from collections.abc import Sequence
from fractions import Fraction

from regress.core.tolerances import NEGLIGIBLE_SQUARES
from regress.statistics.linear_fit import LinearFit
from regress.terms.restrictions import Combination, Echelon, Restriction

_CANCELLED = Fraction(1, 2**100)  # of a solution that is not exact, but has 120 bits or more


def is_estimable(fit: LinearFit, multiples: Combination) -> bool:
    null = _without_noise(fit, fit.dependence)
    shares = [multiple * null.get(place, 0) for place, multiple in multiples.items()]
    return abs(sum(shares, Fraction(0))) <= _tolerance(fit) * sum(abs(share) for share in shares)


def estimable_zeros(fit: LinearFit, places: Sequence[int]) -> list[Restriction]:
    """All that the rows can tell of whether these coefficients are 0, as restrictions on those that were kept.

    A dropped column among these goes with them. One elsewhere could stand in for some combination of them, and then
    only what is orthogonal to that combination can be tested.
    """
    design, solution = fit.design, fit.solution
    kept = [place for place in places if place in solution.values]
    if not kept:
        return []
    dropped_elsewhere = set(design.slopes).difference(solution.values, places)
    stand_ins = Echelon(tolerance=_tolerance(fit))
    for other in sorted(dropped_elsewhere):
        if solution.sums.at(other, other):
            scale = Fraction(solution.sums.scales[other])
            null = _without_noise(fit, solution.regressed({other: 1}) | {other: -scale})
            stand_ins.add(Restriction({place: null[place] for place in kept if place in null}))

    def orthogonal(free: int) -> Restriction:
        balance = {pivot: -row.multiples[free] for pivot, row in stand_ins.rows.items() if free in row.multiples}
        return Restriction(balance | {free: Fraction(1)})

    return [orthogonal(place) for place in kept if place not in stand_ins.rows]


def _tolerance(fit: LinearFit) -> Fraction:
    return Fraction(0) if fit.solution.is_exact else _CANCELLED


def _without_noise(fit: LinearFit, null: Combination) -> Combination:
    """A null vector less its zeros, and less the entries that only rounded sums have kept from being 0."""
    if fit.solution.is_exact or not fit.effects:
        return {place: entry for place, entry in null.items() if entry}
    squares = {place: entry**2 * fit.raw.value(place, place) for place, entry in null.items()}
    least = NEGLIGIBLE_SQUARES**2 * max(squares.values(), default=0)
    return {place: entry for place, entry in null.items() if place not in fit.solution.values or squares[place] > least}
