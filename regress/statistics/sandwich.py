"""Robust, clustered and Newey and West's errors, with the small-sample factors of Stata and fixest."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.errors import RegressError, counted
from regress.statistics import loose, power_of_two
from regress.statistics.census import Census, census_of
from regress.statistics.covariance import Combination, Covariance, Undefined
from regress.statistics.linear_fit import LinearFit
from regress.statistics.matrices import Matrices
from regress.statistics.scores import Scorer, clustered_meats, robust_meats
from regress.sums.add_up import ModelSums
from regress.sums.triangle import Sums
from regress.terms.design import Design
from regress.terms.restrictions import Restriction


class Correction(NamedTuple):
    """How one kind of errors allows for a small sample."""

    description: str
    factor: Fraction
    df: int  # of t
    most_rank: int  # G clusters can show no more than G - 1 directions


class Sandwich:
    """A covariance made from the scores. Its matrix is for the terms in the scorer's order, each over its size."""

    is_exact = False

    def __init__(self, scorer: Scorer, meat: Sums, correction: Correction) -> None:
        self.description: str | None = correction.description
        self.df: int | None = correction.df
        self._most_rank = correction.most_rank
        self._solution = solution = scorer.fit.solution
        self._order = scorer.order
        self._matrix = scorer.sandwich(meat)
        self._scale = correction.factor * scorer.unit**2
        self._rows = {place: row for row, place in enumerate(scorer.order[: len(self._matrix)])}
        self._sizes = {place: power_of_two(solution.sums.value(place, place)) for place in self._rows}

    def _entry(self, i: int, j: int) -> Fraction:
        return Fraction(self._matrix[self._rows[i], self._rows[j]]) * self._scale / (self._sizes[i] * self._sizes[j])

    def variance(self, place: int) -> Fraction:
        return max(self._entry(place, place), Fraction(0))

    def variance_of(self, multiples: Combination) -> Fraction:
        restriction = Restriction(multiples)
        with Matrices(self._solution, self._order) as matrices:
            [[variance]] = matrices.transformed(self._matrix, [self._in_rows(restriction)])
        return max(Fraction(variance), Fraction(0)) * self._scale * self._size_of(restriction) ** 2

    def _size_of(self, restriction: Restriction) -> Fraction:
        """Its largest multiple, for the terms as the matrix has them."""
        return max(abs(multiple) / self._sizes[place] for place, multiple in restriction.multiples.items())

    def _in_rows(self, restriction: Restriction) -> Combination:
        """Its multiples of the matrix's rows, over its size."""
        size, multiples = self._size_of(restriction), restriction.multiples
        return {self._rows[place]: multiple / (self._sizes[place] * size) for place, multiple in multiples.items()}

    def column(self, place: int) -> dict[int, Fraction]:
        return {other: self._entry(place, other) for other in self._rows}

    def joint_f(self, places: Sequence[int], explained: Fraction) -> Fraction | float | None:
        return self.wald_f([*map(Restriction.zero, places)])

    def wald_f(self, restrictions: Sequence[Restriction]) -> Fraction | float | None:
        """None unless the restrictions' own covariance is positive definite."""
        if len(restrictions) > self._most_rank:
            return None
        gaps = [restriction.gap(self._solution.values) / self._size_of(restriction) for restriction in restrictions]
        unit = power_of_two(max(map(abs, gaps)) ** 2) or Fraction(1)
        with Matrices(self._solution, self._order) as matrices:
            covariance = matrices.transformed(self._matrix, [*map(self._in_rows, restrictions)])
            wald = matrices.inverse_quadratic(covariance, [gap / unit for gap in gaps])
        return None if wald is None else loose(wald * unit**2 / self._scale / len(restrictions))

    def roots(self) -> list[Combination]:
        with Matrices(self._solution, self._order) as matrices:
            return matrices.combinations(matrices.cholesky(self._matrix), self._scale)


class Sandwiches(NamedTuple):
    covariances: dict[Key, Covariance]
    singletons: int  # the rows that did not count, being alone in a level


def sandwiches(data: Data, sums: ModelSums, design: Design, fits: dict[Key, LinearFit], lags: int | None) -> Sandwiches:
    """Read the rows again for each fit's errors: by the lags or the model's clusters, and with neither robust."""
    model = design.model
    clusters = [] if model.cluster is None else [model.cluster]
    for cluster in clusters:
        _refuse_one_cluster(sums, cluster)
    censuses = {
        key: census_of(tables, model.absorbed, clusters) for key, (_, tables) in sums.sums.items() if key in fits
    }
    scorers = {key: Scorer(fit) for key, fit in fits.items() if fit.df}
    covariances: dict[Key, Covariance] = dict.fromkeys(fits, Undefined())
    if lags is not None:
        from regress.statistics.serial import newey_west_meats

        description = f"Newey-West ({counted(lags, 'lag')})"
        for key, meat in newey_west_meats(data, design, scorers, lags):
            correction = _for_rows(fits[key], censuses[key])._replace(description=description)
            covariances[key] = Sandwich(scorers[key], meat, correction)
    elif model.cluster is None:
        for key, meat in robust_meats(data, design, scorers):
            covariances[key] = Sandwich(scorers[key], meat, _for_rows(fits[key], censuses[key]))
    else:
        for key, meat in clustered_meats(data, design, scorers, model.cluster):
            if censuses[key].levels[model.cluster] > 1:
                covariances[key] = Sandwich(scorers[key], meat, _for_clusters(fits[key], censuses[key], model.cluster))
    return Sandwiches(covariances, sum(census.singletons for census in censuses.values()))


def _refuse_one_cluster(sums: ModelSums, cluster: int) -> None:
    """Among groups, one that has a single cluster only gets no errors."""
    if not sums.model.keys and len(sums.sums.tables[cluster,].used(cluster)) < 2:
        name = sums.model.name_of(cluster)
        raise RegressError(f"every row has the same {name}, and one cluster gives no errors; try --robust")


def _for_rows(fit: LinearFit, census: Census) -> Correction:
    """HC1: n / (n - K). A singleton takes one from both n and K, so it leaves their difference as it is."""
    return Correction("robust (HC1)", Fraction(fit.n - census.singletons, fit.df), fit.df, fit.rank)


def _for_clusters(fit: LinearFit, census: Census, cluster: int) -> Correction:
    """G/(G - 1) · (n - 1)/(n - K), where K does not count the effects that are nested in the clusters."""
    model, count = fit.design.model, census.levels[cluster]
    n, rank = fit.n - census.singletons, fit.rank - census.singletons
    if census.nested:
        crossed = sum(census.levels[column] - 1 for column in model.absorbed if column not in census.nested)
        rank = min(rank, len(fit.slopes) + 1 + crossed)
    factor = Fraction(count, count - 1) * Fraction(n - 1, n - rank)
    return Correction(f"clustered by {model.name_of(cluster)} ({count:,} clusters)", factor, count - 1, count - 1)
