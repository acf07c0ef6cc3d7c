"""One pass over a table in memory. Its cells go to the parser that a file's cells go to."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic

from regress.core import cells
from regress.core.audit import Audit, Key
from regress.core.batch import Batch, Rows, T, Task
from regress.core.errors import Origin, RegressError
from regress.core.switch import repays
from regress.reader.frame.arrays import ROWS_AT_ONCE, Array
from regress.reader.frame.columns import Column
from regress.reader.frame.labels import TotalFinder
from regress.reader.frame.tables import Chunk, Table
from regress.reader.frame.values import ExactCell, cell
from regress.reader.values import Parsed, RowParser

if TYPE_CHECKING:
    from regress.fast.arrays.columns import ColumnReader

_ROWS_TO_USE_NUMPY = 60
_ROWS_TO_LOAD_NUMPY = ROWS_AT_ONCE // 4


class FrameParser(RowParser):
    """It also knows the numbers that bools and Fractions stand for."""

    def number(self, column: int, text: str, line: int, audit: Audit) -> cells.Number | None:
        if isinstance(text, ExactCell):
            return cells.Number(text.value.as_integer_ratio(), 0, False)
        return super().number(column, text, line, audit)


class GaplessParser(FrameParser):
    """For a table without names, in which a missing value is an error."""

    def leave_out(self, line: int, reason: str, audit: Audit, key: Key = (), detail: str = "") -> None:
        raise RegressError("a value is NaN or missing; only a table with names loses its incomplete rows", line)


def columns_read(parser: RowParser) -> list[int]:
    return sorted({*(source.column for source in parser.inputs), *parser.levels, *parser.selection.vacant})


class FramePass(Generic[T]):
    """`labels` are the columns in which a row may be labelled as a total."""

    def __init__(self, table: Table, labels: Sequence[Column], parser: RowParser, task: Task[T]) -> None:
        self.audit = Audit()
        self.kept: list[Any] = []
        self._table = table
        self._parser = parser
        self._task = task
        self._columns = {place: table.columns[place] for place in columns_read(parser)}
        self._total_finders = {column: TotalFinder(parser.conventions.not_missing) for column in labels}
        self._column_reader: ColumnReader | None = None

    def __iter__(self) -> Iterator[T]:
        """The task's result for each chunk of rows."""
        wanted = list(dict.fromkeys([*self._columns.values(), *self._total_finders]))
        if not wanted:  # A prediction from a mean reads no column, but must still count the rows.
            wanted = self._table.columns[:1]
        origin = Origin(unit="row")
        for chunk in self._table.chunks(wanted):
            length = len(chunk[wanted[0]])
            audit = Audit()
            try:
                result = self._task.take(Rows(self._batches(chunk, length, audit), audit))
            except RegressError as error:
                raise error.within(origin) from None
            self.audit.add(audit, origin)
            origin = origin._replace(lines_before=origin.lines_before + length)
            yield result
        self.kept = [self._task.finish()]

    def _batches(self, chunk: Chunk, length: int, audit: Audit) -> Iterator[Batch[Any]]:
        """The rows that the accelerator takes, if it repays, and then all the others."""
        arrays = {place: chunk[column] for place, column in self._columns.items()}
        totals = {row for column, finder in self._total_finders.items() for row in finder.rows(chunk[column])}
        rows: Sequence[int] = range(length)
        break_even = _ROWS_TO_USE_NUMPY if "numpy" in sys.modules else _ROWS_TO_LOAD_NUMPY
        if self._parser.inputs and repays(length, break_even):
            from regress.fast.arrays.columns import ColumnReader

            if self._column_reader is None:
                self._column_reader = ColumnReader(self._parser)
            batch, rows = self._column_reader.read(arrays, totals, audit)
            if batch:
                yield batch
        yield from self._parser.batches(self._parsed(arrays, rows, totals, audit))

    def _parsed(
        self, arrays: dict[int, Array], rows: Sequence[int], totals: set[int], audit: Audit
    ) -> Iterator[Parsed]:
        texts = [""] * self._parser.schema.width
        for row in rows:
            if row in totals:
                self._parser.leave_out(row + 1, "total", audit)
                continue
            for place, values in arrays.items():
                texts[place] = cell(values[row])
            if parsed := self._parser.parse(row + 1, texts, audit):
                yield parsed
