"""A model's inputs away from the table it was fitted to: in the points of `--at`, and in another table's columns."""

from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from regress.core import cells, limits
from regress.core.column import Column, Ratio
from regress.core.errors import RegressError, UsageError, counted, listed, quoted
from regress.reader.layout import Layout
from regress.reader.rows import Input
from regress.terms.model import Model

_BATCH = 4096


class Place(NamedTuple):
    """One point or a range of them, with a value for each input; `times` has those that were typed as times."""

    first: list[Ratio]
    times: list[str | None]
    step: Ratio = (0, 1)
    length: int = 1

    def batches(self) -> Iterator[list[Column]]:
        if self.length == 1:
            yield [Column.of([value]) for value in self.first]
            return
        both = Column.of([self.first[0], self.step])
        first, step = both.values
        for start in range(0, self.length, _BATCH):
            yield [Column([first + i * step for i in range(start, min(start + _BATCH, self.length))], both.scale)]


def place(text: str, inputs: tuple[Input, ...], layout: Layout) -> Place:
    try:
        return _place(text, inputs, layout)
    except RegressError as error:
        raise UsageError(f"--at {quoted(text)}: {error.message}") from None


def _place(text: str, inputs: tuple[Input, ...], layout: Layout) -> Place:
    if len(inputs) == 1 and not inputs[0].is_time and ":" in text:
        if text.count(":") != 2:
            raise UsageError("a range is FIRST:LAST:STEP")
        first, last, step = (Fraction(*_value(part, False)) for part in text.split(":"))
        if not step or (last - first) / step < 0:
            raise UsageError("the step does not lead from the first point to the last")
        if (length := (last - first) // step + 1) > limits.POINTS:
            raise UsageError(f"more than the limit of {limits.POINTS:,} points")
        return Place([first.as_integer_ratio()], [None], step.as_integer_ratio(), length)
    parts = [part.strip() for part in text.split(",")]
    if len(parts) != len(inputs):
        names = listed([layout.name(each.column) for each in inputs]) or "the model has no predictor"
        raise UsageError(f"a point has {counted(len(inputs), 'value')} ({names}); repeat --at for more points")
    times = [part if each.is_time else None for part, each in zip(parts, inputs)]
    return Place([_value(part, each.is_time) for part, each in zip(parts, inputs)], times)


def _value(text: str, is_time: bool) -> Ratio:
    if is_time and (time := cells.seconds(text)):
        return time
    if not is_time and (found := cells.number(text.strip())):
        return found[0]
    raise UsageError(f"{quoted(text)} is not {'an ISO 8601 date or time' if is_time else 'a number'}")


def match_columns(columns: list[int], model: Model, other: Layout) -> dict[int, int]:
    """Where each of these columns of the model's table is in another table."""
    ours = model.layout
    if ours.names and other.names:
        found = {column: _by_name(column, ours, other) for column in columns}
        if absent := [quoted(ours.name(column)) for column, there in found.items() if there is None]:
            raise RegressError(f"no column {listed(absent)}; it has {listed([name for name in other.names if name])}")
        return {column: there for column, there in found.items() if there is not None}
    absent_columns = {each.column for each in model.response.node.inputs} - set(columns)
    for present in (range(ours.width), [i for i in range(ours.width) if i not in absent_columns], sorted(columns)):
        if other.width == len(present):
            return {column: present.index(column) for column in columns}
    widths = f"the fitted table has {ours.width} and the model needs {len(columns)}"
    raise RegressError(f"{counted(other.width, 'column')}, where {widths}; give both tables a header")


def _by_name(column: int, ours: Layout, other: Layout) -> int | None:
    name = ours.names[column]
    if not name or ours.names.count(name) > 1:  # only its place can tell it
        return column if other.names[column : column + 1] == (name,) else None
    return other.find(name)
