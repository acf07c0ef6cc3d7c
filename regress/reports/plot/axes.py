"""What a chart's two axes measure, and where a row or a value of the response lies on them."""

import math
from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from regress.core.batch import Input
from regress.core.dates import are_durations
from regress.core.errors import RegressError
from regress.core.ndarrays import Flags, Floats
from regress.reports.plot.names import term_name
from regress.reports.plot.sample import BEYOND_DOUBLES, Row, floats, term_values
from regress.reports.plot.shapes import Axis, Bounds, Scale
from regress.terms.expression import Node
from regress.terms.model import Model, Term

DAY = 86400  # seconds

_BASES = {"log": math.e, "log2": 2.0, "log10": 10.0}
_CALENDAR_DAYS = (-400_000, 2_600_000)  # about the years 870 to 9090: the margins of an axis must still be dates

_LARGEST = 1e300  # An axis has margins, whose ends must still be doubles.
_LARGEST_ON_LOG_AXIS = 1e250
_MOST_DOSES = 8


def base_of(node: Node) -> Node:
    """Return x for x³, and for x itself."""
    return node.args[0] if node.op == "^" else node


def _log_base(node: Node) -> float | None:
    """Return the base, if this is a column's logarithm."""
    return _BASES[node.op] if node.op in _BASES and node.args[0].op == "cell" else None


def _is_reciprocal(node: Node) -> bool:
    """Whether this is such a term as 1/T, 1000/(t + 273.15) or T^-1."""
    if node.op == "/":
        return not node.args[0].variables and _is_straight(node.args[1])
    return node.op == "pow" and _is_straight(node.args[0]) and node.args[1].value == -1


def _is_straight(node: Node) -> bool:
    """Whether this is a column, but for constants that are added to it or multiply it."""
    varying = [operand for operand in node.args if operand.variables]
    return node.op == "cell" or (node.op in ("+", "*", "neg") and len(varying) == 1 and _is_straight(varying[0]))


def refuse_extremes(positions: Floats, is_log: bool = False) -> None:
    """Raise an error if no axis could take in these positions."""
    if _are_extreme(positions, is_log).any():
        raise RegressError(BEYOND_DOUBLES)


def _are_extreme(positions: Floats, is_log: bool) -> Flags:
    if is_log:
        return (positions > _LARGEST_ON_LOG_AXIS) | (positions < 1 / _LARGEST_ON_LOG_AXIS)
    return np.abs(positions) > _LARGEST


class Upward:
    """The axis of the response. That of a logarithm is in the column's own units."""

    def __init__(self, model: Model) -> None:
        node = model.response.node
        self._base = _log_base(node)
        if self._base:
            self.axis = Axis(model.schema.name(node.inputs[0].column), Scale.LOG)
        else:
            self.axis = Axis(term_name(model.response))

    def positions(self, responses: Floats) -> Floats:
        positions = self._in_own_units(responses)
        refuse_extremes(positions, is_log=bool(self._base))
        return positions

    def bounds(self, columns: Sequence[Floats]) -> Bounds | None:
        """Return the positions of any lower and upper bounds. None are drawn that have no width, or fit on no axis."""
        if not columns:
            return None
        lower, upper = map(self._in_own_units, columns)
        is_log = bool(self._base)
        are_shown = ~(_are_extreme(lower, is_log) | _are_extreme(upper, is_log))
        if not (are_shown & (lower < upper)).any():
            return None
        return Bounds(np.where(are_shown, lower, math.nan), np.where(are_shown, upper, math.nan))

    def _in_own_units(self, responses: Floats) -> Floats:
        with np.errstate(over="ignore"):
            return np.power(self._base, responses) if self._base else responses


