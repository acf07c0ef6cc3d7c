"""What the opening lines are taken to show."""

import io
import random
from pathlib import Path
from unittest.mock import Mock

import pytest
from conftest import seeds

from regress.core import schema
from regress.reader import cutting, records
from regress.reader.layout import Hints
from regress.reader.source import Source, within_lines
from regress.reader.table import Table

N, T, E = schema.NUMBERS, schema.TEXT, schema.EMPTY


@pytest.mark.parametrize(
    ("text", "separator", "names", "kinds", "labels"),
    [
        ("1,5\t3,0\n2,5\t4,0\n", "\t", (), (N, N), 0),
        ("1,5;3,0\n2,5;4,0\n", ";", (), (N, N), 0),
        ("1,5 3,0\n2,5 4,0\n", " ", (), (N, N), 0),
        ("31 Jan 2024\t1\n1 Feb 2024\t2\n", "\t", (), (schema.DATES, N), 0),
        (",1,2,\n,3,4,\n", ",", (), (E, N, N), 0),
        ("|1|2|\n|3|4|\n", "|", (), (N, N), 0),
        ("a|b\n|2\n|4\n", "|", ("a", "b"), (E, N), 0),
        ("age,mass\nyears,kg\n1,2\n", ",", ("age", "mass"), (N, N), 0),
        ("x,y\n\nmg,g\n\n1,2\n\n3,4\n\n5,6\n\n7,8\n", ",", ("x", "y"), (N, N), 0),
        ("a\tb\n1\t5\t6\n4\t7\t9\n", "\t", ("", "a", "b"), (N, N, N), 1),
        (",Unnamed: 0,x\n0,0,5\n1,3,6\n", ",", ("", "Unnamed: 0", "x"), (N, N, N), 2),
        ("x,y,remark\n1,2\n", ",", ("x", "y", "remark"), (N, N, schema.ABSENT), 0),
        ("k,size,y\nnone,12kg,1\nmild,15kg,2\n", ",", ("k", "size", "y"), (T, schema.CODES, N), 0),
        ("# a run\n# t v\n1 2\n", " ", ("t", "v"), (N, N), 0),
        ("mean dose  gain\n1 2\n", " ", ("mean dose", "gain"), (N, N), 0),
    ],
)
def test_layouts(text, separator, names, kinds, labels):
    table = Table([Source(io.StringIO(text))], Hints())
    assert (table.layout.separator, table.schema.names, table.schema.kinds) == (separator, names, kinds)
    assert table.schema.row_labels == labels


@seeds(30)
def test_a_range_of_lines_however_the_bytes_come(seed):
    rng = random.Random(seed)
    lines = [b"x" * rng.randint(1, 3) + rng.choice([b"\n", b"\r\n", b"\r"]) for _ in range(12)]
    data, size, first = b"".join(lines), rng.randint(1, 9), rng.randint(1, 12)
    last = rng.choice([None, rng.randint(first, 14)])
    found = b"".join(within_lines((data[i : i + size] for i in range(0, len(data), size)), first, last))
    assert found.splitlines() == b"".join(lines[first - 1 : last]).splitlines()


def test_cutting_blocks_looks_at_each_line_a_bounded_number_of_times(monkeypatch):
    calls = []
    for module, name in [(cutting, "_line_start"), (cutting, "ends_in_quotes"), (records, "ends_in_quotes")]:
        monkeypatch.setattr(module, name, Mock(wraps=getattr(module, name)))
        calls.append(getattr(module, name))
    data = b'1,"a\n",2\n' * 500
    assert cutting.whole_records(data + b'1,"a\n', ",") == len(data)
    assert sum(function.call_count for function in calls) < 1100


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("fast", [False, True])
def test_the_advice_for_a_second_table_is_the_same_wherever_blocks_end(ending, fast, regress, reading):
    data = ("# t,a,b\n" + "1,2,3\n" * 4 + '\n# a "second table\n# p,q\n\n1,2\n').replace("\n", ending)
    for chunk in range(1, len(data)):
        reading(fast, chunk)
        regress(data).refuses("line 10", "--lines :6 or --lines 7:")


def test_a_line_in_quotes_is_no_comment_wherever_blocks_end(regress, reading):
    data = 'x,y,k\n1,3,"a\n# b"\n\n2,5,"\n# c\n#"\n4,9,d\n'
    for chunk in range(1, len(data)):
        reading(chunk=chunk)
        assert regress(data, "y ~ x") == (0, "2,1\n", "")


def test_long_cells_are_answered(regress):
    assert regress(f'x,y\n"{"/" * 300_000}\n",kg\n1,3\n2,5\n').out == "2,1\n"
    regress(f"t,y\n1970-01-01,1\n{'1970-01-01 10:00:00.' * 50_000},2\n", "-x", "days(t)").refuses("line 3", "date")


def test_a_small_first_file_leaves_the_layout_to_the_next(regress):
    Path("first").write_text("x\tk\ty\n1\t\t3\n")
    assert regress("2,5\ta\t6\n", "first", "-q").out == "2\t1\n"
    regress("2,5,6\n3,1,7\n", "first").refuses("line")


def test_columns_shows_how_a_table_was_read(regress):
    assert regress("Trial\n;day;y\n1;31.01.2024;2,5\n", "--columns").out == (
        "separator     semicolon\ndecimal mark  comma\nheader        in, line 2\n\n"
        "column  name  kind        first value\n1             row labels  1\n2       day   dates       31.01.2024\n"
        "3       y     numbers     2,5\n"
    )


def test_keys(regress):
    data = "k,x,y\n" + "".join(
        f"{key},{x},{x}\n" for key in ["none", "Na", "NA", "=A1", "a b", "a\xa0b", "A B"] for x in (1, 2)
    )
    status, out, err = regress(data, "-g", "k")
    assert (status, out) == (0, "'=A1,1,0\nA B,1,0\nNa,1,0\na b,1,0\nnone,1,0\n")
    assert "2 rows with a missing value" in err and "'A B' and 'a b'" in err
