"""Dicts of fits: those of a table's groups, and those of several models."""

import itertools
from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Any

from regress.api.figures import figure_of_fits
from regress.api.fits import Fit, Kind
from regress.api.kept import TabledFits, keys_of
from regress.api.keywords import as_typed
from regress.core.audit import Key
from regress.options import Options
from regress.reader.frame.values import FALSE, TRUE, cell
from regress.reports.comparison import Comparison, comparisons
from regress.statistics import listed_values
from regress.statistics.fits import Fits, GroupFit
from regress.writer import html
from regress.writer.comparison import comparisons_text
from regress.writer.style import Style

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class _TabledFit(Fit):
    """A group's fit, which is solved only when more than its coefficients are asked for."""

    _seeks_codes = True

    def __init__(self, options: Options, fits: TabledFits, key: Key, coefficients: list[Any], n: int) -> None:
        self._options = options
        self._fits = self._tabled = fits
        self._key = key
        self.names = list(fits.design.names)
        self.coefficients = coefficients
        self.n = n
        self.dropped = fits.sums.dropped.get(key, 0)

    @cached_property
    def _group(self) -> GroupFit:  # type: ignore[override]
        return self._tabled.group(self._key)


def fits_by_key(options: Options, fits: Fits) -> dict[Key, Fit]:
    if not isinstance(fits, TabledFits):
        return {group.key: Fit(options, fits, group) for group in fits}
    by_key: dict[Key, Fit] = {}
    for table in fits.coefficients:
        columns = map(listed_values, table.columns)
        for row, (key, n, *coefficients) in enumerate(zip(keys_of(table), table.counts, *columns)):
            if row in table.groups:
                by_key[key] = Fit(options, fits, table.groups[row])
            else:
                by_key[key] = _TabledFit(options, fits, key, coefficients, n)
    return by_key


class Groups(dict[Any, Fit]):
    """A key is as the table has it: text from a file, and a number from a frame's numbers. Either finds its fit."""

    def __init__(self, fits: dict[Key, Fit], kinds: list[Callable[[str], object]]) -> None:
        columns = list(zip(*fits))
        keys = _keys([list(map(kind, texts)) for kind, texts in zip(kinds, columns)])
        if len(set(keys)) < len(keys):  # 10**16 and 1e16 are equal, yet their cells differ.
            keys = _keys([list(map(str, texts)) for texts in columns])
        self._keys = dict(zip(fits, keys))
        super().__init__(zip(keys, fits.values()))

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

    def plot(
        self,
        data: object,
        *,
        interval: Kind | None = None,
        level: float | None = None,
        at: object = None,
        title: str | None = None,
        xlabel: str | None = None,
        ylabel: str | None = None,
    ) -> "Figure":
        """As `Fit.plot`, with all the groups in one figure."""
        first = _any_fit(self)
        typed = as_typed(interval=interval, level=level, at=at, title=title, xlabel=xlabel, ylabel=ylabel)
        return figure_of_fits(first._fits, data, first._options.but(typed))

    def _repr_html_(self) -> str:
        """A row for each group, with its coefficients, its number of rows and its R-squared."""
        if not self:
            return ""
        first = _any_fit(self)
        model, show = first._fits.model, Style(digits=first._options.digits or 6).number
        rows = [
            [*fit._group.key, *map(show, fit.coefficients), str(fit.n), show(fit.r2)]
            for fit in itertools.islice(self.values(), html.MOST_GROUPS)
        ]
        names = [*map(model.name_of, model.keys), *first.names, "rows", "R-squared"]
        return html.of_groups(names, rows, len(model.keys), len(self))


class Models(dict[str, Any]):
    """Each model's `Fit`, or its `Groups`, by its formula or its response."""

    def summary(self) -> str:
        """What `--summary` prints: the models side by side."""
        return "".join(comparisons_text(*self._comparisons()))

    def _repr_html_(self) -> str:
        return html.of_comparisons(*self._comparisons()) if self else ""

    def _comparisons(self) -> tuple[list[Comparison], int | None]:
        """One for each group, and the digits that were chosen."""
        any_fits = {label: _any_fit(each) for label, each in self.items()}
        options = next(iter(any_fits.values()))._options
        return comparisons(options, {label: fit._fits for label, fit in any_fits.items()}), options.digits


def _keys(columns: list[list[object]]) -> list[Any]:
    """A key of one column is its value, and any other is a tuple."""
    return columns[0] if len(columns) == 1 else list(zip(*columns))


def _any_fit(fits: Fit | Groups) -> Fit:
    return fits if isinstance(fits, Fit) else next(iter(fits.values()))


def _spellings(value: object) -> list[str]:
    """The cells that may show a value. R, pandas and polars each write a bool their own way."""
    text = cell(value)
    if text is TRUE or text is FALSE:
        return [text, text.title(), text.lower()]
    return [text, text.upper()] if text in ("True", "False") else [text]
