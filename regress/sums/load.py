"""Stored sums, read back. Nothing in a line is trusted.

The functions here raise a LookupError, TypeError or ValueError for a field that no run could have written, and
`Loader.read` reports them all as damage.
"""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from decimal import Decimal
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from regress.core import dates, limits
from regress.core.audit import Key
from regress.core.batch import Dialect, Labels
from regress.core.errors import RegressError, quoted
from regress.core.evidence import EITHER_MARK, STYLE_KINDS, Evidence, Style
from regress.core.extremes import Extremes, Sighting, Suspect, is_nines, may_be_lone_code
from regress.core.schema import NUMBERS, Schema
from regress.core.text import decode, encode
from regress.sums.plan import Plan
from regress.sums.store import FORMAT, SHORT_DIGITS, VERSIONS, is_scale, too_long, within_limit
from regress.sums.traces import Trace
from regress.sums.triangle import Sums, pairs
from regress.terms.contrasts import Contrasts
from regress.terms.derived import Derived
from regress.terms.model import Model
from regress.terms.named import numeric, product, variable
from regress.terms.parse import parse
from regress.terms.term import Factor, Label, Term

if TYPE_CHECKING:
    from regress.core.limbs import Limbs
    from regress.sums.levels import LevelSums, Tables

T = TypeVar("T")
Json = Any  # a value as it was parsed, which may be of any type until it has been checked

_NOT_SUMS = "not a line of sums; --merge reads what --sums prints"
_MOST_ROWS = 10**15
_FROM_1900_TO_1970 = {"days": 25567, "seconds": 25567 * 86400}


class Shard(NamedTuple):
    """What every line of one run repeats."""

    model: Model
    plan: Plan
    dialect: Dialect
    rounded: frozenset[int]


class Stored(NamedTuple):
    """One line."""

    shard: Shard
    key: Key
    sums: Sums
    tables: "Tables"
    dropped: int
    evidence: Evidence | None


def lines(chunks: Iterable[bytes]) -> Iterator[tuple[int, bytes]]:
    """Each line with its number. A long one is refused before it fills the memory, and sooner if it is not sums."""
    number = 1
    unfinished: list[bytes] = []
    for chunk in chunks:
        *endings, rest = chunk.split(b"\n")
        for ending in endings:
            yield number, b"".join([*unfinished, ending])
            number += 1
            unfinished = []
        unfinished.append(rest)
        size = sum(map(len, unfinished))
        if size > limits.LINE_BYTES and FORMAT.encode() not in b"".join(unfinished[:2]):
            raise RegressError(_NOT_SUMS, number)
        if size > limits.SUMS_LINE_BYTES:
            raise too_long(number)
    yield number, b"".join(unfinished)


class Loader:
    """Reads lines. Neighbours that describe the same model and table get the very same Shard."""

    def __init__(self) -> None:
        self._description: tuple[Json, Json, bool] | None = None
        self._shard: Shard | None = None

    def read(self, line: bytes, number: int = 0) -> Stored | Trace:
        fields = _fields(line)
        try:
            if "text" in fields:
                return _trace(fields["text"])
            return _stored(fields, self._shard_of(fields), number)
        except RegressError:  # which is a ValueError too
            raise
        except (LookupError, TypeError, ValueError, RecursionError):
            raise RegressError("these sums are damaged") from None

    def with_names(self, names: Sequence[str]) -> Shard:
        """The last shard, which had no header, as it would have been with this one."""
        assert self._description
        model, table, counts_from_1900 = self._description

        by_number = {f"c{number}": name for number, name in enumerate(names, 1) if name}

        def renamed(entry: Json) -> Json:
            name, formula, *pieces = entry
            if isinstance(name, str):
                name = re.sub(r"\w+", lambda word: by_number.get(word[0], word[0]), name)
            return [name, formula, *([*map(renamed, inner)] for inner in pieces)]

        model = model | {role: renamed(model[role]) for role in ("response", "weights", "sigma") if model[role]}
        model["predictors"] = [*map(renamed, model["predictors"])]
        table = table | {"names": [[number, name] for number, name in enumerate(names, 1) if name]}
        return _shard(model, table, counts_from_1900)

    def _shard_of(self, fields: Json) -> Shard:
        counts_from_1900 = fields["version"] < 3
        description = fields["model"], fields["table"], counts_from_1900
        if not self._shard or description != self._description:
            self._shard = _shard(fields["model"], fields["table"], counts_from_1900)
            self._description = description
        return self._shard


