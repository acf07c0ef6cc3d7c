"""The x at which a line or a polynomial has a given value, and where the edges of its interval have it."""

import decimal
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from itertools import pairwise

from regress.core import decimals
from regress.core.batch import Input
from regress.core.errors import UsageError
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Interval
from regress.terms.expression import Node
from regress.terms.model import Model

_SURE_DIGITS = 130  # a root is rounded to these, which gives a short one exactly
_UNDO: dict[str, Callable[[Decimal], Decimal]] = {
    "cell": lambda u: u,
    "seconds": lambda u: u,
    "days": lambda u: u * 86400,
    "log": lambda u: u.exp(),
    "log2": lambda u: 2**u,
    "log10": lambda u: 10**u,
    "exp": lambda u: u.ln() if u > 0 else Decimal("nan"),
    "sqrt": lambda u: u * u if u >= 0 else Decimal("nan"),
}


def _base(node: Node) -> Node:
    return node.args[0] if node.op == "^" else node


def unknown(model: Model) -> Input:
    """The column to solve for."""
    bases = {_base(term.node).formula: _base(term.node) for term in model.predictors}
    base = next(iter(bases.values()), None)
    if (
        not base
        or len(bases) > 1
        or model.categories
        or base.op not in _UNDO
        or any(arg.op != "cell" for arg in base.args)
    ):
        functions = ", ".join(name for name in _UNDO if name != "cell")
        raise UsageError(
            f"--solve needs a line or polynomial in one term: a column, or its {functions}; choose it with -x"
        )
    return base.inputs[0]


def solutions(fit: LinearFit, y: Fraction, interval: Interval | None) -> list[list[Fraction | None]]:
    """A line for each, ascending, in the column's own units; times are in seconds."""
    nodes = [term.node for term in fit.design.model.predictors]
    powers = {0: 0} | {place: int(node.value) if node.op == "^" else 1 for place, node in enumerate(nodes, 1)}
    curve = [-y] + [Fraction(0)] * max(powers.values())
    for place, value in fit.solution.values.items():
        curve[powers[place]] += value
    edges = [Fraction(0)] * (2 * len(curve) - 1)  # zero where (curve)² = t²·variance
    if interval and fit.covariance and fit.error_variance is not None:
        square = fit.reach(interval.level) ** 2
        edges[0] -= square * fit.error_variance * interval.of_new_row
        for i in fit.solution.places:
            for j, each in fit.covariance.column(i).items():
                edges[powers[i] + powers[j]] -= square * each
    is_sharp = not any(edges)
    for i, a in enumerate(curve if interval and not is_sharp else ()):
        for j, b in enumerate(curve):
            edges[i + j] += a * b
    context = decimals.context(2 * _SURE_DIGITS + 20 * len(curve))
    context.Emin, context.Emax = -999_999, 999_999  # so that the exponential of a huge root is infinite at once
    with decimal.localcontext(context):
        undo = _UNDO[_base(nodes[0]).op]
        xs, crossings = (
            [undo(u) for u in _roots([Decimal(c.numerator) / c.denominator for c in each])] for each in (curve, edges)
        )
        lines = []
        for x in (x for x in xs if not x.is_nan()):
            sides = [
                max((c for c in crossings if c < x), default=None),
                min((c for c in crossings if c > x), default=None),
            ]
            lines.append([*map(_fraction, [x, *([x, x] if is_sharp and fit.covariance else sides) * bool(interval)])])
    return lines or [[None] * (3 if interval else 1)]


def _fraction(value: Decimal | None) -> Fraction | None:
    if value is None or not value.is_finite() or (value and abs(value.adjusted()) > 9999):
        return None
    return Fraction(decimals.context(_SURE_DIGITS).plus(value))


def _at(polynomial: list[Decimal], x: Decimal) -> Decimal:
    value = Decimal(0)
    for coefficient in reversed(polynomial):
        value = value * x + coefficient
    return value


def _roots(polynomial: list[Decimal]) -> list[Decimal]:
    """The real ones, ascending. Each is at a turning point, or alone between two."""
    while polynomial and not polynomial[-1]:
        polynomial = polynomial[:-1]
    if len(polynomial) < 3:
        return [-polynomial[0] / polynomial[1]] if len(polynomial) == 2 else []
    slope, sizes = [k * each for k, each in enumerate(polynomial)][1:], [*map(abs, polynomial)]
    bound = 1 + max(sizes) / sizes[-1]  # Cauchy's
    points = sorted({-2 * bound, Decimal(0), *_roots(slope), 2 * bound})
    noise = Decimal(10) ** (20 - decimal.getcontext().prec)
    heights = [height if abs(height := _at(polynomial, x)) > noise * _at(sizes, abs(x)) else 0 for x in points]
    between = [
        _root(polynomial, slope, a, b, low < 0)
        for (a, low), (b, high) in pairwise(zip(points, heights))
        if low * high < 0
    ]
    return sorted([x for x, height in zip(points, heights) if not height] + between)


def _root(polynomial: list[Decimal], slope: list[Decimal], low: Decimal, high: Decimal, rises: bool) -> Decimal:
    """By Newton's method where that at least halves the step, and else by halving the range, or its exponents."""
    x, last, enough = (low + high) / 2, high - low, Decimal(10) ** -(decimal.getcontext().prec // 2 + 10)
    while value := _at(polynomial, x):
        low, high = (x, high) if (value < 0) == rises else (low, x)
        step = value / _at(slope, x)
        if abs(step) <= enough * abs(x) or high - low <= enough * abs(x):
            return x - step if low <= x - step <= high else x
        near, far = sorted((low, high), key=abs)
        if low < x - step < high and 2 * abs(step) < last and 4 * abs(near) > abs(far):
            x, last = x - step, abs(step)
        elif 4 * abs(near) > abs(far):
            x, last = (low + high) / 2, high - low
        else:
            x = (near * far).sqrt().copy_sign(far) if near else far.scaleb(-20)
    return x
