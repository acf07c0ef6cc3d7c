"""The fits of many windows."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np

from regress.core.ndarrays import Flags, Ints
from regress.fast.stacks.solve import StackedFits, suits
from regress.fast.stacks.stack import Stack
from regress.statistics import Value, ValueColumn
from regress.statistics.fitter import Fitter
from regress.sums.levels import LevelSums


def window_columns(
    fitter: Fitter,
    sums: LevelSums,
    statistics: Sequence[str],
    digits: int | None,
    are_full: Flags,
    fit_singly: Callable[[Ints], Iterable[Sequence[Value]]],
) -> list[ValueColumn] | None:
    """Return the values of the windows, or None to decline. `fit_singly` is the definition, for those in doubt."""
    if not suits(fitter, statistics):
        return None
    fits = StackedFits(fitter, Stack.of(sums, len(fitter.design.model.bases)), statistics, digits, are_full)
    in_doubt = np.flatnonzero(fits.are_in_doubt)
    return fits.completed(in_doubt, fit_singly(in_doubt) if len(in_doubt) else [])
