"""Tests, the calendar and other exact terms: as predictors, categories, keys, effects and clusters."""

import io
import json
import random
import re
import shutil
import subprocess
from datetime import UTC, date, datetime, timedelta
from decimal import Decimal
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from conftest import ROOT, seeds

from regress import fit
from regress.core.batch import Dialect, Task
from regress.core.schema import DATES, NUMBERS, Schema
from regress.reader.layout import Hints
from regress.reader.source import Source
from regress.reader.table import Table
from regress.terms import calendar
from regress.terms.choose import Request, choose
from regress.terms.points import points


def visits():
    lines = ["day,site,x,z,y"]
    for i in range(120):
        day = date(2023, 11, 20) + timedelta(days=5 * i + i % 3)
        site = ["east", "north", "west"][(i * i + i // 4) % 3]
        x, z = (i * 37) % 23 / 2 - 3, (i * 11) % 7
        lines.append(f"{day}T{(i * 7) % 24:02}:30,{site},{x},{z},{(i * 53) % 31 + 2 * x + i % 5}")
    return "\n".join(lines) + "\n"


VISITS = visits()
# From R's lm, with the intercept last.
FROM_R = [
    ("y ~ x + I(x >= 2)", [1.98085095831, -0.927190834283, 17.5810555633]),
    ("y ~ x*I(z > 3)", [1.87443296122, -2.53579874408, 0.034773162673, 18.3554445584]),
    ("y ~ x:I(z > 3)", [2.01795728395, 1.68620398501, 17.3537740038]),
    ("y ~ 0 + I(site == 'west') + x", [17.3673950179, 17.3130827381, 1.86200704566]),
    ("y ~ site*(x > 0)", [6.28888888889, 5.75897435897, 14.5238095238, -5.60317460317, -6.84574684575, 10.9333333333]),
    ("y ~ I(x > 0 & !(z == 2) | site != 'east')", [7.32756132756, 15.9047619048]),
    ("y ~ I(x > 0 and not z == 2 or site != 'east')", [7.32756132756, 15.9047619048]),
    ("y ~ x + I((x - 2)*(x > 2))", [1.9972325852, -0.241024452614, 17.4198913807]),
    ("I(y > 20) ~ x + z", [0.0619756186465, -0.0446376136928, 0.521332142997]),
    ("y ~ pmin(x, z, 4) + pmax(x - 1, 0) + ln(z + 1)", [1.2604004728, 1.73803186548, -4.44644539286, 22.0729064125]),
    (
        "y ~ days(day) + factor(quarter(day))",
        [0.00108131855503, 0.420007998156, 0.0952837799524, -0.433629297748, 0.296531224108],
    ),
    (
        "y ~ year(day) + month(day) + day(day) + weekday(day) + hour(day)",
        [0.873022190751, -0.0876252535496, -0.0976984917647, -0.674585802844, -0.481408072195, -1734.98023042],
    ),
    ("y ~ factor(pmin(z, 3)*0.5)", [-10.5947712418, -2.18300653595, -5.52124183007, 26.8888888889]),
    ("y ~ x | site:year(day)", [1.88227811596]),
    ("y ~ x | site^factor(year(day))", [1.88227811596]),
]


def numbers(result):
    assert result.status == 0, result
    return [float(cell) for cell in result.out.split(",")]


def shards_of(data, cuts):
    header, *rows = data.splitlines(keepends=True)
    return [header + "".join(rows[start:end]) for start, end in zip([0, *cuts], [*cuts, None])]


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(("formula", "expected"), FROM_R)
def test_values_are_those_of_r(formula, expected, fast, regress, reading):
    reading(fast=fast, chunk=1000)
    result = regress(VISITS, formula)
    assert numbers(result) == pytest.approx(expected, rel=1e-9)
    frame = pd.read_csv(io.StringIO(VISITS), parse_dates=["day"])
    assert list(fit(frame, formula).coefficients) == numbers(result)
    sums = "".join(regress(shard, formula, "--sums").out for shard in shards_of(VISITS, [3, 50]))
    assert regress(sums, "--merge", "--json").out == regress(VISITS, formula, "--json").out
    assert regress(sums, "--merge", "--sums").out == regress(VISITS, formula, "--sums").out


def test_a_seasonal_forecast(regress):
    formula = "log(y + 9) ~ days(day) + factor(month(day))"
    lines = regress(VISITS, formula, "--at", "2027-01-25:2027-02-10:7").out.splitlines()
    days, values = zip(*(line.split(",") for line in lines))
    assert days == ("2027-01-25", "2027-02-01", "2027-02-08")
    assert [*map(float, values)] == pytest.approx([3.576293942901, 3.437297036549, 3.438496614719], rel=1e-11)
    Path("new").write_text("note,day\na,2027-02-01\n")
    assert regress(VISITS, formula, "--predict", "new").out == f"note,day,fitted\na,2027-02-01,{values[1]}\n"
    _, out, err = regress(VISITS, "y ~ factor(year(day))", "--at", "2025-12-31:2026-01-01:1")
    assert re.fullmatch("2025-12-31,[0-9.]+\n2026-01-01,NA\n", out) and "not seen" in err


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["y ~ x*I(x > 2)"], "x,I(x > 2)=TRUE,x*I(x > 2)=TRUE,intercept"),
        (["y ~ factor(year(day), 2024)"], "year(day)=2023,year(day)=2025,intercept"),
        (["-x", "x>2,z-x<=-1", "-p", 2], "(x>2)=TRUE,(z-x<=-1)=TRUE,intercept"),
        (["-x", "x*I(z>3)"], "x*I(z>3)=FALSE,x*I(z>3)=TRUE,intercept"),
        (["-x", "x,(x-2)*(x>2)"], "x,(x-2)*(x>2),intercept"),
        (["-x", "x", "-g", "site:year(day)"], "site,year(day),x,intercept"),
    ],
)
def test_names(arguments, names, regress):
    assert regress(VISITS, *arguments, "--names").out.splitlines()[0] == names


