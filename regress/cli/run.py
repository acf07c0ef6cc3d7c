"""The stages, wired together: input to sums, sums to fits, fits to a report."""

import os
from collections.abc import Callable, Iterable, Iterator
from fractions import Fraction
from functools import partial

from regress.cli.console import Progress, complain, hold, write
from regress.cli.options import Options
from regress.errors import RegressError, UsageError, counted
from regress.reader.job import Job, T
from regress.reader.layout import Hints, Layout
from regress.reader.ledger import Key
from regress.reader.scan import Scan
from regress.reader.source import Source
from regress.reader.table import Table
from regress.solver.groups import describe, fit_groups
from regress.statistics.inference import Inference
from regress.sums.gather import Gathered, Summing, gather
from regress.terms.choose import Request, choose
from regress.terms.model import Model
from regress.writer import lines
from regress.writer.drift import reproduces
from regress.writer.style import Style

Results = Iterable[tuple[Key, Inference | None]]
_MOST_GROUPS_NAMED = 10


def run(options: Options) -> None:
    typed = "-" in (options.files or "-") and os.isatty(0)
    if options.plot:
        _require_matplotlib()
    if typed and os.isatty(2) and not options.quiet:
        complain("reading rows from the keyboard; end with Ctrl-D, or see regress --help")
    with Progress(not typed and not options.quiet) as progress:
        session = Run(options, progress)
        output = session.output()
    for note in [] if options.quiet else session.notes:
        complain(note)
    write(output)


def _require_matplotlib() -> None:
    import importlib.util

    if not importlib.util.find_spec("matplotlib"):
        raise UsageError("--plot needs matplotlib; install regress with its plot extra: pip install '.[plot]'")


