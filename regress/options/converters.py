"""An option's text to its value. Each raises ValueError with the end of a sentence that starts with that text."""

import re
from collections.abc import Callable
from fractions import Fraction

from regress.core import limits
from regress.statistics.catalogue import STATISTICS


def separator(text: str) -> str:
    text = {"tab": "\t", "\\t": "\t", "space": " "}.get(text, text)
    if len(text) != 1 or text in '"\r\n.#+-0123456789':
        raise ValueError("cannot separate cells; give one character, or tab, or space")
    return text


def up_to(most: int) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not (re.fullmatch("[0-9]{1,18}", text) and 1 <= int(text) <= most):
            raise ValueError(f"is not a whole number from 1 to {most:,}")
        return int(text)

    return convert


def line_range(text: str) -> tuple[int, int | None]:
    match = re.fullmatch("([1-9][0-9]{0,17})?:([1-9][0-9]{0,17})?", text)
    if not match or (match[2] and int(match[1] or 1) > int(match[2])):
        raise ValueError("is not a range of lines such as 3:80, 3: or :80")
    return int(match[1] or 1), int(match[2]) if match[2] else None


def statistics(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    if not set(names) <= STATISTICS.keys():
        raise ValueError(f"is not among {', '.join(STATISTICS)}")
    return names


def level(text: str) -> Fraction:
    if not (re.fullmatch(r"[0-9]*\.?[0-9]+(e-[0-9]+)?", text) and 1e-9 <= float(text) < 1):
        raise ValueError("is not between 0 and 1, as 0.95 is")
    return Fraction(repr(float(text)))


def picture(text: str) -> str:
    if not text.lower().endswith((".png", ".svg", ".pdf")):
        raise ValueError("does not end in .png, .svg or .pdf")
    return text


def file(text: str) -> str:
    if not text:
        raise ValueError("is no file name")
    return text


def window(text: str) -> int | str:
    return text if text == "all" else up_to(10**12)(text)


def lags(text: str) -> int:
    """With none, Newey and West's errors are the robust ones."""
    if not (re.fullmatch("[0-9]{1,18}", text) and int(text) <= limits.LAGS):
        raise ValueError(f"is not a whole number from 0 to {limits.LAGS:,}")
    return int(text)
