"""The triangle of sums, sooner: by BLAS for rows in NumPy, and by moments for the powers of a polynomial."""

from collections.abc import Iterator, Sequence
from operator import mul
from typing import TYPE_CHECKING

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch
from regress.core.column import Column
from regress.sums.accumulate import add_triangles
from regress.sums.plan import Plan
from regress.sums.triangle import Sums, pairs

if TYPE_CHECKING:
    from regress.fast.products import ProductSums

_ROWS_TIMES_DEGREE = 1 << 18  # a bound on the memory that the terms of one piece take
_FEWEST_ROWS = 1024  # in a piece, to repay the calls into NumPy
_BITS_FOR_MOMENTS = 10_000  # in a row's powers, beyond which BLAS loses more by pairing them all than it gains


class FastTriangles:
    """Each group's triangle, over the rows that this has accepted."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._triangles: dict[Key, Sums] = {}
        self._products: ProductSums | None = None

    def pieces(self, batch: Batch[AnyVector]) -> Iterator[Batch[AnyVector]]:
        """Yield the batch's rows in the sizes, and in the kind of vector, in which they are summed soonest."""
        if not batch.in_numpy:
            yield batch
            return
        step = max(_FEWEST_ROWS, int(_ROWS_TIMES_DEGREE / self._plan.degree))
        rows = len(batch.lines)
        for start in range(0, rows, step):
            piece = batch if rows <= step else batch.take(slice(start, start + step))
            yield piece.in_python() if self._suits_moments(piece) else piece

    def _suits_moments(self, batch: Batch[AnyVector]) -> bool:
        """Whether about half the terms or more are powers of one, and very long."""
        if len(self._plan.powers) < self._plan.terms // 2:
            return False
        bits = max((vector.size.bit_length() for vector in batch.vectors.values()), default=0)
        return bool(self._plan.degree * bits > _BITS_FOR_MOMENTS)

    def add(self, key: Key, terms: list[AnyVector], weights: AnyVector) -> bool:
        """Add these rows, in Columns or in Limbs, to a group's triangle. Return False to decline them."""
        if not isinstance(terms[0], Column):
            triangles = self._by_blas(key, terms, weights)
        elif self._plan.powers:
            triangles = [by_moments(terms, weights, self._plan.powers)]
        else:
            return False
        add_triangles(self._triangles, ((key, sums) for sums in triangles))
        return True

    def _by_blas(self, key: Key, terms: list[AnyVector], weights: AnyVector) -> list[Sums]:
        """Return the sums that are ready. Without groups they stay in NumPy from batch to batch, until `finish`."""
        from regress.fast.products import ProductSums

        if key:
            products = ProductSums()
            return products.add(terms, weights) + products.drain()
        if not self._products:
            self._products = ProductSums()
        return self._products.add(terms, weights)

    def finish(self) -> dict[Key, Sums]:
        if self._products:
            add_triangles(self._triangles, (((), sums) for sums in self._products.drain()))
        return self._triangles


def by_moments(terms: list[Column], weights: Column | None, powers: Sequence[int]) -> Sums:
    """Return `Sums.of(terms, weights)`, where `powers` has the places of x, x², x³ and so on.

    The products of powers are only more powers: x·x³ and x²·x² are both x⁴. So a polynomial of degree d needs 2d sums
    for them, its moments, in place of d(d + 1)/2.
    """
    weighted = [term * weights for term in terms] if weights else terms
    moments = {exponent: sum(weighted[place].values) for exponent, place in enumerate(powers, 1)}
    x = terms[powers[0]]
    highest = weighted[powers[-1]]
    for exponent in range(len(powers) + 1, 2 * len(powers) + 1):
        highest *= x
        moments[exponent] = sum(highest.values)

    exponent_at = {place: exponent for exponent, place in enumerate(powers, 1)}
    totals = []
    for i, j in pairs(len(terms)):
        if i in exponent_at and j in exponent_at:
            totals.append(moments[exponent_at[i] + exponent_at[j]])
        else:
            totals.append(sum(map(mul, weighted[i].values, terms[j].values)))
    return Sums.with_totals(terms, weights, totals)
