"""The bytes of a file, of standard input or of an open file, once or twice."""

import io
import os
import stat
import time
from collections.abc import Iterator
from typing import IO, NamedTuple

from regress.core.errors import Origin, RegressError
from regress.core.sharing import widen_pipe
from regress.core.shelf import cannot_spool
from regress.core.text import encode

PAUSE = b""  # the chunk by which a live source says that it would have to wait for more

_STANDARD_INPUT = "-"
# A live source first pauses this long after its third line, so that the layout has more than one row to go by.
_PATIENCE_SECONDS = 1.0
_PATIENCE_LINES = 3

OpenFile = IO[bytes] | IO[str]


class Spool:
    """A temporary file. It has no name, so however the program ends, it is gone."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None

    def add(self, data: bytes) -> None:
        import tempfile

        try:
            if self._file is None:
                self._file = tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            while data:
                written = self._file.write(data)
                data = data[written:]
        except OSError as error:
            raise cannot_spool(error) from None

    def chunks(self, size: int) -> Iterator[bytes]:
        if self._file:
            self._file.seek(0)
            while chunk := self._file.read(size):
                yield chunk

    def __del__(self) -> None:
        if self._file:
            self._file.close()


class _Checksum(NamedTuple):
    """What is kept of a chunk, to tell whether a second reading finds the same."""

    length: int
    crc: int

    @classmethod
    def of(cls, chunk: bytes) -> "_Checksum":
        return cls(len(chunk), checksum(chunk))


def checksum(data: bytes | memoryview) -> int:
    import zlib

    return zlib.crc32(data)


class Source:
    """A path, `-` for standard input, or an open file.

    With `twice`, every later reading gives the bytes of the first, or an error. A stream is spooled for that. A regular
    file is opened again, so that any number of them can be read, and is checked against its first reading.

    A `live` source gives a pipe's bytes as they come, and a PAUSE whenever it would have to wait for more.
    """

    def __init__(self, where: str | OpenFile, *, twice: bool = False, live: bool = False) -> None:
        self.name = where if isinstance(where, str) and where != _STANDARD_INPUT else ""
        self.file: io.FileIO | None = None  # a regular one's latest opening; the chunks go on from its position
        self._where = where
        self.twice = twice
        self._live = live
        self._spool: Spool | None = None
        self._checksums: list[_Checksum] = []  # of each chunk in the first reading of a regular file
        self._start: int | None = None  # where that began, for standard input need not be at the start of its file

    def status(self) -> os.stat_result | None:
        """What the system knows of it, or None unless it is a regular file."""
        try:
            status = os.stat(_path_or_descriptor(self._where))
        except (OSError, AttributeError, ValueError):
            return None  # Reading will report the fault, in its turn.
        return status if stat.S_ISREG(status.st_mode) else None

    def chunks(self, size: int) -> Iterator[bytes]:
        """One reading, at most `size` bytes or characters at a time."""
        if self._spool:
            yield from self._spool.chunks(size)
            return
        try:
            if isinstance(self._where, str):
                with io.FileIO(_path_or_descriptor(self._where), closefd=self._where != _STANDARD_INPUT) as file:
                    yield from self._chunks_of(file, size)
            else:
                yield from self._spooled(_open_file_chunks(self._where, size))
        except OSError as error:
            raise unreadable(error, is_standard_input=self._where == _STANDARD_INPUT) from None

    def _chunks_of(self, file: io.FileIO, size: int) -> Iterator[bytes]:
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            return self._spooled(_live_chunks(file, size) if self._live else _stream_chunks(file, size))
        self.file = file
        if not self.twice:
            return _regular_file_chunks(file, size)
        if self._start is None:
            self._start = file.tell()
            return self._first_reading(file, size)
        file.seek(self._start)
        return self._later_reading(file)

    def _spooled(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        self._spool = Spool() if self.twice else None
        for chunk in chunks:
            if self._spool:
                self._spool.add(chunk)
            yield chunk

    def _first_reading(self, file: io.FileIO, size: int) -> Iterator[bytes]:
        for chunk in _regular_file_chunks(file, size):
            self._checksums.append(_Checksum.of(chunk))
            yield chunk

    def _later_reading(self, file: io.FileIO) -> Iterator[bytes]:
        """The bytes of the first reading, each chunk checked before it is used. Rows added since were not fitted."""
        for expected in self._checksums:
            chunk = file.read(expected.length)
            if _Checksum.of(chunk) != expected:
                raise changed().within(Origin(self.name))
            yield chunk


def unreadable(error: OSError, *, is_standard_input: bool = False) -> RegressError:
    failure = "cannot read standard input" if is_standard_input else "cannot read"
    return RegressError(f"{failure}: {error.strerror or error}")


def changed() -> RegressError:
    return RegressError("the file changed between two readings of it; fit a copy, or pipe it in")


def cut_short() -> RegressError:
    return RegressError("the file was cut short while it was being read")


def _path_or_descriptor(where: str | OpenFile) -> str | int:
    if not isinstance(where, str):
        return where.fileno()
    return 0 if where == _STANDARD_INPUT else where


def _regular_file_chunks(file: io.FileIO, size: int) -> Iterator[bytes]:
    """A file may grow by whole lines while it is read, as a log does, but must not shrink."""
    size_before = os.fstat(file.fileno()).st_size
    is_line_finished = True
    while chunk := file.read(size):
        is_line_finished = chunk.endswith((b"\n", b"\r"))
        yield chunk
    size_after = os.fstat(file.fileno()).st_size
    if size_after < size_before or 0 < size_after < file.tell():  # The files in /proc always have a size of 0.
        raise cut_short()
    if size_after > size_before and not is_line_finished:
        raise RegressError("the file is still being written, and its last line is unfinished")


def _open_file_chunks(file: OpenFile, size: int) -> Iterator[bytes]:
    try:
        while chunk := file.read(size):
            yield encode(chunk) if isinstance(chunk, str) else chunk
    except UnicodeError as error:
        raise RegressError(f"cannot read: {error}; open the file in binary mode") from None


def _stream_chunks(file: io.FileIO, size: int) -> Iterator[bytes]:
    """Every chunk but the last has `size` bytes, however a pipe delivers them."""
    parts: list[bytes] = []
    length = 0
    while part := _read_some(file, size - length):
        parts.append(part)
        length += len(part)
        if length == size:
            widen_pipe(file.fileno())
            yield b"".join(parts)
            parts = []
            length = 0
    if parts:
        yield b"".join(parts)


def _live_chunks(file: io.FileIO, size: int) -> Iterator[bytes]:
    """Chunks as they arrive. Once the time for the opening lines is over, a PAUSE comes before each wait."""
    lines = 0
    deadline = None
    while True:
        if deadline is not None and not _wait_for_input(file, max(0, deadline - time.monotonic())):
            yield PAUSE
        chunk = _read_some(file, size)
        if not chunk:
            return
        yield chunk
        if deadline is None:
            lines += max(chunk.count(b"\n"), chunk.count(b"\r"))
            if lines >= _PATIENCE_LINES:
                deadline = time.monotonic() + _PATIENCE_SECONDS
                widen_pipe(file.fileno())


def _read_some(file: io.FileIO, size: int) -> bytes:
    """Wait for some bytes or the end. A descriptor may be non-blocking, and its other holders would feel a change."""
    while (data := file.read(size)) is None:
        _wait_for_input(file, None)
    return data


def _wait_for_input(file: io.FileIO, seconds: float | None) -> bool:
    """Whether there was something to read within the time."""
    import select

    if os.name == "nt":  # Windows can wait only on sockets.
        return True
    readable, _, _ = select.select([file], [], [], seconds)
    return bool(readable)


def within_lines(chunks: Iterator[bytes], first: int, last: int | None) -> Iterator[bytes]:
    r"""The bytes of the lines from `first` to `last`, counted from 1. It reads no further than that.

    >>> b"".join(within_lines(iter([b"a\nb", b"\nc\nd\n"]), 2, 3))
    b'b\nc\n'
    """
    skipped = first - 1
    done = 0  # how many lines have ended
    is_after_cr = False
    for chunk in chunks:
        if is_after_cr and chunk.startswith(b"\n"):  # This is the rest of the last line's ending.
            if done > skipped:
                yield b"\n"
            chunk = chunk[1:]
        if chunk:
            is_after_cr = chunk.endswith(b"\r")
        done_after = done + _line_endings(chunk)
        if done >= skipped and (last is None or done_after < last):
            yield chunk
        elif done_after >= skipped:
            start = max(0, skipped - done)
            stop = None if last is None else last - done
            if wanted := chunk.splitlines(keepends=True)[start:stop]:
                yield b"".join(wanted)
        done = done_after
        if last is not None and done >= last:
            return


def _line_endings(chunk: bytes) -> int:
    count = chunk.count(b"\n")
    if b"\r" in chunk:
        count += chunk.count(b"\r") - chunk.count(b"\r\n")
    return count
