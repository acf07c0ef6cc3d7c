"""The tests of `--where`."""

from collections.abc import Sequence

from regress.core.batch import AnyVector, Batch, Indexes
from regress.core.schema import Schema
from regress.terms.expression import Evaluator, compared_texts, connected
from regress.terms.parse import parse_test


class Where:
    """A row must pass all these tests, and is tried on each only if it has passed those before."""

    def __init__(self, texts: Sequence[str], schema: Schema) -> None:
        self._node = connected("and", [parse_test(text, schema) for text in texts])
        self.inputs = self._node.inputs
        self.labels = self._node.labels
        self.texts = compared_texts([self._node])

    def passing(self, batch: Batch[AnyVector]) -> Indexes:
        passes = Evaluator(batch).checked(self._node, "the test of --where").signs()
        if batch.in_numpy:
            return (passes > 0).nonzero()[0]
        return [row for row, passed in enumerate(passes) if passed]
