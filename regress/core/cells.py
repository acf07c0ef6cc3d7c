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
_LONGEST_CURRENCY = len("US$")
_TYPESET = str.maketrans("−–‐‑－＋．，％’０１２３４５６７８９", "-----+.,%'0123456789")
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}  # what the signs around a number may come to, when put together
_LARGEST = 10**limits.DIGITS


class Dress(NamedTuple):
    """What a spreadsheet has put around a number's digits."""

    is_percentage: bool = False
    currency: str = ""
    is_accounting: bool = False  # it has a currency sign, thousands marks or parentheses


BARE = Dress()


class Spelling(NamedTuple):
    """A number's text, taken apart."""

    sign: str
    whole: str
    decimals: str
    exponent: str
    dress: Dress


class Number(NamedTuple):
    value: Ratio
    digits: int  # how many it is written with, if it has decimals; else 0
    is_percentage: bool


@functools.cache
def _bare_pattern(mark: str) -> re.Pattern[str]:
    """Its groups are the sign, the whole digits, the decimals and the exponent."""
    return re.compile(rf"([-+]?)(?=[{mark}]?[0-9])([0-9]*+)(?:[{mark}]([0-9]*+))?(?:[eEdD]([-+]?[0-9]++))?")


@functools.cache
def _dressed_pattern(mark: str) -> re.Pattern[str]:
    """A number as a spreadsheet shows it."""
    gap = f"[{OTHER_MARK[mark]}'{_SPACES}]"
    in_threes = rf"[1-9][0-9]{{0,2}}(?:{gap}[0-9]{{3}})+"
    as_in_india = rf"[1-9][0-9]?(?:{gap}[0-9]{{2}})+{gap}[0-9]{{3}}"
    grouped = rf"(?:{in_threes}|{as_in_india})(?:[{mark}][0-9]*+)?"
    ungrouped = rf"[0-9{mark}]++(?:[eE][-+]?[0-9]++)?"
    return re.compile(
        rf"(?P<before>[-+(]?)(?:(?P<currency>{_CURRENCY})\s*+)?(?P<opening>[-+(]?)"
        rf"(?P<digits>{grouped}|{ungrouped})"
        rf"(?P<closing>[-)]?)\s*+(?P<unit>%|{_CURRENCY})?(?P<after>\)?)"
    )


def spelling(text: str, mark: str) -> Spelling | None:
    """The parts of a number with this decimal mark, or None if the text is no such number.

    >>> spelling("($1,200.50)", ".")[:3]
    ('-', '1200', '50')
    >>> spelling("1,200.50", ",") is None
    True
    """
    if match := _bare_pattern(mark).fullmatch(text):
        return Spelling(match[1], match[2], match[3] or "", match[4] or "", BARE)
    if currency := _currency_of_zero(text):
        return Spelling("", "0", "", "", Dress(False, currency, True))
    if _is_plainly_no_number(text, mark):
        return None
    if not text.isascii():
        text = text.translate(_TYPESET)
    return _dressed_spelling(text.strip(), mark)


def _currency_of_zero(text: str) -> str | None:
    """The sign in an accountant's zero, such as `$ -`."""
    if "-" not in text:
        return None
    sign = text.replace("-", "", 1).strip()
    if 0 < len(sign) <= _LONGEST_CURRENCY and re.fullmatch(_CURRENCY, sign):
        return sign
    return None


def _is_plainly_no_number(text: str, mark: str) -> bool:
    """Whether it is a word or has the other decimal mark. These usual failures need not compile a long pattern."""
    if not any(map(str.isdigit, text)) or (text[0].isalpha() and "$" not in text):
        return True
    other = OTHER_MARK[mark]
    could_be_thousands = text[-4:-3] == other
    return other in text and not could_be_thousands and text.lstrip("-").replace(other, "", 1).isdecimal()


