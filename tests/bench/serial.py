"""The share of a run that more cores cannot shorten: `serial.py FOLDER`, after run.py has made its inputs.

The command runs with a worker that does every block, as if there were cores to spare. What the parent still does, from
opening the table to its last line of output, is serial. The start-up that is left out is the loading of modules, which
is done beforehand. All times are CPU times, so that waiting for a busy core does not count.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time


def with_a_worker_for_every_block(path):
    from regress.__main__ import main
    from regress.cli.command import execute
    from regress.fast.workers.pool import WorkerPool

    offer = WorkerPool.offer

    def patiently(pool, work):
        while not (future := offer(pool, work)):
            pool._receive(timeout=None)
        return future

    WorkerPool.offer = patiently
    with tempfile.NamedTemporaryFile("w") as small:  # A first run loads all that the second needs.
        small.write("".join(f"{i},{i % 7}\n" for i in range(50_000)))
        small.flush()
        sys.argv[1:] = ["-j1", small.name]
        main()
    started = time.process_time()
    execute(["-j2", path])
    worker = resource.getrusage(resource.RUSAGE_CHILDREN)
    parent = time.process_time() - started
    os.write(2, str(parent / (parent + worker.ru_utime + worker.ru_stime)).encode())


def serial_share(path):
    command = [sys.executable, __file__, "--one", path]
    return statistics.median(float(subprocess.run(command, capture_output=True, check=True).stderr) for _ in range(3))


if sys.argv[1] == "--one":
    with_a_worker_for_every_block(sys.argv[2])
else:
    print("\nThe serial share of a run, start-up apart, and the speed-up that it allows:")
    for name in sys.argv[2:] or ("5-columns", "2-GB"):
        share = serial_share(os.path.join(sys.argv[1], name))
        allowed = (f"{1 / (share + (1 - share) / cores):.1f}x on {cores} cores" for cores in (8, 16))
        print(f"{name:18}{share:.1%}", *allowed, sep="  ")
