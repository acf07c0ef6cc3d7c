"""From the model options and a table's columns to a model."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from regress.core import limits
from regress.core.errors import RegressError, UsageError, listed, quoted
from regress.core.schema import ABSENT, CODES, DATES, EMPTY, LOGICAL, MIXED, NUMBERS, TEXT, Schema
from regress.terms.expression import power
from regress.terms.model import Model, Term, column_of
from regress.terms.named import column_term, piece_of, product, terms_in


class Request(NamedTuple):
    response: str | None = None
    predictors: tuple[str, ...] = ()
    poly: int = 1
    intercept: bool = True
    weights: str | None = None
    sigma: str | None = None
    keys: tuple[str, ...] = ()
    absorbed: tuple[str, ...] = ()
    cluster: str | None = None
    where: tuple[str, ...] = ()
    formula: str | None = None  # in place of the response, the predictors, the intercept and the absorbed columns
    strict: bool = False


def choose(request: Request, schema: Schema) -> tuple[Model, list[str]]:
    """The model, and notes on the columns that it leaves out."""
    keys, absorbed = _labels(request.keys, schema, "-g"), _labels(request.absorbed, schema, "--absorb")
    clusters = _labels(filter(None, [request.cluster]), schema, "--cluster")
    if len(clusters) > 1:
        raise UsageError("--cluster takes one column")
    weights, sigma = _one(request.weights, schema, "-w"), _one(request.sigma, schema, "--sigma")
    spread = weights or sigma
    if spread and spread.node.op != "cell" and not (request.formula or (request.predictors and request.response)):
        raise UsageError(f"with the expression {quoted(spread.name)} as weights or error bars, give both -x and -y")
    taken = {*keys, *absorbed, *clusters, *_columns([spread])}
    notes, unused, intercept = list[str](), list[int](), request.intercept
    contrasts = None
    if request.formula:
        from regress.terms.formula import Formula

        formula = Formula(request.formula, schema, taken)
        response, predictors, intercept, unused = (
            formula.response,
            formula.predictors,
            formula.intercept,
            formula.unused,
        )
        absorbed = _labels(formula.absorbed, schema, "|")
        contrasts = formula.contrasts
    else:
        predictors = [term for text in request.predictors for term in terms_in(text, schema, as_predictors=True)]
        response = _one(request.response, schema, "-y") or _default_response(schema, taken, _columns(predictors))
        if not predictors:
            predictors, unused = _default_predictors(schema, taken | _columns([response]))
            notes = [] if predictors else _mean(schema, unused, intercept)
    if unused and predictors:
        notes.append(_left_out(schema, unused, request.strict))
    if request.poly > 1 and request.formula:
        contrasts = [
            coding
            for term, coding in zip(predictors, contrasts or ())
            for _ in range(1 if term.pieces else request.poly)
        ]
    if absorbed and not (intercept and predictors):
        raise UsageError("absorbed effects hold the intercept, and need a predictor beside them")
    _refuse_many(sum(1 if term.pieces else request.poly for term in predictors), UsageError)
    test = None
    if request.where:
        from regress.terms.where import Where

        test = Where(request.where, schema)
    model = Model(
        schema,
        [_raised(term, n) for term in predictors for n in range(1 if term.pieces else request.poly, 0, -1)],
        response,
        intercept=intercept,
        weights=weights,
        sigma=sigma,
        keys=keys,
        absorbed=tuple(dict.fromkeys(absorbed)),
        cluster=clusters[0] if clusters else None,
        test=test,
        vacant=tuple(column for column in unused if schema.kinds[column] in (EMPTY, ABSENT)),
        contrasts=contrasts,
        has_formula=bool(request.formula),
    )
    if twice := set(keys) & {*model.categories, *model.absorbed, *clusters}:
        raise UsageError(f"{schema.name(min(twice))} is the same throughout each group, so it can have no other part")
    return model, notes


def _refuse_many(terms: int, kind: type[RegressError]) -> None:
    if terms > limits.TERMS:
        raise kind(f"{terms:,} terms are more than the limit of {limits.TERMS:,}; choose fewer with -x")


def _columns(terms: Iterable[Term | None]) -> set[int]:
    return {column_of(each) for term in terms if term for each in term.variables}


def _labels(texts: Iterable[str], schema: Schema, option: str) -> tuple[int, ...]:
    terms = [term for text in texts for term in terms_in(text, schema)]
    if odd := [term.name for term in terms if term.node.op != "cell"]:
        raise UsageError(f"{option} takes columns, not an expression such as {quoted(odd[0])}")
    return tuple(term.node.inputs[0].column for term in terms)


def _one(text: str | None, schema: Schema, option: str) -> Term | None:
    if text is None:
        return None
    if len(terms := terms_in(text, schema)) != 1:
        raise UsageError(f"{option} takes one term, but {quoted(text)} is {len(terms)}")
    return terms[0]


def _kind(schema: Schema, column: int) -> str:
    return (
        "row labels" if column < schema.row_labels else TEXT if schema.kinds[column] == CODES else schema.kinds[column]
    )


def _default_response(schema: Schema, taken: set[int], predictors: set[int]) -> Term:
    column = next((i for i in reversed(range(schema.width)) if i not in taken and schema.kinds[i] != ABSENT), None)
    if column is None:
        raise UsageError("no column is left for the response; give it with -y")
    if column in predictors:
        raise UsageError(f"-x uses {schema.describe(column)}, which would be the response; give the response with -y")
    if (kind := _kind(schema, column)) not in (NUMBERS, MIXED, LOGICAL):
        raise RegressError(f"{schema.describe(column)} is {kind}, so it cannot be the response; choose one with -y")
    return column_term(column, schema)


def _default_predictors(schema: Schema, taken: set[int]) -> tuple[list[Term], list[int]]:
    """And the other columns that nothing uses."""
    free = [column for column in range(schema.width) if column not in taken]
    unused = [column for column in free if _kind(schema, column) not in (NUMBERS, MIXED, LOGICAL)]
    _refuse_many(len(free) - len(unused), RegressError)
    used = sorted({*free} - {*unused})
    return [product([piece_of(column_term(column, schema), schema)]) for column in used], unused


def _mean(schema: Schema, unused: list[int], intercept: bool) -> list[str]:
    if schema.width == 1 and intercept:
        return ["the table has one column, so this is its mean"]
    raise RegressError(
        "; ".join(["no column is left as a predictor", *[_left_out(schema, unused, False)] * bool(unused)])
    )


def _left_out(schema: Schema, columns: list[int], strict: bool) -> str:
    which = listed([f"{schema.describe(column)} as {_kind(schema, column)}" for column in columns])
    if strict:
        raise RegressError(f"--strict refuses to leave out {which}; choose the predictors with -x")
    ways = {TEXT: "{}", CODES: "factor({})", DATES: "days({})"}
    usable = {schema.kinds[i]: schema.spelled(i) for i in reversed(columns) if i >= schema.row_labels}
    examples = " or ".join(way.format(usable[kind]) for kind, way in ways.items() if kind in usable)
    return f"left out {which}{examples and f'; to use such a column, list it in -x, as {examples}'}"


def _raised(term: Term, exponent: int) -> Term:
    if exponent == 1:
        return term
    is_whole = term.node.op == "cell" or re.fullmatch(r"\w*\([^()]*\)", term.name)
    name = f"{term.name}^{exponent}" if is_whole else f"({term.name})^{exponent}"
    try:
        return Term(name, power(term.node, exponent))
    except UsageError as error:
        raise UsageError(f"{quoted(name)}: {error.message}") from None
