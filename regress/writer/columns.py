"""How a table was read."""

from collections.abc import Iterator

from regress.core.errors import RegressError, escaped, quoted
from regress.core.schema import NUMBERS
from regress.reader.conventions import MARK_NAMES, decimal_mark
from regress.reader.table import Table
from regress.result import Result
from regress.terms.choose import choose

_SEPARATORS = {" ": "blanks", "\t": "tab", ",": "comma", ";": "semicolon"}


def columns(result: Result) -> Iterator[str]:
    table = result.data
    assert isinstance(table, Table)
    schema, rows = table.schema, [row for sample in table.samples for row in sample.rows]
    yield f"separator     {_SEPARATORS.get(table.layout.separator) or escaped(table.layout.separator)}\n"
    yield f"decimal mark  {escaped(_mark(result, table))}\n"
    yield f"header        {escaped(table.header_place()) or 'none'}\n\n"
    lines = [("column", "name", "kind", "first value")]
    for column, kind in enumerate(schema.kinds):
        first = next((row.cells[column] for row in rows if "".join(row.cells[column : column + 1])), "")
        name = schema.names[column] if schema.names else ""
        lines.append(
            (
                str(column + 1),
                escaped(name),
                "row labels" if column < schema.row_labels else kind,
                escaped(quoted(first)[1:-1]),
            )
        )
    widths = [min(40, max(map(len, each))) for each in zip(*lines)]
    yield from ("  ".join(map(str.ljust, line, widths)).rstrip() + "\n" for line in lines)


def _mark(result: Result, table: Table) -> str:
    """It depends on the columns in use. This report is for finding faults, so it goes on where a fit would not."""
    used = [column for column, kind in enumerate(table.schema.kinds) if kind == NUMBERS]
    try:
        if result.options.x or result.options.formula:
            used = [
                each.column for each in choose(result.options.request(), table.schema)[0].inputs if not each.is_time
            ]
        mark, is_shown = decimal_mark(table.samples, table.layout, used, table.hints)
    except RegressError as error:
        return f"in doubt: {error}"
    return MARK_NAMES[mark] + ("" if is_shown else " (assumed)")
