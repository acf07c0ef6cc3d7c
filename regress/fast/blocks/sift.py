"""Rows whose cells were read in arrays: which are complete, which are left out, and which the row reader must see."""

from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from regress.core.audit import Audit, Remark
from regress.core.batch import Batch, Input, Labels
from regress.core.limbs import Ints, Limbs
from regress.fast.blocks.text import Bytes, Flags
from regress.reader.values import RowParser

REMARKS = ("thousands", "percent")


class Values(NamedTuple):
    vectors: list[Limbs]  # one for each of the parser's inputs
    digits: Bytes  # by input and row
    valid: Flags  # likewise
    missing: Flags  # likewise
    codes: dict[int, Ints]  # by column
    remarks: Any = None  # by row


class Sifter:
    def __init__(self, parser: RowParser) -> None:
        self._parser = parser
        self._has_met_gap = False

    def sift(self, lines: Ints, values: Values, handed: Flags, audit: Audit) -> Batch[Limbs] | None:
        """The complete rows. `handed` has the rows for the row reader, and gains those of which there is any doubt."""
        selection = self._parser.selection
        for value in self._parser.markers.values:
            for i in (i for i, each in enumerate(self._parser.inputs) if not each.is_time):
                values.missing[i] |= values.valid[i] & (
                    (values.vectors[i] + values.vectors[i].filled(-value)).signs() == 0
                )
                values.valid[i] &= ~values.missing[i]
        self._hand_remarks(values, ~handed, handed)
        wanted = ~handed
        gaps, counts = np.zeros((2, len(lines)), bool)  # `counts` has the rows that no footer may come before
        if test := selection.test:
            gaps, counts = self._lacking(values, test.inputs, test.labels, wanted, handed)
            rows = wanted.nonzero()[0]
            failed = wanted.copy()
            if len(rows):
                failed[rows[self._batch(lines, values, test.inputs, test.labels, rows).apply(test.passing)]] = False
            wanted &= ~failed
            counts &= ~wanted
            handed |= failed & ~values.valid.any(axis=0)  # as a header would
            counts |= failed
            audit.left_out += lines[failed & ~handed].tolist() if selection.every_row else []
            self._hand_remarks(values, wanted, handed)
            wanted &= ~handed
        more_gaps, more_counts = self._lacking(values, selection.inputs, selection.labels, wanted, handed)
        if (rows := (gaps | more_gaps).nonzero()[0]).size:
            self._leave_out(lines, values, rows, handed, audit)
        if (counts := (counts | more_counts | wanted) & ~handed).any():
            audit.last_row = int(lines[-1 - counts[::-1].argmax()])
        if not wanted.any():
            return None
        digits = values.digits[: len(selection.inputs)]
        rows, digits = (lines, digits) if wanted.all() else (wanted.nonzero()[0], digits.compress(wanted, axis=1))
        audit.widen(digits.max(axis=1).tolist())
        return self._batch(lines, values, selection.inputs, selection.labels, rows)._replace(digits=digits)

    def _hand_remarks(self, values: Values, among: Flags, handed: Flags) -> None:
        """The row reader makes each kind of remark, on the first row that calls for it."""
        for bit in range(len(REMARKS)) if values.remarks is not None else ():
            if (rows := (values.remarks & 1 << bit).astype(bool) & among).any():
                handed[rows.argmax()] = True

    def _lacking(
        self, values: Values, inputs: Sequence[Input], labels: Sequence[int], wanted: Flags, handed: Flags
    ) -> tuple[Flags, Flags]:
        """Of the wanted rows, those that lack one of these cells, and those that have a value. The rest stay wanted."""
        places = (
            slice(len(inputs)) if inputs is self._parser.selection.inputs else [*map(self._parser.inputs.index, inputs)]
        )
        valid = values.valid[places]
        complete: Any = valid.all(axis=0)
        for column in labels:
            complete &= values.codes[column] != 0
        if complete.all():
            return ~complete, wanted.copy()
        handed |= wanted & ~(valid | values.missing[places]).all(axis=0)
        gaps, counts = wanted & ~complete & ~handed, wanted & valid.any(axis=0)
        wanted &= complete
        return gaps, counts

    def _leave_out(self, lines: Ints, values: Values, rows: Ints, handed: Flags, audit: Audit) -> None:
        selection = self._parser.selection
        if not self._has_met_gap:  # the row reader says what the first such row lacks
            self._has_met_gap, handed[rows[0]], rows = True, True, rows[1:]
        if not len(rows):
            return
        audit.remark("missing", Remark(len(rows), int(lines[rows[0]])))
        audit.left_out += lines[rows].tolist() if selection.every_row else []
        keys = self._batch(lines, values, (), selection.keys, rows).keys(selection.keys) if selection.keys else []
        for key, count in (Counter(keys) or {(): len(rows)}).items():
            audit.dropped[key if all(key) else ()] += count

    def _batch(
        self, lines: Ints, values: Values, inputs: Sequence[Input], labels: Sequence[int], rows: Ints
    ) -> Batch[Limbs]:
        vectors = dict(zip(self._parser.inputs, values.vectors))
        coded = {column: Labels(values.codes[column], self._parser.levels[column].texts) for column in labels}
        batch = Batch(lines, {each: vectors[each] for each in inputs}, coded)
        return batch if len(rows) == len(lines) else batch.take(rows)
