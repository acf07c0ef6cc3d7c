"""The row reader: which records of a table are rows, and what becomes of the others."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile

from regress.core.audit import Audit, Remark
from regress.core.batch import Batch, Selection
from regress.core.column import Column
from regress.core.errors import RegressError, counted, quoted
from regress.reader.conventions import Conventions
from regress.reader.layout import Layout
from regress.reader.layout.grid import DATE, NUMBER, WORD, Kinds
from regress.reader.layout.names import comparable, is_partly_renamed
from regress.reader.records import (
    BLANKS,
    Line,
    Record,
    is_comment,
    is_decoration,
    records,
    refuse_nul,
    split,
    uncommented,
)
from regress.reader.totals import is_total, label_columns
from regress.reader.values import Parsed, RowParser

_MISTYPED_NUMBER = r"[<>~]? ?[-+($]?\.?\d[^ ]*$"  # such as 1O or <0.5


class RowReader:
    """Gives each line below the heading its fate: silent, used as a row, left out with a note, or an error.

    A line of text that is no row starts a footer. What is wrong with it waits in `audit.footer`, and becomes an
    error only if a row follows.

    An accelerator that reads valid rows itself must still hand over those that are no rows however well their values
    read: comments, lookalikes of the heading, totals by their `label_columns`, and records that hold quoted rows.
    """

    def __init__(self, layout: Layout, selection: Selection, conventions: Conventions) -> None:
        self.layout = layout
        self.parser = RowParser(layout.schema, selection, conventions)
        self.label_columns = label_columns(layout.schema, selection)
        self._selection = selection
        self._kinds = Kinds(self.parser.markers)
        self._names = _names_in(layout.schema.names)
        self._aliases = [_names_in(names) for names in layout.schema.aliases]
        self._heading_cells = [split(text, layout.separator) for text in layout.heading]
        # These lines of the heading would pass for rows if they came again. The others fail, and are known by that.
        self._lookalikes = {text for text in (layout.header, *layout.heading) if text and self._would_parse(text)}
        self._header_start = _through_first_name(layout, self._kinds) if layout.header in self._lookalikes else ""

    def lookalike_starts(self) -> set[str]:
        """How a line starts that may be a part of the heading again, although it would pass for a row."""
        starts = {text.partition("\n")[0] for text in (*self._lookalikes, self._header_start)}
        return starts - {""}

    def read(self, lines: Iterable[Line], audit: Audit) -> Iterator[Batch[Column]]:
        return self.parser.batches(self._rows(lines, audit))

    def _rows(self, lines: Iterable[Line], audit: Audit) -> Iterator[Parsed]:
        """The values of each complete row. Of several errors, it raises the one on the first line."""
        comments = range(0)  # the lines of the latest run of comments, with any blank ones among and after them
        try:
            for record in records(lines, self.layout.separator):
                line = record.line
                refuse_nul(line, record.text)
                if self._selection.every_row:
                    audit.records[line] = record.text
                # If another table starts here, the comments just above may be its header.
                table_start = comments.start if comments.stop == line else line
                if not any(record.cells):
                    if table_start < line and not record.text.strip():
                        comments = range(table_start, line + 1)
                elif self._is_comment(record):
                    comments = range(table_start, line + 1)
                    self._read_comment(record, table_start, audit)
                elif parsed := self._read_record(record, table_start, audit):
                    yield parsed
        except RegressError as error:
            raise audit.footer or error from None

    def _read_record(self, record: Record, table_start: int, audit: Audit) -> Parsed | None:
        """The values of a record that is neither blank nor a comment, or None if it gives none."""
        if self._set_aside(record, table_start, audit):
            return None
        try:
            parsed = self.parser.parse(record.line, self._row(record, table_start), audit)
        except RegressError as error:
            self._excuse(error, record, table_start, audit)
            return None
        if audit.footer and audit.last_row == record.line:
            raise audit.footer
        return parsed

    def _row(self, record: Record, table_start: int) -> list[str]:
        """A cell for each column."""
        cells, width = record.cells, self.layout.schema.width
        if not self.layout.border and len(cells) == width:
            return cells
        if not self._fits(cells):
            borders = [cells[0], cells[-1]].count("") if self.layout.border else 0
            message = f"{counted(len(cells) - borders, 'cell')} where the table has {width}: {quoted(record.text)}"
            raise RegressError(message, record.line).parting_tables_at(table_start)
        row = self._within_border(cells)
        return row + [""] * (width - len(row))

    def _within_border(self, cells: list[str]) -> list[str]:
        return cells[1:] if self.layout.border else cells

    def _fits(self, cells: list[str]) -> bool:
        """Whether these cells have the table's width, but for empty ones at the end."""
        if self.layout.border and cells[0]:
            return False
        row = self._within_border(cells)
        return len(row) >= self.layout.least and not any(row[self.layout.schema.width :])

    def _would_parse(self, text: str) -> bool:
        lenient = self._selection._replace(strict=False, test=None)
        parser = RowParser(self.layout.schema, lenient, self.parser.conventions)
        try:
            parser.parse(1, self._row(Record(1, text, split(text, self.layout.separator)), 1), Audit())
        except RegressError:
            return False
        return not is_comment(text)

    # Records that are no rows, whatever their values.

    def _is_comment(self, record: Record) -> bool:
        """Between tabs, a tab before the # may end an empty first cell of a row."""
        return is_comment(record.text) and (bool(record.cells[0]) or not self._fits(record.cells))

    def _read_comment(self, record: Record, table_start: int, audit: Audit) -> None:
        """A comment is silent, unless it is a row that was commented out, or the header of another table."""
        readings = [cells for cells in uncommented(record.text, self.layout.separator) if self._fits(cells)]
        if any(self._repeats_header(record.line, cells) for cells in readings):
            return
        if any(NUMBER in self._kinds.of(cells) for cells in readings):
            self.parser.leave_out(record.line, "comment", audit)
        elif any(map(self._is_other_header, readings)):
            audit.footer = audit.footer or self._other_header_error(record).parting_tables_at(table_start)

    def _set_aside(self, record: Record, table_start: int, audit: Audit) -> bool:
        """Account for a record that must not be parsed as a row, and say whether this was one."""
        line, text, cells = record
        if text in self._lookalikes:
            if text != self.layout.header:
                audit.remark("repeat", Remark(1, line))
            elif WORD not in self._kinds.of(cells):
                self.parser.leave_out(line, "header", audit)
            return True
        if self._header_start and text.startswith(self._header_start):
            if not self._repeats_header(line, cells):
                self._start_footer(self._other_header_error(record), table_start, audit)
            return True
        if "\n" in text and self._holds_quoted_rows(text):
            audit.remark("quoted", Remark(1, line), strict=self._selection.strict)
        if self._is_total(cells) and not self._repeats_header(line, cells):
            self.parser.leave_out(line, "total", audit)
            return True
        # A header could fail the test of --where like any row, and so hide that its names have changed.
        if self._selection.test and self._kinds[cells[-1]] == WORD:
            if self._repeats_header(line, cells):
                return True
            if self._is_other_header(cells):
                self._start_footer(self._other_header_error(record), table_start, audit)
                return True
        return False

    def _is_total(self, cells: list[str]) -> bool:
        row = self._within_border(cells)
        # Between blanks, `North Total` is two cells, which shows in the record's width.
        is_label_split = self.layout.separator == BLANKS and len(row) != self.layout.least
        for column in self.label_columns:
            if column >= len(row):
                break
            if is_total(row[column], self.parser.conventions.not_missing):
                return True
            if is_label_split:
                words = takewhile(lambda cell: self._kinds[cell] == WORD, row[column:])
                if is_total(" ".join(words), self.parser.conventions.not_missing):
                    return True
        return False

    def _holds_quoted_rows(self, text: str) -> bool:
        """Whether two or more lines of one record would be rows, if its quotes were stray ones."""
        lines = (line.split(self.layout.separator) for line in text.replace('"', "").split("\n"))
        rows = ([cell.strip() for cell in cells] for cells in lines if len(cells) in self.layout.cell_counts)
        return sum(self._fits(cells) and self._has_value_in_use(cells) for cells in rows) > 1

    # Headers that come again.

    def _repeats_header(self, line: int, cells: list[str]) -> bool:
        """Whether these are the header's names. It is an error if they have another order."""
        names = _names_in(cells)
        if names != self._names and sorted(names) == sorted(self._names):
            message = f"the header comes again with its names in another order: {quoted(', '.join(cells))}"
            raise RegressError(message, line)
        return bool(names) and names == self._names

    def _is_other_header(self, cells: list[str]) -> bool:
        """Whether this is the header with some of its names changed."""
        names = _names_in(cells)
        if not is_partly_renamed(names, self._names) or names in self._aliases:
            return False
        return all(self._kinds[name] == WORD for name in names if name not in self._names)

    def _other_header_error(self, record: Record) -> RegressError:
        message = f"the header comes again with some of its names changed: {quoted(record.text)}"
        if is_comment(self.layout.header):
            message += "; give --no-header if these comments do not name the columns"
        return RegressError(message, record.line)

    # Records that failed to parse.

    def _excuse(self, error: RegressError, record: Record, table_start: int, audit: Audit) -> None:
        """Raise the error, unless the record is decoration, the heading again, or the possible start of a footer."""
        if is_decoration(record.text) or self._repeats_header(record.line, record.cells):
            return
        if record.cells in self._heading_cells:
            audit.remark("repeat", Remark(1, record.line))
            return
        if self._may_be_faulty_row(record):
            raise error
        if self._is_other_header(record.cells):
            error = self._other_header_error(record)
        self._start_footer(error, table_start, audit)

    def _start_footer(self, error: RegressError, table_start: int, audit: Audit) -> None:
        audit.footer = audit.footer or error.parting_tables_at(table_start)
        audit.remark("footer", Remark(1, error.line))

    def _may_be_faulty_row(self, record: Record) -> bool:
        if self._has_value_in_use(record.cells) or self._kinds.resembles(record.text, self.layout.shape):
            return True
        if not self._fits(record.cells):
            return False
        row = self._within_border(record.cells)
        in_use = (row[source.column] for source in self.parser.inputs if source.column < len(row))
        return self._selection.strict or any(re.match(_MISTYPED_NUMBER, cell) for cell in in_use)

    def _has_value_in_use(self, cells: list[str]) -> bool:
        """Whether a column in use holds a number, or a date where one is expected."""
        row = self._within_border(cells)
        for source in self.parser.inputs:
            kind = self._kinds[row[source.column]] if source.column < len(row) else None
            if kind == NUMBER or (kind == DATE and source.is_time):
                return True
        return False


def _through_first_name(layout: Layout, kinds: Kinds) -> str:
    """The start of a header such as `country,2019,2020`, by which `country,2021,2022` is known as another; or ""."""
    name = layout.schema.names[0]
    if kinds[name] != WORD or name not in layout.header:
        return ""
    before, _, after = layout.header.partition(name)
    padding, separator, _ = after.partition(layout.separator)
    return before + name + padding + separator if separator else ""


def _names_in(cells: Iterable[str]) -> list[str]:
    return [name for name in comparable([cell for cell in cells if cell]) if name]
