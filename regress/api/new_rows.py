"""What may be given to a fit in place of a table: one row, or one column."""

from collections.abc import Iterable, Mapping
from typing import Any

from regress.core.errors import RegressError, UsageError
from regress.reader.frame.tables import is_of_a_library, table_of
from regress.terms.model import Model, column_of


def _is_scalar(value: object) -> bool:
    return isinstance(value, str) or not isinstance(value, Iterable)


def as_table(new: Any, model: Model) -> Any:
    """A dict of values is one row, as is a row of a pandas frame. A flat sequence is the one column that is needed."""
    if _is_pandas_row(new, model):
        return {name: [new.iloc[place]] for place, name in enumerate(new.index)}
    if isinstance(new, Mapping):
        return {name: [value] for name, value in new.items()} if all(map(_is_scalar, new.values())) else new
    if len(model.variables) != 1 or not _is_flat(new):
        return new
    if is_of_a_library(new):  # The items of an Arrow array are not plain values.
        pieces = table_of({"the column": new}).columns[0].pieces()
        return [(piece[row],) for piece in pieces for row in range(len(piece))]
    return [(value,) for value in new]


def as_unknowns(values: object, model: Model, *, own_units: bool) -> object:
    """A table of unknowns, from a sequence of the response's values."""
    response = model.response
    if len(response.variables) != 1 or (response.node.op != "cell" and not own_units):
        raise UsageError("the response is an expression, so give a dict of its columns, or own_units=True")
    return {model.schema.name(column_of(response.variables[0])): values}


def _is_flat(new: Any) -> bool:
    if isinstance(new, list | tuple | range):
        return all(map(_is_scalar, new[:1]))
    if is_of_a_library(new) and hasattr(new, "null_count") and not hasattr(new, "shape"):  # an Arrow array
        return True
    has_fields = getattr(getattr(new, "dtype", None), "names", None)
    return len(getattr(new, "shape", ())) == 1 and not has_fields


def _is_pandas_row(new: Any, model: Model) -> bool:
    """Whether this is a Series whose index names columns, as `frame.iloc[0]` is, rather than a column of values."""
    if not (is_of_a_library(new) and hasattr(new, "iloc") and new.ndim == 1):
        return False
    names = model.schema.names
    if len(model.variables) != 1:
        return bool(names)
    needed = model.schema.name(column_of(model.variables[0]))
    if new.index.dtype.kind in "iu":  # Numbers may label the rows just as well as the columns.
        if tuple(map(str, new.index[: len(names) + 1])) == names:
            remedies = "give a frame for a row, or call to_numpy() for a column"
            raise RegressError(f"this Series may be a row of the table or a column of values; {remedies}")
        return False
    return str(new.name) != needed and any(name in new.index for name in names)
