"""The chart of a model's fits.

With one numeric column, no effects and few levels, it is curves along that column. Otherwise it is the coefficients,
beside the observed values against the fitted ones.
"""

import math
from collections.abc import Sequence

import numpy as np

from regress.core.audit import Key
from regress.core.batch import Data, Input
from regress.core.errors import RegressError
from regress.core.order import order
from regress.options import Options
from regress.reports.outputs import Output
from regress.reports.plot.axes import Across, Upward, refuse_extremes
from regress.reports.plot.coefficients import coefficients_of
from regress.reports.plot.curves import Tracer, labels_along
from regress.reports.plot.equation import Origin, equation_of, origin_of, quality_of
from regress.reports.plot.marks import Marker
from regress.reports.plot.names import label_name, level_name, term_name
from regress.reports.plot.questions import Questions, questions_of
from regress.reports.plot.sample import Row, grouped, predicted, sample, term_values
from regress.reports.plot.shapes import MOST_COLOURS, MOST_CURVES, Axis, Bounds, Caption, Chart, Points, Series
from regress.statistics import Interval
from regress.statistics.fits import Fits
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Predictor, Wanted
from regress.terms.design import Design
from regress.terms.model import Model, column_of

_STEPS = 400  # of a curve
_STEPS_AMONG_MANY = 30


def chart_of(options: Options, data: Data, fits: Fits, output: Output | None) -> Chart:
    """Read a sample of the rows, and return all that is to be drawn of them and their fits."""
    model, by_key = fits.model, fits.by_key()
    rows = _rows_to_draw(data, model, by_key)
    source = _only_input(fits.design)
    across = Across(model, source, rows) if source else None
    interval = _interval_to_draw(options, model, across)
    origin = origin_of(fits.design, rows)
    if origin and not (across or origin.moves_only_intercept):  # The equation must agree with the panels beside it.
        origin = None
    maker = _SeriesMaker(fits, across, interval, origin)
    series = maker.series(rows, questions_of(options, fits, output))

    x, y = _axes(across, maker.upward, series)
    coefficients = None
    if not across:
        keys_drawn = {row.key(model.keys) for row in rows}
        fits_drawn = [fit for key, fit in by_key.items() if key in keys_drawn]
        coefficients = coefficients_of(fits_drawn, options.confidence)
    caption = _caption(options, model, by_key, origin, series)
    return Chart(x, y, series, interval, coefficients, caption)


def _rows_to_draw(data: Data, model: Model, fits: dict[Key, LinearFit]) -> list[Row]:
    """Return a sample, less the rows that took no part in a fit."""
    rows = [row for row in sample(data, model.selection()) if row.key(model.keys) in fits]
    if rows and model.weights:
        rows = [row for row, weight in zip(rows, term_values(model.weights, rows)) if weight]
    if not rows:
        raise RegressError("nothing to plot: no row of the sample took part in a fit")
    return rows


def _only_input(design: Design) -> Input | None:
    """Return the column to draw curves along, if there is one."""
    model = design.model
    inputs = [variable for variable in model.variables if isinstance(variable, Input)]
    along = labels_along(model)
    combinations = math.prod(len(design.levels[label]) for label in model.categories if label not in along)
    return inputs[0] if len(inputs) == 1 and not model.absorbed and combinations <= MOST_COLOURS else None


def _interval_to_draw(options: Options, model: Model, across: Across | None) -> Interval | None:
    """A prediction band needs a weight all along the curve. Without one, the band is the confidence band."""
    interval, spread = options.wanted_interval(), model.weights or model.sigma
    if interval and across and spread and set(map(column_of, spread.variables)) != {across.source.column}:
        return interval._replace(of_new_row=False)
    return interval


def _axes(across: Across | None, upward: Upward, series: Sequence[Series]) -> tuple[Axis, Axis]:
    y = upward.axis
    if not across:
        return y._replace(label=f"fitted {y.label}"), y._replace(label=f"observed {y.label}")
    of_points = np.concatenate([one.points.x for one in series])
    of_marks = np.concatenate([np.zeros(0), *(marks.x for one in series for marks in one.marks)])
    return across.axis(of_points, of_marks), y


def _caption(
    options: Options, model: Model, fits: dict[Key, LinearFit], origin: Origin | None, series: Sequence[Series]
) -> Caption:
    """Return the facts of which the writer makes a caption."""
    only = None if model.keys else fits[()]
    kinds = {fit.covariance.description for fit in fits.values()} - {None}
    return Caption(
        response=term_name(model.response),
        terms=[*map(term_name, model.predictors)],
        effects=[label_name(model, label) for label in model.absorbed],
        keys=[label_name(model, label) for label in model.keys],
        equation=equation_of(only, origin) if only else None,
        quality=quality_of(only) if only else None,
        errors=kinds.pop() if options.has_sandwich and len(kinds) == 1 else None,
        groups=len(fits),
        rows=sum(fit.n for fit in fits.values()),
        rows_drawn=sum(int(np.isfinite(one.points.y).sum()) for one in series),
    )


