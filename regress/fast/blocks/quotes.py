"""Which bytes of a block are within quotes. It works on bits, 64 places to a word."""

import numpy as np

from regress.fast.blocks.text import CR, QUOTE, SPACE, Flags, Text, Words


def hide_quoted(text: Text, separators: Flags, may_join_lines: bool) -> tuple[list[int], bool]:
    """Clear the separators within quotes, and line ends too if that may be done and every quote is plain.

    Returns places in the lines where pairing off the quotes may not do, and whether any line end was cleared.
    """
    quotes, bounds = _packed(text.bytes == QUOTE), _packed(separators)
    quoted, doubts = _after_odd_count(quotes), list[int]()
    if (hidden := quoted & bounds).any():
        if (hidden & (line_ends := _packed(text.newlines))).any():
            if may_join_lines and _are_plain(text, quotes, quoted, bounds, line_ends):
                separators &= (outside := _unpacked(~quoted))
                text.newlines &= outside
                return [], True
            ends, closing = np.flatnonzero(text.newlines), np.zeros_like(separators)  # start each line afresh
            doubts = ends[np.diff(_unpacked(quoted)[ends], prepend=False)].tolist()
            closing[doubts] = True
            quoted = _after_odd_count(quotes | _packed(closing))
        separators &= _unpacked(~quoted)
    stray = _stray(quotes, quoted, bounds)
    if stray.any():
        stray &= ~_after(_after(bounds, 1) & _packed(text.bytes == SPACE), 0)
        doubts += np.flatnonzero(_unpacked(stray)).tolist()
    return doubts, False


def _stray(quotes: Words, quoted: Words, bounds: Words) -> Words:
    """A quote opens only at the start of a cell, or as the second of a doubled pair. Elsewhere it is an inch mark."""
    return quotes & quoted & ~_after(bounds | quotes, 1)


def _are_plain(text: Text, quotes: Words, quoted: Words, bounds: Words, line_ends: Words) -> bool:
    """Whether each opens or closes a whole cell, and none can be in a comment."""
    may_follow = bounds | quotes | _packed(text.bytes == CR)
    if quoted[-1] >> 63 or _stray(quotes, quoted, bounds).any() or (_after(quotes & ~quoted, 0) & ~may_follow).any():
        return False
    if text.holds(0xEF) and "\ufeff".encode() in bytes(text.view):
        return False
    if not text.holds(ord("#")):
        return True
    openers = _packed((text.bytes == ord("#")) | (text.bytes == SPACE) | (text.bytes == ord("\t")))
    return not _unpacked(_after(line_ends & ~quoted, 1) & openers)[: text.length].any()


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
