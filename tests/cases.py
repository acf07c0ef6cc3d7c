"""Random jobs: a small and awkward table, a model, a kind of errors and a report. A new option is drawn here."""

import math
import random
from datetime import date
from fractions import Fraction
from typing import NamedTuple

import coding

NAMES = ["g", "a", "b", "f", "e", "k", "d", "w", "x", "z", "y"]


class Variable(NamedTuple):
    columns: str  # those that it reads
    value: object  # a function of a row, which gives a number or a level
    spelling: str = ""  # if that is not its name


# `coding` knows a category by its name, so those that are derived from this table's columns borrow names from it.
VARIABLES = {
    "a": Variable("a", lambda row: row["a"]),
    "b": Variable("b", lambda row: row["b"]),
    "c": Variable("d", lambda row: date.fromisoformat(row["d"]).month, "factor(month(d))"),
    "I(u>0)": Variable("z", lambda row: "TRUE" if row["z"] > 0 else "FALSE", "I(z>0)"),
    "f": Variable("f", lambda row: row["f"]),
    "e": Variable("e", lambda row: row["e"]),
    "x": Variable("x", lambda row: row["x"]),
    "z": Variable("z", lambda row: row["z"]),
    "I(x*x)": Variable("x", lambda row: row["x"] ** 2),
    "I(x*z)": Variable("xz", lambda row: row["x"] * row["z"]),
    "I(x*(z>0))": Variable("xz", lambda row: row["x"] if row["z"] > 0 else 0),
    "pmax(x,1)": Variable("x", lambda row: max(row["x"], 1)),
    "days(d)": Variable("d", lambda row: (date.fromisoformat(row["d"]) - date(1970, 1, 1)).days),
}
KEYS = {
    None: Variable("", lambda row: ""),
    "g": Variable("g", lambda row: row["g"]),
    "year(d)": Variable("d", lambda row: row["d"][:4]),
}
WEIGHTS = {
    None: Variable("", lambda row: Fraction(1)),
    "w": Variable("w", lambda row: row["w"]),
    "1/(x^2+1)": Variable("x", lambda row: Fraction(1 / float(row["x"] ** 2 + 1))),
    "2^w": Variable("w", lambda row: Fraction(1 / float(Fraction(2.0 ** float(row["w"])) ** 2))),  # as error bars
}


class Response(NamedTuple):
    of: object  # its value at a value of y
    undone: object  # y at a value of it, or None


