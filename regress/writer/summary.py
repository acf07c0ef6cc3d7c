"""A fit for people to read, in 80 columns."""

import textwrap
import unicodedata
from collections.abc import Sequence

from regress.core.errors import counted, escaped, listed
from regress.result import Result
from regress.statistics import Value
from regress.statistics.fits import GroupFit
from regress.statistics.linear_fit import LinearFit, names_of
from regress.statistics.rounding import enough_digits
from regress.writer.lines import variations
from regress.writer.objects import statistics_shown
from regress.writer.style import Style

_WIDTH = 80
_MARGIN = 20
_TITLES = {"rss": "residual squares", "aic": "AIC", "bic": "BIC"}


def summary(result: Result, group: GroupFit) -> str:
    model, fit = result.model, group.fit
    title = f"Fit of {model.response.name}"
    if model.keys:
        title += " where " + " and ".join(
            f"{model.schema.name(column)} = {text}" for column, text in zip(model.keys, group.key)
        )
    if model.weights:
        title += f", weighted by {model.weights.name}"
    if model.sigma:
        title += f", with error bars {model.sigma.name}"
    rows = counted(group.n, "row") + (f" used, {group.dropped} left out" if group.dropped else "")
    lines = textwrap.wrap(escaped(f"{title}: {rows}{'' if fit else ', which do not determine it'}"), _WIDTH)
    if fit:
        lines += ["", *_terms(result, fit), ""]
        for name, text in [*_statistics(result, fit), *_facts(result, fit)]:
            lines += textwrap.wrap(
                escaped(text),
                _WIDTH,
                initial_indent=f"{escaped(name):{_MARGIN - 1}} ",
                subsequent_indent=" " * _MARGIN,
                break_long_words=False,
            )
        lines += ["", *_anova(result, group)] if result.options.anova else []
    return "\n".join(line.rstrip() for line in lines) + "\n"


def _terms(result: Result, fit: LinearFit) -> list[str]:
    digits, level = result.options.digits, result.options.confidence
    estimates, precise = fit.estimates(level), Style(digits=digits or enough_digits(fit, 6))
    percent = Style().in_full(100 * level.numerator, level.denominator)
    for shown in [digits] if digits else (6, 4, 3):  # fewer, if that keeps it within the width
        usual, brief = Style(digits=shown), Style(digits=digits or min(shown, 4))
        lows, highs = zip(*((usual.number(each.ci_low), usual.number(each.ci_high)) for each in estimates))
        columns = [
            ["estimate", *(precise.number(each.estimate) for each in estimates)],
            ["std. error", *(usual.number(each.std_error) for each in estimates)],
            ["z" if fit.has_known_errors else "t", *(brief.number(each.t) for each in estimates)],
            ["p", *(_p(each.p, digits) for each in estimates)],
            [f"{percent}% interval", *map(" to ".join, zip(_aligned(lows), _aligned(highs)))],
        ]
        if "vif" in result.options.stats:
            columns.append(["VIF", *map(brief.number, fit.vif), *[""] * result.design.has_intercept])
        if _room(columns) >= len("intercept"):
            break
    return _table(["term", *result.design.names], columns)


def _anova(result: Result, group: GroupFit) -> list[str]:
    digits, (names, lines) = result.options.digits, zip(*variations(result, group))
    show = Style(digits=digits or 6).number
    rows = [
        [*map(show, each[:3]), *([show(each.f), _p(each.p, digits)] if each.f is not None else ["", ""])]
        for each in lines
    ]
    return _table(["added in turn", *names], [*zip(["d.f.", "sum of sq.", "mean sq.", "F", "p"], *rows)])


def _room(columns: Sequence[Sequence[str]]) -> int:
    return _WIDTH - sum(max(map(len, column)) + 2 for column in columns)


def _table(names: list[str], columns: Sequence[Sequence[str]]) -> list[str]:
    """A name too long for the room that the numbers leave has lines of its own."""
    names, room = [*map(escaped, names)], _room(columns)
    margin = max(length for length in (4, *map(_length, names)) if length <= max(4, room if room >= 0 else _MARGIN))
    lines = []
    for name, *texts in zip(names, *map(_aligned, columns)):
        if _length(name) > margin:
            lines += textwrap.wrap(name, _WIDTH * len(name) // _length(name))
            name = ""
        lines.append("  ".join([name + " " * (margin - _length(name)), *texts]))
    return lines


def _statistics(result: Result, fit: LinearFit) -> list[tuple[str, str]]:
    options, model = result.options, result.model
    show, freedom = Style(digits=options.digits or 6).number, f"{counted(fit.df, 'degree')} of freedom"
    lines = []
    if fit.has_known_errors:
        lines.append(("chi-squared", f"{show(fit.rss)} on {freedom}, p {_p(fit.chi2_p, options.digits, '= ')}"))
        lines.append(("chi-squared / d.f.", show(fit.rss / fit.df if fit.df else None)))
    if not fit.has_known_errors or "sigma" in options.stats:
        lines.append(("residual std. dev.", f"{show(fit.sigma)} on {freedom}"))
    within = f", within {show(fit.within_r2)}" if model.absorbed else ""
    lines.append(
        ("R-squared", f"{show(fit.r2)}{'' if model.intercept else ' about zero'}, adjusted {show(fit.adj_r2)}{within}")
    )
    if (len(result.design.slopes) == 1 and not model.absorbed) or "r" in options.stats:
        lines.append(("r", show(fit.r)))
    if fit.f is not None and fit.covariance:
        freedom = f"{len(fit.slopes)} and {fit.covariance.df or 'infinite'} d.f."
        lines.append(
            (
                "F" if fit.covariance.is_exact else "Wald F",
                f"{show(fit.f)} on {freedom}, p {_p(fit.f_p, options.digits, '= ')}",
            )
        )
    lines += [(_TITLES[name], show(fit.statistic(name)[0])) for name in statistics_shown(result) if name in _TITLES]
    lines += zip(names_of("cov", result.design), map(show, fit.cov)) if "cov" in options.stats else ()
    return lines


def _facts(result: Result, fit: LinearFit) -> list[tuple[str, str]]:
    design, lines = result.design, [("standard errors", fit.covariance.kind)] if fit.covariance else []
    if fit.baselines:
        lines.append(
            (
                "baselines",
                ", ".join(dict.fromkeys(f"{factor.name}={level}" for factor, level in fit.baselines.items())),
            )
        )
    if fit.effects:
        counts = {
            column: len(design.levels[column]) if column != design.largest else fit.effects.count
            for column in design.model.absorbed
        }
        lines.append(
            (
                "absorbed",
                listed([f"{design.model.schema.name(i)} ({counted(count, 'level')})" for i, count in counts.items()]),
            )
        )
    return lines


def _p(value: Value, digits: int | None, equals: str = "") -> str:
    if value is not None and value < 1e-300:
        return "< 1e-300"
    return equals + Style(digits=digits or 3).number(value)


def _aligned(texts: Sequence[str]) -> list[str]:
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]


def _length(text: str) -> int:
    """In a terminal's columns."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
