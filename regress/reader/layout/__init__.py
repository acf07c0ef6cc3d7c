"""Finding the table in the opening lines.

`grid` classifies each cell, `separator` chooses among the grids, and `heading` accounts for every line above the
body. `find` runs the three. A guess is allowed only where a wrong one ends in an error or a note.
"""

from typing import NamedTuple

from regress.core.batch import Dialect
from regress.core.schema import Schema


class Hints(NamedTuple):
    """What the user has said of the input."""

    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    lines: tuple[int, int | None] = (1, None)
    like: tuple[Dialect, Schema] | None = None  # for a table to predict from, which may be too small to show its own


class Shape(NamedTuple):
    """What the values in a row come to, whatever parts them."""

    runs: str  # of words and of values
    values: int


class Layout(NamedTuple):
    separator: str
    schema: Schema
    shape: Shape
    least: int  # cells in a row; any that it lacks beyond these are empty
    span: int  # cells in a usual row, with any trailing empty ones
    border: bool  # each row opens with a separator, which `least` and `span` do not count
    header: str
    heading: tuple[str, ...]  # the other lines of text above the body

    @property
    def cell_counts(self) -> range:
        """How many cells a line may split into and be a row, with its border and its trailing empty cells."""
        border = int(self.border)
        return range(border + self.least, border + max(self.span, self.schema.width) + 1)
