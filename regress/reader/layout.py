"""How a table is written, and which column a name means."""

from typing import NamedTuple

from regress.core.errors import UsageError, listed, quoted


class Hints(NamedTuple):
    """What the user has said of the layout."""

    separator: str | None = None
    header: bool | None = None
    decimal: str | None = None
    missing: tuple[str, ...] = ()
    whole: bool = False  # the opening lines are all the rows that the fit will have
    dates: bool = False  # dates are values too, as a table to predict from may hold nothing else
    like: tuple[str, str | None] | None = None  # a related table's separator and decimal mark, for where this has none


class Layout(NamedTuple):
    separator: str
    width: int
    span: int  # the cells in a usual row, with the empty ones on either side
    margin: int = 0  # the empty cells before the first column
    decimal: str = "."
    sure: bool = True  # whether anything shows or declares that decimal mark
    missing: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    aliases: tuple[tuple[str, ...], ...] = ()  # other rows that might have been the header
    header: str = ""
    start: int = 0  # how many lines come before the data
    heading: tuple[str, ...] = ()  # those of them that are not blank or comments
    unfit: tuple[tuple[int, str], ...] = ()  # the columns that are no default predictors, and why

    def name(self, column: int) -> str:
        return (self.names[column] if self.names else "") or f"c{column + 1}"

    def describe(self, column: int) -> str:
        return f"column {column + 1}" + (f" ({self.names[column]})" if self.names and self.names[column] else "")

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


def is_rearranged(names: tuple[str, ...], others: tuple[str, ...]) -> bool:
    """Whether one header has a name of the other's in a different place."""
    places = {folded(name) for name in others if name}
    return any(folded(name) in places and folded(name) != folded(other) for name, other in zip(names, others))


def composed(text: str) -> str:
    """With accents stored one way, as macOS stores them another."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text)


def folded(name: str) -> str:
    return " ".join(composed(name).casefold().split())
