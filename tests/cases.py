"""Random jobs: a small and awkward table, a model, a kind of errors and a report. A new option is drawn here."""

import random
from fractions import Fraction
from typing import NamedTuple

import coding

NAMES = ["g", "a", "b", "f", "e", "k", "w", "x", "z", "y"]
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
    {"at": None},
    {"at": None, "interval": "confidence"},
    {"solve": "3"},
    {"solve": "3", "interval": "prediction"},
    {"window": 4},
    {"window": "all", "stats": "n"},
    {"sums": True},
]
POINT = {"a": "p", "b": "u", "f": "f0", "e": "e0", "x": Fraction(3, 2), "z": Fraction(-2)}


class Case(NamedTuple):
    rows: list  # of dicts; None is a missing value
    tree: object
    effects: list
    options: dict  # as the library's keywords, less the formula

    @property
    def formula(self):
        return f"y ~ {coding.text_of(self.tree)}" + " | " * bool(self.effects) + " + ".join(self.effects)

    @property
    def variables(self):
        """The columns that a prediction needs."""
        terms = " ".join(variable for term in coding.terms_of(self.tree)[1] for variable in term)
        return [name for name in "abxz" if name in terms] + self.effects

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


def random_rows(rng):
    count, gaps = rng.choice([2, 3, 5, 8, 12, 18, 24, 30]), rng.choice([0, 0, 0.05])
    sizes = {name: rng.choice(choices) for name, choices in {"f": [1, 3, 9], "e": [2, 4], "k": [1, 2, 5, 5]}.items()}
    is_coarse, is_firm_level = rng.random() < 0.25, rng.random() < 0.3
    rows = []
    for _ in range(count):
        row = {name: f"{name}{rng.randrange(size)}" for name, size in sizes.items()}
        row |= {"g": rng.choice("GGGH"), "a": rng.choice("pppqqr"), "b": rng.choice("uv")}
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
    options |= rng.choice([{}, {}, {}, {"weights": "w"}, {"weights": "w"}, {"sigma": "2^w"}])
    options |= rng.choice([{}, {}, {}, {}, {"robust": True}, {"cluster": "k"}, {"cluster": "f"}])
    options |= rng.choice([{}, {}, {"group_by": "g"}])
    options |= rng.choice([{}, {}, {}, {}, {"where": "x > -5"}, {"where": "e != 'e1'"}])
    options |= rng.choice([{}, {}, {}, {"digits": 12}])
    case = Case(rows, tree, rng.choice([[], [], [], ["f"], ["f"], ["f", "e"]]), options)
    if "at" in options:
        values = (POINT[name] if name in "abfe" else float(POINT[name]) for name in case.variables)
        options["at"] = ",".join(f"{name}={value}" for name, value in zip(case.variables, values))
    return case
