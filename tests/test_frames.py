"""A table in memory gives what its file gives, whichever library holds it."""

import datetime as dt
import decimal
import gc
import io
import pickle
import random
import subprocess
import sys
import warnings
import weakref
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from conftest import seeds

from regress import Linear, RegressError, RegressWarning, fit
from regress.core import schema
from regress.reader.frame import Frame
from regress.reader.layout import Hints

pytestmark = pytest.mark.filterwarnings("error")

X = [1.0, 2.0, 3.5, 4.0, 5.0, 6.5, 7.0, 8.0]
Y = [2.0, 5.5, 6.0, 9.0, 9.5, 14.0, 13.0, 17.5]
FLAGS = [True, False] * 4
LIBRARIES = pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch, dict])


@pytest.fixture(autouse=True, params=[False, True], ids=["definition", "fast"])
def both_ways(request, reading, monkeypatch):
    reading(request.param)
    if request.param:
        monkeypatch.setattr("regress.reader.frame.series._STRINGS_TO_CODE", 0)


def as_file(columns):
    return io.StringIO(pd.DataFrame(columns).to_csv(index=False))


def schema_of(data):
    frame = Frame.of(data, Hints())
    known = frame.schema
    orders = {column: tuple(levels) for column, levels in known.level_orders}
    return known._replace(kinds=tuple(known.kinds), percentages=set(known.percentages), level_orders=orders)


def slope():
    return fit({"x": X, "y": Y}).coefficients


class Untouchable:
    def __str__(self):
        raise AssertionError("an unused column was looked at")

    def __iter__(self):
        raise AssertionError("an unused column was read")


def test_unused_columns_are_not_touched():
    odd = [Untouchable()] * 8
    assert fit(pd.DataFrame({"a": odd, "x": X, "y": Y, "b": odd}), "y ~ x").coefficients == slope()
    assert fit({"a": odd, "x": X, "y": Y, "b": Untouchable(), "c": 7}, "y ~ x").coefficients == slope()


@pytest.mark.parametrize(
    "odd",
    [
        pl.Series([[1, 2]] * 8, dtype=pl.Array(pl.Int64, 2)),
        pl.Series([[1], [2, 3]] * 4),
        pl.Series([{"a": 1}, {"a": 2}] * 4),
        pl.Series([b"1", b"2"] * 4),
    ],
    ids=lambda series: str(series.dtype),
)
def test_columns_that_are_neither_numbers_nor_text(odd):
    frame = pl.DataFrame({"odd": odd, "x": X, "y": Y})
    for data in (frame, frame.to_arrow(), frame.to_pandas(), frame.to_pandas(use_pyarrow_extension_array=True)):
        assert fit(data, "y ~ x").coefficients == slope()
        with pytest.warns(RegressWarning, match="odd.*neither numbers nor text"):
            assert fit(data).coefficients == slope()
        with pytest.raises(RegressError, match="odd"):
            fit(data, "y ~ odd")


def test_complex_numbers_are_no_category():
    for column in (np.array(X) + 1j, [x + 1j for x in X[:2]] * 4):
        with pytest.raises(RegressError, match="not a number"):
            fit({"z": column, "y": Y}, "y ~ z")


def test_long_integers_and_decimals_are_exact():
    wide = pl.DataFrame({"x": pl.Series([2**100 + i for i in range(8)], dtype=pl.Int128), "y": range(0, 16, 2)})
    assert fit(wide, quiet=True).coefficients == [2, -(2.0**101)]
    decimals = {"x": [Decimal(str(x)) for x in X], "y": Y}
    for table in (pd.DataFrame, pl.DataFrame, pa.table):
        assert fit(table(decimals)).coefficients == slope()


