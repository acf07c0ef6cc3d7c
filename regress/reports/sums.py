"""--sums: the exact sums in place of a fit, for --merge to read."""

from regress.core.errors import NoData, listed, quoted
from regress.core.notes import Notes
from regress.options.clashes import SANDWICH
from regress.reader.records import is_comment, is_decoration
from regress.reports.outputs import SumsLines
from regress.reports.report import SumsReport
from regress.sums import store
from regress.sums.add_up import ModelSums
from regress.sums.traces import OnlyTraces, Trace


class StoredSums(SumsReport):
    """Gives the lines of a file of sums. Input without rows is no error here."""

    flag = "--sums"
    excludes = SANDWICH

    def values(self, sums: ModelSums) -> SumsLines:
        return SumsLines(store.write(sums))

    def without_rows(self, error: NoData, notes: Notes) -> SumsLines:
        """A shard may be empty. Any text that it has is passed on, as only the other shards can show what that is."""
        if isinstance(error, OnlyTraces):
            return SumsLines(map(store.write_trace, error.traces))
        texts = (line.strip() for line in error.lines if not is_comment(line) and not is_decoration(line))
        lines = tuple(dict.fromkeys(text for text in texts if any(map(str.isalnum, text))))
        if len(lines) > 1:
            notes.append(f"no rows, only the lines {listed([*map(quoted, lines)])}")
        return SumsLines([store.write_trace(Trace(lines))] if lines else [])
