"""The tables and series of pandas, polars and Arrow, seen through narwhals. Only they cause this to be loaded.

narwhals has no view of a category's codes, nor of columns that share a name, so those come from each library itself.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
from narwhals import dependencies as native

from regress.core import cells, schema
from regress.core.errors import RegressError
from regress.reader.frame.arrays import Array, Coded, Zoned
from regress.reader.frame.columns import OTHER, SAMPLE, Column, Native, kind_of_sample
from regress.reader.frame.labels import TOTAL_HINT, may_hold_total
from regress.reader.frame.tables import Table
from regress.reader.frame.values import cell

AnySeries: TypeAlias = nw.Series[Any]

_STRINGS_TO_CODE = 1000  # fewer are read sooner as a list


def library_table(data: Native) -> Table | None:
    """None if this is no table."""
    if isinstance(data, nw.DataFrame | nw.LazyFrame):
        data = data.to_native()
    if native.is_polars_lazyframe(data):
        raise RegressError("a lazy frame has no rows yet; call collect() first")
    if native.is_pandas_like_dataframe(data):
        return _pandas_table(data)
    if native.is_polars_dataframe(data):
        frame, names = nw.from_native(data, eager_only=True), data.columns
        return _table(names, data.dtypes, lambda place: frame.get_column(names[place]))
    arrow = native.get_pyarrow()
    if arrow and isinstance(data, arrow.RecordBatchReader):
        data = data.read_all()
    if arrow and isinstance(data, arrow.Table | arrow.RecordBatch):
        return _table(data.schema.names, data.schema.types, data.column)
    return None


def library_column(values: Native, name: str) -> Column | None:
    """None if this is neither a series nor one of the arrays that stand behind series."""
    if isinstance(values, nw.Series):
        values = values.to_native()
    pandas, arrow = native.get_pandas(), native.get_pyarrow()
    if arrow and isinstance(values, arrow.Array | arrow.ChunkedArray):
        return Series(lambda: values, values.type, name)
    if pandas and isinstance(values, pandas.MultiIndex):
        values = values.to_flat_index()
    if pandas and isinstance(values, pandas.Index | pandas.api.extensions.ExtensionArray):
        return _Unindexed(partial(pandas.Series, values, copy=False), values.dtype, name)
    if native.is_pandas_like_series(values) or native.is_polars_series(values):
        return Series(lambda: values, values.dtype, name)
    return None


def _table(
    names: Sequence[object], dtypes: Iterable[Native], series_at: Callable[[int], Native], index: Column | None = None
) -> Table:
    columns: list[Column] = [
        _Unindexed(partial(series_at, place), dtype, str(name))
        for place, (name, dtype) in enumerate(zip(names, dtypes))
    ]
    return Table(columns, names, index)


def _pandas_table(frame: Native) -> Table:
    index = library_column(frame.index.get_level_values(0), "the index")
    names = frame.columns.to_list()

    def series_at(place: int) -> Native:
        """By its name where that can mean nothing else, as that is the quicker way."""
        name = names[place]
        return frame[name] if isinstance(name, str) and frame.columns.is_unique else frame.iloc[:, place]

    return _table(names, frame.dtypes, series_at, index)


class Series(Column):
    """A column that one of the libraries holds. It is fetched from its table when it is first needed."""

    def __init__(self, fetch: Callable[[], Native], dtype: Native, name: str) -> None:
        super().__init__(fetch, name)
        self._dtype = dtype
        self.has_order = _has_order(dtype)

    @cached_property
    def _native(self) -> Native:
        return self._source()

    @cached_property
    def _series(self) -> AnySeries:
        return _wrapped(self._native)

    @property
    def _is_numpy(self) -> bool:
        """Whether pandas holds it as a NumPy array. narwhals would take mixed objects for strings, by the first few."""
        return isinstance(self._dtype, np.dtype) or getattr(self._dtype, "storage", None) == "python"

    @cached_property
    def values(self) -> Array:
        if self._is_numpy:
            return self._native.to_numpy()
        if _is_other(self._series.dtype):
            raise RegressError(f"{self.name} holds {self._series.dtype}, which is {OTHER}")
        return _array(self._series)

    def has_rows(self) -> bool:
        return len(self._native) > 0

    def index(self) -> Native:
        return self._native.index if native.is_pandas_like_series(self._native) else None

    def levels(self) -> tuple[str, ...]:
        levels = self.values.levels
        texts = (cell(levels[place]) for place in range(len(levels)))
        return tuple(dict.fromkeys(filter(None, texts)))

    def may_label_totals(self) -> bool:
        if self._is_numpy:
            return bool(self._dtype.kind == "O")
        if self._series.dtype == nw.String:
            is_possible = any(map(may_hold_total, _characters(self._series)))
            return is_possible and bool(self._series.str.contains(f"(?i){TOTAL_HINT}").any())
        return self._series.dtype in (nw.Categorical, nw.Enum, nw.Object)

    def kind(self, markers: cells.Markers) -> str:
        """From its type wherever that settles it, with no look at the values."""
        if self._is_numpy:
            return super().kind(markers)
        dtype = self._series.dtype
        if _is_other(dtype):
            return OTHER
        if dtype.is_float():
            return super().kind(markers)
        if dtype in (nw.Categorical, nw.Enum):
            return schema.TEXT
        if dtype in (nw.Date, nw.Datetime):
            return schema.DATES
        if dtype == nw.String:
            return kind_of_sample(self.sample, markers)
        if dtype.is_numeric():
            return schema.NUMBERS if self._series.null_count() < len(self._series) else schema.EMPTY
        return super().kind(markers)

    @cached_property
    def sample(self) -> list[object]:
        if self._is_numpy or self._series.dtype in (nw.Object, nw.Unknown, nw.Time, nw.Duration):
            return super().sample
        if self._series.dtype != nw.String:
            return []
        if len(self._series) < _STRINGS_TO_CODE:
            return super().sample
        first = self._series.head(SAMPLE)
        if first.null_count():
            first = self._series.drop_nulls().head(SAMPLE)
        return [text for text in first.to_list() if text.strip()]


class _Unindexed(Series):
    """One that needs no index to pair it with the others, as it is a table's own column or a bare array."""

    def index(self) -> None:
        return None


