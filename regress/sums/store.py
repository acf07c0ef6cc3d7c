"""Sums as JSON Lines, which the README describes. What was once written must always be read: see testdata/v1.sums."""

import functools
import json
import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple, TypeVar

from regress.core import limits
from regress.core.audit import Key
from regress.core.errors import RegressError, quoted
from regress.reader.layout import Layout
from regress.reader.source import Source
from regress.sums.accumulate import Totals
from regress.sums.triangle import Sums, pairs
from regress.terms.model import Model, Term
from regress.terms.parse import parse

T = TypeVar("T")

_FORMAT, _VERSION = "regress-sums", 1
_NOT_SUMS = "not a line of sums; --merge reads what --sums prints"


class Stored(NamedTuple):
    model: Model
    rounded: frozenset[int]
    key: Key
    sums: Sums
    dropped: int


def write(totals: Totals) -> Iterator[str]:
    model, layout = totals.model, totals.model.layout
    used = sorted({*model.keys, *(each.column for each in model.inputs)})
    shared = {
        "format": _FORMAT,
        "version": _VERSION,
        "model": {
            "predictors": [_pair(term) for term in model.predictors],
            "response": _pair(model.response),
            "weights": model.weights and _pair(model.weights),
            "sigma": model.sigma and _pair(model.sigma),
            "intercept": model.intercept,
            "group_by": [column + 1 for column in model.keys],
        },
        "table": {
            "width": layout.width,
            "names": [[column + 1, layout.names[column]] for column in used if layout.names],
            "separator": layout.separator,
            "decimal": totals.decimal,
            "rounded": [column + 1 for column in sorted(totals.rounded)],
        },
    }
    opening, empty = json.dumps(shared, separators=(",", ":"))[:-1], Sums.empty(len(model.predictors) + 2)
    for key in sorted({*totals.groups, *totals.dropped}):
        sums = totals.groups.get(key, empty).canonical()
        own = {
            "group": key,
            "n": sums.n,
            "dropped": totals.dropped[key],
            "unit": _text(sums.unit),
            "scales": [*map(_text, sums.scales)],
            "sums": [*map(_text, sums.totals)],
        }
        line = f"{opening},{json.dumps(own, separators=(',', ':'))[1:]}\n"
        if len(line) > limits.SUMS_LINE_BYTES:
            raise _too_long()
        yield line


def _pair(term: Term) -> list[str]:
    return [term.name, term.node.formula]


def _text(value: int) -> str:
    """Strings survive programs that read JSON numbers as doubles, and Decimal has no limit on digits, unlike str."""
    return _within_limit(str(Decimal(value)))


def _within_limit(digits: str) -> str:
    if len(digits) > limits.SUM_DIGITS:
        raise RegressError(f"a sum has more than the limit of {limits.SUM_DIGITS:,} digits")
    return digits


def _too_long(line: int = 0) -> RegressError:
    return RegressError(f"sums longer than the limit of {limits.SUMS_LINE_BYTES >> 20} MiB a line", line)


def lines(source: Source) -> Iterator[tuple[int, bytes]]:
    number, parts = 1, list[bytes]()
    for chunk in source.chunks(1 << 20):
        *whole, rest = chunk.split(b"\n")
        for line in whole:
            yield number, b"".join([*parts, line])
            number, parts = number + 1, []
        parts.append(rest)
        size = sum(map(len, parts))
        if size > limits.LINE_BYTES and _FORMAT.encode() not in parts[0] + parts[1]:
            raise RegressError(_NOT_SUMS, number)
        if size > limits.SUMS_LINE_BYTES:
            raise _too_long(number)
    yield number, b"".join(parts)


