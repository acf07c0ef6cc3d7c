"""One worker process. It reads a file's blocks itself and a stream's from shared memory, and answers on a pipe."""

import contextlib
import mmap
import multiprocessing
import os
import pickle
import signal
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection, wait
from multiprocessing.reduction import recv_handle, send_handle
from typing import TYPE_CHECKING, Any, NamedTuple

from regress.core.sharing import widen_pipe
from regress.fast.workers.desk import Desk, Work
from regress.reader.scan import R, Runner

if TYPE_CHECKING:
    import ctypes

    SharedMemory = mmap.mmap | ctypes.Array[ctypes.c_ubyte]

# Forking spares a worker the loading of its modules, but only Linux does it safely.
CAN_FORK = sys.platform == "linux"

# A worker's shared memory has slots for several blocks, so that it has more to do while the parent is busy.
SLOTS = 3
SLOT_BYTES = 1280 << 10

_OUT_OF_MEMORY = 12  # a worker's exit status
_FILE_FOLLOWS = "file"  # a request, after which comes a descriptor


class _Ends(NamedTuple):
    """One process's ends of the two pipes between the parent and a worker."""

    incoming: Connection
    outgoing: Connection

    def close(self) -> None:
        self.incoming.close()
        self.outgoing.close()


class _Failure(NamedTuple):
    """A worker's last answer, after an exception that it did not expect."""

    error: Exception
    traceback: str  # as text, which can be pickled

    @staticmethod
    def of(error: Exception) -> "_Failure":
        import traceback

        text = "".join(traceback.format_exception(error)).rstrip()
        try:
            return _Failure(pickle.loads(pickle.dumps(error)), text)
        except Exception:  # Not every exception survives pickling, and what that raises is up to its class.
            return _Failure(RuntimeError(repr(error)), text)


class Worker:
    """The parent's handle on a worker, which answers each request in turn. Raises OSError if none can be started."""

    def __init__(self, new_runner: Callable[[], Runner[R]]) -> None:
        context = multiprocessing.get_context("fork") if CAN_FORK else multiprocessing.get_context("spawn")
        # A RawArray lies in a file, which a forked worker has no need of and a limit on files' sizes could forbid.
        memory = mmap.mmap(-1, SLOTS * SLOT_BYTES) if CAN_FORK else context.RawArray("B", SLOTS * SLOT_BYTES)
        from_parent, to_worker = context.Pipe()  # This is a pair of sockets, which can carry a descriptor.
        from_worker, to_parent = context.Pipe(duplex=False)
        widen_pipe(from_worker.fileno())
        self._ends = _Ends(from_worker, to_worker)
        workers_ends = _Ends(from_parent, to_parent)

        self._process = context.Process(target=_work, args=(new_runner, memory, workers_ends, self._ends), daemon=True)
        self._process.start()
        workers_ends.close()
        self._memory = memoryview(memory).cast("B")
        self._blocks_given = 0

    def give_file(self, descriptor: int) -> None:
        """Share the open file that later work is in. Its path may by now lead to another, or it may have none."""
        self._request(_FILE_FOLLOWS)
        with contextlib.suppress(ConnectionError):  # The worker has gone, and `receive` will say why.
            send_handle(self._ends.outgoing, descriptor, self._process.pid)

    def give(self, work: Work) -> None:
        """Ask for some work to be done. Fewer than SLOTS requests must be waiting for their answers."""
        self._request(self._in_a_slot(work) if isinstance(work, memoryview) else work)

    def _in_a_slot(self, block: memoryview) -> slice:
        """Copy the block to the shared memory, and return where it is."""
        start = self._blocks_given % SLOTS * SLOT_BYTES
        place = slice(start, start + len(block))
        self._blocks_given += 1
        self._memory[place] = block
        return place

    def ask_to_finish(self) -> None:
        self._request(None)

    def _request(self, request: object) -> None:
        with contextlib.suppress(OSError):  # The worker has gone, and `receive` will say why.
            self._ends.outgoing.send_bytes(pickle.dumps(request))

    def receive(self) -> Any:
        """Wait for the answer to the oldest request. An exception in the worker is raised here."""
        try:
            answer = self._ends.incoming.recv()
        except (EOFError, OSError):
            raise ChildProcessError(f"a worker process {self._how_it_ended()}; -j 1 runs without workers") from None
        if isinstance(answer, _Failure):
            answer.error.add_note(f"It was raised in a worker process:\n{answer.traceback}")
            raise answer.error
        return answer

    def _how_it_ended(self) -> str:
        self._process.join()
        status = self._process.exitcode or 0
        if status < 0:
            return f"was killed by signal {-status}"
        return "ran out of memory" if status == _OUT_OF_MEMORY else "failed"

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self._ends.close()

    @staticmethod
    def with_answers(workers: "list[Worker]", timeout: float | None) -> "list[Worker]":
        """Those of the workers from which there is something to receive."""
        ready = wait([worker._ends.incoming for worker in workers], timeout)
        return [worker for worker in workers if worker._ends.incoming in ready]


def _work(new_runner: Callable[[], Runner[R]], memory: "SharedMemory", ends: _Ends, parents_ends: _Ends) -> None:
    """The life of a worker. It leaves when its pipes close, as they do however the parent ends."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parents_ends.close()
    _leave_standard_streams()
    try:
        _serve(Desk(new_runner()), memoryview(memory).cast("B"), ends)
    except MemoryError:
        os._exit(_OUT_OF_MEMORY)  # There may not be enough left to make a message.
    except Exception as error:
        _answer(ends, _Failure.of(error))


def _serve(desk: Desk[R], slots: memoryview, ends: _Ends) -> None:
    with contextlib.ExitStack() as current_file:
        while request := ends.incoming.recv():
            if request == _FILE_FOLLOWS:
                current_file.close()
                desk.descriptor = recv_handle(ends.incoming)
                current_file.callback(os.close, desk.descriptor)
            else:
                _answer(ends, desk.do(slots[request] if isinstance(request, slice) else request))
    _answer(ends, desk.finish())


def _answer(ends: _Ends, answer: object) -> None:
    # `Connection.send` would use an older protocol, which makes one more copy of every array.
    ends.outgoing.send_bytes(pickle.dumps(answer, pickle.HIGHEST_PROTOCOL))


def _leave_standard_streams() -> None:
    """Only the parent reads and prints, and a worker that held its pipes open would keep their other ends waiting."""
    null = os.open(os.devnull, os.O_RDWR)
    for descriptor in (0, 1, 2):
        os.dup2(null, descriptor)
    os.close(null)
