"""Time whole processes in turn, after checking that their answers agree: `run.py FOLDER REGRESS [WORD...]`.

Words choose the cases whose names hold one of them. RSCRIPT names an R that has fixest and data.table.
"""

import math
import os
import re
import shlex
import statistics
import subprocess
import sys
import time
from pathlib import Path

from cases import AGAINST_PEERS, FEATURES, INPUTS
from inputs import write

HERE = Path(__file__).parent
FOLDER, REGRESS, WORDS = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
RUNS, RSCRIPT = int(os.environ.get("RUNS", 5)), os.environ.get("RSCRIPT", "Rscript")
# These hold OpenBLAS to slower kernels. They go for both sides alike.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("OPENBLAS_")}
PROGRAMS = {
    "REGRESS": REGRESS,
    "PEER": f"{sys.executable} {HERE / 'peers.py'}",
    "CLASSIC": str(FOLDER / "classic"),
    "FIXEST": f"{RSCRIPT} {HERE / 'fixest.R'}",
    "PYTHON": sys.executable,
    "FOLDER": str(FOLDER),
}


def made(name):
    """Written by a child, since this process's own peak memory would count toward that of each program it starts."""
    if not (child := os.fork()):
        write(FOLDER / name, INPUTS[name][0], **INPUTS[name][1])
        os._exit(0)
    os.waitpid(child, 0)
    return shlex.quote(str(FOLDER / name))


def run(command):
    """Seconds, and the peak megabytes of the largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        command, shell=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=ENVIRONMENT
    )
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {command}")
    return time.perf_counter() - started, usage.ru_maxrss / (1024 if sys.platform == "linux" else 1024**2)


def answer(command):
    """The numbers on the last line."""
    line = subprocess.run(f"{command} | tail -n 1", shell=True, capture_output=True, text=True, env=ENVIRONMENT).stdout
    cells = line.replace(",", ".").split(";") if ";" in line else re.split(r"[,\s]", line.strip())
    return [float(cell) for cell in cells if re.fullmatch(r"-?[\d.]+(e.\d+)?\s*", cell)]


def check(case, commands):
    ours, *others = map(answer, commands.values())
    ours = ours[:3] + ours[len(ours) // 2 :][:3] if "fixest" in commands else ours
    for theirs in others:
        if len(ours) != len(theirs) or not all(
            math.isclose(a, b, rel_tol=1e-5, abs_tol=1e-9) for a, b in zip(ours, theirs)
        ):
            sys.exit(f"{case.name}: the answers differ: {ours} and {theirs}")


def race(case, is_feature):
    path = made(case.input)
    made("bare" if "FOLDER" in str(case.others) else case.input)
    commands = {
        name: re.sub("|".join(PROGRAMS), lambda match: PROGRAMS[match[0]], command).replace("{}", path)
        for name, command in {"regress": case.ours, **case.others}.items()
    }
    if not is_feature:
        check(case, commands)
    first = max(run(command)[0] for command in commands.values())
    rounds = [[*map(run, commands.values())] for _ in range(10 * RUNS if first < 0.15 else RUNS if first < 5 else 1)]
    results = {
        name: (statistics.median(t for t, _ in its), max(m for _, m in its))
        for name, its in zip(commands, zip(*rounds))
    }
    (ours, memory), *others = results.values()
    ratio = ours / min(others)[0] if is_feature else min(others, default=[0])[0] / ours
    verdict = f"{ratio:5.2f}x" if ratio else ""
    if case.target:
        verdict += (
            f" {'meets' if (ratio <= case.target if is_feature else ratio >= case.target) else 'MISSES'} {case.target}x"
        )
    if case.most_mb:
        verdict += f", {'in' if memory <= case.most_mb else 'OVER'} {case.most_mb} MB"
    times = "  ".join(f"{who} {seconds:.3f} s {memory:.0f} MB" for who, (seconds, memory) in results.items())
    print(f"{case.name:18}{verdict:33}{times}", flush=True)


def main():
    subprocess.run([os.environ.get("CXX", "c++"), "-O3", "-o", FOLDER / "classic", HERE / "classic.cpp"], check=True)
    lacks_fixest = subprocess.run(
        f"{RSCRIPT} -e 'library(fixest); library(data.table)'", shell=True, capture_output=True
    ).returncode
    print(f"Medians of {RUNS} runs on {os.cpu_count()} cores; one run where it takes over 5 s.")
    for title, cases in (
        ("The fastest peer's time over ours", AGAINST_PEERS),
        ("Our time over that without", FEATURES),
    ):
        print(f"\n{title}:")
        for case in (case for case in cases if not WORDS or any(word in case.name for word in WORDS)):
            if lacks_fixest and "fixest" in case.others:
                print(f"{case.name:18}skipped: set RSCRIPT to an R with fixest (conda-forge: r-fixest r-data.table)")
            else:
                race(case, cases is FEATURES)


main()
