"""Coefficients with their intervals: down the page by name, or across it by levels that are numbers."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure

from regress.core.ndarrays import Floats
from regress.reports.plot.shapes import MOST_COLOURS, Coefficients, Panel
from regress.writer.figures.sheet import COLOURS, GREY, PALE_GREY, SMALL_SIZE, dress, label_axes, shortened, write
from regress.writer.figures.ticks import tick_text

_NAME_HEIGHT = 0.17  # inches
_TICKS_HEIGHT = 0.3
_ACROSS_HEIGHT = 2.0
_MOST_HEIGHT = 12.0
_MOST_NAMES = 50  # in one panel; of more, only every nth is written
_MOST_TICKS = 14
_LONGEST_NAME = 36
_SPREAD = 0.5  # of the groups' markers, as a share of the gap between two coefficients
_MARGIN = 0.05  # beyond 0, as a share of the other side
_DARK = "#222222"


def height_of(coefficients: Coefficients) -> float:
    """Return the inches that the panels need."""
    return min(_MOST_HEIGHT, sum(_panel_height(panel) + _TICKS_HEIGHT for panel in coefficients.panels))


def _panel_height(panel: Panel) -> float:
    if panel.across:
        return _ACROSS_HEIGHT
    lines_to_a_name = max(1, len(panel.groups) / 2) if len(panel.groups) <= MOST_COLOURS else 2
    return _NAME_HEIGHT * (0.5 + min(_MOST_NAMES, len(panel.names) * lines_to_a_name))


def draw_coefficients(figure: SubFigure, coefficients: Coefficients, *, is_grouped: bool) -> list[Axes]:
    """Return the axes of each panel."""
    panels = coefficients.panels
    column = list(figure.subplots(len(panels), squeeze=False, height_ratios=[*map(_panel_height, panels)])[:, 0])
    for axes, panel in zip(column, panels):
        dress(axes)
        axes.tick_params(labelsize=SMALL_SIZE)
        if panel.across:
            _draw_across(axes, panel, is_grouped)
            is_plain = panel.term == panel.across.label
            label_axes(axes, x=panel.across.label, y="coefficient" if is_plain else f"coefficient of\n{panel.term}")
        else:
            _draw_down(axes, panel, is_grouped)
    by_name = [axes for axes, panel in zip(column, panels) if not panel.across]
    if by_name:
        _align_zeros(by_name)
        label_axes(by_name[-1], x="coefficient")
    return column


def _align_zeros(column: Sequence[Axes]) -> None:
    """Put each panel's 0 under that of the one above, so that signs can be read down the page."""
    limits = np.array([axes.get_xlim() for axes in column])
    reaches = np.abs(limits).max(axis=1)
    shares = limits / reaches[:, None]
    for axes, reach in zip(column, reaches):
        axes.set_xlim(reach * min(shares.min(), -_MARGIN), reach * max(shares.max(), _MARGIN))


def _draw_across(axes: Axes, panel: Panel, is_grouped: bool) -> None:
    positions = np.array(panel.positions)
    axes.axhline(0, color=GREY, linewidth=0.8)
    gap = float(np.diff(np.unique(positions)).min(initial=np.ptp(positions)))
    _draw_estimates(axes, panel, positions, gap, is_grouped, is_across=True)
    if len(positions) <= _MOST_TICKS and gap > np.ptp(positions) / 20:
        longest = max(len(tick_text(position)) for position in positions)
        stride = 1 if longest * len(positions) <= 40 else 2
        axes.set_xticks(positions[::stride])
    else:
        axes.xaxis.set_major_locator(ticker.MaxNLocator(8, integer=True, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: tick_text(value)))


def _draw_down(axes: Axes, panel: Panel, is_grouped: bool) -> None:
    """Draw a line for each coefficient, with its name on the left."""
    count = len(panel.names)
    axes.axvline(0, color=GREY, linewidth=0.8)
    _draw_estimates(axes, panel, np.arange(count, dtype=float), 1.0, is_grouped, is_across=False)
    named = range(0, count, math.ceil(count / _MOST_NAMES))
    names = [shortened(panel.names[place], _LONGEST_NAME) for place in named]
    axes.set_yticks(named, names)
    for text, name in zip(axes.get_yticklabels(), names):
        write(text, name)
    axes.set_ylim(count - 0.5, -0.5)
    axes.xaxis.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10]))
    # A common factor, set beside the axis, would take as much room as a panel of one coefficient has.
    axes.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: tick_text(value)))
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.spines["bottom"].set_color(PALE_GREY)  # A dark line would look like another interval.
    axes.tick_params(axis="x", color=PALE_GREY)


def _draw_estimates(
    axes: Axes, panel: Panel, positions: Floats, gap: float, is_grouped: bool, *, is_across: bool
) -> None:
    """Draw the groups side by side at each position, and the baseline as an open circle at 0."""

    def dots(places: Floats, values: Floats, colour: str, face: str, size: float, label: str) -> None:
        x, y = (places, values) if is_across else (values, places)
        axes.plot(x, y, "o", color=colour, markerfacecolor=face, markersize=size, label=label)

    count = len(panel.groups)
    shifts = np.linspace(-_SPREAD, _SPREAD, count + 2)[1:-1] * gap
    if count > MOST_COLOURS:
        places = np.concatenate([positions + shift for shift in shifts])
        values = np.concatenate([group.values for group in panel.groups])
        dots(places, values, COLOURS[0], COLOURS[0], 1.5, "estimates")
    else:
        lines = axes.vlines if is_across else axes.hlines
        size = 4.5 if len(positions) <= _MOST_NAMES else 2
        for group, shift, colour in zip(panel.groups, shifts, COLOURS if is_grouped else [_DARK]):
            lines(positions + shift, *group.bounds, colors=colour, linewidth=size / 3.5, label="intervals")
            dots(positions + shift, group.values, colour, colour, size, "estimates")
    if panel.baseline is not None:
        dots(positions[[panel.baseline]], np.zeros(1), _DARK, "white", 5, "baseline")
