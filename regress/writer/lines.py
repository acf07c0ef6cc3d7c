"""A table of results as delimited lines."""

from collections.abc import Iterator, Sequence
from operator import add

from regress.core.column import Column
from regress.core.text import encode
from regress.reports.outputs import Block, Lines
from regress.writer.style import Style


def delimited(lines: Lines, style: Style, with_names: bool) -> Iterator[str | bytes]:
    if with_names:
        yield style.line(lines.names)
    for block in lines.blocks:
        yield b"\n".join([*_rows(block, style), b""])


def _rows(block: Block, style: Style) -> list[bytes]:
    values = style.rows(block.values)  # each opens with a separator
    if not block.labels:
        return [row.removeprefix(encode(style.separator)) for row in values]
    labels = map(style.separator.join, zip(*(_cells(column, style) for column in block.labels)))
    return [*map(add, encode("\0".join(labels)).split(b"\0"), values)]  # one call encodes them all; no text has a NUL


def _cells(column: Sequence[str] | Column, style: Style) -> Sequence[str]:
    if isinstance(column, Column):
        return style.cells([style.in_full(numerator, column.scale) for numerator in column.values])
    return style.labels(column)