def _has_order(dtype: Native) -> bool:
    """polars' plain Categorical and Arrow's unordered dictionary have none: their levels come as the rows do."""
    if isinstance(dtype, np.dtype):
        return False
    pandas, polars = native.get_pandas(), native.get_polars()
    if (pandas and isinstance(dtype, pandas.CategoricalDtype)) or (polars and isinstance(dtype, polars.Enum)):
        return True
    arrow_type = getattr(dtype, "pyarrow_dtype", dtype)
    return bool(getattr(arrow_type, "ordered", False))


def _is_other(dtype: nw.dtypes.DType) -> bool:
    return dtype.is_nested() or dtype == nw.Binary


def _wrapped(series: Native) -> AnySeries:
    """Whatever Arrow holds is seen as Arrow's, even inside pandas."""
    if isinstance(series, nw.Series):
        return series
    arrow = native.get_pyarrow()
    if arrow and str(getattr(getattr(series, "dtype", None), "storage", "")).startswith("pyarrow"):
        series = arrow.array(series.array)
    if arrow and isinstance(series, arrow.Array):
        series = arrow.chunked_array([series])
    if arrow and isinstance(series, arrow.ChunkedArray) and series.type == arrow.string_view():
        series = series.cast(arrow.large_string())  # Few of Arrow's functions take views.
    return nw.from_native(series, series_only=True)  # type: ignore[no-any-return]


def _characters(strings: AnySeries) -> Iterator[str]:
    """Long texts, in one of which each of the strings lies. Of any bytes, only those of ASCII are read rightly."""
    held = strings.to_native()
    if strings.implementation.is_polars():
        yield held.str.join("").item()
        return
    for chunk in filter(len, held.chunks):
        _, offsets, characters = chunk.buffers()  # as Arrow's format lays out an array of strings
        starts = np.frombuffer(offsets, np.int32 if chunk.type == "string" else np.int64, chunk.offset + len(chunk) + 1)
        yield str(characters[starts[chunk.offset] : starts[-1]], "latin-1") if characters else ""


def _array(series: AnySeries) -> Array:
    """The values, with none of them changed. The libraries' own `to_numpy` rounds integers that have gaps."""
    dtype = series.dtype
    if dtype in (nw.Categorical, nw.Enum) or (dtype == nw.String and len(series) >= _STRINGS_TO_CODE):
        return _coded(series)
    if isinstance(dtype, nw.Datetime) and dtype.time_zone:
        return _zoned(series)
    if dtype.is_float() or dtype in (nw.Date, nw.Datetime):
        return series.to_numpy()
    if dtype == nw.Boolean or (dtype.is_integer() and dtype not in (nw.Int128, nw.UInt128)):
        if not series.null_count():
            return series.to_numpy()
        filled = series.fill_null(False if dtype == nw.Boolean else 0)
        return np.ma.masked_array(filled.to_numpy(), series.is_null().to_numpy())
    return series.to_list()


def _zoned(series: AnySeries) -> Zoned:
    """Offsets are in whole minutes, as a cell can show no finer ones."""
    utc = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None).to_numpy()
    local = series.dt.replace_time_zone(None).to_numpy()
    return Zoned(utc, (local - utc).astype("m8[m]"))


def _coded(series: AnySeries) -> Coded:
    """Strings or categories as codes, in their own order of levels if they have one."""
    held = series.to_native()
    if series.implementation.is_pyarrow():
        encoded = held.dictionary_encode().combine_chunks()
        codes = encoded.indices.cast("int64").fill_null(-1).to_numpy()
        return Coded(codes, _levels(encoded.dictionary))
    if series.implementation.is_polars():
        polars = native.get_polars()
        if series.dtype != nw.Enum:
            held = held.cast(polars.Enum(held.drop_nulls().unique().cast(polars.String)))
        codes = held.to_physical().cast(polars.Int64).fill_null(-1).to_numpy()
        return Coded(codes, held.dtype.categories.to_list())
    return Coded(held.cat.codes.to_numpy(), _levels(held.cat.categories.to_series()))


def _levels(levels: Native) -> Array:
    if isinstance(getattr(levels, "dtype", None), np.dtype):
        return levels.to_numpy()
    series = _wrapped(levels)
    return series.to_list() if series.dtype == nw.String else _array(series)
