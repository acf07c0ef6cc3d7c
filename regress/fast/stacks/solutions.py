"""The exact solutions of many groups, in arrays from which each row can take its own group's."""

import copy
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regress.core.audit import Key
from regress.core.double_doubles import DoubleDoubles
from regress.core.ndarrays import BigInts, Flags, Floats, Ints
from regress.fast.stacks.exactly import Exact, Ratios
from regress.fast.stacks.expand import SomeGroups, in_stacks
from regress.fast.stacks.solve import suits
from regress.fast.stacks.stack import Stack
from regress.fast.stacks.statistics import Statistics
from regress.statistics import moderate
from regress.statistics.fits import Fits
from regress.statistics.linear_fit import LinearFit
from regress.statistics.variances import Inverses
from regress.sums.by_group import GroupSums
from regress.sums.triangle import CONSTANT


class _Piece(NamedTuple):
    """Some groups that follow each other."""

    groups: SomeGroups
    stack: Stack
    solution: Exact
    are_stacked: Flags
    are_failures: Flags


class Solutions(Mapping[Key, LinearFit]):
    """Every group has a number, in the order of the keys. The arrays are by that, and hold for those `are_stacked`.

    It is also what `Fits.by_key` gives, but a group is not fitted by itself until it is asked for. An array by place
    has zeros at the response's, which stands for any baseline.
    """

    def __init__(self, fits: Fits, pieces: list[_Piece]) -> None:
        self.fits = fits
        self._pieces = pieces
        self._width = fits.design.response.places.stop
        self.all_keys: list[Key] = [key for piece in pieces for key in zip(*piece.groups.keys)]
        self.numbers = {key: number for number, key in enumerate(self.all_keys)}
        self._starts = np.cumsum([0, *(len(piece.are_stacked) for piece in pieces)])
        self.are_stacked: Flags = np.concatenate([piece.are_stacked for piece in pieces])
        self.are_failures: Flags = np.concatenate([piece.are_failures for piece in pieces])
        self.counts: Ints = np.concatenate([piece.stack.counts for piece in pieces])
        self.ranks: Ints = np.concatenate([piece.stack.ranks(len(fits.fitter.places)) for piece in pieces])
        self._singles: dict[Key, LinearFit | None] = {}

    @staticmethod
    def of(fits: Fits) -> "Solutions | None":
        """None to decline."""
        groups = fits.sums.sums.groups
        if not (groups and groups.whole.sums and suits(fits.fitter, [])):
            return None
        try:
            with np.errstate(all="ignore"):
                pieces = [_solved(fits, some) for some in in_stacks(fits.design, groups, fits.sums.sums.tables)]
        except OverflowError:
            return None
        return Solutions(fits, pieces)

    def for_fits(self, fits: Fits) -> "Solutions":
        """Return the same solutions, for fits of the same sums that have other errors."""
        solutions = copy.copy(self)
        solutions.fits, solutions._singles = fits, {}
        return solutions

    def sums_of(self, number: int) -> GroupSums:
        piece = int(np.searchsorted(self._starts, number, "right")) - 1
        [sums] = self._pieces[piece].groups.singly([number - self._starts[piece]])
        return sums

    def __getitem__(self, key: Key) -> LinearFit:
        number = self.numbers[key]
        if key not in self._singles and not self.are_failures[number]:
            self._singles[key] = self.fits.fit_group(key, self.sums_of(number)).fit
        if fit := self._singles.get(key):
            return fit
        raise KeyError(key)

    def __iter__(self) -> Iterator[Key]:
        return (key for key, is_stacked in zip(self.all_keys, self.are_stacked) if is_stacked or key in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    @cached_property
    def are_absent(self) -> Flags:
        """By group and place: whether the group has no row of that level."""
        are_absent = np.zeros((len(self.counts), self._width), bool)
        for place in self._pieces[0].stack.is_absent:
            are_absent[:, place] = np.concatenate([piece.stack.is_absent[place] for piece in self._pieces])
        return are_absent

    def _joined(self, by_piece: list[Ratios]) -> Ratios:
        return Ratios(*map(np.concatenate, zip(*((ratios.above, ratios.below) for ratios in by_piece))))

    @cached_property
    def exact_coefficients(self) -> Ratios:
        """Numerators by group and place, over a denominator for each group."""
        numerators: BigInts = np.zeros((len(self.counts), self._width), object)
        for place in self.fits.fitter.places:
            column = self._joined([piece.solution.coefficients[place] for piece in self._pieces])
            numerators[:, place] = column.above
        return Ratios(numerators, column.below)

    @cached_property
    def coefficients(self) -> DoubleDoubles:
        """By group and place."""
        exact = self.exact_coefficients
        coefficients = DoubleDoubles.zeros(*exact.above.shape)
        for place in self.fits.fitter.places:
            coefficients[:, place] = moderate.pairs(zip(exact.above[:, place], exact.below))
        return coefficients

    @cached_property
    def inverses(self) -> Inverses:
        entries, places = DoubleDoubles.zeros(len(self.counts), self._width, self._width), self.fits.fitter.places
        for count, i in enumerate(places, 1):
            for j in places[:count]:
                exact = self._joined([piece.solution.inverse(i, j) for piece in self._pieces])
                entries[:, i, j] = entries[:, j, i] = moderate.pairs(zip(exact.above, exact.below))
        with np.errstate(all="ignore"):  # A group that is not stacked may have anything.
            return Inverses(entries)

    @cached_property
    def rss(self) -> Ratios:
        return self._joined([piece.solution.rss for piece in self._pieces])

    def totals(self, place: int) -> Ratios:
        """Return a term's weighted sums."""
        columns = [piece.stack.at(place, CONSTANT).column() for piece in self._pieces]
        return self._joined(
            [Ratios(np.array(each.values, object), np.full(len(each.values), each.scale, object)) for each in columns]
        )

    @cached_property
    def error_variances(self) -> Floats:
        """As moderate doubles, and 0 where they are undefined."""
        if self.fits.model.sigma:
            return np.ones(len(self.counts))
        df = np.maximum(self.counts - self.ranks, 1).astype(object)
        return np.array([*map(moderate.double, self.rss.above, self.rss.below * df)])


def _solved(fits: Fits, groups: SomeGroups) -> _Piece:
    stack, lack_a_baseline = groups.stack(), groups.lack_a_baseline()
    solution = Exact(stack, fits.fitter.places, fits.design.response.places.start)
    are_stacked = Statistics(fits.fitter, stack, solution, None).are_certain & ~lack_a_baseline
    # A level that depends on other terms is dropped, and is no failure.
    are_failures = lack_a_baseline if fits.model.categories else solution.are_singular
    return _Piece(groups, stack, solution, are_stacked, are_failures)
