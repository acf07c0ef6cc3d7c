"""What became of the lines that gave no numbers. Audits add, in the order of their blocks."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from regress.core.errors import Origin, RegressError, counted

Key = tuple[str, ...]

_LEFT_OUT = {
    "missing": "with a missing value",
    "total": "labelled as a total",
    "comment": "commented out with #",
    "header": "identical to the header",
    "unfitted": "of a group that has no fit",
    "unseen": "with a level that the fit has not seen",
}
_NOTES = {
    "repeat": "left out {lines} of a heading that comes again ({first}at {place})",
    "footer": "left out {lines} below the table as a footer ({first}at {place})",
    "quoted": "read a quoted cell as one cell, though it holds what could be whole rows ({first}at {place})",
    "thousands": "read points as thousands marks, as in {detail} (first at {place})",
    "percent": "read percentages as fractions, so that 12% is 0.12 (first at {place})",
}


class Remark(NamedTuple):
    """How often something was found, and the first case of it."""

    times: int
    line: int
    detail: str = ""
    origin: Origin | None = None


class Audit:
    def __init__(self) -> None:
        self.lines = 0
        self.last_row = 0  # the last line that has a value in a column in use
        self.remarks: dict[str, Remark] = {}
        self.footer: RegressError | None = None  # what is wrong with the first line of a footer, should a row follow it
        self.headings: list[str] = []  # where titles and the like were
        self.dropped: Counter[Key] = Counter()
        self.digits: list[int] = []  # for each input, the most digits in a number that has decimals
        # Where every row is asked for: the lines of those left out, and the records that the row reader met.
        self.left_out: list[int] = []
        self.records: dict[int, str] = {}

    def remark(self, reason: str, remark: Remark, *, strict: bool = False) -> None:
        if strict and reason == "quoted":
            raise RegressError(
                "a quoted cell holds what could be whole rows, which --strict refuses; check for a stray quote",
                remark.line,
            )
        if strict:
            detail = f" in {remark.detail}" if remark.detail else ""
            raise RegressError(f"a row {_LEFT_OUT[reason]}{detail}, which --strict refuses", remark.line)
        known = self.remarks.get(reason, remark._replace(times=0))
        first = remark if remark.origin is None and remark.line < known.line else known
        self.remarks[reason] = first._replace(times=known.times + remark.times)

    def widen(self, digits: Sequence[int]) -> None:
        if digits != self.digits:
            self.digits = [max(pair) for pair in zip_longest(self.digits, digits, fillvalue=0)]

    def add(self, block: "Audit", origin: Origin) -> None:
        if self.footer and block.last_row:
            raise self.footer
        self.footer = self.footer or (block.footer and block.footer.within(origin))
        for reason, remark in block.remarks.items():
            self.remark(reason, remark._replace(origin=origin))
        self.dropped.update(block.dropped)
        self.widen(block.digits)

    def notes(self, verb: str = "left out") -> list[str]:
        notes = []
        if self.headings:
            more = [f"more in {counted(len(self.headings) - 3, 'file')}"] * (len(self.headings) > 3)
            notes.append(f"left out titles or further heading rows ({'; '.join(self.headings[:3] + more)})")
        for reason, (times, line, detail, origin) in sorted(self.remarks.items()):
            first, place = "first " * (times > 1), (origin or Origin()).place(line)
            if reason in _NOTES:
                notes.append(
                    _NOTES[reason].format(lines=counted(times, "line"), first=first, place=place, detail=detail)
                )
            else:
                where = ", in ".join(filter(None, [place, detail]))
                notes.append(f"{verb} {counted(times, 'row')} {_LEFT_OUT[reason]} ({first}at {where})")
        return notes
