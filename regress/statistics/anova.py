"""The analysis of variance, with each term added in turn as R's anova does."""

from fractions import Fraction
from typing import NamedTuple

from regress.solver.solution import Accuracy, Problem, Solution, solve
from regress.statistics import Value, p_value, ratio
from regress.statistics.linear_fit import LinearFit
from regress.terms.design import Design


class Variation(NamedTuple):
    """A line of the analysis."""

    name: str
    df: Value = None
    sum_sq: Value = None
    mean_sq: Value = None
    f: Value = None
    p: Value = None


def anova(design: Design, fit: LinearFit | None) -> list[Variation]:
    """A line for each term and one for the residuals. With no fit, they have only their names."""
    from regress.terms.term_names import RESIDUALS, term_names

    names = term_names(design.model)
    if not fit:
        return [*map(Variation, [*names, RESIDUALS])]
    explained = _explained_in_order(fit)
    lines = [
        _line(fit, name, [explained[place] for place in span.places if place in explained])
        for name, span in zip(names, design.terms)
    ]
    return [*lines, Variation(RESIDUALS, fit.df, fit.rss, fit.rss / fit.df if fit.df else None)]


def _line(fit: LinearFit, name: str, shares: list[Fraction]) -> Variation:
    """`shares` is what each of the term's columns explains."""
    if not shares:
        return Variation(name, 0, 0)
    squares = sum(shares, Fraction(0))
    mean = squares / len(shares)
    f = None if fit.error_variance is None else ratio(mean, fit.error_variance)
    return Variation(name, len(shares), squares, mean, f, p_value(f, len(shares), fit.covariance.df))


def _explained_in_order(fit: LinearFit) -> dict[int, Fraction]:
    """What each column explains of the response, after those before it in the model.

    The solver eliminates the largest category first. The terms before it are then solved again alone, and the category
    gets what they leave of the share that they have together.
    """
    solution, response = fit.solution, fit.raw.response
    explained = solution.explained(response)
    first = next(iter(solution.places), None)
    moved = next((span.places for span in fit.design.terms if first in span.places), range(0))
    earlier = [place for place in solution.places if place < moved.start]
    if not earlier:
        return explained
    alone = solve(Problem(solution.sums, earlier), Accuracy.COMBINATIONS)
    explained_alone = alone.explained(response)
    if solution.is_exact and alone.is_exact:
        together = sum(share for place, share in explained.items() if place < moved.stop)
        left = together - sum(explained_alone.values(), Fraction(0))
    else:
        places = [place for place in solution.places if place < moved.stop]
        left = _squares_between(solve(Problem(solution.sums, places), Accuracy.COEFFICIENTS), alone)
    category = {place: Fraction(0) for place in moved if place in explained}
    category[solution.places[0]] = left
    return explained | explained_alone | category


def _squares_between(larger: Solution, smaller: Solution) -> Fraction:
    """What one fit explains beyond another that has some of its terms: the squares of their fitted values' differences.

    To subtract what each explains would leave no digits of a small difference, and could not tell it from 0.
    """
    if not any(value for place, value in larger.values.items() if place not in smaller.values):
        return Fraction(0)
    return larger.sums.squares_of(
        {place: value - smaller.values.get(place, 0) for place, value in larger.values.items()}
    )
