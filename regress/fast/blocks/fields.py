"""Where the lines and the cells of a block start and end."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from regress.core.limbs import Ints
from regress.fast.blocks.quotes import hide_quoted
from regress.fast.blocks.text import CR, LF, QUOTE, SPACE, Flags, Text, places_of
from regress.reader.layout import Layout
from regress.reader.records import BLANKS, lines_of, take_record

_MOST_PADDING = 64


class Fields:
    """`lines` is those that are whole records of the usual width. Lines that a quoted cell joins may count as one."""

    def __init__(self, text: Text, layout: Layout, may_join_lines: bool) -> None:
        self._text = text
        self._separator = layout.separator
        self._span = layout.span + layout.border
        if layout.separator == BLANKS:
            separators = text.bytes <= SPACE
        else:
            separators = text.bytes == ord(layout.separator)
            separators |= text.newlines
        may_join_lines &= layout.separator != BLANKS
        doubts, are_joined = hide_quoted(text, separators, may_join_lines) if text.holds(QUOTE) else ([], False)
        if layout.separator == BLANKS and text.holds(ord("#")):  # a remark may follow the data
            doubts += np.flatnonzero(text.bytes == ord("#")).tolist()
        (self._split_blanks if layout.separator == BLANKS else self._split)(separators, doubts)
        self.numbers: Ints = _up_to(len(self.line_ends) + 2)[1:]  # of each record's first line, and of the next
        self.has_joined_lines = are_joined
        if are_joined:
            self.numbers = np.append(1, text.newlines.take(places_of(text.bytes == LF)).nonzero()[0] + 2)

    def _split(self, separators: Flags, doubts: list[int]) -> None:
        ends = places_of(separators)
        self.line_ends: Ints = ends[self._span - 1 :: self._span].copy()
        if doubts or not self._is_regular(ends):
            last = np.flatnonzero(self._text.at(ends) == LF)
            self.line_ends = ends[last]
            ends = ends[self._choose_lines(np.diff(last, prepend=-1), doubts)]
        else:
            self.lines: Ints = _up_to(len(self.line_ends))
        self._ends: Ints = ends.reshape(-1, self._span).T  # a view: only the columns in use are ever copied
        self._starts: Ints | None = None

    def _split_blanks(self, blanks: Flags, doubts: list[int]) -> None:
        changes = np.empty_like(blanks)
        changes[0] = not blanks[0]
        np.not_equal(blanks[1:], blanks[:-1], out=changes[1:])
        cells = changes.nonzero()[0].reshape(-1, 2)
        self.line_ends = cells[self._span - 1 :: self._span, 1].copy()
        if self._text.has_cr:
            self.line_ends += self._text.at(self.line_ends) == CR
        if doubts or not self._is_regular(cells):
            self.line_ends = places_of(self._text.newlines)
            cells = cells[self._choose_lines(np.diff(np.searchsorted(cells[:, 0], self.line_ends), prepend=0), doubts)]
        else:
            self.lines = _up_to(len(self.line_ends))
        self._starts, self._ends = cells.reshape(-1, self._span, 2).T

    def _is_regular(self, cells: Ints) -> bool:
        """Whether `line_ends`, as guessed from the usual width, is right: then every line has that width."""
        is_all = len(cells) == np.count_nonzero(self._text.newlines) * self._span
        return is_all and bool((self._text.at(self.line_ends) == LF).all())

    def _choose_lines(self, counts: Ints, doubts: list[int]) -> Flags | slice:
        """Keep the lines of the usual width, less the records that open where there are doubts. Returns their cells."""
        usual, done = counts == self._span, 0
        for line in sorted(set(np.searchsorted(self.line_ends, doubts).tolist())):
            if line >= done:
                texts = (own[0] for own in self.texts(range(line, len(usual))))
                done = line + len(take_record(next(texts), texts, self._separator)[0])
                usual[line:done] = False
        self.lines = np.flatnonzero(usual)
        return slice(None) if usual.all() else np.repeat(usual, counts)

    def line_starts(self) -> Ints:
        starts = np.empty_like(self.line_ends)
        starts[:1] = 0
        np.add(self.line_ends[:-1], 1, out=starts[1:])
        return starts if len(self.lines) == len(starts) else starts[self.lines]

    def texts(self, lines: Iterable[int]) -> Iterator[list[str]]:
        view, ends = self._text.view, self.line_ends.data
        return (lines_of(bytes(view[ends[line - 1] + 1 if line else 0 : ends[line] + 1])) for line in lines)

    def raw(self, columns: list[int]) -> tuple[Ints, Ints]:
        """The cells of these columns, which are in order, one column after another."""
        first, is_run = columns[0], columns == [*range(columns[0], columns[-1] + 1)]
        chosen = slice(first, columns[-1] + 1) if is_run else columns
        ends = self._ends[chosen].copy()
        if self._starts is not None:
            return self._starts[chosen].ravel(), ends.ravel()
        starts = np.empty_like(ends)
        np.add(ends[:-1] if is_run else self._ends[[column - 1 for column in columns[1:]]], 1, out=starts[1:])
        starts[0] = self._ends[first - 1] + 1 if first else self.line_starts()
        if self._text.has_cr and columns[-1] == self._span - 1:
            ends[-1] -= self._text.at(ends[-1], -1) == CR
        return starts.ravel(), ends.ravel()

    def bare(self, columns: list[int]) -> tuple[Ints, Ints]:
        """The same, less their padding and quotes."""
        starts, ends = self.raw(columns)
        starts = self.past_padding(starts, ends, 1)
        ends = self.past_padding(ends, starts, -1)
        if (quoted := self._text.at(starts) == QUOTE).any():
            quoted &= self._text.at(ends, -1) == QUOTE
            starts, ends = starts + quoted, ends - quoted
        return starts, ends

    def past_padding(self, edges: Ints, limits: Ints, step: int) -> Ints:
        tab = SPACE if self._separator == "\t" else ord("\t")
        for _ in range(0 if self._separator == BLANKS else _MOST_PADDING):
            found = self._text.at(edges, min(step, 0))
            padded = (found == SPACE) | (found == tab)
            if not padded.any() or not (padded := padded & (edges != limits)).any():
                break
            edges = edges + padded if step > 0 else edges - padded
        return edges


def _up_to(count: int) -> Ints:
    return _counting(count.bit_length())[:count]


@functools.cache
def _counting(bits: int) -> Ints:
    """Every block wants the same, so it is made once, and shared."""
    numbers = np.arange(1 << bits)
    numbers.flags.writeable = False
    return numbers
