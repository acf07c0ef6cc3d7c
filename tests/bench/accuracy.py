"""Correct digits on NIST's least-squares and analysis of variance sets, as Markdown tables: `accuracy.py FOLDER`."""

import math
import re
import shutil
import subprocess
import sys
from fractions import Fraction
from pathlib import Path

import numpy as np

LM = "d <- read.table('stdin'); cat(sprintf('%.17g', coef(lm(d[[1]] ~ 0 + as.matrix(d[-1])))))"
ANOVA = "d <- read.table('stdin'); cat(sprintf('%.17g', anova(lm(V2 ~ factor(V1), d))$F[1]))"


def output(command, data):
    return subprocess.run(command, input=data, capture_output=True, text=True, check=True).stdout.split()


def digits(found, certified):
    """Of the worst coefficient, once it is rounded to the 15 digits that NIST certifies. R's NA has none."""
    rounded = [Fraction(f"{float(value):.14e}") if value != "NA" else 0 for value in found]
    error = max(abs(value / true - 1) for value, true in zip(rounded, certified, strict=True))
    return f"{min(15, max(0, -math.log10(error))):.1f}" if error else "15"


def measure(path):
    lines = path.read_text().splitlines()
    parameters = re.findall(r"^ +B(\d+) +(\S+)", "\n".join(lines[:60]), re.MULTILINE)
    certified, data = [Fraction(value) for _, value in parameters], "\n".join(lines[60:])
    y, *xs = np.loadtxt(lines[60:]).T
    has_intercept, degree = parameters[0][0] == "0", int(parameters[-1][0]) if len(xs) == 1 else 1
    design = np.column_stack([np.ones(len(y))] * has_intercept + [x**n for x in xs for n in range(1, degree + 1)])
    options = ["-y", "1", "-p", str(degree), "--digits", "15", *["--no-intercept"] * (not has_intercept)]
    ours = output([sys.executable, "-m", "regress", *options], data)
    ours = ours[::-1] if len(xs) == 1 else [ours[-1], *ours[:-1]]  # NIST has the intercept and the low powers first
    found = [ours, np.linalg.lstsq(design, y)[0]]
    if shutil.which("Rscript"):
        rows = "".join(" ".join(map(repr, row)) + "\n" for row in np.column_stack([y, design]).tolist())
        found.append(output(["Rscript", "-e", LM], rows))
    return [digits(each, certified) for each in found]


def measure_anova(path):
    lines = path.read_text().splitlines()
    certified, data = re.search(r"^Between .* (\S+) *$", "\n".join(lines[:60]), re.MULTILINE)[1], "\n".join(lines[60:])
    found = [output([sys.executable, "-m", "regress", "-x", "factor(c1)", "--anova", "--digits", "15"], data)[4:5]]
    found += [output(["Rscript", "-e", ANOVA], data)] if shutil.which("Rscript") else []
    return [digits(each, [Fraction(certified)]) for each in found]


def table(paths, names, measure):
    print("| |", " | ".join(path.stem for path in paths), "|")
    print("|---" * (len(paths) + 1) + "|")
    for name, row in zip(names, zip(*map(measure, paths))):
        print(f"| {name} |", " | ".join(row), "|")


table(sorted(Path(sys.argv[1]).glob("*.dat")), ["regress", "NumPy `lstsq`", "R `lm`"], measure)
print()
table(sorted(Path(sys.argv[1]).glob("anova/*.dat")), ["regress", "R `anova`"], measure_anova)
