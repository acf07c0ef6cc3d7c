"""A line for each fit: its coefficients and statistics, or a JSON object."""

import math
from fractions import Fraction

from regress.core.audit import Key
from regress.statistics import Value
from regress.statistics.inference import STATISTICS, Estimate, Inference
from regress.terms.model import Model
from regress.writer.style import Style


def names_line(model: Model, statistics: tuple[str, ...], style: Style) -> str:
    names = [*map(model.layout.name, model.keys), *model.names]
    for name in statistics:
        names += [f"se({term})" for term in model.names] if name == "se" else [name]
    return style.line(names)


def numbers_line(model: Model, key: Key, result: Inference | None, statistics: tuple[str, ...], style: Style) -> str:
    if result is None:
        return style.line(
            key, [None] * (len(model.names) * (1 + statistics.count("se")) + sum(name != "se" for name in statistics))
        )
    values: list[Value] = [*result.fit.coefficients]
    for name in statistics:
        values += result.se if name == "se" else [getattr(result, name)]
    return style.line(key, values)


def json_line(
    model: Model, key: Key, result: Inference | None, counts: tuple[int, int], level: Fraction, digits: int | None
) -> str:
    """`counts` is the rows used and the rows left out."""
    import json

    def pairs(fields: dict[str, Value]) -> str:
        # Not json.dumps, which would round each number to a double.
        texts = (
            "null" if v is None or v in (math.inf, -math.inf) else Style(digits=digits).number(v)
            for v in fields.values()
        )
        return ", ".join(f'"{name}": {text}' for name, text in zip(fields, texts))

    estimates = result.estimates(level) if result else [Estimate(None)] * len(model.names)
    terms = ", ".join(
        f'{{"name": {json.dumps(name)}, {pairs(each._asdict())}}}' for name, each in zip(model.names, estimates)
    )
    rest = {name: getattr(result, name) if result else None for name in STATISTICS[1:] if name != "chi2" or model.sigma}
    group = f'"group": {json.dumps(dict(zip(map(model.layout.name, model.keys), key)))}, ' if model.keys else ""
    statistics = pairs({"n": counts[0], "dropped": counts[1], **rest})
    return f'{{{group}"response": {json.dumps(model.response.name)}, "terms": [{terms}], {statistics}}}\n'
