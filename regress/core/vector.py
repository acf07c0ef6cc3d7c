"""Vectors of exact numbers: `Column` in Python integers and `Limbs` in NumPy. Terms are evaluated on either."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Protocol, Self, TypeVar

from regress.core.column import Column


class Vector(Protocol):
    """A number for each row of a batch. Arithmetic is row by row, and exact."""

    def __add__(self, other: Self) -> Self: ...
    def __mul__(self, other: Self) -> Self: ...
    def __neg__(self) -> Self: ...
    def __abs__(self) -> Self: ...

    def filled(self, value: Fraction) -> Self:
        """Return a vector as long as this one that holds `value` throughout."""

    def call(self, function: Callable[..., float], others: Sequence[Self]) -> Self:
        """Return the exact values of the doubles that `function` gives for the doubles nearest to these."""

    def least_sign(self) -> int:
        """Return the sign of the least number: -1, 0 or 1."""

    def column(self) -> Column:
        """Return the same numbers as Python integers."""

    # What is `Any` here is a list for a Column, and an array for Limbs.

    def take(self, rows: Any) -> Self:
        """Return the numbers at these places."""

    def signs(self) -> Any:
        """Return each number's sign."""

    def floats(self) -> Any:
        """Return the nearest doubles."""


V = TypeVar("V", bound=Vector)
