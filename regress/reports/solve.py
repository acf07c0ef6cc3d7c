"""--solve: each x at which the fit has a given value."""

from collections.abc import Sequence
from datetime import timedelta
from fractions import Fraction

from regress.core.batch import Data, Dialect
from regress.core.column import Column
from regress.core.dates import EPOCH
from regress.core.notes import Notes
from regress.core.shelf import Shelf
from regress.reports.fitted import PointReport
from regress.reports.outputs import Block, Lines, Times
from regress.reports.report import EFFECTS
from regress.statistics import ValueColumn, loose
from regress.statistics.fits import Fits, GroupFit
from regress.statistics.inverse import Root, roots_of, unknown_of
from regress.statistics.review import Review
from regress.terms.model import Model
from regress.terms.targets import Target, targets


class Solve(PointReport):
    """A line for each group, value and root: the key, the value as it was given, x and any bounds."""

    flag = "--solve"
    excludes = frozenset({EFFECTS})

    def check(self, model: Model, dialect: Dialect) -> None:
        super().check(model, dialect)
        unknown_of(model)
        targets(self.options.solve, model)

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Lines:
        model = fits.model
        unknown, wanted = unknown_of(model), targets(self.options.solve, model)
        groups = Review(fits, notes).groups()
        blocks = Shelf(self._block(group, target, unknown.is_time) for group in groups for target in wanted)
        bounds = ["lower", "upper"] if self.options.interval else []
        names = [*map(model.name_of, model.keys), wanted[0].name, model.schema.name(unknown.column), *bounds]
        return Lines(names, blocks, fits.sums.dialect)

    def _block(self, group: GroupFit, target: Target, is_time: bool) -> Block:
        """A line for each root, or one of NA."""
        interval = self.options.wanted_interval()
        roots = roots_of(group.fit, target.response, interval) if group.fit else []
        xs, *bounds = zip(*roots or [Root(None, None, None)])
        columns: list[ValueColumn | Times] = [_as_times(xs) if is_time else list(xs)]
        if interval:
            columns += map(_as_times if is_time else _as_loose, bounds)
        typed = Column([target.typed.numerator] * len(xs), target.typed.denominator)
        return Block([*([key] * len(xs) for key in group.key), typed], columns)


def _as_loose(xs: Sequence[Fraction | None]) -> ValueColumn:
    return [None if x is None else loose(x) for x in xs]


def _as_times(seconds: Sequence[Fraction | None]) -> Times:
    return [None if each is None else _as_time(each) for each in seconds]


def _as_time(seconds: Fraction) -> str | None:
    """To the second. None before the year 1 or after 9999."""
    try:
        return (EPOCH + timedelta(seconds=round(seconds))).isoformat().replace("+00:00", "Z")
    except OverflowError:
        return None