class Across:
    """The axis of a model's one numeric column: the column itself, or the reciprocal that the fit is made in."""

    def __init__(self, model: Model, source: Input, rows: Sequence[Row]) -> None:
        self.source = source
        self._name = model.schema.name(source.column)
        terms = [piece for term in model.predictors for piece in term.pieces or [term] if isinstance(piece, Term)]
        terms = [term for term in terms if term.node.inputs]
        self.is_log = bool(terms) and all(_log_base(base_of(term.node)) for term in terms)
        self._reciprocal = _reciprocal_among(terms, rows)
        self._ends = min(map(self.cell, rows)), max(map(self.cell, rows))
        self._is_duration = source.is_time and are_durations(map(self.cell, rows), source.format)
        self._is_in_days = source.is_time and not (
            self._is_duration and all(base_of(term.node).op == "seconds" for term in terms)
        )

    def cell(self, row: Row) -> Fraction:
        """Return the row's value of the column, which for a time is in seconds."""
        return Fraction(*row.values[self.source])

    def positions(self, rows: Sequence[Row]) -> Floats:
        if self._reciprocal:
            positions = term_values(self._reciprocal, rows)
        else:
            positions = floats(map(self.cell, rows)) / (DAY if self._is_in_days else 1)
        refuse_extremes(positions, self.is_log)
        return positions

    def reaches(self, cell: Fraction, like: Row) -> bool:
        """Whether the axis runs unbroken from a row to this value of the column."""
        if self.is_log:
            return cell > 0
        if not self._reciprocal:
            return True
        try:
            here, there = term_values(self._reciprocal, [self.moved(like, self.cell(like)), self.moved(like, cell)])
        except RegressError:
            return False
        return bool(np.sign(here) == np.sign(there))

    def is_near(self, cell: Fraction) -> bool:
        """Whether a value that the axis reaches lies no further from the rows than they are spread."""
        low, high = self._ends
        if self.is_log:
            return low * low / high <= cell <= high * high / low
        return 2 * low - high <= cell <= 2 * high - low

    def moved(self, row: Row, cell: Fraction) -> Row:
        """Return the row with another value in the column. A time keeps its zone."""
        shift = cell - self.cell(row)
        values = {
            source: (Fraction(*value) + shift).as_integer_ratio()
            for source, value in row.values.items()
            if source.column == self.source.column
        }
        return Row(values, row.labels)

    def between(self, start: Fraction, end: Fraction, steps: int) -> list[Fraction]:
        """Return values of the column from one to the other, evenly spaced on the axis."""
        if self.is_log:
            return [*map(Fraction, np.geomspace(float(start), float(end), steps + 1).tolist())]
        if self._reciprocal and start * end > 0:
            return [1 / (1 / start + (1 / end - 1 / start) * step / steps) for step in range(steps + 1)]
        return [start + (end - start) * step / steps for step in range(steps + 1)]

    def axis(self, of_points: Floats, of_marks: Floats) -> Axis:
        """Return the axis that is to take in these positions."""
        everything = np.concatenate([of_points, of_marks])
        if self._reciprocal:
            return Axis(term_name(self._reciprocal))
        if self._is_duration:
            return Axis(f"{self._name} ({'days' if self._is_in_days else 's'})")
        if self.source.is_time:
            earliest, latest = _CALENDAR_DAYS
            if earliest < np.nanmin(everything) and np.nanmax(everything) < latest:
                return Axis(self._name, Scale.DATES)
            return Axis(f"{self._name}, in days from 1970")
        ticks = _doses(of_points, everything, self.is_log)
        return Axis(self._name, Scale.LOG if self.is_log else Scale.LINEAR, ticks)


def _reciprocal_among(terms: Sequence[Term], rows: Sequence[Row]) -> Term | None:
    """Return the reciprocal of which all these terms are powers, if its values in the rows have one sign."""
    reciprocal = next((term for term in terms if _is_reciprocal(term.node)), None)
    if not reciprocal or any(base_of(term.node).formula != reciprocal.node.formula for term in terms):
        return None
    return reciprocal if len(set(np.sign(term_values(reciprocal, rows)))) == 1 else None


def _doses(of_points: Floats, everything: Floats, is_log: bool) -> tuple[float, ...]:
    """Return the values that the points repeat, if they are few, short and well apart, and span the whole axis."""
    doses = np.unique(of_points)
    if not 1 < len(doses) <= min(_MOST_DOSES, len(of_points) // 2):
        return ()
    gaps = np.diff(np.log(doses) if is_log else doses)
    are_short = all(float(f"{dose:.3g}") == dose for dose in doses)
    span_all = doses[0] == np.nanmin(everything) and doses[-1] == np.nanmax(everything)
    return tuple(doses.tolist()) if are_short and span_all and gaps.min() > gaps.sum() / 16 else ()
