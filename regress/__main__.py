"""The `regress` process."""

import atexit
import gc
import os
import signal
import sys

from regress.core.sharing import BYTES_FOR_WORKERS
from regress.core.switch import repays


def main() -> None:
    # Ctrl-C ends it as it ends cat: workers leave when their pipes close, and temporary files have no names.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Processes share the work here, and BLAS's own threads would only get in their way.
    for library in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[library] = "1"
    # A picture is drawn with no window, and a notebook's choice of one is not installed here.
    os.environ.pop("MPLBACKEND", None)
    # A file that we open must not take the place of a closed standard stream. Opened the wrong way, these still fail.
    for descriptor, mode in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            os.open(os.devnull, mode)
    # Reading makes no cycles, so looking for them as often as usual is a tenth of a short run wasted.
    gc.set_threshold(200_000, 100)
    _start_a_worker_for_large_input()

    from regress.cli.command import execute

    # Nothing is buffered, so once the libraries' own exit handlers have run, tearing Python down is wasted time.
    status = [1]
    atexit.register(lambda: os._exit(status[0]))
    status[0] = execute()


def _start_a_worker_for_large_input() -> None:
    """It loads NumPy while this process loads click. Arguments are not parsed yet, so any file's name counts."""
    paths = [each for each in ("/dev/stdin", *sys.argv[1:]) if os.path.isfile(each)]
    if sys.platform != "linux" or not repays(sum(map(os.path.getsize, paths)), BYTES_FOR_WORKERS):
        return
    from regress.cli import cores
    from regress.fast.workers import pool

    is_capped = any(
        each.startswith(("--jobs", "--merge", "--window")) or (each[:1] == "-" and "j" in each) for each in sys.argv[1:]
    )
    if not is_capped and cores.usable_cores() > 1:
        pool.start_early("regress.fast.blocks.reader")


if __name__ == "__main__":
    main()
