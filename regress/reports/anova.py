"""--anova: a line for each term, added in order, and one for the residuals."""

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
    columns = iter(table.columns[len(design.names) :])  # After the coefficients come each term's fields in turn.
    by_term = [{field: listed_values(next(columns)) for field in _FIELDS} for _ in terms]
    groups = range(len(table.counts))
    values = [[term[field][group] for group in groups for term in by_term] for field in _FIELDS]
    return Block([*keys, terms * len(groups)], values)
