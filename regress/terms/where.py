"""The tests of `--where`, on a batch of rows. A row that fails one part of a test is not tried on the next."""

import ast
from collections.abc import Sequence
from fractions import Fraction
from itertools import compress
from typing import Any, NamedTuple

from regress.core import dates
from regress.core.batch import Batch, Indexes, Input
from regress.core.errors import UsageError, quoted
from regress.core.schema import DATES, TEXT, Schema
from regress.core.text import composed
from regress.terms.expression import Evaluator, Node, apply, cell, literal
from regress.terms.parse import Tree, built, unquoted
from regress.terms.typed import typed_number

_SIGNS = {sign: sign for sign in ("<", "<=", ">", ">=", "==", "!=", "and", "or", "not")}
# Whether each holds where the left side is below, equal to and above the right.
_HOLDS = {
    ast.Lt: (True, False, False),
    ast.LtE: (True, True, False),
    ast.Eq: (False, True, False),
    ast.NotEq: (True, False, True),
    ast.GtE: (False, True, True),
    ast.Gt: (False, False, True),
}


class _Sign(NamedTuple):
    difference: Node
    holds: tuple[bool, bool, bool]


class _Is(NamedTuple):
    column: int
    text: str


class _Not(NamedTuple):
    part: "_Part"


class _All(NamedTuple):
    parts: list["_Part"]


_Part = _Sign | _Is | _Not | _All


class Where:
    def __init__(self, texts: Sequence[str], schema: Schema) -> None:
        self.inputs: tuple[Input, ...] = ()
        self.labels: tuple[int, ...] = ()
        self.texts: dict[int, set[str]] = {}
        self._all = _All([built(text, schema, self._part, _SIGNS) for text in texts])

    def passing(self, batch: Batch[Any]) -> Indexes:
        mask = _mask(self._all, batch)
        return mask.nonzero()[0] if batch.in_numpy else list(compress(range(len(mask)), mask))

    def _part(self, tree: Tree, node: ast.expr) -> _Part:
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return _Not(self._part(tree, operand))
            case ast.BoolOp(ast.And(), values):
                return _All([self._part(tree, each) for each in values])
            case ast.BoolOp(ast.Or(), values):
                return _Not(_All([_Not(self._part(tree, each)) for each in values]))
            case ast.Compare(left, ops, rights) if all(type(op) in _HOLDS for op in ops):
                return _All(
                    [self._compare(tree, a, _HOLDS[type(op)], b) for a, op, b in zip([left, *rights], ops, rights)]
                )
        raise UsageError("a test compares two things with < <= > >= == or !=")

    def _compare(self, tree: Tree, left: ast.expr, holds: tuple[bool, bool, bool], right: ast.expr) -> _Part:
        if unquoted(tree.token(left)) is not None or tree.number(left):
            left, holds, right = right, holds[::-1], left
        node, text = tree.build(left), unquoted(tree.token(right))
        if text is None and node.op == "cell" and tree.schema.kinds[node.inputs[0].column] == TEXT:
            raise UsageError(f"text goes in quotes, as in {tree.schema.spelled(node.inputs[0].column)} == 'north'")
        if number := tree.number(right):
            return self._sign(node, literal(number, typed_number(number, node, tree.schema)), holds, tree.schema)
        if text is None:
            return self._sign(node, tree.build(right), holds, tree.schema)
        if node.op not in ("cell", "days", "seconds"):
            raise UsageError(f"only a column can be compared with {quoted(text)}")
        column, form = node.inputs[0].column, node.inputs[0].format
        if node.op == "cell" and tree.schema.kinds[column] != DATES and holds[0] == holds[2]:
            self.labels = tuple({*self.labels, column})
            self.texts.setdefault(column, set()).add(composed(text.strip()))
            if not text.strip():
                raise UsageError("an empty cell is missing, and its row is left out anyway")
            return _Not(_Is(column, composed(text.strip()))) if holds[0] else _Is(column, composed(text.strip()))
        if not (time := dates.seconds(text) or (form and dates.by_format(text, form))):
            raise UsageError(f"{quoted(text)} is not a date such as '2024-01-31'; other text has only == and !=")
        return self._sign(cell(column, "seconds", form), literal(f"[{time}]", Fraction(*time)), holds, tree.schema)

    def _sign(self, left: Node, right: Node, holds: tuple[bool, bool, bool], schema: Schema) -> _Sign:
        if not (difference := apply("+", left, apply("neg", right))).inputs:
            raise UsageError("it uses no column; write c before a column's number, as in c1 > 0")
        if not right.inputs and left.op == "cell" and schema.kinds[column := left.inputs[0].column] == DATES:
            raise UsageError(f"a date goes in quotes, as in {schema.spelled(column)} < '2024-01-31'")
        self.inputs = tuple(dict.fromkeys([*self.inputs, *difference.inputs]))
        return _Sign(difference, holds)


def _looked_up(table: Sequence[bool], places: Indexes) -> Any:
    if isinstance(places, list | tuple):
        return [table[place] for place in places]
    import numpy as np

    return np.array(table).take(places)


def _mask(part: _Part, batch: Batch[Any]) -> Any:
    match part:
        case _Sign(difference, (below, equal, above)):
            return _looked_up(
                (equal, above, below), Evaluator(batch).checked(difference, "the test of --where").signs()
            )
        case _Is(column, text):
            codes, levels = batch.labels[column]
            if not batch.in_numpy:
                return [levels[code] == text for code in codes]
            return codes == (levels.index(text) if text in levels else 0)
        case _Not(inner):
            mask = _mask(inner, batch)
            return ~mask if batch.in_numpy else [not each for each in mask]
    mask = _mask(part.parts[0], batch)
    for other in part.parts[1:]:
        if batch.in_numpy and len(rows := mask.nonzero()[0]):
            mask[rows] = _mask(other, batch.take(rows))
        elif not batch.in_numpy:
            mask = [each and _mask(other, batch.take([row]))[0] for row, each in enumerate(mask)]
    return mask
