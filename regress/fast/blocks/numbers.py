"""Plain numbers, many at a time: an optional sign, digits around an optional decimal mark, an optional exponent.

Nothing is converted to a float. This module measures each cell's parts and chooses one scale for all; `exponents` and
`digits` read them. A cell that is anything else, or that would need much more room than the rest, is marked as not
valid. Its value is then junk, and the cell is left to the row reader.

NumPy multiplies by flags far sooner than it chooses by them, so `x * flags.view(np.uint8)` stands for "x, or else 0".
"""

import functools
from typing import NamedTuple

import numpy as np

from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Ints
from regress.fast.blocks.digits import Lengths, aligned_words, integers
from regress.fast.blocks.exponents import Powers as Powers
from regress.fast.blocks.exponents import read_exponents, signs_of
from regress.fast.blocks.text import Bytes, Text

_MINUS, _PLUS = b"-+"
_SAMPLE_CELLS = 12
_LONGEST_LENGTH = 255  # that a byte can hold; a longer cell is counted as this long, and is not valid
_MOST_DIGITS = 48  # on either side of the mark
_FREE_DIGITS = 16  # Room for this many is made however few cells need it.
_RARE = 4000  # A cell that only one in this many are like costs less in the row reader than in making room for it.

# Of the powers of ten by which digits are multiplied:
_POWERS = range(-330, 61)  # those allowed, which are well within the limit on a number's size
_CLOSE = 8  # a spread that is not worth narrowing
_REACH = 110  # the most to either side of the usual one
_FINER = 24  # how many more places than a block needs it may be given, to match the blocks before it


class Numbers(NamedTuple):
    values: Limbs  # over a power of ten
    valid: Flags
    digits: Bytes  # how many each is written with if it has decimals, else 0
    remarks: Bytes | None = None  # for numbers in dress, a code for what the row reader would remark on each

    @property
    def places(self) -> int:
        """The number of decimal places in the values' scale."""
        return len(str(self.values.scale)) - 1


def read(text: Text, starts: Ints, ends: Ints, mark: int | None, with_exponents: bool, places: int) -> Numbers:
    """Read these cells. With no `mark`, only whole numbers are valid.

    They get at least this many decimal `places` if they need nearly as many, so that blocks tend to share one scale.
    """
    if with_exponents and _few_have_exponents(text, starts, ends):
        numbers = _read_in_two_steps(text, starts, ends, mark, places)
        if numbers:
            return numbers
    return _read(text, starts, ends, mark, places, with_exponents=with_exponents)


def _sample(text: Text, starts: Ints, ends: Ints) -> list[bytes]:
    step = len(ends) // _SAMPLE_CELLS + 1
    return [text.view[start:end].tobytes() for start, end in zip(starts[::step].tolist(), ends[::step].tolist())]


def _few_have_exponents(text: Text, starts: Ints, ends: Ints) -> bool:
    """Whether a quarter or fewer seem to, as in what %g and repr write."""
    sample = _sample(text, starts, ends)
    with_letters = [cell for cell in sample if cell.translate(None, b"eEdD") != cell]
    return 4 * len(with_letters) <= len(sample)


def _read_in_two_steps(text: Text, starts: Ints, ends: Ints, mark: int | None, places: int) -> Numbers | None:
    """Read all the cells as if none had an exponent, and then those that failed as if they had.

    Return None if those are far from the rest, as only all the cells together show which are too rare to make room for.
    """
    plain = _read(text, starts, ends, mark, places, with_exponents=False)
    failed = (~plain.valid).nonzero()[0]
    if not len(failed):
        return plain
    others = _read(text, starts[failed], ends[failed], mark, places=0, with_exponents=True)
    are_tiny = others.values.scale > plain.values.scale * 10**_FINER
    are_huge = others.values.size > others.values.scale * 10**_FINER
    if are_tiny or are_huge:
        return None
    plain.valid[failed] = others.valid
    plain.digits[failed] = others.digits
    return Numbers(plain.values.replaced_at(failed, others.values), plain.valid, plain.digits)


def _read(text: Text, starts: Ints, ends: Ints, mark: int | None, places: int, *, with_exponents: bool) -> Numbers:
    """Read all the cells in one way: take off the exponents, line up the marks, and join the digits."""
    valid = np.ones(len(starts), bool)
    exponents = None
    if with_exponents:
        exponents, ends = read_exponents(text, starts, ends, valid)
    first = text.at(starts)
    negative = first == _MINUS
    lengths = _measure(text, starts, ends, mark, has_sign=negative | (first == _PLUS))
    valid &= (lengths.wholes | lengths.decimals) != 0

    before = _room(lengths.wholes, valid)
    after = _room(lengths.decimals, valid)
    if mark and not with_exponents and after < places <= min(after + 8, _MOST_DIGITS):  # That is one more word at most.
        after = places
    values = integers(aligned_words(text, ends, lengths, before, after), valid)
    if negative.any():
        values = values.signed(signs_of(negative).astype(np.int64))
    if exponents is None:
        values.scale = 10**after
    else:
        values = scaled(values, exponents - after, valid, places)
    digits = (lengths.wholes + lengths.decimals) * (lengths.decimals != 0).view(np.uint8)
    return Numbers(values, valid, digits)


