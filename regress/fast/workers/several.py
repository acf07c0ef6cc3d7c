"""One process's work on a block for several jobs, of which each family reads it only once."""

from collections.abc import Iterator
from typing import Any

from regress.core.audit import Audit
from regress.core.batch import Kept, Rows
from regress.core.errors import RegressError
from regress.core.jobs import Family
from regress.fast.blocks.family import FamilyReader
from regress.fast.blocks.reader import BlockReader
from regress.fast.workers.runner import NumpyRunner
from regress.reader.scan import BlockResult, BlockRunner
from regress.reader.several import Results, RunnerOfSeveral


class NumpyRunnerOfSeveral:
    """Gives the same results as the plain runner, but for how the rows are shared among what is kept."""

    def __init__(self, plain: RunnerOfSeveral) -> None:
        self._plain = plain
        families = (_FamilyRunner.of(family, plain) for family in plain.families)
        self._families = [family for family in families if family]
        members = {place for family in self._families for place in family.places}
        self._loners = {
            place: NumpyRunner(runner) for place, runner in enumerate(plain.runners) if place not in members
        }

    def run(self, block: memoryview) -> Results | RegressError:
        results: dict[int, BlockResult[Any] | RegressError] = {}
        try:
            for family in self._families:
                results.update(family.run(block))
        except RegressError as error:
            # The rows were not taken in order, so the row readers must say which error is the first.
            plain = self._plain.run(block)
            return plain if any(isinstance(result, RegressError) for result in plain) else error
        for place, runner in self._loners.items():
            results[place] = runner.run(block)
        return [results[place] for place in range(len(results))]

    def finish(self) -> list[list[Kept]]:
        kept = self._plain.finish()
        for family in self._families:
            for place, part in family.finish():
                kept[place].append(part)
        return kept


class _FamilyRunner:
    """Its members have readers and tasks of their own, as they number their levels together from the start."""

    def __init__(self, family: Family, joint: BlockRunner[Any], members: list[BlockRunner[Any]]) -> None:
        self.places = list(family.members)
        self._family = family
        self._joint_task = joint.task
        self._tasks = {place: member.task for place, member in zip(self.places, members)}
        self._reader = FamilyReader(joint.reader, [member.reader for member in members])

    @staticmethod
    def of(family: Family, plain: RunnerOfSeveral) -> "_FamilyRunner | None":
        """Return None unless the block reader suits the family."""
        joint = plain.runner_for(family.joint)
        if not BlockReader.suits(joint.reader):
            return None
        return _FamilyRunner(family, joint, [plain.runner_for(plain.jobs[place]) for place in family.members])

    def run(self, block: memoryview) -> Iterator[tuple[int, BlockResult[None]]]:
        """Yield each member's place among the jobs, and its result."""
        joint_audit = Audit()
        batch, rest = self._reader.read_jointly(block, joint_audit)
        if batch:
            self._joint_task.take(Rows(iter([batch]), joint_audit))
        has_rest = rest.is_left.any()
        for member, (place, task) in enumerate(self._tasks.items()):
            audit = self._reader.audit_for(member, joint_audit)
            if has_rest:
                task.take(Rows(self._reader.read_rest(member, rest, audit), audit))
            yield place, BlockResult(audit, None)

    def finish(self) -> Iterator[tuple[int, Kept]]:
        """Yield each member's place with its part of what the joint task has kept, and with what its own has."""
        kept = self._joint_task.finish()
        for place, part_of in self._family.members.items():
            yield place, part_of(kept)
            yield place, self._tasks[place].finish()
