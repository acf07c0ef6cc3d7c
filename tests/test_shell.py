"""The man page, completion, and what a wheel installs."""

import shutil
import subprocess
import sys
import zipfile

import pytest
from conftest import ON_PATH, ROOT, process

from regress.cli.manpage import man_page
from regress.options import OPTIONS

SHELLS = ROOT / "regress" / "cli" / "shells"


def test_the_man_page_is_current():
    assert (ROOT / "regress" / "docs" / "regress.1").read_text() == man_page(), "run make docs"


def test_the_man_page_has_every_option_and_no_stray_request():
    page = man_page()
    assert all(flag.replace("-", r"\-") in page for option in OPTIONS.values() for flag in option.flags)
    assert {line.split()[0] for line in page.splitlines() if line[0] in ".'"} == {
        *(".TH", ".SH", ".SS", ".TP", ".PP", ".nh", ".ad")
    }


def completions(*words):
    asked = {"_REGRESS_COMPLETE": "bash_complete", "COMP_WORDS": " ".join(words), "COMP_CWORD": str(len(words) - 1)}
    return process("", env={**ON_PATH, **asked}).out.split()


@pytest.mark.parametrize(
    ("words", "offered"),
    [
        (["--su"], ["plain,--summary", "plain,--sums"]),
        (["--interval", "p"], ["plain,prediction"]),
        (["--stats", "r2,ad"], ["plain,r2,adj_r2"]),
        (["--predict", "ne"], ["file,ne"]),
        (["-s", "da"], ["file,da"]),
        (["-x", "a"], []),
    ],
)
def test_what_a_shell_is_offered(words, offered):
    assert completions("regress", *words) == offered


def test_bash_loads_its_script():
    typing = "COMP_WORDS=(regress --rob); COMP_CWORD=1; _regress_completion regress"
    script = f'source {SHELLS}/regress.bash; {typing}; echo "$COMPREPLY"'
    done = subprocess.run([shutil.which("bash"), "-c", script], env=ON_PATH, capture_output=True, text=True)
    assert done.stdout == "--robust\n"


def test_a_wheel_has_the_man_page_and_the_completions(tmp_path):
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    [wheel] = tmp_path.glob("*.whl")
    names = "\n".join(zipfile.ZipFile(wheel).namelist())
    for ending in ("man/man1/regress.1", "completions/regress", "site-functions/_regress", ".d/regress.fish"):
        assert f"{ending}\n" in names
