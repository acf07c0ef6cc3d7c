"""A picture's values, drawn with matplotlib.

`sheet` has the figure and what all its parts share. On it go a `scatter` of points over residuals, with any
`coefficients` beside it, or else a window's `trend`. `caption` has the words, and `ticks` the scales.
"""

from matplotlib.figure import Figure

from regress.reports.plot import Picture
from regress.reports.plot.shapes import Chart, Coefficients, Trend
from regress.writer.figures.caption import caption_lines, series_labels
from regress.writer.figures.coefficients import draw_coefficients, height_of
from regress.writer.figures.scatter import Scatter, draw_scatter
from regress.writer.figures.sheet import HEIGHT, WIDTH, Entry, Sheet, label_axes
from regress.writer.figures.trend import draw_trend

_WIDTH_WITH_COEFFICIENTS = 10.0  # inches
_HEIGHT_WITH_COEFFICIENTS = 5.0
_TALLEST_SCATTER = 8.0
_CAPTION_HEIGHT = 1.2


def drawn(picture: Picture) -> Figure:
    content = picture.content
    if isinstance(content, Trend):
        return draw_trend(picture, content)
    if content.coefficients and content.coefficients.panels:
        return _with_coefficients(picture, content, content.coefficients)
    sheet = Sheet(WIDTH, HEIGHT, picture.title)
    scatter = draw_scatter(sheet.body, content)
    label_axes(scatter.residuals, x=picture.x_label)
    label_axes(scatter.points, y=picture.y_label)
    return _finished(sheet, content, scatter)


def _with_coefficients(picture: Picture, chart: Chart, coefficients: Coefficients) -> Figure:
    """The user's labels go to a panel that has levels across, as an event study has; or else to the scatter."""
    height = max(_HEIGHT_WITH_COEFFICIENTS, height_of(coefficients) + _CAPTION_HEIGHT)
    sheet = Sheet(_WIDTH_WITH_COEFFICIENTS, height, picture.title)
    # Beside a long list of coefficients, the scatter keeps its shape and leaves the rest of its side empty.
    cells = sheet.body.add_gridspec(2, 2, width_ratios=[6, 5], height_ratios=[HEIGHT, max(1.0, height - HEIGHT)])
    left = sheet.body.add_subfigure(cells[:, 0])
    right = sheet.body.add_subfigure(cells[0, 1] if height > _TALLEST_SCATTER else cells[:, 1])
    panels = draw_coefficients(left, coefficients, is_grouped=bool(chart.caption.keys))
    scatter = draw_scatter(right, chart)
    main = next((axes for axes, panel in zip(panels, coefficients.panels) if panel.across), None)
    label_axes(main or scatter.residuals, x=picture.x_label)
    label_axes(main or scatter.points, y=picture.y_label)
    return _finished(sheet, chart, scatter)


def _finished(sheet: Sheet, chart: Chart, scatter: Scatter) -> Figure:
    labels = series_labels(chart, sheet.room)
    sheet.caption(caption_lines(chart, labels, sheet.room))
    entries = [Entry(sample, label.text) for sample, label in zip(scatter.samples, labels) if label.text]
    sheet.legend(entries + scatter.mark_entries)
    return sheet.figure
