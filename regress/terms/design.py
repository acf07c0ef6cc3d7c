"""A model's columns once the levels of its categories are known, coded and ordered as R's model.matrix has them.

The matrix itself is never made. Each of its columns has a *place*, and each term a span of places, of which a row
fills at most one.
"""

import itertools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from regress.core import limits
from regress.core.batch import Indexes, Labels
from regress.core.errors import RegressError, listed, quoted
from regress.terms.expression import ONE, spellings
from regress.terms.model import Model
from regress.terms.term import Factor, Term

if TYPE_CHECKING:
    from regress.core.ndarrays import Ints

UNSEEN = -(1 << 40)  # a place so far below 0 that no sum of others hides it
_BASELINE = -(1 << 20)  # likewise, but no sum of these comes near UNSEEN


class Positions:
    """Where each label is among some levels. It keeps what it has looked up, as a reader's levels only ever grow."""

    def __init__(self, positions: dict[str, int]) -> None:
        self._positions = _with_other_spellings(positions)
        self._levels: list[str] | None = None  # the reader's, which `_by_code` is for
        self._by_code: Ints

    def of(self, labels: Labels) -> Indexes:
        """Return an array of each row's position, which is UNSEEN for a level that has none."""
        import numpy as np

        if labels.levels is not self._levels:
            self._levels = labels.levels
            self._by_code = np.zeros(0, np.int64)
        if new_levels := labels.levels[len(self._by_code) :]:
            new_positions = map(self._positions.get, new_levels, itertools.repeat(UNSEEN))
            self._by_code = np.append(self._by_code, np.fromiter(new_positions, np.int64))
        return self._by_code.take(labels.codes)


def _with_other_spellings(positions: dict[str, int]) -> dict[str, int]:
    """Let a bool find its level however it is spelled: a fit to a frame has TRUE, where a file may have True."""
    others: dict[str, int] = {}
    for ways in map(spellings, ("TRUE", "FALSE")):
        if seen := [way for way in ways if way in positions]:
            others |= dict.fromkeys(ways, positions[seen[0]])
    return others | positions if others else positions


class Span(NamedTuple):
    """The places that one term takes."""

    name: str
    base: int  # the place of its numeric part among the model's bases
    places: range
    codings: tuple[tuple[int, Positions], ...] = ()  # each category's column, and what its levels add to the place

    def places_of(self, labels: dict[int, Labels]) -> Indexes:
        """Return each row's place: below 0 at a baseline, and below UNSEEN / 2 at a level that the fit has not seen.

        A term with no category has one place for all rows, and that is returned in place of an array.
        """
        return sum((positions.of(labels[column]) for column, positions in self.codings), self.places.start)


class Design:
    """Place 0 is the constant. Then come the lesser absorbed columns' levels, the printed terms, and the response.

    `levels` has those of each category, and of each absorbed column but the `largest`, in order.
    Besides its arguments, a design has these:

    effects, terms, response  the spans of the lesser absorbed columns, of the predictors, and of the response
    spans                     all of those, after the constant's
    slopes                    the places of the predictors' coefficients
    printed                   those, and then the intercept's if it is printed
    names                     the name of each printed coefficient
    place_names               what a message calls each place but the response's
    baselines                 the level that each category loses in some printed term
    named_baselines           the places of chosen baselines, in terms that code every level

    So `y ~ x + bed`, with beds a, b and c, has x at place 1, bed=b and bed=c at 2 and 3, and y at 4.
    """

    def __init__(self, model: Model, levels: dict[int, list[str]], largest: int | None = None) -> None:
        self.model = model
        self.levels = levels
        self.largest = largest

        effects = _coded_effects(model, levels, largest)
        first_slope = effects[-1].places.stop if effects else 1
        terms = _coded_predictors(model, levels, first_slope)
        self.place_names = ["the intercept", *(name for coded in (*effects, *terms) for name in coded.names())]
        end = len(self.place_names)

        self.effects = [coded.span(0) for coded in effects]
        self.terms = [coded.span(base) for coded, base in zip(terms, model.base_of)]
        self.response = Span(model.response.name, len(model.bases) - 1, range(end, end + 1))
        self.spans = [Span("1", 0, range(1)), *self.effects, *self.terms, self.response]

        self.has_intercept = model.intercept and not model.absorbed
        self.slopes = list(range(first_slope, end))
        self.printed = list(self.slopes)
        self.names = self.place_names[first_slope:]
        if self.has_intercept:
            self.printed.append(0)
            self.names.append("intercept")

        self.baselines = {
            coding.factor: coding.baseline
            for coded in terms
            for coding in coded.codings
            if coding.baseline not in coding.levels
        }
        self.named_baselines = dict(pair for coded in terms for pair in coded.named_baselines())


