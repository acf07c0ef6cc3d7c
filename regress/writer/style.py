"""How numbers and cells are written."""

import decimal
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from regress.core import decimals
from regress.core.batch import Dialect
from regress.core.errors import escaped
from regress.core.switch import repays
from regress.core.text import encode
from regress.options import Options
from regress.reader.records import BLANKS
from regress.reports.outputs import Times
from regress.statistics import Value, ValueColumn

_ROWS_FOR_ORJSON = 500
_DIGITS_OF_A_DOUBLE = 15  # that mean anything
_DIGITS_BEYOND_DOUBLES = 17
_LONGEST_FIXED_POINT = 21  # digits before the point, of a number that is written in full


class Style(NamedTuple):
    """The separator, the decimal mark and the digits of one output."""

    separator: str = BLANKS
    decimal: str = "."
    digits: int | None = None  # None is the nearest double
    on_terminal: bool = False

    @staticmethod
    def of(options: Options, dialect: Dialect, on_terminal: bool = False) -> "Style":
        if options.output_delimiter:
            return Style(options.output_delimiter, ".", options.digits, on_terminal)
        return Style(dialect.separator, dialect.decimal or ".", options.digits, on_terminal)

    def number(self, value: Value) -> str:
        """
        >>> from fractions import Fraction
        >>> [Style(decimal=",", digits=3).number(value) for value in (Fraction(2, 3), -0.0, 1234, None)]
        ['0,667', '0', '1234', 'NA']
        """
        if isinstance(value, float):
            value += 0.0  # which turns -0 into 0
            text = (
                f"{value:.{min(self.digits, _DIGITS_OF_A_DOUBLE)}g}" if self.digits else repr(value).removesuffix(".0")
            )
            return text.replace(".", self.decimal).replace("nan", "NA")
        if value is None:
            return "NA"
        if isinstance(value, int):
            return str(value)
        return _rounded(value.numerator, value.denominator, self.digits).replace(".", self.decimal)

    def in_full(self, numerator: int, denominator: int) -> str:
        """A decimal fraction with all its digits."""
        enough_digits = numerator.bit_length() + denominator.bit_length() + 1
        value = decimals.context(enough_digits).divide(numerator, denominator)
        return _laid_out(value, _LONGEST_FIXED_POINT).replace(".", self.decimal)

    def cell(self, text: str) -> str:
        """In quotes, if it would otherwise be read as something else."""
        if self.separator == BLANKS:
            plain = bool(text) and min(text) > " " and '"' not in text
        else:
            plain = not any(sign in text for sign in (self.separator, '"', "\n", "\r"))
        return text if plain and not text.startswith("#") else '"' + text.replace('"', '""') + '"'

    def label(self, text: str) -> str:
        """A key or a name, which neither a spreadsheet nor a terminal may act on."""
        would_run = text.startswith("=") or (text.startswith(("+", "-", "@")) and ("(" in text or "|" in text))
        shown = escaped(text) if self.on_terminal else text
        return self.cell(f"'{shown}" if would_run else shown)

    def labels(self, texts: Sequence[str]) -> Sequence[str]:
        """As `label` of each, which seldom changes any."""
        joined = "".join(texts)
        is_plain = joined.isprintable() and not any(sign in joined for sign in f'{self.separator}"#=(|')
        return texts if is_plain else [*map(self.label, texts)]

    def cells(self, values: Iterable[Value | str]) -> list[str]:
        """Of numbers, or of times."""
        texts = [value if isinstance(value, str) else self.number(value) for value in values]
        may_hold_separator = self.separator in f"{self.decimal}+-eNAinf:TZ"
        return [*map(self.cell, texts)] if may_hold_separator else texts

    def line(self, labels: Iterable[str]) -> str:
        return self.separator.join(map(self.label, labels)) + "\n"

    def rows(self, columns: Sequence["ValueColumn | Times"]) -> list[bytes]:
        """Each row's cells, each after a separator."""
        has_array = not all(isinstance(column, list) for column in columns)
        if has_array and repays(len(columns[0]), _ROWS_FOR_ORJSON):
            from regress.fast.doubles import rows_of_doubles

            with_point = Style(digits=self.digits).number
            if rows := rows_of_doubles(columns, self.separator, self.decimal, self.digits, with_point):
                return rows
        cells = (self.cells(column if isinstance(column, list) else column.tolist()) for column in columns)
        return [encode(self.separator.join(["", *row])) for row in zip(*cells)]


def _rounded(numerator: int, denominator: int, digits: int | None) -> str:
    """To so many digits, or to the nearest double if it is within their range."""
    if digits is None:
        try:
            if (nearest := numerator / denominator) or not numerator:  # int / int is correctly rounded
                return repr(nearest).removesuffix(".0")
        except OverflowError:
            pass
        digits = _DIGITS_BEYOND_DOUBLES
    return _laid_out(decimals.context(digits).divide(numerator, denominator), digits)


def _laid_out(value: decimal.Decimal, digits: int) -> str:
    """As %g lays out a number of this precision."""
    exponent = value.adjusted() if value else 0
    is_fixed = -4 <= exponent < digits
    text = format(value, "f") if is_fixed else format(value, "e").partition("e")[0]
    text = text.rstrip("0").removesuffix(".") if "." in text else text
    return text if is_fixed else f"{text}e{exponent:+03d}"
