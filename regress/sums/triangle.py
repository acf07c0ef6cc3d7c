"""The sums of products of every pair of terms, held exactly."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import accumulate, chain
from operator import mul
from typing import NamedTuple

from regress.core.column import Column

CONSTANT = 0  # its place; the predictors follow, and the response is last

Pair = tuple[int, int]  # of places, the greater first


class Sums(NamedTuple):
    """The weighted sum of term i times term j is `at(i, j) / (unit * scales[i] * scales[j])`."""

    n: int
    unit: int
    scales: tuple[int, ...]
    totals: list[int]  # the lower triangle, row by row

    @staticmethod
    def empty(terms: int) -> "Sums":
        return Sums(0, 1, (1,) * terms, [0] * (terms * (terms + 1) // 2))

    @staticmethod
    def of(terms: list[Column], weights: Column | None, powers: Sequence[int] = ()) -> "Sums":
        """`powers` has the places of any x, x², x³ and so on, whose products with each other are only more powers."""
        weighted = [term * weights for term in terms] if weights else terms
        exponents = {place: k for k, place in enumerate(powers, 1)}
        higher = accumulate([weighted[powers[-1]], *[terms[powers[0]]] * len(powers)], mul) if powers else ()
        moments = [0, *(sum(each.values) for each in chain((weighted[place] for place in powers[:-1]), higher))]
        totals = [
            moments[exponents[i] + exponents[j]]
            if i in exponents and j in exponents
            else sum(map(mul, weighted[i].values, terms[j].values))
            for i, j in pairs(len(terms))
        ]
        n = len(terms[0].values) - (weights.values.count(0) if weights else 0)
        return Sums(n, weights.scale if weights else 1, tuple(term.scale for term in terms), totals)

    @property
    def response(self) -> int:
        return len(self.scales) - 1

    def at(self, i: int, j: int) -> int:
        return self.totals[i * (i + 1) // 2 + j if j <= i else j * (j + 1) // 2 + i]

    def value(self, i: int, j: int) -> Fraction:
        return Fraction(self.at(i, j), self.unit * self.scales[i] * self.scales[j])

    def spread(self, i: int, *, centred: bool) -> Fraction:
        """The sum of squares, about the mean if `centred`."""
        if not centred:
            return self.value(i, i)
        weight = self.at(CONSTANT, CONSTANT)
        return Fraction(self.at(i, i) * weight - self.at(i, CONSTANT) ** 2, weight * self.unit * self.scales[i] ** 2)

    def lower(self, places: Sequence[int]) -> list[list[int]]:
        """The triangle of these places alone, as rows."""
        return [[self.at(i, j) for j in places[: k + 1]] for k, i in enumerate(places)]

    def select(self, places: Sequence[int]) -> "Sums":
        totals = [total for row in self.lower(places) for total in row]
        return Sums(self.n, self.unit, tuple(self.scales[place] for place in places), totals)

    def __add__(self, other: "Sums") -> "Sums":  # type: ignore[override]
        unit, scales = math.lcm(self.unit, other.unit), tuple(map(math.lcm, self.scales, other.scales))
        totals = [a + b for a, b in zip(self.over(unit, scales), other.over(unit, scales))]
        return Sums(self.n + other.n, unit, scales, totals)

    def __sub__(self, other: "Sums") -> "Sums":
        return self + Sums(-other.n, other.unit, other.scales, [-total for total in other.totals])

    def over(self, unit: int, scales: tuple[int, ...]) -> list[int]:
        """The totals in multiples of this unit and these scales."""
        if (unit, scales) == (self.unit, self.scales):
            return self.totals
        common, factors = unit // self.unit, [new // old for new, old in zip(scales, self.scales)]
        return [total * common * factors[i] * factors[j] for total, (i, j) in zip(self.totals, pairs(len(scales)))]

    def canonical(self) -> "Sums":
        """The same sums in scales that depend on their values alone, and not on how the rows were split."""
        unit = self.value(0, 0).denominator
        scales, totals = [1], [self.totals[0] * unit // (self.unit * self.scales[0] ** 2)]
        for i in range(1, len(self.scales)):
            own = self.unit * self.scales[i]
            row = [(self.at(i, j) * unit * scales[j], own * self.scales[j]) for j in range(i)]
            scale = math.lcm(*{below // math.gcd(above, below) for above, below in row if above})
            square = self.value(i, i) * unit
            scale *= (square * scale**2).denominator
            scales.append(scale)
            totals += [above * scale // below for above, below in row] + [int(square * scale**2)]
        return Sums(self.n, unit, tuple(scales), totals)


def pairs(terms: int) -> Iterator[Pair]:
    return ((i, j) for i in range(terms) for j in range(i + 1))


def scales_for(denominators: dict[Pair, int], terms: int) -> tuple[int, tuple[int, ...]]:
    """A unit and scales in which sums over these denominators are whole, and no finer than those need."""
    unit, scales = denominators.get((0, 0), 1), [1] * terms
    for (i, j), below in sorted(denominators.items()):
        scales[i] *= below // math.gcd(below, unit * scales[i] * scales[j])
    return unit, tuple(scales)
