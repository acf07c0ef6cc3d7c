"""A fit for each group, in order, with the notes and errors about them."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from regress.core.audit import Key
from regress.core.errors import Damaged, RegressError, counted, listed, quoted
from regress.core.notes import Notes
from regress.core.order import lookalikes, order
from regress.core.switch import repays
from regress.statistics.fitter import Fitter
from regress.statistics.linear_fit import LinearFit
from regress.statistics.rounding import reproduces
from regress.sums.add_up import ModelSums
from regress.sums.by_group import GroupSums
from regress.sums.level_limits import refuse_many_levels
from regress.terms.design import Design
from regress.terms.model import Factor

if TYPE_CHECKING:
    from regress.fast.stacks import Stacked
    from regress.sums.levels import LevelSums

GROUPS_FOR_STACKS = 50
_MOST_GROUPS_NAMED = 10
_CONSTANT = "is constant, so r is 1 by convention and r2 is undefined"
_DRIFT = (
    "rounded for printing, these coefficients do not reproduce the fit; "
    "give more --digits, or shift the predictor toward 0, as in -x '(t-1700000000)'"
)
_MISFIT = "chi2_p is below 0.001: the points miss the fit by more than their bars allow, so its errors are too small"


class GroupFit(NamedTuple):
    key: Key
    fit: LinearFit | None  # None if the group cannot be fitted
    n: int
    dropped: int


class Stack(NamedTuple):
    """Many groups."""

    keys: list[list[str]]  # by column
    columns: list[Any]  # an array of doubles for each coefficient and statistic, NaN where there is no fit
    others: dict[int, GroupFit]  # for which those do not hold


def design_of(totals: ModelSums, notes: Notes) -> Design:
    """The levels are those of the rows used."""
    model, mark, used = totals.model, totals.dialect.decimal or ".", dict[int, list[str]]()
    for columns, table in sorted(totals.sums.tables.items(), key=lambda item: len(item[1].counts)):
        for column in set(columns) - used.keys():
            used[column] = [*map(table.labels[column].levels.__getitem__, table.used(column).tolist())]
    refuse_many_levels(model, {column: len(levels) for column, levels in used.items()})
    for column, levels in sorted(used.items()):
        if alike := lookalikes(levels, mark):
            which = f"{listed([*map(quoted, alike)])} in {model.schema.name(column)}"
            notes.append(f"kept apart {which}, which differ only in case or in how a number is written")
    largest = max(model.absorbed, key=lambda column: len(used[column]), default=None)
    ordered = {*model.categories, *(column for column in model.absorbed if column != largest)}
    return Design(
        model, {i: _in_order(used[i], dict(model.schema.level_orders).get(i, ()), mark) for i in ordered}, largest
    )


def _in_order(levels: list[str], own_order: Sequence[str], mark: str) -> list[str]:
    """As a frame's category has them, if it has an order of its own; else as keys are sorted."""
    ranks = {level: rank for rank, level in enumerate(own_order)}
    as_keys = [levels[place] for place in order(levels, mark)]
    return sorted(as_keys, key=lambda level: ranks.get(level, len(ranks)))


