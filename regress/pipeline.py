"""The one road from data to a report: read, sum, solve. The command and the library both take it.

Here and elsewhere, an import inside a function keeps what few runs need out of the start-up of all.
"""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import Data
from regress.core.errors import NoData, UsageError, counted
from regress.core.notes import Notes
from regress.reader.inputs import is_text, open_table, source_of
from regress.reports.outputs import Output
from regress.reports.report import FitReport, ModelReport, Report, SumsReport, TableReport
from regress.statistics.fits import Fits
from regress.statistics.solve import solve
from regress.sums.add_up import ModelSums, add_up
from regress.terms.model import Model
from regress.terms.several import Chosen

if TYPE_CHECKING:
    from regress.reports.plot import Picture


class Outcome(NamedTuple):
    output: Output
    notes: Notes
    picture: "Picture | None" = None


def run(inputs: Sequence[object], report: Report, watch: Callable[[Data], None] = lambda _: None) -> Outcome:
    """Go as far along the road as the report needs.

    Each input is a path or an open file, or the only one is a table in memory. `watch` is shown the open table.
    """
    try:
        return _run(inputs, report, watch)
    except NoData as error:
        notes = Notes(report.options.strict)
        return Outcome(report.without_rows(error, notes), notes)


def _run(inputs: Sequence[object], report: Report, watch: Callable[[Data], None]) -> Outcome:
    """As `run`, but input with no row at all is an error."""
    options = report.options
    notes = Notes(options.strict)
    if options.merge:
        return _from_sums(None, _merged(inputs, report, notes), report, notes)

    # Read the opening lines, which show the table's layout and so its columns.
    cores = 1 if report.is_live else options.cores
    data = open_table(inputs, options.hints(), cores, twice=report.rereads, live=report.is_live and not report.rereads)
    watch(data)
    if isinstance(report, TableReport):
        return Outcome(report.values(data), notes)

    chosen = options.models(data.schema)
    if len(chosen) > 1:
        return _several(data, chosen, report)
    [(model, _, columns_left_out)] = chosen
    notes.extend(columns_left_out)
    report.check(model, data.dialect(model.selection()))
    if isinstance(report, ModelReport):
        output = report.values(data, model)
        return Outcome(output, notes, _picture(report, data, model, None, output))

    # Read every row, and sum its products.
    sums, audit = add_up(
        data, model, strict=options.strict, every_group=isinstance(report, SumsReport), seeks_codes=report.seeks_codes
    )
    notes.extend(audit.notes())
    return _from_sums(data, sums, report, notes)


def _from_sums(data: Data | None, sums: ModelSums, report: Report, notes: Notes) -> Outcome:
    """The rest of the road. `data` is None for stored sums."""
    if isinstance(report, SumsReport):
        return Outcome(report.values(sums), notes)
    assert isinstance(report, FitReport)
    fits = _solved(data, sums, report, notes)
    output = report.values(data, fits, notes)
    return Outcome(output, notes, _picture(report, data, sums.model, fits, output))


def _solved(data: Data | None, sums: ModelSums, report: FitReport, notes: Notes) -> Fits:
    """Solve the sums of each group."""
    if not (sums.sums.has_rows or sums.unsummed):
        raise notes.failure("no data to fit", _why_no_rows(report, sums))
    return solve(data, sums, report.needs(sums.model), notes)


def _several(data: Data, chosen: list[Chosen], report: Report) -> Outcome:
    """The same road for several models, which share one pass over the rows."""
    from regress.reports import several
    from regress.sums.several import add_up_each, selection_of_all

    report, strict = several.checked(report), report.options.strict
    models = [each.model for each in chosen]
    dialect = data.dialect(selection_of_all(models))
    for model, label, _ in chosen:
        with several.errors_of(label):
            report.check(model, dialect)
    solved = []
    for (_, label, columns_left_out), (sums, audit) in zip(chosen, add_up_each(data, models, strict=strict)):
        notes = Notes(strict)
        notes.extend([*columns_left_out, *audit.notes()])
        with several.errors_of(label):
            solved.append(several.Solved(label, _solved(data, sums, report, notes), notes))
    output = several.values(report, data, solved)
    return Outcome(output, several.all_notes(solved, strict))


def _merged(inputs: Sequence[object], report: Report, notes: Notes) -> ModelSums:
    """Stored sums, in place of the first two stages."""
    from regress.sums.merge import merge

    if not is_text(inputs[0]):
        raise UsageError("stored sums are read from a path or an open file")
    sources = ((source.name, source.chunks(1 << 20)) for source in map(source_of, inputs))
    sums = merge(sources, every_group=isinstance(report, SumsReport), not_missing=report.options.not_na)
    report.check(sums.model, sums.dialect)
    if dropped := sums.dropped.total():
        notes.leave_out(f"{counted(dropped, 'row')} had been left out of these sums")
    return sums


def _why_no_rows(report: Report, sums: ModelSums) -> str:
    """What the user can do about a table that left nothing to fit."""
    options = report.options
    if options.where:
        return "no row passes --where"
    if options.merge or not sums.dropped:
        return ""
    return "leave the empty columns out of the formula" if options.formulas else "choose the columns with -x and -y"


def _picture(report: Report, data: Data | None, model: Model, fits: Fits | None, output: Output) -> "Picture | None":
    if not (report.options.plot and data):
        return None
    from regress.reports.plot import picture_of

    return picture_of(report.options, data, model, fits, output)
