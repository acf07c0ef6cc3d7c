"""The real roots of a polynomial, in decimals at the current precision. Its coefficients rise from the constant."""

import decimal
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise

Polynomial = list[Decimal]

_GUARD_DIGITS = 20


def real_roots(polynomial: Polynomial) -> list[Decimal]:
    """Ascending. Each is at a turning point, or alone between two, so the derivative's roots bracket them all.

    >>> [f"{root:.3f}" for root in real_roots([Decimal(-2), Decimal(0), Decimal(1)])]
    ['-1.414', '1.414']
    """
    while polynomial and not polynomial[-1]:
        polynomial = polynomial[:-1]
    if len(polynomial) < 2:
        return []
    if len(polynomial) == 2:
        return [-polynomial[0] / polynomial[1]]
    if len(polynomial) == 3:
        return _quadratic_roots(polynomial)
    return _roots_among(polynomial, real_roots(_derivative(polynomial)))


def _roots_among(polynomial: Polynomial, turning_points: list[Decimal]) -> list[Decimal]:
    derivative = _derivative(polynomial)
    bound = 1 + max(map(abs, polynomial)) / abs(polynomial[-1])  # Cauchy's, on the size of any root
    points = sorted({-2 * bound, Decimal(0), *turning_points, 2 * bound})
    signs = [_sign_at(polynomial, x) for x in points]
    roots = [x for x, sign in zip(points, signs) if not sign]
    for (low, low_sign), (high, high_sign) in pairwise(zip(points, signs)):
        if low_sign * high_sign < 0:
            roots.append(_root_between(polynomial, derivative, low, high, rises=low_sign < 0))
    return sorted(roots)


class TurningPoints:
    """Those of a curve that is met again about other origins, or with another constant. They are found only once."""

    def __init__(self) -> None:
        self._origin = Decimal(0)
        self._offsets: list[Decimal] | None = None

    def about(self, origin: Decimal, polynomial: Polynomial) -> list[Decimal]:
        """As distances from the origin about which this polynomial has the curve."""
        if self._offsets is None:
            self._origin, self._offsets = origin, real_roots(_derivative(polynomial))
        return [offset + (self._origin - origin) for offset in self._offsets]


def roots_around_zero(
    polynomial: Polynomial, turning_points: Callable[[Polynomial], list[Decimal]] | None = None
) -> tuple[Decimal, Decimal]:
    """The nearest root below 0 and the nearest above, or NaN.

    >>> [f"{root:.3f}" for root in roots_around_zero([Decimal(-2), Decimal(1), Decimal(1), Decimal("0.01")])]
    ['-2.028', '0.997']
    """
    roots = _roots_of_a_dip(polynomial)
    if not roots and turning_points and len(polynomial) > 3 and polynomial[-1]:
        roots = _roots_among(polynomial, turning_points(polynomial))
    elif not roots:
        roots = real_roots(polynomial)
    below = max((root for root in roots if root < 0), default=Decimal("nan"))
    above = min((root for root in roots if root > 0), default=Decimal("nan"))
    return below, above


def _roots_of_a_dip(polynomial: Polynomial) -> list[Decimal] | None:
    """Those two roots, with no search for the others, where the polynomial is much like a parabola that dips below 0.

    If it is below 0 at 0, above 0 at the ends of a range, and convex all through, it has one root on each side there.
    """
    if len(polynomial) <= 3 or not polynomial[0] < 0 < polynomial[2]:
        return None
    ends = [2 * root for root in _quadratic_roots(polynomial[:3])]
    derivative = _derivative(polynomial)
    curvature, *changes = _derivative(derivative)
    is_convex = curvature > _value_at([Decimal(0), *map(abs, changes)], max(map(abs, ends)))
    if not (is_convex and all(_value_at(polynomial, end) > 0 for end in ends)):
        return None
    low, high = ends
    return [
        _root_between(polynomial, derivative, low, Decimal(0), rises=False),
        _root_between(polynomial, derivative, Decimal(0), high, rises=True),
    ]


def _derivative(polynomial: Polynomial) -> Polynomial:
    return [power * coefficient for power, coefficient in enumerate(polynomial)][1:]


def shifted(polynomial: Polynomial, origin: Decimal) -> Polynomial:
    """The same curve, as a polynomial in the distance from this origin.

    >>> [*map(int, shifted([Decimal(0), Decimal(0), Decimal(1)], Decimal(3)))]
    [9, 6, 1]
    """
    coefficients = list(polynomial)
    for settled in range(len(coefficients) - 1):
        for power in reversed(range(settled, len(coefficients) - 1)):
            coefficients[power] += origin * coefficients[power + 1]
    return coefficients


def _quadratic_roots(polynomial: Polynomial) -> list[Decimal]:
    """The formula gives the root that is further from 0, and their product the other, so that nothing cancels."""
    c, b, a = polynomial
    vertex = -b / (2 * a)
    sign = _sign_at(polynomial, vertex)
    if not sign:
        return [vertex]
    if (sign > 0) == (a > 0):
        return []
    further = vertex + (vertex * vertex - c / a).sqrt().copy_sign(vertex)
    return sorted([further, c / a / further])


def _value_at(polynomial: Polynomial, x: Decimal) -> Decimal:
    value = Decimal(0)
    for coefficient in reversed(polynomial):
        value = value * x + coefficient
    return value


def _sign_at(polynomial: Polynomial, x: Decimal) -> int:
    """0 where the terms cancel to within their rounding, as they do at a double root."""
    value, size_of_terms = _value_at(polynomial, x), _value_at([*map(abs, polynomial)], abs(x))
    if abs(value) <= size_of_terms.scaleb(_GUARD_DIGITS - decimal.getcontext().prec):
        return 0
    return 1 if value > 0 else -1


def _root_between(polynomial: Polynomial, derivative: Polynomial, low: Decimal, high: Decimal, rises: bool) -> Decimal:
    """By Newton's method where that at least halves the step; else by halving the range, or a wide one's exponents."""
    x, last_step = (low + high) / 2, high - low
    tolerance = Decimal(10) ** -(decimal.getcontext().prec // 2 + 10)  # one more step then doubles the digits
    while value := _value_at(polynomial, x):
        if (value < 0) == rises:
            low = x
        else:
            high = x
        step = value / _value_at(derivative, x)
        if abs(step) <= tolerance * abs(x) or high - low <= tolerance * abs(x):
            return x - step if low <= x - step <= high else x
        near, far = sorted((low, high), key=abs)
        is_close = 8 * abs(step) < min(abs(x), last_step)
        if 4 * abs(near) <= abs(far) and not (is_close and low < x - step < high):
            x = (near * far).sqrt().copy_sign(far) if near else far.scaleb(-20)
        elif low < x - step < high and 2 * abs(step) < last_step:
            x, last_step = x - step, abs(step)
        else:
            x, last_step = (low + high) / 2, high - low
    return x
