"""Files as people save them give the clean file's result, or a message that names the cause."""

import io
import os
import pickle
import random
import resource
import subprocess
import time
from fractions import Fraction

import oracle
import pytest
from conftest import REGRESS, process, seeds

from regress.core.errors import NoData, RegressError
from regress.reader.layout import Hints
from regress.reader.source import Source
from regress.reader.table import Table

ROWS = [("2", "4.5"), ("5", "9"), ("3", "8.25"), ("8", "17")]
ANSWER = [*map(oracle.show, oracle.fit([[Fraction(x), 1] for x, _ in ROWS], [Fraction(y) for _, y in ROWS])[0])]


def rows(form, decimal="."):
    return "".join(form.format(x=x, y=y.replace(".", decimal), i=i + 1) + "\n" for i, (x, y) in enumerate(ROWS))


CSV, BLANK = rows("{x},{y}"), rows("{x} {y}")

# Each names its columns x and y.
ORDINARY = {
    "a title as wide as the table": "Calibration run\nx y\n" + BLANK,
    "metadata": "Operator,Kim\nRate,1000\n\nx,y\n" + CSV,
    "padded metadata": "Operator,Kim,\nRate,1000,\n,,\nid,x,y\n" + rows("a,{x},{y}"),
    "a long preamble": "Setting: on\n" * 300 + "# note\n" * 30_000 + "x,y\n" + CSV,
    "prose with numbers": "Made by\nB0 1.5 2\nRate 5\n3\nThe data follow\nx y\n" + BLANK,
    "pages of prose": "36 Observations\nB0 1.5\n" + "Some more words on them\n" * 20 + "x y\n" + BLANK,
    "units in a comment": "# x y\n# m s\n" + BLANK,
    "units": "x,y\nmg,°C\n" + CSV,
    "units that are not known": "x,y\napples,pears\n" + CSV,
    "no units": "x,y\n-,-\n" + CSV,
    "a row of groups above": ",Values,\nid,x,y\n" + rows("a,{x},{y}"),
    "a table that starts at B2": ",,\n,x,y\n" + rows(",{x},{y}"),
    "an empty column": "x,notes,y\n" + rows("{x},,{y}"),
    "a spacer": "x,,y\n" + rows("{x},,{y}"),
    "trailing separators on some rows": "x,y,,\n2,4.5\n5,9,\n3,8.25,,\n8,17\n",
    "dates with blanks between tabs": "on\tx\ty\n" + rows("{i} Jan 2024\t{x}\t{y}"),
    "labels with numbers": "room\tx\ty\n" + rows("Room {i}\t{x}\t{y}"),
    "tabs and blanks mixed": "x y\n2\t4.5\n5 9\n3 \t8.25\n8\t\t17\n",
    "remarks between tabs": "x\ty\n" + rows("{x}\t{y} # ok"),
    "decimal commas between blanks": "x y\n" + rows("{x},0 {y}", ","),
    "quoted decimal commas": "x,y\n" + rows('{x},"{y}"', ","),
    "euros": "x;y\n" + rows("{x};{y}\xa0€", ","),
    "write.table": '"x" "y"\n' + rows('"{i}" {x} {y}'),
    "write.csv2": '"";"x";"y"\n' + rows('"{i}";{x};{y}', ","),
    "pandas, saved twice": "Unnamed: 0,x,y\n" + rows("{i},{x},{y}"),
    "savetxt": "# x,y\n" + CSV,
    "a column named #": "#,x,y\n" + rows("{i},{x},{y}"),
    "an inch mark": "size,x,y\n" + rows('{i}" pipe,{x},{y}'),
    "a quote in a comment": 'x,y\n# a,"b\n' + CSV,
    "a name with a line break": '"the\nid",x,y\n' + rows("a,{x},{y}"),
    "Markdown": "```\n| x | y |\n|:-|-:|\n" + rows("| {x} | {y} |") + "```\n",
    "MySQL": "+--+--+\n| x | y |\n+--+--+\n" + rows("| {x} | {y} |") + "+--+--+\n4 rows in set (0.00 sec)\n",
    "SQLite": "x  y\n-  ----\n" + BLANK,
    "DuckDB": "┌───┬───┐\n│ x │ y │\n│ int32 │ double │\n├───┼───┤\n" + rows("│ {x} │ {y} │") + "└───┴───┘\n",
    "files joined": "\ufeffReport,\nx,y\nmg,g\n2,4.5\n5,9\n\ufeffReport,\nx,y\nmg,g\n3,8.25\n8,17\n",
    "a header that ends in Total": "Bill Total,x,y\n" + rows("a,{x},{y}").replace("a,3", "Bill Total,x,y\na,3"),
    "Kibana": "@timestamp,x,y\n" + rows("2024-01-0{i},{x},{y}"),
    "ARFF": "@relation trial\n@attribute k {a,b,c}\n@data\nk,x,y\n" + rows("a,{x},{y}"),
    "sar": "Linux 6.1.0 (box) 03/02/26\n\n11:00:00 CPU x y\n" + rows("11:00:0{i} all {x} {y}"),
    "a small table of settings": "probe,gain,offset\nA,1,0\nB,2,0\nC,2,1\n\nx,y\n" + CSV,
    "write.table under a title": 'Trial of May\n\n"x" "y"\n' + rows('"{i}" {x} {y}'),
    "DOS": "x,y\r\n" + CSV.replace("\n", "\r\n") + "\x1a",
}


