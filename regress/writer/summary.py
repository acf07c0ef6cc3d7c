"""A fit for people to read, in 80 columns."""

import textwrap
import unicodedata
from fractions import Fraction

from regress.core.audit import Key
from regress.core.errors import counted, escaped
from regress.statistics import Value
from regress.statistics.inference import Inference
from regress.statistics.rounding import readable
from regress.terms.model import Model
from regress.writer.style import Style

_WIDTH = 80
_NAME_WIDTH = 28


def summary(
    model: Model, key: Key, result: Inference | None, counts: tuple[int, int], level: Fraction, digits: int | None
) -> str:
    """`counts` is the rows used and the rows left out."""
    title = f"Fit of {model.response.name}"
    if model.keys:
        title += " where " + " and ".join(
            f"{model.layout.name(column)} = {text}" for column, text in zip(model.keys, key)
        )
    if model.weights:
        title += f", weighted by {model.weights.name}"
    if model.sigma:
        title += f", with error bars {model.sigma.name}"
    rows = counted(counts[0], "row") + (f" used, {counts[1]} left out" if counts[1] else "")
    lines = textwrap.wrap(escaped(f"{title}: {rows}{'' if result else ', which do not determine it'}"), _WIDTH)
    if result:
        lines += ["", *_terms(model, result, level, digits), *_statistics(result, digits)]
    return "\n".join(line.rstrip() for line in lines) + "\n"


def _terms(model: Model, result: Inference, level: Fraction, digits: int | None) -> list[str]:
    estimates = result.estimates(level)
    precise = Style(digits=digits) if digits else readable(result, 6)
    usual, brief = Style(digits=digits or 6), Style(digits=digits or 4)
    percent = Style().in_full(100 * level.numerator, level.denominator)
    columns = [
        ["estimate", *(precise.number(each.estimate) for each in estimates)],
        ["std. error", *(usual.number(each.std_error) for each in estimates)],
        ["z" if result.known else "t", *(brief.number(each.t) for each in estimates)],
        ["p", *(_p(each.p, digits) for each in estimates)],
    ]
    lows, highs = zip(*((usual.number(each.ci_low), usual.number(each.ci_high)) for each in estimates))
    columns.append([f"{percent}% interval", *map(" to ".join, zip(_aligned(lows), _aligned(highs)))])
    return _table(["term", *map(escaped, model.names)], [_aligned(column) for column in columns])


def _table(names: list[str], columns: list[list[str]]) -> list[str]:
    """Columns that do not fit go on in a table below, and a long name has lines of its own."""
    margin = max(length for length in map(_length, names) if length <= _NAME_WIDTH)
    lines = []
    while columns:
        count = 1
        while count < len(columns) and margin + sum(len(column[0]) + 2 for column in columns[: count + 1]) <= _WIDTH:
            count += 1
        for name, *texts in zip(names, *columns[:count]):
            if _length(name) > margin:
                lines += textwrap.wrap(name, _WIDTH * len(name) // _length(name))
                name = ""
            lines.append("  ".join([name + " " * (margin - _length(name)), *texts]))
        lines.append("")
        columns = columns[count:]
    return lines


def _statistics(result: Inference, digits: int | None) -> list[str]:
    show = Style(digits=digits or 6).number
    freedom = f"{counted(result.df, 'degree')} of freedom"
    lines = [
        ("residual std. dev.", f"{show(result.sigma)} on {freedom}"),
        (
            "R-squared",
            f"{show(result.r2)}{'' if result.fit.intercept else ' about zero'}, adjusted {show(result.adj_r2)}",
        ),
        ("r", show(result.r)),
    ]
    if result.f is not None:
        above = len(result.fit.terms) - result.fit.intercept
        lines.append(("F", f"{show(result.f)} on {above} and {result.df} d.f., p {_p(result.f_p, digits, '= ')}"))
    if result.known:
        lines.append(("chi-squared", f"{show(result.chi2)} on {freedom}"))
    return [f"{name:20}{text}" for name, text in lines]


def _p(value: Value, digits: int | None, equals: str = "") -> str:
    if value is not None and value < 1e-300:
        return "< 1e-300"
    return equals + Style(digits=digits or 3).number(value)


def _aligned(texts: "list[str] | tuple[str, ...]") -> list[str]:
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]


def _length(text: str) -> int:
    """In a terminal's columns."""
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
