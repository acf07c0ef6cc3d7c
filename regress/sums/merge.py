"""Stored sums, added up as if one run had read all their rows."""

from collections import Counter

from regress.core.audit import Key
from regress.core.errors import RegressError, listed
from regress.reader.layout import folded, is_rearranged
from regress.reader.source import Source
from regress.sums import store
from regress.sums.accumulate import Totals, add_groups
from regress.sums.triangle import Sums
from regress.terms.model import Model


class Merger:
    def __init__(self) -> None:
        self.notes: list[str] = []
        self._model: Model | None = None  # the first, or the first that has names
        self._last: Model | None = None
        self._groups: dict[Key, Sums] = {}
        self._dropped: Counter[Key] = Counter()
        self._rounded: frozenset[int] = frozenset()
        self._decimal: str | None = None

    def merge(self, sources: list[Source]) -> Totals | None:
        for source in sources:
            number = 0
            try:
                for number, line in store.lines(source):  # noqa: B007 - an error needs it
                    if line.strip():
                        self._add(store.read(line))
            except RegressError as error:
                raise RegressError(error.message, error.line or number).move(source.name, 0) from None
        if not self._model:
            return None
        return Totals(self._model, self._groups, self._dropped, self._rounded, self._decimal)

    def _add(self, stored: store.Stored) -> None:
        if stored.model is not self._last:
            self._agree(stored.model)
            self._last, self._rounded = stored.model, self._rounded | stored.rounded
        if stored.dropped:
            self._dropped[stored.key] += stored.dropped
        if len(stored.key) == len(stored.model.keys):
            add_groups(self._groups, [(stored.key, stored.sums)])

    def _agree(self, model: Model) -> None:
        first, layout = self._model or model, model.layout
        if _identity(model) != _identity(first):
            raise RegressError(f"sums of a different model: {_describe(model)}, after {_describe(first)}")
        if layout.sure and self._decimal not in (None, layout.decimal):
            raise RegressError("these sums read the decimal mark the other way; give each shard the same --decimal")
        ours, theirs = (listed([name for name in each.layout.names if name]) for each in (first, model))
        if is_rearranged(layout.names, first.layout.names):
            raise RegressError(f"sums of different columns: {theirs}, after {ours}")
        if ours and theirs and folded(ours) != folded(theirs) and not self.notes:
            self.notes.append(f"matched the columns {theirs} to {ours} by their positions")
        self._decimal = layout.decimal if layout.sure else self._decimal
        self._model = model if theirs and not ours else first


def _identity(model: Model) -> object:
    terms = [model.response, model.weights, model.sigma, *model.predictors]
    return [term and term.node.formula for term in terms], model.intercept, model.keys


def _describe(model: Model) -> str:
    words = [model.response.node.formula, "on", listed([term.node.formula for term in model.predictors]) or "nothing"]
    words += [] if model.intercept else ["with no intercept"]
    words += [f"weighted by {term.node.formula}" for term in (model.weights, model.sigma) if term]
    return " ".join(words + [f"by c{column + 1}" for column in model.keys])
