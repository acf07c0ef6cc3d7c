"""The command's arguments, parsed."""

import os
import re
from collections.abc import Sequence
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple

from regress.core.errors import UsageError
from regress.core.text import decode
from regress.options import OPTIONS

if TYPE_CHECKING:
    import click

COMPLETION = "_REGRESS_COMPLETE"  # the variable by which a shell asks for its script, or to complete a word

_PATHS = ("predict", "plot")  # the options whose values are the names of files, and so are not text
_LISTS_OF_COLUMNS = ("x", "y", "group_by", "absorb")


class Arguments(NamedTuple):
    formulas: list[str]
    files: list[str]
    typed: dict[str, Sequence[object]]  # as `Options` takes them
    wants_help: bool = False
    wants_version: bool = False


def parse(words: list[str]) -> Arguments:
    """Raises UsageError for an option that is unknown or lacks its value. The values are judged by `Options`."""
    if not any(word.startswith("-") for word in words):  # there is nothing to parse, and click is half of start-up
        return Arguments(*_formulas_and_files(words), {})
    import click

    try:
        values = click_command().make_context("regress", list(words)).params  # `main` has its own ideas about Ctrl-C
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None
    typed: dict[str, Sequence[object]] = {}
    for name, option in OPTIONS.items():
        if not option.takes_value:
            typed[name] = [True] if values[name] else []
        else:
            typed[name] = values[name] if name in _PATHS else [*map(_as_text, values[name])]
    return Arguments(*_formulas_and_files(values["files"]), typed, values["help"], values["version"])


def click_command() -> "click.Command":
    import click

    parameters: list[click.Parameter] = [click.Argument(["files"], nargs=-1)]
    for option in OPTIONS.values():
        if option.takes_value:
            parameters.append(click.Option(option.flags, multiple=True))
        else:
            parameters.append(click.Option(option.flags, is_flag=True))
    parameters += [click.Option(["-h", "--help"], is_flag=True), click.Option(["--version"], is_flag=True)]
    return click.Command("regress", params=parameters, add_help_option=False)


def asks_for_sums(words: list[str]) -> bool:
    """Whether --sums is among the options, however faulty the others are. In `--na --sums` it is not."""
    context = click_command().make_context("regress", list(words), resilient_parsing=True, ignore_unknown_options=True)
    return bool(context.params.get("sums"))


def _as_text(word: str) -> str:
    """Arguments are UTF-8 like the input, whatever the locale."""
    return decode(os.fsencode(word))


def _formulas_and_files(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Formulas come first. One has text on both sides of a ~, and names no file."""
    formulas = list(takewhile(lambda word: re.search(r"\S\s*~\s*\S", word) and not os.path.exists(word), words))
    return [*map(_as_text, formulas)], list(words[len(formulas) :])


def refuse_slips(arguments: Arguments) -> None:
    """Standard input named twice, and a list of columns with a blank in place of a comma, as in `-x a b`."""
    typed = arguments.typed
    if [*(arguments.files or "-"), *typed.get("predict", ()), *typed.get("solve", ())].count("-") > 1:
        raise UsageError("standard input can be read only once; name a file")
    for file in arguments.files:
        if re.fullmatch(r"\w+", file) and not os.path.exists(file):
            ways = [
                f"{OPTIONS[name].flags[0]} {typed[name][-1]},{file}" for name in _LISTS_OF_COLUMNS if typed.get(name)
            ]
            if ways:
                raise UsageError(f"there is no file {file}; if it is a column, write {' or '.join(ways)}")
