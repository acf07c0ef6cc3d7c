"""A fitted model, for Python programs."""

import json
from typing import Any

from regress.api.new_rows import as_table
from regress.api.values import added_columns, double, warn
from regress.core.batch import Data
from regress.core.errors import NoData, RegressError, UsageError
from regress.core.notes import Notes
from regress.options import Options
from regress.reports.estimates import ReportWithTests, tester_of
from regress.reports.objects import ObjectMaker
from regress.reports.predict import open_other, predictions
from regress.reports.report import DELIMITED, refuse_interval_without_errors
from regress.reports.summary import summary_of
from regress.solver.solution import Accuracy
from regress.statistics import Interval
from regress.statistics.catalogue import STATISTICS, names_of, needs_log_weights, values_of
from regress.statistics.fits import Fits, GroupFit
from regress.statistics.prediction import Wanted
from regress.statistics.review import Review
from regress.writer.objects import json_text
from regress.writer.summary import summary_text

Number = float | None  # None where it is undefined


class KeptFits(ReportWithTests):
    """The library's default report: the fits themselves, of which anything may be asked afterwards."""

    takes = DELIMITED | {"--summary", "--json", "--anova", "--test", "--stats", "--level"}
    accuracy = Accuracy.COMBINATIONS
    needs_all_fits = True

    @property
    def statistics(self) -> list[str]:
        return list(STATISTICS)

    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Fits:
        tester = tester_of(self.options, fits.design, notes)
        for group in Review(fits, notes, prints_coefficients=True, digits=self.options.digits).groups():
            if tester:  # A hypothesis that the rows do not determine is refused now, as by the command.
                tester.results(group)
        return fits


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

    def predict(self, new: object, *, interval: str | None = None, level: float | None = None) -> list[Any]:
        """A fitted value for each row of another table, or with `interval` a tuple of it, lower and upper."""
        options, sums, fit = self._options, self._fits.sums, self._group.fit
        wanted = Wanted(interval=self._interval(interval, level))
        try:
            other = open_other(as_table(new, sums.model), options, sums)
        except NoData:
            return []
        notes = Notes(options.strict)
        added = predictions(other, sums, {(): fit} if fit else {}, (), wanted, options.strict)
        columns = added_columns(added._replace(seeks_codes=self._seeks_codes), notes)
        warn(notes, options)
        return list(zip(*columns.values())) if wanted.interval else columns["fitted"]

    def _interval(self, kind: str | None, level: float | None) -> Interval | None:
        given = Options((), {"interval": [kind] if kind else [], "level": [] if level is None else [str(level)]})
        if not kind:
            if given.level:
                raise UsageError("level needs interval")
            return None
        refuse_interval_without_errors(self._options, self._fits.model)
        return Interval(kind == "prediction", given.level or self._options.confidence)

    def summary(self) -> str:
        """What `--summary` prints."""
        return summary_text(summary_of(self._options, self._fits.model, self._group), self._options.digits)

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
        import html

        return f"<pre>{html.escape(self.summary())}</pre>"


for _name in STATISTICS:
    setattr(Fit, _name, _Statistic(_name))
