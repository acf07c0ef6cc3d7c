"""What a row's cells mean, and every message about a cell."""

import re
from collections.abc import Iterator, Sequence
from itertools import count, islice
from typing import NamedTuple

from regress.core import cells, dates, evidence, schema
from regress.core.audit import Audit, Key, Remark
from regress.core.batch import AnyVector, Batch, Input, Labels, Selection, Test
from regress.core.column import Column, Ratio
from regress.core.errors import RegressError, listed, quoted
from regress.core.evidence import Style
from regress.core.extremes import Sighting
from regress.core.schema import Schema
from regress.core.text import composed
from regress.reader.conventions import MARK_NAMES, Conventions

_BATCH_CELLS = 16_384
_LEAST_BATCH_ROWS = 256


class Parsed(NamedTuple):
    """A complete row."""

    line: int
    values: list[Ratio]  # of its inputs
    codes: list[int]  # of its labels
    digits: list[int]  # of each input that has decimals


class _Texts(list[str]):
    """A million strings pass between processes several times sooner as one."""

    def __reduce__(self) -> tuple[object, ...]:
        joined = "\0".join(self)
        if joined.count("\0") == len(self) - 1:
            return str.split, (joined, "\0")
        return list, (self.copy(),)


class Levels:
    """The texts met in one column, each with its code, which is its place in `texts`. Code 0 is a missing one."""

    keeps_texts = True

    def __init__(self, markers: cells.Markers) -> None:
        self.texts: list[str] = _Texts([""])
        self._entered = 1  # how many of the texts are in the dict
        self._codes: dict[str, int] = dict.fromkeys(markers.among_labels([]), 0)
        self._markers = markers

    def code(self, text: str) -> int:
        return self._codes.get(text) or self.codes([text])[0]

    def codes(self, texts: list[str]) -> list[int]:
        texts = _composed(texts)
        known = self._codes
        known.update(zip(self.texts[self._entered :], count(self._entered)))
        known.update(dict.fromkeys(self._markers.among_labels(texts), 0))
        size_before = len(known)
        surplus = size_before - len(self.texts)  # many texts may have code 0, so the dict is the longer by this much
        codes = [known.setdefault(text, len(known) - surplus) for text in texts]
        newest_first = list(islice(reversed(known), len(known) - size_before))
        self.texts += reversed(newest_first)
        self._entered = len(self.texts)
        return codes

    def fresh_codes(self, texts: list[str]) -> Sequence[int]:
        """The same as `codes`, for ASCII texts that differ from each other and from all that this was given before.

        The caller has a table of those, so they are put in the dict only once `codes` needs them there.
        """
        if not self.keeps_texts or self._markers.extra or not self._codes.keys().isdisjoint(texts):
            return self.codes(texts)
        start = len(self.texts)
        self.texts += texts
        return range(start, len(self.texts))


class ComparedLevels(Levels):
    """For a column that only a test reads. The texts that the test does not name share a code, and are not kept."""

    keeps_texts = False
    _OTHER = 1

    def __init__(self, markers: cells.Markers, named: set[str]) -> None:
        super().__init__(markers)
        self.texts += ["\0", *sorted(named)]  # no test can name a NUL
        self._codes = {text: code for code, text in enumerate(self.texts)}
        self._codes |= dict.fromkeys(markers.among_labels(self.texts), 0)

    def codes(self, texts: list[str]) -> list[int]:
        texts = _composed(texts)
        known = self._codes | dict.fromkeys(self._markers.among_labels(texts), 0)
        return [known.get(text, self._OTHER) for text in texts]


def _levels_for(selection: Selection, markers: cells.Markers) -> dict[int, Levels]:
    """The levels of each column that is read as text. One that is only compared keeps only the texts compared."""
    levels = {column: Levels(markers) for column in selection.labels if column not in selection.compared}
    tested = selection.test.texts if selection.test else {}
    for column in [*selection.compared, *tested]:
        named = {*selection.compared.get(column, ()), *tested.get(column, ())}
        levels.setdefault(column, ComparedLevels(markers, named))
    return levels


class KeyCells(NamedTuple):
    """What a row must have for its group to be known."""

    inputs: tuple[Input, ...]
    labels: tuple[int, ...]


def _key_cells(selection: Selection) -> KeyCells:
    inputs: list[Input] = []
    labels: list[int] = []
    for key in selection.keys:
        if derivation := selection.derived.get(key):
            inputs += derivation.inputs
            labels += derivation.labels
        else:
            labels.append(key)
    return KeyCells(tuple(inputs), tuple(labels))