RESPONSES = {
    "y": Response(lambda y: y, lambda u: u),
    "log(y+10)": Response(lambda y: Fraction(math.log(y + 10)), lambda u: math.exp(u) - 10 if u < 709.78 else None),
    "sqrt(y+10)": Response(lambda y: Fraction(math.sqrt(y + 10)), lambda u: u * u - 10 if u >= 0 else None),
    "I(1/(y+10))": Response(lambda y: Fraction(1 / float(y + 10)), lambda u: 1 / u - 10 if u else None),
}
TREES = [
    *["x"] * 4,
    *[("+", "x", "z")] * 2,
    ("+", "x", "I(x*x)"),
    ("+", "x", 0),
    "a",
    ("+", "x", "a"),
    ("*", "x", "b"),
    ("*", "a", "b"),
    (":", "x", "a"),
    ("+", 0, ("+", "a", "x")),
    ("+", "z", (":", "b", "I(x*z)")),
    ("+", "x", "c"),
    ("+", "days(d)", "c"),
    ("*", "x", "I(u>0)"),
    ("+", "x", "I(x*(z>0))"),
    ("+", "x", "pmax(x,1)"),
]
REPORTS = [
    {},
    {"stats": "n,df,r2,se"},
    {"stats": "n,df,r2,se"},
    {"stats": "r,adj_r2,sigma,rss,aic,f,f_p,t,p,vif,cov", "names": True},
    {"json": True},
    {"summary": True, "anova": True},
    {"summary": True},
    {"anova": True},
    {"residuals": True},
    {"residuals": True, "interval": "prediction"},
    {"influence": True},
    {"predict": "in"},
    {"predict": "in", "interval": "confidence"},
    {"predict": "in", "residuals": True},
    {"predict": "in", "stats": "n,rss,rmse,r2"},
    {"predict": "in", "stats": "n,rss,rmse,r2"},
    {"at": None},
    {"at": None, "interval": "confidence"},
    {"at": None, "interval": "prediction"},
    {"solve": "y=3"},
    {"solve": "y=3", "interval": "prediction"},
    {"solve": "in"},
    {"solve": "in", "interval": "confidence"},
    {"solve": "in", "interval": "prediction"},
    {"window": 4},
    {"window": "all", "stats": "n"},
    {"sums": True},
    {"stats": "dw"},
    {"stats": "dw"},
    *[{"test": "."}] * 3,
    *[{"test": None}] * 3,
    {"test": ".", "json": True},
]
ERRORS = [
    *[{}] * 7,
    {"robust": True},
    {"cluster": "k"},
    {"cluster": "f"},
    {"cluster": "k,e"},
    {"cluster": "f,k"},
    {"hac": 1},
    {"hac": 6},
]
X, INTERCEPT, A_IS_Q = (("x", None),), (), (("a", "q"),)
# For each hypothesis, its equations: a multiple of each of some columns of the design, and what those add up to.
HYPOTHESES = {
    "x = 1/3": [({X: 1}, Fraction(1, 3))],
    "2*(x - 1) = intercept": [({X: 2, INTERCEPT: -1}, 2)],
    "x = 1 - intercept/4 = -x": [({X: 1, INTERCEPT: Fraction(1, 4)}, 1), ({X: 1, INTERCEPT: Fraction(-1, 4)}, -1)],
    "x + {x*b=v}": [({X: 1, (("x", None), ("b", "v")): 1}, 0)],
    "{a=q} = {a=r}": [({A_IS_Q: 1, (("a", "r"),): -1}, 0)],
    "{a=q} = 2*x, x = 0.5": [({A_IS_Q: 1, X: -2}, 0), ({X: 1}, Fraction(1, 2))],
}
POINT = {"a": "p", "b": "u", "f": "f0", "e": "e0", "d": "2024-10-20", "x": Fraction(3, 2), "z": Fraction(-2)}


class Case(NamedTuple):
    rows: list  # of dicts; None is a missing value
    tree: object
    effects: list
    options: dict  # as the library's keywords, less the formula
    response: str = "y"

    @property
    def formula(self):
        effects = f" | {' + '.join(self.effects)}" if self.effects else ""
        return f"{self.response} ~ {coding.text_of(spelled(self.tree))}{effects}"

    @property
    def predictors(self):
        """The variables in its terms."""
        return {variable for term in coding.terms_of(self.tree)[1] for variable in term}

    @property
    def variables(self):
        """The columns that a prediction needs."""
        columns = "".join(VARIABLES[variable].columns for variable in self.predictors)
        return [name for name in "abdxz" if name in columns] + self.effects

    @property
    def clusters(self):
        return self.options["cluster"].split(",") if "cluster" in self.options else []

    @property
    def key(self):
        return KEYS[self.options.get("group_by")]

    @property
    def weight(self):
        return WEIGHTS[self.options.get("weights") or self.options.get("sigma")]

    def text(self, rows=None):
        def cell(value):
            return "NA" if value is None else value if isinstance(value, str) else f"{float(value):g}"

        lines = [NAMES, *([cell(row[name]) for name in NAMES] for row in (self.rows if rows is None else rows))]
        return "".join(",".join(line) + "\n" for line in lines)

    def arguments(self, options=None):
        words = []
        for name, value in (self.options if options is None else options).items():
            words += [f"--{name.replace('_', '-')}", *[value] * (value is not True)]
        return words


