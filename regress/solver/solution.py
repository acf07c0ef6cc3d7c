"""The least-squares solution of one set of sums."""

import enum
from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

from regress.core.errors import Damaged
from regress.core.tolerances import EXPLAINED_BITS, HIDDEN_INFLATION, ROUNDING_INFLATION
from regress.solver import Dependent, System, exact
from regress.sums.triangle import CONSTANT, Sums

CERTAIN_TERMS = 51  # fifty and an intercept
QUICK_SECONDS, PATIENT_SECONDS = 0.005, 0.25  # for exact elimination


class Accuracy(enum.Enum):
    """What has to round correctly."""

    COEFFICIENTS = enum.auto()
    STATISTICS = enum.auto()  # the residual sum of squares and the inverse's diagonal, too
    COMBINATIONS = enum.auto()  # and fitted values, in which digits can cancel without limit
    EXACT = enum.auto()  # whatever it costs


class RoundedTerms(NamedTuple):
    """The places to test for a dependence that rounding hides."""

    among: list[int]
    rounded: list[int]
    computed: list[int]  # those of the rounded ones that are known to be doubles


class Problem(NamedTuple):
    sums: Sums
    places: list[int]  # of the terms; where some depend on others, the later take the blame
    optional: frozenset[int] = frozenset()  # which are then dropped, rather than an error
    diagonal: Sequence[int] = ()  # whose products with each other are all zero, so that they are best eliminated first
    raw: Sums | None = None  # if the sums are rounded ones, those that they were made from


class Solution:
    def __init__(self, problem: Problem, places: list[int], system: System, bits: int) -> None:
        self.sums = sums = problem.sums
        self.places = places  # those kept, in the order of elimination
        self.system = system
        self.is_exact = system.is_exact and not problem.raw
        self._raw = problem.raw
        self._right = [sums.at(sums.response, place) for place in places]
        self._bits = bits
        self.values = self._solve(bits)
        self._unit_variances: dict[int, Fraction] = {}

    def _solve(self, bits: int) -> dict[int, Fraction]:
        units = [self.sums.scales[place] for place in self.places]
        return dict(zip(self.places, self.system.solve(self._right, units, self.sums.scales[-1], bits)))

    @cached_property
    def residual_squares(self) -> Fraction:
        """Where that or the part explained is a small difference, the coefficients are taken further until it shows."""
        sums, y, values, bits = self.sums, self.sums.response, self.values, self._bits
        total = sums.spread(y, centred=CONSTANT in values)
        if not any(value for place, value in values.items() if place != CONSTANT):
            return total
        while True:
            shares = [value * sums.value(y, place) for place, value in values.items()]
            left = sums.value(y, y) - sum(shares)
            if self._raw and left < self._raw.value(y, y) / 2**EXPLAINED_BITS:
                return Fraction(0)
            if self.system.is_exact or min(abs(left), abs(total - left)) * 2 ** (bits - self._bits + 40) > sum(
                map(abs, shares)
            ):
                break
            if self.system.equals(self._right, sums.at(y, y)):
                return Fraction(0)
            values = self._solve(bits := 2 * bits + 400)
        if left < 0:
            raise Damaged
        return left

    def _alone(self, place: int) -> list[int]:
        return [int(other == place) for other in self.places]

    def unit_variance(self, place: int) -> Fraction:
        """Of its coefficient, for errors of variance 1."""
        if place not in self._unit_variances:
            self._unit_variances[place] = self.system.quadratic(self._alone(place)) * (
                self.sums.unit * self.sums.scales[place] ** 2
            )
        return self._unit_variances[place]

    def unit_covariances(self, place: int) -> dict[int, Fraction]:
        scales, column = self.sums.scales, self.system.estimate(self._alone(place))
        return {
            other: value * (self.sums.unit * scales[place] * scales[other]) for other, value in zip(self.places, column)
        }

    def explained(self, place: int) -> dict[int, Fraction]:
        """Of one term's sum of squares, by each of the others in turn."""
        increments = self.system.increments([self.sums.at(place, other) for other in self.places])
        return {
            other: each / (self.sums.unit * self.sums.scales[place] ** 2)
            for other, each in zip(self.places, increments)
        }

    def regressed(self, multiples: dict[int, int]) -> dict[int, Fraction]:
        """The coefficients with a combination of some terms as the response."""
        scales = self.sums.scales
        right = [sum(each * self.sums.at(place, other) for other, each in multiples.items()) for place in self.places]
        return dict(zip(self.places, self.system.solve(right, [scales[place] for place in self.places], 1)))


