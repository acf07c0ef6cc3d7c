"""A model's coefficients with their intervals, in panels that each have one scale."""

import math
import re
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from regress.reports.plot.axes import refuse_extremes
from regress.reports.plot.names import coefficient_name, levels_by_place, term_name
from regress.reports.plot.sample import floats
from regress.reports.plot.shapes import MOST_COLOURS, Axis, Bounds, Coefficients, Estimates, Panel
from regress.statistics.baselines import baselines_of
from regress.statistics.linear_fit import LinearFit
from regress.sums.triangle import CONSTANT
from regress.terms.design import Span
from regress.terms.model import Factor, Term

_MOST_PANELS = 14
_LEAST_LEVELS_ACROSS = 4
_BASELINE = -1  # stands for the place of a level that has no column


def coefficients_of(fits: Sequence[LinearFit], level: Fraction) -> Coefficients:
    """Terms have different units, so each has a panel unless there are too many. The intercept is shown only alone."""
    design = fits[0].design
    shown = _Shown(fits, level)
    terms = list(zip(design.model.predictors, design.terms))
    if not terms:
        panels = [Panel(["intercept"], shown.estimates([CONSTANT]))] if design.has_intercept else []
    elif len(terms) <= _MOST_PANELS:
        panels = [shown.panel(term, span) for term, span in terms]
    else:
        names = {
            place: coefficient_name(term, levels)
            for term, span in terms
            for place, levels in levels_by_place(design, term, span).items()
        }
        panels = [Panel([*names.values()], shown.estimates([*names]))]
    panels = [panel for panel in panels if not all(np.isnan(group.values).all() for group in panel.groups)]
    has_intervals = any(not np.isnan(group.bounds.lower).all() for panel in panels for group in panel.groups)
    return Coefficients(panels, level if has_intervals else None)


class _Shown:
    """The coefficients of some groups. Those of many groups have no intervals, which would hide each other."""

    def __init__(self, fits: Sequence[LinearFit], level: Fraction) -> None:
        self._fits = fits
        self._design = fits[0].design
        self._level = level

    def estimates(self, places: Sequence[int]) -> list[Estimates]:
        return [self._estimates(fit, places) for fit in self._fits]

    def _estimates(self, fit: LinearFit, places: Sequence[int]) -> Estimates:
        values = floats(map(fit.solution.values.get, places))
        margins = np.full(len(places), math.nan)
        if len(self._fits) <= MOST_COLOURS and any(error is not None for error in fit.se):
            errors = dict(zip(self._design.printed, fit.se))
            margins = floats(map(errors.get, places)) * float(fit.critical_t(self._level))
        refuse_extremes(np.concatenate([values, margins]))
        return Estimates(values, Bounds(values - margins, values + margins))

    def panel(self, term: Term, span: Span) -> Panel:
        """Return one term's coefficients. The levels of a lone category go across if they are numbers."""
        by_place = levels_by_place(self._design, term, span)
        if len(term.factors) != 1:
            return Panel([coefficient_name(term, levels) for levels in by_place.values()], self.estimates([*by_place]))

        [factor] = term.factors
        place_of = {levels[factor]: place for place, levels in by_place.items()}
        baseline = self._baseline(factor, place_of) if len(place_of) > 1 else None
        levels = [level for level in self._design.levels[factor.column] if level in place_of or level == baseline]
        panel = Panel(
            names=[coefficient_name(term, {factor: level}) for level in levels],
            groups=self.estimates([place_of.get(level, _BASELINE) for level in levels]),
            baseline=None if baseline is None else levels.index(baseline),
        )
        if len(levels) < _LEAST_LEVELS_ACROSS or not all(re.fullmatch(r"-?\d{1,9}(\.\d+)?", text) for text in levels):
            return panel
        positions = tuple(map(float, levels))
        return panel._replace(across=Axis(term_name(factor)), positions=positions, term=term_name(term))

    def _baseline(self, factor: Factor, place_of: dict[str, int]) -> str | None:
        """Return the level that has no coefficient in this term, if in every group the others are measured from it."""
        levels = {baselines_of(fit).get(factor) for fit in self._fits}
        if len(levels) > 1:
            return None
        [level] = levels
        has_coefficient = level in place_of and any(place_of[level] in fit.solution.values for fit in self._fits)
        return None if has_coefficient else level
