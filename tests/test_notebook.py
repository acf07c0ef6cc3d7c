"""What a fit offers to a person in a notebook or an editor."""

import inspect
import typing

import numpy as np
import pandas as pd
import polars as pl
import pytest
from conftest import ROOT

from regress import RegressError, fit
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
