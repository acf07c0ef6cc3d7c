"""What a cell means: numbers, decimal marks, dates and times."""

import random
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import numpy as np
import pytest
from conftest import ON_PATH, process, seeds

from regress.core import dates
from regress.fast.blocks import numbers
from regress.fast.blocks.text import Text
from regress.reader.values import RowParser


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("$1,200.50", "1200.5"), ("-$5", "-5"), ("$-5", "-5"), ("($4)", "-4"), ("$(4)", "-4"), ("4.5-", "-4.5")],
        *[("12 %", "0.12"), ("1'234.5", "1234.5"), ("12,34,567", "1234567"), ("１２", "12"), ("1.5D+03", "1500")],
    ],
)
def test_number_forms(cell, value, regress):
    assert regress(f"x\ty\n0.0\t0\n1\t{cell}\n").out == f"{value}\t0\n"


def test_a_dollar_sign_shows_the_decimal_mark(regress):
    assert regress('0,$0\n1,"$1,200"\n').out == "1200,0\n"


def test_the_output_takes_a_decimal_comma_that_comes_late(regress):
    assert regress("1;1\n" * 9000 + "3;2,0\n").out == "0,5;0,5\n"
    assert regress("1;1\n3;2\n").out == "0.5;0.5\n"


def test_an_unused_column_does_not_set_the_decimal_mark(regress):
    data = "id;x;y\n12.345.670;1.125;2\n12.345.671;2.250;4\n"
    assert regress(data.replace(";", ","), "-x", "x").out == "1.7777777777777777,0\n"
    regress(data, "-x", "x").refuses("--decimal")
    assert regress(data.replace("12.345.670", "0,5"), "-x", "x", "--digits", 2, "-q").out == "0,0018;0\n"


@pytest.mark.parametrize(
    "form",
    [
        *["%Y-%m-%dT%H:%M:%SZ", "%Y%m%dT%H%M%S", "%Y/%m/%d %H:%M:%S", "%d.%m.%Y %H:%M:%S", "%d %b %Y %H:%M:%S"],
        *[
            "%B %d, %Y %I:%M:%S %p",
            "%d-%b-%Y %H:%M:%S UTC",
            "%d/%m/%Y %H:%M:%S",
            "%-m/%-d/%Y %-I:%M:%S %p",
            "%G-W%V-%uT%T",
        ],
    ],
)
@pytest.mark.parametrize("fast", [False, True])
def test_dates_as_people_write_them(form, fast, regress, reading):
    rng, start = random.Random(1), datetime(1970, 1, 1, tzinfo=UTC)
    times = [rng.randrange(-(10**9), 2 * 10**9) for _ in range(60)]
    reading(fast=fast, chunk=600)
    data = "".join(f"{(start + timedelta(seconds=time)).strftime(form)};{time}\n" for time in times)
    assert regress(data, "-x", "seconds(c1)") == (0, "1;0\n", "")


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("1970-02", 31 * 86400), ("1970-01-01t00:00:01,5z", 1.5), ("1970-01-01T01+01:00", 0), ("1970-01-01T00:00:60Z", 60)]
    + [
        (text, None)
        for text in ["1970-01-01X10:00", "1701011200000", "1970-02-30", "1970-01-01T24:30", "01/02/1970", "1/2/70"]
    ],
)
def test_dates_are_checked_by_shape(text, seconds):
    found = dates.seconds(text)
    assert (found and Fraction(*found)) == seconds


def test_shards_may_not_read_dates_in_different_orders(regress):
    shards = [regress(f"{day},1\n", "-x", "days(c1)", "--sums").out for day in ("31/01/2024", "01/31/2024")]
    regress("".join(shards), "--merge").refuses("days and months")


@seeds(60)
def test_numbers_of_every_width(seed):
    """Marks at every place in a word, in cells that are all alike, mostly alike or all different."""
    rng = random.Random(seed)
    widest = rng.choice([3, 9, 20, 55, 300])
    usual, likeness = (rng.randint(0, widest), rng.randint(0, widest)), rng.choice([0, 0.9, 1])
    exponents = rng.choice([0, 0, 0.05, 1])

    def cell():
        counts = usual if rng.random() < likeness else (rng.randint(0, widest), rng.randint(0, widest))
        whole, decimals = ("".join(rng.choices("0123456789", k=count)) for count in counts)
        text = rng.choice(["", "-", "+"]) + whole + "." * (bool(decimals) or rng.random() < 0.1) + decimals
        text += f"e{rng.randint(-12, 12):+03}" * (rng.random() < exponents)
        at = rng.randint(0, len(text))
        return text[:at] + rng.choice(".-/: x") + text[at:] if likeness < 1 and rng.random() < 0.05 else text

    cells = [cell() for _ in range(200)]
    ends = np.cumsum([len(each) + 1 for each in cells]) - 1
    text, starts = Text(memoryview(",".join([*cells, ""]).encode())), ends - [*map(len, cells)]
    found = numbers.read(text, starts, ends, ord("."), bool(exponents), rng.randint(0, 30))
    values = found.values.column()
    for each, value, valid, digits in zip(cells, values.values, found.valid, found.digits):
        match = re.fullmatch(r"[-+]?(?=\.?\d)(\d{0,48})(?:\.(\d{0,48}))?(e[-+]?\d+)?", each)
        assert valid == bool(match) or (widest > 20 and not valid), each
        if valid:
            assert Fraction(value, values.scale) == Fraction(each), each
            assert digits == (len(match[1] + match[2]) if match[2] else 0), each


