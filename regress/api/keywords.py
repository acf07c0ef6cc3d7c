"""`fit`, whose keywords are the command's options."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, overload

from regress import pipeline, reports
from regress.api.fits import Fit, KeptFits
from regress.api.groups import Groups
from regress.api.values import added_columns, columns_of, warn
from regress.core.batch import Data
from regress.core.errors import UsageError
from regress.core.notes import Notes
from regress.options import OPTIONS, Options
from regress.reader.frame import Frame
from regress.reader.frame.values import cell
from regress.reports.outputs import AddedColumns, Lines, Output
from regress.statistics.fits import Fits
from regress.writer.text import text_of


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
    report = reports.chosen(chosen, default=KeptFits)
    if chosen.plot:
        from regress.writer import picture

        picture.check(chosen.plot, [*inputs, chosen.predict])
    opened: list[Data] = []
    output, notes, subject = pipeline.run(inputs, report, opened.append)
    returned = _returned(output, chosen, notes, opened[0] if opened else None)
    if subject and chosen.plot:
        picture.save(picture.render(subject), chosen.plot)
    warn(notes, chosen)
    return returned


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
    return Options(formula, {name: _each_time(name, value) for name, value in given.items() if value is not None})


def _each_time(name: str, value: object) -> list[object]:
    """A keyword's value, as the command would get it each time that its option is given."""
    if not OPTIONS[name].takes_value:
        return [True] if value else []
    if name in ("predict", "plot"):  # a path, or a table
        return [value]
    if name == "solve" and _is_table(value):
        return [value]
    if OPTIONS[name].repeats and isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return [_typed(name, each) for each in value]
    return [_typed(name, value)]


def _is_table(value: object) -> bool:
    """Rather than a value, or a sequence of values."""
    return isinstance(value, os.PathLike | Mapping) or hasattr(value, "read") or len(getattr(value, "shape", ())) == 2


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


def _returned(output: Output, options: Options, notes: Notes, data: Data | None) -> object:
    """A report's values in Python's own types."""
    match output:
        case Lines():
            return columns_of(output, notes)
        case AddedColumns():
            return added_columns(output, notes)
        case Fits():
            fits = {group.key: Fit(options, output, group) for group in output}
            keys = output.model.keys
            if not keys:
                return fits[()]
            return Groups(fits, [data.type_of(column) if isinstance(data, Frame) else str for column in keys])
    return "".join(map(str, text_of(output, options, notes)))
