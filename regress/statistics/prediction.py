"""What one fit says of rows: fitted values, with residuals, intervals and influence."""

from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import AnyVector, Batch
from regress.statistics import Interval, ValueColumn
from regress.statistics.forms import DesignRows, Form, Forms, Quotients, fitted_form, residual_form
from regress.statistics.linear_fit import LinearFit
from regress.terms.design import UNSEEN
from regress.terms.expression import Evaluator
from regress.terms.model import Model, Term
from regress.terms.undo import Undoing, undoing

if TYPE_CHECKING:
    from regress.core.ndarrays import Flags
    from regress.statistics.bounds import Bounds
    from regress.statistics.influence import Influence
    from regress.statistics.variances import UnitVariances


class Wanted(NamedTuple):
    """What is wanted of each row besides its fitted value, and to how many digits it will be printed."""

    residuals: bool = False
    influence: bool = False
    interval: Interval | None = None
    digits: int | None = None
    own_units: bool = False  # those of the response's column, rather than of a term such as its logarithm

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

    def way_back(self, model: Model) -> Undoing | None:
        """How values get to the units that are wanted, unless they are in those already."""
        return undoing(model.response.node) if self.own_units and model.response.node.op != "cell" else None

    def on_the_fits_scale(self, model: Model) -> "Wanted":
        """What must be worked out before any `way_back` is taken."""
        if not self.way_back(model):
            return self
        return self._replace(residuals=self.influence, digits=None, own_units=False)

    def forms(self, fit: LinearFit) -> list[Form]:
        return [fitted_form(fit), residual_form(fit)] if self.residuals else [fitted_form(fit)]

    def terms(self, model: Model) -> list[Term]:
        """Those whose values a row must have."""
        terms = list(model.predictors)
        spread = model.weights or model.sigma
        if spread and self.needs_weights:
            terms.append(spread)
        return [*terms, model.response] if self.residuals else terms


class Predictor:
    """Gives the wanted values for rows, from one fit."""

    def __init__(self, fit: LinearFit, wanted: Wanted) -> None:
        self.fit = fit
        self._wanted = wanted
        self._way_back = wanted.way_back(fit.design.model)
        self._first_wanted = wanted.on_the_fits_scale(fit.design.model)
        self._forms = Forms(fit, self._first_wanted.forms(fit))

    def rows(self, batch: Batch[AnyVector]) -> DesignRows:
        return batch.apply(lambda part: DesignRows.of(self.fit, part, self._first_wanted.residuals))

    def determined(self, rows: DesignRows, *, were_fitted: bool = False) -> "Flags | None":
        """Which rows the fit determines, or None for all: not those with a new level or combination of levels."""
        positions = [places for places in (*rows.places, rows.levels) if not isinstance(places, int | None)]
        if not positions:
            return None
        are_known = positions[0] > UNSEEN // 2
        for places in positions[1:]:
            are_known &= places > UNSEEN // 2
        may_be_new = not were_fitted or self.fit.design.model.weights  # a row of weight 0 took no part
        if may_be_new and self.fit.dependence and are_known.any():
            seen = are_known.nonzero()[0]
            are_known[seen] = [not value for value in self._dependence.exact(rows.take(seen)).numerators]
        return None if are_known.all() else are_known

    def values(self, batch: Batch[AnyVector], rows: DesignRows) -> list[ValueColumn]:
        """A column for each of the wanted names."""
        wanted, model = self._wanted, self.fit.design.model
        fitted, *residuals = self._forms.values(rows, self._first_wanted.digits)
        weights = batch.apply(lambda part: model.weigh(Evaluator(part))) if wanted.needs_weights else None
        needs_variances = wanted.influence or (wanted.interval and self._bounds.needs_variances)
        variances = self._variances.of(rows) if needs_variances else None
        bounds = self._bounds.around(fitted, rows, variances, weights) if wanted.interval else []
        if self._way_back:
            from regress.statistics.own_units import in_own_units

            columns = in_own_units(self._way_back, [fitted, *bounds], batch, with_residuals=wanted.residuals)
        else:
            columns = [fitted, *residuals, *bounds]
        if wanted.influence and variances:
            columns += self._influence.values(rows, variances, residuals[0], weights)
        return columns

    def exact_residuals(self, rows: DesignRows) -> Quotients:
        """On the fit's own scale, if they are wanted there."""
        return self._forms.exact(rows, which=1)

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

        return Influence(self.fit, self._variances, self.exact_residuals)

    @cached_property
    def _variances(self) -> "UnitVariances":
        from regress.statistics.variances import UnitVariances

        return UnitVariances(self.fit)
