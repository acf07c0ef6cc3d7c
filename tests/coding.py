"""R's formulas and model.matrix in plain Python. It shares no code with the product.

A formula is a tree: a variable's name, 0, 1, ("-", operand), or (operator, left, right) with one of + - : *.
`python tests/coding.py` holds this reference to R itself, on the formulas that the tests draw and many more.
"""

import itertools
import random
import subprocess
from fractions import Fraction

LEVELS = {"a": "pqr", "b": "uv", "c": "lmn"}
# Categories that are worked out from a row: their levels, and how. R has the same functions.
DERIVED = {
    "I(u>0)": (["FALSE", "TRUE"], lambda row: str(row["u"] > 0).upper()),
    "factor(pmax(v,1))": (["1", "2"], lambda row: str(max(row["v"], 1))),
}
CATEGORIES = {name: list(levels) for name, levels in LEVELS.items()}
CATEGORIES |= {name: levels for name, (levels, _) in DERIVED.items()}
NUMBERS = {
    "x": lambda row: row["x"],
    "z": lambda row: row["z"],
    "I(x*z)": lambda row: row["x"] * row["z"],
    "I(x*x)": lambda row: row["x"] ** 2,
    "I(z^2)": lambda row: row["z"] ** 2,
    "I(x*(z>0))": lambda row: row["x"] if row["z"] > 0 else 0,
    "pmin(x,z)": lambda row: min(row["x"], row["z"]),
    "abs(x)": lambda row: abs(row["x"]),
}
PRECEDENCE = {"+": 1, "-": 1, "*": 2, ":": 3}


def random_tree(rng, depth=3, may_be_empty=True):
    if may_be_empty and rng.random() < 0.12:
        return rng.choice([0, 1, ("-", 1), ("-", 0), ("-", "z")])
    if not depth or rng.random() < 0.15:
        return rng.choice([*LEVELS, *CATEGORIES, *NUMBERS])
    operator = rng.choice("++++-::*")
    return (operator, *(random_tree(rng, depth - 1, operator in "+-") for _ in range(2)))


def text_of(tree, least=0):
    if not isinstance(tree, tuple):
        return str(tree)
    if len(tree) == 2:
        return f"-{tree[1]}"
    operator, left, right = tree
    text = f"{text_of(left, PRECEDENCE[operator])} {operator} {text_of(right, PRECEDENCE[operator] + 1)}"
    return f"({text})" if PRECEDENCE[operator] < least else text


class EmptyProduct(Exception):
    """A side of * or : has no term. R gives that a meaning which nobody intends, and the product refuses it."""


def terms_of(tree):
    """Whether there is an intercept, and each term as a list of its variables."""
    variables = []
    intercept = [True]  # The last 0 or 1 in the formula decides.

    def expand(node, is_added):
        """Return the terms of a subtree, and note each variable and each 0 or 1 as it is met."""
        if node in (0, 1):
            intercept.append((node == 1) == is_added)
            return []
        if isinstance(node, str):
            variables.append(node)
            return [frozenset([node])]
        if len(node) == 2:
            expand(node[1], not is_added)
            return []
        operator = node[0]
        left, right = expand(node[1], is_added), expand(node[2], is_added != (operator == "-"))
        if operator == "-":
            return [term for term in left if term not in right]
        if operator != "+" and not (left and right):
            raise EmptyProduct
        products = [a | b for a in left for b in right]
        return list(dict.fromkeys({"+": left + right, ":": products, "*": left + right + products}[operator]))

    terms = sorted(expand(tree, True), key=len)
    return intercept[-1], [sorted(term, key=variables.index) for term in terms]


def columns_of(tree, levels=CATEGORIES):
    """Each column as (variable, level) pairs, with None for a number's level. The intercept, (), is first."""
    intercept, terms = terms_of(tree)
    columns = [()] if intercept else []
    needs_constant = not intercept
    for count, term in enumerate(terms):
        choices = []
        for variable in term:
            if variable not in CATEGORIES:
                choices.append([(variable, None)])
                continue
            rest = set(term) - {variable}
            loses_baseline = not needs_constant and (not rest or any(rest <= set(t) for t in terms[:count]))
            coded = levels[variable][1:] if loses_baseline else levels[variable]
            choices.append([(variable, level) for level in coded])
            needs_constant = False
        columns += [chosen[::-1] for chosen in itertools.product(*choices[::-1])]
    return columns


def value_of(column, row):
    value = Fraction(1)
    for variable, level in column:
        if level is None:
            value *= NUMBERS[variable](row)
        elif level_of(variable, row) != level:
            return Fraction(0)
    return value


def level_of(category, row):
    if category in LEVELS:
        return row[category]
    _, derive = DERIVED[category]
    return derive(row)


def check_against_r(count=3000):
    """Print how many random formulas have other columns here than in R's model.matrix."""
    rows = "; ".join(f"d${name} <- rep_len(strsplit('{levels}', '')[[1]], 6)" for name, levels in LEVELS.items())
    script, expected = [f"d <- data.frame(y=1:6, x=1:6, z=1:6, u=-2:3, v=0:2); {rows}"], []
    for seed in range(count):
        tree = random_tree(random.Random(seed))
        try:
            columns = columns_of(tree)
        except EmptyProduct:
            continue
        names = [":".join(variable + (level or "") for variable, level in column) for column in columns]
        expected.append((text_of(tree), ",".join(name or "(Intercept)" for name in names)))
        script.append(f"writeLines(paste(colnames(model.matrix(y ~ {text_of(tree)}, d)), collapse=','))")
    found = subprocess.run(["Rscript", "-"], input="\n".join(script), text=True, capture_output=True, check=True)
    lines = found.stdout.replace(" ", "").splitlines()
    differences = [(*ours, theirs) for ours, theirs in zip(expected, lines, strict=True) if ours[1] != theirs]
    print(*differences[:5], f"{len(differences)} of {len(expected)} formulas differ from R", sep="\n")


if __name__ == "__main__":
    check_against_r()
