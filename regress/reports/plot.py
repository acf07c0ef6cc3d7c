"""--plot: a picture, besides another report's output."""

from typing import NamedTuple

from regress.core.batch import Data
from regress.options import Options
from regress.reports.outputs import Output
from regress.statistics.fits import Fits

TAKES = frozenset({"--title", "--interval"})


class Picture(NamedTuple):
    """What is to be drawn."""

    options: Options
    data: Data
    fits: Fits | None  # None for a window
    output: Output
