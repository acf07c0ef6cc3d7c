"""What a fit offers to a person in a notebook or an editor."""

import gc
import inspect
import json
import typing
import weakref
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT

from regress import RegressError, RegressWarning, fit
from regress.api.keywords import ColumnKeywords
from regress.options import OPTIONS

FIRMS = pd.read_csv(ROOT / "testdata" / "firms.csv", comment="#")


def test_each_option_is_a_keyword():
    parameters = inspect.signature(fit).parameters
    keywords = {name for name, each in parameters.items() if each.kind is each.KEYWORD_ONLY}
    assert keywords == {*OPTIONS, "intercept"} == {*typing.get_type_hints(ColumnKeywords), "sums", "columns"}
    with pytest.raises(TypeError, match="robsut"):
        fit(FIRMS, "sales ~ ads", robsut=True)


def test_a_coefficient_is_found_by_its_name():
    model = fit(FIRMS, "sales ~ ads + region")
    assert [model[name] for name in model.names] == model.coefficients
    assert "ads" in model and "price" not in model
    with pytest.raises(KeyError, match="region=west"):
        model["region"]


@pytest.mark.parametrize(
    ("predictors", "response"),
    [
        (FIRMS[["ads", "price"]], FIRMS["sales"]),
        (FIRMS[["ads", "price"]], FIRMS[["sales"]]),
        (FIRMS[["ads", "price"]], list(FIRMS["sales"])),
        (pl.from_pandas(FIRMS[["ads", "price"]]), pl.Series(FIRMS["sales"])),
        (FIRMS[["ads", "price"]].to_numpy(), FIRMS["sales"].to_numpy()),
        (FIRMS[["ads", "price"]].to_numpy().tolist(), tuple(FIRMS["sales"])),
        ({"ads": FIRMS["ads"], "price": FIRMS["price"]}, FIRMS["sales"]),
    ],
)
def test_the_response_may_come_apart_from_the_predictors(predictors, response):
    assert fit(predictors, response).coefficients == fit(FIRMS, "sales ~ ads + price").coefficients


def test_predictors_apart_take_the_other_keywords():
    table, sales = FIRMS[["ads", "region", "firm"]], FIRMS["sales"]
    assert fit(FIRMS["ads"], sales).coefficients == fit(FIRMS, "sales ~ ads").coefficients
    assert fit(table[["ads", "region"]], sales).to_dict() == fit(FIRMS, "sales ~ ads + region").to_dict()
    assert fit(table[["ads"]], sales, intercept=False).to_dict() == fit(FIRMS, "sales ~ 0 + ads").to_dict()
    assert fit(table[["ads", "firm"]], sales, absorb="firm").to_dict() == fit(FIRMS, "sales ~ ads | firm").to_dict()
    matrix = np.array([[1.0, 2], [2, 1], [3, 5], [4, 4]])
    model = fit(matrix, matrix @ [2, 3] + 1)
    assert (model.coefficients, model.predict([[1, 1]])) == ([2, 3, 1], [6])


@pytest.mark.parametrize("response", [FIRMS["sales"][:-1], FIRMS["sales"][::-1], {1, 2}, "sales"])
def test_a_response_that_does_not_pair_with_the_rows_is_refused(response):
    with pytest.raises(RegressError):
        fit(FIRMS[["ads"]], response)


def command(regress, *arguments):
    """The lines that the command prints for the firms, as lists of cells."""
    return [line.split(",") for line in regress(FIRMS.to_csv(index=False), *arguments).out.splitlines()]


def test_tests_are_the_commands(regress):
    formula = "sales ~ ads + price + region"
    model = fit(FIRMS, formula, cluster="firm")
    asked = ["--test", "ads = 1", "--test", "ads = 1, price = 0", "--test", "."]
    printed = json.loads(regress(FIRMS.to_csv(index=False), formula, "--cluster", "firm", "--json", *asked).out)
    each_term = model.test(".")
    tests = [model.test("ads = 1"), model.test("ads = 1, price = 0"), *each_term.values()]
    assert [test._asdict() for test in tests] == printed["tests"]
    assert each_term["region"] == model.test("region")
    with pytest.raises(RegressError, match="linear"):
        model.test("ads*price = 1")
    with pytest.raises(RegressError, match="commas"):
        model.test(["ads", "price"])


def test_residuals_are_the_commands(regress):
    gaps = FIRMS.assign(ads=FIRMS["ads"].where(FIRMS.index != 3))
    model = fit(gaps, "log(sales) ~ ads | firm", quiet=True)
    for own_units in (False, True):
        expected = fit(gaps, "log(sales) ~ ads | firm", residuals=True, own_units=own_units, quiet=True)
        assert model.residuals(gaps, own_units=own_units) == expected["residual"]
        assert model.predict(gaps, own_units=own_units) == expected["fitted"]
    assert model.residuals(gaps)[3] is None
    assert model.residuals(gaps[:0]) == model.predict(gaps[:0]) == []
    with pytest.raises(RegressError, match="response"):
        model.residuals(gaps[["ads", "firm"]])


