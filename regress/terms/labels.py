"""The labels that -g, --absorb, --cluster and the end of a formula name: columns, exact terms, and combinations."""

import re

from regress.core.errors import UsageError, quoted
from regress.core.schema import Schema
from regress.terms.derived import Derived
from regress.terms.expression import cell
from regress.terms.named import columns_in, label_of, terms_in
from regress.terms.term import Label, Term
from regress.terms.tokens import argument_of, holds_test, parted


def labels_in(text: str, schema: Schema) -> list[Label]:
    """Return the labels in a list such as `firm,region:year,month(day)`."""
    return [_combined(terms) for terms in _combinations(text, schema)]


def keys_in(text: str, schema: Schema) -> list[Label]:
    """Return the keys in such a list. Groups are combinations already, so `region:year` is two keys."""
    return [label_of(term) for terms in _combinations(text, schema) for term in terms]


def _combinations(text: str, schema: Schema) -> list[list[Term]]:
    text = text.strip()
    if columns_in(text, schema):
        return [[term] for term in terms_in(text, schema)]
    if len(parts := parted(text, ",")) > 1:
        return [terms for part in parts for terms in _combinations(part, schema)]
    return [_crossed(text, schema)]


def _crossed(text: str, schema: Schema) -> list[Term]:
    """Return the terms that colons or carets join. A caret before a number is a power."""
    if not columns_in(text, schema):
        parts = parted(text, ":")
        if len(parts) == 1 and not holds_test(text):
            base, *exponents = parted(text, "^")
            if not any(re.match(r"[-(.0-9]", exponent) for exponent in exponents):
                parts = [base, *exponents]
        if len(parts) > 1:
            return [term for part in parts for term in _crossed(part, schema)]
    return [_one_term(text, schema)]


def _one_term(text: str, schema: Schema) -> Term:
    if not columns_in(text, schema):
        text = argument_of(text, "factor", "as.factor", "C") or text
    terms = terms_in(text, schema)
    if len(terms) != 1:
        raise UsageError(f"{quoted(text)} is {len(terms)} terms, where one is needed")
    if terms[0].node.op != "cell" and not holds_test(text):
        _refuse_formula_signs(text)
    return terms[0]


def _refuse_formula_signs(text: str) -> None:
    """`firm+year` and `firm*year` are far more likely to be R's notation than arithmetic."""
    operands = [part for part in parted(text, "+-*") if not re.fullmatch(r"[-0-9.]+", part)]
    if len(operands) > 1:
        remedies = f"for each combination write {quoted(':'.join(operands))}, or for arithmetic {quoted(f'I({text})')}"
        raise UsageError(f"{quoted(text)} is in doubt; list labels one by one, or {remedies}")


def _combined(terms: list[Term]) -> Label:
    distinct = list({term.formula: term for term in terms}.values())
    if len(distinct) == 1:
        return label_of(distinct[0])
    labels = [label_of(term) for term in distinct]
    parts = [cell(label) if isinstance(label, int) else label.parts[0] for label in labels]
    return Derived(":".join(term.name for term in distinct), tuple(parts))
