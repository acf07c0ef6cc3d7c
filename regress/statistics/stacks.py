"""The coefficients of many small fits at once, for groups and windows. Any doubt leaves a fit to the `Fitter`."""

from typing import Any

import numpy as np

from regress.core.limbs import Limbs
from regress.core.quotients import Floats
from regress.solver.solution import Need
from regress.solver.stacked import MOST_TERMS, solve_stack
from regress.statistics.fitting import Fitter
from regress.statistics.rounding import margin
from regress.sums.levels import LevelSums
from regress.sums.triangle import CONSTANT

_CLEAR = 1e-20  # by Hadamard's inequality, no term's inflation is above the reciprocal of this


def suits(fitter: Fitter, digits: int | None) -> bool:
    is_plain = not (fitter.design.levels or fitter.design.model.absorbed)
    return is_plain and fitter.need == Need.COEFFICIENTS and digits is None and len(fitter.places) <= MOST_TERMS


def coefficients(fitter: Fitter, stack: LevelSums, *, with_notes: bool) -> tuple[list[Floats], Any, Any]:
    """Each coefficient of each fit; the fits for which they hold and need no note; and the singular fits."""
    found: dict[tuple[int, int], Limbs] = {}

    def entry(i: int, j: int) -> Limbs:
        pair = max(i, j), min(i, j)
        found[pair] = found.get(pair) or stack.of(pair).narrow()
        return found[pair]

    def rough(vector: Limbs) -> Floats:
        return vector.pair()[0] * (1 / vector.scale)

    places, y = fitter.places, fitter.design.response.places[0]
    values, certain, determinants = solve_stack(entry, places, y)
    with np.errstate(all="ignore"):
        squares = {place: rough(entry(place, place)) for place in places} if fitter.suspects or with_notes else {}
        if fitter.suspects:
            certain &= rough(determinants) > _CLEAR * np.prod(list(squares.values()), axis=0)
        if with_notes:
            total = rough(entry(y, y))
            if CONSTANT in places:
                total = rough(entry(y, y) * entry(0, 0) - entry(y, 0) * entry(y, 0)) / squares[CONSTANT]
            largest = np.max([values[place] ** 2 * squares[place] for place in places], axis=0)
            certain &= 2 * largest < total * margin(len(places), None)
    singular = determinants.signs() == 0
    return [np.where(singular, np.nan, values[place]) for place in fitter.design.printed], certain, singular
