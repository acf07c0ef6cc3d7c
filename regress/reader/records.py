"""Bytes to lines, and lines to records of cells.

A record is one line, or several that a quoted cell joins. Quotes are those of RFC 4180, except that one which does
not open a cell is an ordinary character, such as an inch mark. Between blanks, no record has more than one line.
"""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from regress.core import limits
from regress.core.errors import RegressError
from regress.core.text import decode

BLANKS = " "  # as a separator: any run of spaces, tabs and other control characters
PADDING = " \t"

Line = tuple[int, str]  # its number and its text

_CONTROLS_TO_SPACES = dict.fromkeys(range(32), " ")
_QUOTED = '"(?:[^"]++|"")*+"'
# A spreadsheet's error value starts with #, but is a cell and no comment. So is #### for a column that is too narrow.
_HASH_CELL = r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|##+[,;|\t])"
# This matches up to the first # that follows a blank, is outside quotes and starts no error value.
_BEFORE_REMARK = rf'((?:"[^"]*+"|[^"#]|(?<=[^\0- ])#|(?={_HASH_CELL})#)*+)#'
_RULE_CHARACTERS = r"[-=+|:_,;\s─-╿]*"
_STROKE = "--|==|__|:-|-[+:]|[─-╿]"  # One of these tells a rule from a row of dashes that mark missing values.
_FENCE_OR_COUNT = (
    r"(```|~~~)[\w ]*"
    r"|sep=."
    r"|\(\d+ rows?( affected)?\)"  # PostgreSQL and SQL Server
    r"|\d+ rows? (in set|selected).*"  # MySQL and Oracle
    r"|\[\d+ rows x \d+ columns\]"  # pandas
)


class Record(NamedTuple):
    line: int  # the number of its first line
    text: str
    cells: list[str]


def lines_of(data: bytes) -> list[str]:
    """The text of each line. A byte-order mark goes from any of them, as joined files have those in the middle."""
    return [decode(line).removeprefix("\ufeff") for line in data.splitlines()]


def refuse_nul(line: int, text: str) -> None:
    if "\0" in text:
        remedies = "convert UTF-16 with iconv, unpack with zcat, or save a workbook as CSV"
        raise RegressError(f"a NUL byte, so this is not UTF-8 text; {remedies}", line)


def too_long(line: int) -> RegressError:
    return RegressError(f"longer than the limit of {limits.LINE_BYTES >> 20} MiB (or a quote is never closed)", line)


def is_comment(text: str) -> bool:
    """Whether the line starts with a # that is not that of a spreadsheet's error value.

    >>> is_comment("  # a remark"), is_comment("#N/A,3")
    (True, False)
    """
    if "#" not in text:
        return False
    text = text.lstrip(PADDING)
    return text.startswith("#") and not re.match(_HASH_CELL, text, re.I)


def uncommented(text: str, separator: str) -> list[list[str]]:
    """Two readings of a comment's cells: with the # as a mark before them, and with it as part of the first.

    >>> uncommented("#x,y", ",")
    [['x', 'y'], ['#x', 'y']]
    """
    return [split(text.lstrip(PADDING).lstrip("# "), separator), split(text, separator)]


def is_decoration(text: str) -> bool:
    """Whether this is a rule, a fence or a row count around a printed table.

    >>> [is_decoration(text) for text in ("+---+---+", "```csv", "(3 rows)", "-,-")]
    [True, True, True, False]
    """
    text = text.strip(" \t\x1a")  # DOS ends a file with Ctrl-Z.
    if not text:
        return True
    # The tests of single characters spare an ordinary row the cost of the patterns.
    if text[0] in "`~s([" or (text[0].isdigit() and " row" in text):
        return re.fullmatch(_FENCE_OR_COUNT, text) is not None
    if text[-1].isalnum() or not re.fullmatch(_RULE_CHARACTERS, text):
        return False
    return re.search(_STROKE, text) is not None


