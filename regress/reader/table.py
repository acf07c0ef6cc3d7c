"""A table in one or more sources of text: its layout, then its data in blocks of whole records."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import Dialect, Selection, T, Task
from regress.core.errors import NoData, Origin, RegressError, quoted
from regress.core.jobs import Family, Job, Tally, union
from regress.core.switch import repays
from regress.reader import cutting
from regress.reader.conventions import Conventions, Sample, refuse_other_mark, settle
from regress.reader.layout import Hints
from regress.reader.layout.find import layout_of, refuse_other_columns
from regress.reader.layout.grid import NUMBER, Grid, Row
from regress.reader.layout.heading import Heading, find_heading
from regress.reader.layout.separator import best_grid
from regress.reader.opening import Opening, is_enough
from regress.reader.records import is_comment
from regress.reader.scan import BYTES_FOR_WORKERS, Blocks, FileStart, Piece, TextPass
from regress.reader.source import Source

if TYPE_CHECKING:
    from regress.fast.workers.ranges import Middle

CHUNK_BYTES = 960 << 10  # A block is about this long: it fits the cache and a pipe, yet repays the calls into NumPy.
_MOST_RANGES = 6  # of lines, that a note lists


class _Named(NamedTuple):
    """The first file that has a header, with which those of the others must agree."""

    heading: Heading
    header_line: int
    origin: Origin


class Table:
    """Sources of text, one after another, as one table.

    Making it reads the opening lines, and finds the `layout` and the `schema`. Each `scan` then reads the rows.
    """

    def __init__(self, sources: list[Source], hints: Hints, cores: int = 1) -> None:
        self.name = sources[0].name
        self.hints = hints
        self.size = sum(status.st_size for source in sources if (status := source.status()))  # of regular files only
        self._bytes_read = 0  # in the current pass, but for a middle that is being run
        self._middle: Middle | None = None
        self._first_middles: dict[int, Middle | None] = {}  # by source, as its first reading had them
        self._sources = sources
        self._cores = cores
        self._conventions: Conventions | None = None
        self._named: _Named | None = None

        openings = self._read_ahead()
        self._unused_openings = openings  # The first pass goes on from these.
        declared = next((opening.separator for opening in openings if opening.separator), None)
        files = [opening.lines for opening in openings]
        self._grid = best_grid(files, hints._replace(separator=hints.separator or declared))
        if not self._grid.body:
            raise _no_rows(self._grid, openings)
        self._headings = [self._heading(opening, rows) for opening, rows in zip(openings, self._grid.files)]
        self.samples = [self._sample(opening, heading) for opening, heading in zip(openings, self._headings)]
        self.layout = layout_of(self._grid, self._headings)
        self.schema = self.layout.schema

    @property
    def bytes_read(self) -> int:
        """In the current pass."""
        return self._bytes_read + (self._middle.reached - self._middle.start if self._middle else 0)

    def header_place(self) -> str:
        """Where the header is, as in `a.csv, line 2`, or "" if there is none."""
        return self._named.origin.place(self._named.header_line) if self._named else ""

    def scan(self, selection: Selection, new_task: Callable[[], Task[T]]) -> TextPass[T]:
        """A pass over the rows. Only sources that were opened with `twice` can have a second."""
        rules = self.layout, selection, self._settled(selection)
        return TextPass(Blocks(self._pieces(selection), self.size, self._cores), rules, new_task)

    def scan_each(self, jobs: Sequence[Job], families: Sequence[Family]) -> list[Tally]:
        from regress.reader.several import scan_each

        selection = union([job.selection for job in jobs])
        blocks = Blocks(self._pieces(selection), self.size, self._cores)
        return scan_each(blocks, self.layout, self._settled(selection), jobs, families)

    def dialect(self, selection: Selection) -> Dialect:
        conventions = self._settled(selection)
        decimal = conventions.decimal if conventions.is_shown else None
        return Dialect(self.layout.separator, decimal, conventions.day_first)

    def _settled(self, selection: Selection) -> Conventions:
        """The conventions, which the first selection settles for every pass."""
        if self._conventions is None:
            self._conventions = settle(self.samples, self.layout, selection, self.hints)
        return self._conventions

    def _open(self, source: Source) -> Opening:
        return Opening(source, CHUNK_BYTES, self.hints.lines)

    def _read_ahead(self) -> list[Opening]:
        """As much as `cat` of the files would show: a small first file leaves room for the next."""
        openings = []
        rows = size = 0
        for source in self._sources:
            opening = self._open(source)
            openings.append(opening)
            rows += opening.rows
            size += opening.size
            if not opening.is_whole or is_enough(rows, size):
                break
        return openings

    def _heading(self, opening: Opening, rows: list[Row]) -> Heading:
        """One file's heading, checked against the first header."""
        try:
            heading = find_heading(self._grid, rows, opening.lines, opening.origin.lines_before)
            if not heading.body and not opening.is_whole:
                raise RegressError("no rows of the table in the opening lines; give their lines with --lines")
            if self._named:
                refuse_other_columns(heading, self._named.heading, self._named.origin.source)
        except RegressError as error:
            raise error.within(opening.origin) from None
        if heading.header and not self._named:
            self._named = _Named(heading, heading.header.line, opening.origin)
        return heading

    def _later_heading(self, opening: Opening, selection: Selection) -> Heading:
        """The heading of a file that had no part in settling the layout and the conventions, checked against both."""
        heading = self._heading(opening, self._grid.rows_of(opening.lines))
        conventions = self._settled(selection)
        if conventions.is_shown and not self.hints.decimal:
            columns = [wanted.column for wanted in selection.inputs if not wanted.is_time]
            sample = self._sample(opening, heading)
            refuse_other_mark(sample, self.layout, columns, conventions.decimal, self.hints.missing)
        return heading

    def _sample(self, opening: Opening, heading: Heading) -> Sample:
        return Sample(opening.origin, [row for row in heading.body if self._grid.fits(row)])

    def _pieces(self, selection: Selection) -> Iterator[Piece]:
        """For each file, its start and then its blocks. A file is opened only when its turn comes."""
        openings, self._unused_openings = self._unused_openings, []
        self._bytes_read = 0
        for index, source in enumerate(self._sources):
            opening = openings[index] if index < len(openings) else self._open(source)
            heading = self._headings[index] if index < len(self._headings) else self._later_heading(opening, selection)
            origin = opening.origin
            if selection.strict and not heading.header:
                _refuse_titles_with_numbers(heading.others, origin)
            body_origin = origin._replace(lines_before=origin.lines_before + heading.start)
            yield FileStart(body_origin, _places(heading.others, origin))
            yield from self._middle_of(index, opening, heading.start)
            for block in cutting.blocks(opening.chunks(heading.start), self.layout.separator):
                self._bytes_read += len(block)
                yield block

    def _middle_of(self, index: int, opening: Opening, heading_lines: int) -> Iterator["Middle"]:
        """For a large regular file, the blocks that each process can read for itself. Its chunks then follow those."""
        source = self._sources[index]
        file = source.file
        if not file or file.closed:
            return
        if index not in self._first_middles:
            middle = self._first_middles[index] = self._new_middle(source, opening, heading_lines)
        elif middle := self._first_middles[index]:
            opening.give_back(heading_lines)
            middle = middle.again(file.fileno())
        if middle:
            self._middle = middle
            yield middle
            self._bytes_read, self._middle = self.bytes_read, None
            file.seek(middle.reached)

    def _new_middle(self, source: Source, opening: Opening, heading_lines: int) -> "Middle | None":
        assert source.file
        is_divisible = self._cores > 1 and self.hints.lines == (1, None) and hasattr(os, "pread")
        size = os.fstat(source.file.fileno()).st_size
        if not (is_divisible and repays(size, BYTES_FOR_WORKERS)):
            return None
        from regress.fast.workers.ranges import Middle

        start = source.file.tell() - opening.give_back(heading_lines)
        return Middle(source.file.fileno(), start, size, CHUNK_BYTES, self.layout.separator, twice=source.twice)


