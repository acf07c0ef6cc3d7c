"""Random formulas give the columns of the reference coding, and the oracle's coefficients for them."""

import itertools
import json
import random
from fractions import Fraction

import coding
import oracle
import pytest
from conftest import seeds


def random_rows(rng):
    """Return a row for each combination of the levels, those of the derived categories included."""
    rows = []
    for *levels, u_sign, v_choices in itertools.product(*coding.LEVELS.values(), [-1, 1], [[0, 1], [2]]):
        row = dict(zip(coding.LEVELS, levels), u=u_sign * rng.randint(1, 5), v=rng.choice(v_choices))
        rows.append(row | {name: rng.randint(-40, 40) for name in "xzy"})
    return rows


def random_tree(rng):
    """Return a formula that the oracle can solve within a second; it takes twenty for seventy columns."""
    while True:
        tree = coding.random_tree(rng)
        try:
            if len(coding.columns_of(tree)) <= 40:
                return tree
        except coding.EmptyProduct:
            return tree


def as_table(rows):
    return "".join(",".join(map(str, cells)) + "\n" for cells in [rows[0], *(row.values() for row in rows)])


def name_of(column):
    """Return what the product calls one of the reference's columns, such as `x*z*a=q`."""
    names = []
    for variable, level in column:
        wrapper = "factor(" if level else "I("
        name = variable.removeprefix(wrapper)[:-1] if variable.startswith(wrapper) else variable
        names.append(f"{name}={level}" if level else name)
    return "*".join(names) or "intercept"


@seeds(150)
def test_random_formulas_are_coded_as_r_codes_them(seed, regress, reading):
    """The names and values of the coefficients match, or else the formula is refused for the right reason."""
    rng = random.Random(seed)
    tree, rows = random_tree(rng), random_rows(rng)
    data = as_table(rows)
    formula = f"y ~ {coding.text_of(tree)}"
    reading(fast=seed % 2)
    result = regress(data, formula, "--json")
    try:
        columns = coding.columns_of(tree)
    except coding.EmptyProduct:
        return result.refuses("each side", status=2)
    if not columns:
        return result.refuses("nothing to fit", status=2)
    matrix = [[coding.value_of(column, row) for column in columns] for row in rows]
    coefficients = oracle.fit_dropping(matrix, [Fraction(row["y"]) for row in rows])
    if any(value is None and not any(level for _, level in column) for column, value in zip(columns, coefficients)):
        return result.refuses("not determined")
    expected = [(name_of(column), value and float(value)) for column, value in zip(columns, coefficients)]
    expected.sort(key=lambda pair: pair[0] == "intercept")
    assert [(term["name"], term["estimate"]) for term in json.loads(result.out)["terms"]] == expected, formula
    assert regress(regress(data, formula, "--sums").out, "--merge", "--json").out == result.out, formula


@pytest.mark.parametrize(
    ("formula", "terms"),
    [("y ~ x + a:I(x*x)", "x,a*x*x"), ("y ~ I(x*z) + a:x", "I(x*z),a*x"), ("y ~ x:z + x:z:a", "x*z,x*z*a")],
)
def test_listed_terms_are_coded_as_a_formulas_are(formula, terms, regress):
    data = as_table(random_rows(random.Random(1)))
    assert regress(data, formula).out == regress(data, "-x", terms).out != ""
