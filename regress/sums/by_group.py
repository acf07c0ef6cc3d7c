"""The sums of all the rows, put together from those of each process."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from regress.core.audit import Key
from regress.sums.accumulate import PartialSums, add_triangles
from regress.sums.level_limits import refuse_many_groups
from regress.sums.plan import Plan
from regress.sums.triangle import Sums

if TYPE_CHECKING:
    from regress.sums.groups import Groups
    from regress.sums.levels import Tables

GroupSums = tuple[Sums, "Tables"]  # one group's triangle, and its tables by level


class SumsByGroup:
    """The sums of all the rows. Without keys they are one group, whose key is empty.

    `marks` has the decimal mark of each key, which their order depends on; by default, a point.
    """

    def __init__(self, plan: Plan, shares: list[PartialSums], marks: dict[int, str] | None = None) -> None:
        self._plan = plan
        self._triangles: dict[Key, Sums] = {}
        for share in shares:
            add_triangles(self._triangles, share.triangles.items())
        self.tables: Tables = {}
        self.groups: Groups | None = None
        if tables := [share.tables for share in shares if share.tables]:
            from regress.sums import groups, levels

            self.tables = levels.merged(tables)
            if plan.keys:
                self.groups = groups.Groups(self.tables, plan.keys, plan.terms, marks or dict.fromkeys(plan.keys, "."))
                refuse_many_groups(len(self.groups))

    @property
    def count(self) -> int:
        """The number of groups."""
        if not self._plan.keys:
            return 1
        return len(self.groups) if self.groups else 0

    @property
    def has_rows(self) -> bool:
        if self.groups:
            return bool(self.groups.whole.counts.any())
        return any(sums.n for sums in self._triangles.values())

    def keys(self) -> Iterator[Key]:
        """Yield each group's, in order."""
        if not self._plan.keys:
            yield ()
        elif self.groups:
            for texts, _ in self.groups.stacks():
                yield from zip(*texts)

    def items(self) -> Iterator[tuple[Key, GroupSums]]:
        """Yield each group's key and sums, in the order of the keys."""
        if not self._plan.keys:
            yield (), (self._triangles.get(()) or Sums.empty(self._plan.terms), self.tables)
        elif self.groups:
            for key, (stacked, tables) in self.groups.items(self._plan.tables):
                yield key, (self._triangles.get(key, stacked), tables)
