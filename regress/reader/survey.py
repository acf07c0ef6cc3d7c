"""The opening lines as each separator would split them, and the choice among the separators."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from regress.core import cells
from regress.core.errors import RegressError
from regress.reader.layout import Hints
from regress.reader.records import BLANKS, Record, is_comment, is_decoration, records, split

NUMBER, WORD, MISSING, EMPTY = "n", "w", "m", "_"
_SEPARATORS = "\t,;|│"
# Faulty values, so that a row of them is an error and not a header.
_FAULTS = frozenset(["inf", "-inf", "+inf", "infinity", "-infinity", "#div/0!", "#value!", "#ref!", "#num!", "#name?"])


class Row(NamedTuple):
    line: int
    text: str
    cells: list[str]
    kinds: str  # a letter for each cell

    @property
    def used(self) -> int:
        return len(self.kinds.rstrip(EMPTY))


class Survey:
    """`body` is the rows that have values and the usual width, and `numeric` the columns that are not mostly words."""

    def __init__(self, lines: list[str], separator: str, hints: Hints) -> None:
        self.separator = separator
        self.hints = hints
        self._markers = cells.Markers(hints.missing)
        self.rows = [
            self.row(line, text, parts)
            for line, text, parts in _records(lines, separator)
            if any(parts) and not is_comment(text) and not is_decoration(text)
        ]
        valued = [row for row in self.rows if NUMBER in row.kinds]
        valued = valued or [row for row in self.rows if MISSING in row.kinds]
        votes: Counter[int] = Counter()
        for row in valued:
            votes[len(row.cells)] += min(max(1, row.kinds.count(NUMBER)), 4)
        self.span = max(votes, key=votes.__getitem__, default=0)
        self.width = max((row.used for row in valued if len(row.cells) == self.span), default=0)
        self.body = [row for row in valued if self.fits(row)]
        self.numbers = sum(row.kinds.count(NUMBER) for row in self.body)
        columns = zip(*(row.kinds[: self.width] for row in self.body))
        self.numeric = [i for i, kinds in enumerate(columns) if kinds.count(NUMBER) >= kinds.count(WORD)]

    def row(self, line: int, text: str, row: list[str]) -> Row:
        return Row(line, text, row, "".join(map(self._kind, row)))

    def _kind(self, cell: str) -> str:
        if cell.lstrip("-").replace(".", "", 1).isdecimal():
            return NUMBER
        if cell in self._markers:
            return MISSING if cell else EMPTY
        marks = ",." if "," in cell else "."
        if any(cells.spelling(cell, mark) for mark in marks) or cell.lower() in _FAULTS:
            return NUMBER
        several_points = cell.count(".") > 1 and cells.spelling(cell, ",")
        return NUMBER if several_points or (self.hints.dates and cells.seconds(cell)) else WORD

    def fits(self, row: Row) -> bool:
        return row.used <= self.span and len(row.cells) >= self.width

    def over_numbers(self, row: Row) -> str:
        """The kinds of this row's cells in the numeric columns."""
        return "".join(row.kinds[i] for i in self.numeric if i < len(row.kinds))

    def is_text(self, row: Row) -> bool:
        kinds = self.over_numbers(row)
        return WORD in kinds and NUMBER not in kinds

    def splits_header(self) -> int:
        """2 if a row of text above the body has its width, 1 if one lacks only a name for a column of labels."""
        above = [row for row in self.rows if self.width > 1 and row.line < self.body[0].line and self.is_text(row)]
        above = [row for row in above if any(map(str.isalpha, row.cells[row.used - 1]))]
        short = 0 not in self.numeric and self.width > 2 and any(row.used == self.width - 1 for row in above)
        return 2 if any(map(self.fits, above)) else int(short)

    def words(self) -> Iterator[str]:
        return (
            cell for row in self.body if WORD in row.kinds for cell, kind in zip(row.cells, row.kinds) if kind == WORD
        )

    def joins_numbers(self) -> bool:
        """Whether some cell is only numbers with blanks between them, or a number and a remark."""
        return any(WORD not in self.row(0, cell, split(cell, BLANKS)).kinds for cell in set(self.words()))


def _records(lines: list[str], separator: str) -> Iterator[Record]:
    """A line with a stray quote counts as if it had none. If it proves to be data, the reader will refuse it."""
    done = 0
    while done < len(lines):
        try:
            yield from records(enumerate(lines[done:], done + 1), separator)
            return
        except RegressError as error:
            done = error.line
            yield done, lines[done - 1], split(lines[done - 1].replace('"', ""), separator)


def survey(lines: list[str], hints: Hints) -> Survey:
    """The lines as split by the separator that suits them best."""
    declared = re.fullmatch(r'"?sep=([^\w"])"?[,;\t]*', lines[0]) if lines and "sep=" in lines[0] else None
    if separator := hints.separator or (declared and declared[1]):
        return Survey(["", *lines[1:]] if declared else lines, separator, hints)
    if hints.like:
        separator, decimal = hints.like
        alike = Survey(lines, separator, hints)
        if alike.span == 1 and len(alike.body) >= len(alike.rows) - 1 and (decimal == "," or "," not in "".join(lines)):
            return alike  # one column, even if it has decimal commas
    text = "\n".join(line for line in lines if not is_comment(line))
    surveys = [Survey(lines, separator, hints) for separator in _SEPARATORS if separator in text]
    surveys = [each for each in surveys if each.span > 1]
    best = max(surveys, key=_merit) if len(surveys) > 1 else next(iter(surveys), None)
    has_blanks = " " in text or (best and best.separator != "\t" and "\t" in text)
    if best and best.numbers and (not has_blanks or (best.splits_header() == 2 and not best.joins_numbers())):
        return best
    blanks = Survey(lines, BLANKS, hints)
    return blanks if not best or _blanks_win(blanks, best) else best


def _merit(each: Survey) -> tuple[int, int, int]:
    """Commas find as many numbers in `1,5;3,0` as semicolons do, but leave `5;3`."""
    torn = sum(bool(re.search(r"^\d+\)?[\t;|]|[\t;|]\D?\d[\d.]*$", cell)) for cell in each.words())
    return each.numbers, each.splits_header(), -torn


def _blanks_win(blanks: Survey, other: Survey) -> bool:
    """Blanks also find numbers inside labels, as in `31 Jan 2024`, so more numbers alone are not enough."""
    if not blanks.numbers or blanks.numbers < other.numbers:
        return False
    if not other.numbers or len(blanks.body) > 2 * len(other.body):
        return True
    if blanks.splits_header() != other.splits_header():
        return blanks.splits_header() > other.splits_header()
    return other.joins_numbers() or len(blanks.body) > len(other.body)
