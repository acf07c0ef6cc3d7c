"""A line through points."""

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, SupportsFloat, overload

from regress import pipeline
from regress.api.fits import Fit, KeptFits
from regress.api.values import double
from regress.core import cells
from regress.core.errors import NoData, RegressError, quoted
from regress.options import Options
from regress.reader.frame import Frame
from regress.reader.frame.values import ExactCell, cell
from regress.reader.layout import Hints
from regress.statistics.fits import Fits

Number = SupportsFloat | str


class _Line(KeptFits):
    """A line has no keyword by which to say that -999 is a value, so it takes every number as one."""

    seeks_codes = False


_REPORT = _Line(Options((), {"y": ["y"], "x": ["x"], "quiet": [True]}))


class Linear:
    """The least-squares line through the points (x, y), paired by position. `coefficient` is their correlation, r."""

    def __init__(self, x: Iterable[Number], y: Iterable[Number]) -> None:
        fits = pipeline.run([Frame.of({"x": x, "y": y}, Hints(), is_bare=True)], _REPORT).output
        assert isinstance(fits, Fits)
        [group] = fits
        assert group.fit
        self._fit = Fit(_REPORT.options, fits, group, seeks_codes=False)
        self._slope, self._intercept = (group.fit.solution.values[place] for place in fits.design.printed)
        self.slope: float = self._fit.coefficients[0]
        self.intercept: float = self._fit.coefficients[1]
        self.coefficient: float = self._fit.r or 0.0

    @overload
    def value(self, x: Number) -> float: ...  # type: ignore[overload-overlap]
    @overload
    def value(self, x: Iterable[Number]) -> list[float]: ...
    def value(self, x: Any) -> Any:
        """At a point, or as a list at each of several."""
        if isinstance(x, Iterable) and not isinstance(x, str) and getattr(x, "shape", None) != ():
            try:
                return self._fit.predict(Frame.of({"x": x}, Hints(), is_bare=True))
            except NoData:
                return []
        return double(self._slope * _exactly(x) + self._intercept)

    def __repr__(self) -> str:
        return f"<Linear slope={self.slope!r} intercept={self.intercept!r} coefficient={self.coefficient!r}>"


def _exactly(x: object) -> Fraction:
    text = cell(x)
    if isinstance(text, ExactCell):
        return text.value
    number = None if "," in text else cells.number(text)
    if not number:
        raise RegressError(f"{quoted(text or str(x))} is not a finite number")
    return Fraction(*number.value)


def linear_once(x: Iterable[Number], y: Iterable[Number], at: Any) -> Any:
    """The value, at a point or at each of several, of the line through the points (x, y)."""
    return Linear(x, y).value(at)
