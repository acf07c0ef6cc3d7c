"""Where one file's body starts, and what becomes of each line above it.

From the top, a file may have a preamble, lines of text with the header among them, and the body:

    Operator,Kim      preamble
    Rate,1000         preamble
    Trial of May      text: a title
    dose,gain         text: the header
    mg,g              text: a further heading row
    1O,3              body: a faulty row, which the row reader will refuse
    2,4.5             body: the first complete row

They are found from the first complete row upwards, so that a faulty row is never taken for a title.
"""

import re
from itertools import groupby
from typing import NamedTuple

from regress.core.errors import RegressError, counted, quoted
from regress.core.text import folded
from regress.reader.layout.grid import DATE, MISSING, NUMBER, WORD, Grid, Row, has_value
from regress.reader.layout.header import Comment, comment_headers, is_first_row_a_header, text_header
from regress.reader.records import is_comment
from regress.reader.totals import is_total

_MOST_FURTHER_ROWS = 6  # of units, types and the like
_PAGE_LINES = 20
_LEAST_RIVAL_ROWS = 5
_INEXACT_VALUE = r"[<>~]? ?[-+.]?\d[^/]*$"  # such as <0.5, but not the unit 1/s


class Heading(NamedTuple):
    """One file's opening rows, sorted out."""

    header: Row | None  # with a cell for each column
    others: list[Row]  # titles, preamble and further heading rows, which are left out with a note
    further: list[Row]  # the rows below the header in which a name also finds its column
    body: list[Row]
    start: int  # how many lines come before those that the row reader gets


class _Division(NamedTuple):
    """Where a file's rows divide into heading and body."""

    first: int  # the index of the body's first row
    header: Row | None


def find_heading(grid: Grid, rows: list[Row], lines: list[str], lines_before: int) -> Heading:
    """Sort out the `rows` that the grid made of one file's `lines`, above which --lines skipped `lines_before`."""
    first, header = _divide(grid, rows, lines, lines_before) if grid.filled else _divide_labels(grid, rows)
    may_have_header = grid.hints.header is not False
    if header and not may_have_header:  # It is data, then, and the row reader will say what is wrong with it.
        first = [row.line for row in rows].index(header.line)
        header = None
    above, body = rows[:first], rows[first:]
    end = body[0].line if body else len(lines) + 1
    comments = [Comment(line, text) for line, text in enumerate(lines[: end - 1], 1) if is_comment(text)]

    further: list[Row] = []
    if header:
        further = _further_rows(grid, header, above)
    elif may_have_header:
        last_directive = max((row.line for row in above if row.is_directive), default=0)
        if named := comment_headers(grid, [comment for comment in comments if comment.line > last_directive]):
            header, *further = named
        elif body and is_first_row_a_header(grid, body, lines_before):
            header, *body = body

    if header:
        others = [row for row in above if row.line != header.line]
        return Heading(header, others, further, body, max(row.last_line for row in (header, *others)))
    # Comments above the first row are only prose, unless they are rows themselves and so need a note.
    last_title = above[-1].last_line if above else 0
    commented_rows = (
        comment.line
        for comment in comments
        if comment.line > last_title and any(map(grid.is_complete, comment.readings(grid)))
    )
    return Heading(None, above, [], body, next(commented_rows, end) - 1)


def _further_rows(grid: Grid, header: Row, above: list[Row]) -> list[Row]:
    return [row for row in above if row.line > header.line and grid.fits(row) and not row.is_directive]


def _divide_labels(grid: Grid, rows: list[Row]) -> _Division:
    """With no value anywhere to go by, only the first row can be a header."""
    if not rows or grid.hints.header is False:
        return _Division(0, None)
    fitted_names = grid.hints.like[1].names if grid.hints.like else ()
    has_known_name = not {*map(folded, fitted_names)}.isdisjoint(map(folded, rows[0].cells))
    if has_known_name or grid.is_text(rows[0]):
        return _Division(1, rows[0])
    return _Division(0, None)


def _divide(grid: Grid, rows: list[Row], lines: list[str], lines_before: int) -> _Division:
    """Go up from the first complete row, and again from any line of the supposed preamble that is like a row."""
    anchor = _first_sure_row(grid, rows)
    passed_table: Row | None = None  # the top of the table that was found first, if the search went on above it
    while True:
        first = anchor
        while first and grid.may_be_row(rows[first - 1]):
            first -= 1
        top = first
        while top and not grid.may_be_row(rows[top - 1]):
            top -= 1
        header = text_header(grid, rows[top:first], rows[first:], lines)
        stray = _first_stray(grid, rows[:first], rows[first:] or grid.body, has_header=header is not None)
        if stray is None:
            break
        passed_table = passed_table or header or rows[min(anchor, len(rows) - 1)]
        anchor = stray

    if first < len(rows) and not grid.fits(rows[first]) and not is_total(rows[first].leading_words):
        if passed_table:
            raise _of_another_width(grid, rows[first], lines_before + _table_start(passed_table, lines))
        if not header and anchor < len(rows):
            raise _of_another_width(grid, rows[first], lines_before + _table_start(rows[anchor], lines))
    if header:
        first = _first_below_header(grid, rows, first, header)
    return _Division(first, header)


