"""The real roots of many polynomials at once, each within a ball. A polynomial's coefficients rise from the constant.

All n roots z are first estimated as eigenvalues. The discs about them of radius n·|p(z)| / |a·Π(z - another)|, where a
is the leading coefficient, hold all the roots, and one each if they do not meet (Braess and Hadeler, 1973). The root in
a lone disc on the real axis is its own conjugate, and so is real. Newton's method then takes it to double-doubles.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regress.core.double_doubles import DoubleDoubles
from regress.core.ndarrays import Flags, Floats
from regress.fast.stacks.double_doubles import Balls

Polynomials = Sequence[Balls]

_HORNER_ERROR = 2.0**-50  # for each degree, as a share of the terms' sizes
_WIDEST_DISC = 1e-4  # as a share of the distance to the next, so that the slope hardly changes within it
_NEWTON_STEPS = 3


class Estimates(NamedTuple):
    """By polynomial and then by root."""

    roots: Floats  # NaN for one that is not real
    radii: Floats
    are_isolated: Flags  # by polynomial; the estimates of any other mean nothing


def shifted(polynomials: Polynomials, origins: Floats) -> list[Balls]:
    """Return the same curves, as polynomials in the distance from these origins."""
    coefficients, exact_origins = list(polynomials), Balls.of(origins)
    for settled in range(len(coefficients) - 1):
        for power in reversed(range(settled, len(coefficients) - 1)):
            coefficients[power] += exact_origins * coefficients[power + 1]
    return coefficients


def estimates(polynomials: Polynomials) -> Estimates:
    """Return all the roots in doubles, each with the radius of its disc."""
    degree = len(polynomials) - 1
    coefficients = np.array([coefficient.roughly() for coefficient in polynomials])
    errors = np.array([coefficient.radius for coefficient in polynomials])
    errors += degree * _HORNER_ERROR * np.abs(coefficients)
    monic = (coefficients[:-1] / coefficients[-1]).T
    are_sound = np.isfinite(monic).all(axis=1) & (errors[-1] < _WIDEST_DISC * np.abs(coefficients[-1]))
    companions = np.tile(np.eye(degree, k=-1), (len(monic), 1, 1))
    companions[are_sound, 0] = -monic[are_sound, ::-1]
    zs = np.linalg.eigvals(companions).T

    values, doubts, sizes = np.zeros_like(zs), np.zeros(zs.shape), np.abs(zs)
    for coefficient, error in zip(coefficients[::-1], errors[::-1]):
        values = values * zs + coefficient
        doubts = doubts * sizes + error
    products, least_distances = np.abs(coefficients[-1]) * np.ones(zs.shape), np.full(zs.shape, np.inf)
    for step in range(1, degree):
        distances = np.abs(zs - np.roll(zs, step, axis=0))
        products *= distances
        least_distances = np.minimum(least_distances, distances)
    radii = 2 * degree * (np.abs(values) + doubts) / products
    are_apart = (radii < _WIDEST_DISC * least_distances) & np.isfinite(products)
    return Estimates(np.where(zs.imag == 0, zs.real, np.nan).T, radii.T, are_sound & are_apart.all(axis=0))


def polished(polynomials: Polynomials, roots: Floats, radii: Floats) -> Balls:
    """Return one isolated root of each, from its estimate. The radius is infinite if the steps have left its disc."""
    xs = DoubleDoubles.of(roots)
    for _ in range(_NEWTON_STEPS):
        values, slopes = polynomials[-1].centre, np.zeros(len(roots))
        for coefficient in polynomials[-2::-1]:
            slopes = slopes * xs.high + values.high
            values = values * xs + coefficient.centre
        xs -= DoubleDoubles.of(values.high / slopes)
    exact_xs, misses = Balls(xs, np.zeros(len(roots))), polynomials[-1]
    for coefficient in polynomials[-2::-1]:
        misses = misses * exact_xs + coefficient
    radius = 2 * (np.abs(misses.roughly()) + misses.radius) / np.abs(slopes)
    return Balls(xs, np.where(np.abs(xs.high - roots) <= radii, radius, np.inf))
