"""The sums of products of every pair of terms, held exactly."""

import math
from collections.abc import Iterator
from fractions import Fraction
from operator import mul
from typing import NamedTuple

from regress.core.column import Column


class Sums(NamedTuple):
    """The weighted sum of term i times term j is `at(i, j) / (unit * scales[i] * scales[j])`.

    Term 0 is the constant 1, and the last is the response. `totals` is the lower triangle, row by row.
    """

    n: int
    unit: int
    scales: tuple[int, ...]
    totals: list[int]

    @staticmethod
    def empty(terms: int) -> "Sums":
        return Sums(0, 1, (1,) * terms, [0] * (terms * (terms + 1) // 2))

    @staticmethod
    def of(terms: list[Column], weights: Column | None) -> "Sums":
        weighted = [term * weights for term in terms] if weights else terms
        totals = [sum(map(mul, weighted[i].values, terms[j].values)) for i, j in pairs(len(terms))]
        n = len(terms[0].values) - (weights.values.count(0) if weights else 0)
        return Sums(n, weights.scale if weights else 1, tuple(term.scale for term in terms), totals)

    def at(self, i: int, j: int) -> int:
        return self.totals[i * (i + 1) // 2 + j if j <= i else j * (j + 1) // 2 + i]

    def value(self, i: int, j: int) -> Fraction:
        return Fraction(self.at(i, j), self.unit * self.scales[i] * self.scales[j])

    def spread(self, i: int, j: int, *, centred: bool) -> Fraction:
        """The sum of products, about the means if `centred`."""
        if not centred:
            return self.value(i, j)
        weight = self.totals[0]
        about_means = self.at(i, j) * weight - self.at(i, 0) * self.at(j, 0)
        return Fraction(about_means, weight * self.unit * self.scales[i] * self.scales[j])

    def __add__(self, other: "Sums") -> "Sums":  # type: ignore[override]
        unit, scales = math.lcm(self.unit, other.unit), tuple(map(math.lcm, self.scales, other.scales))
        totals = [a + b for a, b in zip(self._over(unit, scales), other._over(unit, scales))]
        return Sums(self.n + other.n, unit, scales, totals)

    def _over(self, unit: int, scales: tuple[int, ...]) -> list[int]:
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
            scale = math.lcm(*{below // math.gcd(above, below) for above, below in row})
            square = self.value(i, i) * unit
            scale *= (square * scale**2).denominator
            scales.append(scale)
            totals += [above * scale // below for above, below in row] + [int(square * scale**2)]
        return Sums(self.n, unit, tuple(scales), totals)


def pairs(terms: int) -> Iterator[tuple[int, int]]:
    return ((i, j) for i in range(terms) for j in range(i + 1))
