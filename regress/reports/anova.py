"""--anova: a line for each term, added in order, and one for the residuals."""

from regress.core.batch import Data
from regress.core.notes import Notes
from regress.core.shelf import Shelf
from regress.reports.outputs import Block, Lines
from regress.reports.report import DELIMITED, FitReport
from regress.statistics.anova import Variation, anova
from regress.statistics.fits import Fits, GroupFit
from regress.statistics.review import Review
from regress.terms.design import Design


class Anova(FitReport):
    flag = "--anova"
    takes = DELIMITED

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Lines:
        blocks = Shelf(_block(fits.design, group) for group in Review(fits, notes).groups())
        names = [*map(fits.model.name_of, fits.model.keys), "term", *Variation._fields[1:]]
        return Lines(names, blocks, fits.sums.dialect)


def _block(design: Design, group: GroupFit) -> Block:
    names, *values = map(list, zip(*anova(design, group.fit)))
    return Block([*([text] * len(names) for text in group.key), names], values)
