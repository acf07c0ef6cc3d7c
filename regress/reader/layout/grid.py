"""The opening lines as one separator splits them, with each cell classified once."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby
from typing import NamedTuple

from regress.core import cells, dates
from regress.core.errors import RegressError
from regress.reader.layout import Hints, Shape
from regress.reader.records import Record, is_comment, is_decoration, records, split

NUMBER, DATE, WORD, MISSING, BLANK = "ndwm_"
# Faulty values, so that a row of them is an error and not a header or a footer.
_FAULTS = frozenset(["inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#value!", "#ref!", "#num!", "#name?"])


class Kinds(dict[str, str]):
    """The kind of any cell, under either decimal mark."""

    def __init__(self, markers: cells.Markers) -> None:
        self._markers = markers

    def __missing__(self, cell: str) -> str:
        self[cell] = self._kind(cell)
        return self[cell]

    def _kind(self, cell: str) -> str:
        if cell.lstrip("-").replace(".", "", 1).isdecimal() or (cell == "-" and self._markers.dash_is_zero):
            return NUMBER
        if not cell or cell in self._markers:
            return MISSING if cell else BLANK
        if cells.spelling(cell, ".") or cell.lower() in _FAULTS:
            return NUMBER
        if ("," in cell[:-1] or cell.count(".") > 1) and cells.spelling(cell, ","):
            return NUMBER
        return DATE if dates.is_date(cell) or (":" in cell and re.fullmatch(dates.CLOCK, cell, re.I)) else WORD

    def of(self, row: list[str]) -> str:
        return "".join(map(self.__getitem__, row))

    def resembles(self, text: str, shape: Shape) -> bool:
        """Whether this line would be a row with another separator, or with its labels in quotes."""
        kinds = self.of(re.split(r'[\s,;|"]+', text))
        found = shape_of(kinds)
        return found.runs == shape.runs and found.values >= shape.values > 0


def shape_of(kinds: str) -> Shape:
    kinds = kinds.replace(BLANK, "").replace(DATE, NUMBER).replace(MISSING, NUMBER)
    return Shape("".join(kind for kind, _ in groupby(kinds)), kinds.count(NUMBER))


def has_value(kinds: str) -> bool:
    return NUMBER in kinds or DATE in kinds


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]
    kinds: str  # a letter for each cell

    @property
    def used(self) -> int:
        return len(self.kinds.rstrip(BLANK))

    @property
    def is_directive(self) -> bool:
        """Whether this is like Grace's `@ legend on` or ARFF's `@attribute x real`, and unlike `@timestamp,load`."""
        return self.text.startswith("@") and re.match(r"@\w*( |$)", self.text) is not None

    @property
    def leading_words(self) -> str:
        """The words before the first value, which between blanks may be one label."""
        return " ".join(self.cells[: len(self.kinds) - len(self.kinds.lstrip(WORD))])

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")


class Grid:
    """`body` is the rows that have values and the usual width, and `valued` the columns that are not mostly words."""

    def __init__(self, files: list[list[str]], separator: str, hints: Hints, kinds: Kinds) -> None:
        self.separator = separator
        self.hints = hints
        self.kinds = kinds
        self.border = False
        self._measure(files)
        usual = [row for rows in self.files for row in rows if len(row.cells) == self.span]
        if separator in "|│" and usual and all(row.kinds[0] == row.kinds[-1] == BLANK for row in usual):
            self.border = True
            self._measure(files)
        self.numbers = sum(row.kinds.count(NUMBER) for row in self.body)
        columns = ["".join(column) for column in zip(*(row.kinds[: self.width] for row in self.body))]
        self.valued = [i for i, each in enumerate(columns) if 2 * each.count(WORD) <= len(each) - each.count(MISSING)]
        self.filled = [i for i in self.valued if has_value(columns[i])]
        self.numeric = [i for i in self.filled if columns[i].count(NUMBER) > columns[i].count(DATE)]
        filled, valued = set(self.filled), set(self.valued)
        self.shape = shape_of(
            "".join(NUMBER if i in filled else BLANK if i in valued else WORD for i in range(self.width))
        )

    def _measure(self, files: list[list[str]]) -> None:
        self.files = [*map(self.rows_of, files)]
        rows = [row for each in self.files for row in each if not row.text.startswith("@ ")]
        wanted = [NUMBER, MISSING, DATE] + [WORD] * bool(self.hints.like)
        voters = next(filter(None, ([row for row in rows if kind in row.kinds] for kind in wanted)), [])
        votes: Counter[int] = Counter()
        for row in voters:
            votes[len(row.cells)] += min(max(1, row.kinds.count(NUMBER)), 4)
        self.span = max(votes, key=votes.__getitem__, default=0)
        self.width = max((row.used for row in voters if len(row.cells) == self.span), default=0)
        self.body = [row for row in voters if self.fits(row)]

    def rows_of(self, lines: list[str]) -> list[Row]:
        """Those that are not blank, comments or decoration."""
        return [
            self.row(line, text, parts[1:] if self.border and not parts[0] else parts)
            for line, text, parts in _records(lines, self.separator)
            if any(parts) and not is_comment(text) and not is_decoration(text)
        ]

    def row(self, line: int, text: str, row: list[str]) -> Row:
        return Row(line, text, row, self.kinds.of(row))

    def fits(self, row: Row) -> bool:
        return row.used <= self.span and len(row.cells) >= self.width

    def over_values(self, row: Row) -> str:
        """The kinds of this row's cells in the valued columns."""
        return "".join(row.kinds[i] for i in self.valued if i < len(row.kinds))

    def is_text(self, row: Row) -> bool:
        kinds = self.over_values(row)
        if has_value(kinds):
            return NUMBER not in kinds and self._names_numeric_columns(row)
        return WORD in kinds

    def _names_numeric_columns(self, row: Row) -> bool:
        """Whether a row with a date or time is a header all the same, as sar's `10:00:00 CPU %user %idle` is.

        A row of data with a mark in place of each number has one word, or the same word again.
        """
        if not (self.numeric and self.fits(row) and all(row.kinds[i] == WORD for i in self.numeric)):
            return False
        words = [cell for cell, kind in zip(row.cells, row.kinds) if kind == WORD]
        return len(set(words)) == len(words) > 1

    def is_complete(self, row: Row) -> bool:
        has_values = self.fits(row) and all(row.kinds[i] in (NUMBER, DATE) for i in self.filled)
        return has_values and has_value(row.kinds) and WORD not in self.over_values(row)

    def may_be_row(self, row: Row) -> bool:
        """Whether this is a row, however faulty, rather than a line of prose."""
        if row.is_directive and 0 in self.valued:
            return False
        if self.fits(row):
            return not self.is_text(row)
        words, opens_alike = row.kinds.count(WORD), row.kinds[0] in (NUMBER, DATE) and 0 in self.filled
        if NUMBER in row.kinds and (opens_alike or words <= self.width - len(self.valued) + 1):
            return True
        return self.kinds.resembles(row.text, self.shape)


def _records(lines: list[str], separator: str) -> Iterator[Record]:
    """A line with a stray quote counts as if it had none. If it proves to be data, the reader will refuse it."""
    done = 0
    while done < len(lines):
        try:
            yield from records(enumerate(lines[done:], done + 1), separator)
            return
        except RegressError as error:
            done = error.line
            yield Record(done, lines[done - 1], split(lines[done - 1].replace('"', ""), separator))
