"""Completion in bash, zsh and fish. click speaks to the shells; this says what each option may be followed by."""

import click
from click.shell_completion import CompletionItem, shell_complete

from regress.cli.arguments import COMPLETION, click_command
from regress.options import OPTIONS


def complete(instruction: str) -> int:
    """Print what the shell asks for, and return the exit status."""
    command = click_command()
    for parameter in command.params:
        option = OPTIONS.get(parameter.name or "")
        if isinstance(parameter, click.Argument):
            parameter.type = click.Path()
        elif option and isinstance(parameter, click.Option):
            parameter.help = option.details.replace("`", "").split(". ")[0].removesuffix(".")
            if "FILE" in option.usage:
                parameter.type = click.Path()
            elif option.choices:
                parameter.type = _Words(option.choices, is_list=option.repeats)
    return shell_complete(command, {}, "regress", COMPLETION, instruction)


class _Words(click.types.StringParamType):
    """One of a few words, or a list of them with commas between."""

    def __init__(self, words: tuple[str, ...], *, is_list: bool) -> None:
        self._words = words
        self._is_list = is_list

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        before = incomplete[: incomplete.rfind(",") + 1] if self._is_list else ""
        return [CompletionItem(before + word) for word in self._words if (before + word).startswith(incomplete)]
