"""Each value that a Python program may hold, as the cell that would show it in a file."""

import re
import sys
from datetime import datetime
from fractions import Fraction
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import numpy as np

_MISSING = ("NaT", "<NA>", "NaN", "--")  # as pandas, Decimal and NumPy's masked arrays show their gaps
_ISO_TIME = r"(.+?)(?:T(\d\d)(?::(\d\d))?(?::(\d\d))?(?:\.(\d+))?([-+].+)?)?"


class ExactCell(str):
    """A cell that stands for a number, though no decimal spells it: that of a Fraction, or of a bool."""

    value: Fraction


def _exact(text: str, value: Fraction) -> ExactCell:
    exact = ExactCell(text)
    exact.value = value
    return exact


FALSE = _exact("FALSE", Fraction(0))
TRUE = _exact("TRUE", Fraction(1))


def cell(value: object) -> str:
    """The text of a value, which is empty if the value is missing.

    >>> [cell(value) for value in (2.0, -0.0, 0.1, float("nan"), None, True, datetime(2024, 1, 31))]
    ['2', '0', '0.1', '', '', 'TRUE', '2024-01-31']
    """
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, float):
        # `str` would not do, as NumPy's print options can shorten it. Adding 0 turns -0.0 into 0.0.
        return "" if value != value else repr(float(value) + 0.0).removesuffix(".0")
    if value is None:
        return ""
    if isinstance(value, bool):
        return TRUE if value else FALSE
    if isinstance(value, int):
        return _integer(value)
    if isinstance(value, Fraction):
        return _exact(str(value), value)
    if isinstance(value, datetime):
        return moment(value.isoformat())
    numpy = sys.modules.get("numpy")
    if numpy and isinstance(value, numpy.generic):
        return _numpy_scalar(value)
    if numpy and isinstance(value, numpy.ndarray) and value.ndim == 0 and value is not numpy.ma.masked:
        return cell(value[()])
    text = str(value)
    return "" if text in _MISSING else text


def moment(iso: str) -> str:
    """A time in ISO 8601, in the one form that it has here whatever its unit. That is the form in pandas' CSV.

    >>> [moment(iso) for iso in ("2024-01-31T00:00:00.000", "2024-01-31T09", "2024-01-31T00:00:00.500000+01:00")]
    ['2024-01-31', '2024-01-31 09:00:00', '2024-01-31 00:00:00.500+01:00']
    """
    match = re.fullmatch(_ISO_TIME, iso)
    if iso == "NaT" or not match:
        return ""
    day, hour, minute, second, decimals, offset = match.groups("")
    time = ":".join(part or "00" for part in (hour, minute, second))
    while decimals.endswith("000"):
        decimals = decimals[:-3]
    if decimals:
        time += f".{decimals}"
    if time == "00:00:00" and not offset:
        return day
    return f"{day} {time}{offset}"


def _integer(value: int) -> str:
    try:
        return str(value)
    except ValueError:  # Python will not show so many digits. This text is past the limit on digits too.
        return "9" * 999


def _numpy_scalar(value: "np.generic") -> str:
    """A float has the shortest decimals of its own type, so that a float32 of 0.1 is one tenth."""
    import numpy as np

    if isinstance(value, np.bool):
        return TRUE if value else FALSE
    if isinstance(value, np.datetime64):
        is_month_or_year = np.datetime_data(value.dtype)[0] in ("M", "Y")
        return moment(str(value.astype("M8[D]") if is_month_or_year else value))
    if not isinstance(value, np.floating):
        text = str(value)
        return "" if text in _MISSING else text
    if value != value:
        return ""
    if value == 0:
        return "0"
    # The exponent appears where it does in the `repr` of a Python float.
    if 1e-4 <= abs(float(value)) < 1e16:
        return np.format_float_positional(value, trim="-")
    return np.format_float_scientific(value, trim="-")
