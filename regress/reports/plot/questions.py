"""What --at, --predict and --solve ask of the fits, as a bounded sample of rows."""

import contextlib
import math
import os
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.core.audit import Key
from regress.core.batch import Data
from regress.core.errors import RegressError, UsageError
from regress.options import Options
from regress.reader.inputs import is_text
from regress.reports.outputs import AddedColumns, Output
from regress.reports.plot.sample import POINTS, Row, batch_of, rows_of, sample
from regress.reports.predict import matched_table, open_other
from regress.reports.solve import question_of
from regress.statistics.fits import Fits
from regress.statistics.prediction import Wanted
from regress.terms.expression import Evaluator
from regress.terms.model import Model, Term
from regress.terms.points import points
from regress.terms.targets import targets


class Unknown(NamedTuple):
    """A value of the response that is to be solved for, with any keys and levels that it is for."""

    response: Fraction
    labels: dict[int, str]


class Questions(NamedTuple):
    """One that has no key is asked of every group."""

    forecasts: Sequence[Row] = ()
    held_out: Sequence[Row] = ()
    unknowns: Sequence[Unknown] = ()
    wants_every_root: bool = False  # A table of unknowns gets only the root that is nearest the fitted rows.

    def of_series(self, labels: Sequence[int], name: Key) -> "Questions":
        """Return those that concern the series which has this text in each of these labels."""

        def belongs(asked: Row | Unknown) -> bool:
            return all(asked.labels.get(label, text) == text for label, text in zip(labels, name))

        return self._replace(
            forecasts=[row for row in self.forecasts if belongs(row)],
            held_out=[row for row in self.held_out if belongs(row)],
            unknowns=[unknown for unknown in self.unknowns if belongs(unknown)],
        )


def questions_of(options: Options, fits: Fits, output: Output | None) -> Questions:
    """`output` is that of the report which answers them."""
    other = output.data if isinstance(output, AddedColumns) else None
    if options.solve:
        return _to_solve(options, fits, other)
    if options.at:
        return Questions(forecasts=[*_points_asked(options, fits)])
    if options.predict is None:
        return Questions()

    model = fits.model
    other = other or _opened_again(options, fits)
    forecasts = _sample_of(other, model, Wanted(interval=options.wanted_interval()).terms(model))
    if not (options.residuals or options.stats):
        return Questions(forecasts)
    return Questions(forecasts, held_out=_sample_of(other, model, Wanted(residuals=True).terms(model)))


def _opened_again(options: Options, fits: Fits) -> Data:
    """Return the table of --predict, which --stats has read to its end."""
    source = options.predict
    if is_text(source):
        can_be_read_again = isinstance(source, str | os.PathLike) and source != "-" and os.path.isfile(source)
    else:
        can_be_read_again = not isinstance(source, Iterator)
    if not can_be_read_again:
        raise UsageError("with --stats, --plot reads the table of --predict again; give a file's name, and not a pipe")
    return open_other(source, options, fits.sums)


def _to_solve(options: Options, fits: Fits, other: Data | None) -> Questions:
    """Return the values of --solve, or those in the `other` table if it names one."""
    model = fits.model
    at = options.at[0] if options.at else None
    question = question_of(model, fits.sums.dialect, at, table=other.schema if other else None)
    held = rows_of(question.held)[0].labels if question.held else {}
    if not other:
        asked = targets(options.solve, model, own_units=options.own_units)
        return Questions(unknowns=[Unknown(target.response, held) for target in asked], wants_every_root=True)

    unknowns = []
    for row in _sample_of(other, model, question.terms()):
        with contextlib.suppress(RegressError):  # The other report refuses such a row, and names its line.
            response = Evaluator(batch_of([row])).checked(model.response.node, model.response.name)
            unknowns.append(Unknown(Fraction(response.values[0], response.scale), row.labels | held))
    return Questions(unknowns=unknowns)


def _points_asked(options: Options, fits: Fits) -> Iterator[Row]:
    """Yield the points of --at. Of a long range, only its ends and some between."""
    model = fits.model
    only_keys = {key for key in model.keys if key in model.derived and key not in model.categories}
    for text in options.at:
        asked = points(text, model, fits.sums.dialect)
        length = asked.range.length if asked.range else 1
        stride = math.ceil(length / POINTS)
        start = 0
        for batch in asked.batches():
            end = start + len(batch.lines)
            # A point is asked of every group, even if its cells would give it a key such as year(day).
            levels = {label: texts for label, texts in batch.labels.items() if label not in only_keys}
            places = {*range(-start % stride, end - start, stride)}
            if end == length:
                places.add(end - start - 1)
            yield from rows_of(batch._replace(labels=levels).take(sorted(places)))
            start = end


def _sample_of(other: Data, model: Model, terms: Sequence[Term]) -> list[Row]:
    # The other report notes, or refuses, the rows that are left out.
    table = matched_table(other, model, terms, model.keys, strict=False)
    return sample(other, table.selection, table)
