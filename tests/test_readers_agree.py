"""The block reader gives the row reader's sums, notes and first error, however the input is cut and shared."""

import random
import re

import pytest
from conftest import seeds

from regress.reader.rows import RowReader

FORMS = [
    lambda r: str(r.randint(-999, 999)),
    lambda r: str(r.randint(-(10**19), 10**19)),
    lambda r: f"{r.uniform(-1000, 1000):.4f}",
    lambda r: f"{r.uniform(-1e7, 1e7):+.9f}",
    lambda r: f"{r.uniform(0, 99):.{r.randint(0, 6)}f}",
    lambda r: repr(r.gauss(0, 1) * 10 ** r.randint(-6, 3)),
    lambda r: f"{r.gauss(0, 1) * 10 ** r.randint(-4, 9):.6e}",
    lambda r: f"{r.gauss(0, 1e-30):.18E}",
    lambda r: f"{r.randint(0, 99)}{r.choice('eEdD')}{r.choice(['', '+', '-'])}{r.randint(0, 12):0{r.randint(1, 4)}}",
    lambda r: (
        r.choice(["${:.2f}", "{:.1f}%", "({:.0f})", "−{:.3f} €", "{:_.2f}", "{:011_.0f}"])
        .format(r.uniform(0, 1e5))
        .replace("_", "'")
    ),
    lambda r: f"{r.random():.3f}e-{r.randint(0, 90)}",
    lambda r: r.choice(["-.5", "+3.", "007", ".25", "0", "-0.0", "99999999", "-99999999.99999999", "-999"]),
]
ODD_CELLS = [
    "",
    "NA",
    "-",
    ".",
    "?",
    "***",
    "#N/A",
    "1e-300",
    "2e150",
    "$5",
    "(4)",
    "12%",
    "−3",
    "0." + "3" * 60,
    "-999.0",
]
BAD_CELLS = ["x", "1e", "e5", "--1", "1..2", "+", "1e+", "1-2", "inf", "1e999", "\0", "1e5.5", "-e1", "1\x0c2", ".e1"]
LABELS = ["a", "b", "c", "10", "São", "NA", "e", "1.5", "Grand", "x" * 70]
ODD_LABELS = [
    '"a,b;c|d\te f"',
    '"a ""q"" b"',
    '""',
    '5"',
    '"3"0',
    "#3",
    "Total",
    "sub-total",
    '"TOTAL"',
    '"North Total "',
    '"South total     "',
    "a Totals",
    "Total\xa0",
    "Average:",
    "Note:",
    "metal",
    "\ufeffb",
    "a#b",
]
BROKEN_LABELS = [
    '"a,1,2\n1,2,3\n1;2;3\n1;2;3\n1,2,3,4\n1,2,3,4\nb"',
    '"a\n1,2;3\nb"',
    '"\n"',
    '"a,\n""\n# x"',
    '"a\r\n\r\nb,"',
    '"ends\n"',
    '"a\nb"c',
]
ODD_LINES = ["", "  ", "# remark", "# n0 other", "# n0,n1,other", '# a,"b', "---", "```", "(3 rows)"]
LAST_LINES = ["Source: the office", "Total"]
TERMS = [
    "c{0}",
    "c{0}*c{1}",
    "(c{0}-0.5*c{1})",
    "abs(c{0})^3",
    "sin(2*pi*c{0})",
    "c{0}/7",
    "log(abs(c{0})+1)",
    "sqrt(c{0}^2)",
]


