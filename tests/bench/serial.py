"""The share of a run that more cores cannot shorten: `serial.py FOLDER`, after run.py has made its inputs.

The command runs with a worker that does every block, as if there were cores to spare. All that the parent still does is
serial. Start-up is what a run costs whatever its size: loading, finding the layout, starting the worker and solving. It
is taken off by measuring a file that is only just long enough for a worker. All times are CPU times, so that waiting
for a busy core does not count.
"""

import os
import resource
import statistics
import subprocess
import sys
import tempfile
import time

SHORTEST = 17 << 20  # bytes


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
    with tempfile.NamedTemporaryFile("w") as small:  # A first run loads the modules, whose time varies most.
        small.write("".join(f"{i},{i % 7}\n" for i in range(50_000)))
        small.flush()
        sys.argv[1:] = ["-j1", small.name]
        main()
    started = time.process_time()
    execute(["-j2", path])
    worker = resource.getrusage(resource.RUSAGE_CHILDREN)
    parent = time.process_time() - started
    os.write(2, f"{parent} {worker.ru_utime + worker.ru_stime}".encode())


def seconds(path):
    """The median times of the parent and of the worker."""
    command = [sys.executable, __file__, "--one", path]
    runs = [map(float, subprocess.run(command, capture_output=True, check=True).stderr.split()) for _ in range(3)]
    return [statistics.median(times) for times in zip(*runs)]


def serial_share(path):
    with open(path, "rb") as file, tempfile.NamedTemporaryFile() as shortest:
        shortest.write(file.read(SHORTEST) + file.readline())
        shortest.flush()
        parent, worker = (whole - start for whole, start in zip(seconds(path), seconds(shortest.name)))
    return parent / (parent + worker)


if sys.argv[1] == "--one":
    with_a_worker_for_every_block(sys.argv[2])
else:
    print("\nThe serial share of a run, start-up apart, and the speed-up that it allows:")
    for name in sys.argv[2:] or ("5-columns", "2-GB"):
        share = serial_share(os.path.join(sys.argv[1], name))
        allowed = (f"{1 / (share + (1 - share) / cores):.1f}x on {cores} cores" for cores in (8, 16))
        print(f"{name:18}{share:.1%}", *allowed, sep="  ")
