"""What can go wrong, and how users' text is shown when it does."""


class RegressError(ValueError):
    """Bad data. Readers count `line` within a block, and `move` places it in its file."""

    def __init__(self, message: str, line: int = 0, column: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column
        self.source: str | None = None

    def move(self, source: str, lines_before: int) -> "RegressError":
        if self.source is None:
            self.source = source
            self.line += lines_before if self.line else 0
        return self

    def __str__(self) -> str:
        where = ", ".join(filter(None, [place(self.source or "", self.line), self.column]))
        return f"{where}: {self.message}" if where else self.message


class UsageError(RegressError):
    """A mistake in the options rather than in the data."""


def place(source: str, line: int) -> str:
    return ", ".join(filter(None, [source, f"line {line}" if line else ""]))


def escaped(text: str) -> str:
    """The text on one line, with nothing in it that a terminal would act on."""
    return "".join(c if c.isprintable() else _escape(c) for c in text)


def _escape(character: str) -> str:
    undecoded = "\udc80" <= character <= "\udcff"
    return f"\\x{ord(character) & 0xFF:02x}" if undecoded else ascii(character)[1:-1]


def quoted(text: str) -> str:
    return f"'{text[:57]}...'" if len(text) > 60 else f"'{text}'"


def listed(names: list[str]) -> str:
    if len(names) > 12:
        names = [*names[:10], f"{len(names) - 10} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
