"""One worker process. Blocks reach it through shared memory, and results return through a pipe."""

import contextlib
import importlib
import mmap
import os
import pickle
import select
import signal
import sys
from collections.abc import Callable
from typing import Any, Literal

from regress.core.sharing import Runner, widen_pipe

# Forking spares a worker the loading of its modules, but only Linux does it safely.
CAN_FORK = sys.platform == "linux"
SLOTS = 3  # so that a worker has more to do while the parent is busy with a block of its own
SLOT_BYTES = 1280 << 10
_NO_MEMORY = 12  # as an exit status


class _Pipe:
    """As multiprocessing's Connection, which takes a thirtieth of a large run to load."""

    def __init__(self, reading: int, writing: int) -> None:
        self._reading, self._writing = open(reading, "rb", 0), open(writing, "wb")  # noqa: SIM115

    def fileno(self) -> int:
        return self._reading.fileno()

    def send(self, message: object) -> None:
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        self._writing.writelines([len(data).to_bytes(8), data])
        self._writing.flush()

    def recv(self) -> Any:
        return pickle.loads(self._read(int.from_bytes(self._read(8))))

    def _read(self, size: int) -> bytearray:
        rest = memoryview(data := bytearray(size))
        while rest:
            if not (count := self._reading.readinto(rest)):
                raise EOFError
            rest = rest[count:]
        return data

    def close(self) -> None:
        self._reading.close()
        self._writing.raw.close()


class Worker:
    """Given the name of a module in place of `new_runner`, it loads that and waits to be sent one."""

    def __init__(self, new_runner: Callable[[], Runner] | str) -> None:
        self._given, self._status = 0, 0
        self.pipe: Any
        theirs: Any
        if CAN_FORK:
            shared: Any = mmap.mmap(-1, SLOTS * SLOT_BYTES)
            down, up = os.pipe(), os.pipe()
            widen_pipe(up[0])
            self.pipe, theirs = _Pipe(up[0], down[1]), _Pipe(down[0], up[1])
            if not (pid := os.fork()):
                try:
                    _work(new_runner, shared, theirs, self.pipe)
                finally:
                    os._exit(1)
            self._pid: int | None = pid
        else:
            import multiprocessing

            context = multiprocessing.get_context("spawn")
            shared, (self.pipe, theirs) = context.RawArray("B", SLOTS * SLOT_BYTES), context.Pipe()
            self._spawned = context.Process(target=_work, args=(new_runner, shared, theirs, self.pipe), daemon=True)
            self._spawned.start()
        theirs.close()
        self._memory = memoryview(shared).cast("B")

    def give(self, data: memoryview) -> None:
        start = self._given % SLOTS * SLOT_BYTES
        self._given += 1
        self._memory[start : start + len(data)] = data
        self.send((start, start + len(data)))

    def send(self, message: object) -> None:
        try:
            self.pipe.send(message)
        except OSError:
            raise self._death() from None

    def receive(self) -> Any:
        try:
            return self.pipe.recv()
        except (EOFError, OSError):
            raise self._death() from None

    def stop(self) -> None:
        if not CAN_FORK:
            self._spawned.kill()
        elif self._pid:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGKILL)
        self._wait()
        self.pipe.close()

    def _wait(self) -> int:
        if not CAN_FORK:
            self._spawned.join()
            return self._spawned.exitcode or 0
        pid, self._pid = self._pid, None
        with contextlib.suppress(ChildProcessError):  # our caller may have had children reaped unasked
            self._status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) if pid else self._status
        return self._status

    def _death(self) -> ChildProcessError:
        code = self._wait()
        how = f"was killed by signal {-code}" if code < 0 else "ran out of memory" if code == _NO_MEMORY else "failed"
        return ChildProcessError(f"a worker process {how}; -j 1 runs without workers")


def ready(workers: list[Worker], timeout: Literal[0] | None) -> list[Worker]:
    """Those that have something to say."""
    pipes = [worker.pipe for worker in workers]
    if CAN_FORK:
        poll = select.poll()
        for pipe in pipes:
            poll.register(pipe, select.POLLIN)
        descriptors = dict(poll.poll(timeout))
        found = [pipe for pipe in pipes if pipe.fileno() in descriptors]
    else:
        from multiprocessing.connection import wait

        found = wait(pipes, timeout)
    return [worker for worker in workers if worker.pipe in found]


def _work(new_runner: Callable[[], Runner] | str, shared: Any, pipe: Any, parents_end: Any) -> None:
    """Runs until the parent's end of the pipe closes, as it does however the parent ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parents_end.close()
    for descriptor in (0, 1, 2):  # the parent says in one line that a worker failed, and -j 1 shows why
        os.dup2(null := os.open(os.devnull, os.O_RDWR), descriptor)
        os.close(null)
    try:
        if isinstance(new_runner, str):
            importlib.import_module(new_runner)
        memory, runner = memoryview(shared).cast("B"), (pipe.recv() if isinstance(new_runner, str) else new_runner)()
        runner.prepare()
        while span := pipe.recv():
            pipe.send(runner.run(memory[span[0] : span[1]]))
        pipe.send(runner.finish())
    except MemoryError:
        os._exit(_NO_MEMORY)
