"""How to get from the value of a term such as `log(y)` or `1000/(t + 273.15)` back to its column."""

import enum
from fractions import Fraction
from typing import NamedTuple

from regress.core.batch import Input
from regress.terms.expression import Node


class Kind(enum.Enum):
    """What a step does to a value u, with its constant c."""

    PLUS = "u + c"
    TIMES = "u * c"
    RECIPROCAL = "c / u"
    POWER = "u to the power c, for u of 0 or more"
    EXPONENTIAL = "c to the power u"
    LOGARITHM = "the logarithm of u to the base c"


NATURAL = Fraction(0)  # as a base, it stands for e


class Step(NamedTuple):
    kind: Kind
    constant: Fraction

    @property
    def falls(self) -> bool:
        """Whether a larger value gives a smaller one, so that the ends of an interval change places."""
        if self.kind in (Kind.TIMES, Kind.POWER):
            return self.constant < 0
        if self.kind is Kind.RECIPROCAL:
            return self.constant > 0
        return self.kind is not Kind.PLUS and 0 < self.constant < 1


class Undoing(NamedTuple):
    """The steps from a term's value to its column's. A time is in seconds."""

    source: Input
    steps: tuple[Step, ...]


_OF_FUNCTIONS = {
    "log": Step(Kind.EXPONENTIAL, NATURAL),
    "log2": Step(Kind.EXPONENTIAL, Fraction(2)),
    "log10": Step(Kind.EXPONENTIAL, Fraction(10)),
    "exp": Step(Kind.LOGARITHM, NATURAL),
    "sqrt": Step(Kind.POWER, Fraction(2)),
    "neg": Step(Kind.TIMES, Fraction(-1)),
}
_OF_COLUMNS = {"cell": (), "seconds": (), "days": (Step(Kind.TIMES, Fraction(86400)),)}


def undoing(node: Node) -> Undoing | None:
    """Return None unless the term reads one column, once, and no two values of that give it the same value.

    >>> from regress.terms.expression import ONE, apply, cell
    >>> [step.kind.name for step in undoing(apply("log", apply("+", cell(0), ONE))).steps]
    ['EXPONENTIAL', 'PLUS']
    """
    steps = []
    while node.op not in _OF_COLUMNS:
        varying = [arg for arg in node.args if arg.op != "constant"]
        step = _step(node) if len(varying) == 1 else None
        if step is None:
            return None
        steps.append(step)
        [node] = varying
    return Undoing(node.inputs[0], (*steps, *_OF_COLUMNS[node.op]))


def _step(node: Node) -> Step | None:
    """Return what undoes the outermost operation, of whose arguments only one varies."""
    if len(node.args) != 2:
        return _OF_FUNCTIONS.get(node.op)
    left, right = node.args
    is_constant_first = left.op == "constant"
    constant = Fraction(left.value if is_constant_first else right.value)
    if node.op == "+":
        return Step(Kind.PLUS, -constant)
    if not constant:
        return None
    if node.op == "*":
        return Step(Kind.TIMES, 1 / constant)
    if node.op == "/":
        return Step(Kind.RECIPROCAL if is_constant_first else Kind.TIMES, constant)
    if node.op != "pow":
        return None
    if is_constant_first:
        return Step(Kind.LOGARITHM, constant) if constant > 0 and constant != 1 else None
    if constant == -1:
        return Step(Kind.RECIPROCAL, Fraction(1))
    # A whole power takes negative numbers too, so its value may not tell the sign.
    return Step(Kind.POWER, 1 / constant) if constant.denominator > 1 else None
