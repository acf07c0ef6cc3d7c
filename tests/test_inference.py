"""Tests of hypotheses, errors for rows in time order, and clusters both ways: against R, sandwich and fixest."""

import csv
import json
import random
from fractions import Fraction

import oracle
import pytest
from conftest import ROOT, seeds

from regress import RegressError, fit

FIRMS, STORES, LAKE = ((ROOT / "testdata" / f"{name}.csv").read_text() for name in ("firms", "stores", "lake"))


def near(values):
    return pytest.approx(values, rel=1e-9)


def numbers(result):
    assert result.status == 0, result
    return [None if cell == "NA" else float(cell) for cell in result.out.strip().split(",")]


def lines(result):
    assert result.status == 0, result
    return list(csv.reader(result.out.splitlines()))


def field(result, name):
    return [test[name] for test in json.loads(result.out)["tests"]]


def random_table(names, count=30, seed=0):
    rng = random.Random(seed)
    rows = [[rng.randint(1, 80) for _ in names] for _ in range(count)]
    return "".join(",".join(map(str, row)) + "\n" for row in [names, *rows])


def test_each_term_as_drop1_has_it(regress):
    result = regress(FIRMS, "sales ~ ads*region + price + factor(year)", "-w", "staff", "--test", ".", "--json")
    assert (field(result, "name"), field(result, "df")) == (["price", "year", "ads*region"], [1, 5, 2])
    assert field(result, "f") == near([7.50403404442, 3.90711395449, 2.3884309162])
    assert field(result, "p") == near([0.0086716967698, 0.00482009850377, 0.102827703056])


def test_a_term_that_another_stands_in_for(regress):
    """Each firm is in one region."""
    formula = "sales ~ ads + region + firm"
    result = regress(FIRMS, formula, "--test", ".", "--json")
    assert field(result, "df") == [1, 0, 9]
    assert field(result, "f") == [near(84.2273623654), None, near(5.07504573317)]
    for hypothesis in ("region", "{region=west} = 0"):
        regress(FIRMS, formula, "--test", hypothesis).refuses("not determined by the rows")
    [both] = lines(regress(FIRMS, formula, "--test", "region, firm"))
    assert both[1:] == lines(regress(FIRMS, "sales ~ ads + firm", "--test", "firm"))[0][1:]


@pytest.mark.parametrize("weights", [[], ["-w", "w"]])
def test_a_combination_of_undetermined_coefficients_may_be_determined(weights, regress):
    """Level c of b comes with level r of a, and with no other. The weights make the effects' sums inexact."""
    rng = random.Random(1)
    cells = [rng.choice(["p,a", "p,b", "q,a", "q,b", "r,c"]) for _ in range(900)]
    rows = [f"{ab},f{rng.randrange(200)},{rng.uniform(1, 8):.6f},{rng.gauss(0, 1):.3f}\n" for ab in cells]
    data, model = "a,b,f,w,y\n" + "".join(rows), ["y ~ a + b | f", *weights]
    [line] = lines(regress(data, *model, "--test", "{a=r} + {b=c}"))
    assert float(line[1]) == numbers(regress(data, *model))[1]
    assert field(regress(data, *model, "--test", ".", "--json"), "df") == [1, 1]
    regress(data, *model, "--test", "{a=r} + 2*{b=c}").refuses("not determined")


def test_early_periods_as_fixest_has_them(regress):
    model = ["sales ~ factor(since, -1) | store + year", "-w", "staff", "--cluster", "store"]
    [line] = lines(regress(STORES, *model, "--test", "{since=-4} = {since=-3} = {since=-2} = 0"))
    assert [*map(float, line[3:])] == near([3, 0.739084614735, 0.543196372874])


@pytest.mark.parametrize(
    ("hypothesis", "multiples"),
    [
        ("a*b", {"a*b": 1}),
        ("b:a = 0", {"a*b": 1}),
        ("2*a*b = a", {"a*b": 2, "a": -1}),
        ("-a^2/4 = I(a^2)", {"a^2": -1.25}),
        ("log(b) == (Intercept)", {"log(b)": 1, "intercept": -1}),
        ("{dry mass} - 10^-1*c1", {"dry mass": 1, "a": -0.1}),
        ("dry mass + J-D*3", {"dry mass": 1, "J-D": 3}),
        ("{2019} - (A - intercept)*2", {"2019": 1, "a": -2, "intercept": 2}),
    ],
)
def test_ways_to_name_a_coefficient(hypothesis, multiples, regress):
    data = random_table(["a", "b", "dry mass", "J-D", "2019", "y"])
    formula = "y ~ a*b + a^2 + log(b) + dry mass + J-D + {2019}"
    report = json.loads(regress(data, formula, "-H", "--json", "--test", hypothesis).out)
    expected = sum(multiples.get(term["name"], 0) * term["estimate"] for term in report["terms"])
    assert report["tests"][0]["estimate"] == near(expected)


