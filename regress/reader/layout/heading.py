"""Where one file's body starts, which line above it is the header, and what the other lines there are."""

import re
from itertools import pairwise
from typing import NamedTuple

from regress.core import cells
from regress.core.errors import RegressError, counted, quoted
from regress.core.text import folded
from regress.reader.layout.grid import BLANK, DATE, MISSING, NUMBER, WORD, Grid, Row, has_value
from regress.reader.records import BLANKS, is_comment, split, uncommented
from regress.reader.totals import is_total

_MOST_FURTHER_ROWS = 6  # of units, types and the like
_PAGE = 20  # lines
_UNIT = r"[(\[].*|[^/%°]*+[/%°].*|-|[nµmckMG]?(m|g|s|l|L|V|A|W|J|N|K|Pa|Hz|mol)"


class Heading(NamedTuple):
    header: Row | None  # with a cell for each column
    others: list[Row]  # titles, preamble and further heading rows
    further: list[Row]  # in which a name also finds its column
    body: list[Row]
    start: int  # how many lines come before the data


def find_heading(grid: Grid, rows: list[Row], lines: list[str], lines_before: int) -> Heading:
    first, header = _body_and_header(grid, rows, lines, lines_before) if grid.filled else _among_labels(grid, rows)
    if header and grid.hints.header is False:  # then it is data, and the reader will say what is wrong with it
        first, header = next(i for i, row in enumerate(rows) if row.line == header.line), None
    above, body = rows[:first], rows[first:]
    further = [row for row in above if header and row.line > header.line and grid.fits(row) and not row.is_directive]
    comments = [(i, line) for i, line in enumerate(lines[: body[0].line - 1 if body else None], 1) if is_comment(line)]
    if not header and grid.hints.header is not False:
        last_directive = max((row.line for row in above if row.is_directive), default=0)
        named = _comment_headers(grid, [(line, text) for line, text in comments if line > last_directive])
        header, further = named[0] if named else None, named[1:]
    if (
        not header
        and body
        and grid.fits(body[0])
        and grid.hints.header is not False
        and _is_header(grid, body, lines_before)
    ):
        header, body = body[0], body[1:]
    others = [row for row in above if not header or row.line != header.line]
    start = max((row.last_line for row in (*others, header) if row), default=0)
    if not header:  # comments above the first row are only prose, unless they are rows themselves
        rowlike = (i for i, text in comments if i > start and any(map(grid.is_complete, _readings(grid, i, text))))
        start = next(rowlike, body[0].line if body else len(lines) + 1) - 1
    return Heading(header, others, further, body, start)


def _body_and_header(grid: Grid, rows: list[Row], lines: list[str], lines_before: int) -> tuple[int, Row | None]:
    """Going up from the first complete row come the rows that may be faulty, then text, then perhaps a preamble."""
    fitting = (i for i, row in enumerate(rows) if grid.fits(row) and grid.may_be_row(row))
    first = next((i for i, row in enumerate(rows) if grid.is_complete(row)), next(fitting, len(rows)))
    lower_table = None
    while True:
        sound = first
        while first and grid.may_be_row(rows[first - 1]):
            first -= 1
        top = first
        while top and not grid.may_be_row(rows[top - 1]):
            top -= 1
        header = _text_header(grid, rows[top:first], rows[first:], lines)
        if (stray := _first_stray(grid, rows[:first], bool(header), rows[first:] or grid.body)) is None:
            break
        lower_table, first = lower_table or header or rows[min(sound, len(rows) - 1)], stray
    if (
        first < len(rows)
        and not grid.fits(rows[first])
        and not is_total(rows[first].leading_words)
        and (lower_table or (not header and sound < len(rows)))
    ):
        line = lines_before + _with_comments_above(lines, (lower_table or rows[sound]).line)
        found = f"{counted(rows[first].used, 'cell')} where the table has {grid.width}: {quoted(rows[first].text)}"
        raise RegressError(f"{found}; if it is not a row of that table, give --lines {line}:", rows[first].line)
    if not header:
        return first, None
    further = [
        i for i in range(top, first) if rows[i].line > header.line and grid.fits(rows[i]) and not rows[i].is_directive
    ]
    faulty = further if len(further) > _MOST_FURTHER_ROWS else [i for i in further if _is_like_data(grid, rows[i])]
    no_units = first < len(rows) and not "".join(rows[first].cells).strip("-")
    return faulty[0] if faulty else first + no_units, header


def _with_comments_above(lines: list[str], line: int) -> int:
    """The line at which a table starts, if the comments just above this line are its heading."""
    for above in range(line - 1, 0, -1):
        if is_comment(lines[above - 1]):
            line = above
        elif lines[above - 1].strip():
            break
    return line


def _among_labels(grid: Grid, rows: list[Row]) -> tuple[int, Row | None]:
    """With no value anywhere to go by, only the first row can be a header."""
    known = {*map(folded, grid.hints.like[1].names)} if grid.hints.like else None
    is_named = bool(rows) and (grid.is_text(rows[0]) or bool(known and known & {*map(folded, rows[0].cells)}))
    return (1, rows[0]) if is_named and grid.hints.header is not False else (0, None)


