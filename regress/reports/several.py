"""A report on several models: each one's lines in turn, or for --summary a table of them side by side."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from regress.core.batch import Data
from regress.core.errors import RegressError, UsageError
from regress.core.notes import Notes
from regress.options.clashes import refuse_pairs
from regress.reports import comparison
from regress.reports.joined import joined
from regress.reports.outputs import Comparisons, Output
from regress.reports.report import FitReport, Report
from regress.statistics.fits import Fits
from regress.statistics.review import reviewed
from regress.terms.targets import names_a_table

_OF_ONE_MODEL = ("--predict", "--residuals", "--influence", "--window", "--sums", "--plot")


class Solved(NamedTuple):
    """One of the models."""

    label: str
    fits: Fits
    notes: Notes  # its own


def checked(report: Report) -> FitReport:
    """The report, if it takes several models."""
    refuse_pairs("a run of several models", _OF_ONE_MODEL, report.options.given)
    if any(map(names_a_table, report.options.solve)):
        raise UsageError("a run of several models cannot be combined with a table of unknowns")
    if report.compares:
        comparison.check(report.options)
    assert isinstance(report, FitReport)
    return report


def values(report: FitReport, data: Data, models: Sequence[Solved]) -> Output:
    """Each model's notes gain those on its fits."""
    outputs: dict[str, Output] = {}
    for label, fits, notes in models:
        with errors_of(label):
            if report.compares:
                reviewed(fits, notes)
            else:
                outputs[label] = report.values(data, fits, notes)
    if report.compares:
        return Comparisons(comparison.comparisons(report.options, {label: fits for label, fits, _ in models}))
    heading = "formula" if len(report.options.formulas) > 1 else "response"
    return joined(outputs, [each.fits for each in models], heading)


@contextmanager
def errors_of(label: str) -> Iterator[None]:
    """Any error inside says that it is this model's."""
    try:
        yield
    except RegressError as error:
        raise type(error)(f"{label}: {error}") from None


def all_notes(models: Sequence[Solved], strict: bool) -> Notes:
    """A note that every model has is given once. Any other says whose it is."""
    notes = Notes(strict)
    notes.extend(note for note in models[0].notes if all(note in each.notes for each in models))
    shared = set(notes)
    notes.extend(f"{each.label}: {note}" for each in models for note in each.notes if note not in shared)
    return notes
