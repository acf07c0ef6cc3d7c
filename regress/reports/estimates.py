"""What the summary and the JSON report both show of a fit."""

from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple

from regress.core.batch import Dialect
from regress.core.notes import Notes
from regress.options import Options
from regress.reports.report import FitReport
from regress.solver.solution import Accuracy
from regress.statistics import Value, loose
from regress.statistics.catalogue import STATISTICS
from regress.statistics.solve import Needs
from regress.statistics.tails import t_quantile
from regress.terms.design import Design
from regress.terms.model import Model

if TYPE_CHECKING:
    from regress.statistics.wald import Tester


class ReportWithTests(FitReport):
    """One that takes --test."""

    def check(self, model: Model, dialect: Dialect) -> None:
        super().check(model, dialect)
        if self.options.test:
            from regress.terms.hypotheses import hypotheses_of

            hypotheses_of(self.options.test, model)

    def needs(self, model: Model) -> Needs:
        needs = super().needs(model)
        return needs._replace(accuracy=Accuracy.COMBINATIONS) if self.options.test else needs


def tester_of(options: Options, design: Design, notes: Notes | None = None) -> "Tester | None":
    """None unless there are hypotheses to test."""
    if not options.test:
        return None
    from regress.statistics.wald import Tester

    return Tester(options.test, design, notes)


class Estimate(NamedTuple):
    """Of one coefficient."""

    name: str
    estimate: Value
    std_error: Value
    t: Value
    p: Value
    ci_low: Value
    ci_high: Value


def estimates_of(
    names: Sequence[str],
    coefficients: Sequence[Value],
    se: Sequence[Value],
    t: Sequence[Value],
    p: Sequence[Value],
    t_df: int | None,
    level: Fraction,
) -> list[Estimate]:
    """With each coefficient's confidence interval at this level."""
    has_errors = any(error is not None for error in se)
    critical_t = t_quantile(level, t_df) if has_errors else Fraction(0)
    return [
        Estimate(name, coefficient, error, its_t, its_p, *_interval(coefficient, error, critical_t))
        for name, coefficient, error, its_t, its_p in zip(names, coefficients, se, t, p)
    ]


def _interval(centre: Value, error: Value, critical_t: Fraction) -> tuple[Value, Value]:
    if centre is None or error is None:
        return None, None
    near_centre, near_error = loose(centre), loose(error)
    if isinstance(near_centre, float) and isinstance(near_error, float) and error:  # doubles are quicker
        margin = near_error * float(critical_t)
        return near_centre - margin, near_centre + margin
    return Fraction(centre) - Fraction(error) * critical_t, Fraction(centre) + Fraction(error) * critical_t


def statistics_shown(options: Options, model: Model) -> list[str]:
    """Of the whole fit, after n: the usual ones, and any others that were asked for."""
    usual = ["df", "r", "r2", "adj_r2", *(["within_r2"] if model.absorbed else []), "sigma", "f", "f_p"]
    if model.sigma:
        usual += ["chi2", "chi2_p"]
    asked = (name for name in options.statistics if name != "n" and not STATISTICS[name].subjects)
    return list(dict.fromkeys([*usual, *asked]))
