"""The examples in the docs and the docstrings, and the transcripts that pin output, messages and status."""

import doctest
import importlib
import pkgutil
import re
import shutil
import subprocess

import pytest
from conftest import ON_PATH, REGRESS, ROOT

import regress
from regress.options import OPTIONS
from regress.statistics.catalogue import STATISTICS
from regress.terms.functions import FUNCTIONS

PAGES = [ROOT / "README.md", *sorted((ROOT / "regress" / "docs").glob("*.md")), ROOT / "tests" / "bench" / "README.md"]
MANUAL = (ROOT / "regress" / "docs" / "manual.md").read_text()
TRANSCRIPTS = (ROOT / "testdata" / "transcripts.txt").read_text()


def blocks(language):
    return [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.S)]


def commands(text):
    """Each `$ command`, which a backslash continues, and what follows it."""
    found = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", text, re.M)
    return [(command, shown.rstrip("\n")) for command, shown in found]


@pytest.fixture
def run(tmp_path):
    folder = shutil.copytree(ROOT / "testdata", tmp_path / "testdata")
    return lambda command: subprocess.run(
        command, shell=True, cwd=folder, env=ON_PATH, capture_output=True, text=True, timeout=60
    )


@pytest.mark.parametrize("block", blocks("console"), ids=lambda block: block[2:60])
def test_the_commands_in_the_docs(block, run):
    for command, shown in commands(block):
        done = run(command)
        assert (done.returncode, (done.stderr + done.stdout).rstrip("\n")) == (0, shown)


@pytest.mark.parametrize(("command", "shown"), commands(TRANSCRIPTS))
def test_transcripts(command, shown, run):
    done = run(command)
    errors = "".join(f"2> {line}\n" for line in done.stderr.splitlines())
    assert f"{errors}{done.stdout}[{done.returncode}]" == shown


@pytest.mark.parametrize("block", blocks("pycon"), ids=lambda block: block[4:40])
def test_the_python_in_the_docs(block, monkeypatch):
    monkeypatch.chdir(ROOT / "testdata")
    failed, attempted = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(block, {}, "docs", None, 0))
    assert attempted and not failed


def test_the_examples_in_the_docstrings():
    names = [module.name for module in pkgutil.walk_packages(regress.__path__, "regress.")]
    results = [doctest.testmod(importlib.import_module(name)) for name in names]
    assert sum(result.attempted for result in results) > 50 and not any(result.failed for result in results)


def test_the_manual_has_every_option_statistic_and_function():
    words = set(re.findall(r"[\w-]+", " ".join(re.findall("`([^`\n]+)`", MANUAL))))
    flags = {flag for option in OPTIONS.values() for flag in option.flags}
    assert {*flags, *STATISTICS, *FUNCTIONS} - words == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_the_links_lead_somewhere(page):
    for path, section in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        if section:
            titles = re.findall("^#+ (.*)", target.read_text(), re.M)
            assert section in [title.lower().replace(" ", "-") for title in titles]


def test_the_map_names_files_that_exist():
    text = (ROOT / "regress" / "docs" / "inside.md").read_text()
    paths = [path.as_posix() for folder in ("regress", "tests") for path in (ROOT / folder).rglob("*.py")]
    for name in re.findall(r"`([\w/]+\.py)`", text):
        assert any(path.endswith(f"/{name}") for path in paths), name


def test_the_makefiles_pattern_rule(tmp_path):
    for name, data in [("good", "0 1\n1 3\n"), ("bad", "0 1\n1 x\n")]:
        (tmp_path / f"{name}.txt").write_text(data)
        command = ["make", "-o", ".venv/installed", f"REGRESS={REGRESS}", tmp_path / f"{name}.coef"]
        subprocess.run(command, cwd=ROOT, capture_output=True)
    assert (tmp_path / "good.coef").read_text() == "2 1\n" and not (tmp_path / "bad.coef").exists()
