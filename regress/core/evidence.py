"""What only a whole column can show: that a value is a code, or that cells are written in ways that clash.

Evidence adds up as sums do, over blocks and over shards, so the verdict does not depend on the order of the rows.
"""

from collections.abc import Iterator
from fractions import Fraction
from itertools import pairwise
from typing import NamedTuple

from regress.core.cells import either_mark
from regress.core.errors import Origin, RegressError, quoted
from regress.core.extremes import Extremes, Sighting, earlier, written
from regress.core.schema import Schema

# The kinds of style. Stored sums hold these names.
CURRENCY = "currency"
ZONE = "zone"
DASH = "dash"  # a bare -, which is missing to some people and 0 to an accountant
ACCOUNTING = "accounting"  # with a currency sign, thousands marks or parentheses
# These two are noted only between semicolons, where the opening rows do not show the decimal mark.
UNMARKED = "unmarked"  # 480
EITHER_MARK = "either"  # 1,020
STYLE_KINDS = (CURRENCY, ZONE, DASH, ACCOUNTING, UNMARKED, EITHER_MARK)

_IN_EACH_RUN = " to each run of --sums"


class Style(NamedTuple):
    """A way in which some cell of a column is written."""

    column: int
    kind: str
    name: str = ""  # of the currency or the zone


class Evidence:
    """What some rows show. The row parser notes the styles, and a `Watching` task the extremes."""

    def __init__(self) -> None:
        self.extremes: dict[int, Extremes] = {}  # by column
        self.styles: dict[Style, Sighting] = {}
        self.shows_comma = False  # some cell, such as 2,5, is a number only with a decimal comma
        self.declared: frozenset[Fraction] = frozenset()  # the numbers given to --not-na

    def note_style(self, style: Style, sighting: Sighting) -> None:
        self.styles[style] = earlier(self.styles.get(style, sighting), sighting)

    def note_extremes(self, column: int, extremes: Extremes) -> None:
        known = self.extremes.get(column)
        self.extremes[column] = known.joined(extremes) if known else extremes

    def add(self, later: "Evidence", origin: Origin) -> None:
        """Take in the evidence of later rows, whose lines count from this origin."""
        for column, extremes in later.extremes.items():
            self.note_extremes(column, extremes.within(origin))
        for style, sighting in later.styles.items():
            self.note_style(style, sighting._replace(origin=origin))
        self.shows_comma |= later.shows_comma
        self.declared |= later.declared

    def open_styles(self) -> list[Style]:
        """Those that could still lead to an error, in order."""
        settled = (UNMARKED, EITHER_MARK) if self.shows_comma else ()
        return sorted(style for style in self.styles if style.kind not in settled)

    def refuse_clashes(self, schema: Schema, *, from_sums: bool = False) -> None:
        """Raise an error for a fault that no further rows could mend."""
        styles = self.open_styles()
        for first, second in pairwise(styles):
            if (first.column, first.kind) == (second.column, second.kind):
                raise self._two_names(first, second, schema)
        for style in styles:
            if style.kind == DASH and Style(style.column, ACCOUNTING) in self.styles:
                message = _may_be_missing("-", "0", from_sums)
                raise _error(message, self.styles[style], schema, style.column)

    def doubts(self, schema: Schema, mark: str, *, from_sums: bool = False) -> Iterator[RegressError]:
        """What is ambiguous if these are all the rows. `mark` is the decimal mark in which to write a code."""
        for style in self.open_styles():
            if style.kind == EITHER_MARK and Style(style.column, UNMARKED) in self.styles:
                sighting = self.styles[style]
                if from_sums:
                    message = f"commas may mark decimals or thousands; give --decimal , or --decimal .{_IN_EACH_RUN}"
                else:
                    message = either_mark(sighting.text, ".")
                yield _error(message, sighting, schema, style.column)
        for column, extremes in sorted(self.extremes.items()):
            for code in extremes.codes(self.declared):
                message = _may_be_missing(written(code, mark), "a value", from_sums)
                yield _error(message, extremes.suspects[code].first, schema, column)

    def refuse(self, schema: Schema, mark: str, *, from_sums: bool = False) -> None:
        """Raise the first clash or doubt, if there is any."""
        self.refuse_clashes(schema, from_sums=from_sums)
        for error in self.doubts(schema, mark, from_sums=from_sums):
            raise error

    def _two_names(self, one: Style, other: Style, schema: Schema) -> RegressError:
        """The error for two currencies or two zones, at the later of them."""
        first, second = sorted((one, other), key=lambda style: _position(self.styles[style]))
        sighting = self.styles[first]
        earlier_name = f"{quoted(first.name)} ({(sighting.origin or Origin()).place(sighting.line)})"
        if first.kind == CURRENCY:
            message = f"two currency signs, {quoted(second.name)} and {earlier_name}; write every amount in one unit"
        else:
            remedy = "write each zone as an offset, such as -0500"
            message = f"the time zone changes to {quoted(second.name)} from {earlier_name}; {remedy}"
        return _error(message, self.styles[second], schema, second.column)


def _position(sighting: Sighting) -> tuple[str, int]:
    origin = sighting.origin or Origin()
    return origin.source, origin.lines_before + sighting.line


def _may_be_missing(text: str, otherwise: str, from_sums: bool) -> str:
    where = _IN_EACH_RUN if from_sums else ""
    remedies = f"give --na {text}{where} if it is missing, or --not-na {text} if it is {otherwise}"
    return f"{quoted(text)} may stand for a missing value; {remedies}"


def _error(message: str, sighting: Sighting, schema: Schema, column: int) -> RegressError:
    return RegressError(message, sighting.line, schema.describe(column)).within(sighting.origin or Origin())
