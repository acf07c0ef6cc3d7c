"""One process's work on a block, with the block reader in place of the row reader. Importing this loads NumPy."""

import functools
from typing import TYPE_CHECKING, Generic, cast

import numpy as np

from regress.core import host
from regress.core.audit import Audit
from regress.core.batch import Kept, Rows, T
from regress.core.errors import RegressError
from regress.fast.blocks.reader import BlockReader
from regress.reader.scan import BlockResult, BlockRunner, R, Runner

if TYPE_CHECKING:
    from regress.reader.several import RunnerOfSeveral


class NumpyRunner(Generic[T]):
    """Gives the same results as the plain runner, to whose task it gives the rows."""

    def __init__(self, plain: BlockRunner[T]) -> None:
        self._plain = plain
        self._reader = BlockReader(plain.reader) if BlockReader.suits(plain.reader) else None

    def run(self, block: memoryview) -> BlockResult[T] | RegressError:
        if not self._reader:
            return self._plain.run(block)
        audit = Audit()
        try:
            return BlockResult(audit, self._plain.task.take(Rows(self._reader.read(block, audit), audit, block)))
        except RegressError as error:
            # The rows were not taken in order, so the row reader must say which error is the first.
            first = self._plain.run(block)
            return first if isinstance(first, RegressError) else error

    def finish(self) -> Kept:
        return self._plain.finish()


def accelerated(plain: Runner[R]) -> Runner[R]:
    """Return the runner that does this one's work with NumPy, and takes over what it has kept."""
    if host.is_the_command:
        _keep_freed_memory()
    if isinstance(plain, BlockRunner):
        return cast(Runner[R], NumpyRunner(plain))
    from regress.fast.workers.several import NumpyRunnerOfSeveral

    return cast(Runner[R], NumpyRunnerOfSeveral(cast("RunnerOfSeveral", plain)))


@functools.cache
def _keep_freed_memory() -> None:
    """Raise glibc's mmap threshold, so that a block's many temporary arrays reuse their pages.

    Freeing the first array raises the threshold to its size, for the life of the process; glibc allows up to 32 MiB.
    The second array is below it, so it comes from the heap, for which NumPy then asks the kernel for huge pages.
    """
    np.empty(30 << 20, np.uint8)
    np.empty(24 << 20, np.uint8)
