"""--anova: a line for each term, added in order, and one for the residuals."""

from itertools import chain

from regress.core.batch import Data
from regress.core.notes import Notes
from regress.core.shelf import Shelf
from regress.reports.outputs import Block, Lines
from regress.reports.report import DELIMITED, FitReport
from regress.statistics import listed_values
from regress.statistics.anova import Variation, anova
from regress.statistics.fits import ANOVA, Fits, FitTable
from regress.statistics.review import Review
from regress.terms.design import Design

_FIELDS = Variation._fields[1:]


class Anova(FitReport):
    flag = "--anova"
    takes = DELIMITED

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Lines:
        tables = Review(fits, notes, digits=self.options.digits).tables([ANOVA], columns_only=True)
        blocks = Shelf(_block(fits.design, table) for table in tables)
        names = [*map(fits.model.name_of, fits.model.keys), "term", *_FIELDS]
        return Lines(names, blocks, fits.sums.dialect)


def _block(design: Design, table: FitTable) -> Block:
    """A table has one row for a group, and this has a line for each of its terms."""
    terms = [line.name for line in anova(design, None)]
    keys = [[text for text in texts for _ in terms] for texts in table.keys]
    columns = [*map(listed_values, table.columns[len(design.names) :])]
    by_field = (columns[field :: len(_FIELDS)] for field in range(len(_FIELDS)))
    values = [[*chain.from_iterable(zip(*of_each_term))] for of_each_term in by_field]
    return Block([*keys, terms * len(table.counts)], values)
