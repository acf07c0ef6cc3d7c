"""Stored sums, added up as if one run had read all their rows."""

import copy
from collections import Counter
from collections.abc import Iterable

from regress.core.audit import Key
from regress.core.batch import Dialect, Labels
from regress.core.cells import Markers
from regress.core.column import Column
from regress.core.errors import Origin, RegressError, listed, quoted
from regress.core.evidence import Evidence
from regress.core.order import order
from regress.core.schema import Schema, is_rearranged
from regress.core.text import folded
from regress.sums.accumulate import PartialSums, add_triangles
from regress.sums.add_up import ModelSums
from regress.sums.by_group import SumsByGroup
from regress.sums.load import Loader, Shard, Stored, lines
from regress.sums.store import is_in_usual_order
from regress.sums.traces import OnlyTraces, Trace, header_in
from regress.sums.triangle import CONSTANT, Sums, pairs
from regress.terms.model import Model
from regress.terms.term import formula_of

_NUMBERS_AT_ONCE = 200_000
_ENTRIES_PER_TABLE = 100  # what a table costs in memory, besides its own entries


def merge(
    sources: Iterable[tuple[str, Iterable[bytes]]], *, every_group: bool = False, not_missing: Iterable[str] = ()
) -> ModelSums:
    """Each source is a name and its bytes. `every_group` is as for `add_up`, and `not_missing` is from --not-na."""
    merger, loader = _Merger(), Loader()
    traces: dict[Trace, tuple[Origin, int]] = {}  # each with the place of its first line
    for name, chunks in sources:
        origin = Origin(name)
        number = 0
        try:
            for number, line in lines(chunks):
                stored = loader.read(line, number) if line.strip() else None
                if isinstance(stored, Trace):
                    traces.setdefault(stored, (origin, number))
                elif stored:
                    merger.add(stored, origin)
        except RegressError as error:
            raise RegressError(error.message, error.line or number).within(origin) from None
    if not merger.agreed:
        nothing = OnlyTraces("no data to fit")
        nothing.traces = list(traces)
        raise nothing
    for trace, (origin, number) in traces.items():
        try:
            names = header_in(trace, merger.agreed.model, merger.agreed.dialect.separator)
        except RegressError as error:
            raise RegressError(error.message, number).within(origin) from None
        if names != merger.agreed.model.schema.names:
            merger.agreed = _agreed(merger.agreed, loader.with_names(names))
    totals = merger.totals()
    schema, mark = totals.model.schema, totals.dialect.decimal or "."
    totals.evidence.declared |= Markers((), not_missing, mark).exempt_values
    if every_group:
        totals.evidence.refuse_clashes(schema, from_sums=True)
    else:
        totals.evidence.refuse(schema, mark, from_sums=True)
    return totals


class _Merger:
    """The running total of the lines read so far."""

    def __init__(self) -> None:
        self.agreed: Shard | None = None  # what the shards so far agree on
        self._last: Shard | None = None
        self._dropped: Counter[Key] = Counter()
        self._evidence = Evidence()
        self._triangles: dict[Key, Sums] = {}  # of groups that keep a triangle each
        self._untabulated: dict[Key, Sums] = {}  # of groups that are yet to join a table
        self._shares: list[PartialSums] = []
        self._merged_entries = 0
        self._waiting_entries = 0

    def add(self, stored: Stored, origin: Origin) -> None:
        shard, key = stored.shard, stored.key
        if shard is not self._last:
            self.agreed = _agreed(self.agreed or shard, shard)
            self._last = shard
        if stored.dropped:
            self._dropped[key] += stored.dropped
        if stored.evidence:
            self._evidence.add(stored.evidence, origin)
        if len(key) == len(shard.model.keys):  # or else the line only counts the rows of no group
            self._add_sums(stored)
        if stored.tables:
            self._add_tables(stored)

    def _add_sums(self, stored: Stored) -> None:
        """Every group joins the table of groups, if only with its count."""
        keys, sums = stored.shard.model.keys, stored.sums
        is_stacked = stored.shard.plan.stacks_groups
        if not is_stacked:
            add_triangles(self._triangles, [(stored.key, sums)])
        if keys:
            add_triangles(self._untabulated, [(stored.key, sums if is_stacked else sums.select([CONSTANT]))])
            if len(self._untabulated) * len(sums.totals) > _NUMBERS_AT_ONCE:
                self._tabulate(keys)

    def _add_tables(self, stored: Stored) -> None:
        """A line's tables are of one group, whose key becomes part of each entry's."""
        import numpy as np

        tables = {}
        for table in stored.tables.values():
            labels = dict(table.labels)
            for column, text in zip(stored.shard.model.keys, stored.key):
                labels[column] = Labels(np.ones_like(table.counts), ["", text])
            tables[tuple(sorted(labels))] = table._replace(labels=labels)
        self._keep(PartialSums({}, tables, []))

    def _tabulate(self, keys: tuple[int, ...]) -> None:
        """Make one table of the groups that are waiting."""
        import numpy as np

        from regress.core.limbs import Limbs
        from regress.sums.levels import LevelSums

        group_keys, triangles = list(self._untabulated), list(self._untabulated.values())
        self._untabulated = {}
        labels = {}
        for column, texts in zip(keys, zip(*group_keys)):
            codes = {"": 0}
            labels[column] = Labels(np.array([codes.setdefault(text, len(codes)) for text in texts]), list(codes))
        products = {}
        for place, (i, j) in enumerate(pairs(len(triangles[0].scales))):
            ratios = [(sums.totals[place], sums.unit * sums.scales[i] * sums.scales[j]) for sums in triangles]
            products[i, j] = Limbs.like(Column.of(ratios))
        table = LevelSums(labels, np.array([sums.n for sums in triangles]), products)
        self._keep(PartialSums({}, {tuple(sorted(labels)): table}, []))

    def _keep(self, share: PartialSums) -> None:
        """Shares are merged whenever they have doubled, which keeps both memory and time in proportion."""
        from regress.sums.levels import merged

        self._shares.append(share)
        self._waiting_entries += sum(_ENTRIES_PER_TABLE + len(table.counts) for table in share.tables.values())
        if self._waiting_entries > max(self._merged_entries, _NUMBERS_AT_ONCE):
            tables = merged([share.tables for share in self._shares])
            self._shares = [PartialSums({}, tables, [])]
            self._merged_entries = sum(len(table.counts) for table in tables.values())
            self._waiting_entries = 0

    def totals(self) -> ModelSums:
        assert self.agreed
        model, plan, dialect, rounded = self.agreed
        if self._untabulated:
            self._tabulate(model.keys)
        marks = {key: model.mark_of(key, dialect.decimal or ".") for key in model.keys}
        sums = SumsByGroup(plan, [*self._shares, PartialSums(self._triangles, {}, [])], marks)
        return ModelSums(model, sums, self._dropped, rounded, dialect, {}, self._evidence)


