"""A bounded, repeatable sample of the rows, to draw."""

import random
import zlib
from collections.abc import Iterator
from fractions import Fraction

from regress.core.audit import Audit, Key
from regress.core.column import Column
from regress.reader.job import Job
from regress.reader.rows import Batch, Selection
from regress.terms.model import Model

POINTS = 4000

Sample = list[tuple[Key, list[Fraction]]]  # each row's group, and its value for each of the model's inputs


class Sampling(Job[Sample]):
    def __init__(self, model: Model, rows: int) -> None:
        super().__init__(model.layout, Selection(model.inputs, model.keys))
        self._share = POINTS / rows

    def take(self, data: memoryview, batches: Iterator[Batch[Column]], audit: Audit) -> Sample:
        # Seeded by the block's own bytes, so it does not matter which process has it.
        chance, sample = random.Random(zlib.crc32(data)), []
        for batch in batches:
            count = min(len(batch.lines), int(len(batch.lines) * self._share + chance.random()))
            for row in sorted(chance.sample(range(len(batch.lines)), count)):
                values = [Fraction(vector.values[row], vector.scale) for vector in batch.vectors]
                sample.append((self.rows.keys[batch.groups[row]], values))
        return sample