def test_the_calendar_is_that_of_datetime():
    rng = random.Random(0)
    moments = [datetime(1, 1, 1) + timedelta(hours=rng.randrange(87_000_000)) for _ in range(3000)]
    moments += [datetime(year, 3, 1) - timedelta(hours=back) for year in (1900, 2000, 2023, 2024) for back in (0, 1)]
    hours = [(moment - datetime(1970, 1, 1)) // timedelta(hours=1) for moment in moments]
    for name in ("year", "month", "day", "hour"):
        part, expected = getattr(calendar, name), [getattr(moment, name) for moment in moments]
        assert [*map(part, hours)] == part(np.array(hours, np.int32)).tolist() == expected
    assert [*map(calendar.weekday, hours)] == [moment.isoweekday() for moment in moments]


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("decimals", ["", ".999999999", "." + "9" * 25])
def test_the_calendar_goes_by_each_cells_own_clock(decimals, fast, regress, reading):
    reading(fast=fast)
    times = [f"1969-12-31T23:59:59{decimals}-05:00", f"2024-01-01T00:59:59{decimals}+09:00"]
    data = "t,y\n" + "".join(f"{time},{y}\n" for y, time in enumerate(times))
    assert regress(data, "y ~ 1", "-g", "year(t),day(t),hour(t)").out == "1969,31,23,0\n2024,1,0,1\n"


@pytest.mark.parametrize(
    ("shape", "term"),
    [
        ("2024-01-31T{:02}:30:05+01:00", "seconds(t)"),
        ("2024-01-31 {:02}:30", "hour(t)"),
        ("31 Jan 2024 {:02}:30 pm", "seconds(t)"),
        ("31 Jan 2024 {:02}:30 AM", "hour(t)"),
        ("{:02}:30:00", "seconds(t)"),
        ("1{:02}:30:00", "seconds(t)"),
        ("31/01/24 {:02}:30 AM", "seconds(t, '%d/%m/%y %I:%M %p')"),
        ("2024 01 {:02}:30", "seconds(t, '%Y %m %d%H:%M')"),
        ("{:02}:30", "seconds(t, '%M:%S')"),
    ],
)
def test_both_readers_read_every_hour_alike(shape, term, regress, reading):
    for hours in range(26):
        data = f"t,y\n{shape.format(11)},1\n{shape.format(hours)},2\n"
        reading()
        expected = regress(data, "y ~ 1", "-g", term)
        reading(fast=True)
        assert regress(data, "y ~ 1", "-g", term) == expected
        assert expected.status == 0 or hours not in range(10, 13)


# Each term, with its value in a row. A ready-made column of those values must give the same bytes.
LABELS = {
    "year(t)": lambda row: row["t"].year,
    "quarter(t)": lambda row: (row["t"].month + 2) // 3,
    "weekday(t)": lambda row: row["t"].isoweekday(),
    "I(u > 0)": lambda row: str(row["u"] > 0).upper(),
    "I(k == 'b')": lambda row: str(row["k"] == "b").upper(),
    "I(t < '2024-03-01')": lambda row: str(row["t"] < datetime(2024, 3, 1, tzinfo=UTC)).upper(),
    "pmax(u*0.25, -0.5)": lambda row: max(row["u"] * Decimal("0.25"), Decimal("-0.5")).normalize(),
    "abs(u*10^30)": lambda row: abs(row["u"]) * 10**30,
}
USES = [
    ["y ~ x + factor(@)"],
    ["y ~ x*factor(@)", "--stats", "se"],
    ["y ~ x", "-g", "@", "--json"],
    ["y ~ x", "-g", "@", "--json", "--where", "x < 7"],
    ["y ~ x", "-g", "@", "--window", 4],
    ["y ~ x", "-g", "@", "--residuals"],
    ["y ~ x", "-g", "@", "--predict", "in"],
    ["y ~ x + factor(@)", "--predict", "in", "--interval", "confidence"],
    ["y ~ x | @", "--predict", "in"],
    ["y ~ x | @", "--robust", "--stats", "se"],
    ["y ~ x", "--cluster", "@", "--stats", "se"],
]


def random_table(rng, value_of):
    """Return rows with gaps, which have the label's value in the column `made`."""
    lines = ["t,k,u,made,x,y"]
    for count in range(90):
        moment = datetime(2023, 1, 1, tzinfo=UTC) + timedelta(hours=rng.randrange(20_000))
        row = {"t": moment, "k": rng.choice("abc"), "u": rng.randint(-3, 3)}
        sources = [moment.isoformat(), row["k"], row["u"], value_of(row)]
        if count > 20 and rng.random() < 0.1:
            sources = ["NA"] * 4
        x, y = (rng.randint(-8, 8) if count <= 20 or rng.random() < 0.9 else "NA" for _ in range(2))
        lines.append(",".join(map(str, [*sources, x, y])))
    return "\n".join(lines) + "\n"


@seeds(120)
def test_a_derived_label_is_a_ready_made_one(seed, regress, reading):
    """Also in the count of the rows that each group lost."""
    rng = random.Random(seed)
    term = rng.choice(list(LABELS))
    data, use = random_table(rng, LABELS[term]), USES[seed % len(USES)]
    reading()
    expected = regress(data, *(str(word).replace("@", "made") for word in use))
    reading(fast=rng.random() < 0.7, chunk=rng.choice([400, 1 << 19]), cores=rng.choice([1, 1, 2]))
    result = regress(data, *(str(word).replace("@", term) for word in use))
    assert (result.status, result.out.replace(term, "made")) == (0, expected.out)


@pytest.mark.parametrize("fast", [False, True])
def test_derived_levels_are_in_order_beside_decimal_commas(fast, regress, reading):
    reading(fast=fast)
    data = "u;y\n" + "".join(f"{u};{y},5\n" for y, u in enumerate(["2", "1,125", "-0,5", "10"]))
    lines = regress(data, "y ~ 1", "-g", "u*1").out.splitlines()
    assert [line.split(";")[0] for line in lines] == ["-0.5", "1.125", "2", "10"]
    assert regress(data, "y ~ factor(u*1)").out == regress(data, "y ~ factor(u)").out != ""


@pytest.mark.parametrize("use", [[], ["--where", "a != 'r'"], ["--residuals"], ["-g", "a == 'p'"]])
def test_a_model_that_reads_no_number(use, regress, reading):
    rng = random.Random(1)
    rows = [f"{rng.choice('pqr')},{rng.choice('uv')},{rng.choice(['yes', 'no', 'NA'])},{i}\n" for i in range(200)]
    rows[150:150] = [",,,\n", "a,b,k,n\n", ",,,7\n", "Total,u,yes,9\n", "\n"]
    data = "a,b,k,n\n" + "".join(rows) + "The end\n"
    reading()
    expected = regress(data, "I(k == 'yes') ~ b", *use)
    reading(fast=True, chunk=500)
    assert regress(data, "I(k == 'yes') ~ b", *use) == expected and expected.status == 0


@pytest.mark.parametrize("fast", [False, True])
def test_pairs_stay_apart_whatever_their_texts(fast, regress, reading):
    reading(fast=fast)
    pairs = [("a:b", "c"), ("a", "b:c"), ("a", "c"), ('"""a"', '"b"":c"')]
    rows = [
        f"{a},{b},p{i},{x},{x * x + 7 * i * x % 5}\n" for i, (a, b) in enumerate(pairs) for x in range(i, 2 * i + 3)
    ]
    data = "a,b,pair,x,y\n" + "".join(rows)
    for option in ("--absorb", "--cluster"):
        expected = regress(data, "-x", "x", option, "pair", "--stats", "se,df").out
        assert regress(data, "-x", "x", option, "a:b", "--stats", "se,df").out == expected != ""


@pytest.mark.parametrize("fast", [False, True])
def test_a_label_that_has_no_value_is_an_error_only_in_a_row_that_is_used(fast, regress, reading):
    reading(fast=fast)
    data = "u,x,y\n1,1,1\n1,2,3\n1,NA,1\n0,NA,2\n9,1,1\n9,2,5\n9,NA,3\n"
    lines = regress(data, "y ~ x", "-g", "log(u) > 1", "--json").out.splitlines()
    assert [json.loads(line)["dropped"] for line in lines] == [1, 1]
    regress(data + "0,1,1\n", "y ~ x", "-g", "log(u) > 1").refuses("line 9", "log(u) > 1")
    assert regress(data + "0,1,1\n", "y ~ x", "-g", "u > 0 and log(u) > 1").status == 0
    regress("t,y\n2024-01-01T12:00,1\n2024-01-01T08:00,2\n", "y ~ factor(days(t))").refuses("line 3", "seconds()")


class LongestLevels(Task):
    def take(self, rows):
        return max(len(labels.levels) for batch in rows.batches for labels in batch.labels.values())


@pytest.mark.parametrize("fast", [False, True])
def test_a_comparison_keeps_no_other_identifier(fast, tmp_path, reading):
    reading(fast=fast)
    (tmp_path / "ids").write_text("id,x,y\n" + "".join(f"id{i},{i % 7},{i % 5}\n" for i in range(500)))
    table = Table([Source(str(tmp_path / "ids"))], Hints())
    model, _ = choose(Request(formula="y ~ x + I(id == 'id7')", where=("id != 'id9'",)), table.schema)
    assert max(table.scan(model.selection(), LongestLevels)) < 9


def test_bools_match_however_they_are_spelled():
    columns = {"flag": [True, False, True, False, True], "x": [1, 2, 3, 5, 8], "y": [2, 1, 7, 3, 9]}
    text = pd.DataFrame(columns).to_csv(index=False)
    expected = fit(columns, "y ~ x + flag").predict(columns)
    for formula in ("y ~ x + flag", "y ~ x + I(flag == 'True')"):
        assert fit(io.StringIO(text), formula).predict(columns) == expected
        assert fit(columns, formula).predict(io.StringIO(text)) == expected
    for test in ("not flag", "flag == FALSE", "flag != 'true'"):
        assert fit(columns, f"y ~ x + I({test})").predict(columns) == expected
        assert fit(columns, "y ~ x", where=test).n == 2


def test_derived_keys_are_numbers_or_bools_in_python():
    frame = pd.read_csv(io.StringIO(VISITS), parse_dates=["day"])
    assert list(fit(frame, "y ~ x", group_by="year(day)")) == [2023, 2024, 2025]
    assert list(fit(io.StringIO(VISITS), "y ~ x", group_by="z > 3")) == [False, True]


def test_the_words_of_tests_may_still_name_columns(regress):
    data = "or,not,and\n1,2,3\n2,7,4\n4,1,9\n8,3,1\n"
    assert regress(data, "-x", "log(or),not*or").out == regress(data, "-x", "log(c1),c2*c1").out != ""
    assert regress(data, "--where", "not or > 4 and not > 0 or and < 0", "--stats", "n").out.endswith(",3\n")


def test_numbers_beside_percentages(regress):
    data = "rate,y\n10%,1\n40%,2\n70%,5\n90%,4\n"
    sums = regress(data, "y ~ pmin(rate, 50%) + I(rate > 80%)", "--sums").out
    assert regress(sums, "--merge").out == regress(data, "y ~ pmin(rate, 0.5) + I(rate > 0.8)").out != ""
    regress(data, "y ~ pmin(rate, 50)").refuses("50%", status=2)


def test_defaults_beside_a_derived_key(regress):
    expected = regress(VISITS, "-x", "x,z", "-g", "site,year(day)")
    assert regress(VISITS, "-g", "site,year(day)") == expected and expected.status == 0
    assert regress(VISITS, "--absorb", "site:z").out == regress(VISITS, "y ~ x | site:z").out != ""
    assert regress(VISITS, "-g", "z > 3", "-x", "x").status == 0
    assert "left out" not in regress(VISITS, "y ~ . + factor(year(day))").err


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-g", "x > 3"], ["-x and -y"]),
        (["-g", "y > 3", "-x", "x"], ["the response", "-y"]),
        (["y ~ .", "-g", "x > 3"], ["in place of the dot"]),
        (["y ~ x", "-g", "z/2"], ["rounded"]),
        (["y ~ factor(log(z))"], ["rounded"]),
        (["-x", "x", "--absorb", "site+z"], ["site:z", "I(site+z)"]),
        (["y ~ x | year(day)*z"], ["year(day):z"]),
        (["y ~ factor(year(day))", "-g", "year( day )"], ["same throughout"]),
        (["y ~ x + z > 3"], ["I(x > 3)"]),
        (["y ~ x + (1 | site)"], ["'|'"]),
        (["y ~ I(x = 3)"], ["=="]),
        (["y ~ I(x and z)"], ["compares"]),
        (["I(x > 1) ~ I(x > 1)"], ["both sides"]),
        (["y ~ pmin(x)"], ["two"]),
        (["y ~ month(x + 1)"], ["a column"]),
        (["y ~ days(day)", "--at", "2027-03-01:2027-02-01:7"], ["step"]),
        (["y ~ days(day)", "--at", "2027-02-01:2027-03-01"], ["range"]),
    ],
)
def test_slips(arguments, words, regress):
    regress(VISITS, *arguments).refuses(*words, status=2)


