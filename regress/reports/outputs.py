"""The shapes of a report's values. The command's writers format them, and the library returns them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple, Protocol, TypeAlias

from regress.core.batch import Data, Dialect, Rows, Selection, T, Task
from regress.core.column import Column
from regress.core.notes import Notes
from regress.core.watch import Watching, Weigh
from regress.statistics import Annotations, Value, ValueColumn
from regress.statistics import Times as Times
from regress.statistics.fits import Fits

if TYPE_CHECKING:
    from regress.reports.comparison import Comparison
    from regress.reports.summary import Summary

Json: TypeAlias = "Value | str | list[Json] | dict[str, Json]"


class Block(NamedTuple):
    """Some lines, by column."""

    labels: Sequence[Sequence[str] | Column]  # what each line is about: texts, or numbers that are never rounded
    values: Sequence["ValueColumn | Times"]


class Lines(NamedTuple):
    """A table of results."""

    names: list[str]
    blocks: Iterable[Block]
    dialect: Dialect
    terminal_notes: Sequence[str] = ()  # for a person who is looking at bare numbers
    sections: Sequence[int] = ()  # how many of the values' columns each has, where several models' must be lined up


class Annotator(Protocol):
    """Gives the values for a block of rows. It adds those that get none to the audit's `left_out`."""

    def annotate(self, rows: Rows) -> Iterator[Annotations]: ...


class AddedColumns(NamedTuple):
    """More columns for a table's rows. There may be no end to those, so each block is annotated as it is read."""

    data: Data
    selection: Selection
    names: list[str]
    new_annotator: Callable[[], Annotator]  # each process makes its own
    dialect: Dialect
    is_checked: bool  # whether its rows have been read once without fault, and what was left out has been noted
    seeks_codes: bool = True  # or else a number such as -999 is always a value
    is_live: bool = False  # whether each block is judged, and printed, as it comes
    weigh: Weigh | None = None  # rows to which it gives 0 are not used, and so show no code for a missing value

    def blocks(self, new_task: Callable[[], Task[T]], notes: Notes) -> Iterator[T]:
        """What the task makes of each block, whose audit keeps the rows that get no values.

        Rows that have not been read before are judged as a fit's are, and `notes` gains what became of them.
        """
        selection = self.selection._replace(every_row=True)
        if self.is_checked:
            yield from self.data.scan(selection, new_task)
            return
        scan = self.data.scan(selection, partial(Watching, new_task, self.weigh) if self.seeks_codes else new_task)
        for block in scan:
            if self.is_live:
                scan.audit.refuse_ambiguity(self.data.schema, self.dialect.decimal)
            yield block
        scan.audit.refuse_ambiguity(self.data.schema, self.dialect.decimal)
        notes.extend(scan.audit.notes("gave NA for"))


class Objects(NamedTuple):
    """One for each fit, in blocks."""

    blocks: Iterable[list[dict[str, Json]]]


class FitSummaries(NamedTuple):
    """Likewise."""

    blocks: Iterable[list["Summary"]]


class Comparisons(NamedTuple):
    """Several models side by side, once for each group."""

    groups: list["Comparison"]


class SumsLines(NamedTuple):
    lines: Iterable[str]


class ColumnFacts(NamedTuple):
    name: str
    kind: str
    first_value: str


class LayoutFacts(NamedTuple):
    """How a table was read."""

    separator: str
    decimal_mark: str
    header: str  # where it is
    columns: list[ColumnFacts]


# The last two are for the library: a model's fits, and those of several models by their labels.
Output = Lines | AddedColumns | Objects | FitSummaries | Comparisons | SumsLines | LayoutFacts | Fits | dict[str, Fits]
