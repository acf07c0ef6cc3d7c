"""Each line is used, noted or refused, in any order. A table cut into shards gives the whole or an error."""

import random
import re
from fractions import Fraction
from pathlib import Path
from typing import NamedTuple

import oracle
from conftest import seeds

# What must become of a line.
SILENT = "silent"
HEADER = "header"
ROW = "row"
NOTED = "noted"
FAULT = "fault"

TITLES = ["Results", "Trial of 12 May north field report", "Exported by the logger", "Operator: Kim"]
DIRECTIVES = ['@    title "Trial"', "@TYPE xy", "@ view 0.15, 0.15, 0.75, 0.85", "@ legend on", "@ legend length 2"]
FOOTERS = ["Source: the office", "End of report", "* provisional figures", "Printed on 2024-01-02 by the logger"]
TOTALS = ["Total", "TOTAL:", "Subtotal", "North Total", "New York total", "Average:", "Mean:"]


class Line(NamedTuple):
    role: str
    text: str
    values: tuple[Fraction, ...] = ()  # of a row


class Table:
    """A random way to write a table, and lines that are written in that way."""

    def __init__(self, rng):
        self.rng = rng
        self.separator = rng.choice(",;\t| ")
        self.mark = rng.choice(".,") if self.separator in ";\t" else "."
        self.names = ["dose", "mass", "gain"][-rng.randint(2, 3) :]
        self.has_row_numbers = rng.random() < 0.25
        self.has_labels = rng.random() < 0.4
        self.has_header = self.has_row_numbers or rng.random() < 0.7
        self.is_header_a_comment = self.has_header and not self.has_row_numbers and rng.random() < 0.3
        self.is_header_short = self.has_row_numbers and rng.random() < 0.5  # as R writes it
        self.row_count = 0

    def line(self, cells, label=None):
        """These cells, after a row number and a label if the table has them."""
        self.row_count += 1
        if self.has_labels:
            cells = [label or self.rng.choice(["ash", "elm", "none"]), *cells]
        if self.has_row_numbers:
            cells = [f'"{3 * self.row_count}"', *cells]
        return self.separator.join(cells)

    def header(self, names):
        if self.has_labels:
            names = ["site", *names]
        if self.has_row_numbers and not self.is_header_short:
            names = ['""', *names]
        text = self.separator.join(names)
        return f"# {text}" if self.is_header_a_comment else text

    def cells(self):
        """Numbers, among which -9 and -99 are values like any other, as they lie within the range of the rest."""
        texts = [f"{self.rng.randint(-20_000, 20_000) / 100:.2f}" for _ in self.names]
        if self.rng.random() < 0.1:
            texts[self.rng.randrange(len(texts))] = self.rng.choice(["-9.00", "-99.00"])
        return [text.replace(".", self.mark) for text in texts]

    def row(self, cells=None):
        cells = cells or self.cells()
        return Line(ROW, self.line(cells), tuple(Fraction(cell.replace(",", ".")) for cell in cells))

    def heading(self):
        rng, lines = self.rng, []
        if rng.random() < 0.4:
            # With no header below it, a title as wide as the table would be its header.
            if self.has_header and not self.is_header_a_comment:
                lines += [Line(NOTED, title) for title in rng.sample(TITLES, rng.randint(1, 2))]
            elif not self.has_labels:
                lines.append(Line(NOTED, "Results"))
            lines.append(Line(SILENT, ""))
        if not self.has_labels and rng.random() < 0.15:
            lines += [Line(NOTED, directive) for directive in DIRECTIVES]
        if self.has_header:
            lines.append(Line(HEADER, self.header(self.names)))
        if self.has_header and not self.is_header_a_comment and not self.is_header_short and rng.random() < 0.3:
            units = ["-"] * (self.has_row_numbers + self.has_labels) + ["(mg)"] * len(self.names)
            lines.append(Line(NOTED, self.separator.join(units)))
        return lines

    def oddity(self):
        """A line that is no row, and no fault either."""
        cells = self.cells()
        choices = [
            Line(SILENT, ""),
            Line(SILENT, "# a remark that is made here, in passing, by Kim, at length, and more"),
            Line(NOTED, self.line([*cells[:-1], "NA"])),
            Line(NOTED, "#" + self.line(cells)),
        ]
        if self.has_labels:
            choices += [Line(NOTED, self.line(cells, label)) for label in self.rng.sample(TOTALS, 2)]
        return self.rng.choice(choices)

    def fault(self):
        cells = self.cells()
        faults = [
            [*cells[:-1], "ERR"],
            ["1O", *cells[1:]],
            [*cells, "7"],
            cells[1:],
            [*cells[:-1], "<0.5"],
            [*cells[:-1], "-9999"],
        ]
        return Line(FAULT, self.line(self.rng.choice(faults)))

    def body(self, with_faults):
        # The first two rows span the range of the others.
        lines = [self.row([f"{edge}{self.mark}50"] * len(self.names)) for edge in (-200, 200)]
        lines += [self.row() for _ in range(self.rng.randint(8, 16))]
        for _ in range(self.rng.randint(0, 3)):
            line = self.fault() if with_faults and self.rng.random() < 0.5 else self.oddity()
            lines.insert(self.rng.choice([0, len(lines), self.rng.randrange(len(lines))]), line)
        return lines

    def footer(self):
        if self.rng.random() < 0.6:
            return []
        return [Line(SILENT, ""), *(Line(NOTED, text) for text in self.rng.sample(FOOTERS, 2))]


