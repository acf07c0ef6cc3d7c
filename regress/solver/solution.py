"""The least-squares solution of one set of sums."""

import enum
import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from regress.core.errors import Damaged
from regress.core.tolerances import EXPLAINED_BITS, HIDDEN_INFLATION, ROUNDING_INFLATION
from regress.solver import Dependent, System, exact
from regress.sums.triangle import CONSTANT, Sums

CERTAIN_TERMS = 51  # Up to fifty and an intercept, statistics round correctly as well as coefficients.
QUICK_SECONDS, PATIENT_SECONDS = 0.005, 0.25  # for exact elimination

_CERTAIN_BITS, _USUAL_BITS = 480, 200  # to which the coefficients are taken
_CANCELLING_BITS = 40  # of those, which a sum of squares may lose as a difference
_MORE_BITS = 400

# A message names the terms that a dependent one is made of, but not those with less than such a share in it.
_LEAST_SHARE_OF_SQUARES = Fraction(1, 10**16)


class Accuracy(enum.Enum):
    """What has to round correctly."""

    COEFFICIENTS = enum.auto()
    STATISTICS = enum.auto()  # the residual sum of squares and the inverse's diagonal, too
    COMBINATIONS = enum.auto()  # and fitted values, in which digits can cancel without limit
    EXACT = enum.auto()  # whatever it costs


class RoundedTerms(NamedTuple):
    """The places to test for a dependence that rounding hides."""

    among: list[int]  # the terms that may take part in it
    rounded: list[int]  # those of them whose values look rounded
    computed: list[int]  # those of the rounded ones that are known to be doubles


class Problem(NamedTuple):
    """A regression of the last of some sums' terms on others."""

    sums: Sums
    places: list[int]  # of the terms; where some depend on others, the later take the blame
    optional: frozenset[int] = frozenset()  # those that are then dropped, rather than an error
    diagonal: Sequence[int] = ()  # those whose products with each other are all zero, and are best eliminated first
    raw: Sums | None = None  # if the sums are rounded ones, those that they were made from


class Solution:
    """The coefficients, as `values` by place, and what else follows from the same elimination.

    The system's matrix has the sums' numerators, so each result is put back in the terms' own scales.
    """

    def __init__(self, problem: Problem, places: list[int], system: System, bits: int) -> None:
        self.sums = problem.sums
        self.places = places  # those kept, in the order of elimination
        self.system = system
        self.is_exact = system.is_exact and not problem.raw
        self._raw = problem.raw
        self._right = self._column(self.sums.response)
        self._bits = bits
        self.values = self._solve(self._right, self.sums.scales[-1], bits)
        self._unit_variances: dict[int, Fraction] = {}

    def _column(self, place: int) -> list[int]:
        """Return a term's products with those in the system."""
        return [self.sums.at(place, other) for other in self.places]

    def _solve(self, right: list[int], scale: int, bits: int = 0) -> dict[int, Fraction]:
        units = [self.sums.scales[place] for place in self.places]
        return dict(zip(self.places, self.system.solve(right, units, scale, bits)))

    @cached_property
    def residual_squares(self) -> Fraction:
        """The residual sum of squares, Σy² - b·Σxy.

        Where that or the part explained is a small difference, the coefficients are taken further until it shows.
        """
        sums = self.sums
        y = sums.response
        total = sums.spread(y, centred=CONSTANT in self.values)
        if not any(value for place, value in self.values.items() if place != CONSTANT):
            return total

        values = self.values
        bits = self._bits
        while True:
            shares = [value * sums.value(y, place) for place, value in values.items()]
            residual = sums.value(y, y) - sum(shares)
            if self._raw and residual < self._raw.value(y, y) / 2**EXPLAINED_BITS:
                return Fraction(0)
            if self.system.is_exact:
                break
            smaller_part = min(abs(residual), abs(total - residual))
            if smaller_part * 2 ** (bits - self._bits + _CANCELLING_BITS) > sum(map(abs, shares)):
                break
            if self.system.equals(self._right, sums.at(y, y)):
                return Fraction(0)
            bits = 2 * bits + _MORE_BITS
            values = self._solve(self._right, sums.scales[y], bits)
        if residual < 0:
            raise Damaged
        return residual

    def unit_variance(self, place: int) -> Fraction:
        """Return the variance of a term's coefficient, for errors of variance 1."""
        if place not in self._unit_variances:
            inverse_entry = self.system.inverse_diagonal(self.places.index(place))
            self._unit_variances[place] = inverse_entry * _square_scale(self.sums, place)
        return self._unit_variances[place]

    def unit_covariances(self, place: int) -> dict[int, Fraction]:
        """Return the covariances of a term's coefficient with each of them, for errors of variance 1."""
        column = self.system.inverse_column(self.places.index(place))
        scales = self.sums.scales
        scale = self.sums.unit * scales[place]
        return {
            other: Fraction(entry * scale * scales[other], column.scale)
            for other, entry in zip(self.places, column.values)
        }

    def explained(self, place: int) -> dict[int, Fraction]:
        """Return how much of one term's sum of squares each of those in the system explains, beyond those before it."""
        increments = self.system.increments(self._column(place))
        scale = _square_scale(self.sums, place)
        return {other: increment / scale for other, increment in zip(self.places, increments)}

    def regressed(self, multiples: dict[int, int]) -> dict[int, Fraction]:
        """Return the coefficients with another response: the sum of these multiples of some terms' numerators."""
        right = [
            sum(multiple * self.sums.at(place, other) for other, multiple in multiples.items()) for place in self.places
        ]
        return self._solve(right, scale=1)