def _composed(texts: list[str]) -> list[str]:
    return texts if "".join(texts).isascii() else [*map(composed, texts)]


class RowParser:
    """Turns a row's cells into the values and codes that the selection asks for."""

    def __init__(self, columns: Schema, selection: Selection, conventions: Conventions) -> None:
        self.schema = columns
        self.selection = selection
        self.conventions = conventions
        self.markers = cells.Markers(conventions.missing, conventions.not_missing, conventions.decimal)
        self.inputs = selection.inputs  # followed by those that only the test reads
        if selection.test:
            self.inputs = tuple(dict.fromkeys([*selection.inputs, *selection.test.inputs]))
        self.levels = _levels_for(selection, self.markers)
        self.coders = {label: derivation.coder() for label, derivation in selection.derived.items()}
        self.key_cells = _key_cells(selection)
        self.comma_in_doubt = conventions.comma_in_doubt  # until a row shows the mark
        self.time_cells = dict(conventions.time_cells)
        self._day_first = dict(conventions.day_first)

    def parse(self, line: int, row: Sequence[str], audit: Audit) -> Parsed | None:
        """None for a row that is left out."""
        selection = self.selection
        audit.evidence.declared = self.markers.exempt_values
        if selection.test and not self._passes(selection.test, line, row, audit):
            return None
        for column in selection.vacant:
            if row[column] and row[column] not in self.markers:
                raise RegressError(self._not_vacant(row[column]), line, self.schema.describe(column))
        parsed = self._complete(line, row, selection.inputs, selection.labels, audit)
        if parsed:
            audit.last_row = line
            audit.widen(parsed.digits)
        return parsed

    def batches(self, parsed: Iterator[Parsed]) -> Iterator[Batch[Column]]:
        """An error waits until the rows above it have been yielded, as a term may fail on one of those."""
        most_rows = max(_LEAST_BATCH_ROWS, _BATCH_CELLS // (len(self.selection.inputs) + 1))
        rows: list[Parsed] = []
        error = None
        try:
            for row in parsed:
                rows.append(row)
                if len(rows) >= most_rows:
                    full, rows = rows, []
                    yield from self._with_derived(full)
        except RegressError as caught:
            error = caught
        if rows:
            yield from self._with_derived(rows)
        if error:
            raise error

    def _with_derived(self, rows: list[Parsed]) -> Iterator[Batch[Column]]:
        """A batch of these rows, with its derived labels. If one fails, the rows above that line come first."""
        try:
            batch = self._batch(rows, self.selection.inputs, self.selection.labels).with_labels(self.coders)
        except RegressError as error:
            if above := [row for row in rows if row.line < error.line]:
                yield from self._with_derived(above)
            raise
        yield batch

    def keys(self, batch: Batch[AnyVector]) -> list[Key]:
        """The group of each row, in a batch of the `key_cells`."""
        keys = self.selection.keys
        return batch.with_labels({key: self.coders[key] for key in keys if key in self.coders}).keys(keys)

    def leave_out(self, line: int, reason: str, audit: Audit, key: Key = (), detail: str = "") -> None:
        audit.remark(reason, Remark(1, line, detail), strict=self.selection.strict)
        audit.dropped[key] += 1
        if self.selection.every_row and reason != "comment":
            audit.left_out.append(line)

    def _passes(self, test: Test, line: int, row: Sequence[str], audit: Audit) -> bool:
        tested = self._complete(line, row, test.inputs, test.labels, audit)
        if not tested:
            return False
        if len(self._batch([tested], test.inputs, test.labels).apply(test.passing)):
            return True
        audit.last_row = line
        if self.selection.every_row:
            audit.left_out.append(line)
        return False

    def _batch(self, rows: list[Parsed], inputs: Sequence[Input], labels: Sequence[int]) -> Batch[Column]:
        lines, values, codes, digits = zip(*rows)
        vectors = dict(zip(inputs, map(Column.of, zip(*values))))
        coded = {
            column: Labels(column_codes, self.levels[column].texts) for column, column_codes in zip(labels, zip(*codes))
        }
        return Batch(lines, vectors, coded, [*zip(*digits)])

    def _complete(
        self, line: int, row: Sequence[str], inputs: Sequence[Input], labels: Sequence[int], audit: Audit
    ) -> Parsed | None:
        """These cells, or None if any is missing, in which case the row has been left out."""
        values, digits, gaps = [], [], []
        for cell in inputs:
            try:
                number = self._value(cell, row, line, audit)
            except RegressError as error:
                raise RegressError(error.message, line, self.schema.describe(cell.column)) from None
            if number:
                values.append(number.value)
                digits.append(number.digits)
            else:
                gaps.append(cell.column)
        codes = [self.levels[column].code(row[column]) for column in labels]
        if not gaps and 0 not in codes:
            return Parsed(line, values, codes, digits)
        if values:
            audit.last_row = line
        gaps += [column for column, code in zip(labels, codes) if not code]
        self._leave_out_incomplete(line, row, gaps, audit)
        return None

    def _leave_out_incomplete(self, line: int, row: Sequence[str], gaps: list[int], audit: Audit) -> None:
        is_first = "missing" not in audit.remarks or line < audit.remarks["missing"].line
        detail = listed([*map(self.schema.name, sorted(set(gaps)))]) if is_first else ""
        self.leave_out(line, "missing", audit, self._key(line, row), detail)

    def _key(self, line: int, row: Sequence[str]) -> Key:
        """The group of a row that is left out, or the empty key if its cells do not tell."""
        inputs, labels = self.key_cells
        codes = [self.levels[column].code(row[column]) for column in labels]
        if not self.selection.keys or 0 in codes:
            return ()
        comma_in_doubt = self.comma_in_doubt
        try:
            numbers = [self._value(cell, row, line, Audit()) for cell in inputs]
            values = [number.value for number in numbers if number]
            if len(values) < len(inputs):
                return ()
            [key] = self.keys(self._batch([Parsed(line, values, codes, [])], inputs, labels))
        except RegressError:
            return ()
        finally:
            self.comma_in_doubt = comma_in_doubt
        return key

    def _value(self, cell: Input, row: Sequence[str], line: int, audit: Audit) -> cells.Number | None:
        """None if it is missing."""
        if cell.is_time:
            return self._time(cell, row, line, audit)
        number = self.number(cell.column, row[cell.column], line, audit)
        return None if number and self.markers.has_value(number.value) else number

    def number(self, column: int, text: str, line: int, audit: Audit) -> cells.Number | None:
        """None for a text that marks a missing value."""
        if self.markers.extra and self.markers.is_extra(text):
            return None
        parts = cells.spelling("0" if text == "-" and self.markers.dash_is_zero else text, self.conventions.decimal)
        if not parts:
            if text not in self.markers:
                raise RegressError(self._not_a_number(column, text))
            if text == "-":
                audit.evidence.note_style(Style(column, evidence.DASH), Sighting(line))
            return None
        number = cells.number_spelled(text, parts)
        is_remarkable = parts.dress is not cells.BARE or self.comma_in_doubt
        if is_remarkable and not self.markers.has_value(number.value):
            self.note_spelling(column, text, parts.dress, line, audit)
            if audit.evidence.shows_comma:
                self.comma_in_doubt = False
        return number

    def note_spelling(self, column: int, text: str, dress: cells.Dress, line: int, audit: Audit) -> None:
        """Tell the audit how a number is written. This depends only on where its digits are, and whether 0 leads."""
        mark = self.conventions.decimal
        other = cells.OTHER_MARK[mark]
        sighting = Sighting(line, text=text)
        if other in text:
            if not self.conventions.is_shown and cells.spelling(text, other):
                raise RegressError(cells.either_mark(text, mark))
            if other == ".":
                audit.remark("thousands", Remark(1, line, quoted(text)))
        if dress.is_percentage:
            audit.remark("percent", Remark(1, line))
        if dress.currency:
            audit.evidence.note_style(Style(column, evidence.CURRENCY, dress.currency), sighting)
        if dress.is_accounting:
            audit.evidence.note_style(Style(column, evidence.ACCOUNTING), sighting)
        if not self.comma_in_doubt:
            return
        if mark not in text and other not in text:
            audit.evidence.note_style(Style(column, evidence.UNMARKED), sighting)
        elif not cells.spelling(text, other):
            audit.evidence.shows_comma = True
        elif mark in text:
            audit.evidence.note_style(Style(column, evidence.EITHER_MARK), sighting)

    def _time(self, time: Input, row: Sequence[str], line: int, audit: Audit) -> cells.Number | None:
        if row[time.column] in self.markers:
            return None
        end = time.column + 1 + self.time_cells.get(time.column, 0)
        text = " ".join(row[time.column : end])
        value = self.seconds(time, text)
        if not value:
            raise RegressError(self._not_a_time(time, text))
        if zone := self.zone(time, text):
            audit.evidence.note_style(Style(time.column, evidence.ZONE, zone), Sighting(line))
        return cells.Number(value, 0, False)

    def seconds(self, time: Input, text: str) -> Ratio | None:
        """The value of a time, whose text is that of all its cells."""
        if self._zone_in_last_cell(time, text):
            text = text.rpartition(" ")[0]
        if time.format:
            return dates.by_format(text, time.format, on_the_clock=time.on_the_clock)
        return dates.seconds(text, self._day_first.get(time.column), on_the_clock=time.on_the_clock)

    def zone(self, time: Input, text: str) -> str | None:
        """The name of a zone that `seconds` ignores, which is harmless only while it stays the same."""
        return None if time.on_the_clock else self._zone_in_last_cell(time, text)

    def _zone_in_last_cell(self, time: Input, text: str) -> str | None:
        """Between blanks, the zone's name that follows a time, unless the format has a word for it."""
        if not self.time_cells.get(time.column) or len(text.split()) <= len(time.format.split()):
            return None
        return dates.zone_name(text.rpartition(" ")[2])

    def _not_vacant(self, text: str) -> str:
        remedy = "name the predictors in the formula" if self.selection.has_formula else "choose the predictors with -x"
        return f"{quoted(text)} is in a column that was left out as empty; {remedy}"

    def _not_a_number(self, column: int, text: str) -> str:
        """The message for this cell, with the remedy that fits it."""
        mark = self.conventions.decimal
        other = cells.OTHER_MARK[mark]
        name = self.schema.spelled(column)
        if cells.spelling(text, other):
            remedy = "write every number one way" if self.conventions.is_shown else f"give --decimal {other}"
            return f"{quoted(text)} is not a number with a decimal {MARK_NAMES[mark]}; {remedy}"
        if dates.is_date(text) or re.fullmatch(dates.CLOCK, text):
            return f"{quoted(text)} is a date or time; write days({name}) or seconds({name}) to use it"
        if self.schema.kinds[column] != schema.NUMBERS:
            where = "in the formula" if self.selection.has_formula else "with -x and -y"
            remedy = f"as a predictor write factor({name}) for a category, or choose other columns {where}"
        elif column in self.conventions.unseen:
            remedy = f"the opening rows have no number there either, so write factor({name}) if it is a category"
        elif text.isprintable() and any(map(str.isdigit, text)):  # --na would throw away a real measurement
            remedy = "correct it, or take any flag or unit off the numbers first"
        else:
            remedy = "if it marks a missing value, give it to --na"
        return f"{quoted(text)} is not a number; {remedy}"

    def _not_a_time(self, time: Input, text: str) -> str:
        """The message for a date or time that cannot be read, with the remedy that fits it."""
        name = self.schema.spelled(time.column)
        zones = [word for word in text.split() if dates.zone_name(word) not in (None, "UTC")]
        if zones and "Z" in dates.directives(time.format):
            return f"%Z matches only UTC and GMT, not {quoted(zones[0])}; write the zone as an offset, and use %z"
        if time.format:
            return f"{quoted(text)} does not have the format {quoted(time.format)}"
        if dates.orders(text):
            ways = " or ".join(f"days({name}, '{form}')" for form in _formats_in_either_order(text))
            return f"the order of day and month in {quoted(text)} is in doubt; write {ways}"
        if re.fullmatch(r"\d+:\d\d", text):
            ways = f"seconds({name}, '%H:%M') or seconds({name}, '%M:%S')"
            return f"{quoted(text)} may be hours and minutes, or minutes and seconds; write {ways}"
        if match := re.fullmatch(r"\d+:\d\d([.,])\d+", text):
            return f"{quoted(text)} has no hours; for minutes and seconds, write seconds({name}, '%M:%S{match[1]}%f')"
        if cells.spelling(text, self.conventions.decimal):
            return f"{quoted(text)} is a number, not a date; to use it as it is, write {name} alone"
        remedies = f"give its format, as in days({name}, '%d/%m/%Y'), or --na if it marks a missing value"
        return f"{quoted(text)} is not a date such as 2024-01-31 or 31 Jan 2024 09:30; {remedies}"


def _formats_in_either_order(text: str) -> list[str]:
    """The two formats that a date such as 01/02/2024 could have.

    >>> _formats_in_either_order("01-02-2024 9:30 pm")
    ['%d-%m-%Y %I:%M %p', '%m-%d-%Y %I:%M %p']
    """
    gap = "/" if "/" in text else "-"
    clock = ["", " %H:%M", " %H:%M:%S"][min(text.count(":"), 2)]
    if half := re.search(rf"( ?){dates.HALF}$", text, re.IGNORECASE):
        clock = f"{clock.replace('%H', '%I')}{half[1]}%p"
    return [f"%d{gap}%m{gap}%Y{clock}", f"%m{gap}%d{gap}%Y{clock}"]
