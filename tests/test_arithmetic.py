"""Limbs, the hash table and the solvers, each against plain integers and fractions."""

import decimal
import random
from fractions import Fraction

import numpy as np
import oracle
import pytest
from conftest import seeds

from regress import fit
from regress.core.index import Index
from regress.core.limbs import Limbs
from regress.core.matmul import matmul
from regress.core.quotients import nearest
from regress.fast.products import ProductSums
from regress.solver import Dependent, factors
from regress.solver.exact import Exact
from regress.solver.refined import CERTAIN_BITS, Refined, is_near_a_tie
from regress.sums.triangle import Sums
from regress.writer.style import Style


def vector(rng, length=40):
    bits, scale = rng.choice([1, 23, 24, 31, 46, 61, 62, 63, 200]), rng.choice([1, 10, 2**30, 10**25])
    values = [
        rng.choice([(1 << bits) - 1, 1 - (1 << bits), 0, rng.randint(-(1 << bits), 1 << bits)]) for _ in range(length)
    ]
    return Limbs.table(values, scale), [Fraction(value, scale) for value in values]


def fractions(limbs):
    column = limbs.column()
    assert all(abs(value) <= limbs.size for value in column.values)
    assert all(int(np.abs(part).max()) <= limbs.bound for part in limbs.parts)
    return [Fraction(value, column.scale) for value in column.values]


@seeds(80)
def test_limbs_keep_their_values_and_their_bounds(seed):
    rng = random.Random(seed)
    limbs, values = vector(rng)
    for _ in range(5):
        other, more = vector(rng)
        places = np.array([rng.randrange(3) for _ in more])
        limbs, values = rng.choice(
            [
                lambda a, b, x, y, _: (a + b, [p + q for p, q in zip(x, y)]),
                lambda a, b, x, y, _: (a * b, [p * q for p, q in zip(x, y)]),
                lambda a, b, x, y, _: (abs(a - b).tightened(), [abs(p - q) for p, q in zip(x, y)]),
                lambda a, b, x, y, _: (a.cumulative(), [sum(x[: i + 1]) for i in range(40)]),
                lambda a, b, x, y, _: (Limbs.joined([a, b]).take(slice(20, 60)), (x + y)[20:60]),
                lambda a, b, x, y, at: (
                    a.added_at(at, b, 40),
                    [p + sum(q for q, k in zip(y, at) if k == i) for i, p in enumerate(x)],
                ),
            ]
        )(limbs, other, values, more, places)
        assert fractions(limbs) == values and limbs.signs().tolist() == [(each > 0) - (each < 0) for each in values]
        if max(map(abs, values)) < 1e300:
            assert limbs.floats().tolist() == [*map(float, values)]


@pytest.mark.parametrize("value", [2**24, -(2**24), 2**62 - 1, -(10**60)])
def test_the_largest_parts_never_overflow(value):
    rows, products = 70_000, ProductSums()
    column = Limbs.table([value]).take(np.zeros(rows, int))
    assert not any(products.add([column.filled(1), column], None) for _ in range(3))
    assert products.drain()[0].value(1, 1) == 3 * rows * value**2
    total = Limbs.table([0])
    for _ in range(3):
        total = total.added_at(np.zeros(rows, int), column * column, rows)
    assert fractions(total) == [3 * rows * value**2]


def test_false_warnings_from_a_product_of_matrices_are_hidden():
    """A true overflow raises the same flags as the false ones on Apple's M4."""
    huge = np.full((20, 20), 1e300)
    with np.errstate(all="raise"):
        assert np.isinf(matmul(huge, huge)).all()
        with pytest.raises(FloatingPointError):
            huge @ huge


def test_a_quotient_near_a_tie_is_never_certain_and_wrong():
    rng = random.Random(1)
    below = [rng.getrandbits(rng.choice([3, 70, 150])) + 1 << 60 for _ in range(3000)]
    above = [(b * (rng.getrandbits(53) | 1 << 53 | 1) >> 50) + rng.choice([-1, 0, 1, b >> 70]) for b in below]
    values, certain = nearest(Limbs.table(above), Limbs.table(below))
    assert 0.1 < certain.mean() < 0.9
    assert all(value == a / b for value, a, b, holds in zip(values, above, below, certain) if holds)