def solve(problem: Problem, need: Accuracy = Accuracy.STATISTICS, suspects: RoundedTerms | None = None) -> Solution:
    sums, optional = problem.sums, problem.optional
    places = [place for place in problem.places if place not in optional or sums.at(place, place)]
    if len(places) > CERTAIN_TERMS or exact.seconds(sums.lower(places)) > QUICK_SECONDS:
        problem = problem._replace(sums=(sums := sums.canonical()))
    if problem.raw:
        places = _independent(problem, places)
    first = set(problem.diagonal)
    try:
        system = _eliminate(sums, ordered := sorted(places, key=lambda place: place not in first), need)
    except Dependent:
        if not optional:
            raise
        places = _independent(problem, places)
        system = _eliminate(sums, ordered := sorted(places, key=lambda place: place not in first), need)
    if suspects and not system.is_well_conditioned:
        among = [place for place in ordered if place == CONSTANT or place in optional or place in suspects.among]
        _test(sums, among, system if among == ordered else _eliminate(sums, among, Accuracy.COEFFICIENTS), suspects)
    is_certain = need != Accuracy.COEFFICIENTS and len(places) <= CERTAIN_TERMS
    return Solution(problem, ordered, system, 480 if is_certain else 200)


def _eliminate(sums: Sums, places: list[int], need: Accuracy) -> System:
    lower, is_few = sums.lower(places), len(places) <= CERTAIN_TERMS
    patience = {Accuracy.COMBINATIONS: PATIENT_SECONDS, Accuracy.EXACT: float("inf")}.get(need, QUICK_SECONDS)
    try:
        if is_few and exact.seconds(lower) <= patience:
            return exact.Exact(lower)
        from regress.solver.refined import Refined

        return Refined(lower, certain=is_few and need != Accuracy.COEFFICIENTS)
    except Dependent as found:
        raise _placed(found, places) from None


def _placed(found: Dependent, places: list[int]) -> Dependent:
    return Dependent(places[found.term], [places[j] for j in found.others])


def _independent(problem: Problem, places: list[int]) -> list[int]:
    from regress.solver import factors

    sums, optional = problem.sums, {k for k, place in enumerate(places) if place in problem.optional}
    try:
        if not problem.raw:
            kept = factors.independent(factors.Modular(), factors.residues(sums.lower(places)), optional)
        else:
            raw = [int(problem.raw.value(i, i) * sums.unit * sums.scales[i] ** 2) for i in places]
            lower = factors.fixed(
                sums.lower(places), [(each.bit_length() + 1) // 2 for each in raw], 3 * EXPLAINED_BITS
            )
            arithmetic = factors.FixedPoint(3 * EXPLAINED_BITS, 1 << 2 * EXPLAINED_BITS)
            kept = factors.independent(arithmetic, lower, optional, 1 << 3 * EXPLAINED_BITS - 60)
    except Dependent as found:
        raise _placed(found, places) from None
    return [places[k] for k in kept]


def _test(sums: Sums, places: list[int], system: System, suspects: RoundedTerms) -> None:
    """What the other terms leave unexplained of one is the reciprocal of its entry on the inverse's diagonal."""

    def spread(place: int) -> Fraction:
        return (
            sums.spread(place, centred=CONSTANT in places and place != CONSTANT) * sums.unit * sums.scales[place] ** 2
        )

    for place in reversed(suspects.rounded):
        alone = [int(other == place) for other in places]
        inflation = system.quadratic(alone)
        hidden = inflation * spread(place) > HIDDEN_INFLATION
        if hidden or (place in suspects.computed and inflation * sums.at(place, place) > ROUNDING_INFLATION):
            least = inflation**2 * (spread(place) if hidden else sums.at(place, place)) / 10**16
            shares = zip(places, system.estimate(alone))
            raise Dependent(
                place, [i for i, share in shares if i != place and share**2 * spread(i) > least], nearly=True
            )
