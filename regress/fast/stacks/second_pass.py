"""The second pass for many groups at once: the meat of each one's sandwich, and the steps between its residuals.

The rows go through the definition's own accumulators. Only two things differ: each row's residual comes from arrays of
the groups' solutions, and the sums stay in arrays by group.
"""

from collections.abc import Iterable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from regress.core.batch import AnyVector, Batch, Data
from regress.core.limbs import Limbs
from regress.core.ndarrays import BigInts, Flags, Floats, Ints
from regress.fast.group_rows import GroupForms, Members
from regress.fast.stacks.solutions import Solutions
from regress.statistics import serial
from regress.statistics.scores import GroupResiduals, Residuals, Scorer, plan_for_clusters, plan_for_rows, scores
from regress.statistics.two_way import two_way_totals
from regress.statistics.variances import entries_of
from regress.sums.add_up import sum_again
from regress.sums.by_group import SumsByGroup
from regress.sums.levels import LevelSums, Tables
from regress.sums.triangle import CONSTANT, Pair, Sums, pairs
from regress.terms.expression import Evaluator

_ENTRIES_AT_ONCE = 1 << 15
_MOST_EXPONENT = 100  # of a usual residual or weight, in binary; a group beyond it has a scorer of its own


class Triangles:
    """Sums of products for each group, by its number."""

    def __init__(self, count: int, terms: int) -> None:
        self.terms = terms
        self.sums: dict[Pair, Limbs] = {pair: Limbs.zeros(count) for pair in pairs(terms)}

    def add(self, groups: Ints, products: Iterable[tuple[Pair, Limbs]]) -> None:
        most = int(np.bincount(groups).max(initial=0))
        for pair, values in products:
            self.sums[pair] = self.sums[pair].added_at(groups, values, most)

    def of_group(self, number: int) -> Sums:
        table = LevelSums({}, np.zeros(1, np.int64), {pair: sums.take([number]) for pair, sums in self.sums.items()})
        return next(table.triangles(self.terms))


class Units(NamedTuple):
    """The binary exponents of what `Residuals` divides by, for the groups that `are_stacked`."""

    residuals: Ints
    weights: Ints
    are_stacked: Flags

    @staticmethod
    def of(solutions: Solutions) -> "Units":
        weights, rss = solutions.totals(CONSTANT), solutions.rss
        residuals = _root_exponents(rss.above * weights.below, rss.below * weights.above)
        usual_weights = 2 * _root_exponents(weights.above, weights.below * solutions.counts.astype(object))
        are_moderate = np.maximum(np.abs(residuals), np.abs(usual_weights)) < _MOST_EXPONENT
        return Units(residuals, usual_weights, solutions.are_stacked & are_moderate)


