import io
import json
import pickle
import random
import re
import warnings
from decimal import Decimal
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT, process

import regress as package
from regress import Linear, RegressError, RegressWarning, fit, linear_once
from regress.core import cells
from regress.fast.arrays import doubles
from regress.options import OPTIONS
from regress.reader.frame.values import cell
from regress.statistics.catalogue import STATISTICS

FIRMS = ROOT / "testdata" / "firms.csv"
FRAME = pd.read_csv(FIRMS, comment="#")


def test_a_float_is_the_decimal_that_it_shows():
    line = Linear([0.1, 0.2, 0.7], iter([0.3, 0.6, 2.1]))
    assert (line.slope, line.intercept, line.coefficient, line.value(0.6)) == (3, 0, 1, 1.8)
    assert linear_once(np.float32([0.1, 0.2]), [Decimal("0.3"), "0.6"], np.int8(2)) == 6
    assert Linear([False, True], [5, 3]).coefficient == -1


@pytest.mark.parametrize("count", [5, 30_000])
def test_the_command_gives_the_same_answer(count, regress):
    rng = random.Random(count)
    rows = [
        [rng.gauss(0, 1), round(rng.uniform(-9, 9), 2), rng.random() * 10 ** rng.randint(-9, 9)] for _ in range(count)
    ]
    expected = [float(cell) for cell in regress("".join(f"{a},{b},{y}\n" for a, b, y in rows)).out.split(",")]
    assert fit(rows).coefficients == fit(np.array(rows)).coefficients == fit(map(iter, rows)).coefficients == expected


@pytest.mark.parametrize("kind", [np.float64, np.float32])
def test_arrays_are_read_as_repr_shows_them(kind):
    rng = np.random.default_rng(1)
    edges = np.concatenate(
        [2.0 ** np.arange(-14, 44), 10.0 ** np.arange(-4, 13), [0, -0.0, 0.3, 1e-30, np.nan]]
    ).astype(kind)
    samples = [
        rng.normal(size=1000) * size for size in (10.0 ** rng.integers(-4, 13, 1000), 1, 1e-6, 1e15, 1e-30, 1e25)
    ]
    samples += [rng.uniform(-999, 999, 1000).round(n) for n in (0, 4, 11, 12, 13)]
    samples += [rng.integers(-30, 30, 1000) / size for size in (1e6, 1e12, 1e-20)]
    for values in [*samples, np.concatenate([edges, np.nextafter(edges, 0), np.nextafter(edges, kind(1e30))])]:
        found = doubles.read(values := values.astype(kind))
        column = found.values.column()
        assert found.valid.mean() > 0.7
        for row in np.flatnonzero(found.valid):
            ratio, digits, _ = cells.number(cell(values[row]))
            assert Fraction(column.values[row], column.scale) == Fraction(*ratio) == Fraction(str(values[row]))
            assert (found.digits[row] > 0, found.digits[row] >= 15) == (digits > 0, digits >= 15), values[row]


def test_integers_stay_exact_in_arrays():
    times = np.arange(1000) + 1_700_000_000_000_000_000
    assert Linear(times, 2 * np.arange(1000)).slope == Linear(times.tolist(), range(0, 2000, 2)).slope == 2


def test_through_the_origin():
    assert fit([(1, 2), (2, 5)], intercept=False).coefficients == [2.4]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: fit([]), "no data"),
        (lambda: fit([[], []]), "no data"),
        (lambda: fit([1, 2]), "a row"),
        (lambda: fit(np.ones(3)), "a row"),
        (lambda: fit([[1, 2], [3]]), "row 2"),
        (lambda: fit([[1, 2], [3, None]]), "row 2"),
        (lambda: fit([[1, 2], [3, float("nan")]]), "row 2"),
        (lambda: fit([[1, 2], [10**5000, 1]]), "row 2"),
        (lambda: Linear([1, 2], [1, 2, 3]), "fewer"),
        (lambda: Linear({1: 5, 2: 7}, {1: 3, 2: 9}), "dict"),
        (lambda: Linear("123", "246"), "str"),
        (lambda: fit({"x": {1, 2}, "y": [1, 2]}), "set"),
        (lambda: Linear(FRAME.ads, FRAME.sales.sort_values()), "indexes"),
        (lambda: Linear(FRAME[["ads", "price"]], FRAME.sales), "shape"),
        (lambda: Linear(pd.Series([1, None, 3]), [1, 2, 4]), "row 2"),
        (lambda: fit({"x": [1, 2, "oops"], "y": [1, 2, 4]}), "row 3, column 1"),
        (lambda: fit(FRAME, delimiter=";"), "text"),
        (lambda: fit(FRAME, weights=FRAME.staff), "column's name"),
        (lambda: fit(FRAME, "sales ~ ads", x="ads"), "formula"),
        (lambda: fit("absent.csv"), "No such file"),
        (lambda: Linear([1, 1], [1, 2]), "x is constant"),
        (lambda: Linear(np.array([1, np.inf]), [1, 2]), "row 2"),
        (lambda: Linear(np.ma.array([1.0, 2, 3], mask=[0, 1, 0]), [1, 2, 4]), "row 2"),
        (lambda: Linear([0, 1e-300], [0, 1e300]), "range"),
        (lambda: Linear([1, 2], [1, 2]).value(float("inf")), "inf"),
    ],
)
def test_bad_data(call, words):
    with pytest.raises(ValueError, match=words) as caught:
        call()
    assert isinstance(caught.value, RegressError)


