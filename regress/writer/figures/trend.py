"""A window's coefficients along the rows, each in a panel."""

from matplotlib import ticker
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from regress.core.errors import escaped
from regress.reports.plot import Picture
from regress.reports.plot.shapes import MOST_COLOURS, Trend
from regress.writer.figures.sheet import (
    CAPTION_SIZE,
    COLOURS,
    HEIGHT,
    WIDTH,
    Entry,
    Sheet,
    dress,
    label_axes,
    shortened,
    wrapped,
    write,
)

_PANEL_HEIGHT = 1.3  # inches
_LONGEST_LABEL = 30


def draw_trend(picture: Picture, trend: Trend) -> Figure:
    """Return the whole figure. The user's label for y stands beside the names of all the panels."""
    sheet = Sheet(WIDTH, max(HEIGHT, _PANEL_HEIGHT * len(trend.names)), picture.title)
    panels = list(sheet.body.subplots(len(trend.names), sharex=True, squeeze=False)[:, 0])
    for panel, name in zip(panels, trend.names):
        dress(panel)
        label_axes(panel, y=name)
    panels[-1].xaxis.set_major_locator(ticker.MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    label_axes(panels[-1], x="row" if picture.x_label is None else picture.x_label)
    if picture.y_label:
        write(sheet.body.supylabel("", fontsize="medium"), escaped(picture.y_label))
    sheet.body.align_ylabels(panels)

    has_colours = len(trend.tracks) <= MOST_COLOURS
    entries = []
    for place, track in enumerate(trend.tracks):
        colour = COLOURS[place] if has_colours else COLOURS[0]
        for panel, values in zip(panels, track.coefficients):
            panel.plot(track.rows, values, color=colour, linewidth=1.4 if has_colours else 0.5)
        if has_colours and track.label:
            entries.append(Entry(Line2D([], [], color=colour), shortened(track.label, _LONGEST_LABEL)))
    sheet.caption(wrapped(_phrases(trend), "; ", sheet.room, CAPTION_SIZE))
    sheet.legend(entries)
    return sheet.figure


def _phrases(trend: Trend) -> list[str]:
    span = "all the rows so far" if trend.size is None else f"the last {trend.size:,} rows"
    phrases = [f"Coefficients of {escaped(trend.response)}, fitted to {span}"]
    if len(trend.names) < trend.coefficients:
        phrases.append(f"the first {len(trend.names)} of {trend.coefficients}")
    if len(trend.tracks) < trend.groups:
        phrases.append(f"the first {len(trend.tracks)} groups")
    return phrases
