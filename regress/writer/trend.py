"""A picture of a window's coefficients along the rows."""

from typing import Any

import numpy as np

from regress.core.audit import Key
from regress.core.errors import escaped
from regress.reports.outputs import AddedColumns
from regress.reports.plot import Picture
from regress.terms.choose import choose
from regress.terms.design import Design
from regress.writer.sample import along
from regress.writer.series import COLOURS, MOST_CURVES, legend


def draw_trend(result: Picture, figure: Any) -> None:
    assert isinstance(result.output, AddedColumns)
    model, _ = choose(result.options.request(), result.data.schema)
    names, series = Design(model, {}).names[:8], dict[Key, list[list[Any]]]()
    for number, key, values in along(result.output):
        series.setdefault(key, []).append([number, *values[: len(names)]])
    figure.set_figheight(max(5.6, 1.3 * len(names)))
    panels, entries = figure.subplots(len(names), sharex=True, squeeze=False)[:, 0], []
    is_few = len(series) <= len(COLOURS)
    for count, (key, rows) in enumerate(sorted(series.items())[:MOST_CURVES]):
        numbers, *columns = np.array(rows, float).T
        for panel, column in zip(panels, columns):
            [line] = panel.plot(numbers, column, color=COLOURS[count * is_few], linewidth=1.4 if is_few else 0.5)
        entries += [(line, escaped(", ".join(key))[:30])] * bool(key and is_few)
    for panel, name in zip(panels, names):
        panel.set_ylabel(escaped(name))
    span = "all the rows so far" if result.options.window == "all" else f"the last {result.options.window:,} rows"
    panels[0].set_title(f"Coefficients of {escaped(model.response.name)}, fitted to {span}", loc="left", fontsize=10.5)
    panels[-1].set_xlabel("row")
    legend(figure, entries, 4)
