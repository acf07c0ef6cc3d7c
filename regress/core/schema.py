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
    kinds: tuple[str, ...]
    names: tuple[str, ...] = ()
    aliases: tuple[tuple[str, ...], ...] = ()  # the heading's further rows
    row_labels: int = 0  # how many columns, on the left, only name the rows
    percentages: frozenset[int] = frozenset()  # the columns whose opening values are written as 12% is
    level_orders: tuple[tuple[int, tuple[str, ...]], ...] = ()  # a frame's categories, each with its levels in order

    @property
    def width(self) -> int:
        return len(self.kinds)

    def name(self, column: int) -> str:
        return (self.names[column] if self.names else "") or f"c{column + 1}"

    def describe(self, column: int) -> str:
        return f"column {column + 1}" + (f" ({self.names[column]})" if self.names and self.names[column] else "")

    def spelled(self, column: int) -> str:
        """How to write this column in an expression."""
        name = self.name(column)
        if not name.isprintable() or "}" in name or self.names.count(name) > 1:
            return f"c{column + 1}"
        return name if re.fullmatch(r"[^\W\d][\w.]*", name) else f"{{{name}}}"

    def find(self, name: str) -> int | None:
        name = name.strip()
        for names in (self.names, *self.aliases) if name else ():
            found = [i for i, other in enumerate(names) if other == name]
            found = found or [i for i, other in enumerate(names) if folded(other) == folded(name)]
            if len(found) > 1:
                raise UsageError(f"{quoted(name)} names columns {listed([str(i + 1) for i in found])}; give its number")
            if found:
                return found[0]
        return None

    def offer(self, name: str = "") -> str:
        """What to say when a column was not found."""
        import difflib

        named = [i for i, other in enumerate(self.names) if other]
        if not named:
            return f"the table has no header, and columns 1 to {self.width}"
        known = {folded(self.names[i]): i for i in named[:1000]}
        close = [known[each] for each in difflib.get_close_matches(folded(name)[:99], known, 1, 0.75)]
        garbled = [i for i in close or ([] if name.isascii() else named) if is_undecodable(self.names[i])]
        if garbled:
            number = garbled[0] + 1
            return f"the name of column {number} is not UTF-8, so call it c{number}, or convert the file with iconv"
        if close:
            return f"did you mean {self.spelled(close[0])}?"
        return f"the columns are {listed([*map(self.spelled, named[:100])], 30)}"


def is_rearranged(names: Sequence[str], others: Sequence[str]) -> bool:
    """Whether one header has a name of the other's in a different place."""
    places = {folded(name) for name in others if name}
    return any(folded(name) in places and folded(name) != folded(other) for name, other in zip(names, others))
