"""What defines one option."""

import os
from collections.abc import Callable, Sequence
from typing import Generic, TypeVar, cast

from regress.core.errors import UsageError, quoted

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)


class Option(Generic[T_co]):
    """As an attribute of `Options`, it stands for a value of its type. The functions below make one."""

    def __init__(
        self,
        usage: str,
        explanation: str,
        details: str,
        convert: Callable[[str], object] | None = None,
        *,
        choices: tuple[str, ...] = (),
        repeats: bool = False,
        last_counts: bool = False,
    ) -> None:
        self.usage = usage  # as the help shows it, with the value's name if it takes one
        self.explanation = explanation  # for the help; empty where the next option's is for both
        self.details = details  # for the man page; a shell shows the first sentence beside a completion
        self.choices = choices  # the values that a shell offers
        self.flags = [word for word in usage.replace(",", "").split() if word.startswith("-")]
        self.takes_value = convert is not None
        self.repeats = repeats
        self._convert = convert or str
        self._last_counts = last_counts

    def __get__(self, options: object, owner: type) -> T_co:
        return cast(T_co, self)  # only the class gets here, as each instance has its values under the same names

    def value(self, given: Sequence[object]) -> object:
        """From what was given for it, each time that it was."""
        if not self.takes_value:
            return any(given)
        values = tuple(map(self._converted, given))
        if self.repeats:
            return values
        if len(values) > 1 and not self._last_counts:
            raise UsageError(f"{self.flags[-1]} takes one value, but is given {len(values)} times")
        return values[-1] if values else None

    def _converted(self, given: object) -> object:
        if not isinstance(given, str | os.PathLike):  # from Python, a table may stand in place of a file's name
            return given
        text = os.fspath(given)
        try:
            return self._convert(text)
        except ValueError as error:
            raise UsageError(f"{self.flags[-1]}: {quoted(text)} {error}") from None


def flag(usage: str, explanation: str, details: str) -> Option[bool]:
    return Option(usage, explanation, details)


def single(
    usage: str, explanation: str, details: str, convert: Callable[[str], T], *, last_counts: bool = False
) -> Option[T | None]:
    """To give it twice is an error, unless the `last_counts`, as it does for what only shapes the output."""
    return Option(usage, explanation, details, convert, last_counts=last_counts)


def choice(usage: str, explanation: str, details: str, choices: tuple[str, ...]) -> Option[str | None]:
    """An option that is given once, with one of a few words."""

    def convert(text: str) -> str:
        if text not in choices:
            raise ValueError(f"is not {' or '.join(map(quoted, choices))}")
        return text

    return Option(usage, explanation, details, convert, choices=choices)


def repeated(
    usage: str, explanation: str, details: str, convert: Callable[[str], T], *, choices: tuple[str, ...] = ()
) -> Option[tuple[T, ...]]:
    return Option(usage, explanation, details, convert, choices=choices, repeats=True)


def texts(usage: str, explanation: str, details: str) -> Option[tuple[str, ...]]:
    """An option that repeats, and whose values are judged only once the table's columns are known."""
    return repeated(usage, explanation, details, str)
