"""The triangle of sums of products for rows of Limbs, by BLAS.

Each term is a sum of parts times powers of 2**BITS, so the sum of term i times term j is made of the sums of each part
of i times each part of j. Those are the entries of one product of matrices: with a row for every part of every term,
it is that matrix times its transpose. If x has the parts x0 and x1, and B is 2**BITS:

    Σx·x  =  Σx0·x0  +  (Σx0·x1 + Σx1·x0)·B  +  Σx1·x1·B²

Doubles hold integers exactly up to 2**53, so BLAS's product is exact, in whatever order it adds, over a run of rows
short enough to stay below that. The runs are added as integers, in a slot for each pair of terms and power of B. Only
at the end are the slots put together as Python integers.

With only a few parts, the matrices are too small to repay BLAS, and the products are summed as integers.
"""

import functools
import math
from collections.abc import Iterator
from itertools import accumulate, groupby

import numpy as np

from regress.core.limbs import BITS, Limbs
from regress.core.matmul import matmul
from regress.core.ndarrays import BigInts, Floats, Ints
from regress.core.switch import repays
from regress.sums.triangle import Sums, triangle_size

_LOW_BITS = 32
_ROOM = (1 << 62) - (1 << _LOW_BITS)  # the most that a slot may gain between its carries
_EXACT_IN_DOUBLES = 1 << 53
_LONGEST_RUN = 512  # rows, which stay in the cache
_RUN_MULTIPLE = 8  # rows, which fill a vector register
_ENTRIES_AT_ONCE = 1 << 16  # in the runs' products, before they are added up
_BAND = 256  # parts. The product is made in bands of its rows, which spares most of what is above the diagonal.
_WIDE = 24  # parts
_FEW = 5  # parts that vary, whose products are summed sooner one by one than by BLAS
_LONG = 4096  # rows, which repay a call for each of those products

PartCounts = tuple[int, ...]  # for each term


class ProductSums:
    """Slot `pair * places + k` holds the products that count 2**(BITS * k) times in a pair's sum.

    A slot's value is `high * 2**_LOW_BITS + low`. One more slot, the last, takes the products that nothing needs.
    """

    def __init__(self) -> None:
        self._scales: list[int] = []  # of the terms, then of the weights
        self._places = 0
        self._count = 0
        self._low = np.zeros(0, np.int64)
        self._high = np.zeros(0, np.int64)

    def add(self, terms: list[Limbs], weights: Limbs | None) -> list[Sums]:
        """Add rows. If they need finer scales or more places than those before, start afresh and return those sums."""
        scales = [term.scale for term in terms] + [weights.scale if weights else 1]
        if self._scales:
            scales = list(map(math.lcm, scales, self._scales))
        right = [term.over(scale).narrow() for term, scale in zip(terms, scales)]
        left = right
        if weights:
            weights = weights.over(scales[-1]).narrow()
            left = [(term * weights).narrow() for term in right]

        places = max(self._places, max(_part_counts(left)) + max(_part_counts(right)) - 1)
        earlier = []
        if (scales, places) != (self._scales, self._places):
            earlier = self.drain()
            self._start(scales, places)
        self._count += int(np.count_nonzero(weights.signs())) if weights else terms[0].length
        self._add_products(left, right)
        return earlier

    def _start(self, scales: list[int], places: int) -> None:
        self._scales = scales
        self._places = places
        self._count = 0
        self._low, self._high = np.zeros((2, triangle_size(len(scales) - 1) * places + 1), np.int64)

    def _add_products(self, left: list[Limbs], right: list[Limbs]) -> None:
        """Add the rows in as few equal steps as leave room in the slots, and carry after each."""
        length = left[0].length
        left_counts, right_counts = _part_counts(left), _part_counts(right)
        product_bound = max(1, max(term.bound for term in left) * max(term.bound for term in right))
        load = product_bound * max(right_counts)  # the most that one row adds to a slot
        step = _ceiling(length, _ceiling(length * load, _ROOM))
        for start in range(0, length, step):
            rows = slice(start, min(start + step, length))
            for band, products in _products_of_parts(left, right, rows, product_bound):
                slots = _slots(left_counts, right_counts, self._places, band)
                np.add.at(self._low, slots.ravel(), products.ravel())
            self._high += self._low >> _LOW_BITS
            self._low &= (1 << _LOW_BITS) - 1

    def drain(self) -> list[Sums]:
        """Return the sums that the slots hold, if any rows have been added."""
        if not self._places:
            return []
        totals: BigInts = np.zeros(triangle_size(len(self._scales) - 1), object)
        for place in reversed(range(self._places)):
            slots = slice(place, -1, self._places)
            totals = (
                (totals << BITS) + self._low[slots].astype(object) + (self._high[slots].astype(object) << _LOW_BITS)
            )
        *scales, unit = self._scales
        return [Sums(self._count, unit, tuple(scales), totals.tolist())]


