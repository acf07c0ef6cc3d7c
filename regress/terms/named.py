"""The terms that a piece of text names: columns by name, number or range, expressions, and categories.

The parser is imported only where a text is no plain column, which keeps it out of most runs.
"""

import re
from collections.abc import Sequence
from functools import partial, reduce

from regress.core.errors import UsageError, quoted
from regress.core.schema import LOGICAL, TEXT, Schema
from regress.core.text import composed
from regress.terms.derived import Derived
from regress.terms.expression import ONE, apply, cell
from regress.terms.term import Factor, Label, Term, formula_of
from regress.terms.tokens import TOKEN, argument_of, holds_test, outside_brackets, parted, unquoted


def column_term(column: int, schema: Schema) -> Term:
    return Term(schema.name(column), cell(column))


def terms_in(text: str, schema: Schema, *, as_predictors: bool = False) -> list[Term]:
    """Return the terms in a list such as `2-4,log(dose)`. Only `as_predictors` can they hold categories."""
    text = text.strip()
    if columns := columns_in(text, schema):
        terms = [column_term(column, schema) for column in columns]
        return [product([piece_of(term, schema)]) for term in terms] if as_predictors else terms
    if len(parts := parted(text, ",")) > 1:
        return [term for part in parts for term in terms_in(part, schema, as_predictors=as_predictors)]
    return [_predictor(text, schema) if as_predictors else numeric(text, schema)]


def variable(text: str, schema: Schema, *, may_be_constant: bool = False) -> Term | Factor:
    """Return one piece of a product."""
    arguments = argument_of(text, "factor", "as.factor", "C")
    if arguments is not None:
        return _declared_factor(text, parted(arguments, ","), schema)
    return piece_of(numeric(text, schema, may_be_constant=may_be_constant), schema)


def piece_of(term: Term, schema: Schema) -> Term | Factor:
    """Return what a term is among the predictors, where a column of text, and anything logical, is a category."""
    is_text = term.node.op == "cell" and schema.kinds[term.node.inputs[0].column] in (TEXT, LOGICAL)
    return _as_factor(term) if is_text or term.node.is_logical else term


def label_of(term: Term) -> Label:
    """Return the label that has a level for each of a column's texts, or for each of an exact term's values."""
    if term.node.op == "cell":
        return term.node.inputs[0].column
    if term.node.is_rounded:
        remedy = "use a test such as x > 10, or a term with no / or function in doubles"
        raise UsageError(f"{quoted(term.name)} is rounded, and only columns and exact terms have levels; {remedy}")
    return Derived(term.name, (term.node,))


def product(pieces: Sequence[Term | Factor]) -> Term:
    """Return the term that is the product, or interaction, of these."""
    name = "*".join(piece.name for piece in pieces)
    numbers = [piece.node for piece in pieces if isinstance(piece, Term)]
    node = reduce(partial(apply, "*"), numbers) if numbers else ONE
    categories = [formula_of(piece.label) for piece in pieces if isinstance(piece, Factor)]
    if len(set(categories)) < len(categories):
        raise UsageError(f"{quoted(name)} has the same category twice")
    return Term(name, node, tuple(pieces) if categories else ())


def columns_in(text: str, schema: Schema) -> Sequence[int]:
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
    """Return an expression, a test, or a product that holds categories."""
    if holds_test(text):
        return product([variable(text, schema)])
    if outside_brackets(text, "+-"):
        numeric(text, schema)  # A mistake within the sum is reported first.
        separate = ",".join(parted(text, "+-"))
        raise UsageError(f"for separate predictors write {quoted(separate)}, or for a single one {quoted(f'({text})')}")
    parts = parted(text, "*")
    if len(parts) == 1:
        piece = variable(text, schema)
        return piece if isinstance(piece, Term) else product([piece])
    factors = [_factor_in_product(part, schema) for part in parts]
    if not any(factors):
        return numeric(text, schema)
    return product([factor or numeric(part, schema, may_be_constant=True) for factor, part in zip(factors, parts)])


def _factor_in_product(text: str, schema: Schema) -> Factor | None:
    """Return the category that a piece of a product is, if any. In `(x-3)*(x>3)` the test is only a number."""
    if not re.fullmatch(TOKEN, text) and argument_of(text, "factor", "as.factor", "C", "I") is None:
        return None
    piece = variable(text, schema, may_be_constant=True)
    return piece if isinstance(piece, Factor) else None


def numeric(text: str, schema: Schema, *, may_be_constant: bool = False) -> Term:
    """Return an expression as a number, even if it is a test or a column of text."""
    from regress.terms.parse import Tree, built, parse

    node = built(text, schema, Tree.term) if may_be_constant else parse(text, schema)
    if node.op == "cell":
        return column_term(node.inputs[0].column, schema)
    return Term(text, node, is_one_variable=argument_of(text, "I") is not None)


def _declared_factor(text: str, arguments: list[str], schema: Schema) -> Factor:
    terms = terms_in(arguments[0], schema)
    baseline = _level(arguments[1]) if len(arguments) > 1 else None
    if len(terms) != 1 or len(arguments) > 2 or baseline == "":
        raise UsageError(f"{quoted(text)}: factor takes a column and perhaps a baseline, as in factor(c1, 'placebo')")
    return _as_factor(terms[0], baseline)


def _as_factor(term: Term, baseline: str | None = None) -> Factor:
    """A level's name follows the category's, so a bare test gets parentheses: `(x>3)=TRUE`."""
    is_bare_test = term.node.is_logical and argument_of(term.name, "I", "") is None
    return Factor.of(label_of(term), f"({term.name})" if is_bare_test else term.name, baseline)


def _level(text: str) -> str:
    """Return the level that is meant, whether or not it is in quotes."""
    within_quotes = unquoted(text)
    return composed(text if within_quotes is None else within_quotes)