def read(line: bytes) -> Stored:
    """Nothing in the line is trusted."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        is_ours = _FORMAT.encode() in line or line.startswith(b'{"')
        raise RegressError("these sums are cut off or damaged" if is_ours else _NOT_SUMS) from None
    if not isinstance(fields, dict) or fields.get("format") != _FORMAT:
        raise RegressError(_NOT_SUMS)
    if fields.get("version") != _VERSION:
        version = quoted(str(fields.get("version")))
        raise RegressError(f"sums of version {version}, but this regress reads version {_VERSION}; upgrade it")
    try:
        model, rounded = _shared(json.dumps([fields["model"], fields["table"]]))
        key, sums = tuple(map(_string, _of(list, fields["group"]))), _sums(fields, len(model.predictors) + 2)
        _require(len(key) == len(model.keys) or not (key or sums.n))
        return Stored(model, rounded, key, sums, _count(fields["dropped"]))
    except RegressError:
        raise
    except (LookupError, TypeError, ValueError, RecursionError):
        raise RegressError("these sums are damaged") from None


@functools.lru_cache(1)  # every line of a shard repeats it
def _shared(text: str) -> tuple[Model, frozenset[int]]:
    model, table = json.loads(text)
    return _model(model, table), frozenset(_column(number, table["width"]) for number in _of(list, table["rounded"]))


def _model(model: dict[str, Any], table: dict[str, Any]) -> Model:
    width, separator = _count(table["width"]), _string(table["separator"])
    _require(0 < width <= limits.LINE_BYTES and len(separator) == 1 and table["decimal"] in (None, ".", ","))
    names = {_column(number, width): _string(name) for number, name in _of(list, table["names"])}
    unnamed = Layout(separator, width, width, decimal=table["decimal"] or ".", sure=bool(table["decimal"]))
    if len(_of(list, model["predictors"])) > limits.TERMS:
        raise RegressError(f"more than the limit of {limits.TERMS:,} terms")

    def term(pair: Any) -> Term:
        name, formula = map(_string, _of(list, pair))
        return Term(name, parse(formula, unnamed))

    weights, sigma = (None if model[name] is None else term(model[name]) for name in ("weights", "sigma"))
    _require(not (weights and sigma) and bool(model["predictors"] or model["intercept"]))
    return Model(
        unnamed._replace(names=tuple(names.get(column, "") for column in range(width)) if names else ()),
        [*map(term, model["predictors"])],
        term(model["response"]),
        intercept=_of(bool, model["intercept"]),
        weights=weights,
        sigma=sigma,
        keys=tuple(_column(number, width) for number in _of(list, model["group_by"])),
    )


def _sums(fields: dict[str, Any], terms: int) -> Sums:
    scales, totals = (_of(list, fields[name]) for name in ("scales", "sums"))
    _require(len(scales) == terms and len(totals) == terms * (terms + 1) // 2)
    sums = Sums(_count(fields["n"]), _integer(fields["unit"]), tuple(map(_integer, scales)), [*map(_integer, totals)])
    # Decimals, doubles and days have no other primes below the line, and others could pile up without end.
    _require(all(scale > 0 and pow(30, scale.bit_length(), scale) == 0 for scale in (sums.unit, *sums.scales)))
    _require(sums.totals[0] > 0 if sums.n else not any(sums.totals))
    squares = [sums.at(i, i) for i in range(terms)]
    _require(
        min(squares) >= 0 and all(t * t <= squares[i] * squares[j] for t, (i, j) in zip(sums.totals, pairs(terms)))
    )
    return sums


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _of(kind: type[T], value: object) -> T:
    if type(value) is not kind:
        raise TypeError
    return value


def _string(value: object) -> str:
    text = _of(str, value)
    text.encode("utf-8", "surrogateescape")  # it must be possible to print it
    return text


def _count(value: object) -> int:
    _require(0 <= _of(int, value) < 10**15)
    return _of(int, value)


def _column(value: object, width: int) -> int:
    _require(0 < _of(int, value) <= width)
    return _of(int, value) - 1


def _integer(value: object) -> int:
    text = _within_limit(_of(str, value))
    _require(bool(re.fullmatch("-?[0-9]+", text)))
    return int(Decimal(text))
