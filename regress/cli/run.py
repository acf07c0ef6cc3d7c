"""One run of the command: the pipeline, then the picture, the notes and the report, with no partial result."""

import os
from collections.abc import Iterable

from regress import pipeline, reports
from regress.cli.arguments import Arguments
from regress.cli.console import Progress, complain, hold, write
from regress.cli.cores import usable_cores
from regress.core.notes import Notes
from regress.options import Options
from regress.reports.outputs import AddedColumns, Lines
from regress.writer.text import text_of


def run(arguments: Arguments) -> None:
    """Nothing is printed until all that could fail has been done."""
    options, files = Options(arguments.formulas, arguments.typed, usable_cores()), arguments.files or ["-"]
    report = reports.chosen(options)
    if options.plot:
        from regress.writer import picture

        picture.check(options.plot, [*files, options.predict, *options.solve])
    is_typed = "-" in files and os.isatty(0)
    if is_typed and os.isatty(2):
        _tell(["reading rows from the keyboard; end with Ctrl-D, or see regress --help"], options)

    on_terminal, later_notes = os.isatty(1), Notes(options.strict)
    with Progress(is_wanted=not (is_typed or options.quiet or report.is_live)) as progress:
        output, notes, subject = pipeline.run(files, report, progress.watch)
        drawing = picture.render(subject) if subject else None
        texts = text_of(output, options, later_notes, on_terminal)
        # Rows are printed as they are read if they can hold no fault, or if waiting would defeat the report.
        if not (isinstance(output, AddedColumns) and (output.is_checked or report.is_live)):
            texts = hold(texts)
        if options.plot and drawing:
            picture.save(drawing, options.plot)

    if on_terminal and isinstance(output, Lines):
        notes.extend(output.terminal_notes)
    _tell([*notes, *later_notes], options)
    later_notes.clear()
    write(texts)
    _tell(later_notes, options)


def _tell(notes: Iterable[str], options: Options) -> None:
    if not options.quiet:
        for note in notes:
            complain(note)