@pytest.mark.parametrize(
    ("hypothesis", "words"),
    [
        ("a*b = 1", "not linear"),
        ("1/a", "not linear"),
        ("a^2", "not linear"),
        ("log(a) = 0", "linear"),
        ("zz = 0", "no coefficient 'zz'"),
        ("{kk=u} = 0", "no coefficient"),
        ("k=v", "in braces"),
        ("1 = 1", "restricts no coefficient"),
        ("a = b, 2*b = 2*a", "redundant"),
        ("{k=v} = 1 = {k=v} + 1", "contradicts"),
        ("a > 0", "equation"),
        ("a = ", "give a term"),
        ("a = 1/0", "divides by 0"),
        ("a = 99^99^99", "too large"),
        ("a + b", "'a, b'"),
        ("a = 2019", "{2019}"),
        ("a-b = 0", "{a-b}"),
        pytest.param("(" * 2000 + "a + 1" + ")" * 2000, "nested", id="deep"),
    ],
)
def test_a_faulty_hypothesis_is_refused_before_the_rows_are_read(hypothesis, words, regress):
    data = "k,a,b,a-b,2019,y\n" + "u,1,2,3,4,5\n" * 3000 + "u,oops,2,3,4,5\n"
    regress(data, "y ~ .", "-H", "--test", hypothesis).refuses(words, status=2)


def test_levels_that_have_no_coefficient(regress):
    regress(FIRMS, "sales ~ region", "--test", "{region=east}").refuses("baseline", "write 0", status=2)
    regress(FIRMS, "sales ~ region", "--test", "{region=south}").refuses("region=north", status=2)


def test_groups_and_stored_sums(regress):
    model, tests = (
        ["sales ~ ads*price + log(staff)", "-g", "region"],
        ["--test", ".", "--test", "ads = price = 1"],
    )
    direct = regress(FIRMS, *model, *tests, "--names")
    assert [line[1] for line in lines(direct)[:4]] == ["name", "log(staff)", "ads*price", "ads = price = 1"]
    assert regress(regress(FIRMS, *model, "--sums").out, "--merge", *tests, "--names") == direct


def test_a_product_in_one_variable_contains_no_other_term(regress):
    formula = "sales ~ ads + I(ads*price) + I(ads*staff) + I(ads*staff):year"
    direct = regress(FIRMS, formula, "--test", ".")
    assert [line[0] for line in lines(direct)] == ["ads", "ads*price", "ads*staff*year"]
    assert regress(regress(FIRMS, formula, "--sums").out, "--merge", "--test", ".") == direct


def test_a_group_that_lacks_a_level_gets_a_note(regress):
    data = "g,k,y\nA,u,1\nA,u,2\nA,v,4\nA,w,4\nB,u,1\nB,u,3\nB,v,5\n"
    result = regress(data, "y ~ k", "-g", "g", "--test", "{k=v} = {k=w}")
    assert [line[2] for line in lines(result)] == ["0", "NA"] and "group 'B': --test" in result.err


def test_a_true_hypothesis_gives_exactly_zero_among_many_terms(regress):
    """Every level's mean is a third, more than the first's."""
    data = "k,y\n" + "".join(f"L{k:02},{y * bool(k)}\n" for k in range(70) for y in (0, 0, 1))
    result = regress(data, "y ~ k", "--test", "3*{k=L01} = 1", "--test", "{k=L01} = {k=L02} = 1/3", "--json")
    assert (field(result, "estimate"), field(result, "f")) == ([0, None], [0, 0])


def test_newey_west_and_durbin_watson_as_r_has_them(regress):
    plain = regress(LAKE, "temp ~ year", "--hac", 4, "--stats", "se,dw")
    assert numbers(plain)[2:] == near([0.00359334746062, 7.14703796787, 0.865837208062])
    weighted = regress(LAKE, "temp ~ year", "-w", "readings", "--hac", 7, "--stats", "se,dw")
    assert numbers(weighted)[2:] == near([0.00365727646654, 7.28568205972, 0.939613199873])
    model = ["sales ~ ads + region", "-w", "staff", "--hac", 3]
    errors = [0.249496556742, 0.983476688121, 1.03579820278, 2.39673858808]
    assert numbers(regress(FIRMS, *model, "--stats", "se"))[4:] == near(errors)
    assert field(regress(FIRMS, *model, "--test", "region", "--json"), "f") == near([15.5005578914])


