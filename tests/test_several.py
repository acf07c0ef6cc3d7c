"""Several models in one run: each gives what a run of it alone would."""

import csv
import io
import json
import random
import warnings

import pandas as pd
import pytest
from cases import random_case
from conftest import ROOT, process, seeds

from regress import RegressError, fit

FIRMS = ROOT / "testdata" / "firms.csv"
GAPS = "x,z,a,b\n1,5,2,NA\n2,3,NA,7\n3,4,5,8\n4,1,9,4\n5,2,10,3\n6,9,14,1\n7,7,13,0.5\n"
OF_ONE_MODEL = {"residuals", "influence", "predict", "window", "sums"}


def table(result):
    assert result.status == 0, result
    return list(csv.DictReader(io.StringIO(result.out)))


@seeds(150)
def test_each_model_gives_what_its_own_run_does(seed, regress, reading):
    case = random_case(seed + 2_000_000)
    reading(fast=seed % 2, chunk=[1 << 19, 150][seed % 3 == 0], cores=1 + (seed % 10 == 1))
    formulas = [case.formula, "z ~ x + b", "x ~ w"][: 2 + seed % 2]
    if OF_ONE_MODEL & set(case.options):
        return regress(case.text(), *formulas, *case.arguments()).refuses(status=2)

    unreported = {"summary", "anova", "at", "solve", "interval", "names", "own_units"}
    options = {name: value for name, value in case.options.items() if name not in unreported} | {"json": True}
    alone = [regress(case.text(), formula, *case.arguments(options)) for formula in formulas]
    together = regress(case.text(), *formulas, *case.arguments(options))
    if any(result.status for result in alone):
        assert together.status in {result.status for result in alone} - {0} and not together.out
        return
    expected = [
        {"formula": formula, **json.loads(line)}
        for formula, result in zip(formulas, alone)
        for line in result.out.splitlines()
    ]
    assert [*map(json.loads, together.out.splitlines())] == expected
    for result in alone:
        assert all(note.removeprefix("regress: ") in together.err for note in result.err.splitlines())


@pytest.mark.parametrize("choice", [["-y", "a,b"], ["-y", "3-4"], ["-y", "a", "-y", "b"], ["cbind(a, b) ~ ."]])
def test_each_response_has_its_own_rows_and_the_others_are_no_predictors(choice, regress):
    result = regress(GAPS, *choice)
    assert result.out.splitlines() == [f"{y}," + regress(GAPS, "-y", y, "-x", "x,z").out.strip() for y in "ab"]
    assert "a: left out 1 row" in result.err and "b: left out 1 row" in result.err


def test_a_pipe_gives_the_same():
    assert process(FIRMS.read_text(), "-y", "sales,ads", "-x", "price", "--robust", "--stats", "se") == process(
        "", "-y", "sales,ads", "-x", "price", "--robust", "--stats", "se", FIRMS
    )


@pytest.mark.parametrize("fast", [False, True])
def test_a_stream_is_read_once_and_not_kept(fast, reading, monkeypatch):
    reading(fast=fast, chunk=20)
    expected = [fit(io.StringIO(GAPS), f"{y} ~ x", quiet=True).coefficients for y in "ab"]
    monkeypatch.delattr("regress.reader.source.Spool")
    models = fit(io.StringIO(GAPS), ["a ~ x", "b ~ x"], quiet=True)
    assert [model.coefficients for model in models.values()] == expected


@pytest.mark.parametrize("fast", [False, True])
@pytest.mark.parametrize("chunk", [9, 1000])
def test_of_the_models_errors_that_on_the_first_line_is_given(fast, chunk, regress, reading):
    reading(fast=fast, chunk=chunk)
    regress(GAPS + "8,1,2,oops\n9,2,oh,3\n", "-y", "a,b", "-x", "x").refuses("line 9", "'oops'")


@pytest.mark.parametrize("options", ["", "-g k", "-w z", "--absorb k", "-x k", "--where z>1", "-g k -p 6 -w z"])
def test_models_that_share_their_sums_keep_their_own_rows(options, regress, reading):
    rng = random.Random(options)
    responses = [[rng.choice(["NA", *[f"{rng.gauss(0, 9):.2f}"] * 9]) for _ in "abc"] for _ in range(300)]
    rows = [f"{rng.choice('pqr')},{rng.random():.3f},{rng.randrange(5)},{','.join(cells)}\n" for cells in responses]
    data = "".join(["k,x,z,a,b,c\n", *rows, "lone,1,1,2,3,4\n"])
    arguments = ["-x", "x", "--stats", "n,se,r2", *options.split()]
    reading()
    alone = [f"{y},{line}" for y in "abc" for line in regress(data, "-y", y, *arguments).out.splitlines()]
    reading(fast=True, chunk=1000, cores=2)
    assert alone and regress(data, "-y", "a,b,c", *arguments).out.splitlines() == alone


