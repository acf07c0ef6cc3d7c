"""Plain numbers, many at a time: an optional sign, digits around an optional decimal mark, an optional exponent.

Nothing is converted to a float. The bytes on both sides of each mark are read as words, in which the digits of every
number lie in the same places, and a few multiplications turn each word into an integer.
"""

import functools
from typing import NamedTuple

import numpy as np

from regress.reader.blocks.text import FIRST_BYTES, Bytes, Flags, Text, Words
from regress.vectors.limbs import Ints, Limbs

_ZEROS = np.uint64(0x3030303030303030)  # xor with this turns digits into their values, and all else into more than 9
_MINUS, _PLUS = b"-+"
_LONGEST = 40  # digits on either side of the mark
_EXPONENTS = range(-300, 61)
_EXPONENT_REACH = 24  # to either side of the usual exponent
_RARE = 2000  # a cell that only one in this many are like costs less in the row reader than in making room for it


class Numbers(NamedTuple):
    values: Limbs  # junk where not `valid`
    valid: Flags
    digits: Bytes  # how many each is written with if it has decimals, else 0


def read(text: Text, starts: Ints, ends: Ints, mark: int, letters: bool) -> Numbers:
    """`letters` says whether there may be exponents."""
    signs, starts = _signs(text, starts)
    exponents, valid = None, np.ones(len(starts), bool)
    if letters:
        exponents, ends = _exponents(text, starts, ends, valid)
    points, decimals = _points(text, starts, ends, mark, valid)
    whole = points - starts
    values = _digits(text, points, whole, decimals, valid)
    if signs is not None:
        values = values.signed(signs)
    if exponents is not None:
        values = _shifted(values, exponents, valid)
    after = decimals.astype(np.uint8)
    return Numbers(values, valid, (whole.astype(np.uint8) + after) * (after > 0))


def _signs(text: Text, starts: Ints) -> tuple[Ints | None, Ints]:
    """Each number's sign, unless none is negative, and where it goes on after any."""
    first = text.at(starts)
    negative = first == _MINUS
    signed = negative | (first == _PLUS)
    signs = (1 - 2 * negative.view(np.int8)).astype(np.int64) if negative.any() else None
    return signs, starts + signed if signed.any() else starts


def _exponents(text: Text, starts: Ints, ends: Ints, valid: Flags) -> tuple[Ints | None, Ints]:
    """Each number's exponent, unless none has one, and where its digits end."""
    lengths = np.zeros(len(ends), np.uint8)  # of the letter and what follows it
    for back in (4, 3, 5, 2):
        found = (text.at(ends - back) | 0x21) == ord("e")  # e, E, d or D
        lengths = np.maximum(lengths, found.view(np.uint8) * np.uint8(back))
        if lengths.all():
            break
    if not lengths.any():
        return None, ends
    letters = ends - lengths
    if (elsewhere := letters <= starts).any():  # in the cell before
        lengths[elsewhere], letters[elsewhere] = 0, ends[elsewhere]
    sign = text.at(letters + 1)
    negative = sign == _MINUS
    count = lengths.view(np.int8) - 1 - (negative | (sign == _PLUS))
    valid &= (lengths == 0) | ((count > 0) & (count <= 3))
    exponents = np.zeros(len(ends), np.int16)
    for place in range(min(3, count.max())):
        digit = (text.at(ends - (place + 1)) - np.uint8(ord("0"))) * (count > place)
        valid &= digit <= 9
        exponents += digit * np.int16(10**place)
    return (exponents * (1 - 2 * negative.view(np.int8))).astype(np.int64), letters


def _points(text: Text, starts: Ints, ends: Ints, mark: int, valid: Flags) -> tuple[Ints, Ints]:
    """Where each mark is or would be, and how many bytes follow it."""
    first = text.data.find(mark, starts[0], ends[0])
    lost: slice | Ints = slice(None)
    points = decimals = ends
    if first >= 0:  # most columns have fixed decimals, and checking a guess is quicker than searching
        guess = int(ends[0]) - first - 1
        points, decimals = ends - (guess + 1), np.broadcast_to(guess, len(ends))
        wrong = (text.at(points) != mark) | (points <= starts - (guess > 0))
        if not (misses := np.count_nonzero(wrong)):
            return points, decimals
        if misses < len(ends) // 4:
            lost = np.flatnonzero(wrong)
    found = starts[lost] + _count_digits(text, starts[lost]) if mark in text.data else ends[lost]
    after = ends[lost] - found
    marked = (text.at(found) == mark) & (after > 0)
    valid[lost] &= (marked | (after == 0)) & (ends[lost] - starts[lost] > marked)
    after = (after - 1) * marked
    if isinstance(lost, slice):
        return found, after
    decimals = decimals.copy()
    points[lost], decimals[lost] = found, after
    return points, decimals


