"""Second passes and reports on rows: the same bytes by any route, and 10 digits however ill-conditioned the terms."""

import random
from fractions import Fraction
from pathlib import Path

import pytest
from conftest import seeds

PREDICTION = "--interval prediction"
MODELS = [
    "y ~ a",
    "y ~ 1",
    "y ~ a + b - 1",
    "y ~ a + b + kind",
    "y ~ a * kind",
    "y ~ t + I(t^2)",
    "log(w + 2) ~ a + log(s)",
    "y ~ a + huge",
]
WEIGHTS = ["", "-w w", "--sigma s"]


def panel(chance, rows=150):
    """Groups of all sizes. One is fitted perfectly, one has a constant term, and one has a wild row."""
    lines = ["g,kind,year,a,b,t,huge,w,s,y"]
    for row in range(rows):
        group = int(chance.random() ** 2 * 16)
        a, b = round(chance.gauss(0, 3), chance.choice([0, 2])), chance.random()
        a = 4 if group == 2 else 1e14 if row == 7 else a
        y = 2 * a if group == 1 else round(a + b + chance.gauss(0, 1), 3)
        huge = f"{chance.randint(1, 99)}e{200 if group == 3 else 0}"
        cells = [f"g{group}", chance.choice("ppqqr"), chance.randint(1, 4), a, b, 1_700_000_000 + chance.randint(0, 99)]
        lines.append(",".join(map(str, [*cells, huge, chance.randint(0, 5), chance.randint(1, 30) / 10, y])))
    return "\n".join([*lines, ""])


def assert_routes_agree(regress, reading, data, *arguments):
    reading(fast=False)
    expected = regress(data, *arguments)
    for chunk in (1 << 19, 1500):
        reading(fast=True, chunk=chunk)
        assert regress(data, *arguments) == expected, arguments
    return expected


@seeds(4)
@pytest.mark.parametrize(
    "report",
    [
        "--residuals",
        "--residuals --digits 3",
        f"--residuals {PREDICTION}",
        "--influence --interval confidence",
        "--influence --digits 5",
        f"--predict other {PREDICTION}",
        "--predict other --stats n,rss,rmse,r2",
    ],
)
def test_rows_of_groups_by_any_route(report, seed, regress, reading):
    chance = random.Random(f"{report} {seed}")
    Path("other").write_text(panel(chance))
    for model in chance.sample(MODELS, 2):
        options = f"-g g {report} {chance.choice(WEIGHTS)}".split()
        assert assert_routes_agree(regress, reading, panel(chance), model, *options).status == 0


@seeds(4)
@pytest.mark.parametrize("errors", ["--robust", "--cluster year", "--cluster year,kind", "--hac 2", ""])
def test_second_passes_of_groups_by_any_route(errors, seed, regress, reading):
    chance = random.Random(f"{errors} {seed}")
    reports = ["--stats se,r2,t,p,dw,n,cov,f,f_p", "--stats dw,se,vif --digits 4", "--json --stats dw"]
    for report in (reports[0], chance.choice([*reports, f"--residuals {PREDICTION}"])):
        model = chance.choice([model for model in MODELS if "kind" not in model])
        options = f"-g g {errors} {report} {chance.choice(WEIGHTS[:2])}".split()
        assert assert_routes_agree(regress, reading, panel(chance), model, *options).status == 0


@seeds(10)
@pytest.mark.parametrize("report", ["--at 0.5 --at 1:3:0.25", "--solve 2 --solve=-40.5"])
def test_points_of_groups_by_any_route(report, seed, regress, reading):
    chance = random.Random(f"{report} {seed}")
    model = chance.choice(["y ~ a", "y ~ a - 1", "y ~ b + I(b^2)", "y ~ a + I(a^2) + I(a^3)", "y ~ log(b)", "y ~ huge"])
    more = ["", "--interval confidence", PREDICTION, f"{PREDICTION} --digits 3", "--sigma s --interval confidence"]
    options = f"-g g {report} {chance.choice(more)}".split()
    assert assert_routes_agree(regress, reading, panel(chance), model, *options).status == 0


@seeds(6)
def test_influence_with_effects_by_any_route(seed, regress, reading, monkeypatch):
    chance = random.Random(seed)
    data = panel(chance)
    arguments = [f"y ~ {chance.choice(['a', 'b + t', 'a + kind'])} | g + year", "--influence", *PREDICTION.split()]
    arguments += chance.choice(WEIGHTS).split()
    expected = assert_routes_agree(regress, reading, data, *arguments)
    monkeypatch.setattr("regress.statistics.variances._MOST_CELLS_KEPT", 0)
    monkeypatch.setattr("regress.statistics.variances._CELLS_AT_ONCE", 200)
    assert expected.status == 0 and regress(data, *arguments) == expected


