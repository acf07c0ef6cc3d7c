"""How the columns in use write their values, as the opening rows show it; and what those rows leave ambiguous."""

import re
from collections.abc import Iterator, Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.core import cells, dates
from regress.core.batch import Selection
from regress.core.errors import Origin, RegressError, quoted
from regress.reader.layout import Hints, Layout
from regress.reader.layout.grid import DATE, NUMBER, Row
from regress.reader.records import BLANKS

MARK_NAMES = {".": "point", ",": "comma"}
_SHAPES = str.maketrans("23456789", "1" * 8)  # which marks a number allows depends only on its shape


class Conventions(NamedTuple):
    decimal: str = "."
    is_shown: bool = True  # whether a cell or the user gave that mark, rather than the separator
    missing: tuple[str, ...] = ()
    not_missing: tuple[str, ...] = ()
    day_first: tuple[tuple[int, bool], ...] = ()  # by column
    time_cells: tuple[tuple[int, int], ...] = ()  # the columns whose times go on in further cells, and in how many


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
    inputs = {*selection.inputs, *(selection.test.inputs if selection.test else ())}
    numeric = sorted({each.column for each in inputs if not each.is_time})
    decimal, is_shown = decimal_mark(samples, layout, numeric, hints)
    markers = cells.Markers(hints.missing, hints.not_missing, decimal)
    tested = {each.column for each in selection.test.inputs} if selection.test else set()
    for column in numeric:
        if column not in tested:  # a filter on a code is a way to deal with it
            _refuse_codes(samples, column, layout, markers, decimal)
    timed = sorted({each.column for each in inputs if each.is_time})
    orders = {column: _order(samples, column, hints) for column in timed}
    spans = {column: _time_cells(samples, column) for column in timed if layout.separator == BLANKS}
    day_first = tuple((column, order) for column, order in orders.items() if order is not None)
    return Conventions(decimal, is_shown, hints.missing, hints.not_missing, day_first, tuple(spans.items()))


def _cells(samples: list[Sample], columns: Sequence[int], kind: str = NUMBER) -> Iterator[_Cell]:
    for origin, rows in samples:
        for row in rows:
            for column in columns:
                if row.kinds[column : column + 1] == kind:
                    yield _Cell(row.cells[column], column, row.line, origin)


def _shapes(samples: list[Sample], columns: Sequence[int]) -> set[str]:
    texts = (row.cells[i] for _, rows in samples for row in rows for i in columns if row.kinds[i : i + 1] == NUMBER)
    return {shape for shape in "\0".join(texts).translate(_SHAPES).split("\0") if "." in shape or "," in shape}


def _marks_shown(
    samples: list[Sample], columns: Sequence[int], separator: str, *, in_use: bool = True
) -> dict[str, _Cell]:
    """For each mark, the first cell that is a number with that one alone."""
    shown = {}
    for shape in _shapes(samples, columns):
        marks = [mark for mark in ".," if cells.spelling(shape, mark)]
        if len(marks) == 2 and separator != ";" and shape.lstrip("-(").startswith(("$", "£")):
            marks = ["."]
        if len(marks) == 1 and (marks[0] == "." or "," in shape or (in_use and separator == ";")):
            shown[shape] = marks[0]  # 12.345.678 may be an identifier, so it shows nothing by itself
    first: dict[str, _Cell] = {}
    for cell in _cells(samples, columns) if shown else ():
        if mark := shown.get(cell.text.translate(_SHAPES)):
            first.setdefault(mark, cell)
            if len(first) == len(set(shown.values())):
                break
    return first


def decimal_mark(samples: list[Sample], layout: Layout, columns: Sequence[int], hints: Hints) -> tuple[str, bool]:
    """The mark, and whether anything shows it."""
    if hints.decimal:
        return hints.decimal, True
    separator = layout.separator
    shown = _marks_shown(samples, columns, separator)
    if len(shown) > 1:
        earlier, later = shown.items()
        place = f"{earlier[1].origin.place(earlier[1].line)}, {layout.schema.describe(earlier[1].column)}"
        raise _error(later[1], layout, two_marks(later[1].text, later[0], f"{quoted(earlier[1].text)} ({place})"))
    if not shown and separator == ";":
        shown = _marks_shown(samples, range(layout.least), separator, in_use=False)
    usual, like = "," if separator == ";" else ".", hints.like and hints.like[0]
    if len(shown) == 1:
        [mark] = shown
    elif like and like.separator == separator and like.decimal:
        return like.decimal, True
    else:
        return usual, separator in ",;" and any(usual in shape for shape in _shapes(samples, columns))
    for sample in samples if len(samples) > 1 else ():
        refuse_other_mark(sample, layout, columns, mark)
    return mark, True


