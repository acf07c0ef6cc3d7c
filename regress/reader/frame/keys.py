"""From the text of a group's key back to the value that its column holds."""

from collections.abc import Callable
from functools import partial

from regress.reader.frame.arrays import Array, Coded, dtype_kind
from regress.reader.frame.values import FALSE, TRUE, cell

_VALUES_FOR_TYPE = 1000  # so many objects show a column's type
_PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "u": int, "f": float}  # by NumPy's letter


def key_reader(values: Array) -> Callable[[str], object]:
    """A function that gives a bool or a number if the column holds those, and otherwise the text.

    >>> key_reader([2019, None, 2020])("2020"), key_reader([1.0, 2.5])("1"), key_reader(["7"])("7")
    (2020, 1.0, '7')
    """
    types = _types_in(values)
    if types == {bool}:
        return _as_truth
    if types and types <= {int, float}:
        return partial(_as_number, int in types)
    return str


def _types_in(values: Array) -> set[type]:
    """The Python types of the values that are not missing."""
    if isinstance(values, Coded):
        return _types_in(values.levels)
    letter = dtype_kind(values)
    if letter != "O":
        return {_PYTHON_TYPES.get(letter, str)}
    present = (values[row] for row in range(min(len(values), _VALUES_FOR_TYPE)))
    return {_python_type(value) for value in present if cell(value)}


def _python_type(value: object) -> type:
    letter = getattr(getattr(value, "dtype", None), "kind", "")
    return _PYTHON_TYPES.get(letter, type(value))


def _as_truth(text: str) -> object:
    return {str(TRUE): True, str(FALSE): False}.get(text, text)


def _as_number(has_integers: bool, text: str) -> object:
    if has_integers and text.removeprefix("-").isdecimal():
        return int(text)
    try:
        return float(text)
    except ValueError:  # The column has text too, below the values that showed its type.
        return text
