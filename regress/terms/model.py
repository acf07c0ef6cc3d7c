"""The terms of a fit, and their values on a batch of rows."""

from collections.abc import Callable
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple, TypeVar

from regress.core.column import Column
from regress.core.errors import RegressError
from regress.reader.layout import Layout
from regress.reader.rows import Batch, Input
from regress.terms.expression import Evaluator, Node, V, literal

T = TypeVar("T")


class Term(NamedTuple):
    name: str
    node: Node


class Model:
    def __init__(
        self,
        layout: Layout,
        predictors: list[Term],
        response: Term,
        *,
        intercept: bool = True,
        weights: Term | None = None,
        sigma: Term | None = None,
        keys: tuple[int, ...] = (),
    ) -> None:
        self.layout = layout
        self.predictors = predictors
        self.response = response
        self.intercept = intercept
        self.weights = weights
        self.sigma = sigma
        self.keys = keys

    @cached_property
    def names(self) -> list[str]:
        """Of the coefficients, in the order of the output."""
        return [term.name for term in self.predictors] + ["intercept"] * self.intercept

    @cached_property
    def inputs(self) -> tuple[Input, ...]:
        return inputs_of([*self.predictors, self.response, self.weights or self.sigma])

    def evaluate(self, vectors: list[V]) -> tuple[list[V], V | None]:
        """The constant 1, the predictors and the response; and the weights. `vectors` has one for each of `inputs`."""
        evaluator = Evaluator(dict(zip(self.inputs, vectors)))
        terms = [value_of(term, evaluator) for term in [*self.predictors, self.response]]
        return [evaluator.any.filled(Fraction(1)), *terms], self.weigh(evaluator)

    def weigh(self, evaluator: Evaluator[V]) -> V | None:
        if self.weights:
            weights = value_of(self.weights, evaluator)
            if weights.least_sign() < 0:
                raise RegressError(f"the weight {self.weights.name} is negative")
            return weights
        if self.sigma:
            if value_of(self.sigma, evaluator).least_sign() <= 0:
                raise RegressError(f"the error bar {self.sigma.name} is not above 0")
            square = Node("^", (self.sigma.node,), "variance", value=2)
            inverse = Node("/", (literal("1", Fraction(1)), square), "weight")
            return value_of(Term(f"1/{self.sigma.name}^2", inverse), evaluator)
        return None


def inputs_of(terms: list[Term | None]) -> tuple[Input, ...]:
    return tuple(sorted(frozenset[Input]().union(*(term.node.inputs for term in terms if term))))


def value_of(term: Term, evaluator: Evaluator[V]) -> V:
    try:
        return evaluator.value(term.node)
    except OverflowError:
        raise RegressError(f"{term.name} is beyond the range of a double") from None
    except (ZeroDivisionError, ValueError):
        raise RegressError(f"{term.name} is undefined") from None


def on_rows(evaluate: Callable[[list[Column]], T], batch: Batch[Column]) -> T:
    """Evaluate a whole batch, or else name the first line on which that fails."""
    try:
        return evaluate(batch.vectors)
    except RegressError:
        for row, line in enumerate(batch.lines):
            try:
                evaluate([vector.take([row]) for vector in batch.vectors])
            except RegressError as error:
                raise RegressError(error.message, int(line)) from None
        raise