@pytest.mark.skipif(not shutil.which("mlr"), reason="needs Miller")
@pytest.mark.parametrize(("term", "ys"), [("lag(x)", [3, 5, 9]), ("diff(x)", [3, 5, 7])])
def test_the_advice_on_lags_works(term, ys, regress):
    data = "x,y\n" + "".join(f"{x},{y}\n" for x, y in zip([1, 2, 4, 7], [50, *ys]))
    command, replacement = re.search(r"(mlr .*) FILE .* write (.*) \(for", regress(data, f"y ~ {term}").err).groups()
    shifted = subprocess.run(command, shell=True, input=data, text=True, capture_output=True, check=True).stdout
    assert regress(shifted, f"y ~ {replacement}").out == "2,1\n"


def shown(formula, text, **keywords):
    model, _ = choose(Request(formula=formula), Schema((DATES, NUMBERS, NUMBERS), ("t", "x", "y")))
    at = points(text, model, Dialect(), **keywords)
    columns = [[] for _ in at.variables]
    for batch in at.batches():
        for column, more in zip(columns, at.shown(batch), strict=True):
            column += more if isinstance(more, list) else more.floats()
    return columns


def test_points_echo_each_column_once():
    assert shown("y ~ factor(month(t)) + x + days(t) + factor(x)", "31 Jan 2024,2") == [["31 Jan 2024"], [2]]
    assert shown("y ~ month(t)", "2024-03-01:2024-02-28:-2") == [["2024-03-01", "2024-02-28"]]
    assert shown("y ~ days(t) + hour(t)", "2024-01-01T18:00+01:00:2024-01-01T23:00Z:0.25") == [
        ["2024-01-01T18:00:00+01:00", "2024-01-02T00:00:00+01:00"]
    ]
    assert shown("y ~ x + I(x > 1)", "0:2:1") == [[0, 1, 2]]
    assert shown("y ~ factor(year(t)) + x", "x=2", unknown=0) == [[2]]


