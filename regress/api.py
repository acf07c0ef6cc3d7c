"""Fits from Python. The values are written out as a table, so the command's reader, sums and solver serve here too."""

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import partial
from itertools import chain, count, islice, zip_longest
from typing import Any, NamedTuple, SupportsFloat

from regress.errors import RegressError, counted, quoted
from regress.reader import cells
from regress.reader.layout import Layout
from regress.reader.scan import Scan
from regress.reader.table import Block
from regress.solver.groups import fit_groups
from regress.statistics.inference import Inference
from regress.sums.gather import Summing, gather
from regress.terms.choose import Request, choose

Number = SupportsFloat | str

_ROWS_IN_A_BLOCK = 8192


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
        return _double(self._slope * _exact(x)[1] + self._intercept)

    def __repr__(self) -> str:
        return f"<Linear slope={self.slope!r} intercept={self.intercept!r} coefficient={self.coefficient!r}>"


def linear_once(x: Iterable[Number], y: Iterable[Number], at: Number) -> float:
    """The value, at one point, of the line through the points (x, y)."""
    return Linear(x, y).value(at)


def _fit(batches: Iterator[Sequence[Sequence[Any]]], names: tuple[str, ...], intercept: bool) -> Inference:
    """Each batch is a list of columns."""
    if not (first := next(batches, None)):
        raise RegressError("no data to fit")
    model, _ = choose(Request(intercept=intercept), Layout("\t", len(first), len(first), names=names))
    gathered = gather(Scan(_Written(chain([first], batches)), partial(Summing, model, True)), model)
    [(_, result)] = fit_groups(gathered, thorough=False)
    if isinstance(result, RegressError):
        raise result
    return Inference(result)


def _batches(values: Iterable[Any]) -> Iterator[list[Any]]:
    array: Any = values
    # An array of doubles or integers gives them up far faster as a list. A float32 would gain digits that way.
    if hasattr(array, "flat") and array.ndim and (array.dtype == float or array.dtype.kind in "iu"):
        return (array[start : start + _ROWS_IN_A_BLOCK].tolist() for start in range(0, len(array), _ROWS_IN_A_BLOCK))
    rest = iter(values)
    return iter(lambda: list(islice(rest, _ROWS_IN_A_BLOCK)), [])


def _paired(x: Iterable[Number], y: Iterable[Number]) -> Iterator[Sequence[Sequence[Any]]]:
    for xs, ys in zip_longest(_batches(x), _batches(y), fillvalue=list[Any]()):
        if len(xs) != len(ys):
            raise RegressError(f"x has {'more' if len(xs) > len(ys) else 'fewer'} values than y")
        yield xs, ys


def _transposed(rows: Iterable[Iterable[Number]]) -> Iterator[Sequence[Sequence[Any]]]:
    width = 0
    for batch, first in zip(
        _batches(map(_row, rows) if not hasattr(rows, "flat") else rows), count(1, _ROWS_IN_A_BLOCK)
    ):
        width = width or len(_row(batch[0]))
        for number, row in enumerate(batch, first):
            if len(row) != width:
                raise RegressError(f"row {number} has {counted(len(row), 'value')}, but the first has {width}")
        yield list(zip(*batch))


def _row(row: Any) -> tuple[Any, ...]:
    """A copy, as the caller may use the same list again for the next."""
    if isinstance(row, str | bytes | dict | set) or not hasattr(row, "__iter__"):
        raise RegressError(f"a row is a sequence of numbers, and {quoted(str(row))} is not")
    return tuple(row)


class _Written:
    size = 0

    def __init__(self, batches: Iterator[Sequence[Sequence[Any]]]) -> None:
        self._batches = batches

    def blocks(self) -> Iterator[Block]:
        for columns, first in zip(self._batches, count(1, _ROWS_IN_A_BLOCK)):
            rows = zip(*(_texts(column, first) for column in columns))
            yield Block(memoryview("\n".join(map("\t".join, rows)).encode()))


def _texts(column: Sequence[Any], first: int) -> list[str]:
    if {float, int}.issuperset(map(type, column)) and -1e300 < min(column) <= max(column) < 1e300:
        texts = list(map(repr, column))
        if "nan" not in texts:
            return texts
    texts = []
    for number, value in enumerate(column, first):
        try:
            texts.append(_exact(value)[0])
        except RegressError as error:
            raise RegressError(f"row {number}: {error}") from None
    return texts


def _exact(value: object) -> tuple[str, Fraction]:
    """The decimal that a value shows, and what that is worth."""
    try:
        text = str(value).strip()
    except ValueError:
        raise RegressError("an integer has far too many digits") from None
    text = {"True": "1", "False": "0"}.get(text, text)
    if "," in text or "\t" in text or "\n" in text or "\r" in text or not (found := cells.number(text)):
        raise RegressError(f"{quoted(text)} is not a finite decimal number")
    return text, Fraction(*found[0])


def _double(value: Fraction) -> float:
    try:
        return float(value)
    except OverflowError:
        raise RegressError("a result is beyond the range of a float") from None
