"""Exact numbers in NumPy: long integers, split over several arrays, above one denominator."""

import math
import operator
from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import zip_longest
from typing import Any

import numpy as np
from numpy.typing import NDArray

from regress.core.column import Column
from regress.core.quotients import Floats, nearest

Ints = NDArray[np.int64]

BITS = 23
NARROW = 1 << (BITS + 1)  # the bound on a part once it is carried; the top part gets the extra bit
_ROOM = 1 << 62
_WIDEST_DOUBLES = 256  # bits, from the largest double in a vector to the last bit of the smallest
# IEEE 754 fixes these two to the bit. NumPy's other functions differ from math's, which define a term.
_SAME_IN_NUMPY: dict[Callable[..., float], np.ufunc] = {operator.truediv: np.divide, math.sqrt: np.sqrt}


class Limbs:
    """Each number is the sum of `parts[k] << BITS * k`, over `scale`.

    No part exceeds `bound` in size, and no numerator exceeds `size`. Every operation keeps both true, and carries
    first if it could otherwise overflow. The parts of a constant are scalars.
    """

    __slots__ = ("bound", "length", "parts", "scale", "size")

    def __init__(self, parts: list[Any], length: int, bound: int, size: int, scale: int = 1) -> None:
        self.parts: list[Ints] = parts
        self.length = length
        self.bound = bound
        self.size = size
        self.scale = scale

    @staticmethod
    def of(values: Ints, bound: int) -> "Limbs":
        return Limbs([values], len(values), bound, bound)

    @staticmethod
    def measured(values: Ints) -> "Limbs":
        """Where no bound is known."""
        return Limbs.of(values, 0).tightened()

    @staticmethod
    def table(values: Sequence[int], scale: int = 1) -> "Limbs":
        """From Python integers."""
        size = max(map(abs, values), default=0)
        if size < _ROOM:
            return Limbs([np.array(values, np.int64)], len(values), size, size, scale)
        *low, top = range(0, size.bit_length(), BITS)
        parts = [[value >> shift & (1 << BITS) - 1 for value in values] for shift in low]
        parts.append([value >> top for value in values])
        return Limbs(list(np.array(parts, np.int64)), len(values), NARROW, size, scale)

    @staticmethod
    def like(vector: "Limbs | Column") -> "Limbs":
        return vector if isinstance(vector, Limbs) else Limbs.table(vector.values, vector.scale)

    @staticmethod
    def joined(pieces: Sequence["Limbs"]) -> "Limbs":
        """One after another."""
        scale = math.lcm(*(piece.scale for piece in pieces))
        pieces = [piece.over(scale).narrow().take(slice(None)) for piece in pieces]
        by_place = zip_longest(*(piece.parts for piece in pieces))
        parts = [
            np.concatenate(
                [np.zeros(piece.length, np.int64) if part is None else part for piece, part in zip(pieces, its)]
            )
            for its in by_place
        ]
        return Limbs(
            parts, len(parts[0]), max(piece.bound for piece in pieces), max(piece.size for piece in pieces), scale
        )

    def cumulative(self) -> "Limbs":
        own = self if self.bound * self.length < _ROOM else self.narrow()
        parts = [np.cumsum(part) for part in own.take(slice(None)).parts]
        return Limbs(parts, self.length, own.bound * self.length, self.size * self.length, self.scale)

    def filled(self, value: Fraction | int) -> "Limbs":
        return Limbs.table([value.numerator], value.denominator).filled_from(0, self.length)

    def filled_from(self, row: int, length: int) -> "Limbs":
        return Limbs([part[row] for part in self.parts], length, self.bound, self.size, self.scale)

    def numerators(self) -> "Limbs":
        return Limbs(self.parts, self.length, self.bound, self.size)

    def shifted(self, places: int) -> "Limbs":
        """Times 2**(BITS * places)."""
        return Limbs(
            [np.int64(0)] * places + self.parts, self.length, self.bound, self.size << BITS * places, self.scale
        )

    def take(self, rows: Any) -> "Limbs":
        """Rows beyond either end stand for that end."""
        parts = [part if part.ndim else np.broadcast_to(part, self.length) for part in self.parts]
        parts = [part[rows] if isinstance(rows, slice) else part.take(rows, mode="clip") for part in parts]
        return Limbs(parts, len(parts[0]), self.bound, self.size, self.scale)

    def split(self, length: int) -> list["Limbs"]:
        """In pieces of this length. Those of one part get bounds of their own, as they may then need no carry."""
        parts = [part.reshape(-1, length) for part in self.parts]
        if len(parts) == 1 and self.bound > NARROW:
            sizes = np.maximum(parts[0].max(axis=1), -parts[0].min(axis=1)).tolist()
            return [Limbs([part], length, size, size, self.scale) for part, size in zip(parts[0], sizes)]
        return [Limbs(list(piece), length, self.bound, self.size, self.scale) for piece in zip(*parts)]

    def appended(self, digits: Ints, base: int) -> "Limbs":
        """Times `base`, plus these digits."""
        head = self if (self.bound + 1) * base < _ROOM else self.carried()
        parts = [part * base for part in head.parts]
        parts[0] += digits
        return Limbs(parts, self.length, (head.bound + 1) * base, (head.size + 1) * base, self.scale)

    def over(self, scale: int) -> "Limbs":
        """The same numbers, over a multiple of this denominator."""
        if scale == self.scale:
            return self
        product = self * self.filled(scale // self.scale)
        product.scale = scale
        return product

    def carried(self) -> "Limbs":
        """With every part but the top in [0, 2**BITS), so that the top has the sign."""
        parts: list[Ints] = []
        top, above = self.parts[0], iter(self.parts[1:])
        while len(parts) + 1 < len(self.parts) or self.size >> BITS * len(parts) >= NARROW:
            parts.append(top & (1 << BITS) - 1)
            top = top >> BITS
            if (part := next(above, None)) is not None:
                top = top + part
        bound = max((self.size >> BITS * len(parts)) + 1, bool(parts) << BITS)
        return Limbs([*parts, top], self.length, bound, self.size, self.scale)

    def narrow(self) -> "Limbs":
        """With no part beyond NARROW."""
        return self if self.bound <= NARROW else self.carried()

    def tightened(self) -> "Limbs":
        """In as few parts as the numbers themselves need, for which sums of many leave a loose `size`."""
        *low, top = self.parts if len(self.parts) == 1 else self.carried().parts
        while (largest := int(max(top.max(initial=0), -top.min(initial=0)))) < _ROOM >> (BITS + 1) and low:
            top = (top << BITS) + low.pop()
        size = (largest + bool(low)) << BITS * len(low)
        return Limbs([*low, top], self.length, max(largest, bool(low) << BITS), size, self.scale)

    def replaced_at(self, places: Ints, other: "Limbs") -> "Limbs":
        """With the other's numbers at these places. Uses up this one."""
        scale = math.lcm(self.scale, other.scale)
        own, other = self.over(scale), other.over(scale).tightened()
        parts = own.parts + [np.zeros(self.length, np.int64) for _ in other.parts[len(own.parts) :]]
        for k, part in enumerate(parts):
            part[places] = other.parts[k] if k < len(other.parts) else 0
        return Limbs(parts, self.length, max(own.bound, other.bound), max(own.size, other.size), scale)

    def added_at(self, places: Ints, other: "Limbs", most: int) -> "Limbs":
        """With each of the other's numbers added at its place, which no more than `most` share. Uses up this one."""
        scale = math.lcm(self.scale, other.scale)
        total, other = self.over(scale), other.over(scale)
        other = other if other.bound * most < _ROOM // 2 else other.narrow()
        pieces, step, load = other.parts, 1, other.bound * most
        if len(pieces) > 1 and load << BITS + 8 < _ROOM:  # scattering is slow, so parts go two at a time if they fit
            pairs = [low + (high << BITS) for low, high in zip(pieces[::2], pieces[1::2])]
            pieces = pairs + pieces[2 * len(pairs) :]
            step, load = 2, load + (load << BITS)
        total = total if total.bound + load < _ROOM else total.tightened().carried()
        parts = total.parts + [np.zeros(self.length, np.int64) for _ in other.parts[len(total.parts) :]]
        for part, more in zip(parts[::step], pieces):
            np.add.at(part, places, more)
        return Limbs(parts, self.length, total.bound + load, total.size + other.size * most, scale)

    def __add__(self, other: "Limbs") -> "Limbs":
        scale = math.lcm(self.scale, other.scale)
        a, b = self.over(scale), other.over(scale)
        if a.bound + b.bound >= _ROOM:
            a, b = a.narrow(), b.narrow()
        parts = [y if x is None else x if y is None else x + y for x, y in zip_longest(a.parts, b.parts)]
        return Limbs(parts, a.length, a.bound + b.bound, a.size + b.size, scale)

    def __sub__(self, other: "Limbs") -> "Limbs":
        return self + -other

    def __mul__(self, other: "Limbs") -> "Limbs":
        a, b = self, other
        while (bound := a.bound * b.bound * min(len(a.parts), len(b.parts))) >= _ROOM:
            a, b = (a.narrow(), b) if a.bound > b.bound else (a, b.narrow())
        parts: list[Any] = [None] * (len(a.parts) + len(b.parts) - 1)
        for i, x in enumerate(a.parts):
            for k, y in enumerate(b.parts, i):
                parts[k] = x * y if parts[k] is None else parts[k] + x * y
        return Limbs(parts, a.length, bound, a.size * b.size, a.scale * b.scale)

    def signed(self, signs: Any) -> "Limbs":
        return Limbs([part * signs for part in self.parts], self.length, self.bound, self.size, self.scale)

    def __neg__(self) -> "Limbs":
        return self.signed(-1)

    def __abs__(self) -> "Limbs":
        return self.signed(self.signs())

    def signs(self) -> Ints:
        *low, top = self.parts if len(self.parts) == 1 else self.carried().parts
        for part in low:
            top = top | part  # stays negative if it was, and is zero only if all are
        return np.broadcast_to(np.sign(top), self.length)

    def least_sign(self) -> int:
        return int(self.signs().min())

    def _whole(self) -> Ints:
        """The numerators, where they are known to fit. What overflows on the way wraps around harmlessly."""
        total = self.parts[-1]
        for part in self.parts[-2::-1]:
            total = (total << BITS) + part
        return np.broadcast_to(total, self.length)

    def column(self) -> Column:
        if self.size < _ROOM:
            return Column(self._whole().tolist(), self.scale)
        total = np.zeros(self.length, object)
        for part in self.parts[::-1]:
            total = (total << BITS) + np.asarray(part).astype(object)
        return Column(total.tolist(), self.scale)

    def floats(self) -> Floats:
        """The nearest doubles."""
        if self.size <= 1 << 53 and self.scale < 1 << 1000 and float(self.scale) == self.scale:
            return self._whole() / float(self.scale)  # both are doubles exactly, and division rounds correctly
        values, certain = nearest(self, self.scale)
        if (doubtful := (~certain).nonzero()[0]).size:
            values[doubtful] = self.take(doubtful).column().floats()
        return values

    def pair(self) -> tuple[Floats, Floats]:
        """Each numerator as a double and what that leaves. Steps are exact until the sum is too big to cancel."""
        parts = list(self.carried().parts)
        top = parts.pop() if len(parts) % 2 else (parts.pop() << BITS) + parts.pop()
        high, low = np.broadcast_to(top, self.length).astype(float), np.zeros(self.length)
        while parts:
            more = ((parts.pop() << BITS) + parts.pop()).astype(float)
            shifted = high * 4.0**BITS
            high = shifted + more
            low *= 4.0**BITS
            low += more - (high - shifted)
        return high, low

    @staticmethod
    def of_floats(values: Floats) -> "Limbs":
        """Raises OverflowError if they are too far apart."""
        sizes = np.abs(values)
        largest = float(sizes.max())
        shift = max(0, 53 - math.frexp(sizes.min(where=sizes > 0, initial=largest))[1])
        bits = math.frexp(largest)[1] + shift
        if not math.isfinite(largest) or bits > _WIDEST_DOUBLES:
            raise OverflowError
        # Scaling by a power of two is exact, and so is taking away a double's leading bits.
        count = max(0, bits - 2) // BITS
        rest, parts = np.ldexp(values, shift - BITS * count), []
        for _ in range(count):
            parts.append(np.trunc(rest))
            rest = (rest - parts[-1]) * (1 << BITS)
        return Limbs(
            [part.astype(np.int64) for part in [rest, *parts[::-1]]], len(values), NARROW, 1 << bits, 1 << shift
        )

    def call(self, function: Callable[..., float], others: Sequence["Limbs"]) -> "Limbs":
        arguments = [each.floats() for each in (self, *others)]
        if function in _SAME_IN_NUMPY:
            with np.errstate(all="ignore"):
                return Limbs.of_floats(_SAME_IN_NUMPY[function](*arguments))
        return Limbs.of_floats(np.fromiter(map(function, *(each.data for each in arguments)), np.float64, self.length))
