"""Sums as JSON Lines, which the manual describes. What was once written must always be read: see testdata/v*.sums.

Each line has the lowest version whose readers would read it rightly, so that machines need not all be upgraded at once.
Readers pass over the fields that they do not know. Columns count from 1.
"""

import json
import math
import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import chain, pairwise
from typing import TYPE_CHECKING

from regress.core import dates, limits
from regress.core.audit import Key
from regress.core.errors import RegressError, escaped
from regress.core.evidence import Evidence
from regress.core.order import order
from regress.core.text import encode, is_undecodable
from regress.sums.add_up import ModelSums
from regress.sums.by_group import GroupSums
from regress.sums.triangle import Sums
from regress.terms.contrasts import Contrasts, contrasts_of, inner_terms, monomial_of
from regress.terms.model import Model
from regress.terms.term import Factor, Term
from regress.terms.tokens import COMPARISON_SIGNS, TOKEN

if TYPE_CHECKING:
    from regress.core.limbs import Ints, Limbs
    from regress.sums.levels import LevelSums, Tables
    from regress.sums.traces import Trace

Fields = dict[str, object]  # a JSON object

FORMAT = "regress-sums"
VERSIONS = (1, 2, 3)
SHORT_DIGITS = 600  # which `str` and `int` convert under any setting of Python's limit on digits

_FUNCTIONS_OF_VERSION_2 = frozenset(
    ["log", "log2", "log10", "exp", "sqrt", "sin", "cos", "tan", "abs", "days", "seconds", "factor"]
)


def write(totals: ModelSums) -> Iterator[str]:
    """A line for each group. The evidence concerns all the groups and must count once, so only the first has it."""
    shared = _compact({"model": _model(totals.model), "table": _table(totals)})[1:-1]
    shared_version = _version(totals)
    for count, (key, (sums, tables)) in enumerate(_groups(totals)):
        fields = _group(key, sums.canonical(), totals.dropped[key])
        if tables and sums.n:
            fields |= _tables(tables)
        version = shared_version
        if any(map(is_undecodable, key)):
            version = max(version, 2)
        if count == 0 and (evidence := _evidence(totals.evidence)):
            fields["evidence"] = evidence
            if any(totals.evidence.doubts(totals.model.schema, ".")):  # an older reader would fit the code
                version = max(version, 3)
        line = f'{{"format":"{FORMAT}","version":{version},{shared},{_compact(fields)[1:]}\n'
        if len(line) > limits.SUMS_LINE_BYTES:
            raise too_long()
        yield line


def failure(message: str) -> str:
    """What a run that failed prints, since a pipeline loses its exit status."""
    return _compact({"format": FORMAT, "version": 2, "failed": escaped(message)}) + "\n"


def write_trace(trace: "Trace") -> str:
    return _compact({"format": FORMAT, "version": 3, "text": [*map(_text, trace.lines)]}) + "\n"


def _version(totals: ModelSums) -> int:
    """The version that the model and the table need."""
    model = totals.model
    formats = [cell.format for cell in model.inputs if cell.format]
    has_own_order = not all(is_in_usual_order(levels) for _, levels in _level_orders(model))
    if has_own_order or not all(map(dates.has_date, formats)):
        return 3
    terms = [term for term in (*model.predictors, model.response, model.weights, model.sigma) if term]
    if model.derived or _own_contrasts(model) or not all(_is_of_version_2(term.formula) for term in terms):
        return 3
    names = (*model.schema.names, *(term.name for term in model.bases))
    if model.categories or model.absorbed or totals.dialect.day_first or formats or any(map(is_undecodable, names)):
        return 2
    return 1


def _is_of_version_2(formula: str) -> bool:
    """Whether a formula has no test, and no function that came later."""
    tokens = re.findall(TOKEN, formula)
    functions = {token for token, following in pairwise(tokens) if token.isidentifier() and following == "("}
    return functions <= _FUNCTIONS_OF_VERSION_2 and set(tokens).isdisjoint(COMPARISON_SIGNS)