def test_newey_west_keeps_its_digits_in_unix_time(regress):
    rng, lags = random.Random(2), 3
    ts, ys = [1_700_000_000 + 60 * i for i in range(25)], [rng.randint(0, 80) for _ in range(25)]
    xs = [[t**3, t**2, t, 1] for t in ts]
    coefficients, _ = oracle.fit(xs, ys)
    top = oracle.inverse([[sum(x[i] * x[j] for x in xs) for j in range(4)] for i in range(4)])[0]
    pulls = [
        (y - sum(b * v for b, v in zip(coefficients, x))) * sum(b * v for b, v in zip(top, x)) for x, y in zip(xs, ys)
    ]
    kernel = [max(0, 1 - Fraction(lag, lags + 1)) for lag in range(25)]
    variance = sum(kernel[abs(i - j)] * a * b for i, a in enumerate(pulls) for j, b in enumerate(pulls)) * 25 / 21
    result = regress("".join(f"{t},{y}\n" for t, y in zip(ts, ys)), "-p", 3, "--hac", lags, "--stats", "se")
    assert numbers(result)[4] == pytest.approx(float(oracle.root(variance)), rel=1e-11, abs=0)


@seeds(12)
def test_any_cut_into_blocks_gives_the_same_bytes(seed, regress, reading, monkeypatch):
    """Some cells are spelled so that only the row reader takes them, which puts a block's rows out of order."""
    rng = random.Random(seed)

    def number():
        return rng.choice(["{:.3f}"] * 8 + ["{:.3f}" + "0" * 40, "NA"]).format(rng.uniform(1, 8))

    rows = [
        f"{rng.choice('GGGGGHHI')},{rng.choice('pqr')},f{rng.randrange(25)},t{rng.randrange(9)},{rng.randrange(4)},"
        f"{number()},{number()}\n"
        for _ in range(400)
    ]
    data = "g,a,f,t,w,x,y\n" + "".join(rows)
    jobs = [["y ~ x*a", "--hac", rng.choice([0, 2, 30, 500])], ["y ~ x + a | f", "--cluster", "f,t"]]
    job = [*rng.choice([*jobs, ["y ~ x*a", "--cluster", "f,t"]]), "--stats", "cov,dw"]
    job += rng.choice([[], ["-g", "g"]]) + rng.choice([[], ["-w", "w"]])
    reading(fast=False)
    whole = regress(data, *job)
    assert whole.status == 0
    monkeypatch.setattr("regress.statistics.serial._VALUES_AT_ONCE", 200)
    monkeypatch.setattr("regress.statistics.two_way._PAIRS_IN_A_SHARD", 20)
    monkeypatch.setattr("regress.statistics.two_way._CELLS_FOR_A_PAIR", 0)
    for fast, chunk, cores in [(False, 300, 1), (True, 1 << 19, 1), (True, 900, 1), (True, 2000, 2)]:
        reading(fast, chunk, cores)
        assert regress(data, *job) == whole


def test_where_dw_cannot_be_had(regress):
    regress(regress(LAKE, "--sums").out, "--merge", "--stats", "dw").refuses("dw", "--merge", status=2)
    regress(LAKE, "--window", 9, "--stats", "dw").refuses("dw", "--window", status=2)
    assert regress("1,2\n2,4\n3,6\n", "--stats", "dw").out == "2,0,NA\n"
    lake = ROOT / "testdata" / "lake.csv"
    assert fit(lake, "temp ~ year", stats="dw").dw == near(0.865837208062)
    with pytest.raises(RegressError, match='stats="dw"'):
        _ = fit(lake, "temp ~ year").dw


@pytest.mark.parametrize(
    ("effects", "clusters", "expected"),
    [
        ("", "firm,year", [0.320756215599, 0.286006475129]),
        ("", "region,year", [0.31324731018, 0.54521354021]),
        ("| firm", "firm,year", [0.113440634413, 0.09804562229]),
        ("| firm", "region,year", [0.021429376361, 0.16649901814]),
        ("| firm + year", "year,firm", [0.114598791383, 0.154277494007]),
        ("| firm + year", "region,year", [0.119981382459, 0.12881291066]),
    ],
)
def test_clusters_both_ways_as_fixest_has_them(effects, clusters, expected, regress):
    result = regress(FIRMS, f"sales ~ ads + price {effects}", "-w", "staff", "--cluster", clusters, "--json")
    assert [term["std_error"] for term in json.loads(result.out)["terms"][:2]] == near(expected)


