"""The codes of labels, many at a time. The row reader is asked once about each way that one is written."""

import numpy as np

from regress.core.index import Index
from regress.core.limbs import Ints
from regress.core.text import decode
from regress.fast.blocks.text import WIDEST, Text, as_cells
from regress.reader.records import PADDING, split
from regress.reader.values import Levels


class LabelReader:
    def __init__(self, levels: Levels, separator: str) -> None:
        self._levels = levels
        self._separator = separator
        self._index = Index()
        self._codes = np.zeros(1, np.int64)  # by entry

    def read(self, text: Text, starts: Ints, ends: Ints) -> Ints:
        long = (ends - starts > WIDEST).nonzero()[0]
        words, known = text.words(starts, ends), self._index.size
        words[long] = 0
        entries = self._index.find(words)
        if self._index.size > known:
            if self._index.size > len(self._codes):
                self._codes = np.pad(self._codes, (0, self._index.size))
            self._codes[known : self._index.size] = self._ask(as_cells(self._index.entries(known)))
        codes = self._codes.take(entries)
        if len(long):
            codes[long] = self._ask(text.cells(starts[long], ends[long]))
        return codes

    def _ask(self, cells: list[bytes]) -> list[int]:
        joined = decode(b"\0".join(cells)).replace("\r\n", "\n")
        texts = joined.split("\0")
        if any(sign in joined for sign in PADDING + '"'):
            texts = [split(each, self._separator)[0] if '"' in each else each.strip(PADDING) for each in texts]
        return self._levels.codes(texts)
