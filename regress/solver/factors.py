"""The factors L·D·Lᵀ of a symmetric matrix, in fixed point or modulo a prime.

L is lower triangular with ones on its diagonal, and D is the diagonal of pivots. They are made a row at a time: for the
part v of a new row that is left of the diagonal, solve L·w = v. The new row of L is then l = w/D, and its pivot is its
diagonal entry less w·l. So for

    2 1
    1 3        w = 1,   l = 1/2,   and the second pivot is 3 - 1/2.

The two kinds of arithmetic differ only in how a product is reduced, and in how a pivot is inverted.
"""

import sys
from collections.abc import Iterator
from operator import mul
from typing import NamedTuple

from regress.core.switch import repays
from regress.core.tolerances import EXPLAINED_BITS
from regress.solver import Dependent, leading_zeros

PRIME = 0x2B7E151628AED2A6ABF71A1  # It starts with the digits of e, so that no data have reason to be its multiples.

_USUAL_LOSS_BITS = 48
_GUARD_BITS = 22
_LEAST_SHARE_BITS = 60  # A message does not name a term that has less than such a share in a dependent one.

# BLAS repays from so many products, if NumPy is loaded and if it is not; and from so many products in each sum.
_PRODUCTS_TO_USE_NUMPY = 50_000
_PRODUCTS_TO_LOAD_NUMPY = 1_000_000
_PRODUCTS_IN_A_SUM = 16
_MOST_BITS_IN_NUMPY = 640_000_000  # in a matrix, whose digits take half a byte for each


class Stalled(Exception):
    """A pivot is too small to divide by."""

    def __init__(self, pivot: int) -> None:
        self.pivot = pivot


class Stall(NamedTuple):
    row: int
    pivot: int


class Approximation(NamedTuple):
    """A solution whose entry j is within `error` of `scaled[j]`, both over 2**(bits + shifts[j])."""

    scaled: list[int]
    error: int
    bits: int


