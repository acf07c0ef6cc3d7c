"""A window's coefficients along the rows."""

import random
from functools import partial
from typing import NamedTuple, cast

from regress.core.audit import Key
from regress.core.batch import Data, Rows, Task, as_list
from regress.core.order import order
from regress.options import Options
from regress.reports.outputs import AddedColumns
from regress.reports.plot.axes import refuse_extremes
from regress.reports.plot.names import term_name
from regress.reports.plot.sample import POINTS, floats
from regress.reports.plot.shapes import MOST_CURVES, Track, Trend
from regress.reports.window import Window
from regress.statistics import Value, ValueColumn, listed_values
from regress.terms.model import Model

_MOST_PANELS = 8


class _Step(NamedTuple):
    """The fit to the window that ends at one row."""

    number: int  # of the row, among those used
    key: Key
    coefficients: list[Value]


def trend_of(options: Options, data: Data, model: Model) -> Trend:
    """Move the window over all the rows, and return its coefficients at a sample of them."""
    names = [*map(term_name, model.predictors)]
    if model.intercept:
        names.append("intercept")
    shown = names[:_MOST_PANELS]

    columns = Window(options).values(data, model)
    scan = data.scan(columns.selection, partial(_Thinning, columns, len(shown)))
    for _ in scan:
        pass
    by_key: dict[Key, list[_Step]] = {}
    for step in scan.kept[0]:  # A window has one process.
        by_key.setdefault(step.key, []).append(step)

    keys = list(by_key)
    labels = [", ".join(key) for key in keys]
    places = order(labels, columns.dialect.decimal or ".")[:MOST_CURVES]
    tracks = [_track(labels[place], by_key[keys[place]]) for place in places]
    size = options.window if isinstance(options.window, int) else None
    return Trend(term_name(model.response), size, shown, tracks, len(names), len(keys))


def _track(label: str, steps: list[_Step]) -> Track:
    coefficients = [*map(floats, zip(*(step.coefficients for step in steps)))]
    for values in coefficients:
        refuse_extremes(values)
    return Track(label, floats(step.number for step in steps), coefficients)


class _Thinning(Task[None]):
    """Keeps the first `width` columns of some rows. Those are drawn by lot, as every nth could keep to one group."""

    def __init__(self, columns: AddedColumns, width: int) -> None:
        self._annotator = columns.new_annotator()
        self._keys = columns.selection.keys
        self._width = width
        self._kept: list[_Step] = []
        self._count = 0
        self._share = 1.0  # of the rows so far, that are kept
        self._chance = random.Random(0)

    def take(self, rows: Rows) -> None:
        batches = list(rows.batches)
        keys = {line: key for batch in batches for line, key in zip(as_list(batch.lines), batch.keys(self._keys))}
        for lines, columns in self._annotator.annotate(rows._replace(batches=iter(batches))):
            numbers = cast(list[ValueColumn], columns[: self._width])
            for line, *coefficients in zip(as_list(lines), *map(listed_values, numbers)):
                self._count += 1
                if self._chance.random() < self._share:
                    self._keep(_Step(self._count, keys[line], coefficients))

    def _keep(self, step: _Step) -> None:
        self._kept.append(step)
        if len(self._kept) > 2 * POINTS:
            self._kept = [kept for kept in self._kept if self._chance.random() < 0.5]
            self._share /= 2

    def finish(self) -> list[_Step]:
        return self._kept