@pytest.mark.parametrize("name", ORDINARY)
def test_ordinary(name, regress):
    assert regress(ORDINARY[name], "-D", ",").out == ",".join(ANSWER) + "\n"
    assert regress(ORDINARY[name], "-D", ",", "-x", "X", "-y", " y", "--strict").out == ",".join(ANSWER) + "\n"
    names = regress(ORDINARY[name], "-D", ",", "--names").out.splitlines()[0]
    assert names == ("Calibration" if name == "a title as wide as the table" else "x") + ",intercept"


REFUSED = [
    ("x,y\n" + CSV + "1,2,3\n", ["line 6", "3 cells", "'1,2,3'"]),
    ("1\n" + CSV, ["line 1", "1 cell"]),
    ("a,1\n" + rows("b,{x},{y}"), ["line 1", "2 cells"]),
    ("a,b\n1,2\n3,4\nx,y,z\n" + rows("{i},{x},{y}"), ["line 2", "--lines 4:"]),
    ("x,y\n1O,3\n" + CSV, ["line 2", "column 1 (x)", "'1O'"]),
    ("x,y\n1O,3\nfoo\n" + CSV, ["line 2", "'1O'"]),
    ("day,x,y\n2024-01-05,n.d.,n.d.\n" + rows("2024-01-1{i},{x},{y}"), ["line 2", "'n.d.'"]),
    ("x,y\n<0.5,>9\n" + CSV, ["line 2", "'<0.5'"]),
    ("inf,inf\n" + CSV, ["line 1", "'inf'"]),
    ("x,y\n" + CSV + "#DIV/0!,3\n", ["line 6", "#DIV/0!"]),
    ("x,y\n" + CSV + "#####,3\n", ["line 6", "#####"]),
    ("x,y\n" + CSV + "Source: a survey\n1,2\n", ["line 6", "Source", "--lines :5"]),
    ("x,y\n" + CSV + "1O,2O\n", ["line 6", "1O"]),
    ("x,y\n" + CSV + "9;9\n", ["line 6", "9;9"]),
    ("x,y\n" + CSV + "y,x\n", ["line 6", "order"]),
    ("k,x,y\nb,bdl,bdl\n" + rows("b,{x},{y}"), ["line 2", "bdl"]),
    ("x,y\nNA,3\nbdl,bdl\n" + CSV, ["line 3", "bdl"]),
    ("New York 1 2\n" + rows("a {x} {y}"), ["line 1", "4 cells"]),
    ("Trial, north\n" + rows("7,{x},{y}"), ["line 1", "--header"]),
    ("t,v\n" + rows("0.{i},{x},{y}"), ["line 1", "2 names for 3 columns"]),
    ("year,sales\n2019,$1,200\n2020,$2,400\n2021,$3,700\n", ["'$1,200'", "quotes"]),
    ("year,sales\n2018,$900\n2019,$1,200\n2020,$2,400\n2021,$3,700\n", ["'$1,200'", "quotes"]),
    ("year,sales\n2019,1,050,000\n2020,2,400,500\n2021,3,700,100\n", ["2 names short", "quotes", "--no-header"]),
    ("shop,sales\nash,1,200.50\nelm,2,400.00\n", ["'1,200.50'", "--header"]),
    ("# x y\n" + BLANK + "\n# x z\n" + BLANK, ["line 7", "names changed", "--lines 7:"]),
    ("x,y\n" + CSV + "x,z\n" + CSV, ["line 6", "names changed", "--lines 6:"]),
    ("2024-01-05,ERR\n" + rows("2024-01-1{i},{y}"), ["line 1", "--no-header"]),
    ("color,x,y\n" + rows("#ff000{i},{x},{y}"), ["no data", "starts with #"]),
    ("color,x,y\n" + "#ff0000,1,2\n" * 250_000, ["no numbers", "starts with #"]),
    ('{"x": 1, "y": 2}\n' * 3, ["JSON"]),
    (b"PK\x03\x04\x14\x00", ["workbook"]),
    ("x,2019\n" + CSV, ["--header", "--no-header"]),
    ("land,2019,2020\n" + rows("a,{x},{y}"), ["--header"]),
    ("x y\n" + rows("{i} {x} {y}"), ["line 1", "--header"]),
    ('k,x,y\n"a,2,4.5\nb,5,9\n"c,3,8.25\nd,8,17\n', ["line 2", "quote"]),
    ("x,y\n" + CSV + '1,"2\n', ["line 6", "quote"]),
    ("x;y\n1;2,5\n2;3,5\n3;4.5\n", ["line 4", "line 2", "one way"]),
    ("1\t2\n" * 20_000 + "2\t2,5\n", ["line 20001", "--decimal ,"]),
    ("1\t2\n" * 20_000 + "2\t2,500\n", ["line 20001", "thousands"]),
    ("x,y,notes\n" + rows("{x},{y},"), ["notes", "-y"]),
    ("k,y\n" + rows("a,{y}"), ["predictor", "(k)"]),
    ("a:b\nc:d\ne:f\n", ["-d"]),
    ("x,y\n", ["no data"]),
    (b"\x1f\x8b\x08\x00\x00", ["zcat"]),
    *((f"x y\n{BLANK}{cell} 1\n", ["line 6", cell]) for cell in ["0x10", "1/3", "1e", "--1", "1,23,4", "(4", "²"]),
]


