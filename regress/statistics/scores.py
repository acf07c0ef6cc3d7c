"""The second pass for robust and clustered errors: each row's score, through the same accumulators as the first.

A row's score is its weight times its residual times its terms. Each weighted residual is rounded to a double, and the
rest is summed exactly, so the result does not depend on how the rows are split. With absorbed effects the terms are
first taken from their means and made orthogonal, and those are rounded too: being orthogonal, they lose nothing by it.
"""

import contextlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple

import numpy as np

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch, Data
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.core.limbs import Limbs
from regress.core.ndarrays import Floats, Ints
from regress.core.vector import Vector
from regress.statistics import power_of_two
from regress.statistics.forms import DesignRows, Form, Forms, residual_form, residual_size
from regress.statistics.linear_fit import LinearFit
from regress.statistics.matrices import Matrices, Matrix
from regress.sums.absorb import LevelVectors
from regress.sums.add_up import sum_again
from regress.sums.expand import expanded
from regress.sums.levels import Tables
from regress.sums.plan import Plan, TablePlans
from regress.sums.triangle import CONSTANT, Sums
from regress.terms.design import Design, Span
from regress.terms.expression import ONE, Evaluator
from regress.terms.model import Model

_SMALL_SCORE = 2.0**-33  # Its last bit is as fine as four parts can hold, beside the usual large scores.


class Meat(NamedTuple):
    """Sums of products of one group's scores."""

    key: Key
    sums: Sums
    subtracted: Sums | None = None  # what has been taken away to give them, if anything


class Residuals:
    """Those of one fit, each times the root of its weight. They are scaled to stay within the range of doubles."""

    def __init__(self, fit: LinearFit, further_forms: Iterable[Form] = ()) -> None:
        self.fit = fit
        self._usual_weight = power_of_two(fit.total_weight / fit.n) ** 2
        self._usual_residual = residual_size(fit) or Fraction(1)
        multiples = {place: multiple / self._usual_residual for place, multiple in residual_form(fit).of_row.items()}
        self._forms = Forms(fit, [Form.centred(multiples), *further_forms], Fraction(1))

    @property
    def unit_square(self) -> Fraction:
        """What their squares have been divided by."""
        return self._usual_residual**2 * self._usual_weight

    def values(self, batch: Batch[AnyVector]) -> Floats:
        """A row of weighted residuals, and then a row for each further form."""
        values = np.array(self._forms.values(DesignRows.of(self.fit, batch, with_response=True)), float)
        if weights := self.fit.design.model.weigh(Evaluator(batch)):
            values[0] *= self.weighing(np.divide(weights.floats(), float(self._usual_weight)))
        if not np.isfinite(values).all():
            raise OverflowError
        return values

    @staticmethod
    def weighing(weights: Floats) -> Floats:
        return np.sqrt(weights)


class Scorer(Residuals):
    """The scores of one fit, divided by `unit`: residuals times whole weights, and with effects orthogonal terms."""

    def __init__(self, fit: LinearFit) -> None:
        slopes = set(fit.slopes)
        self.order = fit.slopes + [place for place in fit.solution.places if place not in slopes]
        self._term_size = power_of_two(fit.total_weight)  # an orthogonal term is multiplied by this, to bring it near 1
        self._orthogonalising: Matrix = np.zeros((0, 0))
        orthogonal_terms = []
        if fit.effects and fit.slopes:
            with Matrices(fit.solution, self.order) as matrices:
                self._orthogonalising = matrices.cholesky(matrices.inverse(len(fit.slopes)), len(fit.slopes))
                orthogonal_terms = matrices.combinations(self._orthogonalising, self._term_size**2)
        super().__init__(fit, map(Form.centred, orthogonal_terms))
        self.unit = self._usual_residual * self._usual_weight

    @staticmethod
    def weighing(weights: Floats) -> Floats:
        return weights

    def sandwich(self, meat: Sums) -> Matrix:
        """bread · meat · bread, where the meat is the sums of products of the scores and the bread is (XᵀWX)⁻¹."""
        with Matrices(self.fit.solution, self.order) as matrices:
            if not self.fit.effects:
                return matrices.sandwich(meat)
            count = len(self.fit.slopes)
            bread = self._orthogonalising[:count]
            filling = matrices.of(meat, range(1, count + 1), [self._term_size] * count)
            sandwich: Matrix = bread @ filling @ bread.T
            return sandwich


