"""Gathering the extremes of each column of numbers, as its rows go by on their way to a task."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import Any, NamedTuple

from regress.core.batch import Batch, Indexes, Rows, T, Task, as_list
from regress.core.column import Column
from regress.core.evidence import Evidence
from regress.core.extremes import Extremes, Sighting, Suspect, is_nines, may_be_lone_code
from regress.core.vector import Vector

Weigh = Callable[[Batch[Any]], Vector | None]


class Tie(NamedTuple):
    """The rows that share one value."""

    value: Fraction
    times: int
    first_row: int


class Watching(Task[T]):
    """Another task, whose audits then hold the extremes of the rows used: all but those to which `weigh` gives 0."""

    def __init__(self, new_task: Callable[[], Task[T]], weigh: Weigh | None = None) -> None:
        self._task = new_task()
        self.cost = self._task.cost
        self._weigh = weigh
        self._seen = Evidence()  # by this process. Values that would add nothing to it need no second look
        self._familiar: dict[tuple[int, int], range] = {}  # the numerators of those values, by column and scale

    def take(self, rows: Rows) -> T:
        return self._task.take(rows._replace(batches=self._watched(rows)))

    def finish(self) -> Any:
        return self._task.finish()

    def _watched(self, rows: Rows) -> Iterator[Batch[Any]]:
        for batch in rows.batches:
            yield batch  # first, so that the task says what is wrong with a weight
            self._note(batch, rows.audit.evidence)

    def _note(self, batch: Batch[Any], evidence: Evidence) -> None:
        inputs = [cell for cell in batch.vectors if not cell.is_time]
        if batch.in_numpy:
            from regress.fast.ends import bounds

            ends = bounds([batch.vectors[cell] for cell in inputs])
            inputs = [
                cell
                for cell, (low, high) in zip(inputs, ends)
                if not self._is_familiar(cell.column, batch.vectors[cell].scale, low, high)
            ]
        if not inputs:
            return
        used = self._used(batch)
        if used is None:
            return
        for cell in inputs:
            vector = used.vectors[cell]
            extremes = _extremes(vector, used.lines)
            evidence.note_extremes(cell.column, extremes)
            self._seen.note_extremes(cell.column, extremes)
            self._familiar.pop((cell.column, vector.scale), None)

    def _is_familiar(self, column: int, scale: int, low: int, high: int) -> bool:
        if column not in self._seen.extremes:
            return False
        if (column, scale) not in self._familiar:
            self._familiar[column, scale] = _familiar(self._seen.extremes[column], scale)
        numerators = self._familiar[column, scale]
        return numerators.start <= low and high < numerators.stop

    def _used(self, batch: Batch[Any]) -> Batch[Any] | None:
        """The rows whose weight is not 0, if there are any."""
        weights = batch.apply(self._weigh) if self._weigh else None
        if weights is None or weights.least_sign() > 0:
            return batch
        signs = weights.signs()
        if batch.in_numpy and not isinstance(signs, list):
            rows = signs.nonzero()[0]
        else:
            rows = [row for row, sign in enumerate(as_list(signs)) if sign]
        return batch.take(rows) if len(rows) else None


def _familiar(extremes: Extremes, scale: int) -> range:
    """The numerators over `scale` that would change nothing: the span, and a repeated suspect next to either end.

    Without the latter, every block of a column that runs from 0 to 999 would need a second look.
    """
    if extremes.span is None:
        return range(0)
    low, high = extremes.span
    start = -(-low.numerator * scale // low.denominator)
    stop = high.numerator * scale // high.denominator + 1
    repeated = [value * scale for value, suspect in extremes.suspects.items() if suspect.is_repeated]
    if start - 1 in repeated:
        start -= 1
    if stop in repeated:
        stop += 1
    return range(start, stop)


def _extremes(vector: Vector, lines: Indexes) -> Extremes:
    """Walk in from each end as far as the first ordinary value."""
    if isinstance(vector, Column):
        upwards, downwards = _ties(vector, min), _ties(vector, max)
    else:
        from regress.fast.ends import walks

        upwards, downwards = walks(vector)  # type: ignore[arg-type]
    ordinary: list[Fraction] = []
    suspects: dict[Fraction, Suspect] = {}
    for walk in (upwards, downwards):
        for value, times, first_row in walk:
            is_lowest = not ordinary and not suspects
            if not (value in suspects or is_nines(value) or (is_lowest and may_be_lone_code(value))):
                ordinary.append(value)
                break
            suspects[value] = Suspect(times > 1, Sighting(int(lines[first_row])))
    return Extremes.of(ordinary, suspects)


def _ties(column: Column, pick: Callable[[set[int]], int]) -> Iterator[Tie]:
    """The distinct values, in the order in which `pick` takes them."""
    remaining = set(column.values)
    while remaining:
        numerator = pick(remaining)
        yield Tie(Fraction(numerator, column.scale), column.values.count(numerator), column.values.index(numerator))
        remaining.remove(numerator)