def spelled(tree):
    if isinstance(tree, tuple):
        return (tree[0], *map(spelled, tree[1:]))
    has_other_spelling = tree in VARIABLES and VARIABLES[tree].spelling
    return VARIABLES[tree].spelling if has_other_spelling else tree


def random_rows(rng):
    count, gaps = rng.choice([2, 3, 5, 8, 12, 18, 24, 30]), rng.choice([0, 0, 0.05])
    sizes = {name: rng.choice(choices) for name, choices in {"f": [1, 3, 9], "e": [2, 4], "k": [1, 2, 5, 5]}.items()}
    is_coarse, is_firm_level = rng.random() < 0.25, rng.random() < 0.3
    rows = []
    for _ in range(count):
        row = {name: f"{name}{rng.randrange(size)}" for name, size in sizes.items()}
        row |= {"g": rng.choice("GGGH"), "a": rng.choice("pppqqr"), "b": rng.choice("uv")}
        row["d"] = f"{rng.choice([2023, 2024, 2024])}-{rng.randint(9, 11):02}-{rng.randint(1, 28):02}"
        row["w"] = Fraction(rng.choice(["0", "1", "1", "2", "0.5", "3"]))
        for name in "xzy":
            row[name] = Fraction(rng.randint(0, 2)) if is_coarse else Fraction(rng.randint(-899, 899), 100)
        if is_firm_level:
            row["z"], row["k"] = Fraction(int(row["f"][1:]) ** 2), f"k{int(row['f'][1:]) % sizes['k']}"
        rows.append({name: None if rows and rng.random() < gaps else row[name] for name in NAMES})
    return rows


def random_case(seed):
    rng = random.Random(seed)
    rows, tree = random_rows(rng), rng.choice(TREES)
    options = dict(rng.choice(REPORTS))
    options |= rng.choice([{}, {}, {}, {"weights": "w"}, {"weights": "w"}, {"sigma": "2^w"}, {"weights": "1/(x^2+1)"}])
    options |= rng.choice(ERRORS)
    options |= rng.choice([{}, {}, {}, {"group_by": "g"}, {"group_by": "year(d)"}])
    options |= rng.choice([{}, {}, {}, {}, {"where": "x > -5"}, {"where": "e != 'e1'"}])
    options |= rng.choice([{}, {}, {}, {"digits": 12}])
    effects = rng.choice([[], [], [], ["f"], ["f"], ["f", "e"]])
    if "solve" in options and rng.random() < 0.9:  # With effects, it is only ever refused.
        effects = []
    if "hac" in options and rng.random() < 0.9:  # Likewise.
        effects = []
    response = "y"
    if options.keys() & {"at", "solve", "predict", "residuals", "influence"}:
        response = rng.choice(["y", "y", "y", *RESPONSES])
        options |= rng.choice([{}, {"own_units": True}])
    case = Case(rows, tree, effects, options, response)
    if options.get("test", ".") is None:
        options["test"] = rng.choice([text for text in HYPOTHESES if may_suit(text, case)] or [*HYPOTHESES])
    if "at" in options:
        options["at"] = point_at(case.variables)
    if "solve" in options:
        others = [name for name in case.variables if name != "x"]
        may_be_in_the_table = options["solve"] == "in" and "x" in case.variables and set(others) <= {"a", "b"}
        if others and not (may_be_in_the_table and rng.random() < 0.7):
            options["at"] = point_at(others)
    return case


def may_suit(hypothesis, case):
    """Whether the model has every term that the hypothesis speaks of."""
    has_intercept, terms = coding.terms_of(case.tree)
    known = [set(term) for term in terms]
    if has_intercept and not case.effects:
        known.append(set())
    return all(set(dict(column)) in known for multiples, _ in HYPOTHESES[hypothesis] for column in multiples)


def point_at(names):
    return ",".join(f"{name}={float(POINT[name]) if name in 'xz' else POINT[name]}" for name in names)
