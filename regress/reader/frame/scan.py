"""One pass over a table in memory. Its cells go to the parser that a file's cells go to."""

import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic

from regress.core import cells
from regress.core.audit import Audit, Key
from regress.core.batch import AnyVector, Batch, Kept, Rows, T, Task
from regress.core.errors import Origin, RegressError
from regress.core.jobs import Tally, first_error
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
    """Iterate for the task's result on each chunk of rows."""

    def __init__(self, table: Table, runner: "ChunkRunner[T]") -> None:
        self.audit = runner.audit
        self.kept: list[Kept] = []
        self._table = table
        self._runner = runner

    def __iter__(self) -> Iterator[T]:
        for chunk in _chunks(self._table, self._runner.wanted):
            yield self._runner.run(chunk)
        self.kept = [self._runner.task.finish()]


def run_each(table: Table, runners: "Sequence[ChunkRunner[Any]]") -> list[Tally]:
    """Give every chunk to all the runners, so that the rows are asked for only once."""
    for chunk in _chunks(table, [column for runner in runners for column in runner.wanted]):
        errors = []
        for runner in runners:
            try:
                runner.run(chunk)
            except RegressError as error:
                errors.append(error)
        if errors:
            raise first_error(errors)
    return [Tally(runner.audit, [runner.task.finish()]) for runner in runners]


def _chunks(table: Table, wanted: list[Column]) -> Iterator[Chunk]:
    """A prediction from a mean reads no column, but must still count the rows."""
    return table.chunks(list(dict.fromkeys(wanted)) or table.columns[:1])


class ChunkRunner(Generic[T]):
    """Gives the rows of one chunk after another to a task. In the columns `labels`, a row may be called a total."""

    def __init__(self, table: Table, labels: Sequence[Column], parser: RowParser, task: Task[T]) -> None:
        self.audit = Audit()
        self.task = task
        self._parser = parser
        self._columns = {place: table.columns[place] for place in columns_read(parser)}
        self._total_finders = {column: TotalFinder(parser.conventions.not_missing) for column in labels}
        self._column_reader: ColumnReader | None = None
        self._origin = Origin(unit="row")
        self.wanted = [*self._columns.values(), *labels]

    def run(self, chunk: Chunk) -> T:
        length = len(next(iter(chunk.values())))
        audit = Audit()
        try:
            result = self.task.take(Rows(self._batches(chunk, length, audit), audit))
        except RegressError as error:
            raise error.within(self._origin) from None
        self.audit.add(audit, self._origin)
        self._origin = self._origin._replace(lines_before=self._origin.lines_before + length)
        return result

    def _batches(self, chunk: Chunk, length: int, audit: Audit) -> Iterator[Batch[AnyVector]]:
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
