"""Bytes to lines, and lines to records of cells."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from regress.core import limits
from regress.core.errors import RegressError
from regress.core.text import decode

BLANKS = " "  # as a separator: any run of spaces, tabs and other control characters
PADDING = " \t"

Line = tuple[int, str]

_TO_SPACES = dict.fromkeys(range(32), " ")
_INSIDE = '(?:[^"]++|"")*+'  # of quotes
_HASH_CELL = r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|##+[,;|\t])"
_REMARK = rf'((?:"[^"]*+"|[^"#]|(?<=[^\0- ])#|(?={_HASH_CELL})#)*+)#'
_RULE = r"[-=+|:_,;\s─-╿]*"
_FRAME = r"(```|~~~)[\w ]*|sep=.|\(\d+ rows?( affected)?\)|\d+ rows? (in set|selected).*|\[\d+ rows x \d+ columns\]"
_LOOK_BACK = 16  # lines
_MOST_HELD_BYTES = 1 << 14


class Record(NamedTuple):
    """One line of text, or several that a quoted cell joins."""

    line: int  # the number of its first line
    text: str
    cells: list[str]


def lines_of(data: bytes) -> list[str]:
    # Byte-order marks go from every line, as joined files have them in the middle.
    return [decode(line).removeprefix("\ufeff") for line in data.splitlines()]


def refuse_nul(number: int, text: str) -> None:
    if "\0" in text:
        remedies = "convert UTF-16 with iconv, unpack with zcat, or save a workbook as CSV"
        raise RegressError(f"a NUL byte, so this is not UTF-8 text; {remedies}", number)


def too_long(number: int) -> RegressError:
    return RegressError(f"longer than the limit of {limits.LINE_BYTES >> 20} MiB (or a quote is never closed)", number)


def is_comment(text: str) -> bool:
    return "#" in text and (bare := text.lstrip(PADDING)).startswith("#") and not re.match(_HASH_CELL, bare, re.I)


def uncommented(text: str, separator: str) -> list[list[str]]:
    """A comment's cells: with the # as a mark before them, and as part of the first."""
    return [split(text.lstrip(PADDING).lstrip("# "), separator), split(text, separator)]


def is_decoration(text: str) -> bool:
    """Whether this is a rule, a fence or a row count around a printed table."""
    text = text.strip(" \t\x1a")  # DOS ends a file with Ctrl-Z
    if not text or text[0] in "`~s([" or (text[0].isdigit() and " row" in text):
        return not text or bool(re.fullmatch(_FRAME, text))
    return not text[-1].isalnum() and bool(re.fullmatch(_RULE, text) and re.search("--|==|__|:-|-[+:]|[─-╿]", text))


def without_remark(text: str) -> str:
    """A blank-separated line, less any ` # remark`. A line that is all comment stays whole."""
    match = "#" in text and not is_comment(text) and re.match(_REMARK, text, re.I)
    return match[1].rstrip() if match else text


@functools.cache
def _cell(separator: str) -> re.Pattern[str]:
    """Matches a cell as its quoted part, if it opens with one, and the rest. Elsewhere a quote is an inch mark."""
    if separator == BLANKS:
        return re.compile(f'(?=[^ ])("{_INSIDE}")?([^ ]*+)')
    mark, padding = re.escape(separator), PADDING.replace(separator, "")
    return re.compile(f'{mark}[{padding}]*+("{_INSIDE}")?([^{mark}]*+)')


def split(text: str, separator: str) -> list[str]:
    """The cells of one whole record. With text after its closing quote, a cell keeps its quotes: "3"0 is not 30."""
    if separator == BLANKS:
        text = without_remark(text).translate(_TO_SPACES)
    if '"' in text:
        return [
            (inner + rest if rest.strip(PADDING) else inner[1:-1].replace('""', '"')).strip(PADDING)
            for inner, rest in _cell(separator).findall(separator + text)
        ]
    if separator == BLANKS:
        return [cell for cell in text.split(" ") if cell]
    cells = text.split(separator)
    return [cell.strip(PADDING) for cell in cells] if " " in text or "\t" in text else cells