def test_a_code_in_one_response_is_refused(regress, reading):
    reading(fast=True)
    data = "x,a,b\n" + "".join(f"{i},{i % 7},{i % 5 or -999}\n" for i in range(1, 40))
    regress(data, "-y", "a,b").refuses("line 6", "(b)", "--na -999")


def test_a_term_that_a_formula_lacks_is_na(regress):
    short, long = table(regress(GAPS, "a ~ x", "a ~ z + x", "--names", "--stats", "se"))
    [alone] = table(regress(GAPS, "a ~ x", "--names", "--stats", "se"))
    assert short == {"formula": "a ~ x", "z": "NA", "se(z)": "NA", **alone}
    assert long == {"formula": "a ~ z + x", **table(regress(GAPS, "a ~ z + x", "--names", "--stats", "se"))[0]}


@pytest.mark.parametrize("report", [["--anova"], ["--at", "2"], ["--solve", "5"], ["-g", "k"]])
def test_every_line_starts_with_its_response(report, regress):
    data = "".join(f"{key},{line}\n" for key, line in zip("kppppqqq", GAPS.splitlines()))
    together = regress(data, "-y", "a,b", "-x", "x", *report).out.splitlines()
    assert together == [f"{y},{line}" for y in "ab" for line in regress(data, f"{y} ~ x", *report).out.splitlines()]
    assert together


def test_four_models_stand_side_by_side_in_80_columns(regress):
    formulas = ["sales ~ ads", "sales ~ ads + price", "sales ~ ads*region + staff", "log(sales) ~ ads | firm"]
    lines = regress(FIRMS.read_text(), "-s", *formulas).out.splitlines()
    assert max(map(len, lines)) <= 80
    [place] = [number for number, line in enumerate(lines) if line.startswith("ads ")]
    fits = [fit(FIRMS, formula, quiet=True) for formula in formulas]
    estimates = [float(cell) for cell in lines[place].split()[1:]]
    errors = [float(cell.strip("()")) for cell in lines[place + 1].split()]
    assert estimates == pytest.approx([each["ads"] for each in fits], rel=1e-3)
    assert errors == pytest.approx([each.se[0] for each in fits], rel=1e-3)
    assert [line.split()[2:] for line in lines if line.startswith("firm effects")] == [["no", "no", "no", "yes"]]
    assert not any("different rows" in line for line in lines)


def test_more_models_go_on_in_another_table(regress):
    lines = regress(FIRMS.read_text(), "-s", *(f"sales ~ I(ads^{power})" for power in range(1, 10))).out.splitlines()
    assert max(map(len, lines)) <= 80
    assert sum(len(line.split()) - 1 for line in lines if line.startswith("rows")) == 9


def test_a_comparison_says_when_the_rows_differ(regress):
    """These have as many rows as each other."""
    assert "different rows" in regress(GAPS, "-s", "x ~ a", "x ~ b").out
    assert "different responses" in regress(GAPS, "-s", "z ~ x", "log(z) ~ x").out


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["-y", "a,a"], ["'a'", "twice"]),
        (["-y", "a,b", "--residuals"], ["several models", "--residuals"]),
        (["-y", "a,b", "--plot", "p.png"], ["several models", "--plot"]),
        (["-y", "a,b", "-s", "--anova"], ["several models", "--anova"]),
    ],
)
def test_what_takes_one_model(arguments, words, regress):
    regress(GAPS, *arguments).refuses(*words, status=2)


def test_an_error_says_whose_it_is(regress):
    regress(GAPS, "a ~ x", "b ~ x + I(2*x)").refuses("b ~ x + I(2*x): ")


def test_python_gets_a_dict_of_fits(regress):
    frame, formulas = pd.read_csv(FIRMS, comment="#"), ["sales ~ ads", "sales ~ ads + price"]
    models = fit(frame, formulas)
    assert {label: each.to_dict() for label, each in models.items()} == {f: fit(frame, f).to_dict() for f in formulas}
    assert models.summary() == regress(FIRMS.read_text(), "-s", *formulas).out
    assert list(fit(frame, formulas[:1])) == formulas[:1]
    by_group = fit(frame, y=["sales", "ads"], x="price", group_by="region")
    assert by_group["ads"]["east"].coefficients == fit(frame, "ads ~ price", where="region == 'east'").coefficients


def test_rows_that_can_be_iterated_only_once_serve_every_model():
    rows = [(1, 2, 3), (2, 4.5, 1), (3, 5, 0), (4, 9, -2)]
    with warnings.catch_warnings(action="error"):
        models = fit(iter(rows), y=[2, 3])
    assert [each.coefficients for each in models.values()] == [fit(rows, y=y, x=1).coefficients for y in (2, 3)]


def test_python_refuses_a_report_on_rows():
    with pytest.raises(RegressError, match="several models"):
        fit(FIRMS, ["sales ~ ads", "sales ~ price"], residuals=True)