def solve(problem: Problem, need: Accuracy = Accuracy.STATISTICS, suspects: RoundedTerms | None = None) -> Solution:
    """Solve the normal equations. Raises Dependent if a term that is not optional is a combination of others.

    The line through (0, 1), (1, 2) and (2, 6), from the sums of 1, x and y:

    >>> solve(Problem(Sums(3, 1, (1, 1, 1), [3, 3, 5, 9, 14, 41]), places=[0, 1])).values
    {0: Fraction(1, 2), 1: Fraction(5, 2)}
    """
    places = [place for place in problem.places if place not in problem.optional or problem.sums.at(place, place)]
    if len(places) > CERTAIN_TERMS or exact.seconds(problem.sums.lower(places)) > QUICK_SECONDS:
        # The choice of solver and its rounding depend on the scales, which must not depend on how the rows were split.
        problem = problem._replace(sums=problem.sums.canonical())
    if problem.raw:  # In rounded sums a dependence is not exact, so elimination would not find it.
        places = _independent(problem, places)
    try:
        ordered = _diagonal_first(problem, places)
        system = _eliminate(problem.sums, ordered, need)
    except Dependent:
        if not problem.optional:
            raise
        ordered = _diagonal_first(problem, _independent(problem, places))
        system = _eliminate(problem.sums, ordered, need)

    if suspects and not system.is_well_conditioned:
        among = [
            place for place in ordered if place == CONSTANT or place in problem.optional or place in suspects.among
        ]
        tested = system if among == ordered else _eliminate(problem.sums, among, Accuracy.COEFFICIENTS)
        _refuse_hidden_dependence(problem.sums, among, tested, suspects)
    return Solution(problem, ordered, system, _CERTAIN_BITS if _is_certain(ordered, need) else _USUAL_BITS)


def _diagonal_first(problem: Problem, places: list[int]) -> list[int]:
    diagonal = set(problem.diagonal)
    return sorted(places, key=lambda place: place not in diagonal)


def _is_certain(places: list[int], need: Accuracy) -> bool:
    """Whether the statistics, as well as the coefficients, must be proved to round correctly."""
    return need != Accuracy.COEFFICIENTS and len(places) <= CERTAIN_TERMS


def _eliminate(sums: Sums, places: list[int], need: Accuracy) -> System:
    """Eliminate exactly if that takes no longer than the accuracy is worth, and otherwise at a working precision."""
    lower = sums.lower(places)
    patience = {Accuracy.COMBINATIONS: PATIENT_SECONDS, Accuracy.EXACT: math.inf}.get(need, QUICK_SECONDS)
    try:
        if len(places) <= CERTAIN_TERMS and exact.seconds(lower) <= patience:
            return exact.Exact(lower)
        from regress.solver.refined import Refined

        return Refined(lower, certain=_is_certain(places, need))
    except Dependent as dependence:
        raise _in_places(dependence, places) from None


def _in_places(dependence: Dependent, places: list[int]) -> Dependent:
    """Return the same dependence, among terms' places rather than the matrix's rows."""
    return Dependent(places[dependence.term], [places[row] for row in dependence.others])


def _independent(problem: Problem, places: list[int]) -> list[int]:
    """Return the places, less the optional ones that are combinations of those before them."""
    from regress.solver import factors

    lower = problem.sums.lower(places)
    optional_rows = {row for row, place in enumerate(places) if place in problem.optional}
    try:
        if problem.raw:
            squares = [int(problem.raw.value(place, place) * _square_scale(problem.sums, place)) for place in places]
            rows = factors.unexplained(lower, squares, optional_rows)
        else:
            rows = factors.independent(factors.Modular(), factors.residues(lower), optional_rows)
    except Dependent as dependence:
        raise _in_places(dependence, places) from None
    return [places[row] for row in rows]


def _refuse_hidden_dependence(sums: Sums, places: list[int], system: System, suspects: RoundedTerms) -> None:
    """Raise Dependent if the other terms explain a rounded one to within its rounding.

    What they leave unexplained of a term is the reciprocal of its entry on the inverse's diagonal. The rest of the
    inverse's column, over that entry, has their shares in it.
    """

    def spread(place: int) -> Fraction:
        is_centred = CONSTANT in places and place != CONSTANT
        return sums.spread(place, centred=is_centred) * _square_scale(sums, place)

    for place in reversed(suspects.rounded):
        inverse_entry = system.inverse_diagonal(places.index(place))
        if inverse_entry * spread(place) > HIDDEN_INFLATION:
            squares = spread(place)
        elif place in suspects.computed and inverse_entry * sums.at(place, place) > ROUNDING_INFLATION:
            squares = Fraction(sums.at(place, place))
        else:
            continue
        column = system.inverse_column(places.index(place))
        least = (inverse_entry * column.scale) ** 2 * squares * _LEAST_SHARE_OF_SQUARES
        inverse_column = zip(places, column.values)
        others = [other for other, entry in inverse_column if other != place and entry**2 * spread(other) > least]
        raise Dependent(place, others, nearly=True)


def _square_scale(sums: Sums, place: int) -> int:
    """Return the denominator of a term's sum of squares."""
    return sums.unit * sums.scales[place] ** 2
