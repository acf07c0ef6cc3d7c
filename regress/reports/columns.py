"""--columns: how the table was read, in place of a fit. It is for finding faults, so it goes on where a fit stops."""

from regress.core.batch import Data
from regress.core.errors import RegressError, UsageError
from regress.core.schema import NUMBERS
from regress.reader.conventions import MARK_NAMES, decimal_mark
from regress.reader.table import Table
from regress.reports.outputs import ColumnFacts, LayoutFacts
from regress.reports.report import TableReport


class Columns(TableReport):
    """Gives the separator, the decimal mark, the header's place and the facts of each column."""

    flag = "--columns"
    excludes = frozenset({"--merge"})

    def values(self, data: Data) -> LayoutFacts:
        if not isinstance(data, Table):
            raise UsageError("columns says how text was read, and this table is not text")
        columns = [_facts(data, column) for column in range(data.schema.width)]
        return LayoutFacts(data.layout.separator, self._mark(data), data.header_place(), columns)

    def _mark(self, table: Table) -> str:
        """The decimal mark in words. It depends on the columns in use."""
        try:
            mark, is_shown = decimal_mark(table.samples, table.layout, self._numeric_columns(table), table.hints)
        except RegressError as error:
            return f"in doubt: {error}"
        return MARK_NAMES[mark] if is_shown else f"{MARK_NAMES[mark]} (assumed)"

    def _numeric_columns(self, table: Table) -> list[int]:
        if not (self.options.x or self.options.formulas):
            return [column for column, kind in enumerate(table.schema.kinds) if kind == NUMBERS]
        models = (chosen.model for chosen in self.options.models(table.schema))
        return sorted({each.column for model in models for each in model.inputs if not each.is_time})


def _facts(table: Table, column: int) -> ColumnFacts:
    schema = table.schema
    cells = (row.cells[column] for sample in table.samples for row in sample.rows if column < len(row.cells))
    return ColumnFacts(
        name=schema.names[column] if schema.names else "",
        kind="row labels" if column < schema.row_labels else schema.kinds[column],
        first_value=next(filter(None, cells), ""),
    )
