"""A sequence that is written once and then read, and that may be larger than memory."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, Generic, TypeVar

from regress.core.errors import RegressError

T = TypeVar("T")

_KEPT_IN_MEMORY = 16  # items, each of which should be a block of some hundreds of values or more


class Shelf(Generic[T]):
    """Takes all of these items now. Any beyond the first few wait in a temporary file, which has no name."""

    def __init__(self, items: Iterable[T]) -> None:
        rest = iter(items)
        self._file: IO[bytes] | None = None
        self._stored = 0
        self._first = list(islice(rest, _KEPT_IN_MEMORY))
        for item in rest:
            self._store(item)

    def _store(self, item: T) -> None:
        import pickle
        import tempfile

        try:
            self._file = self._file or tempfile.TemporaryFile()  # noqa: SIM115 - it lives as long as the shelf
            pickle.dump(item, self._file, pickle.HIGHEST_PROTOCOL)
            self._file.flush()
        except OSError as error:
            raise cannot_spool(error) from None
        self._stored += 1

    def __iter__(self) -> Iterator[T]:
        yield from self._first
        if self._file:
            import pickle

            self._file.seek(0)
            for _ in range(self._stored):
                yield pickle.load(self._file)

    def __del__(self) -> None:
        if self._file:
            self._file.raw.close()  # type: ignore[attr-defined]  # closing the buffer would try a failed write again


def cannot_spool(error: OSError) -> RegressError:
    return RegressError(f"cannot write a temporary file: {error.strerror}; set TMPDIR to another folder")


def in_blocks(items: Iterable[T], size: int = 256) -> Iterator[list[T]]:
    """
    >>> list(in_blocks("abcde", 2))
    [['a', 'b'], ['c', 'd'], ['e']]
    """
    rest = iter(items)
    while block := list(islice(rest, size)):
        yield block
