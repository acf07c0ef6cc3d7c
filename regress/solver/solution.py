"""The least-squares solution of one set of sums."""

import math
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.solver import Dependent, Impossible, System
from regress.solver.exact import Exact
from regress.sums.triangle import Sums

_EXACT_TERMS = 51  # fifty and an intercept
_QUICKER_EXACT = 16  # above this, refining is the quicker way to the coefficients
_HIDDEN = 10**24  # a term is explained to 1e-12 of its spread, in squares
_NOISE = 10**31  # or to the last bit or two of a double, in squares


class Solution(NamedTuple):
    sums: Sums
    terms: list[int]  # places in the sums, in the order of elimination: the constant first, so others take the blame
    system: System
    solution: list[Fraction]  # in that order

    @property
    def intercept(self) -> bool:
        return self.terms[0] == 0

    @property
    def coefficients(self) -> list[Fraction]:
        """In the order of the output, with the intercept last."""
        return self.solution[self.intercept :] + self.solution[: self.intercept]

    def residual_squares(self) -> Fraction:
        y = len(self.sums.scales) - 1
        total = self.sums.value(y, y)
        left = total - sum(value * self.sums.value(y, term) for value, term in zip(self.solution, self.terms))
        if not isinstance(self.system, Exact) and abs(left) < total / 10**80:
            return Fraction(0)
        if left < 0:
            raise Impossible
        return left

    def variance(self, point: Sequence[Fraction | int]) -> Fraction:
        """Of the fitted value where the terms have these values, in the order of the output, for unit errors."""
        point = [*point[len(point) - self.intercept :], *point[: len(point) - self.intercept]]
        below = math.lcm(*(value.denominator for value in point))
        vector = [x.numerator * (below // x.denominator) * self.sums.scales[term] for x, term in zip(point, self.terms)]
        return self.system.quadratic(vector) * self.sums.unit / below**2


class Suspects(NamedTuple):
    """The terms to test for a dependence that rounding hides, as places in the sums."""

    among: list[int]
    rounded: list[int]
    computed: list[int]  # those of the rounded ones that are known to be doubles


def solve(sums: Sums, intercept: bool, suspects: Suspects | None = None, *, thorough: bool = True) -> Solution:
    """Unless `thorough`, nothing but the coefficients need be exact."""
    terms = list(range(not intercept, len(sums.scales) - 1))
    exact = len(terms) <= (_EXACT_TERMS if thorough else _QUICKER_EXACT)
    sums = sums if len(terms) <= _QUICKER_EXACT else sums.canonical()
    system = _eliminate(sums, terms, exact)
    if suspects and not system.is_tame:
        among = [0] * intercept + suspects.among
        _test(sums, among, system if among == terms else _eliminate(sums, among, exact), suspects)
    right = [sums.at(len(sums.scales) - 1, term) for term in terms]
    return Solution(sums, terms, system, system.solve(right, [sums.scales[term] for term in terms], sums.scales[-1]))


def _eliminate(sums: Sums, terms: list[int], exact: bool) -> System:
    lower = [[sums.at(i, j) for j in terms[: k + 1]] for k, i in enumerate(terms)]
    try:
        if exact:
            return Exact(lower)
        from regress.solver.refined import Refined

        return Refined(lower)
    except Dependent as found:
        raise Dependent(terms[found.term], [terms[j] for j in found.others]) from None


def _test(sums: Sums, terms: list[int], system: System, suspects: Suspects) -> None:
    """What the other terms leave unexplained of one is the reciprocal of its entry on the inverse's diagonal."""

    def spread(term: int) -> Fraction:
        return sums.spread(term, term, centred=terms[0] == 0 and term != 0) * sums.unit * sums.scales[term] ** 2

    for term in reversed(suspects.rounded):
        alone = [int(other == term) for other in terms]
        inflation = system.quadratic(alone)
        hidden = inflation * spread(term) > _HIDDEN
        if hidden or (term in suspects.computed and inflation * sums.at(term, term) > _NOISE):
            shares = system.solve(alone, [1] * len(terms), 1)
            least = inflation**2 * (spread(term) if hidden else sums.at(term, term)) / 10**16
            others = [
                other for other, share in zip(terms, shares) if other != term and share**2 * spread(other) > least
            ]
            raise Dependent(term, others, nearly=True)
