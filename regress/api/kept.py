"""The library's default report. Of many groups' fits, only the coefficients are found at first."""

from collections.abc import Iterator
from functools import cached_property

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.notes import Notes
from regress.reports.estimates import ReportWithTests, tester_of
from regress.reports.report import DELIMITED
from regress.solver.solution import Accuracy
from regress.statistics.catalogue import STATISTICS
from regress.statistics.fits import Fits, FitTable, GroupFit
from regress.statistics.review import Review
from regress.sums.by_group import GroupSums


class KeptFits(ReportWithTests):
    """The fits themselves, of which anything may be asked afterwards."""

    takes = DELIMITED | {"--summary", "--json", "--anova", "--test", "--stats", "--level"}
    accuracy = Accuracy.COMBINATIONS

    @property
    def statistics(self) -> list[str]:
        return list(STATISTICS)

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Fits:
        kept = TabledFits.reviewed(fits, notes, self.options.digits)
        if tester := tester_of(self.options, fits.design, notes):
            for group in kept:  # A hypothesis that the rows do not determine is refused now, as by the command.
                tester.results(group)
        return kept


class TabledFits(Fits):
    """Fits that have been reviewed, and their `coefficients`. A group that a table lacks is solved on demand."""

    def __init__(self, fits: Fits, coefficients: list[FitTable]) -> None:
        super().__init__(fits.sums, fits.fitter)
        self.coefficients = coefficients
        self._groups = {group.key: group for table in coefficients for group in table.groups.values()}

    @staticmethod
    def reviewed(fits: Fits, notes: Notes, digits: int | None) -> "TabledFits":
        """With `digits`, a table's doubles need not be the nearest, so every group is then solved."""
        review = Review(fits, notes, prints_coefficients=True, digits=digits)
        return TabledFits(fits, list(review.tables([], with_fits=digits is not None)))

    def __iter__(self) -> Iterator[GroupFit]:
        for table in self.coefficients:
            yield from map(self.group, keys_of(table))

    def group(self, key: Key) -> GroupFit:
        if key not in self._groups:
            self._groups[key] = self.fit_group(key, self._sums_by_key[key])
        return self._groups[key]

    @cached_property
    def _sums_by_key(self) -> dict[Key, GroupSums]:
        return dict(self.sums.sums.items())


def keys_of(table: FitTable) -> list[Key]:
    """Without groups, the only row's key is empty."""
    return list(zip(*table.keys)) or [()]
