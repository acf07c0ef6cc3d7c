"""A block read once for a family of jobs.

The cells that any member uses are converted together. Rows that are plain and complete for all the members go to the
joint job. Each member then sifts the few that are left, as it would in a pass of its own.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from regress.core.audit import Audit
from regress.core.batch import Batch
from regress.core.column import Column
from regress.core.limbs import Ints, Limbs
from regress.fast.blocks.reader import BlockReader, Unread
from regress.fast.blocks.sift import Sifter, Values
from regress.fast.blocks.text import Flags
from regress.reader.rows import RowReader


class _JointSifter(Sifter):
    def _leave_out(self, lines: Ints, values: Values, rows: Ints, handed: Flags, audit: Audit) -> None:
        """An incomplete row may be complete for some of the members."""
        handed[rows] = True


class FamilyReader:
    """For each block, call `read_jointly` and use its rows, and then `read_rest` for each member."""

    def __init__(self, joint: RowReader, members: Sequence[RowReader]) -> None:
        self._parser = joint.parser
        self._joint = BlockReader(joint, _JointSifter)
        self._parsers = [member.parser for member in members]
        for parser in self._parsers:  # The codes in a block's values must mean the same to all.
            parser.levels = joint.parser.levels
        self._members = [BlockReader(member) for member in members]
        place_of = {cell: place for place, cell in enumerate(joint.parser.inputs)}
        self._places = [[place_of[cell] for cell in parser.inputs] for parser in self._parsers]

    def read_jointly(self, data: memoryview, audit: Audit) -> tuple[Batch[Limbs] | None, Unread]:
        """Return the rows that are complete for all, and the lines that each member must read for itself."""
        self._parser.comma_in_doubt = any(parser.comma_in_doubt for parser in self._parsers)
        block = self._joint.converted(data, audit)
        batch, is_left = self._joint.sift(block, audit)
        if not block.values or not is_left.any():
            return batch, Unread(block.text, block.fields, None, is_left)
        rows = np.flatnonzero(is_left[block.fields.lines])
        values = _rows_of(block.values, rows) if len(rows) else None
        return batch, Unread(block.text, block.fields.only(rows), values, is_left)

    def audit_for(self, member: int, joint: Audit) -> Audit:
        """Return what the joint audit says of this member's columns."""
        parser = self._parsers[member]
        audit = Audit()
        audit.lines = joint.lines
        audit.last_row = joint.last_row
        if joint.digits:
            audit.digits = [joint.digits[place] for place in self._places[member][: len(parser.selection.inputs)]]
        audit.evidence.declared = joint.evidence.declared
        if extremes := joint.evidence.extremes:
            columns = [cell.column for cell in parser.selection.inputs if not cell.is_time]
            audit.evidence.extremes = {column: extremes[column] for column in columns if column in extremes}
        return audit

    def read_rest(self, member: int, rest: Unread, audit: Audit) -> Iterator[Batch[Limbs] | Batch[Column]]:
        if rest.values:
            rest = rest._replace(values=_inputs_of(rest.values, self._places[member]))
        return self._members[member].batches(rest, audit)


def _rows_of(values: Values, rows: Ints) -> Values:
    return Values(
        [vector.take(rows) for vector in values.vectors],
        values.digits.take(rows, axis=1),
        values.valid.take(rows, axis=1),
        values.missing.take(rows, axis=1),
        {column: codes.take(rows) for column, codes in values.codes.items()},
        {place: remarks.take(rows) for place, remarks in (values.remarks or {}).items()},
    )


def _inputs_of(values: Values, places: list[int]) -> Values:
    remarks = values.remarks or {}
    return Values(
        [values.vectors[place] for place in places],
        values.digits[places],
        values.valid[places],
        values.missing[places],
        values.codes,
        {new: remarks[old] for new, old in enumerate(places) if old in remarks},
    )
