"""A fit as an equation whose rounded numbers still give its curve.

Far from x = 0 they would not: a slope in days, rounded to its error, is multiplied by 20,000. So a polynomial in a
date, or in a column such as a year, is written about an origin near the first row.
"""

import math
from collections.abc import Sequence
from datetime import timedelta
from fractions import Fraction
from typing import NamedTuple

from regress.core.dates import EPOCH, are_durations
from regress.reports.plot.axes import DAY, base_of
from regress.reports.plot.names import indicators, levels_by_place, multiplicand, raised, term_name
from regress.reports.plot.sample import Row
from regress.reports.plot.shapes import Equation, Quality, Summand
from regress.statistics import Value, log, root
from regress.statistics.covariance import Combination
from regress.statistics.linear_fit import LinearFit
from regress.sums.triangle import CONSTANT
from regress.terms.design import Design
from regress.terms.expression import ONE, Node, as_decimal

_MOST_SUMMANDS = 12  # No caption has room for more.
_DIGITS_WITHOUT_ERROR = 4
_FAR = 10  # times the rows' range, from 0


class Polynomial(NamedTuple):
    """In one term. `y ~ x*bed` has one for all the rows, and one that `[bed=south]` multiplies."""

    places: dict[int, int]  # of the coefficient of each power, from 0 up
    indicators: str


class Origin(NamedTuple):
    """The value of a column or a time that the polynomials in it are written about."""

    value: Fraction  # in the units of the term
    symbol: str  # of the term less the origin
    definition: str = ""
    polynomials: Sequence[Polynomial] = ()

    @property
    def moves_only_intercept(self) -> bool:
        return all(polynomial.places[0] == CONSTANT and len(polynomial.places) == 2 for polynomial in self.polynomials)


def quality_of(fit: LinearFit) -> Quality:
    return Quality(fit.r2, fit.within_r2, fit.chi2, fit.df)


def origin_of(design: Design, rows: Sequence[Row]) -> Origin | None:
    """Return an origin near the first of the rows, if the model has whole polynomials that lie far from their own."""
    model = design.model
    for term in model.predictors:
        node = term.node
        if node.op not in ("cell", "days", "seconds"):
            continue
        polynomials = _polynomials_in(node.formula, design)
        cells = [Fraction(*row.values[node.inputs[0]]) for row in rows]
        if not polynomials or min(cells) == max(cells):
            continue
        if node.op == "cell":
            origin = _round_origin(model.schema.name(node.inputs[0].column), cells)
        else:
            origin = _time_origin(node, cells, symbol="τ" if "t" in model.schema.names else "t")
        if origin:
            return origin._replace(polynomials=polynomials)
    return None


def _polynomials_in(formula: str, design: Design) -> list[Polynomial]:
    """Return those in one term; or none if any lacks a power, as moving the origin would bring that in."""
    by_levels: dict[frozenset[tuple[int, str]], Polynomial] = {}
    if design.has_intercept:
        by_levels[frozenset()] = Polynomial({0: CONSTANT}, "")
    for term, span in zip(design.model.predictors, design.terms):
        if not term.node.variables:
            power = 0
        elif base_of(term.node).formula == formula:
            power = int(term.node.value) if term.node.op == "^" else 1
        else:
            continue
        if power == 0 and term.node != ONE:  # A constant multiplies the categories.
            return []
        for place, levels in levels_by_place(design, term, span).items():
            key = frozenset((factor.column, level) for factor, level in levels.items())
            by_levels.setdefault(key, Polynomial({}, indicators(levels))).places[power] = place
    polynomials = [polynomial for polynomial in by_levels.values() if max(polynomial.places) > 0]
    are_whole = all(len(polynomial.places) == max(polynomial.places) + 1 for polynomial in polynomials)
    return polynomials if are_whole else []


def _round_origin(name: str, cells: list[Fraction]) -> Origin | None:
    spread = max(cells) - min(cells)
    if min(cells) < _FAR * spread:
        return None
    unit = Fraction(10) ** _exponent(spread)
    value = min(cells) // unit * unit
    return Origin(value, f"({name} − {as_decimal(value.numerator, value.denominator)})")


