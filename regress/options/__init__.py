"""Every option, once: the command makes its flags, help and man page from these, and the library its keywords."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from typing import Any

from regress.core import limits
from regress.core.schema import Schema
from regress.options import converters
from regress.options.clashes import FORMULA, SANDWICH, refuse_clashes
from regress.options.converters import up_to
from regress.options.option import Option, choice, flag, repeated, single, texts
from regress.reader.layout import Hints
from regress.statistics import Interval
from regress.statistics.catalogue import STATISTICS
from regress.terms.choose import Request
from regress.terms.several import Chosen, choose_all, may_be_several


class Options:
    """Of one run. A flag that is not given is False, an option that repeats is (), and any other is None."""

    delimiter = single(
        "-d, --delimiter CHAR",
        "the separator: a character, tab or space",
        "Split the lines at this character, at tabs with `tab`, or at runs of blanks with `space`. Without it, the "
        "separator is found from the opening lines.",
        converters.separator,
    )
    header = flag("-H, --header", "", "Take the first row for the columns' names, even if they are numbers.")
    no_header = flag("--no-header", "the first row is names, or is data", "Take the first row for data.")
    decimal = choice(
        "--decimal .|,",
        "the decimal mark",
        "Read numbers with this decimal mark. It is needed only where the cells leave a doubt, as `1,234` does.",
        (".", ","),
    )
    na = texts("--na TEXT", "", "Count this text as a missing value. A row that lacks a value in use is left out.")
    not_na = texts(
        "--not-na TEXT",
        "this is a missing value, or is none",
        "Count this text as a value. It may be a number such as `-999`, a dash for 0, the level `NA`, or a label such "
        "as `Total`.",
    )
    lines = single(
        "--lines FIRST:LAST",
        "read only these lines of each file",
        "Read only these lines of each file. Either end may be left open.",
        converters.line_range,
    )
    where = texts(
        "--where TEST",
        "use the rows that pass: \"x > 0 and k == 'a'\"",
        "Use only the rows that pass this test. It has `< <= > >= == !=`, `and`, `or`, `not` and parentheses, with "
        "texts and dates in quotes.",
    )
    strict = flag(
        "--strict",
        "refuse to leave out any row, column or group",
        "Refuse to leave out any row, column or group. Titles, footers and rows that fail `--where` still pass.",
    )
    jobs = single("-j, --jobs N", "use at most N cores", "Use at most N cores.", up_to(10**6), last_counts=True)

    y = texts(
        "-y TERMS",
        "the response, or several [the last column]",
        "Fit this response, or each of these. The default is the last column that has no other part.",
    )
    x = texts(
        "-x TERMS",
        "the predictors [the other numeric columns]",
        "Fit to these predictors, in this order. The default is each numeric column that has no other part.",
    )
    poly = single(
        "-p, --poly N",
        "each predictor's powers, N down to 1",
        "Replace each numeric predictor by its powers, from N down to 1.",
        up_to(limits.DEGREE),
    )
    no_intercept = flag("--no-intercept", "fit through the origin", "Fit through the origin.")
    weights = single(
        "-w, --weights TERM",
        "relative weights, as 1/variance",
        "Weigh the rows, in proportion to 1/variance. A row of weight 0 is not counted.",
        str,
    )
    sigma = single(
        "--sigma TERM",
        "error bars: known standard deviations",
        "Take this as each response's known standard deviation. The errors then follow from it, and not from the "
        "residuals.",
        str,
    )
    group_by = texts(
        "-g, --group-by COLUMNS",
        "a fit for each group",
        "Fit each group apart. The rows need not be sorted, and each group's line starts with its key.",
    )
    absorb = texts(
        "--absorb COLUMNS",
        "fixed effects",
        "Absorb fixed effects: categories whose coefficients are not printed. `region:year` gives each pair one.",
    )
    robust = flag("--robust", "", "Give errors that allow unequal variances (HC1).")
    cluster = texts(
        "--cluster COLUMNS",
        "robust errors, or clustered one way or two",
        "Cluster the errors by one column or two. The corrections are those of fixest.",
    )
    hac = single(
        "--hac LAGS",
        "Newey-West errors, for rows in time order",
        "Give Newey and West's errors, which allow for correlation up to this many rows apart. The rows must be in "
        "time order.",
        converters.lags,
    )

    names = flag("--names", "a line of names above the numbers", "Print a line of names above the numbers.")
    stats = repeated(
        "--stats LIST",
        "add any of n,r2,sigma,aic,se,p,vif,cov ...",
        "Add these statistics to the coefficients, or to the report.",
        converters.statistics,
        choices=tuple(STATISTICS),
    )
    summary = flag("-s, --summary", "", "Print a report for people. Several models are set side by side.")
    json = flag("--json", "a report for people, or for programs", "Print a line of JSON for each fit.")
    anova = flag("--anova", "the analysis of variance", "Print the analysis of variance, with terms added in order.")
    test = texts(
        "--test HYPOTHESIS",
        "test a term, or 'a = 2*b', or . for each term",
        "Test a hypothesis, with the fit's own errors. It is a term, linear equations in the coefficients such as "
        "`a = 2*b, c = 0`, or `.` for each term.",
    )
    at = texts(
        "--at POINT",
        "the fit at 1,2 or a=1,b=2 or FIRST:LAST:STEP",
        "Print the fit's value at a point. That is `3,100` in the predictors' order, `hp=100,wt=3` by name, or a range "
        "such as `0:3:0.5`.",
    )
    solve: Option[tuple[Any, ...]] = texts(
        "--solve Y|FILE",
        "the x at which the fit is Y, or each row's",
        "Print each x at which a line or polynomial equals Y, or add x to each row of a file of unknowns. `--at` holds "
        "any other columns.",
    )
    predict: Option[object] = single(
        "--predict FILE",
        "another table's rows, with fitted values",
        "Print another table's rows, with fitted values. If it has the response, `--stats` says how well they were "
        "predicted.",
        converters.file,
    )
    residuals = flag("--residuals", "", "Print the input's rows, with fitted values and residuals.")
    influence = flag(
        "--influence",
        "the rows, with residuals or leverage too",
        "Print the input's rows, with leverage, standardised residuals and Cook's distance too.",
    )
    own_units = flag(
        "--own-units",
        "for log(y) and the like, values of y itself",
        "Give fitted values in the column's own units, where the response is its logarithm, root, exponential or "
        "reciprocal.",
    )
    window = single(
        "--window N|all",
        "each row, with the fit to the last N",
        "Print each row as it comes, with the fit to the last N rows used, or to all so far.",
        converters.window,
    )
    interval = choice(
        "--interval KIND",
        "",
        "Add the bounds of a `confidence` or `prediction` interval to points, rows and pictures.",
        ("confidence", "prediction"),
    )
    level = single(
        "--level P",
        "add confidence or prediction bounds [0.95]",
        "Set the level of the intervals. The default is 0.95.",
        converters.level,
        last_counts=True,
    )
    plot = single(
        "--plot FILE", "", "Also draw the fit, as PNG, SVG or PDF. This needs the `plot` extra.", converters.picture
    )
    title = single(
        "--title TEXT", "also draw the fit, as .png, .svg or .pdf", "Give the picture a title.", str, last_counts=True
    )
    xlabel = single("--xlabel TEXT", "", "Label the picture's horizontal axis.", str, last_counts=True)
    ylabel = single("--ylabel TEXT", "label its axes", "Label the picture's vertical axis.", str, last_counts=True)
    sums = flag("--sums", "", "Print the exact sums in place of a fit. They save a model, or one shard's part of it.")
    merge = flag(
        "--merge",
        "print exact sums, or read them for a table",
        "Read sums in place of a table. The result is that of one run over all their rows.",
    )
    columns = flag("--columns", "how the table was read, in place of a fit", "Print how the table was read.")
    digits = single(
        "--digits N",
        "significant digits [the nearest double]",
        "Round to N significant digits, up to 100. The default is the nearest double.",
        up_to(100),
        last_counts=True,
    )
    output_delimiter = single(
        "-D, --output-delimiter CHAR",
        "the separator to print, with decimal points",
        "Print with this separator and with decimal points, whatever the input has.",
        converters.separator,
        last_counts=True,
    )
    quiet = flag("-q, --quiet", "", "Print no notes.")

    def __init__(self, formulas: Sequence[str], typed: Mapping[str, Sequence[object]], cores: int = 1) -> None:
        """`typed` has, by an option's name, its text each time that it was given, or True. `cores` may be used."""
        self.formulas = tuple(formulas)
        self._typed = typed
        for name, option in OPTIONS.items():
            setattr(self, name, option.value(typed.get(name, ())))
        given = {OPTIONS[name].flags[-1] for name, values in typed.items() if values}
        self.given = frozenset(given | {FORMULA} if formulas else given)
        refuse_clashes(self.given)
        self.cores = min(cores, self.jobs or cores)

    def but(self, typed: Mapping[str, Sequence[object]]) -> "Options":
        """The same, with these options as they are typed here."""
        return Options(self.formulas, {**self._typed, **typed}, self.cores)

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


def _section(first: str, last: str) -> list[Option[object]]:
    """The options from one to the other, as `Options` has them."""
    names = list(OPTIONS)
    return [OPTIONS[name] for name in names[names.index(first) : names.index(last) + 1]]


SECTIONS = {"Input": _section("delimiter", "jobs"), "Model": _section("y", "hac"), "Output": _section("names", "quiet")}
