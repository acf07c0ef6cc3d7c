"""Robust and clustered errors: a second pass through the same accumulators.

Each residual is rounded to a double, and the rest is summed exactly. With absorbed effects the terms are first taken
from their means and made orthogonal, and those are rounded too: being orthogonal, they lose nothing by it.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import partial
from typing import Any

import numpy as np

from regress.core.audit import Key
from regress.core.batch import Batch, Data
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.core.limbs import Limbs
from regress.statistics import loose, power_of_two
from regress.statistics.census import Census, census_of
from regress.statistics.forms import DesignRows, Form, Forms, residual_form, scatter
from regress.statistics.linear_fit import LinearFit
from regress.statistics.matrices import Matrices
from regress.sums.absorb import LevelVectors
from regress.sums.add_up import ModelSums, sum_again
from regress.sums.expand import expanded
from regress.sums.plan import Plan
from regress.sums.triangle import Sums
from regress.terms.design import Design, Span
from regress.terms.expression import Evaluator


class Sandwich:
    is_exact = False

    def __init__(self, fit: LinearFit, kind: str, df: int, order: list[int], matrix: Any, scale: Fraction) -> None:
        """The covariance is the matrix times `scale`, for the first places in this order, each over its size."""
        self.kind = kind
        self.df: int | None = df
        self._solution = fit.solution
        self._order = order
        self._matrix = matrix
        self._scale = scale
        self._sizes = {i: (k, power_of_two(fit.solution.sums.value(i, i))) for k, i in enumerate(order[: len(matrix)])}

    def _entry(self, i: int, j: int) -> Fraction:
        (row, ours), (column, theirs) = self._sizes[i], self._sizes[j]
        return Fraction(self._matrix[row, column]) * self._scale / (ours * theirs)

    def variance(self, place: int) -> Fraction:
        return max(self._entry(place, place), Fraction(0))

    def column(self, place: int) -> dict[int, Fraction]:
        return {other: self._entry(place, other) for other in self._sizes}

    def wald(self, places: Sequence[int], explained: Fraction) -> Fraction | float | None:
        if len(places) > (self.df or 0) and self.kind != "robust (HC1)":
            return None  # so few clusters leave the matrix singular
        unit, rows = power_of_two(self._scale), [self._sizes[place][0] for place in places]
        with Matrices(self._solution, self._order) as matrices:
            factor = matrices.root(self._matrix[np.ix_(rows, rows)])
            if not np.diag(factor).all():
                return None
            left = np.array(
                [
                    matrices.number(*(self._solution.values[i] * self._sizes[i][1] / unit).as_integer_ratio())
                    for i in places
                ]
            )
            for k in range(len(left)):
                left[k] = (left[k] - factor[k, :k] @ left[:k] if k else left[k]) / factor[k, k]
            return loose(Fraction(left @ left) * unit**2 / self._scale / len(places))

    def roots(self) -> list[dict[int, Fraction]]:
        with Matrices(self._solution, self._order) as matrices:
            return matrices.combinations(matrices.root(self._matrix), self._scale)


class _Scorer:
    """For one fit: each row's weight times its residual, over `unit`; and with effects, the orthogonal terms."""

    def __init__(self, fit: LinearFit) -> None:
        self.fit = fit
        self.order = fit.slopes + [place for place in fit.solution.places if place not in set(fit.slopes)]
        self._weight = power_of_two(fit.raw.value(0, 0) / fit.n) ** 2
        self.unit = (scatter(fit) or Fraction(1)) * self._weight
        self.size = power_of_two(fit.raw.value(0, 0))  # by which an orthogonal term is multiplied, to bring it near 1
        residual = {place: each * self._weight / self.unit for place, each in residual_form(fit).of_row.items()}
        forms = [Form(residual, residual)]
        if fit.effects and fit.slopes:
            with Matrices(fit.solution, self.order) as matrices:
                self.root = matrices.root(matrices.inverse, len(fit.slopes))
                forms += [Form(each, each) for each in matrices.combinations(self.root, self.size**2)]
        self.forms = Forms(fit, forms, Fraction(1))

    def values(self, batch: Batch[Any]) -> Any:
        found = np.array(self.forms.values(DesignRows.of(self.fit, batch, True)), float)
        if weights := self.fit.design.model.weigh(Evaluator(batch)):
            found[0] *= np.divide(weights.floats(), float(self._weight))
        return found


