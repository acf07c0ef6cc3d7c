"""Standard output and standard error."""

import contextlib
import errno
import os
import signal
from collections.abc import Iterable
from itertools import chain

from regress.core.batch import Data
from regress.core.errors import RegressError, escaped
from regress.core.text import encode
from regress.reader.source import Spool
from regress.reader.table import Table

_HELD_BYTES = 4 << 20


def _send(descriptor: int, data: bytes) -> None:
    """Unbuffered, so that nothing is left to fail in Python's last flush."""
    view = memoryview(data)
    while view:
        try:
            view = view[os.write(descriptor, view) :]
        except BlockingIOError:  # the descriptor's other holders have chosen that, and it is not ours to change
            import select

            select.select([], [descriptor], [])


def write(texts: Iterable[str | bytes]) -> None:
    for text in texts:
        try:
            _send(1, encode(text) if isinstance(text, str) else text)
        except BrokenPipeError:
            raise
        except OSError as error:
            if os.name == "nt" and error.errno == errno.EINVAL:  # Windows reports a closed pipe so
                raise BrokenPipeError from None
            raise RegressError(f"cannot write the output: {error.strerror}") from None


def complain(message: str) -> None:
    with contextlib.suppress(OSError):  # there is nowhere left to report that
        _send(2, encode(f"regress: {escaped(message)}\n"))


def hold(texts: Iterable[str | bytes]) -> Iterable[bytes]:
    """Finish making these before any is printed, so that an error leaves no partial result."""
    held, spool = bytearray(), None
    for text in texts:
        held += encode(text) if isinstance(text, str) else text
        if len(held) > _HELD_BYTES:
            spool = spool or Spool()
            spool.add(bytes(held))
            held.clear()
    return chain(spool.chunks(_HELD_BYTES) if spool else [], [bytes(held)])


class Progress:
    """On a terminal, a line that says what is going on, from one second into the work."""

    def __init__(self, is_wanted: bool) -> None:
        self._table: Table | None = None
        self._wanted = is_wanted and os.isatty(2) and hasattr(signal, "setitimer")
        self._shown = False

    def watch(self, data: Data) -> None:
        self._table = data if isinstance(data, Table) else None

    def _status(self) -> str:
        if not self._table:
            return "reading"
        of_all = f" of {self._table.size / 1e6:,.0f}" if self._table.size else ""
        return f"read {self._table.bytes_read / 1e6:,.0f}{of_all} MB"

    def __enter__(self) -> "Progress":
        if self._wanted:  # a timer, as a thread would not go with forking
            signal.signal(signal.SIGALRM, self._show)
            signal.setitimer(signal.ITIMER_REAL, 1, 0.25)
        return self

    def __exit__(self, *_: object) -> None:
        if self._wanted:
            signal.setitimer(signal.ITIMER_REAL, 0)
        if self._shown:
            self._draw("")

    def _show(self, *_: object) -> None:
        self._shown = True
        self._draw(f"regress: {self._status()}")

    def _draw(self, text: str) -> None:
        with contextlib.suppress(OSError):
            if os.tcgetpgrp(2) == os.getpgrp():  # a job in the background keeps off the screen
                _send(2, f"\r{text}\x1b[K".encode())
