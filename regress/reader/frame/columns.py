"""One column of a table in memory. Nothing is read from it until something asks, so an unused one costs nothing."""

from collections.abc import Iterable, Iterator, Mapping, Set
from functools import cached_property
from itertools import chain, islice
from typing import Any, TypeAlias

from regress.core import cells, schema
from regress.core.errors import RegressError
from regress.reader.frame.arrays import Array, dtype_kind, lists, slices
from regress.reader.frame.values import FALSE, TRUE, ExactCell, cell
from regress.reader.layout.find import column_kind
from regress.reader.layout.grid import Kinds

Native: TypeAlias = Any  # whatever a program or its libraries hold; none of those is imported here

OTHER = "neither numbers nor text"  # the kind of a column of lists, records, bytes or complex numbers
SAMPLE = 200  # so many values show a column's kind, where its type does not


class Column:
    """A list or a NumPy array. Subclasses stand for iterators, and for the series of libraries."""

    has_order = False  # whether it is a category whose levels have an order of their own

    def __init__(self, source: Native, name: str) -> None:
        self.name = name
        self._source = source

    @cached_property
    def values(self) -> Array:
        """All the values or, if they come from an iterator, the first of its `pieces`."""
        return self._source

    def pieces(self) -> Iterator[Array]:
        """All the values, some rows at a time."""
        return slices(self.values)

    def has_rows(self) -> bool:
        return len(self.values) > 0

    def index(self) -> Native:
        """The labels that pandas gives its rows, or None."""
        return None

    def levels(self) -> tuple[str, ...]:
        """The cells of its levels in order, if it `has_order`."""
        return ()

    def may_label_totals(self) -> bool:
        """False if it is quick to see that no value is the label of a total."""
        return dtype_kind(self.values) in "OUT"

    def kind(self, markers: cells.Markers) -> str:
        """One of the kinds in `schema`, or OTHER."""
        values = self.values
        letter = dtype_kind(values)
        if letter == "b":
            return schema.LOGICAL
        if letter == "M":
            return schema.DATES
        if letter == "c":
            return OTHER
        if letter in "iuf":
            has_value = bool(cell(values[0])) if len(values) else False
            return schema.NUMBERS if has_value or (values == values).any() else schema.EMPTY
        return kind_of_sample(self.sample, markers)

    def has_percentages(self) -> bool:
        """Whether any of its opening values is a number written as 12% is."""
        texts = {value for value in self.sample if isinstance(value, str)}
        return any(cells.spelling(text.strip(), ".") for text in texts if "%" in text or "％" in text)

    @cached_property
    def sample(self) -> list[object]:
        """The first values that are not missing. There are none if NumPy's type says all that they could."""
        if dtype_kind(self.values) in "biufM":
            return []
        first = list(self.values[:SAMPLE])
        if first and _are_plain_numbers(first) and first[0] == first[0]:  # This usual case needs no cells.
            return first
        return list(islice(filter(cell, self.values), SAMPLE))


class Stream(Column):
    """An iterable that may give its values only once. They are kept only if they are to be read `twice`."""

    def __init__(self, source: Iterable[object], name: str, *, twice: bool) -> None:
        super().__init__(source, name)
        self._twice = twice

    @cached_property
    def _unread(self) -> Iterator[list[object]]:
        return lists(self._source)

    @cached_property
    def values(self) -> Array:
        return list(self._source) if self._twice else next(self._unread, [])

    def pieces(self) -> Iterator[Array]:
        return slices(self.values) if self._twice else chain(slices(self.values), self._unread)


class Unusable(Column):
    """Something that is no column. That is an error only once its values are needed."""

    def __init__(self, name: str, fault: str) -> None:
        super().__init__(None, name)
        self._fault = fault

    @cached_property
    def values(self) -> Array:
        raise RegressError(f"{self.name} {self._fault}")

    def has_rows(self) -> bool:
        return True

    def may_label_totals(self) -> bool:
        return False


def is_sequence(values: object) -> bool:
    """Whether iterating gives values in order. A string would give letters, a dict its keys, and a set no order."""
    is_misleading = isinstance(values, str | bytes | Mapping | Set) or getattr(values, "ndim", 1) == 0
    return isinstance(values, Iterable) and not is_misleading


def _are_plain_numbers(values: list[object]) -> bool:
    return set(map(type, values)) <= {int, float}


def kind_of_sample(sample: list[object], markers: cells.Markers) -> str:
    """The kind of a column of objects, from its first values that are not missing."""
    if not sample:
        return schema.EMPTY
    if _are_plain_numbers(sample):
        return schema.NUMBERS
    if any(_is_other(value) for value in sample if not isinstance(value, str)):
        return OTHER
    texts = [cell(value) for value in sample]
    if all(text is TRUE or text is FALSE for text in texts):
        return schema.LOGICAL
    texts = ["1" if isinstance(text, ExactCell) else text for text in texts]
    return column_kind(Kinds(markers).of(texts), texts)


def _is_other(value: object) -> bool:
    """A tuple and NumPy's bytes are not counted, as each may well be the label of a category."""
    return type(value) is bytes or isinstance(value, list | dict | set | complex) or getattr(value, "ndim", 0) > 0
