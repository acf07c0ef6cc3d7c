"""Workers that read their own ranges of a file give what one process gives, and notice what it would."""

import os
import random
import subprocess
import sys

import pytest
from conftest import seeds

from regress.fast.workers.ranges import Middle

ROWS = 1500  # They fill several times the opening's window, without which a file has no middle.
MEMOS = [
    ["plain text"],
    ["plain text", '"two\nlines"', '"a ""quote"", too"', '5" nail'],
    ['"ends in one\n"', '"\n"'],
    ["plain text"] * 700 + ['"' + "a long note\n" * 4000 + '"'],
]
ODD_LINES = ["# a comment", "", "memo,x,y", "Total,1,2", "gap,NA,3"]
PADDING = " and some words to fill the line"


@pytest.fixture
def spans(monkeypatch):
    """Those that have been run."""
    accepted, accept = [], Middle.accept
    monkeypatch.setattr(Middle, "accept", lambda self, span: accepted.append(span) or accept(self, span))
    return accepted


def table(rng, memos=MEMOS[0]):
    lines = ["memo,x,y"]
    for _ in range(ROWS):
        memo = rng.choice(memos).replace("text", PADDING).replace("\n", PADDING + "\n", 1)
        lines.append(f"{memo},{rng.uniform(0, 99):.6f},{rng.gauss(0, 9):.6f}")
        if len(lines) > 50 and rng.random() < 0.01:
            lines.append(rng.choice(ODD_LINES))
    return lines


@seeds(12)
def test_ranges_give_the_same_output_notes_and_errors(seed, regress, reading, spans):
    rng = random.Random(seed)
    lines = table(rng, MEMOS[seed % len(MEMOS)])
    if seed % 3 == 0:
        for fault in ("bad,1,2x", '"open,1,2'):
            lines.insert(rng.randrange(1100, ROWS), fault)
    data = rng.choice(["\n", "\r\n"]).join(lines) + rng.choice(["", "\n", "\nSource: the office\n"])
    options = ["-x", "x", "-y", "y", *rng.choice([[], ["--residuals"], ["-y", "x*y"]]), *rng.choice([[], ["in"]])]
    reading()
    expected = regress(data, *options)
    reading(fast=True, chunk=rng.choice([2000, 9000]), cores=rng.choice([2, 4]))
    assert regress(data, *options) == expected
    assert spans or seed % len(MEMOS) == 3


def test_spawned_workers_are_given_the_file(regress, reading, spans, monkeypatch):
    data = "\n".join(table(random.Random(1)))
    expected = regress(data)
    reading(fast=True, chunk=9000, cores=2)
    monkeypatch.setattr("regress.fast.workers.process.CAN_FORK", False)
    assert regress(data) == expected and spans[-1].stop > 0.99 * len(data)


def overwrite():
    with open("in", "r+b") as file:
        file.seek(60_000)
        file.readline()
        file.write(b"P")


@pytest.mark.parametrize("change", [overwrite, lambda: os.truncate("in", 60_000)])
def test_a_change_between_two_readings_is_noticed(change, regress, reading, monkeypatch):
    again = Middle.again
    monkeypatch.setattr(Middle, "again", lambda self, descriptor: change() or again(self, descriptor))
    reading(fast=True, chunk=2000, cores=2)
    regress("\n".join(table(random.Random(1))), "--robust", "--stats", "se").refuses("in: the file changed")


def test_a_file_that_is_cut_short_is_refused(regress, reading, monkeypatch):
    accept = Middle.accept
    monkeypatch.setattr(Middle, "accept", lambda self, span: os.truncate("in", 50_000) or accept(self, span))
    reading(fast=True, chunk=2000, cores=2)
    regress("\n".join(table(random.Random(1)))).refuses("cut short")


def test_a_file_that_is_renamed_is_read_to_its_end(regress, reading, monkeypatch):
    data = "\n".join(table(random.Random(1)))
    expected = regress(data)
    stretches = Middle.stretches
    monkeypatch.setattr(Middle, "stretches", lambda self: os.rename("in", "old") or stretches(self))
    reading(fast=True, chunk=2000, cores=2)
    assert regress(data) == expected and os.path.exists("old")


def test_standard_input_may_start_within_its_file(regress, tmp_path):
    data = "\n".join(table(random.Random(1)))
    expected = regress(data, "--residuals").out
    (tmp_path / "longer").write_text("skipped\n" + data)
    with open(tmp_path / "longer", "rb", buffering=0) as file:
        file.readline()
        program = "import regress.reader.table as t, regress.__main__ as m; t.CHUNK_BYTES = 9000; m.main()"
        command = [sys.executable, "-c", program, "-j2", "--residuals"]
        done = subprocess.run(command, stdin=file, capture_output=True, env={**os.environ, "REGRESS_FAST": "always"})
    assert done.stdout.decode() == expected != ""
