"""A fitted model, for Python programs."""

import json
from collections.abc import Iterable, Mapping
from typing import Any, Generic, TypeVar

from regress import pipeline, rowwise
from regress.api.values import collect, double, warn
from regress.core.audit import Key
from regress.core.errors import NoData, RegressError, UsageError
from regress.options import Options
from regress.reader.frame.tables import is_of_a_library, table_of
from regress.result import Result
from regress.statistics.fits import GroupFit
from regress.statistics.linear_fit import OF_EACH_TERM, LinearFit, names_of
from regress.statistics.prediction import Asked, Interval
from regress.terms.model import Model, column_of
from regress.writer.objects import json_line
from regress.writer.summary import summary

T = TypeVar("T")
Number = float | None  # None where it is undefined


class _Statistic(Generic[T]):
    """An attribute that is worked out when it is first asked for."""

    def __init__(self, explanation: str) -> None:
        self.__doc__ = explanation

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: "Fit | None", owner: type) -> T:
        return self if instance is None else vars(instance).setdefault(self._name, instance._statistic(self._name))  # type: ignore[return-value]


class Fit:
    """What `fit` returns. Each statistic that `--stats` has is an attribute; the lists follow `names`."""

    df = _Statistic[int]("The residual degrees of freedom.")
    r = _Statistic[Number]("The correlation, for one predictor; else the root of r2.")
    r2 = _Statistic[Number]("The share of the variation that the fit explains.")
    adj_r2 = _Statistic[Number]("r2, adjusted for the number of terms.")
    within_r2 = _Statistic[Number]("The share that the terms explain, of what the absorbed effects leave.")
    sigma = _Statistic[Number]("The residual standard deviation.")
    rss = _Statistic[Number]("The residual sum of squares.")
    aic = _Statistic[Number]("Akaike's information criterion, as R has it.")
    bic = _Statistic[Number]("The Bayesian information criterion, as R has it.")
    f = _Statistic[Number]("F, for all the terms but the intercept.")
    f_p = _Statistic[Number]("The p-value of F.")
    chi2 = _Statistic[Number]("Chi-squared, where there are error bars.")
    chi2_p = _Statistic[Number]("The chance of a chi-squared so large.")
    se = _Statistic[list[Number]]("The standard errors.")
    t = _Statistic[list[Number]]("Each coefficient over its standard error.")
    p = _Statistic[list[Number]]("The two-sided p-values.")
    vif = _Statistic[list[Number]]("The variance inflation factor of each term but the intercept.")
    cov = _Statistic[list[Number]]("The lower triangle of the coefficients' covariances, row by row.")

    def __init__(self, result: Result, group: GroupFit) -> None:
        self._result = result
        self._group = group
        self.names: list[str] = list(result.design.names)
        self.coefficients: list[Any] = [*map(double, group.fit.coefficients if group.fit else [None] * len(self.names))]
        self.n: int = group.n
        self.dropped: int = group.dropped

    def _statistic(self, name: str) -> Any:
        result, fit = self._result, self._group.fit
        if name in ("aic", "bic") and (result.model.weights or result.model.sigma) and result.options.merge:
            raise RegressError(f"with weights, {name} needs the rows, which stored sums do not hold")
        values = [*map(double, fit.statistic(name))] if fit else [None] * len(names_of(name, result.design))
        return values if name in OF_EACH_TERM else values[0]

    def predict(self, new: Any, *, interval: str | None = None, level: float | None = None) -> list[Any]:
        """A fitted value for each row of another table, or with `interval` a tuple of it, lower and upper."""
        result, model = self._result, self._result.model
        given = Options(None, {"predict": "-", "interval": interval, "level": level and str(level)})
        bounds = Interval(interval == "prediction", given.level or result.options.confidence) if interval else None
        if bounds and model.absorbed and (result.options.robust or result.options.cluster):
            raise UsageError("absorbed effects have no robust errors, so there is no interval")
        try:
            other = pipeline.open_other(_as_table(new, model), result)
        except NoData:
            return []
        fits: dict[Key, LinearFit] = {(): self._group.fit} if self._group.fit else {}
        columns = collect(result, rowwise.predictions(result, other, fits, (), Asked(interval=bounds)))
        warn(result)
        return list(zip(*columns.values())) if bounds else columns["fitted"]

    def summary(self) -> str:
        """What `--summary` prints."""
        return summary(self._result, self._group)

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints."""
        return dict(json.loads(json_line(self._result, self._group)))

    def __repr__(self) -> str:
        terms = ", ".join(f"{name}: {value!r}" for name, value in zip(self.names, self.coefficients))
        return f"<Fit of {self._result.model.response.name} to {self.n} rows; {terms}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.summary().rstrip("\n"))

    def _repr_html_(self) -> str:
        import html

        return f"<pre>{html.escape(self.summary())}</pre>"


def _is_scalar(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def _as_table(new: Any, model: Model) -> Any:
    """A dict of values is one row, as is a row of a pandas frame. A flat sequence is the one column that is needed."""
    if _is_pandas_row(new, model):
        return {name: [new.iloc[place]] for place, name in enumerate(new.index)}
    if isinstance(new, Mapping):
        return {name: [value] for name, value in new.items()} if all(map(_is_scalar, new.values())) else new
    if len(model.variables) != 1 or not _is_flat(new):
        return new
    if is_of_a_library(new):  # The items of an Arrow array are not plain values.
        pieces = table_of({"the column": new}).columns[0].pieces()
        return [(piece[row],) for piece in pieces for row in range(len(piece))]
    return [(value,) for value in new]


def _is_flat(new: Any) -> bool:
    if isinstance(new, list | tuple | range):
        return all(map(_is_scalar, new[:1]))
    if is_of_a_library(new) and hasattr(new, "null_count") and not hasattr(new, "shape"):  # an Arrow array
        return True
    has_fields = getattr(getattr(new, "dtype", None), "names", None)
    return len(getattr(new, "shape", ())) == 1 and not has_fields


def _is_pandas_row(new: Any, model: Model) -> bool:
    """Whether this is a Series whose index names columns, as `frame.iloc[0]` is, rather than a column of values."""
    if not (is_of_a_library(new) and hasattr(new, "iloc") and new.ndim == 1):
        return False
    names = model.schema.names
    if len(model.variables) != 1:
        return bool(names)
    needed = model.schema.name(column_of(model.variables[0]))
    if new.index.dtype.kind in "iu":  # Numbers may label the rows just as well as the columns.
        if tuple(map(str, new.index[: len(names) + 1])) == names:
            remedies = "give a frame for a row, or call to_numpy() for a column"
            raise RegressError(f"this Series may be a row of the table or a column of values; {remedies}")
        return False
    return str(new.name) != needed and any(name in new.index for name in names)
