import json
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from regress.cli.command import execute

ROOT = Path(__file__).parent.parent
REGRESS = str(Path(sys.executable).with_name("regress"))
ON_PATH = {**os.environ, "PATH": f"{Path(REGRESS).parent}:{os.environ['PATH']}"}  # for shells that call `regress`


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def refuses(self, *words, status=1):
        """One line that holds these words, and no result. Failed sums print a line that says so."""
        assert self.status == status and (not self.out or json.loads(self.out)["failed"]), self
        assert self.err.startswith("regress: ") and self.err.count("\n") == 1, self
        assert all(word in self.err for word in words), self


def as_bytes(data):
    return data if isinstance(data, bytes) else data.encode(errors="surrogateescape")


def process(data, *arguments, **settings):
    """Run the installed command, with the data through a pipe."""
    done = subprocess.run(
        [REGRESS, *map(str, arguments)], input=as_bytes(data), capture_output=True, timeout=60, **settings
    )
    return Result(done.returncode, done.stdout.decode(errors="surrogateescape"), done.stderr.decode())


@pytest.fixture
def regress(tmp_path, monkeypatch, capfdbinary):
    """Run the command in this process, which is a hundred times quicker, with the data in a file named `in`."""
    monkeypatch.chdir(tmp_path)

    def run(data, *arguments):
        if data is not None:
            Path("in").write_bytes(as_bytes(data))
        status = execute([*map(str, arguments), *["in"] * (data is not None)])
        out, err = capfdbinary.readouterr()
        return Result(status, out.decode(errors="surrogateescape"), err.decode())

    return run


@pytest.fixture
def reading(monkeypatch):
    """Turn the accelerators all off or all on, and choose the size of a block and the number of processes."""

    def choose(fast=False, chunk=1 << 19, cores=1):
        monkeypatch.setenv("REGRESS_FAST", "always" if fast else "0")
        monkeypatch.setattr("regress.reader.table.CHUNK_BYTES", chunk)
        monkeypatch.setattr("regress.cli.run.usable_cores", lambda: cores)

    return choose


def seeds(count):
    """SEEDS=20 runs twenty times as many."""
    return pytest.mark.parametrize("seed", range(count * int(os.environ.get("SEEDS", 1))))
