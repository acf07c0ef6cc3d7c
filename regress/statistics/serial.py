"""What depends on the order of the residuals: Newey and West's errors, and Durbin and Watson's statistic.

Both are sums over *windows* of neighbouring rows in a group. With L lags, a window of L + 1 rows slides from where it
holds only the group's first row to where it holds only its last. With one lag, the rows a, b and c have the windows

    a   ab   bc   c

Two rows that are j apart share L + 1 - j windows, and that over L + 1 is Bartlett's weight for them. So Newey and
West's matrix is Σ m·mᵀ / (L + 1), where m is the total of the scores in a window. A group of fewer than L rows has
further windows that hold all of it, but those add nothing: a group's scores total 0.

Whoever reads a block sums the windows that lie within it, and hands on the L rows at each of its ends. From those,
the windows that cross from block to block are summed in order. The sums are exact, so the cuts make no difference.
"""

from collections.abc import Iterator, Mapping, Sequence
from fractions import Fraction
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch, Data, Labels, Rows, Task
from regress.core.column import Column
from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Floats, Ints
from regress.statistics.linear_fit import LinearFit
from regress.statistics.scores import GroupResiduals, Meat, Residuals, Scorer, within_doubles
from regress.sums.accumulate import Accumulator, PartialSums, packed, unpacked
from regress.sums.by_group import SumsByGroup
from regress.sums.plan import Plan
from regress.sums.triangle import Sums
from regress.terms.design import Design, Span
from regress.terms.expression import Evaluator

_VALUES_AT_ONCE = 1 << 18  # windows times the columns, which bounds the memory
_GROUP = 0  # the label by which the windows' values are summed


def newey_west_meats(data: Data, design: Design, scorers: Mapping[Key, Scorer], lags: int) -> Iterator[Meat]:
    """For each group, the products of its rows' scores, summed with Bartlett's weights."""
    for key, sums in _by_key(sums_of_scores(data, design, GroupResiduals(design.model, scorers), lags), list(scorers)):
        yield Meat(key, sums._replace(unit=sums.unit * (lags + 1)))


def durbin_watson(data: Data, design: Design, fits: Mapping[Key, LinearFit]) -> dict[Key, Fraction]:
    """For each group that has residuals, Σ(e - the e before)² / Σe². Each e is times the root of its row's weight."""
    residuals = {key: Residuals(fit) for key, fit in fits.items() if fit.rss}
    if not residuals:
        return {}
    steps = sums_of_steps(data, design, GroupResiduals(design.model, residuals))
    return {
        key: sums.value(0, 0) * residuals[key].unit_square / fits[key].rss
        for key, sums in _by_key(steps, list(residuals))
    }


def sums_of_scores(data: Data, design: Design, scorers: GroupResiduals, lags: int) -> SumsByGroup:
    return _sum_windows(data, design, scorers, _TotalScores(design.spans[:-1], lags))


def sums_of_steps(data: Data, design: Design, residuals: GroupResiduals) -> SumsByGroup:
    return _sum_windows(data, design, residuals, _Steps())


def _by_key(windows: SumsByGroup, keys: Sequence[Key]) -> Iterator[tuple[Key, Sums]]:
    """Each group's sums, less the constant."""
    for number, (sums, _) in windows.items():
        yield keys[int(number[0]) if number else 0], sums.select(range(1, len(sums.scales)))


class _Series(NamedTuple):
    """Rows that count, with each group's in their order."""

    groups: Ints  # numbered from 0
    residuals: Floats
    terms: list[Limbs]  # for each span that is wanted, the row's one entry in it
    places: list[Ints]  # and the column of that entry, if the span has categories

    @staticmethod
    def joined(pieces: Sequence["_Series"]) -> "_Series":
        if len(pieces) == 1:
            return pieces[0]
        groups, residuals, terms, places = zip(*pieces)
        return _Series(
            np.concatenate(groups),
            np.concatenate(residuals),
            [Limbs.joined(vectors).tightened() for vectors in zip(*terms)],
            [*map(np.concatenate, zip(*places))],
        )

    def take(self, rows: Ints) -> "_Series":
        terms = [term.take(rows) for term in self.terms]
        return _Series(self.groups[rows], self.residuals[rows], terms, [places[rows] for places in self.places])

    def extents(self) -> tuple[Ints, Ints]:
        """For each row, where its group starts and stops. The rows must be sorted by group."""
        cuts = np.flatnonzero(np.diff(self.groups, prepend=-1, append=-1))
        lengths = np.diff(cuts)
        return cuts[:-1].repeat(lengths), cuts[1:].repeat(lengths)

    def exact_residuals(self) -> Limbs:
        try:
            return Limbs.of_floats(self.residuals)
        except OverflowError:  # Their sizes are too far apart for the quick way.
            return Limbs.like(Column.of_floats(self.residuals.tolist()))


