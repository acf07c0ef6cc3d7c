"""Any model, with any options and any report, gives the oracle's result or a clear error, from every source."""

import csv
import io
import json
import math
import os
import warnings
from fractions import Fraction
from pathlib import Path

import coding
import oracle
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import reference
from cases import HYPOTHESES, NAMES, POINT, RESPONSES, may_suit, random_case
from conftest import seeds

from regress import Fit, RegressError, fit


def is_bad_usage(case):
    """The pairs that the manual rules out."""
    given = set(case.options)
    is_weighted, is_sandwich = bool(given & {"weights", "sigma"}), bool(given & {"robust", "cluster", "hac"})
    has_categories = bool(case.predictors & set(coding.CATEGORIES))
    is_polynomial_in_x = "x" in case.variables and "pmax(x,1)" not in case.predictors
    has_points = given & {"at", "solve"} and case.options.get("solve") != "in"
    lacks_weight = is_weighted and has_points and not set(case.weight.columns) <= set(case.variables)
    return any(
        [
            case.effects and not coding.terms_of(case.tree)[0],
            is_sandwich and given & {"sigma", "anova", "influence", "window", "sums"},
            is_sandwich and case.effects and "interval" in given,
            "window" in given and (has_categories or case.effects),
            "solve" in given and (case.effects or not is_polynomial_in_x),
            lacks_weight and case.options.get("interval") == "prediction",
            {"sums", "digits"} <= given,
            "hac" in given and case.effects,
            case.options.get("test") in HYPOTHESES and not may_suit(case.options["test"], case),
        ]
    )


def may_be_refused(case, result):
    """One cluster in all gives no errors."""
    has_one_cluster = any(len({row[name] for row in reference.used_rows(case)}) == 1 for name in case.clusters)
    return has_one_cluster and "group_by" not in case.options and "one cluster" in result.err


def shown(case, values):
    return [oracle.show(value, case.options.get("digits")) for value in values]


def assert_near(cells, values):
    """For what is promised to 10 digits."""
    expected = [math.nan if value is None else float(value) for value in values]
    found = [float(cell.replace("NA", "nan")) for cell in cells]
    assert found == pytest.approx(expected, rel=1e-10, abs=1e-12, nan_ok=True)


def is_taken_back(case):
    return "own_units" in case.options and case.response != "y"


def in_wanted_units(case, fitted):
    return RESPONSES[case.response].undone(fitted) if is_taken_back(case) and fitted is not None else fitted


def observed(case, row):
    return row["y"] if is_taken_back(case) else reference.response_of(case, row)


def assert_values(case, cells, values):
    """They are exact, unless they have come back through a function."""
    if is_taken_back(case):
        assert_near(cells, values)
    else:
        assert cells == shown(case, values)


def lines_by_group(case, result):
    lines = [line.split(",") for line in result.out.splitlines()[case.options.get("names", 0) :]]
    return {line[0]: line[1:] for line in lines} if "group_by" in case.options else {"": lines[0]}


def check_coefficients(case, fits, result):
    for key, cells in lines_by_group(case, result).items():
        if not (expected := fits.get(key)):
            assert set(cells) == {"NA"}
            continue
        count = len(expected.printed)
        assert cells[:count] == shown(case, expected.in_order(expected.values))
        if case.options.get("stats") == "n,df,r2,se":
            assert cells[count:-count] == [str(len(expected.rows)), str(expected.df), *shown(case, [expected.r2])]
            assert_near(cells[-count:], expected.errors())
        if case.options.get("stats") == "dw":
            assert_near(cells[count:], [expected.durbin_watson()])
    assert set(fits) <= set(lines_by_group(case, result))


def check_json(case, fits, result):
    for report in map(json.loads, result.out.splitlines()):
        estimates = [term["estimate"] for term in report["terms"]]
        expected = fits.get(str(report["group"][case.options["group_by"]]) if "group" in report else "")
        values = expected.in_order(expected.values) if expected else [None] * len(estimates)
        assert estimates == [None if cell == "NA" else float(cell) for cell in shown(case, values)]


def added_cells(case, result):
    """Each row of the table, with the cells that the report adds to it. Every row must be there, as it came."""
    lines = [line.split(",") for line in result.out.splitlines()]
    assert [",".join(line[: len(NAMES)]) for line in lines] == case.text().splitlines()
    return [(row, dict(zip(lines[0][len(NAMES) :], line[len(NAMES) :]))) for row, line in zip(case.rows, lines[1:])]


