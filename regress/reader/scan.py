"""One pass over a table of text: each block is read, and its rows are given to a task."""

from collections.abc import Callable, Generator, Iterator
from functools import partial
from itertools import chain
from typing import Any, Generic, NamedTuple

from regress.core.audit import Audit
from regress.core.batch import Rows, Selection, T, Task
from regress.core.errors import Origin, RegressError
from regress.core.switch import repays
from regress.reader.conventions import Conventions
from regress.reader.layout import Layout
from regress.reader.records import lines_of
from regress.reader.rows import RowReader

CELLS_FOR_NUMPY = 25_000  # Reading this many in Python takes as long as loading NumPy.
_SAMPLE_BYTES = 1 << 16

Rules = tuple[Layout, Selection, Conventions]


class FileStart(NamedTuple):
    """What comes before each file's blocks."""

    origin: Origin  # of its first block
    heading: str  # the lines that were left out above it


class BlockResult(NamedTuple, Generic[T]):
    audit: Audit
    value: T  # what the task made of the block's rows


# A pass turns each piece into an outcome, in order. A block gives its result or its error, and the rest stay as they
# are. An empty block, which is a pause in a live source, gives nothing.
Piece = FileStart | memoryview | RegressError
Outcome = FileStart | BlockResult[T] | RegressError


class BlockRunner(Generic[T]):
    """What a process does with a block: read it row by row, and give the rows to its task."""

    def __init__(self, rules: Rules, new_task: Callable[[], Task[T]]) -> None:
        self.reader = RowReader(*rules)
        self.task = new_task()

    def run(self, block: memoryview) -> BlockResult[T] | RegressError:
        lines = lines_of(bytes(block))
        audit = Audit()
        audit.lines = len(lines)
        try:
            batches = self.reader.read(enumerate(lines, 1), audit)
            return BlockResult(audit, self.task.take(Rows(batches, audit, block)))
        except RegressError as error:
            return error

    def finish(self) -> Any:
        """Return what the task has kept back over all its blocks."""
        return self.task.finish()

    def cost_of_a_byte(self, block: memoryview) -> float:
        """Estimate the work for each byte of blocks like this one, in units of one number read."""
        parser = self.reader.parser
        splitting = 2 + parser.schema.width / 20
        testing = 8 if parser.selection.test else 0
        cost_of_a_row = splitting + len(parser.inputs) + testing + self.task.cost
        sample = bytes(block[:_SAMPLE_BYTES])
        rows = max(sample.count(b"\n"), sample.count(b"\r"), 1)
        return cost_of_a_row * rows / len(sample)


class TextPass(Generic[T]):
    """Iterate for the task's value on each block; after that, `audit` and `kept` are complete.

    `size` is the table's in bytes, or 0 where that cannot be known.
    """

    def __init__(
        self,
        pieces: Iterator[FileStart | memoryview],
        size: int,
        rules: Rules,
        new_task: Callable[[], Task[T]],
        cores: int,
    ) -> None:
        self.audit = Audit()
        self.kept: list[Any] = []  # by each process's task
        new_runner = partial(BlockRunner, rules, new_task)
        self._outcomes = self._run(_ending_at_error(pieces), new_runner, size, cores)

    def __iter__(self) -> Iterator[T]:
        """A block counts its lines from 1, so it is here that they get their places in the file."""
        origin = Origin()
        try:
            for outcome in self._outcomes:
                if isinstance(outcome, RegressError):
                    raise self._placed(outcome, origin)
                if isinstance(outcome, FileStart):
                    origin = outcome.origin
                    self._start_file(outcome)
                else:
                    self.audit.add(outcome.audit, origin)
                    origin = origin._replace(lines_before=origin.lines_before + outcome.audit.lines)
                    yield outcome.value
        finally:
            self._outcomes.close()  # This stops any workers, and frees a runner that may hold a million keys.

    def _run(
        self, pieces: Iterator[Piece], new_runner: Callable[[], BlockRunner[T]], size: int, cores: int
    ) -> Generator[Outcome[T], None, None]:
        """Run the blocks one after another, unless the table proves large enough to hand the rest to `fast`."""
        runner = new_runner()
        bytes_run = 0
        for piece in pieces:
            if not isinstance(piece, memoryview):
                yield piece
            elif piece:
                if repays(runner.cost_of_a_byte(piece) * max(size, bytes_run + len(piece)), CELLS_FOR_NUMPY):
                    from regress.fast.workers.schedule import Schedule

                    schedule = Schedule(runner, new_runner, cores, size, bytes_run)
                    self.kept = yield from schedule.run(chain([piece], pieces))
                    return
                bytes_run += len(piece)
                yield runner.run(piece)
        self.kept = [runner.finish()]

    def _start_file(self, start: FileStart) -> None:
        self.audit.footer = None
        if start.heading:
            self.audit.headings.append(start.heading)

    def _placed(self, error: RegressError, origin: Origin) -> RegressError:
        """Return the error to raise. More lines after a supposed footer make that footer the first bad line."""
        if error.origin:
            return error
        return self.audit.footer or error.within(origin)


def _ending_at_error(pieces: Iterator[FileStart | memoryview]) -> Iterator[Piece]:
    """Yield the pieces, and then any error in getting them, which must not overtake an error in an earlier block."""
    try:
        yield from pieces
    except RegressError as error:
        yield error
