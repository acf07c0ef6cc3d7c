"""--window: each row as it comes, with the fit to the last so many."""

from functools import partial

from regress.core import limits
from regress.core.batch import Data, Dialect
from regress.core.errors import UsageError
from regress.options.clashes import SANDWICH
from regress.reports.outputs import AddedColumns
from regress.reports.report import CATEGORIES, DELIMITED, EFFECTS, ModelReport
from regress.statistics.catalogue import names_of
from regress.statistics.window import Windows
from regress.sums.add_up import weights_of, with_tested_inputs
from regress.terms.design import Design
from regress.terms.model import Model


class Window(ModelReport):
    """The rows must be taken in their order, so this one report has a single process."""

    flag = "--window"
    takes = DELIMITED | {"--stats"}
    excludes = SANDWICH | {"--merge", "--interval", CATEGORIES, EFFECTS}
    is_live = True

    @property
    def _size(self) -> int | None:
        """None for all the rows so far."""
        return self.options.window if isinstance(self.options.window, int) else None

    def check(self, model: Model, dialect: Dialect) -> None:
        super().check(model, dialect)
        _refuse_large_model(model)
        count = len(Design(model, {}).names)
        if self._size and self._size < count:
            raise UsageError(f"a window of {self._size} cannot determine {count} coefficients")

    def values(self, data: Data, model: Model) -> AddedColumns:
        design = Design(model, {})
        # The table may well have a column with a term's name.
        names = [f"coef({name})" if place else name for name, place in zip(design.names, design.printed)]
        return AddedColumns(
            data,
            with_tested_inputs(model.selection(self.options.strict)),
            names + names_of(self.statistics, design),
            partial(Windows, design, self._size, self.statistics, self.options.digits),
            data.dialect(model.selection()),
            is_checked=False,
            is_live=True,
            weigh=partial(weights_of, model) if model.weights else None,
        )


def _refuse_large_model(model: Model) -> None:
    if len(model.predictors) > limits.WINDOW_TERMS:
        remedy = "leave some out of the formula" if model.has_formula else "choose fewer with -x"
        raise UsageError(
            f"--window has a limit of {limits.WINDOW_TERMS} terms, and the model has {len(model.predictors)}; {remedy}"
        )
    for term in model.predictors:
        if term.node.degree > limits.WINDOW_DEGREE:
            raise UsageError(f"--window has a limit of degree {limits.WINDOW_DEGREE}, and {term.name} is above it")
