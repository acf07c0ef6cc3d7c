"""A table of unknowns whose rows do not share one line: they have a curve, or their own groups or held values.

Each row gets its polynomial in balls. A value is kept if its whole ball rounds to one double, as the definition's then
does too. The bounds of a line come from the definition's formula, whose constants are rounded in that way.
"""

import contextlib
from collections.abc import Mapping
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from regress.core.audit import Key
from regress.core.batch import AnyVector, Batch
from regress.core.column import Column
from regress.core.double_doubles import DoubleDoubles
from regress.core.errors import RegressError
from regress.core.limbs import Limbs
from regress.core.ndarrays import Flags, Floats, Ints
from regress.fast import real_roots
from regress.fast.digits import are_clear_of_ties
from regress.fast.group_rows import GroupForms
from regress.fast.line_roots import nearest_undone
from regress.fast.real_roots import Polynomials
from regress.fast.stacks.double_doubles import Balls, Rounded
from regress.fast.stacks.solutions import Solutions
from regress.statistics import Annotations, fieller, moderate
from regress.statistics.calibration import Question
from regress.statistics.inverse import NOTHING_HELD, places_of_u, weights_at
from regress.statistics.linear_fit import LinearFit
from regress.statistics.tails import t_quantile
from regress.sums.triangle import CONSTANT
from regress.terms.design import Design
from regress.terms.expression import ONE, Evaluator

_MOST_PLACES = 40  # for an interval, which takes the whole of each group's covariances
_CELLS_AT_ONCE = 1 << 20  # rows times the square of the degree
_LARGEST = 1e60  # of a coefficient of a row's polynomial, so that their products stay within the range of a double
_CLEARANCE = 1e-9  # relative, by which a root must be the nearest


class _Entry(NamedTuple):
    """What the rows have in one span: `multiples` of a `power` of u."""

    power: int
    places: Ints
    multiples: Balls | None  # None for 1

    def times(self, factors: Balls) -> Balls:
        return factors if self.multiples is None else factors * self.multiples


class _Margins(NamedTuple):
    """By group. A squared half-width is `scales` times a quadratic form in the `matrices`, and for a new row more."""

    matrices: DoubleDoubles
    scales: DoubleDoubles
    noises: DoubleDoubles  # what a new row of weight 1 adds
    are_undefined: Flags


