"""What is fitted to what, and the values of its terms on a batch of rows."""

from collections.abc import Iterable, Sequence

from regress.core.batch import Batch, Input, Selection, Test
from regress.core.errors import RegressError
from regress.core.schema import Schema
from regress.core.vector import V
from regress.terms.contrasts import Contrasts, contrasts_of, inner_terms
from regress.terms.derived import Derived
from regress.terms.expression import ONE, Evaluator, Node, Variable, compared_texts
from regress.terms.term import Factor, Label, Term, column_of, inputs_of, variables_of

__all__ = ["Factor", "Model", "Term", "column_of", "inputs_of"]


class Model:
    """The terms of a fit and the parts that other columns play in it. Nothing changes it once it is made.

    A *label* is a column whose cells are read as text: a key, a category, an absorbed effect or a cluster. One that is
    derived from the cells, such as `year(day)`, is numbered as if it were a further column of the table.
    Besides its arguments, a model has these:

    bases       the terms whose products are summed: the constant, each predictor's numeric part, and the response
    base_of     for each predictor, the place of its numeric part among the bases
    categories  the labels among the predictors
    labels      every label
    derived     those of them that are no column of the table, by number
    inputs      every column that is read as numbers or as times
    readings    each way in which a prediction reads a column, besides those of its group
    variables   what a prediction must be given: one of those readings for each column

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
        keys: Sequence[Label] = (),
        absorbed: Sequence[Label] = (),
        clusters: Sequence[Label] = (),
        test: Test | None = None,
        vacant: tuple[int, ...] = (),
        contrasts: Contrasts | None = None,
        inner: frozenset[str] | None = None,
        has_formula: bool = False,
    ) -> None:
        # Equal models number their labels alike, so that their sums can be merged.
        numbering = _Numbering(schema.width)
        self.keys = tuple(map(numbering.number, keys))
        self.predictors = list(map(numbering.in_term, predictors))
        self.absorbed = tuple(dict.fromkeys(map(numbering.number, absorbed)))
        self.clusters = tuple(dict.fromkeys(map(numbering.number, clusters)))
        self.derived = numbering.derived

        self.schema = schema
        self.response = response
        self.intercept = intercept  # with absorbed effects there is one, but it is among them
        self.weights = weights
        self.sigma = sigma
        self.test = test  # which a row must pass to be used
        self.vacant = vacant  # columns that were left out as empty, and must stay so
        self.has_formula = has_formula
        self.contrasts = contrasts or contrasts_of(predictors, intercept)
        self.inner = inner_terms(predictors) if inner is None else inner  # the formulas of terms that another contains

        self.bases, self.base_of = _bases(self.predictors, response)
        self.categories = tuple(dict.fromkeys(factor.column for term in self.predictors for factor in term.factors))
        self.labels = tuple(dict.fromkeys([*self.keys, *self.categories, *self.absorbed, *self.clusters]))
        self.readings = self.readings_of(self.predictors, self.absorbed)
        self.variables = _one_for_each_column(self.readings)

        terms = [term for term in (*self.predictors, response, weights, sigma) if term]
        self._selection = self.selection_of(terms, self.labels)._replace(keys=self.keys, vacant=vacant, test=test)
        self.inputs = self._selection.inputs

    def name_of(self, label: int) -> str:
        """Return the name of one of the `labels`."""
        return self.derived[label].name if label in self.derived else self.schema.name(label)

    def mark_of(self, label: int, mark: str) -> str:
        """Return the decimal mark of a label's levels, given the table's. A derived one's is always a point."""
        return "." if label in self.derived else mark

    def readings_of(self, terms: Iterable[Term], labels: Iterable[int]) -> list[Variable]:
        """Return what is read of the table's own columns for these terms and labels, in the order written."""
        of_terms = [variable for term in terms for variable in term.variables]
        of_labels = [variable for label in labels for variable in variables_of(self.derived.get(label, label))]
        return list(dict.fromkeys(of_terms + of_labels))

    def selection(self, strict: bool = False) -> Selection:
        """Return what a reader must take from each row."""
        return self._selection._replace(strict=strict)

    def selection_of(self, terms: Sequence[Term], labels: Iterable[int]) -> Selection:
        """Return what a reader must take from each row for only these terms and labels."""
        labels = dict.fromkeys([*labels, *(factor.column for term in terms for factor in term.factors)])
        derived = {label: self.derived[label] for label in labels if label in self.derived}
        in_full = [label for label in labels if label not in derived]
        in_full += [column for label in derived.values() for column in label.text_parts]
        nodes = [term.node for term in terms] + [part for label in derived.values() for part in label.parts]
        compared = {column: texts for column, texts in compared_texts(nodes).items() if column not in in_full}
        return Selection(
            inputs=tuple(sorted(reading for reading in self.readings_of(terms, labels) if isinstance(reading, Input))),
            labels=tuple(dict.fromkeys([*in_full, *compared])),
            has_formula=self.has_formula,
            derived=derived,
            compared=compared,
        )

    def with_derived(self, batch: Batch[V]) -> Batch[V]:
        """Return rows that no reader made, such as a curve's, with each derived label that their cells determine.

        A time that the rows have only from UTC is also taken to be what its clock shows.
        """
        clocks = {
            source._replace(on_the_clock=True): times for source, times in batch.vectors.items() if source.is_time
        }
        batch = batch._replace(vectors=clocks | batch.vectors)
        present = {*batch.vectors, *batch.labels}
        coders = {
            number: label.coder() for number, label in self.derived.items() if present.issuperset(label.variables)
        }
        return batch.with_labels(coders)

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


class _Numbering:
    """Gives each derived label the next number after the table's columns, as it is first met."""

    def __init__(self, width: int) -> None:
        self.derived: dict[int, Derived] = {}
        self._width = width
        self._number_of: dict[str, int] = {}  # by formula

    def number(self, label: Label) -> int:
        if isinstance(label, int):
            return label
        number = self._number_of.setdefault(label.formula, self._width + len(self.derived))
        self.derived.setdefault(number, label)
        return number

    def in_term(self, term: Term) -> Term:
        """Return the term with a number for each of its categories."""
        pieces = [
            piece._replace(column=self.number(piece.label)) if isinstance(piece, Factor) else piece
            for piece in term.pieces
        ]
        return term._replace(pieces=tuple(pieces))


def _one_for_each_column(readings: Sequence[Variable]) -> list[Variable]:
    """Keep the columns in order. Of a column's readings, a number or a UTC time comes before a clock's time or text."""

    def rank(reading: Variable) -> int:
        return 2 if isinstance(reading, int) else int(reading.on_the_clock)

    by_column: dict[int, list[Variable]] = {}
    for reading in readings:
        by_column.setdefault(column_of(reading), []).append(reading)
    return [min(ways, key=rank) for ways in by_column.values()]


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
