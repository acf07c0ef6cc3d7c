"""The options as one value, and the rules for combining them."""

from fractions import Fraction
from typing import NamedTuple

from regress.core.errors import UsageError
from regress.terms.choose import Request

_REPORTS = ("--summary", "--json", "--at", "--predict", "--residuals", "--sums")
_READING = ("--delimiter", "--header", "--no-header", "--decimal", "--na")
_MODEL = ("-y", "-x", "--poly", "--no-intercept", "--weights", "--sigma", "--group-by")

_EXCLUDES = {
    **{report: _REPORTS[:i] for i, report in enumerate(_REPORTS)},
    "--no-header": ("--header",),
    "--sigma": ("--weights",),
    "--stats": _REPORTS,
    "--names": ("--summary", "--json", "--sums"),
    "--output-delimiter": ("--summary", "--json", "--sums"),
    "--digits": ("--sums",),
    "--plot": ("--sums",),
    "--merge": (*_MODEL, "--residuals", "--plot"),
}
_NEEDS = {"--interval": ("--at", "--predict", "--residuals"), "--level": ("--interval", "--summary", "--json")}


class Options(NamedTuple):
    files: tuple[str, ...]
    delimiter: str | None
    header: bool
    no_header: bool
    decimal: str | None
    na: tuple[str, ...]
    strict: bool
    merge: bool
    jobs: int | None
    y: str | None
    x: tuple[str, ...]
    poly: int | None
    no_intercept: bool
    weights: str | None
    sigma: str | None
    group_by: tuple[str, ...]
    names: bool
    stats: tuple[str, ...]
    summary: bool
    json: bool
    at: tuple[str, ...]
    predict: str | None
    residuals: bool
    interval: str | None
    level: Fraction | None
    plot: str | None
    sums: bool
    digits: int | None
    output_delimiter: str | None
    quiet: bool

    @property
    def predicts(self) -> bool:
        return bool(self.at or self.predict or self.residuals)

    def request(self) -> Request:
        spread = self.weights, self.sigma
        return Request(self.y, self.x, self.poly or 1, not self.no_intercept, *spread, self.group_by, self.strict)

    def check(self) -> None:
        given = {
            ("-" if len(name) == 1 else "--") + name.replace("_", "-")
            for name, value in self._asdict().items()
            if value not in (None, False, ())
        }
        excludes = _EXCLUDES if self.predict else {**_EXCLUDES, "--merge": _EXCLUDES["--merge"] + _READING}
        for option, others in excludes.items():
            if option in given and (clash := given.intersection(others)):
                raise UsageError(f"{option} cannot be combined with {min(clash)}")
        for option, others in _NEEDS.items():
            if option in given and given.isdisjoint(others):
                raise UsageError(f"{option} needs one of {', '.join(others)}")
        if [*(self.files or "-"), self.predict].count("-") > 1:
            raise UsageError("standard input can be read only once; name a file")
        if self.predict == "":
            raise UsageError("--predict takes a file name")
        if self.plot is not None and not self.plot.lower().endswith((".png", ".svg", ".pdf")):
            raise UsageError("--plot takes a file name that ends in .png, .svg or .pdf")
