"""The order of keys and levels: numbers by value, before text."""

import re
from collections import Counter
from collections.abc import Sequence
from fractions import Fraction

from regress.core import cells
from regress.core.batch import Indexes, as_list
from regress.core.errors import RegressError
from regress.core.switch import repays

TEXTS_FOR_NUMPY = 5000  # Fewer are sorted or matched as soon in Python.


def order(texts: Sequence[str], mark: str) -> list[int]:
    """Return the places of the texts, in their order. `mark` is the decimal mark.

    >>> order(["b", "10", "9.5", "a"], ".")
    [2, 1, 3, 0]
    """
    return list(as_list(places_in_order(texts, mark)))


def places_in_order(texts: Sequence[str], mark: str) -> Indexes:
    """Return the same, perhaps as an array."""
    places = range(len(texts))
    joined = _joined(texts)
    are_integers = _are_plain_integers(joined)
    if not (are_integers or _are_words(joined)):
        ranks = [_rank(text, mark) for text in texts]
        return sorted(places, key=ranks.__getitem__)
    if texts and repays(len(texts), TEXTS_FOR_NUMPY):
        from regress.fast.texts import sorted_places

        in_order = sorted_places(texts, shortest_first=are_integers)
        if in_order is not None:
            return in_order
    if are_integers:
        integers = [int(text) if text else -1 for text in texts]
        return sorted(places, key=integers.__getitem__)
    return sorted(places, key=texts.__getitem__)


def lookalikes(texts: Sequence[str], mark: str) -> list[str]:
    """Return the first set of texts that differ only in case, or in how a number is written.

    >>> lookalikes(["b", "1.0", "B", "1"], ".")
    ['1', '1.0']
    """
    joined = _joined(texts)
    if _are_plain_integers(joined):
        return []
    meanings: Sequence[Fraction | int | str]
    if not _are_words(joined):
        meanings = [_meaning(text, mark) for text in texts]
    elif joined == joined.casefold():
        return []
    else:
        meanings = [text.casefold() for text in texts]
    if len(set(meanings)) == len(meanings):
        return []
    counts = Counter(meanings)
    first = min(text for text, meaning in zip(texts, meanings) if counts[meaning] > 1)
    shared = meanings[texts.index(first)]
    return sorted(text for text, meaning in zip(texts, meanings) if meaning == shared)


def _number(text: str, mark: str) -> Fraction | int | None:
    try:
        number = cells.number(text, mark)
    except RegressError:  # An identifier such as 12e9876 is too large to be a number.
        return None
    if not number:
        return None
    numerator, denominator = number.value
    return numerator if denominator == 1 else Fraction(numerator, denominator)


def _rank(text: str, mark: str) -> tuple[bool, Fraction | int, str]:
    """Return a key that puts numbers first, then sorts by value, and then by the text itself."""
    value = _number(text, mark)
    return (True, 0, text) if value is None else (False, value, text)


def _meaning(text: str, mark: str) -> Fraction | int | str:
    value = _number(text, mark)
    return text.casefold() if value is None else value


# There may be a million texts. These find the two usual cases in a few passes over one string, without parsing each.


def _joined(texts: Sequence[str]) -> str:
    """Return the texts with a NUL before each."""
    return "\0" + "\0".join(texts)


def _are_plain_integers(joined: str) -> bool:
    """Whether all are digits alone, with no leading zero and of a modest length."""
    return joined.isascii() and joined.replace("\0", "").isdigit() and not re.search("\0(0[0-9]|[0-9]{99})", joined)


def _are_words(joined: str) -> bool:
    """Whether none can be a number: all start with a letter, and none is money such as R$5."""
    return "$" not in joined and not re.search("\0[^A-Za-z\0]", joined)
