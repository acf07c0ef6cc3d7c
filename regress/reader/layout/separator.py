"""The choice of a separator: the one that finds the most numbers in rows of a steady width.

First the marks compete: tab, comma, semicolon and bar. Then the best of them meets runs of blanks.
"""

import re
from enum import IntEnum
from itertools import takewhile
from typing import NamedTuple

from regress.core import cells
from regress.core.batch import Dialect
from regress.core.errors import RegressError, quoted
from regress.core.schema import Schema
from regress.core.text import folded
from regress.reader.layout import Hints
from regress.reader.layout.grid import NUMBER, WORD, Grid, Kinds, Row
from regress.reader.records import BLANKS, is_comment, split

_MARKS = "\t,;|│"
# A cell that holds the end of one number and the start of the next, because the commas were within numbers.
_TORN_CELL = (
    r"^\d+\)?[\t;|]"  # 5;ash
    r"|[\t;|]\D?\d[\d.]*$"  # ash;3
    r"|^\d[\d.]*\)? +[-−(]?\D?\d[\d.]*$"  # 5 3
)


class _HeaderFit(IntEnum):
    """How well the best row of text above the body would do as its header."""

    NONE = 0
    LACKS_LABELS_NAME = 1
    FULL = 2


class _Score(NamedTuple):
    """The merit of a separator. Scores compare field by field, and the higher wins."""

    numbers: int
    header_fit: _HeaderFit
    wholeness: int  # minus the number of torn cells


def declared(line: str) -> str | None:
    """The separator that Excel's first line gives, if this is such a line.

    >>> declared("sep=;"), declared("x;y")
    (';', None)
    """
    if "sep=" not in line:
        return None
    match = re.fullmatch(r'"?sep=([^\w"])"?[,;\t]*', line)
    return match[1] if match else None


def best_grid(files: list[list[str]], hints: Hints) -> Grid:
    """The opening lines of these files, split by the separator that suits them best."""
    kinds = Kinds(cells.Markers(hints.missing, hints.not_missing))
    if hints.separator:
        return Grid(files, hints.separator, hints, kinds)
    text = "\n".join(line for lines in files for line in lines if not is_comment(line))
    if single := _single_column(files, text, hints, kinds):
        return single
    grids = [Grid(files, mark, hints, kinds) for mark in _MARKS if mark in text]
    grids = [grid for grid in grids if grid.span > 1]
    if not grids:
        return Grid(files, BLANKS, hints, kinds)
    marked = max(grids, key=_score) if len(grids) > 1 else grids[0]
    has_other_blanks = " " in text or ("\t" in text and marked.separator != "\t")
    if marked.numbers and not has_other_blanks:
        return marked
    most_numbers = _numbers_outside_labels(marked) if marked.numbers else None
    if most_numbers is not None and _score(marked) >= _Score(most_numbers, _HeaderFit.FULL, 0):
        return marked  # Blanks could do no better, so the lines need not be split again.
    return _better_of(marked, Grid(files, BLANKS, hints, kinds), most_numbers)


def _single_column(files: list[list[str]], text: str, hints: Hints, kinds: Kinds) -> Grid | None:
    """The lines as one column, if they are that and what is known already shows that their commas part no cells."""
    if hints.like:
        dialect, schema = hints.like
    elif hints.decimal == ",":
        dialect, schema = Dialect(BLANKS), None
    else:
        return None
    grid = Grid(files, dialect.separator, hints, kinds)
    if grid.span != 1:
        return None
    if schema and _is_column_of_labels(text, schema):
        return grid
    has_decimal_commas = (hints.decimal or dialect.decimal) == ","
    most_commas = grid.numbers if has_decimal_commas else 0
    return grid if grid.filled and text.count(",") <= most_commas else None


def _is_column_of_labels(text: str, fitted: Schema) -> bool:
    """Whether its first line is one of the fitted table's names, or it has no digit and no separator."""
    first_line = text.partition("\n")[0]
    return folded(first_line) in map(folded, fitted.names) or not re.search(f"[0-9{_MARKS}]", text)


def _better_of(marked: Grid, blanks: Grid, most_numbers: int | None) -> Grid:
    """Choose between a mark and blanks, which get credit for no more than `most_numbers`."""
    if len(blanks.body) > 2 * len(marked.body):  # The mark is only in a few labels or titles.
        return blanks if blanks.numbers else marked
    marked_score, blanks_score = _score(marked), _score(blanks)
    if marked.numbers and marked_score.header_fit == _HeaderFit.FULL > blanks_score.header_fit:
        return marked
    if most_numbers is not None:
        blanks_score = blanks_score._replace(numbers=min(blanks.numbers, most_numbers))
    is_tie = blanks_score == marked_score and blanks.numbers > 0
    if is_tie and marked.separator == "," and all(map(_may_join_numbers, marked.body)):
        remedies = "give -d , if commas part the cells, or -d space if they are within numbers"
        raise RegressError(f"rows such as {quoted(marked.body[0].text)} can be split in two ways; {remedies}")
    return blanks if blanks_score > marked_score else marked


def _words(row: Row) -> list[str]:
    return [cell for cell, kind in zip(row.cells, row.kinds) if kind == WORD]


def _may_join_numbers(row: Row) -> bool:
    """Whether a cell may hold the ends of two numbers around a label, as the middle one of `1,5 abc 3,25` does."""
    return any(re.fullmatch(r"\d\S* .* \S*\d", word) for word in _words(row))


def _score(grid: Grid) -> _Score:
    torn_cells = 0
    if grid.separator == ",":  # Commas find as many numbers in `1,5;3,0` as semicolons do, but leave `5;3` torn.
        words = (word for row in grid.body if WORD in row.kinds for word in _words(row))
        torn_cells = sum(re.search(_TORN_CELL, word) is not None for word in words)
    return _Score(grid.numbers, _header_fit(grid), -torn_cells)


def _header_fit(grid: Grid) -> _HeaderFit:
    if grid.width < 2:
        return _HeaderFit.NONE
    first_file = next((rows for rows in grid.files if rows), [])
    above = takewhile(lambda row: not grid.is_complete(row), first_file)
    headers = [row for row in above if grid.is_text(row) and not row.is_directive and _ends_in_a_name(row)]
    if any(map(grid.fits, headers)):
        return _HeaderFit.FULL
    has_labels = 0 not in grid.valued and grid.width > 2
    if has_labels and any(row.used == grid.width - 1 for row in headers):
        return _HeaderFit.LACKS_LABELS_NAME
    return _HeaderFit.NONE


def _ends_in_a_name(row: Row) -> bool:
    return any(character.isalpha() for character in row.cells[row.used - 1])


def _numbers_outside_labels(marked: Grid) -> int:
    """The numbers that blanks could find in this grid's cells, less those in `31 Jan 2024`, `Room 5` and `1 234,5`."""
    count = 0
    for row in (row for rows in marked.files for row in rows):
        count += row.kinds.count(NUMBER)
        if not row.kinds.strip(NUMBER):
            continue
        for cell, kind in zip(row.cells, row.kinds):
            if kind != NUMBER and not cell.isalnum():
                count += _numbers_within(cell, marked.kinds)
    return count


def _numbers_within(cell: str, kinds: Kinds) -> int:
    """The numbers between this cell's blanks, unless it is a label or one number with spaces among its thousands."""
    parts = kinds.of(split(cell, BLANKS))
    if len(parts) > 1 and (WORD in parts or kinds[cell.replace(" ", "\xa0")] == NUMBER):
        return 0
    return parts.count(NUMBER)
