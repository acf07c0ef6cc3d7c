"""A function over blocks of bytes, on every core. Knows nothing of tables or sums."""

from typing import Any, Protocol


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
