"""Delimited lines: a fit's coefficients and statistics, its analysis of variance, or its answers at given points."""

from collections.abc import Iterator
from operator import add

from regress.core.column import Column
from regress.core.text import encode
from regress.result import Result
from regress.statistics import Value
from regress.statistics.fits import GroupFit, Stack
from regress.statistics.linear_fit import Variation, names_of
from regress.writer.style import Style


def _names(result: Result, style: Style, names: list[str]) -> list[str]:
    return [style.line([*map(result.model.schema.name, result.model.keys), *names])] * result.options.names


def coefficients(result: Result, style: Style) -> Iterator[str | bytes]:
    statistics = result.options.stats
    names = result.design.names + [name for statistic in statistics for name in names_of(statistic, result.design)]

    def line(group: GroupFit) -> str:
        values: list[Value] = [*group.fit.coefficients] if group.fit else [None] * len(names)
        return style.line(
            group.key, values + [each for name in statistics if group.fit for each in group.fit.statistic(name)]
        )

    yield from _names(result, style, names)
    for each in result.fits.in_stacks(statistics):
        if not isinstance(each, Stack):
            yield line(each)
            continue
        keys = encode("\0".join(map(style.separator.join, zip(*map(style.labels, each.keys))))).split(b"\0")
        rows = [*map(add, keys, style.rows(each.columns))]
        for row, group in each.others.items():
            rows[row] = encode(line(group)[:-1])
        yield b"\n".join([*rows, b""])


def anova(result: Result, style: Style) -> Iterator[str]:
    yield from _names(result, style, ["term", *Variation._fields])
    for group in result.fits:
        yield from (style.line([*group.key, name], line) for name, line in variations(result, group))


def variations(result: Result, group: GroupFit) -> list[tuple[str, Variation]]:
    names = [*(span.name for span in result.design.terms), "residuals"]
    return list(zip(names, group.fit.anova() if group.fit else [Variation()] * len(names)))


def answers(result: Result, style: Style) -> Iterator[str | bytes]:
    from regress import rowwise

    yield from _names(result, style, rowwise.answer_names(result))
    for key, given, found in rowwise.answers(result):
        cells = [
            style.cells([style.in_full(value, each.scale) for value in each.values])
            if isinstance(each, Column)
            else style.labels(each)
            for each in given
        ]
        label = [*map(style.label, key)]
        yield b"".join(
            [
                encode(style.separator.join([*label, *point])) + row + b"\n"
                for *point, row in zip(*cells, style.rows(found))
            ]
        )
