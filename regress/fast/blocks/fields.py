"""Where the lines and the cells of a block start and end."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from regress.core.limbs import Ints
from regress.fast.blocks.quotes import hide_quoted
from regress.fast.blocks.text import CR, HASH, LF, QUOTE, SPACE, TAB, Flags, Text, places_of
from regress.reader.layout import Layout
from regress.reader.records import BLANKS, lines_of, take_record

_MOST_PADDING = 64  # A cell with more keeps the rest, and so is left to the row reader.


class Fields:
    """The lines of a block, and the cells of those that are whole records of the usual width.

    With `may_join_lines`, lines that a quoted cell joins may count as one. A column is counted as the separators show
    it, so a border is column 0. A cell's end is the place just after it.
    """

    line_ends: Ints  # the place of each line's LF
    lines: Ints  # the indexes of the lines that have cells here
    numbers: Ints  # the number that each line has in the block, from 1, and then that of the line after the last
    has_joined_lines: bool
    _ends: Ints  # by column and by line. It is a view, so that only the columns in use are ever copied.
    _starts: Ints | None  # likewise, or None where each cell starts just after the end of the one before

    def __init__(self, text: Text, layout: Layout, may_join_lines: bool) -> None:
        self._text = text
        self._separator = layout.separator
        self._span = layout.span + int(layout.border)
        self.has_joined_lines = False
        if layout.separator == BLANKS:
            self._split_at_blanks()
        else:
            self._split_at_separator(may_join_lines)
        if self.has_joined_lines:
            ends_a_record = text.newlines.take(places_of(text.bytes == LF))
            self.numbers = np.append(1, ends_a_record.nonzero()[0] + 2)
        else:
            self.numbers = _up_to(len(self.line_ends) + 2)[1:]

    def _split_at_separator(self, may_join_lines: bool) -> None:
        """Each separator or line ending that is outside quotes ends a cell."""
        text = self._text
        separators = text.bytes == ord(self._separator)
        separators |= text.newlines
        doubts: list[int] = []
        if text.holds(QUOTE):
            doubts, self.has_joined_lines = hide_quoted(text, separators, may_join_lines)
        ends = places_of(separators)
        self.line_ends = ends[self._span - 1 :: self._span].copy()
        if not doubts and self._is_regular(len(ends)):
            self.lines = _up_to(len(self.line_ends))
        else:
            last_cells = np.flatnonzero(text.at(ends) == LF)
            self.line_ends = ends[last_cells]
            ends = ends[self._choose_lines(np.diff(last_cells, prepend=-1), doubts)]
        self._starts = None
        self._ends = ends.reshape(-1, self._span).T

    def _split_at_blanks(self) -> None:
        """Each run of bytes that are not blanks, or are within quotes, is a cell."""
        text = self._text
        blanks = text.bytes <= SPACE
        doubts: list[int] = []
        if text.holds(QUOTE):
            doubts = hide_quoted(text, blanks, may_join_lines=False).doubts
        if text.holds(HASH):  # A remark may follow the data.
            doubts += np.flatnonzero(text.bytes == HASH).tolist()
        is_edge = np.empty_like(blanks)
        is_edge[0] = not blanks[0]
        np.not_equal(blanks[1:], blanks[:-1], out=is_edge[1:])
        cells = is_edge.nonzero()[0].reshape(-1, 2)  # a start and an end for each
        self.line_ends = cells[self._span - 1 :: self._span, 1].copy()
        if text.has_cr:
            self.line_ends += text.at(self.line_ends) == CR
        if not doubts and self._is_regular(len(cells)):
            self.lines = _up_to(len(self.line_ends))
        else:
            self.line_ends = places_of(text.newlines)
            cell_counts = np.diff(np.searchsorted(cells[:, 0], self.line_ends), prepend=0)
            cells = cells[self._choose_lines(cell_counts, doubts)]
        self._starts, self._ends = cells.reshape(-1, self._span, 2).T

    def _is_regular(self, cell_count: int) -> bool:
        """Whether `line_ends`, as guessed from the usual width, is right: then every line has that width."""
        if cell_count != np.count_nonzero(self._text.newlines) * self._span:
            return False
        return bool((self._text.at(self.line_ends) == LF).all())

    def _choose_lines(self, cell_counts: Ints, doubts: list[int]) -> Flags | slice:
        """Set `lines` to those of the usual width, less the records that open in a line that has a doubtful place.

        Returns which of the block's cells are theirs.
        """
        is_chosen = cell_counts == self._span
        record_end = 0
        for line in sorted(set(np.searchsorted(self.line_ends, doubts).tolist())):
            if line >= record_end:
                onwards = (texts[0] for texts in self.texts(range(line, len(is_chosen))))
                record, _ = take_record(next(onwards), onwards, self._separator)
                record_end = line + len(record)
                is_chosen[line:record_end] = False
        self.lines = np.flatnonzero(is_chosen)
        return slice(None) if is_chosen.all() else np.repeat(is_chosen, cell_counts)

    def only(self, rows: Ints) -> "Fields":
        """The same block, with cells for no more than these of its `lines`."""
        import copy

        fewer = copy.copy(self)
        fewer.lines = self.lines.take(rows)
        fewer._ends = self._ends[:, rows]
        if self._starts is not None:
            fewer._starts = self._starts[:, rows]
        return fewer

    def line_starts(self) -> Ints:
        """Where each of `lines` starts."""
        starts = np.empty_like(self.line_ends)
        starts[:1] = 0
        np.add(self.line_ends[:-1], 1, out=starts[1:])
        return starts if len(self.lines) == len(starts) else starts[self.lines]

    def texts(self, lines: Iterable[int]) -> Iterator[list[str]]:
        """The text of each of these lines, as the row reader wants it: one string, or several if it was joined."""
        ends = self.line_ends.data
        for line in lines:
            start = ends[line - 1] + 1 if line else 0
            yield lines_of(bytes(self._text.view[start : ends[line] + 1]))

    def raw(self, columns: list[int]) -> tuple[Ints, Ints]:
        """The starts and the ends of the cells in these columns, which ascend. One column comes after another."""
        first, last = columns[0], columns[-1]
        are_adjacent = columns == list(range(first, last + 1))
        chosen = slice(first, last + 1) if are_adjacent else columns
        ends = self._ends[chosen].copy()
        if self._starts is not None:
            return self._starts[chosen].ravel(), ends.ravel()
        starts = np.empty_like(ends)
        starts[0] = self._ends[first - 1] + 1 if first else self.line_starts()
        ends_before = ends[:-1] if are_adjacent else self._ends[[column - 1 for column in columns[1:]]]
        np.add(ends_before, 1, out=starts[1:])
        if self._text.has_cr and last == self._span - 1:
            ends[-1] -= self._text.at(ends[-1], -1) == CR
        return starts.ravel(), ends.ravel()

    def ends(self, column: int) -> Ints:
        """The ends that `raw` gives for one column, at half the cost."""
        ends: Ints = self._ends[column].copy()
        if self._starts is None and self._text.has_cr and column == self._span - 1:
            ends -= self._text.at(ends, -1) == CR
        return ends

    def bare(self, columns: list[int]) -> tuple[Ints, Ints]:
        """The same as `raw`, less the cells' padding and quotes."""
        starts, ends = self.raw(columns)
        starts = self.past_padding(starts, ends, 1)
        ends = self.past_padding(ends, starts, -1)
        is_quoted = self._text.at(starts) == QUOTE
        if not is_quoted.any():
            return starts, ends
        is_quoted &= self._text.at(ends, -1) == QUOTE
        return starts + is_quoted, ends - is_quoted

    def past_padding(self, edges: Ints, limits: Ints, step: int) -> Ints:
        """Starts moved on (a `step` of 1) or ends moved back (-1) over padding, but not beyond their limits."""
        if self._separator == BLANKS:
            return edges
        other_padding = SPACE if self._separator == "\t" else TAB
        for _ in range(_MOST_PADDING):
            inner_bytes = self._text.at(edges, 0 if step > 0 else -1)
            is_padded = (inner_bytes == SPACE) | (inner_bytes == other_padding)
            if is_padded.any():
                is_padded &= edges != limits
            if not is_padded.any():
                break
            edges = edges + is_padded if step > 0 else edges - is_padded
        return edges


def _up_to(count: int) -> Ints:
    """The same as `np.arange`, but read-only. Every block wants much the same, so they share one array."""
    return _shared_range(count.bit_length())[:count]


@functools.cache
def _shared_range(bits: int) -> Ints:
    numbers = np.arange(1 << bits)
    numbers.flags.writeable = False
    return numbers
