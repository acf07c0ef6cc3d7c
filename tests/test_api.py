import random
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from regress import Linear, RegressError, fit, linear_once
from regress.core import cells
from regress.reader.blocks import doubles


def test_a_float_is_the_decimal_that_it_shows():
    line = Linear([0.1, 0.2, 0.7], iter([0.3, 0.6, 2.1]))
    assert (line.slope, line.intercept, line.coefficient, line.value(0.6)) == (3, 0, 1, 1.8)
    assert linear_once(np.float32([0.1, 0.2]), [Decimal("0.3"), "0.6"], np.int8(2)) == 6
    assert Linear([False, True], [5, 3]).coefficient == -1


@pytest.mark.parametrize("count", [5, 30_000])
def test_the_command_gives_the_same_answer(count, regress):
    rng = random.Random(count)
    rows = [
        [rng.gauss(0, 1), round(rng.uniform(-9, 9), 2), rng.random() * 10 ** rng.randint(-9, 9)] for _ in range(count)
    ]
    expected = [float(cell) for cell in regress("".join(f"{a},{b},{y}\n" for a, b, y in rows)).out.split(",")]
    assert fit(rows).coefficients == fit(np.array(rows)).coefficients == fit(map(iter, rows)).coefficients == expected


def test_arrays_are_read_as_repr_shows_them():
    rng = np.random.default_rng(1)
    sizes = 10.0 ** rng.integers(-4, 13, 3000)
    edges = np.concatenate([2.0 ** np.arange(-14, 44), 10.0 ** np.arange(-4, 13), [0, -0.0, 0.3, 1e-300, np.nan]])
    samples = [rng.normal(size=3000) * sizes, *(rng.uniform(-999, 999, 3000).round(n) for n in (0, 4, 11, 12, 13))]
    for values in [*samples, np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, 1e99)])]:
        found = doubles.read(values)
        column = found.values.column()
        assert found.valid.mean() > 0.7
        for row in np.flatnonzero(found.valid):
            ratio, digits = cells.number(str(values[row]))
            assert Fraction(column.values[row], column.scale) == Fraction(*ratio)
            assert (found.digits[row] >= 15) == (digits >= 15)


def test_integers_stay_exact_in_arrays():
    times = np.arange(1000) + 1_700_000_000_000_000_000
    assert Linear(times, 2 * np.arange(1000)).slope == Linear(times.tolist(), range(0, 2000, 2)).slope == 2


def test_through_the_origin():
    assert fit([(1, 2), (2, 5)], intercept=False) == ([2.4], 2)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fit([]), "no data"),
        (lambda: fit([[], []]), "no data"),
        (lambda: fit([1, 2]), "a row"),
        (lambda: fit(np.ones(3)), "a row"),
        (lambda: fit([[1, 2], [3]]), "row 2"),
        (lambda: fit([[1, 2], [3, None]]), "row 2"),
        (lambda: fit([[1, 2], [3, float("nan")]]), "row 2"),
        (lambda: fit([[1, 2], [10**5000, 1]]), "row 2"),
        (lambda: Linear([1, 2], [1, 2, 3]), "fewer"),
        (lambda: Linear([1, 1], [1, 2]), "x is constant"),
        (lambda: Linear(np.array([1, np.inf]), [1, 2]), "row 2"),
        (lambda: Linear(np.ma.array([1.0, 2, 3], mask=[0, 1, 0]), [1, 2, 4]), "row 2"),
        (lambda: Linear([0, 1e-300], [0, 1e300]), "range"),
        (lambda: Linear([1, 2], [1, 2]).value(float("inf")), "inf"),
    ],
)
def test_bad_data(call, words):
    with pytest.raises(ValueError, match=words) as caught:
        call()
    assert isinstance(caught.value, RegressError)
