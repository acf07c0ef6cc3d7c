"""A fitted model, for Python programs."""

import json
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

from regress.api.figures import figure_of_fits
from regress.api.keywords import as_typed, is_table
from regress.api.new_rows import as_table, as_unknowns
from regress.api.values import Columns, added_columns, columns_of, double, warn
from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.errors import NoData, RegressError, UsageError
from regress.core.notes import Notes
from regress.options import Options
from regress.reader.frame.tables import with_response
from regress.reports.objects import ObjectMaker
from regress.reports.outputs import AddedColumns
from regress.reports.predict import open_other, predictions
from regress.reports.report import refuse_interval_without_errors
from regress.reports.solve import question_of, roots_at, unknowns
from regress.reports.summary import Summary, summary_of
from regress.statistics import Interval
from regress.statistics.catalogue import STATISTICS, names_of, needs_log_weights, values_of
from regress.statistics.fits import Fits, GroupFit
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Wanted
from regress.statistics.wald import TestResult, wald_tests
from regress.terms.targets import names_a_table
from regress.writer import html
from regress.writer.objects import json_text
from regress.writer.summary import summary_text

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Number = float | None  # None where it is undefined
Kind = Literal["confidence", "prediction"]  # of an interval


class Test(NamedTuple):
    """What `Fit.test` returns. The estimate is the left side less the right; a joint test has none, nor an error."""

    name: str
    estimate: Number
    std_error: Number
    df: int
    f: Number
    p: Number


class _Statistic:
    """An attribute that is worked out when it is first asked for."""

    def __init__(self, name: str) -> None:
        self._name = name
        self.__doc__ = STATISTICS[name].meaning

    def __get__(self, instance: "Fit | None", owner: type) -> object:
        if instance is None:
            return self
        return vars(instance).setdefault(self._name, instance._statistic(self._name))


