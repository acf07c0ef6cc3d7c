"""The choice of a separator: the one that finds the most numbers in rows of a steady width."""

import re

from regress.core import cells
from regress.core.errors import RegressError, quoted
from regress.core.text import folded
from regress.reader.layout import Hints
from regress.reader.layout.grid import NUMBER, WORD, Grid, Kinds, Row
from regress.reader.records import BLANKS, is_comment, split

_SEPARATORS = "\t,;|│"
_TORN = r"^\d+\)?[\t;|]|[\t;|]\D?\d[\d.]*$|^\d[\d.]*\)? +[-−(]?\D?\d[\d.]*$"


def declared(line: str) -> str | None:
    """By Excel's first line."""
    match = re.fullmatch(r'"?sep=([^\w"])"?[,;\t]*', line) if "sep=" in line else None
    return match[1] if match else None


def best_grid(files: list[list[str]], hints: Hints) -> Grid:
    kinds = Kinds(cells.Markers(hints.missing, hints.not_missing))
    if hints.separator:
        return Grid(files, hints.separator, hints, kinds)
    text = "\n".join(line for lines in files for line in lines if not is_comment(line))
    decimal = hints.decimal or (hints.like and hints.like[0].decimal)
    if hints.like or decimal == ",":
        single = Grid(files, hints.like[0].separator if hints.like else BLANKS, hints, kinds)
        is_plain = single.numbers >= text.count(",") if decimal == "," else "," not in text
        names = {*map(folded, hints.like[1].names)} if hints.like else set()
        is_labels = folded(text.partition("\n")[0]) in names or not re.search(f"[0-9{_SEPARATORS}]", text)
        if single.span == 1 and ((is_labels and hints.like) or (single.filled and is_plain)):
            return single  # one column, even if it has decimal commas
    grids = [Grid(files, separator, hints, kinds) for separator in _SEPARATORS if separator in text]
    grids = [grid for grid in grids if grid.span > 1]
    best = max(grids, key=_score) if len(grids) > 1 else next(iter(grids), None)
    if best and best.numbers and " " not in text and (best.separator == "\t" or "\t" not in text):
        return best
    most = _outside_labels(best) if best else None
    if best and most is not None and _score(best) >= (most, 2, 0):  # blanks could do no better
        return best
    blanks = Grid(files, BLANKS, hints, kinds)
    if not best:
        return blanks
    if len(blanks.body) > 2 * len(best.body):
        return blanks if blanks.numbers else best  # the other separator is only in a few labels or titles
    if best.numbers and _header_fit(best) == 2 > _header_fit(blanks):
        return best
    theirs, ours = _score(blanks, most), _score(best)
    if theirs == ours and best.separator == "," and blanks.numbers and all(map(_may_join_numbers, best.body)):
        choices = "give -d , if commas part the cells, or -d space if they are within numbers"
        raise RegressError(f"rows such as {quoted(best.body[0].text)} can be split in two ways; {choices}")
    return blanks if theirs > ours else best


def _may_join_numbers(row: Row) -> bool:
    """As the middle cell of `1,5 abc 3,25` does."""
    return any(kind == WORD and re.fullmatch(r"\d\S* .* \S*\d", cell) for cell, kind in zip(row.cells, row.kinds))


def _score(grid: Grid, most: int | None = None) -> tuple[int, int, int]:
    """Commas find as many numbers in `1,5;3,0` as semicolons do, but leave the torn `5;3`."""
    words = (cell for row in grid.body if WORD in row.kinds for cell, kind in zip(row.cells, row.kinds) if kind == WORD)
    torn = sum(bool(re.search(_TORN, cell)) for cell in words) if grid.separator == "," else 0
    return grid.numbers if most is None else min(grid.numbers, most), _header_fit(grid), -torn


def _header_fit(grid: Grid) -> int:
    """2 if a row of text above the body has its width, 1 if one lacks only a name for a column of labels."""
    above = []
    for row in next(filter(None, grid.files), []) if grid.width > 1 else []:
        if grid.is_complete(row):
            break
        if grid.is_text(row) and not row.is_directive and any(map(str.isalpha, row.cells[row.used - 1])):
            above.append(row)
    is_short = 0 not in grid.valued and grid.width > 2 and any(row.used == grid.width - 1 for row in above)
    return 2 if any(map(grid.fits, above)) else int(is_short)


def _outside_labels(rival: Grid) -> int | None:
    """The numbers that blanks could find in the rival's cells, less those in `31 Jan 2024`, `Room 5` and `1 234,5`."""
    if not rival.numbers:
        return None
    rows = [row for each in rival.files for row in each]
    count = sum(row.kinds.count(NUMBER) for row in rows)
    for row in (row for row in rows if row.kinds.strip(NUMBER)):
        for cell in (cell for cell, kind in zip(row.cells, row.kinds) if kind != NUMBER and not cell.isalnum()):
            kinds = rival.kinds.of(split(cell, BLANKS))
            if len(kinds) < 2 or (WORD not in kinds and rival.kinds[cell.replace(" ", "\xa0")] != NUMBER):
                count += kinds.count(NUMBER)
    return count
