"""The bytes of a file, of standard input or of an open file, once or twice."""

import io
import os
import stat
import time
from collections.abc import Iterator
from typing import IO, Any, NamedTuple

from regress.core.errors import Origin, RegressError
from regress.core.sharing import widen_pipe
from regress.core.text import encode

_PATIENCE = 1.0  # seconds, for which a live stream's opening is awaited after its third line


class Spool:
    """A temporary file. It has no name, so however the program ends, it is gone."""

    def __init__(self) -> None:
        self._file: IO[bytes] | None = None

    def add(self, data: bytes) -> None:
        import tempfile

        try:
            self._file = self._file or tempfile.TemporaryFile(buffering=0)  # noqa: SIM115
            while data:
                data = data[self._file.write(data) :]
        except OSError as error:
            raise RegressError(
                f"cannot write a temporary file: {error.strerror}; set TMPDIR to another folder"
            ) from None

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
        import zlib

        return cls(len(chunk), zlib.crc32(chunk))


class Source:
    """A `live` one gives a pipe's bytes as they come, and an empty chunk whenever it would have to wait for more."""

    def __init__(self, where: str | IO[Any], *, twice: bool = False, live: bool = False) -> None:
        self._where = where
        self.name = where if isinstance(where, str) and where != "-" else ""
        self._twice = twice
        self._live = live
        self._spool: Spool | None = None
        self._start = 0
        self._first_reading: list[_Checksum] | None = None  # of each chunk of a regular file that is read twice

    def status(self) -> os.stat_result | None:
        """None unless it is a regular file."""
        try:
            status = os.stat(self.name or (0 if isinstance(self._where, str) else self._where.fileno()))
        except (OSError, AttributeError, ValueError):
            return None  # reading reports it, in its turn
        return status if stat.S_ISREG(status.st_mode) else None

    def chunks(self, size: int) -> Iterator[bytes]:
        if self._spool:
            yield from self._spool.chunks(size)
            return
        try:
            if not isinstance(self._where, str):
                yield from self._kept(_object_chunks(self._where, size))
                return
            with io.FileIO(self._where if self._where != "-" else 0, closefd=self._where != "-") as file:
                if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    yield from self._kept(_live_chunks(file, size) if self._live else _stream_chunks(file, size))
                elif self._first_reading is None:
                    yield from self._file(file, size)
                else:
                    yield from self._file_again(file, self._first_reading)
        except OSError as error:
            raise RegressError(
                f"cannot read{' standard input' * (self._where == '-')}: {error.strerror or error}"
            ) from None

    def _kept(self, chunks: Iterator[bytes]) -> Iterator[bytes]:
        self._spool = Spool() if self._twice else None
        for chunk in chunks:
            if self._spool:
                self._spool.add(chunk)
            yield chunk

    def _file(self, file: io.FileIO, size: int) -> Iterator[bytes]:
        self._start, expected, last = file.tell(), os.fstat(file.fileno()).st_size, b"\n"
        self._first_reading = [] if self._twice else None
        while chunk := file.read(size):
            last = chunk
            if self._first_reading is not None:
                self._first_reading.append(_Checksum.of(chunk))
            yield chunk
        final = os.fstat(file.fileno()).st_size
        if final < expected or 0 < final < file.tell():
            raise RegressError("the file was cut short while it was being read")
        if final > expected and not last.endswith((b"\n", b"\r")):
            raise RegressError("the file is still being written, and its last line is unfinished")

    def _file_again(self, file: io.FileIO, first_reading: list[_Checksum]) -> Iterator[bytes]:
        """The bytes of the first reading, each chunk checked before it is used. Rows added since were not fitted."""
        file.seek(self._start)
        for checksum in first_reading:
            chunk = file.read(checksum.length)
            if _Checksum.of(chunk) != checksum:
                error = RegressError("the file changed between two readings of it; fit a copy, or pipe it in")
                raise error.within(Origin(self.name))
            yield chunk


def _object_chunks(file: IO[Any], size: int) -> Iterator[bytes]:
    try:
        while chunk := file.read(size):
            yield encode(chunk) if isinstance(chunk, str) else chunk
    except UnicodeError as error:
        raise RegressError(f"cannot read: {error}; open the file in binary mode") from None


def _is_ready(file: io.FileIO, seconds: float | None) -> bool:
    import select

    return os.name == "nt" or bool(select.select([file], [], [], seconds)[0])  # Windows can only wait on sockets


def _read_some(file: io.FileIO, size: int) -> bytes:
    """A descriptor may be non-blocking, and is not ours to change: its other holders would feel that."""
    while (data := file.read(size)) is None:
        _is_ready(file, None)
    return data


def _stream_chunks(file: io.FileIO, size: int) -> Iterator[bytes]:
    """Every chunk but the last has `size` bytes, however a pipe delivers them."""
    parts, length = list[bytes](), 0
    while part := _read_some(file, size - length):
        parts.append(part)
        length += len(part)
        if length == size:
            widen_pipe(file.fileno())
            yield b"".join(parts)
            parts, length = [], 0
    if parts:
        yield b"".join(parts)


def _live_chunks(file: io.FileIO, size: int) -> Iterator[bytes]:
    lines, deadline = 0, None
    while True:
        if deadline is not None and not _is_ready(file, max(0, deadline - time.monotonic())):
            yield b""
        if not (chunk := _read_some(file, size)):
            return
        yield chunk
        if deadline is None and (lines := lines + max(chunk.count(b"\n"), chunk.count(b"\r"))) >= 3:
            deadline = time.monotonic() + _PATIENCE
            widen_pipe(file.fileno())


def within_lines(chunks: Iterator[bytes], first: int, last: int | None) -> Iterator[bytes]:
    done, after_cr = 0, False  # how many lines have ended
    for chunk in chunks:
        if after_cr and chunk.startswith(b"\n"):  # the rest of the last line's ending
            yield from [b"\n"] * (done >= first)
            chunk = chunk[1:]
        after_cr = chunk.endswith(b"\r") if chunk else after_cr
        ends = chunk.count(b"\n") + (chunk.count(b"\r") - chunk.count(b"\r\n") if b"\r" in chunk else 0)
        if done >= first - 1 and (last is None or done + ends < last):
            yield chunk
        elif done + ends >= first - 1:
            lines = chunk.splitlines(keepends=True)[max(0, first - 1 - done) : last and last - done]
            yield from [b"".join(lines)] * bool(lines)
        done += ends
        if last is not None and done >= last:
            return
