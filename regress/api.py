"""Fits from Python. Each value counts as the decimal that it shows, and goes to the command's sums and solver."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from itertools import chain, islice, zip_longest
from typing import Any, NamedTuple, SupportsFloat

from regress.core import cells
from regress.core.audit import Audit
from regress.core.column import Column, Ratio
from regress.core.errors import RegressError, counted, quoted
from regress.reader.layout import Layout
from regress.reader.rows import Batch
from regress.solver.groups import fit_groups
from regress.statistics.inference import Inference
from regress.sums.accumulate import Summing, combine
from regress.terms.choose import Request, choose

Number = SupportsFloat | str

Columns = Sequence[Sequence[Any]]

_ROWS_AT_ONCE = 16_384
_ROWS_FOR_NUMPY = 200  # if it is loaded already


class Fit(NamedTuple):
    coefficients: list[float]  # one for each predictor, then the intercept
    n: int


def fit(rows: Iterable[Iterable[Number]], *, intercept: bool = True) -> Fit:
    """Fit the last value of each row to the others."""
    result = _fit(_transposed(rows), (), intercept)
    return Fit([*map(_double, result.fit.coefficients)], result.n)


class Linear:
    """The least-squares line through the points (x, y). `coefficient` is their correlation, r."""

    def __init__(self, x: Iterable[Number], y: Iterable[Number]) -> None:
        result = _fit(_paired(x, y), ("x", "y"), True)
        self._slope, self._intercept = result.fit.coefficients
        self.slope: float = _double(self._slope)
        self.intercept: float = _double(self._intercept)
        self.coefficient: float = float(result.r or 0)

    def value(self, x: Number) -> float:
        return _double(self._slope * Fraction(*_decimal(x)[0]) + self._intercept)

    def __repr__(self) -> str:
        return f"<Linear slope={self.slope!r} intercept={self.intercept!r} coefficient={self.coefficient!r}>"


def linear_once(x: Iterable[Number], y: Iterable[Number], at: Number) -> float:
    """The value, at one point, of the line through the points (x, y)."""
    return Linear(x, y).value(at)


def _fit(batches: Iterator[Columns], names: tuple[str, ...], intercept: bool) -> Inference:
    if not (first := next(batches, None)):
        raise RegressError("no data to fit")
    model, _ = choose(Request(intercept=intercept), Layout(",", len(first), len(first), names=names))
    summing, audit, done = Summing(model, strict=True), Audit(), 0
    for columns in chain([first], batches):
        rows: Sequence[int] = range(len(columns[0]))
        if len(rows) >= (_ROWS_FOR_NUMPY if "numpy" in sys.modules else _ROWS_AT_ONCE):
            rows = _add_arrays(summing, audit, columns)
        if rows:
            found = [[_decimal(column[row], done + row + 1) for row in rows] for column in columns]
            audit.widen([max(digits for _, digits in column) for column in found])
            summing.add(Batch(rows, (), [Column.of([value for value, _ in column]) for column in found]))
        done += len(columns[0])
    [(_, result)] = fit_groups(combine(model, [summing.finish()], audit), thorough=False)
    if isinstance(result, RegressError):
        raise result
    return Inference(result)


def _add_arrays(summing: Summing, audit: Audit, columns: Columns) -> Sequence[int]:
    """Add the rows that NumPy can take, and return the others."""
    import numpy as np

    from regress.reader.blocks import doubles

    found = [numbers for column in columns if (numbers := doubles.read(column))]
    if len(found) < len(columns) or not (valid := np.all([numbers.valid for numbers in found], axis=0)).any():
        return range(len(columns[0]))
    rows = np.flatnonzero(valid)
    audit.widen([int(numbers.digits[rows].max()) for numbers in found])
    for batch in summing.take_limbs(Batch(rows.data, rows.data, [numbers.values.take(rows) for numbers in found])):
        summing.add(batch)
    return np.flatnonzero(~valid).tolist()


def _batches(values: Any) -> Iterator[Any]:
    if hasattr(values, "to_numpy") and getattr(values, "ndim", 1) == 1:  # a Series
        values = values.to_numpy()
    if isinstance(values, list | tuple) or (hasattr(values, "flat") and values.ndim):
        return (values[start : start + _ROWS_AT_ONCE] for start in range(0, len(values), _ROWS_AT_ONCE))
    rest = iter(values)
    return iter(lambda: list(islice(rest, _ROWS_AT_ONCE)), [])


def _paired(x: Iterable[Number], y: Iterable[Number]) -> Iterator[Columns]:
    for xs, ys in zip_longest(_batches(x), _batches(y), fillvalue=()):
        if len(xs) != len(ys):
            raise RegressError(f"x has {'more' if len(xs) > len(ys) else 'fewer'} values than y")
        yield xs, ys


def _transposed(rows: Any) -> Iterator[Columns]:
    if hasattr(rows, "flat") and rows.ndim == 2:
        yield from (list(batch.T) for batch in _batches(rows))
        return
    width, done = 0, 0
    for batch in _batches(map(_row, rows)):
        width = width or len(batch[0])
        for number, row in enumerate(batch, done + 1):
            if len(row) != width:
                raise RegressError(f"row {number} has {counted(len(row), 'value')}, but the first has {width}")
        done += len(batch)
        yield list(zip(*batch))


def _row(row: Any) -> tuple[Any, ...]:
    """A copy, as the caller may use the same list again for the next."""
    if type(row) not in (tuple, list) and (isinstance(row, str | bytes | dict | set) or not hasattr(row, "__iter__")):
        raise RegressError(f"a row is a sequence of numbers, and {quoted(str(row))} is not")
    return tuple(row)


def _decimal(value: object, row: int = 0) -> tuple[Ratio, int]:
    try:
        text = str(value).strip()
        text = {"True": "1", "False": "0"}.get(text, text)
        if "," not in text and (found := cells.number(text)):
            return found
        message = f"{quoted(text)} is not a finite decimal number"
    except ValueError as error:
        message = error.message if isinstance(error, RegressError) else "an integer has far too many digits"
    raise RegressError(f"row {row}: {message}" if row else message)


def _double(value: Fraction) -> float:
    try:
        return float(value)
    except OverflowError:
        raise RegressError("a result is beyond the range of a float") from None
