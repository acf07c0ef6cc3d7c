"""Sums as JSON Lines, which the README describes. What was once written must always be read: see testdata/v*.sums."""

import json
import math
from collections.abc import Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any

from regress.core import limits
from regress.core.audit import Key
from regress.core.errors import RegressError, escaped
from regress.core.text import encode, is_undecodable
from regress.sums.add_up import ModelSums
from regress.sums.by_group import GroupSums
from regress.sums.triangle import Sums
from regress.terms.model import Factor, Term

if TYPE_CHECKING:
    from regress.sums.levels import Tables

FORMAT, VERSIONS = "regress-sums", (1, 2)


def write(totals: ModelSums) -> Iterator[str]:
    """Each line has the lowest version that can hold it, so that machines need not all be upgraded at once."""
    model, dialect = totals.model, totals.dialect
    terms = {
        "predictors": [_term(term) for term in model.predictors],
        "response": _term(model.response),
        "weights": model.weights and _term(model.weights),
        "sigma": model.sigma and _term(model.sigma),
        "intercept": model.intercept,
        "group_by": [column + 1 for column in model.keys],
    } | ({"absorb": [column + 1 for column in model.absorbed]} if model.absorbed else {})
    table = {
        "width": model.schema.width,
        "names": [[column, _text(name)] for column, name in enumerate(model.schema.names, 1) if name],
        "separator": dialect.separator,
        "decimal": dialect.decimal,
        "rounded": [column + 1 for column in sorted(totals.rounded)],
    } | ({"day_first": [[column + 1, order] for column, order in dialect.day_first]} if dialect.day_first else {})
    shared = _compact({"model": terms, "table": table})[1:-1]
    is_new = model.categories or model.absorbed or dialect.day_first or any(each.format for each in model.inputs)
    is_new = is_new or any(map(is_undecodable, (*model.schema.names, *(term.name for term in model.bases))))
    strays: list[tuple[Key, GroupSums]] = (
        [((), (Sums.empty(len(model.bases)), {}))] if model.keys and totals.dropped[()] else []
    )
    for key, (sums, tables) in (each for groups in (strays, totals.sums.items()) for each in groups):
        sums = sums.canonical()
        own = {
            "group": [*map(_text, key)],
            "n": sums.n,
            "dropped": totals.dropped[key],
            "unit": _scale(sums.unit),
            "scales": [*map(_scale, sums.scales)],
            "sums": [*map(_digits, sums.totals)],
        } | (_tables(tables) if tables and sums.n else {})
        version = 2 if is_new or any(map(is_undecodable, key)) else 1
        line = f'{{"format":"{FORMAT}","version":{version},{shared},{_compact(own)[1:]}\n'
        if len(line) > limits.SUMS_LINE_BYTES:
            raise too_long()
        yield line


def failure(message: str) -> str:
    """What a run that failed prints, since a pipeline loses its exit status."""
    return _compact({"format": FORMAT, "version": 2, "failed": escaped(message)}) + "\n"


def _compact(fields: object) -> str:
    return json.dumps(fields, separators=(",", ":"))


def _text(text: str) -> object:
    """Other programs would turn every lone surrogate into the same character, and so make two keys one."""
    return {"hex": encode(text).hex()} if is_undecodable(text) else text


def _term(term: Term | Factor) -> list[object]:
    pieces = [[*map(_term, term.pieces)]] if isinstance(term, Term) and term.pieces else []
    return [_text(term.name), _text(term.formula), *pieces]


def _tables(tables: "Tables") -> dict[str, Any]:
    import numpy as np

    levels, places, stored = dict[int, list[object]](), {}, []
    for columns, table in sorted(tables.items()):
        table = table.take((table.counts > 0).nonzero()[0])
        for column in set(columns) - levels.keys():
            texts = table.labels[column].levels
            codes = sorted(table.used(column).tolist(), key=texts.__getitem__)
            levels[column], places[column] = [_text(texts[code]) for code in codes], np.zeros(len(texts), np.int64)
            places[column][codes] = np.arange(len(codes))
        keys = np.array([places[column].take(table.labels[column].codes) for column in columns])
        table = table.take(order := np.lexsort(keys[::-1]))
        sums = []
        for pair, vector in sorted(table.sums.items()):
            values = vector.column().values
            common = math.gcd(vector.scale, *values)
            sums.append(
                {
                    "pair": pair,
                    "scale": _scale(vector.scale // common),
                    "values": [_digits(each // common) for each in values],
                }
            )
        stored.append(
            {
                "columns": [i + 1 for i in columns],
                "keys": keys[:, order].tolist(),
                "n": table.counts.tolist(),
                "sums": sums,
            }
        )
    return {"levels": [[column + 1, levels[column]] for column in sorted(levels)], "tables": stored}


def is_scale(value: int) -> bool:
    """Decimals, doubles and days have no other primes below the line, and others could pile up without end."""
    return value > 0 and pow(30, value.bit_length(), value) == 0


def _scale(value: int) -> str:
    if not is_scale(value):
        raise RegressError("stored sums cannot hold fractions such as 1/7; give decimals")
    return _digits(value)


def _digits(value: int) -> str:
    """Strings survive programs that read JSON numbers as doubles, and Decimal has no limit on digits, unlike str."""
    return str(value) if value.bit_length() < 2000 else within_limit(str(Decimal(value)))


def within_limit(digits: str) -> str:
    if len(digits) > limits.SUM_DIGITS:
        raise RegressError(f"a sum has more than the limit of {limits.SUM_DIGITS:,} digits")
    return digits


def too_long(line: int = 0) -> RegressError:
    return RegressError(f"sums longer than the limit of {limits.SUMS_LINE_BYTES >> 20} MiB a line", line)
