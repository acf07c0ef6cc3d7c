"""One pass over a table of text: each block is read, and its rows are given to a task."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Generic, NamedTuple, Protocol, TypeAlias, TypeVar

from regress.core.audit import Audit
from regress.core.batch import Kept, Rows, Selection, T, T_co, Task
from regress.core.errors import Origin, RegressError
from regress.core.switch import repays
from regress.reader.conventions import Conventions
from regress.reader.layout import Layout
from regress.reader.records import lines_of
from regress.reader.rows import RowReader

if TYPE_CHECKING:
    from regress.fast.workers.ranges import Middle

CELLS_FOR_NUMPY = 25_000  # Reading this many in Python takes as long as loading NumPy.
BYTES_FOR_WORKERS = 16 << 20  # An input of this size is sure to repay starting them.
_SAMPLE_BYTES = 1 << 16

Rules = tuple[Layout, Selection, Conventions]


class FileStart(NamedTuple):
    """What comes before each file's blocks."""

    origin: Origin  # of its first block
    heading: str  # the lines that were left out above it


class BlockResult(NamedTuple, Generic[T]):
    audit: Audit
    value: T  # what the task made of the block's rows


# A pass turns each piece into an outcome, in order. A block gives its runner's result or an error, and the rest stay
# as they are. An empty block, which is a pause in a live source, gives nothing. A middle stands for many blocks.
R = TypeVar("R")
Piece: TypeAlias = "FileStart | memoryview | Middle | RegressError"
Outcome: TypeAlias = FileStart | R | RegressError


class Runner(Protocol[T_co]):
    """What a process does with each of its blocks."""

    def run(self, block: memoryview) -> T_co | RegressError: ...

    def finish(self) -> Kept:
        """Return what has been kept back over all the blocks."""


class PlainRunner(Runner[T_co], Protocol[T_co]):
    """One that needs no accelerator, and can tell whether one would repay."""

    def cost_of_a_byte(self, block: memoryview) -> float:
        """Estimate the work for each byte of blocks like this one, in units of one number read."""


class BlockRunner(Generic[T]):
    """Reads a block row by row, and gives the rows to its task."""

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

    def finish(self) -> Kept:
        return self.task.finish()

    def cost_of_a_byte(self, block: memoryview) -> float:
        parser = self.reader.parser
        splitting = 2 + parser.schema.width / 20
        testing = 8 if parser.selection.test else 0
        cost_of_a_row = splitting + len(parser.inputs) + testing + self.task.cost
        sample = bytes(block[:_SAMPLE_BYTES])
        rows = max(sample.count(b"\n"), sample.count(b"\r"), 1)
        return cost_of_a_row * rows / len(sample)


class Blocks(NamedTuple):
    """One reading of a table, and the means to run it."""

    pieces: Iterator[Piece]
    size: int  # in bytes, or 0 where that cannot be known
    cores: int

    def outcomes(self, new_runner: Callable[[], PlainRunner[R]], kept: list[Kept]) -> Generator[Outcome[R], None, None]:
        """Run the blocks one after another, unless the table proves large enough to hand the rest to `fast`.

        In the end, `kept` gains what each process's runner has kept. Closing the generator stops any workers, and frees
        a runner that may hold a million keys.
        """
        pieces = _ending_at_error(self.pieces)
        runner = new_runner()
        bytes_run = 0
        for piece in pieces:
            if isinstance(piece, FileStart | RegressError):
                yield piece
            elif not piece:
                continue
            elif isinstance(piece, memoryview) and not self._repays_numpy(runner, piece, bytes_run):
                bytes_run += len(piece)
                yield runner.run(piece)
            else:
                from regress.fast.workers.schedule import Schedule

                schedule = Schedule(runner, new_runner, self.cores, self.size, bytes_run)
                kept += yield from schedule.run(chain([piece], pieces))
                return
        kept.append(runner.finish())

    def _repays_numpy(self, runner: PlainRunner[R], block: memoryview, bytes_run: int) -> bool:
        return repays(runner.cost_of_a_byte(block) * max(self.size, bytes_run + len(block)), CELLS_FOR_NUMPY)


class Ledger:
    """The audit of a pass so far. A block counts its lines from 1, so it is here that they get their places."""

    def __init__(self) -> None:
        self.audit = Audit()
        self._origin = Origin()

    def enter(self, outcome: Outcome[BlockResult[T]]) -> None:
        """Take in the next outcome, or raise the error that it is or reveals."""
        if isinstance(outcome, RegressError):
            raise self._placed(outcome)
        if isinstance(outcome, FileStart):
            self._origin = outcome.origin
            self.audit.footer = None
            if outcome.heading:
                self.audit.headings.append(outcome.heading)
        else:
            origin = self._origin
            self.audit.add(outcome.audit, origin)
            self._origin = Origin(origin.source, origin.lines_before + outcome.audit.lines)

    def _placed(self, error: RegressError) -> RegressError:
        """Return the error to raise. More lines after a supposed footer make that footer the first bad line."""
        if error.origin:
            return error
        return self.audit.footer or error.within(self._origin)


class TextPass(Generic[T]):
    """Iterate for the task's value on each block; after that, `audit` and `kept` are complete."""

    def __init__(self, blocks: Blocks, rules: Rules, new_task: Callable[[], Task[T]]) -> None:
        self._ledger = Ledger()
        self.audit = self._ledger.audit
        self.kept: list[Kept] = []  # by each process's task
        self._outcomes = blocks.outcomes(partial(BlockRunner, rules, new_task), self.kept)

    def __iter__(self) -> Iterator[T]:
        with closing(self._outcomes):
            for outcome in self._outcomes:
                self._ledger.enter(outcome)
                if isinstance(outcome, BlockResult):
                    yield outcome.value


def _ending_at_error(pieces: Iterator[Piece]) -> Iterator[Piece]:
    """Yield the pieces, and then any error in getting them, which must not overtake an error in an earlier block."""
    try:
        yield from pieces
    except RegressError as error:
        yield error
