"""A table of results as delimited lines."""

from collections.abc import Iterator, Sequence

from regress.core.column import Column
from regress.core.text import encode
from regress.reports.outputs import Block, Lines
from regress.writer.style import Style


def delimited(lines: Lines, style: Style, with_names: bool) -> Iterator[str | bytes]:
    if with_names:
        yield style.line(lines.names)
    for block in lines.blocks:
        yield _text(block, style)


def _text(block: Block, style: Style) -> bytes:
    values = style.rows(block.values)  # each opens with a separator
    if not block.labels:
        return b"".join(row.removeprefix(encode(style.separator)) + b"\n" for row in values)
    columns = [_cells(column, style) for column in block.labels]
    labels = columns[0] if len(columns) == 1 else map(style.separator.join, zip(*columns))
    # One call joins every label to its values: the labels become a template, with a %b after each. No text has a NUL.
    template = encode("\0".join([*labels, ""])).replace(b"%", b"%%").replace(b"\0", b"%b\n")
    return template % tuple(values)


def _cells(column: Sequence[str] | Column, style: Style) -> Sequence[str]:
    if isinstance(column, Column):
        return style.cells([style.in_full(numerator, column.scale) for numerator in column.values])
    return style.labels(column)
