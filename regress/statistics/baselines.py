"""Which level of each category the coefficients of its other levels are really measured from."""

from regress.statistics.linear_fit import LinearFit
from regress.terms.design import Design, Span
from regress.terms.model import Factor


def baselines_of(fit: LinearFit) -> dict[Factor, str]:
    """A category is left out unless the same level holds in every term that has one for it."""
    design, model = fit.design, fit.design.model
    verdicts: dict[Factor, list[bool]] = {}
    for term, span, contrasts in zip(model.predictors, design.terms, model.contrasts):
        dropped = {place for place in span.places if place not in fit.solution.values}
        if not term.factors or len(dropped) == len(span.places):
            continue
        is_entangled = _is_entangled(fit, span)
        for factor, has_contrast in zip(term.factors, contrasts):
            if has_contrast:
                verdicts.setdefault(factor, []).append(not is_entangled)
            elif is_entangled and dropped and dropped == _named_places(design, span, factor):
                verdicts.setdefault(factor, []).append(True)  # every level had a column, and the named one lost it
    holding = (factor for factor, holds in verdicts.items() if all(holds))
    return {factor: factor.baseline or design.baselines[factor] for factor in holding}


def _named_places(design: Design, span: Span, factor: Factor) -> set[int]:
    return {place for place in span.places if design.named_baselines.get(place) == factor}


def _is_entangled(fit: LinearFit, span: Span) -> bool:
    """Whether a coefficient of this term takes part in a dependence, and so is measured from a dropped column too."""
    if len(fit.slopes) == len(fit.design.slopes):
        return False
    return any(fit.dependence.get(place) for place in span.places if place in fit.solution.values)
