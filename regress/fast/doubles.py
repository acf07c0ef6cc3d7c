"""Many doubles as text. orjson writes what `repr` does, ten times as fast, for numbers that need no exponent."""

from collections.abc import Sequence

import numpy as np
import orjson

from regress.core.ndarrays import Floats
from regress.reports.outputs import Times
from regress.statistics import ValueColumn


def rows_of_doubles(columns: Sequence["ValueColumn | Times"], separator: str, decimal: str) -> list[bytes] | None:
    """What `Style.rows` gives for the nearest doubles, or None to decline."""
    if separator not in ",;|\t " or separator == decimal or not len(columns[0]) or not all(map(_are_doubles, columns)):
        return None
    matrix = np.column_stack([np.asarray(column, float) for column in columns])
    text = _nested_lists(matrix).replace(b"[", b"")  # now as 1,2.5],3,4]]
    marks = (separator + decimal).encode()
    if marks != b",.":
        text = text.translate(bytes.maketrans(b",.", marks))
    rows = text.split(b"]")[:-2]
    rows[0] = marks[:1] + rows[0]  # the others open with the separator that stood between the lists
    return rows


def _are_doubles(column: "ValueColumn | Times") -> bool:
    return not isinstance(column, list) or {*map(type, column)} <= {float, type(None)}


def _nested_lists(matrix: Floats) -> bytes:
    """As [[1,2.5],[3,NA]]. It uses the matrix up."""
    matrix += 0.0  # which turns -0 into 0
    sizes = np.abs(matrix)
    are_odd = ~(((sizes >= 1e-4) | (sizes == 0)) & (sizes < 1e16))
    odd_values = matrix[are_odd].tolist()
    matrix[are_odd] = np.nan  # orjson writes null for each, and `repr` of the value goes in its place
    first, *after_each_n = orjson.dumps(matrix, option=orjson.OPT_SERIALIZE_NUMPY).split(b"n")
    text = first + b"".join([b"%r%b" % (value, piece[3:]) for value, piece in zip(odd_values, after_each_n)])
    if np.isnan(sizes).any():
        text = text.replace(b"nan", b"NA")
    if (sizes == np.floor(sizes)).any():
        text = text.replace(b".0,", b",").replace(b".0]", b"]")
    return text
