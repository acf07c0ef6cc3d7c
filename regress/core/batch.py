"""Rows on their way from a source of data to whatever uses them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from regress.core.audit import Audit, Key
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.core.schema import Schema
from regress.core.switch import repays
from regress.core.vector import V

if TYPE_CHECKING:
    from regress.core.jobs import Family, Job, Tally

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

# A batch holds Columns and lists, or else Limbs and NumPy arrays, and which it is is known only as the rows are read.
# These types are one or the other in step with it, which a type checker cannot follow.
AnyVector: TypeAlias = Any  # a Column, or Limbs
Indexes: TypeAlias = Any  # whole numbers, such as lines, codes or places of rows
DigitCounts: TypeAlias = Any  # by input and then by row: how many digits each number with decimals has

Kept: TypeAlias = Any  # what a task returns when it is finished, which only the caller that made the task knows

ROWS_FOR_LIMBS = 150  # fewer are worked on sooner as Python integers


def as_list(indexes: Indexes) -> Sequence[int]:
    values: Sequence[int] = indexes.tolist() if hasattr(indexes, "dtype") else indexes
    return values


class Input(NamedTuple):
    """A column read as numbers, or as times."""

    column: int
    is_time: bool = False
    format: str = ""  # for strptime
    on_the_clock: bool = False  # a time counts as its own clock shows it, whatever its zone


class Labels(NamedTuple):
    """A column read as text. Each row has a code, which is its place in `levels`. Code 0 is never used."""

    codes: Indexes
    levels: list[str]

    def texts(self) -> list[str]:
        return [*map(self.levels.__getitem__, as_list(self.codes))]


class Batch(NamedTuple, Generic[V]):
    """Complete rows, by column."""

    lines: Indexes  # where each row is in its block
    vectors: dict[Input, V]
    labels: dict[int, Labels]  # by column
    digits: DigitCounts = None  # only a reader's own batches have them

    @property
    def in_numpy(self) -> bool:
        return hasattr(self.lines, "dtype")

    def take(self, rows: Indexes) -> "Batch[V]":
        """Return a batch of the rows at these places."""

        def taken(values: Indexes) -> Indexes:
            return values[rows] if self.in_numpy else [values[row] for row in rows]

        vectors = {source: vector.take(rows) for source, vector in self.vectors.items()}
        labels = {column: Labels(taken(codes), levels) for column, (codes, levels) in self.labels.items()}
        return Batch(taken(self.lines), vectors, labels)

    def in_python(self) -> "Batch[Column]":
        """Return the same rows in Columns and lists."""
        vectors = {source: vector.column() for source, vector in self.vectors.items()}
        labels = {column: Labels(as_list(codes), levels) for column, (codes, levels) in self.labels.items()}
        return Batch(as_list(self.lines), vectors, labels)

    def with_labels(self, coders: "Mapping[int, Coder]") -> "Batch[V]":
        """Return the batch with further labels, which these work out from its cells."""
        if not coders:
            return self
        return self._replace(labels=self.labels | {label: coder(self) for label, coder in coders.items()})

    def keys(self, columns: Sequence[int]) -> list[Key]:
        """Return each row's text in these columns."""
        if not columns:
            return [()] * len(self.lines)
        return list(zip(*(self.labels[column].texts() for column in columns)))

    def by_group(self, columns: Sequence[int]) -> Iterator[tuple[Key, Indexes, "Batch[AnyVector]"]]:
        """Yield each key, with the places of its rows and a batch of them."""
        if not columns:
            yield (), slice(None), self
            return
        members: dict[Key, list[int]] = {}
        for row, key in enumerate(self.keys(columns)):
            members.setdefault(key, []).append(row)
        batch = self if repays(len(self.lines), ROWS_FOR_LIMBS * len(members)) else self.in_python()
        for key, rows in members.items():
            yield key, rows, batch.take(rows)

    def apply(self, function: "Callable[[Batch[AnyVector]], T]") -> T:
        """Return the function's value on these rows, or raise an error with the first line on which it fails."""
        try:
            return function(self)
        except RegressError:
            if self.in_numpy:  # The cause may only be that some doubles are too far apart for Limbs.
                return self.in_python().apply(function)
            for row, line in enumerate(self.lines):
                try:
                    function(self.take([row]))
                except RegressError as error:
                    raise RegressError(error.message, line) from None
            raise


Coder = Callable[[Batch[AnyVector]], Labels]  # whose levels only ever grow; an error has its row's line


class Derivation(Protocol):
    """How a label such as `year(day)` comes from a row's cells."""

    @property
    def inputs(self) -> tuple[Input, ...]: ...

    @property
    def labels(self) -> tuple[int, ...]: ...

    def coder(self) -> Coder:
        """Return a new coder, which has met no level yet."""


class Test(Protocol):
    """A condition on rows."""

    inputs: tuple[Input, ...]
    labels: tuple[int, ...]
    texts: dict[int, set[str]]  # what each of those columns is compared with; all its other texts are alike to the test

    def passing(self, batch: Batch[AnyVector]) -> Indexes:
        """Return the places of the rows that pass."""


class Selection(NamedTuple):
    """What to read of each row."""

    inputs: tuple[Input, ...]
    labels: tuple[int, ...] = ()  # the columns that are read as text
    keys: tuple[int, ...] = ()  # the labels, perhaps derived ones, by which rows that are left out are counted
    vacant: tuple[int, ...] = ()  # columns that were left out as empty, and must stay so
    test: Test | None = None
    strict: bool = False  # a row left out is an error
    every_row: bool = False  # the audit keeps the rows that are in no batch
    has_formula: bool = False  # advice must then speak of the formula, not of -x and -y
    derived: Mapping[int, Derivation] = {}  # further labels, numbered after the table's columns
    compared: Mapping[int, set[str]] = {}  # labels that are only compared, and with which texts


class Rows(NamedTuple):
    """One block of a table. The audit is complete once the batches have run out."""

    batches: Iterator[Batch[AnyVector]]
    audit: Audit
    text: memoryview = memoryview(b"")


class Task(Generic[T]):
    """What one process does with its share of the blocks."""

    cost = 0.0  # of a row without NumPy, in cells read

    def take(self, rows: Rows) -> T:
        """Use one block's rows, and return the result for that block."""
        raise NotImplementedError

    def finish(self) -> Kept:
        """Return whatever has been kept back over all the blocks."""


class Pass(Protocol[T_co]):
    """One reading of the data. Iterate for each block's result; after that, the rest is complete."""

    audit: Audit
    kept: list[Kept]  # by each process's task

    def __iter__(self) -> Iterator[T_co]: ...


class Dialect(NamedTuple):
    """How the data was written, as far as the output and a merge need to know."""

    separator: str = ","
    decimal: str | None = None  # None if nothing shows it
    day_first: tuple[tuple[int, bool], ...] = ()  # for each column of dates like 01/02/2024


class Data(Protocol):
    """A table, in text or in arrays."""

    schema: Schema

    def scan(self, selection: Selection, new_task: Callable[[], Task[T]]) -> Pass[T]:
        """Return a pass that gives the selected cells of every row to tasks, of which each process makes one."""

    def scan_each(self, jobs: "Sequence[Job]", families: "Sequence[Family]") -> "list[Tally]":
        """Do all these jobs in one pass. What their tasks return for each block is not kept."""

    def dialect(self, selection: Selection) -> Dialect:
        """Return how the selected columns are written."""
