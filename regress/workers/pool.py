"""Worker processes. Blocks reach them through shared memory, and results return through pipes."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.connection import wait as wait_for
from typing import Any

from regress.workers import Future, Runner

# Forking spares each worker the loading of NumPy, but only Linux does it safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"
_SLOTS = 3  # so that a worker has more to do while this process is busy with a block of its own
_SLOT_BYTES = 960 << 10
_NO_MEMORY = 12  # as an exit status


class WorkerPool:
    def __init__(self, new_runner: Callable[[], Runner], size: int) -> None:
        self._new_runner = new_runner
        self._size = size
        self._workers: list[_Worker] = []

    def offer(self, data: memoryview) -> Future | None:
        """None if no worker can take the block now."""
        if len(data) > _SLOT_BYTES:
            return None
        self.collect(wait=False)
        worker = min(self._workers, key=lambda each: len(each.pending), default=None)
        if (not worker or len(worker.pending) == _SLOTS) and len(self._workers) < self._size:
            try:
                worker = _Worker(self._new_runner)
                self._workers.append(worker)
            except OSError:  # no more processes or shared memory to be had, so those at work must do
                self._size = len(self._workers)
        return worker.give(data) if worker and len(worker.pending) < _SLOTS else None

    def collect(self, *, wait: bool) -> None:
        """Complete the futures whose results have come."""
        busy: dict[Any, _Worker]
        while busy := {worker.pipe: worker for worker in self._workers if worker.pending}:
            if not (ready := wait_for(list(busy), None if wait else 0)):
                return
            for worker in map(busy.__getitem__, ready):
                future = worker.pending.popleft()
                future.value, future.is_done = worker.receive(), True
            wait = False

    def finish(self, own: Runner) -> list[Any]:
        for worker in self._workers:
            worker.send(None)
        return [own.finish(), *(worker.receive() for worker in self._workers)]

    def stop(self) -> None:
        for worker in self._workers:
            worker.process.kill()
        for worker in self._workers:
            worker.process.join()
            worker.pipe.close()


class _Worker:
    def __init__(self, new_runner: Callable[[], Runner]) -> None:
        context: Any = multiprocessing.get_context(START_METHOD)
        shared = context.RawArray("B", _SLOTS * _SLOT_BYTES)
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=_work, args=(new_runner, shared, theirs, self.pipe), daemon=True)
        self.process.start()
        theirs.close()
        self.pending: deque[Future] = deque()
        self._memory = memoryview(shared).cast("B")
        self._given = 0

    def give(self, data: memoryview) -> Future:
        start = self._given % _SLOTS * _SLOT_BYTES
        self._given += 1
        self._memory[start : start + len(data)] = data
        self.send((start, start + len(data)))
        self.pending.append(Future())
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


def _work(new_runner: Callable[[], Runner], shared: Any, pipe: Connection, parents_end: Connection) -> None:
    """Runs until the parent's end of the pipe closes, as it does however the parent ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parents_end.close()
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the parent says in one line that a worker failed, and -j 1 shows why
    memory, runner = memoryview(shared).cast("B"), new_runner()
    runner.prepare()
    try:
        while span := pipe.recv():
            pipe.send(runner.run(memory[span[0] : span[1]]))
        pipe.send(runner.finish())
    except (EOFError, OSError):
        pass
    except MemoryError:
        sys.exit(_NO_MEMORY)