def test_arrays_of_doubles_print_as_single_ones_do(monkeypatch):
    rng = np.random.default_rng(1)
    values = np.concatenate(
        [rng.normal(size=2000) * 10.0 ** rng.integers(-8, 20, 2000), [0, -0.0, 1, 100, np.nan, 1e-4, 1e16, np.inf]]
    )
    for style in (Style(","), Style(";", ","), Style(",", ","), Style(" ")):
        assert style.rows([values, values[::-1]]) == style.rows([values.tolist(), values[::-1].tolist()])


def test_the_index_numbers_rows_as_a_dict_would():
    rng, index, known = np.random.default_rng(1), Index(), {}
    for width in (1, 3, 2, 1, 3):
        rows = rng.integers(0, 40 if width > 1 else 5000, (3000, width)).astype(np.uint64)
        for row, entry in zip(rows.tolist(), index.find(rows).tolist()):
            assert known.setdefault(tuple(row + [0] * (3 - width)), entry) == entry
    assert sorted(known.values()) == list(range(1, index.size))


def system(rng, size, offset):
    rows = [
        [offset + rng.randint(-99, 99) * 10 ** rng.choice([0, 0, 30]) for _ in range(size + 1)] for _ in range(size + 3)
    ]
    matrix = [[sum(row[i] * row[j] for row in rows) for j in range(size)] for i in range(size + 1)]
    return matrix[:-1], matrix[-1]


@seeds(20)
def test_the_refining_solver(seed):
    rng = random.Random(seed)
    matrix, right = system(rng, size := rng.randint(1, 7), 10 ** rng.choice([0, 40, 200]))
    lower, inverse = [row[: i + 1] for i, row in enumerate(matrix)], oracle.inverse(matrix)
    expected = [sum(a * b for a, b in zip(row, right)) for row in inverse]
    assert Exact(lower).solve(right, [1] * size, 1) == expected
    for certain in (False, True):
        refined = Refined(lower, certain=certain)
        assert [oracle.show(each, 100) for each in refined.solve(right, [1] * size, 1)] == [
            oracle.show(each, 100) for each in expected
        ]
        for i in range(size):
            alone = [int(i == j) for j in range(size)]
            assert Exact(lower).quadratic(alone) == inverse[i][i]
            assert abs(refined.quadratic(alone) / inverse[i][i] - 1) < Fraction(
                1, 2 ** (CERTAIN_BITS - 1 if certain else 100)
            )


def test_the_refining_solver_finds_zeros_ties_and_dependence():
    matrix, _ = system(random.Random(1), 4, 10**40)
    lower, wanted = [row[: i + 1] for i, row in enumerate(matrix)], [0, 125, -5, 1000]
    right = [sum(a * b for a, b in zip(row, wanted)) for row in matrix]
    assert Refined(lower).solve(right, [1] * 4, 1000) == [Fraction(each, 1000) for each in wanted]
    with pytest.raises(Dependent) as found:
        Refined([*lower, [*right, sum(a * b for a, b in zip(right, wanted))]])
    assert (found.value.term, found.value.others) == (4, [1, 2, 3])


def test_the_refining_solver_ignores_the_hosts_decimal_settings(monkeypatch):
    matrix, right = system(random.Random(2), 4, 10**40)
    lower = [row[: i + 1] for i, row in enumerate(matrix)]
    expected = Refined(lower).solve(right, [1] * 4, 1)
    with decimal.localcontext() as threads_context:
        for context in (threads_context, decimal.DefaultContext):
            monkeypatch.setitem(context.traps, decimal.Inexact, True)
            monkeypatch.setattr(context, "rounding", decimal.ROUND_FLOOR)
            monkeypatch.setattr(context, "Emax", 1)
        assert Refined(lower).solve(right, [1] * 4, 1) == expected
        assert is_near_a_tie(Fraction(3500)) and not is_near_a_tie(Fraction(1000, 3))


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    "keywords",
    [
        {"x": ["x1", "x2"], "poly": 12, "digits": 40},
        {"robust": True, "test": ["x1 = x2, x3 = 0"]},
        {"anova": True, "stats": ["vif", "cov", "aic"], "digits": 100},
        {"x": ["x1"], "absorb": ["a", "b"], "weights": "w", "cluster": "b"},
    ],
)
def test_no_fit_depends_on_the_decimal_context_or_changes_it(keywords, fast, reading, monkeypatch):
    rng = random.Random(5)
    table = {name: [rng.uniform(1, 9) for _ in range(90)] for name in [*(f"x{i}" for i in range(54)), "w", "y"]}
    if "absorb" in keywords:
        table |= {"a": [rng.randrange(45) for _ in range(90)], "b": [rng.randrange(4) for _ in range(90)]}
    new = {name: values[:3] for name, values in table.items()}

    def results():
        model = fit(table, y="y", quiet=True, **keywords)
        interval = None if "absorb" in keywords else "confidence"
        return model.summary(), model.to_dict(), model.predict(new, interval=interval)

    reading(fast=fast)
    expected = results()
    with decimal.localcontext() as threads_context:
        for context in (threads_context, decimal.DefaultContext):
            for name, value in {"prec": 3, "rounding": decimal.ROUND_UP, "Emax": 1, "Emin": -1}.items():
                monkeypatch.setattr(context, name, value)
            for signal in list(context.traps):
                monkeypatch.setitem(context.traps, signal, True)
        threads_context.clear_flags()
        before = repr(threads_context), repr(decimal.DefaultContext)
        assert results() == expected
        assert decimal.getcontext() is threads_context
        assert (repr(threads_context), repr(decimal.DefaultContext)) == before


