"""A table that a Python program holds. Each value counts as the cell that shows it, under the rules for text.

tables.py    a dict, a frame, an array or rows -> columns
columns.py   a column, which is read only when it is needed; series.py has those of pandas, polars and Arrow
arrays.py    the forms in which its values are held
values.py    a value -> its cell
survey.py    the columns -> a schema
scan.py      the cells -> batches of exact numbers, less the rows of totals that labels.py finds
keys.py      the text of a key -> its value
"""

from collections.abc import Callable, Sequence

from regress.core import cells, dates
from regress.core.batch import Dialect, Selection, T, Task
from regress.core.errors import NoData
from regress.core.jobs import Family, Job, Tally
from regress.reader.conventions import Conventions
from regress.reader.frame.arrays import dtype_kind
from regress.reader.frame.columns import Column
from regress.reader.frame.keys import key_reader
from regress.reader.frame.scan import ChunkRunner, FrameParser, FramePass, GaplessParser, columns_read, run_each
from regress.reader.frame.survey import Survey
from regress.reader.frame.tables import Table, table_of
from regress.reader.frame.values import cell
from regress.reader.layout import Hints
from regress.reader.totals import label_columns

_DATES_FOR_ORDER = 1000  # so many show whether the day or the month comes first


class Frame:
    """A table with names loses its incomplete rows and its totals. In any other, a missing value is an error."""

    def __init__(self, table: Table, hints: Hints, *, is_bare: bool = False) -> None:
        if not table.has_rows():
            raise NoData("no data to fit")
        self._table = table
        self._hints = hints
        self._loses_rows = bool(table.names) and not is_bare
        self._survey = Survey(table, cells.Markers(hints.missing, hints.not_missing), is_bare=is_bare)
        self.schema = self._survey.schema

    @staticmethod
    def of(data: object, hints: Hints, *, twice: bool = False, is_bare: bool = False) -> "Frame":
        """If it is to be read `twice`, what iterators give is kept. Bare columns have names only for messages."""
        return Frame(table_of(data, twice=twice), hints, is_bare=is_bare)

    def type_of(self, column: int) -> Callable[[str], object]:
        """What turns a key's text back into the value that it shows."""
        return key_reader(self._table.columns[column].values)

    def dialect(self, selection: Selection) -> Dialect:
        return Dialect()

    def scan(self, selection: Selection, new_task: Callable[[], Task[T]]) -> FramePass[T]:
        return FramePass(self._table, self._runner(selection, new_task))

    def scan_each(self, jobs: Sequence[Job], families: Sequence[Family]) -> list[Tally]:
        return run_each(self._table, [self._runner(*job) for job in jobs])

    def _runner(self, selection: Selection, new_task: Callable[[], Task[T]]) -> ChunkRunner[T]:
        conventions = Conventions(".", False, self._hints.missing, self._hints.not_missing, self._day_first(selection))
        parser_type = FrameParser if self._loses_rows else GaplessParser
        parser = parser_type(self.schema, selection, conventions)
        for column in columns_read(parser):
            self._survey.settle(column)
        return ChunkRunner(self._table, self._labels(selection), parser, new_task())

    def _day_first(self, selection: Selection) -> tuple[tuple[int, bool], ...]:
        """Whether the day comes first, for each column of dates like 31/01/2024 that shows it."""
        inputs = [*selection.inputs, *selection.test.inputs] if selection.test else selection.inputs
        orders = {}
        for column in {source.column for source in inputs if source.is_time}:
            values = self._table.columns[column].values
            if dtype_kind(values) != "M":
                rows = range(min(len(values), _DATES_FOR_ORDER))
                orders[column] = dates.order(cell(values[row]) for row in rows)
        return tuple((column, order) for column, order in orders.items() if order is not None)

    def _labels(self, selection: Selection) -> list[Column]:
        """The columns in which a row may be labelled as a total. pandas would write its index as the first of them."""
        if not self._loses_rows:
            return []
        columns = [self._table.columns[place] for place in label_columns(self.schema, selection)]
        if self._table.index:
            columns.append(self._table.index)
        return [column for column in columns if column.may_label_totals()]
