"""The sums of each group, cut from tables that have the group's columns among theirs."""

from collections.abc import Iterable, Iterator

import numpy as np

from regress.core.audit import Key
from regress.core.batch import Labels
from regress.core.ndarrays import Ints
from regress.core.order import places_in_order
from regress.sums.levels import LevelSums, Tables
from regress.sums.triangle import Sums

_NUMBERS_AT_ONCE = 100_000


class Groups:
    """The groups, in the order of their keys. `whole` is the table by the keys alone, with an entry for each."""

    def __init__(self, tables: Tables, keys: tuple[int, ...], terms: int, marks: dict[int, str]) -> None:
        self._keys = keys
        self._terms = terms
        self._tables = tables
        self.whole = tables[self._with_keys(())]
        self._ranks = {column: _ranks(labels.levels, marks[column]) for column, labels in self.whole.labels.items()}
        self._levels = {column: np.array(labels.levels, object) for column, labels in self.whole.labels.items()}
        self._order = self._in_order(self.whole)

    def __len__(self) -> int:
        return len(self._order)

    def stacks(self) -> Iterator[tuple[list[list[str]], LevelSums]]:
        """Yield many groups at a time: the texts in each of the key's columns, and the sums that hold no category."""
        step = max(1, _NUMBERS_AT_ONCE // max(1, len(self.whole.sums)))
        for start in range(0, len(self), step):
            stack = self.whole.take(self._order[start : start + step])
            yield self._key_texts(stack.labels), stack

    def items(self, wanted: Iterable[tuple[int, ...]]) -> Iterator[tuple[Key, tuple[Sums, Tables]]]:
        """Yield each group's key, its triangle, and its tables by the `wanted` columns, as if it were the only one."""
        cut_tables = {}
        for columns in wanted:
            if table := self._tables.get(self._with_keys(columns)):
                cut_tables[columns] = self._cut(table)
        for texts, stack in self.stacks():
            for key, sums in zip(zip(*texts), stack.triangles(self._terms)):
                tables = {}
                for columns, (table, entries_of) in cut_tables.items():
                    if key in entries_of:
                        piece = table.take(entries_of[key])
                        tables[columns] = piece._replace(labels={column: piece.labels[column] for column in columns})
                yield key, (sums, tables)

    def _cut(self, table: LevelSums) -> tuple[LevelSums, dict[Key, slice]]:
        """Return the table in the order of the groups, and where each group's entries then are."""
        table = table.take(self._in_order(table))
        codes = np.array([table.labels[column].codes for column in self._keys])
        starts_a_group = np.r_[True, (codes[:, 1:] != codes[:, :-1]).any(axis=0)]
        starts = np.flatnonzero(starts_a_group)
        keys = zip(*self._key_texts(table.take(starts).labels))
        return table, dict(zip(keys, map(slice, starts, [*starts[1:], None])))

    def _with_keys(self, columns: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted({*columns, *self._keys}))

    def _in_order(self, table: LevelSums) -> Ints:
        """Return the table's entries, sorted by their groups' keys."""
        ranks = [self._ranks[column].take(table.labels[column].codes) for column in self._keys]
        if len(ranks) == 1:  # Sorting numbers is far quicker than sorting by them, so each gets its entry as low bits.
            bits = len(table.counts).bit_length()
            return np.sort((ranks[0] << bits) + np.arange(len(table.counts))) & ((1 << bits) - 1)
        entries: Ints = np.lexsort(ranks[::-1])  # lexsort takes its last key as the first.
        return entries

    def _key_texts(self, labels: dict[int, Labels]) -> list[list[str]]:
        return [self._levels[column].take(labels[column].codes).tolist() for column in self._keys]


def _ranks(levels: list[str], mark: str) -> Ints:
    """Return each level's place in their order."""
    ranks = np.empty(len(levels), np.int64)
    ranks[places_in_order(levels, mark)] = np.arange(len(levels))
    return ranks
