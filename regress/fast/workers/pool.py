"""Workers, started as they are needed, and the futures of what they have been given."""

from collections import deque
from collections.abc import Callable
from typing import Any

from regress.core.sharing import Future, Runner
from regress.fast.workers.process import SLOT_BYTES, SLOTS, Worker

_MOST_WORKERS = 64  # the parent cannot feed more


class WorkerPool:
    def __init__(self, new_runner: Callable[[], Runner], size: int) -> None:
        self._new_runner = new_runner
        self._size = min(size, _MOST_WORKERS)
        self._pending: dict[Worker, deque[Future]] = {}

    def offer(self, data: memoryview) -> Future | None:
        """None if no worker can take the block now."""
        if len(data) > SLOT_BYTES:
            return None
        self.collect(wait=False)
        worker = min(self._pending, key=lambda each: len(self._pending[each]), default=None)
        if (not worker or len(self._pending[worker]) == SLOTS) and len(self._pending) < self._size:
            try:
                self._pending[worker := Worker(self._new_runner)] = deque()
            except OSError:  # no more processes or shared memory to be had, so those at work must do
                self._size = len(self._pending)
        if not worker or len(self._pending[worker]) == SLOTS:
            return None
        worker.give(data)
        self._pending[worker].append(future := Future())
        return future

    def collect(self, *, wait: bool) -> None:
        """Complete the futures whose results have come."""
        while (busy := [each for each, futures in self._pending.items() if futures]) and (
            done := Worker.with_answers(busy, None if wait else 0)
        ):
            for worker in done:
                future = self._pending[worker].popleft()
                future.value, future.is_done = worker.receive(), True
            wait = False

    def finish(self, own: Runner) -> list[Any]:
        for worker in self._pending:
            worker.ask_to_finish()
        return [own.finish(), *(worker.receive() for worker in self._pending)]

    def stop(self) -> None:
        for worker in self._pending:
            worker.stop()
