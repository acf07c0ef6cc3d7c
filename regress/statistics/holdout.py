"""How well a fit predicts rows that it was not fitted to: exact sums of their errors, unweighted."""

from collections import Counter
from collections.abc import Iterable, Mapping
from fractions import Fraction
from functools import partial
from operator import mul

from regress.core import decimals
from regress.core.audit import Audit, Key
from regress.core.batch import Data, Rows, Task
from regress.core.column import Column
from regress.core.errors import RegressError
from regress.core.switch import is_on
from regress.core.watch import Watching
from regress.statistics import Value, listed_values, root
from regress.statistics.annotator import FitAnnotator, Matched
from regress.statistics.forms import Quotients
from regress.statistics.linear_fit import LinearFit
from regress.statistics.prediction import Wanted
from regress.terms.model import Model
from regress.terms.other_table import OtherTable
from regress.terms.undo import Undoing

SCORES = ("n", "rss", "rmse", "r2")  # Each is an attribute of a `Score`.

_DIGITS_UNDER_WEIGHTED_EFFECTS = 40
_ZERO = Fraction(0)


class Score:
    """The sums for one group's rows. Scores add, whichever rows each has met."""

    def __init__(
        self, n: int = 0, total: Fraction = _ZERO, squares: Fraction = _ZERO, squared_errors: Fraction = _ZERO
    ) -> None:
        self.n = n
        self._total = total  # of the responses
        self._squares = squares  # likewise
        self._squared_errors = squared_errors

    def add_rows(self, responses: Column, errors: Quotients) -> None:
        self.n += len(responses.values)
        self._total += Fraction(sum(responses.values), responses.scale)
        self._squares += Fraction(sum(map(mul, responses.values, responses.values)), responses.scale**2)
        by_denominator: Counter[int] = Counter()
        for numerator, denominator in zip(*errors):
            by_denominator[denominator] += numerator * numerator
        self._squared_errors += sum(Fraction(squares, below * below) for below, squares in by_denominator.items())

    def add(self, other: "Score") -> None:
        self.n += other.n
        self._total += other._total
        self._squares += other._squares
        self._squared_errors += other._squared_errors

    @property
    def rss(self) -> Value:
        return self._squared_errors if self.n else None

    @property
    def rmse(self) -> Value:
        return root(self._squared_errors / self.n) if self.n else None

    @property
    def r2(self) -> Value:
        """About the rows' own mean, so it is below 0 for a fit that does worse than that mean would."""
        spread = self._squares - self._total**2 / self.n if self.n else 0
        return 1 - self._squared_errors / spread if spread else None


def scores_of(
    data: Data, table: OtherTable, model: Model, fits: Mapping[Key, LinearFit], own_units: bool
) -> tuple[dict[Key, Score], Audit]:
    """One pass over another table. A code such as -999 would spoil a score unseen, so it is refused as in a fit."""
    scan = data.scan(table.selection, partial(Watching, partial(_Scoring, table, model, fits, own_units)))
    for _ in scan:
        pass
    scan.audit.refuse_ambiguity(data.schema, data.dialect(table.selection).decimal)
    return _added(scan.kept), scan.audit


def _added(shares: Iterable[dict[Key, Score]]) -> dict[Key, Score]:
    scores: dict[Key, Score] = {}
    for share in shares:
        for key, score in share.items():
            if key in scores:
                scores[key].add(score)
            else:
                scores[key] = score
    return scores


class _Scoring(Task[None]):
    """One process's scores, by group."""

    cost = 4.0

    def __init__(self, table: OtherTable, model: Model, fits: Mapping[Key, LinearFit], own_units: bool) -> None:
        self._table = table
        self._model = model
        self._way_back = Wanted(own_units=own_units).way_back(model)
        wanted = Wanted(own_units=True) if self._way_back else Wanted(residuals=True)
        self._annotator = FitAnnotator(fits, model.keys, wanted, table)
        self._scores: dict[Key, Score] = {}
        self._all_groups = None
        if model.keys and not self._way_back and is_on():
            from regress.fast.group_scores import GroupScores

            self._all_groups = GroupScores.of(fits)

    def take(self, rows: Rows) -> None:
        for batch in map(self._table.as_fitted, rows.batches):
            if self._all_groups:
                batch = self._all_groups.add(batch)
            for matched in self._annotator.matched(batch, rows.audit):
                errors = self._in_own_units(matched, self._way_back) if self._way_back else self._as_fitted(matched)
                self._scores.setdefault(matched.key, Score()).add_rows(*errors)
        rows.audit.left_out = []  # No row is shown, so a worker need not send them back.

    def finish(self) -> dict[Key, Score]:
        return _added([self._all_groups.finish(), self._scores]) if self._all_groups else self._scores

    def _as_fitted(self, matched: Matched) -> tuple[Column, Quotients]:
        """The responses and the errors."""
        errors = matched.predictor.exact_residuals(matched.rows)
        if self._model.absorbed and (self._model.weights or self._model.sigma):
            # Each level's errors have a denominator of their own, so an exact sum would grow with every level.
            context = decimals.context(_DIGITS_UNDER_WEIGHTED_EFFECTS)
            errors = _as_quotients(Column.of([context.divide(*error).as_integer_ratio() for error in zip(*errors)]))
        return matched.rows.vectors[-1].column(), errors

    def _in_own_units(self, matched: Matched, way_back: Undoing) -> tuple[Column, Quotients]:
        """The same in the column's units. To leave out a row that has no prediction there would flatter the fit."""
        [column] = matched.predictor.values(matched.batch, matched.rows)
        fitted = listed_values(column)
        if None in fitted:
            name = self._model.schema.name(way_back.source.column)
            cause = f"no value of {name} gives the {self._model.response.name} that the fit predicts"
            line = int(matched.batch.lines[fitted.index(None)])
            raise RegressError(f"{cause}; leave out --own-units to score it on that scale", line)
        observed = matched.batch.vectors[way_back.source].column()
        predicted = Column.of([value.as_integer_ratio() for value in fitted if value is not None])
        return observed, _as_quotients(observed + -predicted)


def _as_quotients(column: Column) -> Quotients:
    return Quotients(column.values, [column.scale] * len(column.values))