def _first_sure_row(grid: Grid, rows: list[Row]) -> int:
    """The index of the first complete row; failing that, of the first that may be a row; failing that, the end."""
    for index, row in enumerate(rows):
        if grid.is_complete(row):
            return index
    for index, row in enumerate(rows):
        if grid.fits(row) and grid.may_be_row(row):
            return index
    return len(rows)


def _of_another_width(grid: Grid, row: Row, table_start: int) -> RegressError:
    problem = f"{counted(row.used, 'cell')} where the table has {grid.width}: {quoted(row.text)}"
    return RegressError(f"{problem}; if it is not a row of that table, give --lines {table_start}:", row.line)


def _table_start(top: Row, lines: list[str]) -> int:
    """The line of a table's top row, or of the comments just above that, which may be its header."""
    start = top.line
    for line in range(top.line - 1, 0, -1):
        text = lines[line - 1]
        if is_comment(text):
            start = line
        elif text.strip():
            break
    return start


def _first_below_header(grid: Grid, rows: list[Row], first: int, header: Row) -> int:
    """Where the body starts after all: at a row of text that is data, or after a row of dashes in place of units."""
    further = _further_rows(grid, header, rows[:first])
    for row in further:
        if len(further) > _MOST_FURTHER_ROWS or _is_data(grid, row):
            return rows.index(row)
    is_dashes = first < len(rows) and not "".join(rows[first].cells).strip("-")
    return first + 1 if is_dashes else first


def _is_data(grid: Grid, row: Row) -> bool:
    """Whether a row of text is data all the same: it has a date, a label like those below, or values like `<0.5`."""
    if DATE in grid.over_values(row):
        return True
    for column in set(range(grid.width)).difference(grid.valued):
        label = _without_numbers(row.cells[column])
        if label and any(_without_numbers(below.cells[column]) == label for below in grid.body):
            return True
    return all(re.match(_INEXACT_VALUE, row.cells[column]) for column in grid.valued if row.cells[column])


def _without_numbers(label: str) -> str:
    """A form in which `plot 7` and `plot 12` are alike."""
    return re.sub(r"\d+", "0", label)


def _first_stray(grid: Grid, above: list[Row], body: list[Row], *, has_header: bool) -> int | None:
    """The index of the first line above the body that is too much like a row, or like another table, to leave out."""
    rows_have_labels = 0 not in grid.filled and any(row.kinds[0] == WORD for row in body if grid.fits(row))
    if has_header:
        strays = sorted({*_strays_with_header(grid, above, rows_have_labels), *_rows_of_rival_table(above, body)})
    else:
        strays = [index for index, row in enumerate(above) if _is_stray_without_header(grid, row, rows_have_labels)]
    # In pages of prose a few lines will look like rows, as `36 Observations` does.
    is_prose = len(above) >= _PAGE_LINES and 2 * len(strays) <= len(above)
    return strays[0] if strays and not is_prose else None


def _is_stray_without_header(grid: Grid, row: Row, rows_have_labels: bool) -> bool:
    opens_like_the_rows = (row.kinds[0] == WORD) == rows_have_labels
    return grid.may_be_row(row) and has_value(row.kinds) and (grid.fits(row) or opens_like_the_rows)


def _strays_with_header(grid: Grid, above: list[Row], rows_have_labels: bool) -> list[int]:
    """A header sets the preamble apart from the table, so only the rows of another table are strays."""
    strays = []
    is_below_a_header = False
    for index, row in enumerate(above):
        kinds = grid.over_values(row)
        if not grid.fits(row):
            this_and_next = above[index : index + 2]
            is_stray = len(this_and_next) == 2 and all(set(line.kinds) == {NUMBER} for line in this_and_next)
        elif not has_value(kinds) or grid.is_text(row):
            is_stray = False
        elif row.kinds[0] == WORD:  # `Rate,1000` is a setting, unless the rows have labels and more shows it to be one.
            is_stray = rows_have_labels and (is_below_a_header or MISSING in kinds)
        else:
            is_stray = True
        if is_stray:
            strays.append(index)
        if grid.fits(row) and set(kinds) == {WORD}:
            is_below_a_header = True
    return strays


def _rows_of_rival_table(above: list[Row], body: list[Row]) -> range:
    """The indexes of the rows of a table above the header, if it is too long beside the body to be one of settings."""
    least_rows = max(_LEAST_RIVAL_ROWS, len(body) // 4)
    start = 0
    for (_, has_numbers), run in groupby(above, lambda row: (row.used, row.kinds.count(NUMBER) > 1)):
        end = start + len(list(run))
        is_headed = start > 0 and not has_value(above[start - 1].kinds)
        if has_numbers and is_headed and end - start >= least_rows:
            return range(start, end)
        start = end
    return range(0)