def outcome(work):
    try:
        return work()
    except Dependent as dependent:
        return dependent.term, dependent.others


@seeds(24)
def test_the_refining_solver_gives_the_same_bits_with_its_accelerators(seed, reading, monkeypatch):
    monkeypatch.setattr("regress.fast.corrections._MOST_BITS", 10**9 if seed % 4 else 0)
    rng = random.Random(seed)
    size = rng.randint(1, 14)
    offset = rng.choice([0, 0, 10**3, 10**5, 10**40])
    scales = [10 ** rng.choice([0, 0, 3, 200]) for _ in range(size + 1)]
    rows = [[(offset + rng.choice([0, rng.randint(-99, 99)])) * scale for scale in scales] for _ in range(size + 6)]
    if seed % 3 == 0:  # The solution has zeros, and others that are short.
        rows = [[*row[:-1], sum(row[:-1:2])] for row in rows]
    if seed % 8 == 1:
        rows = [[row[-2] - row[0], *row] for row in rows]
    *lower, right = [[sum(row[i] * row[j] for row in rows) for j in range(i + 1)] for i in range(len(rows[0]))]

    def results():
        refined = Refined(lower)
        later_first = range(len(lower))[::-2]
        return (
            refined.solve(right[:-1], [3] * len(lower), 7),
            [refined.inverse_diagonal(row) for row in later_first],
            [refined.inverse_column(row).values for row in later_first],
            refined.increments(right[:-1]),
        )

    def kept_rows():
        optional = set(range(0, len(lower), 2))
        return factors.unexplained(lower, [row[-1] + 1 for row in lower], optional)

    reading(fast=False)
    expected = outcome(results), outcome(kept_rows)
    reading(fast=True)
    assert (outcome(results), outcome(kept_rows)) == expected


def test_ties():
    hair = Fraction(1, 10**130)
    assert all(is_near_a_tie(each + hair) for each in (Fraction(1, 8), Fraction(35), 1 + Fraction(1, 2**53)))
    assert not any(is_near_a_tie(each + hair) for each in (Fraction(1), Fraction(1, 3), Fraction(12, 100)))


@seeds(24)
def test_statistics_round_the_same_from_either_solver(seed, regress, monkeypatch):
    rng = random.Random(seed)
    cell = [
        lambda: rng.randint(0, 2),
        lambda: f"{rng.random():.3f}e{rng.randint(-200, 200)}",
        lambda: f"{rng.random():.5f}",
    ][seed % 3]
    data = "".join(",".join(str(cell()) for _ in range(3)) + "\n" for _ in range(rng.randint(3, 6)))
    options = ["--stats", "r,r2,adj_r2,sigma,rss,f,se,t,vif", "--digits", rng.choice([1, 2, 100])]
    monkeypatch.setattr("regress.solver.solution.QUICK_SECONDS", 99)
    expected = regress(data, *options)
    monkeypatch.setattr("regress.solver.solution.QUICK_SECONDS", 0)
    assert regress(data, *options) == expected


def test_sums_subtract_and_select():
    a, b = Sums(2, 1, (1, 10, 1), [2, 30, 500, 7, 110, 25]), Sums(1, 1, (1, 1, 100), [1, 4, 16, 150, 600, 22500])
    assert (a + b - b).canonical() == a.canonical()
    assert (a + b).select([0, 2]).value(1, 1) == Fraction(109, 4)
