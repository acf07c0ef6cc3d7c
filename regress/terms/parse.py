"""The text of a term to its tree. Python's parser finds the structure, and nothing is ever run."""

import ast
import math
import re
from collections.abc import Callable
from fractions import Fraction
from typing import TypeVar

from regress.core import cells, limits
from regress.core.errors import RegressError, UsageError, quoted
from regress.core.schema import Schema
from regress.terms.expression import FUNCTIONS, Node, apply, cell, literal, power, refuse_long
from regress.terms.tokens import TOKEN, outside_brackets, parted, unquoted

__all__ = ["TOKEN", "Tree", "built", "outside_brackets", "parse", "parted", "unquoted"]

T = TypeVar("T")

_IN_PYTHON = {"^": "**", **{sign: sign for sign in ("+", "-", "*", "/", "**", "(", ")", ",")}}
_ARITHMETIC = {ast.Add: "+", ast.Mult: "*", ast.Div: "/"}
_TIMES = ("days", "seconds")
_STRPTIME_CODES = frozenset("aAwdbBmyYHIpMSfzZjUWcxXGuV%")
_TOO_DEEP = f"it is nested beyond the limit of {limits.NESTING} levels"


def parse(text: str, schema: Schema) -> Node:
    """Return the tree of an expression, which must use some column."""
    node = built(text, schema, Tree.build)
    if not node.inputs:
        remedy = f"in an expression, write c before a column's number: {_with_a_column(text, schema)}"
        raise UsageError(f"{quoted(text)} uses no column; {remedy}")
    return node


def _with_a_column(text: str, schema: Schema) -> str:
    """Guess what was meant by an expression of numbers alone: 1/c3^2 for 1/3^2."""
    numbers = re.finditer(r"(?<![\w.^])\d{1,4}(?![\w.])", text)
    positions = [number for number in numbers if 0 < int(number[0]) <= schema.width]
    if not positions:
        return "log(c1)"
    guess = next((number for number in positions if number[0] != "1"), positions[0])
    return f"{text[: guess.start()]}c{text[guess.start() :]}"


def built(text: str, schema: Schema, build: "Callable[[Tree, ast.expr], T]", signs: dict[str, str] | None = None) -> T:
    """Return what `build` makes of the text's syntax. `signs` is any further operators, each with Python's spelling."""
    operators = _IN_PYTHON | (signs or {})
    try:
        refuse_long(len(text))
        tokens = re.findall(TOKEN, text)
        # Placeholders keep Python's keywords and its spellings of numbers out of the matter.
        source = " ".join(operators.get(token, f"t{i}") for i, token in enumerate(tokens))
        return build(Tree(tokens, schema), ast.parse(source, mode="eval").body)
    except (RecursionError, MemoryError):
        message = _TOO_DEEP
    except SyntaxError as error:
        what = "a test such as x > 0 and site == 'north'" if signs else "an expression or a column"
        message = _TOO_DEEP if "nested" in error.msg else f"not {what}; {schema.offer(text)}"
    except RegressError as error:
        message = error.message
    raise UsageError(message if quoted(text) in message else f"{quoted(text)}: {message}")


class Tree:
    """Builds nodes from Python's syntax, in which each name, number or string is `t` and its place among the tokens."""

    def __init__(self, tokens: list[str], schema: Schema) -> None:
        self._tokens = tokens
        self.schema = schema

    def token(self, syntax: ast.expr) -> str:
        """Return the text of a name, a number or a string; it is empty for anything else."""
        return self._tokens[int(syntax.id[1:])] if isinstance(syntax, ast.Name) else ""

    def number(self, syntax: ast.expr) -> str:
        """Return the text of a number, with any minus sign; it is empty for anything else."""
        sign = ""
        if isinstance(syntax, ast.UnaryOp) and isinstance(syntax.op, ast.USub):
            sign = "-"
            syntax = syntax.operand
        token = self.token(syntax)
        return sign + token if re.match(r"\.?[0-9]", token) else ""

    def build(self, syntax: ast.expr) -> Node:
        match syntax:
            case ast.Name():
                return self._operand(self.token(syntax))
            case ast.UnaryOp(ast.UAdd(), operand):
                return self.build(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return apply("neg", self.build(operand))
            case ast.BinOp(left, ast.Pow(), right):
                return power(self.build(left), self.build(right))
            case ast.BinOp(left, ast.Sub(), right):
                return apply("+", self.build(left), apply("neg", self.build(right)))
            case ast.BinOp(left, ast.Add() | ast.Mult() | ast.Div() as op, right):
                return apply(_ARITHMETIC[type(op)], self.build(left), self.build(right))
            case ast.Call(ast.Name() as function, [argument, *more], []):
                return self._call(self.token(function), argument, more)
        raise UsageError("only + - * / ^ and functions of one argument are allowed")

    def _call(self, function: str, argument: ast.expr, more: list[ast.expr]) -> Node:
        if function in _TIMES:
            return self._time(function, argument, more)
        if function in ("factor", "C"):
            raise UsageError(
                "a category is a column, alone or in a product, as in x*factor(c1) or factor(c1, 'baseline')"
            )
        if function not in (*FUNCTIONS, "abs", "I"):
            raise UsageError(f"no function {quoted(function)}; there are {', '.join([*FUNCTIONS, 'abs', *_TIMES])}")
        if more:
            raise UsageError(f"{function} takes one argument")
        return self.build(argument) if function == "I" else apply(function, self.build(argument))

    def _time(self, function: str, argument: ast.expr, more: list[ast.expr]) -> Node:
        node = self.build(argument)
        form = unquoted(self.token(more[0])) if len(more) == 1 else None
        if node.op != "cell" or (more and not form):
            raise UsageError(f"{function} takes a column and perhaps a format, as in {function}(c1, '%d/%m/%Y')")
        for directive in re.findall("%.?", form or ""):
            if directive[1:] not in _STRPTIME_CODES:
                raise UsageError(f"a format for strptime has no {directive}")
        return cell(node.inputs[0].column, function, form or "")

    def _operand(self, token: str) -> Node:
        """Return a number, a column by its name or as c3, or pi."""
        if token[0] in "0123456789." and (number := cells.number(token)):
            value = Fraction(*number.value)
            if number.is_percentage:
                raise UsageError(f"in arithmetic, write {token} as a fraction: {float(value):g}")
            return literal(token, value)
        name = token[1:-1] if token[0] in "{`" else token
        if (column := self.schema.find(name)) is not None:
            return cell(column)
        if re.fullmatch(r"c[0-9]{1,9}", token) and 0 < int(token[1:]) <= self.schema.width:
            return cell(int(token[1:]) - 1)
        if token == "pi":
            return literal(token, Fraction(math.pi))
        raise UsageError(f"no column {quoted(token)}; {self.schema.offer(name)}")