class _Measure(Protocol):
    """A vector of `size` values for each window, of which the products are to be summed."""

    lags: int
    size: int
    spans: Sequence[Span]  # the terms that it needs

    def values(self, series: _Series, starts: Ints, stops: Ints) -> list[Limbs]:
        """No window starts at the series' first row."""


class _TotalScores:
    """Each of the design's columns times the residual, totalled over the window."""

    def __init__(self, spans: Sequence[Span], lags: int) -> None:
        self.lags = lags
        self.size = spans[-1].places.stop
        self.spans = spans

    def values(self, series: _Series, starts: Ints, stops: Ints) -> list[Limbs]:
        residuals = series.exact_residuals()
        before, last = _as_slice(starts - 1), _as_slice(stops - 1)
        places_by_span = iter(series.places)
        totals = []
        for span, term in zip(self.spans, series.terms):
            scores = residuals * term if span.base else residuals
            if span.codings:
                places = next(places_by_span)
                totals += [self._totals(scores.signed(places == place), before, last) for place in span.places]
            else:
                totals.append(self._totals(scores, before, last))
        return totals

    def _totals(self, values: Limbs, before: Ints | slice, last: Ints | slice) -> Limbs:
        """As differences of running totals. Those may wrap round, which does a difference that fits no harm."""
        width = self.lags + 1
        if values.bound * width >= 1 << 62:
            values = values.narrow()
        parts = [running[last] - running[before] for running in map(np.cumsum, values.parts)]
        return Limbs(parts, len(parts[0]), values.bound * width, values.size * width, values.scale)


class _Steps:
    """From a window's first residual to its last, which is 0 for the windows of one row at a group's ends."""

    lags = 1
    size = 1
    spans: Sequence[Span] = ()

    def values(self, series: _Series, starts: Ints, stops: Ints) -> list[Limbs]:
        residuals = series.exact_residuals()
        return [residuals.take(stops - 1) - residuals.take(starts)]


def _as_slice(places: Ints) -> Ints | slice:
    """If they are consecutive, as they are without groups. A slice needs no copy."""
    return slice(places[0], places[-1] + 1) if (np.diff(places) == 1).all() else places


class _WindowSums:
    """For each group, the sums of products of a constant and a measure's values."""

    def __init__(self, measure: _Measure, keys: Sequence[Key]) -> None:
        self.plan = Plan(1 + measure.size, (_GROUP,) if any(keys) else (), {})
        self._measure = measure
        self._levels = ["", *map(str, range(len(keys)))]
        self._accumulator = Accumulator(self.plan, unpacked)

    def add(self, series: _Series, starts: Ints, stops: Ints) -> None:
        """Add these windows, which are in order."""
        step = _VALUES_AT_ONCE // self._measure.size
        for first in range(0, len(starts), step):
            self._add_piece(series, starts[first : first + step], stops[first : first + step])

    def _add_piece(self, series: _Series, starts: Ints, stops: Ints) -> None:
        offset = starts[0] - 1  # The piece opens with a spare row, which for the very first is any row at all.
        values = self._measure.values(series.take(np.arange(offset, stops[-1])), starts - offset, stops - offset)
        vectors = packed([values[0].filled(1), *values])
        labels = {_GROUP: Labels(series.groups[starts] + 1, self._levels)}
        self._accumulator.add(Batch(starts, vectors, labels))

    def finish(self) -> PartialSums:
        return self._accumulator.finish()


class _Ends(NamedTuple):
    """Of a block: each group's first and last L rows there, which for a group with few is all of them."""

    series: _Series
    are_open: Flags  # whether the window that ends at a row has yet to be summed


