"""The statistics that follow from many groups' sandwiches, in balls. Each is kept if its ball rounds to one double."""

from collections.abc import Sequence
from functools import cached_property, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from regress.core.double_doubles import DoubleDoubles
from regress.core.ndarrays import Flags, Floats, Ints
from regress.fast.stacks.double_doubles import Balls
from regress.fast.stacks.solutions import Solutions
from regress.fast.tails import f_tails
from regress.sums.triangle import Pair, pair_of, pairs

STATISTICS = frozenset({"se", "t", "p", "cov", "f", "f_p"})

_LARGEST = 1e30  # of a root of an inverse's diagonal, so that nothing leaves the range of a double
_DECIMAL_ERROR = 1e-36  # of the definition's own arithmetic, as a share of the size of its matrices
_LEAST_SHARE = 1e-12  # of a pivot in its diagonal entry, or of a variance in the classical one, that is plainly not 0


class Corrections(NamedTuple):
    """As `sandwich.Correction`, by group. They mean nothing except where they `exist`."""

    exist: Flags
    above: Ints  # the factor's numerator
    below: Ints
    dfs: Ints
    most_ranks: Ints
    are_differences: Flags

    def take(self, groups: slice) -> "Corrections":
        return Corrections._make(values[groups] for values in self)


class Sandwiches:
    """For some groups. `meat` includes any scale. A value is good if its group still `are_certain` afterwards."""

    def __init__(self, solutions: Solutions, groups: slice, meat: dict[Pair, Balls], corrections: Corrections) -> None:
        self._design = design = solutions.fits.design
        self._corrections = corrections
        self._places = places = solutions.fits.fitter.places
        self._one = Balls.of(np.ones(len(corrections.exist)))
        inverses, roots = solutions.inverses.entries[groups], solutions.inverses.roots[groups]
        self._coefficients = {place: _ball(solutions.coefficients[groups, place]) for place in places}
        self._bread = {(i, j): _ball(inverses[:, i, j]) for i in places for j in places}
        self._meat = meat
        self._roots = roots
        self._size = sum(2 * roots[:, i] * roots[:, j] * np.abs(entry.roughly()) for (i, j), entry in meat.items())
        self._entries: dict[Pair, Balls] = {}

        sizes = np.array([*roots.T[places], *(np.sqrt(np.abs(b.roughly())) for b in self._coefficients.values())])
        self.are_certain: Flags = ((sizes == 0) | ((sizes > 1 / _LARGEST) & (sizes < _LARGEST))).all(axis=0)
        self.are_negative: dict[int, Flags] = {}
        for place in places:
            variances = self._entry(place, place)
            self.are_negative[place] = corrections.are_differences & (variances.roughly() < -2 * variances.radius)
            if design.model.clusters:
                classical = solutions.error_variances[groups] * roots[:, place] ** 2
                self.are_certain &= np.abs(variances.roughly()) > _LEAST_SHARE**2 * classical + 2 * variances.radius

    @cached_property
    def _halves(self) -> dict[Pair, Balls]:
        """bread · meat"""
        places = self._places
        return {
            (i, j): reduce(add, (self._bread[i, k] * self._meat[pair_of(k, j)] for k in places))
            for i in places
            for j in places
        }

    def _entry(self, i: int, j: int) -> Balls:
        if pair_of(i, j) not in self._entries:
            entry = reduce(add, (self._halves[i, k] * self._bread[k, j] for k in self._places))
            entry.radius = entry.radius + _DECIMAL_ERROR * self._size * self._roots[:, i] * self._roots[:, j]
            self._entries[pair_of(i, j)] = entry
        return self._entries[pair_of(i, j)]

    def _nearest(self, above: Balls, below: Balls, are_undefined: Flags | np.bool_, *, root: bool = False) -> Floats:
        values, are_certain = above.nearest(below, root=root)
        self.are_certain &= are_certain | are_undefined
        return np.where(are_undefined | ~self._corrections.exist, np.nan, values)

    def _t_squares(self, place: int, *, root: bool = False) -> Floats:
        coefficients = self._coefficients[place]
        return self._nearest(
            coefficients * coefficients, self._entry(place, place), self.are_negative[place], root=root
        )

    def _tails(self, f: Floats, restrictions: int) -> Floats:
        return f_tails(np.where(self.are_certain, f, np.nan), np.full(len(f), restrictions), self._corrections.dfs)

    def columns(self, statistic: str) -> Sequence[Floats]:
        printed = self._design.printed
        match statistic:
            case "se":
                return [self._nearest(self._entry(i, i), self._one, self.are_negative[i], root=True) for i in printed]
            case "t":
                return [np.copysign(self._t_squares(i, root=True), self._coefficients[i].roughly()) for i in printed]
            case "p":
                return [self._tails(self._t_squares(place), 1) for place in printed]
            case "cov":
                lower = ((printed[row], printed[column]) for row, column in pairs(len(printed)))
                return [self._nearest(self._entry(i, j), self._one, self.are_negative[i] & (i == j)) for i, j in lower]
            case "f":
                return [self._f]
        return [self._tails(self._f, len(self._design.slopes))]

    @cached_property
    def _f(self) -> Floats:
        """Wald's statistic by elimination, over the number of slopes. It is undefined unless every pivot is above 0."""
        slopes = self._design.slopes
        matrix = {(i, j): self._entry(i, j) for i in slopes for j in slopes if i >= j}
        gaps = {place: self._coefficients[place] for place in slopes}
        are_undefined = self._corrections.most_ranks < len(slopes)
        wald = Balls.of(np.zeros(len(are_undefined)))
        for count, step in enumerate(slopes, 1):
            pivot = matrix[step, step]
            least = _LEAST_SHARE * np.abs(self._entry(step, step).roughly()) + 2 * pivot.radius
            are_undefined |= pivot.roughly() < -least
            self.are_certain &= are_undefined | (pivot.roughly() > least)
            wald += gaps[step] * gaps[step] / pivot
            for j in slopes[count:]:
                multiplier = matrix[j, step] / pivot
                gaps[j] -= gaps[step] * multiplier
                for i in range(j, slopes[-1] + 1):
                    matrix[i, j] -= matrix[i, step] * multiplier
        return self._nearest(wald, Balls.of(np.full(len(are_undefined), len(slopes))), are_undefined)


def _ball(centres: DoubleDoubles) -> Balls:
    return Balls.after_a_step(DoubleDoubles(centres.high.copy(), centres.low.copy()))
