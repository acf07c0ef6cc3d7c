"""What one process does with a block: read it, with NumPy if that is loaded, and use its rows."""

from collections.abc import Iterator
from itertools import chain
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from regress.core.audit import Audit
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.reader.layout import Layout
from regress.reader.records import lines_of
from regress.reader.rows import Batch, RowReader, Selection

if TYPE_CHECKING:
    from regress.core.limbs import Limbs
    from regress.reader.blocks.reader import BlockReader

T = TypeVar("T")
Outcome = tuple[Audit, T] | RegressError | None


class Job(Generic[T]):
    def __init__(self, layout: Layout, wanted: Selection) -> None:
        self.rows = RowReader(layout, wanted)
        self._blocks: BlockReader | None = None

    def take(self, data: memoryview, batches: Iterator[Batch[Column]], audit: Audit) -> T:
        """Use the rows of one block. The audit is complete once the batches have run out."""
        raise NotImplementedError

    def take_limbs(self, batch: "Batch[Limbs]") -> Iterator[Batch[Column]]:
        """Use what the block reader has read, or pass it on to `take`."""
        yield Batch(list(batch.lines), list(batch.groups), [vector.column() for vector in batch.vectors])

    def finish(self) -> Any:
        """Whatever has been kept back over all the blocks."""

    def cost(self, data: memoryview) -> float:
        """The work in this block without NumPy, in cells read."""
        sample = bytes(data[: 1 << 16])
        return max(sample.count(b"\n"), sample.count(b"\r"), 1) * len(data) / len(sample) * self.cost_of_a_row()

    def cost_of_a_row(self) -> float:
        return 2 + len(self.rows.wanted.inputs) + self.rows.layout.width / 20

    def load_numpy(self) -> None:
        from regress.reader.blocks.reader import BlockReader

        if not self._blocks and BlockReader.suits(self.rows):
            self._blocks = BlockReader(self.rows)

    def run(self, data: memoryview) -> Outcome[T]:
        if self._blocks:
            try:
                audit = Audit()
                plain, others = self._blocks.read(data, audit)
                return audit, self.take(data, chain(self.take_limbs(plain) if plain else [], others), audit)
            except RegressError as error:
                # The rows were not taken in order, so the row reader must say which error is the first.
                first = self._run_rows(data)
                return first if isinstance(first, RegressError) else error
        return self._run_rows(data)

    def _run_rows(self, data: memoryview) -> Outcome[T]:
        audit, lines = Audit(), lines_of(bytes(data))
        audit.lines = len(lines)
        try:
            return audit, self.take(data, self.rows.read(enumerate(lines, 1), audit), audit)
        except RegressError as error:
            return error
