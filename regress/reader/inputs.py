"""The first stage: paths, open files or a table in memory, opened as one table."""

import os
from collections.abc import Sequence
from typing import IO, cast

from regress.core.batch import Data
from regress.core.errors import UsageError
from regress.reader.layout import Hints
from regress.reader.source import Source
from regress.reader.table import Table


def open_table(
    inputs: Sequence[object], hints: Hints, cores: int = 1, *, twice: bool = False, live: bool = False
) -> Data:
    """One that is to be read `twice` keeps what a pipe gives. A `live` one gives its rows as they come."""
    if is_text(inputs[0]):
        return Table([source_of(each, twice=twice, live=live) for each in inputs], hints, cores)
    from regress.reader.frame import Frame

    if isinstance(inputs[0], Frame):
        return inputs[0]
    is_for_text = hints._replace(missing=(), not_missing=()) != Hints()
    if is_for_text and not hints.like:  # a table to predict from gets the fitted one's hints, which may be text
        raise UsageError("delimiter, header, decimal and lines are for text, and this table is not text")
    return Frame.of(inputs[0], hints, twice=twice)


def inputs_of(data: object) -> Sequence[object]:
    """What a Python program gives as its data. A list of paths is several files of one table."""
    if isinstance(data, list | tuple) and data and all(isinstance(each, os.PathLike) for each in data):
        return data
    return [data]


def is_text(data: object) -> bool:
    """Whether this is a path or an open file."""
    return isinstance(data, str | os.PathLike) or callable(getattr(data, "read", None))


def source_of(text: object, *, twice: bool = False, live: bool = False) -> Source:
    where = os.fspath(text) if isinstance(text, str | os.PathLike) else cast(IO[bytes], text)
    return Source(where, twice=twice, live=live)
