"""A term of a model: a number, a category, or a product of those."""

from collections.abc import Iterable
from typing import NamedTuple

from regress.core.batch import Input
from regress.terms.expression import Node, Variable, in_quotes


class Factor(NamedTuple):
    """A column used as a category."""

    column: int
    name: str
    baseline: str | None = None  # None is the first level

    @property
    def formula(self) -> str:
        baseline = "" if self.baseline is None else f",{in_quotes(self.baseline)}"
        return f"factor(c{self.column + 1}{baseline})"

    @property
    def variables(self) -> list[Variable]:
        return [self.column]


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
            return list(self.node.inputs)
        return [variable for piece in self.pieces for variable in piece.variables]


def inputs_of(terms: Iterable[Term | None]) -> tuple[Input, ...]:
    """Return the numbers and times that the numeric parts of these terms read, in the table's order."""
    return tuple(sorted({source for term in terms if term for source in term.node.inputs}))


def column_of(variable: Variable) -> int:
    return variable if isinstance(variable, int) else variable.column


def columns_of(terms: Iterable[Term | None]) -> set[int]:
    return {column_of(variable) for term in terms if term for variable in term.variables}
