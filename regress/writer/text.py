"""The text of a report's values, by their shape."""

from collections.abc import Iterable

from regress.core.notes import Notes
from regress.options import Options
from regress.reports.outputs import (
    AddedColumns,
    Comparisons,
    FitSummaries,
    LayoutFacts,
    Lines,
    Objects,
    Output,
    SumsLines,
)
from regress.writer.lines import delimited
from regress.writer.style import Style


def text_of(output: Output, options: Options, later_notes: Notes, on_terminal: bool = False) -> Iterable[str | bytes]:
    """Rows that are read only as they are written add to `later_notes`, once they have run out."""
    match output:
        case Lines():
            return delimited(output, Style.of(options, output.dialect, on_terminal), options.names)
        case AddedColumns():
            from regress.writer.appended import appended

            return appended(output, options, later_notes, on_terminal)
        case Objects():
            from regress.writer.objects import json_text

            return (json_text(each, options.digits) + "\n" for block in output.blocks for each in block)
        case FitSummaries():
            from regress.writer.summary import summaries_text

            return summaries_text(output, options.digits)
        case Comparisons():
            from regress.writer.comparison import comparisons_text

            return comparisons_text(output.groups, options.digits)
        case LayoutFacts():
            from regress.writer.layout import layout_text

            return layout_text(output)
    assert isinstance(output, SumsLines)
    return output.lines
