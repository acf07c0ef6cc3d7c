"""Time whole processes in turn, after checking that their answers agree: `run.py FOLDER REGRESS [WORD...]`.

Words choose the cases whose names hold one of them.
"""

import math
import os
import re
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from inputs import MB, export, grouped, plain, write

HERE = Path(__file__).parent
FOLDER, REGRESS, WORDS = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
RUNS = int(os.environ.get("RUNS", 5))
LARGE = 200 * MB
# These hold OpenBLAS to slower kernels. They go for both sides alike.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}

# Name, rows, size, peers, and the target for the fastest peer's time over ours. A name with "pipe" goes through cat.
AGAINST_PEERS = [
    ("2 columns", plain(2, "%.4f"), {"size": LARGE}, "polars duckdb loadtxt c++", 2),
    ("5 columns", plain(5, "%.4f"), {"size": LARGE}, "polars loadtxt c++", 2),
    ("50 columns", plain(50, "%.4f"), {"size": LARGE}, "polars loadtxt c++", 2),
    ("aligned", plain(5, "%11.4f", " "), {"size": LARGE}, "c++", 3),
    ("17 digits", plain(5, "%.17g"), {"size": LARGE}, "polars c++", 1.5),
    ("exponents", plain(5, "%.6e"), {"size": LARGE}, "polars c++", 1.5),
    ("5 columns, pipe", plain(5, "%.4f"), {"size": LARGE}, "polars c++", 1.5),
    ("17 digits, pipe", plain(5, "%.17g"), {"size": LARGE}, "polars c++", 1.5),
    ("spreadsheet", export("sheet"), {"size": LARGE}, "polars", 1.5),
    ("write.csv", export("csv"), {"size": LARGE}, "polars", 1.5),
    ("write.csv2", export("csv2"), {"size": LARGE}, "polars", 1.5),
    ("1 MB", plain(5, "%.4f"), {"size": MB}, "loadtxt", 0.8),
    ("6 rows", plain(4, "%.4f"), {"rows": 6}, "loadtxt", 1.5),
    ("2000 x 200", plain(200, "%.4f"), {"rows": 2000}, "loadtxt", 0.25),
    ("2 GB", plain(5, "%.4f"), {"size": 10 * LARGE}, "", None),
]
# Name, groups in the input, options, and the target for its time over the plain fit's.
FEATURES = [
    ("--poly 3", 1000, "-x a,b,c -p 3", 3),
    ("weights", 1000, "-x a,b,c -w w", 3),
    ("1,000 groups", 1000, "-x a,b,c -g key", 3),
    ("100,000 groups", 100_000, "-x a,b,c -g key", None),
    ("--summary", 1000, "-x a,b,c -s", 3),
    ("function term", 1000, "-x 'log(a),b,c'", 4),
]


def made(name, kind, **size):
    """Written by a child, since this process's own peak memory would count toward that of each program it starts."""
    if not (child := os.fork()):
        write(FOLDER / name, kind, **size)
        os._exit(0)
    os.waitpid(child, 0)
    return shlex.quote(str(FOLDER / name))


