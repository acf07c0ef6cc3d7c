"""A term as a tree, and its value on vectors of either kind."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from regress.core import limits
from regress.core.batch import Batch, Input
from regress.core.column import Column
from regress.core.errors import RegressError, UsageError
from regress.core.vector import V

FUNCTIONS = ("log", "log2", "log10", "exp", "sqrt", "sin", "cos", "tan")
_IN_DOUBLES: dict[str, Callable[..., float]] = {
    "/": operator.truediv,
    "pow": math.pow,
    **{name: getattr(math, name) for name in FUNCTIONS},
}
_EXACT: dict[str, Callable[..., Any]] = {"+": operator.add, "*": operator.mul, "neg": operator.neg, "abs": abs}
_BITS_IN_A_CELL = 2 * limits.DIGITS * math.log2(10)


class Node(NamedTuple):
    """Build one with `cell`, `literal`, `power` or `apply`, which keep to the limits."""

    op: str
    args: tuple["Node", ...] = ()
    formula: str = ""  # the term in column numbers; equal formulas are equal terms
    inputs: tuple[Input, ...] = ()  # in the order in which they appear
    value: Fraction | int = 0  # of a constant, or the exponent of a whole power
    degree: float = 1
    depth: int = 0

    @property
    def is_rounded(self) -> bool:
        """Whether a function rounds this term, row by row."""
        return bool(self.inputs) and (self.op in _IN_DOUBLES or any(arg.is_rounded for arg in self.args))


def cell(column: int, unit: str = "", form: str = "") -> Node:
    """A column of numbers, or of times counted in `days` or `seconds`."""
    name = f"c{column + 1}"
    argument = f"{name},{in_quotes(form)}" if form else name
    return Node(unit or "cell", (), f"{unit}({argument})" if unit else name, (Input(column, bool(unit), form),))


def in_quotes(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def literal(text: str, value: Fraction) -> Node:
    # A long constant makes the sums as long as a factor would, so it counts toward the degree.
    bits = value.numerator.bit_length() + value.denominator.bit_length()
    return Node("constant", (), text, value=value, degree=bits / _BITS_IN_A_CELL)


ONE = literal("1", Fraction(1))


def power(base: Node, exponent: Node | int) -> Node:
    if isinstance(exponent, Node):
        if exponent.inputs or exponent.value.denominator > 1 or exponent.value < 1:
            return apply("pow", base, exponent)
        exponent = int(exponent.value)
    if exponent == 1:
        return base
    return _checked("^", (base,), f"({base.formula}^{exponent})", base.degree * min(exponent, 10**9), exponent)


def apply(op: str, *args: Node) -> Node:
    formulas, degrees = [arg.formula for arg in args], [arg.degree for arg in args]
    if len(args) == 2:
        formula = f"({formulas[0]}{'^' if op == 'pow' else op}{formulas[1]})"
    else:
        formula = f"(-{formulas[0]})" if op == "neg" else f"{op}({formulas[0]})"
    return _checked(op, args, formula, sum(degrees) if op == "*" else 1 if op in _IN_DOUBLES else max(degrees))


def refuse_long(length: int) -> None:
    if length > limits.FORMULA_LENGTH:
        raise UsageError(f"it is longer than the limit of {limits.FORMULA_LENGTH:,} characters")


def _checked(op: str, args: tuple[Node, ...], formula: str, degree: float, exponent: int = 0) -> Node:
    if degree >= limits.DEGREE + 1:
        raise UsageError(f"its degree is beyond the limit of {limits.DEGREE}")
    refuse_long(len(formula))
    depth = 1 + max(arg.depth for arg in args)
    if depth > limits.NESTING:
        raise UsageError(f"it is nested beyond the limit of {limits.NESTING} levels")
    node = Node(
        op, args, formula, tuple(dict.fromkeys(each for arg in args for each in arg.inputs)), exponent, degree, depth
    )
    if node.inputs:
        return node
    try:
        folded = Evaluator(Batch[Column]([0], {}, {})).value(node)
    except (ArithmeticError, ValueError):
        raise UsageError(f"{formula} has no value") from None
    return literal(formula, Fraction(folded.values[0], folded.scale))._replace(depth=depth)


class Evaluator(dict[str, V]):
    """The values of terms on one batch of rows, each worked out once."""

    def __init__(self, batch: Batch[V]) -> None:
        self._inputs = batch.vectors
        self._any: Any = next(iter(batch.vectors.values()), None) or Column([0] * len(batch.lines))

    def value(self, node: Node) -> V:
        if node.formula not in self:
            self[node.formula] = self._compute(node)
        return self[node.formula]

    def checked(self, node: Node, name: str) -> V:
        """As `value`, which raises whatever `math` raises."""
        try:
            return self.value(node)
        except OverflowError:
            raise RegressError(f"{name} is beyond the range of a double") from None
        except (ZeroDivisionError, ValueError):
            raise RegressError(f"{name} is undefined") from None

    def _compute(self, node: Node) -> V:
        if node.op == "constant":
            constant: V = self._any.filled(Fraction(node.value))
            return constant
        if not node.args:
            vector = self._inputs[node.inputs[0]]
            return vector * vector.filled(Fraction(1, 86400)) if node.op == "days" else vector
        if node.op == "^":
            return self._power(node.args[0], int(node.value))
        first, *others = map(self.value, node.args)
        if node.op in _IN_DOUBLES:
            return first.call(_IN_DOUBLES[node.op], others)
        exact: V = _EXACT[node.op](first, *others)
        return exact

    def _power(self, base: Node, exponent: int) -> V:
        """One factor at a time, as long numbers are multiplied sooner by short ones than by each other."""
        power = first = self.value(base)
        for k in range(2, exponent + 1):
            if (formula := f"({base.formula}^{k})") not in self:
                self[formula] = power * first
            power = self[formula]
        return power
