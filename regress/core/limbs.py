"""Exact numbers in NumPy: long integers, split over several arrays, above one denominator.

NumPy's integers stop at 64 bits, so a vector of longer ones is written in base 2**23, with an array for each digit. The
digits are the `parts`. As in long multiplication on paper, a part may exceed the base, or be negative, until it is
carried; and since carrying is slow, that is put off for as long as nothing can overflow. In base ten:

    [7, 4] * [5, 2]  =  [7*5, 7*2 + 4*5, 4*2]  =  [35, 34, 8]      47 * 25, lowest part first
    [35, 34, 8], carried                       =  [5, 7, 11]       1175

Whether anything can overflow is known from bounds that go with each vector, without a look at its numbers.
"""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any

import numpy as np

from regress.core.column import Column
from regress.core.ndarrays import AnyInts, Flags, Floats
from regress.core.ndarrays import Ints as Ints
from regress.core.quotients import nearest

# With parts of this length, two make an exact double, and so does a sum of 32 products of two carried parts.
BITS = 23
NARROW = 1 << (BITS + 1)  # the bound on a part once it is carried; the top part gets the extra bit
_PART_MASK = (1 << BITS) - 1
_ROOM = 1 << 62  # A part stays below this, so that a carry can still be added to it.

_DOUBLE_BITS = 53
_LARGEST_DOUBLE_SCALE = 1 << 1000  # Beyond it, a quotient might be subnormal.
_WIDEST_DOUBLES = 256  # bits, from the largest double in a vector to the last bit of the smallest
# IEEE 754 fixes these two to the bit. NumPy's other functions differ from math's, which define a term.
_SAME_IN_NUMPY: dict[Callable[..., float], np.ufunc] = {operator.truediv: np.divide, math.sqrt: np.sqrt}


