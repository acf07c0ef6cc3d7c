"""Which process runs each block.

The parent reads the input and offers each block to the workers. When all of them are busy it runs the block itself,
so no core waits, and an input too small to repay a worker is run by the parent alone.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from typing import TYPE_CHECKING, Any, Generic

from regress.core.switch import repays
from regress.fast.workers.future import Future
from regress.reader.scan import Outcome, Piece, R, Runner

if TYPE_CHECKING:
    from regress.fast.workers.pool import WorkerPool

# Starting workers is sure to be repaid by an input of this size, or by one whose first blocks have taken this long.
BYTES_FOR_WORKERS = 16 << 20
SECONDS_FOR_WORKERS = 0.02
_MOST_PENDING = 6  # blocks for each core, which bounds the memory that their results take


class Schedule(Generic[R]):
    """The rest of a pass over a table.

    `runner` is the parent's, and has run the first `bytes_started` bytes. `size` is 0 where it cannot be known.
    """

    def __init__(
        self,
        runner: Runner[R],
        new_runner: Callable[[], Runner[R]],
        cores: int,
        size: int,
        bytes_started: int,
    ) -> None:
        self._runner = runner
        self._new_runner = new_runner
        self._cores = cores
        self._size = size
        self._bytes_started = bytes_started
        self._seconds_working = 0.0
        self._is_accelerated = False
        self._pool: WorkerPool[R] | None = None

    def run(self, pieces: Iterator[Piece]) -> Generator[Outcome[R], None, list[Any]]:
        """Yield the pieces' outcomes in order, and then return what each process's task has kept."""
        pending: deque[Future[R]] = deque()
        try:
            for piece in pieces:
                if not isinstance(piece, memoryview):
                    pending.append(Future.of(piece))  # It waits its turn behind the blocks being worked on.
                elif piece:
                    pending.append(self._start(piece))
                else:  # A live source has paused, so what it has sent must not be held back.
                    yield from self._outcomes(pending, most_left=0)
                yield from self._outcomes(pending, most_left=_MOST_PENDING * self._cores)
            yield from self._outcomes(pending, most_left=0)
            return self._pool.finish(self._runner) if self._pool else [self._runner.finish()]
        finally:
            if self._pool:
                self._pool.stop()

    def _outcomes(self, pending: deque[Future[R]], most_left: int) -> Iterator[Outcome[R]]:
        """Yield the oldest outcomes: those that have come, and as many more as must be waited for."""
        while pending and (pending[0].is_done or len(pending) > most_left):
            future = pending.popleft()
            if self._pool:
                self._pool.wait_for(future)
            yield future.outcome

    def _start(self, block: memoryview) -> Future[R]:
        self._bytes_started += len(block)
        if not self._pool and self._workers_repay():
            from regress.fast.workers.pool import WorkerPool

            self._pool = WorkerPool(self._new_runner, self._cores - 1)
        future = self._pool.offer(block) if self._pool else None
        return future or Future.of(self._run_here(block))

    def _workers_repay(self) -> bool:
        if self._cores == 1:
            return False
        if repays(max(self._size, self._bytes_started), BYTES_FOR_WORKERS):
            return True
        most_is_to_come = not self._size or 2 * self._bytes_started < self._size
        return most_is_to_come and self._seconds_working > SECONDS_FOR_WORKERS

    def _run_here(self, block: memoryview) -> Outcome[R]:
        if not self._is_accelerated:
            # The parent loads NumPy only once its workers have their blocks, so that they load theirs meanwhile.
            from regress.fast.workers.runner import accelerated

            self._runner = accelerated(self._runner)
            self._is_accelerated = True
        started = time.perf_counter()
        outcome = self._runner.run(block)
        self._seconds_working += time.perf_counter() - started
        return outcome
