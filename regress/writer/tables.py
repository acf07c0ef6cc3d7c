"""Columns of text, lined up for people."""

import textwrap
import unicodedata
from collections.abc import Sequence

from regress.core.errors import escaped

WIDTH = 80
GAP = 2  # between columns
_LEAST_MARGIN = 4
_MARGIN_WHEN_TOO_WIDE = 20  # where the numbers alone are wider than the page, so that wrapping would gain nothing


def table(names: Sequence[str], columns: Sequence[Sequence[str]], gap: int = GAP) -> list[str]:
    """Names on the left, and columns to the right. A name too long for the room that is left has lines of its own."""
    names = [*map(escaped, names)]
    room = room_beside(columns, gap)
    longest_allowed = max(_LEAST_MARGIN, room if room >= 0 else _MARGIN_WHEN_TOO_WIDE)
    margin = max(length for length in (_LEAST_MARGIN, *map(printed_width, names)) if length <= longest_allowed)
    lines = []
    for name, *texts in zip(names, *map(right_aligned, columns)):
        if printed_width(name) > margin:
            lines += textwrap.wrap(name, WIDTH * len(name) // printed_width(name))
            name = ""
        lines.append((" " * gap).join([name + " " * (margin - printed_width(name)), *texts]))
    return lines


def room_beside(columns: Sequence[Sequence[str]], gap: int = GAP) -> int:
    return WIDTH - sum(max(map(len, column)) + gap for column in columns)


def right_aligned(texts: Sequence[str]) -> list[str]:
    width = max(map(len, texts))
    return [text.rjust(width) for text in texts]


def printed_width(text: str) -> int:
    """In a terminal's columns: an accent takes none, and a Chinese character two."""
    visible = (character for character in text if not unicodedata.combining(character))
    return sum(2 if unicodedata.east_asian_width(character) in "WF" else 1 for character in visible)