def test_residuals_of_a_response_that_came_apart():
    matrix, response = FIRMS[["ads", "price"]].to_numpy(), FIRMS["sales"].to_numpy()
    assert fit(matrix, response).residuals(matrix, response) == fit(FIRMS, "sales ~ ads + price").residuals(FIRMS)


def test_roots_are_the_commands(regress):
    model = fit(FIRMS, "sales ~ ads + price")
    [printed] = command(regress, "sales ~ ads + price", "--solve", 30, "--at", "price=2", "--interval", "confidence")
    assert model.solve(30, at={"price": 2}, interval="confidence") == [tuple(map(float, printed[1:]))]
    with pytest.warns(RegressWarning, match="missing"):
        assert model.solve({"sales": [30, None], "price": [2, 2]}) == [float(printed[1]), None]
    parabola = fit([(0, 1), (1, 0), (3, 4), (4, 9)], poly=2)
    assert (parabola.solve(4), parabola.solve(-1)) == ([-1, 3], [])
    assert fit([(0, 1), (1, 3)]).solve([5, 7]) == fit({"x": [0, 1], "y": [1, 3]}).solve(np.array([5, 7])) == [2, 3]
    growth = fit({"x": [0, 1, 2], "y": [1, 2, 4]}, "log2(y) ~ x")
    assert growth.solve("y=8") == growth.solve(8, own_units=True) == growth.solve("log2(y)=3") == [3]
    with pytest.raises(RegressError, match="y=8"):
        growth.solve(8)
    assert growth.solve([8, 16], own_units=True) == [3, 4]
    with pytest.raises(RegressError, match="own_units"):
        growth.solve([8, 16])


def points_of(figure):
    return sorted(tuple(point.round(9)) for dots in figure.axes[0].collections for point in dots.get_offsets())


def test_a_plot_is_a_figure_of_the_rows_given():
    figure = fit(FIRMS, "sales ~ ads").plot(FIRMS.assign(later=1), ylabel="Sales ($m)")
    assert points_of(figure) == sorted(zip(FIRMS["ads"], FIRMS["sales"]))
    assert "Sales" in figure.axes[0].get_ylabel()
    assert points_of(fit(FIRMS["ads"], FIRMS["sales"]).plot(FIRMS["ads"], FIRMS["sales"])) == points_of(figure)
    with pytest.raises(RegressError, match="in their order"):
        fit(FIRMS, "sales ~ ads").plot(FIRMS[["sales", "ads"]])


def test_a_groups_plot_has_only_its_rows():
    groups, east = fit(FIRMS, "sales ~ ads", group_by="region"), FIRMS[FIRMS["region"] == "east"]
    assert points_of(groups["east"].plot(FIRMS)) == sorted(zip(east["ads"], east["sales"]))
    assert len(points_of(groups.plot(FIRMS))) == len(FIRMS)


@pytest.mark.parametrize("keywords", [{}, {"cluster": "firm"}, {"weights": "staff", "group_by": "region"}])
def test_a_fit_keeps_no_rows(keywords):
    columns = {name: FIRMS[name].to_numpy().copy() for name in FIRMS}
    references = [weakref.ref(column) for column in columns.values()]
    model = fit(columns, "sales ~ ads", **keywords)
    del columns
    gc.collect()
    assert model and not any(reference() is not None for reference in references)


class Page(HTMLParser):
    def __init__(self, value):
        super().__init__()
        self.tags, self.texts = set(), []
        self.feed(value._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)

    def handle_data(self, text):
        self.texts.append(text)


def test_tables_for_a_notebook_keep_text_as_text():
    name, key = "<script>alert(1)</script>", "<img src=x> & $1$"
    frame = FIRMS.rename(columns={"ads": name}).replace({"region": {"east": key}})
    model = fit(frame, y="sales", x=[f"{{{name}}}", "region"], anova=True)
    shown = [model, fit(frame, y=["sales", "staff"], x=f"{{{name}}}"), fit(frame, y="sales", x=5, group_by="region")]
    for page in map(Page, shown):
        assert {"table", "td"} <= page.tags <= {"div", "p", "br", "table", "thead", "tbody", "tr", "th", "td"}
        assert name in page.texts
    assert key in Page(shown[2]).texts
    assert f"{model[name]:.6g}" in Page(model).texts


def test_a_table_of_many_groups_is_cut_short():
    frame = {"k": [number // 2 for number in range(200)], "x": [0, 1] * 100, "y": range(200)}
    assert "and 40 more groups" in Page(fit(frame, "y ~ x", group_by="k")).texts
