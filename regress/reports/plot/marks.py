"""The answers of the other report that a chart shows too: forecasts, held-out rows and roots."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.ndarrays import Floats
from regress.options import Options
from regress.reports.outputs import AddedColumns, Output
from regress.reports.plot.axes import Across, Upward
from regress.reports.plot.sample import POINTS, Row, floats, predicted, rows_of, sample
from regress.reports.plot.shapes import Bounds, Marks, Meaning
from regress.statistics import Interval
from regress.statistics.fits import Fits
from regress.statistics.inverse import roots_of
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Predictor, Wanted
from regress.terms.model import Model, Term
from regress.terms.other_table import other_table
from regress.terms.points import points
from regress.terms.targets import targets


class Questions(NamedTuple):
    """What the options ask of the fits, or a sample of it."""

    forecasts: list[Row]  # One that has no key is asked of every group.
    held_out: list[Row]
    responses: list[Fraction]  # that are to be solved for

    def of_series(self, labels: Sequence[int], name: Key) -> "Questions":
        """Return those that concern the series which has this text in each of these labels."""

        def belongs(row: Row) -> bool:
            return all(row.labels.get(label, text) == text for label, text in zip(labels, name))

        return self._replace(forecasts=[*filter(belongs, self.forecasts)], held_out=[*filter(belongs, self.held_out)])


def questions_of(options: Options, fits: Fits, output: Output | None, interval: Interval | None) -> Questions:
    model = fits.model
    if options.solve:
        return Questions([], [], [target.response for target in targets(options.solve, model)])
    if options.at:
        return Questions([*_points_asked(options, fits)], [], [])
    if options.predict is None or not isinstance(output, AddedColumns):
        return Questions([], [], [])
    forecasts = _sample_of_other(output.data, model, Wanted(interval=interval).terms(model))
    if not (options.residuals or options.stats):
        return Questions(forecasts, [], [])
    return Questions(forecasts, _sample_of_other(output.data, model, [*model.predictors, model.response]), [])


def _points_asked(options: Options, fits: Fits) -> Iterator[Row]:
    """Yield the points of --at. Of a long range, only its ends and some between."""
    for text in options.at:
        asked = points(text, fits.model, fits.sums.dialect)
        length = asked.range.length if asked.range else 1
        stride = math.ceil(length / POINTS)
        start = 0
        for batch in asked.batches():
            end = start + len(batch.lines)
            places = {*range(-start % stride, end - start, stride)}
            if end == length:
                places.add(end - start - 1)
            yield from rows_of(batch.take(sorted(places)))
            start = end


def _sample_of_other(other: Data, model: Model, terms: Sequence[Term]) -> list[Row]:
    # The other report notes, or refuses, the rows that are left out.
    table = other_table(model, other.schema, terms, model.keys, strict=False)
    return sample(other, table.selection, table)


class Marker:
    """Answers questions of one fit. With no axis `across`, x is the fitted value."""

    def __init__(self, fit: LinearFit, across: Across | None, upward: Upward, interval: Interval | None) -> None:
        self._fit = fit
        self._across = across
        self._upward = upward
        self._interval = interval

    def marks(self, questions: Questions, like: Row) -> tuple[list[Marks], list[Row]]:
        """Return the marks of the series that has the row `like`, and the rows that its curve should reach."""
        marks, reached = [], []
        if questions.forecasts:
            forecasts = self._forecasts(questions.forecasts)
            marks.append(forecasts)
            reached += [row for row, y in zip(questions.forecasts, forecasts.y) if not math.isnan(y)]
        if questions.held_out:
            marks.append(self._held_out(questions.held_out))
        if questions.responses and self._across:
            solutions, rows = self._solutions(questions.responses, self._across, like)
            marks.append(solutions)
            reached += rows
        return [found for found in marks if not np.isnan(found.y).all()], reached

    def _x(self, rows: Sequence[Row], fitted: Floats) -> Floats:
        if not self._across:
            return self._upward.positions(fitted)
        x = np.full(len(rows), math.nan)
        known = (~np.isnan(fitted)).nonzero()[0].tolist()
        if known:
            x[known] = self._across.positions([rows[place] for place in known])
        return x

    def _forecasts(self, rows: Sequence[Row]) -> Marks:
        wanted = Wanted(interval=self._interval)
        fitted, *bounds = predicted(Predictor(self._fit, wanted), rows, len(wanted.names))
        y = self._upward.positions(fitted)
        return Marks(Meaning.FORECAST, self._x(rows, fitted), y, y_bounds=self._upward.bounds(bounds))

    def _held_out(self, rows: Sequence[Row]) -> Marks:
        fitted, residuals = predicted(Predictor(self._fit, Wanted(residuals=True)), rows, 2)
        return Marks(Meaning.HELD_OUT, self._x(rows, fitted), self._upward.positions(fitted + residuals))

    def _solutions(self, responses: Sequence[Fraction], across: Across, like: Row) -> tuple[Marks, list[Row]]:
        def row_at(cell: Fraction | None) -> Row | None:
            return across.moved(like, cell) if cell is not None and across.reaches(cell, like) else None

        def positions(rows: Sequence[Row | None]) -> Floats:
            return floats(across.positions([row])[0] if row else None for row in rows)

        roots = [(y, root) for y in responses for root in roots_of(self._fit, y, self._interval) if row_at(root.x)]
        rows = [row_at(root.x) for _, root in roots]
        lower = [row_at(root.lower) for _, root in roots]
        upper = [row_at(root.upper) for _, root in roots]
        bounds = Bounds(positions(lower), positions(upper)) if any(map(all, zip(lower, upper))) else None
        y = self._upward.positions(floats(y for y, _ in roots))
        return Marks(Meaning.SOLUTION, positions(rows), y, x_bounds=bounds), [row for row in rows if row]
