"""Users' text: to and from bytes without loss, and in the forms in which it is compared."""

import re


def decode(data: bytes) -> str:
    """Any byte that is not UTF-8 becomes a lone surrogate, which `encode` turns back into that byte."""
    return data.decode("utf-8", "surrogateescape")


def encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def is_undecodable(text: str) -> bool:
    """Whether the text came from bytes that were not all UTF-8."""
    return not text.isascii() and re.search("[\ud800-\udfff]", text) is not None


def composed(text: str) -> str:
    """Without the differences that nobody can see: macOS stores accents apart, and web pages have no-break spaces."""
    if text.isascii():
        return text
    import unicodedata

    return unicodedata.normalize("NFC", text).replace("\xa0", " ").replace("\u202f", " ").strip(" ")


def folded(name: str) -> str:
    """The form in which names are compared.

    >>> folded(" Mean  Dose")
    'mean dose'
    """
    return " ".join(composed(name).casefold().split())
