"""Forecasts in a column's own units, hold-out tests and calibrations.

The pinned values are R's: `predict.lm` for forecasts, and `uniroot` on its fit and its bounds for what is read back.
"""

import math
import random
from decimal import Decimal, localcontext
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT, process, seeds

from regress import fit
from regress.statistics.polynomials import real_roots, roots_around_zero

SALES, NEW_SALES, STANDARDS, UNKNOWNS = (
    ROOT / "testdata" / f"{name}.csv" for name in ("sales", "sales-new", "standards", "unknowns")
)
SEASONAL = "log(sales) ~ days(day) + factor(month(day))"
PLATE_A = ["--where", "plate == 'A'"]
PREDICTION = ["--interval", "prediction"]
LINE = "x,y\n1,3\n2,5\n4,9\n"


def numbers(result, count, skip=0):
    """The last cells of each line, in one list."""
    assert result.status == 0, result
    lines = result.out.splitlines()[skip:]
    return [float(cell.replace("NA", "nan")) for line in lines for cell in line.split(",")[-count:]]


def near(*values):
    return pytest.approx(values, rel=1e-10, nan_ok=True)


@pytest.fixture(params=[False, True], ids=["definition", "fast"])
def either_route(request, reading):
    reading(fast=request.param)


# Own units


def test_a_seasonal_forecast(regress):
    result = regress(None, SEASONAL, "--at", "2027-01-25:2027-02-01:7", *PREDICTION, "--own-units", SALES)
    expected = 264.5188645966, 250.8689180225, 278.9115139454, 281.3091202967, 266.8449432981, 296.5573197079
    assert numbers(result, 3) == near(*expected) and not result.err


@pytest.mark.parametrize(
    ("formula", "options", "expected"),
    [
        ("I(1/area) ~ I(1/conc)", ["--at", 3, *PREDICTION], (31.44706052957, 28.79418285356, 34.63837803605)),
        (
            "sqrt(area) ~ conc",
            ["--at", 30, "--interval", "confidence"],
            (203.1768457024, 139.0394430497, 279.4421869695),
        ),
        ("area ~ conc", ["--at", 30, *PREDICTION, "-w", "1/conc^2"], (303.9475416174, 282.6854856358, 325.2095975991)),
    ],
)
def test_points_as_r_has_them(formula, options, expected, regress):
    assert numbers(regress(None, formula, *PLATE_A, *options, "--own-units", STANDARDS), 3) == near(*expected)


def reciprocal_bounds(fitted, lower, upper):
    is_positive = fitted > 0
    return 1 / upper if is_positive or upper < 0 else math.nan, 1 / lower if lower > 0 or not is_positive else math.nan


def logarithm(value):
    return math.log(value) if value > 0 else math.nan


WAYS_BACK = {
    "ln(y)": lambda *values: map(math.exp, values),
    "log2(y)": lambda *values: (2**value for value in values),
    "log10(y + 1)": lambda *values: (10**value - 1 for value in values),
    "I(-log10(y))": lambda fitted, lower, upper: (10**-fitted, 10**-upper, 10**-lower),
    "exp(y)": lambda *values: map(logarithm, values),
    "I(0.5^y)": lambda fitted, lower, upper: (logarithm(value) / math.log(0.5) for value in (fitted, upper, lower)),
    "I(1/y)": lambda *values: (1 / values[0], *reciprocal_bounds(*values)),
    "sqrt(y)": lambda fitted, lower, upper: (
        fitted**2 if fitted >= 0 else math.nan,
        max(lower, 0) ** 2 if upper >= 0 else math.nan,
        upper**2 if upper >= 0 else math.nan,
    ),
}


@pytest.mark.parametrize("response", WAYS_BACK)
def test_own_units_on_both_sides_of_what_the_response_can_be(response, regress):
    data, arguments = "x,y\n1,1\n2,1.7\n3,1.9\n4,2.8\n5,3.1\n", [f"{response} ~ x", "--at", "-12:20:0.5", *PREDICTION]
    plain = numbers(regress(data, *arguments), 3)
    expected = [value for row in zip(*[iter(plain)] * 3) for value in WAYS_BACK[response](*row)]
    assert numbers(regress(data, *arguments, "--own-units"), 3) == near(*expected)


def test_a_forecast_beyond_a_double_is_no_number(regress):
    assert regress("x,y\n0,1\n1,10\n", "log10(y) ~ x", "--at", 400, "--at", 3, "--own-units").out == "400,NA\n3,1000\n"


