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

A solution is a function of the true one alone, however it was approached: an entry is either exact, or the middle of
the short step of a binary grid that holds it. So it is the same if the corrections come from `fast.corrections`.
"""

import decimal
import math
from collections.abc import Container, Iterator
from fractions import Fraction
from functools import cached_property
from operator import mul
from typing import TYPE_CHECKING, NamedTuple

from regress.core.column import Column
from regress.core.decimals import context
from regress.core.errors import Damaged
from regress.solver import unit_vector
from regress.solver.factors import (
    PRIME,
    Approximation,
    Factors,
    FixedPoint,
    Modular,
    Stalled,
    doubles_repay,
    error_bound,
    fixed,
    independent,
    residues,
    root_bits,
)

if TYPE_CHECKING:
    from regress.fast.corrections import Corrector

CERTAIN_BITS = 480  # so that 100 digits are nearly always far from a tie
_USUAL_BITS = 120  # which gives the inverse its 30 digits
_FIRST_CONDITION = 40  # bits
_LEAST_GRID_BITS = 400  # in an entry of a solution, so that 100 digits of what follows from it are nearly always right
_FIRST_LOOK_BITS = 30  # beyond the grid, so that most solutions are settled at the first look
_CHANCE_BITS = 20
_VECTORS_AT_ONCE = 256
_GAIN_MARGIN = 20  # bits, by which a correction is trusted less than the factors would allow

# A tie has one more digit, or one more bit, than the roundings that it lies between.
_TIE_DIGITS = 101
_TIE_BITS = 54
_DOUBTFUL_DIGIT = 120
_LEAST_NORMAL_DOUBLE = 2.0**-1022


class _Elimination(NamedTuple):
    """The factors of A - sI. Their precision has three parts: the condition's bits, the spare bits, and those of s."""

    factors: Factors
    bits: int  # the precision
    spare: int  # those that are left for the results
    inverse_bits: int  # |A⁻¹| is proved to be less than two to this power.
    is_well_conditioned: bool


