"""What reports call each of a model's terms, and which term or coefficient a user's text stands for."""

import re
from collections import Counter

from regress.core.errors import UsageError, listed, quoted
from regress.core.text import folded
from regress.terms.contrasts import Monomial, monomial_of
from regress.terms.design import Design
from regress.terms.model import Model
from regress.terms.named import terms_in
from regress.terms.term import Factor, Term
from regress.terms.tokens import parted

RESIDUALS = "residuals"  # the last line of an analysis of variance
_INTERCEPT_IN_R = "(Intercept)"


def term_names(model: Model) -> list[str]:
    """A name for each predictor, which is neither another's nor that of the residuals.

    So `y ~ x + factor(x) + residuals` has x, factor(x) and {residuals}. Columns of one name go by their numbers.
    """
    terms = model.predictors
    names = [f"{{{RESIDUALS}}}" if term.name == RESIDUALS else term.name for term in terms]
    names = _where_shared(names, [_with_factor_calls(term) for term in terms])
    names = _where_shared(names, [term.formula for term in terms])
    return _where_shared(names, [f"{name} (term {number})" for number, name in enumerate(names, 1)])


def _where_shared(names: list[str], longer_names: list[str]) -> list[str]:
    counts = Counter([*names, RESIDUALS])
    return [longer if counts[name] > 1 else name for name, longer in zip(names, longer_names)]


def _with_factor_calls(term: Term) -> str:
    names = [f"factor({piece.name})" if isinstance(piece, Factor) else piece.name for piece in term.pieces]
    return "*".join(names) or term.name


def _multiplied(term: Term) -> Monomial:
    """All that a product is made of, whatever their order and however I() groups them."""
    pieces = term.pieces or [term]
    return monomial_of([piece if isinstance(piece, Factor) else Term("", piece.node) for piece in pieces])


class CoefficientNames:
    """Finds terms and coefficients by their printed names, or by any other way to write the same term.

    Until the rows are read there is no `design`. Each term then has one place, and any level is taken on trust.
    """

    def __init__(self, model: Model, design: Design | None = None) -> None:
        self.model = model
        self.terms = term_names(model)
        self._design = design
        if design:
            self.spans = [span.places for span in design.terms]
            self._names = dict(zip(design.printed, design.names))
        else:
            self.spans = [range(place, place + 1) for place in range(1, len(self.terms) + 1)]
            self._names = {place: _with_any_level(term, "...") for place, term in enumerate(model.predictors, 1)}
            if model.intercept and not model.absorbed:
                self._names[0] = "intercept"
        self.longest = max(map(len, self._names.values()), default=0)
        self._places: dict[str, list[int]] = {_INTERCEPT_IN_R: [0]} if 0 in self._names else {}
        for place, name in self._names.items():
            self._places.setdefault(name, []).append(place)
        self._of_levels = [place for span, term in zip(self.spans, model.predictors) if term.pieces for place in span]
        self._on_trust: dict[str, int] = {}
        self._monomials = [_multiplied(term) for term in model.predictors]

    def printed(self, name: str) -> int | None:
        """The place of the coefficient that has exactly this name."""
        places = self._places.get(name, [])
        if len(places) > 1:
            remedy = f"write {_INTERCEPT_IN_R} for the constant, and " if 0 in places else "write "
            raise UsageError(f"two coefficients are named {quoted(name)}; {remedy}a column by its number, as c3")
        return places[0] if places else None

    def term(self, text: str) -> int | None:
        """The index of the predictor that the text stands for."""
        if text in self.terms:
            self.printed(text)  # A column may be named intercept, and this refuses to guess.
            return self.terms.index(text)
        if re.fullmatch(r"[-0-9 ]+", text):  # In a hypothesis these are numbers, and not columns.
            return None
        try:
            terms = terms_in("*".join(parted(text, ":")), self.model.schema, as_predictors=True)
        except UsageError:
            return None
        if len(terms) != 1:
            return None
        formulas = [term.formula for term in self.model.predictors]
        if terms[0].formula in formulas:
            return formulas.index(terms[0].formula)
        monomial = _multiplied(terms[0])
        return self._monomials.index(monomial) if monomial in self._monomials else None

    def coefficient(self, text: str) -> int | None:
        """The place of the coefficient that the text stands for. It may be in braces or backquotes."""
        name = text[1:-1] if re.fullmatch(r"\{[^{}]*\}|`[^`]*`", text) else text
        if (place := self.printed(name)) is not None:
            return place
        for spelling in dict.fromkeys([text, name]):
            index = self.term(spelling)
            if index is not None and not self.model.predictors[index].pieces:
                return self.spans[index].start
        if folded(name) == "intercept" and 0 in self._names:
            return 0
        return self._level(name) if "=" in name else None

    def _level(self, name: str) -> int | None:
        if self._design:
            places = [place for place in self._of_levels if _compact(self._names[place]) == _compact(name)]
            return places[0] if len(places) == 1 else None
        patterns = (re.escape(_compact(_with_any_level(term, "\0"))) for term in self.model.predictors if term.pieces)
        if any(re.fullmatch(pattern.replace("\0", ".*"), _compact(name)) for pattern in patterns):
            return self._on_trust.setdefault(name, -1 - len(self._on_trust))
        return None

    def why_none(self, text: str) -> str:
        """Why the text stands for no coefficient, and what to write."""
        if (index := self.term(text)) is not None:
            example = f"{{{self._names[self.spans[index].start]}}}"
            return f"{text} has a coefficient for each level; test it alone, or put a level's in braces, as {example}"
        baselines = self._design.baselines if self._design else {}
        if any(_compact(text) == _compact(f"{factor.name}={level}") for factor, level in baselines.items()):
            return f"{text} is the baseline, from which the other levels are measured; write 0 for it"
        return f"no coefficient {quoted(text)}; the fit has {listed(list(self._names.values()))}"


def _with_any_level(term: Term, level: str) -> str:
    names = [f"{piece.name}={level}" if isinstance(piece, Factor) else piece.name for piece in term.pieces]
    return "*".join(names) or term.name


def _compact(name: str) -> str:
    """
    >>> _compact("BMI : {smoker = yes}")
    'bmi*smoker=yes'
    """
    return re.sub("[ {}`]", "", folded(name)).replace(":", "*")
