"""An expression as a tree, and its value on vectors of either kind."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Generic, NamedTuple, cast

from regress.core import limits
from regress.core.batch import Batch, Input
from regress.core.column import Column
from regress.core.errors import RegressError, UsageError
from regress.core.vector import V, Vector

Variable = Input | int  # what is read of a column: its numbers or times, or for a bare column number, its text

FUNCTIONS = ("log", "log2", "log10", "exp", "sqrt", "sin", "cos", "tan")
_IN_DOUBLES: dict[str, Callable[..., float]] = {
    "/": operator.truediv,
    "pow": math.pow,
    **{name: getattr(math, name) for name in FUNCTIONS},
}
_EXACT: dict[str, Callable[..., Vector]] = {"+": operator.add, "*": operator.mul, "neg": operator.neg, "abs": abs}
_BITS_IN_A_CELL = 2 * limits.DIGITS * math.log2(10)


class Node(NamedTuple):
    """An operation on some `args`. Build one with `cell`, `literal`, `power` or `apply`, which keep to the limits.

    >>> apply("log", power(cell(0), 2)).formula
    'log((c1^2))'
    """

    op: str
    args: tuple["Node", ...] = ()
    formula: str = ""  # the term in column numbers; equal formulas are equal terms
    inputs: tuple[Input, ...] = ()  # in the order in which they appear
    value: Fraction | int = 0  # of a constant, or the exponent of a whole power
    degree: float = 1  # how many times longer than a cell its value may be
    depth: int = 0

    @property
    def is_rounded(self) -> bool:
        """Whether a function rounds this term, row by row."""
        return bool(self.inputs) and (self.op in _IN_DOUBLES or any(arg.is_rounded for arg in self.args))


def cell(column: int, unit: str = "", form: str = "") -> Node:
    """Return a column of numbers, or of times counted in `days` or `seconds`, which have the strptime format `form`."""
    name = f"c{column + 1}"
    if not unit:
        return Node("cell", (), name, (Input(column),))
    arguments = f"{name},{in_quotes(form)}" if form else name
    return Node(unit, (), f"{unit}({arguments})", (Input(column, is_time=True, format=form),))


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
        if exponent.inputs or exponent.value.denominator > 1 or exponent.value < 1:
            return apply("pow", base, exponent)
        exponent = int(exponent.value)
    if exponent == 1:
        return base
    degree = base.degree * min(exponent, 10**9)  # A larger exponent might not fit in a float.
    return _checked("^", (base,), f"({base.formula}^{exponent})", degree, exponent)


def apply(op: str, *args: Node) -> Node:
    """Return an operator or a function of these arguments."""
    if op in _IN_DOUBLES:
        degree = 1.0
    elif op == "*":
        degree = sum(arg.degree for arg in args)
    else:
        degree = max(arg.degree for arg in args)
    return _checked(op, args, _formula(op, [arg.formula for arg in args]), degree)


def _formula(op: str, operands: list[str]) -> str:
    """Stored sums are matched by these, so their spelling must never change."""
    if op == "neg":
        return f"(-{operands[0]})"
    if len(operands) == 1:
        return f"{op}({operands[0]})"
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
    inputs = tuple(dict.fromkeys(source for arg in args for source in arg.inputs))
    node = Node(op, args, formula, inputs, exponent, degree, depth)
    return node if inputs else _folded(node)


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
        self._batch = batch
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
        if not node.args:
            vector = self._batch.vectors[node.inputs[0]]
            return vector * vector.filled(Fraction(1, 86400)) if node.op == "days" else vector
        if node.op == "^":
            return self._power(node.args[0], int(node.value))
        first, *others = map(self.value, node.args)
        if node.op in _IN_DOUBLES:
            return first.call(_IN_DOUBLES[node.op], others)
        return cast(V, _EXACT[node.op](first, *others))

    def _constant(self, value: Fraction) -> V:
        if self._batch.vectors:
            return next(iter(self._batch.vectors.values())).filled(value)
        return cast(V, Column([value.numerator] * len(self._batch.lines), value.denominator))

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
