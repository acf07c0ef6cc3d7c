"""The text of a term to its tree. Python's parser finds the structure, and nothing is ever run."""

import ast
import math
import re
from fractions import Fraction

from regress.core import cells, limits
from regress.core.errors import RegressError, UsageError, listed, quoted
from regress.reader.layout import Layout
from regress.terms.expression import FUNCTIONS, Node, apply, cell, literal, power, refuse_long

_TOKEN = r"\{[^}]*\}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?|[^\W\d][\w.]*|\*\*|\S"
_OPERATORS = ("+", "-", "*", "/", "^", "**", "(", ")")
_TIMES = ("days", "seconds")


def parse(text: str, layout: Layout) -> Node:
    try:
        node = _parse(re.findall(_TOKEN, text), layout)
    except RegressError as error:
        where = "" if quoted(text) in error.message else f"{quoted(text)}: "
        raise UsageError(where + error.message) from None
    if not node.inputs:
        numbers = (
            match for match in re.finditer(r"(?<![\w.^])\d{1,4}(?![\w.])", text) if 0 < int(match[0]) <= layout.width
        )
        guess = max(numbers, key=lambda match: match[0] != "1", default=None)
        remedy = f"{text[: guess.start()]}c{text[guess.start() :]}" if guess else "log(c1)"
        raise UsageError(f"{quoted(text)} uses no column; in an expression, write c before a column's number: {remedy}")
    return node


def outside_brackets(text: str, signs: str) -> list[int]:
    """The places of these signs, where no parenthesis or brace holds them and an operand comes before."""
    places, depth, previous = [], 0, "("
    for match in re.finditer(_TOKEN, text):
        depth += (match[0] == "(") - (match[0] == ")")
        if match[0] in signs and depth == 0 and (previous == ")" or previous not in _OPERATORS):
            places.append(match.start())
        previous = match[0]
    return places


def _parse(tokens: list[str], layout: Layout) -> Node:
    # Placeholders keep Python's keywords and its spellings of numbers out of the matter.
    source = " ".join(token.replace("^", "**") if token in _OPERATORS else f"t{i}" for i, token in enumerate(tokens))
    too_deep = UsageError(f"it is nested beyond the limit of {limits.NESTING} levels")
    refuse_long(len(tokens))
    try:
        return _Tree(tokens, layout).build(ast.parse(source, mode="eval").body)
    except (RecursionError, MemoryError):
        raise too_deep from None
    except SyntaxError as error:
        if "nested" in error.msg:
            raise too_deep from None
        raise UsageError(f"not an expression or a column; {_known(layout)}") from None


class _Tree:
    def __init__(self, tokens: list[str], layout: Layout) -> None:
        self._tokens = tokens
        self._layout = layout

    def build(self, tree: ast.expr) -> Node:
        match tree:
            case ast.Name(name):
                return self._operand(self._tokens[int(name[1:])])
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
                return apply("neg", self.build(operand)) if isinstance(op, ast.USub) else self.build(operand)
            case ast.BinOp(left, ast.Pow(), right):
                return power(self.build(left), self.build(right))
            case ast.BinOp(left, ast.Sub(), right):
                return apply("+", self.build(left), apply("neg", self.build(right)))
            case ast.BinOp(left, ast.Add() | ast.Mult() | ast.Div() as op, right):
                return apply({ast.Add: "+", ast.Mult: "*", ast.Div: "/"}[type(op)], self.build(left), self.build(right))
            case ast.Call(ast.Name(name), [argument], []):
                return self._call(self._tokens[int(name[1:])], argument)
        raise UsageError("only + - * / ^ and functions of one argument are allowed")

    def _call(self, function: str, argument: ast.expr) -> Node:
        if function in (*FUNCTIONS, "abs"):
            return apply(function, self.build(argument))
        if function not in _TIMES:
            raise UsageError(f"no function {quoted(function)}; there are {', '.join([*FUNCTIONS, 'abs', *_TIMES])}")
        if (node := self.build(argument)).op != "cell":
            raise UsageError(f"{function} takes a column, as in {function}(c1)")
        return cell(min(node.inputs).column, function)

    def _operand(self, token: str) -> Node:
        if token[0] in "0123456789." and (found := cells.number(token)):
            return literal(token, Fraction(*found[0]))
        if (column := self._layout.find(token.removeprefix("{").removesuffix("}"))) is not None:
            return cell(column)
        if re.fullmatch(r"c[0-9]{1,9}", token) and 0 < int(token[1:]) <= self._layout.width:
            return cell(int(token[1:]) - 1)
        if token == "pi":
            return literal(token, Fraction(math.pi))
        raise UsageError(f"no column {quoted(token)}; {_known(self._layout, token)}")


def _known(layout: Layout, name: str = "") -> str:
    import difflib

    names = [f"{{{other}}}" if re.search(r"[^\w.]", other) else other for other in layout.names if other]
    if close := difflib.get_close_matches(name, names, 1):
        return f"did you mean {close[0]}?"
    return f"the columns are {listed(names)}" if names else f"the table has no header, and columns 1 to {layout.width}"
