"""The command against an independent oracle, to the byte."""

import random
from fractions import Fraction

import oracle
import pytest
from conftest import process


def cell(rng, scale, offset=0):
    """Up to 14 digits: longer fractions are taken for rounded doubles, which has its own tests."""
    value = offset + rng.randint(-(10 ** rng.randint(1, 6)), 10**6)
    return f"{value}e{scale}" if abs(scale) > 6 else f"{value * 10.0**scale:.{max(0, -scale)}f}"


def table(rng, width, rows):
    scales = [rng.choice([0, -1, -4, -6, 2, -40, 35]) for _ in range(width)]
    offsets = [rng.choice([0, 0, 10**8]) for _ in range(width)]
    return [[cell(rng, scale, offset) for scale, offset in zip(scales, offsets)] for _ in range(rows)]


def text_of(rows, separator=","):
    return "".join(separator.join(row) + "\n" for row in rows)


@pytest.mark.parametrize("seed", range(120))
def test_coefficients(seed, regress):
    rng = random.Random(seed)
    width, degree, intercept = rng.randint(2, 6), rng.choice([1, 1, 2]), rng.random() < 0.8
    separator, digits = rng.choice(",\t| "), rng.choice([None, None, 1, 3, 17, 40, 100])
    rows = table(rng, width, width * degree + rng.randint(0, 20))
    xs = [[Fraction(x) ** n for x in row[:-1] for n in range(degree, 0, -1)] + [1] * intercept for row in rows]
    coefficients, _ = oracle.fit(xs, [Fraction(row[-1]) for row in rows])
    options = ["-q", "-p", degree, *["--no-intercept"] * (not intercept), *["--digits", digits] * bool(digits)]
    for run in (regress, process if seed < 10 else regress):
        rng.shuffle(rows)
        expected = separator.join(oracle.show(value, digits) for value in coefficients) + "\n"
        assert run(text_of(rows, separator), *options) == (0, expected, "")


@pytest.mark.parametrize("seed", range(9))
def test_high_powers_in_python_in_moments_and_in_bands(seed, regress, reading, monkeypatch):
    rng = random.Random(seed)
    rows = [[str(rng.randint(1, 9)), *row] for row in table(rng, 3, 15)]
    w, x, z, y = ([*map(Fraction, column)] for column in zip(*rows))
    coefficients, _ = oracle.fit([[a**4, b, a, a**3, a**2, a**6, 1] for a, b in zip(x, z)], y, w)
    reading(fast=seed % 3)
    monkeypatch.setattr("regress.fast.triangles._BITS_FOR_MOMENTS", 0 if seed % 3 == 1 else 10**9)
    monkeypatch.setattr("regress.fast.products._BAND", 5)
    found = regress(text_of(rows), "-w", 1, "-x", "c2^4,c3,c2,c2^3,c2^2,c2^6")
    assert found.out == ",".join(oracle.show(value, None) for value in coefficients) + "\n"


@pytest.mark.parametrize("seed", range(60))
def test_weights_groups_products_and_errors(seed, regress):
    rng = random.Random(seed)
    rows = [
        [rng.choice("abc"), rng.choice(["0", "1", "2.5", "0.001"]), *row] for row in table(rng, 3, rng.randint(24, 50))
    ]
    digits, expected = rng.choice([None, 5, 60]), ""
    for key in sorted({row[0] for row in rows}):
        w, a, b, y = zip(*(map(Fraction, row[1:]) for row in rows if row[0] == key))
        found = oracle.fit([[p, p * q, (p - 2 * q) ** 2, 1] for p, q in zip(a, b)], y, w)
        values = [*found[0], *found[1]] if found else [None] * 8
        expected += ",".join([key, *(oracle.show(value, digits) for value in values)]) + "\n"
    options = ["-g", "k", "-w", "w", "-x", "a,a*b,(a-2*b)^2", "--stats", "se", *["--digits", digits] * bool(digits)]
    assert regress("k,w,a,b,y\n" + text_of(rows), *options).out == expected


@pytest.mark.parametrize("seed", range(6))
def test_many_terms_round_as_few_do(seed, regress):
    """Past 16 terms, plain coefficients come from the refining solver."""
    rng = random.Random(seed)
    rows = [[cell(rng, -2, 10**12 * (seed % 2)) for _ in range(19)] for _ in range(25)]
    coefficients, _ = oracle.fit([[*map(Fraction, row[:-1]), 1] for row in rows], [Fraction(row[-1]) for row in rows])
    for digits in (None, 100):
        expected = ",".join(oracle.show(value, digits) for value in coefficients) + "\n"
        assert regress(text_of(rows), *["--digits", digits] * bool(digits)).out == expected


def wide(rng, width=60):
    return [[rng.randint(-99, 99) for _ in range(width)] for _ in range(width + 10)]


def integers(rows):
    return text_of([list(map(str, row)) for row in rows])


def test_many_terms_keep_zeros_and_ties(regress):
    rows = [[*row, (row[0] + 3 * row[1]) / 8] for row in wide(random.Random(1))]
    assert regress(integers(rows), "--digits", 2, "-q").out == "0.12,0.38," + "0," * 58 + "0\n"


