"""Many groups' fits with what a second pass has found, which stays in arrays until a group's own fit is asked for."""

from collections.abc import Iterator, Sequence
from fractions import Fraction

import numpy as np

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.ndarrays import Flags, Floats
from regress.fast.stacks import sandwiches
from regress.fast.stacks.double_doubles import Balls
from regress.fast.stacks.sandwiches import Corrections, Sandwiches
from regress.fast.stacks.second_pass import SecondPass
from regress.fast.stacks.solutions import Solutions
from regress.statistics import ValueColumn, replaced
from regress.statistics.catalogue import names_of, values_of
from regress.statistics.census import Census
from regress.statistics.covariance import Covariance, Undefined
from regress.statistics.fits import Fits, FitTable, GroupFit
from regress.statistics.linear_fit import LinearFit
from regress.statistics.sandwich import Sandwich, correction_of
from regress.statistics.scores import Meat, Residuals, Scorer
from regress.statistics.solve import Needs
from regress.sums.by_group import GroupSums


def completed_fits(data: Data, fits: Fits, needs: Needs) -> Fits | None:
    """What `solve` gives, or None to decline."""
    if needs.log_weights or fits.model.categories:
        return None
    solutions = fits.stacked()
    return None if solutions is None else CompletedFits(data, solutions, needs)


