"""The command's options and help, and the one place where errors become exit statuses."""

import os
import signal
import sys
from fractions import Fraction
from typing import Any

import click

from regress import __version__
from regress.cli.console import complain, write
from regress.cli.options import Options
from regress.cli.run import run
from regress.core import limits
from regress.core.errors import RegressError, UsageError, quoted
from regress.reader.records import decode
from regress.solver import Impossible
from regress.statistics.inference import STATISTICS

_OPENING = """\
Usage: regress [OPTIONS] [FILE]...

  regress < data.txt                    fit the last column to the others
  regress -y mpg -x wt,hp -s cars.csv   choose columns, and read a summary
  regress -p 2 --at 0:3:0.5 ball.txt    fit a parabola, and evaluate it

Exact least squares. Prints each predictor's coefficient, then the intercept.
A TERM is a column's name or number, a range (2-5) or an expression (log(dose)).
"""


def _text(text: str) -> str:
    """Arguments are UTF-8 like the input, whatever the locale."""
    return decode(os.fsencode(text))


def _separator(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, _text(text))
    if len(text) != 1 or text in '"\r\n.#+-0123456789':
        raise ValueError(f"{quoted(text)} cannot separate cells; give one character, or tab, or space")
    return text


def _statistics(text: str) -> tuple[str, ...]:
    names = tuple(name.strip().lower() for name in text.split(","))
    if unknown := [name for name in names if name not in (*STATISTICS, "se")]:
        raise ValueError(f"no statistic {quoted(unknown[0])}; there are {', '.join(STATISTICS)} and se")
    return names


def _level(text: str) -> Fraction:
    if not 1e-9 <= float(text) < 1:
        raise ValueError(f"{quoted(text)} is not between 0 and 1, as 0.95 is")
    return Fraction(repr(float(text)))


def _option(names: str, explanation: str, kind: Any = None, *, multiple: bool = False) -> click.Option:
    """`names` is as the help shows it, with the value's name if it takes one."""
    flags = [word for word in names.replace(",", "").split() if word.startswith("-")]
    if kind is None:
        return click.Option(flags, is_flag=True, help=explanation)
    return click.Option(flags, type=kind, metavar=names.split()[-1], multiple=multiple, help=explanation)


_GROUPS = {
    "Input": [
        _option("-d, --delimiter CHAR", "the separator: a character, tab or space", _separator),
        _option("-H, --header", "the first row names the columns"),
        _option("--no-header", "the first row is data"),
        _option("--decimal .|,", "the decimal mark", click.Choice([".", ","])),
        _option("--na TEXT", "another mark of a missing value", _text, multiple=True),
        _option("--strict", "refuse to leave out any row, column or group"),
        _option("--merge", "read the output of --sums, not a table"),
        _option("-j, --jobs N", "use at most N cores", click.IntRange(1)),
    ],
    "Model": [
        _option("-y TERM", "the response [the last column]", _text),
        _option("-x TERMS", "the predictors [the other numeric columns]", _text, multiple=True),
        _option("-p, --poly N", "each predictor's powers, N down to 1", click.IntRange(1, limits.DEGREE)),
        _option("--no-intercept", "fit through the origin"),
        _option("-w, --weights TERM", "relative weights, as 1/variance", _text),
        _option("--sigma TERM", "error bars: known standard deviations", _text),
        _option("-g, --group-by COLUMNS", "a fit for each group", _text, multiple=True),
    ],
    "Output": [
        _option("--names", "a line of names above the numbers"),
        _option("--stats LIST", f"add any of {','.join(STATISTICS)},se", _statistics, multiple=True),
        _option("-s, --summary", "a report for people"),
        _option("--json", "the same report for programs"),
        _option("--at POINT", "the fit's value at 1,2,3 or FIRST:LAST:STEP", _text, multiple=True),
        _option("--predict FILE", "another table's rows, with fitted values", str),
        _option("--residuals", "the input's rows, with fitted and residual"),
        _option(
            "--interval KIND",
            "add confidence or prediction bounds to those",
            click.Choice(["confidence", "prediction"]),
        ),
        _option("--level P", "the level of intervals [0.95]", _level),
        _option("--plot FILE", "also draw the fit, as .png, .svg or .pdf", str),
        _option("--sums", "exact sums, for --merge, in place of a fit"),
        _option("--digits N", "significant digits [the nearest double]", click.IntRange(1, 100)),
        _option("-D, --output-delimiter CHAR", "the separator to print, with decimal points", _separator),
        _option("-q, --quiet", "no notes"),
        _option("--version", "print the version"),
        _option("-h, --help", "print this"),
    ],
}


def _help() -> str:
    lines = [_OPENING]
    for title, options in _GROUPS.items():
        lines.append(f"{title}:")
        lines += [f"  {', '.join(each.opts) + ' ' + (each.metavar or ''):29}{each.help}" for each in options]
    return "\n".join(lines) + "\n"


def _command(*, help: bool, version: bool, stats: tuple[tuple[str, ...], ...], **values: Any) -> None:
    if help or version:
        write([_help() if help else f"regress {__version__}\n"])
        return
    options = Options(stats=sum(stats, ()), **values)
    options.check()
    run(options)


def execute(arguments: list[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parameters = [click.Argument(["files"], nargs=-1), *(option for group in _GROUPS.values() for option in group)]
    command = click.Command("regress", params=parameters, callback=_command, add_help_option=False)
    try:
        # Not command.main, which has ideas of its own about closed pipes and Ctrl-C.
        with command.make_context("regress", sys.argv[1:] if arguments is None else arguments) as context:
            command.invoke(context)
    except click.UsageError as error:
        return complain(error.format_message(), 2)
    except RegressError as error:
        return complain(str(error), 2 if isinstance(error, UsageError) else 1)
    except Impossible:
        return complain("these sums are damaged: no rows could give them", 1)
    except BrokenPipeError:
        if hasattr(signal, "SIGPIPE"):
            signal.signal(signal.SIGPIPE, signal.SIG_DFL)
            signal.raise_signal(signal.SIGPIPE)
        return 1
    except ChildProcessError as error:
        return complain(str(error), 1)
    except MemoryError:
        return complain("out of memory", 1)
    return 0