def _agreed(first: Shard, other: Shard) -> Shard:
    """Shards must be what one table could have been cut into. The names come from the one that has the most."""
    if _identity(first.model) != _identity(other.model):
        problem = f"sums of a different model: {_describe(other.model)}, after {_describe(first.model)}"
        raise RegressError(problem + _advice_on_categories(first.model, other.model))
    if first.model.contrasts != other.model.contrasts:
        remedy = "give every shard the same formula, and the same release of regress"
        raise RegressError(f"these sums code their categories in another way, as I(a*b) and a:b may; {remedy}")
    _refuse_other_names(first.model.schema, other.model.schema)
    if first.model.schema.width != other.model.schema.width or first.dialect.separator != other.dialect.separator:
        raise RegressError(f"sums of a different table: {_shape(other)}, after {_shape(first)}")
    named = max(first, other, key=lambda shard: sum(map(bool, shard.model.schema.names)))
    model = copy.copy(named.model)
    model.schema = model.schema._replace(
        percentages=first.model.schema.percentages | other.model.schema.percentages,
        level_orders=_agreed_level_orders(first.model.schema, other.model.schema),
    )
    return Shard(model, named.plan, _agreed_dialect(first.dialect, other.dialect), first.rounded | other.rounded)


def _advice_on_categories(first: Model, other: Model) -> str:
    """A shard in which a category has no value cannot know that it is one."""
    for having, lacking in ((first, other), (other, first)):
        if numeric := set(having.categories) & {source.column for source in lacking.inputs} - {*lacking.categories}:
            return f"; if it is a category in every shard, write factor({having.schema.spelled(min(numeric))})"
    return ""


def _refuse_other_names(first: Schema, other: Schema) -> None:
    differ = any(a and b and folded(a) != folded(b) for a, b in zip(first.names, other.names))
    if differ or is_rearranged(other.names, first.names):
        later, earlier = (listed([name for name in schema.names if name]) for schema in (other, first))
        raise RegressError(f"sums of different columns: {later}, after {earlier}; give the shards one header")


def _agreed_dialect(first: Dialect, other: Dialect) -> Dialect:
    if first.decimal and other.decimal and first.decimal != other.decimal:
        raise RegressError("these sums read the decimal mark the other way; give each shard the same --decimal")
    day_first = {*first.day_first, *other.day_first}
    if len(dict(day_first)) < len(day_first):
        raise RegressError("these sums read days and months the other way round; write the dates one way")
    return first._replace(decimal=first.decimal or other.decimal, day_first=tuple(sorted(day_first)))


def _agreed_level_orders(first: Schema, other: Schema) -> tuple[tuple[int, tuple[str, ...]], ...]:
    """Orders must be the same, unless both are the usual one: a frame may have sorted the levels that it met."""
    orders = dict(first.level_orders)
    for column, levels in other.level_orders:
        known = orders.setdefault(column, levels)
        if known == levels:
            continue
        if not (is_in_usual_order(known) and is_in_usual_order(levels)):
            later, earlier = (listed([*map(quoted, texts)]) for texts in (levels, known))
            raise RegressError(
                f"these sums order the levels of {other.name(column)} as {later}, after {earlier}; "
                "give the shards the same categories"
            )
        union = list({*known, *levels})
        orders[column] = tuple(union[place] for place in order(union, "."))
    return tuple(sorted(orders.items()))


def _identity(model: Model) -> object:
    """What two shards' models must share. Their names need not be among it."""
    terms = [model.response, model.weights, model.sigma, *model.predictors]
    formulas = [term.formula if term else None for term in terms]
    return formulas, model.intercept, _formulas(model, model.keys), _formulas(model, model.absorbed)


def _formulas(model: Model, labels: Iterable[int]) -> list[str]:
    return [formula_of(model.derived.get(label, label)) for label in labels]


def _shape(shard: Shard) -> str:
    return f"{shard.model.schema.width} columns parted by {shard.dialect.separator!r}"


def _describe(model: Model) -> str:
    words = [model.response.formula, "on", listed([term.formula for term in model.predictors]) or "nothing"]
    if not model.intercept:
        words.append("with no intercept")
    words += [f"weighted by {term.formula}" for term in (model.weights, model.sigma) if term]
    words += [f"absorbing {formula}" for formula in _formulas(model, model.absorbed)]
    words += [f"by {formula}" for formula in _formulas(model, model.keys)]
    return " ".join(words)
