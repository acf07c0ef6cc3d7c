"""How a table was read, for people."""

from collections.abc import Iterator

from regress.core.errors import escaped, quoted
from regress.reports.outputs import LayoutFacts

_SEPARATORS = {" ": "blanks", "\t": "tab", ",": "comma", ";": "semicolon"}
_WIDEST_COLUMN = 40


def layout_text(layout: LayoutFacts) -> Iterator[str]:
    yield f"separator     {_SEPARATORS.get(layout.separator) or escaped(layout.separator)}\n"
    yield f"decimal mark  {escaped(layout.decimal_mark)}\n"
    yield f"header        {escaped(layout.header) or 'none'}\n\n"
    lines = [("column", "name", "kind", "first value")]
    for number, column in enumerate(layout.columns, 1):
        shortened = quoted(column.first_value)[1:-1]
        lines.append((str(number), escaped(column.name), column.kind, escaped(shortened)))
    widths = [min(_WIDEST_COLUMN, max(map(len, texts))) for texts in zip(*lines)]
    for line in lines:
        yield "  ".join(map(str.ljust, line, widths)).rstrip() + "\n"
