"""Many small fits at once, for groups and windows. Any doubt leaves a fit to the `Fitter`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from regress.core.limbs import Limbs
from regress.core.quotients import Floats
from regress.solver.stacked import MOST_TERMS, determinant, quotients, solve_stack
from regress.statistics.fitting import Fitter
from regress.statistics.rounding import margin
from regress.sums.levels import LevelSums
from regress.sums.triangle import CONSTANT, Pair

_CLEAR = 1e-20  # by Hadamard's inequality, no term's inflation is above the reciprocal of this


def suits(fitter: Fitter, statistics: Sequence[str], digits: int | None) -> bool:
    model = fitter.design.model
    is_plain = not (model.categories or model.absorbed) and bool(model.predictors) and len(fitter.places) <= MOST_TERMS
    return (
        is_plain
        and digits is None
        and set(statistics) <= {"n", "df", "r", "r2", "rss", "sigma", "se"}
        and not model.sigma
    )


class Stacked:
    """`columns` has each coefficient and then each statistic. They hold where `certain`; `singular` fits have NaN."""

    def __init__(self, fitter: Fitter, stack: LevelSums, statistics: Sequence[str], *, with_notes: bool) -> None:
        self._design = fitter.design
        self._places = places = fitter.places
        self._y = fitter.design.response.places[0]
        self._stack = stack
        self._entries: dict[Pair, Limbs] = {}
        self._values, self.certain, self._determinants = solve_stack(self._entry, places, self._y)
        self.singular = self._determinants.signs() == 0
        with np.errstate(all="ignore"):
            squares = {place: _rough(self._entry(place, place)) for place in places if fitter.suspects or with_notes}
            if fitter.suspects:
                self.certain &= _rough(self._determinants) > _CLEAR * np.prod(list(squares.values()), axis=0)
            if with_notes:  # on a response that is constant, or on coefficients that lose the fit when rounded
                largest = np.max([self._values[place] ** 2 * squares[place] for place in places], axis=0)
                self.certain &= 2 * largest < _rough(self._total[0]) / _rough(self._total[1]) * margin(
                    len(places), None
                )
        columns = [
            *map(self._values.__getitem__, fitter.design.printed),
            *(each for name in statistics for each in self._statistic(name)),
        ]
        self.columns: list[Floats] = [np.where(self.singular, np.nan, each) for each in columns]

    def _entry(self, i: int, j: int) -> Limbs:
        if (pair := (max(i, j), min(i, j))) not in self._entries:
            self._entries[pair] = self._stack.of(pair).narrow()
        return self._entries[pair]

    def _left(self, places: list[int]) -> tuple[Limbs, Limbs]:
        """The sum of squares that these terms leave, as a ratio of determinants."""
        below = self._determinants if places == self._places else determinant(self._entry, places)
        return determinant(self._entry, [*places, self._y]), below

    @cached_property
    def _total(self) -> tuple[Limbs, Limbs]:
        return self._left([CONSTANT] * self._design.has_intercept)

    @cached_property
    def _rss(self) -> tuple[Limbs, Limbs]:
        return self._left(self._places)

    def _statistic(self, name: str) -> list[Any]:
        df = self._stack.counts.astype(np.int64) - len(self._places)
        if name in ("n", "df"):
            return [df if name == "df" else self._stack.counts]
        above, below = self._rss
        if name in ("r", "r2"):
            whole = (below * self._total[0]).tightened()
            found = self._quotients((whole - above * self._total[1]).tightened(), whole, root=name == "r")
            is_signed = name == "r" and self._design.has_intercept and len(self._design.slopes) == 1
            return [np.copysign(found, self._values[self._design.slopes[0]]) if is_signed else found]
        if name != "se":
            return [
                self._quotients(
                    above, below if name == "rss" else below * Limbs.of(df, 0).tightened(), root=name == "sigma"
                )
            ]
        below = (below * below).tightened() * Limbs.of(df, 0).tightened()
        others = ([i for i in self._places if i != place] for place in self._design.printed)
        return [self._quotients(above * determinant(self._entry, each), below, root=True) for each in others]

    def _quotients(self, above: Limbs, below: Limbs, *, root: bool) -> Floats:
        values, certain = quotients(above, below, root=root)
        self.certain &= certain
        return values


def _rough(vector: Limbs) -> Floats:
    return vector.pair()[0] * (1 / vector.scale)
