"""Which line names the columns: a row of text, failing that a comment, and failing that perhaps a row with numbers."""

import re
from itertools import pairwise
from typing import NamedTuple

from regress.core.errors import RegressError, quoted
from regress.reader.layout.grid import BLANK, DATE, WORD, Grid, Row, has_value
from regress.reader.layout.short_header import have_quoted_labels, refuse_thousands_commas, short_header
from regress.reader.records import BLANKS, split, uncommented

_UNIT = (
    r"[(\[].*"  # (mg)
    r"|[^/%°]*+[/%°].*"  # m/s
    r"|-"
    r"|[nµmckMG]?(m|g|s|l|L|V|A|W|J|N|K|Pa|Hz|mol)"
)


class Comment(NamedTuple):
    line: int
    text: str

    def readings(self, grid: Grid) -> list[Row]:
        """The comment as a row: with its # as a mark before the cells, and then with it as part of the first."""
        return [grid.row(self.line, self.text, parts) for parts in uncommented(self.text, grid.separator)]


# A row of text


def text_header(grid: Grid, text: list[Row], body: list[Row], lines: list[str]) -> Row | None:
    """The header among the lines of text just above the body, with a cell for each column.

    Of the rows that could name the columns, it is the first of the fullest below the last blank line among them.
    """
    text = [row for row in text if not row.is_directive]
    rows = [_regrouped(grid, row, body) for row in text if grid.is_text(row) or not grid.fits(row)]
    exact = [row for row in rows if grid.fits(row) and grid.is_text(row) and row.used >= min(2, grid.width)]
    if grid.hints.header is False:  # Only a row with no gap matters then, for it must be refused as data.
        return next((row for row in reversed(exact) if row.used == grid.width), None)
    longer = [row for row in rows if _has_spare_names(grid, row)]
    if exact:  # A longer line with `, ` in it is then more likely a sentence.
        longer = [row for row in longer if grid.separator + " " not in row.text]
    candidates = sorted(exact + longer)
    fitting = [row for row in body if grid.fits(row) and not grid.is_text(row)] or grid.body
    if candidates and have_quoted_labels(fitting) and text[-1].line > candidates[-1].line:
        # R's header is one name short, and a title above it may have the table's width by chance.
        is_apart = _below_last_gap(grid, [candidates[-1], text[-1]], body, lines) == [text[-1]]
        if is_apart and (header := short_header(grid, text[-1], fitting)):
            return header
    if candidates:
        return max(_below_last_gap(grid, candidates, body, lines), key=lambda row: _fullness(grid, row))
    if not text:
        return None
    refuse_thousands_commas(grid, text[-1], fitting)
    return None if _heads_another_table(grid, text[-1], body) else short_header(grid, text[-1], fitting)


def _has_spare_names(grid: Grid, row: Row) -> bool:
    """Whether it may be a header whose last names have no cells."""
    return row.used > grid.span and grid.separator != BLANKS and not has_value(row.kinds)


def _fullness(grid: Grid, row: Row) -> int:
    """How many columns it names. The first does not count, as it has no name above row labels."""
    return len(row.kinds[1 : grid.width].replace(BLANK, ""))


def _heads_another_table(grid: Grid, row: Row, body: list[Row]) -> bool:
    """Whether the next row has this one's width, which is not the table's."""
    return bool(body) and not grid.fits(body[0]) and body[0].used == row.used


def _below_last_gap(grid: Grid, candidates: list[Row], body: list[Row], lines: list[str]) -> list[Row]:
    """The last candidates that stand together. Blank lines part them only if the rows have fewer between them."""
    gaps_in_body = [lower.line - upper.last_line - 1 for upper, lower in pairwise(body)]
    spacing = min(gaps_in_body) if len(gaps_in_body) > 2 else 0
    for first in range(len(candidates) - 1, 0, -1):
        between = lines[candidates[first - 1].last_line : candidates[first].line - 1]
        blank_lines = sum(not any(split(line, grid.separator)) for line in between)
        if blank_lines > spacing:
            return candidates[first:]
    return candidates


