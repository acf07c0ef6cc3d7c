"""Limits, faults and signals, through the real executable."""

import multiprocessing
import os
import pty
import random
import resource
import signal
import subprocess
import sys
import time
import traceback
from pathlib import Path
from unittest import mock

import pytest
from conftest import REGRESS, ROOT, process
from test_readers_agree import check as check_readers_agree

from regress.cli.cores import usable_cores
from regress.core import limits
from regress.fast.workers import pool
from regress.sums.accumulate import Accumulator

DATA = "x,y\n0,1\n1,2\n2,6\n"
MANY = "".join(f"{i},{i * i % 97}\n" for i in range(100_000)).encode()
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}

with_workers = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs /proc and a second core"
)


def shell(command):
    done = subprocess.run(
        ["bash", "-c", command.replace("regress", REGRESS)], capture_output=True, text=True, timeout=60
    )
    return done.returncode, done.stdout, done.stderr


def test_a_small_input_loads_no_package_but_click():
    command = [sys.executable, "-X", "importtime", "-m", "regress", ROOT / "testdata" / "data.txt"]
    ours, base = (
        subprocess.run(each, capture_output=True, text=True) for each in (command, [*command[:3], "-c", "import click"])
    )
    new, old = ({line.split("|")[-1].strip().split(".")[0] for line in run.stderr.splitlines()} for run in (ours, base))
    assert ours.stdout == "1000 100 10 7\n" and new - old - sys.stdlib_module_names == {"regress"}


def test_help_opens_with_examples_and_ends_with_terms():
    lines = process("", "-h").out.splitlines()
    assert lines[2].startswith("  regress") and len(lines) <= 55 and max(map(len, lines)) <= 80
    assert all(word in "".join(lines[-8:]) for word in ("factor(", "days(", "I(", "| firm", "log2"))


@pytest.mark.parametrize(
    "options",
    [
        *["--nonsense", "--digits 0", "--stats x", "-d ab", "-j 0", "--level 95 -s", "--level 0.9", "--plot a.gif"],
        *["--at 1 --stats n", "-s --names", "--sums --digits 3", "--merge -x 1", "--merge --residuals", "--merge -H"],
        *["-H --no-header", "-w 1 --sigma 1", "--interval confidence", "--predict -", "--json -D ,", "--at 1 --json"],
    ],
)
def test_bad_usage(options):
    process(DATA, *options.split()).refuses(status=2)


def test_files_that_cannot_be_read(tmp_path):
    process("", tmp_path / "absent").refuses("absent", "No such file")
    process("", tmp_path).refuses("directory")
    assert shell("regress <&-") == (1, "", "regress: cannot read standard input: Bad file descriptor\n")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_a_full_disk():
    assert shell("echo 1 | regress -q > /dev/full") == (
        1,
        "",
        "regress: cannot write the output: No space left on device\n",
    )