class Limbs:
    """A vector whose numbers are each the sum of `parts[k] << BITS * k`, over `scale`.

    No part exceeds `bound` in size, and no numerator exceeds `size`. Every operation keeps both true, and carries
    first if it could otherwise overflow. A part that is the same in every row may be a scalar.

    >>> x = Limbs.table([3, -(10**20)], scale=10)
    >>> square = (x * x).column()
    >>> square.values == [9, 10**40], square.scale
    (True, 100)
    """

    __slots__ = ("bound", "length", "parts", "scale", "size")

    def __init__(self, parts: list[Any], length: int, bound: int, size: int, scale: int = 1) -> None:
        self.parts: list[Ints] = parts
        self.length = length
        self.bound = bound
        self.size = size
        self.scale = scale

    # Making vectors

    @staticmethod
    def of(values: Ints, bound: int) -> "Limbs":
        """Return these integers, of which none exceeds `bound` in size."""
        return Limbs([values], len(values), bound, bound)

    @staticmethod
    def measured(values: Ints) -> "Limbs":
        """Return these integers, for which no bound is known."""
        return Limbs.of(values, _largest(values))

    @staticmethod
    def zeros(length: int, scale: int = 1) -> "Limbs":
        return Limbs([np.zeros(length, np.int64)], length, 0, 0, scale)

    @staticmethod
    def table(values: Sequence[int], scale: int = 1) -> "Limbs":
        """Return these Python integers, over `scale`."""
        size = max(map(abs, values), default=0)
        if size < _ROOM:
            return Limbs([np.array(values, np.int64)], len(values), size, size, scale)
        *low_shifts, top_shift = range(0, size.bit_length(), BITS)
        parts = [[(value >> shift) & _PART_MASK for value in values] for shift in low_shifts]
        parts.append([value >> top_shift for value in values])
        return Limbs(list(np.array(parts, np.int64)), len(values), NARROW, size, scale)

    @staticmethod
    def like(vector: "Limbs | Column") -> "Limbs":
        """Return either kind of vector as Limbs."""
        return vector if isinstance(vector, Limbs) else Limbs.table(vector.values, vector.scale)

    @staticmethod
    def of_floats(values: Floats) -> "Limbs":
        """Return the exact values of these doubles. Raises OverflowError if their sizes are too far apart."""
        sizes = np.abs(values)
        largest = float(sizes.max())
        smallest = sizes.min(where=sizes > 0, initial=largest)
        shift = max(0, _DOUBLE_BITS - math.frexp(smallest)[1])  # Times 2**shift, all are whole.
        bits = math.frexp(largest)[1] + shift
        if not math.isfinite(largest) or bits > _WIDEST_DOUBLES:
            raise OverflowError
        # The parts are cut off from the top down. Scaling by a power of two is exact, and so is taking away a double's
        # leading bits. There are just enough of them to leave BITS + 1 bits at most for the top one.
        below_top = max(0, bits - 2) // BITS
        rest = np.ldexp(values, shift - BITS * below_top)
        from_top = []
        for _ in range(below_top):
            from_top.append(np.trunc(rest))
            rest = (rest - from_top[-1]) * (1 << BITS)
        from_top.append(rest)
        parts = [part.astype(np.int64) for part in reversed(from_top)]
        return Limbs(parts, len(values), NARROW, 1 << bits, 1 << shift)

    @staticmethod
    def joined(pieces: Sequence["Limbs"]) -> "Limbs":
        """Return the pieces' numbers, one piece after another."""
        scale = math.lcm(*(piece.scale for piece in pieces))
        pieces = [piece.over(scale).narrow()._in_arrays() for piece in pieces]
        count = max(len(piece.parts) for piece in pieces)
        parts = [np.concatenate(part_of_each) for part_of_each in zip(*(piece._padded(count) for piece in pieces))]
        bound = max(piece.bound for piece in pieces)
        size = max(piece.size for piece in pieces)
        return Limbs(parts, len(parts[0]), bound, size, scale)

    def filled(self, value: Fraction | int) -> "Limbs":
        """Return a vector as long as this one that holds `value` throughout."""
        return Limbs.table([value.numerator], value.denominator).filled_from(0, self.length)

    def filled_from(self, row: int, length: int) -> "Limbs":
        """Return a vector of this length that holds one row's number throughout."""
        return Limbs([part[row] for part in self.parts], length, self.bound, self.size, self.scale)

    # Choosing rows

    def take(self, rows: AnyInts | Sequence[int] | slice) -> "Limbs":
        """Return these rows. One that is beyond either end stands for that end."""
        parts = [part if part.ndim else np.broadcast_to(part, self.length) for part in self.parts]
        parts = [part[rows] if isinstance(rows, slice) else part.take(rows, mode="clip") for part in parts]
        return Limbs(parts, len(parts[0]), self.bound, self.size, self.scale)

    def split(self, length: int) -> list["Limbs"]:
        """Cut into pieces of this length. Those of one part get bounds of their own, as they may then need no carry."""
        parts = [part.reshape(-1, length) for part in self.parts]
        if len(parts) == 1 and self.bound > NARROW:
            pieces = parts[0]
            sizes = np.maximum(pieces.max(axis=1), -pieces.min(axis=1)).tolist()
            return [Limbs([piece], length, size, size, self.scale) for piece, size in zip(pieces, sizes)]
        return [Limbs(list(piece), length, self.bound, self.size, self.scale) for piece in zip(*parts)]

    def replaced_at(self, places: Ints, other: "Limbs") -> "Limbs":
        """Return this vector with the other's numbers at these places. This one is used up: its arrays may change."""
        scale = math.lcm(self.scale, other.scale)
        old = self.over(scale)
        new = other.over(scale).tightened()
        parts = old._padded(len(new.parts))
        for k, part in enumerate(parts):
            part[places] = new.parts[k] if k < len(new.parts) else 0
        return Limbs(parts, self.length, max(old.bound, new.bound), max(old.size, new.size), scale)

    # The same numbers in another form

    def over(self, scale: int) -> "Limbs":
        """Return the same numbers, over a multiple of this denominator."""
        if scale == self.scale:
            return self
        product = self * self.filled(scale // self.scale)
        product.scale = scale
        return product

    def carried(self) -> "Limbs":
        """Return the same numbers with every part but the top in [0, 2**BITS), so that the top has the sign."""
        low: list[Ints] = []
        top = self.parts[0]
        while len(low) + 1 < len(self.parts) or self.size >> (BITS * len(low)) >= NARROW:
            low.append(top & _PART_MASK)
            top = top >> BITS
            if len(low) < len(self.parts):
                top = top + self.parts[len(low)]
        top_bound = (self.size >> (BITS * len(low))) + 1  # A shift rounds a negative number away from zero.
        bound = max(top_bound, 1 << BITS) if low else top_bound
        return Limbs([*low, top], self.length, bound, self.size, self.scale)

    def narrow(self) -> "Limbs":
        """Return the same numbers with no part beyond NARROW."""
        return self if self.bound <= NARROW else self.carried()

    def tightened(self) -> "Limbs":
        """Return the same numbers in as few parts as they need, with bounds that are measured.

        Bounds allow for the worst, so after many sums they are far too loose, and would cost ever more parts.
        """
        *low, top = self._parts_signed_at_top()
        largest = _largest(top)
        while low and largest < _ROOM // NARROW:  # The top has room for the next part down.
            top = (top << BITS) + low.pop()
            largest = _largest(top)
        if not low:
            return Limbs([top], self.length, largest, largest, self.scale)
        size = (largest + 1) << (BITS * len(low))
        return Limbs([*low, top], self.length, max(largest, 1 << BITS), size, self.scale)

    def _parts_signed_at_top(self) -> list[Ints]:
        return self.parts if len(self.parts) == 1 else self.carried().parts

    def _in_arrays(self) -> "Limbs":
        """Return the same numbers with no scalar among the parts."""
        return self.take(slice(None))

    def _padded(self, count: int) -> list[Ints]:
        """Return the parts, and arrays of zeros above them to make at least this many."""
        return self.parts + [np.zeros(self.length, np.int64) for _ in range(count - len(self.parts))]

    # Arithmetic

    def __add__(self, other: "Limbs") -> "Limbs":
        scale = math.lcm(self.scale, other.scale)
        a, b = self.over(scale), other.over(scale)
        if a.bound + b.bound >= _ROOM:
            a, b = a.narrow(), b.narrow()
        parts = [x + y for x, y in zip(a.parts, b.parts)]
        longer = a.parts if len(a.parts) > len(b.parts) else b.parts
        parts += longer[len(parts) :]
        return Limbs(parts, a.length, a.bound + b.bound, a.size + b.size, scale)

    def __sub__(self, other: "Limbs") -> "Limbs":
        return self + -other

    def __mul__(self, other: "Limbs") -> "Limbs":
        """Multiply as on paper, first carrying whichever factor has the larger parts if the product needs it."""
        a, b = self, other
        # A part of the product is a sum of at most as many products as the shorter factor has parts.
        while (bound := a.bound * b.bound * min(len(a.parts), len(b.parts))) >= _ROOM:
            if a.bound > b.bound:
                a = a.narrow()
            else:
                b = b.narrow()
        parts: list[Ints] = []
        for i, x in enumerate(a.parts):
            for k, y in enumerate(b.parts, i):
                if k < len(parts):
                    parts[k] = parts[k] + x * y
                else:
                    parts.append(x * y)
        return Limbs(parts, a.length, bound, a.size * b.size, a.scale * b.scale)

    def __neg__(self) -> "Limbs":
        return self.signed(-1)

    def __abs__(self) -> "Limbs":
        return self.signed(self.signs())

    def signed(self, signs: AnyInts | Flags | int) -> "Limbs":
        """Return each number times its sign, which is -1, 0 or 1. Flags therefore keep some and make the rest zero."""
        return Limbs([part * signs for part in self.parts], self.length, self.bound, self.size, self.scale)

    def numerators(self) -> "Limbs":
        return Limbs(self.parts, self.length, self.bound, self.size)

    def shifted(self, places: int) -> "Limbs":
        """Return the numbers times 2**(BITS * places)."""
        parts = [np.int64(0)] * places + self.parts
        return Limbs(parts, self.length, self.bound, self.size << (BITS * places), self.scale)

    def appended(self, digits: Ints, base: int) -> "Limbs":
        """Return the numerators times `base`, plus these digits in that base."""
        head = self if (self.bound + 1) * base < _ROOM else self.carried()
        parts = [part * base for part in head.parts]
        parts[0] += digits
        return Limbs(parts, self.length, (head.bound + 1) * base, (head.size + 1) * base, self.scale)

    def cumulative(self) -> "Limbs":
        """Return the running totals."""
        addends = self if self.bound * self.length < _ROOM else self.narrow()
        parts = [np.cumsum(part) for part in addends._in_arrays().parts]
        return Limbs(parts, self.length, addends.bound * self.length, self.size * self.length, self.scale)

    def added_at(self, places: Ints, other: "Limbs", most: int) -> "Limbs":
        """Return this vector with each of the other's numbers added at its place, which no more than `most` share.

        This one is used up: its arrays may change.
        """
        scale = math.lcm(self.scale, other.scale)
        total = self.over(scale)
        addends = other.over(scale)
        if addends.bound * most >= _ROOM // 2:
            addends = addends.narrow()
        load = addends.bound * most  # the most that a part of the total can gain

        # Scattering is slow, so parts go two at a time if the total can take 2**8 such loads between its carries.
        pieces = addends.parts
        parts_in_a_piece = 1
        if len(pieces) > 1 and load << (BITS + 8) < _ROOM:
            doubled = [low + (high << BITS) for low, high in zip(pieces[::2], pieces[1::2])]
            pieces = doubled + pieces[2 * len(doubled) :]
            parts_in_a_piece = 2
            load += load << BITS

        if total.bound + load >= _ROOM:
            total = total.tightened().carried()
        parts = total._padded(len(addends.parts))
        for part, piece in zip(parts[::parts_in_a_piece], pieces):
            np.add.at(part, places, piece)
        return Limbs(parts, self.length, total.bound + load, total.size + addends.size * most, scale)

    def call(self, function: Callable[..., float], others: Sequence["Limbs"]) -> "Limbs":
        """Return the exact values of the doubles that `function` gives for the doubles nearest to these."""
        arguments = [vector.floats() for vector in (self, *others)]
        if function in _SAME_IN_NUMPY:
            with np.errstate(all="ignore"):  # `of_floats` refuses what is not finite.
                return Limbs.of_floats(_SAME_IN_NUMPY[function](*arguments))
        values = map(function, *(argument.data for argument in arguments))
        return Limbs.of_floats(np.fromiter(values, np.float64, self.length))

    # Reading the numbers

    def signs(self) -> Ints:
        *low, top = self._parts_signed_at_top()
        for part in low:
            top = top | part  # This stays negative if it was, and is zero only if all the parts are.
        return np.broadcast_to(np.sign(top), self.length)

    def least_sign(self) -> int:
        return int(self.signs().min())

    def column(self) -> Column:
        """Return the same numbers as Python integers."""
        if self.size < _ROOM:
            return Column(self._short_numerators().tolist(), self.scale)
        total = np.zeros(self.length, object)
        for part in reversed(self.parts):
            total = (total << BITS) + np.asarray(part).astype(object)
        return Column(total.tolist(), self.scale)

    def floats(self) -> Floats:
        """Return the nearest doubles."""
        scale_is_a_double = self.scale < _LARGEST_DOUBLE_SCALE and float(self.scale) == self.scale
        if scale_is_a_double and self.size <= 1 << _DOUBLE_BITS:
            return self._short_numerators() / float(self.scale)  # Both are exact, and division rounds correctly.
        values, is_certain = nearest(self, self.scale)
        doubtful = (~is_certain).nonzero()[0]
        if len(doubtful):
            values[doubtful] = self.take(doubtful).column().floats()
        return values

    def pair(self) -> tuple[Floats, Floats]:
        """Return each numerator as a double, and what that leaves as another.

        This is Horner's rule from the top, two parts at a time. Each step is exact until the sum is too large for the
        rest to cancel it; from then on, what each addition loses is kept in the second double.
        """
        parts = list(self.carried().parts)
        top = parts.pop() if len(parts) % 2 else _pop_two(parts)
        high = np.broadcast_to(top, self.length).astype(float)
        low = np.zeros(self.length)
        base = 2.0 ** (2 * BITS)
        while parts:
            digit = _pop_two(parts).astype(float)
            shifted = high * base
            high = shifted + digit
            low *= base
            low += digit - (high - shifted)
        return high, low

    def _short_numerators(self) -> Ints:
        """Return the numerators, which are known to fit in 64 bits. What overflows on the way wraps round again."""
        total = self.parts[-1]
        for part in reversed(self.parts[:-1]):
            total = (total << BITS) + part
        return np.broadcast_to(total, self.length)


def _largest(values: Ints) -> int:
    """Return the largest absolute value, without making an array of them."""
    return int(max(values.max(initial=0), -values.min(initial=0)))


def _pop_two(parts: list[Ints]) -> Ints:
    """Remove the top two of these carried parts, and return them as one."""
    high = parts.pop()
    return (high << BITS) + parts.pop()