def check_rows(case, fits, result):
    for row, cells in added_cells(case, result):
        expected = fits.get(reference.key_of(case, row))
        if "predict" in case.options:
            is_known = reference.has_values(row, [*case.variables, *["y"] * ("residuals" in case.options)])
        else:
            is_known = reference.is_complete(case, row)
        fitted = expected.fitted(row) if expected and is_known else None
        wanted = in_wanted_units(case, fitted)
        assert_values(case, [cells["fitted"]], [wanted])
        if fitted is None:
            assert set(cells.values()) == {"NA"}
        elif "residual" in cells:
            assert_values(case, [cells["residual"]], [None if wanted is None else observed(case, row) - wanted])
        assert_within_bounds(cells, "fitted")
        if fitted is not None and "leverage" in cells:
            assert_near([cells["leverage"]], [expected.leverage(row)])


def check_windows(case, result):
    size, used = case.options["window"], reference.used_rows(case)
    for count, (row, cells) in enumerate(added_cells(case, result), 1):
        so_far = [each for each in case.rows[:count] if any(each is other for other in used)]
        own = [each for each in so_far if reference.key_of(case, each) == reference.key_of(case, row)]
        own = own if size == "all" else own[-size:] * (len(own) >= size)
        expected = reference.fit_or_none(case, own) if own and own[-1] is row else None
        values = shown(case, expected.in_order(expected.values)) if expected else ["NA"] * len(cells)
        assert list(cells.values())[: len(values)] == values


def assert_within_bounds(cells, name):
    values = [float(cells[column]) for column in ("lower", name, "upper") if cells.get(column, "NA") != "NA"]
    assert values == sorted(values)


def check_points(case, fits, result):
    for key, cells in lines_by_group(case, result).items():
        expected = fits.get(key)
        fitted = expected.fitted(POINT) if expected else None
        assert_values(case, [cells[len(case.variables)]], [in_wanted_units(case, fitted)])


def check_roots(case, fits, result):
    lines = [line.split(",") for line in result.out.splitlines()]
    if "group_by" not in case.options:
        lines = [["", *line] for line in lines]
    y = RESPONSES[case.response].of(Fraction(3))
    for key in {*fits, *(line[0] for line in lines)}:
        roots = fits[key].roots(POINT, y) if fits.get(key) else []
        assert [line[1:3] for line in lines if line[0] == key] == [["3", x] for x in shown(case, roots or [None])]


def check_unknowns(case, fits, result):
    needed = {"y"} if "at" in case.options else {"y", *case.variables}
    if case.options.get("interval") == "prediction":
        needed |= set(case.weight.columns)
    for row, cells in added_cells(case, result):
        expected = fits.get(reference.key_of(case, row))
        root = None
        if expected and reference.has_values(row, needed - {"x"}):
            root = expected.central_root(POINT if "at" in case.options else row, reference.response_of(case, row))
        assert [cells["x"]] == shown(case, [root])
        assert_within_bounds(cells, "x")


def check_scores(case, fits, result):
    pairs = {key: [] for key in fits}
    for row in case.rows:
        key = reference.key_of(case, row)
        if fits.get(key) and reference.has_values(row, [*case.variables, "y"]):
            fitted = fits[key].fitted(row)
            if fitted is not None:
                pairs[key].append((observed(case, row), in_wanted_units(case, fitted)))
    if any(fitted is None for group in pairs.values() for _, fitted in group):
        return result.refuses("no value of y")
    assert result.status == 0, result
    lines = lines_by_group(case, result)
    assert set(fits) <= set(lines)
    for key, cells in lines.items():
        assert_values(case, cells, reference.scores(pairs.get(key)))


def names_an_absent_level(case):
    """Or one that is a baseline, and so has no coefficient."""
    levels = reference.levels_of(case)
    named = {column for multiples, _ in HYPOTHESES.get(case.options.get("test"), []) for column in multiples}
    return not named <= set(coding.columns_of(case.tree, levels))


def lines_of_tests(case, result):
    """For each group, each test's estimate, std_error, df and f."""
    by_group = {}
    if "json" in case.options:
        for report in map(json.loads, result.out.splitlines()):
            lines = [[str(value).replace("None", "NA") for value in test.values()] for test in report["tests"]]
            by_group["".join(map(str, report.get("group", {}).values()))] = [line[1:5] for line in lines]
        return by_group
    for line in csv.reader(result.out.splitlines()):
        by_group.setdefault(line[0] if "group_by" in case.options else "", []).append(line[-5:-1])
    return by_group


def check_tests(case, fits, result):
    equations, terms = HYPOTHESES.get(case.options["test"]), coding.terms_of(case.tree)[1]
    outermost = [term for term in terms if not any(set(term) < set(other) for other in terms)]
    if equations and "group_by" not in case.options and not fits[""].test_equations(equations):
        return result.refuses("not determined by the rows")
    assert result.status == 0, result
    by_group = lines_of_tests(case, result)
    assert set(fits) <= set(by_group)
    for key, lines in by_group.items():
        assert len(lines) == (1 if equations else len(outermost))
        for term, cells in zip(outermost, lines):
            if not (expected := fits.get(key)):
                assert set(cells) == {"NA"}
            else:
                check_test(case, cells, expected.test_equations(equations) if equations else expected.test_term(term))