def _count_digits(text: Text, starts: Ints) -> Ints:
    """The length of the run of digits from each place on, as far as it could matter."""
    counts = np.zeros(len(starts), np.uint8)
    for done, word in zip(range(0, _LONGEST + 1, 8), text.words(starts)):
        others = ((word ^ _ZEROS).view(np.uint8) > 9).view(np.uint64)
        counts += (np.bitwise_count((others - 1) & ~others) >> 3) * (counts == done)  # the zero bits below the lowest 1
        if counts.max() < done + 8:
            break
    return counts.astype(np.int64)


def _digits(text: Text, points: Ints, whole: Ints, decimals: Ints, valid: Flags) -> Limbs:
    """The digits as one integer, with as many decimals as the longest has. Proves that they are digits."""
    fixed = decimals.strides == (0,)
    left, right = _room(whole, valid), int(decimals[0]) if fixed and decimals[0] <= _LONGEST else _room(decimals, valid)
    end = right + 1 if right else 0  # of the bytes to read, counted from the mark
    offsets = range(end - 8 * max(1, -(-(left + end) // 8)), end, 8)
    total = None
    for offset, word in zip(offsets, text.words(points + offsets[0])):
        word ^= _ZEROS
        if offset <= 0:
            word &= _masks(offset, before=True).take(whole, mode="clip")
        if offset > -7 and not fixed:
            word &= _masks(offset, before=False).take(decimals, mode="clip")
        if word.view(np.uint8).max() > 9:
            faulty = (word.view(np.uint8) > 9).view(np.uint64) != 0
            valid &= ~faulty
            word[faulty] = 0
        has_mark = -8 < offset <= 0
        if has_mark and offset:
            word += (word & FIRST_BYTES[-offset]) * 255  # move the digits before the mark up into its place
        value, unit = _value(word), 10**7 if has_mark else 10**8
        if total is None:
            total = Limbs.of(value, int(value.max()))
        else:
            total = total * total.filled(unit) + Limbs.of(value, unit)
    assert total
    total.scale = 10**right
    return total


def _room(counts: Ints, valid: Flags) -> int:
    """How many digits to make room for. Cells that have more are no longer valid."""
    most = int(counts.max())
    if most <= 8:
        return max(most, 0)
    room = _reach(counts, min(most, _LONGEST), 8)
    if room < most:
        valid &= counts <= room
    return room


def _reach(values: Ints, most: int, least: int) -> int:
    """The largest value in this range that is not rare."""
    within = values <= most
    while most > least and np.count_nonzero((values >= most) & within) * _RARE <= len(values):
        most -= 1
    return most


@functools.cache
def _masks(offset: int, *, before: bool) -> Words:
    """For a word this far from the mark, and for each count of digits before (or after) the mark, the bytes to keep."""

    def keeps(place: int, count: int) -> bool:
        return place > 0 or 0 < -place <= count if before else place <= count

    counts = range(_LONGEST + 1)
    return np.array([sum(255 << 8 * i for i in range(8) if keeps(offset + i, count)) for count in counts], np.uint64)


def _value(word: Words) -> Ints:
    """Eight digits as a number, in place: pairs, then fours, then all. Each product adds a half to its neighbour."""
    for lane, half, base in ((np.uint16, 8, 10), (np.uint32, 16, 100), (np.uint64, 32, 10_000)):
        lanes = word.view(lane)
        lanes *= (base << half) + 1
        lanes >>= half
    return word.view(np.int64)


def _shifted(values: Limbs, exponents: Ints, valid: Flags) -> Limbs:
    """Times ten to these powers. Cells whose powers are far from the rest are no longer valid."""
    sample = sorted(exponents[:: len(exponents) // 15 + 1].tolist())
    usual = min(max(sample[len(sample) // 2], _EXPONENTS[0]), _EXPONENTS[-1])
    high = _reach(exponents, max(usual, min(int(exponents.max()), usual + _EXPONENT_REACH, _EXPONENTS[-1])), usual)
    low = -_reach(-exponents, max(-usual, min(-int(exponents.min()), _EXPONENT_REACH - usual, -_EXPONENTS[0])), -usual)
    valid &= (low <= exponents) & (exponents <= high)
    if low == high == 0:
        return values
    # What can be taken off the denominator need not go on the numerators.
    shift = min(low, len(str(values.scale)) - 1)
    values.scale = values.scale // 10**shift if shift > 0 else values.scale * 10**-shift
    return values * Limbs.table([10 ** (power - shift) for power in range(low, high + 1)]).take(
        (exponents - low).clip(0, high - low)
    )
