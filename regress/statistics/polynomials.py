"""The real roots of a polynomial, in decimals at the current precision. Its coefficients rise from the constant."""

import decimal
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
    derivative = [power * coefficient for power, coefficient in enumerate(polynomial)][1:]
    bound = 1 + max(map(abs, polynomial)) / abs(polynomial[-1])  # Cauchy's, on the size of any root
    points = sorted({-2 * bound, Decimal(0), *real_roots(derivative), 2 * bound})
    signs = [_sign_at(polynomial, x) for x in points]
    roots = [x for x, sign in zip(points, signs) if not sign]
    for (low, low_sign), (high, high_sign) in pairwise(zip(points, signs)):
        if low_sign * high_sign < 0:
            roots.append(_root_between(polynomial, derivative, low, high, rises=low_sign < 0))
    return sorted(roots)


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
        if 4 * abs(near) <= abs(far):
            x = (near * far).sqrt().copy_sign(far) if near else far.scaleb(-20)
        elif low < x - step < high and 2 * abs(step) < last_step:
            x, last_step = x - step, abs(step)
        else:
            x, last_step = (low + high) / 2, high - low
    return x