def _evaluate(design: Design, scorers: dict[Key, _Scorer], batch: Batch[Any]) -> tuple[list[Any], Any]:
    model = design.model
    found = np.zeros((1 + len(design.slopes) * bool(model.absorbed), len(batch.lines)))
    of_floats = Limbs.of_floats if batch.in_numpy else Column.of_floats
    try:
        with np.errstate(all="ignore"):
            if (
                model.absorbed
                and (weights := model.weigh(Evaluator(batch)))
                and not all(has_weight := np.array(weights.signs()))
            ):
                counted = has_weight.nonzero()[0]  # the others may be in a level that the fit does not have
            else:
                counted = None
            for key, rows, part in (batch if counted is None else batch.take(counted)).by_group(model.keys):
                if key in scorers and len(part.lines):
                    values = scorers[key].values(part)
                    found[: len(values), rows if counted is None else counted[rows]] = values
            if model.absorbed:
                return [Evaluator(batch).value(model.bases[0].node), *map(of_floats, found[1:] * found[0])], None
            return model.evaluate(batch)[0], of_floats(found[0] ** 2 if model.cluster is None else found[0])
    except (OverflowError, ValueError):
        raise RegressError("a residual is too large for robust errors") from None


def attach(data: Data, totals: ModelSums, design: Design, fits: dict[Key, LinearFit]) -> int:
    """Give each fit its covariance. Returns how many rows were alone in a level."""
    model, plan = design.model, Plan.of(design.model)
    clusters = [] if model.cluster is None else [model.cluster]
    censuses = {
        key: census_of(tables, model.absorbed, clusters) if model.absorbed or clusters else Census(0, {}, frozenset())
        for key, (_, tables) in totals.sums.items()
        if key in fits
    }
    if model.cluster is not None and not model.keys and len(totals.sums.tables[model.cluster,].used(model.cluster)) < 2:
        raise RegressError(
            f"every row has the same {model.schema.name(model.cluster)}, and one cluster gives no errors; try --robust"
        )
    scorers = {key: _Scorer(fit) for key, fit in fits.items() if fit.df}
    spans = design.spans[:-1]
    if model.absorbed:
        spans = [Span("", k, range(k, k + 1)) for k in range(1 + len(design.slopes))]
        plan = Plan(len(spans), model.keys, {})
    if model.cluster is not None:
        tables: dict[tuple[int, ...], set[tuple[int, int]]] = {}
        for span in spans:
            tables.setdefault(tuple(sorted({model.cluster, *(i for i, _ in span.codings)})), set()).add((span.base, 0))
        plan = plan._replace(tables=tables, is_dense=False)
    again = sum_again(data, model, plan, partial(_evaluate, design, scorers))
    for key, (sums, found) in again.items():
        if key not in scorers:
            continue
        fit, census = scorers[key].fit, censuses[key]
        n, rank = fit.n - census.singletons, fit.rank - census.singletons
        if model.cluster is None:
            meat = expanded(design, sums, found) if design.levels and not model.absorbed else sums
            fit.under(_sandwich(scorers[key], meat, "robust (HC1)", fit.df, Fraction(n, fit.df)))
            continue
        count = census.levels[model.cluster]
        if count < 2 or (model.cluster,) not in found:
            fit.under(None)
            continue
        vectors = LevelVectors(model.cluster, spans, found)
        crossed = sum(census.levels[column] - 1 for column in model.absorbed if column not in census.nested)
        used = min(rank, len(fit.slopes) + 1 + crossed) if census.nested else rank
        factor = Fraction(count * (n - 1), (count - 1) * (n - used))
        kind = f"clustered by {model.schema.name(model.cluster)} ({count:,} clusters)"
        fit.under(_sandwich(scorers[key], vectors.triangle(vectors.outer(), 0), kind, count - 1, factor))
    return sum(census.singletons for census in censuses.values())


def _sandwich(scorer: _Scorer, meat: Sums, kind: str, df: int, factor: Fraction) -> Sandwich:
    fit = scorer.fit
    with Matrices(fit.solution, scorer.order) as matrices:
        if fit.effects:
            count = len(fit.slopes)
            bread = scorer.root[:count] if count else np.zeros((0, 0))
            filling = matrices.of(meat, range(1, count + 1), [scorer.size] * count)
        else:
            bread, filling = matrices.inverse, matrices.of(meat, scorer.order, matrices.sizes)
        return Sandwich(fit, kind, df, scorer.order, bread @ filling @ bread.T, factor * scorer.unit**2)
