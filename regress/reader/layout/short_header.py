"""A line of text that has one name fewer than the rows below it have cells.

R and pandas write a header so above row labels. But it may be a title, or a header that lacks some other name, or
the rows' extra cell may be the thousands of a number. A wrong guess would shift every name by one.
"""

import re
from itertools import pairwise

from regress.core import cells
from regress.core.errors import RegressError, counted, quoted
from regress.reader.layout.grid import DATE, Grid, Row, has_value
from regress.reader.records import BLANKS
from regress.reader.totals import is_total


def short_header(grid: Grid, row: Row, body: list[Row]) -> Row | None:
    """The row with an empty name put first, if it is a header above row labels; None if it is a title.

    Where that is in doubt, it is an error. All of `body` has the table's width.
    """
    if row.used != grid.width - 1 or grid.fits(row) or has_value(row.kinds):
        return None
    header = grid.row(row.line, row.text, ["", *row.cells])
    labels_are_text = have_quoted_labels(body) or 0 not in grid.valued or body[0].kinds[0] == DATE
    labels = [below.cells[0] for below in body if not is_total(below.cells[0])]
    labels_are_whole = all(label.isdecimal() for label in labels)
    labels_are_row_numbers = labels_are_whole and len(set(labels)) == len(labels)

    if grid.hints.header:
        if labels_are_text or labels_are_whole:
            return header
        raise _lacks_a_name(grid, row)
    if row.used == 1 and not labels_are_text:
        _refuse_decimal_commas(grid, row, body)
        return None
    if labels_are_text:
        return header
    if grid.separator == BLANKS:  # Any title splits into cells here, so its width is weak evidence.
        if labels_are_row_numbers:
            raise _title_or_header(row)
        return None
    if labels_are_row_numbers:
        return header
    raise _title_or_header(row) if labels_are_whole else _lacks_a_name(grid, row)


def have_quoted_labels(body: list[Row]) -> bool:
    return all(row.text.lstrip().startswith('"') for row in body)


def _title_or_header(row: Row) -> RegressError:
    remedies = "give --header if it is a header, or --no-header if it is a title"
    return RegressError(f"{quoted(row.text)} is a title, or a header above row labels; {remedies}", row.line)


def _lacks_a_name(grid: Grid, row: Row) -> RegressError:
    problem = f"{quoted(row.text)} has {counted(row.used, 'name')} for {grid.width} columns"
    return RegressError(
        f"{problem}; add the name that the header lacks, or give --no-header if it is a title", row.line
    )


def _refuse_decimal_commas(grid: Grid, word: Row, body: list[Row]) -> None:
    """One word above `1,5` is a title above two columns, or the name of one."""
    if grid.separator != "," or grid.hints.separator or grid.hints.decimal:
        return
    if all(cells.spelling(row.text.strip(), ",") for row in body):
        remedies = "give --decimal , if they are one column, or --delimiter , if they are two"
        raise RegressError(f"the commas below {quoted(word.text)} may be decimal marks; {remedies}", word.line)


def refuse_thousands_commas(grid: Grid, row: Row, body: list[Row]) -> None:
    """`year,sales` above `2019,$1,200` may lack no name at all. All of `body` has the table's width."""
    extra_cells = grid.width - row.used
    if grid.separator != "," or grid.hints.header or row.used < 2 or extra_cells < 1 or has_value(row.kinds):
        return
    if not body or any(len(_torn_numbers(below)) < extra_cells for below in body):
        return
    number = quoted(_torn_numbers(body[0])[0])
    problem = (
        f"{quoted(row.text)} is {counted(extra_cells, 'name')} short, and the comma in {number} may mark thousands"
    )
    if extra_cells == 1:
        otherwise = "give --header if the first column labels the rows"
    else:
        otherwise = "give --no-header if it is a title"
    raise RegressError(f"{problem}; put such numbers in quotes, or {otherwise}", row.line)


def _torn_numbers(row: Row) -> list[str]:
    """Each two of the row's cells, with their comma, that may be one number with a thousands mark."""
    pairs = (f"{left},{right}" for left, right in pairwise(row.cells) if right[:3].isdecimal())
    # The middle group of 1,050,000 starts with a zero, which the first group of a number cannot.
    return [pair for pair in pairs if pair in row.text and cells.spelling(re.sub(r"^0(?=\d\d,)", "1", pair), ".")]