class Fits:
    """They are made as they are asked for, since a million would not fit in memory, unless they are `kept`."""

    def __init__(
        self, totals: ModelSums, fitter: Fitter, notes: Notes, digits: int | None, *, shows_coefficients: bool
    ) -> None:
        self.design = fitter.design
        self._totals = totals
        self._fitter = fitter
        self._notes = notes
        self._digits = digits
        self._shows_coefficients = shows_coefficients
        self._kept: list[GroupFit] | None = None
        self._remarks: dict[str, str] = {}
        self.baselines: dict[Factor, str] = {}  # those that hold in every fit so far
        self._has_fit = False
        self._failures, self._first_failure = 0, ""

    def __iter__(self) -> Iterator[GroupFit]:
        if self._kept is not None:
            yield from self._kept
            return
        for key, sums in self._totals.sums.items():
            yield self._fit(key, sums)
        self._conclude()

    def kept(self) -> dict[Key, LinearFit]:
        self._kept = list(self)
        return {each.key: each.fit for each in self._kept if each.fit}

    def in_stacks(self, statistics: Sequence[str], *, each_failure: bool = False) -> Iterator[Stack | GroupFit]:
        """With `each_failure`, all the groups that have no fit are among a stack's `others`."""
        groups = self._totals.sums.groups
        if groups and groups.whole.sums and repays(len(groups), GROUPS_FOR_STACKS) and self._kept is None:
            from regress.fast import stacks

            if stacks.suits(self._fitter, statistics, self._digits):
                for keys, stack in groups.stacks():
                    found = stacks.Stacked(self._fitter, stack, statistics, with_notes=True)
                    named = len(stack.counts) if each_failure else max(0, _MOST_GROUPS_NAMED - self._failures)
                    yield self._stack(keys, stack, found, named)
                return self._conclude()
        yield from self

    def _stack(self, keys: list[list[str]], stack: "LevelSums", found: "Stacked", named: int) -> Stack:
        failures = found.singular.nonzero()[0][named:]
        found.certain[failures] = True
        rows = (~found.certain).nonzero()[0]
        triangles = stack.take(rows).triangles(len(self.design.model.bases))
        others = {
            row: self._fit(tuple(texts[row] for texts in keys), (sums, {}))
            for row, sums in zip(rows.tolist(), triangles)
        }
        self._failures += len(failures)
        return Stack(keys, found.columns, others)

    def _fit(self, key: Key, group: GroupSums) -> GroupFit:
        n, dropped = self._totals.unsummed.get(key, group[0].n), self._totals.dropped[key]
        whose = f"group {quoted(', '.join(key))}: " if key else ""
        try:
            if key in self._totals.unsummed:
                self._fitter.refuse_few_rows(n)
            fit = self._fitter.fit(*group)
        except RegressError as error:
            if isinstance(error, Damaged):
                raise
            if not key:
                raise self._notes.failure(
                    error.message, "choose fewer terms with -x" * (len(self.design.terms) > 1)
                ) from None
            self._failures, self._first_failure = self._failures + 1, self._first_failure or whose + error.message
            if self._failures <= _MOST_GROUPS_NAMED:
                self._notes.leave_out(whose + error.message)
            return GroupFit(key, None, n, dropped)
        self._remark(fit, whose)
        return GroupFit(key, fit, n, dropped)

    def _remark(self, fit: LinearFit, whose: str) -> None:
        """Each kind of remark is made once."""
        remarks, design = self._remarks, self.design
        self.baselines = {k: v for k, v in fit.baselines.items() if k in self.baselines or not self._has_fit}
        self._has_fit = True
        if fit.is_constant:
            remarks.setdefault(_CONSTANT, f"{whose}{design.model.response.name} {_CONSTANT}")
        if self._shows_coefficients and _DRIFT not in remarks and not reproduces(fit, self._digits):
            remarks[_DRIFT] = whose + _DRIFT
        if (
            fit.has_known_errors
            and _MISFIT not in remarks
            and fit.df
            and fit.rss > fit.df
            and (fit.chi2_p or 0) < 0.001
        ):
            remarks[_MISFIT] = whose + _MISFIT
        if len(fit.slopes) < len(design.slopes) and "NA" not in remarks:
            names = [name for name, value in zip(design.names, fit.coefficients) if value is None]
            remarks["NA"] = (
                f"{whose}gave NA for {listed(names)}, as the rows do not determine {'them' if names[1:] else 'it'}"
            )

    def _conclude(self) -> None:
        if self._failures and self._failures == self._totals.sums.count:
            raise RegressError(f"no group can be fitted; {self._first_failure}")
        if self._failures > _MOST_GROUPS_NAMED:
            self._notes.append(f"{counted(self._failures - _MOST_GROUPS_NAMED, 'more group')} cannot be fitted")
        self._notes += self._remarks.values()