def random_table(rng):
    separator, ending = rng.choice(",,\t;| "), rng.choice(["\n", "\n", "\r\n", "\r"])
    mark = "," if separator != "," and rng.random() < 0.3 else "."
    forms = [rng.sample(FORMS, rng.choice([1, 1, 2])) for _ in range(rng.randint(2, 5))]
    labels = LABELS + BROKEN_LABELS[:-1] * (separator != " " and rng.random() < 0.2)
    label_at, oddness = rng.choice([None, 0, 0, 1]), rng.choice([0, 0.02, 0.2])
    faults = rng.choice([0, 0, 0, 0.004])
    pad, quote = rng.choice([0, 0, 1, 9]), rng.choice([0, 0, 0.3, 1])
    before, after = rng.choice([("", ""), ("", ""), ("", separator), (separator, separator)])

    def row(is_clean):
        def odd(chance=oddness):
            return not is_clean and rng.random() < chance

        cells = [rng.choice(each)(rng) for each in forms]
        cells = [rng.choice(BAD_CELLS) if odd(faults) else rng.choice(ODD_CELLS) if odd() else cell for cell in cells]
        cells = [cell.replace(".", mark) if cell != "." else cell for cell in cells]
        cells = [f'"{cell}"' if rng.random() < quote or (separator == " " and not cell) else cell for cell in cells]
        if label_at is not None:
            cells.insert(label_at, rng.choice(ODD_LABELS + BROKEN_LABELS * (separator != " ") if odd() else labels))
        if odd(oddness / 2):
            return rng.choice([*ODD_LINES, header, separator * (len(cells) - 1), "#" + separator.join(cells)])
        cells = [" " * rng.randint(0, pad) + cell + " " * (pad > 1 and "\n" not in cell) for cell in cells]
        remark = " # 1 2" if separator == " " and odd() else ""
        return before + separator.join(cells + ["7"] * odd(faults)) + after + remark

    width = len(forms) + (label_at is not None)
    header = before + separator.join(rng.choice([f"n{i}", f"n{i}", f"n{i}", str(i)]) for i in range(width)) + after
    lines = [header, *(row(number < 12) for number in range(rng.randint(20, 250)))]
    numeric = [i + 1 for i in range(width) if i != label_at]
    terms = [
        rng.choice(TERMS if rng.random() < 0.4 else TERMS[:1]).format(i, rng.choice(numeric)) for i in numeric[:-1]
    ]
    options = ["-d", separator, "-H", "--decimal", mark, "--na", "-"]
    if rng.random() < 0.8:  # Otherwise these may be refused as codes, on which the readers must agree too.
        options += ["--not-na", "-999", "--not-na", "-99999999.99999999"]
    options += [
        "-y",
        f"c{numeric[-1]}",
        "-x",
        ",".join(rng.sample(terms, rng.randint(1, len(terms)))),
        "-p",
        rng.choice([1, 1, 3]),
    ]
    options += rng.choice([[], [], ["-w", f"abs(c{numeric[0]})"]]) + ["--strict"] * (rng.random() < 0.05)
    options += rng.choice([[], [], ["--na", "-999"]]) + rng.choice([[], [], ["--where", f"c{numeric[0]} < 50"]])
    if label_at is not None:
        label = f"c{label_at + 1}"
        options += rng.choice(
            [[], ["-g", label], ["-g", f"{label},{label}"], ["--absorb", label], ["--where", f"{label} != 'a'"]]
        )
    text = ending.join(lines + rng.sample(LAST_LINES, rng.choice([0, 0, 1, 2]))) + ending * rng.randint(0, 1)
    return text, options


def check(seed, regress, reading, cores):
    rng = random.Random(seed)
    data, options = random_table(rng)
    options += ["--sums"] if seed % 4 else ["--residuals", *rng.choice([[], ["--digits", 2], ["-D", ";"]])]
    reading()
    expected = regress(data, *options)
    reading(chunk=rng.randint(20, 200))
    assert regress(data, *options) == expected
    reading(True, rng.choice([300, 1500, 1 << 19]), cores)
    assert regress(data, *options) == expected


@seeds(200)
def test_in_blocks(seed, regress, reading):
    check(seed, regress, reading, cores=1 if seed % 5 else 2 + seed % 3)


@seeds(150)
def test_several_models_in_blocks(seed, regress, reading):
    """The models have different cells, so that a row may be complete, incomplete, faulty or a footer for only some."""
    rng = random.Random(seed + 1_000_000)
    data, options = random_table(rng)
    response = options[options.index("-y") + 1]
    first, *others = options[options.index("-x") + 1].split(",")
    options[options.index("-x") + 1] = first
    options += ["--json", "--stats", "n,se"]
    for term in [*others, f"abs({response})"]:
        options += ["-y", term]
    reading()
    expected = regress(data, *options)
    reading(chunk=rng.randint(20, 200))
    assert regress(data, *options) == expected
    reading(True, rng.choice([300, 1500, 1 << 19]), cores=1 if seed % 5 else 3)
    assert regress(data, *options) == expected


@pytest.mark.parametrize(
    "line",
    [
        "{a:.4f},{b:.4f}\r\n",
        "{a:12.3f} {b:12.3f}\n",
        "{a!r}\t{b:.6e}\n",
        "{a:.0f}, {b:.2f},\n",
        '"two\nlines {n}",{a:.2f},{b:.2f}\n',
        '"${a:,.2f}",{b:.1%}\n',
        '"{n}","a, b",{a:g},{gap}\n',
        "| {a:9.2f} | {b:9.2f} |\n",
    ],
)
def test_ordinary_rows_do_not_reach_the_row_reader(line, regress, reading, monkeypatch):
    rng, handed = random.Random(1), []
    values = [(rng.uniform(-1000, 1000), rng.uniform(-9, 9)) for _ in range(9000)]
    lines = [line.format(a=a, b=b, n=n, gap=b if n % 99 else "NA") for n, (a, b) in enumerate(values)]
    lines[6000] = re.sub(r"{a.*?}", "1e-399", line).format(b=1.5, n=0, gap=1)
    read = RowReader.read
    monkeypatch.setattr(
        RowReader, "read", lambda self, lines, audit: read(self, (handed.append(x) or x for x in lines), audit)
    )
    reading(fast=True)
    assert float(re.split("[,\t| ]", regress("".join(lines), "--stats", "n").out)[-1]) > 8900
    assert 1 <= len(handed) < 40