@pytest.mark.parametrize(
    ("formula", "version"),
    [
        ("y ~ ln(z + 1)", 1),
        ("y ~ x*site", 2),
        ("y ~ pmax(x, 0)", 3),
        ("I(y > 9) ~ x", 3),
        ("y ~ x | year(day)", 3),
        ("y ~ I(x*z) + site:x", 3),
        ("y ~ x + site:I(x*x)", 3),
    ],
)
def test_sums_have_the_lowest_version_that_is_read_rightly(formula, version, regress):
    sums = regress(VISITS, formula, "--sums").out
    assert json.loads(sums)["version"] == version
    assert regress(sums, "--merge", "--json").out == regress(VISITS, formula, "--json").out != ""


def test_sums_of_other_labels_or_codings_do_not_merge(regress):
    by_year, by_month = (regress(VISITS, "y ~ x", "-g", key, "--sums").out for key in ("year(day)", "month(day)"))
    assert regress(by_year, "--merge", "--names").out == regress(VISITS, "y ~ x", "-g", "year(day)", "--names").out
    regress(by_year + by_month, "--merge").refuses("by month(c1)", "by year(c1)")
    recoded = json.loads(regress(VISITS, "y ~ x + site:x", "--sums").out)
    line = json.dumps(recoded) + "\n"
    recoded["model"]["contrasts"] = [[], [False]]
    regress(line + json.dumps(recoded), "--merge").refuses("code their categories")