def _time_origin(node: Node, seconds: list[Fraction], symbol: str) -> Origin | None:
    if are_durations(seconds, node.inputs[0].format):
        return None
    step = DAY if node.op == "days" else 1
    whole = min(seconds) // step
    try:
        time = EPOCH + timedelta(seconds=whole * step)
    except OverflowError:  # A zone can put the first day of the calendar before it.
        return None
    text = time.date().isoformat() if whole * step % DAY == 0 else f"{time.replace(tzinfo=None)} UTC"
    return Origin(Fraction(whole), symbol, f"{symbol} is in {node.op} from {text}")


def equation_of(fit: LinearFit, origin: Origin | None) -> Equation | None:
    """Return None if it would be far too long to show."""
    design, coefficients = fit.design, fit.solution.values
    places = [place for place in design.printed if place in coefficients]
    if not 0 < len(places) <= _MOST_SUMMANDS:
        return None
    factors = {CONSTANT: ""} | {
        place: multiplicand(term, levels)
        for term, span in zip(design.model.predictors, design.terms)
        for place, levels in levels_by_place(design, term, span).items()
    }
    errors = dict(zip(design.printed, fit.se))
    summands = {
        place: _summand(fit, coefficients[place], errors[place], {place: Fraction(1)}, factors[place])
        for place in places
    }
    definition = ""
    if origin and all(coefficients.keys() >= {*polynomial.places.values()} for polynomial in origin.polynomials):
        for polynomial in origin.polynomials:
            summands |= _about(origin, polynomial, fit)
        definition = origin.definition
    return Equation(term_name(design.model.response), [*summands.values()], bool(fit.effects), definition)


def _about(origin: Origin, polynomial: Polynomial, fit: LinearFit) -> dict[int, Summand]:
    """Return the polynomial's summands in powers of u − a, by the binomial theorem."""
    a, places = origin.value, polynomial.places
    top = max(places)
    summands = {}
    for power, place in places.items():
        shares = {places[k]: math.comb(k, power) * a ** (k - power) for k in range(power, top + 1)}
        column = {places[k]: math.comb(power, k) * (-a) ** (power - k) for k in range(power + 1)}
        coefficient = sum((share * fit.solution.values[other] for other, share in shares.items()), Fraction(0))
        variance = fit.covariance.variance_of(shares)
        error = None if variance is None else root(variance)
        monomial = {0: "", 1: origin.symbol}.get(power, origin.symbol + raised(power))
        factor = f"{monomial} {polynomial.indicators}".strip()
        summands[place] = _summand(fit, coefficient, error, column, factor)
    return summands


def _summand(fit: LinearFit, coefficient: Fraction, error: Value, column: Combination, factor: str) -> Summand:
    """The coefficient ends with its error's second digit, or later if that would move the curve by a visible amount.

    `column` is what it multiplies, as a combination of the design's columns.
    """
    if error:
        last_place = _exponent(Fraction(error)) - 1
    else:
        last_place = _exponent(coefficient or Fraction(1)) + 1 - _DIGITS_WITHOUT_ERROR
    squares = sum(a * b * fit.raw.value(i, j) for i, a in column.items() for j, b in column.items())
    # Rounding moves the curve by half a unit at most: a quarter of the scatter, or a 2,000th of the response's spread.
    tolerated_squares = max(fit.rss / 2**2, fit.tss / 1000**2)
    if squares and tolerated_squares:
        last_place = min(last_place, _exponent(tolerated_squares / squares) // 2)
    return Summand(coefficient, error, last_place, factor)


def _exponent(value: Fraction) -> int:
    """Return the power of ten of the first digit.

    >>> _exponent(Fraction(1000)), _exponent(Fraction(-999)), _exponent(Fraction(1, 20))
    (3, 2, -2)
    """
    nearest = round(log(value) / math.log(10))
    return nearest if abs(value) >= Fraction(10) ** nearest else nearest - 1
