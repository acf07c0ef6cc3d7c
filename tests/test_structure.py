"""The direction of imports, and the place of the accelerators."""

import ast
import os
import random
import shutil
import subprocess
import sys

import pytest
from conftest import ROOT, process

# Each may import itself and those before it. Any may call on `fast`, which may use all that come before it.
ORDER = ["core", "reader", "terms", "sums", "solver", "statistics"]
ORDER += ["options", "reports", "fast", "pipeline", "writer", "api", "cli"]
UNKNOWN_TO = {"reader": ["terms", "sums", "solver", "statistics"], "terms": ["solver"], "api": ["cli"]}


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("stage", ORDER)
def test_imports_go_one_way(stage):
    paths = [*(ROOT / "regress").glob(f"{stage}/**/*.py"), *(ROOT / "regress").glob(f"{stage}.py")]
    names = {name for path in paths for name in imports(path)}
    used = {name.split(".")[1] for name in names if name.startswith("regress.")} - {"__version__"}
    allowed = {each for each in ORDER[: ORDER.index(stage) + 1] if stage not in UNKNOWN_TO.get(each, [])}
    assert paths and used <= allowed | {"fast"}
    outside = {name.split(".")[0] for name in names}
    assert not outside & {"pandas", "polars"} and (stage == "cli" or "click" not in outside)


def test_the_definition_runs_without_the_accelerators(tmp_path):
    """Each of these jobs is large enough to call on one of them."""
    shutil.copytree(ROOT / "regress", tmp_path / "regress", ignore=shutil.ignore_patterns("fast", "__pycache__"))
    rng = random.Random(1)
    rows = (f"k{rng.randrange(80)},{rng.randrange(5)},{rng.random():.3f},{rng.random():.3f}\n" for _ in range(9000))
    (table := tmp_path / "table.csv").write_text("k,t,x,y\n" + "".join(rows))
    jobs = ["", "-g k --stats se,p", "-g k --anova", "--absorb k,t --cluster k -s", "--window 20 --digits 4"]
    jobs += ["-g k --influence --interval confidence", "-y y,t --hac 2 --json", f"--solve {table}"]
    without = {**os.environ, "REGRESS_FAST": "0", "PYTHONPATH": str(tmp_path)}
    for job in jobs:
        arguments = ["-x", "x", *job.split(), table]
        command = [sys.executable, "-m", "regress", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=without, capture_output=True, text=True)
        assert (done.returncode, done.stdout, done.stderr) == process("", *arguments) and not done.returncode