class Factors:
    """Each row of L is kept less its leading zeros, so a diagonal block, as a category's is, costs nothing."""

    def __init__(self, bits: int) -> None:
        self._bits = bits  # about the length of a number
        self._starts: list[int] = []  # each row's number of leading zeros
        self._rows: list[list[int]] = []
        self._reciprocals: list[int] = []  # of the pivots

    def reduce(self, product: int) -> int:
        """Return a product of two numbers, or a sum of such products, as a number."""
        raise NotImplementedError

    def reduce_all(self, products: list[int]) -> list[int]:
        """Reduce each, without the cost of a call for each."""
        raise NotImplementedError

    def invert(self, pivot: int) -> int:
        """Return the pivot's reciprocal, or raise Stalled."""
        raise NotImplementedError

    def is_negligible(self, share: int) -> bool:
        """Whether this entry of a solution counts as zero."""
        raise NotImplementedError

    def extend_all(self, lower: list[list[int]]) -> Iterator[Stall]:
        """Factor a matrix row by row. A row that stalls is yielded, and if the caller goes on, it is left out."""
        if self._repays_numpy(_products_to_factor(lower), sums=len(lower) ** 2 // 2):
            from regress.fast.factors import extend_all

            yield from extend_all(self, lower)
            return
        kept: list[int] = []
        for k, row in enumerate(lower):
            try:
                self._extend(row if len(kept) == k else [row[j] for j in [*kept, k]])
                kept.append(k)
            except Stalled as stalled:
                yield Stall(k, stalled.pivot)

    def _repays_numpy(self, products: int, sums: int) -> bool:
        return sums * self._bits < _MOST_BITS_IN_NUMPY and repays(products, _fixed_cost() + _PRODUCTS_IN_A_SUM * sums)

    def _extend(self, row: list[int]) -> None:
        """Add a row of the matrix, up to its diagonal. If that stalls, the factors stay as they were."""
        eliminated = self.forward(row[:-1])
        multipliers = self.divide(eliminated)
        pivot = row[-1] - self.reduce(sum(map(mul, eliminated, multipliers)))
        self.append(multipliers, self.invert(pivot))

    def append(self, multipliers: list[int], reciprocal: int) -> None:
        """Add a row of L, and the reciprocal of its pivot."""
        start = leading_zeros(multipliers)
        self._starts.append(start)
        self._rows.append(multipliers[start:])
        self._reciprocals.append(reciprocal)

    @property
    def reciprocals(self) -> list[int]:
        """Those of the pivots."""
        return self._reciprocals

    def row(self, k: int) -> list[int]:
        """Return a row of L, up to its diagonal."""
        return [0] * self._starts[k] + self._rows[k]

    def forward(self, vector: list[int]) -> list[int]:
        """Return w, where L·w = vector."""
        zeros = leading_zeros(vector)
        solved: list[int] = []  # w from its place `zeros` on
        for value, start, row in zip(vector[zeros:], self._starts[zeros:], self._rows[zeros:]):
            if row:
                # Whichever of the two starts sooner is cut, so that they line up.
                known = solved[start - zeros :] if start > zeros else solved
                multipliers = row[zeros - start :] if zeros > start else row
                value -= self.reduce(sum(map(mul, known, multipliers)))
            solved.append(value)
        return [0] * zeros + solved

    def divide(self, vector: list[int]) -> list[int]:
        """Return each entry over its pivot."""
        return self.reduce_all(list(map(mul, vector, self._reciprocals)))

    def backward(self, vector: list[int]) -> list[int]:
        """Return z, where Lᵀ·z = vector."""
        solution = list(vector)
        owed = [0] * len(vector)  # what the later entries take from each, not yet reduced
        for k in reversed(range(len(solution))):
            if owed[k]:
                solution[k] -= self.reduce(owed[k])
            if row := self._rows[k]:
                value = solution[k]
                start = self._starts[k]
                owed[start:k] = [total + value * multiplier for total, multiplier in zip(owed[start:k], row)]
        return solution

    def solve(self, vector: list[int]) -> list[int]:
        """Return z, where L·D·Lᵀ·z = vector."""
        return self.backward(self.divide(self.forward(vector)))

    def forward_all(self, vectors: list[list[int]]) -> list[list[int]]:
        if self._repays_numpy_for(vectors):
            from regress.fast.factors import forward_all

            return forward_all(self, vectors)
        return list(map(self.forward, vectors))

    def solve_all(self, vectors: list[list[int]]) -> list[list[int]]:
        divided = list(map(self.divide, self.forward_all(vectors)))
        if self._repays_numpy_for(vectors):
            from regress.fast.factors import backward_all

            return backward_all(self, divided)
        return list(map(self.backward, divided))

    def _repays_numpy_for(self, vectors: list[list[int]]) -> bool:
        """Each vector must also repay its share of cutting L into digits."""
        entries = sum(map(len, self._rows))
        return bool(vectors and self._rows) and self._repays_numpy(
            len(vectors) * entries, len(vectors) * len(self._rows) + entries
        )


class FixedPoint(Factors):
    """An integer n stands for n / 2**bits. So do the least pivot to divide by, and the greatest negligible share."""

    def __init__(self, bits: int, least_pivot: int, negligible_share: int = 0) -> None:
        super().__init__(bits)
        self._least_pivot = least_pivot
        self._negligible_share = negligible_share

    def reduce(self, product: int) -> int:
        return product >> self._bits

    def reduce_all(self, products: list[int]) -> list[int]:
        bits = self._bits
        return [product >> bits for product in products]

    def invert(self, pivot: int) -> int:
        if pivot < self._least_pivot:
            raise Stalled(pivot)
        return (1 << (2 * self._bits)) // pivot

    def is_negligible(self, share: int) -> bool:
        return abs(share) <= self._negligible_share

    def bits_lost(self) -> int:
        """Return about how many bits the least pivot is below 1."""
        return max(self._reciprocals, default=0).bit_length() - self._bits


class Modular(Factors):
    """Residues tell nothing of a number's size. But they are short and never rounded, so they show what is zero."""

    def __init__(self) -> None:
        super().__init__(PRIME.bit_length())

    def reduce(self, product: int) -> int:
        return product % PRIME

    def reduce_all(self, products: list[int]) -> list[int]:
        return [product % PRIME for product in products]

    def invert(self, pivot: int) -> int:
        if pivot % PRIME == 0:
            raise Stalled(0)
        return pow(pivot, -1, PRIME)

    def is_negligible(self, share: int) -> bool:
        return share % PRIME == 0


def _products_to_factor(lower: list[list[int]]) -> int:
    return sum((len(row) - leading_zeros(row)) ** 2 for row in lower) // 2


def _fixed_cost() -> int:
    return _PRODUCTS_TO_USE_NUMPY if "numpy" in sys.modules else _PRODUCTS_TO_LOAD_NUMPY


def doubles_repay(lower: list[list[int]]) -> bool:
    """Whether it is worth trying to do without a matrix's factors, by way of `fast.corrections`."""
    return repays(_products_to_factor(lower), _fixed_cost())


def independent(factors: Factors, lower: list[list[int]], optional: set[int]) -> list[int]:
    """Factor the rows in turn, and return those that are kept.

    A row that is a combination of those before it is left out if it is optional, and otherwise raises Dependent.
    """
    left_out: set[int] = set()
    for k, _ in factors.extend_all(lower):
        if k not in optional:
            kept = [j for j in range(k) if j not in left_out]
            shares = factors.solve([lower[k][j] for j in kept])
            raise Dependent(k, [j for j, share in zip(kept, shares) if not factors.is_negligible(share)])
        left_out.add(k)
    return [k for k in range(len(lower)) if k not in left_out]


def unexplained(lower: list[list[int]], squares: list[int], optional: set[int]) -> list[int]:
    """As `independent`, for rounded sums: a row is a combination if next to nothing is left of its raw sum of squares.

    Each row is scaled by that sum, so its pivot is the share that is left. An error grows as the pivots before it
    shrink, so a short precision is trusted only if none of those that it kept was small.
    """
    shifts = [root_bits(square) for square in squares]
    if doubles_repay(lower):
        from regress.fast.corrections import well_conditioned

        if well_conditioned(lower, shifts) is not None:
            return list(range(len(lower)))

    def at_precision(bits: int) -> tuple[FixedPoint, list[list[int]]]:
        arithmetic = FixedPoint(bits, 1 << (bits - EXPLAINED_BITS), 1 << (bits - _LEAST_SHARE_BITS))
        return arithmetic, fixed(lower, shifts, bits)

    short, matrix = at_precision(EXPLAINED_BITS + _USUAL_LOSS_BITS + _GUARD_BITS)
    try:
        kept = independent(short, matrix, optional)
        if short.bits_lost() <= _USUAL_LOSS_BITS:
            return kept
    except Dependent:
        if short.bits_lost() <= _USUAL_LOSS_BITS:
            raise
    return independent(*at_precision(3 * EXPLAINED_BITS), optional)


def residues(lower: list[list[int]]) -> list[list[int]]:
    return [[value % PRIME for value in row] for row in lower]


def root_bits(square: int) -> int:
    """Return the shift of a row and a column that brings their positive diagonal entry into [1/4, 1)."""
    return (square.bit_length() + 1) // 2


def error_bound(residual: list[int], shifts: list[int], inverse_bits: int) -> int:
    """Return k·max|r|·|A⁻¹|, rounded up, from a residual of M that is times two to the greatest shift."""
    top = max(shifts)
    worst = max(-(-abs(value) >> (top + shift)) for value, shift in zip(residual, shifts))
    return (worst * len(residual)) << inverse_bits


def fixed(lower: list[list[int]], shifts: list[int], bits: int) -> list[list[int]]:
    """Return the matrix in fixed point, with row and column i divided by 2**shifts[i]."""
    return [
        [(value << bits) >> (row_shift + shift) if value else 0 for value, shift in zip(row, shifts)]
        for row, row_shift in zip(lower, shifts)
    ]