class Refined:
    """A `System`. With `certain`, a second elimination proves each quadratic good to CERTAIN_BITS."""

    is_exact = False

    def __init__(self, lower: list[list[int]], *, certain: bool = False) -> None:
        self._lower = lower
        self._certain = certain
        self._shifts = [root_bits(row[-1]) for row in lower]  # which scale M to A
        self._inverse_diagonal: dict[int, Fraction] = {}
        self._inverse_columns: dict[int, Column] = {}
        self._corrector: Corrector | None = None
        if doubles_repay(lower):
            from regress.fast import corrections

            self._corrector = corrections.Corrector.of(lower, self._shifts)
            if not self._corrector:  # This shows a dependence much sooner than a stall at the working precision.
                self._refuse_dependence()
        self.is_well_conditioned = bool(self._corrector) or self._elimination.is_well_conditioned

    @cached_property
    def _elimination(self) -> _Elimination:
        """The first, at rising precisions, that does not stall."""
        condition = _FIRST_CONDITION
        last_pivot = Fraction(0)
        while True:
            # Each correction gains about the spare bits, and a few of them must make up for the condition.
            spare = max(CERTAIN_BITS + 2 if self._certain else _USUAL_BITS, condition // 4)
            try:
                return self._eliminate(condition, spare)
            except Stalled as stall:
                self._refuse_dependence()
                pivot = Fraction(stall.pivot, 1 << (condition + spare + self._least_shift))
                if last_pivot < 0 and abs(pivot - last_pivot) < abs(last_pivot) / 2:
                    raise Damaged from None  # The same negative pivot at two precisions is not from rounding.
                last_pivot = pivot
                condition = 2 * condition + 100

    @property
    def _least_shift(self) -> int:
        """The least s that the bound allows, as a power of two times u."""
        return (4 * len(self._lower) * (len(self._lower) + 1)).bit_length()

    def _eliminate(self, condition: int, spare: int) -> _Elimination:
        """Factor at a precision for a condition of so many bits, or raise Stalled if the matrix is worse than that."""
        shift = self._least_shift
        bits = condition + spare + shift
        factors = self._factor(bits, shift, least_pivot=1 << (bits - condition))

        # Pivots can look sound when the matrix is not, but an arbitrary vector's solution is then large.
        probe = [pow(3, 100 + i, PRIME) - PRIME // 2 for i in range(len(self._lower))]
        if max(map(abs, factors.solve(probe))) > PRIME << condition:
            raise Stalled(0)

        if self._certain:
            # The factors are of A to within 2s. This proves that to be 2**-CERTAIN_BITS of its least eigenvalue.
            shift += spare
            self._factor(bits, shift, least_pivot=1)
        return _Elimination(factors, bits, spare, bits - shift + 1, condition == _FIRST_CONDITION)

    def _factor(self, bits: int, shift: int, least_pivot: int) -> Factors:
        """Return the factors of A - sI, where s is u times 2**shift."""
        factors = FixedPoint(bits, least_pivot)
        lower = fixed(self._lower, self._shifts, bits)
        for row in lower:
            row[-1] -= 1 << shift
        if stall := next(factors.extend_all(lower), None):
            raise Stalled(stall.pivot)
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
        """An entry is settled when its range holds no edge of a rounding or of the grid, or it proves to be one."""
        grid_bits = max(bits, _LEAST_GRID_BITS)
        settled: dict[int, Fraction] = {}
        modular_solution: list[int] = []
        approximations = self._approximations(right, grid_bits + _FIRST_LOOK_BITS)
        while len(settled) < len(right):
            scaled, error, scaled_bits = next(approximations)
            for j in set(range(len(right))) - set(settled):
                unit = Fraction(units[j], divisor << (scaled_bits + self._shifts[j]))
                value, is_edge = _representative((scaled[j] - error) * unit, (scaled[j] + error) * unit, grid_bits)
                if is_edge and error:
                    if value and error << (grid_bits + _CHANCE_BITS) > abs(scaled[j]):
                        continue  # So wide a range may hold an edge by chance, and to narrow it is cheaper than to ask.
                    modular_solution = modular_solution or self._modular.solve([entry % PRIME for entry in right])
                    if (modular_solution[j] * units[j] * value.denominator - value.numerator * divisor) % PRIME:
                        continue
                settled[j] = value
        return [settled[j] for j in range(len(right))]

    def _approximations(self, right: list[int], enough: int) -> Iterator[Approximation]:
        """Yield ever better solutions, from the first whose largest entry is good to `enough` bits."""
        if not any(right):
            yield Approximation(right, 0, 0)
        if self._corrector:
            yield from self._corrector.approximations(right, enough)
        factors, _, spare, inverse_bits, _ = self._elimination
        top = max(self._shifts)
        matrix = self._square_matrix(top)
        gain = spare - _GAIN_MARGIN
        # Throughout, z[j] is near scaled[j] / 2**(done + shifts[j]), and the residual is exact, times 2**(done + top).
        done = 0
        scaled = [0] * len(right)
        residual = [value << top for value in right]
        while True:
            done += gain
            residual = [value << gain for value in residual]
            step = factors.solve([value >> (top + shift) for value, shift in zip(residual, self._shifts)])
            scaled = [(value << gain) + correction for value, correction in zip(scaled, step)]
            residual = [value - sum(map(mul, row, step)) for value, row in zip(residual, matrix)]
            error = error_bound(residual, self._shifts, inverse_bits)
            if error << enough <= max(map(abs, scaled)):
                yield Approximation(scaled, error, done)

    def _square_matrix(self, top: int) -> list[list[int]]:
        """Return all of M, with column j times 2**(top - shifts[j])."""
        rows = (row + [below[i] for below in self._lower[i + 1 :]] for i, row in enumerate(self._lower))
        return [[value << (top - shift) for value, shift in zip(row, self._shifts)] for row in rows]

    def _scaled(self, vector: list[int]) -> tuple[list[int], int]:
        """Return the vector for A rather than M, lengthened far beyond the precision; and by how many bits."""
        largest = max((value.bit_length() - shift for value, shift in zip(vector, self._shifts) if value), default=0)
        bits = 2 * self._elimination.bits - self._elimination.spare + max(0, -largest)
        return [(value << bits) >> shift if value else 0 for value, shift in zip(vector, self._shifts)], bits

    def _units(self, first: int, known: Container[int]) -> dict[int, list[int]]:
        """Return the unit vectors from a row on, less those that are known.

        A caller that wants one will want the later ones too, and many vectors are solved much sooner together.
        """
        size = len(self._lower)
        return {row: unit_vector(row, size) for row in range(first, size) if row not in known}

    def inverse_diagonal(self, row: int) -> Fraction:
        if row not in self._inverse_diagonal:
            factors = self._elimination.factors
            units = self._units(row, self._inverse_diagonal)
            vectors, lengthenings = zip(*map(self._scaled, units.values()))
            for later, eliminated, bits in zip(units, factors.forward_all(list(vectors)), lengthenings):
                self._inverse_diagonal[later] = Fraction(sum(_increments(factors, eliminated)), 1 << (2 * bits))
        return self._inverse_diagonal[row]

    def inverse_column(self, row: int) -> Column:
        if row not in self._inverse_columns:
            units = self._units(row, self._inverse_columns)
            self._inverse_columns.update(zip(units, self.estimates(list(units.values()))))
        return self._inverse_columns[row]

    def estimates(self, rights: list[list[int]]) -> list[Column]:
        top = max(self._shifts)
        columns = []
        for start in range(0, len(rights), _VECTORS_AT_ONCE):
            vectors, lengthenings = zip(*map(self._scaled, rights[start : start + _VECTORS_AT_ONCE]))
            for solution, bits in zip(self._elimination.factors.solve_all(list(vectors)), lengthenings):
                numerators = [value << (top - shift) for value, shift in zip(solution, self._shifts)]
                columns.append(Column(numerators, 1 << (bits + top)))
        return columns

    def quadratic(self, vector: list[int]) -> Fraction:
        factors = self._elimination.factors
        scaled, bits = self._scaled(vector)
        return Fraction(sum(_increments(factors, factors.forward(scaled))), 1 << (2 * bits))

    def increments(self, vector: list[int]) -> list[Fraction]:
        """Those that are small enough to be the precision's noise are 0 if they are so modulo the prime."""
        factors = self._elimination.factors
        scaled, bits = self._scaled(vector)
        increments = _increments(factors, factors.forward(scaled))
        noise = sum(increments) >> _USUAL_BITS
        if any(0 < increment <= noise for increment in increments):
            eliminated = self._modular.forward([entry % PRIME for entry in vector])
            increments = [increment if entry % PRIME else 0 for increment, entry in zip(increments, eliminated)]
        return [Fraction(increment, 1 << (2 * bits)) for increment in increments]

    def equals(self, vector: list[int], value: int) -> bool:
        quadratic = sum(_increments(self._modular, self._modular.forward([entry % PRIME for entry in vector])))
        return (quadratic - value) % PRIME == 0


def _increments(factors: Factors, eliminated: list[int]) -> list[int]:
    """Return each w²/d, where L·w is some vector. They add up to its quadratic."""
    return list(map(mul, eliminated, factors.divide(eliminated)))


def _representative(low: Fraction, high: Fraction, bits: int) -> tuple[Fraction, bool]:
    """Return an edge in this range and True; or else a number that stands for all of the range, and False.

    That number is the middle of their step of a grid of so many bits, unless it would round differently from them.
    Then it is on the first finer grid on which it would not.

    >>> value, is_edge = _representative(Fraction(1, 3), Fraction(1, 3), 400)
    >>> abs(3 * value - 1) < 2**-400, is_edge
    (True, False)
    """
    if (edge := _edge_between(low, high)) is not None:
        return edge, True
    while True:
        step = Fraction(2) ** (_exponent(low) - bits)
        above = math.ceil(low / step) * step
        if above <= high:
            return above, True
        middle = above - step / 2
        if _edge_between(min(low, middle), max(high, middle)) is None:
            return middle, False
        bits *= 2


def _exponent(value: Fraction) -> int:
    """Return the binary logarithm of its size, rounded down."""
    exponent = value.numerator.bit_length() - value.denominator.bit_length()
    return exponent if abs(value) >= Fraction(2) ** exponent else exponent - 1


def _edge_between(low: Fraction, high: Fraction) -> Fraction | None:
    """Return a number in this range at which some rounding could change: 0, or one as short as a tie."""
    if low <= 0 <= high:
        return Fraction(0)
    next_decimal = Fraction(context(_TIE_DIGITS, decimal.ROUND_CEILING).divide(low.numerator, low.denominator))
    grain = Fraction(2) ** (_exponent(low) - _TIE_BITS - 2)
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