def _root_exponents(above: BigInts, below: BigInts) -> Ints:
    """Those of `power_of_two`, and 0 for 0."""
    common = np.maximum(np.gcd(above, below), 1)
    lengths = (np.fromiter(map(int.bit_length, part // common), np.int64) for part in (above, below))
    return np.where(above == 0, 0, np.subtract(*lengths) // 2)


class _StackedResiduals(GroupResiduals):
    """Of the groups that `are_wanted`. Those that are not stacked are left to the definition."""

    def __init__(self, solutions: Solutions, units: Units, are_wanted: Flags, kind: type[Residuals]) -> None:
        keys = (solutions.all_keys[number] for number in np.flatnonzero(are_wanted & ~units.are_stacked))
        super().__init__(solutions.fits.model, {key: kind(solutions[key]) for key in keys})
        self.keys = solutions.all_keys
        self._numbers = solutions.numbers
        self._solutions = solutions
        self._units = units
        self._are_wanted = np.append(are_wanted, False)  # The last is for the number -1.
        self._are_stacked = np.append(units.are_stacked, False)
        self._weighing = kind.weighing

    @cached_property
    def _forms(self) -> GroupForms:
        return GroupForms(self._solutions.fits.design, self._solutions)

    def values(self, batch: Batch[AnyVector], count: int = 1) -> tuple[Ints, Floats]:
        groups = self._forms.groups_of(batch)
        groups[~self._are_wanted[groups]] = -1
        values = np.zeros((count, len(groups)))
        are_stacked = self._are_stacked[groups]
        if members := self._forms.members(batch, np.where(are_stacked, groups, -1), with_response=True):
            values[0, members.places] = self._weighted(members)
        if len(others := np.flatnonzero((groups >= 0) & ~are_stacked)):
            _, values[:, others] = super().values(batch.take(others), count)
        return groups, values

    def _weighted(self, members: Members) -> Floats:
        forms, exponents = self._forms, self._units.residuals[members.groups]
        (_, residuals), are_certain = forms.nearest(members, entries_of(forms.design, members.rows), None)
        residuals = np.ldexp(residuals, -exponents)
        if not are_certain.all():
            _, exact = forms.exact(members.take(~are_certain))
            residuals[~are_certain] = [
                (above << _MOST_EXPONENT) / (below << _MOST_EXPONENT + exponent)
                for above, below, exponent in zip(*exact, exponents[~are_certain].tolist())
            ]
        if weights := forms.design.model.weigh(Evaluator(members.batch)):
            residuals *= self._weighing(np.ldexp(weights.floats(), -self._units.weights[members.groups]))
        if not np.isfinite(residuals).all():
            raise OverflowError
        return residuals


class Meats(NamedTuple):
    added: Triangles
    subtracted: Triangles | None = None  # with two columns of clusters


class SecondPass:
    """For a model with no categories."""

    def __init__(self, solutions: Solutions) -> None:
        self.units = Units.of(solutions)
        self._solutions = solutions
        self._design = solutions.fits.design
        self._model = solutions.fits.model
        self._terms = self._design.response.places.start

    def levels(self, columns: Iterable[int]) -> Ints:
        """How many combinations of these columns' levels each group's rows have."""
        table = self._table(self._solutions.fits.sums.sums.tables, columns)
        assert table
        return np.bincount(self._groups_of(table)[table.counts > 0], minlength=len(self._solutions.counts))

    def meats(self, data: Data, are_wanted: Flags, lags: int | None) -> Meats:
        """With lags, they have yet to be divided by one more than those."""
        design, model, meat = self._design, self._model, self._triangles(self._terms)
        if not are_wanted.any():
            return Meats(meat)
        scorers = _StackedResiduals(self._solutions, self.units, are_wanted, Scorer)
        if lags is not None:
            return Meats(self._of_windows(serial.sums_of_scores(data, design, scorers, lags), self._terms))
        if not model.clusters:
            self._add_rows(meat, sum_again(data, model, plan_for_rows(design), partial(scores, design, scorers, 2)))
            return Meats(meat)
        if len(model.clusters) == 1:
            plan = plan_for_clusters(design, model.clusters)
            self._add_clusters(meat, sum_again(data, model, plan, partial(scores, design, scorers, 1)), *model.clusters)
            return Meats(meat)

        totals = two_way_totals(data, design, scorers, self._solutions.fits.sums.sums.tables)
        counted_twice = self._triangles(self._terms)
        for shard in totals.pairs:
            self._add_clusters(counted_twice, shard, totals.pair_column)
        self._add_rows(counted_twice, totals.lone_rows)
        for cluster in model.clusters:
            self._add_clusters(meat, totals.clusters, cluster)
        meat.sums = {pair: sums - counted_twice.sums[pair] for pair, sums in meat.sums.items()}
        return Meats(meat, counted_twice)

    def steps(self, data: Data, are_wanted: Flags) -> Limbs:
        """Each group's sum of the squared steps from one residual to the next."""
        residuals = _StackedResiduals(self._solutions, self.units, are_wanted, Residuals)
        return self._of_windows(serial.sums_of_steps(data, self._design, residuals), 1).sums[0, 0]

    def _triangles(self, terms: int) -> Triangles:
        return Triangles(len(self._solutions.counts), terms)

    def _table(self, tables: Tables, columns: Iterable[int]) -> LevelSums | None:
        return tables.get(tuple(sorted({*columns, *self._model.keys})))

    def _groups_of(self, table: LevelSums) -> Ints:
        keys = zip(*(table.labels[column].texts() for column in self._model.keys))
        return np.fromiter(map(self._solutions.numbers.__getitem__, keys), np.int64)

    def _add_rows(self, meat: Triangles, products: SumsByGroup) -> None:
        if table := self._table(products.tables, ()):
            meat.add(self._groups_of(table), ((pair, table.of(pair)) for pair in pairs(self._terms)))

    def _add_clusters(self, meat: Triangles, totals: SumsByGroup, cluster: int) -> None:
        table = self._table(totals.tables, [cluster])
        if not table:
            return
        for start in range(0, len(table.counts), _ENTRIES_AT_ONCE):
            some = table.take(slice(start, start + _ENTRIES_AT_ONCE))
            vectors = [some.of((place, CONSTANT)).tightened().narrow() for place in range(self._terms)]
            meat.add(self._groups_of(some), (((i, j), vectors[i] * vectors[j]) for i, j in pairs(self._terms)))

    def _of_windows(self, windows: SumsByGroup, terms: int) -> Triangles:
        """Those are labelled by the groups' numbers, and have a constant before their other terms."""
        triangles = self._triangles(terms)
        if windows.groups:
            table = windows.groups.whole
            [labels] = table.labels.values()
            products = (((i, j), table.of((i + 1, j + 1))) for i, j in pairs(terms))
            triangles.add(np.fromiter(map(int, labels.texts()), np.int64), products)
        return triangles
