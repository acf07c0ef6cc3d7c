"""Several models side by side, in 80 columns. Those that do not fit go on in a further table."""

import textwrap
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from regress.core.errors import escaped
from regress.reports.comparison import Compared, Comparison
from regress.statistics import Value
from regress.writer.style import Style
from regress.writer.tables import WIDTH, room_beside, table

_LEAST_ROOM_FOR_NAMES = 20
_LONGEST_RESPONSE = 13  # in a column's heading; the list above the table has it whole


class Grid(NamedTuple):
    """A comparison's cells, as text."""

    titles: list[str]
    columns: list[list[str]]  # one for each model, with a cell for each title


def comparisons_text(comparisons: Iterable[Comparison], digits: int | None) -> Iterator[str]:
    gap = ""
    for comparison in comparisons:
        yield gap + comparison_text(comparison, digits)
        gap = "\n"


def comparison_text(comparison: Comparison, digits: int | None) -> str:
    lines = _wrapped(opening(comparison))
    titles, columns = grid(comparison, digits)
    while columns:
        count = len(columns)
        while count > 1 and room_beside(columns[:count]) < _LEAST_ROOM_FOR_NAMES:
            count -= 1
        lines += ["", *table(titles, columns[:count])]
        columns = columns[count:]
    lines += ["", *_wrapped(closing(comparison))]
    return "".join(line.rstrip() + "\n" for line in lines)


def opening(comparison: Comparison) -> list[str]:
    """The lines above the table, which say what each model is."""
    title = "Fits"
    if comparison.group:
        title += " where " + " and ".join(f"{name} = {text}" for name, text in comparison.group.items())
    if comparison.weights:
        title += f", with weights from {comparison.weights}"
    return [title, *(f"({number}) {each.label}" for number, each in enumerate(comparison.columns, 1))]


def grid(comparison: Comparison, digits: int | None) -> Grid:
    """Each estimate with its error below it; then the statistics, and the absorbed effects.

    Any cell but an error ends in a space, so that its last digit lines up with one that has a parenthesis after it.
    """
    models = comparison.columns
    terms = _in_order(model.by_term for model in models)
    terms.sort(key=lambda name: name == "intercept")
    kinds = _in_order(values for model in models for values in model.by_term.values())
    rows = [["", *(f"({number}) " for number, _ in enumerate(models, 1))]]
    rows.append(["", *(_response(model) + " " for model in models)])
    for name in terms:
        for kind in kinds:
            title = {"estimate": name, "se": ""}.get(kind, f"  {kind}")
            rows.append([title, *(_cell(model, name, kind, digits) for model in models)])
    rows += [[""] * (1 + len(models)), ["rows", *(f"{model.n} " for model in models)]]
    for title in _in_order(model.statistics for model in models):
        rows.append([title, *(_statistic(model.statistics.get(title), digits) for model in models)])
    for name in _in_order(model.absorbed for model in models):
        rows.append([f"{name} effects", *("yes " if name in model.absorbed else "no " for model in models)])
    titles, *columns = map(list, zip(*rows))
    return Grid(titles, columns)


def closing(comparison: Comparison) -> list[str]:
    """The lines below the table."""
    models = comparison.columns
    kinds = {number: model.errors for number, model in enumerate(models, 1) if model.errors}
    lines = []
    if len(set(kinds.values())) > 1:
        each_kind = "; ".join(f"({number}) {kind}" for number, kind in kinds.items())
        lines.append(f"Standard errors in parentheses: {each_kind}.")
    elif kinds:
        lines.append(f"Standard errors in parentheses: {next(iter(kinds.values()))}.")
    if baselines := _in_order(model.baselines for model in models):
        lines.append(f"Baselines: {', '.join(baselines)}.")
    lines += [f"The rows do not determine ({number})." for number, model in enumerate(models, 1) if not model.by_term]
    if comparison.rows_differ:
        lines.append("The models have different rows, so their R-squared and AIC cannot be compared.")
    elif len({model.response for model in models}) > 1:
        lines.append("The models have different responses, so their AIC cannot be compared.")
    return lines


def _in_order(lists: Iterable[Iterable[str]]) -> list[str]:
    """Each text once, where it first comes."""
    return list(dict.fromkeys(text for texts in lists for text in texts))


def _response(model: Compared) -> str:
    name = escaped(model.response)
    return name if len(name) <= _LONGEST_RESPONSE else name[: _LONGEST_RESPONSE - 3] + "..."


def _cell(model: Compared, term: str, kind: str, digits: int | None) -> str:
    values = model.by_term.get(term, {})
    if kind not in values or (kind != "estimate" and values["estimate"] is None):
        return ""
    if kind == "estimate":
        return _rounded(values[kind], model.digits, digits) + " "
    text = _rounded(values[kind], 4, digits)
    return f"({text})" if kind == "se" else text + " "


def _statistic(value: Value, digits: int | None) -> str:
    return _rounded(value, 4, digits) + " "


def _rounded(value: Value, usual: int, digits: int | None) -> str:
    """Unless `digits` were chosen, a number below ten million keeps all its whole digits and so needs no exponent."""
    if not digits and value is not None and -(10**7) < value < 10**7:
        usual = max(usual, len(f"{abs(float(value)):.0f}"))
    return Style(digits=digits or usual).number(value)


def _wrapped(lines: Sequence[str]) -> list[str]:
    return [piece for line in lines for piece in textwrap.wrap(escaped(line), WIDTH, subsequent_indent="    ")]
