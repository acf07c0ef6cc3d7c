"""Sums as JSON Lines, which the README describes. What was once written must always be read: see testdata/v1.sums."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, TypeVar

from regress import limits
from regress.errors import RegressError, listed, quoted
from regress.reader.layout import Layout, folded
from regress.reader.ledger import Key
from regress.reader.source import Source
from regress.sums.gather import Gathered, add_groups
from regress.sums.triangle import Sums, pairs
from regress.terms.model import Model, Term
from regress.terms.parse import parse

T = TypeVar("T")

_FORMAT, _VERSION = "regress-sums", 1
_NOT_SUMS = "not a line of sums; --merge reads what --sums prints"


def write(gathered: Gathered) -> Iterator[str]:
    model, layout = gathered.model, gathered.model.layout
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
            "decimal": gathered.decimal,
            "rounded": [column + 1 for column in sorted(gathered.rounded)],
        },
    }
    opening, empty = json.dumps(shared, separators=(",", ":"))[:-1], Sums.empty(len(model.predictors) + 2)
    for key in sorted({*gathered.groups, *gathered.dropped}):
        sums = gathered.groups.get(key, empty).canonical()
        own = {
            "group": key,
            "n": sums.n,
            "dropped": gathered.dropped[key],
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
    if len(text := str(Decimal(value))) > limits.SUM_DIGITS:
        raise RegressError(f"a sum has more than the limit of {limits.SUM_DIGITS:,} digits")
    return text


def _too_long(line: int = 0) -> RegressError:
    return RegressError(f"sums longer than the limit of {limits.SUMS_LINE_BYTES >> 20} MiB a line", line)


def read(sources: list[Source]) -> Gathered | None:
    """All these sums, added; None if there are none."""
    merger = _Merger()
    for source in sources:
        number = 0
        try:
            for number, line in _lines(source):  # noqa: B007 - an error needs it
                merger.add(line)
        except RegressError as error:
            raise RegressError(error.message, error.line or number).move(source.name, 0) from None
    return merger.result()


def _lines(source: Source) -> Iterator[tuple[int, bytes]]:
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


class _Merger:
    def __init__(self) -> None:
        self._model: Model | None = None
        self._last: object = None
        self._groups: dict[Key, Sums] = {}
        self._dropped: Counter[Key] = Counter()
        self._rounded: set[int] = set()
        self._decimal: str | None = None

    def add(self, line: bytes) -> None:
        if not line.strip():
            return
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
            self._add(fields)
        except RegressError:
            raise
        except (LookupError, TypeError, ValueError):
            raise RegressError("these sums are damaged") from None

    def _add(self, fields: dict[str, Any]) -> None:
        if self._model is None or self._last != (fields["model"], fields["table"]):
            self._model = self._agree(_model(fields["model"], fields["table"]), fields["table"])
            self._last = fields["model"], fields["table"]
        key = tuple(_string(text) for text in _of(list, fields["group"]))
        sums = _sums(fields, len(self._model.predictors) + 2)
        is_group = len(key) == len(self._model.keys)
        _require(is_group or not (key or sums.n))
        if dropped := _count(fields["dropped"]):
            self._dropped[key] += dropped
        add_groups(self._groups, [(key, sums)] * is_group)

    def _agree(self, model: Model, table: dict[str, Any]) -> Model:
        """The model to report, which is the first that has names."""
        self._rounded.update(_column(number, model.layout.width) for number in _of(list, table["rounded"]))
        if table["decimal"] and self._decimal and table["decimal"] != self._decimal:
            raise RegressError(
                "these sums read the decimal mark the other way from those before; give each shard --decimal"
            )
        self._decimal = self._decimal or table["decimal"]
        first = self._model or model
        if _identity(model) != _identity(first):
            raise RegressError(f"sums of a different model: {_describe(model)}, after {_describe(first)}")
        names = [[folded(name) for name in each.layout.names if name] for each in (first, model)]
        if all(names) and names[0] != names[1]:
            raise RegressError(f"sums of different columns: {listed(names[1])}, after {listed(names[0])}")
        return first if first.layout.names or not model.layout.names else model

    def result(self) -> Gathered | None:
        if self._model is None:
            return None
        self._model.layout = self._model.layout._replace(decimal=self._decimal or ".", sure=bool(self._decimal))
        return Gathered(self._model, self._groups, self._dropped, frozenset(self._rounded), self._decimal)


def _identity(model: Model) -> object:
    terms = [model.response, model.weights, model.sigma, *model.predictors]
    return [term and term.node.formula for term in terms], model.intercept, model.keys


def _describe(model: Model) -> str:
    words = [model.response.node.formula, "on", listed([term.node.formula for term in model.predictors]) or "nothing"]
    words += [] if model.intercept else ["with no intercept"]
    words += [f"weighted by {term.node.formula}" for term in (model.weights, model.sigma) if term]
    return " ".join(words + [f"by c{column + 1}" for column in model.keys])


def _model(model: dict[str, Any], table: dict[str, Any]) -> Model:
    width, separator = _count(table["width"]), _string(table["separator"])
    _require(0 < width <= limits.LINE_BYTES and len(separator) == 1 and table["decimal"] in (None, ".", ","))
    names = {_column(number, width): _string(name) for number, name in _of(list, table["names"])}
    unnamed = Layout(separator, width, width)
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
    if len(text := _of(str, value)) > limits.SUM_DIGITS:
        raise RegressError(f"a sum has more than the limit of {limits.SUM_DIGITS:,} digits")
    _require(bool(re.fullmatch("-?[0-9]+", text)))
    return int(Decimal(text))
