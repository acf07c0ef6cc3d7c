"""One file for each report, which says what the report combines with and gives its values.

`report` has the classes that they derive from, and `outputs` the shapes of their values, which the writers format.
"""

import importlib
from collections.abc import Collection

from regress.core.errors import UsageError
from regress.options import Options
from regress.options.clashes import refuse_pairs
from regress.reports.coefficients import Coefficients
from regress.reports.report import OUTPUT_OPTIONS, Report

# Each report's flag, file and class. Of several flags the first here is the report, which may take the others.
_REPORTS = {
    "--columns": "columns.Columns",
    "--sums": "sums.StoredSums",
    "--window": "window.Window",
    "--influence": "residuals.Influence",
    "--predict": "predict.Predict",
    "--residuals": "residuals.Residuals",
    "--solve": "solve.Solve",
    "--at": "at.At",
    "--json": "objects.Json",
    "--summary": "summary.Summaries",
    "--anova": "anova.Anova",
    "--test": "test.Test",
}


def chosen(options: Options, default: type[Report] = Coefficients) -> Report:
    """The report that the options ask for. Options that it would ignore are a usage error."""
    flag = next((flag for flag in _REPORTS if flag in options.given and flag not in default.takes), None)
    report = _class_of(flag)(options) if flag else default(options)
    refuse_pairs(report.flag, report.excludes, options.given)
    heeded = {report.flag, *_taken(report)}
    for option in sorted((options.given & OUTPUT_OPTIONS) - heeded):
        if option in ("--level", "--title", "--xlabel", "--ylabel") or not flag:
            raise UsageError(f"{option} needs {_one_of(_takers(option))}")
        refuse_pairs(flag, [option], options.given)
    return report


def _class_of(flag: str) -> type[Report]:
    """Only its own file is loaded."""
    file, name = _REPORTS[flag].split(".")
    report: type[Report] = getattr(importlib.import_module(f"regress.reports.{file}"), name)
    return report


def _taken(report: Report) -> set[str]:
    """The output options that the report heeds, with those that its picture and its interval bring."""
    taken = set(report.takes)
    if report.options.plot and "--plot" in taken:
        from regress.reports import plot

        taken |= plot.TAKES
    if report.options.interval and "--interval" in taken:
        taken.add("--level")
    return taken


def _takers(option: str) -> list[str]:
    """The options that would give this one a meaning."""
    from regress.reports import plot

    takers = [flag for flag in reversed(_REPORTS) if option in _class_of(flag).takes]
    if option in plot.TAKES:
        takers.append("--plot")
    return ["--interval", *takers] if option == "--level" else takers


def _one_of(flags: Collection[str]) -> str:
    return f"one of {', '.join(flags)}" if len(flags) > 1 else "".join(flags)
