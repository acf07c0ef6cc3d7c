"""How numbers and cells are written."""

import decimal
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from regress.core import decimals
from regress.core.batch import Dialect
from regress.core.errors import escaped
from regress.core.switch import repays
from regress.core.text import encode
from regress.options import Options
from regress.reader.records import BLANKS
from regress.statistics import Value

_ROWS_FOR_ORJSON = 500


class Style(NamedTuple):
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
        if isinstance(value, float):
            text = f"{value + 0.0:.{min(self.digits, 15)}g}" if self.digits else repr(value + 0.0).removesuffix(".0")
            return text.replace(".", self.decimal).replace("nan", "NA")
        if value is None or isinstance(value, int):
            return "NA" if value is None else str(value)
        return _rounded(value.numerator, value.denominator, self.digits).replace(".", self.decimal)

    def in_full(self, numerator: int, denominator: int) -> str:
        """A decimal fraction with all its digits."""
        digits = numerator.bit_length() + denominator.bit_length() + 1
        return _laid_out(decimals.context(digits).divide(numerator, denominator), 21).replace(".", self.decimal)

    def cell(self, text: str) -> str:
        if self.separator == BLANKS:
            plain = bool(text) and min(text) > " " and '"' not in text
        else:
            plain = not any(sign in text for sign in (self.separator, '"', "\n", "\r"))
        return text if plain and not text.startswith("#") else '"' + text.replace('"', '""') + '"'

    def label(self, text: str) -> str:
        """A key or a name, which neither a spreadsheet nor a terminal may act on."""
        would_run = text.startswith("=") or (text.startswith(("+", "-", "@")) and ("(" in text or "|" in text))
        return self.cell("'" * would_run + (escaped(text) if self.on_terminal else text))

    def labels(self, texts: Sequence[str]) -> Sequence[str]:
        """As `label` of each, which seldom changes any."""
        joined = "".join(texts)
        is_plain = joined.isprintable() and not any(sign in joined for sign in f'{self.separator}"#=(|')
        return texts if is_plain else [*map(self.label, texts)]

    @property
    def _quotes_numbers(self) -> bool:
        return self.separator in f"{self.decimal}+-eNAinf"

    def cells(self, values: Iterable[Value | str]) -> list[str]:
        texts = [value if isinstance(value, str) else self.number(value) for value in values]
        return [*map(self.cell, texts)] if self._quotes_numbers or self.separator in ":TZ" else texts

    def line(self, labels: Iterable[str], values: Iterable[Value] = ()) -> str:
        return self.separator.join([*map(self.label, labels), *self.cells(values)]) + "\n"

    def rows(self, columns: Sequence[Any]) -> list[bytes]:
        """Each row's cells, each after a separator, from columns that are lists of values or arrays of doubles."""
        is_many = repays(len(columns[0]), _ROWS_FOR_ORJSON) and not all(isinstance(column, list) for column in columns)
        is_usual = not self.digits and self.separator in ",;|\t " and self.separator != self.decimal
        if is_many and is_usual and all(map(_are_doubles, columns)):
            return self._doubles(columns)
        lists = (self.cells(column if isinstance(column, list) else column.tolist()) for column in columns)
        return [encode(self.separator.join(["", *row])) for row in zip(*lists)]

    def _doubles(self, columns: Sequence[Any]) -> list[bytes]:
        """orjson writes what `repr` does, ten times as fast, for numbers that need no exponent."""
        import numpy as np
        import orjson

        matrix = np.column_stack([np.asarray(column, float) for column in columns])
        matrix += 0.0
        sizes = np.abs(matrix)
        odd = ~(((sizes >= 1e-4) | (sizes == 0)) & (sizes < 1e16))
        others, matrix[odd] = matrix[odd].tolist(), np.nan
        first, *rest = orjson.dumps(matrix, option=orjson.OPT_SERIALIZE_NUMPY).split(b"n")  # of null
        text = first + b"".join([b"%r%b" % (value, piece[3:]) for value, piece in zip(others, rest)])
        text = text.replace(b"nan", b"NA") if np.isnan(sizes).any() else text
        if (sizes == np.floor(sizes)).any():
            text = text.replace(b".0,", b",").replace(b".0]", b"]")
        text, signs = text.replace(b"[", b""), encode(self.separator + self.decimal)
        rows = (text if signs == b",." else text.translate(bytes.maketrans(b",.", signs))).split(b"]")
        rows[0], rows[-2:] = signs[:1] + rows[0], []
        return rows


def _are_doubles(column: Any) -> bool:
    return {*map(type, column)} <= {float, type(None)} if isinstance(column, list) else bool(column.dtype == "float64")


def _rounded(numerator: int, denominator: int, digits: int | None) -> str:
    if digits is None:
        try:
            if (nearest := numerator / denominator) or not numerator:  # int / int is correctly rounded
                return repr(nearest).removesuffix(".0")
        except OverflowError:
            pass
        digits = 17
    return _laid_out(decimals.context(digits).divide(numerator, denominator), digits)


def _laid_out(value: decimal.Decimal, digits: int) -> str:
    """As %g lays out a number of this precision."""
    exponent = value.adjusted() if value else 0
    is_fixed = -4 <= exponent < digits
    text = format(value, "f") if is_fixed else format(value, "e").partition("e")[0]
    text = text.rstrip("0").removesuffix(".") if "." in text else text
    return text if is_fixed else f"{text}e{exponent:+03d}"
