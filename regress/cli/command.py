"""The command's arguments and help, and the one place where errors become exit statuses."""

import contextlib
import os
import re
import signal
import sys
from typing import Any

from regress import __version__
from regress.cli.console import complain, write
from regress.cli.run import run
from regress.core.errors import RegressError, UsageError
from regress.core.text import decode
from regress.options import OPTIONS, SECTIONS, Options

_OPENING = """\
Usage: regress [OPTIONS] [FORMULA] [FILE]...

  regress < data.txt                        fit the last column to the others
  regress 'mpg ~ wt + origin' -s cars.csv   choose a model, and read a summary
  regress -p 2 --at 0:3:0.5 ball.txt        fit a parabola, and evaluate it

Exact least squares. Prints each predictor's coefficient, then the intercept.
A TERM is a column's name or number, a range (2-5) or an expression (log(dose))."""


def _help() -> str:
    lines, usage = [_OPENING], ""
    for name, option in OPTIONS.items():
        lines += [f"{SECTIONS[name]}:"] if name in SECTIONS else []
        usage += option.usage + " " * 2 * (not option.help)
        if option.help:
            lines.append(f"  {usage:32}{option.help}")
            usage = ""
    return "\n".join([*lines, f"  {usage}-h, --help  --version\n"])


def _parse(arguments: list[str]) -> dict[str, Any]:
    if not any(each.startswith("-") for each in arguments):  # there is nothing to parse, and click is half of start-up
        return {"files": arguments}
    import click

    parameters: list[click.Parameter] = [click.Argument(["files"], nargs=-1)]
    parameters += [
        click.Option(each.flags, is_flag=not each.convert or None, multiple=bool(each.convert))
        for each in OPTIONS.values()
    ]
    parameters += [click.Option(flags, is_flag=True) for flags in (["-h", "--help"], ["--version"])]
    try:
        # Not command.main, which has ideas of its own about closed pipes and Ctrl-C.
        return (
            click.Command("regress", params=parameters, add_help_option=False).make_context("regress", arguments).params
        )
    except click.UsageError as error:
        raise UsageError(error.format_message()) from None


def _once(name: str, value: Any) -> Any:
    """The one value of an option that does not repeat."""
    option = OPTIONS[name]
    if option.repeats or not option.convert:
        return value
    if len(value) > 1 and name not in ("digits", "output_delimiter", "title", "level", "jobs"):
        raise UsageError(f"{option.flags[-1]} takes one value, but is given {len(value)} times")
    return value[-1] if value else None


def _text(value: Any) -> Any:
    """Arguments are UTF-8 like the input, whatever the locale."""
    if isinstance(value, tuple):
        return [*map(_text, value)]
    return decode(os.fsencode(value)) if isinstance(value, str) else value


def _command(arguments: list[str]) -> None:
    values = _parse(list(arguments))
    if values.get("help") or values.get("version"):
        return write([_help() if values.get("help") else f"regress {__version__}\n"])
    files = list(values["files"])
    values = {name: _once(name, value) for name, value in values.items() if name in OPTIONS}
    formula = (
        _text(files.pop(0)) if files and re.search(r"\S\s*~\s*\S", files[0]) and not os.path.exists(files[0]) else None
    )
    options = Options(
        formula, {name: value if name in ("predict", "plot") else _text(value) for name, value in values.items()}
    )
    if [*(files or "-"), options.predict].count("-") > 1:
        raise UsageError("standard input can be read only once; name a file")
    for flag, first, second in zip(arguments, arguments[1:], arguments[2:]):
        if (
            flag in ("-x", "-g", "--group-by", "--absorb")
            and second in files
            and re.fullmatch(r"\w+", second)
            and not os.path.exists(second)
        ):
            raise UsageError(f"there is no file {second}; if it is a column, write {flag} {first},{second}")
    return run(files or ["-"], options)


def _failed(arguments: list[str], message: str, status: int) -> int:
    if "--sums" in arguments and not ("--sums" in message and "cannot be combined" in message):
        from regress.sums.store import failure

        with contextlib.suppress(RegressError, OSError):
            write([failure(message)])
    return complain(message, status)


def execute(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        _command(arguments)
    except RegressError as error:
        return _failed(arguments, str(error), 2 if isinstance(error, UsageError) else 1)
    except BrokenPipeError:
        if hasattr(signal, "SIGPIPE"):
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            signal.raise_signal(signal.SIGPIPE)
        return 1
    except MemoryError:
        return _failed(arguments, "out of memory", 1)
    except (OSError, ImportError) as error:  # a worker that died, or a library that a limit kept from loading
        cause = (str(error.__cause__ or error).strip().splitlines() or [""])[-1]
        return _failed(
            arguments,
            cause if isinstance(error, ChildProcessError) else f"cannot go on: {cause}; check ulimit -v and -n",
            1,
        )
    return 0