def run(command, keep=True):
    """Seconds, the peak megabytes of the largest process, and the output."""
    with tempfile.TemporaryFile() if keep else open(os.devnull, "r+b") as output:
        started = time.perf_counter()
        process = subprocess.Popen(command, shell=True, stdout=output, env=ENVIRONMENT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        if status:
            sys.exit(f"failed: {command}")
        output.seek(0)
        return seconds, usage.ru_maxrss / (1024 if sys.platform == "linux" else 1024**2), output.read().decode()


def race(commands, runs=RUNS):
    """The median seconds and the peak memory of each."""
    rounds = [[run(command, keep=False) for command in commands.values()] for _ in range(runs)]
    return {
        name: (statistics.median(r[0] for r in its), max(r[1] for r in its))
        for name, its in zip(commands, zip(*rounds))
    }


def report(name, results, ratio, target, met):
    times = "  ".join(f"{who} {seconds:.3f} s {memory:.0f} MB" for who, (seconds, memory) in results.items())
    verdict = f"{ratio:5.2f}x" if ratio else " " * 6
    verdict += f" {'meets' if met else 'MISSES'} {target}x" if target else ""
    print(f"{name:17}{verdict:21}{times}", flush=True)


def coefficients(output):
    return [float(cell.replace(",", ".")) for cell in re.split(";" if ";" in output else r"[,\s]", output.strip())]


def against_peers(name, kind, size, peers, target):
    path = made(re.sub(r"\W", "-", name.removesuffix(", pipe")), kind, **size)
    feed, source = (f"cat {path} | ", "-") if "pipe" in name else ("", path)
    commands = {"regress": f"{feed}{REGRESS} -q {source}"}
    for peer in peers.split():
        extra = f" '{';' if ';' in kind[0] else ','}' a,b,c,y" if kind[0] else ""
        commands[peer] = f"{feed}{sys.executable} {HERE / 'peers.py'} {peer} {source}{extra}"
        if peer == "c++":
            commands[peer] = f"{feed}{FOLDER / 'classic'}" + ("" if feed else f" < {path}")
    ours, *theirs = (coefficients(run(command)[2]) for command in commands.values())
    for other in theirs:
        if not all(math.isclose(a, b, rel_tol=1e-6, abs_tol=1e-9) for a, b in zip(ours, other, strict=True)):
            sys.exit(f"{name}: the answers differ: {ours} and {other}")
    results = race(commands, RUNS if size.get("size", 0) > MB else 5 * RUNS)
    ratio = min((results[peer][0] for peer in peers.split()), default=0) / results["regress"][0]
    report(name, results, ratio, target, target and ratio >= target)


def feature(name, groups, options, target):
    command = (
        f"{REGRESS} -q {made(f'{groups}-groups', grouped(groups), size=LARGE, distinct=max(10 * MB, 500 * groups))}"
    )
    results = race({"regress": f"{command} {options}", "plain fit": f"{command} -x a,b,c"})
    ratio = results["regress"][0] / results["plain fit"][0]
    report(name, results, ratio, target, target and ratio <= target)


def start_up():
    commands = {
        "regress": f"{REGRESS} < {HERE / '../../testdata/data.txt'}",
        "click": f"{sys.executable} -c 'import click'",
    }
    results = race(commands, 20 * RUNS)
    ratio = results["regress"][0] / results["click"][0]
    report("start-up", results, ratio, 1.25, ratio <= 1.25)


def residuals():
    path = made("1000-groups", grouped(1000), size=LARGE)
    commands = {"regress": f"{REGRESS} -x a --residuals {path}"}
    if not shutil.which("mlr"):
        return print("--residuals      needs Miller (mlr) to compare with")
    commands["miller"] = f"mlr --icsv --ocsv stats2 --fit -a linreg-ols -f a,y {path}"
    ours, theirs = (
        run(f"{command} 2> /dev/null | head -2")[2].split()[1].split(",")[6] for command in commands.values()
    )
    if not math.isclose(float(ours), float(theirs), rel_tol=1e-6):
        sys.exit(f"--residuals: the fitted values differ: {ours} and {theirs}")
    results = race(commands, runs=1)
    ratio = results["miller"][0] / results["regress"][0]
    report("--residuals", results, ratio, 1, ratio >= 1)


def main():
    def chosen(name):
        return not WORDS or any(word in name for word in WORDS)

    subprocess.run([os.environ.get("CXX", "c++"), "-O3", "-o", FOLDER / "classic", HERE / "classic.cpp"], check=True)
    print(f"Medians of {RUNS} runs on {os.cpu_count()} cores.\n\nThe fastest peer's time over ours:")
    for case in AGAINST_PEERS:
        if chosen(case[0]):
            against_peers(*case)
    if chosen("--residuals"):
        residuals()
    print("\nOur time over that of importing click, or of the plain fit:")
    if chosen("start-up"):
        start_up()
    for case in FEATURES:
        if chosen(case[0]):
            feature(*case)


main()
