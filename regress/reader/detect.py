"""Where the table starts in the opening lines, what its columns are called, and its decimal mark."""

import re
from collections import Counter

from regress.errors import RegressError, counted, quoted
from regress.reader import cells
from regress.reader.layout import Hints, Layout
from regress.reader.records import BLANKS, is_comment, split
from regress.reader.survey import EMPTY, MISSING, NUMBER, WORD, Row, Survey, survey

_ROWS, _BYTES, _LEAST_ROWS = 1000, 24_000, 8  # how much is looked at, not counting comments
_SETTLE = "give --header if it names the columns, or --no-header if not"
_UNIT = (
    r"[(\[<].*[)\]>]|.*[/%°µμ²³$€£].*|-*|[nmckMG]?(m|g|s|l|L|V|A|W|J|N|Pa|Hz|mol|bar)|K|h|min|sec|ppm|deg"
    r"|int\d+|double|float|varchar|date"
)


def detect(lines: list[str], hints: Hints) -> Layout | None:
    """The layout, or None if these lines hold no data."""
    enough = _enough(lines)
    table = survey(lines[:enough], hints)
    if not table.body:
        if len({row.text for row in table.rows}) > 2:
            raise RegressError("no numbers in the opening lines; if the separator is unusual, give it with -d")
        return None
    above = _above_data(table)
    near = above[_prose(table, above) :]
    candidates = [row for row in (_as_header(table, row) for row in near) if row and hints.header is not False]
    header = _best(table, candidates)
    first = _first_data(table, above, near, header)
    if header is None and hints.header is not False:
        header = _comment_header(table, lines[: first.line - 1]) or _first_as_header(table, first)
    if header and header.line == first.line:
        start = header.line + header.text.count("\n")
    else:
        ends = [row.line + row.text.count("\n") for row in above if row.line < first.line]
        start = max([header.line if header else 0, *ends])

    data = [row for row in table.rows if row.line > start and table.fits(row)]
    width = max(table.width, header.used if header else 0)
    margin = min(len(row.kinds) - len(row.kinds.lstrip(EMPTY)) for row in [*table.body, *filter(None, [header])])
    names = tuple((header.cells + [""] * width)[margin:width]) if header else ()
    decimal, sure = (hints.decimal, True) if hints.decimal else _decimal_mark(table, data)
    return Layout(
        table.separator,
        width - margin,
        max(table.span, width),
        margin,
        decimal,
        sure,
        hints.missing,
        names,
        aliases=tuple(tuple(row.cells[margin:width]) for row in candidates if row != header),
        header=header.text if header else "",
        start=start,
        heading=tuple(line for line in lines[:start] if line.strip() and not is_comment(line)),
        unfit=tuple(_unfit(data, names, range(margin, width), hints.whole and enough == len(lines)).items()),
    )


def _enough(lines: list[str]) -> int:
    rows = size = 0
    for count, line in enumerate(lines):
        if rows >= _ROWS or (size >= _BYTES and rows >= _LEAST_ROWS) or (size >= 100 * _BYTES and rows > 1):
            return count
        if line.strip() and not is_comment(line):
            rows, size = rows + 1, size + len(line)
    return len(lines)


def _above_data(table: Survey) -> list[Row]:
    """The rows above the first that can only be data. `Rate,1000,` may yet be preamble, unless a header is above it."""
    named = False
    for count, row in enumerate(table.rows):
        kinds = table.over_numbers(row)
        if table.fits(row) and NUMBER in kinds and WORD not in kinds:
            complete = kinds.count(NUMBER) == len(kinds)
            if complete or named or WORD not in row.kinds:
                return table.rows[:count]
        named = named or (table.fits(row) and set(kinds) == {WORD})
    return table.rows[: table.rows.index(table.body[0])]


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
        if header and all(re.fullmatch("-*", row.cells[i]) for i in table.numeric if i < len(row.cells)):
            continue  # "no unit", or a short rule
        if table.fits(row):
            is_text_data = table.hints.header is False and row.used == table.width
            if NUMBER in kinds or (MISSING in kinds and WORD not in kinds) or is_text_data:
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


def _decimal_mark(table: Survey, data: list[Row]) -> tuple[str, bool]:
    """The mark that most numbers need, else the one that goes with the separator; and whether a cell shows it."""
    usual = "," if table.separator == ";" else "."
    marked = [cell for row in data for cell, kind in zip(row.cells, row.kinds) if kind == NUMBER]
    # Which marks a number allows depends only on its shape, and there are few shapes.
    shapes = Counter("\n".join(marked).translate(str.maketrans("23456789", "1" * 8)).split("\n"))
    votes: Counter[str] = Counter()
    for shape, count in shapes.items():
        marks = [mark for mark in ".," if cells.spelling(shape, mark)] if "." in shape or "," in shape else []
        if len(marks) == 1:
            votes[marks[0]] += count
    if votes:
        return max((usual, cells.OTHER_MARK[usual]), key=votes.__getitem__), True
    if usual == "." and any(shape.lstrip("-(").startswith(("$", "£")) for shape in shapes):
        return usual, True
    if (like := table.hints.like) and like[0] == table.separator and like[1]:
        return like[1], True
    return usual, table.separator in ",;" and any(usual in shape for shape in shapes)


def _unfit(data: list[Row], names: tuple[str, ...], columns: range, whole: bool) -> dict[int, str]:
    unfit = {}
    for i, kinds in enumerate(
        zip(*(row.kinds.ljust(columns.stop, EMPTY)[columns.start : columns.stop] for row in data))
    ):
        if set(kinds) == {EMPTY} and (whole or not (names and names[i])):
            unfit[i] = "empty"
        elif i == 0 and names and names[0] in ("", "Unnamed: 0") and len(names) > 1:
            unfit[i] = "row labels"
        elif WORD in kinds and NUMBER not in kinds:
            unfit[i] = "text"
    return unfit
