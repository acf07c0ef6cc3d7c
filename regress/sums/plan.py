"""Which sums a model needs.

Terms are known by their places among the model's bases: the constant, each predictor's numeric part, the response.
The product of two plain terms is one sum, in the `triangle`. If either holds a category, it is a table with a sum for
each level. So `y ~ x + factor(bed)` needs the triangle of 1, x and y, and a table by bed of the sums of 1, x and y.
"""

from itertools import combinations_with_replacement, product
from typing import NamedTuple

from regress.sums.triangle import CONSTANT, TOTAL_WEIGHT, Pair, pair_of, pairs
from regress.terms.expression import power
from regress.terms.model import Model

TERMS_IN_STACKS = 200

Columns = tuple[int, ...]  # those whose levels key a table, in ascending order
TablePlans = dict[Columns, set[Pair]]  # for each table, the pairs of terms whose products it sums


class Plan(NamedTuple):
    """Which products to sum, for each combination of which columns' levels."""

    terms: int
    keys: tuple[int, ...]  # the columns that tell the groups apart
    tables: TablePlans  # as one group needs them, without the keys
    is_dense: bool = True  # whether each group's triangle is wanted, as well as its tables
    degree: float = 1  # how many times longer a row's terms may be than its numbers
    powers: tuple[int, ...] = ()  # the places of x, x², x³ and so on, for the term that has the highest

    @staticmethod
    def of(model: Model) -> "Plan":
        plan = Plan.of_products(model)
        # These count the clusters, and show what is nested in them.
        for cluster, column in product(model.clusters, (*model.clusters, *model.absorbed)):
            plan.tables.setdefault(_columns(column, cluster), set()).add(TOTAL_WEIGHT)
        return plan

    @staticmethod
    def of_products(model: Model) -> "Plan":
        """Return the plan for the products of the terms alone, which has nothing for clusters."""
        degree = 1 + sum(term.node.degree for term in model.predictors if term.node.args)
        return Plan(len(model.bases), model.keys, _tables_for_levels(model), degree=degree, powers=_powers(model))

    @property
    def stacks_groups(self) -> bool:
        """Whether the groups' triangles are a table too. For very many terms, an array for each pair costs too much."""
        return bool(self.keys) and self.is_dense and self.terms <= TERMS_IN_STACKS

    def with_keys(self) -> TablePlans:
        """Return the tables as they are kept: each has the keys among its columns, and so serves all the groups.

        With groups, one table has the keys alone. It counts their rows, and holds their triangles if those are stacked.
        """
        tables: TablePlans = {}
        if self.keys:
            tables[_columns(*self.keys)] = set(pairs(self.terms)) if self.stacks_groups else {TOTAL_WEIGHT}
        for columns, wanted in self.tables.items():
            tables.setdefault(_columns(*columns, *self.keys), set()).update(wanted)
        return tables


class _Part(NamedTuple):
    """A term as the sums see it: a base, times the indicators of these categories' levels."""

    base: int
    categories: tuple[int, ...] = ()


def _columns(*columns: int) -> Columns:
    return tuple(sorted(set(columns)))


def _tables_for_levels(model: Model) -> TablePlans:
    """The product of two terms goes in the table that is keyed by the categories that either holds."""
    if not (model.categories or model.absorbed):
        return {}
    parts = {_Part(CONSTANT), _Part(len(model.bases) - 1)}
    parts.update(_Part(CONSTANT, (column,)) for column in model.absorbed)
    for base, term in zip(model.base_of, model.predictors):
        parts.add(_Part(base, tuple(factor.column for factor in term.factors)))

    tables: TablePlans = {}
    for first, second in combinations_with_replacement(parts, 2):
        if columns := _columns(*first.categories, *second.categories):
            tables.setdefault(columns, set()).add(pair_of(first.base, second.base))
    return tables


def _powers(model: Model) -> tuple[int, ...]:
    """Return the places of x, x², x³ and so on up to the first that is lacking, where x has the highest power."""
    raised = [term.node for term in model.bases if term.node.op == "^"]
    if not raised:
        return ()
    highest = max(raised, key=lambda node: node.value)
    place_of = {term.node.formula: place for place, term in enumerate(model.bases)}
    places = []
    for exponent in range(1, int(highest.value) + 1):
        formula = power(highest.args[0], exponent).formula
        if formula not in place_of:
            break
        places.append(place_of[formula])
    return tuple(places)