def _regrouped(grid: Grid, row: Row, body: list[Row]) -> Row:
    """The row with a cell for each column, if it is between blanks and its words can be grouped so.

    A name may hold a space if wider gaps part the names, and one name may cover a date and its time.
    """
    if grid.fits(row) or grid.separator != BLANKS:
        return row
    by_wide_gaps = split(re.sub(r"\s{2,}", "\t", row.text.strip()), "\t")
    for names in (by_wide_gaps, list(row.cells)):
        if body and len(names) != grid.width:
            for time_after_date in re.finditer(f"(?<={DATE}){DATE}", body[0].kinds):
                names.insert(time_after_date.start(), "")
        if len(names) == grid.width:
            return grid.row(row.line, row.text, names)
    return row


# A comment


def comment_headers(grid: Grid, comments: list[Comment]) -> list[Row]:
    """The last comment and the one before it, as far as they could name the columns. The header comes first.

    That is the last comment, unless it holds units.
    """
    worded = [comment for comment in comments if comment.text.strip("#-= \t")]
    headers: list[Row] = []
    for comment in reversed(worded[-2:]):
        header = _as_header(grid, comment)
        if not header:
            break
        headers.append(header)
    if headers and all(re.fullmatch(_UNIT, cell) for cell in headers[0].cells):
        headers.reverse()
    return headers


def _as_header(grid: Grid, comment: Comment) -> Row | None:
    readings = comment.readings(grid)
    if grid.separator == BLANKS and not grid.hints.header:  # Between blanks, # is a name only with --header.
        readings = readings[:1]
    for row in readings:
        if grid.fits(row) and row.used >= grid.width:
            return row if grid.is_text(row) else None
    return None


# A row with numbers


def is_first_row_a_header(grid: Grid, body: list[Row], lines_before: int) -> bool:
    """A first row that holds numbers is a header only if the user says so, or if pandas numbered the columns.

    It is an error if it only might be one.
    """
    first = body[0]
    if not grid.fits(first):
        return False
    below = [row for row in body[1:] if grid.fits(row)]
    is_from_pandas = first.cells[0] == "" and _count_from_zero(first.cells[1 : first.used])
    if grid.hints.header or (is_from_pandas and any(row.cells[0] for row in below)):
        return True
    doubt = _why_it_may_be_a_header(grid, first, below)
    if not doubt:
        return False
    remedies = "give --header if it names the columns, or --no-header if it is a row"
    if WORD in first.kinds:
        remedies += f", or --lines {lines_before + first.last_line + 1}: if it is a title"
    raise RegressError(f"{quoted(first.text)} {doubt}; {remedies}", first.line)


def _why_it_may_be_a_header(grid: Grid, first: Row, below: list[Row]) -> str | None:
    values = [first.cells[i] for i in grid.filled]
    values_below = [[row.cells[i] for i in grid.filled] for row in below]
    all_below_have_marks = bool(below) and all("." in cell or "," in cell for row in values_below for cell in row)
    only_it_has_years = _are_years(values) and not any(map(_are_years, values_below))
    values_are_names = only_it_has_years or (all_below_have_marks and _are_steps(values))
    has_word_over_values = any(first.kinds[i] == WORD for i in grid.filled)
    if has_word_over_values or (WORD in first.kinds and values_are_names):
        return "has both text and numbers"
    if all_below_have_marks and first.used > 1 and _count_from_zero(first.cells[: first.used]):
        return "may be pandas' numbers for the columns"
    return None


def _count_from_zero(texts: list[str]) -> bool:
    return all(text == str(number) for number, text in enumerate(texts))


def _are_years(texts: list[str]) -> bool:
    return len(texts) > 1 and all(len(text) == 4 and "1900" <= text <= "2099" for text in texts)


def _are_steps(texts: list[str]) -> bool:
    """Whether these are whole numbers in equal steps, as wavelengths or days are where they name the columns.

    >>> _are_steps(["400", "450", "500"]), _are_steps(["1", "2", "4"])
    (True, False)
    """
    if len(texts) < 3 or not all(text.isdecimal() and len(text) < 10 for text in texts):
        return False
    steps = {right - left for left, right in pairwise(map(int, texts))}
    return len(steps - {0}) == 1
