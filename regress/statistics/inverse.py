"""The x at which a line or a polynomial has a given value, and where the edges of its interval have it.

The fit is a polynomial in one term u, such as x itself or log(x). Its roots are found in u, and then undone to x.
"""

import decimal
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from typing import NamedTuple

from regress.core import decimals
from regress.core.batch import Input
from regress.core.errors import UsageError
from regress.statistics import Interval
from regress.statistics.linear_fit import LinearFit
from regress.statistics.polynomials import real_roots
from regress.sums.triangle import CONSTANT
from regress.terms.expression import Node
from regress.terms.model import Model

_SURE_DIGITS = 130  # a root is rounded to these, which gives a short one exactly
_LARGEST_EXPONENT = 9999

# From u to x, with NaN where there is no such x. Times are in seconds.
_INVERSES: dict[str, Callable[[Decimal], Decimal]] = {
    "cell": lambda u: u,
    "seconds": lambda u: u,
    "days": lambda u: u * 86400,
    "log": lambda u: u.exp(),
    "log2": lambda u: 2**u,
    "log10": lambda u: 10**u,
    "exp": lambda u: u.ln() if u > 0 else Decimal("nan"),
    "sqrt": lambda u: u * u if u >= 0 else Decimal("nan"),
}


class Root(NamedTuple):
    """With the nearest x on either side at which an edge of the interval has the same value, if there is one."""

    x: Fraction | None
    lower: Fraction | None
    upper: Fraction | None


def unknown_of(model: Model) -> Input:
    """The column to solve for. It is a usage error if the model is no polynomial in one term that can be undone."""
    bases = {_base(term.node).formula: _base(term.node) for term in model.predictors}
    if len(bases) == 1 and not model.categories:
        [base] = bases.values()
        if base.op in _INVERSES and all(operand.op == "cell" for operand in base.args):
            return base.inputs[0]
    functions = ", ".join(name for name in _INVERSES if name != "cell")
    remedy = "" if model.has_formula else "; choose it with -x"
    raise UsageError(f"--solve needs a line or polynomial in one term: a column, or its {functions}{remedy}")


def _base(node: Node) -> Node:
    return node.args[0] if node.op == "^" else node


def roots_of(fit: LinearFit, y: Fraction, interval: Interval | None) -> list[Root]:
    """Where the fit is y, ascending, in the column's own units."""
    nodes = [term.node for term in fit.design.model.predictors]
    powers = {CONSTANT: 0} | {place: int(node.value) if node.op == "^" else 1 for place, node in enumerate(nodes, 1)}
    gap = [-y] + [Fraction(0)] * max(powers.values())  # the fit less y, as a polynomial in u
    for place, coefficient in fit.solution.values.items():
        gap[powers[place]] += coefficient
    margin_squared = _margin_squared(fit, powers, interval) if interval else None

    context = decimals.context(2 * _SURE_DIGITS + 20 * len(gap))
    context.Emin, context.Emax = -999_999, 999_999  # so that the exponential of a huge root is infinite at once
    with decimal.localcontext(context):
        inverse = _INVERSES[_base(nodes[0]).op]
        xs = _undone(gap, inverse)
        if margin_squared is not None and not any(margin_squared):  # a perfect fit's interval has no width
            return [Root(x, x, x) for x in map(_as_fraction, xs)]
        crossings = _undone(_square_less(gap, margin_squared), inverse) if margin_squared else []
        return [_between(x, crossings) for x in xs]


def _margin_squared(fit: LinearFit, powers: dict[int, int], interval: Interval) -> list[Fraction] | None:
    """The square of the interval's half-width, t² times a variance, as a polynomial in u. None if it is undefined."""
    columns = {place: fit.covariance.column(place) for place in fit.solution.places}
    if fit.error_variance is None or not all(columns.values()):
        return None
    variance = [Fraction(0)] * (2 * max(powers.values()) + 1)
    if interval.of_new_row:
        variance[0] = fit.error_variance
    for i, column in columns.items():
        for j, covariance in column.items():
            variance[powers[i] + powers[j]] += covariance
    return [fit.critical_t(interval.level) ** 2 * coefficient for coefficient in variance]


def _square_less(polynomial: list[Fraction], other: list[Fraction]) -> list[Fraction]:
    difference = [-coefficient for coefficient in other]
    for i, a in enumerate(polynomial):
        for j, b in enumerate(polynomial):
            difference[i + j] += a * b
    return difference


def _undone(polynomial: list[Fraction], inverse: Callable[[Decimal], Decimal]) -> list[Decimal]:
    """The x of each root that has one."""
    roots = real_roots([Decimal(each.numerator) / each.denominator for each in polynomial])
    return [x for x in map(inverse, roots) if not x.is_nan()]


def _between(x: Decimal, crossings: list[Decimal]) -> Root:
    lower = max((crossing for crossing in crossings if crossing < x), default=None)
    upper = min((crossing for crossing in crossings if crossing > x), default=None)
    return Root(_as_fraction(x), _as_fraction(lower), _as_fraction(upper))


def _as_fraction(value: Decimal | None) -> Fraction | None:
    if value is None or not value.is_finite() or (value and abs(value.adjusted()) > _LARGEST_EXPONENT):
        return None
    return Fraction(decimals.context(_SURE_DIGITS).plus(value))
