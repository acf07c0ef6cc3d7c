"""Codes for a missing value, such as -999: judged on all the rows used, in any order and any split."""

import json
import random
import re
from collections import Counter
from fractions import Fraction
from pathlib import Path

import pandas as pd
import pytest
from conftest import seeds

from regress import Linear, RegressError, fit
from regress.sums import store
from regress.sums.merge import merge


def table(values):
    return "x,y\n" + "".join(f"{row % 7},{value}\n" for row, value in enumerate(values))


def codes_among(texts):
    """The rule, on the whole column at once."""
    counts = Counter(map(Fraction, texts))
    negatives = [value for value in counts if value < 0]

    def nines(value):
        text = f"{float(abs(value)):.5f}".rstrip("0").replace(".", "")
        return len(text) if set(text) == {"9"} else 0

    def looks_like_code(value):
        if value > 0:
            return nines(value) >= 3 and counts[value] > 1
        return nines(value) >= 2 or (negatives == [value] and value <= -9 and value % 1 == 0 and counts[value] > 1)

    def is_far(value, others):
        others = set(others) - {value}
        return len(others) > 1 and max(min(others) - value, value - max(others)) > max(others) - min(others)

    uncoded = [value for value in counts if value > 0 or not looks_like_code(value)]
    return sorted(v for v in counts if looks_like_code(v) and (is_far(v, counts) or is_far(v, uncoded)))


@pytest.mark.parametrize(
    ("values", "code"),
    [
        ("1 2 -99 4", "-99"),
        ("1 2 -9.990 4", "-9.99"),
        ("3.5 999.9 7 999.9", "999.9"),
        ("1990 999 2020 999", "999"),
        ("1 -200 2 -200", "-200"),
        ("1 -9 2 -9", "-9"),
        ("1 -99 2 -99.9", "-99.9"),
        ("-5 -999 999 5 999", "999"),
        ("0 -1 -4 -9", None),
        ("3.5 999.9 7", None),
        ("1 99 2 99", None),
        ("1 -200 2", None),
        ("1 -200 -1 -200", None),
        ("1 -200.5 2 -200.5", None),
        ("-999 5 -999 5", None),
        ("0 -99 99", None),
        ("9.99 9.99 49.99 59.99 99.99 99.99", None),
    ],
)
@pytest.mark.parametrize("fast", [False, True])
def test_what_is_a_code(values, code, fast, regress, reading):
    reading(fast)
    result = regress(table(values.split()))
    if code is None:
        assert result.status == 0 and not result.err
    else:
        line = 2 + [*map(Fraction, values.split())].index(Fraction(code))
        result.refuses(f"line {line},", f"--na {code} ", f"--not-na {code} ")


@seeds(80)
def test_any_order_split_and_reader_gives_the_rules_verdict(seed, regress, reading):
    rng = random.Random(seed)
    low, high = rng.choice([(0, 5), (0, 120), (-40, 40), (1990, 2020), (0, 998), (-500, -450)])
    places = rng.choice([0, 0, 2, 21])
    values = [f"{rng.uniform(low, high):.{places}f}" for _ in range(rng.choice([2, 4, 60]))]
    for code in rng.sample(["-9", "-99", "-99.9", "-999.00", "-200", "-3", "999", "99.9", "9999"], rng.randint(0, 3)):
        values += [code] * rng.choice([1, 2, 5])
    rng.shuffle(values)
    codes = codes_among(values)
    header, *rows = table(values).splitlines(keepends=True)

    expected, sums = regress(table(values)), regress(table(values), "--sums")
    if codes:
        expected.refuses(f"line {2 + [*map(Fraction, values)].index(codes[0])},", f"--na {float(codes[0]):g} ")
    else:
        assert expected.status == 0
    reading(fast=True, chunk=rng.choice([40, 300, 5000]))
    assert regress(table(values)) == expected
    assert regress(table(values), "--sums") == sums

    cuts = sorted(rng.choices(range(len(rows) + 1), k=3))
    shards = [regress(header + "".join(rows[a:b]), "--sums").out for a, b in zip([0, *cuts], [*cuts, len(rows)])]
    rng.shuffle(shards)
    merged = regress("".join(shards), "--merge")
    assert (merged.status, merged.out) == (expected.status, expected.out)
    assert re.findall(r"--na \S+", merged.err) == re.findall(r"--na \S+", expected.err)
    assert "".join(store.write(merge([("", ["".join(shards).encode()])], every_group=True))) == sums.out


def test_a_code_far_down_has_its_line_on_several_cores(regress, reading):
    reading(fast=True, chunk=2000, cores=2)
    regress(table([*range(50)] * 100 + [-999] + [3] * 900 + [-999])).refuses("line 5002,", "-999")


