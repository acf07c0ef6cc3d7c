"""`fit`, whose keywords are the command's options."""

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any, overload

from regress import pipeline, rowwise
from regress.api.fits import Fit
from regress.api.values import by_name, collect, double, warn
from regress.core.column import Column
from regress.core.errors import NoData, UsageError
from regress.core.text import decode
from regress.options import OPTIONS, Options
from regress.reader.frame import Frame
from regress.reader.frame.values import FALSE, TRUE, cell
from regress.result import Result
from regress.statistics.prediction import plain
from regress.writer.report import report


@overload
def fit(
    data: Any, formula: str | None = None, *, group_by: str | int | Iterable[str | int], **options: Any
) -> dict[Any, Fit]: ...
@overload
def fit(data: Any, formula: str | None = None, *, sums: bool, **options: Any) -> str: ...
@overload
def fit(data: Any, formula: str | None = None, **options: Any) -> Fit: ...
def fit(data: Any, formula: str | None = None, **options: Any) -> Any:
    """Fit a table: a path, an open file, a pandas or polars frame, a dict of columns, a 2-D array or rows.

    The keywords are the command's long options, with `_` for `-`: `y="mpg", x=["wt", "hp"], robust=True`. An option
    that repeats takes a list. `intercept=False` and `header=False` stand for `no_intercept` and `no_header`.

    Returns a `Fit`, or with `group_by` a dict of them. With `at`, `solve`, `predict`, `residuals`, `influence` or
    `window`, it returns a dict of the columns that the command would add; with `sums` or `columns`, their text.
    """
    chosen, inputs = _options(formula, options), data if _are_paths(data) else [data]
    if chosen.plot:
        from regress.writer import picture

        picture.check(chosen.plot, [*inputs, chosen.predict])
    if chosen.columns and not pipeline.is_text(inputs[0]):
        raise UsageError("columns says how text was read, and this table is not text")
    try:
        result = pipeline.run(list(inputs), chosen)
    except NoData:
        if chosen.sums:
            return ""
        raise
    found = _found(result)
    if chosen.plot:
        picture.save(picture.render(result, chosen.plot), chosen.plot)
    warn(result)
    result.data = result.rows = None  # a fit must not keep the table alive
    return found


def _are_paths(data: Any) -> bool:
    return isinstance(data, list | tuple) and bool(data) and all(isinstance(each, os.PathLike) for each in data)


def _options(formula: str | None, given: dict[str, Any]) -> Options:
    given = dict(given)
    for name in ("intercept", "header"):
        if given.get(name) is not None and not given[name]:
            given[f"no_{name}"] = True
    given.pop("intercept", None)
    if unknown := given.keys() - OPTIONS.keys():
        raise TypeError(f"fit() got an unexpected keyword argument {min(unknown)!r}")
    if formula is not None and not isinstance(formula, str):
        raise UsageError("the second argument is a formula, such as 'y ~ x'; for two sequences, use Linear")
    for name, value in given.items():
        if value is not None and OPTIONS[name].convert and name not in ("predict", "plot"):
            is_list = isinstance(value, Iterable) and not isinstance(value, str | Mapping)
            given[name] = (
                [_typed(name, each) for each in (value if is_list else [value])]
                if OPTIONS[name].repeats
                else _typed(name, value)
            )
    return Options(formula, given, keeps_all=True)


def _typed(name: str, value: Any) -> str:
    """As it would be on the command line."""
    if isinstance(value, str):
        return value
    if name == "at" and isinstance(value, Iterable):
        pairs = (
            ((f"{key}=", each) for key, each in value.items())
            if isinstance(value, Mapping)
            else (("", each) for each in value)
        )
        return ",".join(key + (f'"{each}"' if isinstance(each, str) else cell(each)) for key, each in pairs)
    if name == "lines" and isinstance(value, tuple):
        return ":".join(map(cell, value))
    if isinstance(value, Iterable):
        raise UsageError(f"{name} takes text or a number; put the values in the table, and give their column's name")
    return cell(value)


def _found(result: Result) -> Any:
    options, model = result.options, getattr(result, "model", None)
    if options.sums or options.columns or not model:
        return "".join(each if isinstance(each, str) else decode(each) for each in report(result))
    if result.rows:
        return collect(result, result.rows)
    result.fits.kept()  # A picture goes through the groups again, and must not count their failures twice.
    if options.at or options.solve:
        names = [*map(model.schema.name, model.keys), *rowwise.answer_names(result)]
        columns: list[list[Any]] = [[] for _ in names]
        for key, given, found in rowwise.answers(result):
            more = [
                each.floats() if isinstance(each, Column) else [*map(double, plain(each))] for each in (*given, *found)
            ]
            for column, values in zip(columns, [*([each] * len(more[-1]) for each in key), *more]):
                column += values
        return by_name(names, columns, result)
    fits = {group.key: Fit(result, group) for group in result.fits}
    if not model.keys:
        return fits[()]
    kinds = [result.data.type_of(column) if isinstance(result.data, Frame) else str for column in model.keys]
    return _Groups(fits, kinds)


class _Groups(dict[Any, Fit]):
    """A key is as the table has it: text from a file, and a number from a frame's numbers. Either finds its fit."""

    def __init__(self, fits: dict[tuple[str, ...], Fit], kinds: list[Any]) -> None:
        keys = {texts: tuple(kind(text) for kind, text in zip(kinds, texts)) for texts in fits}
        if len(set(keys.values())) < len(keys):  # 10**16 and 1e16 are equal, yet their cells differ.
            keys = {texts: tuple(map(str, texts)) for texts in fits}
        self._keys = {texts: key if len(key) > 1 else key[0] for texts, key in keys.items()}
        super().__init__((self._keys[texts], each) for texts, each in fits.items())

    def _own(self, key: Any) -> Any:
        """The key under which a fit is held, given that or anything else with the same cells."""
        if super().__contains__(key):
            return key
        parts = key if isinstance(key, tuple) else (key,)
        for texts in itertools.product(*map(_spellings, parts)):
            if texts in self._keys:
                return self._keys[texts]
        return key

    def __getitem__(self, key: Any) -> Fit:
        return super().__getitem__(self._own(key))

    def __contains__(self, key: object) -> bool:
        return super().__contains__(self._own(key))

    def get(self, key: Any, default: Any = None) -> Any:
        return super().get(self._own(key), default)


def _spellings(value: object) -> list[str]:
    """The cells that may show a value. R, pandas and polars each write a bool their own way."""
    text = cell(value)
    if text is TRUE or text is FALSE:
        return [text, text.title(), text.lower()]
    return [text, text.upper()] if text in ("True", "False") else [text]
