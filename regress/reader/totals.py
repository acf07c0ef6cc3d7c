"""Rows of totals, which reports and spreadsheets put among the data, and which must not be fitted as observations."""

import re
from collections.abc import Iterable

from regress.core.batch import Selection
from regress.core.schema import Schema

_TOTAL = r"\b(sub)?totals? ?:?$|^(average|mean):$"


def label_columns(schema: Schema, selection: Selection) -> tuple[int, ...]:
    """Where a row may be labelled as a total: its first cell, and the first after row labels.

    A key of -g is exempt, because its totals make a group of their own.
    """
    candidates = sorted({0, schema.row_labels})
    return tuple(column for column in candidates if column not in selection.keys)


def is_total(label: str, not_missing: Iterable[str] = ()) -> bool:
    """Whether a row with this label is one of totals. `--not-na Total` keeps them all, and `--not-na LABEL` one.

    >>> [is_total(label) for label in ("North Total", "SUBTOTAL", "Average:", "Total Recall", "Average")]
    [True, True, True, False, False]
    >>> is_total("North Total", not_missing=["total"])
    False
    """
    label = label.strip(" \t\xa0").lower()
    if "total" not in label and not label.endswith(":"):  # Few labels need the pattern to be compiled.
        return False
    kept = {text.strip().lower() for text in not_missing}
    return kept.isdisjoint(["total", label]) and re.search(_TOTAL, label) is not None
