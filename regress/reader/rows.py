"""The row reader: what each record means, and every message about one."""

import re
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from typing import Generic, NamedTuple, TypeVar

from regress.core import cells, limits
from regress.core.audit import Audit, Key, Remark
from regress.core.column import Column, Ratio
from regress.core.errors import RegressError, counted, listed, quoted
from regress.reader.layout import Layout, composed
from regress.reader.records import Line, is_comment, is_decoration, records, refuse_nul, split

_BATCH_CELLS = 16_384
_TOTAL = r"(sub[- ]?|grand )?totals?:?"

V = TypeVar("V")


class Input(NamedTuple):
    column: int
    is_time: bool = False


class Selection(NamedTuple):
    inputs: tuple[Input, ...]
    keys: tuple[int, ...] = ()
    strict: bool = False  # a row left out is an error
    verbatim: bool = False  # the audit keeps the records too


class Batch(NamedTuple, Generic[V]):
    """Complete rows: their lines, their groups (as places in `RowReader.keys`), and a vector for each input."""

    lines: Sequence[int]
    groups: Sequence[int]
    vectors: list[V]

    def members(self) -> dict[int, list[int]]:
        """The rows of each group."""
        members: dict[int, list[int]] = {}
        for row, group in enumerate(self.groups):
            members.setdefault(group, []).append(row)
        return members


