"""The grammar of a cell: numbers, and marks of a missing value."""

import functools
import re
from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from regress.core import limits
from regress.core.column import Ratio
from regress.core.errors import RegressError, quoted

OTHER_MARK = {".": ",", ",": "."}
ROUNDED_DIGITS = 15  # a number with decimals and this many digits is taken for a double, printed in full
_MISSING = frozenset(["", "na", "n/a", "nan", "-nan", "null", "none", "#n/a", "<na>", "\\n", ".", "-", "?"])
_SPACES = "\xa0\u202f\u2009"
_CURRENCY = "(?:(?:US|R|A|C|CA|AU|NZ|HK)?[$]|[¢£¤¥₠-₿])"
_TYPESET = str.maketrans("−–‐‑－＋．，％’０１２３４５６７８９", "-----+.,%'0123456789")
_LARGEST = 10**limits.DIGITS


@functools.cache
def _bare(mark: str) -> re.Pattern[str]:
    return re.compile(rf"([-+]?)(?=[{mark}]?[0-9])([0-9]*+)(?:[{mark}]([0-9]*+))?(?:[eEdD]([-+]?[0-9]++))?")


@functools.cache
def _dressed(mark: str) -> re.Pattern[str]:
    """A number as a spreadsheet shows it. The second way of grouping is India's."""
    gap = f"[{OTHER_MARK[mark]}'{_SPACES}]"
    grouped = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+|[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    return re.compile(
        rf"([-+(]?)(?:{_CURRENCY}\s*+)?([-+(]?)((?:{grouped})(?:[{mark}][0-9]*+)?|[0-9{mark}]++(?:[eE][-+]?[0-9]++)?)"
        rf"([-)]?)\s*+(%|{_CURRENCY})?(\)?)"
    )


def spelling(text: str, mark: str) -> tuple[str, str, str, str, bool] | None:
    """A number's sign, whole digits, decimals and exponent, and whether it is a percentage; None if it is no number."""
    if match := _bare(mark).fullmatch(text):
        return match[1], match[2], match[3] or "", match[4] or "", False
    other = OTHER_MARK[mark]
    if "-" in text and (sign := text.replace("-", "", 1).strip()) and len(sign) < 4 and re.fullmatch(_CURRENCY, sign):
        return "", "0", "", "", False  # an accountant's zero
    is_word = not any(map(str.isdigit, text)) or (text[0].isalpha() and "$" not in text)
    if is_word or (text[-4:-3] != other and text.lstrip("-").replace(other, "", 1).isdecimal() and other in text):
        return None  # the usual ways to fail, which need not wait for a long pattern to compile
    if not (match := _dressed(mark).fullmatch((text if text.isascii() else text.translate(_TYPESET)).strip())):
        return None
    minus = {"": "", "+": "", "-": "-", "()": "-"}.get(match[1] + match[2] + match[4] + match[6])
    bare = _bare(mark).fullmatch("".join(match[3].replace(other, "").replace("'", "").split()))
    if minus is None or not bare:
        return None
    return minus, bare[2], bare[3] or "", bare[4] or "", match[5] == "%"


class Number(NamedTuple):
    value: Ratio
    digits: int  # how many it is written with, if it has decimals; else 0
    is_percentage: bool


def number(text: str, mark: str = ".") -> Number | None:
    if not (parts := spelling(text, mark)):
        return None
    sign, whole, decimals, exponent, percent = parts
    digits = whole + decimals
    if len(digits) > limits.DIGITS:
        raise RegressError(f"{quoted(text)} has more than the limit of {limits.DIGITS} digits")
    numerator, denominator = int(sign + digits), 10 ** (len(decimals) + 2 * percent)
    if exponent and numerator:
        power = int(exponent.lstrip("+-0")[:5] or 0)  # five digits are past the limit already
        if exponent.startswith("-"):
            denominator *= 10**power
        else:
            numerator *= 10**power
        if abs(numerator) > denominator * _LARGEST or abs(numerator) * _LARGEST < denominator:
            raise RegressError(f"{quoted(text)} is beyond the limit of 1e±{limits.DIGITS}")
    return Number((numerator, denominator), len(digits) if decimals else 0, percent)


class Markers:
    """What stands for a missing value. A marker that is a number matches by value: -999 covers -999.00."""

    def __init__(self, extra: Iterable[str] = (), exempt: Iterable[str] = (), mark: str = ".") -> None:
        self.own = {text.strip().lower() for text in extra}
        self._exempt = {text.strip().lower() for text in exempt}
        self._words = (_MISSING - self._exempt) | self.own
        self._labels = {""} if "na" in self._exempt else {"", "NA"}
        self.values, self.exempt_values = (_values(texts, mark) for texts in (self.own, self._exempt))
        self.dash_is_zero = "-" in self._exempt

    def __contains__(self, text: str) -> bool:
        return text.strip().lower() in self._words or (not text.strip("*") and text not in self._exempt)

    def among_labels(self, texts: list[str]) -> set[str]:
        """In a key or a category few things are missing: `none` and `-` are levels like any other."""
        own = {text for text in texts if text.lower() in self.own} if self.own else set()
        return own | self._labels


def _values(texts: Iterable[str], mark: str) -> set[Fraction]:
    return {Fraction(*found.value) for text in texts if (found := number(text, mark) or number(text))}
