"""Plain numbers, many at a time: an optional sign, digits around an optional decimal mark, an optional exponent.

Nothing is converted to a float. Each number is read in words of eight bytes, placed so that all the marks line up.
Masks clear what is not the number's, and a few multiplications turn each word into an integer. A cell that is
anything else is marked as not valid, and its value is junk.
"""

import functools
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from regress.core.limbs import Ints, Limbs
from regress.fast.blocks.text import Bytes, Flags, Text, Words, first_bytes

Powers = NDArray[np.int16]

_ZERO, _MINUS, _PLUS = b"0-+"
_ZEROS = np.uint64(int.from_bytes(b"0" * 8))
_POWERS = range(-330, 61)  # of ten, by which the digits are multiplied: well within the limit on a number's size
_MOST_DIGITS = 48  # on either side of the mark
_REACH = 110  # to either side of the usual power
_FINER = 24  # places than a block needs, to match those before it
_RARE = 4000  # a cell that only one in this many are like costs less in the row reader than in making much room for it


class Numbers(NamedTuple):
    values: Limbs
    valid: Flags
    digits: Bytes  # how many each is written with if it has decimals, else 0
    remarks: Bytes | None = None  # a bit for each of `sift.REMARKS` that the row reader would make

    @property
    def places(self) -> int:
        return len(str(self.values.scale)) - 1


class _Parts(NamedTuple):
    """Of each cell, in bytes."""

    wholes: Bytes  # before the mark, less any sign
    tails: Bytes  # from the mark on
    decimals: Bytes


def read(text: Text, starts: Ints, ends: Ints, mark: int | None, with_exponents: bool, places: int) -> Numbers:
    """With no `mark`, only whole numbers are valid. They get at least this many decimal `places`, if that is near."""
    if not with_exponents:
        return _read(text, starts, ends, mark, False, places)
    sample = _sample(text, starts, ends)
    if 4 * sum(cell.translate(None, b"eEdD") != cell for cell in sample) <= len(sample):  # few, as %g and repr write
        values, valid, digits, _ = found = _read(text, starts, ends, mark, False, places)
        if not (others := (~valid).nonzero()[0]).size:
            return found
        more, valid[others], digits[others], _ = _read(text, starts[others], ends[others], mark, True, 0)
        # If they are far from the rest, only all the cells together show which are too rare to make room for.
        if more.scale <= values.scale * 10**_FINER and more.size <= more.scale * 10**_FINER:
            return Numbers(values.replaced_at(others, more), valid, digits)
    return _read(text, starts, ends, mark, True, places)


def _sample(text: Text, starts: Ints, ends: Ints) -> list[bytes]:
    step = len(ends) // 12 + 1
    return [text.view[start:end].tobytes() for start, end in zip(starts[::step].tolist(), ends[::step].tolist())]


def _read(text: Text, starts: Ints, ends: Ints, mark: int | None, with_exponents: bool, places: int) -> Numbers:
    first = text.at(starts)
    negative = first == _MINUS
    exponents, valid = None, np.ones(len(starts), bool)
    if with_exponents:
        exponents, ends = _exponents(text, starts, ends, valid)
    lengths = _up_to_255(ends - starts)
    tails = _tails(text, starts, ends, lengths, mark) if mark else np.zeros_like(lengths)
    wholes = lengths - tails - (negative | (first == _PLUS)).view(np.uint8)
    decimals = tails - (tails != 0).view(np.uint8)
    valid &= wholes | decimals != 0
    before, after = _room(wholes, valid), _room(decimals, valid)
    if mark and exponents is None and after < places <= min(after + 8, _MOST_DIGITS):
        after = places
    values = _integers(_words(text, ends, _Parts(wholes, tails, decimals), before, after), valid)
    if negative.any():
        values = values.signed(_signs(negative).astype(np.int64))
    values.scale = 10**after
    digits = (wholes + decimals) * (decimals != 0).view(np.uint8)
    return Numbers(values if exponents is None else scaled(values, exponents - after, valid, places), valid, digits)


def _signs(negative: Flags) -> NDArray[np.int8]:
    return 1 - 2 * negative.view(np.int8)


def _up_to_255(lengths: Ints) -> Bytes:
    return (lengths if lengths.max() < 256 else np.minimum(lengths, 255)).astype(np.uint8)


def _tails(text: Text, starts: Ints, ends: Ints, lengths: Bytes, mark: int) -> Bytes:
    """How many bytes each cell has from its mark on. Most have the same number, so that is tried first."""
    sample = [len(cell) - cell.find(mark) if mark in cell else 0 for cell in _sample(text, starts, ends)]
    usual = max(sample, key=sample.count)
    if not 0 < usual <= _MOST_DIGITS or 3 * sample.count(usual) < 2 * len(sample):
        return _searched(text, starts, lengths, mark)
    tails = np.full(len(ends), usual, np.uint8)
    if (differ := (text.at(ends, -usual) != mark) | (lengths < usual)).any():
        others = differ.nonzero()[0]
        tails[others] = _searched(text, starts.take(others), lengths.take(others), mark)
    return tails