class Run:
    def __init__(self, options: Options, progress: Progress) -> None:
        self.options = options
        self.progress = progress
        self.notes: list[str] = []
        self.level = options.level or Fraction(95, 100)
        header = True if options.header else False if options.no_header else None
        self.hints = Hints(options.delimiter, header, options.decimal, options.na, whole=not options.sums)
        self.table: Table | None = None

    def output(self) -> Iterable[str | bytes]:
        """All that can fail, but for reading the rows again, is over when this returns."""
        options = self.options
        sources = [Source(path, twice=options.residuals or bool(options.plot)) for path in options.files or "-"]
        gathered = self._merge(sources) if options.merge else self._read(sources)
        if options.sums:
            from regress.sums import store

            return hold(store.write(gathered)) if gathered else []
        if not gathered or not any(sums.n for sums in gathered.groups.values()):
            remedy = ["choose the columns with -x and -y"] * bool(gathered and gathered.dropped and not options.merge)
            raise RegressError("; ".join(["no data to fit", *self.notes, *remedy]))
        self.progress.status = lambda: "solving"
        results: Results = self._fit(gathered)
        if options.plot:
            results = list(results)
        output = self._report(gathered, results)
        if options.plot and self.table:
            from regress.cli.rows import plot

            plot(self, self.table, gathered, results)
        return output

    def scan(self, table: Table, job: Callable[[], Job[T]]) -> Scan[T]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        scan = Scan(table, job, min(cores, self.options.jobs or cores))
        of = f" of {table.size / 1e6:,.0f}" if table.size else ""
        self.progress.status = lambda: f"read {scan.bytes_read / 1e6:,.0f}{of} MB"
        return scan

    def style(self, layout: Layout, decimal: str | None) -> Style:
        if self.options.output_delimiter:
            return Style(self.options.output_delimiter, ".", self.options.digits)
        return Style(layout.separator, decimal or ".", self.options.digits)

    def _read(self, sources: list[Source]) -> Gathered | None:
        options = self.options
        self.table = Table(sources, self.hints)
        if not self.table.layout:
            return None
        request = Request(
            options.y, options.x, options.poly or 1, not options.no_intercept, options.weights, options.sigma,
            options.group_by, options.strict,
        )  # fmt: skip
        model, notes = choose(request, self.table.layout)
        self._check(model)
        scan = self.scan(self.table, partial(Summing, model, options.strict))
        gathered = gather(scan, model)
        self.notes += notes + scan.ledger.notes()
        return gathered

    def _merge(self, sources: list[Source]) -> Gathered | None:
        from regress.sums import store

        if gathered := store.read(sources):
            self._check(gathered.model)
            if dropped := gathered.dropped.total():
                self._leave_out(f"{counted(dropped, 'row')} had been left out of these sums")
        return gathered

    def _check(self, model: Model) -> None:
        """The mistakes in the options that only the model shows, before the work of reading."""
        if "chi2" in self.options.stats and not model.sigma:
            raise UsageError("chi2 needs error bars; give them with --sigma")
        if self.options.at:
            from regress.cli.rows import places

            places(self, model)

    def _leave_out(self, note: str) -> None:
        if self.options.strict:
            raise RegressError(f"{note}, which --strict refuses")
        self.notes.append(note)

    def _fit(self, gathered: Gathered) -> Iterator[tuple[Key, Inference | None]]:
        options, model = self.options, gathered.model
        predicts = bool(options.at or options.predict or options.residuals)
        thorough = predicts or options.summary or options.json or not {"n", "df"}.issuperset(options.stats)
        failed, first_failure, once = 0, "", dict[str, str]()
        for key, fit in fit_groups(gathered, thorough=thorough):
            whose = f"{describe(key)}: " if key else ""
            if isinstance(fit, RegressError):
                if not key:
                    remedy = ["choose fewer terms with -x"] * (len(model.predictors) > 1 and not options.merge)
                    raise RegressError("; ".join([fit.message, *remedy, *self.notes]))
                failed, first_failure = failed + 1, first_failure or whose + fit.message
                if failed <= _MOST_GROUPS_NAMED:
                    self._leave_out(whose + fit.message)
                yield key, None
                continue
            result = Inference(fit, known=bool(model.sigma))
            if result.is_constant:
                once.setdefault(
                    "constant", f"{whose}{model.response.name} is constant, so r is 1 by convention and r2 is undefined"
                )
            if not (predicts or options.summary or "drift" in once or reproduces(result, Style(digits=options.digits))):
                once["drift"] = (
                    f"{whose}rounded for printing, these coefficients do not reproduce the fit; "
                    "give more --digits, or shift the predictor toward 0, as in -x '(t-1700000000)'"
                )
            yield key, result
        if failed == len(gathered.groups):
            raise RegressError(f"no group can be fitted; {first_failure}")
        if failed > _MOST_GROUPS_NAMED:
            self.notes.append(f"{counted(failed - _MOST_GROUPS_NAMED, 'more group')} cannot be fitted")
        self.notes += once.values()

    def _report(self, gathered: Gathered, results: Results) -> Iterable[str | bytes]:
        options = self.options
        if options.at or options.predict or options.residuals:
            from regress.cli import rows

            if options.at:
                return hold(rows.at(self, gathered, results))
            if options.predict:
                return hold(rows.predict(self, gathered, results))
            return rows.residuals(self, gathered, results)
        return hold(self._fits(gathered, results))

    def _fits(self, gathered: Gathered, results: Results) -> Iterator[str]:
        options, model, style = self.options, gathered.model, self.style(gathered.model.layout, gathered.decimal)
        if options.names:
            yield lines.names_line(model, options.stats, style)
        for count, (key, result) in enumerate(results):
            if not (options.summary or options.json):
                yield lines.numbers_line(model, key, result, options.stats, style)
                continue
            rows = gathered.groups[key].n, gathered.dropped[key]
            if options.json:
                yield lines.json_line(model, key, result, rows, self.level, options.digits)
            else:
                from regress.writer.summary import summary

                yield "\n" * (count > 0) + summary(model, key, result, rows, self.level, options.digits)
