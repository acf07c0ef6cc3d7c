"""The codes of labels, many at a time. The row reader is asked once about each way that one is written."""

from collections.abc import Sequence

import numpy as np

from regress.core.index import Index
from regress.core.limbs import Ints
from regress.core.text import decode
from regress.fast.blocks.text import LF, WIDEST, Text, Words, as_cells
from regress.reader.records import PADDING, split
from regress.reader.values import Levels

_MOST_KEPT = 1 << 14  # spellings, from one block to the next, where the levels themselves are not kept


class LabelReader:
    """Reads one column, and remembers the code of each spelling from block to block."""

    def __init__(self, levels: Levels, separator: str) -> None:
        self._levels = levels
        self._separator = separator
        self._forget()

    def _forget(self) -> None:
        self._spellings = Index()
        self._codes = np.zeros(1, np.int64)  # by entry

    def read(self, text: Text, starts: Ints, ends: Ints) -> Ints:
        if not self._levels.keeps_texts and self._spellings.size > _MOST_KEPT:
            self._forget()
        too_long = (ends - starts > WIDEST).nonzero()[0]  # for the index, so these are asked about every time
        words = text.words(starts, ends)
        words[too_long] = 0
        entries = self._entries(words)
        codes = self._codes.take(entries)
        if len(too_long):
            codes[too_long] = self._ask(text.cells(starts[too_long], ends[too_long]))
        return codes

    def _entries(self, words: Words) -> Ints:
        """Each spelling's place among the codes, which gain those that are new."""
        known = self._spellings.size
        entries = self._spellings.find(words)
        size = self._spellings.size
        if size > len(self._codes):
            self._codes = np.pad(self._codes, (0, size))
        if size > known:
            self._codes[known:size] = self._ask_new(self._spellings.entries(known))
        return entries

    def _ask_new(self, spellings: Words) -> Ints | Sequence[int]:
        """The codes of spellings that have not been met. Plain ones are texts that have not been met here either."""
        rows = np.pad(spellings.view(np.uint8), ((0, 0), (0, 1)), constant_values=LF)
        joined = rows[rows != 0].tobytes()
        padded = (b"\n" + joined).replace(b" ", b"\t")
        is_bare = b'"' not in joined and b"\n\t" not in padded and b"\t\n" not in padded
        if not (is_bare and joined.isascii() and joined.count(LF) == len(rows)):
            return self._ask(as_cells(spellings))
        codes = self._levels.fresh_codes(joined[:-1].decode().split("\n"))
        return np.arange(codes.start, codes.stop) if isinstance(codes, range) else codes

    def _ask(self, cells: list[bytes]) -> list[int]:
        joined = decode(b"\0".join(cells)).replace("\r\n", "\n")  # one call is far quicker than one for each
        texts = joined.split("\0")
        if any(sign in joined for sign in PADDING + '"'):
            texts = [split(text, self._separator)[0] if '"' in text else text.strip(PADDING) for text in texts]
        return self._levels.codes(texts)
