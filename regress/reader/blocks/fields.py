"""Where the lines and the cells of a block start and end."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from regress.reader.blocks.text import CR, LF, QUOTE, SPACE, Flags, Text
from regress.reader.layout import Layout
from regress.reader.records import BLANKS, extent, lines_of
from regress.vectors.limbs import Ints

_MOST_PADDING = 64


class Fields:
    """`lines` is the lines that are whole records of the usual width, each with a row in `starts` and `ends`."""

    def __init__(self, text: Text, layout: Layout) -> None:
        self._text = text
        self._separator = layout.separator
        self._has_quotes = b'"' in text.data
        self._padding = [pad for pad in b" \t" if layout.separator not in (BLANKS, chr(pad)) and pad in text.data]
        newlines = text.padded == LF
        if layout.separator == BLANKS:
            separators = text.padded <= SPACE
        else:
            separators = text.padded == ord(layout.separator)
            separators |= newlines
        doubts: list[int] = []
        if self._has_quotes:
            quoted, doubts = self._quoted(separators, newlines)
            separators &= ~quoted
        split = self._split_blanks if layout.separator == BLANKS else self._split
        starts, ends, self.line_ends, counts = split(separators, newlines, layout.span)
        usual = self._without(doubts, counts == layout.span)
        if not usual.all():
            kept = np.repeat(usual, counts)
            starts, ends = starts[kept], ends[kept]
        self.lines: Ints = np.flatnonzero(usual) if not usual.all() else np.arange(len(usual))
        self.starts, self.ends = starts.reshape(-1, layout.span), ends.reshape(-1, layout.span)
        if text.has_cr and layout.separator != BLANKS:
            self.ends[:, -1] -= text.at(self.ends[:, -1] - 1) == CR

    def _split(self, separators: Flags, newlines: Flags, span: int) -> tuple[Ints, Ints, Ints, Ints]:
        """The start and end of each cell, the end of each line, and how many cells each line has."""
        ends = np.flatnonzero(separators)
        starts = np.empty_like(ends)
        starts[0] = 0
        np.add(ends[:-1], 1, out=starts[1:])
        line_ends = ends[span - 1 :: span].copy()
        if len(ends) == np.count_nonzero(newlines) * span and (self._text.at(line_ends) == LF).all():
            return starts, ends, line_ends, np.broadcast_to(span, len(line_ends))
        last = np.flatnonzero(self._text.at(ends) == LF)
        return starts, ends, ends[last], np.diff(last, prepend=-1)

    def _split_blanks(self, blanks: Flags, newlines: Flags, span: int) -> tuple[Ints, Ints, Ints, Ints]:
        changes = np.empty_like(blanks)
        changes[0] = not blanks[0]
        np.not_equal(blanks[1:], blanks[:-1], out=changes[1:])
        edges = np.flatnonzero(changes)
        starts, ends = edges[::2], edges[1::2]
        line_ends = ends[span - 1 :: span].copy()
        if self._text.has_cr:
            line_ends += self._text.at(line_ends) == CR
        if len(ends) == np.count_nonzero(newlines) * span and (self._text.at(line_ends) == LF).all():
            return starts, ends, line_ends, np.broadcast_to(span, len(line_ends))
        line_ends = np.flatnonzero(newlines)
        return starts, ends, line_ends, np.diff(np.searchsorted(starts, line_ends), prepend=0)

    def _quoted(self, separators: Flags, newlines: Flags) -> tuple[Flags, list[int]]:
        """The bytes within quotes; and places in the lines where pairing off the quotes may not be the way to tell."""
        quotes = self._text.padded == QUOTE
        quoted, doubts = _after_odd_count(quotes), list[int]()
        if (quoted & newlines).any():  # start each line afresh, by closing any quote left open
            line_ends = np.flatnonzero(newlines)
            left_open = line_ends[np.diff(quoted[line_ends], prepend=False)]
            closed = quotes.copy()
            closed[left_open] = True
            quoted, doubts = _after_odd_count(closed), left_open.tolist()
        # A quote opens only at the start of a cell, or as the second of a doubled pair. Otherwise it is an inch mark.
        may_open = separators | quotes
        if SPACE in self._padding:
            may_open[1:] |= separators[:-1] & (self._text.padded[1:] == SPACE)
        stray = quotes[1:] & quoted[1:] & ~may_open[:-1]
        return quoted, doubts + (np.flatnonzero(stray).tolist() if stray.any() else [])

    def _without(self, doubts: list[int], usual: Flags) -> Flags:
        """Strike out the records that open on the lines of these places, and blank-separated lines with remarks."""
        if self._separator == BLANKS and b"#" in self._text.data:
            usual[np.searchsorted(self.line_ends, np.flatnonzero(self._text.bytes == ord("#")))] = False
        done = 0
        for line in np.unique(np.searchsorted(self.line_ends, doubts)).tolist() if doubts else []:
            if line >= done:
                done = line + extent(self.texts(range(line, len(usual))), self._separator)[0]
                usual[line:done] = False
        return usual

    def line_bounds(self, lines: Ints) -> tuple[Ints, Ints]:
        return (self.line_ends[lines - 1] + 1) * (lines > 0), self.line_ends[lines]

    def texts(self, lines: Iterable[int]) -> Iterator[str]:
        data, ends = self._text.data, self.line_ends.data
        return (lines_of(data[ends[line - 1] + 1 if line else 0 : ends[line] + 1])[0] for line in lines)

    def bare(self, columns: Sequence[int]) -> tuple[Ints, Ints]:
        """These columns, one after another, less their padding and quotes."""
        starts = np.concatenate([self.starts[:, column] for column in columns])
        ends = np.concatenate([self.ends[:, column] for column in columns])
        if self._padding:
            self._trim(starts, ends)
        if self._has_quotes and (quoted := self._text.at(starts) == QUOTE).any():
            quoted &= self._text.at(ends - 1) == QUOTE
            starts += quoted
            ends -= quoted
        return starts, ends

    def _trim(self, starts: Ints, ends: Ints) -> None:
        for edge, behind, move in ((starts, 0, np.add), (ends, 1, np.subtract)):
            for _ in range(_MOST_PADDING):
                found = self._text.at(edge - behind if behind else edge)
                padded = (found == self._padding[0]) | (found == self._padding[-1])
                if not padded.any() or not (padded := padded & (starts < ends)).any():
                    break
                move(edge, padded, out=edge)


def _after_odd_count(flags: Flags) -> Flags:
    """For each place, whether an odd number of the flags up to it are set. Works on 64 places at a time."""
    bits = np.packbits(flags, bitorder="little").view("<u8")
    for shift in (1, 2, 4, 8, 16, 32):
        bits ^= bits << shift
    bits[1:] ^= -np.bitwise_xor.accumulate(bits[:-1] >> 63)
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool)
