"""Sums of products of limbs over all rows, by BLAS, kept in NumPy until the end."""

import functools
import math
from collections.abc import Iterator
from itertools import accumulate, groupby
from typing import Any

import numpy as np

from regress.core.limbs import BITS, Ints, Limbs
from regress.sums.triangle import Sums

_LOW_BITS = 32
_ROOM = (1 << 62) - (1 << _LOW_BITS)  # a slot takes no more than this between carries
_ENTRIES_AT_ONCE = 1 << 16
_BAND = 256  # parts


class ProductSums:
    """Slot `pair * places + k` holds the products that count 2**(BITS * k) times in a pair's sum."""

    def __init__(self) -> None:
        self._scales: list[int] = []  # of the terms, then of the weights
        self._places = self._count = 0
        # A slot's value is high * 2**_LOW_BITS + low. The last slot takes the products that nothing needs.
        self._low, self._high = np.zeros((2, 0), np.int64)

    def add(self, terms: list[Limbs], weights: Limbs | None) -> list[Sums]:
        """Add rows. Where they need finer scales or more places than those before, the sums so far are handed back."""
        scales = [term.scale for term in terms] + [weights.scale if weights else 1]
        scales = list(map(math.lcm, scales, self._scales or scales))
        left = right = [term.over(scale).narrow() for term, scale in zip(terms, scales)]
        if weights:
            weights = weights.over(scales[-1]).narrow()
            left = [(term * weights).narrow() for term in right]
        shape = tuple(len(term.parts) for term in left), tuple(len(term.parts) for term in right)
        places, earlier = max(self._places, max(shape[0]) + max(shape[1]) - 1), []
        if (scales, places) != (self._scales, self._places):
            earlier, self._scales, self._places, self._count = self.drain(), scales, places, 0
            self._low, self._high = np.zeros((2, len(terms) * (len(terms) + 1) // 2 * places + 1), np.int64)
        length = terms[0].length
        self._count += int(np.count_nonzero(weights.signs())) if weights else length
        product = max(1, max(term.bound for term in left) * max(term.bound for term in right))
        load = product * max(shape[1])  # the most that one row adds to a slot
        step = -(-length // -(-length * load // _ROOM))
        for rows in (slice(start, min(start + step, length)) for start in range(0, length, step)):
            for band, products in _gram(left, right, rows, product):
                np.add.at(self._low, _slots(*shape, places, band).ravel(), products.ravel())
            self._high += self._low >> _LOW_BITS
            self._low &= (1 << _LOW_BITS) - 1
        return earlier

    def drain(self) -> list[Sums]:
        if not self._places:
            return []
        totals: Any = 0
        for place in reversed(range(self._places)):
            low, high = (each[place : -1 : self._places].astype(object) for each in (self._low, self._high))
            totals = (totals << BITS) + low + (high << _LOW_BITS)
        return [Sums(self._count, self._scales[-1], tuple(self._scales[:-1]), totals.tolist())]


@functools.lru_cache(4)
def _slots(left: tuple[int, ...], right: tuple[int, ...], places: int, band: range) -> Ints:
    """The slot for each product in a band, given how many parts each term has."""
    spare, left, right = len(left) * (len(left) + 1) // 2 * places, left[band.start : band.stop], right[: band.stop]
    i, j = np.repeat(band, left)[:, None], np.repeat(range(band.stop), right)
    a, b = (np.concatenate([np.arange(count) for count in side]) for side in (left, right))
    slots: Ints = np.where(i >= j, (i * (i + 1) // 2 + j) * places + a[:, None] + b, spare)
    return slots


def _parts(terms: list[Limbs], rows: slice) -> list[Ints]:
    return [part[rows] if part.ndim else part for term in terms for part in term.parts]


def _gram(left: list[Limbs], right: list[Limbs], rows: slice, product: int) -> Iterator[tuple[range, Ints]]:
    """The parts of a band of left terms times those of the right ones up to its end, summed over the rows by BLAS.

    Doubles hold integers exactly up to 2**53, so a product of matrices is exact, in whatever order BLAS adds, over
    a run of rows short enough to stay under that. The runs are then added as integers. `product` bounds each.
    """
    length = rows.stop - rows.start
    run = min((1 << 53) // product // 8 * 8, 512, length)
    b = _runs(_parts(right, rows), length, run)
    a = b if left is right else _runs(_parts(left, rows), length, run)
    ours, theirs = ([0, *accumulate(len(term.parts) for term in side)] for side in (left, right))
    for _, (first, *rest) in groupby(range(len(left)), lambda term: ours[term] // _BAND):
        band = range(first, first + 1 + len(rest))
        width = theirs[band.stop]
        # Given a matrix and its transpose, NumPy calls a routine that does half the work but suits only wide ones.
        x, y = a[:, ours[first] : ours[band.stop]], b[:, : width + (width < 24)].transpose(0, 2, 1)
        step = max(1, _ENTRIES_AT_ONCE // (x.shape[1] * width))
        total = sum((x[i : i + step] @ y[i : i + step]).astype(np.int64).sum(axis=0) for i in range(0, len(x), step))
        yield band, np.asarray(total)[:, :width]


def _runs(parts: list[Ints], length: int, run: int) -> Any:
    """The parts and a spare row of zeros, as doubles, indexed by run, part and row within the run."""
    matrix = np.empty((len(parts) + 1, -(-length // run) * run))
    matrix[:, length:] = matrix[-1] = 0
    for row, part in zip(matrix[:, :length], parts):
        row[:] = part
    return matrix.reshape(len(matrix), -1, run).transpose(1, 0, 2)
