"""The direction of imports."""

import ast

import pytest
from conftest import ROOT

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
