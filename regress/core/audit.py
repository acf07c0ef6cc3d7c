"""What reading finds besides the numbers. Ledgers add, in the order of their blocks."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from regress.core.errors import RegressError, counted, place

Key = tuple[str, ...]

_REASONS = {
    "missing": "with a missing value",
    "total": "labelled as a total",
    "comment": "commented out with #",
    "header": "identical to the header",
    "unfitted": "of a group that has no fit",
}


class Remark(NamedTuple):
    """How often something was found, and the first case of it."""

    times: int
    line: int
    detail: str = ""
    source: str = ""


class Audit:
    def __init__(self) -> None:
        self.lines = 0
        self.remarks: dict[str, Remark] = {}
        self.dropped: Counter[Key] = Counter()
        self.digits: list[int] = []  # for each input, the most digits in a number that has decimals
        self.records: dict[int, tuple[str, list[str]]] = {}  # by line, where the reader is asked to keep them

    def remark(self, reason: str, remark: Remark, *, strict: bool = False) -> None:
        if strict:
            detail = f" in {remark.detail}" if remark.detail else ""
            raise RegressError(f"a row {_REASONS[reason]}{detail}, which --strict refuses", remark.line)
        known = self.remarks.get(reason, remark._replace(times=0))
        first = remark if remark.source == known.source and remark.line < known.line else known
        self.remarks[reason] = first._replace(times=known.times + remark.times)

    def widen(self, digits: Sequence[int]) -> None:
        if digits != self.digits:
            self.digits = [max(pair) for pair in zip_longest(self.digits, digits, fillvalue=0)]

    def add(self, block: "Audit", source: str, lines_before: int) -> None:
        for reason, remark in block.remarks.items():
            self.remark(reason, remark._replace(line=remark.line + lines_before, source=source))
        self.dropped.update(block.dropped)
        self.widen(block.digits)

    def notes(self, verb: str = "left out") -> list[str]:
        notes = []
        for reason, (times, line, detail, source) in sorted(self.remarks.items()):
            first = f"{'first ' if times > 1 else ''}at {place(source, line)}"
            if reason == "thousands":
                notes.append(f"read points as thousands marks, as in {detail} ({first})")
            else:
                notes.append(f"{verb} {counted(times, 'row')} {_REASONS[reason]} ({first}{detail and ', in '}{detail})")
        return notes