NAMED = "a,b,a-b,J-D,Mother's age,Father's age,log(a),2019,Temp (C)\n" + "".join(
    ",".join(str((i * i * k + i + k) % 11 + 1) for k in range(1, 10)) + "\n" for i in range(9)
)


@pytest.mark.parametrize(
    ("formula", "by_number"),
    [
        ("Temp (C) ~ J-D + b", "c9 ~ c4 + c2"),
        ("a-b ~ Mother's age:Father's age + 2019 - 1", "c3 ~ c5:c6 + c8 - 1"),
        ("b ~ (temp (c) + a) - a + J-D^2", "c2 ~ c9 + c4^2"),
        ("J-D ~ abs(a-b) | Temp (C)", "c4 ~ abs(c1-c2) | c9"),
    ],
)
def test_whole_names_in_formulas(formula, by_number, regress):
    assert regress(NAMED, "-H", formula).out == regress(NAMED, "-H", by_number).out != ""


@pytest.mark.parametrize(("name", "column", "other"), [("a-b", "c3", "c1"), ("log(a)", "c7", "log(c1)")])
def test_a_name_that_is_also_a_formula_is_refused(name, column, other, regress):
    message = regress(NAMED, "-H", f"c9 ~ {name}").err
    remedies = re.search("write (.*) for that column, or (.*) for the others", message).groups()
    for remedy, meaning in zip(remedies, (column, other)):
        assert regress(NAMED, "-H", f"c9 ~ {remedy}").out == regress(NAMED, "-H", f"c9 ~ {meaning}").out != ""


