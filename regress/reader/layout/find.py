"""From a grid, and the heading of each file in it, to a layout: the columns' names and kinds."""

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

_PANDAS_INDEX = "Unnamed: 0"  # what pandas calls an index when it reads one back; then `Unnamed: 0.1`, and so on


def layout_of(grid: Grid, headings: list[Heading]) -> Layout:
    """The layout of the table whose files have these headings."""
    heading = _best_named(headings)
    header = heading.header
    rows = _typical_rows(grid, headings)
    width = max(grid.width, header.used) if header else grid.width
    kinds = _column_kinds(grid, rows, width)
    names = _names(header, width) if header else ()
    columns = Schema(
        kinds=kinds,
        names=names,
        aliases=tuple(_names(row, width) for row in heading.further),
        row_labels=row_labels(names, kinds) if header else int(_have_quoted_row_numbers(rows)),
        percentages=_percentages(rows),
    )
    return Layout(
        separator=grid.separator,
        schema=columns,
        shape=grid.shape,
        least=grid.width,
        span=grid.span,
        border=grid.border,
        header=header.text if header else "",
        heading=tuple(dict.fromkeys(row.text for heading in headings for row in heading.others)),
    )


def _best_named(headings: list[Heading]) -> Heading:
    """The first with a header that is no comment; failing that, the first with any header; failing that, the first."""
    for heading in headings:
        if heading.header and not is_comment(heading.header.text):
            return heading
    return next((heading for heading in headings if heading.header), headings[0])


def _typical_rows(grid: Grid, headings: list[Heading]) -> list[Row]:
    """The rows that show what the columns hold. There is always one, if only an empty one."""
    rows = [row for heading in headings for row in heading.body if grid.fits(row) and not grid.is_text(row)]
    if not rows:
        return [grid.row(0, "", [])]
    return [row for row in rows if has_value(row.kinds)] or rows


def _names(row: Row, width: int) -> tuple[str, ...]:
    return tuple((row.cells + [""] * width)[:width])


def _column_kinds(grid: Grid, rows: list[Row], width: int) -> tuple[str, ...]:
    given_as_missing = {text.strip().lower() for text in grid.hints.missing}
    padded = (row.kinds[:width].ljust(width, BLANK) for row in rows)
    kinds = []
    for column, letters in enumerate(zip(*padded)):
        cells = (row.cells[column] for row in rows if column < len(row.cells))
        kind = column_kind("".join(letters), (cell for cell in cells if cell.lower() not in given_as_missing))
        kinds.append(schema.ABSENT if kind == schema.EMPTY and column >= grid.span else kind)
    return tuple(kinds)


def column_kind(kinds: str, cells: Iterable[str]) -> str:
    """What a column holds, as a `Schema` says it, from a letter for the kind of each cell and from the cells.

    >>> column_kind("nmw", ["1", "NA", "n.d."]), column_kind("mm", ["none", "NA"]), column_kind("w", ["12kg"])
    ('numbers', 'text', 'text that starts with digits')
    """
    words, numbers, dates = kinds.count(WORD), kinds.count(NUMBER), kinds.count(DATE)
    if numbers:
        return schema.MIXED if words + dates > numbers else schema.NUMBERS
    if dates > words:
        return schema.DATES
    if words:
        starting_with_digits = sum(re.match(r"[-+<>~$]? ?\.?\d", cell) is not None for cell in cells)
        return schema.CODES if 2 * starting_with_digits > words + dates else schema.TEXT
    if MISSING in kinds:  # People write `none` as a level. Programs write `None` or `NA` for a missing number.
        return schema.TEXT if "none" in cells else schema.NUMBERS
    return schema.EMPTY


def _percentages(rows: list[Row]) -> frozenset[int]:
    """The columns in which a number has a percent sign."""
    return frozenset(
        column
        for row in rows
        if _has_percent_sign(row.text)
        for column, cell in enumerate(row.cells)
        if row.kinds[column] == NUMBER and _has_percent_sign(cell)
    )


def _has_percent_sign(text: str) -> bool:
    return "%" in text or "％" in text


def _have_quoted_row_numbers(rows: list[Row]) -> bool:
    """R writes its row numbers in quotes and its values bare, with or without a header."""
    for row in rows:
        if not re.match(r'"[0-9]+"', row.text) or row.text.rstrip().endswith(f'{row.cells[-1]}"'):
            return False
    are_distinct = len({row.cells[0] for row in rows}) == len(rows)
    return are_distinct and len(rows[0].cells) > 2


def row_labels(names: Sequence[str], kinds: Sequence[str]) -> int:
    """How many columns, on the left, only name the rows. The last column never does.

    >>> row_labels(["", "Unnamed: 0", "x", "y"], ["numbers"] * 4)
    2
    """
    count = 0
    for name, kind in zip(names[:-1], kinds):
        is_pandas_index = name.startswith(_PANDAS_INDEX) and not name.removeprefix(_PANDAS_INDEX).strip(".0123456789")
        is_nameless_first = count == 0 and name in ("", "#")
        if kind == schema.EMPTY or not (is_pandas_index or is_nameless_first):
            break
        count += 1
    return count


def refuse_other_columns(later: Heading, first: Heading, first_source: str) -> None:
    """Two files' headers must agree. A comment may have the table's width by chance, so it need only not contradict."""
    if not (later.header and first.header):
        return
    later_names, first_names = _comparable(later.header), _comparable(first.header)
    are_comments = [is_comment(later.header.text), is_comment(first.header.text)]
    if any(are_comments):
        agree = not is_rearranged(later_names, first_names) and not is_partly_renamed(later_names, first_names)
    else:  # A title may have the table's width too, and then the names are in a further row.
        agree = (
            later_names == first_names
            or later_names in map(_comparable, first.further)
            or first_names in map(_comparable, later.further)
        )
    if agree:
        return
    first_source = first_source or "standard input"
    message = f"its columns are {_listed(later.header)}, but those of {first_source} are {_listed(first.header)}"
    if all(are_comments):
        message += "; give --no-header if these comments do not name the columns"
    raise RegressError(message)


def _comparable(header: Row) -> list[str]:
    return comparable(header.cells[: header.used])


def _listed(header: Row) -> str:
    return listed([name for name in header.cells if name])
