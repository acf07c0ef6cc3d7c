"""A model's columns once the levels of its categories are known, coded and ordered as R's model.matrix has them."""

import itertools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from regress.core import limits
from regress.core.batch import Labels
from regress.core.errors import RegressError, listed, quoted
from regress.terms.model import Factor, Model, Term

UNSEEN = -(1 << 40)  # a place so far below 0 that no sum of others hides it
_BASELINE = -(1 << 20)


class Positions:
    """Where each label is among some levels. It keeps what it has looked up, as a reader's levels only ever grow."""

    def __init__(self, positions: dict[str, int]) -> None:
        self._positions = positions
        self._source: list[str] | None = None
        self._known: Any = None

    def of(self, labels: Labels) -> Any:
        import numpy as np

        if labels.levels is not self._source:
            self._source, self._known = labels.levels, np.zeros(0, np.int64)
        if len(self._known) < len(labels.levels):
            more = map(self._positions.get, labels.levels[len(self._known) :], itertools.repeat(UNSEEN))
            self._known = np.append(self._known, np.fromiter(more, np.int64))
        return self._known.take(labels.codes)


class Span(NamedTuple):
    """The places that one term takes."""

    name: str
    base: int
    places: range
    codings: tuple[tuple[int, Positions], ...] = ()  # each category's column, and what its levels add to the place

    def places_of(self, labels: dict[int, Labels]) -> Any:
        """Each row's: below 0 at a baseline, and below UNSEEN / 2 at a level that the fit has not seen."""
        return sum((positions.of(labels[column]) for column, positions in self.codings), self.places.start)


class Design:
    """Place 0 is the constant. Then come the lesser absorbed columns' levels, the printed terms, and the response."""

    def __init__(self, model: Model, levels: dict[int, list[str]], largest: int | None = None) -> None:
        """`levels` has those of each category, and of each absorbed column but the `largest`, in order."""
        self.model = model
        self.levels = levels
        self.largest = largest
        self.baselines: dict[Factor, str] = {}  # of the categories that lose a column in some printed term
        self.named_baselines: dict[int, Factor] = {}  # the places of chosen baselines in terms that code every level
        self.place_names = ["the intercept"]
        self.effects = [
            self._span(_effect(model, column), 0, [True], False) for column in model.absorbed if column != largest
        ]
        self.terms = [*map(self._span, model.predictors, model.base_of, model.contrasts)]
        self.response = Span(
            model.response.name, len(model.bases) - 1, range(len(self.place_names), len(self.place_names) + 1)
        )
        self.has_intercept = model.intercept and not model.absorbed
        self.slopes = [place for span in self.terms for place in span.places]
        self.printed = self.slopes + [0] * self.has_intercept
        self.names = [self.place_names[place] if place else "intercept" for place in self.printed]
        self.spans = [Span("1", 0, range(1)), *self.effects, *self.terms, self.response]

    def _span(self, term: Term, base: int, contrasts: list[bool], is_printed: bool = True) -> Span:
        start, stride, codings, coded = len(self.place_names), 1, [], {}
        for factor, has_baseline in zip(term.factors, contrasts):
            levels = self.levels[factor.column]
            baseline = self._baseline(factor, term)
            if has_baseline and is_printed:
                self.baselines[factor] = baseline
            coded[factor] = [baseline] * (not has_baseline) + [level for level in levels if level != baseline]
            positions = {baseline: _BASELINE} | {level: i * stride for i, level in enumerate(coded[factor])}
            codings.append((factor.column, Positions(positions)))
            stride *= len(coded[factor])
        refuse_many_columns(start - 1 + stride - sum(len(each.places) for each in getattr(self, "effects", ())), term)
        self.place_names += _names(term, coded)
        for place, chosen in enumerate(itertools.product(*reversed(coded.values())), start):
            for factor, level in zip(reversed(coded), chosen):
                if level == factor.baseline:
                    self.named_baselines[place] = factor
        return Span(term.name, base, range(start, start + stride), tuple(codings))

    def _baseline(self, factor: Factor, term: Term) -> str:
        levels = self.levels[factor.column]
        if len(levels) < 2 and factor.column in self.model.categories:
            raise RegressError(f"{factor.name} is {quoted(levels[0])} in every row, so the fit is not determined")
        if factor.baseline is not None and factor.baseline not in levels:
            raise RegressError(f"{factor.name} has no level {quoted(factor.baseline)}; it has {listed(levels)}")
        return factor.baseline or levels[0]


def refuse_many_columns(count: int, term: Term) -> None:
    if count >= limits.TERMS + (not term.pieces):
        remedy = "; if its levels are of no interest, give the column to --absorb" if len(term.pieces) == 1 else ""
        raise RegressError(f"the levels of {term.name} bring the model to the limit of {limits.TERMS:,} terms{remedy}")


def least_columns(term: Term, counts: dict[int, int]) -> int:
    return math.prod(max(1, counts[factor.column] - 1) for factor in term.factors)


def _effect(model: Model, column: int) -> Term:
    return Term(model.schema.name(column), model.bases[0].node, (Factor(column, model.schema.name(column)),))


def _names(term: Term, coded: dict[Factor, list[str]]) -> Iterator[str]:
    """The first category's levels change fastest."""
    choices = [
        [f"{piece.name}={level}" for level in coded[piece]] if isinstance(piece, Factor) else [piece.name]
        for piece in term.pieces
    ]
    return ("*".join(reversed(chosen)) or term.name for chosen in itertools.product(*reversed(choices)))
