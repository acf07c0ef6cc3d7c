"""What the reports of fitted values have in common."""

from regress.core.batch import Dialect
from regress.core.errors import UsageError
from regress.core.notes import Notes
from regress.reports.report import DELIMITED, FitReport
from regress.solver.solution import Accuracy
from regress.statistics.prediction import Wanted
from regress.terms.model import Model


class FittedReport(FitReport):
    """Of the fit's values at some rows or points, with any interval."""

    takes = DELIMITED | {"--interval"}
    accuracy = Accuracy.COMBINATIONS

    @property
    def wanted(self) -> Wanted:
        options = self.options
        return Wanted(
            options.residuals or options.influence, options.influence, options.wanted_interval(), options.digits
        )


class PointReport(FittedReport):
    """Of points, which unlike rows have no weights."""

    def check(self, model: Model, dialect: Dialect) -> None:
        super().check(model, dialect)
        if self.wanted.needs_weights and (model.weights or model.sigma):
            remedies = "use --interval confidence, or --predict with a column of weights"
            raise UsageError(f"a weighted prediction interval needs a row's weight; {remedies}")


def note_units(model: Model, notes: Notes) -> None:
    if model.response.node.op != "cell":
        notes.append(f"fitted values are of {model.response.name}, not of its column")
