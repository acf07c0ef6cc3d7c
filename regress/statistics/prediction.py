"""What one fit says of rows: fitted values, with residuals, intervals and influence."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import AnyVector, Batch
from regress.statistics import Interval, ValueColumn
from regress.statistics.forms import DesignRows, Form, Forms, fitted_form, residual_form
from regress.statistics.linear_fit import LinearFit
from regress.terms.design import UNSEEN
from regress.terms.expression import Evaluator
from regress.terms.model import Model, Term

if TYPE_CHECKING:
    from regress.core.ndarrays import Flags
    from regress.statistics.bounds import Bounds
    from regress.statistics.influence import Influence


class Wanted(NamedTuple):
    """What is wanted of each row besides its fitted value, and to how many digits it will be printed."""

    residuals: bool = False
    influence: bool = False
    interval: Interval | None = None
    digits: int | None = None

    @property
    def names(self) -> list[str]:
        names = ["fitted"]
        if self.residuals:
            names.append("residual")
        if self.interval:
            names += ["lower", "upper"]
        if self.influence:
            names += ["leverage", "std_residual", "cook"]
        return names

    @property
    def needs_weights(self) -> bool:
        return self.influence or (self.interval is not None and self.interval.of_new_row)

    def forms(self, fit: LinearFit) -> list[Form]:
        return [fitted_form(fit), residual_form(fit)] if self.residuals else [fitted_form(fit)]

    def terms(self, model: Model) -> list[Term]:
        """Those whose values a row must have."""
        spread = model.weights or model.sigma
        return [*model.predictors, spread] if spread and self.needs_weights else model.predictors


class Predictor:
    """Gives the wanted values for rows, from one fit."""

    def __init__(self, fit: LinearFit, wanted: Wanted) -> None:
        self.fit = fit
        self._wanted = wanted
        self._forms = Forms(fit, wanted.forms(fit))

    def rows(self, batch: Batch[AnyVector]) -> DesignRows:
        return batch.apply(lambda part: DesignRows.of(self.fit, part, self._wanted.residuals))

    def determined(self, rows: DesignRows, *, were_fitted: bool = False) -> "Flags | None":
        """Which rows the fit determines, or None for all: not those with a new level or combination of levels."""
        positions = [each for each in (*rows.places, rows.levels) if not isinstance(each, int | None)]
        if not positions:
            return None
        are_known = positions[0] > UNSEEN // 2
        for each in positions[1:]:
            are_known &= each > UNSEEN // 2
        may_be_new = not were_fitted or self.fit.design.model.weights  # a row of weight 0 took no part
        if may_be_new and self.fit.dependence and are_known.any():
            seen = are_known.nonzero()[0]
            are_known[seen] = [not value for value in self._dependence.exact(rows.take(seen)).numerators]
        return None if are_known.all() else are_known

    def values(self, batch: Batch[AnyVector], rows: DesignRows) -> list[ValueColumn]:
        """A column for each of the wanted names."""
        wanted, model = self._wanted, self.fit.design.model
        columns = self._forms.values(rows, wanted.digits)
        weights = batch.apply(lambda part: model.weigh(Evaluator(part))) if wanted.needs_weights else None
        if wanted.interval:
            columns += self._bounds.around(columns[0], rows, weights)
        if wanted.influence:
            residuals = self._forms.exact(rows, which=1)
            columns += self._influence.values(rows, residuals, weights, wanted.digits)
        return columns

    @cached_property
    def _dependence(self) -> Forms:
        """It is 0 for just those rows whose fitted value does not depend on which columns were dropped."""
        return Forms(self.fit, [Form.centred(self.fit.dependence)])

    @cached_property
    def _bounds(self) -> "Bounds":
        from regress.statistics.bounds import Bounds

        assert self._wanted.interval
        return Bounds(self.fit, self._wanted.interval)

    @cached_property
    def _influence(self) -> "Influence":
        from regress.statistics.influence import Influence

        return Influence(self.fit)
