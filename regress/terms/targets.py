"""The values of --solve."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.core.batch import Batch
from regress.core.column import Column
from regress.core.errors import RegressError, UsageError, quoted
from regress.terms.expression import Evaluator, cell
from regress.terms.model import Model
from regress.terms.named import terms_in
from regress.terms.typed import typed_number


class Target(NamedTuple):
    """A value of --solve."""

    name: str  # of what it is a value of: the response, or the response's column
    typed: Fraction
    response: Fraction


def targets(texts: Sequence[str], model: Model) -> list[Target]:
    try:
        found = [_target(text, model) for text in texts]
    except RegressError as error:
        raise UsageError(f"--solve: {error.message}") from None
    if len(names := dict.fromkeys(target.name for target in found)) > 1:
        raise UsageError(f"--solve: give values of {' or of '.join(names)}, not of both")
    return found


def _target(text: str, model: Model) -> Target:
    schema, response = model.schema, model.response
    name, _, number = (part.strip() for part in text.rpartition("="))
    column = (
        cell(response.node.inputs[0].column) if [each.is_time for each in response.node.inputs] == [False] else None
    )
    ways = [f"{response.name}={number}"]
    if column and response.node.op != "cell":
        ways.insert(0, f"{schema.spelled(column.inputs[0].column)}={number}")
    if not name and response.node.op != "cell":
        raise UsageError(f"the response is an expression, so say what {quoted(number)} is: {' or '.join(ways)}")
    formulas = (
        [term.formula for term in terms_in(name, schema)] if name and name != response.name else [response.formula]
    )
    if formulas == [response.formula]:
        value = typed_number(number, response.node, schema)
        return Target(response.name, value, value)
    if not column or formulas != [column.formula]:
        raise UsageError(f"{quoted(name)} is not the response; write {' or '.join(ways)}")
    value = typed_number(number, column, schema)
    row = Batch([0], {column.inputs[0]: Column([value.numerator], value.denominator)}, {})
    evaluated = Evaluator(row).checked(response.node, f"{response.name} at {number}")
    return Target(schema.name(column.inputs[0].column), value, Fraction(evaluated.values[0], evaluated.scale))
