"""A fit as a JSON object."""

import functools
import json
import math
from itertools import islice
from typing import Any

from regress.core.text import encode
from regress.result import Result
from regress.statistics.fits import GroupFit
from regress.statistics.inference import OF_EACH_TERM, Estimate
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


def json_line(result: Result, group: GroupFit) -> str:
    options, model, names, fit = result.options, result.model, result.design.names, group.fit
    estimates = fit.estimates(options.confidence) if fit else [Estimate(None)] * len(names)
    terms = [{"name": name, **each._asdict()} for name, each in zip(names, estimates)]
    for term, value in zip(terms, [*(fit.vif if fit else ()), *[None] * len(terms)]) if "vif" in options.stats else ():
        term["vif"] = value
    fields: dict[str, object] = (
        {"group": dict(zip(map(model.schema.name, model.keys), group.key))} if model.keys else {}
    )
    fields |= {"response": model.response.name, "terms": terms, "n": group.n, "dropped": group.dropped}
    fields |= {name: fit and fit.statistic(name)[0] for name in statistics_shown(result)}
    if "cov" in options.stats:
        values = iter(fit.cov if fit else ())
        fields["cov"] = fit and [list(islice(values, length + 1)) for length in range(len(names))]
    if options.robust or options.cluster:
        fields["errors"] = fit and fit.covariance and fit.covariance.kind
    if result.design.baselines:
        fields["baselines"] = {factor.name: level for factor, level in result.design.baselines.items()}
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