def test_nested_clusters_are_the_outer_ones_and_three_are_refused(regress):
    model = ["sales ~ ads + price", "--stats", "se,p,f", "--cluster"]
    assert regress(FIRMS, *model, "firm", "--cluster", "region") == regress(FIRMS, *model, "region")
    regress(FIRMS, *model, "firm,year,region").refuses("one column or two", status=2)


def test_scores_that_cancel_in_every_cluster_give_no_error_at_all(regress):
    result = regress(FIRMS, "sales ~ region", "--cluster", "region", "--stats", "se,f")
    assert numbers(result)[3:] == [0, 0, 0, None]


def test_a_negative_variance(regress):
    """The residuals of each firm and of each year cancel, so only the pairs' matrix is left, which is subtracted."""
    data = "f,t,x,y\n" + "".join(f"f{f},t{t},{f},{f + (-1) ** (f + t)}\n" for f in range(4) for t in range(4))
    model = ["y ~ x", "--cluster", "f,t"]
    result = regress(data, *model, "--stats", "se,p,f")
    assert result.out == "1,0,NA,NA,NA,NA,NA\n" and "negative variance" in result.err
    assert regress(data, *model, "--test", "x = 2").out == "x = 2,-1,NA,1,NA,NA\n"
    assert regress(data, *model, "--at", 1, "--interval", "confidence").out == "1,1,NA,NA\n"
    assert regress(data, *model, "--solve", 1, "--interval", "prediction").out == "1,1,NA,NA\n"


def test_intervals_where_only_some_variances_are_negative(regress):
    """The firms differ, but their slopes cancel. So the mean is uncertain, and the slope's variance is negative."""
    rows = (f"f{f},t{t},{x},{f + x + x * (-1) ** (f + t)}\n" for f in range(4) for t in range(4) for x in (-1, 1))
    data, model = "f,t,x,y\n" + "".join(rows), ["y ~ x", "--cluster", "f,t", "--interval", "confidence"]
    near_mean, far_off = lines(regress(data, *model, "--at", 0.5, "--at", 9))
    [test] = lines(regress(data, *model[:3], "--test", "intercept + x/2"))
    assert float(near_mean[3]) - 2 == near(3.182446305284 * float(test[2])) and far_off[2:] == ["NA", "NA"]
    assert numbers(regress(data, *model, "--solve", 20))[2:] == [None, None]
    upper = numbers(regress(data, *model, "--solve", 2))[3]
    assert numbers(regress(data, *model, "--at", upper))[2] == near(2)


@pytest.mark.parametrize("scale", ["", "e-9", "e12"])
def test_a_name_of_24_characters_stays_beside_its_numbers(scale, regress):
    name = "n" * 24
    data = f"{name},y\n" + "".join(f"{x}{scale},{-x / 7 + x % 3 / 50:.3f}\n" for x in range(80))
    printed = regress(data, "--summary", "--anova", "--test", ".").out.splitlines()
    assert [len(line) > 40 for line in printed if line.startswith(name)] == [True] * 3
    assert max(map(len, printed)) <= 80


def test_no_two_lines_of_an_anova_have_one_name(regress):
    data = random_table(["residuals", "x", "z", "z", "y"], 300)
    model = ["-x", "residuals,factor(x),c3,c4,log(c3)*factor(x)"]
    assert [line[0] for line in lines(regress(data, *model, "--anova"))] == [
        *["{residuals}", "x", "c3", "c4", "log(c3)*x", "residuals"]
    ]
    result = regress(data, "y ~ x + factor(x)", "--anova")
    assert [line[0] for line in lines(result)] == ["x", "factor(x)", "residuals"]


def test_the_note_on_a_constant_response_speaks_only_of_what_is_printed(regress):
    data = "x,y\n1,4\n2,4\n5,4\n"
    assert regress(data).err == "regress: y is constant\n"
    assert regress(data, "--stats", "r2").err == "regress: y is constant, so r2 is undefined\n"
    assert all(
        "r is 1 by convention" in regress(data, *report).err for report in (["--stats", "r"], ["-s"], ["--json"])
    )
