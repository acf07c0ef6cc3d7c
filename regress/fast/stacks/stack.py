"""The sums of many fits of one design."""

from typing import NamedTuple

import numpy as np

from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Floats, Ints
from regress.sums.levels import LevelSums
from regress.sums.triangle import Pair, pair_of, pairs


class Stack(NamedTuple):
    """A triangle whose every entry is a vector, with a number for each fit.

    Where a fit has no row of some level, that column `is_absent`. Its sum of squares is then given as 1, which makes
    its coefficient 0 and changes no other.
    """

    counts: Ints  # of the rows
    sums: dict[Pair, Limbs]  # by the design's places
    is_absent: dict[int, Flags]  # for the places of levels

    @staticmethod
    def of(table: LevelSums, terms: int) -> "Stack":
        """Return the stack of a design that has no category."""
        return Stack(table.counts.astype(np.int64), {pair: table.of(pair) for pair in pairs(terms)}, {})

    def at(self, i: int, j: int) -> Limbs:
        return self.sums[pair_of(i, j)]

    def take(self, fits: Ints) -> "Stack":
        """Return these fits, which are in ascending order."""
        if len(fits) == len(self.counts):
            return self
        sums = {pair: vector.take(fits) for pair, vector in self.sums.items()}
        return Stack(self.counts[fits], sums, {place: flags[fits] for place, flags in self.is_absent.items()})

    def ranks(self, terms: int) -> Ints:
        """Return how many of so many terms each fit has."""
        ranks: Ints = np.full(len(self.counts), terms) - sum(self.is_absent.values())
        return ranks

    def squares(self, place: int) -> Floats:
        """Return a term's sums of squares roughly, or infinity if they are beyond the range of a double."""
        vector = self.at(place, place)
        if max(vector.size, vector.scale).bit_length() > 1000:
            return np.full(vector.length, np.inf)
        return vector.pair()[0] / float(vector.scale)
