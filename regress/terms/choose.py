"""From the model options and a table's layout to a model."""

import re
from typing import NamedTuple

from regress.core import limits
from regress.core.errors import RegressError, UsageError, listed, quoted
from regress.reader.layout import Layout
from regress.terms.expression import cell, power
from regress.terms.model import Model, Term, inputs_of


class Request(NamedTuple):
    response: str | None = None
    predictors: tuple[str, ...] = ()
    poly: int = 1
    intercept: bool = True
    weights: str | None = None
    sigma: str | None = None
    keys: tuple[str, ...] = ()
    strict: bool = False


def choose(request: Request, layout: Layout) -> tuple[Model, list[str]]:
    """The model, and notes on the columns that it leaves out."""
    keys = [term for text in request.keys for term in _terms(text, layout)]
    if odd := [term.name for term in keys if term.node.op != "cell"]:
        raise UsageError(f"-g takes columns, not an expression such as {quoted(odd[0])}")
    weights, sigma = _one(request.weights, layout, "-w"), _one(request.sigma, layout, "--sigma")
    spread = weights or sigma
    if spread and spread.node.op != "cell" and not (request.predictors and request.response):
        raise UsageError(f"with the expression {quoted(spread.name)} as weights or error bars, give both -x and -y")
    predictors = [term for text in request.predictors for term in _terms(text, layout, as_predictors=True)]
    taken = _columns([*keys, spread])
    response = _one(request.response, layout, "-y") or _default_response(layout, taken, _columns([*predictors]))
    notes: list[str] = []
    if not predictors:
        predictors, notes = _default_predictors(layout, taken | _columns([response]), request)
    _refuse_many(len(predictors) * request.poly, UsageError)
    predictors = [_raised(term, n) for term in predictors for n in range(request.poly, 0, -1)]
    columns = tuple(min(term.node.inputs).column for term in keys)
    return Model(
        layout, predictors, response, intercept=request.intercept, weights=weights, sigma=sigma, keys=columns
    ), notes


def _refuse_many(terms: int, kind: type[RegressError]) -> None:
    if terms > limits.TERMS:
        raise kind(f"{terms:,} terms are more than the limit of {limits.TERMS:,}; choose fewer with -x")


def _columns(terms: list[Term | None]) -> set[int]:
    return {each.column for each in inputs_of(terms)}


def _column(column: int, layout: Layout) -> Term:
    return Term(layout.name(column), cell(column))


def _one(text: str | None, layout: Layout, option: str) -> Term | None:
    if text is None:
        return None
    if len(terms := _terms(text, layout)) != 1:
        raise UsageError(f"{option} takes one term, but {quoted(text)} is {len(terms)}")
    return terms[0]


def _terms(text: str, layout: Layout, *, as_predictors: bool = False) -> list[Term]:
    text = text.strip()
    if text.isdecimal() and len(text) < 10 and 0 < int(text) <= layout.width:
        return [_column(int(text) - 1, layout)]
    if (column := layout.find(text)) is not None:
        return [_column(column, layout)]
    if match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text):
        first, last = int(match[1]), int(match[2] or match[1])
        if not (0 < first <= layout.width and 0 < last <= layout.width):
            raise UsageError(f"no column {text}; the table has columns 1 to {layout.width}")
        step = 1 if first <= last else -1
        return [_column(number - 1, layout) for number in range(first, last + step, step)]

    from regress.terms.parse import outside_brackets, parse

    if commas := outside_brackets(text, ","):
        return [term for part in _parts(text, commas) for term in _terms(part, layout, as_predictors=as_predictors)]
    node = parse(text, layout)
    if as_predictors and (signs := outside_brackets(text, "+-")):
        separate = ",".join(_parts(text, signs))
        raise UsageError(f"for separate predictors write {quoted(separate)}, or for a single one {quoted(f'({text})')}")
    return [_column(min(node.inputs).column, layout) if node.op == "cell" else Term(text, node)]


def _parts(text: str, cuts: list[int]) -> list[str]:
    return [text[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, len(text)])]


def _default_response(layout: Layout, taken: set[int], predictors: set[int]) -> Term:
    column = next((i for i in reversed(range(layout.width)) if i not in taken), None)
    if column is None:
        raise UsageError("no column is left for the response; give it with -y")
    if column in predictors:
        raise UsageError(f"-x uses {layout.describe(column)}, which would be the response; give the response with -y")
    if why := dict(layout.unfit).get(column):
        raise RegressError(f"{layout.describe(column)} is {why}, so it cannot be the response; choose one with -y")
    return _column(column, layout)


def _default_predictors(layout: Layout, taken: set[int], request: Request) -> tuple[list[Term], list[str]]:
    unfit = {column: why for column, why in layout.unfit if column not in taken}
    _refuse_many(layout.width - len(taken) - len(unfit), RegressError)
    predictors = [_column(i, layout) for i in range(layout.width) if i not in taken and i not in unfit]
    left_out = listed([f"{layout.describe(column)} as {why}" for column, why in unfit.items()])
    if not predictors and layout.width == 1 and request.intercept:
        return [], ["the table has one column, so this is its mean"]
    if not predictors:
        raise RegressError(f"no column is left as a predictor{left_out and ', after leaving out '}{left_out}")
    if left_out and request.strict:
        raise RegressError(f"--strict refuses to leave out {left_out}; choose the predictors with -x")
    return predictors, [f"left out {left_out}"] if left_out else []


def _raised(term: Term, exponent: int) -> Term:
    if exponent == 1:
        return term
    is_whole = term.node.op == "cell" or re.fullmatch(r"\w*\([^()]*\)", term.name)
    name = f"{term.name}^{exponent}" if is_whole else f"({term.name})^{exponent}"
    try:
        return Term(name, power(term.node, exponent))
    except UsageError as error:
        raise UsageError(f"{quoted(name)}: {error.message}") from None
