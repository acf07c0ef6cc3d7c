"""Fitted values and residuals for the rows of many groups at once. Each group is treated as a level of every term."""

from collections.abc import Sequence
from fractions import Fraction
from itertools import repeat

import numpy as np

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch
from regress.fast.forms import NearestForms
from regress.statistics import Annotations, ValueColumn
from regress.statistics.forms import DesignRows, Forms, residual_size
from regress.statistics.linear_fit import LinearFit
from regress.statistics.own_units import in_own_units
from regress.statistics.prediction import Wanted

_FITS_SAMPLED = 50


class GroupRows(NearestForms):
    """Gives what each group's `Predictor` would, for the rows whose nearest doubles are certain."""

    def __init__(self, fits: dict[Key, LinearFit], wanted: Wanted) -> None:
        in_order = list(fits.values())
        model = in_order[0].design.model
        self._way_back = wanted.way_back(model)
        self._with_residuals = wanted.residuals
        self._wanted = wanted.on_the_fits_scale(model)
        self._places = {key: place for place, key in enumerate(fits)}
        self._forms_by_group = [self._wanted.forms(fit) for fit in in_order]
        super().__init__(Forms(in_order[0], self._forms_by_group[0]), _small_residual(in_order))

    @staticmethod
    def of(fits: dict[Key, LinearFit], wanted: Wanted) -> "GroupRows | None":
        """None unless there are groups, with no categories or effects, and nothing is wanted but the forms."""
        if not fits or wanted.interval or wanted.influence:
            return None
        model = next(iter(fits.values())).design.model
        if not model.keys or model.categories or model.absorbed:
            return None
        together = GroupRows(fits, wanted)
        return together if together.suits(together._wanted.digits) else None

    def multiples(self, which: int, places: range) -> Sequence[Fraction]:
        return [forms[which].of_row.get(places.start, Fraction(0)) for forms in self._forms_by_group]

    def annotate(self, batch: Batch[AnyVector]) -> tuple[Annotations | None, Batch[AnyVector]]:
        """The annotations that are certain, and the rows that are left to their own groups' predictors."""
        fit, wanted = self._forms.fit, self._wanted
        keys = batch.keys(fit.design.model.keys)
        groups = np.fromiter(map(self._places.get, keys, repeat(-1)), np.int64, len(keys))
        fitted = np.flatnonzero(groups >= 0)  # a term need not be defined on a row that has no fit
        if not len(fitted):
            return None, batch
        chosen = batch if len(fitted) == len(keys) else batch.take(fitted)
        rows = chosen.apply(lambda part: DesignRows.of(fit, part, wanted.residuals))
        rows = rows._replace(places=[groups[fitted] + place for place in rows.places])
        columns, certainties = zip(*(self.nearest(rows, which, wanted.digits) for which in range(len(wanted.names))))
        are_done = np.all(certainties, axis=0)
        if not are_done.any():
            return None, batch
        are_left = np.ones(len(keys), bool)
        are_left[fitted[are_done]] = False
        done = fitted[are_done]
        values: list[ValueColumn] = [column[are_done] for column in columns]
        if self._way_back:
            values = in_own_units(self._way_back, values, batch.take(done), with_residuals=self._with_residuals)
        return Annotations(batch.lines[done], values), batch.take(np.flatnonzero(are_left))


def _small_residual(fits: Sequence[LinearFit]) -> Fraction:
    """The lower quartile of the groups' usual residuals, from a sample. 0 if all of those fit perfectly."""
    sample = fits[:: len(fits) // _FITS_SAMPLED + 1]
    sizes = sorted(size for size in map(residual_size, sample) if size)
    return sizes[len(sizes) // 4] if sizes else Fraction(0)
