"""The default report: a line of coefficients for each group, with any --stats after them."""

from regress.core.batch import Data
from regress.core.errors import listed
from regress.core.notes import Notes
from regress.core.shelf import Shelf
from regress.reports.outputs import Block, Lines
from regress.reports.report import DELIMITED, FitReport
from regress.statistics.catalogue import names_of
from regress.statistics.fits import Fits
from regress.statistics.review import Review
from regress.terms.design import Design
from regress.terms.model import Factor, Model

_MOST_NAMES_LISTED = 30


class Coefficients(FitReport):
    """A line has the group's key, the slopes, any intercept, and then the statistics."""

    takes = DELIMITED | {"--stats"}

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Lines:
        model, design, options = fits.model, fits.design, self.options
        review = Review(fits, notes, prints_coefficients=True, digits=options.digits)
        tables = review.tables(self.statistics, columns_only=True)
        blocks = Shelf(Block(table.keys, table.columns) for table in tables)
        if model.categories and not options.names:
            notes.append(_which_is_which(design, review.baselines or {}))
        slopes = len(design.slopes)
        sections = [
            design.names[:slopes],
            design.names[slopes:],
            *(names_of([name], design) for name in self.statistics),
        ]
        names = [*map(model.name_of, model.keys), *(name for section in sections for name in section)]
        return Lines(names, blocks, fits.sums.dialect, self._what_was_fitted(model), [*map(len, sections)])

    def _what_was_fitted(self, model: Model) -> list[str]:
        """Where the table has names, and the options do not say."""
        options = self.options
        if (
            options.names
            or options.y
            or options.formulas
            or options.merge
            or not (model.schema.names and model.predictors)
        ):
            return []
        terms = listed([term.name for term in model.predictors])
        return [f"fitted {model.response.name} to {terms}; -y chooses another response"]


def _which_is_which(design: Design, baselines: dict[Factor, str]) -> str:
    """The levels come from the rows, so bare numbers do not show which is whose."""
    note = f"the coefficients are {listed(design.names, _MOST_NAMES_LISTED)}"
    levels = dict.fromkeys(f"{factor.name}={level}" for factor, level in baselines.items())
    return f"{note}, measured from {listed(list(levels))}" if levels else note
