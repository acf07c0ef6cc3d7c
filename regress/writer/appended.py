"""A table's rows as they came, each with more cells."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress
from typing import Any

from regress.core import cells
from regress.core.batch import Rows, Task, as_list
from regress.core.text import decode, encode
from regress.reader.layout import Layout
from regress.reader.records import BLANKS, split, without_remark
from regress.reader.table import Table
from regress.result import Annotator, Result, RowReport
from regress.writer.style import Style


def appended(result: Result, report: RowReport, on_terminal: bool) -> Iterator[str | bytes]:
    table, options = report.data, result.options
    assert isinstance(table, Table)
    dialect = result.dialect if table is result.data else table.dialect(report.selection)
    style, rewrite = Style.of(options, dialect, on_terminal), bool(options.output_delimiter)
    new_task = partial(
        _Appending, table.layout, report.new_annotator, len(report.names), style, rewrite and (dialect.decimal or ".")
    )
    scan, header = (
        table.scan(report.selection._replace(every_row=True), new_task),
        new_task().header(report.names, options.names),
    )
    for text in scan:
        yield header
        yield text
        header = ""
    yield header
    result.notes += scan.audit.notes(report.verb) if report.verb else []


class _Appending(Task[bytes]):
    """With `rewrite`, which is the table's decimal mark, its cells are put in the output's style."""

    cost = 4.0

    def __init__(
        self, layout: Layout, new_annotator: Callable[[], Annotator], count: int, style: Style, rewrite: str | bool
    ) -> None:
        self._layout = layout
        self._annotator = new_annotator()
        self._style = style
        self._rewrite = rewrite
        self._end = layout.separator * (layout.border and not rewrite) + "\n"
        [self._unknown] = style.rows([[None]] * count)

    def header(self, added: list[str], always: bool) -> str:
        layout, style = self._layout, self._style
        if layout.header and not self._rewrite:
            return (
                style.separator.join([self._trimmed(layout.header, is_header=True), *map(style.label, added)])
                + self._end
            )
        names = list(layout.schema.names or map(layout.schema.name, range(layout.schema.width * always)))
        return style.line(names + added) if names else ""

    def take(self, rows: Rows) -> bytes:
        found = [(lines, self._style.rows(columns)) for lines, columns in self._annotator.annotate(rows)]
        text, layout, audit = bytes(rows.text), self._layout, rows.audit
        added: list[Any] = (
            found.pop()[1] if len(found) == 1 and len(found[0][1]) == audit.lines else [None] * audit.lines
        )
        for lines, own in [*found, (audit.left_out, [self._unknown] * len(audit.left_out))]:
            for line, cells_added in zip(as_list(lines), own):
                added[line - 1] = cells_added
        are_whole = layout.span == layout.schema.width and (not self._rewrite or self._differs_only_in_separator(text))
        text = (
            text.replace(encode(layout.separator), encode(self._style.separator))
            if are_whole and self._rewrite
            else text
        )
        if audit.records or not are_whole or b"\r" in text or not text.endswith(b"\n"):
            texts = text.splitlines()
            for line in audit.records if are_whole else range(1, len(texts) + 1):
                if added[line - 1]:  # a NUL keeps the place of a line break within a record
                    texts[line - 1] = encode(self._trimmed(audit.records.get(line) or decode(texts[line - 1]))).replace(
                        b"\n", b"\0"
                    )
            text, added = b"\n".join([*compress(texts, added), b""]), list(filter(None, added))
        audit.records, audit.left_out = {}, []
        return text.replace(b"%", b"%%").replace(b"\n", b"%b" + encode(self._end)).replace(b"\0", b"\n") % tuple(added)

    def _differs_only_in_separator(self, text: bytes) -> bool:
        ours, theirs = self._layout.separator, self._style.separator
        is_plain = not any(encode(sign) in text for sign in {*'" \t#', theirs} - {ours})
        return is_plain and self._rewrite == "." and not self._layout.border and BLANKS not in (ours, theirs)

    def _trimmed(self, text: str, *, is_header: bool = False) -> str:
        """The record with a cell for each column and no more, so that what is added comes next."""
        layout = self._layout
        if layout.separator == BLANKS and not self._rewrite:
            return without_remark(text)
        row, end = split(text, layout.separator), layout.border + layout.schema.width
        if not self._rewrite:
            return text.rsplit(layout.separator, max(0, len(row) - end))[0] + layout.separator * (end - len(row)) * (
                not is_header
            )
        if self._rewrite == ",":
            row = [cell.replace(".", "").replace(",", ".") if cells.spelling(cell, ",") else cell for cell in row]
        return self._style.separator.join(map(self._style.cell, (row + [""] * end)[layout.border : end]))