def _fields(line: bytes) -> Json:
    """The object on a line, once it has proved to be sums of a known version."""
    try:
        fields = json.loads(line)
    except (ValueError, RecursionError):
        looks_like_sums = FORMAT.encode() in line or line.startswith(b'{"')
        raise RegressError("these sums are cut off or damaged" if looks_like_sums else _NOT_SUMS) from None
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


def _trace(texts: Json) -> Trace:
    lines = tuple(map(_string, _list(texts)))
    _require(bool(lines) and all(line.strip() and len(line.splitlines()) == 1 for line in lines))
    return Trace(lines)


def _stored(fields: Json, shard: Shard, number: int) -> Stored:
    key = tuple(map(_string, _list(fields["group"])))
    sums = _sums(fields, shard.plan.terms)
    is_group = len(key) == len(shard.model.keys) and all(key)
    only_counts_strays = not key and not sums.n
    _require(is_group or only_counts_strays)
    tables = _tables(fields, shard, sums.n) if shard.plan.tables and sums.n else {}
    evidence = _evidence(fields["evidence"], shard, Sighting(number)) if "evidence" in fields else None
    return Stored(shard, key, sums, tables, _count(fields["dropped"]), evidence)


def _shard(model_fields: Json, table: Json, counts_from_1900: bool) -> Shard:
    schema = _schema(table)
    model = _model(model_fields, schema, counts_from_1900)
    rounded = frozenset(_columns(table["rounded"], schema.width))
    return Shard(model, Plan.of(model), _dialect(table, schema.width), rounded)


def _schema(table: Json) -> Schema:
    width = _count(table["width"])
    _require(0 < width <= limits.LINE_BYTES)
    names = {_column(number, width): _string(name) for number, name in _list(table["names"])}
    level_orders = tuple(
        (_column(number, width), tuple(map(_string, _list(levels))))
        for number, levels in _list(table.get("level_orders", []))
    )
    return Schema(
        (NUMBERS,) * width,
        tuple(names.get(column, "") for column in range(width)) if names else (),
        percentages=frozenset(_columns(table.get("percentages", []), width)),
        level_orders=level_orders,
    )


def _dialect(table: Json, width: int) -> Dialect:
    separator = _string(table["separator"])
    _require(len(separator) == 1 and table["decimal"] in (None, ".", ","))
    orders = _list(table.get("day_first", []))
    day_first = tuple((_column(number, width), _of(bool, order)) for number, order in orders)
    return Dialect(separator, table["decimal"], day_first)


def _model(fields: Json, schema: Schema, counts_from_1900: bool) -> Model:
    """The model of a line, parsed again from its terms' formulas."""
    if len(_list(fields["predictors"])) > limits.TERMS:
        raise RegressError(f"more than the limit of {limits.TERMS:,} terms")
    unnamed = Schema(schema.kinds)  # formulas are in column numbers, which a name such as c2 must not hide

    def formula(text: Json) -> str:
        return _from_1900(_string(text)) if counts_from_1900 else _string(text)

    def term(entry: Json) -> Term:
        name, text = _list(entry)
        return Term(_string(name), parse(formula(text), unnamed))

    derived = [_derived(entry, unnamed) for entry in _list(fields.get("derived", []))]
    derived_by_formula = {label.formula: label for label in derived}

    def labels(numbers: Json) -> list[Label]:
        places = _columns(numbers, schema.width + len(derived))
        return [place if place < schema.width else derived[place - schema.width] for place in places]

    def piece(name: Json, text: Json) -> Term | Factor:
        if not formula(text).startswith("factor("):  # Otherwise a test that is a number would become a category.
            return numeric(formula(text), unnamed, may_be_constant=True)._replace(name=_string(name))
        factor = _of(Factor, variable(formula(text), unnamed))
        label = derived_by_formula[factor.derived.formula] if factor.derived else factor.column
        return Factor.of(label, _string(name), factor.baseline)

    def predictor(entry: Json) -> Term:
        if len(_list(entry)) == 2:
            return term(entry)
        with_categories = product([piece(name, text) for name, text in entry[2]])
        _require(bool(with_categories.pieces))
        return with_categories

    predictors = [*map(predictor, fields["predictors"])]
    absorbed = labels(fields.get("absorb", []))
    model = Model(
        schema,
        predictors,
        term(fields["response"]),
        intercept=_of(bool, fields["intercept"]),
        weights=None if fields["weights"] is None else term(fields["weights"]),
        sigma=None if fields["sigma"] is None else term(fields["sigma"]),
        keys=labels(fields["group_by"]),
        absorbed=absorbed,
        contrasts=_contrasts(fields["contrasts"], predictors) if "contrasts" in fields else None,
        inner=_inner(fields["inner"], predictors) if "inner" in fields else None,
    )
    _require(list(model.derived.values()) == derived)  # The tables know them by their numbers.
    _require(not (model.weights and model.sigma))
    _require(bool(model.predictors) or model.intercept)
    if model.absorbed:
        _require(model.intercept and bool(model.predictors) and len(model.absorbed) == len(absorbed))
    _require(set(model.keys).isdisjoint({*model.categories, *model.absorbed}))
    return model


