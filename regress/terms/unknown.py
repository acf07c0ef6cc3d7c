"""A model as --solve sees it: a polynomial in one term, whose coefficients may depend on other columns."""

from functools import reduce
from typing import NamedTuple

from regress.core.batch import Input
from regress.core.errors import UsageError, listed
from regress.terms.expression import ONE, Node, Variable, apply, power
from regress.terms.model import Model
from regress.terms.term import Term, column_of
from regress.terms.undo import Step, undoing


class Monomial(NamedTuple):
    """A predictor's numeric part, as a power of the unknown's term times a `cofactor` of other columns."""

    power: int
    cofactor: Node


class Unknown(NamedTuple):
    """The column to solve for. The fit is a polynomial in u, which is that column or a term such as its logarithm.

    So for x in `y ~ log(x) + log(x)^2:z + z`, u is log(x), and the monomials are u·1, u²·z and u⁰·z.
    """

    source: Input
    steps: tuple[Step, ...]  # from u to the column
    monomials: list[Monomial]  # one for each predictor

    @property
    def degree(self) -> int:
        return max(monomial.power for monomial in self.monomials)


def as_unknown(model: Model, column: int) -> Unknown | None:
    """Return None unless the model is a polynomial in one term of this column, and that term can be undone."""
    factors = [factor for term in model.predictors for factor in term.factors]
    if any(column in map(column_of, factor.variables) for factor in factors):
        return None
    bases: dict[str, Node] = {}
    monomials = [_monomial(term.node, column, bases) for term in model.predictors]
    if len(bases) != 1:
        return None
    way_back = undoing(*bases.values())
    return Unknown(way_back.source, way_back.steps, monomials) if way_back else None


def _monomial(node: Node, column: int, bases: dict[str, Node]) -> Monomial:
    """Take a product apart. Each of its factors that reads the column is put in `bases`, by its formula."""
    if column not in map(column_of, node.variables):
        return Monomial(0, node)
    if node.op == "*":
        parts = [_monomial(arg, column, bases) for arg in node.args]
        return Monomial(sum(part.power for part in parts), reduce(_product, (part.cofactor for part in parts)))
    if node.op == "^":
        inner, exponent = _monomial(node.args[0], column, bases), int(node.value)
        return Monomial(inner.power * exponent, power(inner.cofactor, exponent))
    bases[node.formula] = node
    return Monomial(1, ONE)


def _product(a: Node, b: Node) -> Node:
    if ONE in (a, b):
        return b if a == ONE else a
    return apply("*", a, b)


def solvable_columns(model: Model) -> list[int]:
    """Return the columns that could be solved for. It is a usage error if there is none."""
    columns = [column_of(variable) for variable in model.variables]
    solvable = [column for column in columns if as_unknown(model, column)]
    if not solvable:
        raise _no_polynomial("one term")
    return solvable


def unknown_in(model: Model, column: int) -> Unknown:
    """As `as_unknown`, but with a usage error in place of None."""
    unknown = as_unknown(model, column)
    if unknown is None:
        raise _no_polynomial(f"one term of {model.schema.name(column)}")
    return unknown


def _no_polynomial(subject: str) -> UsageError:
    functions = "reciprocal, log, log2, log10, exp, sqrt, days or seconds"
    return UsageError(f"--solve needs a line or polynomial in {subject}: a column, or its {functions}")


def must_hold(model: Model, remedy: str = "") -> UsageError:
    """Return the error for a model of several columns, of which more than one has no value."""
    first, *_ = solvable_columns(model)
    others = [column_of(variable) for variable in model.variables if column_of(variable) != first]
    example = ",".join(f"{model.schema.spelled(column)}=VALUE" for column in others[:3])
    if len(others) > 3:
        example += ",..."
    columns = listed([model.schema.name(column_of(variable)) for variable in model.variables])
    return UsageError(f"--solve finds one of {columns}; hold the rest, as in --at {example}{remedy}")


def without(term: Term, known: set[Variable]) -> Term:
    """Return a stand-in for the term, which asks a reader for all that it does but for these variables."""
    wanted = tuple(variable for variable in term.node.variables if variable not in known)
    numeric = Term(term.name, term.node._replace(variables=wanted))
    return numeric._replace(pieces=(numeric, *term.factors))
