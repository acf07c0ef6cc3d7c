"""A report's values as Python programs want them: floats, lists, and warnings in place of notes."""

import itertools
import warnings
from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from functools import partial
from operator import itemgetter
from typing import Any

from regress.core.batch import Rows, Task, as_list
from regress.core.column import Column
from regress.core.errors import RegressError, escaped
from regress.core.notes import Notes
from regress.options import Options
from regress.reports.outputs import AddedColumns, Annotator, Lines, Times
from regress.statistics import Value, ValueColumn, listed_values

Columns = dict[str, list[Any]]  # by name: numbers, texts and None


class RegressWarning(UserWarning):
    """What the command would print as a note."""


def warn(notes: Iterable[str], options: Options) -> None:
    """Call it from a public function, whose caller the warnings then point to."""
    if not options.quiet:
        for note in notes:
            warnings.warn(escaped(note), RegressWarning, stacklevel=3)


def double(value: Value) -> float | None:
    try:
        return float(value) if isinstance(value, Fraction) else value
    except OverflowError:
        raise RegressError("a result is beyond the range of a float") from None


def _listed(column: "ValueColumn | Times | Sequence[str] | Column") -> Sequence[object]:
    if isinstance(column, Column):
        return column.floats()
    if isinstance(column, Sequence):
        return [value if isinstance(value, str) else double(value) for value in column]
    return listed_values(column)


def columns_of(lines: Lines, notes: Notes) -> Columns:
    columns: list[list[object]] = [[] for _ in lines.names]
    for block in lines.blocks:
        for column, more in zip(columns, (*block.labels, *block.values)):
            column += _listed(more)
    return _by_name(lines.names, columns, notes)


def added_columns(added: AddedColumns, notes: Notes) -> Columns:
    """With a value or None for each row."""
    columns: list[list[object]] = [[] for _ in added.names]
    for block in added.blocks(partial(_Collecting, added.new_annotator, len(columns)), notes):
        for column, more in zip(columns, block):
            column += more
    return _by_name(added.names, columns, notes)


def _by_name(names: list[str], columns: list[list[object]], notes: Notes) -> Columns:
    """Of columns that share a name, the last keeps it, as results come after inputs. The others get a number."""
    named: Columns = {}
    for place, (name, column) in enumerate(zip(names, columns)):
        if name in names[place + 1 :]:
            numbered = (f"{name}.{number}" for number in itertools.count(1))
            free = next(other for other in numbered if other not in names and other not in named)
            notes.append(f"two columns of the result are named {name}, so the first is called {free}")
            named[free] = column
        else:
            named[name] = column
    return named


class _Collecting(Task[list[Sequence[object]]]):
    """Gives each block's added columns, in the order of its rows."""

    def __init__(self, new_annotator: Callable[[], Annotator], count: int) -> None:
        self._annotator = new_annotator()
        self._count = count

    def take(self, rows: Rows) -> list[Sequence[object]]:
        lines: list[int] = []
        columns: list[list[object]] = [[] for _ in range(self._count)]
        for annotations in self._annotator.annotate(rows):
            lines += as_list(annotations.lines)
            for column, more in zip(columns, annotations.columns):
                column += _listed(more)
        lines += rows.audit.left_out
        for column in columns:
            column += [None] * len(rows.audit.left_out)
        if len(lines) < 2:  # for which itemgetter would give no tuple
            return list(columns)
        in_order = itemgetter(*sorted(range(len(lines)), key=lines.__getitem__))
        return [*map(in_order, columns)]
