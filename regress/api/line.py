"""A line through points."""

from collections.abc import Iterable
from fractions import Fraction
from functools import cache, cached_property
from typing import Any, SupportsFloat, cast, overload

from regress import pipeline
from regress.api.fits import Fit
from regress.api.kept import KeptFits
from regress.api.values import double
from regress.core import cells, switch
from regress.core.errors import NoData, RegressError, quoted
from regress.options import Options
from regress.reader.frame import Frame
from regress.reader.frame.values import ExactCell, cell
from regress.reader.layout import Hints
from regress.statistics.fits import Fits, GroupFit

Number = SupportsFloat | str


class _Line(KeptFits):
    """A line has no keyword by which to say that -999 is a value, so it takes every number as one."""

    seeks_codes = False


_REPORT = _Line(Options((), {"y": ["y"], "x": ["x"], "quiet": [True]}))


class Linear:
    """The least-squares line through the points (x, y), paired by position. `coefficient` is their correlation, r."""

    def __init__(self, x: Iterable[Number], y: Iterable[Number]) -> None:
        self._fits, self._group = _from_plain_points(x, y) or _from_pipeline(x, y)
        assert self._group.fit
        self._slope, self._intercept = map(self._group.fit.solution.values.__getitem__, self._fits.design.printed)
        self.slope = cast("float", double(self._slope))
        self.intercept = cast("float", double(self._intercept))

    @cached_property
    def coefficient(self) -> float:
        return self._fit.r or 0.0

    @cached_property
    def _fit(self) -> Fit:
        return Fit(_REPORT.options, self._fits, self._group, seeks_codes=False)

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


def _from_pipeline(x: Iterable[Number], y: Iterable[Number]) -> tuple[Fits, GroupFit]:
    fits = pipeline.run([Frame.of({"x": x, "y": y}, Hints(), is_bare=True)], _REPORT).output
    assert isinstance(fits, Fits)
    [group] = fits
    return fits, group


def _from_plain_points(x: Iterable[Number], y: Iterable[Number]) -> tuple[Fits, GroupFit] | None:
    """For a few numbers, setting up the pipeline costs more than the fit. None leaves them, and any error, to it."""
    if not switch.is_on():
        return None
    from regress.fast.arrays.points import sums_of_points

    sums = sums_of_points(x, y)
    if not sums:
        return None
    fits = _any_line()
    group = fits.fit_group((), (sums, {}))
    return (fits, group) if group.fit else None


@cache
def _any_line() -> Fits:
    """Every line has the same model and design, so the fitter of one serves for all."""
    fits, _ = _from_pipeline([0, 1], [0, 1])
    return fits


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
