"""The terms that a piece of text names: columns by name, number or range, expressions, and categories."""

import re
from collections.abc import Sequence
from functools import reduce

from regress.core.errors import UsageError, quoted
from regress.core.schema import LOGICAL, TEXT, Schema
from regress.core.text import composed
from regress.terms.expression import ONE, apply, cell
from regress.terms.model import Factor, Term


def column_term(column: int, schema: Schema) -> Term:
    return Term(schema.name(column), cell(column))


def terms_in(text: str, schema: Schema, *, as_predictors: bool = False) -> list[Term]:
    text = text.strip()
    if columns := _columns(text, schema):
        terms = [column_term(column, schema) for column in columns]
        return [product([piece_of(term, schema)]) for term in terms] if as_predictors else terms

    from regress.terms.parse import outside_brackets, parted

    if len(parts := parted(text, ",")) > 1:
        return [term for part in parts for term in terms_in(part, schema, as_predictors=as_predictors)]
    if not as_predictors:
        return [_numeric(text, schema)]
    if outside_brackets(text, "+-"):
        _numeric(text, schema)
        separate = ",".join(parted(text, "+-"))
        raise UsageError(f"for separate predictors write {quoted(separate)}, or for a single one {quoted(f'({text})')}")
    texts = parted(text, "*")
    if not any(_factor(each, schema) for each in texts):
        return [_numeric(text, schema)]
    return [product([variable(each, schema, may_be_constant=True) for each in texts])]


def variable(text: str, schema: Schema, *, may_be_constant: bool = False) -> Term | Factor:
    """One piece of a product."""
    return _factor(text, schema) or _numeric(text, schema, may_be_constant=may_be_constant)


def piece_of(term: Term, schema: Schema) -> Term | Factor:
    """A column of text is a category, and so is a logical one."""
    is_text = term.node.op == "cell" and schema.kinds[term.node.inputs[0].column] in (TEXT, LOGICAL)
    return Factor(term.node.inputs[0].column, term.name) if is_text else term


def product(pieces: Sequence[Term | Factor]) -> Term:
    nodes = [piece.node for piece in pieces if isinstance(piece, Term)]
    node, name = (
        reduce(lambda a, b: apply("*", a, b), nodes) if nodes else ONE,
        "*".join(piece.name for piece in pieces),
    )
    columns = [piece.column for piece in pieces if isinstance(piece, Factor)]
    if len(set(columns)) < len(columns):
        raise UsageError(f"{quoted(name)} has the same category twice")
    return Term(name, node, tuple(pieces) if columns else ())


def _columns(text: str, schema: Schema) -> Sequence[int]:
    named = schema.find(text)
    if text.isascii() and text.isdecimal() and len(text) < 10 and 0 < (number := int(text)) <= schema.width:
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


def _numeric(text: str, schema: Schema, *, may_be_constant: bool = False) -> Term:
    from regress.terms.parse import Tree, built, parse, parted

    node = built(text, schema, Tree.build) if may_be_constant else parse(text, schema)
    if node.op == "cell":
        return column_term(node.inputs[0].column, schema)
    is_shielded = bool(re.match(r"I\s*\(", text)) and len(parted(text, "*")) == 1
    return Term(text, node, is_one_variable=is_shielded)


def _factor(text: str, schema: Schema) -> Factor | None:
    from regress.terms.parse import TOKEN, parted, unquoted

    if (match := re.fullmatch(r"(?:factor|as\.factor|C)\s*\((.*)\)", text, re.DOTALL)) and len(parted(text, "/^")) == 1:
        first, *more = parted(match[1], ",")
        terms, baselines = (
            terms_in(first, schema),
            [each if unquoted(each) is None else unquoted(each) for each in more],
        )
        if len(terms) != 1 or terms[0].node.op != "cell" or len(more) > 1 or not all(baselines):
            raise UsageError(
                f"{quoted(text)}: factor takes a column and perhaps a baseline, as in factor(c1, 'placebo')"
            )
        return Factor(terms[0].node.inputs[0].column, terms[0].name, composed(baselines[0] or "") if more else None)
    if re.fullmatch(TOKEN, text) and isinstance(
        piece := piece_of(_numeric(text, schema, may_be_constant=True), schema), Factor
    ):
        return piece
    return None
