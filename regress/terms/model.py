"""The terms of a fit, and their values on a batch of rows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

from regress.core.batch import Batch, Input, Selection, Test
from regress.core.errors import RegressError
from regress.core.schema import Schema
from regress.core.vector import V
from regress.terms.expression import ONE, Evaluator, Node, in_quotes


class Factor(NamedTuple):
    """A column used as a category."""

    column: int
    name: str
    baseline: str | None = None  # None is the first level

    @property
    def formula(self) -> str:
        return f"factor(c{self.column + 1}{'' if self.baseline is None else ',' + in_quotes(self.baseline)})"


class Term(NamedTuple):
    """A number, or a category, or a product that holds categories."""

    name: str
    node: Node  # the numeric part, which is ONE if there is none
    pieces: tuple["Term | Factor", ...] = ()  # of a term with categories, as they were written
    is_one_variable: bool = False  # as I(a*b) is, while a*b is the interaction of two

    @property
    def factors(self) -> list[Factor]:
        return [piece for piece in self.pieces if isinstance(piece, Factor)]

    @property
    def formula(self) -> str:
        """In column numbers. Equal formulas are equal terms."""
        return "*".join(piece.formula for piece in self.pieces) or self.node.formula

    @property
    def variables(self) -> list[Input | int]:
        """What it reads, in the order written: inputs, and the columns of categories."""
        if not self.pieces:
            return list(self.node.inputs)
        return [
            each for piece in self.pieces for each in ([piece.column] if isinstance(piece, Factor) else piece.variables)
        ]


class Model:
    """Sums are of its `bases`: the constant, each predictor's numeric part, and the response."""

    def __init__(
        self,
        schema: Schema,
        predictors: list[Term],
        response: Term,
        *,
        intercept: bool = True,
        weights: Term | None = None,
        sigma: Term | None = None,
        keys: tuple[int, ...] = (),
        absorbed: tuple[int, ...] = (),
        cluster: int | None = None,
        test: Test | None = None,
        vacant: tuple[int, ...] = (),
        contrasts: list[list[bool]] | None = None,
        has_formula: bool = False,
    ) -> None:
        self.schema = schema
        self.predictors = predictors
        self.response = response
        self.intercept = intercept  # with absorbed effects there is one, but it is among them
        self.weights = weights
        self.sigma = sigma
        self.keys = keys
        self.absorbed = absorbed
        self.cluster = cluster
        self.test = test
        self.vacant = vacant
        self.has_formula = has_formula
        # Whether each category of each predictor loses its baseline's column.
        self.contrasts = contrasts or contrasts_of(predictors, intercept)
        self.bases = [Term("1", ONE)]
        self.base_of: list[int] = []  # for each predictor
        places = {ONE.formula: 0}
        for term in predictors:
            if not term.pieces or term.node.formula not in places:
                places[term.node.formula] = len(self.bases)
                self.bases.append(term)
            self.base_of.append(places[term.node.formula])
        self.bases.append(response)

    @cached_property
    def categories(self) -> tuple[int, ...]:
        return tuple(dict.fromkeys(factor.column for term in self.predictors for factor in term.factors))

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        return inputs_of([*self.predictors, self.response, self.weights or self.sigma])

    @cached_property
    def labels(self) -> tuple[int, ...]:
        clusters = [] if self.cluster is None else [self.cluster]
        return tuple(dict.fromkeys([*self.keys, *self.categories, *self.absorbed, *clusters]))

    @cached_property
    def variables(self) -> list[Input | int]:
        """What a prediction needs, less the group."""
        return list(dict.fromkeys([*(each for term in self.predictors for each in term.variables), *self.absorbed]))

    def name_of(self, label: int) -> str:
        """Of one of the `labels`: a key, a category, an effect or a cluster."""
        return self.schema.name(label)

    def selection(self, strict: bool = False) -> Selection:
        return Selection(
            self.inputs,
            self.labels,
            self.keys,
            self.vacant,
            self.test,
            strict,
            0 in self.keys,
            has_formula=self.has_formula,
        )

    def evaluate(self, batch: Batch[V]) -> tuple[list[V], V | None]:
        """The bases and the weights."""
        evaluator = Evaluator(batch)
        return [evaluator.checked(term.node, term.name) for term in self.bases], self.weigh(evaluator)

    def weigh(self, evaluator: Evaluator[V]) -> V | None:
        if self.weights:
            weights = evaluator.checked(self.weights.node, self.weights.name)
            if weights.least_sign() < 0:
                raise RegressError(f"the weight {self.weights.name} is negative")
            return weights
        if self.sigma:
            if evaluator.checked(self.sigma.node, self.sigma.name).least_sign() <= 0:
                raise RegressError(f"the error bar {self.sigma.name} is not above 0")
            square = Node("^", (self.sigma.node,), "variance", value=2)
            return evaluator.checked(Node("/", (ONE, square), "weight"), f"1/{self.sigma.name}^2")
        return None


Variables = frozenset[tuple[int | str, int]]  # a category's column or a number's formula, and its power


def variables_of(pieces: Sequence[Term | Factor]) -> Variables:
    """What R would call the variables of this product. dose*dose is one, as I(dose^2) is."""
    return frozenset(Counter(name for piece in pieces for name in _variable_names(piece)).items())


def _variable_names(piece: Term | Factor) -> list[int | str]:
    if isinstance(piece, Factor):
        return [piece.column]
    if piece.pieces:
        return [name for inner in piece.pieces for name in _variable_names(inner)]
    if piece.node.op == "*" and not piece.is_one_variable:
        return [name for operand in piece.node.args for name in _variable_names(Term("", operand))]
    return [piece.node.formula]


def contrasts_of(terms: Sequence[Term], intercept: bool, variables: Sequence[Variables] = ()) -> list[list[bool]]:
    """Whether each category of each term loses its baseline's column, by the rule of R's model.matrix.

    It does if an earlier term holds all the rest of this one: `x + x:k` measures each slope from the first level's,
    while `x:k` alone gives every level a slope. With no intercept, the first category keeps all its levels.
    """
    contrasts: list[list[bool]] = [[] for _ in terms]
    if not any(term.pieces for term in terms):
        return contrasts
    variables = variables or [variables_of([term]) for term in terms]
    earlier: list[Variables] = []
    lacks_constant = not intercept
    for i in sorted(range(len(terms)), key=lambda i: len(variables[i])):
        for factor in terms[i].factors:
            rest = variables[i] - {(factor.column, 1)}
            is_spanned = not rest or any(rest <= other for other in earlier)
            contrasts[i].append(is_spanned and not lacks_constant)
            lacks_constant = False
        earlier.append(variables[i])
    return contrasts


def inputs_of(terms: Iterable[Term | None]) -> tuple[Input, ...]:
    return tuple(sorted({each for term in terms if term for each in term.node.inputs}))


def column_of(variable: Input | int) -> int:
    return variable if isinstance(variable, int) else variable.column
