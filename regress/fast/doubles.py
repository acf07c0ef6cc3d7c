"""Many doubles as text. orjson writes what `repr` does, ten times as fast, for most numbers.

A double that is the nearest to a number of 15 digits or fewer is written as that number, so --digits only rounds first.
"""

from collections.abc import Callable, Sequence
from typing import cast

import numpy as np
import orjson

from regress.core.ndarrays import Flags, Floats
from regress.fast.digits import MOST_DIGITS, rounded
from regress.reports.outputs import Times
from regress.statistics import Value, ValueColumn

_LEAST_FIXED = 1e-4  # Both `repr` and %g give a smaller number an exponent.
_LEAST_PADDED = 1e-9  # Below it an exponent needs no leading zero, and orjson agrees with `repr` again.
_REPR_DIGITS = 16  # before the point, at most


def rows_of_doubles(
    columns: Sequence["ValueColumn | Times"],
    separator: str,
    decimal: str,
    digits: int | None,
    number: Callable[[Value], str],
) -> list[bytes] | None:
    """Return what `Style.rows` gives, or None to decline. `number` writes any value, with a decimal point."""
    if separator not in ",;|\t " or separator == decimal or not len(columns[0]) or any(map(_has_text, columns)):
        return None
    text = _nested_lists(cast(Sequence[ValueColumn], columns), digits, number)
    marks = (separator + decimal).encode()
    if marks != b",.":
        text = text.translate(bytes.maketrans(b",.", marks))
    rows = text.replace(b"[", b"").split(b"]")[:-2]  # from 1,2.5],3,4]]
    rows[0] = marks[:1] + rows[0]  # The others open with the separator that stood between the lists.
    return rows


def _has_text(column: "ValueColumn | Times") -> bool:
    return isinstance(column, list) and str in map(type, column)


def _nested_lists(columns: Sequence[ValueColumn], digits: int | None, number: Callable[[Value], str]) -> bytes:
    """Return the rows as [[1,2.5],[3,NA]]. orjson writes null for each odd value, whose text then takes its place."""
    doubles = np.column_stack([*map(_doubles, columns)])
    doubles += 0.0  # which turns -0 into 0
    precision = min(digits, MOST_DIGITS) if digits else None
    shown = rounded(doubles, precision) if precision else doubles
    sizes = np.abs(shown)
    are_fixed = (sizes >= _LEAST_FIXED) & (sizes < 10.0 ** (precision or _REPR_DIGITS))
    are_odd = ~(are_fixed | (sizes == 0 if precision else sizes < _LEAST_PADDED))
    texts = _odd_texts(columns, doubles, are_odd, precision, number)
    shown[are_odd] = np.nan
    text = orjson.dumps(shown, option=orjson.OPT_SERIALIZE_NUMPY)
    if texts:
        text = text.replace(b"null", b"%b") % tuple(texts)
    if (sizes == np.floor(sizes)).any():
        text = text.replace(b".0,", b",").replace(b".0]", b"]")
    return text


def _doubles(column: ValueColumn) -> Floats:
    """Return the column with infinity, which is odd, for each value that is not a double."""
    if not isinstance(column, list):
        return column
    return np.array([value if isinstance(value, float) else np.inf for value in column])


def _odd_texts(
    columns: Sequence[ValueColumn],
    doubles: Floats,
    are_odd: Flags,
    precision: int | None,
    number: Callable[[Value], str],
) -> list[bytes]:
    """Return the texts of the odd values, row by row."""
    places = np.flatnonzero(are_odd)
    values = doubles.take(places)
    texts = np.full(len(places), number(None).encode(), object)
    are_finite = np.isfinite(values)
    finite = values[are_finite].tolist()
    form = b"%%.%dg " % precision if precision else b"%r "
    texts[are_finite] = np.array((form * len(finite) % tuple(finite)).split(), object)
    others = np.flatnonzero(np.isinf(values))
    for index, place in zip(others.tolist(), places[others].tolist()):
        row, column = divmod(place, len(columns))
        value = columns[column][row]
        texts[index] = number(float(value) if isinstance(value, float) else value).encode()
    return cast(list[bytes], texts.tolist())
