"""The third stage: a fit for each group of a model's sums."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from regress.core.audit import Key
from regress.core.shelf import in_blocks
from regress.core.switch import repays
from regress.statistics import Value, ValueColumn
from regress.statistics.catalogue import names_of, values_of
from regress.statistics.fitter import Fitter, Undetermined
from regress.statistics.linear_fit import LinearFit
from regress.sums.add_up import ModelSums
from regress.sums.by_group import GroupSums
from regress.terms.design import Design

if TYPE_CHECKING:
    from regress.fast.stacks.solutions import Solutions

_GROUPS_FOR_STACKS = 50
ANOVA = "anova"  # As a table's only statistic, it gives the values of each line of the analysis in turn.


class GroupFit(NamedTuple):
    """Without -g there is one group, whose key is empty."""

    key: Key
    fit: LinearFit | None
    n: int
    dropped: int
    failure: str = ""  # why there is no fit


class FitTable(NamedTuple):
    """Some groups' coefficients and statistics, with a row for each group."""

    keys: Sequence[Sequence[str]]  # by column
    columns: Sequence[ValueColumn]  # each coefficient, then each value of the statistics
    counts: Sequence[int]  # of the rows used
    t_df: Sequence[int | None]
    groups: dict[int, GroupFit]  # by row: all, or those of which an accelerator says that they need a closer look
    further_failures: int = 0  # the groups that have no fit, and are not among those


class Fits:
    """The groups in the order of their keys. Iterating has no effect, and may be done again.

    A million fits would not go in memory, so each is solved as it is reached, unless they are all given as `solved`.
    """

    has_classical_errors = True  # in the fits that are not given as `solved`

    def __init__(self, sums: ModelSums, fitter: Fitter, solved: Sequence[GroupFit] | None = None) -> None:
        self.sums = sums
        self.model = sums.model
        self.design = fitter.design
        self.fitter = fitter
        self._solved = solved

    def __iter__(self) -> Iterator[GroupFit]:
        if self._solved is not None:
            return iter(self._solved)
        return (self.fit_group(key, sums) for key, sums in self.sums.sums.items())

    def by_key(self) -> dict[Key, LinearFit]:
        """Of the groups that have a fit."""
        return {group.key: group.fit for group in self if group.fit}

    @property
    def has_many_groups(self) -> bool:
        """Whether an accelerator would repay solving them at once."""
        return self._solved is None and bool(self.model.keys) and repays(self.sums.sums.count, _GROUPS_FOR_STACKS)

    def stacked(self) -> "Solutions | None":
        """The same with all the groups solved at once, if an accelerator can do that."""
        if not self.has_many_groups:
            return None
        from regress.fast.stacks.solutions import Solutions

        return Solutions.of(self)

    def fit_group(self, key: Key, sums: GroupSums) -> GroupFit:
        triangle, tables = sums
        n, dropped = self.sums.unsummed.get(key, triangle.n), self.sums.dropped[key]
        try:
            if key in self.sums.unsummed:
                self.fitter.refuse_few_rows(n)
            return GroupFit(key, self.fitter.fit(triangle, tables), n, dropped)
        except Undetermined as error:
            return GroupFit(key, None, n, dropped, error.message)

    def tables(
        self, statistics: Sequence[str], digits: int | None, *, with_fits: bool = False, columns_only: bool = False
    ) -> Iterator[FitTable]:
        """The coefficients and these statistics of every group, good for printing to so many digits.

        `with_fits` asks that each table have all its `groups`. It has them too where only a fit can tell a group's
        baselines, or whether it has covariances, unless the caller reads the `columns_only`.
        """
        fits_tell_more = bool(self.model.categories) or "cov" in statistics
        needs_fits = with_fits or (fits_tell_more and not columns_only)
        if not needs_fits and self.has_many_groups:
            from regress.fast.stacks.groups import stacked_tables

            if tables := stacked_tables(self, statistics, digits):
                yield from tables
                return
        for groups in in_blocks(self):
            yield self.table(groups, statistics)

    def table(self, groups: list[GroupFit], statistics: Sequence[str]) -> FitTable:
        rows = [table_row(self.design, group.fit, statistics) for group in groups]
        return FitTable(
            keys=[*zip(*(group.key for group in groups))],
            columns=[*map(list, zip(*rows))],
            counts=[group.n for group in groups],
            t_df=[group.fit.covariance.df if group.fit else None for group in groups],
            groups=dict(enumerate(groups)),
        )


def table_row(design: Design, fit: LinearFit | None, statistics: Sequence[str]) -> list[Value]:
    """The coefficients, and then each value of the statistics. With no fit, all are undefined."""
    coefficients = fit.coefficients if fit else [None] * len(design.names)
    if ANOVA in statistics:
        from regress.statistics.anova import anova

        return [*coefficients, *(value for line in anova(design, fit) for value in line[1:])]
    return [*coefficients, *(values_of(statistics, fit) if fit else [None] * len(names_of(statistics, design)))]