def _ceiling(above: int, below: int) -> int:
    return -(-above // below)


def _part_counts(terms: list[Limbs]) -> PartCounts:
    return tuple(len(term.parts) for term in terms)


@functools.lru_cache(4)
def _slots(left: PartCounts, right: PartCounts, places: int, band: range) -> Ints:
    """Return the slot for each product in a band. Part a of term i, times part b of term j, counts at place a + b."""
    spare_slot = triangle_size(len(left)) * places
    left = left[band.start : band.stop]
    right = right[: band.stop]
    i = np.repeat(band, left)[:, None]
    j = np.repeat(range(band.stop), right)
    a = np.concatenate([np.arange(count) for count in left])[:, None]
    b = np.concatenate([np.arange(count) for count in right])
    pair = i * (i + 1) // 2 + j
    slots: Ints = np.where(i >= j, pair * places + a + b, spare_slot)
    return slots


def _products_of_parts(
    left: list[Limbs], right: list[Limbs], rows: slice, product_bound: int
) -> Iterator[tuple[range, Ints]]:
    """Yield each band of left terms, and the sums of their parts times those of the right terms up to its end."""
    if sum(part.ndim for term in left for part in term.parts) <= _FEW and repays(rows.stop - rows.start, _LONG):
        yield range(len(left)), _one_by_one(left, right, rows)
        return
    longest_exact = _EXACT_IN_DOUBLES // product_bound // _RUN_MULTIPLE * _RUN_MULTIPLE
    run = min(longest_exact, _LONGEST_RUN, rows.stop - rows.start)
    right_runs = _runs(right, rows, run)
    left_runs = right_runs if left is right else _runs(left, rows, run)
    left_starts = [0, *accumulate(_part_counts(left))]  # each term's first part
    right_starts = [0, *accumulate(_part_counts(right))]
    for _, members in groupby(range(len(left)), lambda term: left_starts[term] // _BAND):
        terms = list(members)
        band = range(terms[0], terms[-1] + 1)
        width = right_starts[band.stop]
        # Given a matrix and its own transpose, NumPy calls a routine that does half the work but suits only wide ones.
        # One more row, which is then left out, keeps it from that.
        padded_width = width if width >= _WIDE else width + 1
        band_runs = left_runs[:, left_starts[band.start] : left_starts[band.stop]]
        total = _sum_over_runs(band_runs, right_runs[:, :padded_width].transpose(0, 2, 1))
        yield band, total[:, :width]


def _one_by_one(left: list[Limbs], right: list[Limbs], rows: slice) -> Ints:
    """Return the same sums in one band, worked out in integers. Those that no slot needs may be left at 0."""
    left_parts = [(i, part) for i, term in enumerate(left) for part in term.parts]
    right_parts = [(j, part) for j, term in enumerate(right) for part in term.parts]
    total = np.zeros((len(left_parts), len(right_parts)), np.int64)
    for a, (i, x) in enumerate(left_parts):
        for b, (j, y) in enumerate(right_parts):
            if left is right and b <= a:
                total[a, b] = total[b, a] = _dot(x, y, rows)
            elif left is not right and j <= i:
                total[a, b] = _dot(x, y, rows)
    return total


def _dot(x: Ints, y: Ints, rows: slice) -> int:
    """Return the sum of two parts' products over these rows. Either part may be a scalar."""
    if x.ndim and y.ndim:
        return int(np.einsum("i,i", x[rows], y[rows]))
    varying, constant = (x, y) if x.ndim else (y, x)
    total = int(varying[rows].sum()) if varying.ndim else int(varying) * (rows.stop - rows.start)
    return total * int(constant)


def _sum_over_runs(left: Floats, right: Floats) -> Ints:
    """Return the sum of each run's product of matrices."""
    shape = left.shape[1], right.shape[2]
    step = max(1, _ENTRIES_AT_ONCE // math.prod(shape))
    total = np.zeros(shape, np.int64)
    for start in range(0, len(left), step):
        runs = slice(start, start + step)
        total += matmul(left[runs], right[runs]).astype(np.int64).sum(axis=0)
    return total


def _runs(terms: list[Limbs], rows: slice, run: int) -> Floats:
    """Return the terms' parts and one more of zeros, as doubles: by run, then by part, then by row within the run."""
    parts = [part for term in terms for part in term.parts]
    length = rows.stop - rows.start
    matrix = np.empty((len(parts) + 1, _ceiling(length, run) * run))
    matrix[:, length:] = 0
    matrix[-1] = 0
    for doubles, part in zip(matrix[:, :length], parts):
        doubles[:] = part[rows] if part.ndim else part
    return matrix.reshape(len(matrix), -1, run).transpose(1, 0, 2)
