"""One pass over a table of text: each block is read and given to a task, on as many cores as repay it."""

import time
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from regress.core.audit import Audit
from regress.core.batch import Rows, Selection, T, Task
from regress.core.errors import Origin, RegressError
from regress.core.sharing import BYTES_FOR_WORKERS, Future
from regress.core.switch import repays
from regress.reader.conventions import Conventions
from regress.reader.layout import Layout
from regress.reader.records import lines_of
from regress.reader.rows import RowReader

if TYPE_CHECKING:
    from regress.fast.blocks.reader import BlockReader
    from regress.fast.workers.pool import WorkerPool

# Where the costs balance: loading NumPy against reading cells in Python, and starting workers against working alone.
CELLS_FOR_NUMPY = 25_000
SECONDS_FOR_WORKERS = 0.02
_MOST_PENDING = 6  # blocks for each core, which bounds the memory that their results take

Rules = tuple[Layout, Selection, Conventions]


class FileStart(NamedTuple):
    origin: Origin  # of its first block
    heading: str  # the lines that were left out above it


class BlockRunner(Generic[T]):
    """What one process does with a block: read it, with NumPy if that is loaded, and give its rows to the task."""

    def __init__(self, rules: Rules, new_task: Callable[[], Task[T]]) -> None:
        self._rows = RowReader(*rules)
        self._blocks: BlockReader | None = None
        self._task = new_task()

    def cost(self, data: memoryview) -> float:
        """The work in this block without NumPy, in cells read."""
        sample, parser = bytes(data[: 1 << 16]), self._rows.parser
        each = 2 + len(parser.inputs) + parser.schema.width / 20 + 8 * bool(parser.selection.test) + self._task.cost
        return max(sample.count(b"\n"), sample.count(b"\r"), 1) * len(data) / len(sample) * each

    def prepare(self) -> None:
        from regress.fast.blocks.reader import BlockReader

        if not self._blocks and BlockReader.suits(self._rows):
            self._blocks = BlockReader(self._rows)

    def run(self, data: memoryview) -> tuple[Audit, T] | RegressError:
        if not self._blocks:
            return self._run_rows(data)
        try:
            audit = Audit()
            return audit, self._task.take(Rows(self._blocks.read(data, audit), audit, data))
        except RegressError as error:
            # The rows were not taken in order, so the row reader must say which error is the first.
            first = self._run_rows(data)
            return first if isinstance(first, RegressError) else error

    def _run_rows(self, data: memoryview) -> tuple[Audit, T] | RegressError:
        audit, lines = Audit(), lines_of(bytes(data))
        audit.lines = len(lines)
        try:
            return audit, self._task.take(Rows(self._rows.read(enumerate(lines, 1), audit), audit, data))
        except RegressError as error:
            return error

    def finish(self) -> Any:
        return self._task.finish()


class TextPass(Generic[T]):
    def __init__(
        self,
        pieces: Iterator[FileStart | memoryview],
        size: int,
        rules: Rules,
        new_task: Callable[[], Task[T]],
        cores: int,
    ) -> None:
        self.audit = Audit()
        self.kept: list[Any] = []
        self._pieces = pieces
        self._size = size  # 0 where it cannot be known
        self._new_runner = partial(BlockRunner, rules, new_task)
        self._runner = self._new_runner()
        self._cores = cores
        self._pool: WorkerPool | None = None
        self._wants_numpy = False
        self._bytes_started, self._seconds = 0, 0.0
        self._origin = Origin()

    def __iter__(self) -> Iterator[T]:
        pending: deque[Future] = deque()
        try:
            for future in self._start_all():
                pending += [future] if future else []
                room = _MOST_PENDING * self._cores if future else 0
                while pending and (pending[0].is_done or len(pending) > room):
                    yield from self._settle(pending.popleft())
            while pending:
                yield from self._settle(pending.popleft())
            self.kept = self._pool.finish(self._runner) if self._pool else [self._runner.finish()]
        finally:
            del self._runner  # it may hold a million keys
            if self._pool:
                self._pool.stop()

    def _start_all(self) -> Iterator[Future | None]:
        """None where a live source pauses."""
        try:
            for piece in self._pieces:
                yield Future.of(piece) if isinstance(piece, FileStart) else self._start(piece) if piece else None
        except RegressError as error:  # it waits its turn behind the blocks still being worked on
            yield Future.of(error)

    def _start(self, data: memoryview) -> Future:
        self._bytes_started += len(data)
        size = max(self._size, self._bytes_started)
        self._wants_numpy = self._wants_numpy or repays(self._runner.cost(data) * size / len(data), CELLS_FOR_NUMPY)
        is_early = not self._size or 2 * self._bytes_started < size
        repaid = repays(size, BYTES_FOR_WORKERS) or (self._seconds > SECONDS_FOR_WORKERS and is_early)
        if self._pool is None and self._cores > 1 and self._wants_numpy and repaid:
            from regress.fast.workers.pool import WorkerPool

            self._pool = WorkerPool(self._new_runner, self._cores - 1)
        if self._pool and (future := self._pool.offer(data)):
            return future
        if self._wants_numpy:
            self._runner.prepare()  # only now, so that the first worker loads NumPy meanwhile
        started = time.perf_counter()
        future = Future.of(self._runner.run(data))
        self._seconds += time.perf_counter() - started
        return future

    def _settle(self, future: Future) -> Iterator[T]:
        while not future.is_done and self._pool:
            self._pool.collect(wait=True)
        match future.value:
            case FileStart(origin, heading):
                self._origin, self.audit.footer = origin, None
                self.audit.headings += [heading] * bool(heading)
            case RegressError() as error:
                raise error if error.origin else self.audit.footer or error.within(self._origin)
            case audit, result:
                self.audit.add(audit, self._origin)
                self._origin = self._origin._replace(lines_before=self._origin.lines_before + audit.lines)
                yield result
