"""The notes and errors about a model's fits: groups that have none, and fits that may mislead."""

from collections.abc import Iterator, Mapping, Sequence

from regress.core.audit import Key
from regress.core.errors import RegressError, counted, listed, quoted
from regress.core.notes import Notes
from regress.statistics.baselines import baselines_of
from regress.statistics.fits import Fits, FitTable, GroupFit
from regress.statistics.linear_fit import LinearFit
from regress.statistics.rounding import reproduces
from regress.terms.model import Factor

MOST_GROUPS_NAMED = 10
LEAST_LIKELY_CHI2 = 0.001


class Review:
    """Looks at each fit as a report passes over them, once. Each kind of remark is made of the first fit that needs it.

    `digits` is those to which the coefficients will be printed, if the report `prints_coefficients` for use elsewhere.
    """

    def __init__(
        self, fits: Fits, notes: Notes, *, prints_coefficients: bool = False, digits: int | None = None
    ) -> None:
        self.baselines: dict[Factor, str] | None = None  # those that hold in every fit so far
        self._fits = fits
        self._notes = notes
        self._digits = digits
        self._checks = [self._constant_response, misfit, _undetermined, _negative_variance]
        if prints_coefficients:
            self._checks.insert(1, self._drift)
        self._statistics: Sequence[str] = ()
        self._remarks: list[str] = []
        self._failures = 0
        self._first_failure = ""

    def groups(self, statistics: Sequence[str] = ()) -> Iterator[GroupFit]:
        """Every group, of which these statistics will be printed. The notes are complete once the groups run out."""
        self._statistics = statistics
        for group in self._fits:
            self._see(group)
            yield group
        self._conclude()

    def tables(
        self, statistics: Sequence[str], *, with_fits: bool = False, columns_only: bool = False
    ) -> Iterator[FitTable]:
        """As `Fits.tables`, likewise."""
        self._statistics = statistics
        for table in self._fits.tables(statistics, self._digits, with_fits=with_fits, columns_only=columns_only):
            for group in table.groups.values():
                self._see(group)
            self._failures += table.further_failures
            yield table
        self._conclude()

    def _see(self, group: GroupFit) -> None:
        """Note a group's failure, or else try on its fit each check that has had nothing to say so far."""
        whose = f"group {quoted(', '.join(group.key))}: " if group.key else ""
        if not group.fit:
            self._failures += 1
            self._first_failure = self._first_failure or whose + group.failure
            if self._failures <= MOST_GROUPS_NAMED:
                self._notes.leave_out(whose + group.failure)
            return
        for check in list(self._checks):
            if remark := check(group.fit):
                self._remarks.append(whose + remark)
                self._checks.remove(check)
        if self._fits.model.categories:
            baselines = baselines_of(group.fit)
            earlier = baselines if self.baselines is None else self.baselines
            self.baselines = {factor: level for factor, level in earlier.items() if factor in baselines}

    def _conclude(self) -> None:
        if self._failures and self._failures == self._fits.sums.sums.count:
            raise RegressError(f"no group can be fitted; {self._first_failure}")
        if self._failures > MOST_GROUPS_NAMED:
            self._notes.append(f"{counted(self._failures - MOST_GROUPS_NAMED, 'more group')} cannot be fitted")
        self._notes.extend(self._remarks)

    def _constant_response(self, fit: LinearFit) -> str | None:
        if not fit.has_constant_response:
            return None
        remark = f"{fit.design.model.response.name} is constant"
        if "r" in self._statistics:
            return f"{remark}, so r is 1 by convention and r2 is undefined"
        return f"{remark}, so r2 is undefined" if "r2" in self._statistics else remark

    def _drift(self, fit: LinearFit) -> str | None:
        if reproduces(fit, self._digits):
            return None
        example = "I(t-1700000000)" if fit.design.model.has_formula else "-x '(t-1700000000)'"
        return (
            "rounded for printing, these coefficients do not reproduce the fit; "
            f"give more --digits, or shift the predictor toward 0, as in {example}"
        )


def reviewed(fits: Fits, notes: Notes) -> Mapping[Key, LinearFit]:
    """All the fits, by their groups' keys."""
    if (stacked := fits.stacked()) is not None:
        for _ in Review(fits, notes).tables([], columns_only=True):
            pass
        return stacked
    return {group.key: group.fit for group in Review(fits, notes).groups() if group.fit}


def misfit(fit: LinearFit) -> str | None:
    is_above_its_mean = fit.has_known_errors and fit.rss > fit.df > 0  # which spares most fits the work of the tail
    if not is_above_its_mean or (fit.chi2_p or 0) >= LEAST_LIKELY_CHI2:
        return None
    return "chi2_p is below 0.001: the points miss the fit by more than their bars allow, so its errors are too small"


def _negative_variance(fit: LinearFit) -> str | None:
    design, covariance = fit.design, fit.covariance
    if covariance.is_exact:
        return None
    kept = ((name, place) for name, place in zip(design.names, design.printed) if place in fit.solution.values)
    names = [name for name, place in kept if covariance.variance(place) is None]
    if not names:
        return None
    return f"gave no standard error for {listed(names)}, as clustering both ways gives a negative variance"


def _undetermined(fit: LinearFit) -> str | None:
    if len(fit.slopes) == len(fit.design.slopes):
        return None
    names = [name for name, value in zip(fit.design.names, fit.coefficients) if value is None]
    return f"gave NA for {listed(names)}, as the rows do not determine {'it' if len(names) == 1 else 'them'}"
