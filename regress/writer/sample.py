"""A bounded, repeatable sample of the rows, to draw."""

import random
import zlib
from functools import partial
from typing import Any, NamedTuple

from regress.core.audit import Key
from regress.core.batch import Batch, Data, Input, Labels, Rows, Task, as_list
from regress.core.column import Column, Ratio
from regress.reports.outputs import AddedColumns
from regress.statistics import listed_values
from regress.terms.model import Model

POINTS = 4000


class Point(NamedTuple):
    values: dict[Input, Ratio]
    labels: dict[int, str]


def batch_of(points: list[Point]) -> Batch[Column]:
    vectors = {each: Column.of([point.values[each] for point in points]) for each in points[0].values}
    labels = {
        i: Labels(range(1, len(points) + 1), ["", *(point.labels[i] for point in points)]) for i in points[0].labels
    }
    return Batch([0] * len(points), vectors, labels)


def sample(data: Data, model: Model, rows: int) -> list[Point]:
    return [point for points in data.scan(model.selection(), partial(_Sampling, POINTS / rows)) for point in points]


class _Sampling(Task[list[Point]]):
    def __init__(self, share: float) -> None:
        self._share = share

    def take(self, rows: Rows) -> list[Point]:
        """Seeded by the block's own bytes, and drawn by line, so it does not matter which process or reader has it."""
        batches, chance, points = list(rows.batches), random.Random(zlib.crc32(rows.text)), list[Point]()
        places = sorted(
            (line, k, row) for k, batch in enumerate(batches) for row, line in enumerate(as_list(batch.lines))
        )
        chosen = chance.sample(places, min(len(places), int(len(places) * self._share + chance.random())))
        for _, k, row in sorted(chosen):
            own = batches[k].take([row]).in_python()
            values = {each: (vector.values[0], vector.scale) for each, vector in own.vectors.items()}
            points.append(Point(values, {column: levels[codes[0]] for column, (codes, levels) in own.labels.items()}))
        return points


def along(report: AddedColumns) -> list[tuple[int, Key, list[Any]]]:
    """Some of the rows, in order: each one's number, its group, and what the report adds to it."""
    scan = report.data.scan(report.selection, partial(_Thinning, report))
    for _ in scan:
        pass
    return list(scan.kept[0])


class _Thinning(Task[None]):
    def __init__(self, report: AddedColumns) -> None:
        self._annotator, self._keys = report.new_annotator(), report.selection.keys
        self._kept: list[tuple[int, Key, list[Any]]] = []
        self._count, self._share, self._chance = 0, 1.0, random.Random(0)

    def take(self, rows: Rows) -> None:
        batches = list(rows.batches)
        keys = {line: key for batch in batches for line, key in zip(as_list(batch.lines), batch.keys(self._keys))}
        for lines, columns in self._annotator.annotate(rows._replace(batches=iter(batches))):
            for line, *values in zip(lines.tolist(), *map(listed_values, columns)):
                self._count += 1
                if self._chance.random() < self._share:  # not every nth, which could keep to one group
                    self._kept.append((self._count, keys[line], values))
                if len(self._kept) > 2 * POINTS:
                    self._kept, self._share = (
                        [each for each in self._kept if self._chance.random() < 0.5],
                        self._share / 2,
                    )

    def finish(self) -> Any:
        return self._kept
