"""Wald's tests of hypotheses about the coefficients, with the fit's own errors."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from regress.core.errors import RegressError, quoted
from regress.core.notes import Notes
from regress.core.tolerances import CANCELLED_BITS
from regress.statistics import Value, p_value, ratio, root
from regress.statistics.estimable import estimable_zeros, is_estimable
from regress.statistics.fits import GroupFit
from regress.statistics.linear_fit import LinearFit
from regress.terms.design import Design
from regress.terms.hypotheses import Hypothesis, hypotheses_of
from regress.terms.restrictions import Restriction


class TestResult(NamedTuple):
    """The estimate is the left side less the right. A joint test has none, and no standard error."""

    name: str
    estimate: Value = None
    std_error: Value = None
    df: Value = None  # the number of restrictions
    f: Value = None
    p: Value = None


def wald_tests(fit: LinearFit, text: str) -> list[TestResult]:
    """What `--test` gives for this text: one result, or for `.` one for each term."""
    results = []
    for hypothesis in hypotheses_of([text], fit.design.model, fit.design):
        result = _tested(fit, hypothesis)
        if result is None:
            raise RegressError(_undetermined(hypothesis))
        results.append(result)
    return results


class Tester:
    """Tests the same hypotheses in each group of a design.

    One that the rows do not determine is an error. Among groups it gives NA, with a note on the first such group.
    """

    def __init__(self, texts: Sequence[str], design: Design, notes: Notes | None = None) -> None:
        self._hypotheses = hypotheses_of(texts, design.model, design)
        self._notes = notes
        self._noted: set[str] = set()

    def results(self, group: GroupFit) -> list[TestResult]:
        return [self._result(group, hypothesis) for hypothesis in self._hypotheses]

    def _result(self, group: GroupFit, hypothesis: Hypothesis) -> TestResult:
        if not group.fit:
            return TestResult(hypothesis.name)
        if result := _tested(group.fit, hypothesis):
            return result
        if not group.key:
            raise RegressError(_undetermined(hypothesis))
        if self._notes is not None and hypothesis.name not in self._noted:
            self._noted.add(hypothesis.name)
            self._notes.append(f"group {quoted(', '.join(group.key))}: {_undetermined(hypothesis)}")
        return TestResult(hypothesis.name)


def _undetermined(hypothesis: Hypothesis) -> str:
    cause = "it depends on a coefficient that is NA, or on which one is"
    return f"--test {quoted(hypothesis.name)} is not determined by the rows: {cause}"


def _tested(fit: LinearFit, hypothesis: Hypothesis) -> TestResult | None:
    """None if the rows do not determine it. Of a whole term, as much is tested as they determine, as by R's drop1."""
    if not all(is_estimable(fit, equation.multiples) for equation in hypothesis.equations):
        return None
    equations = [_as_fitted(fit, equation) for equation in hypothesis.equations]
    restrictions = [*estimable_zeros(fit, hypothesis.zeros), *equations]
    if not restrictions:
        return None if hypothesis.is_named else TestResult(hypothesis.name, df=0)

    estimate = error = None
    if len(restrictions) > 1:
        f = fit.covariance.wald_f(restrictions)
    else:
        gap = restrictions[0].gap(fit.solution.values)
        variance = fit.covariance.variance_of(restrictions[0].multiples)
        f = None if variance is None else ratio(gap**2, variance)
        if equations or len(restrictions[0].multiples) == 1:  # What is left of a term may have no natural scale.
            estimate = gap
            error = None if variance is None else fit.as_accurate(root(variance))
    p = p_value(f, len(restrictions), fit.covariance.df)
    shown_f = fit.as_accurate(f) if isinstance(f, Fraction) else f
    return TestResult(hypothesis.name, estimate, error, len(restrictions), shown_f, p)


def _as_fitted(fit: LinearFit, equation: Restriction) -> Restriction:
    """Without the dropped columns, whose coefficients the fit takes as 0; and true, if it is so but for rounding."""
    coefficients = fit.solution.values
    multiples = {place: multiple for place, multiple in equation.multiples.items() if place in coefficients}
    equation = Restriction(multiples, equation.value)
    if fit.solution.is_exact:
        return equation
    gap = equation.gap(coefficients)
    size = sum(abs(multiple * coefficients[place]) for place, multiple in multiples.items())
    return Restriction(multiples, equation.value + gap) if abs(gap) * 2**CANCELLED_BITS <= size else equation