def _first_stray(grid: Grid, preamble: list[Row], above_header: bool, body: list[Row]) -> int | None:
    """The first line of a supposed preamble that is too much like a row, or like another table, to leave out."""
    strays: list[int] = []
    is_headed, has_labels = False, any(row.kinds[0] == WORD for row in body if grid.fits(row)) and 0 not in grid.filled
    for i, row in enumerate(preamble):
        kinds = grid.over_values(row)
        is_labelled = row.kinds[0] == WORD
        if not above_header:
            is_stray = grid.may_be_row(row) and has_value(row.kinds) and (grid.fits(row) or is_labelled == has_labels)
        elif grid.fits(row):  # `Rate,1000` is a setting, as its name stands where a number should
            is_stray = (
                has_value(kinds)
                and not grid.is_text(row)
                and (not is_labelled or (has_labels and (is_headed or MISSING in kinds)))
            )
        else:
            is_stray = [set(each.kinds) for each in preamble[i : i + 2]] == [{NUMBER}] * 2
        strays += [i] * is_stray
        is_headed |= grid.fits(row) and set(kinds) == {WORD}
    # In pages of prose a few lines will look like rows, as `36 Observations` does.
    return strays[0] if strays and (len(preamble) < _PAGE or 2 * len(strays) > len(preamble)) else None


def _is_like_data(grid: Grid, row: Row) -> bool:
    """Whether a row of text is data all the same: it has a label like those below, or values like `<0.5`."""
    if DATE in grid.over_values(row):
        return True
    values = [row.cells[i] for i in grid.valued if row.cells[i]]
    labels = {(i, re.sub(r"\d+", "0", row.cells[i])) for i in {*range(grid.width)} - {*grid.valued} if row.cells[i]}
    is_labelled = any(re.sub(r"\d+", "0", other.cells[i]) == label for i, label in labels for other in grid.body)
    return is_labelled or all(re.match(r"[<>~]? ?[-+.]?\d[^/]*$", value) for value in values)


def _text_header(grid: Grid, text: list[Row], body: list[Row], lines: list[str]) -> Row | None:
    """The first of the fullest rows, in the last run of those that could name the columns."""
    text = [row for row in text if not row.is_directive]
    rows = [_regrouped(grid, row, body) for row in text if grid.is_text(row) or not grid.fits(row)]
    exact = [row for row in rows if grid.fits(row) and grid.is_text(row) and row.used >= min(2, grid.width)]
    longer = [row for row in rows if row.used > grid.span and grid.separator != BLANKS and not has_value(row.kinds)]
    named = sorted(exact + [row for row in longer if not exact or grid.separator + " " not in row.text])
    if grid.hints.header is False:
        return next((row for row in reversed(exact) if row.used == grid.width), None)
    if not named:
        if not text or (body and not grid.fits(body[0]) and body[0].used == text[-1].used):
            return None  # A row of its own width makes it the header of another table.
        return _short_header(grid, text[-1], [row for row in body if grid.fits(row)] or grid.body)
    gaps = [b.line - a.last_line - 1 for a, b in pairwise(body)]
    spacing = min(gaps) if len(gaps) > 2 else 0  # some files have every other line blank
    for upper, lower in reversed([*pairwise(named)]):
        between = lines[upper.last_line : lower.line - 1]
        if sum(not any(split(line, grid.separator)) for line in between) > spacing:
            named = named[named.index(lower) :]
            break
    return max(named, key=lambda row: len(row.kinds[1 : grid.width].replace(BLANK, "")))


def _regrouped(grid: Grid, row: Row, body: list[Row]) -> Row:
    """Between blanks, a name may hold a space if wider gaps part them, and one name may cover a date and its time."""
    if grid.fits(row) or grid.separator != BLANKS:
        return row
    apart = split(re.sub(r"\s{2,}", "\t", row.text.strip()), "\t")
    for names in (apart, list(row.cells)):
        for match in re.finditer(f"(?<={DATE}){DATE}", body[0].kinds) if body and len(names) != grid.width else ():
            names.insert(match.start(), "")
        if len(names) == grid.width:
            return grid.row(row.line, row.text, names)
    return row


