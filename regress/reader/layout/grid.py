"""The opening lines as one separator splits them, with each cell classified once.

A cell's kind is one letter, so that the kinds of a row or a column are a string: `ash,2024-01-31,3.5,NA,` is `wdnm_`.
A value is a number or a date.
"""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from regress.core import cells, dates
from regress.core.errors import RegressError
from regress.reader.layout import Hints, Shape
from regress.reader.records import Record, is_comment, is_decoration, records, split

NUMBER = "n"
DATE = "d"  # or a time of day
WORD = "w"  # any other text
MISSING = "m"
BLANK = "_"

# Faulty values count as numbers, so that a row of them is an error and not a header or a footer.
_FAULTS = frozenset(["inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#value!", "#ref!", "#num!", "#name?"])
_MOST_VOTES = 4  # of one row, for the table's width


class Kinds(dict[str, str]):
    """The kind of any cell, under either decimal mark: `kinds["1,5"]` is NUMBER. Each is worked out once."""

    def __init__(self, markers: cells.Markers) -> None:
        self._markers = markers

    def __missing__(self, cell: str) -> str:
        self[cell] = self._classify(cell)
        return self[cell]

    def _classify(self, cell: str) -> str:
        """The cheapest tests come first, so that a plain table compiles no pattern."""
        is_plain_number = cell.lstrip("-").replace(".", "", 1).isdecimal()
        if is_plain_number or (cell == "-" and self._markers.dash_is_zero):
            return NUMBER
        if not cell:
            return BLANK
        if cell in self._markers:
            return MISSING
        if cells.spelling(cell, ".") or cell.lower() in _FAULTS:
            return NUMBER
        needs_decimal_comma = "," in cell[:-1] or cell.count(".") > 1
        if needs_decimal_comma and cells.spelling(cell, ","):
            return NUMBER
        if dates.is_date(cell) or (":" in cell and re.fullmatch(dates.CLOCK, cell, re.I)):
            return DATE
        return WORD

    def of(self, row: list[str]) -> str:
        """A letter for each cell."""
        return "".join(map(self.__getitem__, row))

    def resembles(self, text: str, row_shape: Shape) -> bool:
        """Whether this line would be a row with another separator, or with its labels in quotes."""
        shape = shape_of(self.of(re.split(r'[\s,;|"]+', text)))
        return shape.runs == row_shape.runs and shape.values >= row_shape.values > 0


def shape_of(kinds: str) -> Shape:
    """The shape of a row whose cells have these kinds.

    >>> shape_of("wwdnm_")
    Shape(runs='wn', values=3)
    """
    kinds = kinds.replace(BLANK, "").replace(DATE, NUMBER).replace(MISSING, NUMBER)
    return Shape("".join(kind for kind, _ in groupby(kinds)), kinds.count(NUMBER))


def has_value(kinds: str) -> bool:
    return NUMBER in kinds or DATE in kinds


class Row(NamedTuple):
    """A record of the opening lines, which may yet prove to be a title or a header."""

    line: int
    text: str
    cells: list[str]
    kinds: str  # a letter for each cell

    @property
    def used(self) -> int:
        """The number of cells, less any empty ones at the end."""
        return len(self.kinds.rstrip(BLANK))

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")

    @property
    def leading_words(self) -> str:
        """The words before the first value, which between blanks may be one label."""
        count = len(self.kinds) - len(self.kinds.lstrip(WORD))
        return " ".join(self.cells[:count])

    @property
    def is_directive(self) -> bool:
        """Whether this is like Grace's `@ legend on` or ARFF's `@attribute x real`, and unlike `@timestamp,load`."""
        return self.text.startswith("@") and re.match(r"@\w*( |$)", self.text) is not None


