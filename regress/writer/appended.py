"""A table's rows as they came, each with more cells."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import compress

from regress.core import cells
from regress.core.audit import Audit
from regress.core.batch import AnyVector, Batch, Rows, Task, as_list
from regress.core.notes import Notes
from regress.core.text import decode, encode
from regress.options import Options
from regress.reader.layout import Layout
from regress.reader.records import BLANKS, split, without_remark
from regress.reader.table import Table
from regress.reports.outputs import AddedColumns, Annotator
from regress.statistics import unknown_columns
from regress.writer.style import Style


def appended(added: AddedColumns, options: Options, later_notes: Notes, on_terminal: bool) -> Iterator[str | bytes]:
    """Yield any header, and then the text of each block of rows as it is read and annotated."""
    table = added.data
    assert isinstance(table, Table)
    style = Style.of(options, added.dialect, on_terminal)
    records = (
        _Rewritten(table.layout, style, added.dialect.decimal)
        if options.output_delimiter
        else _Kept(table.layout, style)
    )
    # Between semicolons, a decimal comma may come after the opening rows. A live report takes it up from there on.
    awaits_comma = added.is_live and style.separator == ";" and not (added.dialect.decimal or options.output_delimiter)
    new_task = partial(_Appending, records, added.new_annotator, len(added.names), awaits_comma)
    header = records.header(added.names, options.names)
    for text in added.blocks(new_task, later_notes):
        yield header  # only now, so that an error in the first block leaves nothing printed
        yield text
        header = ""
    yield header


class _Kept:
    """Records as they came, less any remark or spare cells, so that what is added comes in the next column."""

    def __init__(self, layout: Layout, style: Style) -> None:
        self.layout = layout
        self.style = style
        self.ending = layout.separator + "\n" if layout.border else "\n"

    def header(self, added: list[str], is_wanted: bool) -> str:
        """The table's own, or one made up if that `is_wanted`."""
        if not self.layout.header:
            return self._made_up_header(added, is_wanted)
        return (
            self.style.separator.join([self._trimmed(self.layout.header), *map(self.style.label, added)]) + self.ending
        )

    def _made_up_header(self, added: list[str], is_wanted: bool) -> str:
        schema = self.layout.schema
        if not (schema.names or is_wanted):
            return ""
        return self.style.line([*(schema.names or map(schema.name, range(schema.width))), *added])

    def record(self, text: str) -> str:
        if self.layout.separator == BLANKS:
            return without_remark(text)
        return self._trimmed(text) + self.layout.separator * max(0, -self._spare_cells(text))

    def _trimmed(self, text: str) -> str:
        if self.layout.separator == BLANKS:
            return without_remark(text)
        return text.rsplit(self.layout.separator, max(0, self._spare_cells(text)))[0]

    def _spare_cells(self, text: str) -> int:
        return len(split(text, self.layout.separator)) - self.layout.border - self.layout.schema.width

    def plain_block(self, text: bytes) -> bytes | None:
        """A block with each of its ordinary lines as `record` would give it, or None if each must be looked at."""
        return text if self.layout.span == self.layout.schema.width else None


class _Rewritten(_Kept):
    """Records in the output's own separator, with decimal points. `mark` is the table's decimal mark."""

    def __init__(self, layout: Layout, style: Style, mark: str | None) -> None:
        super().__init__(layout, style)
        self.ending = "\n"
        self._has_decimal_commas = mark == ","

    def header(self, added: list[str], is_wanted: bool) -> str:
        return self._made_up_header(added, is_wanted)

    def record(self, text: str) -> str:
        layout, row = self.layout, split(text, self.layout.separator)
        if self._has_decimal_commas:
            row = [cell.replace(".", "").replace(",", ".") if cells.spelling(cell, ",") else cell for cell in row]
        end = layout.border + layout.schema.width
        return self.style.separator.join(map(self.style.cell, (row + [""] * end)[layout.border : end]))

    def plain_block(self, text: bytes) -> bytes | None:
        old, new = self.layout.separator, self.style.separator
        if self._has_decimal_commas or self.layout.border or BLANKS in (old, new) or not super().plain_block(text):
            return None
        if any(encode(sign) in text for sign in {*'" \t#', new} - {old}):
            return None
        return text.replace(encode(old), encode(new))


class _Appending(Task[bytes]):
    """Gives the text of each block's rows, with `count` cells added to each."""

    cost = 4.0

    def __init__(self, records: _Kept, new_annotator: Callable[[], Annotator], count: int, awaits_comma: bool) -> None:
        self._awaits_comma = awaits_comma
        self._has_met_comma = False
        self._records = records
        self._annotator = new_annotator()
        [self._unknown] = records.style.rows(unknown_columns(count, 1))

    def take(self, rows: Rows) -> bytes:
        additions = self._with_late_commas(rows) if self._awaits_comma else self._additions(rows)
        text, audit = bytes(rows.text), rows.audit
        plain = self._records.plain_block(text)
        if plain is None or audit.records or b"\r" in text or not text.endswith(b"\n"):
            plain = self._rows_only(plain or text, additions, audit, are_plain=plain is not None)
            additions = list(filter(None, additions))
        audit.records, audit.left_out = {}, []  # a worker need not send them back
        # One call joins every line to its cells: the text becomes a template, with a %b at the end of each line.
        template = plain.replace(b"%", b"%%").replace(b"\n", b"%b" + encode(self._records.ending))
        return template.replace(b"\0", b"\n") % tuple(additions)

    def _additions(self, rows: Rows) -> list[bytes]:
        """The cells for each line of the block, each after a separator. A line that is no row has none."""
        style, audit = self._records.style, rows.audit
        found = [(lines, style.rows(columns)) for lines, columns in self._annotator.annotate(rows)]
        if len(found) == 1 and len(found[0][1]) == audit.lines:
            return found[0][1]
        additions = [b""] * audit.lines
        for lines, texts in found:
            for line, text in zip(as_list(lines), texts):
                additions[line - 1] = text
        for line in audit.left_out:
            additions[line - 1] = self._unknown
        return additions

    def _with_late_commas(self, rows: Rows) -> list[bytes]:
        """The additions, with decimal commas from the first row that has decimals."""
        batches = list(rows.batches)
        additions = self._additions(rows._replace(batches=iter(batches)))
        first = 1 if self._has_met_comma else min(filter(None, map(_first_with_decimals, batches)), default=0)
        if first:
            self._has_met_comma = True
            additions[first - 1 :] = [text.replace(b".", b",") for text in additions[first - 1 :]]
        return additions

    def _rows_only(self, text: bytes, additions: list[bytes], audit: Audit, *, are_plain: bool) -> bytes:
        """The block's rows, each on one line. A NUL keeps the place of a line break within a record."""
        lines = text.splitlines()
        for number in audit.records if are_plain else range(1, len(lines) + 1):
            if additions[number - 1]:
                record = audit.records.get(number) or decode(lines[number - 1])
                lines[number - 1] = encode(self._records.record(record)).replace(b"\n", b"\0")
        return b"\n".join([*compress(lines, additions), b""])


def _first_with_decimals(batch: Batch[AnyVector]) -> int | None:
    """The line of the first row that has a number with decimals."""
    import numpy as np

    lines = np.asarray(batch.lines)[np.any(batch.digits, axis=0)]
    return int(lines.min()) if len(lines) else None
