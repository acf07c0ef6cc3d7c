"""From the opening lines of one or more files to a layout."""

import re
from collections.abc import Iterable, Sequence

from regress.core import schema
from regress.core.errors import RegressError, listed
from regress.core.schema import Schema, is_rearranged
from regress.reader.layout import Layout
from regress.reader.layout.grid import BLANK, DATE, MISSING, NUMBER, WORD, Grid, Row, has_value
from regress.reader.layout.heading import Heading
from regress.reader.layout.names import comparable, is_partly_renamed
from regress.reader.records import is_comment


def layout_of(grid: Grid, headings: list[Heading]) -> Layout:
    named = [each for each in headings if each.header]
    heading = min(named, key=lambda each: is_comment(each.header.text if each.header else ""), default=headings[0])
    header, width = heading.header, max(grid.width, heading.header.used if heading.header else 0)
    rows = [row for each in headings for row in each.body if grid.fits(row) and not grid.is_text(row)]
    rows = [row for row in rows if has_value(row.kinds)] or rows or [grid.row(0, "", [])]
    letters = ["".join(column) for column in zip(*(row.kinds[:width].ljust(width, BLANK) for row in rows))]
    marks = {text.strip().lower() for text in grid.hints.missing}
    kinds = [
        column_kind(its, (row.cells[i] for row in rows if i < len(row.cells) and row.cells[i].lower() not in marks))
        for i, its in enumerate(letters)
    ]
    kinds = kinds[: grid.span] + [schema.ABSENT if kind == schema.EMPTY else kind for kind in kinds[grid.span :]]
    names = _names(header, width) if header else ()
    aliases = tuple(_names(row, width) for row in heading.further)
    labels = row_labels(names, kinds) if header else _has_quoted_numbers(rows)
    return Layout(
        grid.separator,
        Schema(tuple(kinds), names, aliases, labels, _percentages(rows)),
        grid.shape,
        grid.width,
        grid.span,
        grid.border,
        header.text if header else "",
        tuple(dict.fromkeys(row.text for each in headings for row in each.others)),
    )


def _names(row: Row, width: int) -> tuple[str, ...]:
    return tuple((row.cells + [""] * width)[:width])


def _percentages(rows: list[Row]) -> frozenset[int]:
    """The columns in which a number has a percent sign."""
    marked = (row for row in rows if "%" in row.text or "％" in row.text)
    return frozenset(
        column
        for row in marked
        for column, cell in enumerate(row.cells)
        if row.kinds[column] == NUMBER and ("%" in cell or "％" in cell)
    )


def _has_quoted_numbers(rows: list[Row]) -> bool:
    """R writes its row numbers in quotes and its values bare, with or without a header."""
    are_labels = all(
        re.match(r'"[0-9]+"', row.text) and not row.text.rstrip().endswith(f'{row.cells[-1]}"') for row in rows
    )
    return are_labels and len({row.cells[0] for row in rows}) == len(rows) and len(rows[0].cells) > 2


def row_labels(names: Sequence[str], kinds: Sequence[str]) -> int:
    """How many columns only name the rows. pandas calls an index `Unnamed: 0` when it reads one back."""
    for count, (name, kind) in enumerate(zip(names[:-1], kinds)):
        is_index = name.startswith("Unnamed: 0") and not name[10:].strip(".0123456789")
        if kind == schema.EMPTY or not (is_index or (not count and name in ("", "#"))):
            return count
    return max(0, len(names) - 1)


def column_kind(kinds: str, cells: Iterable[str]) -> str:
    """From its cells and a letter for each."""
    words, numbers, times = map(kinds.count, (WORD, NUMBER, DATE))
    if numbers:
        return schema.MIXED if words + times > numbers else schema.NUMBERS
    if times > words:
        return schema.DATES
    if not words and MISSING not in kinds:
        return schema.EMPTY
    if not words:
        # People write `none` as a level. Programs write `None` and `NA` for a missing number.
        return schema.TEXT if "none" in cells else schema.NUMBERS
    digits = sum(bool(re.match(r"[-+<>~$]? ?\.?\d", cell)) for cell in cells)
    return schema.CODES if 2 * digits > words + times else schema.TEXT


def refuse_other_columns(heading: Heading, first: Heading, source: str) -> None:
    """Two files' headers must agree. A comment may have the table's width by chance, so it need only not contradict."""
    if not (heading.header and first.header):
        return
    theirs, ours = (_folded(each) for each in (heading.header, first.header))
    if is_comment(heading.header.text) or is_comment(first.header.text):
        differ = is_rearranged(theirs, ours) or is_partly_renamed(theirs, ours)
    else:  # a title may have the table's width too, and then the names are in the next row
        differ = (
            theirs != ours and theirs not in map(_folded, first.further) and ours not in map(_folded, heading.further)
        )
    if differ:
        names = [listed([name for name in row.cells if name]) for row in (heading.header, first.header)]
        message = f"its columns are {names[0]}, but those of {source or 'standard input'} are {names[1]}"
        if is_comment(heading.header.text) and is_comment(first.header.text):
            message += "; give --no-header if these comments do not name the columns"
        raise RegressError(message)


def _folded(row: Row) -> list[str]:
    return comparable(row.cells[: row.used])