def _searched(text: Text, starts: Ints, lengths: Bytes, mark: int) -> Bytes:
    passed, going = np.zeros_like(lengths), np.ones(len(lengths), bool)
    for offset in range(0, _MOST_DIGITS + 8, 8):
        marks = (text.word(starts, offset).view(np.uint8) == mark).view(np.uint64)
        # Taking away 1 sets the eight bits of each byte before the first mark. Later marks add fewer than eight.
        count = np.bitwise_count(marks - 1) // 8
        passed += count * going.view(np.uint8)
        going &= (count == 8) & (passed < lengths)
        if not going.any():
            break
    return lengths - np.minimum(passed, lengths)


def _room(counts: Bytes, valid: Flags) -> int:
    """For how many digits to make room. Cells with more, which are rare or very long, are no longer valid."""
    room = min(most := int(counts.max()), _MOST_DIGITS)
    while room > 16 and np.count_nonzero(counts > room - 12) * _RARE <= len(counts):
        room -= 8
    if most > room:
        valid &= counts <= room
    return room


def _words(text: Text, ends: Ints, parts: _Parts, before: int, after: int) -> list[Words]:
    """Each number in this many digits before its mark (or a few more) and after it, without the mark.

    A digit's byte holds its value, any other byte of the number holds more than 9, and the rest hold 0.
    """
    count = max(1, -(-(before + after) // 8))
    are_alike = parts.tails.min() == parts.tails.max() <= after + 1
    # The marks, or where they would be, are at `places + shift`.
    places, shift = (ends, -int(parts.tails[0])) if are_alike else (ends - parts.tails.astype(np.int64), 0)
    start = shift + 1 + after - 8 * count
    leading = max(0, count - 1 - after // 8) if after else count  # words that lie wholly before the mark
    words = text.words_from(places, start - 1, leading) + text.words_from(places, start + 8 * leading, count - leading)
    whole_masks, decimal_masks = _masks(count, after)
    wholes, decimals = parts.wholes.astype(np.intp), parts.decimals[: 1 if are_alike else None].astype(np.intp)
    for k, word in enumerate(words):
        word ^= _ZEROS
        if k < leading:
            word &= whole_masks[k].take(wholes, mode="clip")
            continue
        if k == leading:  # the digits before the mark move up into its place, which makes room for one more
            moved = word << 8
            if before + after % 8 >= 8:
                moved.view(np.uint8)[::8] = text.at(places, start + 8 * k - 1) ^ _ZERO
            moved &= whole_masks[k].take(wholes, mode="clip")
        word &= decimal_masks[k].take(decimals, mode="clip")
        if k == leading:
            word |= moved
    return words


@functools.cache
def _masks(count: int, after: int) -> tuple[Words, Words]:
    """For each of these many words, the bytes of so many whole digits, and of so many decimals."""
    leading, point = first_bytes(8 * count), 8 * count - after
    return (leading[point::-1] ^ leading[point]).T.copy(), (leading[point:] ^ leading[point]).T.copy()


def _exponents(text: Text, starts: Ints, ends: Ints, valid: Flags) -> tuple[Powers, Ints]:
    """Each number's exponent, and where its digits end."""
    if (text.at(ends, -4) | 0x21 == ord("e")).all():  # as printf writes them
        signs, tens, ones = (text.at(ends, -back) for back in (3, 2, 1))
        tens, ones, negative = tens - np.uint8(_ZERO), ones - np.uint8(_ZERO), signs == _MINUS
        if (negative | (signs == _PLUS)).all():
            valid &= np.maximum(tens, ones) <= 9
            sizes = (tens * np.uint8(10) + ones).view(np.int8)
            return (sizes * _signs(negative)).astype(np.int16), ends - 4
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
    return exponents * _signs(negative), ends - lengths.astype(np.int64)


def _integers(words: list[Words], valid: Flags) -> Limbs:
    """Prove that the words hold only digits, and give their values."""
    for word in words:
        if word.view(np.uint8).max() > 9:
            faulty = ((word.view(np.uint8) > 9).view(np.uint64) != 0).nonzero()[0]
            valid[faulty], word[faulty] = False, 0
        # Pairs of digits, then fours, then eights: each product adds the first half, times its base, to the second.
        for lane, half, base in ((np.uint16, 8, 10), (np.uint32, 16, 100), (np.uint64, 32, 10_000)):
            lanes: Words = word.view(lane)
            lanes *= (base << half) + 1
            lanes >>= half
    first, *rest = (word.view(np.int64) for word in words)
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
        places_in_range = np.clip(powers, _POWERS[0] - 1, _POWERS[-1] + 1) - np.int16(_POWERS[0] - 1)
        ranks = np.bincount(places_in_range, minlength=len(_POWERS) + 2)[1:-1].cumsum()
        middle, rare = ranks[-1] // 2, len(powers) // _RARE
        found = ranks.searchsorted([min(rare, middle), middle, max(ranks[-1] - rare - 1, middle)], "right")
        low, usual, high = (_POWERS[0] + found.clip(max=len(ranks) - 1)).tolist()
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