class Grid:
    """The opening lines of each file under one separator, and the table that they then seem to hold."""

    files: list[list[Row]]  # the rows of each file
    span: int  # the cells of a usual row, with any trailing empty ones
    width: int  # the same, without those
    body: list[Row]  # the rows of all the files that have values and the usual width

    def __init__(self, files: list[list[str]], separator: str, hints: Hints, kinds: Kinds) -> None:
        self.separator = separator
        self.hints = hints
        self.kinds = kinds
        self.border = False
        self._measure(files)
        if self._has_border():
            self.border = True
            self._measure(files)
        self.numbers = sum(row.kinds.count(NUMBER) for row in self.body)
        columns = ["".join(column) for column in zip(*(row.kinds[: self.width] for row in self.body))]
        # Each of these lists of columns is a part of the one before.
        self.valued = [i for i, column in enumerate(columns) if not _is_mostly_words(column)]
        self.filled = [i for i in self.valued if has_value(columns[i])]
        self.numeric = [i for i in self.filled if columns[i].count(NUMBER) > columns[i].count(DATE)]
        self.shape = shape_of(self._usual_kinds())

    def _measure(self, files: list[list[str]]) -> None:
        """Split the lines, and let the rows vote on the table's width. One with more numbers has more votes."""
        self.files = [self.rows_of(lines) for lines in files]
        voters = self._voters()
        votes: Counter[int] = Counter()
        for row in voters:
            votes[len(row.cells)] += min(max(1, row.kinds.count(NUMBER)), _MOST_VOTES)
        self.span = max(votes, key=votes.__getitem__, default=0)
        self.width = max((row.used for row in voters if len(row.cells) == self.span), default=0)
        self.body = [row for row in voters if self.fits(row)]

    def _voters(self) -> list[Row]:
        """The rows that have a number; failing those, the rows that come nearest to having one."""
        rows = [row for rows in self.files for row in rows if not row.text.startswith("@ ")]
        signs_of_a_row = [NUMBER, MISSING, DATE]
        if self.hints.like:  # A table to predict from may have nothing but categories.
            signs_of_a_row.append(WORD)
        for kind in signs_of_a_row:
            if voters := [row for row in rows if kind in row.kinds]:
                return voters
        return []

    def _has_border(self) -> bool:
        """Whether every row of the usual width opens and closes with a bar, as in Markdown."""
        if self.separator not in "|│":
            return False
        usual = [row for rows in self.files for row in rows if len(row.cells) == self.span]
        return bool(usual) and all(row.kinds[0] == row.kinds[-1] == BLANK for row in usual)

    def _usual_kinds(self) -> str:
        kinds = [WORD] * self.width
        for column in self.valued:
            kinds[column] = BLANK
        for column in self.filled:
            kinds[column] = NUMBER
        return "".join(kinds)

    def rows_of(self, lines: list[str]) -> list[Row]:
        """The records that are not blank, comments or decoration."""
        return [
            self.row(line, text, parts[1:] if self.border and not parts[0] else parts)
            for line, text, parts in _lenient_records(lines, self.separator)
            if any(parts) and not is_comment(text) and not is_decoration(text)
        ]

    def row(self, line: int, text: str, parts: list[str]) -> Row:
        return Row(line, text, parts, self.kinds.of(parts))

    def fits(self, row: Row) -> bool:
        """Whether it has the table's width, give or take empty cells at the end."""
        return row.used <= self.span and len(row.cells) >= self.width

    def over_values(self, row: Row) -> str:
        """The kinds of this row's cells in the valued columns."""
        return "".join(row.kinds[i] for i in self.valued if i < len(row.kinds))

    def is_text(self, row: Row) -> bool:
        """Whether it has words where the rows have values."""
        kinds = self.over_values(row)
        if NUMBER in kinds:
            return False
        return self._names_numeric_columns(row) if DATE in kinds else WORD in kinds

    def _names_numeric_columns(self, row: Row) -> bool:
        """Whether a row with a date or time is a header all the same, as sar's `10:00:00 CPU %user %idle` is.

        A row of data with a mark in place of each number has one word, or the same word again.
        """
        if not (self.numeric and self.fits(row) and all(row.kinds[i] == WORD for i in self.numeric)):
            return False
        words = [cell for cell, kind in zip(row.cells, row.kinds) if kind == WORD]
        return len(set(words)) == len(words) > 1

    def is_complete(self, row: Row) -> bool:
        """Whether it is a row beyond doubt, with a value in every column that has values."""
        if not self.fits(row) or not has_value(row.kinds):
            return False
        return all(row.kinds[i] in (NUMBER, DATE) for i in self.filled) and WORD not in self.over_values(row)

    def may_be_row(self, row: Row) -> bool:
        """Whether this is a row, however faulty, rather than a line of prose."""
        if row.is_directive and 0 in self.valued:
            return False
        if self.fits(row):
            return not self.is_text(row)
        opens_like_a_row = row.kinds[0] in (NUMBER, DATE) and 0 in self.filled
        label_columns = self.width - len(self.valued)
        has_few_words = row.kinds.count(WORD) <= label_columns + 1
        if NUMBER in row.kinds and (opens_like_a_row or has_few_words):
            return True
        return self.kinds.resembles(row.text, self.shape)


def _is_mostly_words(column: str) -> bool:
    return 2 * column.count(WORD) > len(column) - column.count(MISSING)


def _lenient_records(lines: list[str], separator: str) -> Iterator[Record]:
    """A line with a stray quote counts as if it had none. If it proves to be data, the row reader will refuse it."""
    done = 0
    while done < len(lines):
        try:
            yield from records(enumerate(lines[done:], done + 1), separator)
            return
        except RegressError as error:
            done = error.line
            text = lines[error.line - 1]
            yield Record(error.line, text, split(text.replace('"', ""), separator))
