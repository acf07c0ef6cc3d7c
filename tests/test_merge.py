"""Partial sums, and the recipes that spread them over files, cores and machines."""

import decimal
import json
import random
import re
import subprocess

import pytest
from conftest import ON_PATH, ROOT, process

STORED = (ROOT / "testdata" / "v1.sums").read_text()
PLANTS = (ROOT / "testdata" / "plants.csv").read_text()


def test_version_1_still_opens(regress):
    """Never write testdata/v1.sums again: it stands for the files that users have kept."""
    options = ["-x", "days(sown),dose^2", "-y", "height", "-w", "light", "-g", "bed"]
    for report in (["--names", "--stats", "se,n"], ["--json"], ["--at", "2024-03-01,2"]):
        assert (
            regress(STORED, "--merge", *report).out == regress(PLANTS + "south,NA,1,1,1\n", *options, *report).out != ""
        )


def test_version_3_still_opens(regress):
    """Nor testdata/v3.sums. It has the trace of a header, then derived labels, contrasts and a declared code."""
    stored = (ROOT / "testdata" / "v3.sums").read_text()
    formula = "height ~ pmin(dose, 8) + light + bed:I(light*light) + I(dose > 2) + factor(month(sown))"
    options = [formula, "-g", "year(sown)", "--not-na", "-999"]
    table = PLANTS + "north,2024-03-02,1,10,-999\n"
    for report in (["--names", "--stats", "se,n"], ["--json"], ["--at", "dose=2,light=9,bed=south,sown=2024-03-09"]):
        assert regress(stored, "--merge", *report).out == regress(table, *options, *report).out != ""


@pytest.mark.parametrize("seed", range(40))
def test_any_split_gives_the_same_bytes(seed, regress):
    rng = random.Random(seed)
    separator, mark = rng.choice([(",", "."), (";", ","), ("\t", ","), (" ", ".")])

    def cell():
        return "NA" if rng.random() < 0.05 else f"{rng.uniform(1, 99):.{rng.choice([0, 1, 2, 16])}f}".replace(".", mark)

    header = separator.join("kwaby") + "\n"
    lines = [separator.join([rng.choice(["p", "q", "q", "NA"]), *(cell() for _ in range(4))]) + "\n" for _ in range(40)]
    model = rng.choice([["-x", "a,b"], ["-x", "log(a),b", "-p", 2, "-w", "w"], ["-g", "k", "--sigma", "w"]])
    cuts = sorted(rng.choices(range(41), k=rng.randint(1, 9)))
    shards = [regress(header + "".join(lines[a:b]), "--sums", *model).out for a, b in zip([0, *cuts], [*cuts, 40])]
    rng.shuffle(shards)
    for report in (["--names", "--stats", "se,r"], ["-s"], ["--json", "--digits", 50], ["--at", "2,3"], ["--sums"]):
        assert (
            regress("".join(shards), "--merge", *report).out
            == regress(header + "".join(lines), *model, *report).out
            != ""
        )


def test_many_terms_merge_to_the_same_bytes(regress):
    rng = random.Random(1)
    lines = [",".join(f"{rng.random():.{rng.randint(1, 2 + i // 60)}f}" for _ in range(56)) + "\n" for i in range(70)]
    shards = regress("".join(lines[:30]), "--sums").out + regress("".join(lines[30:]), "--sums").out
    report = ["--stats", "se,sigma", "--digits", 100]
    assert regress(shards, "--merge", *report) == regress("".join(lines), *report)


def test_empty_shards(regress):
    assert (
        regress("", "--sums") == regress("\n# nothing\n", "--sums") == regress("", "--merge", "--sums") == (0, "", "")
    )
    regress("", "--merge").refuses("no data")


def sums_of(regress, shards, *options):
    results = [regress(shard, "--sums", *options) for shard in shards]
    assert not any(result.status for result in results), results
    return "".join(result.out for result in results)