def _dressed_spelling(text: str, mark: str) -> Spelling | None:
    """As `spelling`, for a number with thousands marks, a unit or a sign in an unusual place."""
    match = _dressed_pattern(mark).fullmatch(text)
    if not match:
        return None
    parts = match.groupdict("")
    signs = parts["before"] + parts["opening"] + parts["closing"] + parts["after"]
    ungrouped = "".join(parts["digits"].replace(OTHER_MARK[mark], "").replace("'", "").split())
    bare = _bare_pattern(mark).fullmatch(ungrouped)
    if not bare or signs not in _SIGNS:
        return None
    _, whole, decimals, exponent = bare.groups("")
    # A minus may follow only what are surely decimals: `2,500-` is a class that has no upper end.
    if parts["closing"] == "-" and (not decimals or re.fullmatch("[1-9][0-9]{0,2}[.,][0-9]{3}", parts["digits"])):
        return None
    is_percentage = parts["unit"] == "%"
    currency = parts["currency"]
    if parts["unit"] and not is_percentage:
        if currency:
            return None
        currency = parts["unit"]
    is_accounting = bool(currency) or ungrouped != parts["digits"] or signs == "()"
    dress = Dress(is_percentage, currency, is_accounting and not is_percentage)
    return Spelling(_SIGNS[signs], whole, decimals, exponent, dress)


def number(text: str, mark: str = ".") -> Number | None:
    """The exact value of a cell, or None if it is no number. A number beyond the limits is an error.

    >>> number("12.5%").value
    (125, 1000)
    """
    parts = spelling(text, mark)
    return number_spelled(text, parts) if parts else None


def number_spelled(text: str, parts: Spelling) -> Number:
    """The same, for a text whose spelling is known."""
    sign, whole, decimals, exponent, dress = parts
    digits = whole + decimals
    if len(digits) > limits.DIGITS:
        raise RegressError(f"{quoted(text)} has more than the limit of {limits.DIGITS} digits")
    numerator = int(sign + digits)
    denominator = 10 ** len(decimals)
    if dress.is_percentage:
        denominator *= 100
    if exponent and numerator:
        power = int(exponent.lstrip("+-0")[:5] or 0)  # five digits are past the limit already
        if exponent.startswith("-"):
            denominator *= 10**power
        else:
            numerator *= 10**power
        if abs(numerator) > denominator * _LARGEST or abs(numerator) * _LARGEST < denominator:
            raise RegressError(f"{quoted(text)} is beyond the limit of 1e±{limits.DIGITS}")
    return Number((numerator, denominator), len(digits) if decimals else 0, dress.is_percentage)


def either_mark(text: str, mark: str) -> str:
    """The message for a cell such as `1,234`, whose mark parts thousands if `mark` is the decimal one."""
    other = OTHER_MARK[mark]
    remedies = f"give --decimal {other} for decimals, or --decimal {mark} for thousands"
    return f"the '{other}' in {quoted(text)} may mark decimals or thousands; {remedies}"


class Markers:
    """What stands for a missing value: the usual texts, with those of --na (`extra`), less those of --not-na.

    A marker that is a number also matches by value, so -999 covers -999.00.
    """

    def __init__(self, extra: Iterable[str] = (), exempt: Iterable[str] = (), mark: str = ".") -> None:
        self.extra = {text.strip().lower() for text in extra}
        self._exempt = {text.strip().lower() for text in exempt}
        self._words = (_MISSING - self._exempt) | self.extra
        self._labels = {""} if "na" in self._exempt else {"", "NA"}
        self.values = _values(self.extra, mark)
        self.exempt_values = _values(self._exempt, mark)
        self.dash_is_zero = "-" in self._exempt

    def __contains__(self, text: str) -> bool:
        is_stars = not text.strip("*")  # as Fortran writes a number that overflows its field
        return text.strip().lower() in self._words or (is_stars and text not in self._exempt)

    def is_extra(self, text: str) -> bool:
        """Whether the user gave this very text to --na."""
        return text.strip().lower() in self.extra

    def has_value(self, value: Ratio) -> bool:
        return bool(self.values) and Fraction(*value) in self.values

    def among_labels(self, texts: list[str]) -> set[str]:
        """The labels that are missing, of these and the usual ones. `none` and `-` are levels like any other."""
        if not self.extra:
            return self._labels
        return self._labels | {text for text in texts if text.lower() in self.extra}


def _values(texts: Iterable[str], mark: str) -> frozenset[Fraction]:
    """Of the texts that are numbers, with the table's decimal mark or else with a point."""
    numbers = (number(text, mark) or number(text) for text in texts)
    return frozenset(Fraction(*parsed.value) for parsed in numbers if parsed)
