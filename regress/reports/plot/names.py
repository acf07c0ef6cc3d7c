"""Terms and coefficients as a reader would name them, without the quoting that a formula needs."""

import itertools
import re

import numpy as np

from regress.core.batch import Labels
from regress.terms.design import Design, Span
from regress.terms.model import Factor, Model, Term
from regress.terms.tokens import NAME, TOKEN, argument_of

_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def raised(exponent: int) -> str:
    return str(exponent).translate(_RAISED)


def plain(expression: str) -> str:
    """Return an expression without I(), braces or backquotes, and with its whole powers raised.

    >>> plain("log({k (1/M/s)})"), plain("I(1/{T (K)})"), plain("{dose}^2")
    ('log(k (1/M/s))', '1/(T (K))', 'dose²')
    """
    text = argument_of(expression, "I") or expression

    def replacement(match: re.Match[str]) -> str:
        token = match[0]
        if match["exponent"]:
            return match["exponent"].translate(_RAISED)
        if len(token) == 1 or token[0] not in "{`":
            return token
        name = token[1:-1]
        before, after = text[: match.start()].rstrip(), text[match.end() :].lstrip()
        stands_alone = before[-1:] in ("", "(", ",") and after[:1] in ("", ")", ",")
        return name if stands_alone or re.fullmatch(NAME, name) else f"({name})"

    return re.sub(rf"\^(?P<exponent>-?[0-9]+)(?![\w.^])|{TOKEN}", replacement, text)


def term_name(term: Term | Factor) -> str:
    """A column's own name is left as it is, whatever it holds."""
    if isinstance(term, Factor):
        return plain(term.name) if term.derived else term.name
    if term.pieces:
        return " × ".join(map(term_name, term.pieces))
    return term.name if term.node.op == "cell" else plain(term.name)


def label_name(model: Model, label: int) -> str:
    name = model.name_of(label)
    return plain(name) if label in model.derived else name


def level_name(factor: Factor, level: str) -> str:
    """Such as `bed=south`. A test that is passed needs only its own name."""
    if factor.derived and factor.derived.is_logical:
        return term_name(factor) if level == "TRUE" else f"not {term_name(factor)}"
    return f"{term_name(factor)}={level}"


def levels_by_place(design: Design, term: Term, span: Span) -> dict[int, dict[Factor, str]]:
    """Return the level of each of a term's categories, for each of its places."""
    if not term.factors:
        return {span.places.start: {}}
    combinations = list(itertools.product(*(design.levels[factor.column] for factor in term.factors)))
    codes = np.arange(1, len(combinations) + 1)
    labels = {factor.column: Labels(codes, ["", *texts]) for factor, texts in zip(term.factors, zip(*combinations))}
    by_place = sorted(zip(span.places_of(labels).tolist(), combinations))
    return {place: dict(zip(term.factors, levels)) for place, levels in by_place if place in span.places}


def coefficient_name(term: Term, levels: dict[Factor, str]) -> str:
    """Such as `log(dose) × bed=south`."""
    pieces = term.pieces or [term]
    return " × ".join(
        level_name(piece, levels[piece]) if isinstance(piece, Factor) else term_name(piece) for piece in pieces
    )


def multiplicand(term: Term, levels: dict[Factor, str]) -> str:
    """What a coefficient multiplies in an equation, such as `log(dose) [bed=south]`."""
    names = []
    for piece in term.pieces or [term]:
        if isinstance(piece, Term):
            name = term_name(piece)
            is_bare_sum = piece.node.op in ("+", "neg") and argument_of(name, "") is None
            names.append(f"({name})" if is_bare_sum else name)
    return " ".join([*names, indicators(levels)]).strip()


def indicators(levels: dict[Factor, str]) -> str:
    return " ".join(f"[{level_name(factor, level)}]" for factor, level in levels.items())