class GroupResiduals:
    """Each row's values from its own group's `Residuals`. A group's number is its place among the `keys`."""

    def __init__(self, model: Model, by_key: Mapping[Key, Residuals]) -> None:
        self.keys = list(by_key)
        self._numbers = {key: number for number, key in enumerate(by_key)}
        self._model = model
        self._by_key = by_key

    def values(self, batch: Batch[AnyVector], count: int = 1) -> tuple[Ints, Floats]:
        """Each row's group, and so many rows of values. A row whose group has none is in group -1, and gets zeros."""
        groups, values = np.full(len(batch.lines), -1), np.zeros((count, len(batch.lines)))
        for key, rows, part in batch.by_group(self._model.keys):
            if key in self._by_key:
                of_group = self._by_key[key].values(part)
                groups[rows] = self._numbers[key]
                values[: len(of_group), rows] = of_group
        return groups, values


@contextlib.contextmanager
def within_doubles() -> Iterator[None]:
    """Around work on residuals, which fails if one of them is not finite."""
    try:
        with np.errstate(all="ignore"):
            yield
    except OverflowError:
        raise RegressError("a weighted residual is beyond the range of a double") from None


def robust_meats(data: Data, design: Design, scorers: dict[Key, Scorer]) -> Iterator[Meat]:
    """For each group, the sums of products of its rows' scores."""
    products = sum_again(
        data, design.model, plan_for_rows(design), partial(scores, design, GroupResiduals(design.model, scorers), 2)
    )
    for key, (sums, tables) in products.items():
        if key in scorers:
            yield Meat(key, meat_of_rows(design, sums, tables))


def clustered_meats(data: Data, design: Design, scorers: dict[Key, Scorer]) -> Iterator[Meat]:
    """For each group, the sums of products of its clusters' total scores."""
    [cluster] = design.model.clusters
    scored = partial(scores, design, GroupResiduals(design.model, scorers), 1)
    totals = sum_again(data, design.model, plan_for_clusters(design, [cluster]), scored)
    for key, (_, tables) in totals.items():
        if key in scorers and (cluster,) in tables:
            yield Meat(key, meat_of_clusters(design, tables, cluster))


def plan_for_rows(design: Design) -> Plan:
    model = design.model
    return Plan(len(_spans(design)), model.keys, {}) if model.absorbed else Plan.of_products(model)


def meat_of_rows(design: Design, sums: Sums, tables: Tables) -> Sums:
    return expanded(design, sums, tables) if design.levels and not design.model.absorbed else sums


def plan_for_clusters(design: Design, clusters: Iterable[int]) -> Plan:
    """For the total scores in each level of each of these columns."""
    wanted: TablePlans = {}
    for cluster in clusters:
        for span in _spans(design):
            columns = tuple(sorted({cluster, *(column for column, _ in span.codings)}))
            wanted.setdefault(columns, set()).add((span.base, CONSTANT))
    return plan_for_rows(design)._replace(tables=wanted, is_dense=False)


def meat_of_clusters(design: Design, tables: Tables, cluster: int) -> Sums:
    totals = LevelVectors(cluster, _spans(design), tables)
    return totals.triangle(totals.outer(), 0)


def _spans(design: Design) -> Sequence[Span]:
    """Those of the terms that are summed: with effects, the constant and the scores of the orthogonal terms."""
    if not design.model.absorbed:
        return design.spans[:-1]
    return [Span("", place, range(place, place + 1)) for place in range(1 + len(design.slopes))]


def scores(
    design: Design, scorers: GroupResiduals, power: int, batch: Batch[AnyVector]
) -> tuple[list[Vector], Vector | None]:
    """What the accumulator is to sum, and the weights to sum it with.

    Without effects those are the model's own terms, and the weighted residuals: squared for products of two terms, and
    as they are for a cluster's totals. With effects the terms are the scores themselves.
    """
    exactly = _in_limbs if batch.in_numpy else Column.of_floats
    with within_doubles():
        residuals, *orthogonal_terms = _values(design, scorers, batch)
        if design.model.absorbed:
            return [Evaluator(batch).value(ONE), *(exactly(term * residuals) for term in orthogonal_terms)], None
        weights = exactly(residuals**power)
    return design.model.evaluate(batch)[0], weights


def _in_limbs(values: Floats) -> Limbs:
    """A small value is put among them, so that nearly every batch has one scale and no total need be scaled again."""
    return Limbs.of_floats(np.append(values, _SMALL_SCORE)).take(slice(len(values)))


def _values(design: Design, scorers: GroupResiduals, batch: Batch[AnyVector]) -> Floats:
    """The values of each row's own scorer, and zeros for a row that has none."""
    model = design.model
    count = 1 + len(design.slopes) if model.absorbed else 1
    weights = model.weigh(Evaluator(batch)) if model.absorbed else None
    if not weights or np.all(weights.signs()):
        return scorers.values(batch, count)[1]
    values = np.zeros((count, len(batch.lines)))
    counted = np.flatnonzero(weights.signs())  # A row of weight 0 may be in a level that the fit does not have.
    if len(counted):
        _, values[:, counted] = scorers.values(batch.take(counted), count)
    return values
