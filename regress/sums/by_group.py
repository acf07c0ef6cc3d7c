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

GroupSums = tuple[Sums, "Tables"]


class SumsByGroup:
    """The sums of all the rows, group by group."""

    def __init__(self, plan: Plan, shares: list[PartialSums], mark: str = ".") -> None:
        self._plan = plan
        self._triangles: dict[Key, Sums] = {}
        for share in shares:
            add_triangles(self._triangles, share.triangles.items())
        self.tables: Tables = {}
        self.groups: Groups | None = None
        if tables := [share.tables for share in shares if share.tables]:
            from regress.sums import groups, levels

            self.tables = levels.merged(tables)
            self.groups = groups.Groups(self.tables, plan.keys, plan.terms, mark) if plan.keys else None
            refuse_many_groups(len(self.groups or ()))

    @property
    def count(self) -> int:
        """Of the groups."""
        return len(self.groups) if self.groups else int(not self._plan.keys)

    @property
    def has_rows(self) -> bool:
        return bool(self.groups.whole.counts.any()) if self.groups else any(sums.n for sums in self._triangles.values())

    def items(self) -> Iterator[tuple[Key, GroupSums]]:
        if not self._plan.keys:
            yield (), (self._triangles.get(()) or Sums.empty(self._plan.terms), self.tables)
        elif self.groups:
            for key, (sums, tables) in self.groups.items(self._plan.tables):
                yield key, (self._triangles.get(key, sums), tables)