def _measure(text: Text, starts: Ints, ends: Ints, mark: int | None, has_sign: Flags) -> Lengths:
    widths = ends - starts
    if widths.max() > _LONGEST_LENGTH:
        widths = np.minimum(widths, _LONGEST_LENGTH)
    lengths = widths.astype(np.uint8)
    del widths  # The search for marks can then reuse its memory, which is in the cache.
    tails = _tails(text, starts, ends, lengths, mark) if mark else np.zeros_like(lengths)
    wholes = lengths - tails - has_sign.view(np.uint8)
    decimals = tails - (tails != 0).view(np.uint8)
    return Lengths(wholes, tails, decimals)


def _tails(text: Text, starts: Ints, ends: Ints, lengths: Bytes, mark: int) -> Bytes:
    """Return how many bytes each cell has from its mark on. If two in three seem to agree, that is tried first."""
    sample = [len(cell) - cell.find(mark) if mark in cell else 0 for cell in _sample(text, starts, ends)]
    usual = max(sample, key=sample.count)
    if not 0 < usual <= _MOST_DIGITS or 3 * sample.count(usual) < 2 * len(sample):
        return _searched_tails(text, starts, lengths, mark)
    tails = np.full(len(ends), usual, np.uint8)
    is_unusual = (text.at(ends, -usual) != mark) | (lengths < usual)
    if is_unusual.any():
        unusual = is_unusual.nonzero()[0]
        tails[unusual] = _searched_tails(text, starts.take(unusual), lengths.take(unusual), mark)
    return tails


def _searched_tails(text: Text, starts: Ints, lengths: Bytes, mark: int) -> Bytes:
    """Return the same, by looking for each cell's first mark, a word at a time."""
    before_mark = np.zeros_like(lengths)
    is_searching = np.ones(len(lengths), bool)
    for offset in range(0, _MOST_DIGITS + 8, 8):
        marks = (text.word(starts, offset).view(np.uint8) == mark).view(np.uint64)
        # Taking away 1 sets the eight bits of each byte before the first mark. Later marks add fewer than eight.
        passed = np.bitwise_count(marks - 1) // 8
        before_mark += passed * is_searching.view(np.uint8)
        is_searching &= (passed == 8) & (before_mark < lengths)
        if not is_searching.any():
            break
    return lengths - np.minimum(before_mark, lengths)


def _room(counts: Bytes, valid: Flags) -> int:
    """Return for how many digits to make room. Cells with more, which are rare or very long, are no longer valid."""
    most = int(counts.max())
    room = min(most, _MOST_DIGITS)
    # A word is given up if it is rare for a cell even to come within four digits of needing it.
    while room > _FREE_DIGITS and np.count_nonzero(counts > room - 8 - 4) * _RARE <= len(counts):
        room -= 8
    if most > room:
        valid &= counts <= room
    return room


def scaled(values: Limbs, powers: Powers, valid: Flags, places: int) -> Limbs:
    """Return the numerators times ten to these powers. Cells whose powers are far from the rest are no longer valid.

    The least power becomes the scale, so that 12e-3 and 5e-1 are 12 and 500 thousandths. `places` is as in `read`.
    """
    if not valid.all():
        powers[~valid] = powers[valid.argmax()]  # Junk must not widen the range.
    low, high = int(powers.min()), int(powers.max())
    if high - low > _CLOSE or low not in _POWERS or high not in _POWERS:
        low, high = _usual_range(powers)
        valid &= (low <= powers) & (powers <= high)
    least = min(low, -places if low + places < _FINER else 0)
    if high > least:
        values *= _powers_of_ten(high - least).take(powers - least)
    values.scale = 10**-least
    return values


def _usual_range(powers: Powers) -> tuple[int, int]:
    """Return the least and greatest of the allowed powers, less the rarest at each end and any far from the median."""
    # The first and last bins take the powers that are not allowed, and are dropped.
    bins = np.clip(powers, _POWERS[0] - 1, _POWERS[-1] + 1) - np.int16(_POWERS[0] - 1)
    counts_so_far = np.bincount(bins, minlength=len(_POWERS) + 2)[1:-1].cumsum()
    total = counts_so_far[-1]
    middle = total // 2
    rare = len(powers) // _RARE
    ranks = [min(rare, middle), middle, max(total - rare - 1, middle)]
    bins_at_ranks = counts_so_far.searchsorted(ranks, "right").clip(max=len(_POWERS) - 1)
    low, median, high = (_POWERS[0] + bins_at_ranks).tolist()
    return max(low, median - _REACH), min(high, median + _REACH)


@functools.cache
def _powers_of_ten(highest: int) -> Limbs:
    return Limbs.table([10**power for power in range(highest + 1)])
