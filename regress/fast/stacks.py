"""Many small fits at once, for groups and windows. Any doubt leaves a fit to the `Fitter`."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from regress.core.limbs import Limbs
from regress.core.quotients import Floats
from regress.fast.cramer import MOST_TERMS, determinant, quotients, solve_stack
from regress.statistics.fitter import Fitter
from regress.statistics.rounding import margin
from regress.statistics.tails import f_tail
from regress.sums.levels import LevelSums
from regress.sums.triangle import CONSTANT, Pair

_STATISTICS = {"n", "df", "r", "r2", "adj_r2", "rss", "sigma", "f", "f_p", "se", "t", "p"}
_CLEAR = 1e-20  # by Hadamard's inequality, no term's inflation is above the reciprocal of this


def suits(fitter: Fitter, statistics: Sequence[str], digits: int | None) -> bool:
    model = fitter.design.model
    is_plain = not (model.categories or model.absorbed) and bool(model.predictors) and len(fitter.places) <= MOST_TERMS
    return is_plain and digits is None and set(statistics) <= _STATISTICS and not model.sigma


class Stacked:
    """`columns` has each coefficient and then each statistic. They hold where `certain`; `singular` fits have NaN."""

    def __init__(self, fitter: Fitter, stack: LevelSums, statistics: Sequence[str], *, with_notes: bool) -> None:
        self._design = fitter.design
        self._places = places = fitter.places
        self._y = fitter.design.response.places[0]
        self._stack = stack
        self._df = stack.counts.astype(np.int64) - len(places)
        self._entries: dict[Pair, Limbs] = {}
        self._numerators, self._determinants = solve_stack(self._entry, places, self._y)
        self.certain = np.ones(self._determinants.length, bool)
        self._values = {place: self._quotients(each, self._determinants) for place, each in self._numerators.items()}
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

    @cached_property
    def _shares(self) -> tuple[Limbs, Limbs]:
        """The residual sum of squares and the total one, over the same denominator."""
        return (self._rss[0] * self._total[1]).tightened(), (self._rss[1] * self._total[0]).tightened()

    @cached_property
    def _spreads(self) -> list[Limbs]:
        """Each coefficient's variance, times the degrees of freedom and the square of the determinant."""
        others = ([i for i in self._places if i != place] for place in self._design.printed)
        return [self._rss[0] * determinant(self._entry, each) for each in others]

    def _statistic(self, name: str) -> list[Any]:
        if name in ("n", "df"):
            return [self._df if name == "df" else self._stack.counts]
        df, design = Limbs.measured(self._df), self._design
        if name in ("rss", "sigma"):
            above, below = self._rss
            return [self._quotients(above, below if name == "rss" else below * df, root=name == "sigma")]
        if name == "se":
            below = (self._determinants * self._determinants).tightened() * df
            return [self._quotients(each, below, root=True) for each in self._spreads]
        if name in ("t", "p"):
            squares = ((each * each).tightened() * df for each in map(self._numerators.__getitem__, design.printed))
            sizes = [self._quotients(*each, root=name == "t") for each in zip(squares, self._spreads)]
            if name == "p":
                return [self._tails(each, 1) for each in sizes]
            return [np.copysign(each, self._values[place]) for each, place in zip(sizes, design.printed)]
        left, total = self._shares
        if name == "adj_r2":
            return [self._quotients(total * df - left * Limbs.measured(self._df + len(design.slopes)), total * df)]
        if name in ("f", "f_p"):
            f = self._quotients((total - left) * df, left * left.filled(len(design.slopes)))
            return [f if name == "f" else self._tails(f, len(design.slopes))]
        found = self._quotients((total - left).tightened(), total, root=name == "r")
        is_signed = name == "r" and design.has_intercept and len(design.slopes) == 1
        return [np.copysign(found, self._values[design.slopes[0]]) if is_signed else found]

    def _tails(self, values: Floats, above: int) -> Floats:
        self.certain &= self._df > 0
        rows = zip(values.tolist(), self._df.tolist(), self.certain.tolist())
        return np.array([f_tail(f, above, df) if is_certain else 0.0 for f, df, is_certain in rows])

    def _quotients(self, above: Limbs, below: Limbs, *, root: bool = False) -> Floats:
        values, certain = quotients(above, below, root=root)
        self.certain &= certain
        return values


def _rough(vector: Limbs) -> Floats:
    return vector.pair()[0] * (1 / vector.scale)
