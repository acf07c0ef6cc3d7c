"""A model's design, once the sums show which levels its rows have."""

from collections.abc import Sequence

from regress.core.errors import listed, quoted
from regress.core.notes import Notes
from regress.core.order import lookalikes, order
from regress.sums.add_up import ModelSums
from regress.sums.level_limits import refuse_many_levels
from regress.terms.design import Design


def design_of(sums: ModelSums, notes: Notes) -> Design:
    """Levels that may have been meant as one get a note."""
    model, mark, used = sums.model, sums.dialect.decimal or ".", _levels_used(sums)
    refuse_many_levels(model, {column: len(levels) for column, levels in used.items()})
    for column, levels in sorted(used.items()):
        if alike := lookalikes(levels, model.mark_of(column, mark)):
            which = f"{listed([*map(quoted, alike)])} in {model.name_of(column)}"
            notes.append(f"kept apart {which}, which differ only in case or in how a number is written")
    largest = max(model.absorbed, key=lambda column: len(used[column]), default=None)
    coded = {*model.categories, *(column for column in model.absorbed if column != largest)}
    own_orders = dict(model.schema.level_orders)
    ordered = {i: _in_order(used[i], own_orders.get(i, ()), model.mark_of(i, mark)) for i in coded}
    return Design(model, ordered, largest)


def _levels_used(sums: ModelSums) -> dict[int, list[str]]:
    """For each column of labels, from the smallest table that has it."""
    used: dict[int, list[str]] = {}
    for columns, table in sorted(sums.sums.tables.items(), key=lambda item: len(item[1].counts)):
        for column in set(columns) - used.keys():
            levels = table.labels[column].levels
            codes = table.used(column)
            are_all_used = len(codes) == len(levels) - 1  # Code 0 never is.
            used[column] = levels[1:] if are_all_used else [levels[code] for code in codes.tolist()]
    return used


def _in_order(levels: list[str], own_order: Sequence[str], mark: str) -> list[str]:
    """As a frame's category has them, if it has an order of its own; else as keys are sorted."""
    ranks = {level: rank for rank, level in enumerate(own_order)}
    as_keys = [levels[place] for place in order(levels, mark)]
    return sorted(as_keys, key=lambda level: ranks.get(level, len(ranks)))
