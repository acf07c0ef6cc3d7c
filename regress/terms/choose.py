"""From the model options and a table's columns to a model."""

import re
from collections.abc import Callable, Iterable
from typing import NamedTuple

from regress.core import limits
from regress.core.batch import Test
from regress.core.errors import UsageError, quoted
from regress.core.schema import ABSENT, EMPTY, Schema
from regress.terms import defaults
from regress.terms.contrasts import Contrasts
from regress.terms.expression import power
from regress.terms.labels import keys_in, labels_in
from regress.terms.model import Model
from regress.terms.named import terms_in
from regress.terms.term import Label, Term, column_of, columns_of, variables_of


class Request(NamedTuple):
    """The options that choose a model, as they were typed."""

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
    reserved: frozenset[int] = frozenset()  # the columns of the run's other responses, which are no default predictors


class _Equation(NamedTuple):
    """The part of a model that a formula gives, or else -y, -x, --no-intercept and --absorb."""

    response: Term
    predictors: list[Term]
    intercept: bool
    absorbed: list[Label]
    unused: list[int]  # the columns that could not be default predictors
    contrasts: Contrasts | None = None  # None leaves them to the model
    inner: frozenset[str] | None = None  # likewise


def choose(request: Request, schema: Schema) -> tuple[Model, list[str]]:
    """Return the model, and notes on the columns that it leaves out."""
    keys = _labels(request.keys, schema, keys_in)
    absorbed = _labels(request.absorbed, schema)
    clusters = _labels([request.cluster] if request.cluster else [], schema)
    weights = _one_term(request.weights, schema, "-w")
    sigma = _one_term(request.sigma, schema, "--sigma")
    _refuse_defaults_beside(weights or sigma, request)

    of_labels = {column_of(variable) for label in (*keys, *absorbed, *clusters) for variable in variables_of(label)}
    taken = of_labels | columns_of([weights, sigma]) | request.reserved
    if request.formula:
        equation = _from_formula(request.formula, [*keys, *clusters], schema, taken)
    else:
        equation = _from_options(request, absorbed, [*keys, *clusters], schema, taken)
    notes = _notes(equation, request, schema)
    if equation.absorbed and not (equation.intercept and equation.predictors):
        raise UsageError("absorbed effects hold the intercept, and need a predictor beside them")
    equation = _with_powers(equation, request)

    model = Model(
        schema,
        equation.predictors,
        equation.response,
        intercept=equation.intercept,
        weights=weights,
        sigma=sigma,
        keys=keys,
        absorbed=equation.absorbed,
        clusters=clusters,
        test=_test(request.where, schema),
        vacant=tuple(column for column in equation.unused if schema.kinds[column] in (EMPTY, ABSENT)),
        contrasts=equation.contrasts,
        inner=equation.inner,
        has_formula=bool(request.formula),
    )
    if len(model.clusters) > 2:
        raise UsageError("--cluster takes one column or two; for a cluster of each pair of levels, write a:b")
    if twice := set(model.keys) & {*model.categories, *model.absorbed, *model.clusters}:
        raise UsageError(f"{model.name_of(min(twice))} is the same throughout each group, so it can have no other part")
    return model, notes


def _labels(
    texts: Iterable[str], schema: Schema, read: Callable[[str, Schema], list[Label]] = labels_in
) -> list[Label]:
    return [label for text in texts for label in read(text, schema)]


def _one_term(text: str | None, schema: Schema, option: str) -> Term | None:
    if text is None:
        return None
    terms = terms_in(text, schema)
    if len(terms) != 1:
        raise UsageError(f"{option} takes one term, but {quoted(text)} is {len(terms)}")
    return terms[0]


def _refuse_defaults_beside(spread: Term | None, request: Request) -> None:
    """Weights of 1/x^2 leave it in doubt whether x is still a default predictor."""
    has_defaults = not (request.formula or (request.predictors and request.response))
    if spread and spread.node.op != "cell" and has_defaults:
        raise UsageError(f"with the expression {quoted(spread.name)} as weights or error bars, give both -x and -y")


def _from_formula(text: str, other_labels: list[Label], schema: Schema, taken: set[int]) -> _Equation:
    """Return what a formula says. A dot is refused if it leaves in doubt whether a column is a predictor."""
    from regress.terms.formula import read_formula

    formula = read_formula(text, schema, taken)
    if formula.has_dot:
        named = columns_of([formula.response, *formula.predictors])
        in_doubt = defaults.columns_in_doubt([*other_labels, *formula.absorbed])
        defaults.refuse_doubt(in_doubt, named, schema, "a predictor", "name the predictors in place of the dot")
    return _Equation(
        formula.response,
        formula.predictors,
        formula.intercept,
        formula.absorbed,
        formula.unused,
        formula.contrasts,
        formula.inner,
    )


def _from_options(
    request: Request, absorbed: list[Label], other_labels: list[Label], schema: Schema, taken: set[int]
) -> _Equation:
    """Return what -x and -y say, with a default for either that is not given."""
    predictors = [term for text in request.predictors for term in terms_in(text, schema, as_predictors=True)]
    response = _one_term(request.response, schema, "-y")
    in_doubt = defaults.columns_in_doubt([*other_labels, *absorbed])
    if not predictors:
        remedy = "give -x" if response else "give both -x and -y"
        defaults.refuse_doubt(in_doubt, columns_of([response]), schema, "in the fit too", remedy)
    if response is None:
        response = defaults.default_response(schema, taken, columns_of(predictors))
        up_to_response = set(range(response.node.inputs[0].column))
        defaults.refuse_doubt(in_doubt, up_to_response | columns_of(predictors), schema, "the response", "give -y")
    unused: list[int] = []
    if not predictors:
        predictors, unused = defaults.default_predictors(schema, taken | columns_of([response]))
    return _Equation(response, predictors, request.intercept, absorbed, unused)


def _notes(equation: _Equation, request: Request, schema: Schema) -> list[str]:
    if equation.predictors and equation.unused:
        return [
            defaults.note_on_unused(schema, equation.unused, strict=request.strict, has_formula=bool(request.formula))
        ]
    if not equation.predictors and not request.formula:
        return [defaults.note_on_mean(schema, equation.unused, equation.intercept)]
    return []


def _with_powers(equation: _Equation, request: Request) -> _Equation:
    """Replace each predictor that holds no category by its powers, from that of --poly down to 1."""
    degrees = [1 if term.pieces else request.poly for term in equation.predictors]
    if sum(degrees) > limits.TERMS:
        raise UsageError(defaults.too_many_terms(sum(degrees), has_formula=bool(request.formula)))
    predictors = [_raised(term, n) for term, top in zip(equation.predictors, degrees) for n in range(top, 0, -1)]
    if equation.contrasts is None:
        return equation._replace(predictors=predictors)
    contrasts = [coding for coding, top in zip(equation.contrasts, degrees) for _ in range(top)]
    return equation._replace(predictors=predictors, contrasts=contrasts)


def _raised(term: Term, exponent: int) -> Term:
    if exponent == 1:
        return term
    is_name_or_call = term.node.op == "cell" or re.fullmatch(r"\w*\([^()]*\)", term.name)
    name = f"{term.name}^{exponent}" if is_name_or_call else f"({term.name})^{exponent}"
    try:
        return Term(name, power(term.node, exponent))
    except UsageError as error:
        raise UsageError(f"{quoted(name)}: {error.message}") from None


def _test(texts: tuple[str, ...], schema: Schema) -> Test | None:
    if not texts:
        return None
    from regress.terms.where import Where

    return Where(texts, schema)
