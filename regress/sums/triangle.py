"""The sums of products of every pair of terms, held exactly.

With the terms in the order 1, x, y, the lower triangle holds all that the normal equations need:

    n
    Σx   Σxx
    Σy   Σxy   Σyy
"""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from operator import add, lt, mul
from typing import NamedTuple

from regress.core.column import Column

Pair = tuple[int, int]  # of places, the greater first

CONSTANT = 0  # its place; the predictors follow, and the response is last
TOTAL_WEIGHT = (CONSTANT, CONSTANT)  # the pair whose sum is that of the weights, or else the number of rows


class Sums(NamedTuple):
    """A triangle of whole numbers, with a denominator for the weights and one for each term.

    The weighted sum of term i times term j is `at(i, j) / (unit * scales[i] * scales[j])`. For x = 0.5 and 1.5:

    >>> sums = Sums.of([Column([1, 1]), Column([5, 15], scale=10)], weights=None)
    >>> sums
    Sums(n=2, unit=1, scales=(1, 10), totals=[2, 20, 250])
    >>> sums.value(1, 1)
    Fraction(5, 2)
    """

    n: int  # the rows whose weight is not zero
    unit: int
    scales: tuple[int, ...]
    totals: list[int]  # the lower triangle, row by row

    @staticmethod
    def empty(terms: int) -> "Sums":
        return Sums(0, 1, (1,) * terms, [0] * triangle_size(terms))

    @staticmethod
    def of(terms: list[Column], weights: Column | None) -> "Sums":
        weighted = [term * weights for term in terms] if weights else terms
        totals = [sum(map(mul, weighted[i].values, terms[j].values)) for i, j in pairs(len(terms))]
        return Sums.with_totals(terms, weights, totals)

    @staticmethod
    def with_totals(terms: list[Column], weights: Column | None, totals: list[int]) -> "Sums":
        """Return the sums of these rows, given the totals of their numerators' products."""
        rows = len(terms[0].values)
        scales = tuple(term.scale for term in terms)
        if weights:
            return Sums(rows - weights.values.count(0), weights.scale, scales, totals)
        return Sums(rows, 1, scales, totals)

    @property
    def response(self) -> int:
        """The response's place."""
        return len(self.scales) - 1

    def at(self, i: int, j: int) -> int:
        """Return the numerator for two terms, given in either order."""
        if i < j:
            i, j = j, i
        return self.totals[i * (i + 1) // 2 + j]

    def value(self, i: int, j: int) -> Fraction:
        return Fraction(self.at(i, j), self.unit * self.scales[i] * self.scales[j])

    def spread(self, i: int, *, centred: bool) -> Fraction:
        """Return a term's sum of squares, about its mean if `centred`."""
        if not centred:
            return self.value(i, i)
        weight = self.at(CONSTANT, CONSTANT)
        return Fraction(self.at(i, i) * weight - self.at(i, CONSTANT) ** 2, weight * self.unit * self.scales[i] ** 2)

    def squares_of(self, multiples: dict[int, Fraction]) -> Fraction:
        """Return the sum of squares of a combination of the terms, given a multiple of each of some places."""
        places = sorted(multiples)
        vector = Column.of([(multiples[place] / self.scales[place]).as_integer_ratio() for place in places])
        total = 0
        for multiple, row in zip(vector.values, self.lower(places)):
            total += multiple * (2 * sum(map(mul, row, vector.values)) - row[-1] * multiple)
        return Fraction(total, vector.scale**2 * self.unit)

    def lower(self, places: Sequence[int]) -> list[list[int]]:
        """Return the triangle of these places alone, as rows."""
        if all(map(lt, places, places[1:])):
            return [list(map(self.row(i).__getitem__, places[:count])) for count, i in enumerate(places, 1)]
        return [[self.at(i, j) for j in places[:count]] for count, i in enumerate(places, 1)]

    def row(self, i: int) -> list[int]:
        """Return the numerators for a term with each up to itself."""
        return self.totals[triangle_size(i) : triangle_size(i + 1)]

    def select(self, places: Sequence[int]) -> "Sums":
        """Return the sums of these terms alone, in this order."""
        totals = [total for row in self.lower(places) for total in row]
        return Sums(self.n, self.unit, tuple(self.scales[place] for place in places), totals)

    def __add__(self, other: "Sums") -> "Sums":  # type: ignore[override]
        unit = math.lcm(self.unit, other.unit)
        scales = tuple(map(math.lcm, self.scales, other.scales))
        totals = list(map(add, self.over(unit, scales), other.over(unit, scales)))
        return Sums(self.n + other.n, unit, scales, totals)

    def __sub__(self, other: "Sums") -> "Sums":
        return self + Sums(-other.n, other.unit, other.scales, [-total for total in other.totals])

    def over(self, unit: int, scales: tuple[int, ...]) -> list[int]:
        """Return the totals over a unit and scales that are multiples of the present ones."""
        if (unit, scales) == (self.unit, self.scales):
            return self.totals
        common = unit // self.unit
        factors = [new // old for new, old in zip(scales, self.scales)]
        return [total * common * factors[i] * factors[j] for total, (i, j) in zip(self.totals, pairs(len(scales)))]

    def canonical(self) -> "Sums":
        """Return the same sums in scales that depend on their values alone, and not on how the rows were split.

        Row by row, a term gets the least scale that makes its products with the earlier terms whole, times whatever
        denominator its square still has then.

        >>> Sums(2, 1, (1, 10), [2, 20, 250]).canonical()
        Sums(n=2, unit=1, scales=(1, 2), totals=[2, 4, 10])
        """
        weight = self.value(CONSTANT, CONSTANT)
        unit = weight.denominator
        scales = [1]
        totals = [weight.numerator]
        common = math.lcm(*self.scales)
        factors = [unit * common // self.scales[CONSTANT]]  # which put each term in its new scale, over `common`
        for i in range(1, len(self.scales)):
            # These fractions lack only this term's scale.
            numerators = list(map(mul, self.row(i), factors))
            denominator = self.unit * self.scales[i] * common
            divisor = math.gcd(denominator, *numerators)
            scale = denominator // divisor
            square = self.value(i, i) * unit
            further = (square * scale**2).denominator
            scale *= further
            scales.append(scale)
            factors.append(unit * scale * common // self.scales[i])
            totals += [numerator // divisor * further for numerator in numerators]
            totals.append(int(square * scale**2))
        return Sums(self.n, unit, tuple(scales), totals)


def triangle_size(terms: int) -> int:
    return terms * (terms + 1) // 2


def pair_of(i: int, j: int) -> Pair:
    return max(i, j), min(i, j)


def pairs(terms: int) -> Iterator[Pair]:
    """Yield the pairs in the order of a triangle's totals.

    >>> list(pairs(2))
    [(0, 0), (1, 0), (1, 1)]
    """
    return ((i, j) for i in range(terms) for j in range(i + 1))


def scales_for(denominators: dict[Pair, int], terms: int) -> tuple[int, tuple[int, ...]]:
    """Return a unit and scales in which sums over these denominators are whole, and no finer than those need.

    >>> scales_for({(1, 0): 10, (1, 1): 100, (2, 1): 1000}, terms=3)
    (1, (1, 10, 100))
    """
    unit = denominators.get(TOTAL_WEIGHT, 1)
    scales = [1] * terms
    for (i, j), denominator in sorted(denominators.items()):
        scales[i] *= denominator // math.gcd(denominator, unit * scales[i] * scales[j])
    return unit, tuple(scales)