def _no_rows(grid: Grid, openings: list[Opening]) -> RegressError:
    """Why the opening lines have no row. A line or two of text, such as a header, is no data rather than bad data."""
    lines = [line for opening in openings for line in opening.lines if line.strip()]
    comments = [line for line in lines if is_comment(line)]
    texts = {row.text for rows in grid.files for row in rows}
    may_be_rows = len(comments) >= len(texts) and any(map(str.isdigit, "".join(comments)))
    about_comments = "a line that starts with # is a comment, so if those are the rows, put their first cells in quotes"
    if len(texts) <= 2 and openings[-1].is_whole:
        return NoData(f"no data to fit; {about_comments}" if may_be_rows else "no data to fit", lines)
    remedy = about_comments if may_be_rows else "if the separator is unusual, give it with -d"
    return RegressError(f"no numbers in the opening lines; {remedy}").within(openings[-1].origin)


def _refuse_titles_with_numbers(titles: list[Row], origin: Origin) -> None:
    """With no header to set them apart from the rows, such titles are too doubtful for --strict."""
    for title in titles:
        if NUMBER in title.kinds and not title.is_directive:
            message = f"{quoted(title.text)} is above the rows and has a number, so --strict refuses to leave it out"
            raise RegressError(message, title.line).within(origin)


def _places(rows: list[Row], origin: Origin) -> str:
    """Where these rows are, as in `a.csv, lines 1-3, 5`, or "" if there are none."""
    lines = [origin.lines_before + line for row in rows for line in range(row.line, row.last_line + 1)]
    if not lines:
        return ""
    runs = [[lines[0]]]
    for line in lines[1:]:
        if line == runs[-1][-1] + 1:
            runs[-1].append(line)
        else:
            runs.append([line])
    if len(runs) > _MOST_RANGES:
        runs = [lines]
    ranges = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    place = f"lines {ranges}" if len(lines) > 1 else f"line {ranges}"
    return f"{origin.source}, {place}" if origin.source else place
