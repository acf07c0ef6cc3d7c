"""A fit as a JSON object."""

import functools
import json
import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

from regress.core.text import encode
from regress.result import Result
from regress.statistics.fits import GroupFit, Stack
from regress.statistics.linear_fit import OF_EACH_TERM, Estimate
from regress.writer.lines import variations
from regress.writer.style import Style


def statistics_shown(result: Result) -> list[str]:
    """Of the whole fit, after n."""
    model = result.model
    usual = [
        "df",
        "r",
        "r2",
        "adj_r2",
        *["within_r2"] * bool(model.absorbed),
        "sigma",
        "f",
        "f_p",
        *["chi2", "chi2_p"] * bool(model.sigma),
    ]
    return [name for name in dict.fromkeys([*usual, *result.options.stats]) if name not in ("n", *OF_EACH_TERM)]


def json_lines(result: Result) -> Iterator[str]:
    options, shown, count = result.options, statistics_shown(result), len(result.design.names)
    wanted = ["se", "t", "p", "n", *shown]
    is_usual = not options.anova and set(options.stats) <= set(wanted)
    for each in result.fits.in_stacks(wanted, each_failure=True) if is_usual else result.fits:
        if not isinstance(each, Stack):
            yield json_line(result, each)
            continue
        from regress.statistics.tails import t_quantile

        for row, (key, *values) in enumerate(zip(zip(*each.keys), *(column.tolist() for column in each.columns))):
            if row in each.others:
                yield json_line(result, each.others[row])
                continue
            n, *statistics = values[4 * count :]
            reach = t_quantile(options.confidence, int(n) - count)
            estimates = [
                Estimate(*values[k : 4 * count : count]).bounded(values[count + k], reach) for k in range(count)
            ]
            fields = _fields(result, GroupFit(key, None, int(n), result.totals.dropped[key]), estimates)
            yield _text(fields | dict(zip(shown, statistics)), Style()) + "\n"


def _fields(result: Result, group: GroupFit, estimates: list[Estimate]) -> dict[str, Any]:
    model = result.model
    terms = [{"name": name, **each._asdict()} for name, each in zip(result.design.names, estimates)]
    keys = {"group": dict(zip(map(model.schema.name, model.keys), group.key))} if model.keys else {}
    return {**keys, "response": model.response.name, "terms": terms, "n": group.n, "dropped": group.dropped}


def json_line(result: Result, group: GroupFit) -> str:
    options, names, fit = result.options, result.design.names, group.fit
    fields = _fields(result, group, fit.estimates(options.confidence) if fit else [Estimate(None)] * len(names))
    terms = fields["terms"]
    for term, value in zip(terms, [*(fit.vif if fit else ()), *[None] * len(terms)]) if "vif" in options.stats else ():
        term["vif"] = value
    fields |= {name: fit and fit.statistic(name)[0] for name in statistics_shown(result)}
    if "cov" in options.stats:
        values = iter(fit.cov if fit else ())
        fields["cov"] = fit and [list(islice(values, length + 1)) for length in range(len(names))]
    if options.robust or options.cluster:
        fields["errors"] = fit and fit.covariance and fit.covariance.kind
    if fit and fit.baselines:
        fields["baselines"] = {factor.name: level for factor, level in fit.baselines.items()}
    if options.anova:
        fields["anova"] = [{"name": name, **each._asdict()} for name, each in variations(result, group)]
    return _text(fields, Style(digits=options.digits)) + "\n"


def _text(value: Any, style: Style) -> str:
    """Not json.dumps, which would round each number to a double, and write undecodable bytes as invalid Unicode."""
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_string(name)}: {_text(each, style)}" for name, each in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([_text(each, style) for each in value]) + "]"
    if isinstance(value, str):
        return _string(value)
    return "null" if value is None or (isinstance(value, float) and not math.isfinite(value)) else style.number(value)


@functools.lru_cache(1 << 12)
def _string(text: str) -> str:
    return json.dumps(encode(text).decode(errors="backslashreplace"))