def test_a_zero_among_many_terms_that_do_not_fit_exactly(regress):
    """Each row comes twice, with the first predictor's sign changed, so that one explains nothing."""
    rng = random.Random(2)
    rows = [[sign * row[0], *row[1:]] for row in wide(rng, 61) for sign in (1, -1)]
    coefficients = regress(integers(rows)).out.split(",")
    assert coefficients[0] == "0" and "0" not in coefficients[1:]


def test_a_dependence_among_many_terms(regress):
    rows = [[*row[:40], row[3] - 2 * row[7] + 1, *row[40:]] for row in wide(random.Random(3))]
    regress(integers(rows)).refuses("c41 is a combination of c4, c8 and the intercept")


def test_errors_beyond_fifty_terms_have_thirty_digits(regress, monkeypatch):
    data = integers(wide(random.Random(4), 56))
    options = ["--stats", "se,sigma,r2", "--digits", 30]
    refined = regress(data, *options)
    monkeypatch.setattr("regress.solver.solution.CERTAIN_TERMS", 100)
    assert refined == regress(data, *options) and refined.status == 0


def test_a_polynomial_of_the_highest_degree(regress):
    rows = [[x, x**30 - 7 * x**2] for x in range(1000, 1040)]
    assert regress(integers(rows), "-p", 30).out == "1," + "0," * 27 + "-7,0,0\n"


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ("0 0\n1e-300 1e300\n", "1e+600 0"),
        ("0 0\n3e300 1e-300\n", "3.3333333333333333e-601 0"),
        ("0 0\n1 5e-324\n", "5e-324 0"),
        ("0 -0.0\n1 -0\n2 1e16\n", "5000000000000000 -1666666666666666.8"),
        ("0 0\n1 9007199254740993\n", "9007199254740992 0"),
    ],
)
def test_the_ends_of_the_doubles(data, expected, regress):
    assert regress(data).out == expected + "\n"


@pytest.mark.parametrize("seed", range(12))
def test_effects_are_the_same_from_pairs_of_entries_as_from_matrices(seed, regress, monkeypatch):
    """The weights are none, few enough to divide by exactly, or so many that their reciprocals are rounded."""
    rng = random.Random(seed)
    weight = [lambda: 1, lambda: rng.randint(0, 3), lambda: rng.random()][seed % 3]
    rows = [
        [rng.randrange(70), rng.randrange(12), rng.choice("pqr"), weight(), rng.uniform(-9, 9), rng.randint(-99, 99)]
        for _ in range(200)
    ]
    data = "a,b,k,w,x,y\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    options = ["y ~ x * k | a + b", "--stats", "se,rss", "--digits", 100, *(["-w", "w"] if seed % 3 else [])]
    monkeypatch.setattr("regress.sums.absorb.LevelVectors._is_sparse", lambda *_: False)
    expected = regress(data, *options)
    monkeypatch.setattr("regress.sums.absorb.LevelVectors._is_sparse", lambda *_: True)
    assert regress(data, *options) == expected and expected.status == 0


@pytest.mark.parametrize("step", ["0", "1e-25"])
def test_the_share_of_a_large_category_is_zero_only_if_it_explains_nothing(step, regress, monkeypatch):
    """Every level has the same rows, but that one level's responses are higher by the step. z explains nothing."""
    rows = [
        f"{x},{z},L{level},{y}{'.' + '0' * 24 + '1' if level == 7 and step != '0' else ''}\n"
        for level in range(60)
        for x, y in ((1, 3), (2, 1), (4, 8))
        for z in (3, 7)
    ]
    arguments = ["x,z,k,y\n" + "".join(rows), "y ~ x + k + z", "--anova", "-q"]
    refined = regress(*arguments)
    squares = {line.split(",")[0]: line.split(",")[2] for line in refined.out.splitlines()}
    assert (squares["k"], squares["z"]) == ("0" if step == "0" else "5.9e-50", "0")
    monkeypatch.setattr("regress.solver.solution.CERTAIN_TERMS", 100)
    monkeypatch.setattr("regress.solver.solution.PATIENT_SECONDS", 100)
    assert regress(*arguments) == refined


@pytest.mark.parametrize(
    "options",
    [
        ["y ~ t + k", "--robust", "--stats", "se,f"],
        ["y ~ t + k + x", "-w", "w", "--cluster", "c", "--at", "t=2010,k=L3,x=1", "--interval", "confidence"],
        ["y ~ t + I(t^2) + k", "--at", "t=2010,k=L3", "--interval", "prediction"],
        ["y ~ I(t^3) + I(t^2) + t + x | k + c", "--robust", "--stats", "se,f"],
    ],
)
@pytest.mark.parametrize("fast", [False, True])
def test_errors_of_many_ill_conditioned_terms_are_those_from_decimals(options, fast, regress, reading, monkeypatch):
    rng = random.Random(6)
    rows = [
        f"{rng.randint(2000, 2020)},L{rng.randrange(55)},{rng.random():.2f},{rng.randrange(9)},{rng.random():.3f},{y}\n"
        for y in rng.choices(range(99), k=400)
    ]
    arguments = ["t,k,x,c,w,y\n" + "".join(rows), *options, "--digits", 13, "-q"]
    expected = regress(*arguments)
    reading(fast=fast)
    monkeypatch.setattr("regress.statistics.matrices.TERMS_FOR_DOUBLES", 3)
    assert regress(*arguments) == expected and expected.status == 0
