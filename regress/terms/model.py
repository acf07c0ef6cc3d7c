"""What is fitted to what, and the values of its terms on a batch of rows."""

from collections.abc import Sequence

from regress.core.batch import Batch, Selection, Test
from regress.core.errors import RegressError
from regress.core.schema import Schema
from regress.core.vector import V
from regress.terms.contrasts import Contrasts, contrasts_of
from regress.terms.expression import ONE, Evaluator, Node
from regress.terms.term import Factor, Term, column_of, inputs_of

__all__ = ["Factor", "Model", "Term", "column_of", "inputs_of"]


class Model:
    """The terms of a fit and the parts that other columns play in it. Nothing changes it once it is made.

    A *label* is a column whose cells are read as text: a key, a category, an absorbed effect or a cluster.
    Besides its arguments, a model has these:

    bases       the terms whose products are summed: the constant, each predictor's numeric part, and the response
    base_of     for each predictor, the place of its numeric part among the bases
    categories  the labels among the predictors
    labels      every label
    inputs      every column that is read as numbers or as times
    variables   what a prediction must be given, besides its group

    So `y ~ x + x:bed + bed` has the bases 1, x and y, and `base_of` is 1 for x and x:bed, and 0 for bed.
    """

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
        contrasts: Contrasts | None = None,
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
        self.test = test  # which a row must pass to be used
        self.vacant = vacant  # columns that were left out as empty, and must stay so
        self.has_formula = has_formula
        self.contrasts = contrasts or contrasts_of(predictors, intercept)

        self.bases, self.base_of = _bases(predictors, response)
        self.categories = tuple(dict.fromkeys(factor.column for term in predictors for factor in term.factors))
        clusters = [] if cluster is None else [cluster]
        self.labels = tuple(dict.fromkeys([*keys, *self.categories, *absorbed, *clusters]))
        self.inputs = inputs_of([*predictors, response, weights, sigma])
        of_predictors = [variable for term in predictors for variable in term.variables]
        self.variables = list(dict.fromkeys([*of_predictors, *absorbed]))

    def name_of(self, label: int) -> str:
        """Return the name of one of the `labels`."""
        return self.schema.name(label)

    def selection(self, strict: bool = False) -> Selection:
        """Return what a reader must take from each row."""
        return Selection(
            inputs=self.inputs,
            labels=self.labels,
            keys=self.keys,
            vacant=self.vacant,
            test=self.test,
            strict=strict,
            has_formula=self.has_formula,
        )

    def evaluate(self, batch: Batch[V]) -> tuple[list[V], V | None]:
        """Return the values of the bases, and the weights if there are any."""
        evaluator = Evaluator(batch)
        return [evaluator.checked(term.node, term.name) for term in self.bases], self.weigh(evaluator)

    def weigh(self, evaluator: Evaluator[V]) -> V | None:
        """Return the rows' weights, which for error bars are 1/σ², or None if the fit has none."""
        if self.weights:
            weights = evaluator.checked(self.weights.node, self.weights.name)
            if weights.least_sign() < 0:
                raise RegressError(f"the weight {self.weights.name} is negative")
            return weights
        if self.sigma:
            if evaluator.checked(self.sigma.node, self.sigma.name).least_sign() <= 0:
                raise RegressError(f"the error bar {self.sigma.name} is not above 0")
            # These nodes are made directly, as the limits are for what the user wrote.
            variance = Node("^", (self.sigma.node,), "variance", value=2)
            return evaluator.checked(Node("/", (ONE, variance), "weight"), f"1/{self.sigma.name}^2")
        return None


def _bases(predictors: Sequence[Term], response: Term) -> tuple[list[Term], list[int]]:
    """Return the bases, and each predictor's place among them. A term with categories shares an earlier one's."""
    bases = [Term("1", ONE)]
    base_of = []
    place_of = {ONE.formula: 0}
    for term in predictors:
        if not term.pieces or term.node.formula not in place_of:
            place_of[term.node.formula] = len(bases)
            bases.append(term)
        base_of.append(place_of[term.node.formula])
    return [*bases, response], base_of
