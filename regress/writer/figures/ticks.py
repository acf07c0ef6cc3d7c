"""The scale of an axis, and its ticks."""

import math
from collections.abc import Sequence
from datetime import UTC

from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.axis import XAxis, YAxis

from regress.reports.plot.names import raised
from regress.reports.plot.shapes import Axis, Scale

# The leading digits of a logarithmic axis's ticks, from the sparsest.
_LEADING_DIGITS = ((1,), (1, 2, 5), (1, 1.5, 2, 3, 4, 5, 7))
_LEAST_TICKS = 3
_MOST_DECADES = 8
_ROUND_STEPS = [1, 2, 5, 10]


def scale_x(axes: Axes, axis: Axis, most_ticks: int) -> None:
    if axis.scale is Scale.LOG:
        axes.set_xscale("log")
        _in_own_units(axes.xaxis)
    elif axis.scale is Scale.DATES:
        axes.xaxis_date(UTC)
        locator = dates.AutoDateLocator(UTC, minticks=4, maxticks=9)  # type: ignore[no-untyped-call]
        axes.xaxis.set_major_locator(locator)
        axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, UTC))  # type: ignore[no-untyped-call]
    else:  # By default, there are as many as would fit if each had three digits.
        axes.xaxis.set_major_locator(ticker.MaxNLocator(most_ticks, steps=_ROUND_STEPS))
    if axis.ticks:
        axes.xaxis.set_major_locator(ticker.FixedLocator(axis.ticks))
        axes.xaxis.set_major_formatter(ticker.FuncFormatter(lambda value, _: tick_text(value)))
        axes.xaxis.set_minor_locator(ticker.NullLocator())


def scale_y(axes: Axes, axis: Axis) -> None:
    if axis.scale is Scale.LOG:
        axes.set_yscale("log")
        _in_own_units(axes.yaxis)


def _in_own_units(axis: XAxis | YAxis) -> None:
    axis.set_major_locator(_RoundLogLocator())
    axis.set_major_formatter(ticker.FuncFormatter(lambda value, _: tick_text(value)))
    axis.set_minor_formatter(ticker.NullFormatter())


class _RoundLogLocator(ticker.LogLocator):
    """The roundest numbers of which a logarithmic axis shows at least three, however narrow its range is."""

    def tick_values(self, vmin: float, vmax: float) -> Sequence[float]:
        low, high = sorted((vmin, vmax))
        decades = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
        stride = math.ceil(len(decades) / _MOST_DECADES)
        for leading in _LEADING_DIGITS:
            ticks = [float(f"{digits}e{decade}") for decade in decades if decade % stride == 0 for digits in leading]
            ticks = [tick for tick in ticks if low <= tick <= high]
            if len(ticks) >= _LEAST_TICKS:
                return ticks
        return [tick for tick in ticker.MaxNLocator(6, steps=_ROUND_STEPS).tick_values(low, high) if tick > 0]


def tick_text(value: float) -> str:
    """Return a number in full, unless it is very large or very small.

    >>> [tick_text(value) for value in (0.5, -20000.0, 1e-6, 2e9)]
    ['0.5', '−20000', '10⁻⁶', '2×10⁹']
    """
    if value == 0 or 1e-4 <= abs(value) < 1e7:
        return f"{value:.12g}".replace("-", "−")
    digits, _, exponent = f"{value:.11e}".partition("e")
    digits = digits.rstrip("0").removesuffix(".").replace("-", "−")
    power = f"10{raised(int(exponent))}"
    return power if digits == "1" else f"{digits}×{power}"
