"""Pipes between processes."""

import contextlib

_PIPE_BYTES = 1 << 20  # the most that Linux allows by default


def widen_pipe(descriptor: int) -> None:
    """Let the pipe's writer run a block ahead of its reader, on a system that allows it. Only Linux does."""
    with contextlib.suppress(ImportError, AttributeError, OSError):
        import fcntl

        fcntl.fcntl(descriptor, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)