class RowReader:
    def __init__(self, layout: Layout, wanted: Selection) -> None:
        self.layout = layout
        self.wanted = wanted
        self.markers = cells.Markers(layout.missing, layout.decimal)
        self.keys: list[Key] = [()]  # the empty key has all rows, or with groups those that belong to none
        self._places: dict[Key, int] = {(): 0}
        self._heading = [split(line, layout.separator) for line in layout.heading]
        self.header = split(layout.header, layout.separator) if layout.header else None

    def read(self, lines: Iterable[Line], audit: Audit) -> Iterator[Batch[Column]]:
        rows: list[tuple[int, int, list[Ratio]]] = []
        error = None
        try:
            for row in self._rows(lines, audit):
                rows.append(row)
                if len(rows) * len(row[2]) >= _BATCH_CELLS and len(rows) >= 256:
                    yield _batch(rows)
                    rows = []
        except RegressError as caught:
            error = caught  # a term may fail on a row above it
        if rows:
            yield _batch(rows)
        if error:
            raise error

    def group(self, texts: Sequence[str]) -> int:
        """The place of the key that has these cells, or 0 if one is missing."""
        key = tuple(map(composed, texts))
        if (place := self._places.get(key)) is None:
            if any(text in self.markers for text in key):
                return 0
            refuse_many_groups(len(self.keys))
            place = self._places[key] = len(self.keys)
            self.keys.append(key)
        return place

    def _rows(self, lines: Iterable[Line], audit: Audit) -> Iterator[tuple[int, int, list[Ratio]]]:
        layout, wanted = self.layout, self.wanted
        digits = [0] * len(wanted.inputs)
        for line, text, row in records(lines, layout.separator):
            refuse_nul(line, text)
            reason = self._set_aside(text, row)
            if reason is None:
                continue
            values: list[Ratio | None] = []
            if not reason:
                try:
                    values = self._values(line, row, digits, audit)
                except RegressError:
                    if is_decoration(text) or row in self._heading:
                        continue
                    raise
            if None in values and text in layout.heading:
                continue
            group = 0
            if not reason:
                group = self.group([row[layout.margin + i] for i in wanted.keys]) if wanted.keys else 0
                reason = "missing" if None in values or (wanted.keys and not group) else ""
            if wanted.verbatim and reason != "comment":
                audit.records[line] = text, row
            if reason:
                self._leave_out(line, row, reason, values, audit)
                audit.dropped[self.keys[group]] += 1
            else:
                audit.widen(digits)
                yield line, group, values  # type: ignore[misc]

    def _set_aside(self, text: str, row: list[str]) -> str | None:
        """Why this record is left out with a note; None if it is not data at all, and "" if it is to be read."""
        if not any(row):
            return None
        if is_comment(text):
            try:
                return None if None in self._values(0, row, [0] * len(self.wanted.inputs), Audit()) else "comment"
            except RegressError:
                return None
        if row == self.header:
            return "header" if all(cells.spelling(cell, self.layout.decimal) for cell in row if cell) else None
        label = row[self.layout.margin] if len(row) > self.layout.margin else ""
        if label.startswith(("t", "T", "s", "S", "g", "G")) and 0 not in self.wanted.keys:
            return "total" if re.fullmatch(_TOTAL, label, re.IGNORECASE | re.ASCII) else ""
        return ""

    def _values(self, line: int, row: list[str], digits: list[int], audit: Audit) -> list[Ratio | None]:
        layout = self.layout
        if layout.margin or len(row) != layout.width:
            end = layout.margin + layout.width
            if len(row) < end or any(row[end:]) or any(row[: layout.margin]):
                found = counted(len(row) - (0 if any(row[: layout.margin]) else layout.margin), "cell")
                raise RegressError(
                    f"{found} where the table has {layout.width}: {quoted(layout.separator.join(row))}", line
                )
        values: list[Ratio | None] = []
        for i, (column, is_time) in enumerate(self.wanted.inputs):
            text = row[layout.margin + column]
            try:
                value, digits[i] = (self.time(text), 0) if is_time else self._number(line, text, audit)
            except RegressError as error:
                raise RegressError(error.message, line, layout.describe(column)) from None
            values.append(value)
        return values

    def time(self, text: str) -> Ratio | None:
        if text in self.markers:
            return None
        if value := cells.seconds(text):
            return value
        raise RegressError(
            f"{quoted(text)} is not an ISO 8601 date or time, such as 2024-01-31 or 2024-01-31T09:30:00Z"
        )

    def _number(self, line: int, text: str, audit: Audit) -> tuple[Ratio | None, int]:
        mark = self.layout.decimal
        other = cells.OTHER_MARK[mark]
        if not (found := cells.number(text, mark)):
            if text in self.markers:
                return None, 0
            if cells.spelling(text, other):
                remedy = f"if the mark is '{other}', give --decimal {other}"
                raise RegressError(f"{quoted(text)} is not a number with the decimal mark '{mark}'; {remedy}")
            raise RegressError(f"{quoted(text)} is not a number; if it marks a missing value, give it to --na")
        if other in text:
            if not self.layout.sure and cells.spelling(text, other):
                raise RegressError(
                    f"the '{other}' in {quoted(text)} may mark decimals or thousands; "
                    f"give --decimal {other} for decimals, or --decimal {mark} for thousands"
                )
            if other == ".":
                audit.remark("thousands", Remark(1, line, quoted(text)))
        if self.markers.values and Fraction(*found[0]) in self.markers.values:
            return None, 0
        return found

    def _leave_out(self, line: int, row: list[str], reason: str, values: list[Ratio | None], audit: Audit) -> None:
        layout, detail = self.layout, ""
        if reason == "missing" and reason not in audit.remarks:
            gaps = [wanted.column for wanted, value in zip(self.wanted.inputs, values) if value is None]
            gaps += [column for column in self.wanted.keys if row[layout.margin + column] in self.markers]
            detail = listed([layout.name(column) for column in sorted(set(gaps))])
        audit.remark(reason, Remark(1, line, detail), strict=self.wanted.strict)


def refuse_many_groups(count: int) -> None:
    if count > limits.GROUPS:
        raise RegressError(f"more than the limit of {limits.GROUPS:,} groups")


def _batch(rows: list[tuple[int, int, list[Ratio]]]) -> Batch[Column]:
    lines, groups, values = zip(*rows)
    return Batch(lines, groups, [Column.of(ratios) for ratios in zip(*values)])