def _own_contrasts(model: Model) -> Contrasts | None:
    """The model's contrasts, unless every reader would infer them from its terms.

    A stored term does not show whether it was I(a*b) or a:b. And the first readers of version 2 took x*x for x.
    """
    if not model.categories:
        return None
    terms = [_as_stored(term) for term in model.predictors]
    without_powers = [frozenset((name, 1) for name, _ in monomial_of([term])) for term in terms]
    inferred = contrasts_of(terms, model.intercept)
    if model.contrasts == inferred == contrasts_of(terms, model.intercept, without_powers):
        return None
    return model.contrasts


def _own_inner(model: Model) -> list[bool] | None:
    """Whether each term is contained in another, unless a reader would infer that. Only `--test .` needs it."""
    if model.inner == inner_terms([_as_stored(term) for term in model.predictors]):
        return None
    return [term.formula in model.inner for term in model.predictors]


def _as_stored(term: Term) -> Term:
    pieces = tuple(_as_stored(piece) if isinstance(piece, Term) else piece for piece in term.pieces)
    return Term(term.name, term.node, pieces)


def is_in_usual_order(levels: tuple[str, ...]) -> bool:
    return order(levels, ".") == list(range(len(levels)))


def _level_orders(model: Model) -> list[tuple[int, tuple[str, ...]]]:
    return sorted((column, levels) for column, levels in model.schema.level_orders if column in model.categories)


def _model(model: Model) -> Fields:
    """Return the model as it is stored, with its columns numbered from 1."""
    fields: Fields = {
        "predictors": [_term(term) for term in model.predictors],
        "response": _term(model.response),
        "weights": _term(model.weights) if model.weights else None,
        "sigma": _term(model.sigma) if model.sigma else None,
        "intercept": model.intercept,
        "group_by": [column + 1 for column in model.keys],
    }
    return fields | _unless_empty(
        absorb=[column + 1 for column in model.absorbed],
        # These are numbered after the table's columns, in this order.
        derived=[
            [_text(label.name), [_text(part.formula) for part in label.parts]] for label in model.derived.values()
        ],
        contrasts=_own_contrasts(model),
        inner=_own_inner(model),
    )


def _term(term: Term | Factor) -> list[object]:
    """Its name and formula, and its pieces if it has categories."""
    entry = [_text(term.name), _text(term.formula)]
    if isinstance(term, Term) and term.pieces:
        entry.append([*map(_term, term.pieces)])
    return entry


def _table(totals: ModelSums) -> Fields:
    model, dialect = totals.model, totals.dialect
    fields: Fields = {
        "width": model.schema.width,
        "names": [[column, _text(name)] for column, name in enumerate(model.schema.names, 1) if name],
        "separator": dialect.separator,
        "decimal": dialect.decimal,
        "rounded": [column + 1 for column in sorted(totals.rounded)],
    }
    percentages = model.schema.percentages & {cell.column for cell in model.inputs}
    return fields | _unless_empty(
        day_first=[[column + 1, day_first] for column, day_first in dialect.day_first],
        percentages=[column + 1 for column in sorted(percentages)],
        level_orders=[[column + 1, [*map(_text, levels)]] for column, levels in _level_orders(model)],
    )


def _groups(totals: ModelSums) -> Iterator[tuple[Key, GroupSums]]:
    """In a grouped model, sums of nothing under the empty key carry the count of the rows that belong to no group."""
    strays: list[tuple[Key, GroupSums]] = []
    if totals.model.keys and totals.dropped[()]:
        strays.append(((), (Sums.empty(len(totals.model.bases)), {})))
    return chain(strays, totals.sums.items())


def _group(key: Key, sums: Sums, dropped: int) -> Fields:
    return {
        "group": [*map(_text, key)],
        "n": sums.n,
        "dropped": dropped,
        "unit": _scale(sums.unit),
        "scales": [*map(_scale, sums.scales)],
        "sums": [*map(_digits, sums.totals)],
    }