@pytest.mark.parametrize(
    ("header", "rest", "options"),
    [
        ("x,y\n", "x,y\n1,2\n2,5\n", []),
        ("x,y\n", "1,2\n2,5\n", []),
        ("x\tk\ty\n", "1\ta\t2\n2\ta\t5\n3\tb\t1\n4\ta\t7\n5\tb\t5\n", ["-x", "1,2", "-p", 2]),
        ('"","x","y"\r\n', '"1",1,2\r\n"2",2,5\r\n', []),
        ("x y\n", "  x   y\n1 2\n2 5\n", []),
        ("Log of the day\nx;y\n", "x;y\n1;2\n2;5\n", []),
        ("x,y\ns,m\n", "x,y\n1,2\n2,5\n", []),
        ("| x | y |\n|---|---|\n", "| x | y |\n| 1 | 2 |\n| 2 | 5 |\n", []),
        ("sep=;\nx;y\n", "x;y\n1;2\n2;5\n", []),
    ],
)
def test_a_shard_that_is_only_a_header_counts(header, rest, options, regress):
    whole = regress(header + rest, "--json", *options).out
    trace, sums = sums_of(regress, [header], *options), sums_of(regress, [rest], *options)
    assert regress(trace + trace, "--merge", "--sums").out == trace
    regress(trace, "--merge").refuses("no data")
    for lines in (trace + sums, sums + trace):
        assert regress(lines, "--merge", "--json").out == whole != ""


@pytest.mark.parametrize(
    ("text", "rest"),
    [
        ("Access Denied\n", "x,y\n1,2\n2,5\n"),
        ("Access Denied\n", "1 2\n2 5\n"),
        ("Sorry, try later\n", "1,2\n2,5\n"),
        ("<html>Gateway Timeout</html>\n", "1,2\n2,5\n"),
        ("x,y\nconnection reset\n", "x,y\n1,2\n2,5\n"),
        ("y,x\n", "x,y\n1,2\n2,5\n"),
        (",x,y\n", "1,5,2\n2,3,5\n3,9,1\n4,1,1\n"),
        ("x,y\n", "1,5,2\n2,3,5\n3,9,1\n4,1,1\n"),
    ],
)
def test_any_other_text_in_place_of_a_shard_is_refused(text, rest, regress):
    regress(sums_of(regress, [text, rest]), "--merge").refuses("line 1", "no rows", text.splitlines()[-1])


def test_a_shard_whose_category_has_no_value(regress):
    shards = ["k,x,y\na,1,2\nb,2,5\na,3,4\nb,5,5\n", "k,x,y\nNA,1,2\n"]
    regress(sums_of(regress, shards, "-x", "x,k"), "--merge").refuses("factor(k)")
    merged = regress(sums_of(regress, shards, "-x", "x,factor(k)"), "--merge")
    assert merged.out == regress("".join(shards), "-x", "x,k").out != ""


def test_names_come_from_the_shard_that_has_them(regress):
    shards = regress("1,2\n", "--sums").out + regress("x,y\n2,4\n", "--sums").out
    assert regress(shards, "--merge", "--names").out == "x,intercept\n2,0\n"
    regress(shards + regress("a,b\n3,6\n", "--sums").out, "--merge").refuses("a and b", "x and y")


@pytest.mark.parametrize(
    ("first", "second", "words"),
    [
        ("1,2\n", "1,2,3\n", "different model"),
        ("x,y\n1,2\n", "y,x\n1,2\n", "different columns"),
        ("1,2\n", "1;2\n", "different table"),
        ("1,2\n", "1,oops\n", "failed"),
        ("1\t2.5\n", "1\t2,5\n", "--decimal"),
    ],
)
def test_shards_that_disagree(first, second, words, regress):
    regress(regress(first, "--sums").out + regress(second, "--sums").out, "--merge").refuses("line 2", words)


