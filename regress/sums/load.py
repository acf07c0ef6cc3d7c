"""Stored sums, read back. Nothing in a line is trusted."""

import json
import re
from collections.abc import Iterable, Iterator
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from regress.core import limits
from regress.core.audit import Key
from regress.core.batch import Dialect, Labels
from regress.core.errors import RegressError, quoted
from regress.core.schema import NUMBERS, Schema
from regress.core.text import decode, encode
from regress.sums.plan import Plan
from regress.sums.store import FORMAT, VERSIONS, is_scale, too_long, within_limit
from regress.sums.triangle import Sums, pairs
from regress.terms.model import Model, Term
from regress.terms.named import product, variable
from regress.terms.parse import parse

if TYPE_CHECKING:
    from regress.sums.levels import Tables

T = TypeVar("T")

_NOT_SUMS = "not a line of sums; --merge reads what --sums prints"


class Shard(NamedTuple):
    """What every line of one run repeats."""

    model: Model
    plan: Plan
    dialect: Dialect
    rounded: frozenset[int]


class Stored(NamedTuple):
    shard: Shard
    key: Key
    sums: Sums
    tables: "Tables"
    dropped: int


def lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    number, parts = 1, list[bytes]()
    for chunk in chunks:
        *whole, rest = chunk.split(b"\n")
        for line in whole:
            yield number, b"".join([*parts, line])
            number, parts = number + 1, []
        parts.append(rest)
        size = sum(map(len, parts))
        if size > limits.LINE_BYTES and FORMAT.encode() not in b"".join(parts[:2]):
            raise RegressError(_NOT_SUMS, number)
        if size > limits.SUMS_LINE_BYTES:
            raise too_long(number)
    yield number, b"".join(parts)


class Loader:
    def __init__(self) -> None:
        self._last: tuple[object, Shard] | None = None

    def read(self, line: bytes) -> Stored:
        fields = _fields(line)
        try:
            if not self._last or self._last[0] != (fields["model"], fields["table"]):
                self._last = (fields["model"], fields["table"]), _shard(fields["model"], fields["table"])
            shard = self._last[1]
            key, sums = tuple(map(_string, _of(list, fields["group"]))), _sums(fields, shard.plan.terms)
            _require((len(key) == len(shard.model.keys) and all(key)) or not (key or sums.n))
            tables = _tables(fields, shard, sums.n) if shard.plan.tables and sums.n else {}
            return Stored(shard, key, sums, tables, _count(fields["dropped"]))
        except RegressError:
            raise
        except (LookupError, TypeError, ValueError, RecursionError):
            raise RegressError("these sums are damaged") from None


