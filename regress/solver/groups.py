"""A fit for each group, in order, and the words for one that the rows do not determine."""

from collections.abc import Iterator
from fractions import Fraction

from regress.core import cells
from regress.core.audit import Key
from regress.core.errors import RegressError, counted, listed
from regress.solver import Dependent
from regress.solver.solution import Solution, Suspects, solve
from regress.sums.accumulate import Totals
from regress.sums.triangle import Sums
from regress.terms.model import Model


def fit_groups(totals: Totals, *, thorough: bool = True) -> Iterator[tuple[Key, Solution | RegressError]]:
    suspects = _suspects(totals)
    for key in sorted(totals.groups, key=lambda key: [_rank(text, totals.decimal or ".") for text in key]):
        try:
            yield key, _fit(totals.groups[key], totals.model, suspects, thorough)
        except RegressError as error:
            yield key, error


def _rank(text: str, mark: str) -> tuple[bool, Fraction | int, str]:
    """Numbers by value, before text."""
    try:
        found = cells.number(text, mark)
    except RegressError:  # an identifier such as 12e9876
        found = None
    if not found:
        return True, 0, text
    numerator, denominator = found[0]
    return False, numerator if denominator == 1 else Fraction(numerator, denominator), text


def _suspects(totals: Totals) -> Suspects | None:
    """Higher powers of a term are left out: they are ill-conditioned by nature, and rounding hides nothing there."""
    nodes = dict(enumerate((term.node for term in totals.model.predictors), 1))
    lowest: dict[str, int] = {}
    for place, node in sorted(nodes.items(), key=lambda item: item[1].degree):
        lowest.setdefault((node.args[0] if node.op == "^" else node).formula, place)
    among = sorted(lowest.values())
    computed = [place for place in among if nodes[place].is_rounded]
    rounded = [i for i in among if i in computed or any(each.column in totals.rounded for each in nodes[i].inputs)]
    return Suspects(among, rounded, computed) if rounded else None


def _fit(sums: Sums, model: Model, suspects: Suspects | None, thorough: bool) -> Solution:
    if sums.n < len(model.names):
        needed = f"{counted(len(model.names), 'coefficient')} ({listed(model.names)})"
        raise RegressError(f"{counted(sums.n, 'row')} cannot determine {needed}")
    try:
        return solve(sums, model.intercept, suspects, thorough=thorough)
    except Dependent as found:
        names = ["the intercept", *(term.name for term in model.predictors)]
        others = listed([names[other] for other in sorted(found.others, key=lambda other: other == 0)])
        what = "constant" if found.others == [0] else f"a combination of {others}" if others else "always 0"
        rounding = ", but for rounding" if found.nearly else ""
        raise RegressError(f"{names[found.term]} is {what}{rounding}, so the fit is not determined") from None
