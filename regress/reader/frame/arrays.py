"""The forms in which a column's values are held. Each has a length, gives a value by its row, and can be sliced."""

import sys
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias, TypeVar

from regress.reader.frame.values import moment

if TYPE_CHECKING:
    from numpy.typing import NDArray

T = TypeVar("T")

ROWS_AT_ONCE = 65_536

# A list, a Coded, a Zoned, or a NumPy array of one dimension. Only integers and bools are ever in a masked array.
Array: TypeAlias = Any
NumpyArray: TypeAlias = "NDArray[Any]"


class Coded:
    """Values that repeat. Each row has a code, which is its value's place in `levels`, or -1 if it has no value."""

    def __init__(self, codes: NumpyArray, levels: Array) -> None:
        self.codes = codes
        self.levels = levels

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: int | slice) -> object:
        if isinstance(rows, slice):
            return Coded(self.codes[rows], self.levels)
        code = self.codes[rows]
        return None if code < 0 else self.levels[code]


class Zoned:
    """Times in a time zone: each in UTC, with the minutes by which its own clock is ahead of that."""

    def __init__(self, utc: NumpyArray, offsets: NumpyArray) -> None:
        self.utc = utc
        self.offsets = offsets

    def __len__(self) -> int:
        return len(self.utc)

    def __getitem__(self, rows: int | slice) -> object:
        """One row's value is its cell, as no type of Python's or NumPy's has both nanoseconds and a zone."""
        if isinstance(rows, slice):
            return Zoned(self.utc[rows], self.offsets[rows])
        utc, offset = self.utc[rows], self.offsets[rows]
        if utc != utc:
            return None
        ahead = int(offset.astype("int64"))
        hours, minutes = divmod(abs(ahead), 60)
        sign = "-" if ahead < 0 else "+"
        return moment(f"{utc + offset}{sign}{hours:02}:{minutes:02}")


def is_numpy(values: object) -> bool:
    """Whether this is a NumPy array. Asking does not load NumPy."""
    numpy = sys.modules.get("numpy")
    return numpy is not None and isinstance(values, numpy.ndarray)


def dtype_kind(values: Array) -> str:
    """NumPy's letter for the type of an array's values. It is `O`, for objects, unless this is a NumPy array."""
    return str(values.dtype.kind) if is_numpy(values) else "O"


def unmasked(array: NumpyArray) -> Array:
    """The same values, with a mask only if their type has no gap of its own, as NaN is."""
    if not hasattr(array, "mask"):
        return array
    import numpy as np

    if not np.ma.is_masked(array):
        return np.ma.getdata(array)
    if array.dtype.kind in "iub":
        return array
    if array.dtype.kind in "fM":
        gap = "nan" if array.dtype.kind == "f" else "NaT"
        return np.ma.filled(array, array.dtype.type(gap))
    return array.tolist()


def slices(values: Array) -> Iterator[Array]:
    return (values[start : start + ROWS_AT_ONCE] for start in range(0, len(values), ROWS_AT_ONCE))


def lists(values: Iterable[T]) -> Iterator[list[T]]:
    """What an iterator gives, in lists as long as `slices` are."""
    rest = iter(values)
    while some := list(islice(rest, ROWS_AT_ONCE)):
        yield some
