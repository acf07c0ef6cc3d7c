"""Robust, clustered and Newey and West's errors, with the small-sample factors of Stata and fixest."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.errors import RegressError, counted, listed
from regress.statistics import loose, power_of_two
from regress.statistics.census import Census, census_of
from regress.statistics.covariance import Combination, Covariance, Roots, Undefined
from regress.statistics.linear_fit import LinearFit
from regress.statistics.matrices import Matrices, Matrix
from regress.statistics.scores import Meat, Scorer, clustered_meats, robust_meats
from regress.sums.add_up import ModelSums
from regress.terms.design import Design
from regress.terms.restrictions import Restriction

_ROUNDING_SQUARED = Fraction(1, 2**98)  # A residual has 53 bits, and a few more are lost in summing many.


class Correction(NamedTuple):
    """How one kind of errors allows for a small sample."""

    description: str
    factor: Fraction
    df: int  # of t
    most_rank: int  # G clusters can show no more than G - 1 directions
    is_difference: bool = False  # of matrices, as that of two-way clusters is, so that a variance may be negative


class Sandwich:
    """A covariance made from the scores. Its matrix is for the terms in the scorer's order, each over its size."""

    is_exact = False

    def __init__(self, scorer: Scorer, meat: Meat, correction: Correction) -> None:
        self.description: str | None = correction.description
        self.df: int | None = correction.df
        self._most_rank = correction.most_rank
        self._subtracted = scorer.sandwich(meat.subtracted) if meat.subtracted and correction.is_difference else None
        self._solution = solution = scorer.fit.solution
        self._order = scorer.order
        self._matrix = scorer.sandwich(meat.sums)
        self._scale = correction.factor * scorer.unit**2
        self._rows = {place: row for row, place in enumerate(scorer.order[: len(self._matrix)])}
        self._sizes = {place: power_of_two(solution.sums.value(place, place)) for place in self._rows}
        self._classical = scorer.fit.covariance
        self._has_clusters = bool(scorer.fit.design.model.clusters)
        for place, row in self._rows.items():
            if self._has_clusters and _is_noise(self._entry(place, place), self._classical.variance(place)):
                self._matrix[row] *= 0
                self._matrix[:, row] *= 0

    def _entry(self, i: int, j: int) -> Fraction:
        return Fraction(self._matrix[self._rows[i], self._rows[j]]) * self._scale / (self._sizes[i] * self._sizes[j])

    def _unless_negative(self, variance: Fraction) -> Fraction | None:
        """In a sum of squares, only rounding can take a variance of 0 below it."""
        if variance >= 0:
            return variance
        return Fraction(0) if self._subtracted is None else None

    def variance(self, place: int) -> Fraction | None:
        return self._unless_negative(self._entry(place, place))

    def variance_of(self, multiples: Combination) -> Fraction | None:
        restriction = Restriction(multiples)
        with Matrices(self._solution, self._order) as matrices:
            [[entry]] = matrices.transformed(self._matrix, [self._in_rows(restriction)])
        variance = Fraction(entry) * self._scale * self._size_of(restriction) ** 2
        if self._has_clusters and _is_noise(variance, self._classical.variance_of(multiples)):
            return Fraction(0)
        return self._unless_negative(variance)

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
        if not all(self.variance_of(multiples) for multiples, _ in restrictions if len(multiples) > 1):
            return None
        gaps = [restriction.gap(self._solution.values) / self._size_of(restriction) for restriction in restrictions]
        unit = power_of_two(max(map(abs, gaps)) ** 2) or Fraction(1)
        with Matrices(self._solution, self._order) as matrices:
            covariance = matrices.transformed(self._matrix, [*map(self._in_rows, restrictions)])
            wald = matrices.inverse_quadratic(covariance, [gap / unit for gap in gaps])
        return None if wald is None else loose(wald * unit**2 / self._scale / len(restrictions))

    def roots(self) -> Roots:
        with Matrices(self._solution, self._order) as matrices:

            def roots_of(matrix: Matrix) -> list[Combination]:
                return matrices.combinations(matrices.cholesky(matrix), self._scale)

            if self._subtracted is None:
                return Roots(roots_of(self._matrix), [])
            return Roots(roots_of(self._matrix + self._subtracted), roots_of(self._subtracted))


