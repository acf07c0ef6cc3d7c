"""Look for cliffs: `pairs.py FOLDER REGRESS [WORD...]` times each option and each pair, and prints the ten worst.

Words keep the pairs that have one of them. Each is timed once, and the worst again, against a plain fit.
"""

import itertools
import os
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

from inputs import dated_panel, write

FOLDER, REGRESS, WORDS = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
TARGET = 10
GIVE_UP = 15  # times a plain fit
BAD_USAGE = 2

# Options in one list rule each other out. {} is the input.
CHOICES = [
    ["-x a", "-x a,b,c,d,e,f,w", "-x 'log(w),b,c'", "-x 'a,factor(month(day))'", "-x a,b,region", "-x 'a,I(b>0)'"],
    ["-y y,f", "-y 'log(w)' --own-units --residuals"],
    ["-p 3"],
    ["-w w", "--sigma w"],
    ["--where 'a > -15'"],
    ["-g firm", "--absorb firm", "--absorb firm,year", "--absorb region:year"],
    ["--robust", "--cluster firm", "--cluster firm,year", "--hac 10"],
    ["--stats se,p,r2", "--stats aic,dw", "--stats vif,cov"],
    ["--digits 4"],
    [
        *("--summary", "--json", "--anova", "--test .", "--sums", "--window 50", "--window all"),
        *(
            "--residuals",
            "--residuals --interval prediction",
            "--influence",
            "--predict {}",
            "--predict {} --stats rmse",
        ),
        *("-x a --at 1 --interval confidence", "-x a --solve 1 --interval confidence", "-x a --solve {}"),
    ],
]


def seconds(options, path, most=None):
    """None for options that cannot be combined."""
    words = shlex.split(options.replace("{}", shlex.quote(str(path))))
    words += ["-x", "a,b,c"] * ("-x" not in words) + ["-y", "y"] * ("-y" not in words)
    started = time.perf_counter()
    try:
        done = subprocess.run([REGRESS, *words, path], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, timeout=most)
    except subprocess.TimeoutExpired:
        return most
    if done.returncode == BAD_USAGE:
        return None
    if done.returncode:
        sys.exit(f"failed: {options}: {done.stderr.decode()}")
    return time.perf_counter() - started


def jobs():
    alone = [option for options in CHOICES for option in options]
    pairs = [" ".join(pair) for lists in itertools.combinations(CHOICES, 2) for pair in itertools.product(*lists)]
    sensible = [job for job in alone + pairs if job.count("-x ") < 2]
    return [job for job in sensible if not WORDS or any(word in job for word in WORDS)]


def main():
    path = write(FOLDER / "pairs", dated_panel(20_000), rows=500_000)
    plain = statistics.median(seconds("", path) for _ in range(7))
    costs = {job: cost / plain for job in jobs() if (cost := seconds(job, path, GIVE_UP * plain))}
    for job, cost in costs.items():
        if TARGET * 0.8 < cost < GIVE_UP:
            costs[job] = min(cost, seconds(job, path, GIVE_UP * plain) / plain)
    over = sum(cost > TARGET for cost in costs.values())
    print(f"\nOf {len(costs)} options and pairs, {over} cost more than {TARGET} times a plain fit of {plain:.2f} s:")
    for job in sorted(costs, key=costs.get, reverse=True)[: int(os.environ.get("WORST", 10))]:
        print(f"{'over' if costs[job] >= GIVE_UP - 0.01 else '':4} {costs[job]:4.1f}x  {job}")


main()
