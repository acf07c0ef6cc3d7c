"""Whatever the table, the term or the sums, the command gives a result or one line of error. SEEDS runs more."""

import json
import os
import random

import pytest
from conftest import ROOT

SEEDS = range(int(os.environ.get("SEEDS", 40)))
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
]


def is_orderly(result):
    if result.status:
        result.refuses(status=result.status)
    return result.status in (0, 1, 2) and all(line.startswith("regress: ") for line in result.err.splitlines())


def mutated(rng, text, pieces):
    for _ in range(rng.randint(1, 6)):
        at = rng.randint(0, len(text))
        text = text[:at] + rng.choice([*pieces, ""]) + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


@pytest.mark.parametrize("seed", SEEDS)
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
            assert is_orderly(regress(data, *options)), (data, options)


@pytest.mark.parametrize("seed", SEEDS)
def test_terms(seed, regress):
    rng = random.Random(seed)
    for _ in range(20):
        term = mutated(rng, rng.choice(["", "log(x)*(y-2)^2", "x^2"]), TOKENS)
        option = rng.choice(["-x", "-x", "-w", "-g", "--at"])
        data = "x,y\n1,2\n-2,0\n3,1e300\n0.5,7\n"
        assert is_orderly(regress(data, "-y", "y", *["-x", "x"] * (option != "-x"), option, term)), term


@pytest.mark.parametrize("seed", SEEDS)
def test_sums(seed, regress):
    rng = random.Random(seed)
    lines = (ROOT / "testdata" / "v1.sums").read_text()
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
            assert is_orderly(regress(data, "--merge", *rng.choice([[], ["-s"], ["--sums"], ["--at", "1,2"]]))), data
