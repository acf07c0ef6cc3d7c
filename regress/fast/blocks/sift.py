"""Rows whose cells were read in arrays: which are complete, which are left out, and which the row reader must see."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regress.core.audit import Audit, Key, Remark
from regress.core.batch import Batch, Input, Labels, Test
from regress.core.errors import RegressError
from regress.core.limbs import Ints, Limbs
from regress.fast.blocks.text import Bytes, Flags
from regress.reader.values import RowParser


class Values(NamedTuple):
    """The cells in use, of some rows. An input is known here by its place among the parser's `inputs`."""

    vectors: list[Limbs]  # by input
    digits: Bytes  # by input and row
    valid: Flags  # likewise. A cell that is neither valid nor missing is for the row reader
    missing: Flags  # likewise
    codes: dict[int, Ints]  # by column
    # By input, a number for each cell: 0 if the row reader would tell the audit nothing of it, and otherwise one that
    # it shares only with cells of which the row reader would tell the same.
    remarks: dict[int, Bytes] | None = None


class _Outcome(NamedTuple):
    """Of looking for some cells in the rows that are still wanted."""

    incomplete: Flags
    with_value: Flags  # no footer may come before such a row


class Sifter:
    """Does for many rows at once what `RowParser.parse` does for one."""

    def __init__(self, parser: RowParser) -> None:
        self._parser = parser
        self._has_met_gap = False
        self._remarked: set[tuple[int, int]] = set()  # the inputs and remarks that the row reader has been shown

    def sift(self, lines: Ints, values: Values, handed: Flags, audit: Audit) -> Batch[Limbs] | None:
        """The complete rows. `handed` has the rows for the row reader, and gains those of which there is any doubt."""
        selection = self._parser.selection
        audit.evidence.declared = self._parser.markers.exempt_values
        self._mark_missing_values(values)
        tested = None
        if selection.test:
            self._hand_remarks(values, ~handed, handed)
            wanted = ~handed
            tested = self._test(selection.test, lines, values, wanted, handed, audit)
        else:
            wanted = ~handed
        self._remarked |= self._hand_remarks(values, wanted, handed)
        wanted &= ~handed

        incomplete, with_value = self._require(values, selection.inputs, selection.labels, wanted, handed)
        if tested:
            incomplete |= tested.incomplete
            with_value |= tested.with_value
        if incomplete.any():
            self._leave_out(lines, values, incomplete.nonzero()[0], handed, audit)
        table_rows = (with_value | wanted) & ~handed
        if table_rows.any():
            audit.last_row = max(audit.last_row, int(lines[-1 - table_rows[::-1].argmax()]))
        if not wanted.any():
            return None

        digits = values.digits[: len(selection.inputs)]
        batch = self._batch(lines, values, selection.inputs, selection.labels)
        if not wanted.all():
            digits = digits.compress(wanted, axis=1)
            batch = batch.take(wanted.nonzero()[0])
        audit.widen(digits.max(axis=1).tolist())
        return batch._replace(digits=digits).with_labels(self._parser.coders)

    def _mark_missing_values(self, values: Values) -> None:
        """The numbers that were given to --na are missing."""
        for marker in self._parser.markers.values:
            for place, (cell, vector) in enumerate(zip(self._parser.inputs, values.vectors)):
                if cell.is_time:
                    continue
                is_marker = values.valid[place] & ((vector + vector.filled(-marker)).signs() == 0)
                values.missing[place] |= is_marker
                values.valid[place] &= ~values.missing[place]
                if values.remarks and place in values.remarks:
                    values.remarks[place][is_marker] = 0

    def _test(self, test: Test, lines: Ints, values: Values, wanted: Flags, handed: Flags, audit: Audit) -> _Outcome:
        """Leave wanted only the rows that pass."""
        incomplete, with_value = self._require(values, test.inputs, test.labels, wanted, handed)
        failed = wanted.copy()
        rows = wanted.nonzero()[0]
        if len(rows):
            batch = self._batch(lines, values, test.inputs, test.labels)
            if len(rows) < len(lines):
                batch = batch.take(rows)
            failed[rows[batch.apply(test.passing)]] = False
        wanted &= ~failed
        handed |= failed & ~values.valid.any(axis=0)  # a row with no number may be a header
        if self._parser.selection.every_row:
            audit.left_out += lines[failed & ~handed].tolist()
        return _Outcome(incomplete, (with_value & ~wanted) | failed)

    def _hand_remarks(self, values: Values, among: Flags, handed: Flags) -> set[tuple[int, int]]:
        """Hand over the first row for each input and each remark that is new, and return those."""
        new = set()
        for place, remarks in (values.remarks or {}).items():
            lowest, highest = int(remarks.min()), int(remarks.max())
            for remark in range(max(lowest, 1), highest + 1):
                if (place, remark) in self._remarked:
                    continue
                rows = (remarks == remark) & among
                if rows.any():
                    handed[rows.argmax()] = True
                    new.add((place, remark))
        return new

    def _require(
        self, values: Values, inputs: Sequence[Input], labels: Sequence[int], wanted: Flags, handed: Flags
    ) -> _Outcome:
        """Leave wanted only the rows that have all these cells."""
        places: slice | list[int] = slice(len(inputs))  # which copies nothing
        if inputs is not self._parser.selection.inputs:
            places = [*map(self._parser.inputs.index, inputs)]
        valid = values.valid[places]
        complete: Flags = np.logical_and.reduce(valid, axis=0)
        for column in labels:
            complete &= values.codes[column] != 0
        if complete.all():
            return _Outcome(np.zeros_like(wanted), wanted.copy())
        handed |= wanted & ~(valid | values.missing[places]).all(axis=0)
        outcome = _Outcome(wanted & ~complete & ~handed, wanted & valid.any(axis=0))
        wanted &= complete
        return outcome

    def _leave_out(self, lines: Ints, values: Values, rows: Ints, handed: Flags, audit: Audit) -> None:
        """Count these incomplete rows, as `RowParser.leave_out` would."""
        selection = self._parser.selection
        if not self._has_met_gap:  # the row reader says what the first such row lacks
            self._has_met_gap = True
            handed[rows[0]] = True
            rows = rows[1:]
        keys: Counter[Key] = Counter()
        if selection.keys:
            keys = self._count_keys(lines, values, rows, handed)
            rows = rows[~handed[rows]]
        if not len(rows):
            return
        audit.remark("missing", Remark(len(rows), int(lines[rows[0]])))
        if selection.every_row:
            audit.left_out += lines[rows].tolist()
        audit.dropped.update(keys)
        if strays := len(rows) - keys.total():
            audit.dropped[()] += strays

    def _count_keys(self, lines: Ints, values: Values, rows: Ints, handed: Flags) -> Counter[Key]:
        """How many of these rows each group has. Some are in none, and any whose key is in doubt are handed over."""
        inputs, labels = self._parser.key_cells
        has_key = np.zeros_like(handed)
        has_key[rows] = True
        self._require(values, inputs, labels, has_key, handed)
        if not has_key.any():
            return Counter()
        try:
            return Counter(self._parser.keys(self._batch(lines, values, inputs, labels).take(has_key.nonzero()[0])))
        except RegressError:  # A derived key has no value in some row, and the row reader can tell which.
            handed |= has_key
            return Counter()

    def _batch(self, lines: Ints, values: Values, inputs: Sequence[Input], labels: Sequence[int]) -> Batch[Limbs]:
        """These cells of every row."""
        vectors = dict(zip(self._parser.inputs, values.vectors))
        coded = {column: Labels(values.codes[column], self._parser.levels[column].texts) for column in labels}
        return Batch(lines, {cell: vectors[cell] for cell in inputs}, coded)
