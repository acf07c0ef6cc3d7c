"""A table in one or more sources of text: its layout, then its data in blocks of whole records."""

from collections.abc import Callable, Iterator
from itertools import groupby

from regress.core import limits
from regress.core.batch import Dialect, Selection, T, Task
from regress.core.errors import NoData, Origin, RegressError, quoted
from regress.reader.conventions import Conventions, Sample, refuse_other_mark, settle
from regress.reader.layout import Hints
from regress.reader.layout.find import layout_of, refuse_other_columns
from regress.reader.layout.grid import NUMBER, Grid, Row
from regress.reader.layout.heading import Heading, find_heading
from regress.reader.layout.separator import best_grid
from regress.reader.opening import Opening, is_enough
from regress.reader.records import before_closing_comments, is_comment, too_long, whole_records
from regress.reader.scan import FileStart, TextPass
from regress.reader.source import Source

CHUNK_BYTES = 960 << 10  # a block is about this long: it fits the cache and a pipe, yet repays the calls into NumPy


class Table:
    def __init__(self, sources: list[Source], hints: Hints, cores: int = 1) -> None:
        self.size = sum(status.st_size for source in sources if (status := source.status()))
        self.name = sources[0].name
        self.bytes_read = 0
        self.hints = hints
        self._sources = sources
        self._cores = cores
        self._conventions: Conventions | None = None
        self._named: tuple[Heading, Origin] | None = None  # the first heading that has a header
        self._unread = openings = self._read_ahead()
        separator = hints.separator or next((each.separator for each in openings if each.separator), None)
        self._grid = grid = best_grid([each.lines for each in openings], hints._replace(separator=separator))
        if not grid.body:
            raise _no_rows(grid, openings)
        self._headings = [self._heading(each, rows) for each, rows in zip(openings, grid.files)]
        self.samples = [*map(self._sample, openings, self._headings)]
        self.layout = layout_of(grid, self._headings)
        self.schema = self.layout.schema

    def header_place(self) -> str:
        return self._named[1].place(self._named[0].header.line) if self._named and self._named[0].header else ""

    def scan(self, selection: Selection, new_task: Callable[[], Task[T]]) -> TextPass[T]:
        """Only sources that were opened with `twice` can be read again."""
        rules = self.layout, selection, self._settled(selection)
        return TextPass(self._pieces(selection), self.size, rules, new_task, self._cores)

    def _settled(self, selection: Selection) -> Conventions:
        self._conventions = self._conventions or settle(self.samples, self.layout, selection, self.hints)
        return self._conventions

    def dialect(self, selection: Selection) -> Dialect:
        found = self._settled(selection)
        return Dialect(self.layout.separator, found.decimal if found.is_shown else None, found.day_first)

    def _read_ahead(self) -> list[Opening]:
        """As much as `cat` of the files would show: a small first file leaves room for the next."""
        openings, rows, size = list[Opening](), 0, 0
        for source in self._sources:
            openings.append(opening := Opening(source, CHUNK_BYTES, self.hints.lines))
            rows, size = rows + opening.rows, size + opening.size
            if not opening.is_whole or is_enough(rows, size):
                break
        return openings

    def _heading(self, opening: Opening, rows: list[Row]) -> Heading:
        try:
            heading = find_heading(self._grid, rows, opening.lines, opening.origin.lines_before)
            if not heading.body and not opening.is_whole:
                raise RegressError("no rows of the table in the opening lines; give their lines with --lines")
            if self._named:
                refuse_other_columns(heading, self._named[0], self._named[1].source)
        except RegressError as error:
            raise error.within(opening.origin) from None
        self._named = self._named or ((heading, opening.origin) if heading.header else None)
        return heading

    def _sample(self, opening: Opening, heading: Heading) -> Sample:
        return Sample(opening.origin, [row for row in heading.body if self._grid.fits(row)])

    def _pieces(self, selection: Selection) -> Iterator[FileStart | memoryview]:
        unread, self._unread, self.bytes_read = self._unread, [], 0
        for count, source in enumerate(self._sources):
            opening = unread[count] if count < len(unread) else Opening(source, CHUNK_BYTES, self.hints.lines)
            if count < len(self._headings):
                heading = self._headings[count]
            else:
                heading = self._heading(opening, self._grid.rows_of(opening.lines))
                if (found := self._settled(selection)).is_shown and not self.hints.decimal:
                    columns = [each.column for each in selection.inputs if not each.is_time]
                    refuse_other_mark(self._sample(opening, heading), self.layout, columns, found.decimal)
            origin = opening.origin
            for row in heading.others if selection.strict and not heading.header else ():
                if NUMBER in row.kinds:
                    message = (
                        f"{quoted(row.text)} is above the rows and has a number, so --strict refuses to leave it out"
                    )
                    raise RegressError(message, row.line).within(origin)
            yield FileStart(
                origin._replace(lines_before=origin.lines_before + heading.start), _places(heading.others, origin)
            )
            for data in _cut(opening.chunks(heading.start), self.layout.separator):
                self.bytes_read += len(data)
                yield data


def _no_rows(grid: Grid, openings: list[Opening]) -> RegressError:
    """Why the opening lines have no row. A line or two of text, such as a header, is no data rather than bad data."""
    lines = [line for opening in openings for line in opening.lines if line.strip()]
    comments = [line for line in lines if is_comment(line)]
    cause = ""
    if any(character.isdigit() for comment in comments for character in comment):
        cause = "a line that starts with # is a comment, so if those are the rows, put their first cells in quotes"
    texts = {row.text for rows in grid.files for row in rows}
    if len(texts) <= 2 and openings[-1].is_whole:
        return NoData(f"no data to fit; {cause}" if cause else "no data to fit", lines)
    if not cause or len(comments) < len(texts):
        cause = "if the separator is unusual, give it with -d"
    return RegressError(f"no numbers in the opening lines; {cause}").within(openings[-1].origin)


def _places(rows: list[Row], origin: Origin) -> str:
    """As in `a.csv, lines 1-3, 5`."""
    lines = [origin.lines_before + line for row in rows for line in range(row.line, row.last_line + 1)]
    runs = [[line for _, line in run] for _, run in groupby(enumerate(lines), lambda pair: pair[1] - pair[0])]
    runs = [lines] if len(runs) > 6 else runs
    spans = ", ".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    return spans and ", ".join(filter(None, [origin.source, f"line{'s' * (len(lines) > 1)} {spans}"]))


def _cut(chunks: Iterator[bytes], separator: str) -> Iterator[memoryview]:
    """An empty chunk, which is a live source's pause, is passed on."""
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        # Chunks are far shorter than the limit, so only the first record can be too long.
        if len(data) > limits.LINE_BYTES + 2 and not whole_records(data[: limits.LINE_BYTES + 2], separator):
            raise too_long(1)
        end = before_closing_comments(data, whole_records(data, separator), separator)
        rest = data[end:]
        if end or not chunk:
            yield memoryview(data)[:end]
    if rest:
        yield memoryview(rest)
