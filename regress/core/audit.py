"""What became of the lines that gave no numbers. Audits add, in the order of their blocks."""

from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest
from typing import NamedTuple

from regress.core.errors import Origin, RegressError, counted
from regress.core.evidence import Evidence
from regress.core.schema import Schema

Key = tuple[str, ...]

# The reasons for a remark. These are why a row was left out, and end a sentence that starts "a row".
_LEFT_OUT = {
    "missing": "with a missing value",
    "total": "labelled as a total",
    "comment": "commented out with #",
    "header": "identical to the header",
    "unfitted": "of a group that has no fit",
    "unseen": "with a level that the fit has not seen",
}
# These are whole notes.
_NOTES = {
    "repeat": "left out {lines} of a heading that comes again ({first}at {place})",
    "footer": "left out {lines} below the table as a footer ({first}at {place})",
    "quoted": "read a quoted cell as one cell, though it holds what could be whole rows ({first}at {place})",
    "thousands": "read points as thousands marks, as in {detail} (first at {place})",
    "percent": "read percentages as fractions, so that 12% is 0.12 (first at {place})",
}
_HEADINGS_SHOWN = 3


class Remark(NamedTuple):
    """How often something was found, and the first case of it."""

    times: int
    line: int
    detail: str = ""
    origin: Origin | None = None


class Audit:
    """The account of one block, whose lines count from 1; or of a whole pass, to which the blocks are added."""

    def __init__(self) -> None:
        self.lines = 0
        self.last_row = 0  # the last line that has a value in a column in use
        self.remarks: dict[str, Remark] = {}  # by reason
        self.footer: RegressError | None = None  # what is wrong with the first line of a footer, should a row follow it
        self.headings: list[str] = []  # where titles and the like were
        self.dropped: Counter[Key] = Counter()
        self.digits: list[int] = []  # for each input, the most digits in a number that has decimals
        self.evidence = Evidence()
        # Where every row is asked for: the lines of those left out, and the records that the row reader met.
        self.left_out: list[int] = []
        self.records: dict[int, str] = {}

    def remark(self, reason: str, remark: Remark, *, strict: bool = False) -> None:
        """Count it towards a note, or with `strict` refuse it."""
        if strict:
            raise RegressError(_refusal(reason, remark.detail), remark.line)
        known = self.remarks.get(reason, remark._replace(times=0))
        # Blocks come in order, but the rows within one, which have no origin yet, need not.
        is_earlier = remark.origin is None and remark.line < known.line
        first = remark if is_earlier else known
        self.remarks[reason] = first._replace(times=known.times + remark.times)

    def widen(self, digits: Sequence[int]) -> None:
        """Raise each input's count of digits to at least this."""
        if digits != self.digits:
            self.digits = [max(pair) for pair in zip_longest(self.digits, digits, fillvalue=0)]

    def add(self, block: "Audit", origin: Origin) -> None:
        """Take in the next block. A row in it shows that what seemed a footer was a faulty row."""
        if self.footer and block.last_row:
            raise self.footer
        if block.footer and not self.footer:
            self.footer = block.footer.within(origin)
        for reason, remark in block.remarks.items():
            self.remark(reason, remark._replace(origin=origin))
        self.dropped.update(block.dropped)
        self.widen(block.digits)
        self.evidence.add(block.evidence, origin)

    def refuse_ambiguity(self, schema: Schema, mark: str | None) -> None:
        """Raise an error if the rows so far hold a code for a missing value, two currencies or the like.

        Codes are seen only in a pass whose task is `Watching`. `mark` is the table's decimal mark.
        """
        self.evidence.refuse(schema, mark or ".")

    def notes(self, verb: str = "left out") -> list[str]:
        """`verb` says what was done with the rows that could not be used."""
        notes = [_note(reason, remark, verb) for reason, remark in sorted(self.remarks.items())]
        if not self.headings:
            return notes
        places = self.headings[:_HEADINGS_SHOWN]
        if len(self.headings) > _HEADINGS_SHOWN:
            places.append(f"more in {counted(len(self.headings) - _HEADINGS_SHOWN, 'file')}")
        return [f"left out titles or further heading rows ({'; '.join(places)})", *notes]


def _refusal(reason: str, detail: str) -> str:
    if reason == "quoted":
        return "a quoted cell holds what could be whole rows, which --strict refuses; check for a stray quote"
    where = f" in {detail}" if detail else ""
    return f"a row {_LEFT_OUT[reason]}{where}, which --strict refuses"


def _note(reason: str, remark: Remark, verb: str) -> str:
    first = "first " if remark.times > 1 else ""
    place = (remark.origin or Origin()).place(remark.line)
    if reason in _NOTES:
        lines = counted(remark.times, "line")
        return _NOTES[reason].format(lines=lines, first=first, place=place, detail=remark.detail)
    where = ", in ".join(filter(None, [place, remark.detail]))
    return f"{verb} {counted(remark.times, 'row')} {_LEFT_OUT[reason]} ({first}at {where})"
