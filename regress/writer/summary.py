"""A fit for people to read, in 80 columns."""

import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from regress.core.errors import counted, escaped, listed
from regress.reports.outputs import FitSummaries
from regress.reports.summary import Findings, Summary
from regress.statistics import Value
from regress.statistics.anova import Variation
from regress.writer.style import Style
from regress.writer.tables import GAP, WIDTH, printed_width, right_aligned, room_beside, table

if TYPE_CHECKING:
    from regress.statistics.wald import TestResult

_MARGIN = 20  # for the titles of the statistics
_LONGEST_NAME = 24  # for which digits are given up, so that it stays beside its numbers
_SMALLEST_P = 1e-300

_Columns = Sequence[Sequence[str]]


class _Density(NamedTuple):
    """How closely a table is set. The coefficients themselves always keep their digits."""

    digits: int
    ratio_digits: int  # of t and VIF
    p_digits: int
    is_tight: bool = False

    @property
    def gap(self) -> int:
        return 1 if self.is_tight else GAP

    @property
    def error_heading(self) -> str:
        return "s.e." if self.is_tight else "std. error"


class _Table(NamedTuple):
    """A table that is yet to be set at some density."""

    names: list[str]  # of its rows, after a heading
    columns: Callable[[_Density], _Columns]


_DENSITIES = [_Density(6, 4, 3), _Density(4, 4, 3), _Density(3, 3, 3), _Density(3, 3, 3, True), _Density(2, 2, 1, True)]


def summaries_text(summaries: FitSummaries, digits: int | None) -> Iterator[str]:
    gap = ""
    for block in summaries.blocks:
        for summary in block:
            yield gap + summary_text(summary, digits)
            gap = "\n"


