"""What is left of a shard that has text and no rows. It must be the table's header, and not, say, an error page."""

import csv
from collections.abc import Sequence
from typing import NamedTuple

from regress.core.errors import NoData, RegressError, quoted
from regress.core.text import folded
from regress.terms.model import Model
from regress.terms.term import column_of


class Trace(NamedTuple):
    lines: tuple[str, ...]  # less comments and decoration


class OnlyTraces(NoData):
    """No shard has rows, so none can show yet what these are."""

    traces: Sequence[Trace] = ()


def header_in(trace: Trace, model: Model, separator: str) -> tuple[str, ...]:
    """Return the names that a trace gives to the columns of the other shards' model, or raise RegressError.

    Titles may stand above its header, and further heading rows below.
    """
    schema = model.schema
    rows = [_cells(line, separator) for line in trace.lines]
    for place, cells in enumerate(rows):
        if any(len(below) != len(cells) for below in rows[place:]):
            continue
        if _nonempty(cells) == _nonempty(schema.names):
            return schema.names
        if not schema.names and _is_surely_a_header(trace.lines[place], cells, model, separator):
            return tuple(cells)
    problem = f"a shard has no rows, and its text {quoted(trace.lines[-1])} is not the header of the others"
    raise RegressError(f"{problem}; if it is the table's header, repeat that in each shard")


def _cells(line: str, separator: str) -> list[str]:
    line = line.strip()
    if separator == "|":
        line = line.removeprefix("|").removesuffix("|")
    elif separator == " ":
        line = line.expandtabs()
    try:
        return [cell.strip() for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [""])]
    except (csv.Error, ValueError):  # A cell is longer than any name, or the stored separator could part none.
        return [line]


def _nonempty(names: Sequence[str]) -> list[str]:
    return [folded(name) for name in names if name]


def _is_surely_a_header(line: str, cells: list[str], model: Model, separator: str) -> bool:
    """Whether shards without names were read as they would have been below this line.

    Blanks, or commas with blanks after them, part the words of any sentence. An empty first name is that of row labels.
    """
    may_be_prose = separator == " " or ", " in line
    uses_row_labels = not any(cells[:1]) and 0 in map(column_of, model.variables)
    return len(cells) == model.schema.width and not may_be_prose and not uses_row_labels
