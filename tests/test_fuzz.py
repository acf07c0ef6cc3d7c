"""Whatever the table, the term or the sums, the command gives a result or one line of error. SEEDS runs more."""

import json
import random

from conftest import ROOT, seeds

PIECES = [
    *'0112345,,;;\t\t| ..--e"#\n\n\n\r$%()*x',
    "NA",
    "Total",
    "\ufeff",
    "\udcff",
    "é",
    "sep=",
    "1e400",
    "---",
    "│",
    "٣",
]
OPTIONS = [
    [],
    [],
    ["-H"],
    ["--no-header"],
    ["-s"],
    ["--json"],
    ["--residuals"],
    ["-g", "1"],
    ["--sums"],
    ["-d", "space"],
]
OPTIONS += [["--columns"], ["--window", "3"], ["--lines", "2:9"], ["--influence"], ["-x", "days(c2)"], ["c2 ~ ."]]
OPTIONS += [["--absorb", "1", "--robust", "-s"], ["--cluster", "1", "--json"], ["--where", "c2 > 0"], ["--solve", "2"]]
OPTIONS += [["--residuals", "-D", ";"], ["--predict", "in"], ["-w", "1", "--residuals", "--interval", "prediction"]]
TOKENS = [
    *"+-*/^^(()),{}. ",
    "x",
    "y",
    "c1",
    "c9",
    "2",
    "0",
    "30",
    ".5",
    "1e400",
    "pi",
    "log",
    "exp",
    "abs",
    "days",
    "if",
    "pmin(",
    "month(",
    "lag(",
    *[">", "==", " or ", "&", "!", ":"],
]


def is_orderly(result):
    """Whether a run gave a result or one line of error, and nothing else."""
    if result.status:
        result.refuses(status=result.status)
    return result.status in (0, 1, 2) and all(line.startswith("regress: ") for line in result.err.splitlines())


def mutated(rng, text, pieces):
    """Return the text with a few pieces put in, and a few characters taken out."""
    for _ in range(rng.randint(1, 6)):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice([*pieces, ""]) + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


@seeds(30)
def test_tables(seed, regress):
    rng = random.Random(seed)
    sample = (ROOT / "testdata" / rng.choice(["plants.csv", "ball.txt", "data.txt"])).read_text()[:300]
    for _ in range(10):
        for data in (
            rng.randbytes(40),
            "".join(rng.choices(PIECES, k=rng.randint(1, 40))),
            mutated(rng, sample, PIECES),
        ):
            options = rng.choice(OPTIONS)
            result = regress(data, *options)
            if "--window" in options:  # an error may follow output and notes
                result = result._replace(out="", err="".join(result.err.splitlines(keepends=True)[-1:]))
            assert is_orderly(result), (data, options)


@seeds(30)
def test_terms(seed, regress):
    rng = random.Random(seed)
    for _ in range(20):
        term = mutated(rng, rng.choice(["", "log(x)*(y-2)^2", "x^2", "pmax(x, 0) > 1", "x:y"]), TOKENS)
        option = rng.choice(["-x", "-x", "-w", "-g", "--absorb", "--cluster", "--at"])
        data = "x,y\n1,2\n-2,0\n3,1e300\n0.5,7\n"
        predictors = [] if option == "-x" else ["-x", "x"]
        assert is_orderly(regress(data, "-y", "y", *predictors, option, term)), term


@seeds(30)
def test_sums(seed, regress):
    """Damage stored sums in their text, or by putting a strange value in one field."""
    rng = random.Random(seed)
    lines = (ROOT / "testdata" / f"v{1 + seed % 2}.sums").read_text()
    strange = [None, True, -1, 0, 2, 10**30, 1.5, "", "0", "-7", "9" * 50, "\ud800", [], [[]], {}, ["c1", "c1"]]
    for _ in range(10):
        place = fields = json.loads(rng.choice(lines.splitlines()))
        while True:
            key = rng.choice(list(place) if isinstance(place, dict) else range(len(place)))
            if not (isinstance(place[key], dict | list) and place[key] and rng.random() < 0.8):
                break
            place = place[key]
        place[key] = rng.choice(strange)
        for data in (mutated(rng, lines, [*'019"-,[]{}']), json.dumps(fields), lines + json.dumps(fields)):
            assert is_orderly(
                regress(data, "--merge", *rng.choice([[], ["-s"], ["--sums"], ["--anova"], ["--at", "1,2"]]))
            ), data


@seeds(10)
def test_sums_of_derived_labels(seed, regress):
    rng = random.Random(seed)
    data = "k,t,x,y\n" + "".join(f"{'ab'[i % 2]},202{i % 3}-0{1 + i % 5}-01,{i % 7},{i * i % 9}\n" for i in range(40))
    line = regress(data, "y ~ I(x*y) + x:I(x > 2) | k:year(t)", "--sums").out
    end_of_model = line.index('"table"')
    for _ in range(20):
        damaged = mutated(rng, line[:end_of_model], ["c1", "4", "5", "true", "[]", ">", "log("]) + line[end_of_model:]
        assert is_orderly(regress(damaged, "--merge", "-s")), damaged


@seeds(30)
def test_formulas_and_tests(seed, regress):
    rng = random.Random(seed)
    data = "k,t,x,y\na,2024-01-01,1,2\nb,2024-01-03,-2,0\na,2024-01-04,3,1\nb,2024-01-09,0.5,7\nb,2024-02-01,4,4\n"
    signs = [*TOKENS, *":~|`'\"<>", "k", "t", "1", "I(", "factor(", "==", " and ", " not ", "'a'", "'2024-01-03'"]
    formulas = ["x", "x*k - 1", "I(x^2) + factor(k, 'b'):x", "x | k", ".", "x*I(k == 'a')", "x | k^month(t)"]
    for _ in range(15):
        formula = "y ~ " + mutated(rng, rng.choice(formulas), signs)
        assert is_orderly(regress(data, formula.replace("\0", ""), "--names")), formula
        test = mutated(
            rng, rng.choice(["x > 0", "k == 'a' or not 1 < x < 3", "t >= '2024-01-03' and log(y) < 9"]), signs
        )
        assert is_orderly(regress(data, "-x", "x", "--where", test)), test
        assert is_orderly(regress(data, "y ~ x", "-g", test)), test
        point = mutated(rng, "2024-01-01:2024-02-01T09:30:7", [*"0129:-.TZ+"])
        assert is_orderly(regress(data, "y ~ days(t) + factor(month(t))", "--at", point)), point
