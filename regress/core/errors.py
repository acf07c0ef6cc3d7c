"""What can go wrong, and how users' text is shown when it does."""

from collections.abc import Sequence
from typing import NamedTuple


class Origin(NamedTuple):
    """Where lines are counted from. A block counts its own from 1."""

    source: str = ""
    lines_before: int = 0
    unit: str = "line"  # or "row", in an array

    def place(self, line: int) -> str:
        """Where a line is, for a message. Line 0 stands for the source as a whole.

        >>> Origin("a.csv", lines_before=100).place(7), Origin().place(7), Origin("a.csv").place(0)
        ('a.csv, line 107', 'line 7', 'a.csv')
        """
        if not line:
            return self.source
        return _joined(self.source, f"{self.unit} {self.lines_before + line}")


class RegressError(ValueError):
    """Bad data, with the line and the column where it is, if it is in one place.

    Whoever finds the fault may know only its line in a block. The origin is added on the way out, by `within`.
    """

    def __init__(self, message: str, line: int = 0, column: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column
        self.origin: Origin | None = None
        self.table_start = 0  # the line at which another table may start, if that would explain the error

    def within(self, origin: Origin) -> "RegressError":
        """Say where the error's line is counted from, unless that has been said."""
        if self.origin is None:
            self.origin = origin
        return self

    def parting_tables_at(self, line: int) -> "RegressError":
        """Advise --lines. The advice is worded when the error is shown, as only the origin knows the lines' numbers."""
        self.table_start = line
        return self

    def __str__(self) -> str:
        origin = self.origin or Origin()
        where = _joined(origin.place(self.line), self.column)
        text = f"{where}: {self.message}" if where else self.message
        start = origin.lines_before + self.table_start
        if self.table_start and start > 1:
            return f"{text}; if another table starts here, give --lines :{start - 1} or --lines {start}:"
        return text


class UsageError(RegressError):
    """A mistake in the options rather than in the data."""


class NoData(RegressError):
    """There is no row at all, which is no fault in a shard. `lines` is whatever text there was, less blank lines."""

    def __init__(self, message: str, lines: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.lines = tuple(lines)


class Damaged(RegressError):
    """Stored sums that contradict themselves."""

    def __init__(self, message: str = "these sums are damaged: no rows could give them") -> None:
        super().__init__(message)


def escaped(text: str) -> str:
    r"""The text on one line, with nothing in it that a terminal would act on.

    >>> print(escaped("a\tb"))
    a\tb
    """
    return text if text.isprintable() else "".join(map(_escaped_character, text))


def _escaped_character(character: str) -> str:
    if character.isprintable():
        return character
    if "\udc80" <= character <= "\udcff":  # This is how decoding keeps a byte that is not UTF-8.
        return f"\\x{ord(character) & 0xFF:02x}"
    return ascii(character)[1:-1]


def quoted(text: str) -> str:
    """A user's text for a message: in quotes, and cut short if it is long."""
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def listed(names: Sequence[str], most: int = 12) -> str:
    """The names as a phrase, which is cut short if there are more than `most`.

    >>> listed(["a", "b", "c"]), listed(["a", "b", "c", "d", "e"], most=4)
    ('a, b and c', 'a, b and 3 more')
    """
    if len(names) > most:
        shown = names[: most - 2]
        names = [*shown, f"{len(names) - len(shown):,} more"]
    all_but_last = ", ".join(names[:-1])
    return " and ".join(part for part in (all_but_last, *names[-1:]) if part)


def counted(count: int, noun: str) -> str:
    """As in `1 row` and `2 rows`."""
    return f"1 {noun}" if count == 1 else f"{count} {noun}s"


def _joined(*parts: str) -> str:
    return ", ".join(part for part in parts if part)
