"""A picture of the points and the fit, over a panel of residuals."""

import contextlib
import math
from fractions import Fraction
from typing import Any

import numpy as np
from matplotlib import ticker

from regress.core import dates
from regress.core.audit import Key
from regress.core.batch import Batch, Input
from regress.core.column import Column
from regress.core.errors import RegressError, counted, escaped
from regress.reports.outputs import Lines
from regress.reports.plot import Picture
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Predictor, Wanted
from regress.terms.expression import Evaluator, Node
from regress.terms.model import inputs_of
from regress.writer.caption import equation, quality
from regress.writer.sample import POINTS, Point, batch_of, sample
from regress.writer.series import COLOURS, MOST_CURVES, legend

_GREY = "#555555"
_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
_CALENDAR_DAYS = (-683_000, 2_890_000)  # the years 100 to 9880: the margins of an axis must still be dates

Mark = tuple[Fraction, dict[int, str]]  # the x of an answer, with its levels


def _log_base(node: Node) -> float | None:
    """If this is a column's logarithm."""
    return _BASES[node.op] if node.op in _BASES and node.args[0].op == "cell" else None


def _floats(values: Any) -> Any:
    return np.array(values.floats() if isinstance(values, Column) else values, float)


class Plot:
    def __init__(self, result: Picture, figure: Any) -> None:
        assert result.fits
        self._dialect = result.fits.sums.dialect
        self._result = result
        self._model = model = result.fits.model
        self._fits = result.fits.by_key()
        self._figure = figure
        self._above, self._below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        inputs, nodes = inputs_of(model.predictors), [term.node for term in model.predictors if term.node.inputs]
        self._across = inputs[0] if len(inputs) == 1 and not model.absorbed else None  # else, the fitted values
        self._y_base = _log_base(model.response.node)
        are_logs = all(_log_base(node.args[0] if node.op == "^" else node) for node in nodes)
        self._is_x_log = are_logs if self._across else bool(self._y_base)
        self._interval = result.options.wanted_interval()
        if self._interval and (model.weights or model.sigma):  # a curve has no weight
            self._interval = self._interval._replace(of_new_row=False)

    def draw(self) -> None:
        assert self._result.data
        model, rows = self._model, sum(fit.n for fit in self._fits.values())
        points, series = sample(self._result.data, model, rows), dict[Key, list[Point]]()
        for point in points:
            if tuple(map(point.labels.__getitem__, model.keys)) in self._fits:
                series.setdefault(tuple(point.labels[i] for i in (*model.keys, *model.categories)), []).append(point)
        is_few, marks = len(series) <= len(COLOURS), self._marks()
        dots: dict[str, Any] = {"s": 22, "alpha": 0.85} if len(points) < 300 else {"s": 7, "alpha": 0.45}
        together, entries = [], []
        for count, (name, own) in enumerate(sorted(series.items())):
            fit, colour = self._fits[key := name[: len(model.keys)]], COLOURS[count * is_few]
            together.append(values := self._values(fit, batch_of(own)))
            if is_few:
                entries += [(self._scatter(values, colour, dots), self._label(name, fit))][: bool(name)]
            if self._across and count < MOST_CURVES:
                self._curve(fit, own, marks.get(key, []), colour if name else COLOURS[1], is_few)
        if not is_few:
            self._scatter(np.hstack(together), COLOURS[0], dots)
        self._axes()
        self._caption(rows, len(points))
        legend(self._figure, entries, 1 if model.keys and not model.categories else 3)

    def _x(self, values: Any) -> Any:
        return _floats(values) / (86400 if self._across and self._across.is_time else 1)

    def _y(self, values: Any) -> Any:
        return np.power(self._y_base, values) if self._y_base else values

    def _values(self, fit: LinearFit, batch: Batch[Column]) -> Any:
        """Across, observed, residual and error bar."""
        predictor = Predictor(fit, Wanted(residuals=True))
        if (known := predictor.determined(predictor.rows(batch), were_fitted=True)) is not None:
            batch = batch.take(known.nonzero()[0])
        fitted, residuals = map(_floats, predictor.values(batch, predictor.rows(batch)))
        bars = _floats(Evaluator(batch).value(self._model.sigma.node)) if self._model.sigma else 0 * fitted
        across = self._x(batch.vectors[self._across]) if self._across else self._y(fitted)
        return np.array([across, fitted + residuals, residuals, bars])

    def _scatter(self, values: Any, colour: str, dots: dict[str, Any]) -> Any:
        across, observed, residuals, bars = values
        if self._model.sigma:
            look = {"colors": colour, "linewidth": 1 if dots["s"] > 10 else 0.4, "alpha": dots["alpha"]}
            self._above.vlines(across, self._y(observed - bars), self._y(observed + bars), **look)
            self._below.vlines(across, residuals - bars, residuals + bars, **look)
        self._below.scatter(across, residuals, linewidths=0, color=colour, **dots)
        return self._above.scatter(across, self._y(observed), linewidths=0, color=colour, **dots)

    def _marks(self) -> dict[Key, list[Mark]]:
        options, variables, marks = self._result.options, self._model.variables, dict[Key, list[Mark]]()
        has_answers = self._across and (options.at or options.solve)
        output, count = self._result.output, len(self._model.keys)
        blocks: Any = output.blocks if has_answers and isinstance(output, Lines) else ()
        for labels, found in blocks:
            key, given = tuple(texts[0] for texts in labels[:count]), labels[count:]
            levels = {each: own[0] for each, own in zip(variables, given) if isinstance(each, int)}
            xs = found[0] if options.solve else given[variables.index(self._across)]  # type: ignore[arg-type]
            xs = [Fraction(x, xs.scale) for x in xs.values] if isinstance(xs, Column) else xs
            xs = [self._seconds(x) if isinstance(x, str) else x for x in (xs if len(xs) <= 20 else [xs[0], xs[-1]])]
            marks.setdefault(key, []).extend((x, levels) for x in xs if x is not None)
        return marks

    def _seconds(self, text: str) -> Fraction:
        assert self._across
        order = dict(self._dialect.day_first).get(self._across.column)
        by_format = self._across.format and dates.by_format(text, self._across.format)
        return Fraction(*(by_format or dates.seconds(text, order) or (0, 1)))

    def _heights(self, predictor: Predictor, xs: list[Fraction], like: Point) -> Any:
        """The fitted values, and any bounds. There is a gap where a function has no value."""
        assert self._across
        batch = batch_of([Point({self._across: x.as_integer_ratio()}, like.labels) for x in xs])
        with contextlib.suppress(RegressError):
            return self._y(np.array([*map(_floats, predictor.values(batch, predictor.rows(batch)))]))
        if len(xs) == 1:
            return np.full((3 if self._interval else 1, 1), np.nan)
        return np.hstack([self._heights(predictor, half, like) for half in (xs[: len(xs) // 2], xs[len(xs) // 2 :])])

    def _curve(self, fit: LinearFit, points: list[Point], marks: list[Mark], colour: str, is_few: bool) -> None:
        assert self._across
        predictor, like = Predictor(fit, Wanted(interval=self._interval)), points[0]
        xs = [Fraction(*point.values[self._across]) for point in points]
        own = [x for x, levels in marks if levels.items() <= like.labels.items() and (x > 0 or not self._is_x_log)]
        low, high, steps = min(xs), max(xs), 400 if is_few else 30
        for start, end, style in ((min([low, *own]), low, "--"), (low, high, "-"), (high, max([high, *own]), "--")):
            if start == end:
                continue
            if self._is_x_log:
                grid = [*map(Fraction, np.geomspace(float(start), float(end), steps).tolist())]
            else:
                grid = [start + (end - start) * i / steps for i in range(steps + 1)]
            heights, *bounds = self._heights(predictor, grid, like)
            self._above.plot(self._x(grid), heights, style, color=colour, linewidth=1.8 if is_few else 0.6)
            if bounds and is_few:
                self._above.fill_between(self._x(grid), *bounds, color=colour, alpha=0.15, linewidth=0, zorder=0.8)
        if own:
            heights = self._heights(predictor, own, like)[0]
            self._above.plot(self._x(own), heights, "D", color=colour, markerfacecolor="white", markersize=7)

    def _axes(self) -> None:
        model, above, below = self._model, self._above, self._below
        response = escaped(
            model.schema.name(model.response.node.inputs[0].column) if self._y_base else model.response.name
        )
        for set_scale, axis, is_log in (
            (above.set_xscale, below.xaxis, self._is_x_log),
            (above.set_yscale, above.yaxis, self._y_base),
        ):
            if is_log:  # matplotlib's own labels for these need its mathematics, which is off
                set_scale("log")
                low, high = axis.get_data_interval()
                axis.set_major_locator(
                    ticker.LogLocator(subs=(1,) if high > 300 * low else (1, 2, 5))
                    if high > 5 * low
                    else ticker.MaxNLocator(6)
                )
                axis.set_major_formatter(ticker.FormatStrFormatter("%g"))
                axis.set_minor_formatter(ticker.NullFormatter())
        above.xaxis.set_minor_formatter(ticker.NullFormatter())
        below.axhline(0, color=_GREY, linewidth=0.8)
        below.set_ylabel(f"residual of\n{escaped(model.response.name)}" if self._y_base else "residual")
        above.set_ylabel(response if self._across else f"observed {response}")
        below.set_xlabel(self._time_axis(self._across) if self._across else f"fitted {response}")
        if not self._across:
            limits = above.get_xlim()
            above.plot(limits, limits, color=_GREY, linewidth=1.2, scalex=False)

    def _time_axis(self, across: Input) -> str:
        """Makes the axis one of dates, where it can be. Returns its label."""
        name, (low, high) = escaped(self._model.schema.name(across.column)), self._below.get_xlim()
        if not across.is_time or not _CALENDAR_DAYS[0] < low <= high < _CALENDAR_DAYS[1]:
            return f"{name}, in days from 1970" if across.is_time else name
        self._below.xaxis_date("UTC")
        return name

    def _caption(self, rows: int, shown: int) -> None:
        model, details = self._model, [f"{rows:,} rows" + (f", {shown:,} of them drawn" if rows > POINTS else "")]
        if self._interval and self._across:
            kind = "prediction" if self._interval.of_new_row else "confidence"
            details.append(f"{float(100 * self._interval.level):g}% {kind} band")
        if model.keys:
            title = escaped(f"{model.response.name} by {', '.join(map(model.schema.name, model.keys))}")
            details.insert(0, counted(len(self._fits), "group"))
        else:
            title = equation(self._fits[()], 80, 3)
            details.insert(0, quality(self._fits[()]))
        self._above.set_title(f"{title}\n{', '.join(details)}", loc="left", fontsize=10.5, linespacing=1.5)

    def _label(self, name: Key, fit: LinearFit) -> str:
        label = escaped(", ".join(name))[:30]
        if self._model.categories:
            columns = map(self._model.schema.name, (*self._model.keys, *self._model.categories))
            return escaped(", ".join(f"{column}={text}" for column, text in zip(columns, name)))[:40]
        return f"{label}:  {equation(fit, 70, 1)},  {quality(fit)}" if name else ""
