"""Numbers as spreadsheets show them, many at a time: $1,200.50, (4), 12%.

A cell's shape is the cell with every digit made a 1. The row reader is asked once about each shape, which gives the
sign and the place of the point, and NumPy gathers the digits from among the other bytes.
"""

import numpy as np

from regress.core import cells
from regress.core.audit import Audit
from regress.core.errors import RegressError
from regress.core.index import Index
from regress.core.limbs import Ints, Limbs
from regress.core.text import decode
from regress.fast.blocks.numbers import Numbers, scaled
from regress.fast.blocks.sift import REMARKS
from regress.fast.blocks.text import Text, Words, as_cells
from regress.reader.values import RowParser

_WIDEST = 32
_MOST_DIGITS = 18
_TO_ONES = bytes.maketrans(b"0123456789", b"1" * 10)
# What is known of each shape. A number must be at least `least`, where leading zeros would make it no number.
_FACTS = np.dtype(
    [("sign", np.int64), ("least", np.int64), ("power", np.int16), ("digits", np.uint8), ("remarks", np.uint8)],
    align=True,
)


class DressedReader:
    def __init__(self, parser: RowParser) -> None:
        self._parser = parser
        self._index = Index()
        self._facts = np.zeros(1, _FACTS)

    def can_read(self, cell: bytes) -> bool:
        return bool(self._ask(cell.translate(_TO_ONES))[0])

    def read(self, text: Text, starts: Ints, ends: Ints, places: int) -> Numbers:
        lengths = ends - starts
        shapes = text.words(starts, starts + np.minimum(lengths, _WIDEST))
        digits = shapes.view(np.uint8) - np.uint8(ord("0"))
        are_digits = (digits <= 9).view(np.uint8)
        digits *= are_digits
        shapes.view(np.uint8)[:] += are_digits - digits
        known, entries = self._index.size, self._index.find(shapes)
        if self._index.size > known:
            self._facts = np.append(
                self._facts, np.array([*map(self._ask, as_cells(self._index.entries(known)))], _FACTS)
            )
        sign, least, power, count, remarks = (self._facts[name].copy().take(entries) for name in _FACTS.names or ())
        whole = _gathered(digits.view(np.uint64), (are_digits * np.uint8(9) + np.uint8(1)).view(np.uint64))
        valid = (sign != 0) & (whole >= least) & (lengths <= _WIDEST)
        whole *= sign
        return Numbers(scaled(Limbs.measured(whole), power, valid, places), valid, count, remarks)

    def _ask(self, shape: bytes) -> tuple[int, int, int, int, int]:
        text, count, audit = decode(shape), shape.count(b"1"), Audit()
        try:
            found = self._parser.number(0, text, 1, audit)
        except RegressError:
            found = None
        # With an exponent, or digits of another script, the value is not these digits over a power of ten.
        if (
            not (found and 0 < count <= _MOST_DIGITS and abs(found.value[0]) == int("1" * count))
            or b"e" in shape.lower()
            or b"d" in shape.lower()
        ):
            return 0, 0, 0, 0, 0
        allows_zero = cells.spelling(text.replace("1", "0", 1), self._parser.conventions.decimal)
        remarks = sum(1 << k for k, name in enumerate(REMARKS) if name in audit.remarks)
        return (
            1 if found.value[0] > 0 else -1,
            0 if allows_zero else 10 ** (count - 1),
            1 - len(str(found.value[1])),
            found.digits,
            remarks,
        )


def _gathered(values: Words, bases: Words) -> Ints:
    """Each byte is a digit of base 10, or a 0 of base 1. Neighbours are joined, in lanes twice as wide each time."""
    for lane, half in ((np.uint16, 8), (np.uint32, 16), (np.uint64, 32)):
        values, bases, low = values.view(lane), bases.view(lane), (1 << half) - 1
        later = bases >> half
        values, bases = (values & low) * later + (values >> half), (bases & low) * later
    total: Ints = values[:, 0].astype(np.int64)
    for value, base in zip(values.view(np.int64).T[1:], bases.view(np.int64).T[1:]):
        total = total * base + value
    return total
