"""What a cell means: numbers, decimal marks, dates and times."""

import random
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import numpy as np
import pytest
from conftest import seeds

from regress.core import dates
from regress.fast.blocks import numbers
from regress.fast.blocks.text import Text


@pytest.mark.parametrize(
    ("cell", "value"),
    [
        *[("$1,200.50", "1200.5"), ("-$5", "-5"), ("$-5", "-5"), ("($4)", "-4"), ("$(4)", "-4"), ("4-", "-4")],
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
