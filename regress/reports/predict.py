"""--predict: the rows of another table, each with its fitted value; or with --stats, how well they were predicted."""

from collections.abc import Mapping, Sequence
from functools import partial

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.errors import NoData, Origin, RegressError, UsageError, listed
from regress.core.notes import Notes
from regress.core.schema import Schema
from regress.core.shelf import Shelf, in_blocks
from regress.options import Options
from regress.options.clashes import refuse_pairs
from regress.reader.inputs import open_table
from regress.reader.table import Table
from regress.reports.fitted import FittedReport, refuse_lack_of_own_units
from regress.reports.outputs import AddedColumns, Block, Lines
from regress.statistics.annotator import FitAnnotator
from regress.statistics.fits import Fits
from regress.statistics.holdout import SCORES, Score, scores_of
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Wanted
from regress.statistics.review import reviewed
from regress.sums.add_up import ModelSums
from regress.terms.model import Model
from regress.terms.other_table import OtherTable, matches_by_name, other_table
from regress.terms.term import Term


class Predict(FittedReport):
    """With --residuals or --stats it is a hold-out test, for which the other table needs the response."""

    flag = "--predict"
    takes = FittedReport.takes | {"--residuals", "--stats"}

    def __init__(self, options: Options) -> None:
        super().__init__(options)
        if options.statistics:
            refuse_pairs("--predict with --stats", ["--residuals", "--interval"], options.given)
        if not set(options.statistics) <= set(SCORES):
            raise UsageError(f"with --predict, --stats says how well its rows were predicted, by {listed(SCORES)} only")

    @property
    def statistics(self) -> list[str]:
        """Those of --stats are of the other table's rows, and not of the fits."""
        return []

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> AddedColumns | Lines:
        options, model = self.options, fits.model
        by_key = reviewed(fits, notes)
        self.note_units(model, notes, "the errors" if options.statistics else "fitted values")
        other = open_other(options.predict, options, fits.sums)
        if options.statistics:
            return self._scores(other, fits, by_key, notes)
        return predictions(other, fits.sums, by_key, model.keys, self.wanted, options.strict)

    def _scores(self, other: Data, fits: Fits, by_key: Mapping[Key, LinearFit], notes: Notes) -> Lines:
        """A line for each group of the fitted table."""
        options, model = self.options, fits.model
        table = _table_for(other, model, Wanted(residuals=True), model.keys, options.strict)
        scores, audit = scores_of(other, table, model, by_key, options.own_units)
        notes.extend(audit.notes())
        if not scores:
            raise notes.failure("the table to predict from has no row that can be scored")

        def block(keys: list[Key]) -> Block:
            columns = [[getattr(scores.get(key, Score()), name) for key in keys] for name in options.statistics]
            return Block([*zip(*keys)], columns)

        blocks = Shelf(map(block, in_blocks(fits.sums.sums.keys())))
        return Lines([*map(model.name_of, model.keys), *options.statistics], blocks, fits.sums.dialect)


def open_other(
    source: object, options: Options, sums: ModelSums, role: str = "the table to predict from", *, twice: bool = False
) -> Data:
    """A table other than the fitted one. The options for reading apply to it too, but for the range of lines."""
    hints = options.hints()._replace(lines=(1, None), like=(sums.dialect, sums.model.schema))
    try:
        return open_table([source], hints, options.cores, twice=twice or bool(options.plot))
    except NoData:
        raise NoData(f"{role} has no rows") from None


def predictions(
    other: Data, sums: ModelSums, fits: Mapping[Key, LinearFit], keys: tuple[int, ...], wanted: Wanted, strict: bool
) -> AddedColumns:
    """For each row of the other table, from the fit that its cells in the columns `keys` choose."""
    if wanted.own_units:
        refuse_lack_of_own_units(sums.model)
    table = _table_for(other, sums.model, wanted, keys, strict)
    new_annotator = partial(FitAnnotator, fits, keys, wanted, table)
    dialect = other.dialect(table.selection)
    return AddedColumns(other, table.selection, wanted.names, new_annotator, dialect, is_checked=False)


def _table_for(other: Data, model: Model, wanted: Wanted, keys: tuple[int, ...], strict: bool) -> OtherTable:
    """How to read the other table, for what is wanted of its rows."""
    try:
        if wanted.residuals:
            _refuse_doubtful_response(model, other.schema)
        return matched_table(other, model, wanted.terms(model), keys, strict)
    except RegressError as error:
        if not wanted.residuals:
            raise
        # This raises its own error if more is amiss than the response.
        matched_table(other, model, wanted._replace(residuals=False).terms(model), keys, strict)
        message = f"to be compared with the fit, the table needs the response, {model.response.name}: {error.message}"
        raise RegressError(message).within(origin_of(other)) from None


def _refuse_doubtful_response(model: Model, other: Schema) -> None:
    """Without names, a table that lacks just the response could pass for one that lacks just an unused column."""
    if not matches_by_name(model.schema, other) and other.width == model.schema.width - 1:
        raise RegressError("it is narrower than the fitted table; if it has the response, give both tables a header")


def matched_table(other: Data, model: Model, terms: Sequence[Term], keys: tuple[int, ...], strict: bool) -> OtherTable:
    """How to read these terms and keys from the other table, or an error that names it."""
    try:
        return other_table(model, other.schema, terms, keys, strict)
    except RegressError as error:
        raise RegressError(error.message).within(origin_of(other)) from None


def origin_of(other: Data) -> Origin:
    return Origin(other.name if isinstance(other, Table) else "")