def text_of(lines):
    return "".join(line.text + "\n" for line in lines)


def answer(lines):
    rows = [line.values for line in lines if line.role == ROW]
    coefficients, _ = oracle.fit([[*row[:-1], 1] for row in rows], [row[-1] for row in rows])
    return ",".join(map(oracle.show, coefficients)) + "\n"


def lines_noted(notes):
    """How many lines the notes own up to."""
    spans = re.findall(r"(\d+)(?:-(\d+))?", "".join(re.findall(r"heading rows \((.*)\)", notes)))
    counts = re.findall(r"left out (\d+) (?:row|line)", notes)
    return sum(int(last or first) - int(first) + 1 for first, last in spans) + sum(map(int, counts))


def choose_reading(seed, rng, reading):
    reading(fast=seed % 2, chunk=rng.choice([40, 200, 1 << 19]))


@seeds(300)
def test_each_line_is_used_noted_or_refused_in_any_order(seed, regress, reading):
    rng = random.Random(seed)
    table = Table(rng)
    heading, body, footer = table.heading(), table.body(with_faults=rng.random() < 0.4), table.footer()
    choose_reading(seed, rng, reading)
    for order in (body, rng.sample(body, len(body))):
        lines = heading + order + footer
        roles = [line.role for line in lines]
        result = regress(text_of(lines), "-D", ",")
        if FAULT in roles:
            result.refuses("line")
            continue
        assert result.out == answer(lines), text_of(lines) + result.err
        assert lines_noted(result.err) == roles.count(NOTED), text_of(lines) + result.err


@seeds(100)
def test_a_second_table_is_refused_and_the_advice_gives_each(seed, regress, reading):
    rng = random.Random(seed)
    table = Table(rng)
    table.has_header = True
    first = [Line(HEADER, table.header(table.names)), *(table.row() for _ in range(rng.randint(8, 12)))]
    first += [Line(SILENT, "")] * rng.randint(0, 2)
    table.names = rng.choice([[*table.names[:-1], "loss"], [*table.names, "loss"], ["a", "b", "c", "d", "e"]])
    second = [Line(HEADER, table.header(table.names)), *(table.row() for _ in range(rng.randint(8, 12)))]
    choose_reading(seed, rng, reading)
    text = text_of(first + second)
    regress(text).refuses(f"--lines {len(first) + 1}:")
    assert regress(text, "--lines", f":{len(first)}", "-D", ",").out == answer(first), text
    assert regress(text, "--lines", f"{len(first) + 1}:", "-D", ",").out == answer(second), text


@seeds(60)
def test_rows_within_stray_quotes_are_noted(seed, regress, reading):
    rng = random.Random(seed)
    table = Table(rng)
    table.separator, table.mark = rng.choice(",;\t|"), "."
    table.has_labels, table.has_row_numbers, table.is_header_short = True, False, False
    lines = table.body(with_faults=False)
    swallowed = [Line(NOTED, table.line(table.cells(), label)) for label in ['"Big', *["ash"] * rng.randint(0, 3)]]
    closing = table.row()
    place = rng.randrange(len(lines) + 1)
    lines[place:place] = [*swallowed, closing._replace(text='12"' + closing.text.lstrip("ashelmno"))]
    choose_reading(seed, rng, reading)
    result = regress(text_of(table.heading() + lines), "-D", ",")
    assert result.out == answer(lines) and "whole rows" in result.err, text_of(lines) + result.err


@seeds(60)
def test_a_header_that_lacks_a_name_shifts_none(seed, regress):
    rng = random.Random(seed)
    table = Table(rng)
    table.separator, table.mark, table.names = rng.choice(",;\t|"), ".", ["dose", "mass", "gain"]
    table.has_labels = table.has_row_numbers = table.is_header_a_comment = False
    lines = [Line(FAULT, table.header(table.names[:-1])), *table.body(with_faults=False)]
    regress(text_of(lines), *rng.choice([[], ["--header"]])).refuses("2 names for 3 columns")


@seeds(150)
def test_any_cut_gives_the_whole_or_an_error(seed, regress):
    rng = random.Random(seed)
    table = Table(rng)
    heading, body = table.heading(), table.body(with_faults=rng.random() < 0.2)
    whole = regress(text_of(heading + body), "-q")
    repeats_heading = rng.random() < 0.6
    cuts = sorted(rng.choices(range(len(body) + 1), k=rng.randint(1, 4)))
    names = []
    for start, end in zip([0, *cuts], [*cuts, len(body)]):
        part = body[start:end]
        if any(line.role == ROW for line in part):
            part += table.footer()
        if repeats_heading or not names:
            part = heading + part
        names.append(f"part{len(names)}")
        Path(names[-1]).write_text(text_of(part))
    files = regress(None, "-q", *names)
    shards = [regress(None, "-q", "--sums", name).out for name in names]
    merged = regress("".join(rng.sample(shards, len(shards))), "-q", "--merge")
    assert files.out == whole.out, files.err
    assert merged.out == whole.out or merged.status == 1
