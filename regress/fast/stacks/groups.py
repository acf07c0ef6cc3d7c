"""Tables of many groups' fits, solved a stack at a time."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from regress.core.ndarrays import Flags, Floats
from regress.fast.digits import half_units
from regress.fast.stacks.expand import SomeGroups, in_stacks
from regress.fast.stacks.solve import StackedFits, suits
from regress.fast.tails import f_tails
from regress.statistics.fits import Fits, FitTable, GroupFit, table_row
from regress.statistics.linear_fit import LinearFit
from regress.statistics.review import LEAST_LIKELY_CHI2, MOST_GROUPS_NAMED, misfit
from regress.statistics.rounding import SCATTER_OVER_DRIFT, reproduces, spread_over_drift

_MARGIN = 1.001  # for the error of a rough value


def stacked_tables(fits: Fits, statistics: Sequence[str], digits: int | None) -> Iterator[FitTable] | None:
    """What `Fits.tables` gives, or None to decline."""
    groups = fits.sums.sums.groups
    if not (groups and groups.whole.sums and suits(fits.fitter, statistics)):
        return None
    stacks = in_stacks(fits.design, groups, fits.sums.sums.tables)
    return (_Table(fits, some).solved(statistics, digits) for some in stacks)


class _Table:
    """Some groups. The definition fits those that are in doubt, and those that a note could name."""

    def __init__(self, fits: Fits, some: SomeGroups) -> None:
        self._fits = fits
        self._keys = some.keys
        self._some = some
        self._stack = some.stack()
        self._groups: dict[int, GroupFit] = {}

    def solved(self, statistics: Sequence[str], digits: int | None) -> FitTable:
        """Return the table, whose `groups` are those that the definition has fitted."""
        fits, stack = self._fits, self._stack
        lack_a_baseline = self._some.lack_a_baseline()
        stacked = StackedFits(fits.fitter, stack, statistics, digits, ~lack_a_baseline, with_squares=True)
        are_failures, are_in_doubt = lack_a_baseline | stacked.are_singular, stacked.are_in_doubt
        if fits.model.categories:  # A level that depends on other terms is dropped, and is no failure.
            are_failures, are_in_doubt = lack_a_baseline, are_in_doubt | stacked.are_singular
        failures, in_doubt = np.flatnonzero(are_failures), np.flatnonzero(are_in_doubt)
        self._fit_singly([*in_doubt.tolist(), *failures[:MOST_GROUPS_NAMED].tolist()])
        are_solved = ~(are_failures | are_in_doubt)
        self._find_remarks(stacked, are_solved, digits)
        if fits.model.categories:
            self._find_absences(are_solved)

        rows = [table_row(fits.design, self._groups[row].fit, statistics) for row in in_doubt.tolist()]
        counts = stack.counts.tolist()
        if unsummed := fits.sums.unsummed:  # Such a group's rows were only counted.
            counts = [unsummed.get(key, count) for key, count in zip(zip(*self._keys), counts)]
        return FitTable(
            keys=self._keys,
            columns=stacked.completed(in_doubt, rows),
            counts=counts,
            t_df=self._t_df(),
            groups=dict(sorted(self._groups.items())),
            further_failures=len(failures[MOST_GROUPS_NAMED:]),
        )

    def _t_df(self) -> Sequence[int | None]:
        if self._fits.model.sigma:
            return [None] * len(self._stack.counts)
        t_df: list[int | None] = (self._stack.counts - self._stack.ranks(len(self._fits.fitter.places))).tolist()
        for row, group in self._groups.items():
            t_df[row] = group.fit.covariance.df if group.fit else None
        return t_df

    def _fit_singly(self, rows: list[int]) -> None:
        for row, sums in zip(rows, self._some.singly(rows)):
            self._groups[row] = self._fits.fit_group(tuple(texts[row] for texts in self._keys), sums)

    def _find_remarks(self, stacked: StackedFits, are_solved: Flags, digits: int | None) -> None:
        """Fit the first group that gets each kind of remark. A comparison with NaN leaves a group a suspect."""
        with np.errstate(all="ignore"):
            self._find(are_solved & ~(stacked.tss > 0), lambda fit: fit.has_constant_response)
            tolerated = np.maximum(stacked.tss / spread_over_drift(digits), stacked.rss / SCATTER_OVER_DRIFT)
            may_drift = (stacked.tss != 0) & ~(_MARGIN * self._most_drift(stacked, digits) < tolerated)
            self._find(are_solved & may_drift, lambda fit: not reproduces(fit, digits))
            if self._fits.model.sigma:
                df = self._stack.counts - self._stack.ranks(len(self._fits.fitter.places))
                are_tested = are_solved & (df > 0) & ~(_MARGIN * stacked.rss < df)
                chances = f_tails(np.where(are_tested, stacked.rss / df, np.nan), df, None)
                self._find(are_tested & ~(chances > _MARGIN * LEAST_LIKELY_CHI2), lambda fit: bool(misfit(fit)))

    def _find_absences(self, are_solved: Flags) -> None:
        """Fit the first group that lacks a level, and the first to lack each set of whole terms.

        The note on baselines leaves out a category that some group has no coefficient for.
        """
        is_absent, rows = self._stack.is_absent, np.flatnonzero(are_solved)
        spans = (span for span in self._fits.design.terms if span.codings)
        lack_terms = [np.all([is_absent[place] for place in span.places], axis=0) for span in spans]
        patterns = np.array([np.any(list(is_absent.values()), axis=0), *lack_terms])
        _, firsts = np.unique(patterns[:, rows], axis=1, return_index=True)
        self._fit_singly(rows[firsts].tolist())

    def _find(self, are_suspects: Flags, gets_remark: Callable[[LinearFit], bool]) -> None:
        for row in np.flatnonzero(are_suspects).tolist():
            self._fit_singly([row])
            fit = self._groups[row].fit
            if fit and gets_remark(fit):
                return

    def _most_drift(self, stacked: StackedFits, digits: int | None) -> Floats:
        """Return a bound on the sum of the squares by which the printed coefficients miss the fitted values."""
        length = np.zeros(len(self._stack.counts))
        for index, place in enumerate(self._fits.design.printed):
            sizes = np.abs(np.nan_to_num(stacked.coefficient(index)))
            misses = half_units(sizes, digits) if digits else np.spacing(sizes)
            length += misses * np.sqrt(self._stack.squares(place))
        return length**2
