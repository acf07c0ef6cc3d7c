"""An expression as a tree, and its value on vectors of either kind."""

import math
import operator
from collections.abc import Callable, Iterable, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import Generic, NamedTuple, cast

from regress.core import limits
from regress.core.batch import Batch, Indexes, Input
from regress.core.column import Column
from regress.core.errors import RegressError, UsageError
from regress.core.vector import V
from regress.terms.functions import CLOCK, FUNCTIONS, NUMBER, NUMBERS, Function, in_doubles

Variable = Input | int  # what is read of a column: its numbers or times, or for a bare column number, its text

_OPERATIONS = FUNCTIONS | {
    "+": Function(NUMBERS, operator.add),
    "*": Function(NUMBERS, operator.mul),
    "neg": Function(NUMBER, operator.neg),
    "/": in_doubles(operator.truediv),
    "pow": in_doubles(math.pow),
}
COMPARISONS: dict[str, Callable[[Indexes, int], Indexes]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_TESTS = frozenset([*COMPARISONS, "is", "not", "and", "or"])
_ROUNDED = frozenset(op for op, operation in _OPERATIONS.items() if operation.is_rounded)
_BOOLS = (("TRUE", "True", "true"), ("FALSE", "False", "false"))
_BITS_IN_A_CELL = 2 * limits.DIGITS * math.log2(10)


class Node(NamedTuple):
    """An operation on some `args`. Build one with the functions below, which keep to the limits.

    >>> apply("log", power(cell(0), 2)).formula
    'log((c1^2))'
    """

    op: str
    args: tuple["Node", ...] = ()
    formula: str = ""  # the term in column numbers; equal formulas are equal terms
    variables: tuple[Variable, ...] = ()  # in the order in which they appear; a constant has none
    value: Fraction | int = 0  # of a constant, or the exponent of a whole power
    degree: float = 1  # how many times longer than a cell its value may be
    depth: int = 0
    text: str = ""  # which the operation `is` looks for in a column

    @property
    def inputs(self) -> tuple[Input, ...]:
        """The columns that it reads as numbers or times."""
        return tuple(variable for variable in self.variables if isinstance(variable, Input))

    @property
    def labels(self) -> tuple[int, ...]:
        """The columns that it compares with text."""
        return tuple(variable for variable in self.variables if isinstance(variable, int))

    @property
    def is_logical(self) -> bool:
        """Whether it is a test, whose value is 1 in a row that passes and 0 in one that fails."""
        return self.op in _TESTS

    @property
    def is_rounded(self) -> bool:
        """Whether a function rounds this term, row by row."""
        if self.is_logical:
            return False
        return self.op in _ROUNDED or any(arg.is_rounded for arg in self.args)


def cell(column: int, function: str = "", form: str = "") -> Node:
    """Return a column of numbers, or a function of a column of times, which have the strptime format `form`."""
    name = f"c{column + 1}"
    if not function:
        return Node("cell", (), name, (Input(column),))
    arguments = f"{name},{in_quotes(form)}" if form else name
    source = Input(column, is_time=True, format=form, on_the_clock=FUNCTIONS[function].takes == CLOCK)
    return Node(function, (), f"{function}({arguments})", (source,))


def has_text(column: int, text: str) -> Node:
    """Return the test that a column's cell is this text."""
    return Node("is", (), f"(c{column + 1}=={in_quotes(text)})", (column,), degree=0, text=text)


def spellings(text: str) -> Sequence[str]:
    """Return the texts that mean what this one does. R, pandas and polars each write a bool their own way."""
    return next((ways for ways in _BOOLS if text in ways), (text,))


def compared_texts(nodes: Iterable[Node]) -> dict[int, set[str]]:
    """Return the texts that these terms look for in each column."""
    texts: dict[int, set[str]] = {}
    waiting = list(nodes)
    while waiting:
        node = waiting.pop()
        waiting += node.args
        if node.op == "is":
            texts.setdefault(node.labels[0], set()).update(spellings(node.text))
    return texts


def as_decimal(numerator: int, denominator: int) -> str | None:
    """Return a number in full and in its shortest form, or None if its decimals never end.

    >>> as_decimal(-50, 1000), as_decimal(12, 4), as_decimal(1, 3)
    ('-0.05', '3', None)
    """
    places = denominator.bit_length()  # The denominator has fewer twos, and fewer fives, than this.
    scaled, remainder = divmod(abs(numerator) * 10**places, denominator)
    if remainder:
        return None
    # Decimal has no limit on digits, unlike str.
    digits = str(Decimal(scaled)).zfill(places + 1)
    sign = "-" if numerator < 0 else ""
    return f"{sign}{digits[:-places]}.{digits[-places:].rstrip('0')}".removesuffix(".")


def in_quotes(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literal(text: str, value: Fraction) -> Node:
    # A long constant makes the sums as long as a factor would, so it counts toward the degree.
    bits = value.numerator.bit_length() + value.denominator.bit_length()
    return Node("constant", (), text, value=value, degree=bits / _BITS_IN_A_CELL)


ONE = literal("1", Fraction(1))


def power(base: Node, exponent: Node | int) -> Node:
    """Return an exact power, `^`, if the exponent is a whole number above 0, and otherwise `pow`, in doubles."""
    if isinstance(exponent, Node):
        if exponent.variables or exponent.value.denominator > 1 or exponent.value < 1:
            return apply("pow", base, exponent)
        exponent = int(exponent.value)
    if exponent == 1:
        return base
    degree = base.degree * min(exponent, 10**9)  # A larger exponent might not fit in a float.
    return _checked("^", (base,), f"({base.formula}^{exponent})", degree, exponent)


def apply(op: str, *args: Node) -> Node:
    """Return an operator, a comparison or a function of these arguments."""
    if op in _ROUNDED:
        degree = 1.0
    elif op in _TESTS:
        degree = 0.0
    elif op == "*":
        degree = sum(arg.degree for arg in args)
    else:
        degree = max(arg.degree for arg in args)
    return _checked(op, args, _formula(op, [arg.formula for arg in args]), degree)


def connected(word: str, tests: Sequence[Node]) -> Node:
    """Return these tests, joined by `and` or by `or`. There may be any number, as they lengthen no sum."""
    if len(tests) == 1:
        return tests[0]
    formula = f" {word} ".join(test.formula for test in tests)
    depth = 1 + max(test.depth for test in tests)
    return Node(word, tuple(tests), f"({formula})", _variables_of(tests), degree=0, depth=depth)


def _variables_of(nodes: Iterable[Node]) -> tuple[Variable, ...]:
    return tuple(dict.fromkeys(variable for node in nodes for variable in node.variables))


def _formula(op: str, operands: list[str]) -> str:
    """Stored sums are matched by these, so their spelling must never change."""
    if op == "neg":
        return f"(-{operands[0]})"
    if op == "not":
        return f"(not {operands[0]})"
    if op in FUNCTIONS:
        return f"{op}({','.join(operands)})"
    sign = "^" if op == "pow" else op
    return f"({sign.join(operands)})"


def refuse_long(length: int) -> None:
    if length > limits.FORMULA_LENGTH:
        raise UsageError(f"it is longer than the limit of {limits.FORMULA_LENGTH:,} characters")


def _checked(op: str, args: tuple[Node, ...], formula: str, degree: float, exponent: int = 0) -> Node:
    """Return a node that is within the limits. One that reads no column becomes a constant."""
    if degree >= limits.DEGREE + 1:
        raise UsageError(f"its degree is beyond the limit of {limits.DEGREE}")
    refuse_long(len(formula))
    depth = 1 + max(arg.depth for arg in args)
    if depth > limits.NESTING:
        raise UsageError(f"it is nested beyond the limit of {limits.NESTING} levels")
    node = Node(op, args, formula, _variables_of(args), exponent, degree, depth)
    return node if node.variables else _folded(node)


def _folded(node: Node) -> Node:
    one_row = Batch[Column]([0], {}, {})
    try:
        column = Evaluator(one_row).value(node)
    except (ArithmeticError, ValueError):
        raise UsageError(f"{node.formula} has no value") from None
    return literal(node.formula, Fraction(column.values[0], column.scale))._replace(depth=node.depth)


class Evaluator(Generic[V]):
    """The values of terms on one batch of rows, each worked out once."""

    def __init__(self, batch: Batch[V]) -> None:
        self.batch = batch
        self._values: dict[str, V] = {}  # by formula

    def value(self, node: Node) -> V:
        """Return a term's value in each row. Outside a function's domain, this raises whatever `math` raises."""
        if node.formula not in self._values:
            self._values[node.formula] = self._compute(node)
        return self._values[node.formula]

    def checked(self, node: Node, name: str) -> V:
        """Return a term's value in each row, or raise an error that calls the term by this name."""
        try:
            return self.value(node)
        except OverflowError:
            raise RegressError(f"{name} is beyond the range of a double") from None
        except (ZeroDivisionError, ValueError):
            raise RegressError(f"{name} is undefined") from None

    def _compute(self, node: Node) -> V:
        if node.op == "constant":
            return self._constant(Fraction(node.value))
        if node.op == "cell":
            return self.batch.vectors[node.inputs[0]]
        if node.op == "^":
            return self._power(node.args[0], int(node.value))
        if node.is_logical:
            from regress.terms.logic import as_numbers

            return cast(V, as_numbers(node, self))
        is_of_a_time = not node.args
        arguments = [self.batch.vectors[node.inputs[0]]] if is_of_a_time else map(self.value, node.args)
        return cast(V, _OPERATIONS[node.op].compute(*arguments))

    def _constant(self, value: Fraction) -> V:
        if self.batch.vectors:
            return next(iter(self.batch.vectors.values())).filled(value)
        rows = len(self.batch.lines)
        if not self.batch.in_numpy:
            return cast(V, Column([value.numerator] * rows, value.denominator))

        from regress.core.limbs import Limbs

        return cast(V, Limbs.table([value.numerator], value.denominator).filled_from(0, rows))

    def _power(self, base: Node, exponent: int) -> V:
        """Multiply by one factor at a time, as long numbers are multiplied sooner by short ones than by each other."""
        first = self.value(base)
        raised = first
        for k in range(2, exponent + 1):
            formula = f"({base.formula}^{k})"
            if formula not in self._values:
                self._values[formula] = raised * first
            raised = self._values[formula]
        return raised