class CompletedFits(Fits):
    """Making it reads the rows again."""

    def __init__(self, data: Data, solutions: Solutions, needs: Needs) -> None:
        super().__init__(solutions.fits.sums, solutions.fits.fitter)
        self.has_classical_errors = not needs.sandwich
        self._solutions = solutions
        self._lags = needs.lags
        self._statistics = set(sandwiches.STATISTICS if needs.sandwich else ())
        second_pass = SecondPass(solutions)
        self._units = second_pass.units

        have_fits = solutions.are_stacked.copy()
        for number in np.flatnonzero(~solutions.are_stacked & ~solutions.are_failures):
            have_fits[number] = solutions.all_keys[number] in solutions
        clusters = self.model.clusters
        self._levels = {cluster: second_pass.levels([cluster]) for cluster in clusters}
        self._pairs = second_pass.levels(clusters) if len(clusters) == 2 else np.zeros_like(solutions.counts)
        self._corrections = self._corrections_for(have_fits)
        self._meats = second_pass.meats(data, self._corrections.exist, needs.lags) if needs.sandwich else None
        self._steps = second_pass.steps(data, have_fits).column() if needs.durbin_watson else None
        if self._steps:
            self._statistics.add("dw")

    def _corrections_for(self, have_fits: Flags) -> Corrections:
        n, ranks = self._solutions.counts, self._solutions.ranks
        exist = have_fits & (n > ranks)
        if not self._levels:
            return Corrections(exist, n, (n - ranks) * ((self._lags or 0) + 1), n - ranks, ranks, np.zeros_like(exist))
        counts = np.min(list(self._levels.values()), axis=0)
        are_crossed = self._pairs > np.max(list(self._levels.values()), axis=0)
        most_ranks = np.where(are_crossed, self._pairs, counts) - 1
        above, below = counts * (n - 1), (counts - 1) * (n - ranks)
        return Corrections(exist & (counts > 1), above, below, counts - 1, most_ranks, are_crossed)

    def stacked(self) -> Solutions:
        return self._solutions.for_fits(self)

    # One group

    def fit_group(self, key: Key, sums: GroupSums) -> GroupFit:
        group = super().fit_group(key, sums)
        return group._replace(fit=self._completed(key, group.fit)) if group.fit else group

    def _completed(self, key: Key, fit: LinearFit) -> LinearFit:
        number, dw = self._solutions.numbers[key], None
        if self._steps and fit.rss:
            dw = Fraction(self._steps.values[number], self._steps.scale) * Residuals(fit).unit_square / fit.rss
        return fit.completed(self._covariance(key, fit), 0.0, dw)

    def _covariance(self, key: Key, fit: LinearFit) -> Covariance | None:
        if not self._meats:
            return None
        number = self._solutions.numbers[key]
        levels = {cluster: int(counts[number]) for cluster, counts in self._levels.items()}
        correction = correction_of(fit, Census(0, levels, frozenset(), int(self._pairs[number])), self._lags)
        if not correction:
            return Undefined()
        added, subtracted = self._meats
        sums = added.of_group(number)
        sums = sums._replace(unit=sums.unit * ((self._lags or 0) + 1))
        return Sandwich(Scorer(fit), Meat(key, sums, subtracted.of_group(number) if subtracted else None), correction)

    # Tables

    def tables(
        self, statistics: Sequence[str], digits: int | None, *, with_fits: bool = False, columns_only: bool = False
    ) -> Iterator[FitTable]:
        fits_tell_more = self._meats or "cov" in statistics  # Only a fit describes its errors.
        if with_fits or (fits_tell_more and not columns_only):
            yield from super().tables(statistics, digits, with_fits=True)
            return
        start = 0
        of_first_pass = [name for name in statistics if name not in self._statistics]
        for table in super().tables(of_first_pass, digits, columns_only=columns_only):
            groups = slice(start, start + len(table.counts))
            start = groups.stop
            with np.errstate(all="ignore"):
                completed = self._completed_table(table, groups, statistics)
            yield completed

    def _completed_table(self, table: FitTable, groups: slice, statistics: Sequence[str]) -> FitTable:
        """With the columns that the first pass could not give, and the groups that are in doubt or may get a note."""
        corrections, stacked = self._corrections.take(groups), self._sandwiches(groups)
        further = {name: stacked.columns(name) for name in statistics if stacked and name in sandwiches.STATISTICS}
        if "dw" in statistics:
            further["dw"] = [self._dws(groups)]
        are_in_doubt = ~self._units.are_stacked[groups] & ~self._solutions.are_failures[groups]
        noted, t_df = [], table.t_df
        if self._meats:
            are_in_doubt |= corrections.exist & ~stacked.are_certain if stacked else corrections.exist
            t_df = [df if exists else None for df, exists in zip(corrections.dfs.tolist(), corrections.exist)]
        if stacked:
            are_negative = np.any(list(stacked.are_negative.values()), axis=0)
            noted = np.flatnonzero(are_negative & corrections.exist & ~are_in_doubt)[:1].tolist()
        in_doubt = np.flatnonzero(are_in_doubt)
        singles = {row: self._single(groups.start + row) for row in {*in_doubt.tolist(), *noted} - table.groups.keys()}
        singles = dict(sorted((table.groups | singles).items()))

        earlier = iter(table.columns)
        columns = [next(earlier) for _ in self.design.names]
        for name in statistics:
            unknown = [None] * len(names_of([name], self.design))
            if name not in self._statistics:
                columns += [next(earlier) for _ in unknown]
                continue
            arrays: Sequence[ValueColumn] = further.get(name) or [np.full(len(are_in_doubt), np.nan) for _ in unknown]
            rows = [values_of([name], fit) if fit else unknown for fit in (singles[row].fit for row in in_doubt)]
            columns += [replaced(array.copy(), in_doubt, [row[i] for row in rows]) for i, array in enumerate(arrays)]
        return table._replace(columns=columns, t_df=t_df, groups=singles)

    def _single(self, number: int) -> GroupFit:
        return self.fit_group(self._solutions.all_keys[number], self._solutions.sums_of(number))

    def _sandwiches(self, groups: slice) -> Sandwiches | None:
        """None if there are none, or their sums are too long."""
        if not self._meats:
            return None
        corrections = self._corrections.take(groups)
        units = np.ldexp(1.0, 2 * (self._units.residuals[groups] + self._units.weights[groups]))
        scales = Balls.of(corrections.above) / Balls.of(corrections.below) * Balls.of(units)
        try:
            meat = {pair: Balls.near(sums.take(groups)) * scales for pair, sums in self._meats.added.sums.items()}
        except OverflowError:
            return None
        return Sandwiches(self._solutions, groups, meat, corrections)

    def _dws(self, groups: slice) -> Floats:
        assert self._steps
        rss, units = self._solutions.rss, self._units
        dws = np.full(groups.stop - groups.start, np.nan)
        for number in groups.start + np.flatnonzero(units.are_stacked[groups] & (rss.above[groups] != 0)):
            exponent = int(2 * units.residuals[number] + units.weights[number])
            above, below = self._steps.values[number] * rss.below[number], self._steps.scale * rss.above[number]
            dws[number - groups.start] = (above << max(exponent, 0)) / (below << max(-exponent, 0))
        return dws
