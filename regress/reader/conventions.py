"""How the columns in use write their values, as the opening rows show it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from regress.core import cells, dates
from regress.core.batch import Input, Selection
from regress.core.errors import Origin, RegressError, quoted
from regress.reader.layout import Hints, Layout
from regress.reader.layout.grid import DATE, NUMBER, Row
from regress.reader.records import BLANKS

MARK_NAMES = {".": "point", ",": "comma"}
_TO_SHAPE = str.maketrans("23456789", "1" * 8)  # which marks a number allows depends only on its shape


class Conventions(NamedTuple):
    decimal: str = "."
    is_shown: bool = True  # whether a cell or the user gave that mark, rather than the separator
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    day_first: tuple[tuple[int, bool], ...] = ()  # by column
    time_cells: tuple[tuple[int, int], ...] = ()  # the columns whose times go on in further cells, and in how many
    comma_in_doubt: bool = False  # only the semicolons say that the comma in 1,020 marks decimals
    unseen: frozenset[int] = frozenset()  # the columns read as numbers of which the opening rows show none


class Sample(NamedTuple):
    """The opening rows of one file."""

    origin: Origin
    rows: list[Row]


class _Cell(NamedTuple):
    text: str
    column: int
    line: int
    origin: Origin


def settle(samples: list[Sample], layout: Layout, selection: Selection, hints: Hints) -> Conventions:
    """The conventions by which all the rows will be read."""
    inputs = set(selection.inputs)
    if selection.test:
        inputs.update(selection.test.inputs)
    numeric = sorted({cell.column for cell in inputs if not cell.is_time})
    times = sorted(cell for cell in inputs if cell.is_time)

    shown_mark = _shown_mark(samples, layout, numeric, hints)
    decimal, is_shown = (shown_mark, True) if shown_mark else _usual_mark(samples, layout, numeric, hints.missing)
    orders = {time.column: _day_first(samples, time.column, hints) for time in times}
    time_cells: dict[int, int] = {}
    if layout.separator == BLANKS:
        for time in times:
            time_cells[time.column] = max(time_cells.get(time.column, 0), _further_cells(samples, time, hints))
    return Conventions(
        decimal,
        is_shown,
        hints.missing,
        hints.not_missing,
        day_first=tuple((column, order) for column, order in orders.items() if order is not None),
        time_cells=tuple(time_cells.items()),
        comma_in_doubt=layout.separator == ";" and not shown_mark,
        unseen=frozenset(column for column in numeric if not any(_cells(samples, [column]))),
    )


def decimal_mark(samples: list[Sample], layout: Layout, columns: Sequence[int], hints: Hints) -> tuple[str, bool]:
    """The mark of these columns, and whether anything shows it."""
    if mark := _shown_mark(samples, layout, columns, hints):
        return mark, True
    return _usual_mark(samples, layout, columns, hints.missing)


def _usual_mark(
    samples: list[Sample], layout: Layout, columns: Sequence[int], missing: Sequence[str]
) -> tuple[str, bool]:
    """The mark that goes with the separator, and whether the numbers have it where that is telling."""
    mark = "," if layout.separator == ";" else "."
    is_telling = layout.separator in ",;"
    return mark, is_telling and any(mark in shape for shape in _marked_shapes(samples, columns, missing))


def _shown_mark(samples: list[Sample], layout: Layout, columns: Sequence[int], hints: Hints) -> str | None:
    """The mark that the user gave, or a cell shows, or the table that this one is like has."""
    if hints.decimal:
        return hints.decimal
    separator = layout.separator
    witnesses = _witnesses(samples, columns, separator, hints.missing)
    if len(witnesses) > 1:
        (_, earlier), (later_mark, later) = witnesses.items()
        place = f"{earlier.origin.place(earlier.line)}, {layout.schema.describe(earlier.column)}"
        raise _error(later, layout, _two_marks(later.text, later_mark, f"{quoted(earlier.text)} ({place})"))
    if not witnesses and separator == ";":
        witnesses = _witnesses(samples, range(layout.least), separator, hints.missing, in_use=False)
    if len(witnesses) == 1:
        [mark] = witnesses
        if len(samples) > 1:
            for sample in samples:
                refuse_other_mark(sample, layout, columns, mark, hints.missing)
        return mark
    if hints.like:
        dialect, _ = hints.like
        if dialect.separator == separator:
            return dialect.decimal
    return None


def refuse_other_mark(
    sample: Sample, layout: Layout, columns: Sequence[int], mark: str, missing: Sequence[str] = ()
) -> None:
    """One file's mark is no proof of another's, where all of the other's numbers would also do with the opposite."""
    if any(mark in shape for shape in _marked_shapes([sample], columns, missing)):
        return
    other = cells.OTHER_MARK[mark]
    witnesses = _witnesses([sample], columns, layout.separator, missing)
    if other in witnesses:
        raise _error(witnesses[other], layout, _two_marks(witnesses[other].text, other, "another file"))
    if witnesses:
        return
    markers = cells.Markers(missing)
    for cell in _cells([sample], columns):
        if other in cell.text and not markers.is_extra(cell.text):
            raise _error(cell, layout, cells.either_mark(cell.text, mark))


