"""The keywords of `fit`, which are the command's options, and how their values become what would be typed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, TypeAlias, TypedDict, TypeVar

from regress.core.errors import UsageError
from regress.options import OPTIONS, Options
from regress.reader.frame.values import cell

T = TypeVar("T")

Several: TypeAlias = T | Iterable[T]  # for an option that repeats
Term = str | int  # as on the command line; a number is a column's, from 1
Scalar = str | float
Path = str | os.PathLike[str]


class Keywords(TypedDict, total=False):
    """Those that leave the kind of result as it is. Type checkers read them from here, for each overload of `fit`."""

    delimiter: str | None
    header: bool | None
    no_header: bool
    decimal: str | None
    na: Several[Scalar] | None
    not_na: Several[Scalar] | None
    lines: str | tuple[int | None, int | None] | None
    where: Several[str] | None
    strict: bool
    jobs: int | None
    y: Several[Term] | None
    x: Several[Term] | None
    poly: int | None
    intercept: bool | None
    no_intercept: bool
    weights: Term | None
    sigma: Term | None
    absorb: Several[Term] | None
    robust: bool
    cluster: Several[Term] | None
    hac: int | None
    names: bool
    stats: Several[str] | None
    summary: bool
    json: bool
    anova: bool
    test: Several[str] | None
    own_units: bool
    interval: Literal["confidence", "prediction"] | None
    level: float | None
    plot: Path | None
    title: str | None
    xlabel: str | None
    ylabel: str | None
    merge: bool
    digits: int | None
    output_delimiter: str | None
    quiet: bool


class ColumnKeywords(Keywords, total=False):
    """With those for which `fit` may return columns."""

    group_by: Several[Term] | None
    at: object
    solve: object
    predict: object
    residuals: bool
    influence: bool
    window: int | Literal["all"] | None


def options_of(formulas: Sequence[str], keywords: Mapping[str, object]) -> Options:
    """A keyword that is None is not given."""
    given = {name: value for name, value in keywords.items() if value is not None}
    for name in ("intercept", "header"):
        if not given.get(name, True):
            given[f"no_{name}"] = True
    given.pop("intercept", None)
    return Options(formulas, as_typed(**given))


def as_typed(**keywords: object) -> dict[str, list[object]]:
    """As `Options` takes them. A keyword that is None is not given."""
    return {name: _each_time(name, value) for name, value in keywords.items() if value is not None}


def _each_time(name: str, value: object) -> list[object]:
    """A keyword's value, as the command would get it each time that its option is given."""
    if not OPTIONS[name].takes_value:
        return [True] if value else []
    if name in ("predict", "plot"):  # a path, or a table
        return [value]
    if name == "solve" and is_table(value):
        return [value]
    if OPTIONS[name].repeats and isinstance(value, Iterable) and not isinstance(value, str | Mapping):
        return [_typed(name, each) for each in value]
    return [_typed(name, value)]


def is_table(value: object) -> bool:
    """Rather than a value, or a sequence of values."""
    return isinstance(value, os.PathLike | Mapping) or hasattr(value, "read") or len(getattr(value, "shape", ())) == 2


def _typed(name: str, value: object) -> str:
    """As it would be on the command line."""
    if isinstance(value, str):
        return value
    if name == "at" and isinstance(value, Mapping):
        return ",".join(f"{key}={_in_a_point(each)}" for key, each in value.items())
    if name == "at" and isinstance(value, Iterable):
        return ",".join(map(_in_a_point, value))
    if name == "lines" and isinstance(value, tuple):
        return ":".join(map(cell, value))
    if isinstance(value, Iterable):
        raise UsageError(f"{name} takes text or a number; put the values in the table, and give their column's name")
    return cell(value)


def _in_a_point(value: object) -> str:
    return f'"{value}"' if isinstance(value, str) else cell(value)
