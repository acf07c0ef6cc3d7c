"""The pipeline's last stage for reports about rows: those of a table, or the points of `--at` and `--solve`."""

from collections.abc import Iterator
from fractions import Fraction
from functools import partial
from typing import Any, NamedTuple

from regress.core.audit import Audit, Key
from regress.core.batch import Data, Input
from regress.core.errors import Origin, RegressError, UsageError, quoted
from regress.result import Result, RowReport
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Asked, Interval, Predicting
from regress.terms.design import Design
from regress.terms.model import column_of
from regress.terms.other_table import other_table
from regress.terms.points import points
from regress.terms.targets import targets


class Answers(NamedTuple):
    """Some lines of `--at` or `--solve`, by column."""

    key: Key
    given: list[Any]  # each a Column or a list of texts
    found: list[Any]


def asked(result: Result) -> Asked:
    options = result.options
    interval = Interval(options.interval == "prediction", options.confidence) if options.interval else None
    return Asked(options.residuals or options.influence, options.influence, interval, options.digits)


def check(result: Result) -> None:
    options, model = result.options, result.model
    if options.window and (model.categories or model.absorbed):
        raise UsageError(
            "--window cannot be combined with categories or absorbed effects; -g gives each group a window"
        )
    if (
        options.interval == "prediction"
        and (model.weights or model.sigma)
        and (options.at or options.solve or not options.predicts)
    ):
        remedies = "use --interval confidence, or --predict with a column of weights"
        raise UsageError(f"a weighted prediction interval needs a row's weight; {remedies}")
    if options.interval and model.absorbed and (options.robust or options.cluster):
        raise UsageError("absorbed effects have no robust errors, so --interval cannot be combined with both")
    for text in options.at:
        points(text, model, result.dialect)
    if options.solve:
        from regress.statistics.inverse import unknown

        if model.absorbed:
            raise UsageError("--solve cannot be combined with absorbed effects")
        unknown(model)
        targets(options.solve, model)


def prepare(result: Result, other: Data | None) -> None:
    options, model, data = result.options, result.model, result.data
    if options.window and data:
        from regress.statistics import window

        result.design, size = Design(model, {}), options.window if isinstance(options.window, int) else None
        if size and size < len(result.design.names):
            raise UsageError(f"a window of {size} cannot determine {len(result.design.names)} coefficients")
        windows = partial(window.Windows, result.design, size, options.stats, options.need, options.digits)
        result.rows = RowReport(
            data, model.selection(options.strict), window.names(result.design, options.stats), windows, "gave NA for"
        )
        return
    if model.response.node.op != "cell" and not options.solve:
        result.notes.append(f"fitted values are of {model.response.name}, not of its column")
    if other:
        result.rows = predictions(result, other, result.fits.kept(), model.keys, asked(result))
    elif data and not (options.at or options.solve):
        predicting = partial(Predicting, result.fits.kept(), model.keys, asked(result), False, None)
        result.rows = RowReport(data, model.selection(), asked(result).names, predicting)


def predictions(
    result: Result, other: Data, fits: dict[Key, LinearFit], keys: tuple[int, ...], wanted: Asked
) -> RowReport:
    model, strict = result.model, result.options.strict
    try:
        table = other_table(model, other.schema, wanted.terms(model), keys, strict)
    except RegressError as error:
        raise RegressError(error.message).within(Origin(getattr(other, "name", ""))) from None
    predicting = partial(Predicting, fits, keys, wanted, strict, table)
    return RowReport(other, table.selection, wanted.names, predicting, "gave NA for")


def answer_names(result: Result) -> list[str]:
    model = result.model
    given = [model.schema.name(column_of(each)) for each in model.variables]
    return (
        [targets(result.options.solve, model)[0].name, *given, *asked(result).names[1:]]
        if result.options.solve
        else given + asked(result).names
    )


def answers(result: Result) -> Iterator[Answers]:
    return _solved(result) if result.options.solve else _at(result)


def _at(result: Result) -> Iterator[Answers]:
    model, wanted = result.model, asked(result)
    places = {text: points(text, model, result.dialect) for text in result.options.at}
    for key, fit, _, _ in result.fits:
        predicting = Predicting({key: fit} if fit else {}, (), wanted, False, None)
        for text in result.options.at:
            for batch in places[text].batches():
                try:
                    found = [values for _, values in predicting.annotate_group(key, batch, Audit())]
                except RegressError as error:
                    raise RegressError(f"--at {text}: {error.message}") from None
                if (
                    fit
                    and not found
                    and (note := f"gave NA at {quoted(text)}, as the fit has not seen such a row") not in result.notes
                ):
                    result.notes.leave_out(note)
                given = [
                    [places[text].texts[each]] if isinstance(each, int) or each.is_time else batch.vectors[each]
                    for each in model.variables
                ]
                yield Answers(key, given, found[0] if found else [[None] * len(batch.lines)] * len(wanted.names))


def _solved(result: Result) -> Iterator[Answers]:
    from regress.core.column import Column
    from regress.statistics import loose
    from regress.statistics.inverse import solutions

    interval, [variable] = asked(result).interval, result.model.variables
    is_time = isinstance(variable, Input) and variable.is_time
    for key, fit, _, _ in result.fits:
        for _, typed, y in targets(result.options.solve, result.model):
            lines = solutions(fit, y, interval) if fit else [[None] * len(asked(result).names)]
            found: list[Any] = [[*map(_time, column)] if is_time else list(column) for column in zip(*lines)]
            found[1:] = found[1:] if is_time else [[each and loose(each) for each in column] for column in found[1:]]
            yield Answers(key, [Column.of([typed.as_integer_ratio()] * len(lines))], found)


def _time(seconds: Fraction | None) -> str | None:
    from datetime import timedelta

    from regress.core.dates import EPOCH

    try:
        return (
            None if seconds is None else (EPOCH + timedelta(seconds=round(seconds))).isoformat().replace("+00:00", "Z")
        )
    except OverflowError:  # before the year 1 or after 9999
        return None
