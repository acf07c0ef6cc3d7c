"""Every option, once: the command makes its flags and help from these, and the library its keywords."""

import os
import re
from collections.abc import Callable
from fractions import Fraction
from typing import Any, NamedTuple

from regress.core import limits
from regress.core.errors import UsageError, quoted
from regress.reader.layout import Hints
from regress.solver.solution import Accuracy
from regress.statistics.linear_fit import OF_EACH_TERM, OF_THE_FIT
from regress.terms.choose import Request

SECTIONS = {"delimiter": "Input", "y": "Model", "names": "Output"}  # each starts at that option


class Option(NamedTuple):
    usage: str  # as the help shows it, with the value's name if it takes one
    help: str  # empty where the next option's is for both
    convert: Callable[[str], Any] | None
    repeats: bool

    @property
    def flags(self) -> list[str]:
        return [word for word in self.usage.replace(",", "").split() if word.startswith("-")]


def _option(usage: str, explanation: str, convert: Callable[[str], Any] | None = None, *, repeats: bool = False) -> Any:
    return Option(usage, explanation, convert, repeats)


def _separator(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(text) != 1 or text in '"\r\n.#+-0123456789':
        raise ValueError("cannot separate cells; give one character, or tab, or space")
    return text


def _one_of(*choices: str) -> Callable[[str], str]:
    def convert(text: str) -> str:
        if text not in choices:
            raise ValueError(f"is not {' or '.join(map(quoted, choices))}")
        return text

    return convert


def _up_to(most: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (re.fullmatch("[0-9]{1,18}", text) and 1 <= int(text) <= most):
            raise ValueError(f"is not a whole number from 1 to {most:,}")
        return int(text)

    return convert


def _lines(text: str) -> tuple[int, int | None]:
    match = re.fullmatch("([1-9][0-9]{0,17})?:([1-9][0-9]{0,17})?", text)
    if not match or (match[2] and int(match[1] or 1) > int(match[2])):
        raise ValueError("is not a range of lines such as 3:80, 3: or :80")
    return int(match[1] or 1), int(match[2]) if match[2] else None


def _statistics(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if not set(names) <= {*OF_THE_FIT, *OF_EACH_TERM}:
        raise ValueError(f"is not among {', '.join(OF_THE_FIT + OF_EACH_TERM)}")
    return names


def _level(text: str) -> Fraction:
    if not (re.fullmatch(r"[0-9]*\.?[0-9]+(e-[0-9]+)?", text) and 1e-9 <= float(text) < 1):
        raise ValueError("is not between 0 and 1, as 0.95 is")
    return Fraction(repr(float(text)))


def _picture(text: str) -> str:
    if not text.lower().endswith((".png", ".svg", ".pdf")):
        raise ValueError("does not end in .png, .svg or .pdf")
    return text


def _file(text: str) -> str:
    if not text:
        raise ValueError("is no file name")
    return text


class Options:
    """A flag that is not given is False, an option that repeats is (), and any other is None."""

    delimiter: str | None = _option("-d, --delimiter CHAR", "the separator: a character, tab or space", _separator)
    header: bool = _option("-H, --header", "")
    no_header: bool = _option("--no-header", "the first row is names, or is data")
    decimal: str | None = _option("--decimal .|,", "the decimal mark", _one_of(".", ","))
    na: tuple[str, ...] = _option("--na TEXT", "", str, repeats=True)
    not_na: tuple[str, ...] = _option("--not-na TEXT", "this is a missing value, or is none", str, repeats=True)
    lines: tuple[int, int | None] | None = _option("--lines FIRST:LAST", "read only these lines of each file", _lines)
    where: tuple[str, ...] = _option(
        "--where TEST", "use the rows that pass: \"x > 0 and k == 'a'\"", str, repeats=True
    )
    strict: bool = _option("--strict", "refuse to leave out any row, column or group")
    jobs: int | None = _option("-j, --jobs N", "use at most N cores", _up_to(10**6))

    y: str | None = _option("-y TERM", "the response [the last column]", str)
    x: tuple[str, ...] = _option("-x TERMS", "the predictors [the other numeric columns]", str, repeats=True)
    poly: int | None = _option("-p, --poly N", "each predictor's powers, N down to 1", _up_to(limits.DEGREE))
    no_intercept: bool = _option("--no-intercept", "fit through the origin")
    weights: str | None = _option("-w, --weights TERM", "relative weights, as 1/variance", str)
    sigma: str | None = _option("--sigma TERM", "error bars: known standard deviations", str)
    group_by: tuple[str, ...] = _option("-g, --group-by COLUMNS", "a fit for each group", str, repeats=True)
    absorb: tuple[str, ...] = _option("--absorb COLUMNS", "fixed effects", str, repeats=True)
    robust: bool = _option("--robust", "")
    cluster: str | None = _option("--cluster COLUMN", "robust errors, or clustered ones", str)

    names: bool = _option("--names", "a line of names above the numbers")
    stats: tuple[str, ...] = _option(
        "--stats LIST", "add any of n,r2,sigma,aic,se,p,vif,cov ...", _statistics, repeats=True
    )
    summary: bool = _option("-s, --summary", "")
    json: bool = _option("--json", "a report for people, or for programs")
    anova: bool = _option("--anova", "the analysis of variance")
    at: tuple[str, ...] = _option("--at POINT", "the fit at 1,2 or a=1,b=2 or FIRST:LAST:STEP", str, repeats=True)
    solve: tuple[str, ...] = _option("--solve Y", "the x at which the fit is Y", str, repeats=True)
    predict: Any = _option("--predict FILE", "another table's rows, with fitted values", _file)
    residuals: bool = _option("--residuals", "")
    influence: bool = _option("--influence", "the rows, with residuals or leverage too")
    window: int | str | None = _option(
        "--window N|all",
        "each row, with the fit to the last N",
        lambda text: text if text == "all" else _up_to(10**12)(text),
    )
    interval: str | None = _option("--interval KIND", "", _one_of("confidence", "prediction"))
    level: Fraction | None = _option("--level P", "add confidence or prediction bounds [0.95]", _level)
    plot: str | None = _option("--plot FILE", "", _picture)
    title: str | None = _option("--title TEXT", "also draw the fit, as .png, .svg or .pdf", str)
    sums: bool = _option("--sums", "")
    merge: bool = _option("--merge", "print exact sums, or read them for a table")
    columns: bool = _option("--columns", "how the table was read, in place of a fit")
    digits: int | None = _option("--digits N", "significant digits [the nearest double]", _up_to(100))
    output_delimiter: str | None = _option(
        "-D, --output-delimiter CHAR", "the separator to print, with decimal points", _separator
    )
    quiet: bool = _option("-q, --quiet", "")

    def __init__(self, formula: str | None, values: dict[str, Any], *, keeps_all: bool = False) -> None:
        """A value is what would be typed, a list of such for an option that repeats, or True.

        With `keeps_all`, any statistic or prediction may be asked of the fit afterwards.
        """
        self.formula = formula
        given = {"a formula"} if formula else set()
        for name, option in OPTIONS.items():
            setattr(self, name, value := _converted(option, values.get(name)))
            if not (value is None or value is False or (isinstance(value, tuple) and not value)):
                given.add(option.flags[-1])
        self.stats = tuple(name for names in self.stats for name in names)
        self.confidence = self.level or Fraction(95, 100)
        self.predicts = bool(self.at or self.solve or self.residuals or self.influence) or self.predict is not None
        keeps_all = keeps_all and not (self.predicts or self.window or self.sums or self.columns)
        self.needs_likelihood = bool(self.weights or self.sigma) and (
            keeps_all or not {"aic", "bic"}.isdisjoint(self.stats)
        )
        self.rereads = (
            self.residuals or self.influence or self.robust or self.needs_likelihood or bool(self.cluster or self.plot)
        )
        self.need = Accuracy.COEFFICIENTS
        if self.predicts or self.anova or "cov" in self.stats or keeps_all:
            self.need = Accuracy.COMBINATIONS
        elif self.summary or self.json or not {"n", "df"}.issuperset(self.stats):
            self.need = Accuracy.STATISTICS
        _check(
            given
            | ({"--json"} if keeps_all and given.isdisjoint(_REPORTS) and given & {"--level", "--anova"} else set())
        )

    def request(self) -> Request:
        roles = self.weights, self.sigma, self.group_by, self.absorb, self.cluster
        return Request(
            self.y, self.x, self.poly or 1, not self.no_intercept, *roles, self.where, self.formula, self.strict
        )

    def hints(self) -> Hints:
        header = True if self.header else False if self.no_header else None
        return Hints(self.delimiter, header, self.decimal, self.na, self.not_na, self.lines or (1, None))


OPTIONS = {name: each for name, each in vars(Options).items() if isinstance(each, Option)}

_REPORTS = (
    "--summary",
    "--json",
    "--at",
    "--solve",
    "--predict",
    "--residuals",
    "--influence",
    "--window",
    "--sums",
    "--columns",
)
_NO_FIT = ("--sums", "--columns")
_READING = ("--delimiter", "--header", "--no-header", "--decimal", "--na", "--not-na")
_MODEL = (
    "a formula",
    "-y",
    "-x",
    "--poly",
    "--no-intercept",
    "--weights",
    "--sigma",
    "--group-by",
    "--absorb",
    "--where",
)
_CLASSICAL = ("--sigma", "--anova", "--influence", "--window", "--sums", "--merge")
_EXCLUDES = {
    **{report: _REPORTS[:i] for i, report in enumerate(_REPORTS)},
    "a formula": ("-y", "-x", "--no-intercept", "--absorb"),
    "--no-header": ("--header",),
    "--sigma": ("--weights",),
    "--absorb": ("--no-intercept", "--solve", "--window"),
    "--robust": _CLASSICAL,
    "--cluster": (*_CLASSICAL, "--robust"),
    "--anova": _REPORTS[2:],
    "--stats": (*_REPORTS[2:7], *_NO_FIT),
    "--names": ("--summary", "--json", *_NO_FIT),
    "--output-delimiter": ("--summary", "--json", *_NO_FIT),
    "--digits": _NO_FIT,
    "--plot": _NO_FIT,
    "--window": (*_REPORTS[:7], "--interval"),
    "--merge": (*_MODEL, "--lines", "--residuals", "--influence", "--window", "--plot", "--columns"),
}
_NEEDS = {
    "--interval": ("--at", "--solve", "--predict", "--residuals", "--influence", "--plot"),
    "--level": ("--interval", "--summary", "--json"),
    "--title": ("--plot",),
}


def _converted(option: Option, value: Any) -> Any:
    if not option.convert:
        return bool(value)
    if value is None or (option.convert is _file and not isinstance(value, str | os.PathLike)):  # a table itself
        return () if option.repeats else value
    found = []
    for text in value if option.repeats else [value]:
        try:
            found.append(option.convert(os.fspath(text)))
        except ValueError as error:
            raise UsageError(f"{option.flags[-1]}: {quoted(os.fspath(text))} {error}") from None
    return tuple(found) if option.repeats else found[0]


def _check(given: set[str]) -> None:
    excludes = dict(_EXCLUDES)
    excludes["--merge"] += () if "--predict" in given else _READING  # which are then for that table
    excludes["--anova"] += () if given & {"--summary", "--json"} else ("--stats",)
    for option, others in excludes.items():
        if option in given and (clash := given.intersection(others)):
            raise UsageError(f"{option} cannot be combined with {min(clash)}")
    for option, others in _NEEDS.items():
        if option in given and given.isdisjoint(others):
            raise UsageError(f"{option} needs {'one of ' * (len(others) > 1)}{', '.join(others)}")