def test_advice_under_a_formula_speaks_of_the_formula(regress):
    assert "add it to the formula, as days(day)" in regress(VISITS, "y ~ .").err
    regress(VISITS, "y ~ .", "--strict").refuses("in place of the dot")


@pytest.mark.parametrize(
    ("asked", "days"),
    [
        ("2026-11:2027-02:1month", ["2026-11-01", "2026-12-01", "2027-01-01", "2027-02-01"]),
        ("2028-01-31:2028-04-29:1month", ["2028-01-31", "2028-02-29", "2028-03-31"]),
        ("2027-07-15:2026-12-01:-3 months", ["2027-07-15", "2027-04-15", "2027-01-15"]),
        ("2027-01-01T00:30+02:00:2027-02-02:1month", ["2027-01-01T00:30:00+02:00", "2027-02-01T00:30:00+02:00"]),
    ],
)
def test_a_range_by_months_is_its_points(asked, days, regress):
    sales, formula = (ROOT / "testdata" / "sales.csv").read_text(), "sales ~ days(day) + factor(month(day))"
    one_by_one = regress(sales, formula, *(word for day in days for word in ("--at", day)))
    assert regress(sales, formula, "--at", asked) == one_by_one and one_by_one.out.count("\n") == len(days)
    regress(sales, formula, "--at", "2027-01:2027-05:1m").refuses("3months", status=2)
