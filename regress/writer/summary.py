"""A fit for people to read, in 80 columns."""

import textwrap
from collections.abc import Iterator, Sequence

from regress.core.errors import counted, escaped, listed
from regress.reports.outputs import FitSummaries
from regress.reports.summary import Findings, Summary
from regress.statistics import Value
from regress.statistics.anova import Variation
from regress.writer.style import Style
from regress.writer.tables import WIDTH, right_aligned, room_beside, table

_MARGIN = 20  # for the titles of the statistics
_SMALLEST_P = 1e-300


def summaries_text(summaries: FitSummaries, digits: int | None) -> Iterator[str]:
    gap = ""
    for block in summaries.blocks:
        for summary in block:
            yield gap + summary_text(summary, digits)
            gap = "\n"


def summary_text(summary: Summary, digits: int | None) -> str:
    lines = textwrap.wrap(escaped(_title(summary)), WIDTH)
    if findings := summary.findings:
        lines += ["", *_estimates(findings, digits), ""]
        for title, text in [*_statistics(findings, digits), *_facts(findings)]:
            first, rest = f"{escaped(title):{_MARGIN - 1}} ", " " * _MARGIN
            lines += textwrap.wrap(
                escaped(text), WIDTH, initial_indent=first, subsequent_indent=rest, break_long_words=False
            )
        if findings.anova:
            lines += ["", *_anova(findings.anova, digits)]
    return "".join(line.rstrip() + "\n" for line in lines)


def _title(summary: Summary) -> str:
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


def _estimates(findings: Findings, digits: int | None) -> list[str]:
    """With fewer digits than usual, if that keeps the table within the width."""
    for shown in [digits] if digits else (6, 4, 3):
        columns = _estimate_columns(findings, shown, digits)
        if room_beside(columns) >= len("intercept"):
            break
    return table(["term", *(each.name for each in findings.estimates)], columns)


def _estimate_columns(findings: Findings, shown: int, digits: int | None) -> list[list[str]]:
    """Errors and bounds have `shown` digits. `digits` is what the user chose, if anything."""
    estimates = findings.estimates
    precise = Style(digits=findings.estimate_digits).number
    usual = Style(digits=shown).number
    brief = Style(digits=digits or min(shown, 4)).number
    lows = right_aligned([usual(each.ci_low) for each in estimates])
    highs = right_aligned([usual(each.ci_high) for each in estimates])
    percent = Style().in_full(100 * findings.level.numerator, findings.level.denominator)
    columns = [
        ["estimate", *(precise(each.estimate) for each in estimates)],
        ["std. error", *(usual(each.std_error) for each in estimates)],
        ["z" if findings.has_known_errors else "t", *(brief(each.t) for each in estimates)],
        ["p", *(_p(each.p, digits) for each in estimates)],
        [f"{percent}% interval", *map(" to ".join, zip(lows, highs))],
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


def _anova(lines: Sequence[Variation], digits: int | None) -> list[str]:
    show = Style(digits=digits or 6).number
    rows = [["d.f.", "sum of sq.", "mean sq.", "F", "p"]]
    for line in lines:
        test = ["", ""] if line.f is None else [show(line.f), _p(line.p, digits)]
        rows.append([show(line.df), show(line.sum_sq), show(line.mean_sq), *test])
    return table(["added in turn", *(line.name for line in lines)], [*zip(*rows)])


def _p(value: Value, digits: int | None, equals: str = "") -> str:
    if value is not None and value < _SMALLEST_P:
        return f"< {_SMALLEST_P}"
    return equals + Style(digits=digits or 3).number(value)
