"""The order of keys and levels: numbers by value, before text."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from regress.core import cells
from regress.core.errors import RegressError


def rank(text: str, mark: str) -> tuple[bool, Fraction | int, str]:
    try:
        found = cells.number(text, mark)
    except RegressError:  # an identifier such as 12e9876
        found = None
    if not found:
        return True, 0, text
    numerator, denominator = found.value
    return False, numerator if denominator == 1 else Fraction(numerator, denominator), text


def _survey(texts: Sequence[str]) -> tuple[bool, bool]:
    """Whether all are whole numbers written one way, and whether none can be a number: the usual and quick cases."""
    joined = "\0" + "\0".join(texts)
    if joined.isascii() and joined.replace("\0", "").isdigit() and not re.search("\0(0[0-9]|[0-9]{99})", joined):
        return True, False
    return False, "$" not in joined and not re.search("\0[^A-Za-z\0]", joined)


def order(texts: Sequence[str], mark: str) -> list[int]:
    """The places of the texts, in order."""
    are_whole, are_words = _survey(texts)
    ranks: Sequence[object] = (
        texts if are_words else [int(text or 0) if are_whole else rank(text, mark) for text in texts]
    )
    return sorted(range(len(texts)), key=ranks.__getitem__)  # type: ignore[arg-type]


def lookalikes(texts: Sequence[str], mark: str) -> list[str]:
    """Some that differ only in case, or in how a number is written."""
    are_whole, are_words = _survey(texts)
    if are_whole or (are_words and (joined := "".join(texts)) == joined.casefold()):
        return []
    forms = [text.casefold() if are_words or (found := rank(text, mark))[0] else found[1] for text in texts]
    if len(set(forms)) == len(forms):
        return []
    counts = Counter(forms)
    repeated = min((text, i) for i, text in enumerate(texts) if counts[forms[i]] > 1)[1]
    return sorted(text for text, form in zip(texts, forms) if form == forms[repeated])
