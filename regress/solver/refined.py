"""Elimination at a working precision, corrected against the exact residual until every rounding is certain.

Exact elimination takes about the fifth power of the number of terms, and this the third. No precision can show that a
pivot or a coefficient is exactly zero, or exactly on a tie, so those questions are put modulo a large prime.

The bound. Let A be M scaled to a diagonal in [1/4, 1), let it have k rows, and let u = 2**-bits. We factor A - sI.
Each entry of it is cut by less than u, and each sum of products once more. A factor l = w/d is off by less than
(|w| + 1)u, from the reciprocal and the product, and |w| < 1 as w² < d·d' while the pivots are positive. Taking the
computed w and d as given, the exact L·D·Lᵀ with L = w/d is therefore A - sI + E, with no entry of E above (2k + 2)u, so
|E| < k(2k + 2)u. If every pivot is positive then so is that product, and the least eigenvalue of A is above s - |E|.
With s at least 2|E|, |A⁻¹| < 2/s. The residual r is exact, so no entry of the solution is out by over k·max|r|·2/s.
The probe below only chooses a precision at which the corrections will shrink quickly.
"""

import decimal
import math
from fractions import Fraction
from functools import cached_property
from operator import mul

from regress.core.errors import Damaged
from regress.solver.factors import PRIME, Factors, FixedPoint, Modular, Stalled, fixed, independent, residues

CERTAIN_BITS = 480  # so that 100 digits are nearly always far from a tie
_USUAL_BITS = 120  # which gives the inverse its 30 digits
_FIRST_CONDITION = 40  # bits
_ENOUGH_BITS = 400  # beyond the precision, so that 100 digits are nearly always settled at the first look


