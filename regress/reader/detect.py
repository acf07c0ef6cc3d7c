"""The layout, from the opening lines: the separator and the heading, then the columns and the decimal mark."""

from collections import Counter

from regress.core import cells
from regress.core.errors import RegressError
from regress.reader.heading import find_heading
from regress.reader.layout import Hints, Layout
from regress.reader.records import is_comment
from regress.reader.survey import EMPTY, NUMBER, WORD, Row, Survey, survey

_ROWS, _BYTES, _LEAST_ROWS = 1000, 24_000, 8  # how much is looked at, not counting comments


def detect(lines: list[str], hints: Hints) -> Layout | None:
    """The layout, or None if these lines hold no data."""
    enough = _enough(lines)
    table = survey(lines[:enough], hints)
    if not table.body:
        if len({row.text for row in table.rows}) > 2:
            raise RegressError("no numbers in the opening lines; if the separator is unusual, give it with -d")
        return None
    header, candidates, start = find_heading(table, lines)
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
    rows = (row.kinds.ljust(columns.stop, EMPTY)[columns.start : columns.stop] for row in data)
    for i, kinds in enumerate(zip(*rows)):
        if set(kinds) == {EMPTY} and (whole or not (names and names[i])):
            unfit[i] = "empty"
        elif i == 0 and names and names[0] in ("", "Unnamed: 0") and len(names) > 1:
            unfit[i] = "row labels"
        elif WORD in kinds and NUMBER not in kinds:
            unfit[i] = "text"
    return unfit
