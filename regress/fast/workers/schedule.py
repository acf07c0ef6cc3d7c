"""Which process runs each block.

The parent offers each block to the workers: its bytes if they come from a stream, and otherwise its place in the file.
When all the workers are busy it runs the block itself, so no core waits, and an input too small to repay a worker is
run by the parent alone.
"""

import time
from collections import deque
from collections.abc import Callable, Generator, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, Generic

from regress.core.batch import Kept, T
from regress.core.errors import RegressError
from regress.core.switch import repays
from regress.fast.workers.desk import Desk, Work
from regress.fast.workers.future import Future
from regress.fast.workers.ranges import Middle, Span, Stretch
from regress.reader.scan import BYTES_FOR_WORKERS, BlockResult, FileStart, Outcome, Piece, R, Runner

if TYPE_CHECKING:
    from regress.fast.workers.pool import WorkerPool

SECONDS_FOR_WORKERS = 0.02  # Starting workers is repaid by an input whose first blocks have taken this long.
_MOST_PENDING = 6  # requests for each core, which bounds the memory that their results take
_MOST_IN_A_BUNDLE = 8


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
        self._desk = Desk(runner)
        self._new_runner = new_runner
        self._cores = cores
        self._size = size
        self._bytes_started = bytes_started
        self._seconds_working = 0.0
        self._has_small_results = False  # whether a block gives no more than its audits
        self._pool: WorkerPool[R] | None = None

    def run(self, pieces: Iterator[Piece]) -> Generator[Outcome[R], None, list[Kept]]:
        """Yield the pieces' outcomes in order, and then return what each process's task has kept."""
        pending: deque[Future[list[Outcome[R]]]] = deque()
        try:
            for piece in self._with_spans(pieces):
                if isinstance(piece, FileStart | RegressError):
                    pending.append(Future.of([piece]))  # It waits its turn behind the blocks being worked on.
                elif piece:
                    pending.append(self._start(piece))
                else:  # A live source has paused, so what it has sent must not be held back.
                    yield from self._outcomes(pending, most_left=0)
                yield from self._outcomes(pending, most_left=_MOST_PENDING * self._cores)
            yield from self._outcomes(pending, most_left=0)
            return self._pool.finish(self._desk) if self._pool else [self._desk.finish()]
        finally:
            if self._pool:
                self._pool.stop()

    def _with_spans(self, pieces: Iterator[Piece]) -> Iterator[FileStart | RegressError | memoryview | list[Span]]:
        """Yield the pieces, with its spans in place of the middle of a file."""
        for piece in pieces:
            if not isinstance(piece, Middle):
                yield piece
                continue
            self._desk.descriptor = piece.descriptor
            self._open_pool().turn_to(piece.descriptor)
            try:
                yield from self._bundles(piece)
            except RegressError as error:
                yield error
                return

    def _bundles(self, middle: Middle) -> Iterator[list[Span]]:
        """Each request costs the parent time, so it has several spans if their results are small.

        Towards the end it has fewer, so that the processes finish together.
        """
        spans = map(middle.accept, middle.spans if middle.is_surveyed else self._proven_spans(middle))
        while True:
            share = middle.blocks_left() // (_MOST_PENDING * self._cores)
            count = min(max(share, 1), _MOST_IN_A_BUNDLE) if self._has_small_results else 1
            bundle = list(islice(spans, count))
            if not bundle:
                return
            yield bundle

    def _proven_spans(self, middle: Middle) -> Iterator[Span]:
        """The surveys keep far enough ahead that each is done before its spans are wanted."""
        stretches = middle.stretches()
        surveys: deque[tuple[Stretch, Future[list[Span]]]] = deque()
        while True:
            wanted = 1 + self._cores - len(surveys)
            surveys.extend((stretch, self._start(stretch)) for stretch in islice(stretches, wanted))
            if not surveys:
                return
            stretch, survey = surveys.popleft()
            yield from self._answer(survey)
            if middle.reached != stretch.stop:
                return

    def _outcomes(self, pending: deque[Future[list[Outcome[R]]]], most_left: int) -> Iterator[Outcome[R]]:
        """Yield the oldest outcomes: those that have come, and as many more as must be waited for."""
        while pending and (pending[0].is_done or len(pending) > most_left):
            for outcome in self._answer(pending.popleft()):
                if not isinstance(outcome, FileStart):
                    self._has_small_results = not isinstance(outcome, BlockResult) or outcome.value is None
                yield outcome

    def _answer(self, future: Future[T]) -> T:
        if self._pool:
            self._pool.wait_for(future)
        return future.answer

    def _start(self, work: Work) -> Future[Any]:
        if isinstance(work, memoryview) and not self._pool:
            self._bytes_started += len(work)
            if self._workers_repay():
                self._open_pool()
        future = self._pool.offer(work) if self._pool else None
        return future or Future.of(self._do_here(work))

    def _open_pool(self) -> "WorkerPool[R]":
        from regress.fast.workers.pool import WorkerPool

        if not self._pool:
            self._pool = WorkerPool(self._new_runner, self._cores - 1)
        return self._pool

    def _workers_repay(self) -> bool:
        if self._cores == 1:
            return False
        if repays(max(self._size, self._bytes_started), BYTES_FOR_WORKERS):
            return True
        most_is_to_come = not self._size or 2 * self._bytes_started < self._size
        return most_is_to_come and self._seconds_working > SECONDS_FOR_WORKERS

    def _do_here(self, work: Work) -> object:
        if not isinstance(work, Stretch):
            self._desk.prepare()  # Loading NumPy says nothing of how long a block takes.
        started = time.perf_counter()
        answer = self._desk.do(work)
        self._seconds_working += time.perf_counter() - started
        return answer
