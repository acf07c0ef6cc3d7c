"""A table of unknowns: for each row, the x at which its group's fit has the row's response."""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from regress.core.audit import Audit, Key
from regress.core.batch import AnyVector, Batch, Rows
from regress.core.column import Column
from regress.core.switch import repays
from regress.statistics import Annotations, Interval, Times, ValueColumn, listed_values, loose, replaced
from regress.statistics.annotator import pass_over_unfitted, pass_over_unseen
from regress.statistics.inverse import NOTHING_HELD, Curve, Root
from regress.statistics.linear_fit import LinearFit
from regress.terms.expression import Evaluator, Variable
from regress.terms.model import Model
from regress.terms.other_table import OtherTable
from regress.terms.term import Term
from regress.terms.unknown import Unknown, without

if TYPE_CHECKING:
    from regress.fast.unknowns import Unknowns

_ROWS_FOR_BALLS = 50
_MOST_CURVES_KEPT = 10_000
_DIGITS_OF_A_DOUBLE = 17
_SPARE_DIGITS = 20  # beyond those printed, so that a root is taken for a tie only if it is one

Point = tuple[Fraction | str, ...]  # what a row has in the columns that are held


class Question(NamedTuple):
    """What is asked of a model. `held` has the other columns' values, or is None where each row has its own."""

    model: Model
    unknown: Unknown
    held: Batch[Column] | None
    interval: Interval | None = None
    digits: int | None = None

    @property
    def names(self) -> list[str]:
        name = self.model.schema.name(self.unknown.source.column)
        return [name, "lower", "upper"] if self.interval else [name]

    @property
    def weight(self) -> Term | None:
        """The weights or the error bars, if the interval needs them."""
        if not (self.interval and self.interval.of_new_row):
            return None
        return self.model.weights or self.model.sigma

    def terms(self) -> list[Term]:
        """What a table of unknowns must give."""
        model = self.model
        known: set[Variable] = {self.unknown.source} if self.held is None else set(model.readings)
        others = [*(model.predictors if self.held is None else []), *filter(None, [self.weight])]
        return [model.response, *(without(term, known) for term in others)]

    def with_held(self, batch: Batch[AnyVector]) -> Batch[AnyVector]:
        """The rows with the held values too, if the weight reads any of those."""
        held, weight = self.held or NOTHING_HELD, self.weight
        if not weight or {*held.vectors, *held.labels}.isdisjoint(weight.variables):
            return batch
        batch, repeated = batch.in_python(), held.take([0] * len(batch.lines))
        return Batch(batch.lines, batch.vectors | repeated.vectors, batch.labels | repeated.labels)

    def columns(self, roots: Sequence[Root]) -> list[ValueColumn]:
        """A column of numbers for each of the `names`."""
        xs, *bounds = [*zip(*roots)][: len(self.names)]
        return [list(xs), *([None if x is None else loose(x) for x in column] for column in bounds)]

    def shown(self, columns: Sequence[ValueColumn], curve: Curve | None) -> "Sequence[ValueColumn | Times]":
        """Those columns as they are to be printed, which for an unknown time is as texts."""
        if not (self.unknown.source.is_time and curve):
            return columns
        xs = listed_values(columns[0])
        return [[*map(curve.as_time, listed_values(column), xs)] for column in columns]


