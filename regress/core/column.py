"""Exact numbers as Python integers over one denominator."""

import math
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from operator import add, mul

Ratio = tuple[int, int]  # a numerator and a positive denominator, not always in lowest terms


class Column:
    """The `Vector` that defines exact arithmetic on a batch's rows.

    >>> x = Column.of([(1, 2), (3, 10)])
    >>> x.values, x.scale
    ([5, 3], 10)
    >>> (x * x + x).floats()
    [0.75, 0.39]
    """

    def __init__(self, values: list[int], scale: int = 1) -> None:
        self.values = values
        self.scale = scale

    @staticmethod
    def of(ratios: Sequence[Ratio]) -> "Column":
        scale = math.lcm(*{denominator for _, denominator in ratios})
        return Column([numerator * (scale // denominator) for numerator, denominator in ratios], scale)

    @staticmethod
    def of_floats(values: Iterable[float]) -> "Column":
        return Column.of([value.as_integer_ratio() for value in values])

    def over(self, scale: int) -> list[int]:
        """Return the numerators over a multiple of this column's denominator."""
        factor = scale // self.scale
        return self.values if factor == 1 else [value * factor for value in self.values]

    def take(self, rows: Iterable[int]) -> "Column":
        return Column(list(map(self.values.__getitem__, rows)), self.scale)

    def column(self) -> "Column":
        return self

    def floats(self) -> list[float]:
        scale = self.scale
        return [value / scale for value in self.values]  # Python rounds a quotient of integers correctly.

    def __add__(self, other: "Column") -> "Column":
        scale = math.lcm(self.scale, other.scale)
        return Column(list(map(add, self.over(scale), other.over(scale))), scale)

    def __mul__(self, other: "Column") -> "Column":
        return Column(list(map(mul, self.values, other.values)), self.scale * other.scale)

    def __neg__(self) -> "Column":
        return Column([-value for value in self.values], self.scale)

    def __abs__(self) -> "Column":
        return Column(list(map(abs, self.values)), self.scale)

    def filled(self, value: Fraction) -> "Column":
        return Column([value.numerator] * len(self.values), value.denominator)

    def call(self, function: Callable[..., float], others: Sequence["Column"]) -> "Column":
        return Column.of_floats(map(function, self.floats(), *(other.floats() for other in others)))

    def signs(self) -> list[int]:
        return [(value > 0) - (value < 0) for value in self.values]

    def least_sign(self) -> int:
        least = min(self.values)
        return (least > 0) - (least < 0)