def test_influence_stays_on_the_scale_of_the_fit(regress, either_route):
    plain, own = (regress(None, SEASONAL, "--influence", *more, SALES) for more in ([], ["--own-units"]))
    assert numbers(own, 3, skip=1) == numbers(plain, 3, skip=1)
    sales, fitted, residual, *_ = numbers(own, 6, skip=1)
    assert (fitted, residual) == near(math.exp(numbers(plain, 5, skip=1)[0]), sales - fitted)


def test_own_units_are_offered_only_where_they_exist(regress):
    assert "--own-units" in regress(LINE, "log(y) ~ x", "--at", 1).err
    assert "--own-units" not in regress(LINE, "I(y/x) ~ x", "--at", 1).err
    for response in ("I(y/x)", "I(y^2)", "sin(y)", "I(y > 4)", "I(y^-2)", "I(y*0)"):
        regress(LINE, f"{response} ~ x", "--at", 1, "--own-units").refuses("--own-units needs", status=2)
    assert regress(LINE, "--at", 1, "--own-units", "--digits", 30) == regress(LINE, "--at", 1, "--digits", 30)


# Hold-out tests


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], (6, 0.002120178259882, 0.01879795316819, 0.9668853764222)),
        (["--own-units"], (6, 173.8845493901, 5.38337795735, 0.9698186965882)),
    ],
)
def test_scores_as_r_has_them(options, expected, regress, either_route):
    asked = ["--predict", NEW_SALES, "--stats", "n,rss,rmse,r2", *options]
    result = regress(None, SEASONAL, *asked, SALES)
    assert numbers(result, 4) == near(*expected)
    assert regress(regress(None, SEASONAL, "--sums", SALES).out, "--merge", *asked).out == result.out


def test_residuals_of_other_rows(regress, either_route):
    result = regress(None, SEASONAL, "--predict", NEW_SALES, "--residuals", "--own-units", SALES)
    assert numbers(result, 1, skip=2)[:3] == near(-11.30912029671, -3.842270979231, 3.978309512362)


def test_scores_for_each_group(regress, either_route):
    Path("test").write_text("k,x,y\nb,0,2\nb,1,2\nb,5,NA\nc,1,1\n")
    data = "k,x,y\na,0,0\na,1,1\nb,0,1\nb,1,4\n"
    _, out, err = regress(data, "-g", "k", "--predict", "test", "--stats", "n,rss,r2", "--names")
    assert out == "k,n,rss,r2\na,0,NA,NA\nb,2,5,NA\n" and "missing value" in err and "has no fit" in err


@pytest.mark.parametrize("asked", [["--residuals"], ["--stats", "rmse"]])
@pytest.mark.parametrize(
    ("fitted", "test", "words"),
    [
        (LINE, "x\n1\n", ["test", "needs the response", "'y'"]),
        (LINE, "1\n", ["test", "needs the response"]),
        (LINE, "y\n1\n", ["test", "no column 'x'"]),
        ("1,7,3\n2,8,5\n4,1,9\n", "1,7\n", ["test", "needs the response", "header"]),
        (LINE, "x,y\n1,2\n2,-999\n3,4\n", ["-999", "--na"]),
    ],
)
def test_a_table_that_cannot_be_scored(fitted, test, words, asked, regress):
    Path("test").write_text(test)
    regress(fitted, "-x", 1, "--predict", "test", *asked).refuses(*words)


def test_no_row_is_dropped_to_flatter_a_score(regress):
    Path("test").write_text("x,y\n1,1\n-50,1\n")
    regress(LINE, "sqrt(y) ~ x", "--predict", "test", "--stats", "r2", "--own-units").refuses("line 3", "no value of y")
    Path("test").write_text("x,y\nNA,1\n2,NA\n")
    regress(LINE, "--predict", "test", "--stats", "r2").refuses("no row that can be scored")


@pytest.mark.parametrize("more", [["--stats", "se"], ["--residuals"], PREDICTION])
def test_scores_take_no_other_statistics_or_columns(more, regress):
    regress(LINE, "--predict", "in", "--stats", "n", *more).refuses("--predict", status=2)


# Calibrations


