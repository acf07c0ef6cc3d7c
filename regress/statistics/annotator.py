"""The values for a table's rows, each from the fit of its own group."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from regress.core.audit import Audit, Key, Remark
from regress.core.batch import ROWS_FOR_LIMBS, AnyVector, Batch, Rows
from regress.core.errors import quoted
from regress.core.switch import repays
from regress.statistics import Annotations
from regress.statistics.forms import DesignRows
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Predictor, Wanted
from regress.sums.plan import Plan
from regress.terms.other_table import OtherTable

if TYPE_CHECKING:
    from regress.fast.group_rows import GroupRows

_MOST_PREDICTORS_KEPT = 10_000
_ROWS_TIMES_DEGREE = 1 << 20  # a bound on the memory that the terms of one piece take
_FEWEST_ROWS = 4096  # in a piece, to repay the calls into NumPy


class Matched(NamedTuple):
    """Rows whose fitted values one group's fit determines."""

    key: Key
    predictor: Predictor
    batch: Batch[AnyVector]
    rows: DesignRows


class FitAnnotator:
    """Annotates the rows that were fitted, or those of an `other` table. `keys` is the columns that choose a fit."""

    def __init__(
        self, fits: Mapping[Key, LinearFit], keys: tuple[int, ...], wanted: Wanted, other: OtherTable | None = None
    ) -> None:
        self._fits = fits
        self._keys = keys
        self._wanted = wanted
        self._other = other
        self._predictors: dict[Key, Predictor] = {}

    def annotate(self, rows: Rows) -> Iterator[Annotations]:
        for batch in self._in_pieces(rows.batches):
            if self._other:
                batch = self._other.as_fitted(batch)
            if self._keys and repays(len(batch.lines), ROWS_FOR_LIMBS) and self._all_groups:
                done, batch = self._all_groups.annotate(batch)
                yield from done
            for _, predictor, part, design_rows in self.matched(batch, rows.audit):
                yield Annotations(part.lines, predictor.values(part, design_rows))

    def _in_pieces(self, batches: Iterator[Batch[AnyVector]]) -> Iterator[Batch[AnyVector]]:
        """High powers are far longer than the cells that they come from, so fewer rows are taken at once."""
        for batch in batches:
            length = len(batch.lines)
            if not batch.in_numpy or length <= self._most_rows:
                yield batch
            else:
                yield from (batch.take(slice(i, i + self._most_rows)) for i in range(0, length, self._most_rows))

    @cached_property
    def _most_rows(self) -> int:
        fit = next(iter(self._fits.values()), None)
        degree = Plan.of_products(fit.design.model).degree if fit else 1
        return max(_FEWEST_ROWS, int(_ROWS_TIMES_DEGREE / degree))

    @cached_property
    def _all_groups(self) -> "GroupRows | None":
        from regress.fast.group_rows import GroupRows

        return GroupRows.of(self._fits, self._wanted)

    def matched(self, batch: Batch[AnyVector], audit: Audit) -> Iterator[Matched]:
        """The rows of each group, numbered as the fitted table's. Those that get no value go in the audit."""
        for key, _, part in batch.by_group(self._keys):
            if key not in self._fits:
                pass_over_unfitted(part, audit, self._other)
                continue
            predictor = self._predictor(key)
            rows = predictor.rows(part)
            are_known = predictor.determined(rows, were_fitted=not self._other)
            if are_known is not None:
                pass_over_unseen(part.take((~are_known).nonzero()[0]), self._keys, audit, self._other)
                known = are_known.nonzero()[0]
                part, rows = part.take(known), rows.take(known)
            if len(part.lines):
                yield Matched(key, predictor, part, rows)

    def _predictor(self, key: Key) -> Predictor:
        if key not in self._predictors:
            if len(self._predictors) > _MOST_PREDICTORS_KEPT:
                self._predictors.clear()
            self._predictors[key] = Predictor(self._fits[key], self._wanted)
        return self._predictors[key]


def pass_over_unfitted(batch: Batch[AnyVector], audit: Audit, other: OtherTable | None) -> None:
    """Account for rows of a group that has no fit. Those of the fitted table have been noted already."""
    audit.left_out += map(int, batch.lines)
    if other:
        audit.remark("unfitted", Remark(len(batch.lines), int(batch.lines[0])), strict=other.selection.strict)


def pass_over_unseen(batch: Batch[AnyVector], keys: tuple[int, ...], audit: Audit, other: OtherTable | None) -> None:
    """Account for rows with a level, or a combination of levels, that the fit has not seen."""
    audit.left_out += map(int, batch.lines)
    [levels] = batch.take([0]).keys([column for column in batch.labels if column not in keys])
    remark = Remark(len(batch.lines), int(batch.lines[0]), ", ".join(map(quoted, levels)))
    audit.remark("unseen", remark, strict=other is not None and other.selection.strict)
