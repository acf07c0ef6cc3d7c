"""Results as Python programs want them: floats, lists, and warnings in place of notes."""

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
    return dict(zip(report.names, columns))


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