@pytest.mark.parametrize(("data", "words"), REFUSED, ids=range(len(REFUSED)))
def test_refused(data, words, regress):
    regress(data).refuses(*words)


@pytest.mark.parametrize(
    ("data", "options"),
    [
        ("x y\n" + rows("{i} {x} {y}"), ["--header"]),
        ("x,2019\n" + CSV, ["-H"]),
        ("Report,\n2019,2020\n" + CSV, ["-H"]),
        (rows("{x}:{y}"), ["-d", ":"]),
        (rows("{x}\t{y}", ","), ["-d", "tab", "--decimal", ","]),
        (CSV + "n.d.,1\n7,-999.00\n", ["--na", "N.D.", "--na", "-999"]),
        (",0,1\n0,2,4.5\n1,5,9\n2,3,8.25\n3,8,17\n", []),
        (rows("{x},0;a;{y}", ","), []),
        ("Made by\nB0 1.5 2\nThe data follow\n" + BLANK, []),
        ("x,y,remark\n" + CSV, []),
        ("x,y\n" + CSV + "\nSource: the office, 2024 edition\nTotal,18,38.75\n", []),
        (rows("{x},{y},") + "# 1\n", []),
        ("when y\n" + rows("1970-01-01 00:00:0{x} {y}"), ["-x", "seconds(when)"]),
        (rows("01/01/1970 12:00:0{x} AM {y}"), ["-x", "seconds(c1, '%d/%m/%Y %I:%M:%S %p')"]),
        (rows("{i} Jan 2024\t{x}\t{y}"), []),
    ],
)
def test_settled(data, options, regress):
    assert regress(data, "-D", ",", *options).out == ",".join(ANSWER) + "\n"


def test_what_is_left_out_is_noted_or_under_strict_refused(regress):
    for line, words in [("a,NA,1", "missing value"), ("TOTAL,1,1", "total"), ("#7,1,1", "#")]:
        data = "k,x,y\n" + rows("a,{x},{y}") + line
        status, out, err = regress(data, "-x", "x")
        assert (status, out) == (0, ",".join(ANSWER) + "\n") and words in err and "line 6" in err
        regress(data, "-x", "x", "--strict").refuses("line 6", words)
    regress("k,x,y\n" + rows("a,{x},{y}"), "--strict").refuses("(k)")


