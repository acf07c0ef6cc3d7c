"""Every option, once: the command makes its flags and help from these, and the library its keywords."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from regress.core import limits
from regress.core.schema import Schema
from regress.options import converters
from regress.options.clashes import FORMULA, SANDWICH, refuse_clashes
from regress.options.converters import one_of, up_to
from regress.options.option import Option, flag, repeated, single
from regress.reader.layout import Hints
from regress.statistics import Interval
from regress.terms.choose import Request
from regress.terms.several import Chosen, choose_all, may_be_several

SECTIONS = {"delimiter": "Input", "y": "Model", "names": "Output"}  # each starts at that option


class Options:
    """Of one run. A flag that is not given is False, an option that repeats is (), and any other is None."""

    delimiter = single("-d, --delimiter CHAR", "the separator: a character, tab or space", converters.separator)
    header = flag("-H, --header")
    no_header = flag("--no-header", "the first row is names, or is data")
    decimal = single("--decimal .|,", "the decimal mark", one_of(".", ","))
    na = repeated("--na TEXT", "", str)
    not_na = repeated("--not-na TEXT", "this is a missing value, or is none", str)
    lines = single("--lines FIRST:LAST", "read only these lines of each file", converters.line_range)
    where = repeated("--where TEST", "use the rows that pass: \"x > 0 and k == 'a'\"", str)
    strict = flag("--strict", "refuse to leave out any row, column or group")
    jobs = single("-j, --jobs N", "use at most N cores", up_to(10**6), last_counts=True)

    y = repeated("-y TERMS", "the response, or several [the last column]", str)
    x = repeated("-x TERMS", "the predictors [the other numeric columns]", str)
    poly = single("-p, --poly N", "each predictor's powers, N down to 1", up_to(limits.DEGREE))
    no_intercept = flag("--no-intercept", "fit through the origin")
    weights = single("-w, --weights TERM", "relative weights, as 1/variance", str)
    sigma = single("--sigma TERM", "error bars: known standard deviations", str)
    group_by = repeated("-g, --group-by COLUMNS", "a fit for each group", str)
    absorb = repeated("--absorb COLUMNS", "fixed effects", str)
    robust = flag("--robust")
    cluster = repeated("--cluster COLUMNS", "robust errors, or clustered one way or two", str)
    hac = single("--hac LAGS", "Newey and West's errors, for rows in time order", converters.lags)

    names = flag("--names", "a line of names above the numbers")
    stats = repeated("--stats LIST", "add any of n,r2,sigma,aic,se,p,vif,cov ...", converters.statistics)
    summary = flag("-s, --summary")
    json = flag("--json", "a report for people, or for programs")
    anova = flag("--anova", "the analysis of variance")
    test = repeated("--test HYPOTHESIS", "test a term, or 'a = 2*b', or . for each term", str)
    at = repeated("--at POINT", "the fit at 1,2 or a=1,b=2 or FIRST:LAST:STEP", str)
    solve: Option[tuple[Any, ...]] = repeated("--solve Y|FILE", "the x at which the fit is Y, or each row's", str)
    predict: Option[object] = single("--predict FILE", "another table's rows, with fitted values", converters.file)
    residuals = flag("--residuals")
    influence = flag("--influence", "the rows, with residuals or leverage too")
    own_units = flag("--own-units", "for log(y) and the like, values of y itself")
    window = single("--window N|all", "each row, with the fit to the last N", converters.window)
    interval = single("--interval KIND", "", one_of("confidence", "prediction"))
    level = single("--level P", "add confidence or prediction bounds [0.95]", converters.level, last_counts=True)
    plot = single("--plot FILE", "", converters.picture)
    title = single("--title TEXT", "also draw the fit, as .png, .svg or .pdf", str, last_counts=True)
    xlabel = single("--xlabel TEXT", "", str, last_counts=True)
    ylabel = single("--ylabel TEXT", "label its axes", str, last_counts=True)
    sums = flag("--sums")
    merge = flag("--merge", "print exact sums, or read them for a table")
    columns = flag("--columns", "how the table was read, in place of a fit")
    digits = single("--digits N", "significant digits [the nearest double]", up_to(100), last_counts=True)
    output_delimiter = single(
        "-D, --output-delimiter CHAR",
        "the separator to print, with decimal points",
        converters.separator,
        last_counts=True,
    )
    quiet = flag("-q, --quiet")

    def __init__(self, formulas: Sequence[str], typed: Mapping[str, Sequence[object]], cores: int = 1) -> None:
        """`typed` has, by an option's name, its text each time that it was given, or True. `cores` may be used."""
        self.formulas = tuple(formulas)
        for name, option in OPTIONS.items():
            setattr(self, name, option.value(typed.get(name, ())))
        given = {OPTIONS[name].flags[-1] for name, values in typed.items() if values}
        self.given = frozenset(given | {FORMULA} if formulas else given)
        refuse_clashes(self.given)
        self.cores = min(cores, self.jobs or cores)

    @property
    def statistics(self) -> list[str]:
        """Those of every --stats, in order."""
        return [name for names in self.stats for name in names]

    @property
    def confidence(self) -> Fraction:
        return self.level or Fraction(95, 100)

    @property
    def has_sandwich(self) -> bool:
        return bool(self.given & SANDWICH)

    def wanted_interval(self) -> Interval | None:
        return Interval(self.interval == "prediction", self.confidence) if self.interval else None

    @property
    def may_have_several_models(self) -> bool:
        return may_be_several(self.formulas, self.y)

    def models(self, schema: Schema) -> list[Chosen]:
        """Those that they ask for, of a table with these columns. Usually there is one."""
        shared = Request(
            predictors=self.x,
            poly=self.poly or 1,
            intercept=not self.no_intercept,
            weights=self.weights,
            sigma=self.sigma,
            keys=self.group_by,
            absorbed=self.absorb,
            cluster=",".join(self.cluster) or None,
            where=self.where,
            strict=self.strict,
        )
        return choose_all(shared, self.formulas, self.y, schema)

    def hints(self) -> Hints:
        """What they say of the input."""
        has_header = self.header if self.header or self.no_header else None
        return Hints(self.delimiter, has_header, self.decimal, self.na, self.not_na, self.lines or (1, None))


OPTIONS: dict[str, Option[object]] = {name: each for name, each in vars(Options).items() if isinstance(each, Option)}
