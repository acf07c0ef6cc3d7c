"""How numbers and cells are written."""

import decimal
import math
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from regress.core.column import Column
from regress.reader.records import BLANKS
from regress.statistics import Value


class Style(NamedTuple):
    separator: str = BLANKS
    decimal: str = "."
    digits: int | None = None  # None is the nearest double

    def number(self, value: Value) -> str:
        if value is None:
            return "NA"
        if isinstance(value, int) or value in (math.inf, -math.inf):
            return str(value)
        digits = self.digits and (min(self.digits, 15) if isinstance(value, float) else self.digits)
        return _rounded(*value.as_integer_ratio(), digits).replace(".", self.decimal)

    def numbers(self, column: Column) -> list[str]:
        """As `number` of each, but quicker."""
        try:
            doubles = [] if self.digits else column.floats()
        except OverflowError:
            doubles = []
        if doubles and doubles.count(0.0) == column.values.count(0):
            text = ("\n".join(map(repr, doubles)) + "\n").replace(".0\n", "\n")
        else:
            text = "".join(_rounded(value, column.scale, self.digits) + "\n" for value in column.values)
        return text.replace(".", self.decimal).split("\n")[:-1]

    def in_full(self, numerator: int, denominator: int) -> str:
        """A decimal fraction with all its digits."""
        digits = numerator.bit_length() + denominator.bit_length() + 1
        return _laid_out(_context(digits).divide(numerator, denominator), 21).replace(".", self.decimal)

    def cell(self, text: str) -> str:
        if self.separator == BLANKS:
            plain = bool(text) and min(text) > " " and '"' not in text
        else:
            plain = not any(sign in text for sign in (self.separator, '"', "\n", "\r"))
        return text if plain and not text.startswith("#") else '"' + text.replace('"', '""') + '"'

    def cells(self, numbers: list[str]) -> list[str]:
        """As `cell` of each, which seldom changes a number."""
        return [*map(self.cell, numbers)] if self.separator in f"{self.decimal}+-eNAinf" else numbers

    def joined(self, labels: Iterable[str], values: Iterable[Value] = ()) -> str:
        return self.separator.join([*map(self.cell, labels), *self.cells([*map(self.number, values)])])

    def line(self, labels: Iterable[str], values: Iterable[Value] = ()) -> str:
        return self.joined(labels, values) + "\n"

    def as_read(self, value: Fraction) -> Fraction:
        """What a reader of the printed number gets."""
        return Fraction(_rounded(value.numerator, value.denominator, self.digits))


def _rounded(numerator: int, denominator: int, digits: int | None) -> str:
    if digits is None:
        try:
            if (nearest := numerator / denominator) or not numerator:  # int / int is correctly rounded
                return repr(nearest).removesuffix(".0")
        except OverflowError:
            pass
        digits = 17
    return _laid_out(_context(digits).divide(numerator, denominator), digits)


def _context(digits: int) -> decimal.Context:
    return decimal.Context(digits, decimal.ROUND_HALF_EVEN, decimal.MIN_EMIN, decimal.MAX_EMAX, traps=[])


def _laid_out(value: decimal.Decimal, digits: int) -> str:
    """As %g lays out a number of this precision."""
    exponent = value.adjusted() if value else 0
    is_fixed = -4 <= exponent < digits
    text = format(value, "f") if is_fixed else format(value, "e").partition("e")[0]
    text = text.rstrip("0").removesuffix(".") if "." in text else text
    return text if is_fixed else f"{text}e{exponent:+03d}"
