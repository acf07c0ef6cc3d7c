"""A model's variables away from the table it was fitted to: in the points of `--at`, and in another table's columns."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.core import dates, limits
from regress.core.batch import Batch, Dialect, Input, Labels
from regress.core.column import Column, Ratio
from regress.core.errors import RegressError, UsageError, counted, listed, quoted
from regress.core.schema import Schema
from regress.core.text import composed
from regress.terms.expression import Evaluator, cell
from regress.terms.model import Model, column_of
from regress.terms.named import terms_in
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


class Target(NamedTuple):
    """A value of --solve."""

    name: str  # of what it is a value of: the response, or the response's column
    typed: Fraction
    response: Fraction


def targets(texts: Sequence[str], model: Model) -> list[Target]:
    try:
        found = [_target(text, model) for text in texts]
    except RegressError as error:
        raise UsageError(f"--solve: {error.message}") from None
    if len(names := dict.fromkeys(target.name for target in found)) > 1:
        raise UsageError(f"--solve: give values of {' or of '.join(names)}, not of both")
    return found


def _target(text: str, model: Model) -> Target:
    schema, response = model.schema, model.response
    name, _, number = (part.strip() for part in text.rpartition("="))
    column = (
        cell(response.node.inputs[0].column) if [each.is_time for each in response.node.inputs] == [False] else None
    )
    ways = [f"{response.name}={number}"]
    if column and response.node.op != "cell":
        ways.insert(0, f"{schema.spelled(column.inputs[0].column)}={number}")
    if not name and response.node.op != "cell":
        raise UsageError(f"the response is an expression, so say what {quoted(number)} is: {' or '.join(ways)}")
    formulas = (
        [term.formula for term in terms_in(name, schema)] if name and name != response.name else [response.formula]
    )
    if formulas == [response.formula]:
        value = typed_number(number, response.node, schema)
        return Target(response.name, value, value)
    if not column or formulas != [column.formula]:
        raise UsageError(f"{quoted(name)} is not the response; write {' or '.join(ways)}")
    value = typed_number(number, column, schema)
    row = Batch([0], {column.inputs[0]: Column([value.numerator], value.denominator)}, {})
    evaluated = Evaluator(row).checked(response.node, f"{response.name} at {number}")
    return Target(schema.name(column.inputs[0].column), value, Fraction(evaluated.values[0], evaluated.scale))


def match_columns(needed: list[int], model: Model, other: Schema) -> dict[int, int]:
    """Where each of these columns of the model's table is in another table. They come in the order of the terms."""
    ours = model.schema
    if any(ours.names) and other.names:
        found = {column: _by_name(column, ours, other) for column in needed}
        if absent := [quoted(ours.name(column)) for column, there in found.items() if there is None]:
            raise RegressError(f"no column {listed(absent)}; it has {listed([name for name in other.names if name])}")
        return {column: there for column, there in found.items() if there is not None}
    response = {each.column for each in model.response.node.inputs} - set(needed)
    for present in (range(ours.width), sorted(needed), [i for i in range(ours.width) if i not in response]):
        if other.width != len(present):
            continue
        terms = [
            column for column in needed if column in map(column_of, model.variables) and column not in model.absorbed
        ]
        if len(present) == len(needed) and terms != sorted(terms):
            orders = f"the fitted table's order ({', '.join(map(ours.name, present))}) or the model's"
            remedy = "give both tables a header, or list the predictors in the table's order"
            raise RegressError(f"its columns may be in {orders}; {remedy}")
        return {column: present.index(column) for column in needed}
    widths = f"the fitted table has {ours.width} and the model needs {len(needed)}"
    raise RegressError(f"{counted(other.width, 'column')}, where {widths}; give both tables a header")


def _by_name(column: int, ours: Schema, other: Schema) -> int | None:
    name = ours.names[column]
    if not name or ours.names.count(name) > 1:  # only its place can tell it
        return column if other.names[column : column + 1] == (name,) else None
    aliases = (names[column] for names in ours.aliases)
    return next((there for there in map(other.find, (name, *aliases)) if there is not None), None)
