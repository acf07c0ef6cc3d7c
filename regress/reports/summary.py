"""--summary: all that a person usually wants to know of each fit."""

from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import Data
from regress.core.notes import Notes
from regress.core.shelf import Shelf, in_blocks
from regress.options import Options
from regress.reports.estimates import Estimate, ReportWithTests, estimates_of, statistics_shown, tester_of
from regress.reports.outputs import FitSummaries
from regress.solver.solution import Accuracy
from regress.statistics import Value
from regress.statistics.anova import Variation, anova
from regress.statistics.baselines import baselines_of
from regress.statistics.catalogue import STATISTICS, names_of, values_of
from regress.statistics.fits import Fits, GroupFit
from regress.statistics.linear_fit import LinearFit
from regress.statistics.review import Review
from regress.statistics.rounding import enough_digits
from regress.terms.design import Design
from regress.terms.model import Model

if TYPE_CHECKING:
    from regress.statistics.wald import Tester, TestResult

_USUAL_DIGITS = 6
_WOVEN_IN = {"df", "r", "r2", "adj_r2", "within_r2", "sigma", "f", "f_p", "chi2", "chi2_p"}  # the usual lines have them


class FTest(NamedTuple):
    """Of all the slopes together."""

    f: Value
    slopes: int
    df: int | None
    p: Value
    is_wald: bool


class Findings(NamedTuple):
    """Of a fit that the rows determine."""

    estimates: list[Estimate]
    level: Fraction
    estimate_digits: int  # enough to reproduce the fit
    has_known_errors: bool
    has_intercept: bool  # or else r2 is about zero
    vif: list[Value] | None
    df: int
    statistics: dict[str, Value]  # those of the usual ones that are to be shown, by name
    f_test: FTest | None
    further: list[tuple[str, Value]]  # the others that were asked for, by title
    errors: str | None
    baselines: list[str]
    absorbed: dict[str, int]  # how many levels each column has
    anova: list[Variation] | None
    tests: "list[TestResult] | None" = None


class Summary(NamedTuple):
    response: str
    group: dict[str, str]
    weights: str | None
    error_bars: str | None
    n: int
    dropped: int
    findings: Findings | None


class Summaries(ReportWithTests):
    flag = "--summary"
    takes = frozenset({"--stats", "--anova", "--test", "--level", "--digits", "--plot"})
    accuracy = Accuracy.STATISTICS

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> FitSummaries:
        options = self.options
        tester = tester_of(options, fits.design, notes)
        groups = Review(fits, notes).groups(["r", "r2"] if _shows_r(options, fits.design) else ["r2"])
        summaries = (summary_of(options, fits.model, group, tester) for group in groups)
        return FitSummaries(Shelf(in_blocks(summaries)))


def summary_of(options: Options, model: Model, group: GroupFit, tester: "Tester | None" = None) -> Summary:
    """A `tester` that serves every group spares reading the hypotheses for each."""
    findings = None
    if group.fit:
        tester = tester or tester_of(options, group.fit.design)
        findings = _findings(options, group.fit, tester.results(group) if tester else None)
    return Summary(
        response=model.response.name,
        group=dict(zip(map(model.name_of, model.keys), group.key)),
        weights=model.weights.name if model.weights else None,
        error_bars=model.sigma.name if model.sigma else None,
        n=group.n,
        dropped=group.dropped,
        findings=findings,
    )


def _findings(options: Options, fit: LinearFit, tests: "list[TestResult] | None") -> Findings:
    """All that is shown below the title."""
    design, covariance = fit.design, fit.covariance
    f_test = FTest(fit.f, len(fit.slopes), covariance.df, fit.f_p, is_wald=not covariance.is_exact)
    return Findings(
        estimates=estimates_of(design.names, fit.coefficients, fit.se, fit.t, fit.p, covariance.df, options.confidence),
        level=options.confidence,
        estimate_digits=options.digits or enough_digits(fit, _USUAL_DIGITS),
        has_known_errors=fit.has_known_errors,
        has_intercept=design.model.intercept,
        vif=fit.vif if "vif" in options.statistics else None,
        df=fit.df,
        statistics=_usual_statistics(options, fit),
        f_test=None if fit.f is None else f_test,
        further=_further_statistics(options, fit),
        errors=covariance.description,
        baselines=list(dict.fromkeys(f"{factor.name}={level}" for factor, level in baselines_of(fit).items())),
        absorbed=_levels_absorbed(fit),
        anova=anova(design, fit) if options.anova else None,
        tests=tests,
    )


def _usual_statistics(options: Options, fit: LinearFit) -> dict[str, Value]:
    model = fit.design.model
    shown: dict[str, Value] = {"r2": fit.r2, "adj_r2": fit.adj_r2}
    if fit.has_known_errors:
        shown |= {"chi2": fit.rss, "chi2_p": fit.chi2_p, "reduced_chi2": fit.rss / fit.df if fit.df else None}
    if not fit.has_known_errors or "sigma" in options.statistics:
        shown["sigma"] = fit.sigma
    if model.absorbed:
        shown["within_r2"] = fit.within_r2
    if _shows_r(options, fit.design):
        shown["r"] = fit.r
    return shown


def _shows_r(options: Options, design: Design) -> bool:
    is_line = len(design.slopes) == 1 and not design.model.absorbed
    return is_line or "r" in options.statistics


def _further_statistics(options: Options, fit: LinearFit) -> list[tuple[str, Value]]:
    names = [name for name in statistics_shown(options, fit.design.model) if name not in _WOVEN_IN]
    further = [(STATISTICS[name].title, value) for name, value in zip(names, values_of(names, fit))]
    if "cov" in options.statistics:
        further += zip(names_of(["cov"], fit.design), fit.cov)
    return further


def _levels_absorbed(fit: LinearFit) -> dict[str, int]:
    design = fit.design
    if not fit.effects:
        return {}
    counts = {column: len(levels) for column, levels in design.levels.items()} | {fit.effects.column: fit.effects.count}
    return {design.model.name_of(column): counts[column] for column in design.model.absorbed}