@seeds(20)
def test_times(seed, regress, reading):
    rng = random.Random(seed)

    def time():
        day = rng.choice(["{}-{:02}-{:02}", "{}/{}/{}", "{2}.{1}.{0}"]).format(
            rng.choice([1969, 2024]), rng.randint(1, 12), rng.randint(1, 28)
        )
        clock = f"{rng.choice('T ')}{rng.randint(0, 23):02}:{rng.randint(0, 59):02}:{rng.randint(0, 60 + seed % 2):02}"
        clock += rng.choice(["", f".{rng.getrandbits(rng.randint(1, 40))}"]) + rng.choice(["", "Z", "-03:30"])
        return rng.choice([day + clock] * 5 + [day, day + clock[:6], day + clock[:3] + "+01:30", "NA"])

    data, options = (
        "t,y\n" + "".join(f"{time()},{rng.random():.2f}\n" for _ in range(150)),
        ["-x", "seconds(t),days(t)^2", "--sums"],
    )
    expected = regress(data, *options)
    reading(True, 2000)
    assert regress(data, *options) == expected and (seed % 2 or expected.status == 0)


@pytest.fixture(params=[False, True], ids=["rows", "blocks"])
def either_reader(request, reading):
    reading(fast=request.param, chunk=3000)


def numbered(cells, separator="\t"):
    return f"x{separator}y\n" + "".join(f"{row}{separator}{cell}\n" for row, cell in enumerate(cells))


def merged(regress, shards, *options):
    return regress("".join(regress(shard, "--sums", *options).out for shard in shards), "--merge")


@pytest.mark.parametrize("cell", ["4-", "2,500-", "2.500-", "$5€", "210 b"])
def test_a_flag_is_neither_a_sign_nor_a_missing_value(cell, regress):
    result = regress(numbered(["1", "2", cell, "4"]))
    result.refuses("line 4", cell)
    assert "--na" not in result.err


def test_a_marker_shows_no_decimal_mark(regress, either_reader):
    assert regress(numbered(["0,5", "-99.9", "2,5"]), "--na", "-99.9").out == "1\t0,5\n"
    assert regress(numbered(["0", "1,234", "2"]), "--na", "1,234").out == "1\t0\n"


@pytest.mark.parametrize("rows", [2, 6000])
@pytest.mark.parametrize(("early", "late"), [("480", "1,020"), ("1,020", "480")])
def test_a_comma_between_semicolons_may_part_thousands(rows, early, late, regress, either_reader):
    cells = [early] * rows + [late] * 20
    regress(numbered(cells, ";")).refuses("1,020", "--decimal .")
    assert regress(numbered(cells, ";"), "--decimal", ".") == regress(numbered(cells, ";").replace(",", ""))
    for proof in ("2,5", "0,480"):
        data = numbered([*cells, proof], ";")
        assert regress(data) == regress(data, "--decimal", ",")


def test_shards_share_their_doubt_of_a_comma(regress):
    shards = ["1;480\n2;730\n", "3;1,020\n4;1,260\n"]
    merged(regress, shards).refuses("--decimal")
    shards.append("5;2,5\n")
    assert merged(regress, shards) == regress("".join(shards))
    sums = "".join(regress(shard, "--sums").out for shard in shards)
    assert regress(sums, "--merge", "--sums") == regress("".join(shards), "--sums")


@pytest.mark.parametrize("rows", [2, 6000])
def test_two_currencies_in_a_column(rows, regress, either_reader):
    data = numbered(["$1.00"] * rows + ["50¢"] * 30)
    regress(data).refuses(f"line {rows + 2},", "'¢'", "'$' (in, line 2)")
    assert regress(data, "--where", f"x < {rows}").out == "0\t1\n"
    assert regress("$1,€2\n$2,€4\n" * rows).out == "2,0\n"


def test_two_currencies_in_two_shards(regress):
    merged(regress, ["1,$1\n", "2,50¢\n"]).refuses("'¢'", "'$'")


def test_a_late_dash_among_money(regress, either_reader):
    data = numbered(["$1"] * 6000 + ["-"] * 20)
    regress(data).refuses("line 6002,", "--not-na -")
    assert regress(data, "--na", "-").out == regress(data.replace("$", "")).out == "0\t1\n"


