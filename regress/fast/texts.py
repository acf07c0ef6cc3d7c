"""Many keys or levels as rows of words, in which they are sorted and matched sooner than as strings."""

from collections.abc import Sequence
from itertools import chain, compress

import numpy as np

from regress.core.index import Index
from regress.core.ndarrays import Ints, Words

_LONGEST = 64  # characters; every row takes the room of the longest
_AT_ONCE = 1 << 16  # rows, whose temporary arrays stay in the cache


def _words(texts: Sequence[str]) -> Words | None:
    """Return a row for each text: its bytes, followed by zeros. None unless all are short ASCII without a NUL."""
    joined = "\0".join(texts) + "\0"
    if not joined.isascii():
        return None
    data = np.frombuffer(joined.encode() + bytes(_LONGEST), np.uint8)
    ends = np.flatnonzero(data[: len(joined)] == 0)
    lengths = np.diff(ends, prepend=-1) - 1
    if len(ends) != len(texts) or lengths.max() > _LONGEST:
        return None
    width = 8 * max(1, -(-int(lengths.max()) // 8))
    windows = np.ndarray(len(joined), f"V{width}", data, strides=(1,))
    words: Words = windows[ends - lengths].view(np.uint64).reshape(len(texts), -1)
    masks = np.tri(width + 1, width, -1, np.uint8) * np.uint8(255)
    words &= masks.view(np.uint64).take(lengths, axis=0)
    return words


def sorted_places(texts: Sequence[str], *, shortest_first: bool) -> Ints | None:
    """Return the places of the texts in their order, or None to decline. Equal texts keep theirs.

    With `shortest_first`, whole numbers without leading zeros are in the order of their values.
    """
    words = _words(texts)
    if words is None:
        return None
    keys = list(words.view(">u8").astype(np.uint64).T)  # In these, the first character counts most.
    if shortest_first:
        lengths = np.bitwise_count((words.view(np.uint8) != 0).view(np.uint64)).sum(axis=1, dtype=np.uint64)
        # Moving a single word's characters down to its end has the same effect as sorting by length first.
        keys = [keys[0] >> (64 - 8 * lengths)] if len(keys) == 1 else [lengths, *keys]
    keys = [key for key in keys if key.min() != key.max()] or keys[:1]
    if len(keys) == 1:
        places: Ints = keys[0].argsort()  # This is several times as fast as a stable sort.
        if np.diff(keys[0].take(places)).all():
            return places
    stable: Ints = np.lexsort(keys[::-1])
    return stable


def common_levels(lists: Sequence[list[str]]) -> tuple[list[str], list[Ints]] | None:
    """Return the distinct texts, the empty one first, and for each list the places of its texts among those.

    None declines.
    """
    lists = [[""], *lists]
    index = Index()
    index.make_room(max(map(len, lists)))
    entries = []
    for texts in lists:
        words = _words(texts)
        if words is None:
            return None
        entries += [index.find(words[start : start + _AT_ONCE]) for start in range(0, len(words), _AT_ONCE)]
    # The texts are numbered in the order in which they come, since they lie in memory in that order.
    all_entries = np.concatenate(entries)
    places = np.arange(len(all_entries))
    first_places = np.full(index.size, len(places))
    np.minimum.at(first_places, all_entries, places)
    firsts = first_places.take(all_entries)
    is_first = firsts == places
    codes = (np.cumsum(is_first) - 1).take(firsts)
    levels = list(compress(chain.from_iterable(lists), is_first.tobytes()))
    return levels, np.split(codes, np.cumsum([len(texts) for texts in lists[:-1]], dtype=np.int64))[1:]
