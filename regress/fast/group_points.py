"""The lines of --at and of --solve for many groups at once. A group that is left in doubt is done by the definition."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from regress.core.audit import Key
from regress.core.batch import Batch
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Ints
from regress.core.notes import Notes
from regress.fast.group_rows import GroupRows
from regress.fast.stacks.solutions import Solutions
from regress.fast.unknowns import Unknowns
from regress.reports.outputs import Block
from regress.statistics import ValueColumn, listed_values, replaced
from regress.statistics.calibration import Question
from regress.statistics.fits import Fits
from regress.statistics.forms import DesignRows
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Wanted
from regress.statistics.review import Review
from regress.terms.expression import Evaluator
from regress.terms.points import Points

Singly = Callable[[Key, LinearFit | None], Iterator[Block]]  # the definition's lines for one group

_ROWS_AT_ONCE = 1 << 13


def _solutions(fits: Fits) -> Solutions | None:
    """With categories, a note on an unseen level would have to come in its place among those on the groups."""
    return None if fits.model.categories else fits.stacked()


def _in_chunks(solutions: Solutions, notes: Notes, rows_each: int) -> Iterator[Ints]:
    """Review the groups, and then yield their numbers."""
    for _ in Review(solutions.fits, notes).tables([], columns_only=True):
        pass
    count, step = len(solutions.counts), max(1, _ROWS_AT_ONCE // rows_each)
    for start in range(0, count, step):
        yield np.arange(start, min(start + step, count))


def _blocks(
    solutions: Solutions,
    groups: Ints,
    are_left: Flags,
    labels: Sequence[Column | list[str]],
    columns: Sequence[ValueColumn],
    singly: Singly,
) -> Iterator[Block]:
    """Yield lines that are in the order of their `groups`, with the definition's for any group that has one left."""

    def block(lines: slice) -> Block:
        keys = zip(*map(solutions.all_keys.__getitem__, groups[lines].tolist()))
        shown = (Column(each.values[lines], each.scale) if isinstance(each, Column) else each[lines] for each in labels)
        return Block([*keys, *shown], [column[lines] for column in columns])

    done = 0
    for number in np.unique(groups[are_left & ~solutions.are_failures[groups]]).tolist():
        start, stop = np.searchsorted(groups, [number, number + 1]).tolist()
        if done < start:
            yield block(slice(done, start))
        yield from singly(solutions.all_keys[number], solutions.get(solutions.all_keys[number]))
        done = stop
    if done < len(groups):
        yield block(slice(done, None))


def values_at(
    fits: Fits, points: Sequence[Points], wanted: Wanted, notes: Notes, singly: Singly
) -> Iterator[Block] | None:
    """None to decline, as for a point at which the definition has an error to name."""
    if sum(each.range.length if each.range else 1 for each in points) > _ROWS_AT_ONCE:
        return None
    solutions = _solutions(fits)
    group_rows = None if solutions is None else GroupRows.of(solutions, wanted)
    if solutions is None or not group_rows:
        return None
    try:
        batches = [(each, batch) for each in points for batch in each.batches()]
        vectors = {source: _joined([batch.vectors[source] for _, batch in batches]) for source in batches[0][1].vectors}
        batch = Batch([0] * sum(len(batch.lines) for _, batch in batches), vectors, {})
        DesignRows.of_design(fits.design, batch, with_response=False)
        if wanted.needs_weights:
            fits.model.weigh(Evaluator(batch))
    except RegressError:
        return None
    labels = [*map(_joined_labels, zip(*(each.shown(batch) for each, batch in batches)))]
    if batches[0][1].labels or not vectors or None in labels:
        return None

    def blocks() -> Iterator[Block]:
        count = len(batch.lines)
        in_limbs = Batch(np.zeros(count, np.int64), {source: Limbs.like(each) for source, each in vectors.items()}, {})
        for numbers in _in_chunks(solutions, notes, count):
            groups, rows = numbers.repeat(count), np.tile(np.arange(count), len(numbers))
            columns: list[ValueColumn] = [np.full(len(rows), np.nan) for _ in wanted.names]
            are_left = np.ones(len(rows), bool)
            for members, found in group_rows.values(in_limbs.take(rows), groups):
                are_left[members.places] = False
                columns = [replaced(old, members.places, listed_values(new)) for old, new in zip(columns, found)]
            shown = [_repeated(label, len(numbers)) for label in labels if label is not None]
            yield from _blocks(solutions, groups, are_left, shown, columns, singly)

    return blocks()


def roots_of(
    fits: Fits, question: Question, ys: Column, typed: Column, notes: Notes, singly: Singly
) -> Iterator[Block] | None:
    """For each of the `ys`, which are shown as they were `typed`. None to decline."""
    solutions = _solutions(fits)
    unknowns = None if solutions is None else Unknowns.of(solutions, fits.model.keys, question)
    if solutions is None or not unknowns or not unknowns.has_held_values():
        return None

    def blocks() -> Iterator[Block]:
        count = len(ys.values)
        for numbers in _in_chunks(solutions, notes, count):
            groups, rows = numbers.repeat(count), np.tile(np.arange(count), len(numbers))
            with np.errstate(all="ignore"):
                columns, are_certain = unknowns.all_roots(Limbs.like(ys).take(rows), groups)
            are_certain &= solutions.are_stacked[groups]
            columns[:, ~are_certain] = np.nan
            are_printed = ~np.isnan(columns[0])
            are_printed[:, 0] = True  # Where there is no root, there is a line of NA.
            owners, _ = are_printed.nonzero()
            shown = [typed.take(rows[owners].tolist())]
            yield from _blocks(
                solutions, groups[owners], ~are_certain[owners], shown, [*columns[:, are_printed]], singly
            )

    return blocks()


def _joined(columns: Sequence[Column]) -> Column:
    return Column.of([(value, column.scale) for column in columns for value in column.values])


def _joined_labels(pieces: Sequence[Column | list[str]]) -> Column | list[str] | None:
    """None if some are numbers and some are texts."""
    numbers = [piece for piece in pieces if isinstance(piece, Column)]
    if not numbers:
        return [text for piece in pieces if isinstance(piece, list) for text in piece]
    return _joined(numbers) if len(numbers) == len(pieces) else None


def _repeated(label: Column | list[str], times: int) -> Column | list[str]:
    return Column(label.values * times, label.scale) if isinstance(label, Column) else label * times
