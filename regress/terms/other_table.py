"""A model's columns in a table other than the one that it was fitted to."""

from collections.abc import Sequence
from typing import NamedTuple

from regress.core.batch import Batch, Coder, Selection
from regress.core.errors import RegressError, counted, listed, quoted
from regress.core.schema import Schema
from regress.core.vector import V
from regress.terms.model import Model
from regress.terms.term import Term, column_of, columns_of


class OtherTable(NamedTuple):
    """How to read another table as if it were the fitted one."""

    selection: Selection
    fitted_columns: dict[int, int]  # for each column that is read, the fitted table's that it stands for
    coders: dict[int, Coder]  # for the derived labels

    def as_fitted(self, batch: Batch[V]) -> Batch[V]:
        """Return the same rows, with their columns numbered as the fitted table's are, and with derived labels."""
        columns = self.fitted_columns
        vectors = {source._replace(column=columns[source.column]): vector for source, vector in batch.vectors.items()}
        labels = {columns[column]: labels for column, labels in batch.labels.items()}
        return Batch(batch.lines, vectors, labels).with_labels(self.coders)


def other_table(model: Model, schema: Schema, terms: Sequence[Term], keys: tuple[int, ...], strict: bool) -> OtherTable:
    """Return how to read these terms and keys from a table with this schema; and with any predictor, the effects."""
    absorbed = model.absorbed if any(term in model.predictors for term in terms) else ()
    readings = [*model.readings_of([], keys), *model.readings_of(terms, absorbed)]
    there = match_columns(list(dict.fromkeys(map(column_of, readings))), model, schema)
    here = model.selection_of(terms, [*keys, *absorbed])
    selection = Selection(
        inputs=tuple(source._replace(column=there[source.column]) for source in here.inputs),
        labels=tuple(dict.fromkeys(there[column] for column in here.labels)),
        keys=tuple(there[key] for key in keys if key not in model.derived),
        strict=strict,
        has_formula=model.has_formula,
        compared={there[column]: texts for column, texts in here.compared.items()},
    )
    coders = {label: derivation.coder() for label, derivation in here.derived.items()}
    return OtherTable(selection, {column: fitted for fitted, column in there.items()}, coders)


def match_columns(needed: list[int], model: Model, other: Schema) -> dict[int, int]:
    """Return where each of these columns of the model's table is in another. They come in the order of the terms."""
    if matches_by_name(model.schema, other):
        return _match_by_name(needed, model.schema, other)
    return _match_by_position(needed, model, other.width)


def matches_by_name(fitted: Schema, other: Schema) -> bool:
    """Whether the tables' columns go by their names, rather than by their positions."""
    return any(fitted.names) and bool(other.names)


def lacking_columns(columns: list[int], fitted: Schema, other: Schema) -> list[int]:
    """Return those of the fitted table's columns that the other's header shows it to lack."""
    if not matches_by_name(fitted, other):
        return []
    return [column for column in columns if _namesake(column, fitted, other) is None]


def _match_by_name(needed: list[int], fitted: Schema, other: Schema) -> dict[int, int]:
    places = {}
    absent = []
    for column in needed:
        place = _namesake(column, fitted, other)
        if place is None:
            absent.append(quoted(fitted.name(column)))
        else:
            places[column] = place
    if absent:
        raise RegressError(f"no column {listed(absent)}; it has {listed([name for name in other.names if name])}")
    return places


def _namesake(column: int, fitted: Schema, other: Schema) -> int | None:
    """Return the other table's column that has this one's name, or its name in a further row of the heading."""
    name = fitted.names[column]
    if not name or fitted.names.count(name) > 1:  # Only its place can tell such a column.
        return column if other.names[column : column + 1] == (name,) else None
    for names in (fitted.names, *fitted.aliases):
        place = other.find(names[column])
        if place is not None:
            return place
    return None


def _match_by_position(needed: list[int], model: Model, width: int) -> dict[int, int]:
    """The other table may have all the fitted one's columns, or only those needed, or all but the response."""
    fitted = model.schema
    response = columns_of([model.response]) - set(needed)
    every_column = list(range(fitted.width))
    layouts = (every_column, sorted(needed), [column for column in every_column if column not in response])
    present = next((layout for layout in layouts if len(layout) == width), None)
    if present is None:
        widths = f"the fitted table has {fitted.width} and the model needs {len(needed)}"
        raise RegressError(f"{counted(width, 'column')}, where {widths}; give both tables a header")

    of_predictors = columns_of(model.predictors) - set(model.absorbed)
    in_model_order = [column for column in needed if column in of_predictors]
    if len(present) == len(needed) and in_model_order != sorted(in_model_order):
        orders = f"the fitted table's order ({', '.join(map(fitted.name, present))}) or the model's"
        remedy = "give both tables a header, or list the predictors in the table's order"
        raise RegressError(f"its columns may be in {orders}; {remedy}")
    return {column: present.index(column) for column in needed}