@pytest.mark.parametrize("fast", [False, True])
def test_only_the_rows_used_count(fast, regress, reading):
    reading(fast)
    data = "w,z,x,y\n1,1,1,2\n1,2,2,4\n1,3,3,6\n"
    for row, options in [("0,1,4,-999", "-w w"), ("1,1,4,-999", "--where y>0"), ("1,1,NA,-999", "")]:
        assert regress(f"{data}{row}\n", "-x", "x", *options.split()).out == "2,0\n"
    regress(f"{data}1,1,4,-999\n0,1,5,5000\n", "-x", "x", "-w", "w").refuses("-999")
    regress(f"{data}1,-999,4,9\n", "-x", "x", "--where", "z<5").refuses("column 2 (z)", "-999")
    assert regress(f"{data}1,-999,4,8\n", "-x", "x").out == "2,0\n"


def test_following_the_advice_settles_each_code_in_turn(regress):
    data = "x;y\n1;1,5\n2;-99,999\n3;3,5\n4;-9999\n"
    regress(data).refuses("--na -9999 ")
    regress(data, "--na", "-9999").refuses("--na -99,999 ")
    assert regress(data, "--na", "-9999", "--na", "-99,999").out == "1;0,5\n"
    assert regress(data, "--na", "-9999", "--not-na", "-99,999").status == 0


@pytest.mark.parametrize("rows", [5, 500])
def test_a_frame_has_codes_too(rows):
    frame = pd.DataFrame({"x": range(rows), "y": [row % 3 + 0.5 for row in range(rows - 1)] + [-99.99]})
    with pytest.raises(RegressError, match=rf"row {rows}, .*-99\.99"):
        fit(frame)
    assert fit(frame, not_na="-99.99").n == rows


def test_a_merge_judges_what_no_shard_could(regress):
    def merged(*options, shards=("1,1\n2,999\n", "3,3\n4,999\n")):
        return regress("".join(regress(shard, "--sums", *options).out for shard in shards), "--merge")

    merged().refuses("line 1,", "--na 999 to each run of --sums")
    assert merged("--na", 999).out == "1,0\n"
    assert merged("--not-na", 999).out == regress("1,1\n2,999\n3,3\n4,999\n", "--not-na", 999).out != ""
    assert merged(shards=("1,1\n2,2\n3,-99\n", "4,-150\n")).status == 0


def test_a_code_in_a_run_with_groups_counts_once(regress):
    sums = regress("a,1,1\na,2,2\nb,1,3\nb,2,999\n", "-g", 1, "--sums").out
    assert regress(sums, "--merge").status == 0
    regress(sums + sums, "--merge").refuses("999")


def test_older_readers_are_kept_only_from_sums_with_a_code(regress):
    versions = [json.loads(regress(table(values), "--sums").out)["version"] for values in ([1, 2, 999], [1, 2, -999])]
    assert versions == [1, 3]


@pytest.mark.parametrize(
    "evidence",
    [[], {"spans": [[3, "1", "2"]]}, {"spans": [[1, "1/0", "2"]]}, {"styles": [[1, "bold", ""]]}, {"suspects": [{}]}],
)
def test_damaged_evidence(evidence, regress):
    fields = json.loads(regress(table([1, 2, 4]), "--sums").out)
    regress(json.dumps(fields | {"evidence": evidence}), "--merge").refuses("damaged")


@pytest.mark.parametrize("fast", [False, True])
def test_a_window_judges_codes_on_the_rows_so_far(fast, regress, reading):
    reading(fast, chunk=30)
    rows = [f"{i},{i * i % 7}\n" for i in range(40)]
    status, out, err = regress("".join([*rows, "40,-999\n", *rows]), "--window", 3)
    assert status == 1 and "line 41" in err and "--na -999" in err
    assert 30 < out.count("\n") <= 40 and "-999" not in out


def test_a_table_to_predict_from_is_judged_too(regress):
    Path("new").write_text("x\n1\n2\n-999\n")
    regress("x,y\n1,3\n2,5\n", "--predict", "new").refuses("new, line 4", "--na -999")
    assert regress("x,y\n1,3\n2,5\n", "--predict", "new", "--na", "-999").out == "x,fitted\n1,3\n2,5\n-999,NA\n"


def test_a_merge_takes_the_advice_and_a_partial_one_waits(regress):
    shard = regress("x,y\n1,3\n2,5\n-500,-999\n", "--sums").out
    regress(shard, "--merge").refuses("--not-na -999")
    assert regress(shard, "--merge", "--not-na", "-999").out == "2,1\n"
    assert regress(shard, "--merge", "--sums").out == shard


def test_a_line_takes_every_number_as_a_value():
    line = Linear([1, 2, -500], [3, 5, -999])
    assert (line.slope, line.value([1, 2, -999])) == (2, [3, 5, -1997])


@pytest.mark.parametrize("fast", [False, True])
def test_a_window_takes_up_a_decimal_comma_that_comes_late(fast, regress, reading):
    reading(fast, chunk=700)
    lines = regress("1;1\n3;2\n" * 700 + "5;3,0\n7;4\n" + "1;1\n3;2\n" * 200, "--window", 2).out.splitlines()
    assert lines[1399:1402] == ["3;2;0.5;0.5", "5;3,0;0,5;0,5", "7;4;0,5;0,5"] and lines[-1] == "3;2;0,5;0,5"
