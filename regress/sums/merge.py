"""Stored sums, added up as if one run had read all their rows."""

from collections import Counter
from collections.abc import Iterable

from regress.core.audit import Key
from regress.core.batch import Labels
from regress.core.column import Column
from regress.core.errors import NoData, Origin, RegressError, listed
from regress.core.schema import is_rearranged
from regress.core.text import folded
from regress.sums.accumulate import PartialSums, add_triangles
from regress.sums.add_up import ModelSums
from regress.sums.by_group import SumsByGroup
from regress.sums.load import Loader, Shard, Stored, lines
from regress.sums.triangle import CONSTANT, Sums, pairs
from regress.terms.model import Model

_NUMBERS_AT_ONCE = 200_000


def merge(sources: Iterable[tuple[str, Iterable[bytes]]]) -> ModelSums:
    """Each source is a name and its bytes."""
    merger, loader = _Merger(), Loader()
    for name, chunks in sources:
        number = 0
        try:
            for number, line in lines(chunks):  # noqa: B007 - an error needs it
                if line.strip():
                    merger.add(loader.read(line))
        except RegressError as error:
            raise RegressError(error.message, error.line or number).within(Origin(name)) from None
    return merger.totals()


class _Merger:
    def __init__(self) -> None:
        self._all: Shard | None = None  # what the shards so far agree on
        self._last: Shard | None = None
        self._dropped: Counter[Key] = Counter()
        self._groups: dict[Key, Sums] = {}  # not yet among the shares
        self._triangles: dict[Key, Sums] = {}  # which will not be
        self._shares: list[PartialSums] = []
        self._merged = self._waiting = 0  # entries

    def add(self, stored: Stored) -> None:
        if stored.shard is not self._last:
            self._all, self._last = _agreed(self._all or stored.shard, stored.shard), stored.shard
        key, keys = stored.key, stored.shard.model.keys
        if stored.dropped:
            self._dropped[key] += stored.dropped
        if len(key) == len(keys):
            is_stacked = stored.shard.plan.stacks_groups
            add_triangles(self._triangles, [(key, stored.sums)] * (not is_stacked))
            add_triangles(
                self._groups, [(key, stored.sums if is_stacked else stored.sums.select([CONSTANT]))] * bool(keys)
            )
        if keys and len(self._groups) * len(stored.sums.totals) > _NUMBERS_AT_ONCE:
            self._tabulate(keys)
        if stored.tables:
            tables, texts = {}, {column: ["", text] for column, text in zip(keys, key)}
            for table in stored.tables.values():
                labels = table.labels | {column: Labels(table.counts * 0 + 1, each) for column, each in texts.items()}
                tables[tuple(sorted(labels))] = table._replace(labels=labels)
            self._keep(PartialSums({}, tables, []))

    def _tabulate(self, keys: tuple[int, ...]) -> None:
        import numpy as np

        from regress.core.limbs import Limbs
        from regress.sums.levels import LevelSums

        groups, self._groups, labels = self._groups, {}, {}
        for column, texts in zip(keys, zip(*groups)):
            codes = {"": 0}
            labels[column] = Labels(np.array([codes.setdefault(text, len(codes)) for text in texts]), list(codes))
        sums = {
            (i, j): Limbs.like(
                Column.of([(each.totals[k], each.unit * each.scales[i] * each.scales[j]) for each in groups.values()])
            )
            for k, (i, j) in enumerate(pairs(len(next(iter(groups.values())).scales)))
        }
        table = LevelSums(labels, np.array([each.n for each in groups.values()]), sums)
        self._keep(PartialSums({}, {tuple(sorted(labels)): table}, []))

    def _keep(self, share: PartialSums) -> None:
        """Shares are merged whenever they have doubled, which keeps both memory and time in proportion."""
        from regress.sums.levels import merged

        self._shares.append(share)
        self._waiting += sum(100 + len(table.counts) for table in share.tables.values())
        if self._waiting > max(self._merged, _NUMBERS_AT_ONCE):
            self._shares = [PartialSums({}, merged([each.tables for each in self._shares]), [])]
            self._merged, self._waiting = sum(len(table.counts) for table in self._shares[0].tables.values()), 0

    def totals(self) -> ModelSums:
        if not self._all:
            raise NoData("no data to fit")
        model, plan, dialect, rounded = self._all
        if model.keys and self._groups:
            self._tabulate(model.keys)
        sums = SumsByGroup(plan, [*self._shares, PartialSums(self._triangles, {}, [])], dialect.decimal or ".")
        return ModelSums(model, sums, self._dropped, rounded, dialect, {})


def _agreed(first: Shard, other: Shard) -> Shard:
    """Shards must be what one table could have been cut into. The names come from the one that has the most."""
    ours, theirs = first.model.schema, other.model.schema
    if _identity(first.model) != _identity(other.model):
        raise RegressError(f"sums of a different model: {_describe(other.model)}, after {_describe(first.model)}")
    if is_rearranged(theirs.names, ours.names) or any(
        a and b and folded(a) != folded(b) for a, b in zip(ours.names, theirs.names)
    ):
        names = [listed([name for name in each.names if name]) for each in (theirs, ours)]
        raise RegressError(f"sums of different columns: {names[0]}, after {names[1]}; give the shards one header")
    if ours.width != theirs.width or first.dialect.separator != other.dialect.separator:
        shapes = [f"{each.model.schema.width} columns parted by {each.dialect.separator!r}" for each in (other, first)]
        raise RegressError(f"sums of a different table: {shapes[0]}, after {shapes[1]}")
    if len({first.dialect.decimal, other.dialect.decimal} - {None}) > 1:
        raise RegressError("these sums read the decimal mark the other way; give each shard the same --decimal")
    day_first = {*first.dialect.day_first, *other.dialect.day_first}
    if len(dict(day_first)) < len(day_first):
        raise RegressError("these sums read days and months the other way round; write the dates one way")
    dialect = first.dialect._replace(
        decimal=first.dialect.decimal or other.dialect.decimal, day_first=tuple(sorted(day_first))
    )
    named = max(first, other, key=lambda each: sum(map(bool, each.model.schema.names)))
    return named._replace(dialect=dialect, rounded=first.rounded | other.rounded)


def _identity(model: Model) -> object:
    terms = [model.response, model.weights, model.sigma, *model.predictors]
    return [term and term.formula for term in terms], model.intercept, model.keys, model.absorbed


def _describe(model: Model) -> str:
    words = [model.response.formula, "on", listed([term.formula for term in model.predictors]) or "nothing"]
    words += [] if model.intercept else ["with no intercept"]
    words += [f"weighted by {term.formula}" for term in (model.weights, model.sigma) if term]
    words += [f"absorbing c{column + 1}" for column in model.absorbed]
    return " ".join(words + [f"by c{column + 1}" for column in model.keys])
