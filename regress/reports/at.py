"""--at: the fit's value at some points."""

from collections.abc import Iterator

from regress.core.audit import Key
from regress.core.batch import Batch, Data, Dialect
from regress.core.column import Column
from regress.core.errors import RegressError, quoted
from regress.core.notes import Notes
from regress.core.shelf import Shelf
from regress.reports.fitted import FittedReport, refuse_points_without_weights
from regress.reports.outputs import Block, Lines
from regress.statistics import ValueColumn, unknown_columns
from regress.statistics.fits import Fits
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Predictor
from regress.statistics.review import Review
from regress.terms.model import Model, column_of
from regress.terms.points import points


class At(FittedReport):
    """A line for each group and point: the key, the point as it was given, and the values."""

    flag = "--at"

    def check(self, model: Model, dialect: Dialect) -> None:
        super().check(model, dialect)
        refuse_points_without_weights(model, self.wanted.interval, "--predict")
        for text in self.options.at:
            points(text, model, dialect)

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Lines:
        model = fits.model
        self.note_units(model, notes)
        given = [model.schema.name(column_of(variable)) for variable in model.variables]
        names = [*map(model.name_of, model.keys), *given, *self.wanted.names]
        return Lines(names, Shelf(self._blocks(fits, notes)), fits.sums.dialect)

    def _blocks(self, fits: Fits, notes: Notes) -> Iterator[Block]:
        """Each group's lines. A point that a fit does not determine gets NA, and one note for all the groups."""
        parsed = [(text, points(text, fits.model, fits.sums.dialect)) for text in self.options.at]
        unseen: set[str] = set()

        def of_group(key: Key, fit: LinearFit | None) -> Iterator[Block]:
            predictor = Predictor(fit, self.wanted) if fit else None
            for text, where in parsed:
                for batch in where.batches():
                    length = len(batch.lines)
                    values = _values(predictor, batch, text) if predictor else None
                    if predictor and not values and text not in unseen:
                        unseen.add(text)
                        notes.leave_out(f"gave NA at {quoted(text)}, as the fit has not seen such a row")
                    labels = [*([cell] * length for cell in key), *where.shown(batch)]
                    yield Block(labels, values or unknown_columns(len(self.wanted.names), length))

        if fits.has_many_groups:
            from regress.fast.group_points import values_at

            if blocks := values_at(fits, [where for _, where in parsed], self.wanted, notes, of_group):
                return blocks
        return (block for group in Review(fits, notes).groups() for block in of_group(group.key, group.fit))


def _values(predictor: Predictor, batch: Batch[Column], text: str) -> list[ValueColumn] | None:
    """None if the fit does not determine the point."""
    try:
        rows = predictor.rows(batch)
        return predictor.values(batch, rows) if predictor.determined(rows) is None else None
    except RegressError as error:
        raise RegressError(f"--at {text}: {error.message}") from None