@seeds(3)
@pytest.mark.parametrize(
    "model",
    [
        "y ~ b",
        "y ~ b + I(b^2)",
        "y ~ b + I(b^2) + I(b^3) + year",
        "y ~ b * year + kind",
        "y ~ log(b) + I(log(b)^2)",
        "y ~ I(1/b) + I((1/b)^2) + kind",
        "y ~ sqrt(b) + year",
    ],
)
def test_unknowns_by_any_route(model, seed, regress, reading):
    chance = random.Random(f"{model} {seed}")

    def table(rows):
        lines = []
        for _ in range(rows):
            group, b, year = chance.randrange(4), chance.randint(1, 60) / 10, chance.randint(1, 4)
            y = 3 * b if group == 0 else round(9 * b - b * b + year + chance.gauss(0, group**3 / 9), 2)
            lines.append(f"g{group},{chance.choice('ppqqr')},{year},{b},{y}\n")
        return "g,kind,year,b,y\n" + "".join(lines)

    rows = [line.split(",") for line in table(40).splitlines()]
    Path("unknowns").write_text("".join(",".join([*row[:3], row[4]]) + "\n" for row in rows))
    choices = [
        ["", "-g g"],
        ["", "--interval confidence", PREDICTION, PREDICTION],
        ["", "", "-w 1/b", "--sigma year", "--robust", "--digits 3"],
    ]
    options = " ".join(map(chance.choice, choices)).split()
    assert assert_routes_agree(regress, reading, table(45), model, "--solve", "unknowns", *options).status == 0


@seeds(3)
def test_residuals_of_a_long_polynomial_by_any_route(seed, regress, reading):
    chance = random.Random(seed)
    data = "".join(f"{chance.uniform(-3, 9)},{chance.random()}\n" for _ in range(60))
    assert assert_routes_agree(regress, reading, data, "-p", 8 + 3 * seed, "--residuals").status == 0


def exact_influence(matrix, ys):
    """Each row's leverage and squared standardised residual, by Gram and Schmidt's method in fractions."""
    basis, residuals = [], ys
    for column in zip(*matrix):
        for earlier, size in basis:
            share = sum(p * q for p, q in zip(column, earlier)) / size
            column = [p - share * q for p, q in zip(column, earlier)]
        size = sum(Fraction(p) ** 2 for p in column)
        basis.append((column, size))
        share = sum(p * q for p, q in zip(residuals, column)) / size
        residuals = [p - share * q for p, q in zip(residuals, column)]
    variance = sum(e * e for e in residuals) / (len(ys) - len(basis))
    leverages = [sum(column[row] ** 2 / size for column, size in basis) for row in range(len(ys))]
    return [(h, e * e / (variance * (1 - h))) for h, e in zip(leverages, residuals)]


@pytest.mark.parametrize(
    "degree, origin, wild, effects",
    [
        (1, 0, 10**20, ""),
        (1, 10**9, 0, ""),
        (3, 10**9, 0, ""),
        (6, 100, 0, ""),
        (20, 0, 0, ""),
        (30, 5000, 0, ""),
        (1, 10**7, 0, " | g"),
        (2, 10**9, 0, " | g"),
    ],
)
def test_influence_has_ten_digits(degree, origin, wild, effects, regress):
    chance = random.Random(degree)
    xs = [origin + x for x in chance.sample(range(60), 40)] + [wild or origin]
    ys = [chance.randint(0, 99) for _ in xs]
    data = "g,x,y\n" + "".join(f"{row % 2},{x},{y}\n" for row, (x, y) in enumerate(zip(xs, ys)))
    powers = range(1, degree + 1)
    result = regress(data, "y ~ " + " + ".join(f"I(x^{power})" for power in powers) + effects, "--influence")
    matrix = [[1, *(x**power for power in powers), *([row % 2] if effects else [])] for row, x in enumerate(xs)]
    for line, (h, square) in zip(result.out.splitlines()[1:], exact_influence(matrix, ys), strict=True):
        leverage, standardised, cook = map(float, line.split(",")[-3:])
        expected = [h, square, square * h / (1 - h) / len(matrix[0])]
        assert [leverage, standardised**2, cook] == pytest.approx([*map(float, expected)], rel=1e-11, abs=0)
