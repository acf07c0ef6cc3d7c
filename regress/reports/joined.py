"""One output from those that a report gives for each of several models."""

from collections.abc import Iterator, Sequence
from itertools import chain, repeat
from typing import NamedTuple

from regress.core.column import Column
from regress.core.errors import UsageError
from regress.core.shelf import Shelf
from regress.reports.outputs import Block, Lines, Objects, Output
from regress.statistics import unknown_columns
from regress.statistics.fits import Fits


class _Heading(NamedTuple):
    """What makes a column of one model's lines the same as a column of another's."""

    section: int  # -1 for labels
    name: str
    repeat: int  # how many before it in the section have its name


def joined(outputs: dict[str, Output], fits: Sequence[Fits], heading: str) -> Output:
    """`outputs` is by the models' labels, and `heading` says what those are: `response` or `formula`."""
    lines = {label: output for label, output in outputs.items() if isinstance(output, Lines)}
    if lines:
        return _joined_lines(lines, fits, heading)
    objects = {label: output for label, output in outputs.items() if isinstance(output, Objects)}
    if objects:
        labelled = (
            [{heading: label, **each} for each in block] for label in objects for block in objects[label].blocks
        )
        return Objects(Shelf(labelled))
    kept = {label: output for label, output in outputs.items() if isinstance(output, Fits)}
    if kept:
        return kept
    raise UsageError("a report on rows takes one model")


def _joined_lines(by_label: dict[str, Lines], fits: Sequence[Fits], heading: str) -> Lines:
    """Each line starts with its model's label, and has NA in any column that only other models have."""
    headings = [_headings(lines, each) for lines, each in zip(by_label.values(), fits)]
    merged: list[_Heading] = []
    for own in headings:
        _merge(merged, own)
    merged.sort(key=lambda each: each.section)
    blocks = (
        _widened(block, label, own, merged)
        for (label, lines), own in zip(by_label.items(), headings)
        for block in lines.blocks
    )
    dialects = [lines.dialect for lines in by_label.values()]
    dialect = next((each for each in dialects if each.decimal), dialects[0])
    return Lines([heading, *(each.name for each in merged)], Shelf(blocks), dialect)


def _headings(lines: Lines, fits: Fits) -> list[_Heading]:
    """A label that is a value of the model's own response, as those of --solve are, is called `value` among others."""
    count = len(next(iter(lines.blocks)).labels)
    response = fits.model.response
    own_names = {response.name, *(fits.model.schema.name(each.column) for each in response.node.inputs)}
    is_last_a_value = count > len(fits.model.keys) and lines.names[count - 1] in own_names
    names = [*lines.names[: count - 1], "value", *lines.names[count:]] if is_last_a_value else lines.names
    sections = chain(repeat(-1, count), _section_numbers(lines.sections), repeat(0))
    headings: dict[_Heading, None] = {}
    for section, name in zip(sections, names):
        heading = _Heading(section, name, 0)
        while heading in headings:
            heading = heading._replace(repeat=heading.repeat + 1)
        headings[heading] = None
    return list(headings)


def _section_numbers(lengths: Sequence[int]) -> Iterator[int]:
    for number, length in enumerate(lengths):
        yield from repeat(number, length)


def _merge(merged: list[_Heading], more: list[_Heading]) -> None:
    """Put each new heading before the next of its own that is there already, so that both keep their order."""
    known, waiting = set(merged), []
    for heading in more:
        if heading not in known:
            waiting.append(heading)
        elif waiting:
            place = merged.index(heading)
            merged[place:place] = waiting
            waiting = []
    merged += waiting


def _widened(block: Block, label: str, own: list[_Heading], merged: list[_Heading]) -> Block:
    length = len(block.values[0])
    labels = dict(zip(own, block.labels))
    values = dict(zip(own[len(block.labels) :], block.values))
    [unknown] = unknown_columns(1, length)
    all_labels: list[Sequence[str] | Column] = [[label] * length]
    all_labels += [labels.get(heading, ["NA"] * length) for heading in merged if heading.section < 0]
    return Block(all_labels, [values.get(heading, unknown) for heading in merged if heading.section >= 0])
