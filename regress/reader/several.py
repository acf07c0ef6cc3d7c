"""One pass over a table of text for several jobs. Each has its own reader, task and audit, and is given every block."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any

from regress.core.batch import Kept
from regress.core.errors import RegressError
from regress.core.jobs import Family, Job, Tally, first_error
from regress.reader.conventions import Conventions
from regress.reader.layout import Layout
from regress.reader.scan import BlockResult, BlockRunner, Blocks, Ledger, Outcome

Results = list[BlockResult[Any] | RegressError]  # of one block, by job


class RunnerOfSeveral:
    """Runs a block for each job in turn. Only an accelerator makes use of the families."""

    def __init__(
        self, layout: Layout, conventions: Conventions, jobs: Sequence[Job], families: Sequence[Family]
    ) -> None:
        self.jobs = jobs
        self.families = families
        self._layout = layout
        self._conventions = conventions
        self.runners = [self.runner_for(job) for job in jobs]

    def runner_for(self, job: Job) -> BlockRunner[Any]:
        return BlockRunner((self._layout, job.selection, self._conventions), job.new_task)

    def run(self, block: memoryview) -> Results:
        return [runner.run(block) for runner in self.runners]

    def finish(self) -> list[list[Kept]]:
        """Return, for each job, a list of what has been kept for it."""
        return [[runner.finish()] for runner in self.runners]

    def cost_of_a_byte(self, block: memoryview) -> float:
        return sum(runner.cost_of_a_byte(block) for runner in self.runners)


def scan_each(
    blocks: Blocks, layout: Layout, conventions: Conventions, jobs: Sequence[Job], families: Sequence[Family]
) -> list[Tally]:
    ledgers = [Ledger() for _ in jobs]
    kept: list[list[list[Kept]]] = []  # by process, and then by job
    with closing(blocks.outcomes(partial(RunnerOfSeveral, layout, conventions, jobs, families), kept)) as outcomes:
        for outcome in outcomes:
            _enter(ledgers, outcome if isinstance(outcome, list) else [outcome] * len(jobs))
    return [
        Tally(ledger.audit, [share for by_job in kept for share in by_job[place]])
        for place, ledger in enumerate(ledgers)
    ]


def _enter(ledgers: list[Ledger], outcomes: Sequence[Outcome[BlockResult[Any]]]) -> None:
    """Give each ledger its outcome, and raise the first error if any job has one.

    Another job's supposed footer then counts as an error too, as it would if the block had gone on to its next row.
    """
    errors = []
    has_failed = False
    for ledger, outcome in zip(ledgers, outcomes):
        try:
            ledger.enter(outcome)
        except RegressError as error:
            errors.append(error)
            has_failed = True
        else:
            if ledger.audit.footer:
                errors.append(ledger.audit.footer)
    if has_failed:
        raise first_error(errors)