def _is_noise(variance: Fraction, classical_variance: Fraction | None) -> bool:
    """Whether the scores cancel in each cluster but for rounding, as do those of the clusters' own indicators."""
    if classical_variance is None:
        return variance == 0
    return abs(variance) <= _ROUNDING_SQUARED * classical_variance


class Sandwiches(NamedTuple):
    covariances: dict[Key, Covariance]
    singletons: int  # the rows that did not count, being alone in a level


def sandwiches(data: Data, sums: ModelSums, design: Design, fits: dict[Key, LinearFit], lags: int | None) -> Sandwiches:
    """Read the rows again for each fit's errors: by the lags or the model's clusters, and with neither robust."""
    model = design.model
    for cluster in model.clusters:
        _refuse_one_cluster(sums, cluster)
    corrections: dict[Key, Correction] = {}
    singletons = 0
    for key, (_, tables) in sums.sums.items():
        if key in fits:
            census = census_of(tables, model.absorbed, model.clusters)
            singletons += census.singletons
            if correction := correction_of(fits[key], census, lags):
                corrections[key] = correction
    scorers = {key: Scorer(fits[key]) for key in corrections}
    covariances: dict[Key, Covariance] = dict.fromkeys(fits, Undefined())
    if scorers:
        for meat in _meats(data, sums, design, scorers, lags):
            covariances[meat.key] = Sandwich(scorers[meat.key], meat, corrections[meat.key])
    return Sandwiches(covariances, singletons)


def _meats(data: Data, sums: ModelSums, design: Design, scorers: dict[Key, Scorer], lags: int | None) -> Iterator[Meat]:
    if lags is not None:
        from regress.statistics.serial import newey_west_meats

        return newey_west_meats(data, design, scorers, lags)
    if len(design.model.clusters) == 2:
        from regress.statistics.two_way import two_way_meats

        return two_way_meats(data, design, scorers, sums.sums.tables)
    if design.model.clusters:
        return clustered_meats(data, design, scorers)
    return robust_meats(data, design, scorers)


def _refuse_one_cluster(sums: ModelSums, cluster: int) -> None:
    """Among groups, one that has a single cluster only gets no errors."""
    if not sums.model.keys and len(sums.sums.tables[cluster,].used(cluster)) < 2:
        name = sums.model.name_of(cluster)
        raise RegressError(f"every row has the same {name}, and one cluster gives no errors; try --robust")


def correction_of(fit: LinearFit, census: Census, lags: int | None) -> Correction | None:
    """None if nothing is left from which to estimate the errors."""
    if not fit.df:
        return None
    if fit.design.model.clusters:
        return _for_clusters(fit, census)
    description = "robust (HC1)" if lags is None else f"Newey-West ({counted(lags, 'lag')})"
    # The factor is n / (n - K). A singleton takes one from both n and K, so it leaves their difference as it is.
    return Correction(description, Fraction(fit.n - census.singletons, fit.df), fit.df, fit.rank)


def _for_clusters(fit: LinearFit, census: Census) -> Correction | None:
    """G/(G - 1) · (n - 1)/(n - K), where K does not count the effects that are nested in the clusters.

    Of two columns' G it takes the smaller. If one of them is nested in the other, their pairs cancel it.
    """
    model = fit.design.model
    counts = [census.levels[cluster] for cluster in model.clusters]
    count = min(counts)
    if count < 2:
        return None
    n, rank = fit.n - census.singletons, fit.rank - census.singletons
    if census.nested:
        crossed = sum(census.levels[column] - 1 for column in model.absorbed if column not in census.nested)
        rank = min(rank, len(fit.slopes) + 1 + crossed)
    factor = Fraction(count, count - 1) * Fraction(n - 1, n - rank)
    columns = [f"{model.name_of(cluster)} ({census.levels[cluster]:,} clusters)" for cluster in model.clusters]
    are_crossed = census.pairs > max(counts)
    most_rank = census.pairs - 1 if are_crossed else count - 1
    return Correction(f"clustered by {listed(columns)}", factor, count - 1, most_rank, is_difference=are_crossed)
