"""The scores of a hold-out test, for the rows of many groups at once, in arrays of Python's integers."""

from collections.abc import Mapping
from fractions import Fraction

import numpy as np

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch
from regress.core.ndarrays import BigInts
from regress.fast.group_rows import GroupForms
from regress.fast.stacks.solutions import Solutions
from regress.statistics.holdout import Score
from regress.statistics.linear_fit import LinearFit


class GroupScores:
    """Sums what each group's `Score` would, on the scale of the fit."""

    def __init__(self, solutions: Solutions) -> None:
        self._solutions = solutions
        self._forms = GroupForms(solutions.fits.design, solutions)
        self._counts = np.zeros(len(solutions.counts), np.int64)
        # The numerators of the responses, of their squares and of the errors' squares, by group. Each is over a power
        # of the scale, and the last is over the square of the coefficients' denominator too.
        self._sums: BigInts = np.zeros((3, len(solutions.counts)), object)
        self._scale = 1

    @staticmethod
    def of(fits: Mapping[Key, LinearFit]) -> "GroupScores | None":
        return GroupScores(fits) if isinstance(fits, Solutions) else None

    def add(self, batch: Batch[AnyVector]) -> Batch[AnyVector]:
        """Return the rows that are left to their own groups' predictors."""
        members = self._forms.members(batch, self._forms.groups_of(batch), with_response=True)
        if not members:
            return batch
        _, errors = self._forms.exact(members, self._scale)
        scale = errors.denominators[0] // self._solutions.exact_coefficients.below[members.groups[0]]
        if (factor := scale // self._scale) > 1:
            self._sums *= np.array([[factor], [factor**2], [factor**2]], object)
            self._scale = scale
        responses = np.array(members.rows.vectors[-1].column().over(scale), object)
        numerators = np.array(errors.numerators, object)
        for totals, values in zip(self._sums, (responses, responses * responses, numerators * numerators)):
            np.add.at(totals, members.groups, values)
        np.add.at(self._counts, members.groups, 1)
        return batch.take(np.delete(np.arange(len(batch.lines)), members.places))

    def finish(self) -> dict[Key, Score]:
        scale, solutions = self._scale, self._solutions
        groups = zip(solutions.all_keys, self._counts.tolist(), *self._sums, solutions.exact_coefficients.below)
        return {
            key: Score(n, Fraction(total, scale), Fraction(squares, scale**2), Fraction(errors, (below * scale) ** 2))
            for key, n, total, squares, errors, below in groups
            if n
        }