def test_a_weighted_calibration_of_each_plate(regress, either_route):
    model, asked = ["area ~ conc", "-w", "1/conc^2", "-g", "plate"], ["--solve", UNKNOWNS, *PREDICTION]
    result = regress(None, *model, *asked, STANDARDS)
    assert result.out.startswith("plate,vial,area,conc,lower,upper\nA,s1,31.5,") and "missing value" in result.err
    assert numbers(result, 3, skip=1) == near(
        *(3.065881187361, 2.858354065891, 3.276477377046),
        *(40.68204812859, 37.86097812175, 43.57731630566),
        *(3.063666182966, 2.909117837921, 3.219910313799),
        *[math.nan] * 3,
    )
    assert regress(regress(None, *model, "--sums", STANDARDS).out, "--merge", *asked).out == result.out
    assert process(UNKNOWNS.read_bytes(), *model, "--solve", "-", *PREDICTION, STANDARDS).out == result.out

    standards, unknowns = pd.read_csv(STANDARDS, comment="#"), pd.read_csv(UNKNOWNS).dropna()
    columns = fit(standards, "area ~ conc", weights="1/conc^2", group_by="plate", solve=unknowns, interval="prediction")
    assert [value for row in zip(*columns.values()) for value in row] == numbers(result, 3, skip=1)[:9]


@pytest.mark.parametrize(
    ("model", "area", "expected"),
    [
        (["area ~ conc"], 412, (41.36043015944, 39.197732059, 43.53099351839)),
        (["area ~ conc", "-p", 2, "-w", "1/conc"], 412, (41.61445596112, 39.47640778354, 43.76769370271)),
        (["ln(area) ~ ln(conc)"], 412, (41.58433024281, 38.23357335531, 45.25290069104)),
        (["I(1/area) ~ I(1/conc)"], 31.5, (3.111753871949, 2.747884735768, 3.585265208717)),
        (["I(1/area) ~ I(1000/conc)"], 31.5, (3.111753871949, 2.747884735768, 3.585265208717)),
        (
            ["area ~ conc*plate", "-w", "1/conc^2", "--at", "plate=B"],
            412,
            (42.57404754286, 40.24522867526, 44.95096909521),
        ),
    ],
)
def test_what_is_read_back_as_r_has_it(model, area, expected, regress, either_route):
    Path("unknowns").write_text(f"area\n{area}\n")
    for given in ("unknowns", f"area={area}"):
        result = regress(None, *model, "--solve", given, *PREDICTION, "-D", ",", STANDARDS)
        assert numbers(result, 3, skip=given == "unknowns")[-3:] == near(*expected)


TERMS = ["x", "x", "log(x)", "log2(x)", "log10(x)", "sqrt(x)", "I(1/x)", "I(1000/(x+273.15))", "exp(x/50)", "I(3-x)"]


@seeds(60)
def test_a_table_of_unknowns_gives_what_each_value_would_by_any_route(seed, regress, reading):
    """The slope may be too weak to bound x, the fit perfect, and the numbers too large for the formula."""
    rng = random.Random(seed)
    scatter, exponent = rng.choice([0, 1, 1, 10, 300]), rng.choice([0, 0, 0, -90, 200, 390])
    rows = [(x, f"{3 * x + rng.gauss(0, scatter):.2f}e{exponent}") for x in rng.sample(range(1, 90), 8)]
    data = "x,y\n" + "".join(f"{x},{y}\n" for x, y in rows)
    ys = [f"{rng.uniform(-100, 400):.{rng.randrange(4)}f}e{exponent}" for _ in range(12)] + ["0", "1e300"]
    Path("unknowns").write_text("k,y\n" + "".join(f"k,{y}\n" for y in ys))
    options = [f"y ~ {rng.choice(TERMS)}", "--interval", rng.choice(["confidence", "prediction"])]
    options += rng.choice([[], [], ["-w", "1/x^2"], ["-w", "1/x"], ["--sigma", "x/10"], ["--robust"]])
    options += rng.choice([[], [], ["--digits", 14], ["--digits", 40]])

    reading()
    table = regress(data, *options, "--solve", "unknowns")
    values = regress(data, *options, *(f"--solve={y}" for y in ys))
    by_table = [line.split(",")[2] for line in table.out.splitlines()[1:]]
    by_value = [line.split(",")[1] for line in values.out.splitlines()]
    assert by_table == by_value and len(by_table) == len(ys)
    assert numbers(table, 2, skip=1) == pytest.approx(numbers(values, 2), rel=1e-10, abs=1e-11, nan_ok=True)
    for chunk in (40, 1 << 19):
        reading(fast=True, chunk=chunk)
        assert regress(data, *options, "--solve", "unknowns") == table


