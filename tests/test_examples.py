"""The README's examples, and the transcripts in testdata/ that pin output, messages and status."""

import doctest
import re
import shutil
import subprocess

import pytest
from conftest import ON_PATH, REGRESS, ROOT, process

README = (ROOT / "README.md").read_text()
TRANSCRIPTS = (ROOT / "testdata" / "transcripts.txt").read_text()


def commands(text):
    """Each `$ command`, and what follows it."""
    return [(command, shown.rstrip("\n")) for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.M)]


def run(command, tmp_path):
    folder = shutil.copytree(ROOT / "testdata", tmp_path / "testdata")
    return subprocess.run(command, shell=True, cwd=folder, env=ON_PATH, capture_output=True, text=True, timeout=60)


@pytest.mark.parametrize(("command", "shown"), commands("".join(re.findall(r"```console\n(.*?)```", README, re.S))))
def test_the_readmes_commands(command, shown, tmp_path):
    done = run(command, tmp_path)
    assert (done.stderr + done.stdout).rstrip("\n") == shown


@pytest.mark.parametrize(("command", "shown"), commands(TRANSCRIPTS))
def test_transcripts(command, shown, tmp_path):
    done = run(command, tmp_path)
    errors = "".join(f"2> {line}\n" for line in done.stderr.splitlines())
    assert f"{errors}{done.stdout}[{done.returncode}]" == shown


def test_the_readmes_python(monkeypatch):
    monkeypatch.chdir(ROOT / "testdata")
    [block] = re.findall(r"```pycon\n(.*?)```", README, re.S)
    failed, attempted = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(block, {}, "README", None, 0))
    assert attempted and not failed


def test_the_readme_has_every_option():
    options = set(re.findall(r"(?<= )--?[a-zA-Z][a-z-]*", process("", "--help").out))
    assert len(options) > 30 and not [name for name in options if not re.search(rf"[`/ ]{name}\b(?!-)", README)]


def test_the_makefiles_pattern_rule(tmp_path):
    for name, data in [("good", "0 1\n1 3\n"), ("bad", "0 1\n1 x\n")]:
        (tmp_path / f"{name}.txt").write_text(data)
        command = ["make", "-o", ".venv/installed", f"REGRESS={REGRESS}", tmp_path / f"{name}.coef"]
        subprocess.run(command, cwd=ROOT, capture_output=True)
    assert (tmp_path / "good.coef").read_text() == "2 1\n" and not (tmp_path / "bad.coef").exists()