def refuse_other_mark(sample: Sample, layout: Layout, columns: Sequence[int], mark: str) -> None:
    """One file's mark is no proof of another's, where all of the other's numbers would also do with the opposite."""
    other = cells.OTHER_MARK[mark]
    if not any(mark in shape for shape in _shapes([sample], columns)):
        shown = _marks_shown([sample], columns, layout.separator)
        if cell := shown.get(other):
            raise _error(cell, layout, two_marks(cell.text, other, "another file"))
        if not shown and (cell := next((each for each in _cells([sample], columns) if other in each.text), None)):
            raise _error(cell, layout, either_mark(cell.text, mark))


def two_marks(text: str, mark: str, elsewhere: str) -> str:
    ours, theirs = MARK_NAMES[mark], MARK_NAMES[cells.OTHER_MARK[mark]]
    return f"{quoted(text)} has a decimal {ours}, but {elsewhere} has a decimal {theirs}; write them all one way"


def either_mark(text: str, mark: str) -> str:
    other = cells.OTHER_MARK[mark]
    remedies = f"give --decimal {other} for decimals, or --decimal {mark} for thousands"
    return f"the '{other}' in {quoted(text)} may mark decimals or thousands; {remedies}"


def _error(cell: _Cell, layout: Layout, message: str) -> RegressError:
    return RegressError(message, cell.line, layout.schema.describe(cell.column)).within(cell.origin)


def _refuse_codes(samples: list[Sample], column: int, layout: Layout, markers: cells.Markers, mark: str) -> None:
    """A cell that is a missing value to some people and a number to others."""
    texts = [row.cells[column] for _, rows in samples for row in rows if column < len(row.cells)]
    suspects = {
        text for text in texts if text[:2] in ("-9", "−9") and not text[2:].lower().partition("e")[0].strip("9.,0")
    }
    doubtful = _far_nines(suspects, texts, markers, mark) if suspects else None
    if "-" in texts and not markers.dash_is_zero and "-" not in markers.own:
        dressed = (text for text in texts if cells.spelling(text, mark) and not text.endswith("%"))
        doubtful = (
            "-"
            if any(text.strip(f"-+−eEdD0123456789{mark}") or cells.OTHER_MARK[mark] in text for text in dressed)
            else doubtful
        )
    for origin, rows in samples if doubtful else ():
        for row in (row for row in rows if row.cells[column : column + 1] == [doubtful]):
            value = "0" if doubtful == "-" else "a value"
            remedies = f"give --na {doubtful} if it is missing, or --not-na {doubtful} if it is {value}"
            cell = _Cell(row.cells[column], column, row.line, origin)
            raise _error(cell, layout, f"{quoted(cell.text)} may stand for a missing value; {remedies}")


def _far_nines(suspects: set[str], texts: list[str], markers: cells.Markers, mark: str) -> str | None:
    values = {}
    for text in dict.fromkeys(texts):
        try:
            if (found := cells.number(text, mark)) and Fraction(*found.value) not in markers.values:
                values[text] = Fraction(*found.value)
        except RegressError:
            continue  # the row reader refuses it, with its line
    nines = {
        text
        for text in suspects & values.keys()
        if re.fullmatch(r"-9+(\.9+|\.0)", repr(float(max(values[text], Fraction(-(10**15))))))
    }
    others = [value for text, value in values.items() if text not in nines]
    limit = 2 * min(others) - max(others) if others else None
    far = (text for text in values if text in nines and limit is not None and values[text] < limit)
    return next((text for text in far if values[text] not in markers.exempt_values), None)


def _order(samples: list[Sample], column: int, hints: Hints) -> bool | None:
    order = dates.order(cell.text for cell in _cells(samples, [column], DATE))
    related = {each for _, each in hints.like[0].day_first} if hints.like else set()
    return related.pop() if order is None and len(related) == 1 else order


def _time_cells(samples: list[Sample], column: int) -> int:
    """Between blanks, a date's time of day is in the next cell, and AM or PM or a zone may be in those after it."""
    first = next((row for _, rows in samples for row in rows if row.kinds[column : column + 1] in (DATE, NUMBER)), None)
    rest, count = first.cells[column + 1 :] if first else [], 0
    for pattern in (dates.CLOCK, "[AP]M", r"Z|UTC|GMT|[-+](0\d|1[0-4]):?(00|30|45)"):
        if count < len(rest) and re.fullmatch(pattern, rest[count], re.IGNORECASE):
            count += 1
        elif not count:
            break
    return count
