"""What comes above the data: titles and other preamble, the header, and rows of units."""

import re

from regress.core.errors import RegressError, counted, quoted
from regress.reader.records import BLANKS, is_comment, split
from regress.reader.survey import EMPTY, MISSING, NUMBER, WORD, Row, Survey

_SETTLE = "give --header if it names the columns, or --no-header if not"
_UNIT = (
    r"[(\[<].*[)\]>]|.*[/%°µμ²³$€£].*|-*|[nmckMG]?(m|g|s|l|L|V|A|W|J|N|Pa|Hz|mol|bar)|K|h|min|sec|ppm|deg"
    r"|int\d+|double|float|varchar|date"
)


def find_heading(table: Survey, lines: list[str]) -> tuple[Row | None, list[Row], int]:
    """The header, all the rows that might have been it, and how many lines come before the data."""
    allowed = table.hints.header is not False
    above = _above_data(table)
    near = above[_prose(table, above) :]
    candidates = [row for row in (_as_header(table, row) for row in near) if row] if allowed else []
    header = _best(table, candidates)
    first = _first_data(table, above, near, header)
    if header is None and allowed:
        header = _comment_header(table, lines[: first.line - 1]) or _first_as_header(table, first)
    heading = [row for row in above if row.line < first.line] + [header] * bool(header)
    return header, candidates, max((row.line + row.text.count("\n") for row in heading if row), default=0)


def _above_data(table: Survey) -> list[Row]:
    """The rows above the first that can only be data. `Rate,1000,` may yet be preamble, unless a header is above it."""
    named = False
    for count, row in enumerate(table.rows):
        kinds = table.over_numbers(row)
        if table.fits(row) and NUMBER in kinds and WORD not in kinds:
            complete = kinds.count(NUMBER) == len(kinds)
            if complete or named or WORD not in row.kinds:
                return table.rows[:count]
        if named and table.fits(row) and _is_like_data(table, row):
            return table.rows[:count]
        named = named or (table.fits(row) and set(kinds) == {WORD})
    return table.rows[: table.rows.index(table.body[0])]


def _is_like_data(table: Survey, row: Row) -> bool:
    """Whether a row without a number is data all the same: it has a label like those below, or values like `<0.5`."""
    values = [row.cells[i] for i in table.numeric if row.cells[i]]
    if values and all(re.fullmatch(_UNIT, value) for value in values):
        return False
    labels = {(i, _pattern(row.cells[i])) for i in range(table.width) if i not in table.numeric and row.cells[i]}
    is_labelled = any(_pattern(other.cells[i]) == shape for i, shape in labels for other in table.body)
    return is_labelled or (bool(values) and all(re.match(r"[<>~]? ?[-+.]?\d", value) for value in values))


def _pattern(label: str) -> str:
    return re.sub(r"\d+", "0", label)


def _prose(table: Survey, above: list[Row]) -> int:
    """How many rows are prose with numbers in it. A later line of text shows that they are not faulty data."""
    last_text = max((i for i, row in enumerate(above) if table.is_text(row) and NUMBER not in row.kinds), default=0)
    numbered = [i for i, row in enumerate(above[:last_text]) if NUMBER in row.kinds]
    if len(numbered) < 3 and any(table.fits(row) and table.is_text(row) for row in above[:last_text]):
        return 0  # too little to outweigh a header above them
    return numbered[-1] + 1 if numbered else 0


def _as_header(table: Survey, row: Row) -> Row | None:
    """The row with a cell for each column, if it could name them."""
    if not table.fits(row) and table.separator == BLANKS:  # names may hold a space if wider gaps part them
        apart = table.row(row.line, row.text, split(re.sub(r"\s{2,}", "\t", row.text.strip()), "\t"))
        row = apart if table.fits(apart) else row
    if row.used == table.width - 1 and not table.fits(row) and NUMBER not in row.kinds and _has_labels(table, row):
        row = table.row(row.line, row.text, ["", *row.cells])
    if table.separator != BLANKS and row.used > table.span > 1 and set(row.kinds) == {WORD} and " " not in row.text:
        raise RegressError(f"the header has {row.used} names, but the rows have {table.width} cells", row.line)
    is_title = table.width > 1 and row.used < 2  # padded with separators by a spreadsheet
    is_named = table.is_text(row) or (table.hints.header and WORD in table.over_numbers(row))
    return row if table.fits(row) and is_named and not is_title else None


