"""The factors of a large matrix, and solutions for many vectors at once, with the sums of products made by BLAS.

`solver.factors` takes one row at a time, and each of its steps is an exact sum of products that is then reduced. Here
one step is taken for all the rows together, which makes it a matrix times a vector. The sums are exact here too, so
every number is the same, to the last bit.
"""

from collections.abc import Iterator

import numpy as np

from regress.core.matmul import matmul
from regress.core.ndarrays import Floats, Ints
from regress.solver import leading_zeros
from regress.solver.factors import Factors, Stall, Stalled

_DIGIT_BITS = 16  # A double holds a sum of 2**21 products of such digits exactly.
_DIGITS_IN_A_WORD = 4
_BIAS = 1 << 62  # Added to a sum of products of digits, it makes that positive.


class LongMatrix:
    """A matrix of long integers, cut into digits, that is filled a column at a time.

    >>> matrix = LongMatrix(rows=2, columns=2)
    >>> matrix.append([1, -(10**20)])
    >>> matrix.append([2, 3])
    >>> matrix.times([10, -1], slice(0, 2))
    [8, -1000000000000000000003]
    """

    def __init__(self, rows: int, columns: int) -> None:
        self._digits = np.zeros((columns, rows, 1))
        self._filled = 0

    @staticmethod
    def symmetric(lower: list[list[int]]) -> "LongMatrix":
        matrix = LongMatrix(len(lower), len(lower))
        matrix._widen(max(max(map(int.bit_length, row)) for row in lower) // _DIGIT_BITS + 1)
        for k, row in enumerate(lower):
            matrix.append(row)
            matrix._digits[:k, k] = matrix._digits[k, :k]
        return matrix

    def _widen(self, width: int) -> None:
        """Make room for so many digits in each number."""
        columns, rows, present = self._digits.shape
        if width > present:
            wider = np.zeros((columns, rows, width))
            wider[: self._filled, :, :present] = self._digits[: self._filled]
            self._digits = wider

    def append(self, column: list[int], first_row: int = 0) -> None:
        """Add a column, which is zero outside the rows that are given."""
        digits = _digits_of(column)
        self._widen(digits.shape[1])
        self._digits[self._filled, first_row : first_row + len(column), : digits.shape[1]] = digits
        self._filled += 1

    def times(self, vector: list[int], rows: slice) -> list[int]:
        """Return the product of these rows with a vector. Any entries that the vector lacks at its end are zero."""
        count = rows.stop - rows.start
        zeros = leading_zeros(vector)
        if zeros == len(vector) or not count:
            return [0] * count
        width = self._digits.shape[2]
        matrix = self._digits[zeros : len(vector), rows].reshape(-1, count * width)
        products = matmul(_digits_of(vector[zeros:]).T, matrix).astype(np.int64)
        # As in long multiplication, the products with each further digit of the vector count one place higher.
        words = (len(products) + width) // _DIGITS_IN_A_WORD + 2
        places = np.zeros((count, words * _DIGITS_IN_A_WORD), np.int64)
        for place, of_digit in enumerate(products):
            places[:, place : place + width] += of_digit.reshape(count, width)
        return _numbers_of(places)


def _digits_of(numbers: list[int]) -> Floats:
    """Return a row of digits for each number, lowest first. The last has the sign."""
    width = max(map(int.bit_length, numbers), default=0) // _DIGIT_BITS + 1
    written = b"".join([number.to_bytes(2 * width, "little", signed=True) for number in numbers])
    digits = np.frombuffer(written, "<u2").reshape(-1, width).astype(float)
    digits[:, -1] = np.frombuffer(written, "<i2")[width - 1 :: width]
    return digits


def _numbers_of(places: Ints) -> list[int]:
    """Return the number that each row spells, where a place may hold far more than a digit. The last word's are 0.

    Every fourth place starts where the 64 bits of the one before end. So the whole array is the sum of four long
    integers, and adding those does all the carrying. The empty word keeps one row's carries out of the next.
    """
    biases = np.full(places.shape[1], _BIAS)
    biases[-_DIGITS_IN_A_WORD:] = 0
    biased = np.vstack([biases, places + biases]).astype("<i8", copy=False).ravel()
    total = sum(
        int.from_bytes(biased[first::_DIGITS_IN_A_WORD].tobytes(), "little") << (_DIGIT_BITS * first)
        for first in range(_DIGITS_IN_A_WORD)
    )
    written = np.frombuffer(total.to_bytes(2 * len(biased), "little"), f"V{2 * len(biases)}")
    bias, *numbers = [int.from_bytes(row, "little") for row in written.tolist()]
    return [number - bias for number in numbers]


def extend_all(factors: Factors, lower: list[list[int]]) -> Iterator[Stall]:
    """As `Factors.extend_all`, a column at a time."""
    size = len(lower)
    eliminated = LongMatrix(size, size)  # the w of every row
    multipliers: list[list[int]] = [[] for _ in lower]  # each row of L, so far
    for k in range(size):
        known = factors.reduce_all(eliminated.times(multipliers[k], slice(k, size)))
        pivot, *column = [row[k] - total for row, total in zip(lower[k:], known)]
        try:
            reciprocal = factors.invert(pivot)
        except Stalled:
            yield Stall(k, pivot)
            continue
        factors.append(multipliers[k], reciprocal)
        eliminated.append(column, k + 1)
        for row, multiplier in zip(multipliers[k + 1 :], factors.reduce_all([value * reciprocal for value in column])):
            row.append(multiplier)


def forward_all(factors: Factors, vectors: list[list[int]]) -> list[list[int]]:
    """As `Factors.forward` for each vector. It is quickest if those with the fewest leading zeros come first."""
    size = len(vectors[0])
    starts = [leading_zeros(vector) for vector in vectors]
    begun = np.zeros(size + 1, np.int64)  # At each entry, all the vectors after so many are still zero.
    np.maximum.at(begun, starts, np.arange(1, len(vectors) + 1))
    solved = LongMatrix(len(vectors), size)
    columns = []
    for k, count in enumerate(np.maximum.accumulate(begun[:size]).tolist()):
        known = factors.reduce_all(solved.times(factors.row(k), slice(0, count)))
        column = [vector[k] - total for vector, total in zip(vectors, known)]
        solved.append(column)
        columns.append(column + [0] * (len(vectors) - count))
    return [list(vector) for vector in zip(*columns)]


def backward_all(factors: Factors, vectors: list[list[int]]) -> list[list[int]]:
    """As `Factors.backward` for each vector."""
    size = len(vectors[0])
    rows = [factors.row(k) for k in range(size)]
    solved = LongMatrix(len(vectors), size)  # from the last entry back
    columns = []
    for k in reversed(range(size)):
        below_pivot = [row[k] for row in reversed(rows[k + 1 :])]
        known = factors.reduce_all(solved.times(below_pivot, slice(0, len(vectors))))
        columns.append([vector[k] - total for vector, total in zip(vectors, known)])
        solved.append(columns[-1])
    return [list(vector) for vector in zip(*reversed(columns))]
