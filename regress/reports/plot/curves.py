"""The fitted curve of one series: solid among its rows, and extrapolated as far as its marks."""

import math
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

import numpy as np

from regress.core.ndarrays import Floats
from regress.reports.plot.axes import DAY, Across, Upward
from regress.reports.plot.sample import POINTS, Row, batch_of, predicted, rows_of
from regress.reports.plot.shapes import Bounds, Curve
from regress.statistics import Interval
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Predictor, Wanted
from regress.terms.calendar import months_later
from regress.terms.model import Model

_SHORTEST_MONTH = 28 * DAY
_MEAN_MONTH = Fraction(3652425, 120000) * DAY


def labels_along(model: Model) -> list[int]:
    """Return the categories that change along the model's one numeric column, such as `month(day)` or `x > 3`."""
    return [label for label in model.categories if label in model.derived and model.derived[label].inputs]


class Tracer:
    """Traces the curves of one fit, each in so many `steps`."""

    def __init__(self, fit: LinearFit, across: Across, upward: Upward, interval: Interval | None, steps: int) -> None:
        self._model = model = fit.design.model
        self._across = across
        self._upward = upward
        self._steps = steps
        self._wanted = Wanted(interval=interval)
        self._predictor = Predictor(fit, self._wanted)
        along = labels_along(model)
        self._tests = [label for label in along if model.derived[label].is_logical]
        reads_calendar = any(not isinstance(reading, int) and reading.on_the_clock for reading in model.readings)
        # A season's value holds for its month or its weekday, and what lies between two of the rows means nothing.
        self._follows_rows = reads_calendar or len(self._tests) < len(along)

    def curves(self, rows: Sequence[Row], marked: Sequence[Row]) -> list[Curve]:
        """Return the curve over a series' rows, and its continuations to any marks that lie beyond them."""
        by_cell = {self._across.cell(row): row for row in rows}
        cells = sorted(by_cell)
        first, last = cells[0], cells[-1]
        beyond = sorted({self._across.cell(row) for row in marked})
        before = [cell for cell in reversed(beyond) if cell < first and self._across.reaches(cell, by_cell[first])]
        after = [cell for cell in beyond if cell > last and self._across.reaches(cell, by_cell[last])]

        curves = []
        if first < last and self._follows_rows:
            curves.append(self._curve([by_cell[cell] for cell in cells], is_extrapolated=False))
        elif first < last:
            grid = self._across.between(first, last, self._steps)
            curves.append(self._curve(self._rows_at(grid, by_cell[first]), is_extrapolated=False))
        for start, stops in ((first, before), (last, after)):
            if not stops:
                continue
            if self._follows_rows and first < last:
                grid = sorted({*self._at_the_rows_pace(cells, start, stops[-1]), *stops})
            else:
                grid = self._across.between(start, stops[-1], self._steps)
            curves.append(self._curve(self._rows_at(grid, by_cell[start]), is_extrapolated=True))
        return curves

    def _at_the_rows_pace(self, cells: list[Fraction], start: Fraction, end: Fraction) -> list[Fraction]:
        """Return values from `start` toward `end`, as far apart as the rows usually are."""
        gaps = sorted(later - earlier for earlier, later in pairwise(cells))
        gap = max(gaps[len(gaps) // 2], abs(end - start) / POINTS)
        direction = 1 if end > start else -1
        if not (self._across.source.is_time and gap >= _SHORTEST_MONTH):
            return [start + direction * step * gap for step in range(math.ceil(abs(end - start) / gap))]
        months = direction * round(gap / _MEAN_MONTH)
        count = math.ceil(abs(end - start) / abs(months * _MEAN_MONTH)) + 1
        times = (months_later(start, step * months) for step in range(count))
        return [time for time in times if direction * (end - time) > 0]

    def _rows_at(self, cells: Sequence[Fraction], like: Row) -> list[Row]:
        rows = [self._across.moved(like, cell) for cell in cells]
        return rows_of(self._model.with_derived(batch_of(rows))) if labels_along(self._model) else rows

    def _curve(self, rows: Sequence[Row], *, is_extrapolated: bool) -> Curve:
        """Return the line through the fit's values at these rows."""
        fitted, *bounds = predicted(self._predictor, rows, len(self._wanted.names))
        outcomes = [row.key(self._tests) for row in rows]
        jumps = [place for place in range(1, len(rows)) if outcomes[place] != outcomes[place - 1]]

        def broken(values: Floats) -> Floats:
            """The line stops where a test's outcome changes, and starts again."""
            return np.insert(values, jumps, math.nan) if jumps else values

        band = self._upward.bounds(bounds)
        return Curve(
            x=broken(self._across.positions(rows)),
            y=broken(self._upward.positions(fitted)),
            band=Bounds(*map(broken, band)) if band else None,
            is_extrapolated=is_extrapolated,
        )
