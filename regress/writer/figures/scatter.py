"""The points, curves, bands and marks of a chart, over a panel of residuals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.lines import Line2D

from regress.reports.plot.shapes import Bounds, Chart, Curve, Marks, Meaning, Points, Scale
from regress.writer.figures.sheet import COLOURS, GREY, PALE_GREY, Entry, dress, label_axes
from regress.writer.figures.ticks import scale_x, scale_y

_MANY_POINTS = 300
_MANY_MARKS = 8
_LONGEST_RESPONSE = 16  # characters, beside the residuals


class _Symbol(NamedTuple):
    marker: str
    label: str
    lone_colour: str  # where there is one series: that of its points, or of its curve


_SYMBOLS = {
    Meaning.FORECAST: _Symbol("D", "predicted", COLOURS[1]),
    Meaning.HELD_OUT: _Symbol("x", "observed, not fitted", COLOURS[0]),
    Meaning.SOLUTION: _Symbol("s", "solved for", COLOURS[1]),
}


class Scatter(NamedTuple):
    points: Axes
    residuals: Axes
    samples: list[Artist]  # for the legend: one for each series, if they have colours
    mark_entries: list[Entry]


def draw_scatter(figure: SubFigure, chart: Chart) -> Scatter:
    """Fill the figure with the two panels. A lone series has its curve in a second colour, to stand out."""
    above, below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
    dress(above)
    dress(below)
    scale_x(below, chart.x, most_ticks=6 if chart.coefficients else 8)
    scale_y(above, chart.y)
    label_axes(above, y=chart.y.label)
    label_axes(below, x=chart.x.label, y=_residual_label(chart))
    below.axhline(0, color=GREY, linewidth=0.8)

    is_crowded = chart.caption.rows_drawn >= _MANY_POINTS
    samples: list[Artist] = []
    if chart.has_colours:
        for series, colour in zip(chart.series, COLOURS):
            _draw_points(above, below, series.points, colour, is_crowded)
            samples.append(Line2D([], [], color=colour, marker="o", linestyle="none"))
    else:
        _draw_points(above, below, _joined([series.points for series in chart.series]), COLOURS[0], is_crowded)

    for place, series in enumerate(chart.series):
        colour = COLOURS[place] if chart.has_colours and series.label else COLOURS[1]
        for curve in series.curves:
            _draw_curve(above, curve, colour, is_thin=not chart.has_colours)
        for marks in series.marks:
            its_colour = colour if series.label else _SYMBOLS[marks.meaning].lone_colour
            _draw_marks(above, marks, its_colour, has_band=any(curve.band for curve in series.curves))
    if chart.coefficients:
        limits = above.get_xlim()
        above.plot(limits, limits, color=GREY, linewidth=1, scalex=False, zorder=0.9)
    figure.align_ylabels([above, below])
    return Scatter(above, below, samples, _mark_entries(chart))


def _residual_label(chart: Chart) -> str:
    if chart.y.scale is not Scale.LOG:
        return "residual"
    response = chart.caption.response
    return f"residual of\n{response if len(response) <= _LONGEST_RESPONSE else 'the logarithm'}"


def _joined(parts: Sequence[Points]) -> Points:
    """Return the points of many series as one lot, which is drawn far sooner."""

    def joined_bounds(bounds: Sequence[Bounds | None]) -> Bounds | None:
        present = [pair for pair in bounds if pair]
        return Bounds(*map(np.concatenate, zip(*present))) if len(present) == len(bounds) else None

    return Points(
        x=np.concatenate([part.x for part in parts]),
        y=np.concatenate([part.y for part in parts]),
        residuals=np.concatenate([part.residuals for part in parts]),
        bars=joined_bounds([part.bars for part in parts]),
        residual_bars=joined_bounds([part.residual_bars for part in parts]),
    )


def _draw_points(above: Axes, below: Axes, points: Points, colour: str, is_crowded: bool) -> None:
    area, opacity, bar_width = (7, 0.45, 0.4) if is_crowded else (22, 0.85, 1.0)
    if points.intervals:
        above.vlines(points.x, *points.intervals, colors=PALE_GREY, linewidth=2, zorder=0.8, label="intervals")
    for axes, heights, bars in ((above, points.y, points.bars), (below, points.residuals, points.residual_bars)):
        if bars:
            axes.vlines(points.x, *bars, colors=colour, linewidth=bar_width, alpha=opacity, label="error bars")
        axes.scatter(points.x, heights, s=area, color=colour, alpha=opacity, linewidths=0, label="points")


def _draw_curve(axes: Axes, curve: Curve, colour: str, is_thin: bool) -> None:
    axes.plot(
        curve.x,
        curve.y,
        "--" if curve.is_extrapolated else "-",
        color=colour,
        linewidth=0.6 if is_thin else 1.6,
        label="extrapolation" if curve.is_extrapolated else "fit",
    )
    if curve.band:
        axes.fill_between(curve.x, *curve.band, color=colour, alpha=0.15, linewidth=0, zorder=0.8, label="band")


def _draw_marks(axes: Axes, marks: Marks, colour: str, has_band: bool) -> None:
    """A band shows the interval of a forecast already."""
    symbol = _SYMBOLS[marks.meaning]
    if marks.y_bounds and not has_band:
        axes.vlines(marks.x, *marks.y_bounds, colors=colour, linewidth=1, label="bounds")
    if marks.x_bounds:
        axes.hlines(marks.y, *marks.x_bounds, colors=colour, linewidth=1.2, label="bounds")
    axes.plot(
        marks.x,
        marks.y,
        symbol.marker,
        color=colour,
        markerfacecolor="white",
        markersize=6 if len(marks.x) <= _MANY_MARKS else 4,
        markeredgewidth=1.1,
        zorder=3,
        label=symbol.label,
    )


def _mark_entries(chart: Chart) -> list[Entry]:
    meanings = {marks.meaning for series in chart.series for marks in series.marks}
    entries = []
    for meaning, symbol in _SYMBOLS.items():
        if meaning in meanings:
            colour = GREY if chart.series[0].label else symbol.lone_colour
            sample = Line2D([], [], color=colour, marker=symbol.marker, markerfacecolor="white", linestyle="none")
            entries.append(Entry(sample, symbol.label))
    return entries
