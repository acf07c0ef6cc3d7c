"""The man page, made from the options' own definitions. `make docs` writes it to regress/docs/regress.1."""

import re
from collections.abc import Iterator, Mapping

from regress import __version__
from regress.cli.help import EXAMPLES, TERMS, USAGE
from regress.options import SECTIONS
from regress.statistics.catalogue import STATISTICS

_DESCRIPTION = [
    "`regress` reads a table from the files, or from standard input, in one pass. It fits the last column to the rest "
    "by least squares, and prints a coefficient for each and then the intercept, with the input's separator. The sums "
    "hold no rounding, so each coefficient is the true value, rounded once.",
    "The separator, header, decimal mark and missing values are found from the table itself. Each line is used, left "
    "out with a note, or an error that says what to do. Notes and errors go to standard error.",
    "An argument with a `~` that names no file is a formula, in R's notation. It stands for `-y`, `-x`, "
    "`--no-intercept` and `--absorb`. Several formulas, or several responses, are fitted in the same pass.",
]
_STATUSES = {
    "0": "Success.",
    "1": "Bad data, empty input, or a failed read or write. No result is printed.",
    "2": "Bad usage.",
}
_ENVIRONMENT = {
    "REGRESS_FAST": "`0` turns every accelerator off. The results are the same, but come later.",
    "TMPDIR": "Where a pipe is kept, for reports that read their input twice.",
}
_COMPLETION = {
    "bash": '`eval "$(_REGRESS_COMPLETE=bash_source regress)"`',
    "zsh": '`eval "$(_REGRESS_COMPLETE=zsh_source regress)"`',
    "fish": "`_REGRESS_COMPLETE=fish_source regress | source`",
}
_MANUAL = "The manual, `docs/manual.md` in the folder of the Python package `regress`, has every rule and limit."


def man_page() -> str:
    """In roff, with the man macros."""
    lines = [f'.TH REGRESS 1 "" "regress {__version__}"', ".nh", ".ad l"]
    lines += [".SH NAME", r"regress \- exact least-squares regression", ".SH SYNOPSIS", _roff(f"`{USAGE}`")]
    lines.append(".SH DESCRIPTION")
    for paragraph in _DESCRIPTION:
        lines += [_roff(paragraph), ".PP"]
    lines[-1:] = _section("EXAMPLES", EXAMPLES)
    lines += _options()
    lines += _section("TERMS AND FORMULAS", TERMS)
    lines += _section("STATISTICS", {name: statistic.meaning for name, statistic in STATISTICS.items()})
    lines += _section("EXIT STATUS", _STATUSES)
    lines += _section("ENVIRONMENT", _ENVIRONMENT)
    lines += [".SH COMPLETION", "If your shell does not complete the options, add its line to its start-up file."]
    lines += _entries(_COMPLETION)
    lines += [".SH SEE ALSO", _roff(_MANUAL)]
    return "\n".join(lines) + "\n"


def _options() -> Iterator[str]:
    yield ".SH OPTIONS"
    for title, options in SECTIONS.items():
        yield f".SS {title}"
        for option in options:
            details = f"{option.details} May be repeated." if option.repeats else option.details
            yield from _entries({option.usage: details})
    yield from _entries({"-h, --help": "Print a short list of the options.", "--version": "Print the version."})


def _section(title: str, entries: Mapping[str, str]) -> list[str]:
    return [f".SH {title}", *_entries(entries)]


def _entries(entries: Mapping[str, str]) -> Iterator[str]:
    for head, text in entries.items():
        yield from (".TP", _roff(f"`{head}`"), _roff(text))


def _roff(text: str) -> str:
    """Bold in place of backquotes. Signs are spelt so that what a reader copies from the page works in a shell."""
    for sign, spelling in {"\\": r"\e", "-": r"\-", "'": r"\(aq", "~": r"\(ti", "^": r"\(ha"}.items():
        text = text.replace(sign, spelling)
    return r"\&" + re.sub("`([^`]*)`", r"\\fB\1\\fR", text)


if __name__ == "__main__":
    print(man_page(), end="")
