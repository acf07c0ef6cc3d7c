"""L·D·Lᵀ of a symmetric matrix, in fixed point or modulo a prime."""

from operator import mul

from regress.solver import Dependent

PRIME = 0x2B7E151628AED2A6ABF71A1


class Stalled(Exception):
    def __init__(self, pivot: int) -> None:
        self.pivot = pivot


class Factors:
    """Each row of L is kept less its leading zeros, so a diagonal block, as a category's is, costs nothing."""

    def __init__(self) -> None:
        self._starts: list[int] = []
        self._rows: list[list[int]] = []
        self._reciprocals: list[int] = []

    def reduce(self, product: int) -> int:
        raise NotImplementedError

    def invert(self, pivot: int) -> int:
        """Raises Stalled if it is too small."""
        raise NotImplementedError

    def extend(self, row: list[int]) -> None:
        left = self.forward(row[:-1])
        factors = self.divide(left)
        self._reciprocals.append(self.invert(row[-1] - self.reduce(sum(map(mul, left, factors)))))
        self._starts.append(_zeros(factors))
        self._rows.append(factors[self._starts[-1] :])

    def forward(self, vector: list[int]) -> list[int]:
        zeros = _zeros(vector)
        left: list[int] = []
        for value, start, row in zip(vector[zeros:], self._starts[zeros:], self._rows[zeros:]):
            if row:
                ours, theirs = (
                    left[start - zeros :] if start > zeros else left,
                    row[zeros - start :] if zeros > start else row,
                )
                value -= self.reduce(sum(map(mul, ours, theirs)))
            left.append(value)
        return [0] * zeros + left

    def divide(self, left: list[int]) -> list[int]:
        return [value and self.reduce(value * reciprocal) for value, reciprocal in zip(left, self._reciprocals)]

    def solve(self, vector: list[int]) -> list[int]:
        solution, taken = self.divide(self.forward(vector)), [0] * len(vector)
        for k in reversed(range(len(solution))):
            value = solution[k] = solution[k] - self.reduce(taken[k])
            start = self._starts[k]
            taken[start:k] = [total + value * factor for total, factor in zip(taken[start:k], self._rows[k])]
        return solution


def _zeros(vector: list[int]) -> int:
    return vector.index(first) if (first := next(filter(None, vector), 0)) else len(vector)


class FixedPoint(Factors):
    def __init__(self, bits: int, least_pivot: int) -> None:
        super().__init__()
        self._bits = bits
        self._least_pivot = least_pivot

    def reduce(self, product: int) -> int:
        return product >> self._bits

    def invert(self, pivot: int) -> int:
        if pivot < self._least_pivot:
            raise Stalled(pivot)
        return (1 << 2 * self._bits) // pivot


class Modular(Factors):
    def reduce(self, product: int) -> int:
        return product % PRIME

    def invert(self, pivot: int) -> int:
        if not pivot % PRIME:
            raise Stalled(0)
        return pow(pivot, -1, PRIME)


def independent(factors: Factors, lower: list[list[int]], optional: set[int], least_share: int = 0) -> list[int]:
    """Factor the rows in turn, less any optional one that is a combination of those before it. Returns those kept."""
    kept: list[int] = []
    for k, whole in enumerate(lower):
        row = whole if len(kept) == k else [*map(whole.__getitem__, kept), whole[-1]]
        try:
            factors.extend(row)
            kept.append(k)
        except Stalled:
            if k not in optional:
                shares = factors.solve(row[:-1])
                are_real = (abs(share) > least_share if least_share else share % PRIME for share in shares)
                raise Dependent(k, [j for j, is_real in zip(kept, are_real) if is_real]) from None
    return kept


def residues(lower: list[list[int]]) -> list[list[int]]:
    return [[value % PRIME for value in row] for row in lower]


def fixed(lower: list[list[int]], shifts: list[int], bits: int) -> list[list[int]]:
    """With row and column i divided by 2**shifts[i]."""
    return [
        [value and (value << bits) >> (own + shift) for value, shift in zip(row, shifts)]
        for row, own in zip(lower, shifts)
    ]
