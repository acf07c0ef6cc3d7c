"""--plot: the values of a picture, which is made besides another report's output.

`shapes` says what a picture holds. `chart` makes one of a fit, from a `sample` of its rows, the `axes`, the `curves`,
the `marks` that answer the other report's `questions`, the `coefficients` and the `equation`. `trend` makes one of a
window.
"""

from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import Data
from regress.options import Options
from regress.reports.outputs import Output
from regress.statistics.fits import Fits
from regress.terms.model import Model

if TYPE_CHECKING:
    from regress.reports.plot.shapes import Chart, Trend

TAKES = frozenset({"--title", "--xlabel", "--ylabel", "--interval"})


class Picture(NamedTuple):
    """All that a writer needs in order to draw. The title and the labels are the user's own, if any were given."""

    content: "Chart | Trend"
    path: str | None
    title: str | None
    x_label: str | None
    y_label: str | None


def picture_of(options: Options, data: Data, model: Model, fits: Fits | None, output: Output | None = None) -> Picture:
    """Read the rows once more, and return the finished values. `fits` is None for a window.

    The other report's `output` is needed only for a second table, such as that of --predict, which it has opened.
    """
    content: Chart | Trend
    if fits is None:
        from regress.reports.plot.trend import trend_of

        content = trend_of(options, data, model)
    else:
        from regress.reports.plot.chart import chart_of

        content = chart_of(options, data, fits, output)
    return Picture(content, options.plot, options.title, options.xlabel, options.ylabel)
