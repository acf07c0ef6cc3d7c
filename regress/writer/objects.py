"""An object as one line of JSON."""

import functools
import json
import math

from regress.core.text import encode
from regress.reports.outputs import Json
from regress.writer.style import Style


def json_text(value: Json, digits: int | None) -> str:
    """Not json.dumps, which would round each number to a double, and write undecodable bytes as invalid Unicode."""
    return _text(value, Style(digits=digits))


def _text(value: Json, style: Style) -> str:
    if isinstance(value, float):
        return style.number(value) if math.isfinite(value) else "null"
    if isinstance(value, str):
        return _string(value)
    if isinstance(value, dict):
        return "{" + ", ".join([f"{_string(name)}: {_text(each, style)}" for name, each in value.items()]) + "}"
    if isinstance(value, list):
        return "[" + ", ".join([_text(each, style) for each in value]) + "]"
    return "null" if value is None else style.number(value)


@functools.lru_cache(1 << 12)
def _string(text: str) -> str:
    return json.dumps(encode(text).decode(errors="backslashreplace"))
