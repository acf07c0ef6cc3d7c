"""What every report has. There are four kinds, by how far along the pipeline they need it to go."""

from abc import ABC, abstractmethod
from typing import ClassVar

from regress.core.batch import Data, Dialect
from regress.core.errors import NoData, UsageError
from regress.core.notes import Notes
from regress.options import SECTIONS, Options
from regress.options.clashes import refuse_pairs
from regress.reports.outputs import Output
from regress.solver.solution import Accuracy
from regress.statistics import catalogue
from regress.statistics.fits import Fits
from regress.statistics.solve import Needs
from regress.sums.add_up import ModelSums
from regress.terms.model import Model

# The kinds of model that a report may exclude, however they were asked for.
EFFECTS = "absorbed effects"
CATEGORIES = "categories"

# What a report of delimited numbers takes.
DELIMITED = frozenset({"--names", "--digits", "--output-delimiter", "--plot"})

# A report must say which of these it takes. The other two in that section suit every report.
OUTPUT_OPTIONS = frozenset(option.flags[-1] for option in SECTIONS["Output"]) - {"--merge", "--quiet"}


class Report(ABC):  # noqa: B024 - each kind has its own abstract `values`
    """The class says what the report combines with, and `values` gives what a writer needs."""

    flag: ClassVar[str] = ""
    takes: ClassVar[frozenset[str]] = frozenset()  # the output options that it heeds; any other is a usage error
    excludes: ClassVar[frozenset[str]] = frozenset()  # other options, and kinds of model
    is_live: ClassVar[bool] = False  # whether it prints each row as that comes
    reads_rows_again: ClassVar[bool] = False
    seeks_codes: ClassVar[bool] = True  # or else a number such as -999 is always a value

    def __init__(self, options: Options) -> None:
        self.options = options

    @property
    def statistics(self) -> list[str]:
        """Those that may be asked of its fits."""
        return self.options.statistics

    @property
    def compares(self) -> bool:
        """Whether it would set several models side by side."""
        return self.flag == "--summary"

    @property
    def _may_need_log_weights(self) -> bool:
        shows_aic = self.compares and self.options.may_have_several_models
        return shows_aic or catalogue.needs_log_weights(self.statistics)

    @property
    def rereads(self) -> bool:
        """Whether the table is read more than once."""
        options = self.options
        needs_logs = bool(options.weights or options.sigma) and self._may_need_log_weights
        needs_residuals = options.has_sandwich or "dw" in options.statistics
        return self.reads_rows_again or needs_logs or needs_residuals or bool(options.plot)

    def check(self, model: Model, dialect: Dialect) -> None:
        """Refuse the mistakes in the options that only the model shows, before the work of reading."""
        options = self.options
        kinds = {kind for kind, columns in ((EFFECTS, model.absorbed), (CATEGORIES, model.categories)) if columns}
        refuse_pairs(self.flag, self.excludes, kinds)
        if options.hac is not None:
            refuse_pairs("--hac", [EFFECTS], kinds)
        if "dw" in options.statistics:
            refuse_pairs("dw, which reads the rows again,", ["--merge", "--window"], options.given)
        catalogue.refuse_meaningless(options.statistics, model)
        is_weighted = bool(model.weights or model.sigma)
        if is_weighted and catalogue.needs_log_weights(options.statistics) and (options.merge or self.is_live):
            raise UsageError(
                "with weights, aic and bic read the rows again, so they cannot be had from --merge or --window"
            )
        if options.interval:
            refuse_interval_without_errors(options, model)

    def without_rows(self, error: NoData, notes: Notes) -> Output:
        """What it gives for input that has no row at all."""
        raise error


def refuse_interval_without_errors(options: Options, model: Model) -> None:
    if model.absorbed and options.has_sandwich:
        raise UsageError("absorbed effects have no robust errors, so --interval cannot be combined with both")


class TableReport(Report):
    """Of the table's layout."""

    @abstractmethod
    def values(self, data: Data) -> Output: ...


class ModelReport(Report):
    """Of the rows, which it sums and solves for itself as they pass."""

    @abstractmethod
    def values(self, data: Data, model: Model) -> Output: ...


class SumsReport(Report):
    """Of the sums."""

    @abstractmethod
    def values(self, sums: ModelSums) -> Output: ...


class FitReport(Report):
    """Of the fits."""

    accuracy: ClassVar[Accuracy] = Accuracy.COEFFICIENTS  # what the solver must get right, apart from any statistics
    needs_all_fits: ClassVar[bool] = False  # in memory at once, as when rows come in any order

    def needs(self, model: Model) -> Needs:
        options = self.options
        return Needs(
            catalogue.accuracy_for(self.statistics, Accuracy.COMBINATIONS if options.anova else self.accuracy),
            sandwich=options.has_sandwich,
            log_weights=bool(model.weights or model.sigma) and self._may_need_log_weights,
            all_at_once=self.needs_all_fits or bool(options.plot),
            lags=options.hac,
            durbin_watson="dw" in options.statistics,
        )

    @abstractmethod
    def values(self, data: Data | None, fits: Fits, notes: Notes) -> Output:
        """`data` is None for stored sums."""
