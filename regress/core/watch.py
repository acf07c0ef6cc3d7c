"""Gathering the extremes of each column of numbers, as its rows go by on their way to a task."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from typing import NamedTuple

from regress.core.batch import AnyVector, Batch, Indexes, Input, Rows, T, Task, as_list
from regress.core.column import Column
from regress.core.evidence import Evidence
from regress.core.extremes import Extremes, Sighting, Suspect, is_nines, may_be_lone_code
from regress.core.vector import Vector

Weigh = Callable[[Batch[AnyVector]], Vector | None]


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

    def finish(self) -> object:
        return self._task.finish()

    def _watched(self, rows: Rows) -> Iterator[Batch[AnyVector]]:
        for batch in rows.batches:
            yield batch  # first, so that the task says what is wrong with a weight
            self._note(batch, rows.audit.evidence)

    def _note(self, batch: Batch[AnyVector], evidence: Evidence) -> None:
        inputs = [cell for cell in batch.vectors if not cell.is_time]
        if batch.in_numpy:
            inputs = self._note_by_bounds(batch, inputs, evidence)
        used = self._used(batch) if inputs else None
        if used is None:
            return
        for cell in inputs:
            vector = used.vectors[cell]
            self._record(cell.column, vector.scale, _extremes(vector, used.lines), evidence)

    def _note_by_bounds(self, batch: Batch[AnyVector], inputs: list[Input], evidence: Evidence) -> list[Input]:
        """Deal with the inputs whose lowest and highest values tell all, and return the others."""
        from regress.fast.ends import bounds

        vectors = [batch.vectors[cell] for cell in inputs]
        others = []
        for cell, vector, (low, high, are_exact) in zip(inputs, vectors, bounds(vectors)):
            familiar = self._familiar.get((cell.column, vector.scale), range(0))
            if familiar.start <= low and high < familiar.stop:
                continue
            lowest, highest = Fraction(low, vector.scale), Fraction(high, vector.scale)
            if self._weigh or not are_exact or may_be_lone_code(lowest) or is_nines(lowest) or is_nines(highest):
                others.append(cell)
            else:
                self._record(cell.column, vector.scale, Extremes((lowest, highest), {}), evidence)
        return others

    def _record(self, column: int, scale: int, extremes: Extremes, evidence: Evidence) -> None:
        evidence.note_extremes(column, extremes)
        self._seen.note_extremes(column, extremes)
        self._familiar[column, scale] = _familiar(self._seen.extremes[column], scale)

    def _used(self, batch: Batch[AnyVector]) -> Batch[AnyVector] | None:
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
