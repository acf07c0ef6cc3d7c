"""--test: a line for each hypothesis."""

from regress.core.batch import Data
from regress.core.notes import Notes
from regress.core.shelf import Shelf, in_blocks
from regress.reports.estimates import ReportWithTests
from regress.reports.outputs import Block, Lines
from regress.reports.report import DELIMITED
from regress.statistics.fits import Fits, GroupFit
from regress.statistics.review import Review
from regress.statistics.wald import Tester, TestResult


class Test(ReportWithTests):
    flag = "--test"
    takes = DELIMITED

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Lines:
        tester = Tester(self.options.test, fits.design, notes)
        blocks = Shelf(_block(tester, groups) for groups in in_blocks(Review(fits, notes).groups()))
        return Lines([*map(fits.model.name_of, fits.model.keys), *TestResult._fields], blocks, fits.sums.dialect)


def _block(tester: Tester, groups: list[GroupFit]) -> Block:
    lines = [(group.key, result) for group in groups for result in tester.results(group)]
    labels = [(*key, result.name) for key, result in lines]
    values = [result[1:] for _, result in lines]
    return Block([*zip(*labels)], [*map(list, zip(*values))])