def without_remark(text: str) -> str:
    """A blank-separated line, less any remark at its end. A line that is all comment stays whole.

    >>> without_remark("1 No#2 3  # checked")
    '1 No#2 3'
    """
    if "#" not in text or is_comment(text):
        return text
    match = re.match(_BEFORE_REMARK, text, re.I)
    return match[1].rstrip() if match else text


def split(text: str, separator: str) -> list[str]:
    """The cells of one whole record. With text after its closing quote, a cell keeps its quotes: "3"0 is not 30.

    >>> split('a , "b,c","3"0,', ",")
    ['a', 'b,c', '"3"0', '']
    """
    if separator == BLANKS:
        text = without_remark(text).translate(_CONTROLS_TO_SPACES)
    if '"' in text:
        return [
            (quoted + rest if rest.strip(PADDING) else quoted[1:-1].replace('""', '"')).strip(PADDING)
            for quoted, rest in _cell_parts(text, separator)
        ]
    if separator == BLANKS:
        return [cell for cell in text.split(" ") if cell]
    cells = text.split(separator)
    return [cell.strip(PADDING) for cell in cells] if " " in text or "\t" in text else cells


def _cell_parts(text: str, separator: str) -> list[tuple[str, str]]:
    """Each cell as the part in quotes that it opens with, if any, and the rest. An unclosed quote is in the rest.

    >>> _cell_parts('a,"b"c,"d', ",")
    [('', 'a'), ('"b"', 'c'), ('', '"d')]
    """
    return _cell_pattern(separator).findall(separator + text)


@functools.cache
def _cell_pattern(separator: str) -> re.Pattern[str]:
    if separator == BLANKS:
        return re.compile(f"(?=[^ ])({_QUOTED})?([^ ]*+)")
    mark = re.escape(separator)
    padding = PADDING.replace(separator, "")
    return re.compile(f"{mark}[{padding}]*+({_QUOTED})?([^{mark}]*+)")


def ends_in_quotes(line: str, separator: str, *, starts_in_quotes: bool) -> bool:
    """Whether a quoted cell is open at the end of this line, so that the record goes on in the next."""
    if '"' not in line:
        return starts_in_quotes
    if starts_in_quotes:
        line = '"' + line
    elif separator == BLANKS or is_comment(line):
        return False
    return any(not quoted and rest.startswith('"') for quoted, rest in _cell_parts(line, separator))


def closes_quotes_badly(line: str, separator: str) -> bool:
    """Whether this line, if it started within quotes, would have text after their end, which `records` refuses."""
    quoted, rest = _cell_parts('"' + line, separator)[0]
    return bool(quoted and rest.strip(PADDING))


def take_record(first: str, rest: Iterator[str], separator: str) -> tuple[list[str], bool]:
    """The lines of the record that opens with `first`, taken from `rest` as needed, and whether they close it."""
    taken = [first]
    while ends_in_quotes(taken[-1], separator, starts_in_quotes=len(taken) > 1):
        line = next(rest, None)
        if line is None:
            return taken, False
        taken.append(line)
    return taken, True


def records(lines: Iterable[Line], separator: str) -> Iterator[Record]:
    """The records in these lines, blank ones and comments included."""
    lines = iter(lines)
    for number, text in lines:
        if '"' in text:
            taken, is_closed = take_record(text, (line for _, line in lines), separator)
            text = "\n".join(taken)
            if not is_closed or (len(taken) > 1 and _has_stray_quotes(text, separator)):
                raise RegressError("a quote that opens here is not closed at the end of a cell", number)
        yield Record(number, text, split(text, separator))


def _has_stray_quotes(text: str, separator: str) -> bool:
    """Whether quotes that span lines close in the middle of a cell, as two stray ones do around the rows between."""
    return any("\n" in quoted and rest.strip(PADDING) for quoted, rest in _cell_parts(text, separator))
