"""The statistics that `--stats` offers. Each is the attribute of a `LinearFit` that has its name.

The option, the reports and the library's `Fit` all follow this table.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from regress.core.errors import UsageError
from regress.solver.solution import Accuracy
from regress.statistics import Value
from regress.statistics.linear_fit import LinearFit
from regress.terms.design import Design
from regress.terms.model import Model


class Statistic(NamedTuple):
    title: str  # in a summary
    meaning: str
    accuracy: Accuracy = Accuracy.STATISTICS  # what the solver must get right for it
    is_exact: bool = True  # whether it is promised correctly rounded, with classical errors
    subjects: Callable[[Design], list[str]] | None = None  # if it has several values, what each is of


def _coefficients(design: Design) -> list[str]:
    return design.names


def _slopes(design: Design) -> list[str]:
    return design.names[: len(design.slopes)]


def _pairs(design: Design) -> list[str]:
    return [f"{name},{other}" for count, name in enumerate(design.names, 1) for other in design.names[:count]]


STATISTICS = {
    "n": Statistic("rows", "The number of rows used.", Accuracy.COEFFICIENTS),
    "df": Statistic("d.f.", "The residual degrees of freedom.", Accuracy.COEFFICIENTS),
    "r": Statistic("r", "The correlation, for one predictor; else the root of r2."),
    "r2": Statistic("R-squared", "The share of the variation that the fit explains."),
    "adj_r2": Statistic("adjusted R-squared", "r2, adjusted for the number of terms."),
    "within_r2": Statistic("within R-squared", "The share that the terms explain, of what the absorbed effects leave."),
    "sigma": Statistic("residual std. dev.", "The residual standard deviation."),
    "rss": Statistic("residual squares", "The residual sum of squares."),
    "rmse": Statistic("root mean square", "The root of rss/n."),
    "aic": Statistic("AIC", "Akaike's information criterion, as R has it.", is_exact=False),
    "bic": Statistic("BIC", "The Bayesian information criterion, as R has it.", is_exact=False),
    "f": Statistic("F", "F, for all the terms but the intercept."),
    "f_p": Statistic("p of F", "The p-value of F.", is_exact=False),
    "chi2": Statistic("chi-squared", "Chi-squared, where there are error bars."),
    "chi2_p": Statistic("p of chi-squared", "The chance of a chi-squared so large.", is_exact=False),
    "dw": Statistic("Durbin-Watson", "Durbin and Watson's statistic, in the rows' order.", is_exact=False),
    "se": Statistic("std. error", "The standard errors.", subjects=_coefficients),
    "t": Statistic("t", "Each coefficient over its standard error.", subjects=_coefficients),
    "p": Statistic("p", "The two-sided p-values.", is_exact=False, subjects=_coefficients),
    "vif": Statistic("VIF", "The variance inflation factor of each term but the intercept.", subjects=_slopes),
    "cov": Statistic(
        "cov", "The lower triangle of the coefficients' covariances, row by row.", Accuracy.COMBINATIONS, False, _pairs
    ),
}


def names_of(statistics: Iterable[str], design: Design) -> list[str]:
    """A name for each value of these statistics, such as `r2`, `se(wt)` and `se(intercept)`."""
    names = []
    for name in statistics:
        subjects = STATISTICS[name].subjects
        names += [f"{name}({subject})" for subject in subjects(design)] if subjects else [name]
    return names


def values_of(statistics: Iterable[str], fit: LinearFit) -> list[Value]:
    """A value for each of `names_of`."""
    values: list[Value] = []
    for name in statistics:
        values += getattr(fit, name) if STATISTICS[name].subjects else [getattr(fit, name)]
    return values


def accuracy_for(statistics: Iterable[str], least: Accuracy = Accuracy.COEFFICIENTS) -> Accuracy:
    return max([least, *(STATISTICS[name].accuracy for name in statistics)], key=lambda accuracy: accuracy.value)


def needs_log_weights(statistics: Iterable[str]) -> bool:
    """Whether these take another pass over the rows, if the fit is weighted."""
    return not {"aic", "bic"}.isdisjoint(statistics)


def refuse_meaningless(statistics: Iterable[str], model: Model) -> None:
    for name in statistics:
        if name in ("chi2", "chi2_p") and not model.sigma:
            raise UsageError("chi2 needs error bars; give them with --sigma")
        if name == "within_r2" and not model.absorbed:
            remedy = "name them after a | in the formula" if model.has_formula else "give them with --absorb"
            raise UsageError(f"within_r2 needs absorbed effects; {remedy}")
