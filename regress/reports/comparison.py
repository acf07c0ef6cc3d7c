"""--summary of several models: their estimates side by side, as in a paper."""

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from regress.core.audit import Key
from regress.core.errors import UsageError
from regress.options import Options
from regress.options.clashes import refuse_pairs
from regress.statistics import Value
from regress.statistics.baselines import baselines_of
from regress.statistics.catalogue import STATISTICS, values_of
from regress.statistics.fits import Fits, GroupFit
from regress.statistics.linear_fit import LinearFit
from regress.statistics.rounding import enough_digits
from regress.sums.triangle import CONSTANT

USUAL_STATISTICS = ("r2", "adj_r2", "aic")
_USUAL_DIGITS = 4


class Compared(NamedTuple):
    """One model's column. It has only the first three if the rows do not determine the fit."""

    label: str
    response: str
    n: int
    by_term: Mapping[str, Mapping[str, Value]] = {}  # for each coefficient: its estimate, se, and any others asked for
    digits: int = _USUAL_DIGITS  # enough for the estimates to reproduce the fit
    statistics: Mapping[str, Value] = {}  # by title
    absorbed: Sequence[str] = ()
    errors: str | None = None
    baselines: Sequence[str] = ()


class Comparison(NamedTuple):
    group: dict[str, str]
    weights: str | None
    columns: list[Compared]
    rows_differ: bool


def check(options: Options) -> None:
    """Refuse what has no place in such a table."""
    refuse_pairs("--summary of several models", ["--anova", "--test", "--level"], options.given)
    if "cov" in options.statistics:
        raise UsageError("--summary of several models has no place for cov; use --json")


def comparisons(options: Options, by_label: dict[str, Fits]) -> list[Comparison]:
    """One for each group."""
    groups: dict[Key, dict[str, GroupFit]] = {}
    for label, fits in by_label.items():
        for group in fits:
            groups.setdefault(group.key, {})[label] = group
    return [comparison(options, by_label, key, own) for key, own in groups.items()]


def comparison(options: Options, by_label: dict[str, Fits], key: Key, groups: dict[str, GroupFit]) -> Comparison:
    """Of one group, of which `groups` has each model's fit."""
    model = next(iter(by_label.values())).model
    spread = model.weights or model.sigma
    fits = [group.fit for group in groups.values() if group.fit]
    return Comparison(
        group=dict(zip(map(model.name_of, model.keys), key)),
        weights=spread.name if spread else None,
        columns=[_compared(options, label, by_label[label], group) for label, group in groups.items()],
        rows_differ=any(_rows_differ(*pair) for pair in combinations(fits, 2)),
    )


def _compared(options: Options, label: str, fits: Fits, group: GroupFit) -> Compared:
    """One model's column, with the usual statistics and any that were asked for."""
    model, fit = fits.model, group.fit
    if not fit:
        return Compared(label, model.response.name, group.n)
    names = dict.fromkeys([*USUAL_STATISTICS, *(name for name in options.statistics if name != "n")])
    by_term: dict[str, dict[str, Value]] = {
        name: {"estimate": value} for name, value in zip(fits.design.names, fit.coefficients)
    }
    for statistic in ("se", *(name for name in names if STATISTICS[name].subjects)):
        for values, value in zip(by_term.values(), values_of([statistic], fit)):
            values[statistic] = value
    whole = [name for name in names if not STATISTICS[name].subjects]
    return Compared(
        label,
        model.response.name,
        group.n,
        by_term,
        digits=options.digits or enough_digits(fit, _USUAL_DIGITS),
        statistics={STATISTICS[name].title: value for name, value in zip(whole, values_of(whole, fit))},
        absorbed=[*map(model.name_of, model.absorbed)],
        errors=fit.covariance.description,
        baselines=[f"{factor.name}={level}" for factor, level in baselines_of(fit).items()],
    )


def _rows_differ(one: LinearFit, other: LinearFit) -> bool:
    """Whether they have different numbers of rows, or different sums of a term that both have."""
    ours, theirs = _marks_of_rows(one), _marks_of_rows(other)
    return one.n != other.n or any(ours[formula] != theirs[formula] for formula in ours.keys() & theirs.keys())


def _marks_of_rows(fit: LinearFit) -> dict[str, tuple[Value, Value]]:
    """For each numeric term, its sum and its sum of squares."""
    design = fit.design
    terms = zip([*design.model.predictors, design.model.response], [*design.terms, design.response])
    places = {term.formula: span.places.start for term, span in terms if not term.pieces}
    return {formula: (fit.raw.value(i, CONSTANT), fit.raw.value(i, i)) for formula, i in places.items()}