@pytest.mark.parametrize("term", TERMS[1:])
@pytest.mark.parametrize("more", [["-w", "1/x"], ["--digits", 3]])
def test_many_unknowns_get_the_same_bytes_by_either_route(term, more, regress, reading):
    rng = random.Random(term)
    Path("unknowns").write_text("y\n" + "".join(f"{rng.uniform(-1, 12):.5f}\n" for _ in range(1500)))
    results = []
    for fast in (False, True):
        reading(fast)
        results.append(regress(LINE + "7,14\n9,20\n", f"y ~ {term}", "--solve", "unknowns", *PREDICTION, *more))
    assert results[0] == results[1] and results[0].out.count("\n") == 1501


def test_many_unknowns_of_a_high_degree_are_refused(regress):
    data = "x,y\n" + "".join(f"{x},{x + x % 3}\n" for x in range(40))
    Path("unknowns").write_text("y\n" + "20\n" * 1021)
    regress(data, "-p", 7, "--solve", "unknowns", *PREDICTION).refuses("limit is 1,020 unknowns", "split")
    assert regress(data, "-p", 7, "--solve", "unknowns").out.count("\n") == 1022
    Path("unknowns").write_text("y\n20\n")
    assert regress(data, "-p", 7, "--solve", "unknowns", *PREDICTION).out.count("\n") == 2


def test_x_is_exact(regress, either_route):
    Path("unknowns").write_text("k,y\na,2\nb,1.375\nc,1\n")
    data = "x,y\n0,1\n1,4\n"
    assert regress(data, "--solve", "unknowns", "--digits", 2).out == "k,y,x\na,2,0.33\nb,1.375,0.12\nc,1,0\n"
    x = regress(data, "--solve", "unknowns", "--digits", 60).out.splitlines()[1].split(",")[2]
    assert Fraction(x) == Fraction("0." + "3" * 60)


PLANE = "x,z,bed,y\n1,0,a,3\n2,0,a,5\n1,1,a,13\n3,2,a,27\n1,0,b,103\n"  # y = 1 + 2x + 10z, and 100 more in b


@pytest.mark.parametrize(
    ("unknowns", "options", "expected"),
    [
        ("z,bed,y\n2,a,30\n0,b,105\n0,c,1\n2,a,31\n", [], "x 4.5 2 NA 5"),
        ("x,bed,y\n2,a,30\n", [], "z 2.5"),
        ("k,y\nk,130\n", ["--at", "z=2,bed=b"], "x 4.5"),
        ("k,y\nk,130\n", ["--at", "z=2,bed=c"], "x NA"),
    ],
)
def test_other_columns_are_held_by_at_or_by_the_table(unknowns, options, expected, regress, either_route):
    Path("unknowns").write_text(unknowns)
    _, out, err = regress(PLANE, "y ~ x + z + bed", "--solve", "unknowns", *options)
    assert [line.split(",")[-1] for line in out.splitlines()] == expected.split()
    assert ("not seen" in err) == ("NA" in expected)


def test_an_unknown_may_have_its_own_weight(regress, either_route):
    data = "x,s,y\n0,1,0\n2,1,2\n"  # At x = 1 the line's variance is 1/2, and it grows by d²/2 at a distance d.
    Path("unknowns").write_text("s,y\n0.5,1\n")
    options = ["--sigma", "s", *PREDICTION, "--level", 0.5]
    z_squared = 0.6744897501960817**2
    reach = math.sqrt(z_squared * 0.75 / (1 - z_squared / 2))
    assert numbers(regress(data, *options, "--solve", "unknowns"), 3, skip=1) == near(1, 1 - reach, 1 + reach)
    regress(data, *options, "--solve", 1).refuses("weight", "--solve FILE", status=2)


def test_an_unknown_time(regress, either_route):
    Path("unknowns").write_text("k,used\nfull,100\nnever,1e30\n")
    data = "t,used\n2027-01-01,50\n2027-01-02,54\n2027-01-03,58\n"
    result = regress(data, "used ~ days(t)", "--solve", "unknowns")
    assert result.out == "k,used,t\nfull,100,2027-01-13T12:00:00Z\nnever,1e30,NA\n"


