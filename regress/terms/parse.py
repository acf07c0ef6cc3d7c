"""The text of a term to its tree. Python's parser finds the structure, and nothing is ever run."""

import ast
import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from regress.core import cells, dates, limits
from regress.core.errors import RegressError, UsageError, quoted
from regress.core.schema import DATES, LOGICAL, TEXT, Schema
from regress.core.text import composed
from regress.terms.expression import (
    ONE,
    Node,
    apply,
    as_decimal,
    cell,
    connected,
    has_text,
    literal,
    power,
    refuse_long,
)
from regress.terms.functions import CLOCK, FUNCTIONS, NUMBER, SYNONYMS, TIME
from regress.terms.tokens import COMPARISON_SIGNS, NAME, TOKEN, holds_test, unquoted
from regress.terms.typed import typed_number

# Python's spelling of each sign. R's & | ! bind as loosely as Python's words do.
_IN_PYTHON = {sign: sign for sign in ("+", "-", "*", "/", "**", "(", ")", ",", *COMPARISON_SIGNS)}
_IN_PYTHON |= {"^": "**", "&": "and", "&&": "and", "|": "or", "||": "or", "!": "not"}
_ARITHMETIC = {ast.Add: "+", ast.Mult: "*", ast.Div: "/"}
_COMPARISONS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.Eq: "==", ast.NotEq: "!="}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}
_TRUTHS = {"TRUE": 1, "True": 1, "FALSE": 0, "False": 0}
_STRPTIME_CODES = frozenset("aAwdbBmyYHIpMSfzZjUWcxXGuV%")
_TOO_DEEP = f"it is nested beyond the limit of {limits.NESTING} levels"


def parse(text: str, schema: Schema) -> Node:
    """Return the tree of an expression, which must use some column."""
    node = built(text, schema, Tree.term)
    if not node.variables:
        remedy = f"in an expression, write c before a column's number: {_with_a_column(text, schema)}"
        raise UsageError(f"{quoted(text)} uses no column; {remedy}")
    return node


def parse_test(text: str, schema: Schema) -> Node:
    """Return the tree of an expression that must be a test."""
    return built(text, schema, Tree.test, is_test=True)


def _with_a_column(text: str, schema: Schema) -> str:
    """Guess what was meant by an expression of numbers alone: 1/c3^2 for 1/3^2."""
    numbers = re.finditer(r"(?<![\w.^])\d{1,4}(?![\w.])", text)
    positions = [number for number in numbers if 0 < int(number[0]) <= schema.width]
    if not positions:
        return "log(c1)"
    guess = next((number for number in positions if number[0] != "1"), positions[0])
    return f"{text[: guess.start()]}c{text[guess.start() :]}"


def built(text: str, schema: Schema, build: "Callable[[Tree, ast.expr], Node]", *, is_test: bool = False) -> Node:
    """Return what `build` makes of the text's syntax, or raise an error that quotes the text."""
    try:
        refuse_long(len(text))
        tokens = re.findall(TOKEN, text)
        return build(Tree(tokens, schema), ast.parse(_in_python(tokens, schema), mode="eval").body)
    except (RecursionError, MemoryError):
        message = _TOO_DEEP
    except SyntaxError as error:
        message = _TOO_DEEP if "nested" in error.msg else _not_understood(text, schema, is_test)
    except RegressError as error:
        message = error.message
    raise UsageError(message if quoted(text) in message else f"{quoted(text)}: {message}")


def _not_understood(text: str, schema: Schema, is_test: bool) -> str:
    if is_test or holds_test(text) or "=" in re.findall(TOKEN, text):
        return f"not a test such as x > 0 and site == 'north'; {schema.offer(text)}"
    return f"not an expression or a column; {schema.offer(text)}"


