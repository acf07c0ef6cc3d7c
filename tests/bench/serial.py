"""The share of a run that more cores cannot shorten: `serial.py FOLDER`, after run.py has made its inputs.

That is the time of a run on one core, less the time in its blocks, plus that of handing each block to a worker.
"""

import mmap
import os
import statistics
import subprocess
import sys
import time


def one_core(path):
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # as the command sets it, which here comes after NumPy is loaded
    from regress.__main__ import main
    from regress.core.limits import LINE_BYTES
    from regress.fast.workers.runner import NumpyRunner

    run, slot, inside, handing = NumpyRunner.run, mmap.mmap(-1, LINE_BYTES), [], []

    def timed(self, data):
        started = time.perf_counter()
        slot[: len(data)] = data
        handing.append(time.perf_counter() - started)
        result = run(self, data)
        inside.append(time.perf_counter() - started - handing[-1])
        return result

    NumpyRunner.run, sys.argv[1:] = timed, ["-j1", path]
    main()
    os.write(2, f"{sum(inside)} {sum(handing)}".encode())


def measure(path):
    started = time.perf_counter()
    report = subprocess.run([sys.executable, __file__, "--one", path], capture_output=True, check=True).stderr
    seconds, (inside, handing) = time.perf_counter() - started, map(float, report.split())
    return (seconds - inside) / (seconds - handing)


if sys.argv[1] == "--one":
    one_core(sys.argv[2])
else:
    print("\nThe serial share of a run, and the speed-up that it allows:")
    for name in ("5-columns", "2-GB"):
        share = statistics.median(measure(os.path.join(sys.argv[1], name)) for _ in range(3))
        allowed = (f"{1 / (share + (1 - share) / cores):.1f}x on {cores} cores" for cores in (8, 16))
        print(f"{name:18}{share:.0%}", *allowed, sep="  ")
