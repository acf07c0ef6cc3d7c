"""What the stages of one run share."""

import os
from collections.abc import Callable
from fractions import Fraction

from regress.cli.console import Progress
from regress.cli.options import Options
from regress.core.errors import RegressError
from regress.reader.job import Job, T
from regress.reader.layout import Hints, Layout
from regress.reader.scan import Scan
from regress.reader.table import Table
from regress.writer.style import Style


class Context:
    def __init__(self, options: Options, progress: Progress) -> None:
        self.options = options
        self.progress = progress
        self.notes: list[str] = []  # printed only if the run succeeds
        self.level = options.level or Fraction(95, 100)
        header = True if options.header else False if options.no_header else None
        self.hints = Hints(options.delimiter, header, options.decimal, options.na, whole=not options.sums)

    def scan(self, table: Table, job: Callable[[], Job[T]]) -> Scan[T]:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
        scan = Scan(table, job, min(cores, self.options.jobs or cores))
        of = f" of {table.size / 1e6:,.0f}" if table.size else ""
        self.progress.status = lambda: f"read {scan.bytes_read / 1e6:,.0f}{of} MB"
        return scan

    def style(self, layout: Layout, decimal: str | None) -> Style:
        if self.options.output_delimiter:
            return Style(self.options.output_delimiter, ".", self.options.digits)
        return Style(layout.separator, decimal or ".", self.options.digits)

    def leave_out(self, note: str) -> None:
        if self.options.strict:
            raise RegressError(f"{note}, which --strict refuses")
        self.notes.append(note)

    def failure(self, message: str, remedy: str) -> RegressError:
        """Why there is no fit. What was left out may well be the cause, so the notes go with it."""
        return RegressError("; ".join(filter(None, [message, *self.notes, "" if self.options.merge else remedy])))
