"""A picture of the fit, over a panel of its residuals."""

import contextlib
import io
import logging
import warnings
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any

from regress.core.audit import Key
from regress.core.column import Column
from regress.core.errors import RegressError, counted, escaped
from regress.statistics.inference import Inference
from regress.statistics.prediction import Predictor
from regress.statistics.rounding import readable
from regress.terms.model import Model, Term
from regress.writer.sample import POINTS, Sample
from regress.writer.style import Style

# Okabe and Ito's colours, which stay distinct under colour blindness.
_COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000"]
_CURVE_POINTS = 600
_CAPTION_WIDTH = 88
_SETTINGS: Any = {
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.usetex": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.use_mathtext": False,
    "grid.color": "#ececec",
    "date.converter": "concise",
    "svg.fonttype": "none",
    "svg.hashsalt": "regress",  # the same picture, the same bytes
}
_NO_DATE: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


def draw(path: str, model: Model, results: dict[Key, Inference], sample: Sample) -> None:
    logging.getLogger("matplotlib").setLevel(logging.ERROR)
    import matplotlib
    from matplotlib.figure import Figure

    kind, picture = path.rpartition(".")[2].lower(), io.BytesIO()
    with matplotlib.rc_context(_SETTINGS), warnings.catch_warnings(action="ignore"):  # of glyphs that the font lacks
        figure = Figure((7.5, 5.6), layout="constrained")
        try:
            _Plot(model, results, figure).draw(sample)
            figure.savefig(picture, format=kind, dpi=150, metadata=_NO_DATE.get(kind))
        except OverflowError:
            raise RegressError("cannot plot values beyond the range of a double") from None
    try:
        with open(path, "wb") as file:
            file.write(picture.getvalue())
    except OSError as error:
        raise RegressError(f"cannot write {path}: {error.strerror}") from None


class _Plot:
    def __init__(self, model: Model, results: dict[Key, Inference], figure: Any) -> None:
        self._model = model
        self._results = results
        self._figure = figure
        self._above, self._below = figure.subplots(2, sharex=True, height_ratios=[3, 1])
        self._at, self._rows = Predictor(model), Predictor(model, residuals=True)
        self._across = self._at.inputs[0] if len(self._at.inputs) == 1 else None  # else, the fitted values
        self._few = len(results) <= len(_COLOURS)

    def draw(self, sample: Sample) -> None:
        groups: dict[Key, list[list[Fraction]]] = {key: [] for key in self._results}
        for key, values in sample:
            groups.get(key, []).append(values)
        dots: dict[str, Any] = {"s": 22, "alpha": 0.85} if len(sample) < 300 else {"s": 7, "alpha": 0.45}
        together: list[list[Any]] = [[], [], []]
        for count, (key, rows) in enumerate(item for item in groups.items() if item[1]):
            vectors = [Column.of([value.as_integer_ratio() for value in column]) for column in zip(*rows)]
            colour, points = _COLOURS[count if self._few else 0], self._points(key, vectors)
            if self._few:
                self._scatter(points, color=colour, label=self._label(key) if key else None, **dots)
            else:
                together = [some + more for some, more in zip(together, points)]
            if self._across and count < 100:
                self._curve(key, vectors[self._model.inputs.index(self._across)], colour if key else _COLOURS[1])
        if not self._few:
            self._scatter(together, color=_COLOURS[0], **dots)
        self._annotate(len(sample))

    def _points(self, key: Key, vectors: list[Column]) -> list[list[Any]]:
        """Across, observed and residual."""
        fitted, residuals = self._rows.values(self._results[key], self._rows.points(vectors))
        across = vectors[self._model.inputs.index(self._across)] if self._across else fitted
        return [self._positions(across), (fitted + residuals).floats(), residuals.floats()]

    def _positions(self, column: Column) -> list[Any]:
        if self._across and self._across.is_time:
            return [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=value) for value in column.floats()]
        return column.floats()

    def _scatter(self, points: list[list[Any]], label: str | None = None, **look: Any) -> None:
        self._above.scatter(points[0], points[1], linewidths=0, label=label, **look)
        self._below.scatter(points[0], points[2], linewidths=0, **look)

    def _curve(self, key: Key, across: Column, colour: str) -> None:
        low, high, steps = min(across.values), max(across.values), _CURVE_POINTS if self._few else 40
        grid = Column([low * steps + (high - low) * i for i in range(steps + 1)], across.scale * steps)
        heights = [float("nan")] * len(grid.values)
        for i in range(len(heights)):
            with contextlib.suppress(RegressError):  # a gap, where a function has no value
                heights[i] = self._at.values(self._results[key], self._at.points([grid.take([i])]))[0].floats()[0]
        self._above.plot(self._positions(grid), heights, color=colour, linewidth=1.8 if self._few else 0.6)

    def _annotate(self, shown: int) -> None:
        model, above, below = self._model, self._above, self._below
        response, rows = escaped(model.response.name), sum(result.n for result in self._results.values())
        below.axhline(0, color="#555555", linewidth=0.8)
        below.set_ylabel("residual")
        above.set_ylabel(response if self._across else f"observed {response}")
        below.set_xlabel(escaped(model.layout.name(self._across.column)) if self._across else f"fitted {response}")
        if not self._across:
            middle = sum(above.get_xlim()) / 2
            above.axline((middle, middle), slope=1, color="#555555" if model.keys else _COLOURS[1], linewidth=1.2)
        size = f"{rows:,} rows" + (f", {shown:,} of them drawn" if rows > POINTS else "")
        if model.keys:
            names = ", ".join(escaped(model.layout.name(column)) for column in model.keys)
            title, details = f"{response} by {names}", f"{counted(len(self._results), 'group')}, {size}"
        else:
            title, details = self._equation(self._results[()], 2), f"{_r(self._results[()])}, {size}"
        above.set_title(f"{title}\n{details}", loc="left", fontsize=10.5, linespacing=1.5)
        if model.keys and self._few:
            handles = list(above.collections)  # by hand, or a label that starts with _ would be hidden
            labels = [dots.get_label() for dots in handles]
            self._figure.legend(handles, labels, loc="outside lower left", frameon=False, fontsize=9, markerscale=1.5)
        self._figure.align_ylabels()

    def _label(self, key: Key) -> str:
        result = self._results[key]
        return f"{escaped(', '.join(key))[:30]}:  {self._equation(result, 1)},  {_r(result)}"

    def _equation(self, result: Inference, most_lines: int) -> str:
        style, lines = readable(result, 4), [f"{escaped(self._model.response.name)} ="]
        names = [*map(_factor, self._model.predictors)]
        for i, (value, name) in enumerate(zip(result.fit.coefficients, [*names, ""])):
            part = f" {('−' if value < 0 else '+') + ' ' if i else '−' * (value < 0)}{style.number(abs(value))}{name}"
            if len(lines[-1] + part) > _CAPTION_WIDTH * (1 if most_lines > 1 else 0.7):
                if len(lines) == most_lines:
                    return "\n".join(lines) + " …"
                lines.append("   ")
            lines[-1] += part
        return "\n".join(lines)


def _factor(term: Term) -> str:
    """The term as it follows its coefficient."""
    name, (base, _, exponent) = escaped(term.name), escaped(term.name).rpartition("^")
    if term.node.op == "^" and base and exponent.isdecimal():
        name = base + exponent.translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return f" {name}" if name[0].isalpha() or name[0] == "(" else f" × {name}"


def _r(result: Inference) -> str:
    return f"r = {Style(digits=4).number(result.r).replace('-', '−')}"
