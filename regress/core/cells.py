"""The grammar of a cell: numbers, times and marks of a missing value."""

import functools
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from fractions import Fraction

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
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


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
    is_word = not any(map(str.isdigit, text)) or (text[0].isalpha() and "$" not in text)
    if is_word or (text[-4:-3] != other and text.lstrip("-").replace(other, "", 1).isdecimal() and other in text):
        return None  # the usual ways to fail, which need not wait for a long pattern to compile
    if not (match := _dressed(mark).fullmatch((text if text.isascii() else text.translate(_TYPESET)).strip())):
        return None
    sign = {"": "", "+": "", "-": "-", "()": "-"}.get(match[1] + match[2] + match[4] + match[6])
    bare = _bare(mark).fullmatch("".join(match[3].replace(other, "").replace("'", "").split()))
    if sign is None or not bare:
        return None
    return sign, bare[2], bare[3] or "", bare[4] or "", match[5] == "%"


def number(text: str, mark: str = ".") -> tuple[Ratio, int] | None:
    """A number's value, and how many digits it is written with if it has decimals (else 0)."""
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
    return (numerator, denominator), len(digits) if decimals else 0


def seconds(text: str) -> Ratio | None:
    """An ISO 8601 date or time, as seconds from 1970-01-01 UTC."""
    decimals = ""
    if match := re.fullmatch(r"(.*[T ]\d\d:?\d\d:?\d\d)[.,]([0-9]{1,30})(\D.*)?", text):  # datetime keeps only six
        text, decimals = match[1] + (match[3] or ""), match[2]
    try:
        moment = datetime.fromisoformat(text.replace(" UTC", "Z"))
    except ValueError:
        return None
    if moment.microsecond:  # a fraction of a minute or an hour, which datetime takes for one of a second
        return None
    whole = (moment.replace(tzinfo=moment.tzinfo or UTC) - _EPOCH) // timedelta(seconds=1)
    return whole * 10 ** len(decimals) + int(decimals or 0), 10 ** len(decimals)


class Markers:
    """What stands for a missing value. A marker that is a number matches by value: -999 covers -999.00."""

    def __init__(self, extra: Iterable[str], mark: str = ".") -> None:
        own = [text.strip() for text in extra]
        self._words = _MISSING | {text.lower() for text in own}
        numbers = (number(text, mark) or number(text) for text in own)
        self.values = {Fraction(*found[0]) for found in numbers if found}

    def __contains__(self, text: str) -> bool:
        return text.strip().lower() in self._words or not text.strip("*")