def _fields(line: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        is_ours = FORMAT.encode() in line or line.startswith(b'{"')
        raise RegressError("these sums are cut off or damaged" if is_ours else _NOT_SUMS) from None
    if not isinstance(fields, dict) or fields.get("format") != FORMAT:
        raise RegressError(_NOT_SUMS)
    if fields.get("version") not in VERSIONS:
        version = quoted(str(fields.get("version")))
        raise RegressError(
            f"sums of version {version}, but this regress reads up to version {VERSIONS[-1]}; upgrade it"
        )
    if "failed" in fields:
        raise RegressError(f"the run that was to give these sums failed: {fields['failed']}")
    return fields


def _shard(model: dict[str, Any], table: dict[str, Any]) -> Shard:
    width, separator = _count(table["width"]), _string(table["separator"])
    _require(0 < width <= limits.LINE_BYTES and len(separator) == 1 and table["decimal"] in (None, ".", ","))
    names = {_column(number, width): _string(name) for number, name in _of(list, table["names"])}
    unnamed = Schema((NUMBERS,) * width)
    if len(_of(list, model["predictors"])) > limits.TERMS:
        raise RegressError(f"more than the limit of {limits.TERMS:,} terms")

    def term(pair: Any) -> Term:
        name, formula = map(_string, _of(list, pair))
        return Term(name, parse(formula, unnamed))

    def predictor(entry: Any) -> Term:
        if len(_of(list, entry)) == 2:
            return term(entry)
        pieces = [
            variable(_string(text), unnamed, may_be_constant=True)._replace(name=_string(name))
            for name, text in entry[2]
        ]
        _require(bool((found := product(pieces)).pieces))
        return found

    def columns(numbers: object) -> tuple[int, ...]:
        return tuple(_column(number, width) for number in _of(list, numbers))

    weights, sigma = (None if model[name] is None else term(model[name]) for name in ("weights", "sigma"))
    found = Model(
        unnamed._replace(names=tuple(names.get(column, "") for column in range(width)) if names else ()),
        [*map(predictor, model["predictors"])],
        term(model["response"]),
        intercept=_of(bool, model["intercept"]),
        weights=weights,
        sigma=sigma,
        keys=columns(model["group_by"]),
        absorbed=columns(model.get("absorb", [])),
    )
    _require(not (weights and sigma) and bool(found.predictors or found.intercept))
    _require(
        not found.absorbed
        or (found.intercept and bool(found.predictors) and len({*found.absorbed}) == len(found.absorbed))
    )
    _require(set(found.keys).isdisjoint({*found.categories, *found.absorbed}))
    day_first = tuple(
        (_column(number, width), _of(bool, order)) for number, order in _of(list, table.get("day_first", []))
    )
    return Shard(
        found, Plan.of(found), Dialect(separator, table["decimal"], day_first), frozenset(columns(table["rounded"]))
    )


def _sums(fields: dict[str, Any], terms: int) -> Sums:
    scales, totals = (_of(list, fields[name]) for name in ("scales", "sums"))
    _require(len(scales) == terms and len(totals) == terms * (terms + 1) // 2)
    sums = Sums(_count(fields["n"]), _integer(fields["unit"]), tuple(map(_integer, scales)), [*map(_integer, totals)])
    _require(all(map(is_scale, (sums.unit, *sums.scales))))
    _require(sums.totals[0] > 0 if sums.n else not any(sums.totals))
    squares = [sums.at(i, i) for i in range(terms)]
    _require(
        min(squares) >= 0 and all(t * t <= squares[i] * squares[j] for t, (i, j) in zip(sums.totals, pairs(terms)))
    )
    return sums


def _tables(fields: dict[str, Any], shard: Shard, n: int) -> "Tables":
    import numpy as np

    from regress.core.limbs import Limbs
    from regress.sums.levels import LevelSums

    model, tables = shard.model, {}
    levels = {
        _column(number, model.schema.width): ["", *map(_string, _of(list, texts))] for number, texts in fields["levels"]
    }
    _require(all(len(set(texts)) == len(texts) for texts in levels.values()))
    for table in _of(list, fields["tables"]):
        columns = tuple(_column(number, model.schema.width) for number in _of(list, table["columns"]))
        keys, counts = (np.array(_of(list, table[name])) for name in ("keys", "n"))
        _require(
            keys.dtype.kind == counts.dtype.kind == "i"
            and keys.shape == (len(columns), *counts.shape)
            and counts.ndim == 1
        )
        _require(counts.min() > 0 and sum(table["n"]) == n and np.unique(keys, axis=1).shape == keys.shape)
        _require(all(np.array_equal(np.unique(codes), range(len(levels[i]) - 1)) for i, codes in zip(columns, keys)))
        sums = {}
        for each in _of(list, table["sums"]):
            (i, j), scale, values = (
                map(_count, each["pair"]),
                _integer(each["scale"]),
                [*map(_integer, _of(list, each["values"]))],
            )
            _require(is_scale(scale) and len(values) == len(counts) and (i > 0 or min(values) > 0))
            sums[i, j] = Limbs.table(values, scale)
        _require(sums.keys() == shard.plan.tables[columns] - (set() if model.weights or model.sigma else {(0, 0)}))
        tables[columns] = LevelSums({i: Labels(codes + 1, levels[i]) for i, codes in zip(columns, keys)}, counts, sums)
    _require(tables.keys() == shard.plan.tables.keys())
    return tables


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _of(kind: type[T], value: object) -> T:
    if type(value) is not kind:
        raise TypeError
    return value


def _string(value: object) -> str:
    return decode(bytes.fromhex(value["hex"]) if isinstance(value, dict) else encode(_of(str, value)))


def _count(value: object) -> int:
    _require(0 <= _of(int, value) < 10**15)
    return _of(int, value)


def _column(value: object, width: int) -> int:
    _require(0 < _of(int, value) <= width)
    return _of(int, value) - 1


def _integer(value: object) -> int:
    text = within_limit(_of(str, value))
    _require(bool(re.fullmatch("-?[0-9]+", text)))
    return int(text) if len(text) < 600 else int(Decimal(text))
