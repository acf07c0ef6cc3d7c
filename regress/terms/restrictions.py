"""Linear equations in a fit's coefficients, which are known by their places in the design."""

from collections.abc import Iterable, Mapping
from fractions import Fraction
from typing import NamedTuple

Combination = dict[int, Fraction]  # a multiple of each of some places


class Restriction(NamedTuple):
    """That a combination of the coefficients has a value."""

    multiples: Combination
    value: Fraction = Fraction(0)

    @staticmethod
    def zero(place: int) -> "Restriction":
        return Restriction({place: Fraction(1)})

    def gap(self, coefficients: Mapping[int, Fraction]) -> Fraction:
        """The left side less the right."""
        return sum((multiple * coefficients[place] for place, multiple in self.multiples.items()), -self.value)

    def times(self, factor: Fraction) -> "Restriction":
        multiples = {place: multiple * factor for place, multiple in self.multiples.items() if factor}
        return Restriction(multiples, self.value * factor)

    def less(self, other: "Restriction", tolerance: Fraction = Fraction(0)) -> "Restriction":
        """The difference, without the multiples that cancel to within this share of themselves."""
        multiples = dict(self.multiples)
        for place, multiple in other.multiples.items():
            multiples[place] = multiples.get(place, 0) - multiple
            if abs(multiples[place]) <= tolerance * abs(multiple):
                del multiples[place]
        return Restriction(multiples, self.value - other.value)


class Echelon:
    """Restrictions in reduced row echelon form: `rows` has each by a place that it has once, and that no other has.

    >>> one = Fraction(1)
    >>> echelon = Echelon([Restriction({1: one, 2: -one}), Restriction({2: 2 * one}, 6 * one)])
    >>> {place: int(row.value) for place, row in echelon.rows.items()}
    {2: 3, 1: 3}
    """

    def __init__(self, restrictions: Iterable[Restriction] = (), tolerance: Fraction = Fraction(0)) -> None:
        self.rows: dict[int, Restriction] = {}
        self._tolerance = tolerance
        for restriction in restrictions:
            self.add(restriction)

    def add(self, restriction: Restriction) -> Restriction:
        """Return what it says beyond the others. If that has no multiples, it follows from them or contradicts them."""
        for place in restriction.multiples.keys() & self.rows.keys():
            restriction = self._without(place, restriction, self.rows[place])
        if restriction.multiples:
            pivot = max(restriction.multiples)
            new_row = restriction.times(1 / restriction.multiples[pivot])
            for place, row in self.rows.items():
                if pivot in row.multiples:
                    self.rows[place] = self._without(pivot, row, new_row)
            self.rows[pivot] = new_row
        return restriction

    def _without(self, place: int, restriction: Restriction, row: Restriction) -> Restriction:
        return restriction.less(row.times(restriction.multiples[place]), self._tolerance)
