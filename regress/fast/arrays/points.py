"""The sums of a few points, read straight from the decimals that show them. This does not load NumPy."""

import orjson

from regress.core.column import Column
from regress.reader.frame.arrays import is_numpy
from regress.reader.frame.columns import Native
from regress.sums.triangle import Sums

_MOST_POINTS = 2000  # For more, the array reader repays its fixed cost.


def sums_of_points(x: Native, y: Native) -> Sums | None:
    """Return the sums of 1, x and y; or None unless both are short, as long as each other, and plain numbers."""
    across = _column(x)
    up = across and _column(y)
    if not (across and up and len(across.values) == len(up.values)):
        return None
    return Sums.of([Column([1] * len(up.values)), across, up], weights=None)


def _column(values: Native) -> Column | None:
    """Return None unless all are floats or integers that are written with digits alone, and no exponent.

    >>> column = _column([2, -0.25, 0.1])
    >>> column.values, column.scale
    ([200, -25, 10], 100)
    """
    is_array = is_numpy(values) and values.ndim == 1 and (values.dtype == float or values.dtype.kind in "iu")
    if not ((is_array or type(values) in (list, tuple, range)) and 0 < len(values) <= _MOST_POINTS):
        return None
    numbers = values.tolist() if is_array else list(values)
    if not set(map(type, numbers)) <= {float, int}:
        return None
    try:
        text = orjson.dumps(numbers)  # Its digits are those of `repr`.
    except orjson.JSONEncodeError:  # An integer has more than 64 bits.
        return None
    if text.translate(None, b"0123456789.,-") != b"[]":
        return None
    cells = [cell.partition(b".") for cell in text[1:-1].split(b",")]
    places = max([len(decimals) for _, _, decimals in cells])
    return Column([int(whole + decimals.ljust(places, b"0")) for whole, _, decimals in cells], 10**places)
