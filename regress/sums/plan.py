"""Which sums a model needs."""

from itertools import combinations_with_replacement, takewhile
from typing import TYPE_CHECKING, NamedTuple

from regress.sums.triangle import Pair, pairs
from regress.terms.expression import power
from regress.terms.model import Model

if TYPE_CHECKING:
    pass

TERMS_IN_STACKS = 200


class Plan(NamedTuple):
    """Which products to sum, for each combination of which columns' levels."""

    terms: int
    keys: tuple[int, ...]
    tables: dict[tuple[int, ...], set[Pair]]  # less the keys
    is_dense: bool = True  # whether every pair is summed over all of a group's rows, too
    degree: float = 1
    powers: tuple[int, ...] = ()  # the places of x, x², x³ and so on, for the term that has the most

    @staticmethod
    def of(model: Model) -> "Plan":
        """A product of two terms is a table, keyed by the levels of the categories that either holds."""
        parts = {
            (base, tuple(each.column for each in term.factors)) for base, term in zip(model.base_of, model.predictors)
        }
        parts |= {(0, ()), (len(model.bases) - 1, ()), *((0, (column,)) for column in model.absorbed)}
        tables: dict[tuple[int, ...], set[Pair]] = {}
        has_levels = model.categories or model.absorbed
        for (i, ours), (j, theirs) in combinations_with_replacement(parts if has_levels else (), 2):
            if ours or theirs:
                tables.setdefault(tuple(sorted({*ours, *theirs})), set()).add((max(i, j), min(i, j)))
        if model.cluster is not None:  # to count the clusters, and see which effects are nested in them
            for column in (model.cluster, *model.absorbed):
                tables.setdefault(tuple(sorted({column, model.cluster})), set()).add((0, 0))
        degree = 1 + sum(term.node.degree for term in model.predictors if term.node.args)
        return Plan(len(model.bases), model.keys, tables, True, degree, _powers(model))

    @property
    def stacks_groups(self) -> bool:
        """Whether the groups' triangles are a table too. For very many terms, an array for each pair costs too much."""
        return bool(self.keys) and self.is_dense and self.terms <= TERMS_IN_STACKS

    def with_keys(self) -> dict[tuple[int, ...], set[Pair]]:
        """The tables that are kept: one each for all the groups."""
        own = {(): set(pairs(self.terms)) if self.stacks_groups else {(0, 0)}} if self.keys else {}
        tables: dict[tuple[int, ...], set[Pair]] = {}
        for columns, wanted in [*own.items(), *self.tables.items()]:
            tables.setdefault(tuple(sorted({*columns, *self.keys})), set()).update(wanted)
        return tables


def _powers(model: Model) -> tuple[int, ...]:
    places = {term.node.formula: place for place, term in enumerate(model.bases)}
    top = max((term.node for term in model.bases if term.node.op == "^"), key=lambda node: node.value, default=None)
    if not top:
        return ()
    formulas = (power(top.args[0], k).formula for k in range(1, int(top.value) + 1))
    return tuple(map(places.__getitem__, takewhile(places.__contains__, formulas)))
