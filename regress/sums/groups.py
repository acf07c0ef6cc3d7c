"""The sums of each group, cut from tables that have the group's columns among theirs."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from regress.core.audit import Key
from regress.core.batch import Labels
from regress.core.order import order
from regress.sums.levels import LevelSums, Tables
from regress.sums.triangle import Sums

_NUMBERS_AT_ONCE = 100_000


class Groups:
    """In the order of their keys."""

    def __init__(self, tables: Tables, keys: tuple[int, ...], terms: int, mark: str) -> None:
        self._keys = keys
        self._terms = terms
        self._columns = tuple(sorted(set(keys)))
        self._tables = tables
        self.whole = tables[self._columns]
        self._ranks = {column: np.argsort(order(each.levels, mark)) for column, each in self.whole.labels.items()}
        self._order = self._sorted(self.whole)

    def __len__(self) -> int:
        return len(self._order)

    def _sorted(self, table: LevelSums) -> Any:
        return np.lexsort([self._ranks[column].take(table.labels[column].codes) for column in reversed(self._keys)])

    def stacks(self) -> Iterator[tuple[list[list[str]], LevelSums]]:
        """Many at a time: the texts in each of the key's columns, and only the sums that hold no category."""
        step = max(1, _NUMBERS_AT_ONCE // max(1, len(self.whole.sums)))
        for start in range(0, len(self), step):
            stack = self.whole.take(self._order[start : start + step])
            yield self._texts_of(stack.labels), stack

    def _texts_of(self, labels: dict[int, Labels]) -> list[list[str]]:
        return [labels[column].texts() for column in self._keys]

    def items(self, wanted: Any) -> Iterator[tuple[Key, tuple[Sums, Tables]]]:
        """`wanted` is the columns of the tables that each group is to have."""
        pieces = {columns: self._pieces(self._tables.get(tuple(sorted({*columns, *self._keys})))) for columns in wanted}
        for texts, stack in self.stacks():
            for key, sums in zip(zip(*texts), stack.triangles(self._terms)):
                tables = {}
                for columns, (table, cuts) in pieces.items():
                    if key in cuts:
                        own = table.take(cuts[key])
                        tables[columns] = own._replace(labels={i: own.labels[i] for i in columns})
                yield key, (sums, tables)

    def _pieces(self, table: LevelSums | None) -> tuple[Any, dict[Key, slice]]:
        if not table:
            return None, {}
        table = table.take(self._sorted(table))
        codes = np.array([table.labels[column].codes for column in self._keys])
        starts = np.flatnonzero(np.r_[True, (codes[:, 1:] != codes[:, :-1]).any(axis=0)])
        keys = zip(*self._texts_of(table.take(starts).labels))
        return table, dict(zip(keys, map(slice, starts, [*starts[1:], None])))