class Calibration:
    """Annotates the rows of an `other` table. `keys` is the columns that choose a fit."""

    def __init__(self, fits: Mapping[Key, LinearFit], keys: tuple[int, ...], question: Question, other: OtherTable):
        self._fits = fits
        self._keys = keys
        self._question = question
        self._other = other
        self._readers: dict[tuple[Key, Point], _Reader] = {}
        model, source = question.model, question.unknown.source
        self._own_readings = [] if question.held else [reading for reading in model.readings if reading != source]
        self._is_one_line = question.unknown.degree == 1 and not (keys or self._own_readings)

    def annotate(self, rows: Rows) -> Iterator[Annotations]:
        for batch in map(self._other.as_fitted, rows.batches):
            if not self._is_one_line and repays(len(batch.lines), _ROWS_FOR_BALLS) and self._all_rows:
                done, batch = self._all_rows.annotate(batch)
                yield from done
                if not len(batch.lines):
                    continue
            for key, _, group in batch.by_group(self._keys):
                if key not in self._fits:
                    pass_over_unfitted(group, rows.audit, self._other)
                    continue
                for point, part in self._by_point(group):
                    yield from self._annotate_part(key, point, part, rows.audit)

    @cached_property
    def _all_rows(self) -> "Unknowns | None":
        from regress.fast.unknowns import Unknowns

        return Unknowns.of(self._fits, self._keys, self._question)

    def _by_point(self, batch: Batch[AnyVector]) -> Iterator[tuple[Point, Batch[AnyVector]]]:
        """The rows that share a curve, as they have the same values in the other columns."""
        readings = self._own_readings
        labels = [reading for reading in readings if isinstance(reading, int)]
        if len(labels) == len(readings):
            yield from ((texts, part) for texts, _, part in batch.by_group(labels))
            return
        batch = batch.in_python()
        members: dict[Point, list[int]] = {}
        for row, point in enumerate(zip(*(_values(batch, reading) for reading in readings))):
            members.setdefault(point, []).append(row)
        yield from ((point, batch.take(rows)) for point, rows in members.items())

    def _annotate_part(self, key: Key, point: Point, batch: Batch[AnyVector], audit: Audit) -> Iterator[Annotations]:
        if (key, point) not in self._readers:
            if len(self._readers) > _MOST_CURVES_KEPT:
                self._readers.clear()
            first_row = batch.take([0]).in_python()
            self._readers[key, point] = first_row.apply(lambda row: _Reader(self._fits[key], self._question, row))
        reader = self._readers[key, point]
        if reader.curve.is_determined:
            yield Annotations(batch.lines, reader.read_back(batch))
        else:
            pass_over_unseen(batch, self._keys, audit, self._other)


def _values(batch: Batch[Column], reading: Variable) -> Sequence[Fraction | str]:
    if isinstance(reading, int):
        return batch.labels[reading].texts()
    column = batch.vectors[reading]
    return [Fraction(numerator, column.scale) for numerator in column.values]


class _Reader:
    """Reads rows back from one curve. Unless the question holds the other columns, `row` does."""

    def __init__(self, fit: LinearFit, question: Question, row: Batch[Column]) -> None:
        from regress.statistics.fieller import Line

        self._question = question
        self._digits = None if question.unknown.source.is_time else question.digits
        sure_digits = max(self._digits or 0, _DIGITS_OF_A_DOUBLE) + _SPARE_DIGITS
        self.curve = Curve(fit, question.unknown, question.interval, question.held or row, sure_digits)
        self._line = Line.of(self.curve, self._digits)

    def read_back(self, batch: Batch[AnyVector]) -> "Sequence[ValueColumn | Times]":
        """A column for each of the question's names."""
        response = self._question.model.response
        ys = batch.apply(lambda rows: Evaluator(rows).checked(response.node, response.name))
        rows = self._question.with_held(batch)
        columns = self._from_line(ys, rows) if self._line else self._one_by_one(ys.column(), rows.in_python())
        return self._question.shown(columns, self.curve)

    def _from_line(self, ys: AnyVector, rows: Batch[AnyVector]) -> list[ValueColumn]:
        assert self._line
        columns, are_extreme = self._line.solve(ys, rows)
        if not are_extreme.any():
            return columns
        places = are_extreme.nonzero()[0]
        exact = self._one_by_one(ys.take(places).column(), rows.take(places).in_python())
        return [replaced(column, places, listed_values(values)) for column, values in zip(columns, exact)]

    def _one_by_one(self, ys: Column, rows: Batch[Column]) -> list[ValueColumn]:
        roots = [self.curve.central_root(Fraction(y, ys.scale), rows.take([row])) for row, y in enumerate(ys.values)]
        return self._question.columns(roots)