def _ends_in_quotes(line: str, separator: str, *, starts_in_quotes: bool) -> bool:
    if '"' not in line:
        return starts_in_quotes
    if not starts_in_quotes and (separator == BLANKS or is_comment(line)):
        return False
    parts = _cell(separator).findall(separator + '"' * starts_in_quotes + line)
    return any(not inner and rest.startswith('"') for inner, rest in parts)


def take_record(first: str, rest: Iterator[str], separator: str) -> tuple[list[str], bool]:
    """The lines of the record that opens with `first`, and whether they close it."""
    taken = [first]
    while _ends_in_quotes(taken[-1], separator, starts_in_quotes=len(taken) > 1):
        if (line := next(rest, None)) is None:
            return taken, False
        taken.append(line)
    return taken, True


def records(lines: Iterable[Line], separator: str) -> Iterator[Record]:
    lines = iter(lines)
    for number, text in lines:
        if '"' in text:
            taken, is_closed = take_record(text, (line for _, line in lines), separator)
            text = "\n".join(taken)
            if len(taken) > 1:  # two stray quotes would otherwise swallow the rows between them
                parts = _cell(separator).findall(separator + text)
                is_closed &= not any("\n" in inner and rest.strip(PADDING) for inner, rest in parts)
            if not is_closed:
                raise RegressError("a quote that opens here is not closed at the end of a cell", number)
        yield Record(number, text, split(text, separator))


def whole_records(data: bytes, separator: str) -> int:
    """How many of these bytes, which open with a record, are whole records."""
    end = _line_start(data, len(data) - data.endswith(b"\r"))  # an LF may yet follow that CR
    if separator == BLANKS or data.rfind(b'"', 0, end) < 0:
        return end
    start = _known_boundary(data, end, separator)
    lengths = [len(line) for line in data[start:end].splitlines(keepends=True)]
    lines, done = iter(lines_of(data[start:end])), 0
    for first in lines:
        taken, is_closed = take_record(first, lines, separator)
        done += len(taken) * is_closed
    return start + sum(lengths[:done])


def before_closing_comments(data: bytes, end: int, separator: str) -> int:
    """Where the comments start that close the whole records in `data[:end]`, with any blank lines among and after them.

    Such comments may be the header of what follows, so a block is cut before them. A long run is not held back.
    """
    start = cut = end
    while start and len(data) - start < _MOST_HELD_BYTES:
        line_end = start - 2 if data.endswith(b"\r\n", 0, start) else start - 1
        start = _line_start(data, line_end)
        line = decode(data[start:line_end])
        if is_comment(line):
            cut = start
        elif line.strip():
            break
    if cut == end or len(data) - cut >= _MOST_HELD_BYTES:
        return end
    return cut if whole_records(data[:cut], separator) == cut else end


def _known_boundary(data: bytes, end: int, separator: str) -> int:
    """A late place where a record must start: after a line that ends outside quotes wherever it began. Else 0."""
    start, quotes = end, data
    for _ in range(_LOOK_BACK):
        if (quote := quotes.rfind(b'"', 0, start)) < 0:
            return start
        following, start = start, _line_start(data, quote)
        raw = data[start:following].splitlines(keepends=True)[0]
        if not any(_ends_in_quotes(lines_of(raw)[0], separator, starts_in_quotes=each) for each in (False, True)):
            return following
        closed, rest = _cell(separator).findall(f'{separator}"{lines_of(raw)[0]}')[0]
        if closed and rest.strip(PADDING):  # to begin within quotes would be an error, as it is if we cut here
            return start
        if quotes is data:
            quotes = data.replace(b'""', b"  ")  # a doubled quote neither opens nor closes anything
    return 0


def _line_start(data: bytes, position: int) -> int:
    start = data.rfind(b"\n", 0, position) + 1
    return max(start, data.rfind(b"\r", start, position) + 1)
