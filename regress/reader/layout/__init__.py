"""Finding the table in the opening lines.

1. `grid` splits the lines by one separator, and classifies each cell.
2. `separator` chooses among the grids.
3. `heading` finds where each file's rows start, and accounts for every line above them. It asks `header` which of
   those lines names the columns, and that asks `short_header` about a line that is one name short.
4. `find` makes one `Layout` of the grid and the headings.

A guess is allowed only where a wrong one ends in an error or a note.
"""

from typing import NamedTuple

from regress.core.batch import Dialect
from regress.core.schema import Schema


class Hints(NamedTuple):
    """What the user has said of the input. None leaves a matter to be worked out."""

    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    lines: tuple[int, int | None] = (1, None)  # the first and last to read of each file
    # A table to predict from may be too small to show its own layout, so it is taken to be like the fitted one.
    like: tuple[Dialect, Schema] | None = None


class Shape(NamedTuple):
    """What a row looks like whatever its separator: `New York,1,2` and `Paris 3 4` are both Shape("wn", 2)."""

    runs: str  # a letter for each run of words, and for each run of values
    values: int


class Layout(NamedTuple):
    """How the table is written, which is the same in all of its files."""

    separator: str
    schema: Schema
    shape: Shape  # of a usual row
    least: int  # the cells that a row must have; any that it lacks beyond these are empty
    span: int  # the cells of a usual row, with any trailing empty ones
    border: bool  # whether each row opens with a separator, which `least` and `span` do not count
    header: str  # the header's text, or "" if there is none
    heading: tuple[str, ...]  # the other lines of text above the rows

    @property
    def cell_counts(self) -> range:
        """How many cells a line may split into and be a row, with its border and its trailing empty cells."""
        border = int(self.border)
        return range(border + self.least, border + max(self.span, self.schema.width) + 1)