def test_narwhals_is_loaded_only_for_a_frame():
    program = """if True:
        import io, sys, numpy, regress
        regress.fit([(1, 2), (2, 5)]), regress.fit(numpy.eye(2)), regress.fit({"x": [1, 2], "y": (3, 5)})
        regress.fit(io.StringIO("1,2\\n2,5\\n")), regress.Linear(numpy.arange(2), [1, 3]).value([4])
        assert not {"narwhals", "pandas"} & sys.modules.keys()"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_fit_does_not_keep_its_table():
    frame = pd.DataFrame({"k": pd.Categorical([*"ab"] * 4), "x": X, "y": Y, "note": "unused"})
    model, alive = fit(frame, "y ~ x + k"), weakref.ref(frame)
    del frame
    gc.collect()
    assert alive() is None and b"unused" not in pickle.dumps(model)
    assert pickle.loads(pickle.dumps(model)).summary() == model.summary()


def test_pandas_names_of_any_kind():
    values = np.array([X, X[::-1], Y]).T
    assert fit(pd.DataFrame(values), x="c1").coefficients == slope()
    assert fit(pd.DataFrame(values, columns=["x", "x", "y"]), x="c1").coefficients == slope()
    assert fit(pa.table([X, X, Y], names=["x", "x", "y"]), x="c1").coefficients == slope()
    with pytest.raises(RegressError, match="names columns 1 and 2"):
        fit(pd.DataFrame(values, columns=["x", "x", "y"]), "y ~ x")
    stacked = pd.DataFrame(values, columns=pd.MultiIndex.from_tuples([("a", "x"), ("a", "z"), ("b", "y")]))
    assert fit(stacked, x="c1").coefficients == slope()


@pytest.mark.parametrize(
    "dtype", ["Int64", "UInt8", "Float32", "Float64", "int64[pyarrow]", "float[pyarrow]", "Sparse[float]", "string"]
)
def test_pandas_types_with_gaps(dtype):
    x = [1, 2, None, 4, 5, 7, 8, 9]
    frame = pd.DataFrame({"x": pd.Series(x, dtype=float).astype(dtype), "y": Y})
    assert fit(frame, quiet=True).to_dict() == fit(as_file({"x": x, "y": Y}), quiet=True).to_dict()


@LIBRARIES
@pytest.mark.parametrize("flags", [FLAGS, [None, *FLAGS[1:]]])
def test_bools(table, flags):
    data = table({"flag": flags, "x": X, "y": Y})
    numbers = {"flag": [None if flag is None else int(flag) for flag in flags], "x": X, "y": Y}
    assert schema_of(data).kinds[0] == schema.LOGICAL
    assert fit(data, "flag ~ x", quiet=True).coefficients == fit(numbers, "flag ~ x", quiet=True).coefficients
    model = fit(data, "y ~ x + factor(flag)", quiet=True)
    assert model.names[1] == "flag=TRUE"
    fitted = fit(data, "y ~ x + factor(flag)", at=[{"x": 0, "flag": True}, (0, False)], quiet=True)["fitted"]
    assert fitted == model.predict({"x": [0, 0], "flag": [True, np.False_]}) and fitted[1] == model.coefficients[2]
    fits = fit(data, "y ~ x", group_by="flag", quiet=True)
    assert [key is flag for key, flag in zip(fits, (False, True))] == [True, True]
    for test in ("flag == 'True'", "flag == 'TRUE'", "flag != 'false'", "flag == 1"):
        assert fit(data, "y ~ x", where=test, quiet=True).coefficients == fits[True].coefficients
    with pytest.raises(RegressError, match="true or false"):
        fit(data, "y ~ x", where="flag != 'yes'")


def test_bools_without_names_are_numbers():
    assert schema_of(list(zip(FLAGS, Y))).kinds == (schema.NUMBERS,) * 2
    assert Linear(pd.Series(FLAGS), Y).slope == Linear([1, 0] * 4, Y).slope == fit(zip(FLAGS, Y)).coefficients[0]


def test_only_an_order_that_was_chosen_is_kept():
    levels, values = ["low", "mid", "high"], ["mid", "high", None, "low"]
    ordered = pa.DictionaryArray.from_arrays(pa.array([1, 2, None, 0], pa.uint8()), levels, ordered=True)
    for column in (
        pd.Categorical(values, levels),
        pl.Series(values, dtype=pl.Enum(levels)),
        ordered,
        pd.Series(pd.arrays.ArrowExtensionArray(ordered)),
    ):
        assert schema_of({"k": column}).level_orders == {0: tuple(levels)}
    for column in (pl.Series(values, dtype=pl.Categorical), pa.array(values).dictionary_encode(), pd.Series(values)):
        known = schema_of({"k": column})
        assert (known.kinds, known.level_orders) == ((schema.TEXT,), {})


def test_every_way_to_hold_a_category():
    values = ["b", "a", None, "b", "a", "c", "c", "a"]
    expected = fit(as_file({"k": values, "x": X, "y": Y}), "y ~ x + k", quiet=True).to_dict()
    for column in (
        pd.Series(values, dtype=object),
        pd.Series(values, dtype="string[python]"),
        pd.Series(values, dtype=pd.ArrowDtype(pa.string())),
        pd.Categorical(values, [*"abcd"]),
        pl.Series(values),
        pl.Series(values, dtype=pl.Categorical),
        pl.Series(values, dtype=pl.Enum([*"abcd"])),
        pa.array(values, pa.string_view()),
        pa.chunked_array([pa.array(part).dictionary_encode() for part in (values[:4], values[4:])]),
    ):
        assert fit({"k": column, "x": X, "y": Y}, "y ~ x + k", quiet=True).to_dict() == expected


@LIBRARIES
def test_percentages(table):
    assert schema_of(table({"a": ["12%", "5%"], "b": ["50% off", "x"], "c": [1, 2]})).percentages == {0}


@LIBRARIES
def test_both_zeros_are_one_key(table):
    fits = fit(table({"k": [0.0, -0.0, 1.0, 1.0] * 2, "x": X, "y": Y}), "y ~ x", group_by="k")
    assert {key: model.n for key, model in fits.items()} == {0: 4, 1: 4}


def test_long_identifiers_with_gaps_stay_apart():
    ids = [2**60, 2**60 + 1] * 3 + [None, 2**60]
    nullable = pd.array(ids, "Int64")
    for column in (ids, nullable, pd.Categorical(nullable), pl.Series(ids), pa.array(ids).dictionary_encode()):
        fits = fit({"k": column, "x": X, "y": Y}, "y ~ x", group_by="k", quiet=True)
        assert {key: model.n for key, model in fits.items()} == {2**60: 4, 2**60 + 1: 3}


@pytest.mark.parametrize("size", [4, 10])
def test_windows_see_hidden_dependence_as_in_a_file(size):
    rng = np.random.default_rng(size)
    celsius = rng.uniform(-20, 40, 300)
    columns = {"c": celsius, "f": celsius * 9 / 5 + 32, "y": rng.normal(size=300)}
    assert fit(columns, window=size, quiet=True) == fit(as_file(columns), window=size, quiet=True)
    assert set(fit(columns, window=size, quiet=True)["coef(c)"]) == {None}


def test_arrays_of_each_library_in_a_dict():
    for x in (pa.array(X), pa.chunked_array([X[:3], X[3:]]), pd.Index(X), pd.array(X), pl.Series(X)):
        model = fit({"x": x, "y": pa.array(Y)})
        assert model.coefficients == slope() and model.predict(x) == model.predict(X)


def test_masked_arrays():
    x, mask = np.float32(X) / np.float32(10), [0, 1, 0, 0, 0, 0, 0, 0]
    for values, term in ((x, "x"), (np.arange(8) + 2**60, "x"), (np.arange(8).astype("M8[D]"), "days(x)")):
        masked = fit({"x": np.ma.array(values, mask=mask), "y": Y}, x=term, quiet=True)
        plain = fit({"x": np.delete(values, 1), "y": np.delete(Y, 1)}, x=term, quiet=True)
        assert masked.coefficients == plain.coefficients


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/St_Johns", "UTC"])
def test_time_zones(zone):
    times = pd.Series(pd.date_range("2024-03-08", periods=8, freq="4D", tz="UTC")).dt.tz_convert(zone)
    times[2] = pd.NaT
    frame = pd.DataFrame({"t": times, "x": X, "y": Y})
    expected = fit(as_file(frame), "y ~ days(t)", quiet=True).to_dict()
    for data in (frame, pl.from_pandas(frame), pa.table(frame), frame.convert_dtypes(dtype_backend="pyarrow")):
        assert fit(data, "y ~ days(t)", quiet=True).to_dict() == expected
        assert fit(data, "y ~ factor(t)", quiet=True).names == fit(as_file(frame), "y ~ factor(t)", quiet=True).names


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_date_is_the_same_key_in_any_unit(unit):
    for texts in (["2024-01-01", "2024-02-01"], ["2024-01-01 09:00:00", "2024-01-01 09:30:00"]):
        times = np.array(texts * 4, f"M8[{unit}]")
        series = pd.Series(times)
        for column in (
            times,
            series,
            series.to_list(),
            series.astype("category"),
            pl.from_pandas(series),
            pa.array(times),
        ):
            fits = fit({"t": column, "x": X, "y": Y}, "y ~ x", group_by="t")
            assert list(fits) == texts and fits[pd.Timestamp(texts[0])] is fits[times[0]] is fits[texts[0]]


def test_dates_without_times_are_keys_too():
    days = [dt.date(2024, 1, 1), dt.date(2024, 2, 1)] * 4
    for column in (days, pl.Series(days), pa.array(days), np.array(days, "M8[M]"), pd.array(days, "date32[pyarrow]")):
        assert list(fit({"t": column, "x": X, "y": Y}, "y ~ x", group_by="t")) == ["2024-01-01", "2024-02-01"]


def test_the_ways_to_look_up_a_group_agree():
    columns = {"year": [2020, 2021] * 4, "flag": FLAGS, "x": X, "y": Y}
    for source in (lambda: columns, lambda: as_file(columns)):
        fits = pickle.loads(pickle.dumps(fit(source(), "y ~ x", group_by=["year", "flag"])))
        for key in [(2020, True), ("2020", "True"), (np.int64(2020), np.True_)]:
            assert key in fits and fits.get(key) is fits[key] is next(iter(fits.values()))
        assert (2020, False) not in fits and fits.get((2020, False), 7) == 7
        with pytest.raises(KeyError):
            fits[2020, False]


def test_keys_that_are_equal_as_numbers_keep_their_own_fits():
    assert len(fit({"k": [10**16, 1e16] * 4, "x": X, "y": Y}, "y ~ x", group_by="k", quiet=True)) == 2


def test_a_row_of_a_frame_is_one_row():
    frame = pd.DataFrame({"x": X, "k": [*"ab"] * 4, "y": Y}, index=[*"stuvwxyz"])
    for formula in ("y ~ x", "y ~ x + k"):
        model = fit(frame, formula)
        assert model.predict(frame.iloc[0]) == model.predict(frame)[:1]
    assert fit(frame, "y ~ x").predict(frame.x) == fit(frame, "y ~ x").predict(X)
    numbered = pd.DataFrame(zip(X, Y))
    with pytest.raises(RegressError, match="may be a row"):
        fit(numbered, quiet=True).predict(numbered.iloc[0])


@pytest.mark.parametrize("report", [{}, {"at": 3}, {"residuals": True}])
def test_a_picture_of_groups_of_which_one_has_no_fit(report, tmp_path):
    columns = {"k": [*"aaaaaaab"], "x": X, "y": Y}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", RegressWarning)
        fit(columns, "y ~ x", group_by="k", plot=tmp_path / "fit.svg", **report)
    assert len(caught) == 1 and (tmp_path / "fit.svg").stat().st_size


def test_an_input_named_as_a_result_is_kept():
    with pytest.warns(RegressWarning, match="fitted.1"):
        assert fit({"fitted": [1, 2], "y": [3, 5]}, at=4) == {"fitted.1": [4], "fitted": [9]}


@pytest.mark.parametrize("traps", [[], [decimal.Inexact, decimal.Rounded, decimal.FloatOperation]])
def test_the_hosts_decimal_settings_change_nothing(traps, monkeypatch):
    columns = {"x": [Decimal(str(x)) for x in X], "w": Y[::-1], "y": Y}

    def reports():
        return [
            fit(columns, "y ~ x", weights="w", robust=True, digits=30).summary(),
            fit(columns, "y ~ x + w", stats=["aic", "vif"], anova=True).to_dict(),
            fit(columns, "y ~ log(x)", solve=9, interval="confidence"),
            fit(columns, "y ~ x", influence=True, digits=5),
            fit(columns, "y ~ x", sums=True),
        ]

    expected = reports()
    hosts = decimal.Context(2, decimal.ROUND_UP, Emin=-9, Emax=9, traps=traps)
    with decimal.localcontext(hosts):
        monkeypatch.setattr(decimal.DefaultContext, "prec", 2)
        for signal in traps:
            monkeypatch.setitem(decimal.DefaultContext.traps, signal, True)
        assert reports() == expected


def test_every_error_pickles():
    kinds = [RegressError]
    for kind in kinds:
        kinds += kind.__subclasses__()
        error = kind("what is wrong")
        error.line = 3
        copy = pickle.loads(pickle.dumps(error))
        assert (type(copy), str(copy)) == (kind, "line 3: what is wrong")
    assert len(kinds) > 3


@pytest.mark.parametrize("labels", [[*"abcdefg", "Total"], ["North Total", *"bcdefgh"], [*"abc", "Mean:", *"efgh"]])
def test_totals_are_left_out_as_in_a_file(labels):
    columns = {"name": labels, "x": X, "y": Y}
    frame = pd.DataFrame(columns)
    kept = fit(frame[[len(label) == 1 for label in labels]], "y ~ x").coefficients
    for data in (
        columns,
        frame,
        frame.astype({"name": object}),
        frame.astype({"name": "category"}),
        frame.set_index("name"),
        frame.reset_index(names="Unnamed: 0"),
        pl.DataFrame(columns),
        pa.table(columns),
        pa.table({name: [values[0], *values] for name, values in columns.items()}).slice(1),
        frame.astype({"name": "string[python]"}),
    ):
        with pytest.warns(RegressWarning, match="1 row labelled as a total"):
            assert fit(data, "y ~ x").coefficients == kept
        assert fit(data, "y ~ x", not_na="Total").coefficients == slope()
        assert fit(data, "y ~ x", residuals=True, quiet=True)["fitted"].count(None) == 1
        with pytest.raises(RegressError, match="total"):
            fit(data, "y ~ x", strict=True)


def test_a_total_below_numbers_is_left_out_unless_it_is_a_key():
    assert fit({"x": [*X, "Total"], "y": [*Y, 99]}, quiet=True).coefficients == slope()
    assert list(fit({"k": ["a", "Total"] * 4, "x": X, "y": Y}, "y ~ x", group_by="k")) == ["Total", "a"]


def test_columns_longer_than_a_chunk(monkeypatch):
    columns = {"k": ["a", "b", "a", "c", "Total", "b", "c", "a"], "x": X, "y": Y}
    expected = fit(columns, "y ~ x + k", robust=True, quiet=True).to_dict()
    monkeypatch.setattr("regress.reader.frame.arrays.ROWS_AT_ONCE", 3)
    for data in (
        pd.DataFrame(columns),
        pl.DataFrame(columns),
        {name: iter(values) for name, values in columns.items()},
    ):
        assert fit(data, "y ~ x + k", robust=True, quiet=True).to_dict() == expected
    assert Linear(iter(X), iter(Y)).slope == fit(zip(X, Y)).coefficients[0] == slope()[0]


@seeds(60)
def test_a_short_line_is_the_same_without_the_pipeline(seed, reading):
    rng = random.Random(seed)
    numbers = [
        lambda: rng.randint(-3, 3),
        lambda: round(rng.uniform(-99, 99), rng.randint(0, 4)),
        lambda: rng.gauss(0, 1) * 10 ** rng.randint(-3, 14),
        lambda: rng.choice([-0.0, 0.1, -999, 2**63, 1e15]),
    ]
    odd = [1e-7, 1e300, 10**30, float("nan"), float("inf"), None, True, "2.5", Decimal("0.3"), np.float32(0.1)]
    count = rng.randint(1, 9)
    x, y = ([number() for _ in range(count)] for number in rng.choices(numbers, k=2))
    if seed % 4 == 0:
        rng.choice([x, y])[0] = rng.choice(odd)
    elif seed % 4 == 1:
        x, y = np.array(x, rng.choice([None, float, np.float32])), np.ma.masked_equal(y, -999)
    elif seed % 12 == 2:
        y.pop()

    def results():
        try:
            line = pickle.loads(pickle.dumps(Linear(x, y)))
        except RegressError as error:
            return str(error)
        return repr(line), line.value(0.6), line.value([1, -999])

    reading(fast=False)
    expected = results()
    reading(fast=True)
    assert results() == expected


@seeds(12)
def test_groups_are_the_same_when_they_are_solved_on_demand(seed, reading):
    """Some groups have too few rows, a constant response, a coefficient of 0 or rows left out."""
    rng = random.Random(seed)
    offset = rng.choice([0, -20, 10**12])
    table = {
        "g": np.array([offset + rng.randrange(70) for _ in range(250)]),
        "h": [rng.choice("pq") for _ in range(250)],
        "x": [rng.choice([rng.randint(0, 3), rng.random()]) for _ in range(250)],
        "y": [rng.choice([None, 0, 0, 1, 2, 2.5]) for _ in range(250)],
    }
    keywords = rng.choice([{}, {}, {"digits": 3}, {"robust": True}])

    def results():
        with warnings.catch_warnings(record=True) as notes:
            warnings.simplefilter("always")
            groups = fit(table, "y ~ x", group_by=["g", "h"][: seed % 2 + 1], **keywords)
        groups = pickle.loads(pickle.dumps(list(groups.items())))
        fits = [(key, repr(model), model.dropped, model.se, model.summary()) for key, model in groups]
        return fits, [str(note.message) for note in notes]

    reading(fast=False)
    expected = results()
    reading(fast=True)
    assert results() == expected
