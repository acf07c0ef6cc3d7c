"""Solutions of a large, well-conditioned system, by corrections in doubles against the exact residual.

`solver.refined` needs only two things of its factors to settle a solution: corrections that shrink the residual, and a
bound on |A⁻¹|. Doubles can give both, and what is settled depends on the true solution alone.

The bound. Let A have k rows and no diagonal entry above 1, and let u = 2**-53. Rounding A - sI to doubles moves an
entry by less than 3u. If Cholesky's method then runs to its end, in whatever order it adds, its factor is the exact one
of a matrix whose entries differ by less than about (k + 1)u more (Higham, Accuracy and Stability of Numerical
Algorithms, theorem 10.3). So A - sI + E is positive, where |E| < k(k + 4)u. With s more than twice that, |A⁻¹| < 2/s.
"""

from collections.abc import Iterator
from operator import mul

import numpy as np

from regress.core.matmul import matmul
from regress.core.ndarrays import Floats
from regress.fast.factors import LongMatrix
from regress.solver.factors import Approximation, error_bound

INVERSE_BITS = 29  # 2/s is two to this power.
_MOST_ROWS = 2000  # with which s is still eight times the bound on E
_LONGEST_ENTRY = 1000  # bits, so that a double holds it and nothing that matters underflows
_MOST_BITS = 400_000_000  # in the whole matrix, whose digits take half a byte for each
_STEP_BITS = 47  # in a correction, which so has three digits
_LEAST_GAIN = 4  # bits


def well_conditioned(lower: list[list[int]], shifts: list[int]) -> Floats | None:
    """Return A, which is the matrix with row and column i over 2**shifts[i], if its inverse is proved to be small."""
    if not 0 < len(lower) <= _MOST_ROWS:
        return None
    matrix = np.zeros((len(lower), len(lower)))
    cuts = [max(0, shift - _LONGEST_ENTRY // 2) for shift in shifts]
    try:
        for i, row in enumerate(lower):
            matrix[i, : i + 1] = [value >> (cuts[i] + cut) for value, cut in zip(row, cuts)] if any(cuts) else row
    except OverflowError:  # Only damaged sums have a product that is so much larger than both squares.
        return None
    exponents = np.subtract(cuts, shifts)
    with np.errstate(all="ignore"):
        matrix = np.ldexp(matrix, exponents[:, None] + exponents)
    matrix += np.tril(matrix, -1).T
    if np.abs(matrix).max() > 1:
        return None
    try:
        np.linalg.cholesky(matrix - np.eye(len(lower)) * 2.0 ** (1 - INVERSE_BITS))
    except np.linalg.LinAlgError:
        return None
    return np.asarray(matrix, float)


class _PlainMatrix:
    """Stands for a symmetric LongMatrix whose digits would take too much memory."""

    def __init__(self, lower: list[list[int]]) -> None:
        self._rows = [row + [below[i] for below in lower[i + 1 :]] for i, row in enumerate(lower)]

    def times(self, vector: list[int], rows: slice) -> list[int]:
        return [sum(map(mul, row, vector)) for row in self._rows[rows]]


class Corrector:
    """The inverse of A in doubles, and the exact matrix."""

    def __init__(self, lower: list[list[int]], shifts: list[int], scaled: Floats) -> None:
        self._shifts = shifts
        self._inverse = np.linalg.inv(scaled).astype(float, copy=False)
        has_room = 2 * max(shifts) * len(lower) ** 2 <= _MOST_BITS
        self._matrix = LongMatrix.symmetric(lower) if has_room else _PlainMatrix(lower)

    @staticmethod
    def of(lower: list[list[int]], shifts: list[int]) -> "Corrector | None":
        """None unless the matrix is well conditioned."""
        scaled = well_conditioned(lower, shifts)
        return None if scaled is None else Corrector(lower, shifts, scaled)

    def approximations(self, right: list[int], enough: int) -> Iterator[Approximation]:
        """Yield ever better solutions, from the first with `enough` bits, for as long as the corrections gain."""
        top = max(self._shifts)
        rows = slice(0, len(right))
        # Throughout, z[j] is near scaled[j] / 2**(done + shifts[j]), and the residual is exact, times 2**(done + top).
        done = 0
        scaled = [0] * len(right)
        residual = [value << top for value in right]
        last_error = None
        while any(residual):
            step, exponent = self._correction(residual, top)
            gain = max(0, -exponent)
            done += gain
            step = [value << max(0, exponent) for value in step]
            scaled = [(value << gain) + correction for value, correction in zip(scaled, step)]
            change = self._matrix.times([value << (top - shift) for value, shift in zip(step, self._shifts)], rows)
            residual = [(value << gain) - part for value, part in zip(residual, change)]
            error = error_bound(residual, self._shifts, INVERSE_BITS)
            if last_error and error << _LEAST_GAIN > last_error << gain:
                return
            last_error = error
            if error << enough <= max(map(abs, scaled)):
                yield Approximation(scaled, error, done)

    def _correction(self, residual: list[int], top: int) -> tuple[list[int], int]:
        """Return the solution for a residual, as short integers that are to be multiplied by two to some power."""
        size = max(value.bit_length() - shift for value, shift in zip(residual, self._shifts) if value)
        below_one = [(value << top) / (1 << (size + top + shift)) for value, shift in zip(residual, self._shifts)]
        solution = matmul(self._inverse, np.array(below_one))
        _, length = np.frexp(np.abs(solution).max())
        step = np.ldexp(solution, _STEP_BITS - length).astype(np.int64)
        return step.tolist(), size - top + int(length) - _STEP_BITS
