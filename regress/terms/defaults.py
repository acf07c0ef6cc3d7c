"""The response and the predictors where the user names none, and what is said of the columns that are left out."""

from collections.abc import Sequence

from regress.core import limits
from regress.core.errors import RegressError, UsageError, listed, quoted
from regress.core.schema import ABSENT, CODES, DATES, LOGICAL, MIXED, NUMBERS, TEXT, Schema
from regress.terms.named import column_term, piece_of, product
from regress.terms.term import Label, Term

_NUMERIC = (NUMBERS, MIXED, LOGICAL)
_WAYS_TO_USE = {TEXT: "{}", CODES: "factor({})", DATES: "days({})"}


def default_response(schema: Schema, taken: set[int], predictors: set[int]) -> Term:
    """Return the last column that no other option has `taken`."""
    free = (column for column in reversed(range(schema.width)) if column not in taken)
    column = next((column for column in free if schema.kinds[column] != ABSENT), None)
    if column is None:
        raise UsageError("no column is left for the response; give it with -y")
    if column in predictors:
        raise UsageError(f"-x uses {schema.describe(column)}, which would be the response; give the response with -y")
    kind = _kind(schema, column)
    if kind not in _NUMERIC:
        raise RegressError(f"{schema.describe(column)} is {kind}, so it cannot be the response; choose one with -y")
    return column_term(column, schema)


def default_predictors(schema: Schema, taken: set[int]) -> tuple[list[Term], list[int]]:
    """Return the numeric columns that no option has `taken`, and the other columns that none has."""
    free = [column for column in range(schema.width) if column not in taken]
    numeric = [column for column in free if _kind(schema, column) in _NUMERIC]
    unused = [column for column in free if _kind(schema, column) not in _NUMERIC]
    if len(numeric) > limits.TERMS:
        raise RegressError(too_many_terms(len(numeric)))
    return [product([piece_of(column_term(column, schema), schema)]) for column in numeric], unused


def columns_in_doubt(labels: Sequence[Label]) -> dict[int, str]:
    """Return the columns of numbers that derived labels are computed from, each with such a label's name.

    With `-g 'x > 3'`, one user wants a line in x on each side of 3, and another only to split the rows by x.
    Dates and text are no defaults in any case, and a column that is a label itself, or half of a pair, is taken.
    """
    in_doubt: dict[int, str] = {}
    taken = set()
    for label in labels:
        if isinstance(label, int):
            taken.add(label)
        else:
            taken.update(label.text_parts)
            in_doubt |= {source.column: label.name for source in label.inputs if not source.is_time}
    return {column: name for column, name in in_doubt.items() if column not in taken}


def refuse_doubt(in_doubt: dict[int, str], settled: set[int], schema: Schema, part: str, remedy: str) -> None:
    """Raise an error if one of the columns in doubt, other than those `settled`, might be meant to play this part."""
    for column, label in in_doubt.items():
        if column not in settled and _kind(schema, column) in _NUMERIC:
            raise UsageError(f"{quoted(label)} uses {schema.name(column)}, which may or may not be {part}; {remedy}")


def too_many_terms(count: int, *, has_formula: bool = False) -> str:
    remedy = "choose fewer, or a lower --poly" if has_formula else "choose fewer with -x"
    return f"{count:,} terms are more than the limit of {limits.TERMS:,}; {remedy}"


def note_on_mean(schema: Schema, unused: list[int], intercept: bool) -> str:
    """Return the note for a table with no default predictor, which is an error unless it has only one column."""
    if schema.width == 1 and intercept:
        return "the table has one column, so this is its mean"
    message = "no column is left as a predictor"
    raise RegressError(f"{message}; {note_on_unused(schema, unused)}" if unused else message)


def note_on_unused(schema: Schema, columns: list[int], *, strict: bool = False, has_formula: bool = False) -> str:
    """Return the note that names the columns left out, and shows how to use the first of each kind."""
    which = listed([f"{schema.describe(column)} as {_kind(schema, column)}" for column in columns])
    if strict:
        remedy = "name the predictors in place of the dot" if has_formula else "choose the predictors with -x"
        raise RegressError(f"--strict refuses to leave out {which}; {remedy}")
    first_of_kind = {schema.kinds[column]: column for column in reversed(columns) if column >= schema.row_labels}
    examples = [
        way.format(schema.spelled(first_of_kind[kind])) for kind, way in _WAYS_TO_USE.items() if kind in first_of_kind
    ]
    if not examples:
        return f"left out {which}"
    remedy = "add it to the formula" if has_formula else "list it in -x"
    return f"left out {which}; to use such a column, {remedy}, as {' or '.join(examples)}"


def _kind(schema: Schema, column: int) -> str:
    """Return what a message says that a column holds."""
    if column < schema.row_labels:
        return "row labels"
    return TEXT if schema.kinds[column] == CODES else schema.kinds[column]