def check_test(case, cells, wald):
    estimate, error, df, f = cells
    if wald is None:
        assert set(cells) == {"NA"}
        return
    assert df == str(len(wald.gaps))
    if len(wald.gaps) != 1:
        assert estimate == error == "NA"
    elif case.options["test"] != ".":
        assert [estimate] == shown(case, wald.gaps)
        assert_near([error], [reference.root_of_variance(wald.covariance[0][0]) if wald.covariance else None])
    if wald.f is None:
        has_no_spread = wald.covariance and not any(map(any, wald.covariance))
        assert f == "NA" or (has_no_spread and f == "inf"), wald
    elif "json" in case.options or case.options.keys() & {"robust", "cluster", "hac"}:
        assert_near([f], [wald.f])
    else:
        assert [f] == shown(case, [wald.f])


@seeds(900)
def test_any_combination_gives_the_oracles_result_or_a_clear_error(seed, regress, reading):
    case = random_case(seed)
    reading(fast=seed % 2, chunk=[1 << 19, 150][seed % 3 == 0])
    result = regress(case.text(), case.formula, *case.arguments())
    given, fits = set(case.options), reference.fits_of(case)
    if is_bad_usage(case):
        return result.refuses(status=2)
    if "window" in given:
        return check_windows(case, result)
    if "sums" in given:
        assert result.status == 0, result
        result = regress(result.out, "--merge")
    if may_be_refused(case, result):
        return result.refuses()
    if "test" in given and result.status == 2:
        assert names_an_absent_level(case), result
        return result.refuses("--test", status=2)
    if not any(fits.values()):
        return result.refuses()
    if "test" in given:
        return check_tests(case, fits, result)
    if {"predict", "stats"} <= given:
        return check_scores(case, fits, result)
    assert result.status == 0, result
    if given & {"residuals", "influence", "predict"}:
        check_rows(case, fits, result)
    elif case.options.get("solve") == "in":
        check_unknowns(case, fits, result)
    elif "solve" in given:
        check_roots(case, fits, result)
    elif "at" in given:
        check_points(case, fits, result)
    elif "json" in given:
        check_json(case, fits, result)
    elif "summary" in given:
        assert result.out.count("std. error") == sum(map(bool, fits.values()))
    elif "anova" in given:
        lines = [line.split(",") for line in result.out.splitlines()]
        residuals = [line[-4] for line in lines if "residuals" in line and line[-4] != "NA"]
        assert residuals == shown(case, [each.rss for each in fits.values() if each])
    else:
        check_coefficients(case, fits, result)


def frames_of(case):
    columns = {name: [row[name] for row in case.rows] for name in NAMES}
    for name in "wxzy":
        columns[name] = [None if value is None else float(value) for value in columns[name]]
    categories = pd.DataFrame(columns).astype(dict.fromkeys("abf", "category"))
    return [columns, pd.DataFrame(columns), categories, pl.DataFrame(columns), pa.table(columns)]


def from_python(data, case):
    """What the library gives, in a form that can be compared, and its notes less their places."""
    options = {name: data if value == "in" else value for name, value in case.options.items()}
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            found = fit(data, case.formula, **options)
        except RegressError as error:
            return type(error)
    if isinstance(found, str):
        return [{name: line[name] for name in ("group", "n", "sums")} for line in map(json.loads, found.splitlines())]
    parts = found if isinstance(found, dict) else {"": found}
    values = {name: part.to_dict() if isinstance(part, Fit) else part for name, part in parts.items()}
    return values, [str(each.message).split(" (")[0] for each in caught]


def through_a_pipe(regress, case):
    readable, writable = os.pipe()
    with open(writable, "w") as pipe:
        pipe.write(case.text())
    with open(readable):
        return regress(None, case.formula, *case.arguments(), f"/dev/fd/{readable}")


@seeds(200)
def test_every_source_and_route_gives_the_same(seed, regress, reading):
    case = random_case(seed + 1_000_000)
    reading(fast=False)
    printed, returned = regress(case.text(), case.formula, *case.arguments()), from_python(Path("in"), case)
    assert (printed.status == 0) == (not isinstance(returned, type))
    if "json" in case.options and not printed.status:
        assert list(returned[0].values()) == [*map(json.loads, printed.out.splitlines())]
    for fast in (False, True):
        reading(fast, chunk=200 if fast else 1 << 19, cores=1 + (seed % 10 == 0))
        assert regress(case.text(), case.formula, *case.arguments()) == printed
        assert through_a_pipe(regress, case)[:2] == printed[:2]
        sources = frames_of(case) + [io.StringIO(case.text())] * ("in" not in case.options.values())
        for source in sources:
            assert from_python(source, case) == returned, type(source)
