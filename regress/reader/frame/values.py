"""What Python programs hold, as columns, and each value as the cell that shows it. No frame library is imported."""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from fractions import Fraction
from itertools import islice, zip_longest
from typing import Any

from regress.core.errors import RegressError, counted, quoted

ROWS_AT_ONCE = 65_536
TRUTHS = {"True": "1", "False": "0"}

Array = Any  # a list, or a NumPy array of one dimension
Chunks = Iterator[Sequence[Array]]  # some rows at a time, by column


class FractionCell(str):
    """The cell of a Fraction, which no decimal need spell."""

    value: Fraction


def cell(value: object) -> str:
    """Not `str` of a float, which NumPy's print options can shorten."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        return "" if value != value else float.__repr__(value).removesuffix(".0")
    kind = getattr(getattr(value, "dtype", None), "kind", "")
    if isinstance(value, bool) or kind == "b":
        return str(bool(value))
    if kind == "f" and isinstance(value, (numpy := sys.modules["numpy"]).floating):
        show = (
            numpy.format_float_positional if 1e-4 <= abs(value) < 1e16 or not value else numpy.format_float_scientific
        )
        return "" if value != value else str(show(value, trim="-"))
    if isinstance(value, Fraction):
        ratio = FractionCell(value)
        ratio.value = value
        return ratio
    try:
        text = str(value)
    except ValueError:
        return "9" * 999  # an integer too long to show, which is past the limit as this is
    return "" if value is None or text in ("NaT", "<NA>", "NaN", "--") else text


def values_of(column: Any, name: str) -> Iterable[Any]:
    if (
        isinstance(column, str | bytes | Mapping | Set)
        or not hasattr(column, "__iter__")
        or getattr(column, "ndim", 1) == 0
    ):
        raise RegressError(f"{name} is a {type(column).__name__}, where a sequence of values is needed")
    if len(shape := getattr(column, "shape", ())) > 1:
        if shape[1:] != (1,):
            raise RegressError(f"{name} has the shape {shape}, where one column is needed")
        return values_of(columns_of(column)[1][0], name)
    if not hasattr(column, "to_numpy"):
        return column.tolist() if hasattr(column, "mask") and hasattr(column, "flat") else column  # type: ignore[no-any-return]
    array = column.values if getattr(column.dtype, "tz", None) else column.to_numpy()
    is_lossy = array.dtype.kind == "f" and "int" in str(column.dtype).lower() and (abs(array) >= 2**53).any()
    return column.to_list() if is_lossy else array  # type: ignore[no-any-return]


def columns_of(data: Any) -> tuple[tuple[str, ...], list[Any]]:
    """The names, if it has any, and the columns; or nothing, if it can only be read row by row."""
    if isinstance(data, Mapping):
        return tuple(str(name).strip() for name in data), list(data.values())
    if hasattr(data, "collect_schema") and hasattr(data, "collect"):
        raise RegressError("a lazy frame has no rows yet; call collect() first")
    if hasattr(data, "columns") and (hasattr(data, "iloc") or hasattr(data, "get_columns")):
        columns = [each for _, each in data.items()] if hasattr(data, "iloc") else data.get_columns()
        return tuple(str(name).strip() for name in data.columns), columns
    if names := getattr(getattr(data, "dtype", None), "names", None):
        return names, [data[name] for name in names]
    if hasattr(data, "flat") and data.ndim == 2:
        return (), [*(data.A if hasattr(data, "A") else data).T]
    return (), []


def refuse_unaligned(columns: Sequence[Any], names: Sequence[str]) -> None:
    """pandas would pair such values by their labels, and we by their positions."""
    indexed = [
        (name, each.index) for name, each in zip(names, columns) if hasattr(getattr(each, "index", None), "equals")
    ]
    for name, index in indexed[1:]:
        if not index.equals(indexed[0][1]):
            remedies = "put them in one frame to pair them by index, or call to_numpy() to pair them by position"
            raise RegressError(f"{indexed[0][0]} and {name} have different indexes; {remedies}")


def _pieces(values: Any) -> Iterator[Array]:
    if hasattr(values, "flat"):
        return (values[start : start + ROWS_AT_ONCE] for start in range(0, len(values), ROWS_AT_ONCE))
    rest = iter(values)
    return iter(lambda: list(islice(rest, ROWS_AT_ONCE)), [])


def chunks_of_columns(columns: Sequence[Iterable[Any]], names: Sequence[str]) -> Chunks:
    for chunk in zip_longest(*map(_pieces, columns), fillvalue=()):
        for name, values in zip(names, chunk):
            if len(values) != len(chunk[0]):
                raise RegressError(
                    f"{names[0]} has {'more' if len(chunk[0]) > len(values) else 'fewer'} values than {name}"
                )
        yield chunk


def chunks_of_rows(rows: Any) -> Chunks:
    if isinstance(rows, bytes | Set) or not hasattr(rows, "__iter__"):
        raise RegressError(f"the data is a {type(rows).__name__}, not a path, a file, a frame, columns or rows")
    width, done = 0, 0
    for chunk in _pieces(map(_row, rows)):
        width = width or len(chunk[0])
        for number, row in enumerate(chunk, done + 1):
            if len(row) != width:
                raise RegressError(f"row {number} has {counted(len(row), 'value')}, but the first has {width}")
        done += len(chunk)
        yield [*map(list, zip(*chunk))]


def _row(row: Any) -> tuple[Any, ...]:
    """A copy, as the caller may use the same list again for the next."""
    if type(row) not in (tuple, list) and (
        isinstance(row, str | bytes | Mapping | Set) or not hasattr(row, "__iter__")
    ):
        raise RegressError(f"a row is a sequence of values, and {quoted(str(row))} is not")
    return tuple(row)
