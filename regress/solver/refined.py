"""Elimination at a working precision, corrected against the exact residual until every rounding is certain.

Exact elimination takes about the fifth power of the number of terms, and this the third. No precision can show that a
pivot or a coefficient is exactly zero, or exactly on a tie, so those questions are put modulo a large prime.
"""

import decimal
import math
from collections.abc import Callable
from fractions import Fraction
from functools import cached_property, partial
from operator import mul

from regress.solver import Dependent, Impossible

_PRIME = 0x2B7E151628AED2A6ABF71A1
_FIRST_PRECISION = 180
_SPARE_BITS = 120  # the precision exceeds the condition number by this much, which gives the inverse its 30 digits
_STEP_BITS = 100  # gained by one correction
_ENOUGH_BITS = 400  # beyond the precision, so that 100 digits are nearly always settled at the first look


class _Stalled(Exception):
    def __init__(self, pivot: Fraction) -> None:
        self.pivot = pivot


class _Factors:
    """L·D·Lᵀ, in an arithmetic where `reduce` follows each product and `invert` gives a pivot's reciprocal."""

    def __init__(self, reduce: Callable[[int], int], invert: Callable[[int], int]) -> None:
        self._reduce = reduce
        self._invert = invert
        self._rows: list[list[int]] = []
        self._columns: list[list[int]] = []
        self.reciprocals: list[int] = []

    def extend(self, row: list[int]) -> None:
        left = self.forward(row[:-1])
        factors = self.divide(left)
        self.reciprocals.append(self._invert(row[-1] - self._reduce(sum(map(mul, left, factors)))))
        self._rows.append(factors)
        for column, factor in zip(self._columns, factors):
            column.append(factor)
        self._columns.append([])

    def forward(self, vector: list[int]) -> list[int]:
        zeros = next((i for i, value in enumerate(vector) if value), len(vector))
        left: list[int] = []
        for value, row in zip(vector[zeros:], self._rows[zeros:]):
            left.append(value - self._reduce(sum(map(mul, left, row[zeros:] if zeros else row))))
        return [0] * zeros + left

    def divide(self, left: list[int]) -> list[int]:
        return list(map(self._reduce, map(mul, left, self.reciprocals)))

    def solve(self, vector: list[int]) -> list[int]:
        solution: list[int] = []
        for value, column in zip(reversed(self.divide(self.forward(vector))), reversed(self._columns)):
            solution.append(value - self._reduce(sum(map(mul, solution, reversed(column)))))
        return solution[::-1]


class Refined:
    def __init__(self, lower: list[list[int]]) -> None:
        self._lower = lower
        # Dividing row and column i by 2**shifts[i] brings the diagonal near 1, where fixed point suits it.
        self._shifts = [(row[-1].bit_length() + 1) // 2 for row in lower]
        self._bits, last = _FIRST_PRECISION, Fraction(0)
        while True:
            try:
                self._factors = self._factor(self._bits)
                self.is_tame = self._bits == _FIRST_PRECISION
                return
            except _Stalled as stall:
                _ = self._modular  # raises if no precision would do
                if abs(stall.pivot - last) < -last / 2:
                    raise Impossible from None  # the same negative pivot at two precisions is not rounding
                self._bits, last = 2 * self._bits, stall.pivot

    def _factor(self, bits: int) -> _Factors:
        factors = _Factors(bits.__rrshift__, partial(_reciprocal, bits))
        for row, own in zip(self._lower, self._shifts):
            factors.extend([(value << bits) >> (own + shift) for value, shift in zip(row, self._shifts)])
        # Pivots can look sound when the matrix is not. How much it magnifies an arbitrary vector shows that too.
        probe = [pow(3, 100 + i, _PRIME) - _PRIME // 2 for i in range(len(self._lower))]
        if max(map(abs, factors.solve(probe))) > _PRIME << (bits - _SPARE_BITS):
            raise _Stalled(Fraction(0))
        return factors

    @cached_property
    def _modular(self) -> _Factors:
        factors = _Factors(_PRIME.__rmod__, partial(pow, exp=-1, mod=_PRIME))
        for k, row in enumerate(self._lower):
            row = [value % _PRIME for value in row]
            try:
                factors.extend(row)
            except ValueError:  # the pivot has no inverse, so it is zero
                raise Dependent(k, [j for j, share in enumerate(factors.solve(row[:-1])) if share % _PRIME]) from None
        return factors

    def solve(self, right: list[int], units: list[int], divisor: int) -> list[Fraction]:
        size, top = len(right), max(self._shifts)
        matrix = [row + [below[i] for below in self._lower[i + 1 :]] for i, row in enumerate(self._lower)]
        # Throughout, z[j] is near scaled[j] / 2**(bits + shifts[j]), and the residual is exact, times 2**(bits + top).
        scaled, residual, bits = [0] * size, [value << top for value in right], 0
        settled: dict[int, Fraction] = {}
        residues: list[int] = []
        while len(settled) < size:
            bits += _STEP_BITS
            residual = [value << _STEP_BITS for value in residual]
            step = self._factors.solve([value >> (top + shift) for value, shift in zip(residual, self._shifts)])
            scaled = [(value << _STEP_BITS) + more for value, more in zip(scaled, step)]
            step = [more << (top - shift) for more, shift in zip(step, self._shifts)]
            residual = [value - sum(map(mul, row, step)) for value, row in zip(residual, matrix)]
            if bits < self._bits + _ENOUGH_BITS and any(residual):
                continue
            worst = max(-(-abs(value) >> (top + shift)) for value, shift in zip(residual, self._shifts))
            error = worst * size << (self._bits - _STEP_BITS)  # the residual, times a bound on the inverse
            for j in set(range(size)) - set(settled):
                unit = Fraction(units[j], divisor << (bits + self._shifts[j]))
                edge = _edge_between((scaled[j] - error) * unit, (scaled[j] + error) * unit) if error else None
                if edge is None:
                    settled[j] = scaled[j] * unit
                    continue
                residues = residues or self._modular.solve([value % _PRIME for value in right])
                if (residues[j] * units[j] * edge.denominator - edge.numerator * divisor) % _PRIME == 0:
                    settled[j] = edge
        return [settled[j] for j in range(size)]

    def quadratic(self, vector: list[int]) -> Fraction:
        largest = max((value.bit_length() - shift for value, shift in zip(vector, self._shifts) if value), default=0)
        up = self._bits + max(0, -largest)
        left = self._factors.forward([(value << up) >> shift for value, shift in zip(vector, self._shifts)])
        return Fraction(sum(map(mul, left, self._factors.divide(left))), 1 << 2 * up)


def _reciprocal(bits: int, pivot: int) -> int:
    if pivot < 1 << _SPARE_BITS:
        raise _Stalled(Fraction(pivot, 1 << bits))
    return (1 << 2 * bits) // pivot


def _edge_between(low: Fraction, high: Fraction) -> Fraction | None:
    """A number in this range at which some rounding could change: 0, or one of 101 digits or of 54 bits."""
    if low <= 0 <= high:
        return Fraction(0)
    digits = Fraction(decimal.Context(101, decimal.ROUND_CEILING).divide(low.numerator, low.denominator))
    grain = Fraction(2) ** (low.numerator.bit_length() - low.denominator.bit_length() - 56)
    edge = min(digits, math.ceil(low / grain) * grain)
    return edge if edge <= high else None