def _short_header(grid: Grid, row: Row, body: list[Row]) -> Row | None:
    """The header with an empty name put first, if `row` lacks only a name for a column of row labels.

    R and pandas write such headers. None if the row is a title, and an error if it may be either, or if some other
    name may be the one that is lacking.
    """
    if row.used != grid.width - 1 or grid.fits(row) or has_value(row.kinds):
        return None
    header = grid.row(row.line, row.text, ["", *row.cells])
    is_quoted = all(below.text.lstrip().startswith('"') for below in body)
    are_text = 0 not in grid.valued or body[0].kinds[0] == DATE or is_quoted
    labels = [below.cells[0] for below in body if not is_total(below.cells[0])]
    are_whole = all(map(str.isdecimal, labels))
    are_row_numbers = are_whole and len(set(labels)) == len(labels)

    def error(problem: str, remedies: str) -> RegressError:
        return RegressError(f"{quoted(row.text)} {problem}; {remedies}", row.line)

    if grid.hints.header:
        if are_text or are_whole:
            return header
    elif not are_text and row.used == 1:
        _refuse_decimal_commas(grid, row, body)
        return None
    elif number := _torn_at_thousands(grid, body):
        problem = f"is one name short, and the comma in {quoted(number)} may mark thousands"
        raise error(problem, "put such numbers in quotes, or give --header if the first column labels the rows")
    elif are_text or (are_row_numbers and grid.separator != BLANKS):
        return header
    elif grid.separator == BLANKS and not are_row_numbers:
        return None
    elif are_whole:
        remedies = "give --header if it is a header, or --no-header if it is a title"
        raise error("is a title, or a header above row labels", remedies)
    problem = f"has {counted(row.used, 'name')} for {grid.width} columns"
    raise error(problem, "add the name that the header lacks, or give --no-header if it is a title")


def _refuse_decimal_commas(grid: Grid, word: Row, body: list[Row]) -> None:
    """One word above `1,5` is a title above two columns, or the name of one."""
    if grid.separator != "," or grid.hints.separator or grid.hints.decimal:
        return
    if all(cells.spelling(row.text.strip(), ",") for row in body):
        remedies = "give --decimal , if they are one column, or --delimiter , if they are two"
        raise RegressError(f"the commas below {quoted(word.text)} may be decimal marks; {remedies}", word.line)


def _torn_at_thousands(grid: Grid, body: list[Row]) -> str | None:
    """The first row's number, such as `$1,200`, if every row has one that a separating comma may have torn in two."""

    def torn_number(row: Row) -> str | None:
        pairs = (f"{left},{right}" for left, right in pairwise(row.cells) if right[:3].isdecimal())
        return next((pair for pair in pairs if pair in row.text and cells.spelling(pair, ".")), None)

    if grid.separator == "," and all(map(torn_number, body)):
        return torn_number(body[0])
    return None


def _readings(grid: Grid, line: int, comment: str) -> list[Row]:
    return [grid.row(line, comment, row) for row in uncommented(comment, grid.separator)]


def _comment_headers(grid: Grid, comments: list[tuple[int, str]]) -> list[Row]:
    """The last two comments, as far as they could name the columns. Between blanks, # is a name only with -H."""
    ways = 2 if grid.separator != BLANKS or grid.hints.header else 1
    named: list[Row] = []
    for line, text in reversed([each for each in comments if each[1].strip("#-= \t")][-2:]):
        rows = [row for row in _readings(grid, line, text)[:ways] if grid.fits(row) and row.used >= grid.width]
        if not (rows and grid.is_text(rows[0])):
            break
        named.append(rows[0])
    return named[::-1] if named and all(re.fullmatch(_UNIT, cell) for cell in named[0].cells) else named


def _is_header(grid: Grid, body: list[Row], lines_before: int) -> bool:
    """A first row that holds numbers is a header only if the user says so, or if pandas numbered the columns."""
    first, below = body[0], [row for row in body[1:] if grid.fits(row)]
    counts = [str(i) for i in range(first.used)]
    is_pandas = first.cells[: first.used] == ["", *counts[:-1]] and any(row.cells[0] for row in below)
    if grid.hints.header or is_pandas:
        return True
    values = [first.cells[i] for i in grid.filled]
    others = [[row.cells[i] for i in grid.filled] for row in below]
    all_marked = bool(others) and all("." in cell or "," in cell for row in others for cell in row)
    are_names = (_are_years(values) and not any(map(_are_years, others))) or (all_marked and _are_steps(values))
    if any(first.kinds[i] == WORD for i in grid.filled) or (WORD in first.kinds and are_names):
        reason = "has both text and numbers"
    elif all_marked and first.used > 1 and first.cells[: first.used] == counts:
        reason = "may be pandas' numbers for the columns"
    else:
        return False
    remedies = "give --header if it names the columns, or --no-header if it is a row"
    title = f", or --lines {lines_before + first.last_line + 1}: if it is a title" * (WORD in first.kinds)
    raise RegressError(f"{quoted(first.text)} {reason}; {remedies}{title}", first.line)


def _are_years(texts: list[str]) -> bool:
    return len(texts) > 1 and all(len(text) == 4 and "1900" <= text <= "2099" for text in texts)


def _are_steps(texts: list[str]) -> bool:
    """As wavelengths or days are, where they name the columns."""
    numbers = [int(text) for text in texts if text.isdecimal() and len(text) < 10]
    return len(numbers) == len(texts) > 2 and len({b - a for a, b in pairwise(numbers)} - {0}) == 1