def test_what_a_line_takes():
    line = Linear(FRAME[["ads"]], FRAME.sales)
    assert line.value(FRAME.ads[:2]) == line.value(iter(FRAME.ads[:2])) == [line.value(x) for x in FRAME.ads[:2]]
    assert Linear([Fraction(1, 3), Fraction(2, 7)], [1, 2]).slope == -21 and line.value([]) == []
    values = [np.float32(0.12345678), np.float64(1 / 3), np.float32(5)]
    expected = Linear(values, [1, 2, 4]).slope
    with np.printoptions(legacy="1.13", precision=2):
        assert Linear(values, [1, 2, 4]).slope == expected


def sources():
    text = FIRMS.read_text()
    frames = [FRAME, FRAME.astype({"region": "category", "staff": "Int64"}), pl.read_csv(FIRMS, comment_prefix="#")]
    return [
        FIRMS,
        str(FIRMS),
        io.StringIO(text),
        io.BytesIO(text.encode()),
        *frames,
        FRAME.to_dict("list"),
        FRAME.to_records(index=False),
    ]


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize(
    ("keywords", "options"),
    [
        (
            {"y": "sales", "x": ["ads", "region"], "weights": "staff", "level": 0.9},
            "-y sales -x ads,region -w staff --level 0.9",
        ),
        ({"x": "ads", "absorb": ["firm", "year"], "cluster": "firm"}, "-x ads --absorb firm,year --cluster firm"),
        (
            {"x": 5, "poly": 2, "robust": True, "where": "region!='west'", "digits": 5},
            "-x 5 -p 2 --robust --where region!='west' --digits 5",
        ),
        (
            {"x": "log(ads)", "sigma": "price", "stats": ["aic", "vif"], "anova": True},
            "-x log(ads) --sigma price --stats aic,vif --anova",
        ),
    ],
)
def test_the_two_faces_give_the_same_reports(keywords, options, fast, regress, reading):
    reading(fast)
    report, summary = (regress(None, *options.split(), each, FIRMS).out for each in ("--json", "-s"))
    for source in sources():
        model = fit(source, quiet=True, **keywords)
        assert (model.to_dict(), model.summary()) == (json.loads(report), summary)


def test_the_two_faces_have_the_same_options_and_statistics(regress):
    shown = re.findall(r"  (?:-\w, )?--?([\w-]+)", process("", "--help").out)
    assert {name.replace("-", "_") for name in shown} == {*OPTIONS, "help", "version"}
    assert fit(FIRMS, x="ads", **{name: None for name in OPTIONS if name != "x"}).n == len(FRAME)
    with pytest.raises(TypeError, match="wieghts"):
        fit(FRAME, wieghts="staff")
    model, options = (
        fit(FRAME, "sales ~ ads + price | firm", sigma="price", stats="dw", quiet=True),
        ["sales ~ ads + price | firm", "--sigma", "price"],
    )
    for name in STATISTICS:
        line = [*map(float, regress(None, *options, "--stats", name, FIRMS).out.split(","))]
        assert line == model.coefficients + np.ravel(getattr(model, name)).tolist() and name in dir(model)
    assert {"fit", "Linear"} <= set(dir(package)) and "std. error" in model._repr_html_()


def test_predict(regress):
    model = fit(FRAME, "sales ~ ads + region")
    line = regress(None, "sales ~ ads + region", "--at", "9,west", "--interval", "prediction", FIRMS).out
    expected = tuple(map(float, line.split(",")[2:]))
    with pytest.warns(RegressWarning):
        found = model.predict({"region": ["west", "west", "moon"], "ads": [9, None, 1]}, interval="prediction")
    assert found == [expected, (None,) * 3, (None,) * 3]
    assert pickle.loads(pickle.dumps(model)).predict({"ads": 9, "region": "west"}) == [expected[0]]
    assert model.predict(FRAME) == model.predict(FIRMS) == fit(FRAME, "sales ~ ads + region", residuals=True)["fitted"]
    assert fit([(0, 1), (1, 3)]).predict([2, 3]) == fit([(0, 1), (1, 3)]).predict([[2], [3]]) == [5, 7]


def test_groups_have_the_tables_own_keys():
    fits = fit(FRAME, "sales ~ ads", group_by="year")
    assert list(fits) == list(range(2019, 2025)) and fits[2020].r2 == fit(FRAME, "sales ~ ads", where="year == 2020").r2
    assert fit(FIRMS, "sales ~ ads", group_by=["region", "year"], quiet=True)["east", 2020].n == 3


def test_reports_on_rows_are_columns():
    table = {"t": pd.to_datetime(["2027-01-01", "2027-01-02", None, "2027-01-03"] * 20), "y": [50, 54, 1, 58] * 20}
    options = {"x": "days(t)", "quiet": True}
    assert fit(pd.DataFrame(table), solve=100, **options) == {"y": [100], "t": ["2027-01-13T12:00:00Z"]}
    assert fit(table, at="2027-01-04", **options) == {"t": ["2027-01-04"], "fitted": [62]}
    assert fit(pd.DataFrame(table), window=2, **options)["coef(days(t))"][:4] == [None, 4, None, 4]
    sums = fit(table, sums=True, **options)
    assert fit(io.StringIO(sums), merge=True, quiet=True).coefficients == fit(table, **options).coefficients


def test_notes_are_warnings_and_nothing_is_printed_or_forked(capfd, monkeypatch):
    monkeypatch.setattr("os.fork", None)
    monkeypatch.setenv("REGRESS_FAST", "always")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert fit(io.StringIO("x,y\n" + "1,NA\n1,3\n2,5\n" * 9000), jobs=2).coefficients == [2, 1]
    assert [(each.filename, "9000 rows" in str(each.message)) for each in caught] == [(__file__, True)]
    assert capfd.readouterr() == ("", "")