def test_a_full_spool_leaves_nothing(tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    process(MANY, "--residuals", preexec_fn=limit, env={**os.environ, "TMPDIR": str(tmp_path)}).refuses("TMPDIR")
    assert not list(tmp_path.iterdir())


def test_a_closed_pipe_is_silent():
    assert shell("seq 3000000 | regress -q --residuals | head -1; exit ${PIPESTATUS[1]}") == (
        141,
        "1 1500000.5 -1499999.5\n",
        "",
    )


def test_a_c_locale():
    environment = {**os.environ, "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert process("É,y\n0,1\n1,2\n", "-x", "é", "--names", env=environment) == (0, "É,intercept\n1,1\n", "")


def start_workers(**settings):
    """A run that is kept in the middle of its input, and its workers."""
    running = subprocess.Popen([REGRESS], **PIPES, start_new_session=True, **settings)
    for _ in range(30):
        running.stdin.write(MANY)
    return running, Path(f"/proc/{running.pid}/task/{running.pid}/children").read_text().split()


def are_gone(workers):
    for _ in range(500):
        states = [subprocess.getoutput(f"cut -d' ' -f3 /proc/{worker}/stat 2> /dev/null") for worker in workers]
        if set(states) <= {"", "Z"}:
            return bool(workers)
        time.sleep(0.02)
    return False


@with_workers
@pytest.mark.parametrize(
    ("send", "number"), [(os.killpg, signal.SIGINT), (os.kill, signal.SIGINT), (os.kill, signal.SIGKILL)]
)
def test_a_signal_is_silent_and_leaves_no_worker(send, number):
    running, workers = start_workers()
    send(running.pid, number)
    assert running.communicate(timeout=20) == (b"", b"") and running.returncode == -number and are_gone(workers)


@with_workers
def test_a_killed_worker():
    running, workers = start_workers()
    os.kill(int(workers[0]), signal.SIGKILL)
    out, err = running.communicate(MANY, timeout=20)
    assert (running.returncode, out, err.count(b"\n")) == (1, b"", 1) and b"worker" in err and are_gone(workers)


def ignore_children():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)


@with_workers
def test_a_caller_that_ignores_sigchld():
    running, workers = start_workers(preexec_fn=ignore_children)
    out, _ = running.communicate(timeout=20)
    assert (running.returncode, out.count(b"\n")) == (0, 1) and are_gone(workers)

    running, workers = start_workers(preexec_fn=ignore_children)
    os.kill(int(workers[0]), signal.SIGKILL)
    _, err = running.communicate(MANY, timeout=20)
    assert running.returncode == 1 and b"killed by signal 9" in err


class Unpicklable(Exception):
    def __init__(self, first, second):
        super().__init__(f"{first} {second}")


@pytest.fixture
def failing_workers(regress, reading, monkeypatch):
    """Run a fit in which every worker raises the given error at its first block."""

    def run(error):
        parent, take = os.getpid(), Accumulator.take

        def faulty_take(self, rows):
            if os.getpid() != parent:
                raise error
            return take(self, rows)

        reading(fast=True, chunk=1 << 14, cores=2)
        monkeypatch.setattr(Accumulator, "take", faulty_take)
        return regress(MANY)

    return run


@with_workers
@pytest.mark.parametrize(("error", "kind"), [(KeyError("a bug"), KeyError), (Unpicklable("a", "bug"), RuntimeError)])
def test_a_workers_traceback_reaches_the_parent(error, kind, failing_workers):
    with pytest.raises(kind, match="a bug") as raised:
        failing_workers(error)
    shown = "".join(traceback.format_exception(raised.value))
    assert "in a worker process" in shown and "in faulty_take" in shown and not multiprocessing.active_children()


@with_workers
def test_a_worker_out_of_memory_gives_one_line(failing_workers):
    failing_workers(MemoryError()).refuses("a worker process ran out of memory", "-j 1")


def read_until(terminal, text):
    seen = b""
    while text not in seen:
        seen += os.read(terminal, 1000)
    return seen


@pytest.mark.filterwarnings("ignore:.*forkpty")
@pytest.mark.parametrize(
    ("command", "typed", "shown"),
    [
        ("{}", b"1 3\n2 5\n\x04", b"Ctrl-D"),
        ("(echo 1 3; read line < /dev/tty; echo 2 5) | {}", b"\n", b"\rregress: reading"),
    ],
)
def test_a_terminal_gets_a_hint_or_progress(command, typed, shown):
    child, terminal = pty.fork()
    if not child:
        os.execvp("sh", ["sh", "-c", command.format(REGRESS)])
    read_until(terminal, shown)
    os.write(terminal, typed)
    read_until(terminal, b"2 1\r\n")
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(
    "start", ["", "printf '1,2\\n%.0s' $(seq 20000);", "printf '1,2\\n%.0s' $(seq 20000); echo '1,\"';"]
)
def test_an_endless_line(start):
    source = "yes 3,4" if '"' in start else "tr '\\0' 1 < /dev/zero"
    status, out, err = shell(f"({start} {source}) | regress")
    assert (status, out) == (1, "") and f"line {20001 if start else 1}: longer than the limit of 4 MiB" in err


def test_just_under_the_limits(regress):
    assert regress(f"k,x,y\n{'a' * (limits.LINE_BYTES - 4)},0,1\nb,1,2\n", "-q").out == "1,1\n"
    assert regress(f"0 0\n1e400 {'9' * 400}\n").out == "1 0\n"
    assert regress("0 0\n1e-400 0e999999999999\n", "-q").out == "0 0\n"
    assert regress(DATA, "-x", "(" * 99 + "abs(" * 99 + "x" + ")" * 198).out == "2.5,0.5\n"
    regress(f"0 0\n1 {'9' * 401}\n").refuses("400 digits")
    regress("0 0\n1 9e-401\n").refuses("1e±400")
    regress(f"0 0\n1 1e{'9' * 5000}\n").refuses("1e±400")


@pytest.mark.parametrize("fast", [False, True])
def test_the_limit_on_groups(fast, regress, reading, monkeypatch):
    reading(fast)
    monkeypatch.setattr(limits, "GROUPS", 2)
    data = "a,0,0\na,1,1\nb,0,0\nb,1,2\nNA,1,1\n"
    assert regress(data, "-g", 1).out == "a,1,0\nb,2,0\n"
    regress(data + "c,1,1\nc,2,2\n", "-g", 1).refuses("2 groups")


def test_a_terminal_is_told_what_was_fitted_and_gets_no_control_characters(tmp_path):
    (tmp_path / "in").write_text("k,x,y\n\x1b[2J,1,3\n\x1b[2J,2,5\n")
    terminal, theirs = pty.openpty()
    done = subprocess.run([REGRESS, "-g", "k", tmp_path / "in"], stdout=theirs, stderr=subprocess.PIPE, text=True)
    assert "fitted y to x" in done.stderr and read_until(terminal, b"\n") == b"\\x1b[2J,2,1\r\n"


def test_descriptors_that_do_not_block_are_waited_for_and_left_so():
    (source, feed), (drain, sink) = os.pipe(), os.pipe()
    for descriptor in (source, sink):
        os.set_blocking(descriptor, False)
    with subprocess.Popen([REGRESS, "--at", "0:50000:1"], stdin=source, stdout=sink) as running:
        os.write(feed, DATA.encode())
        os.close(feed)
        os.close(sink)
        with open(drain, "rb") as output:
            assert output.read().count(b"\n") == 50001
    assert running.returncode == 0 and not os.get_blocking(source)


def test_a_closed_standard_output_is_not_taken_by_the_spool():
    status, _, err = shell("seq 9 | regress -q --residuals >&-")
    assert (status, err) == (1, "regress: cannot write the output: Bad file descriptor\n")


@pytest.mark.parametrize("limit", ["-v 60000", "-v 110000", "-v 150000", "-n 6", "-n 8"])
def test_a_tight_limit_gives_a_fit_or_one_line(limit):
    status, out, err = shell(f"seq 3000000 | (ulimit {limit}; regress -q)")
    assert (status, out, err.count("\n")) in [(0, "1500000.5\n", 0), (1, "", 1)]


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        (
            {
                "proc/self/cgroup": "0::/a/b",
                "sys/fs/cgroup/a/cpu.max": "150000 100000",
                "sys/fs/cgroup/a/b/cpu.max": "max 100000",
            },
            2,
        ),
        (
            {
                "proc/self/cgroup": "3:cpu,cpuacct:/docker/x",
                "sys/fs/cgroup/cpu/cpu.cfs_quota_us": "400000",
                "sys/fs/cgroup/cpu/cpu.cfs_period_us": "100000",
            },
            4,
        ),
        ({}, 64),
    ],
)
def test_a_containers_quota(files, cores, tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(64), raising=False)
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text + "\n")
    assert usable_cores(f"{tmp_path}/") == cores