def _in_python(tokens: list[str], schema: Schema) -> str:
    """Return the source that Python is to parse: `t0 ** t2 > t4` for `x^2 > 9`.

    Placeholders keep Python's keywords and its spellings of numbers out of the matter. The words of a test may also be
    columns' names, so `and` and `or` count only after an operand, and `not` only before one.
    """
    words = []
    follows_operand = False
    for place, token in enumerate(tokens):
        if token in ("and", "or") and follows_operand:
            word = token
        elif token == "not":
            next_token = tokens[place + 1] if place + 1 < len(tokens) else ")"
            is_name = schema.find(token) is not None and next_token != "(" and next_token in _IN_PYTHON
            word = f"t{place}" if is_name else token
        else:
            word = _IN_PYTHON.get(token, f"t{place}")
        words.append(word)
        follows_operand = word in (")", f"t{place}")
    return " ".join(words)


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

    def term(self, syntax: ast.expr) -> Node:
        """Return the node of a whole term, whose formula must be short enough to be read back from stored sums."""
        node = self.build(syntax)
        refuse_long(len(node.formula))
        return node

    def test(self, syntax: ast.expr) -> Node:
        """Return a node that must be a test, as a frame's bool column is."""
        node = self.build(syntax)
        if self._kind(node) == LOGICAL:
            return apply("!=", node, _constant(Fraction(0)))
        if not node.is_logical:
            raise UsageError("a test compares two things with < <= > >= == or !=")
        return node

    def build(self, syntax: ast.expr) -> Node:
        """Return the node of any expression. A chain such as 1 < x < 3 is its comparisons, joined by `and`."""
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
            case ast.UnaryOp(ast.Not(), operand):
                return apply("not", self.test(operand))
            case ast.BoolOp(op, operands):
                return connected("and" if isinstance(op, ast.And) else "or", [self.test(part) for part in operands])
            case ast.Compare(left, ops, rights) if all(type(op) in _COMPARISONS for op in ops):
                signs = [_COMPARISONS[type(op)] for op in ops]
                return connected("and", list(map(self._comparison, [left, *rights], signs, rights)))
        raise UsageError("only + - * / ^, tests and functions are allowed")

    def _kind(self, node: Node) -> str | None:
        """Return what a bare column holds, and None for any other term."""
        return self.schema.kinds[node.inputs[0].column] if node.op == "cell" else None

    def _beside(self, syntax: ast.expr, other: Node) -> Node:
        """Return a term that is set against the other. There, a bare number may be a percentage, or be in doubt."""
        if number := self.number(syntax):
            return _constant(typed_number(number, other, self.schema))
        return self.build(syntax)

    def _comparison(self, left: ast.expr, sign: str, right: ast.expr) -> Node:
        """Return one comparison. A bare number or text goes on the right, where the left side shows how to read it."""
        if unquoted(self.token(left)) is not None or self.number(left):
            left, right = right, left
            sign = _MIRRORED[sign]
        subject = self.build(left)
        text = unquoted(self.token(right))
        if text is not None:
            return self._comparison_with_text(subject, sign, text)
        if self._kind(subject) == TEXT:
            raise UsageError(f"text goes in quotes, as in {self._column_name(subject)} == 'north'")
        other = self._beside(right, subject)
        if not (subject.variables or other.variables):
            raise UsageError("it uses no column; write c before a column's number, as in c1 > 0")
        if self._kind(subject) == DATES and not other.variables:
            raise UsageError(f"a date goes in quotes, as in {self._column_name(subject)} < '2024-01-31'")
        return apply(sign, subject, other)

    def _comparison_with_text(self, subject: Node, sign: str, text: str) -> Node:
        if subject.op not in ("cell", "days", "seconds"):
            raise UsageError(f"only a column can be compared with {quoted(text)}")
        [source] = subject.inputs
        if subject.op == "cell" and self._kind(subject) != DATES and sign in ("==", "!="):
            equality = has_text(source.column, self._level(subject, text))
            return equality if sign == "==" else apply("not", equality)
        time = dates.seconds(text)
        if time is None and source.format:
            time = dates.by_format(text, source.format)
        if time is None:
            raise UsageError(f"{quoted(text)} is not a date such as '2024-01-31'; other text has only == and !=")
        return apply(sign, cell(source.column, "seconds", source.format), _constant(Fraction(*time)))

    def _level(self, column: Node, text: str) -> str:
        """Return a text as the column's reader would have it."""
        level = composed(text.strip())
        if not level:
            raise UsageError("an empty cell is missing, and its row is left out anyway")
        if self._kind(column) != LOGICAL:
            return level
        if level.upper() not in _TRUTHS:
            remedy = f"compare it with 'True' or 'False', and not with {quoted(text)}"
            raise UsageError(f"{self._column_name(column)} is true or false, so {remedy}")
        return level.upper()

    def _column_name(self, node: Node) -> str:
        return self.schema.spelled(node.inputs[0].column)

    def _call(self, name: str, argument: ast.expr, more: list[ast.expr]) -> Node:
        function = SYNONYMS.get(name, name)
        if function == "I":
            takes = NUMBER
        elif function in FUNCTIONS:
            takes = FUNCTIONS[function].takes
        else:
            raise UsageError(self._no_function(name, [argument, *more]))
        if takes in (TIME, CLOCK):
            return self._time(function, argument, more)
        if bool(more) == (takes == NUMBER):
            raise UsageError(f"{name} takes {'one argument' if more else takes}")
        if function == "I":
            return self.build(argument)
        return self._of_several(function, [argument, *more]) if more else apply(function, self.build(argument))

    def _of_several(self, function: str, arguments: list[ast.expr]) -> Node:
        """Return pmin(pmin(a,b),c) for pmin(a,b,c). Its bare numbers are set against the first other argument."""
        terms = {place: self.build(syntax) for place, syntax in enumerate(arguments) if not self.number(syntax)}
        subject = next(iter(terms.values()), ONE)
        nodes = [
            terms[place] if place in terms else self._beside(syntax, subject) for place, syntax in enumerate(arguments)
        ]
        return reduce(partial(apply, function), nodes)

    def _no_function(self, name: str, arguments: list[ast.expr]) -> str:
        if name in ("factor", "as.factor", "C"):
            return "a category stands alone or in a product, as in x*factor(c1) or factor(c1, 'baseline')"
        if name in ("lag", "diff"):
            node = self.build(arguments[0])
            column = self.schema.name(node.inputs[0].column) if node.inputs else "COLUMN"
            return _made_by_miller(name, column, is_one_step=node.op == "cell" and len(arguments) == 1)
        if name == "poly":
            return "write a polynomial's powers out, as x and x^2, or give --poly"
        return f"no function {quoted(name)}; there are {', '.join(FUNCTIONS)}"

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
        if token in _TRUTHS:
            return _constant(Fraction(_TRUTHS[token]))
        raise UsageError(f"no column {quoted(token)}; {self.schema.offer(name)}")


def _constant(value: Fraction) -> Node:
    """Return a number that was typed in some other way (90%, a date), with a formula that reads back as its value."""
    text = as_decimal(value.numerator, value.denominator)
    assert text is not None
    return literal(text, value)


def _made_by_miller(function: str, column: str, is_one_step: bool) -> str:
    """Return how to make a lag or a difference first. Miller's own `delta` would give the first row a false 0."""
    import shlex

    shifted = f"{column}_shift"
    command = f"mlr --csv step -a shift -f {shlex.quote(column)}"
    advice = f"put Miller first, as in {command} FILE | regress, which adds the row above's value as {shifted}"
    if is_one_step:
        now, before = (name if re.fullmatch(NAME, name) else f"{{{name}}}" for name in (column, shifted))
        advice += f"; then write {before}" if function == "lag" else f"; then write I({now} - {before})"
    return f"{function} would depend on the rows' order; {advice} (for groups, give step -g too)"
