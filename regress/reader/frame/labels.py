"""Finding the rows of totals in a column of labels, without a look in Python at each of its rows."""

import re
from collections.abc import Sequence

from regress.reader.frame.arrays import Array, Coded, dtype_kind, is_numpy
from regress.reader.totals import is_total

# Every label that `is_total` accepts has this, in lower case. Few other labels have, and it is quick to search for.
TOTAL_HINT = r"total|:\s*$"


def may_hold_total(labels: str) -> bool:
    """For many labels run together. This looser search is many times quicker than one for TOTAL_HINT."""
    return ":" in labels or "total" in labels.lower()


class TotalFinder:
    """For the pieces of one column."""

    def __init__(self, not_missing: Sequence[str]) -> None:
        self._not_missing = not_missing
        self._total_codes: list[int] | None = None  # of a Coded column, whose pieces all have the same levels

    def rows(self, labels: Array) -> list[int]:
        """The places of the labels that are those of totals."""
        if not isinstance(labels, Coded):
            return self._places(labels)
        if self._total_codes is None:
            self._total_codes = self._places(labels.levels)
        if not self._total_codes:
            return []
        import numpy as np

        return list(np.flatnonzero(np.isin(labels.codes, self._total_codes)).tolist())

    def _places(self, labels: Array) -> list[int]:
        if is_numpy(labels) and dtype_kind(labels) in "OUT":
            labels = labels.tolist()
        if not isinstance(labels, list) or not _has_hint(labels):
            return []
        texts = {label for label in labels if isinstance(label, str)}
        totals = {text for text in texts if is_total(text, self._not_missing)}
        return [place for place, label in enumerate(labels) if isinstance(label, str) and label in totals]


def _has_hint(labels: list[object]) -> bool:
    types = set(map(type, labels))
    if not any(issubclass(kind, str) for kind in types):
        return False
    texts = labels if types == {str} else [label for label in labels if isinstance(label, str)]
    lines = "\n".join(texts)  # type: ignore[arg-type]
    return may_hold_total(lines) and re.search(TOTAL_HINT, lines.lower(), re.MULTILINE) is not None
