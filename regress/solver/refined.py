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
from collections.abc import Iterator
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import NamedTuple

from regress.core.decimals import context
from regress.core.errors import Damaged
from regress.solver.factors import PRIME, Factors, FixedPoint, Modular, Stalled, fixed, independent, residues, root_bits

CERTAIN_BITS = 480  # so that 100 digits are nearly always far from a tie
_USUAL_BITS = 120  # which gives the inverse its 30 digits
_FIRST_CONDITION = 40  # bits
_ENOUGH_BITS = 400  # beyond the precision, so that 100 digits are nearly always settled at the first look
_GAIN_MARGIN = 20  # bits, by which a correction is trusted less than the factors would allow

# A tie has one more digit, or one more bit, than the roundings that it lies between.
_TIE_DIGITS = 101
_TIE_BITS = 54
_DOUBTFUL_DIGIT = 120
_LEAST_NORMAL_DOUBLE = 2.0**-1022


class _Approximation(NamedTuple):
    """A solution whose entry j is within `error` of `scaled[j]`, both over 2**(bits + shifts[j])."""

    scaled: list[int]
    error: int
    bits: int


class Refined:
    """A `System`. With `certain`, each quadratic is proved good to CERTAIN_BITS, for the price of a second elimination.

    The precision has three parts: the bits that the matrix's condition costs, spare bits, which are what is left for
    the results, and those of s.
    """

    is_exact = False

    def __init__(self, lower: list[list[int]], *, certain: bool = False) -> None:
        self._lower = lower
        self._shifts = [root_bits(row[-1]) for row in lower]  # which scale M to A
        self._least_shift = (4 * len(lower) * (len(lower) + 1)).bit_length()  # s, as a power of two times u
        condition = _FIRST_CONDITION
        last_pivot = Fraction(0)
        while True:
            try:
                self._eliminate(condition, certain)
                break
            except Stalled as stall:
                self._refuse_dependence()
                pivot = Fraction(stall.pivot, 1 << self._bits)
                if last_pivot < 0 and abs(pivot - last_pivot) < abs(last_pivot) / 2:
                    raise Damaged from None  # The same negative pivot at two precisions is not from rounding.
                last_pivot = pivot
                condition = 2 * condition + 100
        self.is_well_conditioned = condition == _FIRST_CONDITION

    def _eliminate(self, condition: int, certain: bool) -> None:
        """Factor at a precision for a condition of so many bits, or raise Stalled if the matrix is worse than that."""
        # Each correction gains about the spare bits, and a few of them must make up for the condition.
        self._spare = max(CERTAIN_BITS + 2 if certain else _USUAL_BITS, condition // 4)
        self._bits = condition + self._spare + self._least_shift
        self._factors = self._factor(self._least_shift, least_pivot=1 << (self._bits - condition))
        self._proved_shift = self._least_shift

        # Pivots can look sound when the matrix is not, but an arbitrary vector's solution is then large.
        probe = [pow(3, 100 + i, PRIME) - PRIME // 2 for i in range(len(self._lower))]
        if max(map(abs, self._factors.solve(probe))) > PRIME << condition:
            raise Stalled(0)

        if certain:
            # The factors are of A to within 2s. This proves that to be 2**-CERTAIN_BITS of its least eigenvalue.
            self._proved_shift += self._spare
            self._factor(self._proved_shift, least_pivot=1)

    def _factor(self, shift: int, least_pivot: int) -> Factors:
        """Return the factors of A - sI, where s is u times 2**shift."""
        factors = FixedPoint(self._bits, least_pivot)
        for row in fixed(self._lower, self._shifts, self._bits):
            row[-1] -= 1 << shift
            factors.extend(row)
        return factors

    @cached_property
    def _modular(self) -> Factors:
        factors = Modular()
        independent(factors, residues(self._lower), optional=set())
        return factors

    def _refuse_dependence(self) -> None:
        """Raise Dependent if no precision would do, as factoring modulo the prime does."""
        _ = self._modular

    def solve(self, right: list[int], units: list[int], divisor: int, bits: int = 0) -> list[Fraction]:
        """An entry is settled when its range holds no edge of a rounding, or when it proves to be that edge."""
        settled: dict[int, Fraction] = {}
        modular_solution: list[int] = []
        approximations = self._approximations(right)
        while len(settled) < len(right):
            scaled, error, scaled_bits = next(approximations)
            for j in set(range(len(right))) - set(settled):
                unit = Fraction(units[j], divisor << (scaled_bits + self._shifts[j]))
                edge = _edge_between((scaled[j] - error) * unit, (scaled[j] + error) * unit) if error else None
                if edge is None:
                    if error << bits <= abs(scaled[j]):
                        settled[j] = scaled[j] * unit
                    continue
                if not modular_solution:
                    modular_solution = self._modular.solve([value % PRIME for value in right])
                if (modular_solution[j] * units[j] * edge.denominator - edge.numerator * divisor) % PRIME == 0:
                    settled[j] = edge
        return [settled[j] for j in range(len(right))]

    def _approximations(self, right: list[int]) -> Iterator[_Approximation]:
        """Yield ever better solutions, from the first that is likely to be good enough."""
        top = max(self._shifts)
        matrix = self._square_matrix(top)
        gain = self._spare - _GAIN_MARGIN
        inverse_bits = self._bits - self._proved_shift + 1  # |A⁻¹| < 2/s
        enough = self._bits - self._proved_shift + _ENOUGH_BITS
        # Throughout, z[j] is near scaled[j] / 2**(done + shifts[j]), and the residual is exact, times 2**(done + top).
        done = 0
        scaled = [0] * len(right)
        residual = [value << top for value in right]
        while True:
            done += gain
            residual = [value << gain for value in residual]
            step = self._factors.solve([value >> (top + shift) for value, shift in zip(residual, self._shifts)])
            scaled = [(value << gain) + correction for value, correction in zip(scaled, step)]
            residual = [value - sum(map(mul, row, step)) for value, row in zip(residual, matrix)]
            if done >= enough or not any(residual):
                worst = max(_shifted_up(abs(value), top + shift) for value, shift in zip(residual, self._shifts))
                yield _Approximation(scaled, (worst * len(right)) << inverse_bits, done)

    def _square_matrix(self, top: int) -> list[list[int]]:
        """Return all of M, with column j times 2**(top - shifts[j])."""
        rows = (row + [below[i] for below in self._lower[i + 1 :]] for i, row in enumerate(self._lower))
        return [[value << (top - shift) for value, shift in zip(row, self._shifts)] for row in rows]

    def _scaled(self, vector: list[int]) -> tuple[list[int], int]:
        """Return the vector for A rather than M, lengthened far beyond the precision; and by how many bits."""
        largest = max((value.bit_length() - shift for value, shift in zip(vector, self._shifts) if value), default=0)
        bits = 2 * self._bits - self._spare + max(0, -largest)
        return [(value << bits) >> shift if value else 0 for value, shift in zip(vector, self._shifts)], bits

    def estimate(self, right: list[int]) -> list[Fraction]:
        scaled, bits = self._scaled(right)
        solution = self._factors.solve(scaled)
        return [Fraction(value, 1 << (bits + shift)) for value, shift in zip(solution, self._shifts)]

    def quadratic(self, vector: list[int]) -> Fraction:
        scaled, bits = self._scaled(vector)
        return Fraction(sum(_increments(self._factors, scaled)), 1 << (2 * bits))

    def increments(self, vector: list[int]) -> list[Fraction]:
        scaled, bits = self._scaled(vector)
        return [Fraction(increment, 1 << (2 * bits)) for increment in _increments(self._factors, scaled)]

    def equals(self, vector: list[int], value: int) -> bool:
        quadratic = sum(_increments(self._modular, [entry % PRIME for entry in vector]))
        return (quadratic - value) % PRIME == 0


def _increments(factors: Factors, vector: list[int]) -> list[int]:
    """Return each w²/d, where L·w = vector. They add up to the quadratic."""
    eliminated = factors.forward(vector)
    return list(map(mul, eliminated, factors.divide(eliminated)))


def _shifted_up(value: int, shift: int) -> int:
    """Return value / 2**shift, rounded up."""
    return -(-value >> shift)


def _edge_between(low: Fraction, high: Fraction) -> Fraction | None:
    """Return a number in this range at which some rounding could change: 0, or one as short as a tie."""
    if low <= 0 <= high:
        return Fraction(0)
    next_decimal = Fraction(context(_TIE_DIGITS, decimal.ROUND_CEILING).divide(low.numerator, low.denominator))
    exponent = low.numerator.bit_length() - low.denominator.bit_length()  # to within one
    grain = Fraction(2) ** (exponent - _TIE_BITS - 2)
    edge = min(next_decimal, math.ceil(low / grain) * grain)
    return edge if edge <= high else None


def is_near_a_tie(value: Fraction) -> bool:
    """Whether an error in its 120th digit could change how this rounds, to a double or to 100 digits or fewer.

    >>> is_near_a_tie(Fraction(1, 8)), is_near_a_tie(Fraction(1, 3))
    (True, False)
    """
    size = abs(value)
    if not size:
        return False
    doubt = size / 10**_DOUBTFUL_DIGIT
    edge = _edge_between(size - doubt, size + doubt)
    return edge is not None and (_may_be_binary_tie(edge) or _is_decimal_tie(edge))


def _may_be_binary_tie(edge: Fraction) -> bool:
    if edge.denominator.bit_count() != 1:
        return False
    lowest_bit = edge.numerator & -edge.numerator
    is_subnormal = edge <= _LEAST_NORMAL_DOUBLE  # Such doubles have fewer bits, so a shorter number may be a tie.
    return is_subnormal or (edge.numerator // lowest_bit).bit_length() == _TIE_BITS


def _is_decimal_tie(edge: Fraction) -> bool:
    arithmetic = context(_TIE_DIGITS + 1)
    written = arithmetic.divide(edge.numerator, edge.denominator).normalize(arithmetic)
    return Fraction(written) == edge and written.as_tuple().digits[-1] == 5
