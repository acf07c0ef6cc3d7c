"""Stacks of fits, for groups and windows, give the bytes that fitting one at a time does."""

import math
import random
from fractions import Fraction

import numpy as np
import pytest
from conftest import seeds

from regress.fast.tails import f_tails
from regress.statistics import p_value
from regress.statistics.fitter import Fitter
from regress.writer.style import Style

STATISTICS = "n,df,r,r2,adj_r2,sigma,rss,rmse,f,f_p,se,t,p,vif,cov"
CELLS = [
    lambda rng: rng.randint(1, 3),
    lambda rng: rng.choice([1, 1, 1, 1, 1, 2.5]),
    lambda rng: f"{rng.uniform(1, 99):.3f}",
    lambda rng: rng.random(),
    lambda rng: 17 * 10**8 + rng.randint(0, 99),
    lambda rng: f"{rng.uniform(1, 9):.2f}e{rng.randint(-9, 9)}",
    lambda rng: f"{rng.uniform(1, 9):.2f}e{rng.choice([-170, 40, 160])}",
]
MODELS = ["y ~ a", "y ~ a - 1", "y ~ a + b + c", "y ~ a + I(a^2) + I(a^3)", "log(y) ~ log(a) + b", "y ~ a*b*c"]
MODELS += ["y ~ a + sum", "y ~ log(a) + log(b) + log(a*b)", "sum ~ a + b", "y ~ b + I(a^2) + a + a:b"]
MODELS += ["I(a^3) ~ a + I(a^2)", "y ~ log(a) + I(log(a)^2)", "y ~ a*c + I(a + b) + b*c + s"]
CATEGORIES = ["y ~ a + bed", "y ~ bed", "y ~ a*bed", "y ~ 0 + bed + log(a)", "y ~ bed + factor(w) + b", "y ~ a:bed"]


def table(rng, rows, groups):
    cells = [rng.choice(CELLS)] * 4 if rng.random() < 0.5 else rng.choices(CELLS[:-1], k=4)
    lines = ["key,bed,w,s,a,b,c,y,sum"]
    for _ in range(rows):
        a, b, c, y = (cell(rng) for cell in cells)
        labels = f"k{rng.randrange(groups)},{rng.choice('nnsse')},{rng.randint(0, 3)},{rng.choice([0.3, 1, 7])}"
        lines.append(f"{labels},{a},{b},{c},{y},{float(a) + float(b):.15g}")
    return "\n".join(lines) + "\n"


def options_for(rng, models):
    weights = rng.choice([[], [], ["-w", "w"], ["--sigma", "s"]])
    statistics = STATISTICS + (",chi2,chi2_p" if "--sigma" in weights else "") + ("" if weights else ",aic,bic")
    shown = rng.choice([[], ["--stats", statistics], ["--stats", rng.choice(statistics.split(","))]])
    digits = rng.choice([[], ["--digits", rng.choice([1, 2, 3, 4, 8, 14, 15, 16, 30])]])
    return [rng.choice(models), *weights, *shown, *digits, "--not-na", "99,999"]


def assert_same_both_ways(regress, reading, data, options):
    reading()
    expected = regress(data, *options)
    assert expected.status != 2, expected
    reading(fast=True)
    status, out, err = regress(data, *options)
    assert (status, err) == (expected.status, expected.err)
    assert out.split(",") == expected.out.split(",")


@seeds(50)
def test_windows(seed, regress, reading):
    rng = random.Random(seed)
    window = ["--window", rng.choice([8, 9, 20, "all"]), *rng.choice([[], ["-g", "key"]])]
    assert_same_both_ways(regress, reading, table(rng, 50, 2), [*options_for(rng, MODELS), *window])


@seeds(80)
def test_groups(seed, regress, reading):
    rng = random.Random(seed)
    options = [*options_for(rng, rng.choice([MODELS, CATEGORIES])), *rng.choice([[], [], ["--json"]])]
    keys = rng.choice(["key", "key", "key,s"])
    assert_same_both_ways(regress, reading, table(rng, 150, rng.choice([6, 15, 50])), [*options, "-g", keys])


