"""Fitted values for rows, with residuals, intervals and influence."""

import contextlib
import math
from collections.abc import Generator, Iterator
from fractions import Fraction
from functools import cached_property
from itertools import repeat
from typing import Any, NamedTuple

from regress.core.audit import Audit, Key, Remark
from regress.core.batch import Batch, Indexes, Rows
from regress.core.errors import RegressError, quoted
from regress.statistics import Value, loose, power_of_two
from regress.statistics.forms import DesignRows, Form, Forms, GroupForms, fitted_form, residual_form
from regress.statistics.linear_fit import LinearFit
from regress.terms.design import UNSEEN
from regress.terms.expression import Evaluator
from regress.terms.model import Model, Term
from regress.terms.other_table import OtherTable

Annotations = tuple[Indexes, list[Any]]  # some rows' lines, and for each added column a list or an array of values


class Interval(NamedTuple):
    of_new_row: bool  # a prediction interval, rather than a confidence interval
    level: Fraction


class Asked(NamedTuple):
    residuals: bool = False
    influence: bool = False
    interval: Interval | None = None
    digits: int | None = None

    @property
    def names(self) -> list[str]:
        influence = ["leverage", "std_residual", "cook"] * self.influence
        return ["fitted", *["residual"] * self.residuals, *["lower", "upper"] * bool(self.interval), *influence]

    def forms(self, fit: LinearFit) -> list[Form]:
        return [fitted_form(fit), residual_form(fit)] if self.residuals else [fitted_form(fit)]

    def terms(self, model: Model) -> list[Term]:
        """Those whose values a row must have."""
        spread = (model.weights or model.sigma) if self.interval and self.interval.of_new_row else None
        return [term for term in (*model.predictors, spread) if term]


class Predictor:
    """For one fit."""

    def __init__(self, fit: LinearFit, asked: Asked) -> None:
        self.fit = fit
        self._asked = asked
        self._forms = Forms(fit, asked.forms(fit))

    def rows(self, batch: Batch[Any]) -> DesignRows:
        return batch.apply(lambda own: DesignRows.of(self.fit, own, self._asked.residuals))

    def determined(self, rows: DesignRows) -> Any:
        """Which rows the fit determines, or None for all: not those with a new level or combination of levels."""
        if not (arrays := [each for each in (*rows.places, rows.levels) if not isinstance(each, int | None)]):
            return None
        known = arrays[0] > UNSEEN // 2
        for each in arrays[1:]:
            known &= each > UNSEEN // 2
        may_be_new = not self._asked.residuals or self.fit.design.model.weights  # a row of weight 0 was not fitted
        if may_be_new and self._undetermined and len(seen := known.nonzero()[0]):
            known[seen] = [not each for each in self._undetermined.exact(rows.take(seen))[0][0]]
        return None if known.all() else known

    @cached_property
    def _undetermined(self) -> Forms | None:
        """What is 0 for just those rows whose fitted value does not depend on which columns were dropped."""
        dependence = self.fit.dependence
        return Forms(self.fit, [Form(dependence, dependence)]) if dependence else None

    def values(self, batch: Batch[Any], rows: DesignRows) -> list[Any]:
        """A column for each of the names asked for."""
        asked, model = self._asked, self.fit.design.model
        columns = self._forms.values(rows, asked.digits)
        needs_weights = asked.influence or (asked.interval and asked.interval.of_new_row)
        weights = batch.apply(lambda own: model.weigh(Evaluator(own))) if needs_weights else None
        if asked.interval:
            columns += self._bounds(rows, columns[0], weights, asked.interval)
        if asked.influence:
            columns += self._influence.values(rows, self._forms.exact(rows, 1)[0], weights, asked.digits)
        return columns

    @cached_property
    def _influence(self) -> Any:
        from regress.statistics.influence import Influence

        return Influence(self.fit)

    @cached_property
    def _spread(self) -> tuple[Forms, Fraction]:
        """Forms whose squares add up to a fitted value's variance, in a unit that keeps them well within doubles."""
        fit = self.fit
        assert fit.covariance and fit.error_variance is not None
        unit = power_of_two(fit.error_variance / fit.raw.value(0, 0)) or Fraction(1)
        roots = [{place: each / unit for place, each in root.items()} for root in fit.covariance.roots()]
        return Forms(fit, [Form(root, root) for root in roots], Fraction(1)), unit

    def _bounds(self, rows: DesignRows, fitted: Any, weights: Any, interval: Interval) -> list[Any]:
        import numpy as np

        fit = self.fit
        if fit.error_variance is None or not fit.covariance:
            return [[None] * len(fitted)] * 2
        forms, unit = self._spread
        try:
            with np.errstate(all="ignore"):
                squares = sum(np.square(np.array(each, float)) for each in forms.values(rows))
                noise = float(fit.error_variance / unit**2)
                squares += noise / fit.effects.weights.take(rows.levels).floats() if fit.effects else 0
                if interval.of_new_row:
                    own = np.array(weights.floats()) if weights else 1
                    squares += np.where(own > 0, noise, np.nan) / own
        except OverflowError:
            raise RegressError("an interval is too wide to work out") from None
        widths, factor = np.sqrt(squares), fit.reach(interval.level) * unit
        with contextlib.suppress(OverflowError):
            if isinstance(loose(factor), float):
                centres = np.array(fitted, float)
                return [centres - widths * float(factor), centres + widths * float(factor)]
        reaches = [factor * Fraction(width) if math.isfinite(width) else None for width in widths.tolist()]
        return [
            [None if reach is None else Fraction(centre) + sign * reach for centre, reach in zip(fitted, reaches)]
            for sign in (-1, 1)
        ]


