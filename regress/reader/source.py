"""The bytes of a file or of standard input, once or twice."""

import contextlib
import os
import stat
from collections.abc import Iterator
from typing import IO

from regress.core.errors import RegressError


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


class Source:
    def __init__(self, path: str, *, twice: bool = False) -> None:
        self.path = path
        self.name = "" if path == "-" else path
        self._twice = twice
        self._spool: Spool | None = None
        self._start = 0
        self._length: int | None = None  # how much the first reading found

    def size(self) -> int:
        """The bytes to expect, or 0 where that cannot be known."""
        try:
            status = os.stat(0 if self.path == "-" else self.path)
        except OSError:
            return 0  # reading reports it, in its turn
        return status.st_size if stat.S_ISREG(status.st_mode) else 0

    def chunks(self, size: int) -> Iterator[bytes]:
        """Every chunk but the last has `size` bytes, however a pipe delivers them."""
        if self._spool:
            yield from self._spool.chunks(size)
            return
        try:
            with open(0 if self.path == "-" else self.path, "rb", closefd=self.path != "-") as file:
                if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                    yield from self._stream(file, size)
                elif self._length is None:
                    yield from self._file(file, size)
                else:
                    yield from self._file_again(file, size, self._length)
        except OSError as error:
            raise RegressError(f"cannot read{'' if self.name else ' standard input'}: {error.strerror}") from None

    def _stream(self, file: IO[bytes], size: int) -> Iterator[bytes]:
        last = b""
        os.set_blocking(file.fileno(), True)  # or a pause would look like the end
        while len(last) in (0, size) and (last := file.read(size)):  # a keyboard ends its input only once
            if len(last) == size:
                _widen_pipe(file)
            if self._twice:
                self._spool = self._spool or Spool()
                self._spool.add(last)
            yield last

    def _file(self, file: IO[bytes], size: int) -> Iterator[bytes]:
        self._start, expected, last = file.tell(), os.fstat(file.fileno()).st_size, b"\n"
        while chunk := file.read(size):
            last = chunk
            yield chunk
        self._length = file.tell() - self._start
        final = os.fstat(file.fileno()).st_size
        if final < expected or 0 < final < file.tell():
            raise RegressError("the file was cut short while it was being read")
        if final > expected and not last.endswith((b"\n", b"\r")):
            raise RegressError("the file is still being written, and its last line is unfinished")

    def _file_again(self, file: IO[bytes], size: int, length: int) -> Iterator[bytes]:
        file.seek(self._start)
        for done in range(0, length, size):  # rows added since were not fitted
            wanted = min(size, length - done)
            if len(chunk := file.read(wanted)) < wanted:
                raise RegressError("the file was cut short while it was being read")
            yield chunk


def _widen_pipe(file: IO[bytes]) -> None:
    """Let the writer run a few blocks ahead of us. Only Linux can."""
    with contextlib.suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, 1 << 20)
