"""The models of one run: one for each response of each formula, or of -y."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from regress.core import limits
from regress.core.errors import UsageError, quoted
from regress.core.schema import Schema
from regress.terms.choose import Request, choose
from regress.terms.model import Model
from regress.terms.named import terms_in
from regress.terms.term import Term, columns_of

_CBIND = r"\s*cbind\s*\((.*?)\)\s*(~.*)"


class Chosen(NamedTuple):
    model: Model
    label: str  # by which it is told from the run's other models: its response, or with several formulas its formula
    notes: list[str]  # on the columns that it leaves out


def choose_all(request: Request, formulas: Sequence[str], responses: Sequence[str], schema: Schema) -> list[Chosen]:
    """`request` has the options that the models share. A column that is any response is no default predictor."""
    if formulas:
        requests = [each for formula in formulas for each in _of_formula(request, formula, schema)]
    else:
        requests = _of_responses(request, responses, schema)
    if len(requests) > limits.MODELS:
        raise UsageError(f"{len(requests):,} models are more than the limit of {limits.MODELS:,}")
    chosen: dict[str, Chosen] = {}
    for each in requests:
        model, notes = choose(each, schema)
        label = " ".join((each.formula or "").split()) if len(formulas) > 1 else model.response.name
        if label in chosen:
            raise UsageError(f"{quoted(label)} is asked for twice")
        chosen[label] = Chosen(model, label, notes)
    return list(chosen.values())


def may_be_several(formulas: Sequence[str], responses: Sequence[str]) -> bool:
    """Whether these could be several models, which only the table's names can settle: `J-D` may be one column."""
    if len(formulas) + len(responses) > 1:
        return True
    return any(re.match(_CBIND, text, re.DOTALL) for text in formulas) or any("," in y or "-" in y for y in responses)


def _of_responses(request: Request, texts: Sequence[str], schema: Schema) -> list[Request]:
    responses = [term for text in texts for term in terms_in(text, schema)]
    if len(responses) < 2:
        return [request._replace(response=next(iter(texts), None))]
    reserved = frozenset(columns_of(responses))
    return [request._replace(response=_spelled(term, schema), reserved=reserved) for term in responses]


def _of_formula(request: Request, formula: str, schema: Schema) -> list[Request]:
    """`cbind(a, b) ~ x` is `a ~ x` and `b ~ x`."""
    match = re.fullmatch(_CBIND, formula, re.DOTALL)
    if not match:
        return [request._replace(formula=formula)]
    responses = terms_in(match[1], schema)
    reserved = frozenset(columns_of(responses))
    return [request._replace(formula=f"{_spelled(term, schema)} {match[2]}", reserved=reserved) for term in responses]


def _spelled(term: Term, schema: Schema) -> str:
    """A text that stands for this one term."""
    return schema.spelled(term.node.inputs[0].column) if term.node.op == "cell" else term.name