def _witnesses(
    samples: list[Sample], columns: Sequence[int], separator: str, missing: Sequence[str], *, in_use: bool = True
) -> dict[str, _Cell]:
    """For each mark, the first cell that is a number with that one alone. Texts given to --na show nothing."""
    marks = {shape: _only_mark(shape, separator, in_use) for shape in _marked_shapes(samples, columns, missing)}
    wanted = set(marks.values()) - {None}
    markers = cells.Markers(missing)
    witnesses: dict[str, _Cell] = {}
    for cell in _cells(samples, columns):
        if len(witnesses) == len(wanted):
            break
        mark = marks.get(cell.text.translate(_TO_SHAPE))
        if mark and not markers.is_extra(cell.text):
            witnesses.setdefault(mark, cell)
    return witnesses


def _only_mark(shape: str, separator: str, in_use: bool) -> str | None:
    """The decimal mark that a number of this shape shows, if any."""
    marks = [mark for mark in ".," if cells.spelling(shape, mark)]
    if len(marks) == 2:
        is_dollars_or_pounds = shape.lstrip("-(").startswith(("$", "£"))
        return "." if is_dollars_or_pounds and separator != ";" else None
    if marks == [","] and "," not in shape and not (in_use and separator == ";"):
        return None  # 12.345.678 may be an identifier
    return marks[0] if marks else None


def _marked_shapes(samples: list[Sample], columns: Sequence[int], missing: Sequence[str]) -> set[str]:
    """The shapes of the numbers that have a point or a comma."""
    rows = (row for sample in samples for row in sample.rows)
    texts = [row.cells[column] for row in rows for column in columns if row.kinds[column : column + 1] == NUMBER]
    if missing:
        markers = cells.Markers(missing)
        texts = [text for text in texts if not markers.is_extra(text)]
    shapes = "\0".join(texts).translate(_TO_SHAPE).split("\0")  # one call is far quicker than one for each
    return {shape for shape in shapes if "." in shape or "," in shape}


def _cells(samples: list[Sample], columns: Sequence[int], kind: str = NUMBER) -> Iterator[_Cell]:
    for origin, rows in samples:
        for row in rows:
            for column in columns:
                if row.kinds[column : column + 1] == kind:
                    yield _Cell(row.cells[column], column, row.line, origin)


def _two_marks(text: str, mark: str, elsewhere: str) -> str:
    name, other_name = MARK_NAMES[mark], MARK_NAMES[cells.OTHER_MARK[mark]]
    return f"{quoted(text)} has a decimal {name}, but {elsewhere} has a decimal {other_name}; write them all one way"


def _error(cell: _Cell, layout: Layout, message: str) -> RegressError:
    return RegressError(message, cell.line, layout.schema.describe(cell.column)).within(cell.origin)


def _day_first(samples: list[Sample], column: int, hints: Hints) -> bool | None:
    """The order that the column's dates show, or else the one order of the table that this one is like."""
    order = dates.order(cell.text for cell in _cells(samples, [column], DATE))
    if order is not None or not hints.like:
        return order
    dialect, _ = hints.like
    related = {day_first for _, day_first in dialect.day_first}
    return related.pop() if len(related) == 1 else None


def _further_cells(samples: list[Sample], time: Input, hints: Hints) -> int:
    """Between blanks, how many of the cells after this one belong to it, as the first row that has a time shows.

    They are as many as its format has words for, and then a time of day, am or pm, and a zone.
    """
    markers = cells.Markers(hints.missing, hints.not_missing)
    every_tail = (row.cells[time.column :] for sample in samples for row in sample.rows)
    tails = [tail for tail in every_tail if tail and tail[0] not in markers]
    if not tails:
        return 0
    first = tails[0]
    spanned = max(0, len(time.format.split()) - len(first[0].split()))
    count = min(1 + spanned, len(first))
    if not any(":" in cell for cell in first[:count]):
        if not _matches(dates.CLOCK, first[count : count + 1]):
            return count - 1
        count += 1
    if _matches(dates.HALF, first[count : count + 1]):
        count += 1
    # After a time alone, or a format that has no place for an offset, -1000 is the next column's value.
    may_have_offset = not time.format and ":" not in first[0]
    has_offset = may_have_offset and _matches(dates.OFFSET, first[count : count + 1])
    # One name proves nothing, as WEST may be a region and EST a country.
    words = [tail[count] for tail in tails if count < len(tail) and tail[count].isalpha()]
    has_zone = count < len(first) and dates.zone_name(first[count]) and all(map(dates.zone_name, words))
    if has_offset or has_zone:
        count += 1
    return count - 1


def _matches(pattern: str, texts: list[str]) -> bool:
    return any(re.fullmatch(pattern, text, re.IGNORECASE) for text in texts)
