"""What --solve is given: values of the response, or a table of them."""

import os
from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.core import cells
from regress.core.batch import Batch
from regress.core.column import Column
from regress.core.errors import RegressError, UsageError, quoted
from regress.terms.expression import Evaluator, Node, cell
from regress.terms.model import Model
from regress.terms.named import terms_in
from regress.terms.typed import typed_number


class Target(NamedTuple):
    """A value of --solve."""

    name: str  # of what it is a value of: the response, or the response's column
    typed: Fraction
    response: Fraction


def names_a_table(given: object) -> bool:
    """Whether this is a file or a table of unknowns, rather than a value such as `60` or `time=60`."""
    if not isinstance(given, str) or given == "-":
        return True
    if cells.spelling(given.strip(), "."):
        return False
    if os.path.exists(given):
        return True
    if "=" in given:
        return False
    raise UsageError(f"--solve: {quoted(given)} is not a number such as 2.5, and there is no file of that name")


def targets(texts: Sequence[str], model: Model, *, own_units: bool = False) -> list[Target]:
    """Return what each text asks for. With `own_units`, a bare number is a value of the response's column."""
    try:
        parsed = [_target(text, model, own_units) for text in texts]
    except RegressError as error:
        raise UsageError(f"--solve: {error.message}") from None
    names = dict.fromkeys(target.name for target in parsed)
    if len(names) > 1:
        raise UsageError(f"--solve: give values of {' or of '.join(names)}, not of both")
    return parsed


def _target(text: str, model: Model, own_units: bool) -> Target:
    """Read `60`, `time=60` or `log(time)=4.1`."""
    schema, response = model.schema, model.response
    name, _, number = (part.strip() for part in text.rpartition("="))
    column = _only_column(response.node)
    is_expression = response.node.op != "cell"
    ways = f"{response.name}={number}"
    if column and is_expression:
        ways = f"{schema.spelled(column.inputs[0].column)}={number} or {ways}"

    if name and name != response.name:
        formulas = [term.formula for term in terms_in(name, schema)]
    elif name or not is_expression:
        formulas = [response.formula]
    elif own_units and column:
        formulas = [column.formula]
    else:
        raise UsageError(f"the response is an expression, so say what {quoted(number)} is: {ways}")

    if formulas == [response.formula]:
        if own_units and is_expression:
            raise UsageError(f"{quoted(text)} is not in the column's units; leave out --own-units")
        value = typed_number(number, response.node, schema)
        return Target(response.name, value, value)
    if not column or formulas != [column.formula]:
        raise UsageError(f"{quoted(name)} is not the response; write {ways}")
    [source] = column.inputs
    value = typed_number(number, column, schema)
    row = Batch([0], {source: Column([value.numerator], value.denominator)}, {})
    evaluated = Evaluator(row).checked(response.node, f"{response.name} at {number}")
    return Target(schema.name(source.column), value, Fraction(evaluated.values[0], evaluated.scale))


def _only_column(node: Node) -> Node | None:
    """Return the column of numbers that is all that a term reads, if there is such a one."""
    if len(node.variables) != 1 or not node.inputs or node.inputs[0].is_time:
        return None
    return cell(node.inputs[0].column)