class _SeriesMaker:
    """Parts the rows into series, and gives each its points, marks and curves."""

    def __init__(self, fits: Fits, across: Across | None, interval: Interval | None, origin: Origin | None) -> None:
        self._model = fits.model
        self._fits = fits.by_key()
        self._decimal_mark = fits.sums.dialect.decimal or "."
        self._design = fits.design
        self._across = across
        self._interval = interval
        self._origin = origin
        self.upward = Upward(fits.model)
        self._levels = self._labels_with_colours()

    def _labels_with_colours(self) -> list[int]:
        """Return the labels, besides the keys, that tell one series from another."""
        model = self._model
        if not self._across:
            is_plain = len(model.categories) == 1 and not (model.keys or model.absorbed)
            has_few_levels = is_plain and len(self._design.levels[model.categories[0]]) <= MOST_COLOURS
            return [*model.categories] if has_few_levels else []
        along = labels_along(model)
        steady = [label for label in model.categories if label not in along]
        covered = model.readings_of([], steady)
        # A term such as x*I(bed == 'north') reads a column's text without making it a category.
        return steady + [reading for reading in model.readings if isinstance(reading, int) and reading not in covered]

    def series(self, rows: Sequence[Row], questions: Questions) -> list[Series]:
        keys = self._model.keys
        labels = [*keys, *self._levels]
        by_name = grouped(rows, labels)
        has_colours = len(by_name) <= MOST_COLOURS
        series: list[Series] = []
        for name in self._in_order(list(by_name)):
            fit, its_rows = self._fits[name[: len(keys)]], by_name[name]
            one = Series(self._label(name), self._points(fit, its_rows, has_colours), [], [])
            if len(series) < MOST_CURVES:
                one = self._with_answers(one, fit, its_rows, questions.of_series(labels, name), has_colours)
            if has_colours and keys and not self._levels:
                one = one._replace(equation=equation_of(fit, self._origin), quality=quality_of(fit))
            series.append(one)
        return series

    def _in_order(self, names: list[Key]) -> list[Key]:
        """Sort the series as the other reports sort their groups and levels."""
        count = len(self._model.keys)
        key_ranks = {key: rank for rank, key in enumerate(self._fits)}
        level_ranks = []
        for place, label in enumerate(self._levels, count):
            levels = self._design.levels.get(label)
            if levels is None:
                texts = list({name[place] for name in names})
                levels = [texts[rank] for rank in order(texts, self._decimal_mark)]
            level_ranks.append({level: rank for rank, level in enumerate(levels)})

        def ranks(name: Key) -> list[int]:
            of_levels = (ranks.get(text, len(ranks)) for ranks, text in zip(level_ranks, name[count:]))
            return [key_ranks[name[:count]], *of_levels]

        return sorted(names, key=ranks)

    def _label(self, name: Key) -> str:
        model = self._model
        if not self._levels:
            return ", ".join(name)
        factors = {factor.column: factor for term in model.predictors for factor in term.factors}
        return ", ".join(
            level_name(factors[label], text) if label in factors else f"{label_name(model, label)}={text}"
            for label, text in zip([*model.keys, *self._levels], name)
        )

    def _points(self, fit: LinearFit, rows: Sequence[Row], has_colours: bool) -> Points:
        wanted = Wanted(residuals=True, interval=self._interval if has_colours and not self._across else None)
        fitted, residuals, *bounds = predicted(Predictor(fit, wanted), rows, len(wanted.names))
        refuse_extremes(residuals)
        observed = fitted + residuals
        x = self._across.positions(rows) if self._across else self.upward.positions(fitted)
        points = Points(x, self.upward.positions(observed), residuals, intervals=self.upward.bounds(bounds))
        if not self._model.sigma:
            return points
        sigmas = term_values(self._model.sigma, rows)
        bars = self.upward.bounds([observed - sigmas, observed + sigmas])
        return points._replace(bars=bars, residual_bars=Bounds(residuals - sigmas, residuals + sigmas))

    def _with_answers(
        self, series: Series, fit: LinearFit, rows: Sequence[Row], questions: Questions, has_colours: bool
    ) -> Series:
        """Add the marks and the curves. Among many series those have no intervals, which would hide each other."""
        interval = self._interval if has_colours else None
        marks, reached = Marker(fit, self._across, self.upward, interval).marks(questions, rows[0])
        if not self._across:
            return series._replace(marks=marks)
        tracer = Tracer(fit, self._across, self.upward, interval, _STEPS if has_colours else _STEPS_AMONG_MANY)
        return series._replace(marks=marks, curves=tracer.curves(rows, reached))
