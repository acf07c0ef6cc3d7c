"""--residuals and --influence: the input's own rows, with what the fit says of each."""

from functools import partial

from regress.core.batch import Data
from regress.core.notes import Notes
from regress.options.clashes import SANDWICH
from regress.reports.fitted import FittedReport
from regress.reports.outputs import AddedColumns
from regress.statistics.annotator import FitAnnotator
from regress.statistics.fits import Fits
from regress.statistics.review import reviewed


class Residuals(FittedReport):
    flag = "--residuals"
    excludes = frozenset({"--merge"})
    reads_rows_again = True

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> AddedColumns:
        assert data
        model, wanted = fits.model, self.wanted
        self.note_units(model, notes)
        new_annotator = partial(FitAnnotator, reviewed(fits, notes), model.keys, wanted)
        return AddedColumns(data, model.selection(), wanted.names, new_annotator, fits.sums.dialect, is_checked=True)


class Influence(Residuals):
    flag = "--influence"
    excludes = Residuals.excludes | SANDWICH
