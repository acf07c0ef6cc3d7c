"""Numbers as spreadsheets show them, many at a time: $1,200.50, (4), 12%.

A cell's shape is the cell with every digit made a 1. The row reader is asked once about each shape, which gives the
sign and the place of the point, and NumPy gathers the digits from among the other bytes.
"""

from collections import Counter
from typing import NamedTuple

import numpy as np

from regress.core import cells
from regress.core.audit import Audit
from regress.core.errors import RegressError
from regress.core.evidence import Style
from regress.core.index import Index
from regress.core.limbs import Ints, Limbs
from regress.core.text import decode
from regress.fast.blocks.numbers import Numbers, scaled
from regress.fast.blocks.text import Text, Words, as_cells
from regress.reader.values import RowParser

# The numbers in `Values.remarks` of a bare dash, and of a whole number while the comma is in doubt. Shapes come after.
DASH, UNMARKED = 1, 2
_MOST_REMARKS = np.iinfo(np.uint8).max

_WIDEST = 32
_MOST_DIGITS = 18
_TO_ONES = bytes.maketrans(b"0123456789", b"1" * 10)


class _Facts(NamedTuple):
    """What is known of a shape."""

    sign: int = 0  # 0 where the row reader must read the cell
    least: int = 0  # what the digits must come to, where a leading zero would change their meaning
    power: int = 0  # of ten, by which the digits are multiplied
    digits: int = 0  # as `cells.Number` counts them
    remarks: int = 0


_FACTS_TYPE = np.dtype([*zip(_Facts._fields, (np.int64, np.int64, np.int16, np.uint8, np.uint8))], align=True)


class _Told(NamedTuple):
    """What the row reader tells the audit of a cell."""

    reasons: frozenset[str] = frozenset()
    styles: frozenset[Style] = frozenset()
    shows_comma: bool = False


class DressedReader:
    """Reads cells by their shapes, which it remembers from block to block."""

    def __init__(self, parser: RowParser) -> None:
        self._parser = parser
        self._shapes = Index()
        self._facts = np.zeros(1, _FACTS_TYPE)  # by entry
        self._remarks = {_Told(): 0}

    def count_readable(self, texts: set[bytes]) -> int:
        shapes = Counter(text.translate(_TO_ONES) for text in texts)
        return sum(count for shape, count in shapes.items() if self._ask(shape).sign != 0)

    def read(self, text: Text, starts: Ints, ends: Ints, places: int) -> Numbers:
        """As `numbers.read`."""
        lengths = ends - starts
        shapes = text.words(starts, starts + np.minimum(lengths, _WIDEST))
        digits = shapes.view(np.uint8) - np.uint8(ord("0"))
        are_digits = (digits <= 9).view(np.uint8)
        digits *= are_digits
        shapes.view(np.uint8)[:] += are_digits - digits  # each digit becomes a 1

        entries = self._entries(shapes)
        signs, least, powers, counts, remarks = (self._facts[name].copy().take(entries) for name in _Facts._fields)
        bases = are_digits * np.uint8(9) + np.uint8(1)
        numerators = _gathered(digits.view(np.uint64), bases.view(np.uint64))
        valid = (signs != 0) & (numerators >= least) & (lengths <= _WIDEST)
        numerators *= signs
        values = scaled(Limbs.measured(numerators), powers, valid, places)
        return Numbers(values, valid, counts, remarks * valid)

    def _entries(self, shapes: Words) -> Ints:
        """Each shape's place among the facts, which gain those that are new."""
        known = self._shapes.size
        entries = self._shapes.find(shapes)
        if self._shapes.size > known:
            new_facts = [tuple(self._ask(shape)) for shape in as_cells(self._shapes.entries(known))]
            self._facts = np.append(self._facts, np.array(new_facts, _FACTS_TYPE))
        return entries

    def _ask(self, shape: bytes) -> _Facts:
        """The facts of a shape, from the row reader. It has none unless its value is its digits over a power of ten."""
        text, count = decode(shape), shape.count(b"1")
        has_exponent = b"e" in shape.lower() or b"d" in shape.lower()
        if has_exponent or not 0 < count <= _MOST_DIGITS or len(self._remarks) + UNMARKED >= _MOST_REMARKS:
            return _Facts()
        number, told = self._reading(text)
        if not number:
            return _Facts()
        numerator, denominator = number.value
        if abs(numerator) != int("1" * count):  # it also has digits of another script
            return _Facts()
        with_zero, told_with_zero = self._reading(text.replace("1", "0", 1))
        allows_zero = with_zero is not None and told_with_zero == told
        return _Facts(
            sign=1 if numerator > 0 else -1,
            least=0 if allows_zero else 10 ** (count - 1),
            power=1 - len(str(denominator)),
            digits=number.digits,
            remarks=self._remarks.setdefault(told, UNMARKED + len(self._remarks)),
        )

    def _reading(self, text: str) -> tuple[cells.Number | None, _Told]:
        """What the row reader makes of a cell that is no marker. None if it would refuse it."""
        parts = cells.spelling(text, self._parser.conventions.decimal)
        if not parts:
            return None, _Told()
        audit = Audit()
        try:
            number = cells.number_spelled(text, parts)
            self._parser.note_spelling(0, text, parts.dress, 1, audit)
        except RegressError:
            return None, _Told()
        return number, _Told(frozenset(audit.remarks), frozenset(audit.evidence.styles), audit.evidence.shows_comma)


def _gathered(digits: Words, bases: Words) -> Ints:
    """The number that each row of words spells. Each byte is a digit of base 10, or a 0 of base 1.

    Neighbours are joined in lanes that are twice as wide each time, and then the words are.
    """
    for lane, half in ((np.uint16, 8), (np.uint32, 16), (np.uint64, 32)):
        digits, bases = digits.view(lane), bases.view(lane)
        first_half = (1 << half) - 1
        second_bases = bases >> half
        digits = (digits & first_half) * second_bases + (digits >> half)
        bases = (bases & first_half) * second_bases
    total: Ints = digits[:, 0].astype(np.int64)
    for digit, base in zip(digits.view(np.int64).T[1:], bases.view(np.int64).T[1:]):
        total = total * base + digit
    return total
