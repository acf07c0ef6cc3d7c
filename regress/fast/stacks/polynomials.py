"""A stack whose polynomial is solved about each fit's own mean.

Over a window of times, t, t² and t³ are all but proportional, and double-doubles cannot tell them apart. The powers of
t - c, where c is within the window, are well conditioned. Their sums follow exactly, and the solution is then
multiplied out.
"""

from functools import cached_property
from itertools import takewhile

import numpy as np

from regress.core.double_doubles import LONGEST, DoubleDoubles
from regress.core.limbs import Limbs
from regress.core.ndarrays import Floats
from regress.fast.stacks.approximately import Approximate, centred_products
from regress.fast.stacks.double_doubles import Balls
from regress.fast.stacks.stack import Stack
from regress.statistics.fitter import Fitter
from regress.sums.plan import Plan
from regress.sums.triangle import CONSTANT, pair_of

_CENTRE_BITS = 60


def powers_of(fitter: Fitter) -> list[int]:
    """Return the places of 1, x, x² and so on, or none if the model has no polynomial that can be moved."""
    design = fitter.design
    if design.model.categories or not design.has_intercept:
        return []
    powers = list(takewhile(design.slopes.__contains__, Plan.of(design.model).powers))
    return [CONSTANT, *powers] if len(powers) > 1 and powers == sorted(powers) else []


class Recentred:
    """A `Solution` in balls, where `powers` are as `powers_of` gives them."""

    constants = staticmethod(Balls.of)

    def __init__(self, stack: Stack, places: list[int], response: int, powers: list[int]) -> None:
        self._stack = stack
        self._places = places
        self._powers = powers
        centres = _centres(stack.at(powers[1], CONSTANT), stack.at(CONSTANT, CONSTANT))
        self._centres = Balls.near(centres)
        self._moved = Approximate(_moved(stack, powers, centres), places, response)
        self.are_solved = self._moved.are_solved
        self.are_singular = self._moved.are_singular
        self.rss = self._moved.rss
        self.coefficients = self._expanded(self._moved.coefficients)

    def _expanded(self, by_place: dict[int, Balls]) -> dict[int, Balls]:
        """Return the multiples of the powers of x, given those of x - c. This is Horner's rule, once for each."""
        multiples = [by_place[place] for place in self._powers]
        degree = len(multiples) - 1
        for lowest in range(degree):
            for exponent in reversed(range(lowest, degree)):
                multiples[exponent] -= self._centres * multiples[exponent + 1]
        return by_place | dict(zip(self._powers, multiples))

    def spread(self, place: int) -> Balls:
        if place not in self._powers:
            return self._moved.spread(place)
        return Balls.near(centred_products(self._stack, place, place)) / Balls.near(self._stack.at(CONSTANT, CONSTANT))

    def explained(self, place: int) -> Balls:
        """Each power comes after the lower ones, so the terms up to any place span what they did."""
        return self._moved.explained(place)

    def inverse(self, i: int, j: int) -> Balls:
        return self._inverse[i][j]

    @cached_property
    def _inverse(self) -> dict[int, dict[int, Balls]]:
        """Its rows are expanded as the coefficients are, and then its columns."""
        places = self._places
        moved = {(i, j): self._moved.inverse(i, j) for i in places for j in places if i >= j}
        rows = {i: self._expanded({j: moved[pair_of(i, j)] for j in places}) for i in places}
        return {j: self._expanded({i: rows[i][j] for i in places}) for j in places}

    def most_unit_variances(self, among: list[int]) -> dict[int, Floats]:
        """Only the first power is ever among those tested, and without the others moving it changes no variance."""
        return self._moved.most_unit_variances(among)


def _centres(totals: Limbs, weights: Limbs) -> Limbs:
    """Return numbers near the means, which have no more decimals than the rows. Any others would do, but less well."""
    scale = max(1, totals.scale // weights.scale)
    if scale.bit_length() > LONGEST:
        raise OverflowError
    numerators = DoubleDoubles.near(totals).high / DoubleDoubles.near(weights).high * float(scale)
    spare_bits = max(0, int(np.abs(numerators).max()).bit_length() - _CENTRE_BITS)
    leading = Limbs.measured(np.rint(np.ldexp(numerators, -spare_bits)).astype(np.int64))
    return (leading * Limbs.table([1 << spare_bits], scale).filled_from(0, leading.length)).narrow()


def _moved(stack: Stack, powers: list[int], centres: Limbs) -> Stack:
    """Return the stack with x - c in the place of x. The products of its powers are only more powers."""
    moments = [stack.at(CONSTANT, place) for place in powers] + [stack.at(powers[-1], place) for place in powers[1:]]
    moments = _about(moments, centres)
    sums = {pair_of(i, j): moments[a + b] for a, i in enumerate(powers) for b, j in enumerate(powers)}
    for other in {place for place, _ in stack.sums} - set(powers):
        products = _about([stack.at(other, place) for place in powers], centres)
        sums |= {pair_of(other, place): product for place, product in zip(powers, products)}
    return stack._replace(sums=stack.sums | sums)


def _about(moments: list[Limbs], centres: Limbs) -> list[Limbs]:
    """Return the sums of v·(x - c)ᵏ, given those of v·xᵏ. Each pass turns one more factor x into x - c."""
    moments = list(moments)
    negated = -centres
    for lowest in range(1, len(moments)):
        for exponent in reversed(range(lowest, len(moments))):
            moments[exponent] += negated * moments[exponent - 1]
    return [moment.tightened() for moment in moments]
