"""--where, --solve, --window and the diagnostics."""

import json
import math
import random
import select
import subprocess
from decimal import Decimal, localcontext
from fractions import Fraction

import mpmath
import pytest
from conftest import REGRESS, seeds

from regress.statistics.tails import f_tail


@seeds(60)
def test_each_window_is_a_plain_fit_of_its_rows(seed, regress, reading):
    rng = random.Random(seed)

    def cell():
        return rng.choice([f"{rng.uniform(-99, 99):.3f}"] * 9 + ["1", "1", "NA", "1e15", repr(rng.random() / 1e9)])

    rows = [[rng.choice("ab"), rng.choice("11120"), cell(), cell(), cell()] for _ in range(25)]
    size, is_grouped = rng.choice([3, 4, 7, "all"]), rng.random() < 0.5
    model = rng.choice([["-x", "u"], ["-x", "u,v"], ["-x", "u", "-p", 2, "-w", "w"], ["-x", "u,v", "--no-intercept"]])
    report = rng.choice(
        [
            [],
            [],
            ["--stats", "n,df"],
            ["--stats", "r2,se,sigma"],
            ["--stats", "r,rss"],
            ["--stats", "t,p,f,f_p,adj_r2"],
            ["--digits", 30],
        ]
    )

    def text(some):
        return "k,w,u,v,y\n" + "".join(",".join(row) + "\n" for row in some)

    reading(fast=seed % 2, chunk=rng.choice([50, 300, 1 << 19]))
    lines = regress(text(rows), *model, *report, "--window", size, *["-g", "k"] * is_grouped).out.splitlines()[1:]
    reading()
    used = []
    for row, line in zip(rows, lines, strict=True):
        is_used = "NA" not in (row[2], row[4], row[3] if "u,v" in model else "") and (
            row[1] != "0" or "-w" not in model
        )
        used += [row] * is_used
        own = [each for each in used if each[0] == row[0] or not is_grouped][0 if size == "all" else -size :]
        plain = regress(text(own), *model, *report).out.strip() if is_used and size in ("all", len(own)) else ""
        assert line.split(",")[:5] == row and (
            line.split(",", 5)[5] == plain if plain else set(line.split(",")[5:]) == {"NA"}
        )


def test_a_window_prints_as_it_reads():
    with subprocess.Popen(
        [REGRESS, "--window", "2"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as running:
        for sent, expected in [(b"x y\n1 2\n2 4\n", 3), (b"3 7\n4", 1), (b" 9\n", 1)]:
            running.stdin.write(sent)
            for _ in range(expected):
                assert select.select([running.stdout], [], [], 20)[0]
                last = running.stdout.readline()
        assert last == b"4 9 2 1\n" and running.communicate()[0] == b""


TABLE = [(k, f"2024-01-{t:02}", x, x * x % 7) for t, (k, x) in enumerate(zip("abcabcabcabc", range(-3, 9)), 1)]


@pytest.mark.parametrize(
    ("test", "passes"),
    [
        ("x > 0 and log(x) < 2", lambda k, t, x: 0 < x < 7.3),
        ("x <= 0 or log(x) > 1", lambda k, t, x: x <= 0 or x > 2.8),
        ("-1 <= x/4*4 < 5", lambda k, t, x: -1 <= x < 5),
        ("not (k == 'a' or \"b\" == k)", lambda k, t, x: k == "c"),
        ("k != 'z' and x^2 != 4", lambda k, t, x: x * x != 4),
        ("'2024-01-04' < t and t != '2024-01-09T00:00Z'", lambda k, t, x: t > "2024-01-04" and t[-1] != "9"),
    ],
)
@pytest.mark.parametrize("fast", [False, True])
def test_where_is_the_same_as_leaving_the_rows_out(test, passes, fast, regress, reading):
    def text(rows):
        return "k,t,x,y\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)

    expected = regress(text(row for row in TABLE if passes(*row[:3])), "-x", "x", "--json")
    reading(fast)
    spoiled = [row if passes(*row[:3]) else (*row[:3], "oops") for row in TABLE[:6]] + TABLE[6:]
    assert regress(text(spoiled), "-x", "x", "-y", "y", "--json", "--where", test, "--strict") == expected
    rows = regress(text(TABLE), "-x", "x", "--residuals", "--where", test).out.splitlines()[1:]
    assert [not line.endswith("NA") for line in rows] == [passes(*row[:3]) for row in TABLE]


@pytest.mark.parametrize("fast", [False, True])
def test_a_filter_hides_no_swapped_header(fast, regress, reading):
    reading(fast)
    regress("k,x,y\na,1,2\na,2,5\nk,y,x\na,9,3\n", "--where", "k == 'a'").refuses("line 4", "order")


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        ("0 0\n1 3\n2 4\n5 -5\n", ["-p", 2, "--solve", 4, "--solve", 0], "4 2\n0 0\n0 4\n"),
        (
            "0 0\n1 1\n2 4\n",
            ["-p", 2, "--solve", 2, "--digits", 30],
            "2 -1.41421356237309504880168872421\n2 1.41421356237309504880168872421\n",
        ),
        ("0 0\n1 1\n2 8\n3 27\n", ["-p", 3, "--solve", 0, "--solve", "1e-300"], "0 0\n0.{}1 1e-100\n"),
        ("1 0\n10 1\n", ["-x", "log10(c1)", "--solve", 3], "3 1000\n"),
        ("1 1\n4 2\n", ["-x", "sqrt(c1)", "--solve", 3, "--solve", -1], "3 9\n-1 NA\n"),
        ("1 5\n2 5\n", ["--solve", 4], "4 NA\n"),
        (
            "1971-01-01 0\n1971-01-02 1\n",
            ["-x", "days(c1)", "--solve", 1.5, "--solve", 1e7],
            "1.5 1971-01-02T12:00:00Z\n10000000 NA\n",
        ),
    ],
)
def test_solve(data, options, expected, regress):
    assert regress(data, *options).out == expected.replace("0.{}1", "1e-300")