def test_groups_too_small_to_fit_are_only_counted(regress, monkeypatch):
    rows = [
        f"{key}," + ",".join(str(pow(3, i * 9 + j, 101)) for j in range(9)) + "\n"
        for i, key in enumerate([*"a" * 12, *"bcdefgh"])
    ]
    summed, add = [], Accumulator.add
    monkeypatch.setattr(Accumulator, "add", lambda self, batch: summed.append(len(batch.lines)) or add(self, batch))
    status, out, err = regress("".join(rows), "-g", 1, "-x", "2-9", "--json")
    assert (status, out.count('"n": 1,'), sum(summed)) == (0, 7, 12) and "group 'b': 1 row cannot" in err


def test_spawned_workers_can_predict_from_many_terms(regress, reading, monkeypatch):
    rng = random.Random(1)
    data = "".join(",".join(str(rng.randint(0, 9)) for _ in range(54)) + ",0\n" for _ in range(60))
    expected = regress(data, "--residuals", "--interval", "confidence")
    reading(fast=True, cores=2)
    monkeypatch.setattr("regress.fast.workers.process.CAN_FORK", False)
    assert regress(data, "--residuals", "--interval", "confidence") == expected and expected.status == 0


@pytest.mark.parametrize("seed", range(3))
def test_with_spawned_workers(seed, regress, reading, monkeypatch):
    monkeypatch.setattr("regress.fast.workers.process.CAN_FORK", False)
    check_readers_agree(seed, regress, reading, cores=3)


def test_there_are_no_more_workers_than_windows_can_wait_on(monkeypatch):
    monkeypatch.setattr(pool, "Worker", mock.Mock(side_effect=lambda _: mock.Mock(), with_answers=lambda *_: []))
    workers = pool.WorkerPool(None, size=200)
    while workers.offer(memoryview(b"1,2\n")):
        pass
    assert pool.Worker.call_count == 61


@pytest.mark.parametrize(
    ("start", "is_tuned"),
    [
        ("regress.fit(sys.argv[1])", False),
        ("import regress.__main__; regress.__main__.main()", True),
    ],
)
def test_only_the_command_tunes_the_allocator(start, is_tuned, tmp_path):
    (tmp_path / "in").write_bytes(MANY)
    report = "print(sys.modules['regress.fast.workers.runner']._keep_freed_memory.cache_info().misses, flush=True)"
    program = f"import sys, regress; {start}; {report}"
    settings = {"capture_output": True, "check": True, "env": {**os.environ, "REGRESS_FAST": "always"}}
    done = subprocess.run([sys.executable, "-c", program, tmp_path / "in", "-j1"], **settings)
    assert int(done.stdout.split()[-1]) == is_tuned


@pytest.mark.parametrize("options", ["", "-x 1 -p 5", "-g 2", "--residuals"])
def test_with_the_switch_off_no_accelerator_or_worker_is_loaded(options):
    command = [sys.executable, "-X", "importtime", "-m", "regress", *options.split()]
    data = b"".join(b"%d,%d,%d\n" % (i, i % 7, i * i % 97) for i in range(20_000))
    done = subprocess.run(command, input=data, capture_output=True, env={**os.environ, "REGRESS_FAST": "0"})
    assert done.returncode == 0 and b"regress.fast" not in done.stderr and b"multiprocessing" not in done.stderr
