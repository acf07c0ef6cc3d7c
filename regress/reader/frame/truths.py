"""A column of bools has the cells TRUE and FALSE, but a test may spell them in any case: flag == 'True'."""

from typing import Any

from regress.core.batch import Batch, Indexes, Labels, Test
from regress.core.errors import UsageError, listed, quoted
from regress.core.schema import LOGICAL, Schema
from regress.reader.frame.values import FALSE, TRUE


def in_any_case(test: Test, schema: Schema) -> Test:
    """The same test, which is shown each bool in the spelling that it compares it with."""
    logical = [column for column in test.labels if schema.kinds[column] == LOGICAL]
    if not logical:
        return test
    return _Respelling(test, {column: _spellings(test.texts[column], schema.name(column)) for column in logical})


def _spellings(texts: set[str], name: str) -> dict[str, str]:
    """The test's own spelling of each cell that it mentions."""
    spellings = {text.upper(): text for text in texts}
    if not spellings.keys() <= {TRUE, FALSE} or len(spellings) < len(texts):
        given = listed([quoted(text) for text in sorted(texts)])
        raise UsageError(f"{name} is true or false, so compare it with 'True' or 'False', and not with {given}")
    return spellings


class _Respelling:
    def __init__(self, test: Test, spellings: dict[int, dict[str, str]]) -> None:
        self.inputs = test.inputs
        self.labels = test.labels
        self.texts = test.texts | {column: set(by_cell) for column, by_cell in spellings.items()}
        self._test = test
        self._spellings = spellings

    def passing(self, batch: Batch[Any]) -> Indexes:
        labels = dict(batch.labels)
        for column, by_cell in self._spellings.items():
            codes, levels = labels[column]
            labels[column] = Labels(codes, [by_cell.get(level, level) for level in levels])
        return self._test.passing(batch._replace(labels=labels))