def test_advice_for_a_category_that_the_opening_rows_did_not_show(regress):
    data = "k,y\n" + "NA,1\n" * 9000 + "drug,3\nnone,1\n"
    regress(data, "y ~ k").refuses("factor(k)")
    assert regress(data, "y ~ factor(k)", "-q").out == "-2,3\n"


def clock(seconds):
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}"


def strftime(form):
    return lambda seconds: datetime.fromtimestamp(seconds, UTC).strftime(form)


def with_dots(write):
    return lambda seconds: write(seconds).replace("AM", "a.m.").replace("PM", "p.m.")


@pytest.mark.parametrize(
    ("write", "form", "longest", "more"),
    [
        (clock, "", 500_000, "0"),
        (lambda seconds: clock(seconds) + ".5", "", 500_000, "-0.5"),
        (lambda seconds: clock(seconds) + ",5", "", 500_000, "-0.5"),
        (clock, "%H:%M:%S", 500_000, "0"),
        (lambda seconds: f"{seconds // 60}:{seconds % 60:02}.25", "%M:%S.%f", 9000, "-0.25"),
        (strftime("%I:%M:%S %p"), "", 86400, "0"),
        (with_dots(strftime("%Y-%m-%d %I:%M:%S %p")), "", 500_000, "0"),
        (strftime("%Y-%m-%d %H:%M:%S EST"), "", 500_000, "0"),
        (strftime("%d/%m/%y %H:%M:%S EST"), "%d/%m/%y %H:%M:%S", 500_000, "0"),
        (strftime("%d/%m/%y %H:%M:%S GMT"), "%d/%m/%y %H:%M:%S %Z", 500_000, "0"),
        (with_dots(strftime("%b %d %Y %I:%M:%S %p")), "%b %d %Y %I:%M:%S %p", 500_000, "0"),
        (strftime("%b %d %H:%M:%S"), "%b %d %H:%M:%S", 500_000, "2208988800"),
    ],
)
@pytest.mark.filterwarnings("error")
def test_times_between_blanks(write, form, longest, more, regress, either_reader):
    times = random.Random(1).choices(range(longest), k=200)
    term = f"seconds(c1, '{form}')" if form else "seconds(c1)"
    assert regress("".join(f"{write(time)} {time}\n" for time in times), "-x", term) == (0, f"1 {more}\n", "")


def test_a_time_of_two_fields_is_ambiguous(regress):
    data = "t,y\n01:30,90\n75:00,4500\n"
    regress(data, "y ~ seconds(t)").refuses("'%H:%M'", "'%M:%S'")
    assert regress(data, "y ~ seconds(t, '%M:%S')").out == "1,0\n"


@pytest.mark.parametrize("names", [("EDT", "EST"), ("GMT", "BST")])
def test_a_zones_name_may_not_change(names, regress, either_reader):
    shards = ["".join(f"2024-11-03 01:{minute:02} {name} {minute}\n" for minute in range(60)) for name in names]
    regress("".join(shards), "-x", "seconds(c1)").refuses("line 61,", names[1], "offset")
    merged(regress, shards, "-x", "seconds(c1)").refuses(names[1])


def test_a_label_after_a_time_is_no_zone(regress):
    assert regress("1970-01-01 00:00 WEST 0\n1970-01-01 00:01 EAST 60\n", "-x", "seconds(c1)").out == "1 0\n"


def test_a_format_matches_no_local_zone():
    options = ["-x", "seconds(c1, '%Y-%m-%d %H:%M %Z')"]
    result = process("2024-11-03 00:00 EDT,0\n2024-11-03 01:00 EST,2\n", *options, env=ON_PATH | {"TZ": "EST5EDT"})
    result.refuses("%Z", "'EDT'")


def test_a_time_on_the_clock_ignores_its_offset():
    assert dates.seconds("1970-01-01T01:00-05:00", on_the_clock=True) == (3600, 1)
    assert Fraction(*dates.by_format("1970 01 -0500", "%Y %H %z", on_the_clock=True)) == 3600


def test_a_column_that_only_a_test_reads_keeps_no_texts(regress, either_reader, monkeypatch):
    parsers = []
    start = RowParser.__init__
    monkeypatch.setattr(RowParser, "__init__", lambda self, *rules: parsers.append(self) or start(self, *rules))
    monkeypatch.setattr("regress.fast.blocks.labels._MOST_KEPT", 10)
    data = "id,x,y\nNA,1,7\n" + "".join(f"id{row},{row},{2 * row}\nx,1,9\n" for row in range(900))
    assert regress(data, "y ~ x", "--where", "id != 'x'", "--stats", "n").out == "2,0,900\n"
    assert max(len(levels.texts) for parser in parsers for levels in parser.levels.values()) == 3
