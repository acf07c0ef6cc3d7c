"""One pass over a table: each block goes to a job, on as many cores as repay it, and comes back in order."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic

from regress.core.audit import Audit
from regress.core.errors import RegressError
from regress.reader.job import Job, Outcome, T
from regress.reader.table import NOTHING, Block, Table

if TYPE_CHECKING:
    from regress.workers.pool import WorkerPool

# Where the costs balance: loading NumPy against reading cells in Python, and starting workers against working alone.
CELLS_FOR_NUMPY = 25_000
BYTES_FOR_WORKERS = 16 << 20
SECONDS_FOR_WORKERS = 0.02
_MOST_PENDING = 6  # blocks for each core, which bounds the memory that their results take


class Scan(Generic[T]):
    """Iterate for each block's result. After that, `audit` and `kept` are complete."""

    def __init__(self, table: Table, new_job: Callable[[], Job[T]], cores: int = 1) -> None:
        self.table = table
        self.bytes_read = 0
        self.audit = Audit()
        self.kept: list[Any] = []
        self._new_job = new_job
        self._job = new_job()
        self._cores = cores
        self._pool: WorkerPool[T] | None = None
        self._fast = False
        self._seconds = 0.0
        self._source, self._lines = "", 0

    def __iter__(self) -> Iterator[T]:
        pending: deque[tuple[Block, list[Outcome[T]]]] = deque()  # a list stays empty until its outcome is in
        try:
            for block, outcome in self._start_blocks():
                pending.append((block._replace(data=NOTHING), outcome))
                while pending and (pending[0][1] or len(pending) > _MOST_PENDING * self._cores):
                    yield from self._settle(*pending.popleft())
            while pending:
                yield from self._settle(*pending.popleft())
            self.kept = self._pool.finish(self._job) if self._pool else [self._job.finish()]
        finally:
            if self._pool:
                self._pool.stop()

    def _start_blocks(self) -> Iterator[tuple[Block, list[Outcome[T]]]]:
        try:
            for block in self.table.blocks():
                self.bytes_read += len(block.data)
                yield block, self._start(block.data) if block.data else [None]
        except RegressError as error:  # it waits its turn behind the blocks still being worked on
            yield Block(NOTHING), [error]

    def _start(self, data: memoryview) -> list[Outcome[T]]:
        size = max(self.table.size, self.bytes_read)
        self._fast = self._fast or self._job.cost(data) * size / len(data) > CELLS_FOR_NUMPY
        is_early = not self.table.size or 2 * self.bytes_read < size
        repaid = size > BYTES_FOR_WORKERS or (self._seconds > SECONDS_FOR_WORKERS and is_early)
        if self._pool is None and self._cores > 1 and self._fast and repaid:
            from regress.workers.pool import WorkerPool

            self._pool = WorkerPool(self._new_job, self._cores - 1)
        if self._pool and (outcome := self._pool.offer(data)) is not None:
            return outcome
        if self._fast:
            self._job.load_numpy()  # only now, so that the first worker loads it meanwhile
        started = time.perf_counter()
        outcome = [self._job.run(data)]
        self._seconds += time.perf_counter() - started
        return outcome

    def _settle(self, block: Block, outcome: list[Outcome[T]]) -> Iterator[T]:
        while not outcome and self._pool:
            self._pool.collect(patient=True)
        if block.lines_before is not None:
            self._source, self._lines = block.source, block.lines_before
        if isinstance(done := outcome[0], RegressError):
            raise done.move(self._source, self._lines)
        if done:
            self.audit.add(done[0], self._source, self._lines)
            self._lines += done[0].lines
            yield done[1]