def test_damage(regress):
    line = regress("1,2,1\n2,1,3\n3,5,2\n4,4,4\n", "--sums").out
    regress(line[:-20], "--merge").refuses("cut off")
    regress("[" * 100_000, "--merge").refuses("sums")
    changes = [({"version": 4}, "version"), ({"unit": "7"}, "damaged"), ({"unit": "1" + "0" * 100_000}, "limit")]
    # Each pair of these sums could be, but not all of them at once.
    changes.append(({"sums": ["10", "9", "10", "9", "-9", "10", "0", "0", "0", "1"]}, "damaged"))
    for change, words in changes:
        regress(json.dumps(json.loads(line) | change), "--merge").refuses(words)


def test_impossible_sums_of_many_terms(regress):
    fields = json.loads(regress("1," * 60 + "1\n", "--sums").out)
    fields["sums"] = [str(10 if i == j else -9) for i in range(62) for j in range(i + 1)]
    regress(json.dumps(fields | {"n": 100}), "--merge").refuses("damaged")


def recipe(language, word):
    docs = (ROOT / "README.md").read_text() + (ROOT / "regress" / "docs" / "manual.md").read_text()
    blocks = re.findall(rf"```{language}\n(.*?)```", docs, re.DOTALL)
    [block] = [block for block in blocks if word in block]
    return block


