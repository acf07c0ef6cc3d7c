"""A model's columns in a table other than the one that it was fitted to."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from regress.core.batch import Batch, Selection
from regress.core.errors import RegressError, counted, listed, quoted
from regress.core.schema import Schema
from regress.terms.model import Model, Term, column_of, inputs_of


class OtherTable(NamedTuple):
    """How to read another table as if it were the fitted one."""

    selection: Selection
    fitted_columns: dict[int, int]  # for each column that is read, the fitted table's that it stands for

    def as_fitted(self, batch: Batch[Any]) -> Batch[Any]:
        """The same rows, with their columns numbered as the fitted table's are."""
        columns = self.fitted_columns
        vectors = {each._replace(column=columns[each.column]): vector for each, vector in batch.vectors.items()}
        return Batch(batch.lines, vectors, {columns[column]: labels for column, labels in batch.labels.items()})


def other_table(model: Model, schema: Schema, terms: Sequence[Term], keys: tuple[int, ...], strict: bool) -> OtherTable:
    """To read these terms and keys from a table with this schema; and with any predictor, the model's effects."""
    absorbed = model.absorbed if any(term in model.predictors for term in terms) else ()
    variables = [variable for term in terms for variable in term.variables]
    labels = [*keys, *(each for each in variables if isinstance(each, int)), *absorbed]
    there = match_columns(list(dict.fromkeys([*keys, *map(column_of, variables), *absorbed])), model, schema)
    selection = Selection(
        inputs=tuple(each._replace(column=there[each.column]) for each in inputs_of(terms)),
        labels=tuple(dict.fromkeys(there[column] for column in labels)),
        keys=tuple(there[column] for column in keys),
        strict=strict,
        has_formula=model.has_formula,
    )
    return OtherTable(selection, {column: fitted for fitted, column in there.items()})


def match_columns(needed: list[int], model: Model, other: Schema) -> dict[int, int]:
    """Where each of these columns of the model's table is in another table. They come in the order of the terms."""
    ours = model.schema
    if any(ours.names) and other.names:
        found = {column: _by_name(column, ours, other) for column in needed}
        if absent := [quoted(ours.name(column)) for column, there in found.items() if there is None]:
            raise RegressError(f"no column {listed(absent)}; it has {listed([name for name in other.names if name])}")
        return {column: there for column, there in found.items() if there is not None}
    response = {each.column for each in model.response.node.inputs} - set(needed)
    for present in (range(ours.width), sorted(needed), [i for i in range(ours.width) if i not in response]):
        if other.width != len(present):
            continue
        terms = [
            column for column in needed if column in map(column_of, model.variables) and column not in model.absorbed
        ]
        if len(present) == len(needed) and terms != sorted(terms):
            orders = f"the fitted table's order ({', '.join(map(ours.name, present))}) or the model's"
            remedy = "give both tables a header, or list the predictors in the table's order"
            raise RegressError(f"its columns may be in {orders}; {remedy}")
        return {column: present.index(column) for column in needed}
    widths = f"the fitted table has {ours.width} and the model needs {len(needed)}"
    raise RegressError(f"{counted(other.width, 'column')}, where {widths}; give both tables a header")


def _by_name(column: int, ours: Schema, other: Schema) -> int | None:
    name = ours.names[column]
    if not name or ours.names.count(name) > 1:  # only its place can tell it
        return column if other.names[column : column + 1] == (name,) else None
    aliases = (names[column] for names in ours.aliases)
    return next((there for there in map(other.find, (name, *aliases)) if there is not None), None)
