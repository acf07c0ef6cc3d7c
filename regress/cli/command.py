"""The command, and the one place where errors become exit statuses."""

import contextlib
import os
import signal
import sys

from regress import __version__
from regress.cli.arguments import COMPLETION, Arguments, asks_for_sums, parse, refuse_slips
from regress.cli.console import complain, write
from regress.cli.run import run
from regress.core.errors import RegressError, UsageError
from regress.options.clashes import Clash

_BAD_DATA, _BAD_USAGE = 1, 2


def execute(words: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if instruction := os.environ.get(COMPLETION):
        from regress.cli.completion import complete

        return complete(instruction)
    words = sys.argv[1:] if words is None else words
    arguments = None
    try:
        arguments = parse(words)
        _obey(arguments)
    except BrokenPipeError:
        return _end_as_cat_does()
    except (RegressError, MemoryError, OSError, ImportError) as error:
        if _owes_failed_sums(error, words, arguments):
            _print_failed_sums(_message(error))
        complain(_message(error))
        return _BAD_USAGE if isinstance(error, UsageError) else _BAD_DATA
    return 0


def _obey(arguments: Arguments) -> None:
    if arguments.wants_help:
        from regress.cli.help import help_text

        write([help_text()])
    elif arguments.wants_version:
        write([f"regress {__version__}\n"])
    else:
        refuse_slips(arguments)
        run(arguments)


def _end_as_cat_does() -> int:
    """Silently, and by the signal where there is one."""
    if hasattr(signal, "SIGPIPE"):
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        signal.raise_signal(signal.SIGPIPE)
    return _BAD_DATA


def _message(error: Exception) -> str:
    """One line. A fault of the system is told in its own words, as its cause is not known here."""
    if isinstance(error, RegressError | ChildProcessError):
        return str(error)
    if isinstance(error, MemoryError):
        return "out of memory"
    if isinstance(error, ModuleNotFoundError):
        return f"cannot go on, as {error.name} is not installed"
    last_line = str(error.__cause__ or error).strip().rpartition("\n")[2]  # NumPy wraps its cause in a page of advice
    return f"cannot go on: {last_line}"


def _owes_failed_sums(error: Exception, words: list[str], arguments: Arguments | None) -> bool:
    """A pipeline loses a shard's exit status, so a run that was to print sums prints a line that --merge refuses."""
    if isinstance(error, Clash) and "--sums" in error.pair:
        return False
    if arguments:
        return bool(arguments.typed.get("sums"))
    return isinstance(error, UsageError) and asks_for_sums(words)


def _print_failed_sums(message: str) -> None:
    from regress.sums.store import failure

    with contextlib.suppress(RegressError, OSError):
        write([failure(message)])