class Unknowns:
    """Gives what `Calibration` would, for most rows."""

    def __init__(self, design: Design, fits: Mapping[Key, LinearFit], keys: tuple[int, ...], question: Question):
        self._design = design
        self._fits = fits
        self._keys = keys
        self._question = question
        self._unknown = question.unknown
        self._forms = GroupForms(design, fits)
        self._width = design.response.places.stop

    @staticmethod
    def of(fits: Mapping[Key, LinearFit], keys: tuple[int, ...], question: Question) -> "Unknowns | None":
        """None to decline."""
        fit, unknown = next(iter(fits.values()), None), question.unknown
        if not fit or unknown.source.is_time or (unknown.degree > 1 and places_of_u(fit.design, unknown) is None):
            return None
        if question.interval:
            has_covariances = not isinstance(fits, Solutions) or fits.fits.has_classical_errors
            if not has_covariances or len(question.model.clusters) > 1 or fit.raw.response > _MOST_PLACES:
                return None
        return Unknowns(fit.design, fits, keys, question)

    def annotate(self, batch: Batch[AnyVector]) -> tuple[list[Annotations], Batch[AnyVector]]:
        """Some rows' annotations, and the rows that are left to the definition, which also names any error."""
        groups = self._forms.groups_of(batch, self._keys)
        stacked = np.flatnonzero(self._forms.are_stacked[groups])
        annotations, are_left = [], np.ones(len(groups), bool)
        step = _CELLS_AT_ONCE // (2 * self._unknown.degree) ** 2
        for start in range(0, len(stacked), step):
            rows = stacked[start : start + step]
            with contextlib.suppress(RegressError, np.linalg.LinAlgError), np.errstate(all="ignore"):
                columns, are_certain = self._solved(batch.take(rows), groups[rows])
                if are_certain.any():
                    lines = np.asarray(batch.lines)[rows[are_certain]]
                    annotations.append(Annotations(lines, [column[are_certain] for column in columns]))
                    are_left[rows[are_certain]] = False
        return annotations, batch.take(np.flatnonzero(are_left))

    def _solved(self, batch: Batch[AnyVector], groups: Ints) -> tuple[list[Floats], Flags]:
        """A column for each of the question's names, and the rows in which all are certain."""
        response = self._question.model.response
        ys = batch.apply(lambda rows: Evaluator(rows).checked(response.node, response.name))
        entries, gaps, are_certain = self._gaps(batch, ys, groups)

        if self._unknown.degree == 1:
            us, lack_roots = Balls(-gaps[0].centre, gaps[0].radius) / gaps[1], np.zeros(len(groups), bool)
        else:
            us, lack_roots = self._central_roots(gaps, groups)
        columns, have_all = self._columns(batch, groups, entries, gaps, us, by_formula=self._unknown.degree == 1)
        return [np.where(lack_roots, np.nan, column) for column in columns], are_certain & (have_all | lack_roots)

    def has_held_values(self) -> bool:
        """Whether every term has a value where the other columns are held."""
        try:
            self._entries(NOTHING_HELD, np.zeros(1, np.int64))
        except RegressError:
            return False
        return True

    def all_roots(self, ys: Limbs, groups: Ints) -> tuple[Floats, Flags]:
        """What `Curve.roots` gives, by name, row and root, with NaN after the last; and the rows that are certain."""
        batch = Batch[AnyVector](np.zeros(len(groups), np.int64), {}, {})
        entries, gaps, are_certain = self._gaps(batch, ys, groups)
        centres = self._centres[groups]
        about_centres = real_roots.shifted(gaps, centres)
        roots, radii, are_isolated = real_roots.estimates(about_centres)
        are_certain &= are_isolated
        found = []
        for estimates, radius in zip(roots.T, radii.T):
            us = real_roots.polished(about_centres, estimates, radius) + Balls.of(centres)
            columns, have_all = self._columns(batch, groups, entries, gaps, us, by_formula=False)
            are_certain &= have_all | np.isnan(estimates)
            found.append(np.where(np.isnan(estimates), np.nan, columns))
        unsorted = np.stack(found, axis=2)
        ascending = np.take_along_axis(unsorted, np.argsort(unsorted[:1], axis=2), axis=2)
        return ascending, are_certain & ~(np.diff(ascending[0]) == 0).any(axis=1)

    def _gaps(self, batch: Batch[AnyVector], ys: AnyVector, groups: Ints) -> tuple[list[_Entry], Polynomials, Flags]:
        """The rows' entries, each one's fit less its y as a polynomial, and the rows in which that is sound."""
        entries, are_certain = self._entries(batch, groups)
        gaps = [Balls.of(np.zeros(len(groups)))] * (self._unknown.degree + 1)
        gaps[0] -= Balls.after_a_step(moderate.pairs_of(ys))
        for entry in entries:
            coefficients = self._forms.coefficients.take(groups * self._width + entry.places)
            gaps[entry.power] += entry.times(Balls.after_a_step(coefficients))
        while len(gaps) > 2 and not (gaps[-1].roughly().any() or gaps[-1].radius.any()):
            gaps.pop()
        are_certain &= _are_in_range(gaps)
        return entries, gaps, are_certain

    def _columns(
        self,
        batch: Batch[AnyVector],
        groups: Ints,
        entries: list[_Entry],
        gaps: Polynomials,
        us: Balls,
        *,
        by_formula: bool,
    ) -> tuple[list[Floats], Flags]:
        """x and any bounds for these roots, and the rows in which they are certain."""
        xs, are_certain = self._undone(us)
        if self._question.digits:
            are_certain &= are_clear_of_ties(xs, self._question.digits)
        if not self._question.interval:
            return [xs], are_certain
        ends, have_ends = self._ends(batch, groups, entries, gaps, us, np.where(are_certain, xs, np.nan), by_formula)
        return [xs, *ends], are_certain & have_ends

    def _entries(self, batch: Batch[AnyVector], groups: Ints) -> tuple[list[_Entry], Flags]:
        """With the rows whose levels their groups have."""
        held: Batch[AnyVector] = self._question.held or batch
        entries, are_known = [_Entry(0, np.array(CONSTANT), None)], np.ones(len(groups), bool)
        for span, (power, cofactor) in zip(self._design.terms, self._unknown.monomials):
            multiples = None
            if cofactor != ONE:
                multiples = Balls.after_a_step(moderate.pairs_of(Evaluator(held).checked(cofactor, span.name)))
            places = span.places_of(held.labels)
            are_known &= self._forms.are_known(groups, places)
            entries.append(_Entry(power, self._forms.with_baselines(places), multiples))
        return entries, are_known

    def _central_roots(self, gaps: Polynomials, groups: Ints) -> tuple[Balls, Flags]:
        """Each row's root nearest the centre, with an infinite radius where that is in doubt; and which have none."""
        centres = self._centres[groups]
        about_centres = real_roots.shifted(gaps, centres)
        roots, radii, are_isolated = real_roots.estimates(about_centres)
        distances, rows = np.nan_to_num(np.abs(roots), nan=np.inf, posinf=np.inf), np.arange(len(groups))
        nearest = distances.argmin(axis=1)
        furthest = distances[rows, nearest] + radii[rows, nearest]
        furthest += _CLEARANCE * (furthest + np.abs(centres))
        is_nearest = (distances - radii <= furthest[:, None]).sum(axis=1) == 1
        us = real_roots.polished(about_centres, roots[rows, nearest], radii[rows, nearest]) + Balls.of(centres)
        us.radius[~(are_isolated & is_nearest)] = np.inf
        return us, are_isolated & np.isnan(roots).all(axis=1)

    @cached_property
    def _centres(self) -> Floats:
        """Roughly each group's mean of u."""
        places = places_of_u(self._design, self._unknown) or [CONSTANT]  # A line may have none, and any centre will do.
        if isinstance(self._fits, Solutions):
            totals = [self._fits.totals(place).roughly() for place in places]
            centres: Floats = np.sum(totals, axis=0) / self._fits.totals(CONSTANT).roughly()
            return centres
        fits = self._fits.values()
        return moderate.doubles([sum(fit.raw.value(i, CONSTANT) for i in places) / fit.total_weight for fit in fits])

    def _undone(self, us: Balls) -> Rounded:
        if not self._unknown.steps:
            return _nearest(us)
        return Rounded(*nearest_undone(us.centre.high, us.centre.low, 2 * us.radius, self._unknown.steps))

    # Intervals

    def _ends(
        self,
        batch: Batch[AnyVector],
        groups: Ints,
        entries: list[_Entry],
        gaps: Polynomials,
        us: Balls,
        xs: Floats,
        by_formula: bool,
    ) -> tuple[list[Floats], Flags]:
        """The lower and upper bounds, and the rows in which they are certain."""
        margins = self._margins
        squares = [Balls.of(np.zeros(len(groups)))] * (2 * self._unknown.degree + 1)
        for count, entry in enumerate(entries):
            row_of_matrix = (groups * self._width + entry.places) * self._width
            for other in entries[: count + 1]:
                covariances = margins.matrices.take(row_of_matrix + other.places).scaled(1 if other is entry else 2)
                squares[entry.power + other.power] += other.times(entry.times(Balls.after_a_step(covariances)))
        scales, noises = (Balls.after_a_step(by_group.take(groups)) for by_group in (margins.scales, margins.noises))
        squares = [square * scales for square in squares]
        weights = self._weights(batch, xs)
        if by_formula:
            ends, are_certain = self._ends_of_lines(gaps[1], squares, noises, weights.high, us, xs)
        else:
            ends, are_certain = self._crossings(gaps, squares, noises / Balls.after_a_step(weights), us, xs)
        are_certain &= (weights.high > 0) & _are_in_range(squares)
        are_perfect = (weights.high > 0) & ~np.any([square.radius for square in (*squares, noises)], axis=0)
        are_undefined = margins.are_undefined[groups]
        ends = [np.select([are_undefined, are_perfect], [np.nan, xs], end) for end in ends]
        return ends, are_certain | are_undefined | are_perfect

    def _ends_of_lines(
        self, slopes: Balls, squares: Polynomials, noises: Balls, weights: Floats, us: Balls, xs: Floats
    ) -> tuple[list[Floats], Flags]:
        slopes_squared = slopes * slopes
        constant, linear, g = (square / slopes_squared for square in squares)
        centre = linear / (g * Balls.of(np.array([-2])))
        constants = [centre, constant - g * centre * centre, noises / slopes_squared, g, Balls.of(np.ones(1)) - g]
        values, certainties = zip(*map(_nearest, [*constants, us]))
        band = fieller.Band(*values[:-1])
        ends, are_extreme = fieller.bounds(band, values[-1], xs, weights, self._unknown.steps)
        are_moderate = np.all([_are_sizes_in_range(constant) for constant in band], axis=0)
        return ends, np.all(certainties, axis=0) & are_moderate & (band.least > 0) & (band.g > 0) & ~are_extreme

    def _crossings(
        self, gaps: Polynomials, squares: Polynomials, noises: Balls, us: Balls, xs: Floats
    ) -> tuple[list[Floats], Flags]:
        """Where the squared gap next equals the squared half-width, on each side of the root."""
        origins, rows = us.roughly(), np.arange(len(xs))
        gaps, squares = real_roots.shifted(gaps, origins), real_roots.shifted(squares, origins)
        excesses = [Balls(-square.centre, square.radius) for square in squares]
        excesses[0] -= noises
        for i, a in enumerate(gaps):
            for j, b in enumerate(gaps):
                excesses[i + j] += a * b
        roots, radii, are_certain = real_roots.estimates(excesses)
        are_beside_the_root = np.abs(roots) <= radii + 2 * (np.abs(us.centre.low) + us.radius)[:, None]
        are_certain &= ~are_beside_the_root.any(axis=1) & (squares[0].roughly() > 2 * squares[0].radius)

        ends = []
        falls = sum(step.falls for step in self._unknown.steps) % 2
        for side in (-1, 1):
            nearest = np.where(side * roots > 0, side * roots, np.inf).argmin(axis=1)
            offsets = real_roots.polished(excesses, roots[rows, nearest], radii[rows, nearest])
            end, is_rounded = self._undone(offsets + Balls.of(origins))
            exists = side * roots[rows, nearest] > 0
            is_on_its_side = np.sign(end - xs) == (-side if falls else side)  # It is not, beyond a reciprocal's pole.
            are_certain &= ~exists | (is_rounded & is_on_its_side)
            ends.append(np.where(exists, end, np.nan))
        return ends[::-1] if falls else ends, are_certain

    def _weights(self, batch: Batch[AnyVector], xs: Floats) -> DoubleDoubles:
        """Each row's at its root, or else 0. If a weight such as 1/x fails for some rows, those above 0 may do."""
        question = self._question
        if not question.weight:
            return DoubleDoubles.of(np.ones(len(xs)))
        weights, batch = DoubleDoubles.zeros(len(xs)), question.with_held(batch)
        for rows in map(np.flatnonzero, (np.isfinite(xs), np.isfinite(xs) & (xs > 0))):
            if len(rows):
                with contextlib.suppress(RegressError, OverflowError):
                    at = Limbs.of_floats(xs[rows]) if batch.in_numpy else Column.of_floats(xs[rows].tolist())
                    weights[rows] = moderate.pairs_of(
                        weights_at(question.model, self._unknown.source, at, batch.take(rows))
                    )
                    break
        return weights

    @cached_property
    def _margins(self) -> _Margins:
        """Stacked solutions have inverses, to be scaled by the errors' variance. Other fits have covariances."""
        interval, fits = self._question.interval, self._fits
        assert interval
        if isinstance(fits, Solutions):
            dfs = (fits.counts - fits.ranks).tolist()
            if self._design.model.sigma:
                scales = [t_quantile(interval.level, None) ** 2] * len(dfs)
            else:
                factors = {df: t_quantile(interval.level, df) ** 2 / df if df > 0 else Fraction(0) for df in set(dfs)}
                scales = [factors[df] * Fraction(*rss) for df, *rss in zip(dfs, fits.rss.above, fits.rss.below)]
            matrices, noises = fits.inverses.entries, scales
            are_undefined = np.array([df <= 0 and not self._design.model.sigma for df in dfs])
        else:
            places = range(self._width)
            columns = (
                fit.covariance.column(i) if i in fit.solution.values else {} for fit in fits.values() for i in places
            )
            matrices = moderate.pairs(column.get(j, 0).as_integer_ratio() for column in columns for j in places)
            scales = [fit.critical_t(interval.level) ** 2 for fit in fits.values()]
            variances = (fit.error_variance for fit in fits.values())
            noises = [scale * variance if variance else Fraction(0) for scale, variance in zip(scales, variances)]
            are_undefined = np.array([not fit.covariance.column(fit.solution.places[0]) for fit in fits.values()])
        scale_pairs, noise_pairs = (moderate.pairs(map(Fraction.as_integer_ratio, each)) for each in (scales, noises))
        if not interval.of_new_row:
            noise_pairs = DoubleDoubles.zeros(len(scales))
        return _Margins(matrices, scale_pairs, noise_pairs, are_undefined)


def _nearest(balls: Balls) -> Rounded:
    high, low, doubt = balls.centre.high, balls.centre.low, 2 * balls.radius
    highest = high + (low + doubt)
    return Rounded(highest, (highest == high + (low - doubt)) & np.isfinite(highest))


def _are_sizes_in_range(values: Floats | float) -> Flags:
    sizes = np.abs(values)
    are_in_range: Flags = (sizes == 0) | ((sizes > 1 / _LARGEST) & (sizes < _LARGEST))
    return are_in_range


def _are_in_range(polynomials: Polynomials) -> Flags:
    are_in_range: Flags = np.all([_are_sizes_in_range(each.roughly()) for each in polynomials], axis=0)
    return are_in_range