@seeds(30)
def test_the_anova_of_groups(seed, regress, reading):
    rng = random.Random(seed)
    options = [rng.choice(MODELS + CATEGORIES), *rng.choice([[], ["-w", "w"], ["--sigma", "s"]]), "--not-na", "99,999"]
    options += rng.choice([[], ["--digits", 1], ["--digits", 3], ["--digits", 20]])
    assert_same_both_ways(regress, reading, table(rng, 150, rng.choice([6, 30])), [*options, "--anova", "-g", "key"])


@pytest.mark.parametrize(
    "options",
    [
        ["y ~ a", "--window", 2, "--digits", 2, "--stats", STATISTICS],
        ["y ~ t + I(t^2) + I(t^3)", "--window", 9, "--stats", "se,p,aic"],
        ["y ~ log(a) + b", "--window", 9, "--sigma", "b", "--stats", "chi2_p,p"],
        ["y ~ t + a*b + I(a^2) + I(b^2) + I(a + b)", "--window", 12],
    ],
)
def test_ties_dependences_and_ill_conditioned_windows_stay_in_the_stack(options, regress, reading, monkeypatch):
    rng = random.Random(1)
    rows = (f"{1_700_000_000 + t},{t % 7 + 1},{rng.randint(1, 9)},{rng.gauss(0, 1):.2f}\n" for t in range(60))
    data = "t,a,b,y\n" + "".join(rows)
    reading()
    expected = regress(data, *options)
    reading(fast=True)
    monkeypatch.delattr(Fitter, "fit")
    assert regress(data, *options) == expected and expected.status == 0


@seeds(4)
@pytest.mark.parametrize("has_df", [True, False])
def test_tails_agree_to_the_bit(seed, has_df):
    rng = random.Random(seed)
    f = [0.0, math.inf, 1e-200, 1e200, 1.0, *(math.exp(rng.gauss(0, rng.choice([1, 20]))) for _ in range(500))]
    above = [rng.choice([1, 1, 2, 7, 300]) for _ in f]
    df = [rng.choice([1, 2, 5, 48, 1001, 10**6, 10**9]) if has_df else None for _ in f]
    tails = f_tails(np.array(f), np.array(above), np.array(df) if has_df else None)
    assert tails.tolist() == [*map(p_value, f, above, df)]


@pytest.mark.parametrize("digits", [None, 1, 2, 4, 9, 14, 15, 17])
def test_doubles_are_written_as_each_is_alone(digits, reading):
    rng = random.Random(digits)
    edges = [10.0**power * (1 - step * 2**-53) for power in range(-12, 18) for step in range(-4, 12)]
    short = [round(rng.uniform(-20, 20), rng.randrange(5)) * 10.0 ** rng.randint(-6, 6) for _ in range(2000)]
    doubles = [0.0, -0.0, math.nan, math.inf, -math.inf, 5e-324, 1e308, 9.9995e-5, 9999.5, *edges, *short]
    mixed = [rng.choice([None, 12345, Fraction(1, 8), Fraction(10**400, 3), value]) for value in doubles]
    columns = [np.array(doubles), mixed, np.array(doubles) / 3]
    style = Style(";", ",", digits)
    reading()
    expected = style.rows(columns)
    reading(fast=True)
    assert style.rows(columns) == expected


def test_a_window_has_limits_of_its_own(regress):
    rng = random.Random(1)
    wide = "".join(",".join(str(rng.randrange(9)) for _ in range(42)) + "\n" for _ in range(4))
    regress(wide, "--window", 50).refuses("limit of 40 terms", "41", "-x", status=2)
    assert regress(wide, "--window", 50, "-x", ",".join(map(str, range(1, 41)))).status == 0
    regress(wide, "--window", 50, "-x", 1, "-p", 11).refuses("limit of degree 10", status=2)
    assert regress(wide, "--window", 50, "-x", 1, "-p", 10).status == 0


def test_what_elimination_leaves_of_a_singular_fit_is_harmless(regress, reading):
    rng = random.Random(3)
    rows = (",".join(str(rng.choice([1, 1, 1, 2.5])) for _ in range(4)) for _ in range(300))
    data = "\n".join(["a,b,c,y", *rows, ""])
    assert_same_both_ways(regress, reading, data, ["y ~ a*b + a*c", "--window", 12, "--stats", "se,t,p"])
