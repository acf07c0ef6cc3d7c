"""Which bytes of a block are within quotes. It works on bits, 64 places to a word."""

import numpy as np

from regress.reader.blocks.text import QUOTE, SPACE, Flags, Text, Words


def hide_quoted(text: Text, separators: Flags) -> list[int]:
    """Clear the separators within quotes. Returns places in the lines where pairing off the quotes may not do."""
    quotes, bounds = _packed(text.bytes == QUOTE), _packed(separators)
    quoted, doubts = _after_odd_count(quotes), list[int]()
    if (hidden := quoted & bounds).any():
        if (_unpacked(hidden) & text.newlines).any():  # start each line afresh, by closing any quote left open
            line_ends, closing = np.flatnonzero(text.newlines), np.zeros_like(separators)
            doubts = line_ends[np.diff(_unpacked(quoted)[line_ends], prepend=False)].tolist()
            closing[doubts] = True
            quoted = _after_odd_count(quotes | _packed(closing))
        separators &= _unpacked(~quoted)
    # A quote opens only at the start of a cell, or as the second of a doubled pair. Elsewhere it is an inch mark.
    stray = quotes & quoted & ~_after(bounds | quotes, 1)
    if stray.any():
        stray &= ~_after(_after(bounds, 1) & _packed(text.bytes == SPACE), 0)
        doubts += np.flatnonzero(_unpacked(stray)).tolist()
    return doubts


def _packed(flags: Flags) -> Words:
    return np.packbits(flags, bitorder="little").view("<u8")


def _unpacked(bits: Words) -> Flags:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool)


def _after(bits: Words, first: int) -> Words:
    """Each bit moved on one place, with `first` in the first."""
    moved: Words = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> 63
    moved[0] |= first
    return moved


def _after_odd_count(bits: Words) -> Words:
    """For each place, whether an odd number of the bits up to it are set."""
    for shift in (1, 2, 4, 8, 16, 32):
        bits = bits ^ bits << np.uint64(shift)
    bits[1:] ^= -np.bitwise_xor.accumulate(bits[:-1] >> 63)
    return bits
