"""Each line is used, noted or refused; and a table cut into files or shards gives what the whole does, or an error."""

import random
import re
from fractions import Fraction
from pathlib import Path

import oracle
from conftest import seeds

TITLES = ["Results", "Trial of 12 May north field report", "Exported by the logger", "Operator: Kim"]
FOOTERS = ["Source: the office", "End of report", "* provisional figures", "Printed on 2024-01-02 by the logger"]


class Table:
    """Lines, each with its role: silent, header, row, noted or fault."""

    def __init__(self, rng):
        self.rng = rng
        self.separator = rng.choice(",;\t| ")
        self.mark = rng.choice(".,") if self.separator in ";\t" else "."
        self.names = ["dose", "mass", "gain"][-rng.randint(2, 3) :]
        self.labels = rng.choice([None, None, "text", "numbers"])
        self.has_header = self.labels == "numbers" or rng.random() < 0.7
        self.meant = []

    def line(self, label, cells):
        return self.separator.join([label] * bool(self.labels) + cells)

    def cells(self):
        return [f"{self.rng.randint(-899, 9000) / 100:.2f}".replace(".", self.mark) for _ in self.names]

    def row(self):
        cells = self.cells()
        self.meant.append([Fraction(cell.replace(",", ".")) for cell in cells])
        label = f'"{3 * len(self.meant)}"' if self.labels == "numbers" else self.rng.choice(["ash", "elm", "none"])
        return "row", self.line(label, cells)

    def heading(self):
        rng, lines = self.rng, []
        if rng.random() < 0.4:
            lines += [("noted", title) for title in rng.sample(TITLES, rng.randint(1, 2))] + [("silent", "")]
        if not self.has_header:  # a title as wide as the table would be its header
            return [each for each in lines if each[1] in ("", "Results") and not self.labels]
        lines.append(("header", self.line("site" if self.labels == "text" else '""', self.names)))
        return lines + [("noted", self.line("-", ["(mg)"] * len(self.names)))] * (rng.random() < 0.3)

    def oddity(self, with_faults):
        rng, cells = self.rng, self.cells()
        label = "oak" if self.labels == "text" else f'"{rng.randrange(100, 10**9)}"'
        choices = [
            ("silent", ""),
            ("silent", "# a remark here, in passing"),
            ("noted", self.line(label, [*cells[:-1], "NA"])),
        ]
        choices += [("noted", "#" + self.line(label, cells))] + [("noted", self.line("Total", cells))] * (
            self.labels == "text"
        )
        faults = [[*cells[:-1], "ERR"], ["1O", *cells[1:]], [*cells, "7"], cells[1:], [*cells[:-1], "<0.5"]]
        return rng.choice(choices + [("fault", self.line(label, each)) for each in faults] * with_faults)

    def body(self, with_faults):
        lines = [self.row() for _ in range(self.rng.randint(8, 16))]
        for _ in range(self.rng.randint(0, 3)):
            lines.insert(self.rng.choice([0, len(lines), self.rng.randrange(len(lines))]), self.oddity(with_faults))
        return lines

    def footer(self):
        return [("silent", ""), *(("noted", each) for each in self.rng.sample(FOOTERS, 2))] * (self.rng.random() < 0.4)

    def answer(self):
        coefficients, _ = oracle.fit([[*row[:-1], 1] for row in self.meant], [row[-1] for row in self.meant])
        return ",".join(map(oracle.show, coefficients)) + "\n"


def text_of(lines):
    return "".join(text + "\n" for _, text in lines)


def lines_noted(notes):
    """How many lines the notes own up to."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", "".join(re.findall(r"heading rows \((.*)\)", notes)))
    counts = re.findall(r"left out (\d+) (?:row|line)", notes)
    return sum(int(last or first) - int(first) + 1 for first, last in spans) + sum(map(int, counts))


@seeds(400)
def test_each_line_is_used_noted_or_refused(seed, regress, reading):
    rng = random.Random(seed)
    table = Table(rng)
    lines = table.heading() + table.body(with_faults=rng.random() < 0.4) + table.footer()
    roles = [role for role, _ in lines]
    reading(fast=seed % 2, chunk=rng.choice([40, 200, 1 << 19]))
    result = regress(text_of(lines), "-D", ",")
    if "fault" in roles:
        result.refuses("line")
    else:
        assert result.out == table.answer(), text_of(lines)
        unheaded_comment = not table.has_header and any(text[:1] == "#" for _, text in lines[: roles.index("row")])
        assert lines_noted(result.err) == roles.count("noted") or unheaded_comment, text_of(lines)


@seeds(150)
def test_any_cut_gives_the_whole_or_an_error(seed, regress):
    rng = random.Random(seed)
    table = Table(rng)
    heading, body = table.heading(), table.body(with_faults=rng.random() < 0.2)
    whole, repeats = regress(text_of(heading + body), "-q"), rng.random() < 0.6
    cuts = sorted(rng.choices(range(len(body) + 1), k=rng.randint(1, 4)))
    names = []
    for count, (start, end) in enumerate(zip([0, *cuts], [*cuts, len(body)])):
        own = (
            heading * (repeats or not count)
            + body[start:end]
            + table.footer() * any(role == "row" for role, _ in body[start:end])
        )
        Path(f"part{count}").write_text(text_of(own))
        names.append(f"part{count}")
    files = regress(None, "-q", *names)
    shards = [regress(None, "-q", "--sums", name).out for name in names]
    merged = regress("".join(rng.sample(shards, len(shards))), "-q", "--merge")
    assert files.out == whole.out, files.err
    assert merged.out == whole.out or merged.status == 1
