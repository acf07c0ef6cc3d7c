"""A term of a model: a number, a category, or a product of those."""

from collections.abc import Iterable
from typing import NamedTuple

from regress.core.batch import Input
from regress.terms.derived import Derived
from regress.terms.expression import Node, Variable, in_quotes

Label = int | Derived  # a column that is read as text, or what stands for one until a model gives it a number
UNNUMBERED = -1


class Factor(NamedTuple):
    """A column or a derived label, used as a category."""

    column: int  # for a derived label, the number that its model gives it, and UNNUMBERED until then
    name: str
    baseline: str | None = None  # None is the first level
    derived: Derived | None = None

    @staticmethod
    def of(label: Label, name: str, baseline: str | None = None) -> "Factor":
        if isinstance(label, int):
            return Factor(label, name, baseline)
        return Factor(UNNUMBERED, name, baseline, label)

    @property
    def label(self) -> Label:
        return self.derived or self.column

    @property
    def formula(self) -> str:
        baseline = "" if self.baseline is None else f",{in_quotes(self.baseline)}"
        return f"factor({formula_of(self.label)}{baseline})"

    @property
    def variables(self) -> list[Variable]:
        return variables_of(self.label)


class Term(NamedTuple):
    """A number, or a category, or a product that holds categories.

    `log(x)` has only a `node`. `x*region*z` has the `pieces` x, region and z, and the `node` x*z.
    """

    name: str
    node: Node  # the numeric part, which is ONE if there is none
    pieces: tuple["Term | Factor", ...] = ()  # of a term with categories, as they were written
    is_one_variable: bool = False  # as I(a*b) is, while a*b is the interaction of two

    @property
    def factors(self) -> list[Factor]:
        return [piece for piece in self.pieces if isinstance(piece, Factor)]

    @property
    def formula(self) -> str:
        """The term in column numbers. Equal formulas are equal terms."""
        if not self.pieces:
            return self.node.formula
        return "*".join(piece.formula for piece in self.pieces)

    @property
    def variables(self) -> list[Variable]:
        """What the term reads of a row, in the order written."""
        if not self.pieces:
            return list(self.node.variables)
        return [variable for piece in self.pieces for variable in piece.variables]


def formula_of(label: Label) -> str:
    return f"c{label + 1}" if isinstance(label, int) else label.formula


def variables_of(label: Label) -> list[Variable]:
    return [label] if isinstance(label, int) else label.variables


def inputs_of(terms: Iterable[Term | None]) -> tuple[Input, ...]:
    """Return the numbers and times that these terms read, in the table's order."""
    variables = {variable for term in terms if term for variable in term.variables}
    return tuple(sorted(variable for variable in variables if isinstance(variable, Input)))


def column_of(variable: Variable) -> int:
    return variable if isinstance(variable, int) else variable.column


def columns_of(terms: Iterable[Term | None]) -> set[int]:
    return {column_of(variable) for term in terms if term for variable in term.variables}