class Predicting:
    """Annotates rows from each group's fit. `moved` says which column of the fitted table each column read is."""

    def __init__(
        self,
        fits: dict[Key, LinearFit],
        keys: tuple[int, ...],
        asked: Asked,
        strict: bool,
        moved: OtherTable | None,
    ) -> None:
        self._fits = fits
        self._keys = keys
        self._asked = asked
        self._strict = strict
        self._moved = moved
        self._predictors: dict[Key, Predictor] = {}

    def predictor(self, key: Key) -> Predictor | None:
        if key in self._fits and key not in self._predictors:
            if len(self._predictors) > 10_000:
                self._predictors.clear()
            self._predictors[key] = Predictor(self._fits[key], self._asked)
        return self._predictors.get(key)

    def annotate(self, rows: Rows) -> Iterator[Annotations]:
        for batch in rows.batches:
            if self._moved:
                batch = self._moved.as_fitted(batch)
            if batch.in_numpy and self._together:
                batch = yield from self._annotate_together(batch, *self._together)
            for key, _, part in batch.by_group(self._keys):
                yield from self.annotate_group(key, part, rows.audit)

    @cached_property
    def _together(self) -> tuple[GroupForms, dict[Key, int]] | None:
        """All the groups' forms and each group's place among them, where nothing else is needed."""
        fits = list(self._fits.values())
        if (
            not (self._keys and fits)
            or self._asked.interval
            or self._asked.influence
            or fits[0].design.model.labels != fits[0].design.model.keys
        ):
            return None
        return GroupForms(fits, [*map(self._asked.forms, fits)]), {key: place for place, key in enumerate(self._fits)}

    def _annotate_together(
        self, batch: Batch[Any], forms: GroupForms, places: dict[Key, int]
    ) -> Generator[Annotations, None, Batch[Any]]:
        """Returns the rows that are left to their own groups."""
        import numpy as np

        keys = batch.keys(self._keys)
        groups = np.fromiter(map(places.get, keys, repeat(-1)), np.int64, len(keys))
        known = (groups >= 0).nonzero()[0]  # a term need not be defined on a row that has no fit
        if not len(known):
            return batch
        rows = forms.rows(batch if len(known) == len(keys) else batch.take(known), groups[known], self._asked.residuals)
        if not forms.can_round(rows, self._asked.digits):
            return batch
        columns, certain = zip(*(forms.nearest(rows, k, self._asked.digits) for k in range(len(self._asked.names))))
        done, left = np.all(certain, axis=0), np.ones(len(keys), bool)
        left[known[done]] = False
        if done.any():
            yield batch.lines[known[done]], [each[done] for each in columns]
        return batch.take(left.nonzero()[0])

    def annotate_group(self, key: Key, batch: Batch[Any], audit: Audit) -> Iterator[Annotations]:
        if not (predictor := self.predictor(key)):
            return self._pass_over("unfitted", batch, audit)
        rows = predictor.rows(batch)
        if (known := predictor.determined(rows)) is not None:
            self._pass_over("unseen", batch.take((~known).nonzero()[0]), audit)
            batch, rows = batch.take(known.nonzero()[0]), rows.take(known.nonzero()[0])
        if len(batch.lines):
            yield batch.lines, predictor.values(batch, rows)

    def _pass_over(self, reason: str, batch: Batch[Any], audit: Audit) -> None:
        audit.left_out += map(int, batch.lines)
        if reason == "unseen" or not self._asked.residuals:
            [texts] = batch.take([0]).keys(
                [column for column in batch.labels if reason == "unseen" and column not in self._keys]
            )
            remark = Remark(len(batch.lines), int(batch.lines[0]), ", ".join(map(quoted, texts)))
            audit.remark(reason, remark, strict=self._strict and not self._asked.residuals)


def plain(column: Any) -> list[Value]:
    """A column of annotations as a list, with None for NaN."""
    return column if isinstance(column, list) else [each if each == each else None for each in column.tolist()]
