"""Decimal digits to integers, eight at a time.

Each number is read in words of eight bytes, placed so that the marks of all the numbers line up. With room for five
digits before the mark and three after it, the cell -12.5 goes through these steps:

    9 , - 1 2 . 5 , 7      the bytes around its mark
    9 , - 1 2 5 , 7        the bytes before the mark move up into its place
    0 0 0 1 2 5 0 0        masks clear what is not one of its digits
    00  01  25  00         each multiplication joins neighbours: into pairs, fours and then eights
    0001    2500
    00012500               which is 12.5 in thousandths
"""

import functools
from typing import NamedTuple

import numpy as np

from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Ints, Words
from regress.fast.blocks.text import Bytes, Text, first_bytes

_ZERO = ord("0")
_ZEROS = np.uint64(int.from_bytes(b"0" * 8))
# For each step that joins neighbours: the type that holds two of them, the bits of one, and the base that it is in.
_JOINS = ((np.uint16, 8, 10), (np.uint32, 16, 100), (np.uint64, 32, 10_000))
_SPARSE = 12  # NumPy finds flags quickly where fewer than about one in ten are set.


class Lengths(NamedTuple):
    """The lengths in bytes of each cell's parts. For -12.5 they are 2, 2 and 1."""

    wholes: Bytes  # before the mark, less any sign
    tails: Bytes  # from the mark on
    decimals: Bytes


def aligned_words(text: Text, ends: Ints, lengths: Lengths, before: int, after: int) -> list[Words]:
    """Return each number in this many digits before its mark (or a few more) and after it, without the mark.

    A digit's byte holds its value, any other byte of the number holds more than 9, and the rest hold 0.
    """
    count = max(1, -(-(before + after) // 8))
    # The marks, or where they would be, are at `places + to_mark`.
    if lengths.tails.min() == lengths.tails.max() <= after + 1:
        places = ends
        to_mark = -int(lengths.tails[0])
        decimals = lengths.decimals[:1].astype(np.intp)  # One mask will do for all.
    else:
        places = ends - lengths.tails.astype(np.int64)
        to_mark = 0
        decimals = lengths.decimals.astype(np.intp)
    wholes = lengths.wholes.astype(np.intp)

    # The last word ends with the last decimal place. Those wholly before the mark are read one byte sooner, to skip it.
    start = to_mark + 1 + after - 8 * count
    leading = max(0, count - 1 - after // 8) if after else count
    words = text.words_from(places, start - 1, leading) + text.words_from(places, start + 8 * leading, count - leading)

    whole_masks, decimal_masks = _masks(count, after)
    for k, word in enumerate(words):
        word ^= _ZEROS
        if k < leading:
            word &= whole_masks[k].take(wholes, mode="clip")
        elif k > leading:
            word &= decimal_masks[k].take(decimals, mode="clip")
        else:  # This word holds the mark. The digits before that move up, which makes room for one more.
            moved = word << 8
            if before + after % 8 >= 8:
                rows = _rows_with(lengths.wholes >= 8 - after % 8)
                moved.view(np.uint8)[::8][rows] = text.at(places[rows], start + 8 * k - 1) ^ _ZERO
            moved &= whole_masks[k].take(wholes, mode="clip")
            word &= decimal_masks[k].take(decimals, mode="clip")
            word |= moved
    return words


def _rows_with(flags: Flags) -> Ints | slice:
    """Return the places of the flags that are set, or all places if picking those out would take longer."""
    return flags.nonzero()[0] if np.count_nonzero(flags) * _SPARSE < len(flags) else slice(None)


@functools.cache
def _masks(count: int, after: int) -> tuple[Words, Words]:
    """Return the masks for whole digits, and those for decimals: by word, and then by the number of such digits."""
    prefixes = first_bytes(8 * count)
    point = 8 * count - after
    whole_masks = prefixes[point::-1] ^ prefixes[point]
    decimal_masks = prefixes[point:] ^ prefixes[point]
    return whole_masks.T.copy(), decimal_masks.T.copy()


def integers(words: list[Words], valid: Flags) -> Limbs:
    """Return the numbers in these words, which are used up. A cell that has anything but digits is no longer valid."""
    for word in words:
        if word.view(np.uint8).max() > 9:
            faulty = ((word.view(np.uint8) > 9).view(np.uint64) != 0).nonzero()[0]
            valid[faulty] = False
            word[faulty] = 0
        # The first of two neighbours is in the low half. The product adds it, times its base, to the high half.
        for lane_type, half_bits, base in _JOINS:
            lanes: Words = word.view(lane_type)
            lanes *= (base << half_bits) + 1
            lanes >>= half_bits
    first, *rest = (word.view(np.int64) for word in words)
    total = Limbs.of(first, int(first.max()))
    for eight_digits in rest:
        total = total.appended(eight_digits, 10**8)
    return total
