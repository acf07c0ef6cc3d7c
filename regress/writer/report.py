"""The text that a result's options ask for."""

from collections.abc import Iterator

from regress.core.errors import listed
from regress.result import Result
from regress.writer import lines
from regress.writer.style import Style


def report(result: Result, on_terminal: bool = False) -> Iterator[str | bytes]:
    """The result's notes are complete once this has run out."""
    options = result.options
    if options.columns:
        from regress.writer.columns import columns

        yield from columns(result)
    elif options.sums:
        from regress.sums import store

        yield from store.write(result.totals)
    elif result.rows:
        from regress.writer.appended import appended

        yield from appended(result, result.rows, on_terminal)
    elif options.summary:
        from regress.writer.summary import summary

        yield from ("\n" * (count > 0) + summary(result, group) for count, group in enumerate(result.fits))
    elif options.json:
        from regress.writer.objects import json_lines

        yield from json_lines(result)
    else:
        write = lines.answers if options.at or options.solve else lines.anova if options.anova else lines.coefficients
        yield from write(result, Style.of(options, result.dialect, on_terminal))
        if write is lines.coefficients and not options.names:
            result.notes += _unnamed(result, on_terminal)


def _unnamed(result: Result, on_terminal: bool) -> list[str]:
    """What bare numbers are, where the options do not make that plain."""
    options, model, design = result.options, result.model, result.design
    notes, terms = [], listed([term.name for term in model.predictors])
    if on_terminal and model.schema.names and model.predictors and not (options.y or options.formula or options.merge):
        notes.append(f"fitted {model.response.name} to {terms}; -y chooses another response")
    if model.categories:
        baselines = listed(
            list(dict.fromkeys(f"{factor.name}={level}" for factor, level in result.fits.baselines.items()))
        )
        notes.append(f"the coefficients are {listed(design.names, 30)}{baselines and f', measured from {baselines}'}")
    return notes
