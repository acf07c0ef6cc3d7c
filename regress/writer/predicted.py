"""Predicted values as cells: beside the points of `--at`, or added to the rows of a table."""

from collections.abc import Iterator

from regress.core import cells
from regress.core.audit import Audit, Key, Remark
from regress.core.column import Column
from regress.reader.job import Job
from regress.reader.layout import Layout
from regress.reader.records import BLANKS, encode, lines_of, split, without_remark
from regress.reader.rows import Batch, Selection
from regress.statistics.inference import Inference
from regress.statistics.prediction import Points, Predictor
from regress.terms.model import on_rows
from regress.writer.style import Style


def predicted(predictor: Predictor, result: Inference | None, points: Points, style: Style) -> list[str]:
    """For each point, the cells that `predictor.names` names, joined."""
    if result is None:
        return [_unknown(predictor, style)] * len(points.terms[0].values)
    values = predictor.values(result, points)
    columns = [style.numbers(column) for column in values]
    columns += [[*map(style.number, side)] for side in zip(*predictor.bounds(result, points, values[0]))]
    return [*map(style.separator.join, zip(*map(style.cells, columns)))]


def _unknown(predictor: Predictor, style: Style) -> str:
    return style.joined([], [None] * len(predictor.names))


class Appending(Job[bytes]):
    """Each row as it came, with its predictions. With `rewrite`, its cells are put in the output's style."""

    def __init__(
        self,
        layout: Layout,
        wanted: Selection,
        predictor: Predictor,
        results: dict[Key, Inference],
        style: Style,
        rewrite: bool,
    ) -> None:
        super().__init__(layout, wanted._replace(verbatim=True))
        self._predictor = predictor
        self._results = results
        self._style = style
        self._rewrite = rewrite
        self._border = layout.separator * (layout.separator in "|│" and layout.margin > 0 and not rewrite)

    def header(self, *, always: bool) -> str:
        layout = self.rows.layout
        if layout.header and not self._rewrite:
            added = self._style.joined(self._predictor.names)
            return f"{self._trimmed(layout.header, None)}{self._style.separator}{added}{self._border}\n"
        names = list(layout.names or map(layout.name, range(layout.width * always)))
        return self._style.line(names + self._predictor.names) if names else ""

    def take(self, data: memoryview, batches: Iterator[Batch[Column]], audit: Audit) -> bytes:
        added: dict[int, str] = {}
        for batch in batches:
            self._predict(batch, added, audit)
        layout, texts = self.rows.layout, ["", *lines_of(bytes(data))]
        if self._rewrite or layout.span > layout.margin + layout.width:
            for line in added.keys() - audit.records.keys():
                texts[line] = self._trimmed(texts[line], None)
        nothing = _unknown(self._predictor, self._style)
        for line, (text, row) in audit.records.items():
            texts[line] = self._trimmed(text, row)
            added.setdefault(line, nothing)
        audit.records.clear()
        separator, end = self._style.separator, self._border + "\n"
        return encode("".join([f"{texts[line]}{separator}{added[line]}{end}" for line in sorted(added)]))

    def _predict(self, batch: Batch[Column], added: dict[int, str], audit: Audit) -> None:
        points = on_rows(lambda vectors: self._predictor.points(vectors, len(batch.lines)), batch)
        if not self.rows.wanted.keys:
            added.update(zip(batch.lines, predicted(self._predictor, self._results[()], points, self._style)))
            return
        for group, rows in batch.members().items():
            result, lines = self._results.get(self.rows.keys[group]), [batch.lines[row] for row in rows]
            if result is None:
                audit.remark("unfitted", Remark(len(rows), lines[0]), strict=self.rows.wanted.strict)
            added.update(zip(lines, predicted(self._predictor, result, points.take(rows), self._style)))

    def _trimmed(self, text: str, row: list[str] | None) -> str:
        """The record up to its last column, so that what is added comes next."""
        layout = self.rows.layout
        if layout.separator == BLANKS and not self._rewrite:
            return without_remark(text)
        row, end = row or split(text, layout.separator), layout.margin + layout.width
        if not self._rewrite:
            return text.rsplit(layout.separator, max(0, len(row) - end))[0]
        if layout.decimal == ",":
            row = [cell.replace(".", "").replace(",", ".") if cells.spelling(cell, ",") else cell for cell in row]
        return self._style.joined(row[layout.margin : end])
