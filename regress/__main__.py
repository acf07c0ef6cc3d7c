"""The `regress` process."""

import atexit
import gc
import os
import signal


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

    from regress.cli.command import execute

    # Nothing is buffered, so once the libraries' own exit handlers have run, tearing Python down is wasted time.
    status = [1]
    atexit.register(lambda: os._exit(status[0]))
    status[0] = execute()


if __name__ == "__main__":
    main()
