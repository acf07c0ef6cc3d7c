"""The terms that a piece of text names: columns by name, number or range, expressions, and categories.

The parser is imported only where a text is no plain column, which keeps it out of most runs.
"""

import re
from collections.abc import Sequence
from functools import partial, reduce

from regress.core.errors import UsageError, quoted
from regress.core.schema import LOGICAL, TEXT, Schema
from regress.core.text import composed
from regress.terms.expression import ONE, apply, cell
from regress.terms.term import Factor, Term
from regress.terms.tokens import TOKEN, argument_of, outside_brackets, parted, unquoted


def column_term(column: int, schema: Schema) -> Term:
    return Term(schema.name(column), cell(column))


def terms_in(text: str, schema: Schema, *, as_predictors: bool = False) -> list[Term]:
    """Return the terms in a list such as `2-4,log(dose)`. Only `as_predictors` can they hold categories."""
    text = text.strip()
    if columns := _columns(text, schema):
        terms = [column_term(column, schema) for column in columns]
        return [product([piece_of(term, schema)]) for term in terms] if as_predictors else terms
    if len(parts := parted(text, ",")) > 1:
        return [term for part in parts for term in terms_in(part, schema, as_predictors=as_predictors)]
    return [_predictor(text, schema) if as_predictors else _numeric(text, schema)]


def variable(text: str, schema: Schema, *, may_be_constant: bool = False) -> Term | Factor:
    """Return one piece of a product."""
    return _factor(text, schema) or _numeric(text, schema, may_be_constant=may_be_constant)


def piece_of(term: Term, schema: Schema) -> Term | Factor:
    """Return what a term is among the predictors, where a column of text or a logical one is a category."""
    if term.node.op == "cell":
        column = term.node.inputs[0].column
        if schema.kinds[column] in (TEXT, LOGICAL):
            return Factor(column, term.name)
    return term


def product(pieces: Sequence[Term | Factor]) -> Term:
    """Return the term that is the product, or interaction, of these."""
    name = "*".join(piece.name for piece in pieces)
    numbers = [piece.node for piece in pieces if isinstance(piece, Term)]
    node = reduce(partial(apply, "*"), numbers) if numbers else ONE
    categories = [piece.column for piece in pieces if isinstance(piece, Factor)]
    if len(set(categories)) < len(categories):
        raise UsageError(f"{quoted(name)} has the same category twice")
    return Term(name, node, tuple(pieces) if categories else ())


def _columns(text: str, schema: Schema) -> Sequence[int]:
    """Return the columns that the text is the name, the number or a range of; none if it is something else."""
    named = schema.find(text)
    if re.fullmatch("[0-9]{1,9}", text) and 0 < int(text) <= schema.width:
        number = int(text)
        if named not in (None, number - 1):
            remedies = f"write c{number} for column {number}, or {{{text}}} for the name"
            raise UsageError(f"{quoted(text)} is a column's number, and also the name of another; {remedies}")
        return [number - 1]
    if named is not None:
        return [named]
    if not (match := re.fullmatch(r"([0-9]{1,9})(?:-([0-9]{1,9}))?", text)):
        return []
    first, last = int(match[1]), int(match[2] or match[1])
    if not (0 < first <= schema.width and 0 < last <= schema.width):
        raise UsageError(f"no column {text}; the table has columns 1 to {schema.width}")
    step = 1 if first <= last else -1
    return range(first - 1, last - 1 + step, step)


def _predictor(text: str, schema: Schema) -> Term:
    """Return an expression, or a product that holds categories."""
    if outside_brackets(text, "+-"):
        _numeric(text, schema)  # A mistake within the sum is reported first.
        separate = ",".join(parted(text, "+-"))
        raise UsageError(f"for separate predictors write {quoted(separate)}, or for a single one {quoted(f'({text})')}")
    parts = parted(text, "*")
    if not any(_factor(part, schema) for part in parts):
        return _numeric(text, schema)
    return product([variable(part, schema, may_be_constant=True) for part in parts])


def _numeric(text: str, schema: Schema, *, may_be_constant: bool = False) -> Term:
    from regress.terms.parse import Tree, built, parse

    node = built(text, schema, Tree.build) if may_be_constant else parse(text, schema)
    if node.op == "cell":
        return column_term(node.inputs[0].column, schema)
    return Term(text, node, is_one_variable=argument_of(text, "I") is not None)


def _factor(text: str, schema: Schema) -> Factor | None:
    """Return the category that the text names, by `factor()` or as a column of text, or None if it names none."""
    arguments = argument_of(text, "factor", "as.factor", "C")
    if arguments is not None:
        return _declared_factor(text, parted(arguments, ","), schema)
    if not re.fullmatch(TOKEN, text):
        return None
    piece = piece_of(_numeric(text, schema, may_be_constant=True), schema)
    return piece if isinstance(piece, Factor) else None


def _declared_factor(text: str, arguments: list[str], schema: Schema) -> Factor:
    terms = terms_in(arguments[0], schema)
    baseline = _level(arguments[1]) if len(arguments) > 1 else None
    if len(terms) != 1 or terms[0].node.op != "cell" or len(arguments) > 2 or baseline == "":
        raise UsageError(f"{quoted(text)}: factor takes a column and perhaps a baseline, as in factor(c1, 'placebo')")
    return Factor(terms[0].node.inputs[0].column, terms[0].name, baseline)


def _level(text: str) -> str:
    """Return the level that is meant, whether or not it is in quotes."""
    within_quotes = unquoted(text)
    return composed(text if within_quotes is None else within_quotes)
