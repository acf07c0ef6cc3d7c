"""Tables for a notebook. Every text goes through `_text`, so that a user's name for a column stays a name."""

import html
from collections.abc import Iterable, Sequence

from regress.core.errors import counted, escaped
from regress.reports.comparison import Comparison
from regress.reports.summary import Summary
from regress.writer import comparison as side_by_side
from regress.writer import summary as one_fit

MOST_GROUPS = 60  # as many rows as pandas shows

# MathJax would set what stands between dollar signs as a formula. Each notebook knows one of these two classes.
_NO_MATH = "tex2jax_ignore mathjax_ignore"


def of_summary(summary: Summary, digits: int | None) -> str:
    parts = [_paragraph(one_fit.title_of(summary))]
    if findings := summary.findings:
        estimates, *further = one_fit.tables_of(findings, digits)
        parts.append(_table(estimates[:1], estimates[1:]))
        parts.append(_table([], one_fit.lines_below(findings, digits), align="left"))
        parts += [_table(rows[:1], rows[1:]) for rows in further]
    return _whole(parts)


def of_comparisons(comparisons: Sequence[Comparison], digits: int | None) -> str:
    """A table for each group."""
    parts = []
    for comparison in comparisons[:MOST_GROUPS]:
        titles, columns = side_by_side.grid(comparison, digits)
        rows = [*zip(titles, *columns)]
        parts.append(_paragraph(*side_by_side.opening(comparison)))
        parts.append(_table(rows[:2], rows[2:]))
        parts.append(_paragraph(*side_by_side.closing(comparison)))
    return _whole([*parts, _not_shown(len(comparisons))])


def of_groups(names: Sequence[str], rows: Sequence[Sequence[str]], keys: int, groups: int) -> str:
    """`rows` are the first of so many groups, each with so many cells of its key first."""
    return _whole([_table([names], rows, labels=keys), _not_shown(groups)])


def _not_shown(groups: int) -> str:
    return _paragraph(f"and {counted(groups - MOST_GROUPS, 'more group')}") if groups > MOST_GROUPS else ""


def _whole(parts: Iterable[str]) -> str:
    return f'<div class="{_NO_MATH}">\n{"".join(parts)}</div>'


def _paragraph(*lines: str) -> str:
    return f"<p>{'<br>'.join(map(_text, lines))}</p>\n"


def _table(head: Iterable[Sequence[str]], body: Iterable[Sequence[str]], labels: int = 1, align: str = "right") -> str:
    """The first cells of each row are its `labels`."""

    def row(cells: Sequence[str], tag: str) -> str:
        left = [f'<th style="text-align: left">{_text(cell)}</th>' for cell in cells[:labels]]
        rest = [f'<{tag} style="text-align: {align}">{_text(cell)}</{tag}>' for cell in cells[labels:]]
        return f"<tr>{''.join(left + rest)}</tr>\n"

    heading = "".join(row(cells, "th") for cells in head)
    rows = "".join(row(cells, "td") for cells in body)
    return f"<table>\n<thead>{heading}</thead>\n<tbody>\n{rows}</tbody>\n</table>\n"


def _text(text: str) -> str:
    return html.escape(escaped(text.strip()))