def _has_labels(table: Survey, short: Row) -> bool:
    """Whether the first column holds row labels, which R leaves without a name in the header."""
    body = [row for row in table.body if row.line > short.line]
    if 0 not in table.numeric or (body and all(row.text.lstrip().startswith('"') for row in body)):
        return True
    between = any(short.line < row.line < body[0].line for row in table.rows) if body else True
    if between or table.hints.header is False:
        return False
    if table.hints.header is None and len(body) > 1 and _counts([row.cells[0] for row in body]):
        raise RegressError(
            f"{quoted(short.text)} is a title, or a header above row numbers; "
            "give --header if it is a header, or --no-header if it is a title",
            short.line,
        )
    return bool(table.hints.header)


def _counts(texts: list[str]) -> bool:
    return any(texts == [str(start + i) for i in range(len(texts))] for start in (0, 1))


def _best(table: Survey, candidates: list[Row]) -> Row | None:
    """The fullest row, and of those the lowest that is not a row of units."""
    fullness = [len(row.kinds[1:].replace(EMPTY, "")) for row in candidates]
    fullest = [row for row, count in zip(candidates, fullness) if count == max(fullness)]
    while len(fullest) > 1 and all(re.fullmatch(_UNIT, fullest[-1].cells[i]) for i in table.numeric):
        fullest.pop()
    return fullest[-1] if fullest else None


def _first_data(table: Survey, above: list[Row], near: list[Row], header: Row | None) -> Row:
    """The first row that is data, or is meant to be: the reader will say what is wrong with it."""
    top = header or (near[0] if near else None)
    stacked = [row for row in above if top and row.line < top.line and set(row.kinds) == {NUMBER}]
    if len(stacked) > 1:
        found = counted(stacked[0].used, "cell")
        raise RegressError(f"{found}, but the table below has {table.width}; give one table at a time", stacked[0].line)
    for row in near:
        kinds = table.over_numbers(row)
        if header and row.line <= header.line:
            continue
        if header and not "".join(row.cells).strip("-"):
            continue  # "no unit", or a short rule
        if table.fits(row):
            is_text_data = table.hints.header is False and row.used == table.width
            is_gap = WORD not in kinds and (MISSING in kinds or header is not None)
            if NUMBER in kinds or is_gap or is_text_data:
                return row
        elif NUMBER in row.kinds and (header or WORD not in kinds + row.kinds[table.width :]):
            return row
    return table.rows[len(above)]


def _comment_header(table: Survey, lines: list[str]) -> Row | None:
    comments = [(number, line) for number, line in enumerate(lines, 1) if is_comment(line) and line.strip("#-= \t")]
    rows = [table.row(number, text, split(text.lstrip("# \t"), table.separator)) for number, text in comments[-2:]]
    named = [row for row in rows if table.fits(row) and table.is_text(row)]
    return _best(table, named) if named and named[-1] is rows[-1] else None


def _first_as_header(table: Survey, first: Row) -> Row | None:
    """A header that holds numbers is one only if the user says so, or if pandas numbered the columns."""
    numbered = first.kinds[0] == EMPTY and _counts(first.cells[1:]) and first.cells[1] == "0"
    if table.fits(first) and (table.hints.header or (numbered and _counts([r.cells[0] for r in table.body[1:]]))):
        return first
    if table.fits(first) and (WORD in table.over_numbers(first) or _are_years(table, first)):
        raise RegressError(f"{quoted(first.text)} has both text and numbers; {_SETTLE}", first.line)
    return None


def _are_years(table: Survey, first: Row) -> bool:
    """As in `country,2019,2020`, above cells that are not years."""

    def all_years(row: Row) -> bool:
        return all(len(cell := row.cells[i]) == 4 and "1900" <= cell <= "2099" for i in table.numeric)

    others = [row for row in table.body if row != first]
    return WORD in first.kinds and len(table.numeric) > 1 and all_years(first) and not any(map(all_years, others))
