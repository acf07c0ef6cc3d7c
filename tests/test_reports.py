"""What is printed, beyond the examples in the README and testdata/transcripts.txt."""

import json
import math
from fractions import Fraction
from pathlib import Path

import pytest
from conftest import process

from regress.statistics.tails import f_tail, t_quantile

DATA = "x,y\n0,1.0\n1,2\n2,6\n"


@pytest.mark.parametrize("t", [1e-9, 0.3, 2, 1e3, 1e100])
def test_tails_against_closed_forms(t):
    square = Fraction(t) ** 2
    assert f_tail(square, 1, 1) == pytest.approx(2 * math.atan(1 / t) / math.pi, rel=1e-12, abs=0)
    assert f_tail(square, 2, 2) == pytest.approx(1 / (1 + t * t), rel=1e-12, abs=0)
    for df in (None, 10**14):
        assert f_tail(square, 1, df) == pytest.approx(math.erfc(t / math.sqrt(2)), rel=1e-11, abs=0)


@pytest.mark.parametrize("level", ["1e-9", "0.5", "0.95", "0.999999999999999"])
@pytest.mark.parametrize("df", [1, 2, 30, 10**9, None])
def test_quantiles_invert_tails(level, df):
    t = t_quantile(Fraction(level), df)
    assert f_tail(t * t, 1, df) == pytest.approx(float(1 - Fraction(level)), rel=1e-12, abs=0)


def test_json_holds_all_the_digits_and_no_infinity(regress):
    report = json.loads(regress('"x""\udcff",y\n0,0\n3,1\n6,2\n7,NA\n', "--json", "--digits", 30).out, parse_float=str)
    assert report["terms"][0] == {
        **{"name": 'x"\\xff', "estimate": "0." + "3" * 30, "std_error": 0, "t": None, "p": 0},
        **{"ci_low": "0." + "3" * 30, "ci_high": "0." + "3" * 30},
    }
    assert (report["f"], report["n"], report["dropped"]) == (None, 3, 1)


def test_the_summary_fits_80_columns_and_escapes_names(regress):
    data = f"{'long name ' * 12},\x1b[31m,y\n" + "".join(f"{i}e-90,{i * i % 5},{i + i % 2 / 1e9}\n" for i in range(200))
    out = regress(data, "-s").out
    assert max(map(len, out.splitlines())) <= 80 and "\\x1b[31m" in out and "\x1b" not in out and "< 1e-300" in out


@pytest.mark.parametrize(
    ("data", "options", "expected"),
    [
        ("0,1,\n1,2,\n2,6,\n", [], "0,1,0.5,0.5\n1,2,3,-1\n2,6,5.5,0.5\n"),
        ("0 1 # a\n1 2\n# b\n2 6", ["--names"], "c1 c2 fitted residual\n0 1 0.5 0.5\n1 2 3 -1\n2 6 5.5 0.5\n"),
        ("|x|y|\n|-|-|\n|0|1|\n|2|6|\n", [], "|x|y|fitted|residual|\n|0|1|1|0|\n|2|6|6|0|\n"),
        ("k;x;y\r\na,b;0;1,5\r\nc;2;6\r\n", ["-D", ","], 'k,x,y,fitted,residual\n"a,b",0,1.5,1.5,0\nc,2,6,6,0\n'),
        ('"a\nb",0,1\nc,2,6\nTotal,2,7\n', [], '"a\nb",0,1,1,0\nc,2,6,6,0\nTotal,2,7,NA,NA\n'),
        ("a,0,1\nb,1,1\na,2,6\n", ["-g", 1], "a,0,1,1,0\nb,1,1,NA,NA\na,2,6,6,0\n"),
    ],
)
def test_residuals_keep_the_rows_as_they_came(data, options, expected, regress):
    assert regress(data, "--residuals", *options).out == expected


@pytest.mark.parametrize("form", ['"{0}",{1},{2},\r\n', "{0} {1} {2}\n"])
def test_residuals_of_a_large_pipe(form):
    rows = [(f"k{i % 3}", i, "NA" if i % 999 == 5 else i % 3 * i + 1) for i in range(150_000)]
    out = process("".join(form.format(*row) for row in rows), "--residuals", "-g", 1).out
    added = [["NA", "NA"] if y == "NA" else [str(y), "0"] for _, _, y in rows]
    separator = "," if "," in form else " "
    assert out.splitlines() == [
        separator.join([form.format(*r).rstrip(",\r\n"), *more]) for r, more in zip(rows, added)
    ]


@pytest.mark.parametrize(
    ("fitted", "other", "expected"),
    [
        (DATA, "note;X\na;4\nb;NA\n", "note;X;fitted\na;4;10.5\nb;NA;NA\n"),
        (DATA, "4\n", "4,10.5\n"),
        (DATA, "4 99\n", "4 99 10.5\n"),
        ("x;y\n0;1,0\n1;2\n2;6\n", "x\n1,5\n", "x;fitted\n1,5;4,25\n"),
        ("y\n1\n2\n", "a\n7\n8\n", "a fitted\n7 1.5\n8 1.5\n"),
    ],
)
def test_predict(fitted, other, expected, regress):
    Path("other").write_text(other)
    assert regress(fitted, "--predict", "other").out == expected


def test_predict_from_dates_alone(regress):
    Path("other").write_text("day\n1970-01-05\n")
    data = "day,y\n1970-01-01,0\n1970-01-02,2\n"
    assert regress(data, "-x", "days(day)", "--predict", "other").out == "day,fitted\n1970-01-05,8\n"


def test_predict_prints_nothing_from_a_bad_table(regress):
    Path("other").write_text("x\n" + "1\n" * 500_000 + "oops\n2\n")
    regress(DATA, "--predict", "other").refuses("other, line 500002", "oops")
    Path("other").write_text("z\n1\n")
    regress(DATA, "--predict", "other").refuses("other", "'x'")


def test_a_weighted_prediction_interval_uses_the_rows_weight(regress):
    data = "y,w\n1,1\n3,1\n"  # a mean of 2, whose variance is 1/2; a row of weight w adds 1/w
    Path("other").write_text("x,w\n1,0.5\n")
    options = ["--sigma", "w", "--interval", "prediction"]
    out = regress("x,y,w\n1,1,1\n1,3,1\n", "--no-intercept", "--predict", "other", *options).out
    assert float(out.split(",")[-1]) == pytest.approx(2 + 1.959963984540054 * math.sqrt(0.5 + 0.25))
    regress("x," + data.replace("\n", "\n1,", 2), "--at", 1, *options).refuses("weight", status=2)


def test_points_are_never_rounded(regress):
    out = regress(DATA, "--digits", 2, "--at", "1.23456789012345678901", "--at", "1:0.85:-0.1").out
    assert out == "1.23456789012345678901,3.6\n1,3\n0.9,2.8\n"
    regress(DATA, "-x", "sqrt(x)", "--at", "1:-1:-1").refuses("sqrt(x)")
    regress(DATA, "--at", "1,2").refuses("1 value", status=2)
