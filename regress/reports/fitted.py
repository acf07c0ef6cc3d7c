"""What the reports of fitted values have in common."""

from regress.core.batch import Dialect
from regress.core.errors import UsageError
from regress.core.notes import Notes
from regress.reports.report import DELIMITED, FitReport
from regress.solver.solution import Accuracy
from regress.statistics import Interval
from regress.statistics.prediction import Wanted
from regress.terms.model import Model
from regress.terms.undo import undoing


class FittedReport(FitReport):
    """Of the fit's values at some rows or points, with any interval."""

    takes = DELIMITED | {"--interval", "--own-units"}
    accuracy = Accuracy.COMBINATIONS

    @property
    def wanted(self) -> Wanted:
        options = self.options
        return Wanted(
            residuals=options.residuals or options.influence,
            influence=options.influence,
            interval=options.wanted_interval(),
            digits=options.digits,
            own_units=options.own_units,
        )

    def check(self, model: Model, dialect: Dialect) -> None:
        super().check(model, dialect)
        if self.options.own_units:
            refuse_lack_of_own_units(model)

    def note_units(self, model: Model, notes: Notes, subject: str = "fitted values") -> None:
        """Say what scale the values are on, where that is not the one that a reader would assume."""
        response = model.response
        if self.options.own_units or response.node.op == "cell":
            return
        column = _own_column(model)
        remedy = "" if column is None else f"; --own-units gives those of {model.schema.name(column)}"
        notes.append(f"{subject} are of {response.name}, not of its column{remedy}")


def _own_column(model: Model) -> int | None:
    """The column of numbers to which the response can be taken back."""
    way_back = undoing(model.response.node)
    return way_back.source.column if way_back and not way_back.source.is_time else None


def refuse_lack_of_own_units(model: Model) -> None:
    if _own_column(model) is None:
        needed = "a logarithm, root, exponential or reciprocal of one column"
        raise UsageError(f"--own-units needs a response that is {needed}, which {model.response.name} is not")


def refuse_points_without_weights(model: Model, interval: Interval | None, report_on_rows: str) -> None:
    """A point has only the predictors' columns, so a prediction interval's weight must follow from those."""
    weight = model.weights or model.sigma
    if weight and interval and interval.of_new_row and not set(weight.variables) <= set(model.readings):
        remedies = f"use --interval confidence, or {report_on_rows} with a column of weights"
        raise UsageError(f"a weighted prediction interval needs a row's weight; {remedies}")
