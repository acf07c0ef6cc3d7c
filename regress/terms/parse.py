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

T = TypeVar("T")

STRING = r"'(?:[^']|'')*+'|\"(?:[^\"]|\"\")*+\""
TOKEN = (
    rf"\{{[^{{}}]*\}}|`[^`]*`|{STRING}|(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?%?|[^\W\d][\w.]*|\*\*|[<>=!]=|\S"
)
_OPERATORS = {"^": "**", **{sign: sign for sign in ("+", "-", "*", "/", "**", "(", ")", ",")}}
_TIMES = ("days", "seconds")


def parse(text: str, schema: Schema) -> Node:
    node = built(text, schema, Tree.build)
    if not node.inputs:
        numbers = (
            each for each in re.finditer(r"(?<![\w.^])\d{1,4}(?![\w.])", text) if 0 < int(each[0]) <= schema.width
        )
        guess = max(numbers, key=lambda match: match[0] != "1", default=None)
        remedy = f"{text[: guess.start()]}c{text[guess.start() :]}" if guess else "log(c1)"
        raise UsageError(f"{quoted(text)} uses no column; in an expression, write c before a column's number: {remedy}")
    return node


def built(text: str, schema: Schema, build: "Callable[[Tree, ast.expr], T]", signs: dict[str, str] | None = None) -> T:
    """`signs` is any further operators, each with Python's spelling."""
    operators, too_deep = _OPERATORS | (signs or {}), f"it is nested beyond the limit of {limits.NESTING} levels"
    try:
        refuse_long(len(text))
        tokens = re.findall(TOKEN, text)
        # Placeholders keep Python's keywords and its spellings of numbers out of the matter.
        source = " ".join(operators.get(token, f"t{i}") for i, token in enumerate(tokens))
        return build(Tree(tokens, schema), ast.parse(source, mode="eval").body)
    except (RecursionError, MemoryError):
        message = too_deep
    except SyntaxError as error:
        what = "a test such as x > 0 and site == 'north'" if signs else "an expression or a column"
        message = too_deep if "nested" in error.msg else f"not {what}; {schema.offer(text)}"
    except RegressError as error:
        message = error.message
    raise UsageError(message if quoted(text) in message else f"{quoted(text)}: {message}")


def outside_brackets(text: str, signs: str) -> list[int]:
    """The places of these signs, where no parenthesis, brace or quote holds them and an operand comes before."""
    places, depth, previous = [], 0, "("
    for match in re.finditer(TOKEN, text[: 100 * limits.FORMULA_LENGTH]):
        depth += (match[0] == "(") - (match[0] == ")")
        if match[0] in [*signs] and depth == 0 and (previous == ")" or previous not in _OPERATORS):
            places.append(match.start())
        previous = match[0]
    return places


def parted(text: str, signs: str) -> list[str]:
    cuts = outside_brackets(text, signs)
    return [text[start + 1 : end].strip() for start, end in zip([-1, *cuts], [*cuts, len(text)])]


def unquoted(token: str) -> str | None:
    return token[1:-1].replace(token[0] * 2, token[0]) if re.fullmatch(STRING, token) else None


class Tree:
    def __init__(self, tokens: list[str], schema: Schema) -> None:
        self._tokens = tokens
        self.schema = schema

    def token(self, tree: ast.expr) -> str:
        return self._tokens[int(tree.id[1:])] if isinstance(tree, ast.Name) else ""

    def number(self, tree: ast.expr) -> str:
        """The text of a number, with any minus sign; empty for anything else."""
        if isinstance(tree, ast.UnaryOp) and isinstance(tree.op, ast.USub) and isinstance(tree.operand, ast.Name):
            return (digits := self.number(tree.operand)) and f"-{digits}"
        return token if re.match(r"\.?[0-9]", token := self.token(tree)) else ""

    def build(self, tree: ast.expr) -> Node:
        match tree:
            case ast.Name():
                return self._operand(self.token(tree))
            case ast.UnaryOp(ast.USub() | ast.UAdd() as op, operand):
                return apply("neg", self.build(operand)) if isinstance(op, ast.USub) else self.build(operand)
            case ast.BinOp(left, ast.Pow(), right):
                return power(self.build(left), self.build(right))
            case ast.BinOp(left, ast.Sub(), right):
                return apply("+", self.build(left), apply("neg", self.build(right)))
            case ast.BinOp(left, ast.Add() | ast.Mult() | ast.Div() as op, right):
                return apply({ast.Add: "+", ast.Mult: "*", ast.Div: "/"}[type(op)], self.build(left), self.build(right))
            case ast.Call(ast.Name() as function, [argument, *more], []):
                return self._call(self.token(function), argument, [unquoted(self.token(each)) for each in more])
        raise UsageError("only + - * / ^ and functions of one argument are allowed")

    def _call(self, function: str, argument: ast.expr, more: list[str | None]) -> Node:
        if function in (*FUNCTIONS, "abs", "I"):
            if more:
                raise UsageError(f"{function} takes one argument")
            return self.build(argument) if function == "I" else apply(function, self.build(argument))
        if function in ("factor", "C"):
            raise UsageError(
                "a category is a column, alone or in a product, as in x*factor(c1) or factor(c1, 'baseline')"
            )
        if function not in _TIMES:
            raise UsageError(f"no function {quoted(function)}; there are {', '.join([*FUNCTIONS, 'abs', *_TIMES])}")
        if (node := self.build(argument)).op != "cell" or len(more) > 1 or not all(more):
            raise UsageError(f"{function} takes a column and perhaps a format, as in {function}(c1, '%d/%m/%Y')")
        form = "".join(filter(None, more))
        if odd := [each for each in re.findall("%.?", form) if each[1:] not in [*"aAwdbBmyYHIpMSfzZjUWcxXGuV%"]]:
            raise UsageError(f"a format for strptime has no {odd[0]}")
        return cell(node.inputs[0].column, function, form)

    def _operand(self, token: str) -> Node:
        if token[0] in "0123456789." and (found := cells.number(token)):
            if found.is_percentage:
                raise UsageError(f"in arithmetic, write {token} as a fraction: {float(Fraction(*found.value)):g}")
            return literal(token, Fraction(*found.value))
        name = token[1:-1] if token[0] in "{`" else token
        if (column := self.schema.find(name)) is not None:
            return cell(column)
        if re.fullmatch(r"c[0-9]{1,9}", token) and 0 < int(token[1:]) <= self.schema.width:
            return cell(int(token[1:]) - 1)
        if token == "pi":
            return literal(token, Fraction(math.pi))
        raise UsageError(f"no column {quoted(token)}; {self.schema.offer(name)}")
