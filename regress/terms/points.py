"""The points of `--at`: rows that are given as options."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from regress.core import dates, limits
from regress.core.batch import Batch, Dialect, Input, Labels
from regress.core.column import Column, Ratio
from regress.core.errors import RegressError, UsageError, counted, listed, quoted
from regress.core.schema import Schema
from regress.core.text import composed
from regress.terms.expression import cell
from regress.terms.model import Model, column_of
from regress.terms.parse import unquoted
from regress.terms.typed import typed_number

_BATCH = 4096


class Points(NamedTuple):
    """One point or a range of them. `texts` has the times and the levels, as they were typed."""

    values: dict[Input, Ratio]
    texts: dict[Input | int, str]
    step: Ratio = (0, 1)
    length: int = 1

    def batches(self) -> Iterator[Batch[Column]]:
        labels = {column: Labels([1], ["", text]) for column, text in self.texts.items() if isinstance(column, int)}
        if self.length == 1:
            yield Batch([0], {each: Column.of([value]) for each, value in self.values.items()}, labels)
            return
        [(only, start)] = self.values.items()
        both = Column.of([start, self.step])
        first, step = both.values
        for rows in (range(start, min(start + _BATCH, self.length)) for start in range(0, self.length, _BATCH)):
            yield Batch([0] * len(rows), {only: Column([first + i * step for i in rows], both.scale)}, {})


def points(text: str, model: Model, dialect: Dialect) -> Points:
    try:
        return _points(text, model, dict(dialect.day_first))
    except RegressError as error:
        raise UsageError(f"--at {quoted(text)}: {error.message}") from None


def _points(text: str, model: Model, day_first: dict[int, bool]) -> Points:
    given = _by_column(text, model)
    values, texts = dict[Input, Ratio](), dict[Input | int, str]()
    for each in model.variables:
        part = given[column_of(each)]
        if isinstance(each, int):
            texts[each] = composed(part)
        elif each.is_time:
            if not (
                time := (each.format and dates.by_format(part, each.format))
                or dates.seconds(part, day_first.get(each.column))
            ):
                raise UsageError(f"{quoted(part)} is not a date or time such as 2024-01-31")
            values[each], texts[each] = time, part
        elif ":" in part and len(model.variables) == 1:
            return _range(each, part, model.schema)
        else:
            values[each] = typed_number(part, cell(each.column), model.schema).as_integer_ratio()
    return Points(values, texts)


def _by_column(text: str, model: Model) -> dict[int, str]:
    schema, columns = model.schema, list(dict.fromkeys(map(column_of, model.variables)))
    # A comma in quotes, or before the year of `Jan 31, 2024`, parts nothing.
    pattern = r"""(?:^|,)((?:[A-Za-z]{3,9} \d\d?, (?=\d{4})|"[^"]*"|(?<![^,=])'[^']*'|[^,])*)"""
    parts = [part.strip() for part in re.findall(pattern, text)]
    known = {f"c{column + 1}": column for column in columns}
    pairs = [(name.strip().strip("{}"), value.strip()) for name, _, value in (part.partition("=") for part in parts)]
    named = [known.get(name) if schema.find(name) is None else schema.find(name) for name, _ in pairs]
    names = listed([*map(schema.name, columns)]) or "the model has no predictor"
    if any("=" in part and column is not None for part, column in zip(parts, named)):
        if len(named) != len(columns) or set(named) != set(columns) or not all("=" in part for part in parts):
            raise UsageError(f"by name, a point has one value for each of {names}")
        parts = [pairs[named.index(column)][1] for column in columns]
    if len(parts) != len(columns):
        raise UsageError(f"a point has {counted(len(columns), 'value')} ({names}); repeat --at for more points")
    return {column: unquoted(part) or part for column, part in zip(columns, parts)}


def _range(only: Input, text: str, schema: Schema) -> Points:
    if text.count(":") != 2:
        raise UsageError("a range is FIRST:LAST:STEP")
    first, last, step = (typed_number(part, cell(only.column), schema) for part in text.split(":"))
    if not step or (last - first) / step < 0:
        raise UsageError("the step does not lead from the first point to the last")
    if (length := (last - first) // step + 1) > limits.POINTS:
        raise UsageError(f"more than the limit of {limits.POINTS:,} points")
    return Points({only: first.as_integer_ratio()}, {}, step.as_integer_ratio(), length)
