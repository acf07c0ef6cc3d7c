"""The factors L·D·Lᵀ of a symmetric matrix, in fixed point or modulo a prime.

L is lower triangular with ones on its diagonal, and D is the diagonal of pivots. They are made a row at a time: for the
part v of a new row that is left of the diagonal, solve L·w = v. The new row of L is then l = w/D, and its pivot is its
diagonal entry less w·l. So for

    2 1
    1 3        w = 1,   l = 1/2,   and the second pivot is 3 - 1/2.

The two kinds of arithmetic differ only in how a product is reduced, and in how a pivot is inverted.
"""

from operator import mul

from regress.solver import Dependent, leading_zeros

PRIME = 0x2B7E151628AED2A6ABF71A1  # It starts with the digits of e, so that no data have reason to be its multiples.


class Stalled(Exception):
    """A pivot is too small to divide by."""

    def __init__(self, pivot: int) -> None:
        self.pivot = pivot


class Factors:
    """Each row of L is kept less its leading zeros, so a diagonal block, as a category's is, costs nothing."""

    def __init__(self) -> None:
        self._starts: list[int] = []  # each row's number of leading zeros
        self._rows: list[list[int]] = []
        self._reciprocals: list[int] = []  # of the pivots

    def reduce(self, product: int) -> int:
        """Return a product of two numbers, or a sum of such products, as a number."""
        raise NotImplementedError

    def invert(self, pivot: int) -> int:
        """Return the pivot's reciprocal, or raise Stalled."""
        raise NotImplementedError

    def is_negligible(self, share: int) -> bool:
        """Whether this entry of a solution counts as zero."""
        raise NotImplementedError

    def extend(self, row: list[int]) -> None:
        """Add a row of the matrix, up to its diagonal. If that stalls, the factors stay as they were."""
        eliminated = self.forward(row[:-1])
        multipliers = self.divide(eliminated)
        pivot = row[-1] - self.reduce(sum(map(mul, eliminated, multipliers)))
        self._reciprocals.append(self.invert(pivot))
        start = leading_zeros(multipliers)
        self._starts.append(start)
        self._rows.append(multipliers[start:])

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
        return [self.reduce(value * reciprocal) if value else 0 for value, reciprocal in zip(vector, self._reciprocals)]

    def solve(self, vector: list[int]) -> list[int]:
        """Return z, where L·D·Lᵀ·z = vector."""
        solution = self.divide(self.forward(vector))
        owed = [0] * len(vector)  # what the later entries take from each, not yet reduced
        for k in reversed(range(len(solution))):
            solution[k] -= self.reduce(owed[k])
            value = solution[k]
            start = self._starts[k]
            owed[start:k] = [total + value * multiplier for total, multiplier in zip(owed[start:k], self._rows[k])]
        return solution


class FixedPoint(Factors):
    """An integer n stands for n / 2**bits. So do the least pivot to divide by, and the greatest negligible share."""

    def __init__(self, bits: int, least_pivot: int, negligible_share: int = 0) -> None:
        super().__init__()
        self._bits = bits
        self._least_pivot = least_pivot
        self._negligible_share = negligible_share

    def reduce(self, product: int) -> int:
        return product >> self._bits

    def invert(self, pivot: int) -> int:
        if pivot < self._least_pivot:
            raise Stalled(pivot)
        return (1 << (2 * self._bits)) // pivot

    def is_negligible(self, share: int) -> bool:
        return abs(share) <= self._negligible_share


class Modular(Factors):
    """Residues tell nothing of a number's size. But they are short and never rounded, so they show what is zero."""

    def reduce(self, product: int) -> int:
        return product % PRIME

    def invert(self, pivot: int) -> int:
        if pivot % PRIME == 0:
            raise Stalled(0)
        return pow(pivot, -1, PRIME)

    def is_negligible(self, share: int) -> bool:
        return share % PRIME == 0


def independent(factors: Factors, lower: list[list[int]], optional: set[int]) -> list[int]:
    """Factor the rows in turn, and return those that are kept.

    A row that is a combination of those before it is left out if it is optional, and otherwise raises Dependent.
    """
    kept: list[int] = []
    for k, row in enumerate(lower):
        if len(kept) < k:
            row = [row[j] for j in [*kept, k]]
        try:
            factors.extend(row)
        except Stalled:
            if k in optional:
                continue
            shares = factors.solve(row[:-1])
            raise Dependent(k, [j for j, share in zip(kept, shares) if not factors.is_negligible(share)]) from None
        kept.append(k)
    return kept


def residues(lower: list[list[int]]) -> list[list[int]]:
    return [[value % PRIME for value in row] for row in lower]


def root_bits(square: int) -> int:
    """Return the shift of a row and a column that brings their positive diagonal entry into [1/4, 1)."""
    return (square.bit_length() + 1) // 2


def fixed(lower: list[list[int]], shifts: list[int], bits: int) -> list[list[int]]:
    """Return the matrix in fixed point, with row and column i divided by 2**shifts[i]."""
    return [
        [(value << bits) >> (row_shift + shift) if value else 0 for value, shift in zip(row, shifts)]
        for row, row_shift in zip(lower, shifts)
    ]
