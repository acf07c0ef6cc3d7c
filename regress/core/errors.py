"""What can go wrong, and how users' text is shown when it does."""

from collections.abc import Sequence
from typing import NamedTuple


class Origin(NamedTuple):
    """Where lines are counted from. A block counts its own from 1."""

    source: str = ""
    lines_before: int = 0
    unit: str = "line"  # or "row", in an array

    def place(self, line: int) -> str:
        return ", ".join(filter(None, [self.source, f"{self.unit} {self.lines_before + line}" if line else ""]))


class RegressError(ValueError):
    """Bad data."""

    def __init__(self, message: str, line: int = 0, column: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column
        self.origin: Origin | None = None
        self.table_start = 0  # the line at which another table may start, if that would explain the error

    def within(self, origin: Origin) -> "RegressError":
        self.origin = self.origin or origin
        return self

    def parting_tables_at(self, line: int) -> "RegressError":
        """Advise --lines. The advice is worded when the error is shown, as only the origin knows the lines' numbers."""
        self.table_start = line
        return self

    def __str__(self) -> str:
        origin = self.origin or Origin()
        where = ", ".join(filter(None, [origin.place(self.line), self.column]))
        text = f"{where}: {self.message}" if where else self.message
        if self.table_start and (line := origin.lines_before + self.table_start) > 1:
            return f"{text}; if another table starts here, give --lines :{line - 1} or --lines {line}:"
        return text


class UsageError(RegressError):
    """A mistake in the options rather than in the data."""


class NoData(RegressError):
    """There is no row at all, which is no fault in a shard. `lines` is whatever text there was, less blank lines."""

    def __init__(self, message: str, lines: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.lines = tuple(lines)


class Damaged(RegressError):
    def __init__(self, message: str = "these sums are damaged: no rows could give them") -> None:
        super().__init__(message)


def escaped(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would act on."""
    return text if text.isprintable() else "".join(c if c.isprintable() else _escape(c) for c in text)


def _escape(character: str) -> str:
    undecoded = "\udc80" <= character <= "\udcff"
    return f"\\x{ord(character) & 0xFF:02x}" if undecoded else ascii(character)[1:-1]


def quoted(text: str) -> str:
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def listed(names: Sequence[str], most: int = 12) -> str:
    if len(names) > most:
        names = [*names[: most - 2], f"{len(names) - most + 2:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
