"""Tables of many groups' fits, solved a stack at a time."""

from collections.abc import Iterator, Sequence

import numpy as np

from regress.fast.stacks import Stacked, patched, suits
from regress.statistics import listed_values
from regress.statistics.fits import Fits, FitTable
from regress.statistics.review import MOST_GROUPS_NAMED
from regress.sums.levels import LevelSums


def stacked_tables(fits: Fits, statistics: Sequence[str], digits: int | None) -> Iterator[FitTable] | None:
    """What `Fits.tables` gives, or None to decline."""
    groups = fits.sums.sums.groups
    if not (groups and groups.whole.sums and suits(fits.fitter, statistics, digits)):
        return None
    return (_table(fits, statistics, keys, stack) for keys, stack in groups.stacks())


def _table(fits: Fits, statistics: Sequence[str], keys: list[list[str]], stack: LevelSums) -> FitTable:
    """The definition fits each group that is in doubt or may get a note, and as many failures as a note could name."""
    stacked = Stacked(fits.fitter, stack, statistics)
    are_done = stacked.are_certain & stacked.are_unremarkable()
    further_failures = np.flatnonzero(stacked.are_singular)[MOST_GROUPS_NAMED:]
    are_done[further_failures] = True
    rows = np.flatnonzero(~are_done)
    triangles = stack.take(rows).triangles(len(fits.model.bases))
    groups = {
        row: fits.fit_group(tuple(texts[row] for texts in keys), (triangle, {}))
        for row, triangle in zip(rows.tolist(), triangles)
    }
    singly = fits.table(list(groups.values()), statistics)
    counts = stack.counts.tolist()
    if unsummed := fits.sums.unsummed:  # such a group's rows were only counted
        counts = [unsummed.get(key, count) for key, count in zip(zip(*keys), counts)]
    return FitTable(
        keys=keys,
        columns=patched(stacked.columns, rows, zip(*map(listed_values, singly.columns))),
        counts=counts,
        t_df=stacked.df.tolist(),
        groups=groups,
        further_failures=len(further_failures),
    )
