"""The values for a table's rows, each from the fit of its own group."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from regress.core.audit import Audit, Key, Remark
from regress.core.batch import AnyVector, Batch, Rows
from regress.core.errors import quoted
from regress.statistics import Annotations
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Predictor, Wanted
from regress.terms.other_table import OtherTable

if TYPE_CHECKING:
    from regress.fast.group_rows import GroupRows

_MOST_PREDICTORS_KEPT = 10_000


class FitAnnotator:
    """Annotates the rows that were fitted, or those of an `other` table. `keys` is the columns that choose a fit."""

    def __init__(
        self, fits: dict[Key, LinearFit], keys: tuple[int, ...], wanted: Wanted, other: OtherTable | None = None
    ) -> None:
        self._fits = fits
        self._keys = keys
        self._wanted = wanted
        self._other = other
        self._predictors: dict[Key, Predictor] = {}

    def annotate(self, rows: Rows) -> Iterator[Annotations]:
        for batch in rows.batches:
            if self._other:
                batch = self._other.as_fitted(batch)
            if batch.in_numpy and self._keys and self._all_groups:
                done, batch = self._all_groups.annotate(batch)
                if done:
                    yield done
            for key, _, part in batch.by_group(self._keys):
                if annotations := self._annotate_group(key, part, rows.audit):
                    yield annotations

    @cached_property
    def _all_groups(self) -> "GroupRows | None":
        from regress.fast.group_rows import GroupRows  # only an accelerator gives batches in NumPy

        return GroupRows.of(self._fits, self._wanted)

    def _annotate_group(self, key: Key, batch: Batch[AnyVector], audit: Audit) -> Annotations | None:
        if key not in self._fits:
            self._pass_over_unfitted(batch, audit)
            return None
        predictor = self._predictor(key)
        rows = predictor.rows(batch)
        are_known = predictor.determined(rows, were_fitted=not self._other)
        if are_known is not None:
            self._pass_over_unseen(batch.take((~are_known).nonzero()[0]), audit)
            known = are_known.nonzero()[0]
            batch, rows = batch.take(known), rows.take(known)
        return Annotations(batch.lines, predictor.values(batch, rows)) if len(batch.lines) else None

    def _predictor(self, key: Key) -> Predictor:
        if key not in self._predictors:
            if len(self._predictors) > _MOST_PREDICTORS_KEPT:
                self._predictors.clear()
            self._predictors[key] = Predictor(self._fits[key], self._wanted)
        return self._predictors[key]

    def _pass_over_unfitted(self, batch: Batch[AnyVector], audit: Audit) -> None:
        audit.left_out += map(int, batch.lines)
        if self._other:  # the fitted table's groups that have no fit have been noted already
            remark = Remark(len(batch.lines), int(batch.lines[0]))
            audit.remark("unfitted", remark, strict=self._other.selection.strict)

    def _pass_over_unseen(self, batch: Batch[AnyVector], audit: Audit) -> None:
        audit.left_out += map(int, batch.lines)
        [levels] = batch.take([0]).keys([column for column in batch.labels if column not in self._keys])
        remark = Remark(len(batch.lines), int(batch.lines[0]), ", ".join(map(quoted, levels)))
        audit.remark("unseen", remark, strict=self._other is not None and self._other.selection.strict)
