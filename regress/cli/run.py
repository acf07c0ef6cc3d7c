"""The stages, wired together: input to sums, sums to fits, fits to a report.

Here and elsewhere, an import inside a function keeps what few runs need out of the start-up of all.
"""

import os
from collections.abc import Iterable, Iterator
from functools import partial

from regress.cli import fitting
from regress.cli.console import Progress, complain, hold, write
from regress.cli.context import Context
from regress.cli.options import Options
from regress.core.errors import RegressError, UsageError, counted
from regress.reader.source import Source
from regress.reader.table import Table
from regress.sums.accumulate import Summing, Totals, gather
from regress.terms.choose import choose
from regress.terms.model import Model
from regress.writer import lines


def run(options: Options) -> None:
    if options.plot:
        import importlib.util

        if not importlib.util.find_spec("matplotlib"):
            raise UsageError("--plot needs matplotlib; install regress with its plot extra: pip install '.[plot]'")
    typed = "-" in (options.files or "-") and os.isatty(0)
    if typed and os.isatty(2) and not options.quiet:
        complain("reading rows from the keyboard; end with Ctrl-D, or see regress --help")
    with Progress(not typed and not options.quiet) as progress:
        context = Context(options, progress)
        output = _output(context)
    for note in [] if options.quiet else context.notes:
        complain(note)
    write(output)


def _output(context: Context) -> Iterable[str | bytes]:
    """All that can fail, but for reading the rows again, is over when this returns."""
    options = context.options
    sources = [Source(path, twice=options.residuals or bool(options.plot)) for path in options.files or "-"]
    table = None if options.merge else Table(sources, context.hints)
    totals = _read(context, table) if table else _merge(context, sources)
    if options.sums:
        from regress.sums import store

        return hold(store.write(totals)) if totals else []
    if not totals:
        raise RegressError("no data to fit")
    results: fitting.Results = fitting.results(context, totals)
    if not (options.predicts or options.plot):
        return hold(_fits(context, totals, results))

    from regress.cli import rows

    if options.plot and table:
        results = list(results)
        rows.plot(context, table, totals, results)
    if options.residuals and table:
        return rows.residuals(context, table, totals, results)
    return hold((rows.at if options.at else rows.predict if options.predict else _fits)(context, totals, results))


def _read(context: Context, table: Table) -> Totals | None:
    if not table.layout:
        return None
    model, notes = choose(context.options.request(), table.layout)
    _check(context, model)
    scan = context.scan(table, partial(Summing, model, context.options.strict))
    totals = gather(scan, model)
    context.notes += notes + scan.audit.notes()
    return totals


def _merge(context: Context, sources: list[Source]) -> Totals | None:
    from regress.sums.merge import Merger

    merger = Merger()
    if totals := merger.merge(sources):
        _check(context, totals.model)
        context.notes += merger.notes
        if dropped := totals.dropped.total():
            context.leave_out(f"{counted(dropped, 'row')} had been left out of these sums")
    return totals


def _check(context: Context, model: Model) -> None:
    """The mistakes in the options that only the model shows, before the work of reading."""
    if "chi2" in context.options.stats and not model.sigma:
        raise UsageError("chi2 needs error bars; give them with --sigma")
    if context.options.at:
        from regress.cli.rows import places

        places(context, model)


def _fits(context: Context, totals: Totals, results: fitting.Results) -> Iterator[str]:
    options, model, style = context.options, totals.model, context.style(totals.model.layout, totals.decimal)
    if options.names:
        yield lines.names_line(model, options.stats, style)
    for count, (key, result) in enumerate(results):
        counts = totals.groups[key].n, totals.dropped[key]
        if options.summary:
            from regress.writer.summary import summary

            yield "\n" * (count > 0) + summary(model, key, result, counts, context.level, options.digits)
        elif options.json:
            yield lines.json_line(model, key, result, counts, context.level, options.digits)
        else:
            yield lines.numbers_line(model, key, result, options.stats, style)