def shell(command, folder):
    environment = {**ON_PATH, "MAKEFLAGS": ""}
    return subprocess.run(
        command, shell=True, cwd=folder, env=environment, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def table(rows, seed=0):
    rng = random.Random(seed)
    return "".join(f"{rng.random()!r},{rng.uniform(-9, 9):.3f},{rng.gauss(0, 1):.5e}\n" for _ in range(rows))


def test_the_make_recipe(tmp_path):
    (tmp_path / "Makefile").write_text(recipe("make", "--merge"))
    (tmp_path / "days").mkdir()
    days = [table(rows, day) for day, rows in enumerate([50, 0, 1, 70])]
    for day, rows in enumerate(days):
        (tmp_path / "days" / f"{day}.csv").write_text("a,b,y\n" + rows)
        if day >= 2:
            assert shell("make -j 2", tmp_path).count("--sums") == (3 if day == 2 else 1)
            assert (tmp_path / "fit.txt").read_text() == process("".join(days[: day + 1])).out
    (tmp_path / "days" / "0.csv").unlink()
    assert "--sums" not in shell("make", tmp_path)
    assert (tmp_path / "fit.txt").read_text() == process("".join(days[1:])).out


@pytest.mark.cluster
def test_the_parallel_recipe(tmp_path):
    data = "a,b,y\n" + table(200_000)
    (tmp_path / "huge.csv").write_text(data)
    assert shell(recipe("sh", "parallel"), tmp_path) == process(data).out
    (tmp_path / "huge.csv").write_text(data + "1,oops,3\n" + table(50_000))
    assert shell(f"({recipe('sh', 'parallel')}) || echo failed", tmp_path) == "failed\n"


@pytest.mark.cluster
@pytest.mark.parametrize("rows", [5, 100_000])
def test_the_spark_recipe(rows, tmp_path):
    """Five rows leave most of the partitions empty."""
    (tmp_path / "huge.csv").write_text(table(rows))
    (tmp_path / "job.py").write_text(recipe("python", "pyspark"))
    python = ROOT / ".cluster" / "bin" / "python"
    assert (
        shell(f"SPARK_LOCAL_IP=127.0.0.1 PYSPARK_PYTHON={python} {python} job.py", tmp_path) == process(table(rows)).out
    )


def test_version_2_still_opens(regress):
    """Never write testdata/v2.sums again, either."""
    stored, firms = ((ROOT / "testdata" / name).read_text() for name in ("v2.sums", "firms.csv"))
    options = ["sales ~ ads*factor(year) | firm", "-w", "staff", "-g", "region"]
    assert regress(stored, "--merge", "--json").out == regress(firms, *options, "--json").out != ""


def test_version_1_merges_with_new_sums(regress):
    options, more = ["-x", "days(sown),dose^2", "-y", "height", "-w", "light", "-g", "bed"], "north,2024-05-01,3,9,30\n"
    new = regress("bed,sown,dose,light,height\n" + more, *options, "--sums").out
    assert regress(STORED + new, "--merge").out == regress(PLANTS + more, *options).out != ""


def test_undecodable_keys_stay_distinct_in_valid_unicode(regress):
    data = "k,x,y\n\udce9,1,1\n\udce9,2,2\n\udce8,1,1\n\udce8,2,3\n"
    sums = regress(data, "-g", "k", "--sums").out
    rewritten = "".join(json.dumps(json.loads(line), ensure_ascii=False) + "\n" for line in sums.splitlines()).encode()
    assert regress(rewritten, "--merge").out == regress(data, "-g", "k").out == "\udce8,2,-1\n\udce9,1,0\n"


@pytest.mark.parametrize("fast", [False, True])
def test_groups_of_very_many_terms_keep_a_triangle_each(fast, regress, reading, monkeypatch):
    firms = (ROOT / "testdata" / "firms.csv").read_text() + "M,2020,south,1,NA,1,1\n"
    options = ["sales ~ ads + price + factor(year)", "-g", "region", "-w", "staff"]
    sums, robust = regress(firms, *options, "--sums").out, regress(firms, *options, "--robust", "--json")
    reading(fast, 400)
    monkeypatch.setattr("regress.sums.plan.TERMS_IN_STACKS", 0)
    assert regress(firms, *options, "--sums").out == regress(sums, "--merge", "--sums").out == sums != ""
    assert regress(firms, *options, "--robust", "--json") == robust


def with_table_fields(line, **more):
    fields = json.loads(line)
    return json.dumps(fields | {"table": fields["table"] | more}) + "\n"


def test_sums_carry_the_columns_of_percentages(regress):
    shards = regress("x,y\n10%,1\n", "--sums").out + regress("x,y\n0.2,200%\n", "--sums").out
    assert json.loads(regress(shards, "--merge", "--sums").out)["table"]["percentages"] == [1, 2]


def test_sums_carry_a_frames_order_of_levels(regress):
    line = regress("k,y\nlow,1\nlow,1\nhigh,3\n", "y ~ k", "--sums").out

    def ordered(*levels):
        return with_table_fields(line, level_orders=[[1, levels]])

    assert regress(line + ordered("low", "high"), "--merge").out == "2,1\n"
    assert json.loads(regress(ordered("low", "high"), "--merge", "--sums").out)["version"] == 3
    regress(ordered("low", "high") + ordered("high", "low"), "--merge").refuses("line 2", "levels of k")
    fields = json.loads(regress(ordered("high", "low") + ordered("high", "low", "mid"), "--merge", "--sums").out)
    assert (fields["version"], fields["table"]["level_orders"]) == (2, [[1, ["high", "low", "mid"]]])


def test_times_with_no_date_in_version_2_still_count_from_1900(regress):
    old = json.loads(regress("t,y\n1900-01-01T00:01,1\n1900-01-01T00:02,3\n", "y ~ seconds(t)", "--sums").out)
    old["model"]["predictors"][0][1] = "seconds(c1,'%H:%M')"
    old = json.dumps(old | {"version": 2}) + "\n"
    for sums in (old, regress(old, "--merge", "--sums").out):
        assert regress(sums, "--merge", "--at", "00:03").out == "00:03,5\n"
    new = regress("t,y\n00:03,5\n", "y ~ seconds(t, '%H:%M')", "--sums").out
    regress(old + new, "--merge").refuses("different model")


def test_long_sums_owe_nothing_to_the_decimal_context(regress):
    sums = regress("1e390,1e-390\n3,7\n", "--sums")
    with decimal.localcontext(prec=3, traps=[decimal.Inexact, decimal.Rounded]) as context:
        assert regress(sums.out, "--merge", "--sums") == sums and sums.status == 0
        assert not any(context.flags.values())
