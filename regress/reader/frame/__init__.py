"""A table that a Python program holds. Each value counts as the cell that shows it, under the rules for text."""

import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import chain, islice
from typing import Any, Generic

from regress.core import cells, dates, schema
from regress.core.audit import Audit, Key
from regress.core.batch import Batch, Dialect, Rows, Selection, T, Task
from regress.core.errors import NoData, Origin, RegressError
from regress.core.schema import Schema
from regress.core.switch import repays
from regress.reader.conventions import Conventions
from regress.reader.frame import values as arrays
from regress.reader.frame.values import Array, Chunks, cell
from regress.reader.layout import Hints
from regress.reader.layout.find import column_kind, row_labels
from regress.reader.layout.grid import Kinds
from regress.reader.values import RowParser

_ROWS_FOR_NUMPY = 60  # if it is loaded already
_SAMPLE = 200


class Frame:
    """Unless `allows_gaps`, a missing value is an error."""

    def __init__(
        self,
        chunks: Chunks,
        names: tuple[str, ...],
        hints: Hints,
        *,
        allows_gaps: bool,
        categorical: Sequence[int] = (),
    ) -> None:
        if not (first := next(chunks, None)):
            raise NoData("no data to fit")
        self._first = first
        self._chunks = chain([first], chunks)
        self._kept: list[Sequence[Array]] | None = None
        self._hints = hints
        self._allows_gaps = allows_gaps
        letters = Kinds(cells.Markers(hints.missing, hints.not_missing))
        kinds = [schema.TEXT if i in categorical else _kind(values, letters) for i, values in enumerate(first)]
        kinds = kinds if allows_gaps else [schema.NUMBERS if kind == schema.EMPTY else kind for kind in kinds]
        self.schema = Schema(tuple(kinds), names, (), row_labels(names, kinds))

    @staticmethod
    def of(data: Any, hints: Hints, *, twice: bool = False, is_bare: bool = False) -> "Frame":
        """In bare columns, as in a table without names, a missing value is an error."""
        names, columns = arrays.columns_of(data)
        labels = names or [f"c{i + 1}" for i in range(len(columns))]
        arrays.refuse_unaligned(columns, labels)
        if columns or isinstance(data, dict):
            chunks = arrays.chunks_of_columns([*map(arrays.values_of, columns, labels)], labels)
        else:
            chunks = arrays.chunks_of_rows(data)
        types = [type(getattr(each, "dtype", None)).__name__ for each in columns]
        categorical = [i for i, name in enumerate(types) if name.startswith(("Categorical", "Enum"))]
        frame = Frame(chunks, names, hints, allows_gaps=bool(names) and not is_bare, categorical=categorical)
        if is_bare:
            frame.schema = frame.schema._replace(kinds=(schema.NUMBERS,) * len(names))
        frame._kept = list(frame._chunks) if twice else None
        return frame

    def type_of(self, column: int) -> Callable[[str], object]:
        """What turns a key's text back into the value that it shows."""
        kind = getattr(getattr(self._first[column], "dtype", None), "kind", "O")
        types = {type(each) for each in self._first[column] if cell(each)} if kind == "O" else set()
        if kind in "iuf" or (types and types <= {int, float}):
            return _number if kind != "f" and types != {float} else float
        return "True".__eq__ if kind == "b" or types == {bool} else str

    def dialect(self, selection: Selection) -> Dialect:
        return Dialect()

    def scan(self, selection: Selection, new_task: Callable[[], Task[T]]) -> "_Pass[T]":
        timed = (
            each.column
            for each in (*selection.inputs, *(selection.test.inputs if selection.test else ()))
            if each.is_time
        )
        orders = {column: dates.order(map(cell, self._first[column][:1000])) for column in timed}
        day_first = tuple((column, order) for column, order in orders.items() if order is not None)
        conventions = Conventions(".", False, self._hints.missing, self._hints.not_missing, day_first)
        parser = (_Parser if self._allows_gaps else _StrictParser)(self.schema, selection, conventions)
        return _Pass(iter(self._kept or self._chunks), parser, new_task())


def _number(text: str) -> object:
    found = cells.number(text)
    return text if not found else int(text) if text.lstrip("-").isdecimal() else float(text)


def _kind(values: Array, letters: Kinds) -> str:
    kind = getattr(getattr(values, "dtype", None), "kind", "O")
    if kind in "iubM" or (kind == "f" and (values[0] == values[0] or (values == values).any())):
        return schema.DATES if kind == "M" else schema.NUMBERS
    if kind == "O" and {*map(type, values[:_SAMPLE])} <= {int, float} and values[0] == values[0]:
        return schema.NUMBERS
    texts = [
        "1" if text in arrays.TRUTHS or isinstance(text, arrays.FractionCell) else text
        for text in islice(filter(None, map(cell, values)), _SAMPLE)
    ]
    return column_kind(letters.of(texts), texts)


class _Parser(RowParser):
    def number(self, column: int, text: str, line: int, audit: Audit) -> cells.Number | None:
        if isinstance(text, arrays.FractionCell):
            return cells.Number(text.value.as_integer_ratio(), 0, False)
        return super().number(column, arrays.TRUTHS.get(text, text), line, audit)


class _StrictParser(_Parser):
    def leave_out(self, line: int, reason: str, audit: Audit, key: Key = (), detail: str = "") -> None:
        raise RegressError("a value is NaN or missing; only a table with names loses its incomplete rows", line)


class _Pass(Generic[T]):
    def __init__(self, chunks: Chunks, parser: RowParser, task: Task[T]) -> None:
        self.audit = Audit()
        self.kept: list[Any] = []
        self._chunks = chunks
        self._parser = parser
        self._task = task
        self._columns = sorted({*(each.column for each in parser.inputs), *parser.levels, *parser.selection.vacant})
        self._arrays: Any = None

    def __iter__(self) -> Iterator[T]:
        origin = Origin(unit="row")
        for chunk in self._chunks:
            audit = Audit()
            try:
                result = self._task.take(Rows(self._batches(chunk, audit), audit))
            except RegressError as error:
                raise error.within(origin) from None
            self.audit.add(audit, origin)
            origin = origin._replace(lines_before=origin.lines_before + len(chunk[0]))
            yield result
        self.kept = [self._task.finish()]

    def _batches(self, chunk: Sequence[Array], audit: Audit) -> Iterator[Batch[Any]]:
        rows: Sequence[int] = range(len(chunk[0]))
        if self._parser.inputs and repays(
            len(rows), _ROWS_FOR_NUMPY if "numpy" in sys.modules else arrays.ROWS_AT_ONCE // 4
        ):
            from regress.fast.arrays.columns import ColumnReader

            self._arrays = self._arrays or ColumnReader(self._parser)
            batch, rows = self._arrays.read(chunk, audit)
            yield from filter(None, [batch])
        yield from self._parser.batches(filter(None, (self._parse(chunk, row, audit) for row in rows)))

    def _parse(self, chunk: Sequence[Array], row: int, audit: Audit) -> Any:
        texts = [""] * len(chunk)
        for column in self._columns:
            texts[column] = cell(chunk[column][row])
        return self._parser.parse(row + 1, texts, audit)
