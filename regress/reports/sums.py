"""--sums: the exact sums in place of a fit, for --merge to read."""

from regress.core.errors import NoData
from regress.options.clashes import SANDWICH
from regress.reports.outputs import SumsLines
from regress.reports.report import SumsReport
from regress.sums import store
from regress.sums.add_up import ModelSums


class StoredSums(SumsReport):
    flag = "--sums"
    excludes = SANDWICH

    def values(self, sums: ModelSums) -> SumsLines:
        return SumsLines(store.write(sums))

    def without_rows(self, error: NoData) -> SumsLines:
        """A shard may be empty."""
        return SumsLines([])
