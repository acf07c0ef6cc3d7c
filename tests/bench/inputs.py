"""Seeded inputs for the benchmarks. Each is some megabytes of distinct rows, repeated up to its size."""

import random
from pathlib import Path

MB = 1_000_000


def _values(rng, columns, scale):
    xs = [rng.uniform(-scale, scale) for _ in range(columns - 1)]
    return [*xs, sum(x * (-1) ** i for i, x in enumerate(xs)) / len(xs) ** 0.5 + scale * rng.gauss(0.1, 0.1)]


def plain(columns, form, separator=",", scale=1000):
    return "", lambda rng, _: separator.join(form % value for value in _values(rng, columns, scale)) + "\n"


def grouped(groups):
    """A key, a positive weight, three predictors (the first positive) and the response."""

    def row(rng, _):
        first, *rest = _values(rng, 4, 1000)
        numbers = ",".join(f"{value:.4f}" for value in [abs(first) + 1, *rest])
        return f"k{rng.randrange(groups)},{rng.uniform(0.1, 9):.2f},{numbers}\n"

    return "key,w,a,b,c,y\n", row


def export(style):
    """As saved by a spreadsheet, or by R's write.csv or write.csv2: text, ragged decimals and 1% of cells missing."""
    separator, missing = (";" if style == "csv2" else ","), ("" if style == "sheet" else "NA")

    def row(rng, number):
        cells = [missing if rng.random() < 0.01 else f"{round(value, 4):.12g}" for value in _values(rng, 4, 1000)]
        cells = [cell.replace(".", ",") for cell in cells] if style == "csv2" else cells
        label = rng.choice(["north", "south", "east end", "west"])
        labels = [label] if style == "sheet" else [f'"{number + 1}"', f'"{label}"']
        return separator.join(labels + cells) + "\r\n"

    names = ["site", "a", "b", "c", "y"]
    return separator.join(names if style == "sheet" else [f'"{name}"' for name in ["", *names]]) + "\r\n", row


def write(path: Path, kind, size=0, rows=0, distinct=10 * MB):
    if not path.exists():
        (header, row), rng, lines, length = kind, random.Random(path.name), [], 0
        while len(lines) < rows or length < min(size, distinct):
            lines.append(row(rng, len(lines)))
            length += len(lines[-1])
        body, unfinished = "".join(lines).encode(), path.with_suffix(".part")
        with unfinished.open("wb") as file:
            file.write(header.encode())
            for _ in range(max(1, size // distinct)):
                file.write(body)
        unfinished.rename(path)
    return path


def panel(firms=150_000, levels=12, key="f{}"):
    """Some 50 bytes a row: two effects, a category, a weight, three predictors and the response."""

    def row(rng, _):
        firm, year, level = rng.randrange(firms), rng.randrange(25), rng.randrange(levels)
        a, b, c = (rng.gauss(firm % 7, 10) for _ in range(3))
        y = a - b / 2 + c / 4 + firm % 11 + year / 5 + level + rng.gauss(0, 5)
        return f"{key.format(firm)},{2000 + year},region{level},{rng.randint(1, 9)},{a:.3f},{b:.3f},{c:.3f},{y:.3f}\n"

    return "firm,year,region,w,a,b,c,y\n", row


def spelled(*forms):
    """Four columns, each cell in the next of these forms, which take a random number and the generator."""
    return (
        "a,b,c,y\n",
        lambda rng, _: ",".join(forms[i % len(forms)](x, rng) for i, x in enumerate(_values(rng, 4, 5000))) + "\n",
    )


def with_text(header, text):
    return (
        f"{header},a,b,c,y\n",
        lambda rng, n: f"{text(rng, n)},{','.join(f'{x:.4f}' for x in _values(rng, 4, 1000))}\n",
    )


def dated_panel(firms):
    """A panel with a date, its month ready made, a flag that is `b > 0`, and six predictors."""

    def row(rng, number):
        firm, year, month = rng.randrange(firms), 2000 + rng.randrange(25), 1 + rng.randrange(12)
        xs = [rng.gauss(firm % 7, 10) for _ in range(6)]
        y = xs[0] - xs[1] / 2 + xs[2] / 4 + firm % 11 + month / 5 + rng.gauss(0, 5)
        labels = f"f{firm},{year},region{rng.randrange(12)},{year}-{month:02}-{1 + number % 28:02},{month},{xs[1] > 0}"
        return f"{labels},{rng.randint(1, 9)},{','.join(f'{value:.3f}' for value in [*xs, y])}\n"

    return "firm,year,region,day,month,flag,w,a,b,c,d,e,f,y\n", row
