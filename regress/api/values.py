"""Results as Python programs want them: floats, lists, and warnings in place of notes."""

import itertools
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from operator import itemgetter
from typing import Any

from regress.core.batch import Rows, Task, as_list
from regress.core.errors import RegressError, escaped
from regress.result import Annotator, Result, RowReport
from regress.statistics.prediction import plain


class RegressWarning(UserWarning):
    """What the command would print as a note."""


def warn(result: Result) -> None:
    notes, result.notes[:] = list(result.notes), []
    for note in [] if result.options.quiet else notes:
        warnings.warn(escaped(note), RegressWarning, stacklevel=3)


def double(value: Any) -> Any:
    try:
        return float(value) if isinstance(value, Fraction) else value
    except OverflowError:
        raise RegressError("a result is beyond the range of a float") from None


def collect(result: Result, report: RowReport) -> dict[str, list[Any]]:
    """The columns that a report adds, with a value or None for each row."""
    columns: list[list[Any]] = [[] for _ in report.names]
    scan = report.data.scan(
        report.selection._replace(every_row=True), partial(_Collecting, report.new_annotator, len(columns))
    )
    for block in scan:
        for column, more in zip(columns, block):
            column += more
    result.notes += scan.audit.notes(report.verb) if report.verb else []
    return by_name(report.names, columns, result)


def by_name(names: list[str], columns: list[list[Any]], result: Result) -> dict[str, list[Any]]:
    """Of columns that share a name, the last keeps it, as results come after inputs. The others get a number."""
    named: dict[str, list[Any]] = {}
    for place, (name, column) in enumerate(zip(names, columns)):
        if name in names[place + 1 :]:
            numbered = (f"{name}.{number}" for number in itertools.count(1))
            free = next(other for other in numbered if other not in names and other not in named)
            result.notes.append(f"two columns of the result are named {name}, so the first is called {free}")
            named[free] = column
        else:
            named[name] = column
    return named


class _Collecting(Task[list[list[Any]]]):
    def __init__(self, new_annotator: Callable[[], Annotator], count: int) -> None:
        self._annotator = new_annotator()
        self._count = count

    def take(self, rows: Rows) -> list[list[Any]]:
        lines, columns = list[int](), [list[Any]() for _ in range(self._count)]
        for own, values in self._annotator.annotate(rows):
            lines += as_list(own)
            for column, more in zip(columns, values):
                column += plain(more) if getattr(more, "dtype", None) == "float64" else map(double, plain(more))
        lines += rows.audit.left_out
        columns = [column + [None] * len(rows.audit.left_out) for column in columns]
        order = sorted(range(len(lines)), key=lines.__getitem__)
        return columns if len(lines) < 2 else [list(itemgetter(*order)(column)) for column in columns]
