"""How a header that comes later compares with the first: in the same file, or at the top of another."""

import re
from collections.abc import Sequence

from regress.core.text import folded


def comparable(names: Sequence[str]) -> list[str]:
    """A header's names, less what may differ between its repeats: case, padding, and the time that sar puts first.

    >>> comparable(["10:00:00", "AM", "CPU", " %User"])
    ['cpu', '%user']
    """
    names = [folded(name) for name in names]
    if not names or ":" not in names[0] or not re.fullmatch(r"\d\d?:\d\d:\d\d( ?[ap]m)?", names[0]):
        return names
    has_meridiem = names[1:2] in (["am"], ["pm"])
    return names[2:] if has_meridiem else names[1:]


def is_partly_renamed(names: Sequence[str], others: Sequence[str]) -> bool:
    """Whether two headers of one width agree in some places but not in all.

    Such headers are those of sibling tables. A comment that agrees nowhere is more likely prose.

    >>> is_partly_renamed(["time", "volt"], ["time", "amps"]), is_partly_renamed(["time", "volt"], ["lamp", "off"])
    (True, False)
    """
    if len(names) != len(others) or list(names) == list(others):
        return False
    return any(name and name == other for name, other in zip(names, others))
