"""The schema of a table in memory, each of whose facts about a column is found when it is first asked for.

A fit keeps its schema, and must not keep the table. So the schema holds the table weakly, and what was never asked
about a column is unknown once the table has gone. A pickled schema has plain tuples of what was known.
"""

import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from typing import Any, Generic, TypeVar, cast

from regress.core import cells, schema
from regress.core.schema import Schema
from regress.reader.frame.columns import Column
from regress.reader.frame.tables import Table
from regress.reader.layout.find import row_labels

T = TypeVar("T")

_UNREAD = "not read"  # the kind of a column that nothing asked about while its table lived


class _Fact(Generic[T]):
    """The answer to one question about each column."""

    def __init__(self, table: Table, find: Callable[[Column], T], unknown: T) -> None:
        self.width = len(table.columns)
        self._table = weakref.ref(table)
        self._find = find
        self._unknown = unknown
        self._answers: dict[int, T] = {}

    def of(self, column: int) -> T:
        table = self._table()
        if table and column not in self._answers:
            self._answers[column] = self._find(table.columns[column])
        return self.if_known(column)

    def if_known(self, column: int) -> T:
        return self._answers.get(column, self._unknown)


class _Kinds(Sequence[str]):
    """Stands for the tuple of kinds."""

    def __init__(self, kind: _Fact[str]) -> None:
        self._kind = kind

    def __len__(self) -> int:
        return self._kind.width

    def __getitem__(self, columns: Any) -> Any:
        chosen = range(len(self))[columns]
        return tuple(map(self._kind.of, chosen)) if isinstance(columns, slice) else self._kind.of(chosen)

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, ([self._kind.if_known(column) for column in range(len(self))],)


class _Percentages(Set[int]):
    """Stands for the set of columns of percentages. `in` looks at one column, and iterating at them all."""

    def __init__(self, has_percentages: _Fact[bool]) -> None:
        self._has_percentages = has_percentages
        self._columns = range(has_percentages.width)

    @classmethod
    def _from_iterable(cls, columns: Iterable[T]) -> frozenset[T]:
        """What `&` and `|` give."""
        return frozenset(columns)

    def __contains__(self, column: object) -> bool:
        return isinstance(column, int) and column in self._columns and self._has_percentages.of(column)

    def __iter__(self) -> Iterator[int]:
        return filter(self._has_percentages.of, self._columns)

    def __len__(self) -> int:
        return sum(map(self._has_percentages.of, self._columns))

    def __reduce__(self) -> tuple[object, ...]:
        return frozenset, (list(filter(self._has_percentages.if_known, self._columns)),)


class _LevelOrder(Sequence[str]):
    """Stands for the tuple of one category's levels."""

    def __init__(self, levels: _Fact[tuple[str, ...]], column: int) -> None:
        self._levels = levels
        self._column = column

    def __len__(self) -> int:
        return len(self._levels.of(self._column))

    def __getitem__(self, places: Any) -> Any:
        return self._levels.of(self._column)[places]

    def __iter__(self) -> Iterator[str]:
        return iter(self._levels.of(self._column))

    def __reduce__(self) -> tuple[object, ...]:
        return tuple, (self._levels.if_known(self._column),)


class Survey:
    """In a table without names, a column of bools or of gaps counts as numbers. In a bare one, every column does."""

    def __init__(self, table: Table, markers: cells.Markers, *, is_bare: bool) -> None:
        has_names = bool(table.names)

        def kind_of(column: Column) -> str:
            if is_bare:
                return schema.NUMBERS
            kind = column.kind(markers)
            return schema.NUMBERS if kind in (schema.EMPTY, schema.LOGICAL) and not has_names else kind

        kind = _Fact(table, kind_of, _UNREAD)
        has_percentages = _Fact(table, lambda column: column.has_percentages(), False)
        levels = _Fact[tuple[str, ...]](table, lambda column: column.levels() if column.has_order else (), ())
        self._facts = (kind, has_percentages, levels)

        kinds = _Kinds(kind)
        orders = [(place, _LevelOrder(levels, place)) for place, column in enumerate(table.columns) if column.has_order]
        self.schema = Schema(
            kinds=cast("tuple[str, ...]", kinds),
            names=table.names,
            row_labels=_row_labels(table.names, kinds),
            percentages=cast("frozenset[int]", _Percentages(has_percentages)),
            level_orders=cast("tuple[tuple[int, tuple[str, ...]], ...]", tuple(orders)),
        )

    def settle(self, column: int) -> None:
        """Find every fact about a column that is in use, so that they outlive the table."""
        for fact in self._facts:
            fact.of(column)


def _row_labels(names: Sequence[str], kinds: Sequence[str]) -> int:
    """As in a file, but with a look only at the columns that have the names of row labels."""
    by_name = row_labels(names, [schema.TEXT] * len(names))
    return row_labels(names[: by_name + 1], kinds[:by_name])
