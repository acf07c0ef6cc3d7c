"""The row reader: which records of a table are rows, and what becomes of the others."""

import re
from collections.abc import Iterable, Iterator

from regress.core.audit import Audit, Remark
from regress.core.batch import Batch, Selection
from regress.core.column import Column
from regress.core.errors import RegressError, counted, quoted
from regress.core.text import folded
from regress.reader.conventions import Conventions
from regress.reader.layout import Layout
from regress.reader.layout.grid import DATE, NUMBER, WORD, Kinds
from regress.reader.records import Line, is_comment, is_decoration, records, refuse_nul, split, uncommented
from regress.reader.values import Parsed, RowParser

_TOTALS = ("total", "subtotal", "sub-total", "sub total", "grand total")
_TOTAL_LABELS = {label + ending for label in _TOTALS for ending in ("", "s", ":", "s:")}


class RowReader:
    def __init__(self, layout: Layout, selection: Selection, conventions: Conventions) -> None:
        self.layout = layout
        self.parser = RowParser(layout.schema, selection, conventions)
        self._selection = selection
        self._kinds = Kinds(self.parser.markers)
        self._names = [name for name in map(folded, layout.schema.names) if name]
        self._sorted_names = sorted(self._names)
        self._further = [split(text, layout.separator) for text in layout.heading]
        # Lines of the heading that would pass for rows if they came again. The others fail, and are known by that.
        self._lookalikes = {text for text in (layout.header, *layout.heading) if text and self._would_parse(text)}
        self._has_totals = not selection.total_is_a_key

    def openings(self) -> list[str]:
        """How a first cell starts, in any case, if its record may be set aside however well its values read."""
        repeats = [(split(text, self.layout.separator)[self.layout.border :] or [""])[0] for text in self._lookalikes]
        return ["#", *_TOTALS * self._has_totals, *repeats]

    def read(self, lines: Iterable[Line], audit: Audit) -> Iterator[Batch[Column]]:
        return self.parser.batches(self._rows(lines, audit))

    def _rows(self, lines: Iterable[Line], audit: Audit) -> Iterator[Parsed]:
        try:
            for line, text, record in records(lines, self.layout.separator):
                refuse_nul(line, text)
                if self._selection.every_row:
                    audit.records[line] = text
                if not any(record) or self._set_aside(line, text, record, audit):
                    continue
                try:
                    parsed = self.parser.parse(line, self._row(line, text, record), audit)
                except RegressError as error:
                    self._excuse(error, text, record, audit)
                    continue
                if audit.footer and audit.last_row == line:
                    raise audit.footer
                if parsed:
                    yield parsed
        except RegressError as error:
            raise audit.footer or error from None

    def _row(self, line: int, text: str, record: list[str]) -> list[str]:
        """A cell for each column."""
        layout, width = self.layout, self.layout.schema.width
        if not layout.border and len(record) == width:
            return record
        if not self._fits(record):
            found = len(record) - layout.border * ((not record[0]) + (not record[-1]))
            error = RegressError(f"{counted(found, 'cell')} where the table has {width}: {quoted(text)}", line)
            error.may_part_tables = True
            raise error
        return record[layout.border :] + [""] * (width + layout.border - len(record))

    def _fits(self, record: list[str]) -> bool:
        layout, row = self.layout, record[self.layout.border :]
        return len(row) >= layout.least and not any(row[layout.schema.width :]) and not (layout.border and record[0])

    def _would_parse(self, text: str) -> bool:
        try:
            parser = RowParser(
                self.layout.schema, self._selection._replace(strict=False, test=None), self.parser.conventions
            )
            parser.parse(1, self._row(1, text, split(text, self.layout.separator)), Audit())
        except RegressError:
            return False
        return not is_comment(text)

    def _set_aside(self, line: int, text: str, record: list[str], audit: Audit) -> bool:
        """Whether this is no row, whatever its values. Each case here must be among the `openings`."""
        if is_comment(text) and (record[0] or not self._fits(record)):  # a tab before the # may end an empty cell
            readings = [row for row in uncommented(text, self.layout.separator) if self._fits(row)]
            if not any(self._is_header(line, row) for row in readings) and any(
                NUMBER in self._kinds.of(row) for row in readings
            ):
                self.parser.leave_out(line, "comment", audit)
        elif text in self._lookalikes:
            if text != self.layout.header:
                audit.remark("repeat", Remark(1, line))
            elif WORD not in self._kinds.of(record):
                self.parser.leave_out(line, "header", audit)
        elif self._has_totals and "".join(record[self.layout.border :][:1]).lower() in _TOTAL_LABELS:
            self.parser.leave_out(line, "total", audit)
        else:  # a header could fail the test like any row, and so hide that its names have moved
            return bool(self._selection.test) and WORD in self._kinds.of(record[-1:]) and self._is_header(line, record)
        return True

    def _is_header(self, line: int, record: list[str]) -> bool:
        names = [name for name in map(folded, record) if name]
        if names != self._names and sorted(names) == self._sorted_names:
            raise RegressError(
                f"the header comes again with its names in another order: {quoted(', '.join(record))}", line
            )
        return bool(names) and names == self._names

    def _excuse(self, error: RegressError, text: str, record: list[str], audit: Audit) -> None:
        """A record that is no valid row may be decoration, the heading again, or a footer if no row follows."""
        if is_decoration(text) or self._is_header(error.line, record):
            return
        if record in self._further:
            return audit.remark("repeat", Remark(1, error.line))
        row = record[self.layout.border :]
        used = [(each, row[each.column]) for each in self.parser.inputs if each.column < len(row)]
        has_number = any(self._kinds[cell] in (NUMBER, DATE * each.is_time) for each, cell in used)
        # As 1O and <0.5 are.
        is_faulty = self._fits(record) and any(re.match(r"[<>~]? ?[-+($]?\.?\d[^ ]*$", cell) for _, cell in used)
        if has_number or is_faulty or self._kinds.resembles(text, self.layout.shape):
            raise error
        if self._selection.strict and self._fits(record):
            raise error
        error.may_part_tables = True
        audit.footer = audit.footer or error
        return audit.remark("footer", Remark(1, error.line))
