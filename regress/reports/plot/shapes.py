"""What a picture holds. Positions are in the units of the axes, and NaN is a value that cannot be drawn."""

from enum import Enum, auto
from fractions import Fraction
from typing import NamedTuple

from regress.core.ndarrays import Floats
from regress.statistics import Interval, Value

MOST_COLOURS = 10  # More series than these cannot be told apart, and are all drawn alike.
MOST_CURVES = 100


class Scale(Enum):
    LINEAR = auto()
    LOG = auto()
    DATES = auto()  # in days from 1970-01-01 UTC


class Axis(NamedTuple):
    label: str
    scale: Scale = Scale.LINEAR
    ticks: tuple[float, ...] = ()  # the few values that the rows have, such as doses, if those make good ticks


class Bounds(NamedTuple):
    lower: Floats
    upper: Floats


class Points(NamedTuple):
    """Rows of the fitted table. Residuals are of the response as it was fitted, even on a logarithmic axis."""

    x: Floats
    y: Floats
    residuals: Floats
    bars: Bounds | None = None  # the error bars, around y
    residual_bars: Bounds | None = None
    intervals: Bounds | None = None  # around each row's fitted value, where there is no curve to carry a band


class Curve(NamedTuple):
    x: Floats
    y: Floats
    band: Bounds | None
    is_extrapolated: bool


class Meaning(Enum):
    """What a mark stands for."""

    FORECAST = auto()  # the fit's value at a point of --at, or for a row of --predict
    HELD_OUT = auto()  # the response that a row of --predict really has
    SOLUTION = auto()  # a root of --solve


class Marks(NamedTuple):
    meaning: Meaning
    x: Floats
    y: Floats
    x_bounds: Bounds | None = None
    y_bounds: Bounds | None = None


class Summand(NamedTuple):
    """One coefficient of an equation, with what it multiplies."""

    coefficient: Fraction
    error: Value
    last_place: int  # the power of ten of the last digit worth printing
    factor: str  # empty for the intercept


class Equation(NamedTuple):
    response: str
    summands: list[Summand]
    has_effects: bool
    definition: str = ""  # of any symbol that it brings in, such as "t is in days from 2027-01-01"


class Quality(NamedTuple):
    """How well a fit does: by χ² if it has error bars, and otherwise by R²."""

    r2: Value
    within_r2: Value
    chi2: Value
    df: int


class Series(NamedTuple):
    """What is drawn in one colour: a group, a level, or all the rows."""

    label: str
    points: Points
    curves: list[Curve]
    marks: list[Marks]
    equation: Equation | None = None  # if the series is a whole group, and so has a fit of its own
    quality: Quality | None = None


class Estimates(NamedTuple):
    """One group's values of some coefficients."""

    values: Floats
    bounds: Bounds


class Panel(NamedTuple):
    """Coefficients that share a scale."""

    names: list[str]
    groups: list[Estimates]  # in the order of the series
    baseline: int | None = None  # the place among the names of a level that the others are measured from
    across: Axis | None = None  # for levels that are numbers, such as the years of an event study
    positions: tuple[float, ...] = ()  # of each name on that axis
    term: str = ""  # which those levels belong to


class Coefficients(NamedTuple):
    panels: list[Panel]
    level: Fraction | None  # of their confidence intervals; None if none has one


class Caption(NamedTuple):
    response: str
    terms: list[str]
    effects: list[str]
    keys: list[str]
    equation: Equation | None  # Groups have theirs in the series.
    quality: Quality | None
    errors: str | None  # their kind, unless they are the classical ones
    groups: int
    rows: int  # that were fitted
    rows_drawn: int


class Chart(NamedTuple):
    """A fit's points over its residuals: along its one column, or else against the fitted values."""

    x: Axis
    y: Axis
    series: list[Series]
    interval: Interval | None  # that the bands and the bounds show
    coefficients: Coefficients | None  # There are some just where x is the fitted value.
    caption: Caption

    @property
    def has_colours(self) -> bool:
        return len(self.series) <= MOST_COLOURS


class Track(NamedTuple):
    """One group's coefficients along the rows."""

    label: str
    rows: Floats
    coefficients: list[Floats]


class Trend(NamedTuple):
    """A window's first few coefficients, for its first few groups."""

    response: str
    size: int | None  # of the window; None for all the rows so far
    names: list[str]
    tracks: list[Track]
    coefficients: int  # how many there are in all
    groups: int  # likewise
