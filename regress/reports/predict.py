"""--predict: the rows of another table, each with its fitted value."""

from functools import partial

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.errors import NoData, Origin, RegressError
from regress.core.notes import Notes
from regress.options import Options
from regress.reader.inputs import open_table
from regress.reader.table import Table
from regress.reports.fitted import FittedReport, note_units
from regress.reports.outputs import AddedColumns
from regress.statistics.annotator import FitAnnotator
from regress.statistics.fits import Fits
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Wanted
from regress.statistics.review import reviewed
from regress.sums.add_up import ModelSums
from regress.terms.other_table import other_table


class Predict(FittedReport):
    flag = "--predict"
    needs_all_fits = True

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> AddedColumns:
        by_key = reviewed(fits, notes)
        note_units(fits.model, notes)
        other = open_other(self.options.predict, self.options, fits.sums)
        return predictions(other, fits.sums, by_key, fits.model.keys, self.wanted, self.options.strict)


def open_other(source: object, options: Options, sums: ModelSums) -> Data:
    """A table other than the fitted one. The options for reading apply to it too, but for the range of lines."""
    hints = options.hints()._replace(lines=(1, None), like=(sums.dialect, sums.model.schema))
    try:
        return open_table([source], hints, options.cores)
    except NoData:
        raise NoData("the table to predict from has no rows") from None


def predictions(
    other: Data, sums: ModelSums, fits: dict[Key, LinearFit], keys: tuple[int, ...], wanted: Wanted, strict: bool
) -> AddedColumns:
    """For each row of the other table, from the fit that its cells in the columns `keys` choose."""
    try:
        table = other_table(sums.model, other.schema, wanted.terms(sums.model), keys, strict)
    except RegressError as error:
        raise RegressError(error.message).within(Origin(other.name if isinstance(other, Table) else "")) from None
    new_annotator = partial(FitAnnotator, fits, keys, wanted, table)
    dialect = other.dialect(table.selection)
    return AddedColumns(other, table.selection, wanted.names, new_annotator, dialect, is_checked=False)