class Fit:
    """What `fit` returns. Each statistic that `--stats` has is an attribute; the lists follow `names`."""

    # These are for editors and type checkers. The attributes themselves are made from the catalogue, below.
    df: int
    r: Number
    r2: Number
    adj_r2: Number
    within_r2: Number
    sigma: Number
    rss: Number
    rmse: Number
    aic: Number
    bic: Number
    f: Number
    f_p: Number
    chi2: Number
    chi2_p: Number
    dw: Number
    se: list[Number]
    t: list[Number]
    p: list[Number]
    vif: list[Number]
    cov: list[Number]

    def __init__(self, options: Options, fits: Fits, group: GroupFit, *, seeks_codes: bool = True) -> None:
        self._seeks_codes = seeks_codes
        self._options = options
        self._fits = fits
        self._group = group
        self.names: list[str] = list(fits.design.names)
        self.coefficients: list[Any] = [*map(double, group.fit.coefficients if group.fit else [None] * len(self.names))]
        self.n: int = group.n
        self.dropped: int = group.dropped

    def __getitem__(self, name: str) -> Any:
        """The coefficient that has this name among `names`."""
        if name not in self.names:
            raise KeyError(f"{name!r} is not among {self.names}")
        return self.coefficients[self.names.index(name)]

    def __contains__(self, name: object) -> bool:
        return name in self.names

    __iter__ = None  # or Python would iterate by asking for the items 0, 1 and so on

    def _statistic(self, name: str) -> Number | list[Number]:
        model, fit = self._fits.model, self._group.fit
        if needs_log_weights([name]) and (model.weights or model.sigma) and self._options.merge:
            raise RegressError(f"with weights, {name} needs the rows, which stored sums do not hold")
        values = [*map(double, values_of([name], fit) if fit else [None] * len(names_of([name], self._fits.design)))]
        return values if STATISTICS[name].subjects else values[0]

    def predict(
        self, new: object, *, interval: Kind | None = None, level: float | None = None, own_units: bool = False
    ) -> list[Any]:
        """A fitted value for each row of another table, or with `interval` a tuple of it, lower and upper."""
        wanted = Wanted(interval=self._interval(interval, level), own_units=own_units)
        columns, notes = self._added(as_table(new, self._fits.model), partial(self._predictions, wanted))
        warn(notes, self._options)
        return _by_row(columns)

    def residuals(self, data: object, y: object = None, *, own_units: bool = False) -> list[Number]:
        """The response less the fitted value, for each row of a table. `y` is the response, if it is apart."""
        table = data if y is None else with_response(data, y)
        wanted = Wanted(residuals=True, own_units=own_units)
        columns, notes = self._added(table, partial(self._predictions, wanted))
        warn(notes, self._options)
        return columns.get("residual", [])

    def solve(
        self,
        y: object,
        *,
        at: object = None,
        interval: Kind | None = None,
        level: float | None = None,
        own_units: bool = False,
    ) -> list[Any]:
        """Each x at which the fit equals y, or with `interval` a tuple of x, lower and upper. A date is ISO text.

        `at` holds any other columns, as in `{"z": 2}`. A list or a table of unknowns gets one x for each.
        """
        model, dialect, fit = self._fits.model, self._fits.sums.dialect, self._group.fit
        if isinstance(y, Iterable) and not (isinstance(y, str) or is_table(y)):
            y = as_unknowns(y, model, own_units=own_units)
        wanted = self._interval(interval, level)
        options = self._options.but(as_typed(solve=y if is_table(y) else [y], at=[] if at is None else [at]))
        [given], held = options.solve, next(iter(options.at), None)
        if not names_a_table(given):
            if not fit:
                return []
            roots = roots_at(fit, given, dialect, at=held, interval=wanted, own_units=own_units)
            return _by_row(columns_of(roots, Notes(options.strict)))

        def with_roots(other: Data) -> AddedColumns:
            question = question_of(model, dialect, held, wanted, other.schema)
            return unknowns(other, self._as_only_fit(), (), question, options.strict)

        columns, notes = self._added(given, with_roots)
        warn(notes, options)
        return _by_row(columns)

    @overload
    def test(self, hypothesis: Literal["."]) -> dict[str, Test]: ...  # type: ignore[overload-overlap]
    @overload
    def test(self, hypothesis: str) -> Test: ...
    def test(self, hypothesis: str) -> Test | dict[str, Test]:
        """A Wald test of a term, or of equations such as `"a = 2*b, c = 0"`. With `"."`, one for each term, by name."""
        if not isinstance(hypothesis, str):
            raise UsageError("a hypothesis is one text; for a joint test, join its parts with commas")
        if not self._group.fit:
            raise RegressError(f"this group has no fit to test: {self._group.failure}")
        tests = [_as_test(result) for result in wald_tests(self._group.fit, hypothesis)]
        return {test.name: test for test in tests} if hypothesis.strip() == "." else tests[0]

    def plot(
        self,
        data: object,
        y: object = None,
        *,
        interval: Kind | None = None,
        level: float | None = None,
        at: object = None,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
    ) -> "Figure":
        """What `--plot` draws, as a matplotlib Figure. `data` is the fitted table, and `y` any response apart."""
        typed = as_typed(interval=interval, level=level, at=at, title=title, xlabel=xlabel, ylabel=ylabel)
        only_this = Fits(self._fits.sums, self._fits.fitter, [self._group])
        return figure_of_fits(only_this, data if y is None else with_response(data, y), self._options.but(typed))

    def _as_only_fit(self) -> dict[Key, LinearFit]:
        """A group's fit serves any row that it is given, whatever that row's key."""
        return {(): self._group.fit} if self._group.fit else {}

    def _predictions(self, wanted: Wanted, other: Data) -> AddedColumns:
        return predictions(other, self._fits.sums, self._as_only_fit(), (), wanted, self._options.strict)

    def _added(self, table: object, report: Callable[[Data], AddedColumns]) -> tuple[Columns, Notes]:
        """The columns that a report adds to another table, of which an empty one gets none."""
        notes = Notes(self._options.strict)
        try:
            other = open_other(table, self._options, self._fits.sums)
        except NoData:
            return {}, notes
        return added_columns(report(other)._replace(seeks_codes=self._seeks_codes), notes), notes

    def _interval(self, kind: str | None, level: float | None) -> Interval | None:
        options = self._options.but(as_typed(interval=kind, level=level))
        if not kind:
            if level is not None:
                raise UsageError("level needs interval")
            return None
        refuse_interval_without_errors(options, self._fits.model)
        return options.wanted_interval()

    def summary(self) -> str:
        """What `--summary` prints."""
        return summary_text(self._summary(), self._options.digits)

    def _summary(self) -> Summary:
        return summary_of(self._options, self._fits.model, self._group)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        maker = ObjectMaker(self._options, self._fits)
        [fields] = maker.objects(self._fits.table([self._group], maker.statistics))
        return dict(json.loads(json_text(fields, self._options.digits)))

    def __repr__(self) -> str:
        terms = ", ".join(f"{name}: {value!r}" for name, value in zip(self.names, self.coefficients))
        return f"<Fit of {self._fits.model.response.name} to {self.n} rows; {terms}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.summary().rstrip("\n"))

    def _repr_html_(self) -> str:
        return html.of_summary(self._summary(), self._options.digits)


for _name in STATISTICS:
    setattr(Fit, _name, _Statistic(_name))


def _by_row(columns: Columns) -> list[Any]:
    """The only column, or else a tuple for each row."""
    lists = list(columns.values())
    return lists[0] if len(lists) == 1 else list(zip(*lists))


def _as_test(result: TestResult) -> Test:
    name, estimate, std_error, df, f, p = result
    return Test(name, double(estimate), double(std_error), int(df or 0), double(f), double(p))
