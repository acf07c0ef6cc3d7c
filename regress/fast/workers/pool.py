"""Workers, started as they are needed, and the futures of the work that they have been given."""

from collections import deque
from collections.abc import Callable
from typing import Any, Generic

from regress.core.batch import Kept
from regress.fast.workers.desk import Desk, Work
from regress.fast.workers.future import Future
from regress.fast.workers.process import SLOT_BYTES, SLOTS, Worker
from regress.reader.scan import R, Runner

# Windows cannot wait on more handles than this, as ProcessPoolExecutor documents. Nor could the parent feed many more.
MOST_WORKERS = 61


class WorkerPool(Generic[R]):
    """Up to `size` workers, each with a runner of its own."""

    def __init__(self, new_runner: Callable[[], Runner[R]], size: int) -> None:
        self._new_runner = new_runner
        self._size = min(size, MOST_WORKERS)
        self._pending: dict[Worker, deque[Future[Any]]] = {}  # each worker's futures, oldest first
        self._descriptor = -1
        self._have_the_file: set[Worker] = set()

    def turn_to(self, descriptor: int) -> None:
        """The spans and stretches that are offered from now on are in this file."""
        self._descriptor = descriptor
        self._have_the_file.clear()

    def offer(self, work: Work) -> Future[Any] | None:
        """Give the work to a worker and return its future, or return None if no worker can take it now."""
        if isinstance(work, memoryview) and len(work) > SLOT_BYTES:
            return None
        worker = self._least_busy()
        if not worker:  # Looking for answers takes time, so it waits until their slots are needed.
            self._collect()
            worker = self._least_busy() or self._new_worker()
        if not worker:
            return None
        if not isinstance(work, memoryview) and worker not in self._have_the_file:
            worker.give_file(self._descriptor)
            self._have_the_file.add(worker)
        worker.give(work)
        future: Future[Any] = Future()
        self._pending[worker].append(future)
        return future

    def _least_busy(self) -> Worker | None:
        """Return the worker with the most free slots, if any has one."""
        with_room = [worker for worker, futures in self._pending.items() if len(futures) < SLOTS]
        return min(with_room, key=lambda worker: len(self._pending[worker]), default=None)

    def _new_worker(self) -> Worker | None:
        if len(self._pending) == self._size:
            return None
        try:
            worker = Worker(self._new_runner)
        except OSError:  # There are no more processes, descriptors or shared memory to be had, so these must do.
            self._size = len(self._pending)
            return None
        self._pending[worker] = deque()
        return worker

    def _collect(self) -> None:
        """Complete the futures whose answers have come."""
        while self._receive(timeout=0):
            pass

    def wait_for(self, future: Future[Any]) -> None:
        while not future.is_done:
            self._receive(timeout=None)

    def _receive(self, timeout: float | None) -> bool:
        """Take one answer from each worker that has any, and return whether any had."""
        busy = [worker for worker, futures in self._pending.items() if futures]
        if not busy:
            return False
        ready = Worker.with_answers(busy, timeout)
        for worker in ready:
            self._pending[worker].popleft().complete(worker.receive())
        return bool(ready)

    def finish(self, parents_desk: Desk[R]) -> list[Kept]:
        """Return what each process's task has kept, the parent's first. They all finish at the same time."""
        for futures in self._pending.values():
            if futures:  # These are surveys beyond the end of a middle.
                self.wait_for(futures[-1])
        for worker in self._pending:
            worker.ask_to_finish()
        return [parents_desk.finish(), *(worker.receive() for worker in self._pending)]

    def stop(self) -> None:
        for worker in self._pending:
            worker.stop()
