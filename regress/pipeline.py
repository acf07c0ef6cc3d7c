"""The one road from data to a result: source, model, sums, fit. The command and the library both take it.

Here and elsewhere, an import inside a function keeps what few runs need out of the start-up of all.
"""

import os
from collections.abc import Callable
from typing import Any

from regress.core.batch import Data
from regress.core.errors import NoData, UsageError, counted
from regress.options import Options
from regress.reader.layout import Hints
from regress.reader.source import Source
from regress.reader.table import Table
from regress.result import Result
from regress.statistics.fits import Fits, design_of
from regress.statistics.fitter import Fitter
from regress.sums.add_up import add_up
from regress.terms.choose import choose


def run(
    inputs: list[Any], options: Options, cores: int = 1, watch: Callable[[Data | None], None] = lambda _: None
) -> Result:
    """Each input is a path or an open file, or the only one is a table in memory. `watch` is shown the table."""
    result = Result(options, None if options.merge else open_data(inputs, options, cores))
    watch(result.data)
    if options.columns:
        return result
    if result.data:
        result.model, notes = choose(options.request(), result.data.schema)
        result.notes += notes
        result.dialect = result.data.dialect(result.model.selection())
        _check(result)
        if options.window:
            return _annotated(result, cores)
        result.totals, audit = add_up(result.data, result.model, strict=options.strict, every_group=options.sums)
        result.notes += audit.notes()
    else:
        _merge(result, inputs)
    result.dialect = result.totals.dialect
    if options.sums:
        return result
    _fit(result)
    return _annotated(result, cores) if options.predicts else result


def open_data(inputs: list[Any], options: Options, cores: int = 1, hints: Hints | None = None) -> Data:
    """`hints` is for a table other than the one that the options describe."""
    twice = options.rereads and not hints
    if is_text(inputs[0]):
        sources = [_source(each, twice=twice, live=bool(options.window) and not twice) for each in inputs]
        return Table(sources, hints or options.hints(), 1 if options.window else cores)
    from regress.reader.frame import Frame

    if isinstance(inputs[0], Frame):
        return inputs[0]
    if not hints and options.hints()._replace(missing=(), not_missing=()) != Hints():
        raise UsageError("delimiter, header, decimal and lines are for text, and this table is not text")
    return Frame.of(inputs[0], hints or options.hints(), twice=twice)


def is_text(data: Any) -> bool:
    return isinstance(data, str | os.PathLike) or callable(getattr(data, "read", None))


def _source(where: Any, *, twice: bool = False, live: bool = False) -> Source:
    return Source(os.fspath(where) if isinstance(where, os.PathLike) else where, twice=twice, live=live)


def _merge(result: Result, inputs: list[Any]) -> None:
    from regress.sums.merge import merge

    if not is_text(inputs[0]):
        raise UsageError("stored sums are read from a path or an open file")
    result.totals = merge((source.name, source.chunks(1 << 20)) for source in map(_source, inputs))
    result.model, result.dialect = result.totals.model, result.totals.dialect
    _check(result)
    if dropped := result.totals.dropped.total():
        result.notes.leave_out(f"{counted(dropped, 'row')} had been left out of these sums")


def _check(result: Result) -> None:
    """The mistakes in the options that only the model shows, before the work of reading."""
    options, model = result.options, result.model
    is_weighted, wanted = bool(model.weights or model.sigma), set(options.stats)
    if wanted & {"chi2", "chi2_p"} and not model.sigma:
        raise UsageError("chi2 needs error bars; give them with --sigma")
    if "within_r2" in wanted and not model.absorbed:
        raise UsageError("within_r2 needs absorbed effects; give them with --absorb")
    if wanted & {"aic", "bic"} and is_weighted and (options.merge or options.window):
        raise UsageError(
            "with weights, aic and bic read the rows again, so they cannot be had from --merge or --window"
        )
    if options.predicts or options.interval or options.window:
        from regress import rowwise

        rowwise.check(result)


def _fit(result: Result) -> None:
    options, totals, notes = result.options, result.totals, result.notes
    if not totals.sums.has_rows and not totals.unsummed:
        cause = "no row passes --where" if options.where else "choose the columns with -x and -y" * bool(totals.dropped)
        raise notes.failure("no data to fit", cause * (not options.merge))
    result.design = design_of(totals, notes)
    fitter = Fitter(result.design, totals.rounded, options.need)
    shows_coefficients = not (options.predicts or options.summary or (options.anova and not options.json))
    result.fits = Fits(totals, fitter, notes, options.digits, shows_coefficients=shows_coefficients)
    if result.data and (options.robust or options.cluster):
        from regress.statistics import sandwich

        if alone := sandwich.attach(result.data, totals, result.design, result.fits.kept()):
            notes.append(f"the errors do not count {counted(alone, 'row')} alone in a level of an absorbed column")
    if result.data and options.needs_likelihood:
        from regress.statistics import likelihood

        likelihood.attach(result.data, result.model, result.fits.kept())


def _annotated(result: Result, cores: int) -> Result:
    """For the reports that add columns to rows."""
    from regress import rowwise

    other = result.options.predict
    rowwise.prepare(result, None if other is None else open_other(other, result, cores))
    return result


def open_other(data: Any, result: Result, cores: int = 1) -> Data:
    """A table to predict from. The options for reading apply to it too, but for the range of lines."""
    hints = result.options.hints()._replace(lines=(1, None), like=(result.dialect, result.model.schema))
    try:
        return open_data([data], result.options, cores, hints)
    except NoData:
        raise NoData("the table to predict from has no rows") from None
