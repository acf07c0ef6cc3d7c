"""The points of `--at`: rows that are given as options."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from datetime import timedelta, timezone
from fractions import Fraction
from itertools import groupby
from typing import NamedTuple

from regress.core import dates, limits
from regress.core.batch import Batch, Dialect, Input, Labels
from regress.core.column import Column
from regress.core.errors import RegressError, UsageError, counted, listed, quoted
from regress.core.schema import Schema
from regress.core.text import composed
from regress.terms.calendar import months_later
from regress.terms.expression import ONE, Variable, as_decimal, cell
from regress.terms.model import Model
from regress.terms.term import column_of
from regress.terms.tokens import unquoted
from regress.terms.typed import typed_number

_BATCH_ROWS = 4096
_DAY = 86400  # seconds
# One value of a point. A comma in quotes, or before the year of `Jan 31, 2024`, parts nothing.
_VALUE = r"""(?:^|,)((?:[A-Za-z]{3,9} \d\d?, (?=\d{4})|"[^"]*"|(?<![^,=])'[^']*'|[^,])*)"""


class Range(NamedTuple):
    """How the one column of a range goes on from its first point."""

    step: Fraction  # in seconds, for times
    length: int
    offset: Fraction = Fraction(0)  # of the first time's zone from UTC, in seconds
    months: int = 0  # If not 0, the range goes by so many months, from the time on the `clock`; its step is then a day.
    clock: Fraction = Fraction(0)

    def values(self, first: Fraction, rows: range) -> Column:
        """Return these of its points."""
        if self.months:
            shifts = (months_later(self.clock, row * self.months) - self.clock for row in rows)
            return Column.of([(first + shift).as_integer_ratio() for shift in shifts])
        both = Column.of([first.as_integer_ratio(), self.step.as_integer_ratio()])
        first_numerator, step_numerator = both.values
        return Column([first_numerator + row * step_numerator for row in rows], both.scale)


class Points(NamedTuple):
    """One point, or a range of them."""

    text: str
    model: Model
    variables: list[Variable]  # the model's, less any that is unknown
    values: dict[Input, Fraction]  # at the first point
    texts: dict[Variable, str]  # the levels, and the times of a single point, as they were typed
    range: Range | None = None

    def batches(self) -> Iterator[Batch[Column]]:
        """Yield the points as rows. Those of one batch have the same levels, so a fit has seen all of them or none."""
        for batch in self._in_equal_batches():
            try:
                labelled = self.model.with_derived(batch)
            except RegressError as error:
                raise RegressError(f"--at {self.text}: {error.message}") from None
            if not labelled.labels:
                yield labelled
                continue
            levels = labelled.keys(list(labelled.labels))
            for _, rows in groupby(range(len(levels)), levels.__getitem__):
                yield labelled.take(list(rows))

    def _in_equal_batches(self) -> Iterator[Batch[Column]]:
        labels = {column: Labels([1], ["", text]) for column, text in self.texts.items() if isinstance(column, int)}
        extent = self.range or Range(Fraction(0), 1)
        for start in range(0, extent.length, _BATCH_ROWS):
            rows = range(start, min(start + _BATCH_ROWS, extent.length))
            vectors = {source: extent.values(first, rows) for source, first in self.values.items()}
            yield Batch([0] * len(rows), vectors, labels)

    def shown(self, batch: Batch[Column]) -> list[Column | list[str]]:
        """Return what to echo of one of the batches: for each of the `variables`, its numbers or its texts."""
        return [self._shown(variable, batch) for variable in self.variables]

    def _shown(self, variable: Variable, batch: Batch[Column]) -> Column | list[str]:
        if isinstance(variable, int) or variable in self.texts:
            return [self.texts[variable]]
        column = batch.vectors[variable]
        if not (variable.is_time and self.range):
            return column
        step, offset = self.range.step, self.range.offset
        to_clock = 0 if variable.on_the_clock else offset
        are_days = not offset and self.values[variable] % _DAY == 0 and step % _DAY == 0
        clocks = (Fraction(numerator, column.scale) + to_clock for numerator in column.values)
        return [_iso_date(clock) if are_days else _iso_time(clock, offset) for clock in clocks]


def _iso_date(seconds: Fraction) -> str:
    return (dates.EPOCH + timedelta(days=seconds // _DAY)).date().isoformat()


def _iso_time(clock: Fraction, offset: Fraction) -> str:
    """Return a time in full, so that it can be given to --at again.

    >>> _iso_time(Fraction(7, 2), Fraction(3600))
    '1970-01-01T00:00:03.5+01:00'
    """
    whole, fraction = divmod(clock, 1)
    zone = timezone(timedelta(seconds=int(offset))) if offset else None
    text = (dates.EPOCH + timedelta(seconds=whole)).replace(tzinfo=zone).isoformat()
    decimals = (as_decimal(*fraction.as_integer_ratio()) or "").removeprefix("0")
    end_of_seconds = len("1970-01-01T00:00:00")
    return text[:end_of_seconds] + decimals + text[end_of_seconds:]


def points(text: str, model: Model, dialect: Dialect, *, unknown: int | None = None) -> Points:
    """Return the points of one `--at`, which has a value for each of the model's variables but the column `unknown`."""
    try:
        return _points(text, model, dict(dialect.day_first), unknown)
    except RegressError as error:
        raise UsageError(f"--at {quoted(text)}: {error.message}") from None


def _points(text: str, model: Model, day_first: dict[int, bool], unknown: int | None) -> Points:
    """Only a point of one column, which is read as numbers or times alone, can be a range."""
    variables = [variable for variable in model.variables if column_of(variable) != unknown]
    typed = _by_column(text, [column_of(variable) for variable in variables], model.schema)
    # One column may be read in several ways, as `days(day) + factor(month(day))` reads it.
    readings = [reading for reading in model.readings if column_of(reading) != unknown]
    inputs = [reading for reading in readings if isinstance(reading, Input)]

    def value(source: Input, typed_value: str) -> Fraction:
        if not source.is_time:
            return typed_number(typed_value, cell(source.column), model.schema)
        seconds = _seconds(typed_value, source, day_first)
        if seconds is None:
            raise UsageError(f"{quoted(typed_value)} is not a date or time such as 2024-01-31")
        return seconds

    if len(variables) == 1 and inputs == readings:
        [only] = typed.values()
        if inputs[0].is_time:
            found = _time_range(only, inputs[0], day_first, model.schema)
        else:
            found = _number_range(only, inputs[0], model.schema)
        if found:
            first, extent = found
            return Points(text, model, variables, {source: value(source, first) for source in inputs}, {}, extent)

    values = {source: value(source, typed[source.column]) for source in inputs}
    texts: dict[Variable, str] = {source: typed[source.column] for source in inputs if source.is_time}
    texts |= {column: composed(typed[column]) for column in readings if isinstance(column, int)}
    return Points(text, model, variables, values, texts)


def _seconds(text: str, source: Input, day_first: dict[int, bool]) -> Fraction | None:
    """A time may be typed as the column has it, or in ISO's form."""
    time = None
    if source.format:
        time = dates.by_format(text, source.format, on_the_clock=source.on_the_clock)
    if time is None:
        time = dates.seconds(text, day_first.get(source.column), on_the_clock=source.on_the_clock)
    return None if time is None else Fraction(*time)


def _by_column(text: str, columns: list[int], schema: Schema) -> dict[int, str]:
    """Return what was typed for each of these columns, in their order (`3,100`) or by name (`hp=100,wt=3`)."""
    parts = [part.strip() for part in re.findall(_VALUE, text)]
    named = [_named_column(part, columns, schema) for part in parts]
    names = listed([schema.name(column) for column in columns]) or "the model has no predictor"
    if any(column is not None for column in named):
        if len(named) != len(columns) or set(named) != set(columns):
            raise UsageError(f"by name, a point has one value for each of {names}")
        parts = [parts[named.index(column)].partition("=")[2].strip() for column in columns]
    if len(parts) != len(columns):
        raise UsageError(f"a point has {counted(len(columns), 'value')} ({names}); repeat --at for more points")
    return {column: unquoted(part) or part for column, part in zip(columns, parts)}


def named_columns(text: str, columns: list[int], schema: Schema) -> list[int]:
    """Return the columns to which a point gives values by name."""
    named = (_named_column(part, columns, schema) for part in re.findall(_VALUE, text))
    return [column for column in named if column is not None]


def _named_column(part: str, columns: list[int], schema: Schema) -> int | None:
    """Return the column that stands before an equals sign, if one does."""
    name, equals, _ = part.partition("=")
    if not equals:
        return None
    name = name.strip().strip("{}")
    if (column := schema.find(name)) is not None:
        return column
    return next((column for column in columns if name == f"c{column + 1}"), None)


def _number_range(text: str, source: Input, schema: Schema) -> tuple[str, Range] | None:
    """Return the text of the first point and the range that starts there, or None if this is no range."""
    if ":" not in text:
        return None
    parts = text.split(":")
    if len(parts) != 3:
        raise UsageError("a range is FIRST:LAST:STEP")
    first, last, step = (typed_number(part, cell(source.column), schema) for part in parts)
    return parts[0], Range(step, _length(first, last, step))


def _time_range(text: str, source: Input, day_first: dict[int, bool], schema: Schema) -> tuple[str, Range] | None:
    """Likewise for a range of dates. Times have colons of their own, so each is tried as the one between the two."""
    if ":" not in text or _seconds(text, source, day_first) is not None:
        return None
    in_utc = source._replace(on_the_clock=False)
    ends, _, days = text.rpartition(":")
    for colon in re.finditer(":", ends):
        first_text, last_text = ends[: colon.start()].strip(), ends[colon.end() :].strip()
        first, last = (_seconds(end, in_utc, day_first) for end in (first_text, last_text))
        clock = _seconds(first_text, source._replace(on_the_clock=True), day_first)
        if first is None or last is None or clock is None:
            continue
        if not (_is_dated(first_text, source) and _is_dated(last_text, source)):
            continue
        if months := re.fullmatch(r"\s*(-?[0-9]{1,6}) ?months?\s*", days):
            return first_text, _by_months(clock, last + clock - first, int(months[1]), offset=clock - first)
        try:
            step = _DAY * typed_number(days, ONE, schema)
        except RegressError as error:
            raise UsageError(f"{error.message}; a step is a number of days, or is written as 3months is") from None
        return first_text, Range(step, _length(first, last, step), offset=clock - first)
    raise UsageError("this is no date or time such as 2024-01-31, nor a range by days such as 2024-01-01:2024-03-01:7")


def _by_months(first: Fraction, last: Fraction, months: int, offset: Fraction) -> Range:
    """Both times are on the first one's clock. No month is shorter than 28 days, which bounds the length."""
    most = _length(first, last, Fraction(28 * _DAY * months))
    length = bisect_left(range(most), True, key=lambda row: (months_later(first, row * months) - last) * months > 0)
    return Range(Fraction(_DAY), length, offset, months, first)


def _is_dated(text: str, source: Input) -> bool:
    """Whether a time is a date, and no mere time of day or duration, of which a range by days makes no sense."""
    if source.format and dates.by_format(text, source.format):
        return dates.has_date(source.format)
    return not re.match("[0-9]+:", text)


def _length(first: Fraction, last: Fraction, step: Fraction) -> int:
    if not step or (last - first) / step < 0:
        raise UsageError("the step does not lead from the first point to the last")
    length = (last - first) // step + 1
    if length > limits.POINTS:
        raise UsageError(f"more than the limit of {limits.POINTS:,} points")
    return length
