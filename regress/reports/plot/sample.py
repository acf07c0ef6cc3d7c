"""A bounded, repeatable sample of a table's rows, and a fit's values on such rows."""

import math
import zlib
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch, Data, Input, Labels, Rows, Selection, Task
from regress.core.column import Column, Ratio
from regress.core.errors import RegressError
from regress.core.ndarrays import Floats
from regress.statistics import Value
from regress.statistics.prediction import Predictor
from regress.terms.expression import Evaluator
from regress.terms.model import Term
from regress.terms.other_table import OtherTable

POINTS = 4000
BEYOND_DOUBLES = "cannot plot values that are near or beyond the ends of a double's range"


class Row(NamedTuple):
    """One row's cells, exactly."""

    values: dict[Input, Ratio]
    labels: dict[int, str]

    def key(self, labels: Iterable[int]) -> Key:
        return tuple(self.labels[label] for label in labels)


def rows_of(batch: Batch[AnyVector]) -> list[Row]:
    batch = batch.in_python()
    texts = {label: labels.texts() for label, labels in batch.labels.items()}
    return [
        Row(
            {source: (column.values[place], column.scale) for source, column in batch.vectors.items()},
            {label: column[place] for label, column in texts.items()},
        )
        for place in range(len(batch.lines))
    ]


def batch_of(rows: Sequence[Row]) -> Batch[Column]:
    vectors = {source: Column.of([row.values[source] for row in rows]) for source in rows[0].values}
    codes = range(1, len(rows) + 1)
    labels = {label: Labels(codes, ["", *(row.labels[label] for row in rows)]) for label in rows[0].labels}
    return Batch([0] * len(rows), vectors, labels)


def grouped(rows: Iterable[Row], labels: Sequence[int]) -> dict[Key, list[Row]]:
    groups: dict[Key, list[Row]] = {}
    for row in rows:
        groups.setdefault(row.key(labels), []).append(row)
    return groups


class _Ticket(NamedTuple):
    """A row, and the random number that it has drawn."""

    number: float
    line: int
    row: Row


def sample(data: Data, selection: Selection, other: OtherTable | None = None) -> list[Row]:
    """Return, in their order, the POINTS rows that draw the lowest numbers; those of an `other` table as if fitted."""
    tickets: list[_Ticket] = []
    for entered in data.scan(selection, partial(_Lottery, other)):
        tickets += entered
        if len(tickets) > 2 * POINTS:
            tickets = _lowest(tickets)
    return [ticket.row for ticket in _lowest(tickets)]


def _lowest(tickets: list[_Ticket]) -> list[_Ticket]:
    places = np.argsort([ticket.number for ticket in tickets], kind="stable")[:POINTS]
    return [tickets[place] for place in sorted(places)]


class _Lottery(Task[list[_Ticket]]):
    """Passes on the rows that are among the lowest which this process has seen, as no others can win.

    A row's number follows from its block's bytes and its line, so it does not matter which process or reader has it.
    """

    def __init__(self, other: OtherTable | None) -> None:
        self._other = other
        self._lowest: Floats = np.zeros(0)

    def take(self, rows: Rows) -> list[_Ticket]:
        """Return the tickets of a block that may yet win, in the order of their lines."""
        batches = [batch for batch in rows.batches if len(batch.lines)]
        if not batches:
            return []
        lines = np.concatenate([batch.lines for batch in batches])
        # A table in memory has no bytes, and its blocks all draw the same numbers.
        by_line = np.random.default_rng(zlib.crc32(rows.text)).random(lines.max() + 1)
        self._lowest = np.sort(np.concatenate([self._lowest, by_line[lines]]))[:POINTS]
        tickets: list[_Ticket] = []
        for batch in batches:
            entered = batch.take((by_line.take(batch.lines) <= self._lowest[-1]).nonzero()[0]).in_python()
            if not entered.lines:
                continue
            if self._other:
                entered = self._other.as_fitted(entered)
            tickets += map(_Ticket, by_line.take(entered.lines).tolist(), entered.lines, rows_of(entered))
        return sorted(tickets, key=lambda ticket: ticket.line)


def floats(values: Iterable[Value] | Column) -> Floats:
    """Return the nearest doubles, with NaN for what is undefined."""
    try:
        return np.array(values.floats() if isinstance(values, Column) else list(values), float)
    except OverflowError:
        raise RegressError(BEYOND_DOUBLES) from None


def term_values(term: Term, rows: Sequence[Row]) -> Floats:
    return floats(Evaluator(batch_of(rows)).checked(term.node, term.name))


def predicted(predictor: Predictor, rows: Sequence[Row], count: int) -> list[Floats]:
    """Return the predictor's `count` columns, with NaN where a term has no value or the fit does not determine one."""
    batch = batch_of(rows)
    known = np.arange(len(rows))
    try:
        design_rows = predictor.rows(batch)
        are_known = predictor.determined(design_rows)
        if are_known is not None:
            known = are_known.nonzero()[0]
            batch, design_rows = batch.take(known), design_rows.take(known)
        known_columns = predictor.values(batch, design_rows) if len(known) else []
    except RegressError:
        if len(rows) == 1:
            return list(np.full((count, 1), math.nan))
        middle = len(rows) // 2
        halves = [predicted(predictor, half, count) for half in (rows[:middle], rows[middle:])]
        return list(np.hstack(halves))
    columns = list(np.full((count, len(rows)), math.nan))
    for column, known_column in zip(columns, known_columns):
        column[known] = floats(known_column)
    return columns