class _WithinBlocks(Task[_Ends | None]):
    """Sums the windows that lie within each block."""

    cost = 20.0

    def __init__(self, design: Design, residuals: GroupResiduals, measure: _Measure) -> None:
        self._model = design.model
        self._residuals = residuals
        self._measure = measure
        self._sums = _WindowSums(measure, residuals.keys)

    def take(self, rows: Rows) -> _Ends | None:
        pieces = [(batch.lines, batch.apply(self._series_of)) for batch in rows.batches]
        if not pieces:
            return None
        series = _in_order(pieces)
        lags, row = self._measure.lags, np.arange(len(series.groups))
        group_starts, group_stops = series.extents()
        are_open = row - lags < group_starts
        last_rows = np.flatnonzero(~are_open)
        self._sums.add(series, last_rows - lags, last_rows + 1)
        at_ends = np.flatnonzero(are_open | (row + lags >= group_stops))
        return _Ends(series.take(at_ends), are_open[at_ends]) if len(at_ends) else None

    def _series_of(self, batch: Batch[AnyVector]) -> _Series:
        """A row is in group -1 if it does not count: it has no weight, or its group has no residuals."""
        model, spans, evaluator = self._model, self._measure.spans, Evaluator(batch)
        groups = np.full(len(batch.lines), -1)
        residuals = np.zeros(len(batch.lines))
        counted = np.arange(len(batch.lines))
        if weights := model.weigh(evaluator):
            counted = np.flatnonzero(weights.signs())
        if len(counted):
            with_weight = batch if len(counted) == len(groups) else batch.take(counted)
            with within_doubles():
                groups[counted], [residuals[counted]] = self._residuals.values(with_weight)
        bases = [model.bases[span.base] for span in spans]
        terms = [Limbs.like(evaluator.checked(term.node, term.name)) for term in bases]
        return _Series(groups, residuals, terms, [span.places_of(batch.labels) for span in spans if span.codings])

    def finish(self) -> PartialSums:
        return self._sums.finish()


def _in_order(pieces: Sequence[tuple[Ints, _Series]]) -> _Series:
    """The rows that count, by group and then by line. A reader gives a block in batches, in any order."""
    lines = np.concatenate([lines for lines, _ in pieces])
    series = _Series.joined([series for _, series in pieces])
    keys = series.groups * (lines.max() + 1) + lines
    if series.groups[0] >= 0 and (keys[1:] > keys[:-1]).all():
        return series
    order = np.argsort(keys, kind="stable")
    return series.take(order[series.groups[order] >= 0])


class _AcrossBlocks:
    """Sums the other windows, from the blocks' ends in their order. It holds the last L rows of each group."""

    def __init__(self, measure: _Measure, keys: Sequence[Key]) -> None:
        self.sums = _WindowSums(measure, keys)
        self._lags = measure.lags
        self._held: list[_Ends] = []  # the rows that are held, and then the ends that have come since

    def add(self, ends: _Ends) -> None:
        self._held.append(ends)
        # With many groups the held rows may be many too, so they are sorted again only when as many more have come.
        held, *waiting = (len(piece.are_open) for piece in self._held)
        if sum(waiting) >= held:
            self._sum_open_windows()

    def _sum_open_windows(self) -> None:
        series = _Series.joined([ends.series for ends in self._held])
        order = np.argsort(series.groups, kind="stable")
        series = series.take(order)
        last_rows = np.flatnonzero(np.concatenate([ends.are_open for ends in self._held])[order])
        group_starts, group_stops = series.extents()
        self.sums.add(series, np.maximum(last_rows - self._lags, group_starts[last_rows]), last_rows + 1)
        latest = np.flatnonzero(np.arange(len(order)) + self._lags >= group_stops)
        self._held = [_Ends(series.take(latest), np.zeros(len(latest), bool))]

    def finish(self) -> PartialSums:
        """With the windows that slide off the end of each group."""
        if self._held:
            self._sum_open_windows()
            series = self._held[0].series
            self.sums.add(series, np.arange(len(series.groups)), series.extents()[1])
        return self.sums.finish()


def _sum_windows(data: Data, design: Design, residuals: GroupResiduals, measure: _Measure) -> SumsByGroup:
    """Read the rows again, for the sums of products of a constant and the measure's values, by the groups' numbers."""
    across = _AcrossBlocks(measure, residuals.keys)
    scan = data.scan(design.model.selection(), partial(_WithinBlocks, design, residuals, measure))
    for ends in scan:
        if ends:
            across.add(ends)
    return SumsByGroup(across.sums.plan, [*scan.kept, across.finish()])