def test_a_first_row_with_only_its_label_is_noted(regress):
    assert "1 row with a missing value" in regress("k,x,y\nAl,,\n" + rows("Bo,{x},{y}")).err


def test_a_pipe_that_does_not_block_is_still_read_to_its_end():
    reading, writing = os.pipe()
    os.set_blocking(reading, False)
    os.write(writing, b"0 0\n1 1\n")
    with subprocess.Popen([REGRESS], stdin=reading, stdout=subprocess.PIPE) as running:
        time.sleep(0.3)
        os.write(writing, b"2 5\n")
        os.close(writing)
        assert running.communicate()[0] == b"2.5 -0.5\n"


def test_several_files(regress, tmp_path):
    (tmp_path / "names").write_text("x,y")
    (tmp_path / "first").write_text("Title\nx,y\n2,4.5\n5,9")
    (tmp_path / "other").write_text("y,x\n1,2\n")
    (tmp_path / "empty").write_text("")
    assert regress("\ufeffAnother title\nX,Y\n3,8.25\n8,17\n", "empty", "first", "names").out == ",".join(ANSWER) + "\n"
    assert regress(CSV, "names", "-x", "x").out == ",".join(ANSWER) + "\n"
    (tmp_path / "morning").write_text("# morning run\n2 4.5\n5 9\n")
    assert regress("# after lunch\n3 8.25\n8 17\n", "morning").out == " ".join(ANSWER) + "\n"
    regress("# evening run\n3 8.25\n8 17\n", "morning").refuses("evening and run", "--no-header")
    assert regress("# evening run\n3 8.25\n8 17\n", "morning", "--no-header").out == " ".join(ANSWER) + "\n"
    regress("1,2\n3,oops\n", "first").refuses("in, line 2", "oops")
    regress(CSV, "first", "other").refuses("other", "y and x")


