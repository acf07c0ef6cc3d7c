"""Categories, formulas, effects and robust errors: against the oracle to the byte, and against R and fixest."""

import itertools
import json
import random
from fractions import Fraction
from pathlib import Path

import oracle
import pytest
from conftest import ROOT, seeds

FIRMS = (ROOT / "testdata" / "firms.csv").read_text()


def indicators(rows, column, first=1):
    return [[int(row[column] == level) for row in rows] for level in sorted({row[column] for row in rows})[first:]]


def times(columns, others):
    return [[a * b for a, b in zip(column, other)] for other in others for column in columns]


def panel(rng):
    """Each pair of levels of a and b comes often enough for any of the models."""
    cells = [*itertools.product("pqr", "uv")] * 4 + [
        (rng.choice("pqr"), rng.choice("uv")) for _ in range(rng.randint(0, 30))
    ]

    def number():
        return f"{rng.uniform(-99, 99):.{rng.choice([0, 2, 2, 9])}f}"

    return [[a, b, f"f{rng.randrange(6)}", rng.choice(["1", "2", "0.5"]), number(), number()] for a, b in cells]


def models(rows):
    """Each formula, with the columns that it prints and those that it does not."""
    x, one = [[Fraction(row[4]) for row in rows]], [[1] * len(rows)]
    a, b, f = (indicators(rows, column) for column in range(3))
    return [
        ("y ~ x + a + b", x + a + b + one, []),
        ("y ~ a*b + x", a + b + x + times(a, b) + one, []),
        ("y ~ x*a", x + a + times(x, a) + one, []),
        ("y ~ 0 + a + x:b", indicators(rows, 0, 0) + times(x, indicators(rows, 1, 0)), []),
        ("y ~ x | f", x, f + one),
        ("y ~ x*b | f + a", x + b + times(x, b), f + a + one),
    ]


@seeds(90)
def test_against_explicit_indicators(seed, regress, reading):
    rng = random.Random(seed)
    rows, is_weighted, digits = panel(rng), seed % 12 > 5, rng.choice([None, None, 40])
    formula, printed, hidden = models(rows)[seed % 6]
    weights = [Fraction(row[3]) for row in rows] if is_weighted else None
    values, errors = oracle.fit([*zip(*printed, *hidden)], [Fraction(row[5]) for row in rows], weights)
    expected = ",".join(oracle.show(each, digits) for each in values[: len(printed)] + errors[: len(printed)]) + "\n"
    model, report = [formula, *["-w", "w"] * is_weighted], ["--stats", "se", *["--digits", digits] * bool(digits)]

    def text(some):
        return "a,b,f,w,x,y\n" + "".join(",".join(row) + "\n" for row in some)

    for fast, cores in ((False, 1), (True, 1 + (seed % 5 == 0))):
        rng.shuffle(rows)
        reading(fast, rng.choice([90, 400, 1 << 19]), cores)
        assert regress(text(rows), *model, *report).out == expected
    reading(fast=seed % 2)
    cuts = sorted(rng.choices(range(len(rows) + 1), k=3))
    shards = "".join(regress(text(rows[i:j]), *model, "--sums").out for i, j in zip([0, *cuts], [*cuts, None]))
    assert regress(shards, "--merge", *report).out == expected
    assert regress(shards, "--merge", "--sums").out == regress(text(rows), *model, "--sums").out


@seeds(36)
def test_every_report_is_the_same_from_either_reader(seed, regress, reading):
    rng = random.Random(seed)
    rows = [[rng.choice("gh"), *row] for row in panel(rng) + panel(rng) + panel(rng)]
    data = "g,a,b,f,w,x,y\n" + "".join(",".join(row) + "\n" for row in rows)
    model = [models([row[1:] for row in rows])[seed % 6][0], *rng.choice([[], ["-w", "w"], ["-g", "g"]])]
    reports = [
        ["--robust", "--json"],
        ["--cluster", "f", "--json"],
        ["--influence", "--interval", "prediction"],
        ["--anova"],
    ]
    for report in reports:
        reading()
        expected = regress(data, *model, *report)
        reading(True, rng.choice([500, 1 << 19]), 1 + (seed % 9 == 0))
        assert regress(data, *model, *report) == expected and expected.status == 0


@seeds(12)
def test_residuals_under_effects_are_those_under_categories(seed, regress, reading):
    rng = random.Random(seed)
    data = "a,b,f,w,x,y\n" + "".join(",".join(row) + "\n" for row in panel(rng)) + "p,u,lone,1,2,3\n"
    options = ["--influence", *["-w", "w"] * (seed % 2)]
    expected = regress(data, "y ~ x + f + a", *options)
    reading(fast=seed % 4 > 1)
    assert regress(data, "y ~ x | f + a", *options) == expected and expected.out.endswith(",3,0,1,NA,NA\n")


