"""Plain numbers, many at a time: an optional sign, digits around an optional decimal mark, an optional exponent.

Nothing is converted to a float. The digits of each number are read into a window of words, flush with its right
edge; the mark is squeezed out; and a few multiplications turn each word into an integer. A cell that is anything else
is marked as not valid, and its value is junk.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regress.core.limbs import Ints, Limbs
from regress.reader.blocks.text import Bytes, Flags, Text, Words, first_bytes

Powers = NDArray[np.int16]

_ZERO, _MINUS, _PLUS = b"0-+"
_POWERS = range(-330, 61)  # of ten, by which the digits are multiplied: well within the limit on a number's size
_WIDEST = 64  # bytes, as each has a bit in a word
_REACH = 110  # to either side of the usual power
_FINER = 24  # places than a block needs, to match those before it
_RARE = 4000  # a cell that only one in this many are like costs less in the row reader than in making room for it


class Numbers(NamedTuple):
    values: Limbs
    valid: Flags
    digits: Bytes  # how many each is written with if it has decimals, else 0
    remarks: Bytes | None = None  # a bit for each of `sift.REMARKS` that the row reader would make


def read(text: Text, starts: Ints, ends: Ints, mark: int, with_exponents: bool, places: int) -> Numbers:
    """Where the numbers must be scaled at all, they get at least this many decimal `places`."""
    first = text.at(starts)
    negative = first == _MINUS
    exponents, valid = None, np.ones(len(starts), bool)
    if with_exponents:
        exponents, ends = _exponents(text, starts, ends, valid)
    lengths = ends - starts
    lengths -= (negative | (first == _PLUS)).astype(np.int64)
    windows, longest = _windows(text, ends, lengths, valid)
    if fixed := _fixed_decimals(windows, lengths, mark):
        lengths -= 1
        windows = _masked(_squeeze_alike(windows, fixed, longest - 1), lengths)
        decimals, digits = np.full(len(ends), fixed, np.uint8), lengths.astype(np.uint8)
    else:
        decimals, marked = _squeeze(_masked(windows, lengths), mark ^ _ZERO, valid)
        digits = lengths.astype(np.uint8) - marked
        valid &= digits != 0
        if longest % 8 == 1 and 0 < digits.max() < longest > 8:  # only marks reached the first word
            windows = windows[:, 1:].copy()
        digits *= (decimals != 0).view(np.uint8)
    values = _integers(windows, valid)
    if negative.any():
        values = values.signed((1 - 2 * negative.view(np.int8)).astype(np.int64))
    if exponents is None and fixed:
        values.scale = 10**fixed
        return Numbers(values, valid, digits)
    powers = -decimals.astype(np.int16) if exponents is None else exponents - decimals
    return Numbers(scaled(values, powers, valid, places), valid, digits)


def _exponents(text: Text, starts: Ints, ends: Ints, valid: Flags) -> tuple[Powers, Ints]:
    """Each number's exponent, and where its digits end."""
    if (text.at(ends, -4) | 0x21 == ord("e")).all():  # as printf writes them
        signs, tens, ones = (text.at(ends, -back) for back in (3, 2, 1))
        tens, ones, negative = tens - np.uint8(_ZERO), ones - np.uint8(_ZERO), signs == _MINUS
        if (negative | (signs == _PLUS)).all():
            valid &= np.maximum(tens, ones) <= 9
            return ((tens * np.uint8(10) + ones).view(np.int8) * (1 - 2 * negative.view(np.int8))).astype(
                np.int16
            ), ends - 4
    lengths, signs = np.zeros((2, len(ends)), np.uint8)  # of the letter and what follows it; and the byte after it
    for back in (4, 3, 5, 2):  # the commonest first
        found = ((text.at(ends, -back) | 0x21) == ord("e")) & (lengths == 0)  # e, E, d or D
        if found.any():
            lengths += found.view(np.uint8) * np.uint8(back)
            signs += found.view(np.uint8) * text.at(ends, 1 - back)
            if lengths.all():
                break
    inside = ends - starts > lengths  # and not in the cell before
    lengths *= inside.view(np.uint8)
    negative = signs == _MINUS
    count = lengths.view(np.int8) - 1 - (negative | (signs == _PLUS))
    valid &= (lengths == 0) | ((count > 0) & (count <= 3))
    exponents = np.zeros(len(ends), np.int16)
    for place in range(min(3, int(count.max()))):
        digit = (text.at(ends, -1 - place) - _ZERO) * (count > place).view(np.uint8)
        valid &= digit <= 9
        exponents += digit * np.int16(10**place)
    return exponents * (1 - 2 * negative.view(np.int8)), ends - lengths.astype(np.int64)