def _derived(entry: Json, unnamed: Schema) -> Derived:
    name, formulas = _list(entry)
    parts = tuple(parse(_string(formula), unnamed) for formula in _list(formulas))
    _require(len(parts) > 1 or parts[0].op != "cell")
    return Derived(_string(name), parts)


def _inner(flags: Json, predictors: list[Term]) -> frozenset[str]:
    _require(len(_list(flags)) == len(predictors))
    return frozenset(term.formula for term, flag in zip(predictors, _list(flags)) if _of(bool, flag))


def _contrasts(entries: Json, predictors: list[Term]) -> Contrasts:
    contrasts = [[_of(bool, loses_baseline) for loses_baseline in _list(entry)] for entry in _list(entries)]
    _require([*map(len, contrasts)] == [len(term.factors) for term in predictors])
    return contrasts


def _from_1900(formula: str) -> str:
    """A formula of version 2, in today's terms: there a time whose format has no date counted from the year 1900.

    >>> _from_1900("days(c1,'%H:%M')^2")
    "(days(c1,'%H:%M')-25567)^2"
    """

    def shifted(call: re.Match[str]) -> str:
        if dates.has_date(call["format"]):
            return call[0]
        return f"({call[0]}-{_FROM_1900_TO_1970[call['unit']]})"

    return re.sub(r"""(?P<unit>days|seconds)\(c\d+,(?P<format>'[^']*'|"[^"]*")\)""", shifted, formula)


