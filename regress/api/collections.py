"""Dicts of fits: those of a table's groups, and those of several models."""

import itertools
from typing import Any

from regress.api.fits import Fit
from regress.reader.frame.values import FALSE, TRUE, cell
from regress.reports.comparison import Comparison, comparisons
from regress.writer.comparison import comparisons_text


class Groups(dict[Any, Fit]):
    """A key is as the table has it: text from a file, and a number from a frame's numbers. Either finds its fit."""

    def __init__(self, fits: dict[tuple[str, ...], Fit], kinds: list[Any]) -> None:
        keys = {texts: tuple(kind(text) for kind, text in zip(kinds, texts)) for texts in fits}
        if len(set(keys.values())) < len(keys):  # 10**16 and 1e16 are equal, yet their cells differ.
            keys = {texts: tuple(map(str, texts)) for texts in fits}
        self._keys = {texts: key if len(key) > 1 else key[0] for texts, key in keys.items()}
        super().__init__((self._keys[texts], each) for texts, each in fits.items())

    def _own(self, key: Any) -> Any:
        """The key under which a fit is held, given that or anything else with the same cells."""
        if super().__contains__(key):
            return key
        parts = key if isinstance(key, tuple) else (key,)
        for texts in itertools.product(*map(_spellings, parts)):
            if texts in self._keys:
                return self._keys[texts]
        return key

    def __getitem__(self, key: Any) -> Fit:
        return super().__getitem__(self._own(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._own(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(self._own(key), default)


class Models(dict[str, Any]):
    """Each model's `Fit`, or its `Groups`, by its formula or its response."""

    def summary(self) -> str:
        """What `--summary` prints: the models side by side."""
        return "".join(comparisons_text(*self._comparisons()))

    def _comparisons(self) -> tuple[list[Comparison], int | None]:
        """One for each group, and the digits that were chosen."""
        any_fits = {label: _any_fit(each) for label, each in self.items()}
        options = next(iter(any_fits.values()))._options
        return comparisons(options, {label: fit._fits for label, fit in any_fits.items()}), options.digits


def _any_fit(fits: Fit | Groups) -> Fit:
    return fits if isinstance(fits, Fit) else next(iter(fits.values()))


def _spellings(value: object) -> list[str]:
    """The cells that may show a value. R, pandas and polars each write a bool their own way."""
    text = cell(value)
    if text is TRUE or text is FALSE:
        return [text, text.title(), text.lower()]
    return [text, text.upper()] if text in ("True", "False") else [text]
