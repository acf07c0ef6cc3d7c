"""A function over blocks of bytes, on every core. Knows nothing of tables or sums."""

import contextlib
from typing import Any, Protocol

BYTES_FOR_WORKERS = 16 << 20  # an input that is sure to repay starting them


class Runner(Protocol):
    """Each process has one."""

    def prepare(self) -> None: ...
    def run(self, data: memoryview) -> Any: ...
    def finish(self) -> Any: ...


class Future:
    """A result that may be yet to come. The standard one would load threading and logging into every run."""

    is_done = False
    value: Any = None

    @staticmethod
    def of(value: Any) -> "Future":
        future = Future()
        future.is_done, future.value = True, value
        return future


def widen_pipe(descriptor: int) -> None:
    """Let its writer run a block ahead of its reader. Only Linux can."""
    with contextlib.suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, 1 << 20)