def _sums(fields: Json, terms: int) -> Sums:
    scales, totals = _list(fields["scales"]), _list(fields["sums"])
    _require(len(scales) == terms and len(totals) == terms * (terms + 1) // 2)
    sums = Sums(_count(fields["n"]), _integer(fields["unit"]), tuple(map(_integer, scales)), [*map(_integer, totals)])
    _require(all(map(is_scale, (sums.unit, *sums.scales))))
    _require(sums.totals[0] > 0 if sums.n else not any(sums.totals))
    squares = [sums.at(i, i) for i in range(terms)]
    _require(min(squares) >= 0)
    # The inequality of Cauchy and Schwarz holds for any rows.
    _require(all(total * total <= squares[i] * squares[j] for total, (i, j) in zip(sums.totals, pairs(terms))))
    return sums


def _evidence(fields: Json, shard: Shard, sighting: Sighting) -> Evidence:
    """The evidence on a line. All of it counts as seen there, since the rows' own lines are not stored."""
    width = shard.model.schema.width
    evidence = Evidence()
    for number, low, high in _list(_of(dict, fields).get("spans", [])):
        evidence.note_extremes(_column(number, width), Extremes.of([_fraction(low), _fraction(high)], {}))
    for entry in _list(fields.get("suspects", [])):
        value = _fraction(entry["value"])
        _require(is_nines(value) or may_be_lone_code(value))
        suspect = Suspect(_of(bool, entry["repeated"]), sighting)
        evidence.note_extremes(_column(entry["column"], width), Extremes(None, {value: suspect}))
        if _of(bool, entry["not_na"]):
            evidence.declared |= {value}
    for number, kind, name in _list(fields.get("styles", [])):
        _require(kind in STYLE_KINDS)
        evidence.note_style(Style(_column(number, width), kind, _string(name)), sighting)
    # A run whose rows showed the mark has stored no doubt of it.
    has_doubt = any(style.kind == EITHER_MARK for style in evidence.styles)
    evidence.shows_comma = shard.dialect.decimal == "," and not has_doubt
    return evidence


def _tables(fields: Json, shard: Shard, n: int) -> "Tables":
    """The sums by level, which must be just those that the model's plan calls for."""
    model = shard.model
    width = model.schema.width + len(model.derived)
    levels = {_column(number, width): ["", *map(_string, _list(texts))] for number, texts in fields["levels"]}
    _require(all(map(_are_distinct, levels.values())))
    tables = {}
    for entry in _list(fields["tables"]):
        columns = _columns(entry["columns"], width)
        tables[columns] = _level_sums(entry, {column: levels[column] for column in columns}, n)
        wanted = set(shard.plan.tables[columns])
        if not (model.weights or model.sigma):
            wanted.discard((0, 0))  # the counts stand for the sums of the weights
        _require(tables[columns].sums.keys() == wanted)
    _require(tables.keys() == shard.plan.tables.keys())
    return tables


def _level_sums(entry: Json, levels: dict[int, list[str]], n: int) -> "LevelSums":
    """One table, which must count each of the n rows once and use every level of its columns."""
    import numpy as np

    from regress.sums.levels import LevelSums

    keys, counts = np.array(_list(entry["keys"])), np.array(_list(entry["n"]))
    _require(keys.dtype.kind == counts.dtype.kind == "i")
    _require(counts.ndim == 1 and keys.shape == (len(levels), len(counts)))
    _require(counts.min() > 0 and sum(entry["n"]) == n)
    _require(np.unique(keys, axis=1).shape == keys.shape)
    labels = {}
    for (column, texts), places in zip(levels.items(), keys):
        _require(np.array_equal(np.unique(places), range(len(texts) - 1)))
        labels[column] = Labels(places + 1, texts)
    sums = dict(_products(products, len(counts)) for products in _list(entry["sums"]))
    return LevelSums(labels, counts, sums)


def _products(entry: Json, length: int) -> tuple[tuple[int, int], "Limbs"]:
    """A pair of terms, and the sum of their products for each key of a table."""
    from regress.core.limbs import Limbs

    i, j = map(_count, entry["pair"])
    scale = _integer(entry["scale"])
    values = [*map(_integer, _list(entry["values"]))]
    _require(is_scale(scale) and len(values) == length)
    are_weights = i == 0
    _require(not are_weights or min(values) > 0)
    return (i, j), Limbs.table(values, scale)


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError


def _are_distinct(items: list[str]) -> bool:
    return len(set(items)) == len(items)


def _of(kind: type[T], value: Json) -> T:
    """The value, if it has exactly this type: True is no count."""
    if type(value) is not kind:
        raise TypeError
    return value


def _list(value: Json) -> list[Json]:
    return _of(list, value)


def _string(value: Json) -> str:
    return decode(bytes.fromhex(value["hex"]) if isinstance(value, dict) else encode(_of(str, value)))


def _count(value: Json) -> int:
    count = _of(int, value)
    _require(0 <= count < _MOST_ROWS)
    return count


def _column(value: Json, width: int) -> int:
    number = _of(int, value)
    _require(0 < number <= width)
    return number - 1


def _columns(values: Json, width: int) -> tuple[int, ...]:
    return tuple(_column(value, width) for value in _list(values))


def _integer(value: Json) -> int:
    text = within_limit(_of(str, value))
    _require(bool(re.fullmatch("-?[0-9]+", text)))
    return int(text) if len(text) < SHORT_DIGITS else int(Decimal(text))


def _fraction(value: Json) -> Fraction:
    numerator, slash, below = _of(str, value).partition("/")
    denominator = _integer(below) if slash else 1
    _require(denominator > 0)
    return Fraction(_integer(numerator), denominator)