def numbers(result):
    assert result.status == 0, result
    return [float(cell) for cell in result.out.splitlines()[-1].split(",") if not cell.isalpha()]


def near(values):
    return pytest.approx(values, rel=1e-10, abs=0)


def test_a_weighted_model_as_r_has_it(regress):
    """From lm, and the sandwich package's vcovHC and vcovCL with type HC1."""

    def run(*options):
        return regress(FIRMS, "sales ~ ads*region + price", "-w", "staff", *options)

    names = run("--names").out.splitlines()[0]
    assert names == "ads,region=north,region=west,price,ads*region=north,ads*region=west,intercept"
    assert numbers(run("--stats", "aic,bic"))[5:] == near(
        [0.2696368236938, 17.64314600623, 272.8009974249, 289.4212969761]
    )
    assert numbers(run("--robust", "--stats", "se,f"))[-3:] == near([0.4904522709665, 4.091100425363, 45.59686811145])
    assert numbers(run("--cluster", "firm", "--stats", "se"))[7:9] == near([0.4101256820824, 6.458821041276])
    anova = json.loads(run("--anova", "--json").out)["anova"]
    assert [each["f"] for each in anova[:4]] == near([221.4205330766, 24.70156233158, 10.89887868702, 2.57127187234])
    third = [*map(float, run("--influence").out.splitlines()[3].split(",")[-3:])]
    assert third == near([0.1159175510856, 1.306535435623, 0.03197428007174])
    at = ["--at", "9,west,2", "--interval", "confidence"]
    assert numbers(run(*at))[-3:] == near([34.62226828169, 33.11516795123, 36.12936861214])
    assert numbers(run(*at, "--robust"))[-2:] == near([33.1094232356, 36.13511332777])


@pytest.mark.parametrize(
    ("effects", "errors", "expected"),
    [
        ("firm", [], [0.1323159596065, 0.1879236911775, 0.7887228175609, 83.99517255128]),
        ("firm + year", [], [0.1028224601701, 0.1423200675352, 0.8729117612035, 137.3709746031]),
        ("firm + year", ["--robust"], [0.120888238577, 0.1693549352017, 0.8729117612035, 85.10913863173]),
        ("firm", ["--cluster", "firm"], [0.1595092318672, 0.221446877669, 0.7887228175609, 50.09492785785]),
        ("firm + year", ["--cluster", "firm"], [0.1314400520137, 0.1663166137135, 0.8729117612035, 71.71914043055]),
        ("firm + year", ["--cluster", "region"], [0.1296417234582, 0.1137554802249, 0.8729117612035, 74.21624386228]),
        ("firm", ["--cluster", "year"], [0.1530989933423, 0.08910781279157, 0.7887228175609, 89.2868253077]),
        ("year + firm", ["--cluster", "year"], [0.139932147921, 0.1186801035434, 0.8729117612035, 62.31226880359]),
    ],
)
def test_panels_as_fixest_has_them(effects, errors, expected, regress):
    assert numbers(regress(FIRMS, f"sales ~ ads + price | {effects}", *errors, "--stats", "se,within_r2,f"))[
        2:
    ] == near(expected)


def test_effects_with_weights_that_have_no_short_common_denominator(regress, monkeypatch):
    monkeypatch.setattr("regress.sums.absorb._EXACT_BITS", 0)
    found = regress(FIRMS, "sales ~ ads + price | firm + year", "-w", "1/price", "--cluster", "firm", "--stats", "se")
    assert numbers(found) == near([1.568293834724, -1.085646160667, 0.1520439961467, 0.1777223631292])
    report = ["-w", "1/price", "--digits", 30, "--stats", "se"]
    both = regress(FIRMS, "sales ~ ads + firm", *report).out.split(",")
    assert regress(FIRMS, "sales ~ ads | firm + region", *report).out == f"{both[0]},{both[13]}\n"
    assert regress(FIRMS, "sales ~ ads + year | firm + year", *report).out.strip().split(",")[1::2] == ["NA", "NA"]


def test_intervals_under_effects_as_r_has_them(regress):
    out = regress(FIRMS, "sales ~ ads + price | firm + year", "--residuals", "--interval", "prediction").out
    assert [*map(float, out.splitlines()[3].split(",")[-2:])] == near([27.21761739547, 32.269875732])


