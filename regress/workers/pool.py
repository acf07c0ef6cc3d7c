"""Worker processes. Blocks reach them through shared memory, and outcomes return through pipes."""

import multiprocessing
import selectors
import signal
import sys
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any, Generic

from regress.reader.job import Job, Outcome, T
from regress.reader.table import CHUNK_BYTES

# Forking spares each worker the loading of NumPy, but only Linux does it safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_SLOTS = 3  # so that a worker has more to do while this process is busy with a block of its own
_SLOT_BYTES = CHUNK_BYTES * 5 // 4
_NO_MEMORY = 12  # as an exit status


class WorkerPool(Generic[T]):
    def __init__(self, new_job: Callable[[], Job[T]], size: int) -> None:
        self._new_job = new_job
        self._size = size
        self._workers: list[_Worker[T]] = []
        self._selector = selectors.PollSelector()

    def offer(self, data: memoryview) -> list[Outcome[T]] | None:
        """A list that `collect` will put the outcome in, or None if no worker can take the block now."""
        if len(data) > _SLOT_BYTES:
            return None
        self.collect(patient=False)
        worker = min(self._workers, key=lambda each: len(each.pending), default=None)
        if (not worker or len(worker.pending) == _SLOTS) and len(self._workers) < self._size:
            try:
                worker = _Worker(self._new_job)
                self._workers.append(worker)
                self._selector.register(worker.pipe, selectors.EVENT_READ, worker)
            except OSError:  # no more processes or shared memory to be had, so those at work must do
                self._size = len(self._workers)
        return worker.give(data) if worker and len(worker.pending) < _SLOTS else None

    def collect(self, *, patient: bool) -> None:
        while ready := self._selector.select(None if patient else 0):
            for key, _ in ready:
                outcome = key.data.receive()
                key.data.pending.popleft().append(outcome)
            patient = False

    def finish(self, own: Job[T]) -> list[Any]:
        for worker in self._workers:
            worker.send(None)
        return [own.finish(), *(worker.receive() for worker in self._workers)]

    def stop(self) -> None:
        for worker in self._workers:
            worker.process.kill()
        for worker in self._workers:
            worker.process.join()
            worker.pipe.close()


class _Worker(Generic[T]):
    def __init__(self, new_job: Callable[[], Job[T]]) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        shared = context.RawArray("B", _SLOTS * _SLOT_BYTES)
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(new_job, shared, theirs, self.pipe), daemon=True)
        self.process.start()
        theirs.close()
        self.pending: deque[list[Outcome[T]]] = deque()
        self._memory = memoryview(shared).cast("B")
        self._given = 0

    def give(self, data: memoryview) -> list[Outcome[T]]:
        start = self._given % _SLOTS * _SLOT_BYTES
        self._given += 1
        self._memory[start : start + len(data)] = data
        self.send((start, start + len(data)))
        self.pending.append([])
        return self.pending[-1]

    def send(self, message: tuple[int, int] | None) -> None:
        try:
            self.pipe.send(message)
        except OSError:
            raise self._death() from None

    def receive(self) -> Any:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            raise self._death() from None

    def _death(self) -> ChildProcessError:
        self.process.join()
        code = self.process.exitcode
        how = f"was killed by signal {-code}" if code < 0 else "ran out of memory" if code == _NO_MEMORY else "failed"
        return ChildProcessError(f"a worker process {how}; -j 1 runs without workers")


def _work(new_job: Callable[[], Job[T]], shared: Any, pipe: Connection, parents_end: Connection) -> None:
    """Runs until the parent's end of the pipe closes, as it does however the parent ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parents_end.close()
    memory, job = memoryview(shared).cast("B"), new_job()
    job.load_numpy()
    try:
        while span := pipe.recv():
            pipe.send(job.run(memory[span[0] : span[1]]))
        pipe.send(job.finish())
    except (EOFError, OSError):
        pass
    except MemoryError:
        sys.exit(_NO_MEMORY)
