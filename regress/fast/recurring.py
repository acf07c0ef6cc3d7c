"""The codes of a derived label, many at a time. Its definition is asked once about each distinct row of values."""

from collections.abc import Callable, Sequence

import numpy as np

from regress.core.batch import Labels
from regress.core.index import Index
from regress.core.limbs import Limbs
from regress.core.ndarrays import Ints


class RecurringRows:
    """Remembers the code of each row of values that it has met, in a hash table of their codes and limbs."""

    def __init__(self) -> None:
        self._start_again([], [])

    def _start_again(self, levels: list[list[str]], forms: list[tuple[int, int]]) -> None:
        """The same words mean the same values only beside the same lists of levels, scales and numbers of limbs."""
        self._levels = levels
        self._forms = forms
        self._index = Index()
        self._codes = np.zeros(1, np.int64)  # by entry

    def codes(self, columns: Sequence[Labels | Limbs], ask: Callable[[Ints], list[int]]) -> Ints:
        """Return each row's code. `ask` gives those of the rows at some places."""
        labels = [column for column in columns if isinstance(column, Labels)]
        numbers = [column.carried().take(slice(None)) for column in columns if isinstance(column, Limbs)]
        levels = [column.levels for column in labels]
        forms = [(column.scale, len(column.parts)) for column in numbers]
        if forms != self._forms or list(map(id, levels)) != list(map(id, self._levels)):
            self._start_again(levels, forms)

        words = [*(column.codes for column in labels), *(part for column in numbers for part in column.parts)]
        known = self._index.size
        entries = self._index.find(np.array(words, np.int64).view(np.uint64).T)
        if self._index.size > known:
            self._learn(entries, known, ask)
        return self._codes.take(entries)

    def _learn(self, entries: Ints, known: int, ask: Callable[[Ints], list[int]]) -> None:
        """Ask about one row of each entry from `known` on."""
        size = self._index.size
        new_rows = (entries >= known).nonzero()[0]
        examples = np.zeros(size - known, np.int64)
        examples[entries[new_rows] - known] = new_rows
        if size > len(self._codes):
            self._codes = np.pad(self._codes, (0, size))
        try:
            self._codes[known:size] = ask(examples)
        except BaseException:
            self._start_again([], [])  # The index now has entries with no code.
            raise