@pytest.mark.parametrize(
    ("formula", "count", "undetermined", "first", "last"),
    [
        ("sales ~ 0 + ads:region + factor(year)", 9, 0, "year=2019", 1.74409954704091),
        ("sales ~ region:factor(year)", 19, 1, "region=east*year=2019", None),
        ("sales ~ -1 + region:ads + region:C(year)", 18, 0, "region=east*ads", 4.79083709742365),
        ("sales ~ price + ads:region + ads", 5, 0, "price", 0.591669125272572),
        ("sales ~ region + `firm`", 14, 2, "region=north", None),
    ],
)
def test_codings_as_r_has_them(formula, count, undetermined, first, last, regress):
    terms = json.loads(regress(FIRMS, formula, "--json").out)["terms"]
    values = [each["estimate"] for each in terms if each["name"] != "intercept"]
    assert (len(terms), values.count(None), terms[0]["name"], values[-1]) == (
        count,
        undetermined,
        first,
        last and near(last),
    )


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("sales ~ . - firm - year - staff", ["-x", "region,ads,price"]),
        (
            "log(sales) ~ (ads + price):region - price:region + I(ads - price)",
            ["-y", "log(sales)", "-x", "(ads-price),ads*region"],
        ),
        ("sales ~ ads^2 + 0", ["-x", "ads^2", "--no-intercept"]),
        ("sales ~ ads*price | firm", ["-x", "ads,price,ads*price", "--absorb", "firm"]),
    ],
)
def test_a_formula_stands_for_options(formula, options, regress):
    assert regress(FIRMS, formula).out == regress(FIRMS, *options).out != ""


def test_what_the_rows_do_not_determine_is_not_predicted(regress):
    Path("new").write_text("a,b\np,v\nq,v\nz,u\n")
    for data in ("p,u,1\np,v,3\nq,u,6\nq,u,8\n", "p,v,3\nq,u,6\nq,u,8\nr,v,1\nr,u,5\np,u,1\n"):
        status, out, err = regress("a,b,y\n" + data, "y ~ a*b", "--predict", "new")
        assert (status, out) == (0, "a,b,fitted\np,v,3\nq,v,NA\nz,u,NA\n") and "2 rows with a level" in err


def test_a_group_without_the_baseline_has_no_fit(regress):
    status, out, err = regress("g,k,y\n1,a,1\n1,b,3\n2,b,5\n2,c,9\n", "y ~ k", "-g", "g")
    assert (status, out) == (0, "1,2,NA,1\n2,NA,NA,NA\n") and "baseline" in err


def test_limits(regress, monkeypatch):
    monkeypatch.setattr("regress.core.limits.TERMS", 5)
    regress(FIRMS, "sales ~ ads + firm").refuses("firm", "after a |")
    regress(FIRMS, "sales ~ ads | firm + year").refuses("firm and year", "5 in all")
    assert regress(FIRMS, "sales ~ ads + firm", "--where", "region == 'east'").status == 0
    regress(FIRMS, "sales ~ ads*price*staff").refuses("5 terms", status=2)
    regress(FIRMS, "sales ~ " + "(" * 3000 + "ads" + ")" * 3000).refuses("100 levels", status=2)


def test_many_levels_take_the_other_paths(regress, monkeypatch):
    """Looked up rather than dense, solved by refinement, and with robust errors in doubles."""
    options = ["sales ~ ads + firm + factor(year)", "--cluster", "staff", "--stats", "se"]
    expected = numbers(regress(FIRMS, *options))
    monkeypatch.setattr("regress.sums.levels._DENSE_WORDS", 0)
    monkeypatch.setattr("regress.solver.solution.CERTAIN_TERMS", 1)
    monkeypatch.setattr("regress.statistics.matrices.TERMS_FOR_DOUBLES", 1)
    assert numbers(regress(FIRMS, *options)) == near(expected)


def test_robust_errors_keep_their_digits_in_unix_time(regress):
    rows = [(i % 3, i, i * i % 17 + i % 5 / 10) for i in range(40)]
    for model in ([], ["--absorb", "1"]):
        found = [
            numbers(
                regress(
                    "".join(f"{k},{t + start},{y}\n" for k, t, y in rows),
                    "-x",
                    2,
                    "-p",
                    3,
                    *model,
                    "--robust",
                    "--stats",
                    "se,f",
                )
            )
            for start in (0, 1_700_000_000_000)
        ]
        cubic = 3 if model else 4  # its error does not depend on the origin, and nor does F
        assert [found[1][cubic], found[1][-1]] == near([found[0][cubic], found[0][-1]])