def test_a_pipe_may_deliver_its_bytes_in_any_pieces():
    data = ("x;note;y\r\n" + rows('{x};"a\r\n1;2";{y}', ",")).encode()
    with subprocess.Popen([REGRESS, "-q"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as running:
        for byte in data:
            running.stdin.write(bytes([byte]))
            time.sleep(0.002)
        assert running.communicate()[0].decode() == process(data).out == ";".join(ANSWER).replace(".", ",") + "\n"


def in_dialect(rng, table):
    separator = rng.choice(",;\t| ")
    mark = rng.choice(".,") if separator != "|" else "."
    quote_all, padding = rng.random() < 0.2, rng.choice(["", "", " ", "   "])
    grouping, negative = rng.random() < 0.3, rng.choice(["-{}", "-{}", "−{}", "({})"])

    def number(value):
        text = f"{abs(value):{',' * grouping}.2f}".translate(str.maketrans(".,", ",." if mark == "," else ".,"))
        return negative.format(text) if value < 0 else text

    def line(cells):
        cells = [
            f'"{c}"' if quote_all or separator in c or "\n" in c else c for c in (c.replace('"', "") for c in cells)
        ]
        return (separator + padding).join(cells) + trailing

    trailing = separator * (rng.random() < 0.2)
    labels = ["ab", "Ng, A", "é; 5", "x | y", *["two\nlines"] * (separator != " ")]
    label_at = rng.choice([None, 0, 1])
    lines = [[number(value) for value in row] for row in table]
    heading = [["dose", "mass (kg)", "t", "gain"][: len(table[0])], ["mg", "kg", "s", "%"][: len(table[0])]]
    heading = heading[: rng.randint(0, 2)]
    if label_at is not None:
        for cells in heading + lines:
            cells.insert(label_at, "site" if cells in heading else rng.choice(labels))
    texts = [line(cells) for cells in heading + lines]
    for extra in rng.sample(["", "  ", "# a remark", separator * (len(lines[0]) - 1)], rng.randint(0, 3)):
        texts.insert(rng.randint(len(heading) + 1, len(texts)), extra)
    title = rng.choice([[], [], ["Results"], ["Trial of 12 May, north field", ""], ["# Exported: 2024-01-02"]])
    ending = rng.choice(["\n", "\r\n", "\r"])
    return rng.choice(["", "\ufeff"]) + ending.join(title * bool(heading) + texts) + ending * rng.randint(0, 2)


@seeds(200)
def test_random_dialects_give_the_clean_answer(seed, regress):
    rng = random.Random(seed)
    width = rng.randint(2, 4)
    table = [[rng.randint(-300_000, 900_000) / 100 for _ in range(width)] for _ in range(rng.randint(6, 14))]
    clean = regress("".join(",".join(map(str, row)) + "\n" for row in table))
    data = in_dialect(rng, table)
    found = regress(data, "-q", "-D", ",")
    assert (regress(data, "-q", "-D", ",", "-d", "space") if "two ways" in found.err else found) == clean, data


def test_thousands_commas_between_blanks_are_no_separators(regress):
    assert regress("1,000.5 2,002.0\n2,000.5 4,002.0\n4,000.0 8,001.0\n") == (0, "2 1\n", "")


def test_a_total_is_no_level_or_firm_but_may_be_a_group(regress):
    data = "k,x,y\na,1,3\na,2,5\nb,1,4\nTotal,4,12\n"
    assert regress(data, "y ~ x + k", "--stats", "n").out == "2,1,1,3\n"
    assert regress(data, "y ~ x | k", "--stats", "n").out == "2,3\n"
    assert regress(data, "y ~ x | k", "--stats", "n", "--not-na", "Total").out == "2,4\n"
    assert regress(data + "Total,5,15\n", "y ~ x", "-g", "k").out.startswith("Total,3,0\n")


@pytest.mark.parametrize(("change", "words"), [(b"", "cut short"), (b"1,2\n" * 9000 + b"3,", "still being written")])
def test_a_file_that_changes_while_it_is_read(change, words, tmp_path):
    path = tmp_path / "table"
    path.write_bytes(b"1,2\n" * 8000)
    chunks = Source(str(path)).chunks(100)
    next(chunks)
    path.write_bytes(change)
    with pytest.raises(RegressError, match=words):
        list(chunks)


@pytest.mark.parametrize("second", [b"1,2\n3,5\n", b"1,2\n", b"0,0\n1,2\n3,4\n"], ids=["same size", "cut", "longer"])
@pytest.mark.parametrize("is_replaced", [False, True])
def test_a_file_that_changes_between_two_readings(second, is_replaced, tmp_path):
    path = tmp_path / "table"
    path.write_bytes(b"1,2\n3,4\n")
    source, before = Source(str(path), twice=True), path.stat()
    list(source.chunks(4))
    if is_replaced:
        path.rename(tmp_path / "old")
    path.write_bytes(second)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(RegressError, match=r"table: the file changed"):
        list(source.chunks(4))


def test_rows_added_after_the_fit_get_no_residuals(tmp_path):
    path = tmp_path / "table"
    path.write_bytes(b"1,2\n")
    source = Source(str(path), twice=True)
    first = list(source.chunks(100))
    path.write_bytes(b"1,2\n3,4\n")
    assert list(source.chunks(100)) == first


def test_more_files_than_descriptors_are_read_twice(tmp_path):
    paths = [tmp_path / f"part{i}" for i in range(200)]
    for i, path in enumerate(paths):
        path.write_text(f"x,y\n{i},{i * i % 17}\n")
    options = ["--robust", "--stats", "n,se"]
    limited = process("", *options, *paths, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32)))
    assert limited == process("".join(path.read_text() for path in paths), *options) and ",200," in limited.out


@pytest.mark.parametrize(
    "data",
    [
        ",k,x,y\n" + rows("{i},a,{x},{y}") + "5,Total,18,38.75\n",
        ",x,y\n" + rows("{i},{x},{y}") + "Total,18,38.75\n",
        ",k,x,y\n" + rows("{i},a,{x},{y}") + "Total,aaaa,18,38.75\n",
        "x,y\n" + rows("{i},{x},{y}") + "Total,18,38.75\n",
        '"k" "x" "y"\n' + rows('"{i}" "a" {x} {y}') + '"5" "Grand total" 18 38.75\n',
        "k x y\nNew York Total 18 38.75\n" + rows("a {x} {y}"),
        "North Total 18 38.75\n" + rows("a {x} {y}"),
        "k\tx\ty\n" + rows("a\t{x}\t{y}") + "SUBTOTALS: \t18\t38.75\n",
        "| k | x | y |\n" + rows("| a | {x} | {y} |") + "| Mean: | 4.5 | 9.7 |\n",
        "k,x,y\n" + rows("a,{x},{y}") + "Total\xa0,18,38.75\n",
    ],
)
@pytest.mark.parametrize("fast", [False, True])
def test_totals_are_left_out(data, fast, regress, reading):
    reading(fast)
    status, out, err = regress(data, "-D", ",")
    assert (status, out) == (0, ",".join(ANSWER) + "\n") and "1 row labelled as a total" in err


