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
        """One line that holds these words, and no result."""
        assert (self.status, self.out) == (status, ""), self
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
        Path("in").write_bytes(as_bytes(data))
        status = execute([*map(str, arguments), "in"])
        out, err = capfdbinary.readouterr()
        return Result(status, out.decode(errors="surrogateescape"), err.decode())

    return run
