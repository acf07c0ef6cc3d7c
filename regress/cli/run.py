"""One run of the command: the pipeline, then the notes, the picture and the report, with no partial result."""

import os
from collections.abc import Iterable

from regress import pipeline
from regress.cli.console import Progress, complain, hold, write
from regress.cli.cores import usable_cores
from regress.core.batch import Data
from regress.core.errors import NoData
from regress.options import Options
from regress.reader.table import Table
from regress.writer.report import report


def run(files: list[str], options: Options) -> None:
    if options.plot:
        from regress.writer import picture

        picture.check(options.plot, [*files, options.predict])
    typed = "-" in files and os.isatty(0)
    if typed and os.isatty(2) and not options.quiet:
        complain("reading rows from the keyboard; end with Ctrl-D, or see regress --help")
    with Progress(not (typed or options.quiet or options.window)) as progress:

        def watch(data: Data | None) -> None:
            if isinstance(data, Table):
                progress.status = lambda: _status(data)

        try:
            result = pipeline.run(files, options, min(usable_cores(), options.jobs or 10**6), watch)
        except NoData:
            if options.sums:
                return
            raise
        drawing = picture.render(result, options.plot) if options.plot else b""
        output: Iterable[str | bytes] = report(result, os.isatty(1))
        # The input's own rows have been read once without fault, or else are to be printed as they come.
        output = output if result.rows and result.rows.data is result.data else hold(output)
        if options.plot:
            picture.save(drawing, options.plot)
    for stage in (output, ()):
        for note in [] if options.quiet else result.notes:
            complain(note)
        result.notes.clear()
        write(stage)


def _status(table: Table) -> str:
    of = f" of {table.size / 1e6:,.0f}" if table.size else ""
    return f"read {table.bytes_read / 1e6:,.0f}{of} MB"