def test_labels_that_are_no_totals(regress):
    data = "k,x,y\nTotal Recall,2,4.5\nAverage,5,9\nTeetotal,3,8.25\nMean,8,17\n"
    assert regress(data, "-x", "x") == (0, ",".join(ANSWER) + "\n", "")


def test_sar_repeats_its_header_with_the_time(regress):
    pages = "11:00:00 AM CPU %user %idle\n11:10:00 AM all 2 4.5\n11:20:00 AM all 5 9\n\n"
    pages += "12:00:00 PM CPU %user %idle\n12:10:00 PM all 3 8.25\n12:20:00 PM all 8 17\nAverage: all 4.5 9.7\n"
    data = "Linux 6.1.0 (box) \t03/02/2026 \t_x86_64_\t(2 CPU)\n\n" + pages
    assert regress(data, "-x", "%user", "-y", "%idle", "-D", ",").out == ",".join(ANSWER) + "\n"


def test_the_directives_of_a_plot_are_a_preamble(regress):
    comments = "# This file was created by gmx energy\n# GROMACS rocks\n#\n"
    directives = '@    title "Energies"\n@    xaxis  label "Time (ps)"\n@TYPE xy\n@ view 0.15, 0.15, 0.75, 0.85\n'
    directives += '@ legend on\n@ legend 0.78, 0.8\n@ legend length 2\n@ s0 legend "Potential"\n'
    status, out, err = regress(comments + directives + BLANK, "--names", "-D", ",", "--strict")
    assert (status, out) == (0, "c1,intercept\n" + ",".join(ANSWER) + "\n") and "lines 4-11" in err


@pytest.mark.parametrize("fast", [False, True])
def test_stray_quotes_that_swallow_rows_get_a_note(fast, regress, reading):
    reading(fast)
    for swallowed in ('"Big,1,1\nc,7,7\n12",8,17\n', '",1,1\n",8,17\n'):
        data = "k,x,y\na,2,4.5\nb,5,9\nc,3,8.25\n" + swallowed
        status, out, err = regress(data, "-x", "x")
        assert (status, out) == (0, ",".join(ANSWER) + "\n") and "whole rows" in err and "line 5" in err
        regress(data, "-x", "x", "--strict").refuses("line 5", "quote")
    assert regress("k,x,y\n" + rows('"Ng, A, and\nothers",{x},{y}'), "-x", "x").err == ""


def test_a_changed_header_is_not_hidden_by_a_filter(regress):
    data = "k,x,y\n" + rows("a,{x},{y}") + "k,x,z\n" + rows("a,{x},{y}")
    regress(data, "--where", "k == 'a'").refuses("line 6", "names changed")


@pytest.mark.parametrize("fast", [False, True])
def test_a_header_of_years_that_changes_is_no_row(fast, regress, reading):
    reading(fast)
    first = "land,2019,2020\n" + rows("landes,{x},{y}")
    assert regress(first, "-H").out == ",".join(ANSWER) + "\n"
    regress(first + "land,2021,2022\n" + rows("a,{x},{y}"), "-H").refuses("line 6", "names changed", "--lines 6:")


def test_a_control_arm_may_fill_the_opening_rows(regress):
    data = "k,x,y\n" + "".join(f"none,{i % 9},{i % 9}\n" for i in range(3000)) + "drug,1,4\ndrug,2,5\n"
    assert regress(data, "y ~ x + k", "--names").out == "x,k=none,intercept\n1,-3,3\n"


def test_a_text_with_no_rows_says_what_it_had():
    for text, lines in [("", ()), ("\n \n", ()), ("x,y\n\n", ("x,y",)), ("Access Denied\n", ("Access Denied",))]:
        with pytest.raises(NoData) as raised:
            Table([Source(io.StringIO(text))], Hints())
        assert raised.value.lines == pickle.loads(pickle.dumps(raised.value)).lines == lines
