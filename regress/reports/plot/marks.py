"""The answers of the other report that a chart shows too: forecasts, held-out rows and roots."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from regress.core.ndarrays import Floats
from regress.reports.plot.axes import Across, Upward
from regress.reports.plot.questions import Questions
from regress.reports.plot.sample import Row, batch_of, floats, predicted
from regress.reports.plot.shapes import Bounds, Marks, Meaning
from regress.statistics import Interval
from regress.statistics.inverse import Curve, Root
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Predictor, Wanted
from regress.terms.unknown import unknown_in

_ROOT_DIGITS = 30
_MOST_UNKNOWNS = 200  # of one series, as each takes a millisecond and more would only make a smear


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
        if questions.unknowns and self._across:
            solutions, rows = self._solutions(questions, self._across, like)
            marks.append(solutions)
            reached += rows
        return [kind for kind in marks if not np.isnan(kind.y).all()], reached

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

    def _roots(self, questions: Questions, across: Across, like: Row) -> list[tuple[Fraction, Root]]:
        """Return each root with its value of the response. The series' levels are those that are held."""
        unknown = unknown_in(self._fit.design.model, across.source.column)
        curve = Curve(self._fit, unknown, self._interval, batch_of([like]), _ROOT_DIGITS)
        stride = math.ceil(len(questions.unknowns) / _MOST_UNKNOWNS)
        responses = [asked.response for asked in questions.unknowns[::stride]]

        def shown(response: Fraction) -> list[Root]:
            """A curve grows so fast beyond its rows that a far root would squash them flat."""
            roots = curve.roots(response) if questions.wants_every_root else [curve.central_root(response)]
            near = [root for root in roots if root.x is not None and across.is_near(root.x)]
            if unknown.degree == 1 or (questions.wants_every_root and not near):
                return roots
            return near

        return [(response, root) for response in responses for root in shown(response)]

    def _solutions(self, questions: Questions, across: Across, like: Row) -> tuple[Marks, list[Row]]:
        """Return the marks of the roots that are on the axis, and a row at each."""

        def row_at(cell: Fraction | None) -> Row | None:
            return across.moved(like, cell) if cell is not None and across.reaches(cell, like) else None

        def positions(rows: Sequence[Row | None]) -> Floats:
            return floats(across.positions([row])[0] if row else None for row in rows)

        roots = [(response, root) for response, root in self._roots(questions, across, like) if row_at(root.x)]
        rows = [row_at(root.x) for _, root in roots]
        lower = positions([row_at(root.lower) for _, root in roots])
        upper = positions([row_at(root.upper) for _, root in roots])
        bounds = None if np.isnan(lower + upper).all() else Bounds(lower, upper)
        y = self._upward.positions(floats(response for response, _ in roots))
        return Marks(Meaning.SOLUTION, positions(rows), y, x_bounds=bounds), [row for row in rows if row]