def test_an_unknown_duration(regress, either_route):
    laps, formula = "t,y\n0:01:00,1\n0:02:00,2\n0:03:00,3.1\n", "y ~ seconds(t)"
    assert regress(laps, formula, "--solve", "2", "--solve=-9").out == "2,0:01:58\n-9,-0:08:30\n"
    Path("sums").write_text(regress(laps, formula, "--sums").out)
    assert regress(None, "--merge", "sums", "--solve", "2").out == "2,0:01:58\n"
    Path("unknowns").write_text("y\n2\n")
    assert regress(laps, formula, "--solve", "unknowns").out == "y,t\n2,0:01:58\n"
    years = "t,y\n1960-01-01,1\n1980-01-03,3\n"
    assert regress(years, formula, "--solve", "2").out == "2,1970-01-01T12:00:00Z\n"
    hours = "t,y\n2000:00,1\n3000:00,2\n"
    assert regress(hours, "y ~ seconds(t, '%H:%M')", "--solve", "3").out == "3,4000:00:00\n"


def test_own_units_say_what_a_bare_value_is(regress):
    data = "n,time\n1,10\n2,100\n4,10000\n"
    assert regress(data, "log10(time) ~ n", "--solve", 1000, "--own-units").out == "1000,3\n"
    regress(data, "log10(time) ~ n", "--solve", "log10(time)=3", "--own-units").refuses("--own-units", status=2)


@pytest.mark.parametrize(
    ("formula", "options", "words"),
    [
        ("y ~ x", ["--solve", "3O"], ["'3O' is not a number", "no file"]),
        ("y ~ x", ["--solve", "in", "--solve", 3], ["one table"]),
        ("y ~ x", ["--solve", 3, "--at", 1], ["has none"]),
        ("y ~ x + z", ["--solve", 3], ["--at z=VALUE"]),
        ("y ~ x + z", ["--solve", 3, "--at", 1], ["--at z=VALUE"]),
        ("y ~ x + z", ["--solve", 3, "--at", "x=1,z=1"], ["--at z=VALUE"]),
        ("y ~ x + z", ["--solve", "in"], ["table of unknowns"]),
        ("y ~ x + z", ["--solve", 3, "--at", "z=1O"], ["'1O' is not a number"]),
        ("y ~ x + z", ["--solve", 3, "--at", "z=1:3:1"], ["range"]),
        ("y ~ x + z", ["--solve", 3, "--at", "z=1", "--at", "z=2"], ["one --at"]),
        ("y ~ x + log(x)", ["--solve", 3], ["polynomial"]),
        ("y ~ x + I(x > 1)", ["--solve", 3], ["polynomial"]),
        ("y ~ sin(x) + z", ["--solve", 3, "--at", "z=1"], ["polynomial in one term of x"]),
    ],
)
def test_questions_that_cannot_be_asked(formula, options, words, regress):
    regress(PLANE, formula, *options).refuses(*words, status=2)


@pytest.mark.parametrize(
    ("formula", "unknowns", "words"),
    [
        ("y ~ x", "k,x\na,1\n", ["unknowns", "needs the response, 'y'"]),
        ("y ~ x", "", ["table of unknowns has no rows"]),
        ("log(y) ~ x", "y\n" + "2\n" * 300 + "-1\n", ["unknowns, line 302", "log(y) is undefined"]),
        ("y ~ x^2", "y\n5\n", ["which root"]),
    ],
    ids=range(4),
)
def test_a_bad_table_of_unknowns_gives_no_partial_result(formula, unknowns, words, regress, reading):
    reading(chunk=100)
    Path("unknowns").write_text(unknowns)
    regress(LINE, formula, "--solve", "unknowns").refuses(*words)


@seeds(100)
def test_the_short_way_to_the_nearest_roots_finds_what_the_long_way_does(seed):
    rng = random.Random(seed)
    dip = [-rng.random(), rng.gauss(0, 1), rng.random()]
    higher = [rng.gauss(0, 10 ** -rng.randrange(4)) for _ in range(rng.choice([2, 4]))]
    with localcontext(prec=60):
        polynomial = [*map(Decimal, dip + higher)]
        roots = [*map(float, real_roots(polynomial))]
        nearest = [*map(float, roots_around_zero(polynomial))]
    below = max((root for root in roots if root < 0), default=math.nan)
    assert nearest == near(below, min((root for root in roots if root > 0), default=math.nan))


def test_the_interval_of_a_line_through_the_origin_is_a_point_there(regress, either_route):
    Path("unknowns").write_text("k,y\nk,0\n")
    options = ["y ~ 0 + x", "--interval", "confidence", "--solve"]
    assert regress(LINE, *options, 0).out == "0,0,0,0\n"
    assert regress(LINE, *options, "unknowns").out.endswith("k,0,0,0,0\n")
