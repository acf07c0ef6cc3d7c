"""The work that any process, parent or worker, may be asked to do."""

from typing import Generic

from regress.core.batch import Kept
from regress.core.errors import RegressError
from regress.fast.workers.ranges import Span, Stretch, surveyed
from regress.reader.scan import R, Runner

Work = memoryview | list[Span] | Stretch


class Desk(Generic[R]):
    """It loads NumPy only for its first block, so that other processes need not wait for that."""

    descriptor: int  # of the file that spans and stretches are in

    def __init__(self, runner: Runner[R]) -> None:
        self._runner = runner
        self._is_accelerated = False

    def do(self, work: Work) -> list[R | RegressError] | list[Span]:
        """Return a stretch's spans, or else the outcome of each block."""
        if isinstance(work, Stretch):
            return surveyed(work, self.descriptor)
        self.prepare()
        if isinstance(work, memoryview):
            return [self._runner.run(work)]
        return [self._run_span(span) for span in work]

    def _run_span(self, span: Span) -> R | RegressError:
        try:
            block = span.read(self.descriptor)
        except RegressError as error:
            return error
        return self._runner.run(block)

    def prepare(self) -> None:
        if not self._is_accelerated:
            from regress.fast.workers.runner import accelerated

            self._runner = accelerated(self._runner)
            self._is_accelerated = True

    def finish(self) -> Kept:
        return self._runner.finish()