class Refined:
    """With `certain`, each quadratic is proved good to CERTAIN_BITS, for the price of a second elimination."""

    is_exact = False

    def __init__(self, lower: list[list[int]], *, certain: bool = False) -> None:
        self._lower = lower
        self._shifts = [(row[-1].bit_length() + 1) // 2 for row in lower]
        self._least_shift = (4 * len(lower) * (len(lower) + 1)).bit_length()  # s, as a power of two times u
        self._spare = CERTAIN_BITS + 2 if certain else _USUAL_BITS  # by which the least eigenvalue is to exceed that
        condition, last = _FIRST_CONDITION, Fraction(0)
        while True:
            self._spare = max(self._spare, condition // 4)  # each correction gains so much, and must make up for that
            self._bits = condition + self._spare + self._least_shift
            try:
                self._factors = self._factor(self._least_shift, condition)
                self._proved_shift = self._least_shift + self._spare * certain
                if certain:  # the factors are of A to within 2s, which is then 2**-CERTAIN_BITS of its least eigenvalue
                    self._factor(self._proved_shift, None)
                break
            except Stalled as stall:
                _ = self._modular  # raises if no precision would do
                if abs((pivot := Fraction(stall.pivot, 1 << self._bits)) - last) < -last / 2:
                    raise Damaged from None  # the same negative pivot at two precisions is not rounding
                condition, last = 2 * condition + 100, pivot
        self.is_well_conditioned = condition == _FIRST_CONDITION

    def _factor(self, shift: int, condition: int | None) -> Factors:
        factors = FixedPoint(self._bits, 1 if condition is None else 1 << self._bits - condition)
        for row in fixed(self._lower, self._shifts, self._bits):
            row[-1] -= 1 << shift
            factors.extend(row)
        if condition is not None:  # pivots can look sound when the matrix is not
            probe = [pow(3, 100 + i, PRIME) - PRIME // 2 for i in range(len(self._lower))]
            if max(map(abs, factors.solve(probe))) > PRIME << condition:
                raise Stalled(0)
        return factors

    @cached_property
    def _modular(self) -> Factors:
        independent(factors := Modular(), residues(self._lower), set())
        return factors

    def solve(self, right: list[int], units: list[int], divisor: int, bits: int = 0) -> list[Fraction]:
        size, top, gain = len(right), max(self._shifts), self._spare - 20
        matrix = [row + [below[i] for below in self._lower[i + 1 :]] for i, row in enumerate(self._lower)]
        matrix = [[value << (top - shift) for value, shift in zip(row, self._shifts)] for row in matrix]
        # Throughout, z[j] is near scaled[j] / 2**(done + shifts[j]), and the residual is exact, times 2**(done + top).
        scaled, residual, done = [0] * size, [value << top for value in right], 0
        settled: dict[int, Fraction] = {}
        remainders: list[int] = []
        while len(settled) < size:
            done += gain
            residual = [value << gain for value in residual]
            step = self._factors.solve([value >> (top + shift) for value, shift in zip(residual, self._shifts)])
            scaled = [(value << gain) + more for value, more in zip(scaled, step)]
            residual = [value - sum(map(mul, row, step)) for value, row in zip(residual, matrix)]
            if done < self._bits - self._proved_shift + _ENOUGH_BITS and any(residual):
                continue
            worst = max(-(-abs(value) >> (top + shift)) for value, shift in zip(residual, self._shifts))
            error = worst * size << (self._bits - self._proved_shift + 1)
            for j in set(range(size)) - set(settled):
                unit = Fraction(units[j], divisor << (done + self._shifts[j]))
                edge = _edge_between((scaled[j] - error) * unit, (scaled[j] + error) * unit) if error else None
                if edge is not None:
                    remainders = remainders or self._modular.solve([value % PRIME for value in right])
                    if (remainders[j] * units[j] * edge.denominator - edge.numerator * divisor) % PRIME == 0:
                        settled[j] = edge
                elif error << bits <= abs(scaled[j]):
                    settled[j] = scaled[j] * unit
        return [settled[j] for j in range(size)]

    def _scaled(self, vector: list[int]) -> tuple[list[int], int]:
        """For A rather than M, and times a power of two that leaves it longer than the precision twice over."""
        largest = max((value.bit_length() - shift for value, shift in zip(vector, self._shifts) if value), default=0)
        up = 2 * self._bits - self._spare + max(0, -largest)
        return [value and (value << up) >> shift for value, shift in zip(vector, self._shifts)], up

    def estimate(self, right: list[int]) -> list[Fraction]:
        scaled, up = self._scaled(right)
        return [Fraction(value, 1 << up + shift) for value, shift in zip(self._factors.solve(scaled), self._shifts)]

    def _increments(self, vector: list[int]) -> tuple[list[int], int]:
        scaled, up = self._scaled(vector)
        left = self._factors.forward(scaled)
        return list(map(mul, left, self._factors.divide(left))), 1 << 2 * up

    def quadratic(self, vector: list[int]) -> Fraction:
        numerators, denominator = self._increments(vector)
        return Fraction(sum(numerators), denominator)

    def increments(self, vector: list[int]) -> list[Fraction]:
        numerators, denominator = self._increments(vector)
        return [Fraction(each, denominator) for each in numerators]

    def equals(self, vector: list[int], value: int) -> bool:
        left = self._modular.forward([each % PRIME for each in vector])
        return (sum(map(mul, left, self._modular.divide(left))) - value) % PRIME == 0


def _edge_between(low: Fraction, high: Fraction) -> Fraction | None:
    """A number in this range at which some rounding could change: 0, or one of 101 digits or of 54 bits."""
    if low <= 0 <= high:
        return Fraction(0)
    digits = Fraction(decimal.Context(101, decimal.ROUND_CEILING).divide(low.numerator, low.denominator))
    grain = Fraction(2) ** (low.numerator.bit_length() - low.denominator.bit_length() - 56)
    edge = min(digits, math.ceil(low / grain) * grain)
    return edge if edge <= high else None


def is_near_a_tie(value: Fraction) -> bool:
    """Whether an error in its 120th digit could change how this rounds, to a double or to 100 digits or fewer."""
    size = abs(value)
    if not size or (edge := _edge_between(size - size / 10**120, size + size / 10**120)) is None:
        return False
    digits = decimal.Context(102).divide(edge.numerator, edge.denominator).normalize(decimal.Context(102))
    odd = edge.numerator // (edge.numerator & -edge.numerator)
    is_binary_tie = edge.denominator.bit_count() == 1 and (odd.bit_length() == 54 or size < 2.0**-1022)
    return is_binary_tie or (Fraction(digits) == edge and digits.as_tuple().digits[-1] == 5)