def summary_text(summary: Summary, digits: int | None) -> str:
    lines = textwrap.wrap(escaped(title_of(summary)), WIDTH)
    if findings := summary.findings:
        estimates, *further = _tables(findings)
        lines += ["", *_fitted(estimates, digits), ""]
        for title, text in lines_below(findings, digits):
            first, rest = f"{escaped(title):{_MARGIN - 1}} ", " " * _MARGIN
            lines += textwrap.wrap(
                escaped(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False
            )
        for unset in further:
            lines += ["", *_fitted(unset, digits)]
    return "".join(line.rstrip() + "\n" for line in lines)


def title_of(summary: Summary) -> str:
    title = f"Fit of {summary.response}"
    if summary.group:
        title += " where " + " and ".join(f"{name} = {text}" for name, text in summary.group.items())
    if summary.weights:
        title += f", weighted by {summary.weights}"
    if summary.error_bars:
        title += f", with error bars {summary.error_bars}"
    title += f": {counted(summary.n, 'row')}"
    if summary.dropped:
        title += f" used, {summary.dropped} left out"
    return title if summary.findings else f"{title}, which do not determine it"


def tables_of(findings: Findings, digits: int | None) -> list[list[tuple[str, ...]]]:
    """The rows of each table, for a page that has no limit to its width."""
    return [list(zip(names, *columns(_densities(digits)[0]))) for names, columns in _tables(findings)]


def lines_below(findings: Findings, digits: int | None) -> list[tuple[str, str]]:
    """The title and the text of each line that follows the estimates."""
    return [*_statistics(findings, digits), *_facts(findings)]


def _tables(findings: Findings) -> Iterator[_Table]:
    """The estimates, and then any analysis of variance and any tests."""
    yield _Table(["term", *(each.name for each in findings.estimates)], partial(_estimate_columns, findings))
    if lines := findings.anova:
        yield _Table(["added in turn", *(line.name for line in lines)], partial(_anova_columns, lines))
    if results := findings.tests:
        yield _Table(["test", *(result.name for result in results)], partial(_test_columns, results))


def _densities(digits: int | None) -> list[_Density]:
    """From the roomiest down."""
    return [_Density(digits, digits, digits), _Density(digits, digits, digits, True)] if digits else _DENSITIES


def _fitted(unset: _Table, digits: int | None) -> list[str]:
    """At the first density that leaves room for the names beside the numbers; failing that, for the shorter names."""
    names, columns, densities = unset.names, cache(unset.columns), _densities(digits)
    widths = {printed_width(escaped(name)) for name in names}
    for wanted in sorted((width for width in widths if width <= _LONGEST_NAME), reverse=True):
        for density in densities:
            if room_beside(columns(density), density.gap) >= wanted:
                return table(names, columns(density), density.gap)
    return table(names, columns(densities[0]))


def _estimate_columns(findings: Findings, density: _Density) -> _Columns:
    """Return the texts of the table of coefficients, by column. Each column starts with its heading."""
    estimates = findings.estimates
    precise = Style(digits=findings.estimate_digits).number
    usual = Style(digits=density.digits).number
    brief = Style(digits=density.ratio_digits).number
    lows = right_aligned([usual(estimate.ci_low) for estimate in estimates])
    highs = right_aligned([usual(estimate.ci_high) for estimate in estimates])
    percent = Style().in_full(100 * findings.level.numerator, findings.level.denominator)
    between = ", " if density.is_tight else " to "
    columns = [
        ["estimate", *(precise(estimate.estimate) for estimate in estimates)],
        [density.error_heading, *(usual(estimate.std_error) for estimate in estimates)],
        ["z" if findings.has_known_errors else "t", *(brief(estimate.t) for estimate in estimates)],
        ["p", *(_p(estimate.p, density.p_digits) for estimate in estimates)],
        [f"{percent}% interval", *map(between.join, zip(lows, highs))],
    ]
    if findings.vif is not None:
        for_intercept = [""] * (len(estimates) - len(findings.vif))
        columns.append(["VIF", *map(brief, findings.vif), *for_intercept])
    return columns


def _statistics(findings: Findings, digits: int | None) -> Iterator[tuple[str, str]]:
    """Each line's title and text."""
    show, values = Style(digits=digits or 6).number, findings.statistics
    freedom = f"{counted(findings.df, 'degree')} of freedom"
    if "chi2" in values:
        yield "chi-squared", f"{show(values['chi2'])} on {freedom}, p {_p(values['chi2_p'], digits, '= ')}"
        yield "chi-squared / d.f.", show(values["reduced_chi2"])
    if "sigma" in values:
        yield "residual std. dev.", f"{show(values['sigma'])} on {freedom}"
    about = "" if findings.has_intercept else " about zero"
    within = f", within {show(values['within_r2'])}" if "within_r2" in values else ""
    yield "R-squared", f"{show(values['r2'])}{about}, adjusted {show(values['adj_r2'])}{within}"
    if "r" in values:
        yield "r", show(values["r"])
    if test := findings.f_test:
        freedom = f"{test.slopes} and {test.df or 'infinite'} d.f."
        yield "Wald F" if test.is_wald else "F", f"{show(test.f)} on {freedom}, p {_p(test.p, digits, '= ')}"
    for title, value in findings.further:
        yield title, show(value)


def _facts(findings: Findings) -> Iterator[tuple[str, str]]:
    if findings.errors:
        yield "standard errors", findings.errors
    if findings.baselines:
        yield "baselines", ", ".join(findings.baselines)
    if findings.absorbed:
        yield "absorbed", listed([f"{name} ({counted(count, 'level')})" for name, count in findings.absorbed.items()])


def _anova_columns(lines: Sequence[Variation], density: _Density) -> _Columns:
    show = Style(digits=density.digits).number
    rows = [["d.f.", "sum of sq.", "mean sq.", "F", "p"]]
    for line in lines:
        test = ["", ""] if line.f is None else [show(line.f), _p(line.p, density.p_digits)]
        rows.append([show(line.df), show(line.sum_sq), show(line.mean_sq), *test])
    return [*zip(*rows)]


def _test_columns(results: "Sequence[TestResult]", density: _Density) -> _Columns:
    """Joint tests have no estimates, so if all are joint those columns are left out."""
    show = Style(digits=density.digits).number
    rows = [["estimate", density.error_heading, "d.f.", "F", "p"]]
    for result in results:
        estimate = ["", ""] if result.estimate is None else [show(result.estimate), show(result.std_error)]
        rows.append([*estimate, show(result.df), show(result.f), _p(result.p, density.p_digits)])
    columns = [*zip(*rows)]
    return columns if any(result.estimate is not None for result in results) else columns[2:]


def _p(value: Value, digits: int | None, equals: str = "") -> str:
    if value is not None and value < _SMALLEST_P:
        return f"< {_SMALLEST_P}"
    return equals + Style(digits=digits or 3).number(value)
