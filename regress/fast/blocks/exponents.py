"""The exponents at the ends of many cells: a letter e, E, d or D, an optional sign, and up to three digits."""

import numpy as np
from numpy.typing import NDArray

from regress.core.ndarrays import Flags, Ints
from regress.fast.blocks.text import Bytes, Text

Powers = NDArray[np.int16]  # of ten

_ZERO, _MINUS, _PLUS = b"0-+"
_TO_E = 0x21  # Setting these bits turns each of the four letters, and no other byte, into e.
_MOST_DIGITS = 3
_LENGTHS = (4, 3, 5, 2)  # with the letter, the commonest first
_PRINTF_LENGTH = 4  # as in e+05


def read_exponents(text: Text, starts: Ints, ends: Ints, valid: Flags) -> tuple[Powers, Ints]:
    """Return each cell's exponent or 0, and where the digits before it end. A faulty one is no longer valid."""
    powers = _as_printf_writes(text, ends, valid)
    if powers is not None:
        return powers, ends - _PRINTF_LENGTH

    lengths, after_letter = _find_letters(text, starts, ends)
    negative = after_letter == _MINUS
    digit_counts = lengths.view(np.int8) - 1 - (negative | (after_letter == _PLUS))
    valid &= (lengths == 0) | ((digit_counts > 0) & (digit_counts <= _MOST_DIGITS))
    sizes = np.zeros(len(ends), np.int16)
    for place in range(min(_MOST_DIGITS, int(digit_counts.max()))):
        digits = (text.at(ends, -1 - place) - _ZERO) * (digit_counts > place).view(np.uint8)
        valid &= digits <= 9
        sizes += digits * np.int16(10**place)
    return sizes * signs_of(negative), ends - lengths.astype(np.int64)


def signs_of(negative: Flags) -> NDArray[np.int8]:
    return 1 - 2 * negative.view(np.int8)


def _is_letter(text: Text, ends: Ints, back: int) -> Flags:
    is_letter: Flags = (text.at(ends, -back) | _TO_E) == ord("e")
    return is_letter


def _as_printf_writes(text: Text, ends: Ints, valid: Flags) -> Powers | None:
    """Return the exponents if every cell ends in a letter, a sign and two more bytes."""
    if not _is_letter(text, ends, _PRINTF_LENGTH).all():
        return None
    signs = text.at(ends, -3)
    negative = signs == _MINUS
    if not (negative | (signs == _PLUS)).all():
        return None
    tens = text.at(ends, -2) - np.uint8(_ZERO)
    ones = text.at(ends, -1) - np.uint8(_ZERO)
    valid &= np.maximum(tens, ones) <= 9
    sizes = (tens * np.uint8(10) + ones).view(np.int8)
    powers: Powers = (sizes * signs_of(negative)).astype(np.int16)
    return powers


def _find_letters(text: Text, starts: Ints, ends: Ints) -> tuple[Bytes, Bytes]:
    """Return the length of each cell from its letter on, or 0; and the byte after that letter."""
    lengths, after_letter = np.zeros((2, len(ends)), np.uint8)
    for length in _LENGTHS:
        is_found = _is_letter(text, ends, length) & (lengths == 0)
        if is_found.any():
            lengths += is_found.view(np.uint8) * np.uint8(length)
            after_letter += is_found.view(np.uint8) * text.at(ends, 1 - length)
            if lengths.all():
                break
    is_inside = ends - starts > lengths  # A short cell may have found a letter of the cell before.
    lengths *= is_inside.view(np.uint8)
    return lengths, after_letter
