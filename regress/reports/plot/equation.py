"""A fit as an equation whose rounded numbers still give its curve.

Far from x = 0 they would not: a slope in days, rounded to its error, is multiplied by 20,000. So a polynomial in a
date, or in a column such as a year, is written about an origin near the first row.
"""

import math
from collections.abc import Sequence
from datetime import timedelta
from fractions import Fraction
from typing import NamedTuple

from regress.core.dates import EPOCH
from regress.reports.plot.axes import DAY, are_durations, base_of
from regress.reports.plot.names import coefficient_name, levels_by_place, raised, term_name
from regress.reports.plot.sample import Row
from regress.reports.plot.shapes import Equation, Quality, Summand
from regress.statistics import Value, log, root
from regress.statistics.covariance import Combination
from regress.statistics.linear_fit import LinearFit
from regress.sums.triangle import CONSTANT
from regress.terms.design import Design
from regress.terms.expression import as_decimal

_MOST_SUMMANDS = 12  # No caption has room for more.
_DIGITS_WITHOUT_ERROR = 4


class Origin(NamedTuple):
    """The value of a column or a time that a polynomial in it is written about."""

    value: Fraction  # in the units of the term
    places: dict[int, int]  # of the coefficient of each power, from 0 up
    symbol: str  # of the term less the origin
    definition: str = ""


def quality_of(fit: LinearFit) -> Quality:
    return Quality(fit.r2, fit.within_r2, fit.chi2, fit.df)


def origin_of(design: Design, rows: Sequence[Row]) -> Origin | None:
    """Return an origin near the first of the rows, if the model has a whole polynomial that lies far from its own."""
    model = design.model
    for term in model.predictors:
        if term.pieces or term.node.op not in ("cell", "days", "seconds"):
            continue
        places = _powers_of(term.node.formula, design)
        cells = [Fraction(*row.values[term.node.inputs[0]]) for row in rows]
        if not places or min(cells) == max(cells):
            continue
        if term.node.op == "cell":
            origin = _round_origin(term.name, cells, places)
        else:
            origin = _time_origin(term.node.op, cells, places, symbol="τ" if "t" in model.schema.names else "t")
        if origin:
            return origin
    return None


def _powers_of(formula: str, design: Design) -> dict[int, int] | None:
    """Return the place of each power of a term, if none is missing and no category multiplies it."""
    places = {0: CONSTANT}
    for term, span in zip(design.model.predictors, design.terms):
        if base_of(term.node).formula != formula:
            continue
        if term.pieces:
            return None
        places[int(term.node.value) if term.node.op == "^" else 1] = span.places.start
    return places if design.has_intercept and len(places) == max(places) + 1 else None


def _round_origin(name: str, cells: list[Fraction], places: dict[int, int]) -> Origin | None:
    spread = max(cells) - min(cells)
    if min(cells) < 10 * spread:
        return None
    unit = Fraction(10) ** _exponent(spread)
    value = min(cells) // unit * unit
    return Origin(value, places, f"({name} − {as_decimal(value.numerator, value.denominator)})")


def _time_origin(unit: str, seconds: list[Fraction], places: dict[int, int], symbol: str) -> Origin | None:
    if are_durations(seconds):
        return None
    step = DAY if unit == "days" else 1
    whole = min(seconds) // step
    try:
        time = EPOCH + timedelta(seconds=whole * step)
    except OverflowError:  # A zone can put the first day of the calendar before it.
        return None
    text = time.date().isoformat() if whole * step % DAY == 0 else f"{time.replace(tzinfo=None)} UTC"
    return Origin(Fraction(whole), places, symbol, f"{symbol} is in {unit} from {text}")


def equation_of(fit: LinearFit, origin: Origin | None) -> Equation | None:
    """Return None if it would be far too long to show."""
    design, coefficients = fit.design, fit.solution.values
    places = [place for place in design.printed if place in coefficients]
    if not 0 < len(places) <= _MOST_SUMMANDS:
        return None
    factors = {CONSTANT: ""} | {
        place: coefficient_name(term, levels, bracketed=True)
        for term, span in zip(design.model.predictors, design.terms)
        for place, levels in levels_by_place(design, term, span).items()
    }
    errors = dict(zip(design.printed, fit.se))
    summands = {
        place: _summand(fit, coefficients[place], errors[place], {place: Fraction(1)}, factors[place])
        for place in places
    }
    definition = ""
    if origin and all(place in coefficients for place in origin.places.values()):
        summands |= _about(origin, fit, errors)
        definition = origin.definition
    return Equation(term_name(design.model.response), [*summands.values()], bool(fit.effects), definition)


def _about(origin: Origin, fit: LinearFit, errors: dict[int, Value]) -> dict[int, Summand]:
    """Return the polynomial's summands in powers of u − a, by the binomial theorem."""
    a, places = origin.value, origin.places
    top = max(places)
    roots = fit.covariance.roots()
    summands = {}
    for power, place in places.items():
        shares = {places[k]: math.comb(k, power) * a ** (k - power) for k in range(power, top + 1)}
        column = {places[k]: math.comb(power, k) * (-a) ** (power - k) for k in range(power + 1)}
        coefficient = _dot(shares, fit.solution.values)
        error = errors[place]
        if power < top:
            error = None if roots is None else root(sum((_dot(shares, part) ** 2 for part in roots), Fraction(0)))
        factor = {0: "", 1: origin.symbol}.get(power, origin.symbol + raised(power))
        summands[place] = _summand(fit, coefficient, error, column, factor)
    return summands


def _dot(first: Combination, second: Combination) -> Fraction:
    return sum((multiple * second.get(place, 0) for place, multiple in first.items()), Fraction(0))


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
