"""The `regress` process: what only the command, and never the library, may do to the process that it runs in."""

import atexit
import gc
import os
import signal

from regress.core import host


def main() -> None:
    host.is_the_command = True
    _set_signals()
    _set_environment()
    _hold_standard_descriptors()
    # Reading makes no cycles, so looking for them as often as usual would waste a tenth of a short run.
    gc.set_threshold(200_000, 100)

    from regress.cli.command import execute

    # Nothing is buffered, so once the libraries' exit handlers have run, tearing Python down is wasted time.
    # Handlers run last first, so this one is registered before any library is loaded, and reads the status then.
    status = 1
    atexit.register(lambda: os._exit(status))
    status = execute()


def _set_signals() -> None:
    # Ctrl-C ends the process as it ends cat: workers leave when their pipes close, and temporary files have no names.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A caller that ignores SIGCHLD passes that on, and multiprocessing could then never learn that a worker had ended.
    if hasattr(signal, "SIGCHLD"):
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)


def _set_environment() -> None:
    # Processes share the work here, and BLAS's own threads would only get in their way.
    for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"):
        os.environ[variable] = "1"
    # A picture is drawn with no window, and the backend that a notebook has chosen may not be installed here.
    os.environ.pop("MPLBACKEND", None)


def _hold_standard_descriptors() -> None:
    """Keep a file that we open from taking the place of a standard stream that the caller has closed.

    Each such place is filled by the null device, opened the wrong way round, so that using the stream still fails.
    """
    for descriptor, wrong_way in enumerate((os.O_WRONLY, os.O_RDONLY, os.O_RDONLY)):
        try:
            os.fstat(descriptor)
        except OSError:
            os.open(os.devnull, wrong_way)


if __name__ == "__main__":
    main()