@seeds(30)
def test_solve_finds_roots_of_any_sizes(seed, regress):
    rng = random.Random(seed)
    spread = rng.choice([2, 5, 40])
    roots = sorted({Decimal(rng.randint(-99, 99)).scaleb(rng.randint(-spread, spread)) for _ in range(2 + seed % 4)})
    with localcontext(prec=600):
        data = "".join(f"{x} {math.prod(x - root for root in roots)}\n" for x in range(len(roots) + 1))
    found = regress(data, "-p", len(roots), "--solve", 0, "--not-na", "-9").out.split()[1::2]
    assert [*map(Decimal, found)] == roots


@seeds(12)
def test_the_edges_of_the_interval_cross_y_where_solve_says(seed, regress):
    rng, degree = random.Random(seed), 1 + seed % 4
    data = "".join(f"{x + 1000} {x + x**degree / 10**degree + rng.gauss(0, 0.2):.3f}\n" for x in range(20))
    options = ["-p", degree, "--interval", rng.choice(["confidence", "prediction"]), *["--robust"] * (seed % 3 == 0)]
    [line] = [
        line for line in regress(data, *options, "--solve", 9).out.splitlines() if 1000 < float(line.split()[1]) < 1020
    ]
    _, x, lower, upper = line.split()
    heights = [
        float(regress(data, *options, "--at", at).out.split()[column])
        for at, column in ((x, 1), (lower, 3), (upper, 2))
    ]
    assert heights == pytest.approx([9] * 3, rel=1e-10)


@pytest.mark.parametrize("df", [1, 3, 29, 31, 1000, 10**7, None])
@pytest.mark.parametrize("above", [1, 2, 7, 1000])
def test_tails_against_mpmath(above, df):
    with mpmath.workdps(40):
        for f in (0.001, 0.7, 1, 1.1, 1.9):
            f = f if above > 7 else f**6
            ours = above * mpmath.mpf(f)
            if df is None:
                expected = mpmath.gammainc(above / 2, ours / 2, regularized=True)
            elif f < 1:
                expected = 1 - mpmath.betainc(above / 2, df / 2, 0, ours / (df + ours), regularized=True)
            else:
                expected = mpmath.betainc(df / 2, above / 2, 0, df / (df + ours), regularized=True)
            assert f_tail(Fraction(f), above, df) == pytest.approx(float(expected), rel=2e-11, abs=0)


def test_error_bars(regress):
    data = "x y s\n1 1 0.5\n2 4 0.5\n3 2 0.5\n4 8 0.5\n"
    status, out, err = regress(data, "--sigma", "s", "--json", "--stats", "aic")
    report = json.loads(out)
    assert status == 0 and "chi2_p is below" in err and report["chi2"] == 42.8
    assert report["chi2_p"] == pytest.approx(math.exp(-21.4)) and report["f_p"] == pytest.approx(
        report["terms"][0]["p"]
    )
    assert report["aic"] == pytest.approx(42.8 + 4 * math.log(2 * math.pi * 0.25) + 4)
    summary = regress(data, "--sigma", "s", "-s").out
    assert "chi-squared / d.f.  21.4" in summary and "residual std" not in summary


def test_added_statistics_join_the_reports(regress):
    data, options = "a b y\n1 2 1\n2 1 4\n3 5 2\n4 4 8\n6 7 7\n", ["--stats", "vif,cov,bic,rss"]
    line = [*map(float, regress(data, *options).out.split())]
    report = json.loads(regress(data, *options, "--json").out)
    assert line[3:] == [
        *(each["vif"] for each in report["terms"][:2]),
        *(each for row in report["cov"] for each in row),
        report["bic"],
        report["rss"],
    ]
    summary = regress(data, *options, "-s", "--anova").out
    assert (
        all(word in summary for word in ("VIF", "cov(b,a)", "BIC", "residual squares", "sum of sq."))
        and "\nr " not in summary
    )


def test_a_transformed_response_is_noted(regress):
    assert "of log(y)" in regress("x y\n1 1\n2 4\n", "-y", "log(y)", "--at", 3).err
