"""The figure, and the colours, text and legend that every kind of picture uses.

Each artist is given its own settings, as the figure may be drawn later, under any global ones.
"""

import io
from collections.abc import Sequence
from typing import Any, NamedTuple

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from regress.core.errors import escaped

WIDTH = 7.5  # inches
HEIGHT = 5.6
CAPTION_SIZE = 10.0  # points
SMALL_SIZE = 9.0

# Okabe and Ito's colours, which stay distinct under colour blindness, and then three of Tol's.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000", "#882255", "#999933", "#332288")
GREY = "#555555"
PALE_GREY = "#d9d9d9"

_POINTS_PER_INCH = 72
_MARGINS = 30  # points, of both sides together
_LEAST_LABEL_ROOM = 90  # points; the label of a short axis may reach beyond its ends
_LEGEND_KEY_WIDTH = 45  # points, with the gaps on either side


class PaperFigure(Figure):
    """A figure that shows itself in a notebook without pyplot, and whose saved text stays editable."""

    def savefig(self, *args: Any, **kwargs: Any) -> None:  # These are passed on as they come.
        with matplotlib.rc_context({"svg.fonttype": "none", "pdf.fonttype": 42, "ps.fonttype": 42}):
            super().savefig(*args, **kwargs)

    def _repr_png_(self) -> bytes:
        content = io.BytesIO()
        self.savefig(content, format="png")
        return content.getvalue()


class Entry(NamedTuple):
    """Of a legend."""

    sample: Artist
    label: str


class Sheet:
    """A figure with its title. Under that is the `body`, for the caption and the axes; the legend is last."""

    def __init__(self, width: float, height: float, title: str | None) -> None:
        self.figure = PaperFigure((width, height), layout="constrained")
        FigureCanvasAgg(self.figure)
        self.body = self.figure.add_subfigure(self.figure.add_gridspec()[0])
        self.room = width * _POINTS_PER_INCH - _MARGINS  # for a line of text, in points
        if title:
            heading = self.figure.suptitle("", x=0.012, ha="left", fontsize=12, fontweight="bold")
            write(heading, "\n".join(wrapped(escaped(title).split(" "), " ", self.room, 14)))

    def caption(self, lines: Sequence[str]) -> None:
        write(self.body.suptitle("", x=0.012, ha="left", fontsize=CAPTION_SIZE, linespacing=1.4), "\n".join(lines))

    def legend(self, entries: Sequence[Entry]) -> None:
        """Set the entries in as many columns as there is room for, and lengthen the figure by their lines."""
        if not entries:
            return
        widest = max(width_of(entry.label, SMALL_SIZE) for entry in entries)
        columns = max(1, int(self.room // (widest + _LEGEND_KEY_WIDTH)))
        legend = self.figure.legend(
            [entry.sample for entry in entries],
            [""] * len(entries),  # matplotlib would hide a label that starts with an underscore.
            loc="outside lower left",
            frameon=False,
            fontsize=SMALL_SIZE,
            handletextpad=0.3,
            columnspacing=1.5,
            ncols=columns,
        )
        for text, entry in zip(legend.get_texts(), entries):
            write(text, entry.label)
        lines = -(-len(entries) // columns)
        self.figure.set_figheight(self.figure.get_figheight() + 1.5 * SMALL_SIZE * (lines - 1) / _POINTS_PER_INCH)


def write(artist: Text, text: str) -> None:
    """Give an artist some text, in which a $ is a dollar sign. One with none can still be given mathematics by hand."""
    artist.set_text(text)
    artist.set_usetex(False)
    if "$" in text:
        artist.set_parse_math(False)


def label_axes(axes: Axes, *, x: str | None = None, y: str | None = None) -> None:
    """Set the labels that are given, on as many lines as the length of each axis calls for."""
    lengths = [dots * _POINTS_PER_INCH / axes.figure.dpi for dots in axes.bbox.size]
    for axis, label, length in zip((axes.xaxis, axes.yaxis), (x, y), lengths):
        if label is None:
            continue
        paragraphs = [escaped(paragraph).split(" ") for paragraph in label.split("\n")]
        room = max(length, _LEAST_LABEL_ROOM)
        lines = [line for words in paragraphs for line in wrapped(words, " ", room, float(axis.label.get_fontsize()))]
        write(axis.label, "\n".join(lines))


def dress(axes: Axes) -> None:
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#ececec")
    axes.set_axisbelow(True)


def width_of(text: str, size: float) -> float:
    """Return the width of a line in points, at a size in points."""
    return text_to_path.get_text_width_height_descent(text, FontProperties(size=size), ismath=False)[0]


def wrapped(pieces: Sequence[str], joint: str, room: float, size: float) -> list[str]:
    """Return lines that hold as many whole pieces as there is room for."""
    lines = list(pieces[:1])
    for piece in pieces[1:]:
        if width_of(lines[-1] + joint + piece, size) <= room:
            lines[-1] += joint + piece
        else:
            lines[-1] += joint.rstrip()
            lines.append(piece)
    return lines


def shortened(text: str, length: int) -> str:
    """Return a label on one line. One that is too long loses its middle, as labels often differ only at an end.

    >>> shortened("treatment arm number 12", 12)
    'treat…ber 12'
    """
    text = escaped(text)
    if len(text) <= length:
        return text
    return f"{text[: (length - 1) // 2]}…{text[-(length // 2) :]}"
