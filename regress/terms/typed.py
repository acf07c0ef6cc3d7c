"""Numbers typed in options. Whatever the table does, they have a decimal point and no thousands marks."""

import re
from fractions import Fraction

from regress.core import cells
from regress.core.errors import UsageError, quoted
from regress.core.schema import Schema
from regress.terms.expression import Node


def typed_number(text: str, beside: Node, schema: Schema) -> Fraction:
    """A number that is to be a value of this term, or to be compared with it.

    A column of percentages is read as fractions, so beside one 100 could mean 100% or 10,000%.
    """
    text = text.strip()
    if not (number := cells.number(text)):
        raise UsageError(f"{quoted(text)} is not a number")
    if re.search(r"\d[^\d.eEdD]\d", text):
        raise UsageError(f"{quoted(text)} is in doubt; in an option, write a decimal point and no thousands marks")
    value = Fraction(*number.value)
    if not beside.inputs:
        return value
    name = schema.name(beside.inputs[0].column)
    if is_percentage(beside, schema) and not number.is_percentage and abs(value) > 1:
        raise UsageError(f"{name} holds percentages, so {text} is in doubt; write {text}% for {float(value / 100):g}")
    if number.is_percentage and beside.op == "cell" and not is_percentage(beside, schema):
        bare = text.rstrip("%％ ")
        raise UsageError(f"{name} has no percent signs, so {text} is in doubt; write {bare} or {float(value):g}")
    return value


def is_percentage(node: Node, schema: Schema) -> bool:
    """Whether this is a column of percentages, or has the same unit, as a difference of two has."""
    if node.op == "cell":
        return node.inputs[0].column in schema.percentages
    return node.op in ("+", "neg", "abs", "pmin", "pmax") and any(
        is_percentage(operand, schema) for operand in node.args
    )
