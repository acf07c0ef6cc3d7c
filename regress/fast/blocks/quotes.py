"""Which bytes of a block are within quotes.

A byte is within quotes if an odd number of them come up to it, as in simdjson. That agrees with the row reader wherever
each quote opens or closes a cell, or is doubled. A line where it may not agree is left to the row reader.

The work is done on bits, one for each byte of the block and 64 to a word.
"""

from typing import NamedTuple

import numpy as np

from regress.fast.blocks.text import BYTE_ORDER_MARK, CR, HASH, QUOTE, SPACE, TAB, Flags, Text, Words

Bits = Words


class Quoting(NamedTuple):
    doubts: list[int]  # a place in each line where counting quotes may not do
    has_joined_lines: bool  # whether any line's end is within quotes, and was hidden


def hide_quoted(text: Text, separators: Flags, may_join_lines: bool) -> Quoting:
    """Clear the flags of the separators that are within quotes. The separators include the ends of lines.

    Those are cleared, in `text.newlines` too, only if lines may be joined and every quote in the block is plain.
    Otherwise the count starts afresh in each line, and one that ends within quotes is in doubt.
    """
    quotes = _packed(text.bytes == QUOTE)
    bounds = _packed(separators)
    quoted = _after_odd_count(quotes)
    doubts: list[int] = []
    hidden = quoted & bounds
    if hidden.any():
        line_ends = _packed(text.newlines)
        if (hidden & line_ends).any():
            if may_join_lines and _are_plain(text, quotes, quoted, bounds, line_ends):
                outside = _unpacked(~quoted)
                separators &= outside
                text.newlines &= outside
                return Quoting([], has_joined_lines=True)
            doubts = _ends_of_unbalanced_lines(text, quoted)
            added_quotes = np.zeros_like(separators)
            added_quotes[doubts] = True
            quoted = _after_odd_count(quotes | _packed(added_quotes))
        separators &= _unpacked(~quoted)
    stray = _stray(quotes, quoted, bounds)
    if stray.any():
        padding = _after(bounds, first=1) & _packed(text.bytes == SPACE)  # One space may come before an opening quote.
        stray &= ~_after(padding, first=0)
        doubts += np.flatnonzero(_unpacked(stray)).tolist()
    return Quoting(doubts, has_joined_lines=False)


def _ends_of_unbalanced_lines(text: Text, quoted: Bits) -> list[int]:
    """Where the lines end that have an odd number of quotes."""
    ends = np.flatnonzero(text.newlines)
    is_unbalanced = np.diff(_unpacked(quoted)[ends], prepend=False)
    places: list[int] = ends[is_unbalanced].tolist()
    return places


def _stray(quotes: Bits, quoted: Bits, bounds: Bits) -> Bits:
    """The quotes that open by the count, but neither start a cell nor are the second of a pair: inch marks."""
    return quotes & quoted & ~_after(bounds | quotes, first=1)


def _are_plain(text: Text, quotes: Bits, quoted: Bits, bounds: Bits, line_ends: Bits) -> bool:
    """Whether each quote opens or closes a whole cell or is doubled, and none can be in a comment."""
    is_left_open = quoted[-1] >> 63
    if is_left_open or _stray(quotes, quoted, bounds).any():
        return False
    after_closing = _after(quotes & ~quoted, first=0)
    may_follow_closing = bounds | quotes | _packed(text.bytes == CR)
    if (after_closing & ~may_follow_closing).any():
        return False
    if text.holds(BYTE_ORDER_MARK[0]) and BYTE_ORDER_MARK in bytes(text.view):
        return False
    if not text.holds(HASH):
        return True
    record_starts = _after(line_ends & ~quoted, first=1)
    may_start_comment = _packed((text.bytes == HASH) | (text.bytes == SPACE) | (text.bytes == TAB))
    return not _unpacked(record_starts & may_start_comment)[: text.length].any()


def _packed(flags: Flags) -> Bits:
    return np.packbits(flags, bitorder="little").view("<u8")


def _unpacked(bits: Bits) -> Flags:
    return np.unpackbits(bits.view(np.uint8), bitorder="little").view(bool)


def _after(bits: Bits, *, first: int) -> Bits:
    """The places just after those that are set. `first` is the bit for the block's first place."""
    moved: Bits = bits << np.uint64(1)
    moved[1:] |= bits[:-1] >> 63
    moved[0] |= first
    return moved


def _after_odd_count(bits: Bits) -> Bits:
    """For each place, whether an odd number of the bits up to and including it are set."""
    for shift in (1, 2, 4, 8, 16, 32):
        bits = bits ^ (bits << np.uint64(shift))
    # Each word now counts its own bits only, so it is inverted if the words before it have an odd count.
    is_odd_before = np.bitwise_xor.accumulate(bits[:-1] >> 63)
    bits[1:] ^= -is_odd_before  # Minus one has every bit set.
    return bits
