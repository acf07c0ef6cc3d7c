"""From sums to results, with the notes and errors about them."""

from collections.abc import Iterable, Iterator

from regress.cli.context import Context
from regress.core.audit import Key
from regress.core.errors import RegressError, counted, quoted
from regress.solver.groups import fit_groups
from regress.statistics.inference import Inference
from regress.statistics.rounding import reproduces
from regress.sums.accumulate import Totals
from regress.writer.style import Style

Results = Iterable[tuple[Key, Inference | None]]  # None for a group that cannot be fitted

_MOST_GROUPS_NAMED = 10
_CONSTANT = "is constant, so r is 1 by convention and r2 is undefined"
_DRIFT = (
    "rounded for printing, these coefficients do not reproduce the fit; "
    "give more --digits, or shift the predictor toward 0, as in -x '(t-1700000000)'"
)


def results(context: Context, totals: Totals) -> Iterator[tuple[Key, Inference | None]]:
    options, model = context.options, totals.model
    if not any(sums.n for sums in totals.groups.values()):
        raise context.failure("no data to fit", "choose the columns with -x and -y" if totals.dropped else "")
    context.progress.status = lambda: "solving"
    thorough = options.predicts or options.summary or options.json or not {"n", "df"}.issuperset(options.stats)
    style = None if options.predicts or options.summary else Style(digits=options.digits)  # of the coefficients
    failures, first_failure, notes = 0, "", dict[str, str]()
    for key, fit in fit_groups(totals, thorough=thorough):
        whose = f"group {quoted(', '.join(key))}: " if key else ""
        if isinstance(fit, RegressError):
            if not key:
                raise context.failure(fit.message, "choose fewer terms with -x" if len(model.predictors) > 1 else "")
            failures, first_failure = failures + 1, first_failure or whose + fit.message
            if failures <= _MOST_GROUPS_NAMED:
                context.leave_out(whose + fit.message)
            yield key, None
            continue
        result = Inference(fit, known=bool(model.sigma))
        if result.is_constant:
            notes.setdefault(_CONSTANT, f"{whose}{model.response.name} {_CONSTANT}")
        if style and _DRIFT not in notes and not reproduces(result, style):
            notes[_DRIFT] = whose + _DRIFT
        yield key, result
    if failures == len(totals.groups):
        raise RegressError(f"no group can be fitted; {first_failure}")
    if failures > _MOST_GROUPS_NAMED:
        context.notes.append(f"{counted(failures - _MOST_GROUPS_NAMED, 'more group')} cannot be fitted")
    context.notes += notes.values()
