"""What a row's cells mean, and every message about a cell."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice

from regress.core import cells, dates, schema
from regress.core.audit import Audit, Key, Remark
from regress.core.batch import Batch, Input, Labels, Selection
from regress.core.column import Column, Ratio
from regress.core.errors import RegressError, listed, quoted
from regress.core.schema import Schema
from regress.core.text import composed
from regress.reader.conventions import MARK_NAMES, Conventions, either_mark

Parsed = tuple[int, list[Ratio], list[int], list[int]]  # a complete row: its line, inputs, labels' codes and digits

_BATCH_CELLS = 16_384


class Levels:
    """The texts met in one column, each with its code. Code 0 is a missing one."""

    def __init__(self, markers: cells.Markers) -> None:
        self.texts = [""]
        self._codes: dict[str, int] = dict.fromkeys(markers.among_labels([]), 0)
        self._markers = markers

    def code(self, text: str) -> int:
        return self._codes.get(text) or self.codes([text])[0]

    def codes(self, texts: list[str]) -> list[int]:
        texts = texts if "".join(texts).isascii() else [*map(composed, texts)]
        known, start = self._codes, len(self.texts)
        known.update(dict.fromkeys(self._markers.among_labels(texts), 0))
        gaps = len(known) - start  # by which a new text's place in the dict is ahead of its code
        codes = [known.setdefault(text, len(known) - gaps) for text in texts]
        self.texts += [*islice(reversed(known), len(known) - gaps - start)][::-1]
        return codes


class RowParser:
    def __init__(self, columns: Schema, selection: Selection, conventions: Conventions) -> None:
        self.schema = columns
        self.selection = selection
        self.conventions = conventions
        self.markers = cells.Markers(conventions.missing, conventions.not_missing, conventions.decimal)
        tested = selection.test or Selection(())
        self.inputs = tuple(dict.fromkeys([*selection.inputs, *tested.inputs]))
        self.levels = {column: Levels(self.markers) for column in (*selection.labels, *tested.labels)}
        self.time_cells = dict(conventions.time_cells)
        self._day_first = dict(conventions.day_first)

    def parse(self, line: int, row: Sequence[str], audit: Audit) -> Parsed | None:
        """None for a row that is left out."""
        selection = self.selection
        if (test := selection.test) and (tested := self._complete(line, row, test.inputs, test.labels, audit)) is None:
            return None
        if test and tested and not len(self._batch([tested], test.inputs, test.labels).apply(test.passing)):
            audit.last_row = line
            audit.left_out += [line] * selection.every_row
            return None
        for column in selection.vacant:
            if row[column] and row[column] not in self.markers:
                message = (
                    f"{quoted(row[column])} is in a column that was left out as empty; choose the predictors with -x"
                )
                raise RegressError(message, line, self.schema.describe(column))
        if not (found := self._complete(line, row, selection.inputs, selection.labels, audit)):
            return None
        audit.last_row = line
        audit.widen(found[3])
        return found

    def batches(self, parsed: Iterator[Parsed]) -> Iterator[Batch[Column]]:
        rows: list[Parsed] = []
        error = None
        try:
            for row in parsed:
                rows.append(row)
                if len(rows) * (len(row[1]) + 1) >= _BATCH_CELLS and len(rows) >= 256:
                    yield self._batch(rows, self.selection.inputs, self.selection.labels)
                    rows = []
        except RegressError as caught:
            error = caught  # a term may fail on a row above it
        if rows:
            yield self._batch(rows, self.selection.inputs, self.selection.labels)
        if error:
            raise error

    def leave_out(self, line: int, reason: str, audit: Audit, key: Key = (), detail: str = "") -> None:
        audit.remark(reason, Remark(1, line, detail), strict=self.selection.strict)
        audit.dropped[key] += 1
        audit.left_out += [line] * (self.selection.every_row and reason != "comment")

    def _batch(self, rows: list[Parsed], inputs: Sequence[Input], labels: Sequence[int]) -> Batch[Column]:
        lines, values, codes, digits = zip(*rows)
        coded = {column: Labels(its, self.levels[column].texts) for column, its in zip(labels, zip(*codes))}
        return Batch(lines, dict(zip(inputs, map(Column.of, zip(*values)))), coded, [*zip(*digits)])

    def _complete(
        self, line: int, row: Sequence[str], inputs: Sequence[Input], labels: Sequence[int], audit: Audit
    ) -> Parsed | None:
        """These cells, or None if any is missing."""
        values, digits, gaps = [], [], []
        for each in inputs:
            try:
                found = (
                    self._time(each, row) if each.is_time else self.number(each.column, row[each.column], line, audit)
                )
            except RegressError as error:
                raise RegressError(error.message, line, self.schema.describe(each.column)) from None
            if found and (each.is_time or not self.markers.values or Fraction(*found.value) not in self.markers.values):
                values.append(found.value)
                digits.append(found.digits)
            else:
                gaps.append(each.column)
        codes = [self.levels[column].code(row[column]) for column in labels]
        if not gaps and 0 not in codes:
            return line, values, codes, digits
        audit.last_row = line if values else audit.last_row
        gaps += [column for column, code in zip(labels, codes) if not code]
        key = tuple(self.levels[i].texts[self.levels[i].code(row[i])] for i in self.selection.keys)
        is_first = "missing" not in audit.remarks or line < audit.remarks["missing"].line
        detail = listed([*map(self.schema.name, sorted(set(gaps)))]) if is_first else ""
        self.leave_out(line, "missing", audit, key if all(key) else (), detail)
        return None

    def _time(self, each: Input, row: Sequence[str]) -> cells.Number | None:
        if row[each.column] in self.markers:
            return None
        text = " ".join(row[each.column : each.column + 1 + self.time_cells.get(each.column, 0)])
        if value := self.seconds(each, text):
            return cells.Number(value, 0, False)
        name = self.schema.spelled(each.column)
        if each.format:
            raise RegressError(f"{quoted(text)} does not have the format {quoted(each.format)}")
        if dates.orders(text):
            gap, time = "/" if "/" in text else "-", " %H:%M" * (":" in text) + ":%S" * (text.count(":") > 1)
            ways = [f"days({name}, '{order}{time}')".replace("/", gap) for order in ("%d/%m/%Y", "%m/%d/%Y")]
            raise RegressError(f"the order of day and month in {quoted(text)} is in doubt; write {' or '.join(ways)}")
        if cells.spelling(text, self.conventions.decimal):
            raise RegressError(f"{quoted(text)} is a number, not a date; to use it as it is, write {name} alone")
        remedies = f"give its format, as in days({name}, '%d/%m/%Y'), or --na if it marks a missing value"
        raise RegressError(f"{quoted(text)} is not a date such as 2024-01-31 or 31 Jan 2024 09:30; {remedies}")

    def seconds(self, each: Input, text: str) -> Ratio | None:
        return (
            dates.by_format(text, each.format) if each.format else dates.seconds(text, self._day_first.get(each.column))
        )

    def number(self, column: int, text: str, line: int, audit: Audit) -> cells.Number | None:
        mark = self.conventions.decimal
        other = cells.OTHER_MARK[mark]
        if not (found := cells.number("0" if text == "-" and self.markers.dash_is_zero else text, mark)):
            if text in self.markers:
                return None
            raise RegressError(self._not_a_number(column, text))
        if other in text:
            if not self.conventions.is_shown and cells.spelling(text, other):
                raise RegressError(either_mark(text, mark))
            if other == ".":
                audit.remark("thousands", Remark(1, line, quoted(text)))
        if found.is_percentage:
            audit.remark("percent", Remark(1, line))
        return found

    def _not_a_number(self, column: int, text: str) -> str:
        mark, name = self.conventions.decimal, self.schema.spelled(column)
        other = cells.OTHER_MARK[mark]
        if cells.spelling(text, other):
            remedy = "write every number one way" if self.conventions.is_shown else f"give --decimal {other}"
            return f"{quoted(text)} is not a number with a decimal {MARK_NAMES[mark]}; {remedy}"
        if dates.is_date(text):
            return f"{quoted(text)} is a date; write days({name}) or seconds({name}) to use it"
        if self.schema.kinds[column] != schema.NUMBERS:
            remedies = f"as a predictor write factor({name}) for a category, or choose other columns with -x and -y"
            return f"{quoted(text)} is not a number; {remedies}"
        return f"{quoted(text)} is not a number; if it marks a missing value, give it to --na"
