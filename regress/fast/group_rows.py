"""Values for the rows of many groups at once. Each row takes its own group's constants from arrays of them.

A fitted value is summed in double-doubles, and kept if all that its error allows rounds to one double. Intervals and
influence come from the definition's own functions.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import repeat
from typing import NamedTuple

import numpy as np

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch
from regress.core.double_doubles import STEP_ERROR, DoubleDoubles
from regress.core.ndarrays import BigInts, Flags, Floats, Ints
from regress.fast.digits import are_clear_of_ties
from regress.fast.stacks.solutions import Solutions
from regress.statistics import Annotations, ValueColumn, bounds, influence, moderate
from regress.statistics.forms import DesignRows, Quotients
from regress.statistics.linear_fit import LinearFit
from regress.statistics.own_units import in_own_units
from regress.statistics.prediction import Wanted
from regress.statistics.tails import t_quantile
from regress.statistics.variances import Entry, entries_of, in_double_doubles, suits_double_doubles
from regress.terms.design import UNSEEN, Design
from regress.terms.expression import Evaluator


class Members(NamedTuple):
    """Some of a batch's rows, which their groups' fits determine."""

    places: Ints  # in that batch
    groups: Ints
    batch: Batch[AnyVector]
    rows: DesignRows

    def take(self, chosen: Flags) -> "Members":
        if chosen.all():
            return self
        some = np.flatnonzero(chosen)
        return Members(self.places[some], self.groups[some], self.batch.take(some), self.rows.take(some))


class GroupForms:
    """Fitted values and residuals, for the rows of the groups that `are_stacked`."""

    def __init__(self, design: Design, fits: Mapping[Key, LinearFit]) -> None:
        self.design = design
        self.solutions = fits if isinstance(fits, Solutions) else None
        self._width = design.response.places.stop
        if isinstance(fits, Solutions):
            self._numbers, self.coefficients = fits.numbers, fits.coefficients
            are_stacked, self._are_absent = fits.are_stacked, fits.are_absent
        else:
            self._numbers = {key: number for number, key in enumerate(fits)}
            values = (fit.solution.values.get(place, 0) for fit in fits.values() for place in range(self._width))
            self.coefficients = moderate.pairs(value.as_integer_ratio() for value in values)
            are_stacked = np.array([len(fit.slopes) == len(design.slopes) for fit in fits.values()])
            self._are_absent = np.zeros((len(fits), self._width), bool)
        self.are_stacked = np.append(are_stacked, False)  # The last is for the number -1.

    def groups_of(self, batch: Batch[AnyVector], columns: tuple[int, ...] | None = None) -> Ints:
        """Each row's group, by these columns or else the model's, or -1 for a key that is not known."""
        keys = batch.keys(self.design.model.keys if columns is None else columns)
        return np.fromiter(map(self._numbers.get, keys, repeat(-1)), np.int64, len(keys))

    def members(self, batch: Batch[AnyVector], groups: Ints, with_response: bool) -> Members | None:
        """None if there are none. A term need not be defined on a row that has no fit."""
        places = np.flatnonzero(self.are_stacked[groups])
        if not len(places):
            return None
        if len(places) < len(groups):
            batch, groups = batch.take(places), groups[places]
        rows = batch.apply(lambda part: DesignRows.of_design(self.design, part, with_response))
        are_known = np.ones(len(groups), bool)
        for of_span in rows.places:
            if not isinstance(of_span, int):
                are_known &= self.are_known(groups, of_span)
        return Members(places, groups, batch, rows).take(are_known) if are_known.any() else None

    def are_known(self, groups: Ints, places: "int | Ints") -> Flags:
        """Whether each row's group has met its level."""
        are_known: Flags = np.greater(places, UNSEEN // 2) & ~self._are_absent[groups, self.with_baselines(places)]
        return are_known

    def with_baselines(self, places: "int | Ints") -> Ints:
        return np.where(np.less(places, 0), self._width - 1, places)

    def nearest(self, members: Members, entries: Sequence[Entry], digits: int | None) -> tuple[list[Floats], Flags]:
        """The fitted values, and if the rows have the response the residuals; and the rows in which all are certain."""
        sizes = np.zeros(len(members.groups))
        fitted = DoubleDoubles.of(sizes)
        with np.errstate(all="ignore"):
            for entry in entries:
                term = entry.times(self.coefficients.take(members.groups * self._width + entry.places))
                fitted += term
                sizes += np.abs(term.high)
            forms = [(fitted, sizes)]
            if len(members.rows.vectors) > len(entries):
                responses = moderate.pairs_of(members.rows.vectors[-1])
                forms.append((responses - fitted, sizes + np.abs(responses.high)))
            columns, are_certain = [], np.ones(len(sizes), bool)
            for values, size in forms:
                doubt = 2 * (len(entries) + 4) * STEP_ERROR * size
                columns.append(values.high + (values.low + doubt))
                are_certain &= columns[-1] == values.high + (values.low - doubt)
                if digits:
                    are_certain &= are_clear_of_ties(columns[-1], digits)
        return columns, are_certain

    def exact(self, members: Members, least_scale: int = 1) -> list[Quotients]:
        """The same forms, from the `solutions`. Each is over its group's denominator times a multiple of this scale."""
        assert self.solutions is not None
        coefficients, groups = self.solutions.exact_coefficients, members.groups
        columns = [vector.column() for vector in members.rows.vectors]
        scale = math.lcm(least_scale, *(column.scale for column in columns))
        entries = [np.array(column.over(scale), object) for column in columns]
        fitted: BigInts = np.zeros(len(groups), object)
        for _, entry, places in zip(self.design.spans[:-1], entries, members.rows.places):
            fitted += coefficients.above[groups, self.with_baselines(places)] * entry
        below = coefficients.below[groups]
        forms = [fitted, entries[-1] * below - fitted] if len(entries) == len(self.design.spans) else [fitted]
        denominators = (below * scale).tolist()
        return [Quotients(numerators.tolist(), denominators) for numerators in forms]


class GroupRows:
    """Gives what each group's `Predictor` would, for most rows."""

    def __init__(self, forms: GroupForms, wanted: Wanted) -> None:
        self.forms = forms
        self._wanted = wanted
        self._way_back = wanted.way_back(forms.design.model)
        self._first_wanted = wanted.on_the_fits_scale(forms.design.model)

    @staticmethod
    def of(fits: Mapping[Key, LinearFit], wanted: Wanted) -> "GroupRows | None":
        """None to decline. Intervals and influence need exact solutions, with classical errors."""
        fit = next(iter(fits.values()), None)
        if not fit or fit.effects:
            return None
        if wanted.interval or wanted.influence:
            if not (
                isinstance(fits, Solutions) and fits.fits.has_classical_errors and suits_double_doubles(fit.design)
            ):
                return None
            if wanted.interval and not bounds.has_few_terms(fit.design):
                return None
        return GroupRows(GroupForms(fit.design, fits), wanted)

    def annotate(self, batch: Batch[AnyVector]) -> tuple[list[Annotations], Batch[AnyVector]]:
        """Some rows' annotations, and the rows that are left to their own groups' predictors."""
        annotations, are_left = [], np.ones(len(batch.lines), bool)
        for members, columns in self.values(batch, self.forms.groups_of(batch)):
            annotations.append(Annotations(members.batch.lines, columns))
            are_left[members.places] = False
        return annotations, batch.take(np.flatnonzero(are_left))

    def values(self, batch: Batch[AnyVector], groups: Ints) -> Iterator[tuple[Members, list[ValueColumn]]]:
        """Yield some of the rows, with a column for each of the wanted names."""
        design, digits = self.forms.design, self._first_wanted.digits
        members = self.forms.members(batch, groups, self._first_wanted.residuals)
        if not members:
            return
        entries = entries_of(design, members.rows)
        nearest, are_certain = self.forms.nearest(members, entries, digits)
        yield from self._completed(members, entries, [*nearest], are_certain)
        if self.forms.solutions is not None and not are_certain.all():
            members = members.take(~are_certain)
            exact = [quotients.values(digits) for quotients in self.forms.exact(members)]
            yield from self._completed(members, entries_of(design, members.rows), [*exact], np.True_)

    def _completed(
        self, members: Members, entries: Sequence[Entry], forms: list[ValueColumn], are_good: Flags | np.bool_
    ) -> Iterator[tuple[Members, list[ValueColumn]]]:
        """Yield the rows whose values are all good, if there are any."""
        ends, of_influence, are_also_good = self._loose_values(members, entries, forms)
        chosen = are_good & are_also_good
        if not chosen.any():
            return
        members = members.take(chosen)
        forms, ends, of_influence = ([_chosen(each, chosen) for each in part] for part in (forms, ends, of_influence))
        if self._way_back:
            columns = in_own_units(
                self._way_back, [forms[0], *ends], members.batch, with_residuals=self._wanted.residuals
            )
        else:
            columns = [*forms, *ends]
        yield members, [*columns, *of_influence]

    def _loose_values(
        self, members: Members, entries: Sequence[Entry], forms: list[ValueColumn]
    ) -> tuple[Sequence[ValueColumn], Sequence[ValueColumn], Flags]:
        """Any bounds, any columns of influence, and the rows in which those are good."""
        wanted, solutions, groups = self._wanted, self.forms.solutions, members.groups
        ends: list[Floats] = []
        of_influence: list[Floats] = []
        are_good = np.ones(len(groups), bool)
        if solutions is None or not (wanted.interval or wanted.influence):
            return ends, of_influence, are_good
        model = self.forms.design.model
        weights = members.batch.apply(lambda part: model.weigh(Evaluator(part))) if wanted.needs_weights else None
        with np.errstate(all="ignore"):
            variances = in_double_doubles(entries, solutions.inverses, groups)
        error_variances = solutions.error_variances[groups]
        if wanted.interval:
            spread = bounds.Spread(error_variances, self._critical_ts[groups], wanted.interval.of_new_row)
            ends, are_good = bounds.in_doubles(moderate.doubles(forms[0]), variances, weights, spread)
            are_good |= np.isnan(spread.critical_ts)
        if wanted.influence:
            ranks = solutions.ranks[groups]
            scatter = influence.Scatter(error_variances, ranks, solutions.counts[groups] == ranks)
            of_influence, are_also_good = influence.in_doubles(variances, moderate.doubles(forms[1]), weights, scatter)
            are_good &= are_also_good
        return ends, of_influence, are_good

    @cached_property
    def _critical_ts(self) -> Floats:
        """By group, and NaN where it has no errors."""
        solutions, interval = self.forms.solutions, self._wanted.interval
        assert solutions is not None and interval
        if self.forms.design.model.sigma:
            return np.full(len(solutions.counts), float(t_quantile(interval.level, None)))
        dfs, which = np.unique(solutions.counts - solutions.ranks, return_inverse=True)
        return np.array([float(t_quantile(interval.level, df)) if df > 0 else np.nan for df in dfs.tolist()])[which]


def _chosen(column: ValueColumn, chosen: Flags) -> ValueColumn:
    if isinstance(column, list):
        return [value for value, is_chosen in zip(column, chosen.tolist()) if is_chosen]
    return column[chosen]
