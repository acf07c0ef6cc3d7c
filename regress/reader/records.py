"""Bytes to lines, and lines to records of cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from regress.core import limits
from regress.core.errors import RegressError

BLANKS = " "  # as a separator: any run of spaces, tabs and other control characters
PADDING = " \t"

Line = tuple[int, str]
Record = tuple[int, str, list[str]]  # the number of its first line, its text, its cells

_TO_SPACES = dict.fromkeys(range(32), " ")
_HASH_CELL = r"#(?:N/A|DIV/0!|VALUE!|REF!|NAME\?|NUM!|NULL!|SPILL!|CALC!|##+[,;|\t])"
_REMARK = rf'((?:"[^"]*+"|[^"#]|(?<=[^\0- ])#|(?={_HASH_CELL})#)*+)#'
_RULE = r"[-=+|:_,;\s─-╿]*"
_FRAME = r"(```|~~~)[\w ]*|sep=.|\(\d+ rows?( affected)?\)|\d+ rows? (in set|selected).*|\[\d+ rows x \d+ columns\]"


def decode(data: bytes) -> str:
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def lines_of(data: bytes) -> list[str]:
    # Byte-order marks go from every line, as joined files have them in the middle.
    return [decode(line).removeprefix("\ufeff") for line in data.splitlines()]


def refuse_nul(number: int, text: str) -> None:
    if "\0" in text:
        raise RegressError(
            "a NUL byte, so this is not UTF-8 text; convert UTF-16 with iconv, or unpack with zcat", number
        )


def too_long(number: int) -> RegressError:
    return RegressError(f"longer than the limit of {limits.LINE_BYTES >> 20} MiB (or a quote is never closed)", number)


def is_comment(text: str) -> bool:
    return "#" in text and (bare := text.lstrip(PADDING)).startswith("#") and not re.match(_HASH_CELL, bare, re.I)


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


def split(text: str, separator: str) -> list[str]:
    """The cells of one whole record."""
    if separator == BLANKS:
        text = without_remark(text).translate(_TO_SPACES).strip(" ")
        if '"' not in text:
            return [cell for cell in text.split(" ") if cell]
    cells = _parse([text], separator) if '"' in text else text.split(separator)
    return [cell.strip(PADDING) for cell in cells] if " " in text or "\t" in text else cells


def _parse(lines: Iterable[str], separator: str, *, strict: bool = False) -> list[str]:
    csv.field_size_limit(max(csv.field_size_limit(), 4 * limits.LINE_BYTES))
    return next(csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict))


def _may_continue(text: str, separator: str) -> bool:
    return '"' in text and separator != BLANKS and not is_comment(text)


def _take_lines(first: str, rest: Iterator[str], separator: str) -> tuple[list[str], list[str] | None]:
    """The lines of the record that opens with `first`, and its cells: None if the lines end inside quotes."""
    taken: list[str] = []
    exhausted = False

    def feed() -> Iterator[str]:
        nonlocal exhausted
        for line in chain([first], rest):
            taken.append(line)
            yield line + "\n"
        exhausted = True

    cells = _parse(feed(), separator)
    return taken, None if exhausted else cells


def records(lines: Iterable[Line], separator: str) -> Iterator[Record]:
    lines = iter(lines)
    for number, text in lines:
        if not _may_continue(text, separator):
            yield number, text, split(text, separator)
            continue
        taken, cells = _take_lines(text, (line for _, line in lines), separator)
        if len(taken) > 1:
            text = "\n".join(taken)
            try:  # two stray quotes would otherwise swallow the rows between them
                _parse([text], separator, strict=True)
            except csv.Error:
                cells = None
        if cells is None:
            raise RegressError("a quote that opens here is not closed at the end of a cell", number)
        yield number, text, [cell.strip(PADDING) for cell in cells]


def extent(lines: Iterator[str], separator: str) -> tuple[int, bool]:
    """How many lines the next record takes, and whether it is closed by then."""
    first = next(lines)
    if not _may_continue(first, separator):
        return 1, True
    taken, cells = _take_lines(first, lines, separator)
    return len(taken), cells is not None


def whole_records(data: bytes, separator: str) -> int:
    """How many of these bytes, which open with a record, are whole records."""
    end = _line_start(data, len(data) - data.endswith(b"\r"))  # an LF may yet follow that CR
    if separator == BLANKS:
        return end
    # Look back for a line that ends outside quotes wherever it began. Nearly always the last with a quote does.
    start, quotes = end, data
    while (quote := quotes.rfind(b'"', 0, start)) >= 0:
        previous, start = start, _line_start(data, quote)
        line = data[start:previous].splitlines()[0]
        if all(extent(iter(lines_of(opening + line)), separator)[1] for opening in (b"", b'"')):
            if previous == end:
                return end
            start += len(data[start:previous].splitlines(keepends=True)[0])
            break
        if quotes is data:
            quotes = data.replace(b'""', b"  ")  # a doubled quote neither opens nor closes anything
    else:
        if quotes.find(b'"', start, end) < 0:
            return end
    lengths = [len(line) for line in data[start:end].splitlines(keepends=True)]
    lines, done = iter(lines_of(data[start:end])), 0
    while done < len(lengths):
        count, closed = extent(lines, separator)
        if not closed:
            break
        done += count
    return start + sum(lengths[:done])


def _line_start(data: bytes, position: int) -> int:
    start = data.rfind(b"\n", 0, position) + 1
    return max(start, data.rfind(b"\r", start, position) + 1)
