"""Whatever a Python program gives as a table, as columns that can be read some rows at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from itertools import chain, zip_longest

from regress.core.errors import RegressError, counted, quoted
from regress.reader.frame.arrays import Array, is_numpy, lists, slices, unmasked
from regress.reader.frame.columns import Column, Native, Stream, Unusable, is_sequence

Chunk = dict[Column, Array]  # some rows of some columns

_LIBRARIES = frozenset(["pandas", "polars", "pyarrow", "modin", "narwhals"])


class Table:
    """Columns side by side. `names` is empty if they have none, and `index` has the labels that pandas gives rows."""

    def __init__(self, columns: list[Column], names: Iterable[object] = (), index: Column | None = None) -> None:
        self.columns = columns
        self.names = tuple(str(name).strip() for name in names)
        self.index = index

    def has_rows(self) -> bool:
        return any(column.has_rows() for column in self.columns)

    def chunks(self, wanted: Sequence[Column]) -> Iterator[Chunk]:
        """All the rows of these columns. No other column is looked at."""
        _refuse_unaligned(wanted)
        for pieces in zip_longest(*(column.pieces() for column in wanted), fillvalue=()):
            for column, piece in zip(wanted, pieces):
                if len(piece) != len(pieces[0]):
                    comparison = "more" if len(pieces[0]) > len(piece) else "fewer"
                    raise RegressError(f"{wanted[0].name} has {comparison} values than {column.name}")
            yield dict(zip(wanted, pieces))


class _Rows(Table):
    """Rows from an iterable. Its `columns` hold only the opening rows, and the rest are kept only if read `twice`."""

    def __init__(self, rows: Iterable[object], *, twice: bool) -> None:
        blocks = _transposed(rows)
        self._first = next(blocks, [])
        self._rest = list(blocks) if twice else blocks
        super().__init__([Column(values, f"c{number}") for number, values in enumerate(self._first, 1)])

    def chunks(self, wanted: Sequence[Column]) -> Iterator[Chunk]:
        for block in chain([self._first], self._rest):
            every_column = dict(zip(self.columns, block))
            yield {column: every_column[column] for column in wanted}


def table_of(data: Native, *, twice: bool = False) -> Table:
    """From a dict of columns, a library's table, a NumPy array of records or of two dimensions, or rows."""
    if isinstance(data, Table):
        return data
    if isinstance(data, Mapping):
        return Table([_column(values, str(name).strip(), twice) for name, values in data.items()], data)
    if is_of_a_library(data):
        from regress.reader.frame.series import library_table

        if table := library_table(data):
            return table
    if is_numpy(data) and data.dtype.names:
        return Table([_column(data[name], name, twice) for name in data.dtype.names], data.dtype.names)
    if is_numpy(data) and data.ndim == 2:
        array = data.A if hasattr(data, "A") else data  # The columns of a NumPy matrix would be matrices.
        return Table([_column(values, f"c{number}", twice) for number, values in enumerate(array.T, 1)])
    if isinstance(data, bytes | Set) or not isinstance(data, Iterable):
        raise RegressError(f"the data is a {type(data).__name__}, not a path, a file, a frame, columns or rows")
    return _Rows(data, twice=twice)


def with_response(predictors: Native, response: Native) -> Table:
    """A table of the predictors, which may be one flat sequence, with the response as its last column."""
    if hasattr(predictors, "iloc") and hasattr(response, "iloc") and not predictors.index.equals(response.index):
        raise _unaligned("the predictors", "the response")
    is_flat = len(getattr(predictors, "shape", ())) == 1 and not getattr(predictors.dtype, "names", None)
    if is_flat or (isinstance(predictors, list | tuple | range) and not any(map(is_sequence, predictors[:1]))):
        name = _name_of(predictors)
        table = Table([_column(predictors, name or "c1", twice=True)], [name] if name else [])
    else:
        table = table_of(predictors, twice=True)
    if isinstance(table, _Rows):
        blocks = list(table.chunks(table.columns))
        table = Table(
            [Column([value for block in blocks for value in block[each]], each.name) for each in table.columns]
        )
    name = _name_of(response) or "y"
    while name in table.names:
        name += "_"
    columns = [*table.columns, _column(response, name, twice=True)]
    return Table(columns, [*table.names, name] if table.names else [], table.index)


def _name_of(series: object) -> str:
    name = getattr(series, "name", None)
    return name.strip() if isinstance(name, str) and "}" not in name else ""


def is_of_a_library(data: object) -> bool:
    """Whether its class comes from pandas, polars or their like. Asking loads none of them, nor narwhals."""
    return any(kind.__module__.partition(".")[0] in _LIBRARIES for kind in type(data).__mro__)


def _column(values: Native, name: str, twice: bool) -> Column:
    """From one value of a dict, or one column of an array. A table of one column will do."""
    if isinstance(values, list):
        return Column(values, name)
    if is_of_a_library(values):
        from regress.reader.frame.series import library_column

        if series := library_column(values, name):
            return series
    shape: tuple[int, ...] = getattr(values, "shape", ())
    if len(shape) == 2 and shape[1] == 1:
        only = table_of(values, twice=twice).columns[0]
        only.name = name
        return only
    if len(shape) > 1:
        return Unusable(name, f"has the shape {shape}, where one column is needed")
    if not is_sequence(values):
        return Unusable(name, f"is a {type(values).__name__}, where a sequence of values is needed")
    if is_numpy(values):
        return Column(unmasked(values), name)
    if hasattr(values, "to_numpy"):  # as xarray's have, whose items are arrays again
        return Column(values.to_numpy(), name)
    return Stream(values, name, twice=twice)


def _refuse_unaligned(columns: Sequence[Column]) -> None:
    indexed = [column for column in columns if column.index() is not None]
    for column in indexed[1:]:
        if not column.index().equals(indexed[0].index()):
            raise _unaligned(indexed[0].name, column.name)


def _unaligned(one: str, other: str) -> RegressError:
    """pandas would pair such values by their labels, and we by their positions."""
    remedies = "put them in one frame to pair them by index, or call to_numpy() to pair them by position"
    return RegressError(f"{one} and {other} have different indexes; {remedies}")


def _transposed(rows: Iterable[object]) -> Iterator[list[Array]]:
    """Some rows at a time, as a list for each column."""
    width = None
    rows_before = 0
    for block in _blocks(rows):
        if width is None:
            width = len(block[0])
        if set(map(len, block)) != {width}:
            number, row = next((number, row) for number, row in enumerate(block, rows_before + 1) if len(row) != width)
            raise RegressError(f"row {number} has {counted(len(row), 'value')}, but the first has {width}")
        rows_before += len(block)
        values = list(chain.from_iterable(block))
        yield [values[column::width] for column in range(width)]


def _blocks(rows: Iterable[object]) -> Iterator[Sequence[Sequence[object]]]:
    """Some rows at a time. Plain ones that are all in memory already need no copy."""
    if type(rows) is list and set(map(type, rows)) <= {tuple, list}:
        return slices(rows)
    return lists(map(_copied, rows))


def _copied(row: Native) -> tuple[object, ...]:
    """A copy, as the caller may use the same list again for the next row."""
    if type(row) not in (tuple, list) and not is_sequence(row):
        raise RegressError(f"a row is a sequence of values, and {quoted(str(row))} is not")
    return tuple(row)