class _Coding(NamedTuple):
    """How one category is coded in one term."""

    factor: Factor
    baseline: str
    levels: list[str]  # those that have a column; the baseline is first, if it has one


class _CodedTerm(NamedTuple):
    """A term that has a column for each combination of its categories' levels, from the place `start` on."""

    term: Term
    codings: list[_Coding]
    start: int

    @property
    def places(self) -> range:
        return range(self.start, self.start + math.prod(len(coding.levels) for coding in self.codings))

    def span(self, base: int) -> Span:
        offsets = []
        stride = 1
        for factor, baseline, levels in self.codings:
            positions = {baseline: _BASELINE} | {level: i * stride for i, level in enumerate(levels)}
            offsets.append((factor.column, Positions(positions)))
            stride *= len(levels)
        return Span(self.term.name, base, self.places, tuple(offsets))

    def names(self) -> Iterator[str]:
        """Yield a name for each place, such as `bmi*smoker=yes`."""
        if not self.term.pieces:
            yield self.term.name
            return
        for level_of in self._combinations():
            yield "*".join(
                f"{piece.name}={level_of[piece]}" if isinstance(piece, Factor) else piece.name
                for piece in self.term.pieces
            )

    def named_baselines(self) -> Iterator[tuple[int, Factor]]:
        """Yield each place that is at a baseline which the user chose, with that category."""
        for place, level_of in zip(self.places, self._combinations()):
            for factor, level in level_of.items():
                if level == factor.baseline:
                    yield place, factor

    def _combinations(self) -> Iterator[dict[Factor, str]]:
        """Yield each category's level, for each place in turn. The first category's changes fastest."""
        slowest_first = self.codings[::-1]
        for levels in itertools.product(*(coding.levels for coding in slowest_first)):
            yield {coding.factor: level for coding, level in zip(slowest_first, levels)}


def _coded_effects(model: Model, levels: dict[int, list[str]], largest: int | None) -> list[_CodedTerm]:
    """Code each absorbed column but the largest as a category that loses its first level."""
    effects = []
    start = 1
    for column in model.absorbed:
        if column == largest:
            continue
        factor = Factor(column, model.name_of(column))
        baseline, *others = levels[column]
        coded = _CodedTerm(Term(factor.name, ONE, (factor,)), [_Coding(factor, baseline, others)], start)
        refuse_many_columns(coded.places.stop - 1, coded.term, model.has_formula)
        effects.append(coded)
        start = coded.places.stop
    return effects


def _coded_predictors(model: Model, levels: dict[int, list[str]], first_slope: int) -> list[_CodedTerm]:
    terms = []
    start = first_slope
    for term, contrasts in zip(model.predictors, model.contrasts):
        codings = [
            _coding(factor, levels[factor.column], loses_baseline)
            for factor, loses_baseline in zip(term.factors, contrasts)
        ]
        coded = _CodedTerm(term, codings, start)
        refuse_many_columns(coded.places.stop - first_slope, term, model.has_formula)
        terms.append(coded)
        start = coded.places.stop
    return terms


def _coding(factor: Factor, levels: list[str], loses_baseline: bool) -> _Coding:
    if len(levels) < 2:
        raise RegressError(f"{factor.name} is {quoted(levels[0])} in every row, so the fit is not determined")
    baseline = levels[0] if factor.baseline is None else factor.baseline
    if baseline not in levels:
        raise RegressError(f"{factor.name} has no level {quoted(baseline)}; it has {listed(levels)}")
    others = [level for level in levels if level != baseline]
    return _Coding(factor, baseline, others if loses_baseline else [baseline, *others])


def refuse_many_columns(count: int, term: Term, has_formula: bool = False) -> None:
    """Raise an error if `count` columns, which end with this term's, are too many."""
    most = limits.TERMS - 1 if term.pieces else limits.TERMS  # A baseline counts as a term.
    if count <= most:
        return
    message = f"the levels of {term.name} bring the model to the limit of {limits.TERMS:,} terms"
    if len(term.pieces) != 1:
        raise RegressError(message)
    remedy = "absorb it, after a | at the end of the formula" if has_formula else "give the column to --absorb"
    raise RegressError(f"{message}; if its levels are of no interest, {remedy}")


def least_columns(term: Term, counts: dict[int, int]) -> int:
    """Return the fewest columns that a term can have, given the number of levels in each category."""
    return math.prod(max(1, counts[factor.column] - 1) for factor in term.factors)
