"""Vectors of exact numbers: `Column` in Python integers and `Limbs` in NumPy. Terms are evaluated on either."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from typing import Any, Protocol, Self, TypeVar

from regress.core.column import Column


class Vector(Protocol):
    def __add__(self, other: Self) -> Self: ...
    def __mul__(self, other: Self) -> Self: ...
    def __neg__(self) -> Self: ...
    def __abs__(self) -> Self: ...

    def filled(self, value: Fraction) -> Self:
        """A vector as long as this one that holds `value` throughout."""

    def call(self, function: Callable[..., float], others: Sequence[Self]) -> Self:
        """The exact values of the doubles that `function` gives for the doubles nearest to these."""

    def least_sign(self) -> int: ...

    def take(self, rows: Any) -> Self: ...
    def column(self) -> Column: ...
    def signs(self) -> Any: ...
    def floats(self) -> Any: ...


V = TypeVar("V", bound=Vector)