def _evidence(evidence: Evidence) -> Fields:
    """Without the lines on which things were seen, which would depend on how the rows were split."""
    columns = sorted(evidence.extremes.items())
    return _unless_empty(
        spans=[[column + 1, *map(_fraction, extremes.span)] for column, extremes in columns if extremes.span],
        suspects=[
            {
                "column": column + 1,
                "value": _fraction(value),
                "repeated": suspect.is_repeated,
                "not_na": value in evidence.declared,
            }
            for column, extremes in columns
            for value, suspect in sorted(extremes.suspects.items())
        ],
        styles=[[style.column + 1, style.kind, style.name] for style in evidence.open_styles()],
    )


def _tables(tables: "Tables") -> Fields:
    """The levels of each column that has any, sorted by code point, and the tables, keyed by places among those."""
    levels: dict[int, list[str]] = {}
    places: dict[int, Ints] = {}
    stored = []
    for columns, table in sorted(tables.items()):
        table = table.take((table.counts > 0).nonzero()[0])
        for column in set(columns) - levels.keys():
            levels[column], places[column] = _sorted_levels(table, column)
        stored.append(_level_sums(table, columns, places))
    return {"levels": [[column + 1, [*map(_text, levels[column])]] for column in sorted(levels)], "tables": stored}


def _sorted_levels(table: "LevelSums", column: int) -> tuple[list[str], "Ints"]:
    """The levels that the table uses, and for each code its place among them."""
    import numpy as np

    texts = table.labels[column].levels
    codes = sorted(table.used(column).tolist(), key=texts.__getitem__)
    places = np.zeros(len(texts), np.int64)
    places[codes] = np.arange(len(codes))
    return [texts[code] for code in codes], places


def _level_sums(table: "LevelSums", columns: tuple[int, ...], places: dict[int, "Ints"]) -> Fields:
    import numpy as np

    keys = np.array([places[column].take(table.labels[column].codes) for column in columns])
    by_key = np.lexsort(keys[::-1])
    table = table.take(by_key)
    return {
        "columns": [column + 1 for column in columns],
        "keys": keys[:, by_key].tolist(),
        "n": table.counts.tolist(),
        "sums": [{"pair": pair} | _in_lowest_terms(vector) for pair, vector in sorted(table.sums.items())],
    }


def _in_lowest_terms(vector: "Limbs") -> Fields:
    values = vector.column().values
    common = math.gcd(vector.scale, *values)
    return {"scale": _scale(vector.scale // common), "values": [_digits(value // common) for value in values]}


def _unless_empty(**fields: object) -> Fields:
    return {name: value for name, value in fields.items() if value}


def _compact(fields: object) -> str:
    return json.dumps(fields, separators=(",", ":"))


def _text(text: str) -> object:
    """Other programs would turn every lone surrogate into the same character, and so make two keys one."""
    return {"hex": encode(text).hex()} if is_undecodable(text) else text


def is_scale(value: int) -> bool:
    """Whether its only prime factors are 2, 3 and 5, as for decimals, doubles and days. Others could pile up."""
    return value > 0 and pow(30, value.bit_length(), value) == 0


def _scale(value: int) -> str:
    if not is_scale(value):
        raise RegressError("stored sums cannot hold fractions such as 1/7; give decimals")
    return _digits(value)


def _fraction(value: Fraction) -> str:
    if value.denominator == 1:
        return _digits(value.numerator)
    return f"{_digits(value.numerator)}/{_digits(value.denominator)}"


def _digits(value: int) -> str:
    """A string survives programs that read JSON's numbers as doubles."""
    if value.bit_length() < 3 * SHORT_DIGITS:
        return str(value)
    return within_limit(str(Decimal(value)))  # which is exact, whatever the decimal context


def within_limit(digits: str) -> str:
    if len(digits) > limits.SUM_DIGITS:
        raise RegressError(f"a sum has more than the limit of {limits.SUM_DIGITS:,} digits")
    return digits


def too_long(line: int = 0) -> RegressError:
    return RegressError(f"sums longer than the limit of {limits.SUMS_LINE_BYTES >> 20} MiB a line", line)