def _windows(text: Text, ends: Ints, lengths: Ints, valid: Flags) -> tuple[Words, int]:
    """Windows wide enough for all but rare cells, and the length of the longest cell that fits."""
    longest = int(lengths.max())
    width = min(-(-max(1, longest) // 8) * 8, _WIDEST)
    while width > 8 and np.count_nonzero(lengths > width - 8) * _RARE <= len(lengths):
        width -= 8
    if longest > width:
        valid &= lengths <= width
    return text.windows(ends, -width, width), min(longest, width)


def _masked(windows: Words, lengths: Ints) -> Words:
    """Afterwards a digit's byte holds its value, any other byte of the cell holds more than 9, and the rest hold 0."""
    windows.view(np.uint8)[:] ^= _ZERO
    windows &= _last_bytes(8 * windows.shape[1]).take(lengths, axis=0, mode="clip")
    return windows


@functools.cache
def _last_bytes(width: int) -> Words:
    return ~first_bytes(width)[::-1]


def _fixed_decimals(windows: Words, lengths: Ints, mark: int) -> int:
    """How many bytes follow the mark, if every cell has one in the same place; else 0."""
    decimals = windows[0].tobytes()[::-1].find(mark)
    if decimals <= 0 or windows.view(np.uint8)[-1, -1 - decimals] != mark or lengths.min() <= decimals:
        return 0
    return decimals if (windows.view(np.uint8)[:, -1 - decimals].copy() == mark).all() else 0


def _squeeze_alike(windows: Words, decimals: int, digits: int) -> Words:
    """As `_squeeze`, but by the same shift for every cell. Keeps only the words that these many digits need."""
    count, needed = windows.shape[1], -(-digits // 8)
    squeezed = np.empty((len(windows), needed), np.uint64)
    for word, result in zip(range(count - needed, count), squeezed.T):
        moved = windows[:, word] << 8
        if word:
            moved |= windows[:, word - 1] >> 56
        moved ^= windows[:, word]
        moved &= first_bytes(8 * count)[8 * count - decimals, word]  # the decimals stay as they are
        np.bitwise_xor(moved, windows[:, word], out=result)
    return squeezed


def _squeeze(windows: Words, mark: int, valid: Flags) -> tuple[Bytes, Flags]:
    """Move the digits before each mark up into its place. Returns how many come after it, and whether there is one."""
    every, width = windows.view(np.uint8).ravel(), 8 * windows.shape[1]
    others = every != mark
    every *= others.view(np.uint8)
    marks = ~_bits(others, width)
    if width & (width - 1):
        marks &= (1 << width) - 1
    marked, below = marks != 0, marks - 1
    valid &= marks & below == 0  # no second mark
    before = np.bitwise_count(below) * marked
    moving = first_bytes(width).take(before.astype(np.intp), axis=0, mode="clip")
    moving &= windows
    windows ^= moving
    every[1:] |= moving.view(np.uint8).ravel()[:-1]
    return (width - 1 - before) * marked, marked


def _bits(flags: Flags, width: int) -> Words:
    """For each window an unsigned integer, in whose low bits are the flags of its bytes."""
    packed, size = np.packbits(flags, bitorder="little"), 1 << (width // 8 - 1).bit_length()
    if size == width // 8:
        return packed.view(f"<u{size}")
    return np.ndarray(len(flags) // width, f"<u{size}", packed.tobytes() + bytes(size), 0, (width // 8,)).copy()


def _integers(windows: Words, valid: Flags) -> Limbs:
    """Prove that the windows hold only digits, and give their values."""
    if windows.view(np.uint8).max() > 9:
        faulty = ((windows.view(np.uint8) > 9).view(np.uint64).ravel() != 0).nonzero()[0] // windows.shape[1]
        valid[faulty], windows[faulty] = False, 0
    # Pairs of digits, then fours, then eights: each product adds the first half, times its base, to the second.
    for lane, half, base in ((np.uint16, 8, 10), (np.uint32, 16, 100), (np.uint64, 32, 10_000)):
        lanes: Words = windows.view(lane)
        lanes *= (base << half) + 1
        lanes >>= half
    first, *rest = windows.view(np.int64).T
    total = Limbs.of(first, int(first.max()))
    for eight in rest:
        total = total.appended(eight, 10**8)
    return total


def scaled(values: Limbs, powers: Powers, valid: Flags, places: int) -> Limbs:
    """Times ten to these powers. Cells whose powers are far from the rest are no longer valid."""
    if not valid.all():
        powers[~valid] = powers[valid.argmax()]
    low, high = int(powers.min()), int(powers.max())
    if high - low > 8 or low not in _POWERS or high not in _POWERS:
        counts = np.bincount(
            np.clip(powers, _POWERS[0] - 1, _POWERS[-1] + 1) - np.int16(_POWERS[0] - 1), minlength=len(_POWERS) + 2
        )
        ranks, rare = counts[1:-1].cumsum(), len(powers) // _RARE
        low, usual, high = (
            _POWERS[0]
            + ranks.searchsorted(
                [min(rare, ranks[-1] // 2), ranks[-1] // 2, max(ranks[-1] - rare - 1, ranks[-1] // 2)], "right"
            ).clip(max=len(ranks) - 1)
        ).tolist()
        low, high = max(low, usual - _REACH), min(high, usual + _REACH)
        valid &= (low <= powers) & (powers <= high)
    least = min(low, -places if places < _FINER - low else 0)
    if high > least:
        values *= _powers_of_ten(high - least).take(powers - least)
    values.scale = 10**-least
    return values


@functools.cache
def _powers_of_ten(highest: int) -> Limbs:
    return Limbs.table([10**power for power in range(highest + 1)])
