"""A table's columns: their names, and what kind of thing each holds."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from regress.core.errors import UsageError, listed, quoted
from regress.core.text import folded, is_undecodable

NUMBERS = "numbers"
MIXED = "text and numbers"  # mostly text
TEXT = "text"
CODES = "text that starts with digits"  # as 12kg does, which may well be meant as a number
DATES = "dates"
LOGICAL = "true or false"  # a frame's bool column: FALSE and TRUE as labels, and 0 and 1 as numbers
EMPTY = "empty"
ABSENT = "a name with no cells"


class Schema(NamedTuple):
    """A table's columns, as its opening rows show them. They are counted from 0 here, and from 1 for the user."""

    kinds: tuple[str, ...]  # one of the above for each column
    names: tuple[str, ...] = ()  # none without a header; with one, "" for a column that it does not name
    aliases: tuple[tuple[str, ...], ...] = ()  # the heading's further rows
    row_labels: int = 0  # how many columns, on the left, only name the rows
    percentages: frozenset[int] = frozenset()  # the columns whose opening values are written as 12% is
    level_orders: tuple[tuple[int, tuple[str, ...]], ...] = ()  # a frame's categories, each with its levels in order

    @property
    def width(self) -> int:
        return len(self.kinds)

    def name(self, column: int) -> str:
        """Its name in the header, or else one such as `c3`."""
        if self.names and self.names[column]:
            return self.names[column]
        return f"c{column + 1}"

    def describe(self, column: int) -> str:
        """For a message, as in `column 3 (dose)`."""
        if self.names and self.names[column]:
            return f"column {column + 1} ({self.names[column]})"
        return f"column {column + 1}"

    def spelled(self, column: int) -> str:
        """How to write this column in an expression.

        >>> schema = Schema((NUMBERS,) * 4, ("dose", "mass (kg)", "twice", "twice"))
        >>> [schema.spelled(column) for column in range(4)]
        ['dose', '{mass (kg)}', 'c3', 'c4']
        """
        name = self.name(column)
        if not name.isprintable() or "}" in name or self.names.count(name) > 1:
            return f"c{column + 1}"
        return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"{{{name}}}"

    def find(self, name: str) -> int | None:
        """The column that has this name, in the header or else in a further row of the heading."""
        name = name.strip()
        if not name:
            return None
        for names in (self.names, *self.aliases):
            columns = _matches(name, names)
            if len(columns) > 1:
                numbers = listed([str(column + 1) for column in columns])
                raise UsageError(f"{quoted(name)} names columns {numbers}; give its number")
            if columns:
                return columns[0]
        return None

    def offer(self, name: str = "") -> str:
        """What to say when no column has this name."""
        named = [column for column in range(len(self.names)) if self.names[column]]
        if not named:
            return f"the table has no header, and columns 1 to {self.width}"
        closest = self._closest(name, named)
        suspects: list[int] = []
        if closest is not None:
            suspects = [closest]
        elif not name.isascii():  # The header may have it in another encoding.
            suspects = named
        for column in suspects:
            if is_undecodable(self.names[column]):
                remedies = f"call it c{column + 1}, or convert the file with iconv"
                return f"the name of column {column + 1} is not UTF-8, so {remedies}"
        if closest is not None:
            return f"did you mean {self.spelled(closest)}?"
        return f"the columns are {listed([self.spelled(column) for column in named[:100]], most=30)}"

    def _closest(self, name: str, columns: list[int]) -> int | None:
        """The column whose name this may be a slip for. The search is bounded, as it takes quadratic time."""
        import difflib

        by_name = {folded(self.names[column]): column for column in columns[:1000]}
        close = difflib.get_close_matches(folded(name)[:99], by_name, n=1, cutoff=0.75)
        return by_name[close[0]] if close else None


def _matches(name: str, names: Sequence[str]) -> list[int]:
    """The places of exactly this name; failing those, of the name in any case."""
    if name in names:
        return [column for column, other in enumerate(names) if other == name]
    return [column for column, other in enumerate(names) if folded(other) == folded(name)]


def is_rearranged(names: Sequence[str], others: Sequence[str]) -> bool:
    """Whether one header has a name of the other's in a different place.

    >>> is_rearranged(["y", "z"], ["x", "y"]), is_rearranged(["x", "z"], ["x", "y"])
    (True, False)
    """
    known = {folded(other) for other in others if other}
    return any(folded(name) in known and folded(name) != folded(other) for name, other in zip(names, others))
