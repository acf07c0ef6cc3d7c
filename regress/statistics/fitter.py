"""From one group's sums to its fit, or to the reason that it has none."""

from fractions import Fraction
from typing import TYPE_CHECKING

from regress.core.errors import Damaged, RegressError, counted, listed, quoted
from regress.solver import Dependent
from regress.solver.solution import CERTAIN_TERMS, Accuracy, Problem, RoundedTerms, solve
from regress.statistics.catalogue import STATISTICS, values_of
from regress.statistics.linear_fit import LinearFit
from regress.sums.triangle import CONSTANT, Sums
from regress.terms.design import Design

if TYPE_CHECKING:
    from regress.sums.absorb import LevelVectors
    from regress.sums.levels import Tables

_FEW_DIGITS_LEFT = 1e-9  # a difference of two values near 1 that is this small has lost too many of its digits


class Undetermined(RegressError):
    """The rows do not determine the fit."""


class Fitter:
    """Fits any group of one design. `rounded_columns` is those that look like doubles, printed in full."""

    def __init__(self, design: Design, rounded_columns: frozenset[int], accuracy: Accuracy) -> None:
        self.design = design
        self.accuracy = accuracy
        self.rounded_terms = _rounded_terms(design, rounded_columns)
        spans = [*design.effects, *design.terms]
        # Where a term's columns depend on each other, the last is dropped. That should be the named baseline's.
        self.places = [
            place for span in spans for place in sorted(span.places, key=design.named_baselines.__contains__)
        ]
        if design.has_intercept:
            self.places.insert(0, CONSTANT)
        self._of_levels = frozenset(place for span in spans if span.codings for place in span.places)
        # A category's columns are never both 1 in a row, so the largest costs almost nothing if it is eliminated first.
        candidates = design.effects if design.model.absorbed else design.terms
        self._diagonal = max((span.places for span in candidates if span.codings), key=len, default=range(0))

    def fit(self, sums: Sums, tables: "Tables") -> LinearFit:
        """Raises Undetermined, with the reason."""
        self.refuse_few_rows(sums.n)
        raw, problem, effects = self._problem(sums, tables)
        while True:
            try:
                return self._solved(raw, problem, effects)
            except Dependent as dependent:
                if not effects or any(place in self.design.printed for place in dependent.others):
                    raise Undetermined(self._explanation(dependent)) from None
                # The effects alone explain this term, so it is NA and the other coefficients keep their meaning.
                problem = problem._replace(places=[place for place in problem.places if place != dependent.term])

    def refuse_few_rows(self, n: int) -> None:
        """A level's coefficient may be NA, so only the others each need a row."""
        design = self.design
        required = [name for name, place in zip(design.names, design.printed) if place not in self._of_levels]
        if n < max(1, len(required)):
            names = required or design.names
            raise Undetermined(
                f"{counted(n, 'row')} cannot determine {counted(len(names), 'coefficient')} ({listed(names)})"
            )

    def _problem(self, sums: Sums, tables: "Tables") -> "tuple[Sums, Problem, LevelVectors | None]":
        """The sums of the design's columns; the equations to solve; and any effects that were taken out of those."""
        design = self.design
        if not (design.levels or design.model.absorbed):
            return sums, Problem(sums, self.places), None
        from regress.sums.absorb import LevelVectors
        from regress.sums.expand import expanded

        if design.model.keys:
            self._refuse_lacking_baseline(tables)
        raw = expanded(design, sums, tables)
        if design.largest is None:
            return raw, Problem(raw, self.places, self._of_levels, self._diagonal), None
        effects = LevelVectors(design.largest, design.spans, tables)
        between, is_exact = effects.between()
        within = Problem(raw - between, self.places, self._of_levels, self._diagonal, None if is_exact else raw)
        return raw, within, effects

    def _solved(self, raw: Sums, problem: Problem, effects: "LevelVectors | None") -> LinearFit:
        """Solved again exactly, in the rare case that a statistic is promised and its rounding is in doubt."""
        fit = LinearFit(self.design, raw, solve(problem, self.accuracy, self.rounded_terms), effects)
        if fit.df < 0:
            raise Damaged
        has_promise = len(fit.solution.places) <= CERTAIN_TERMS and not problem.raw
        if has_promise and self.accuracy != Accuracy.COEFFICIENTS and not fit.solution.is_exact and _is_in_doubt(fit):
            return LinearFit(self.design, raw, solve(problem, Accuracy.EXACT), effects)
        return fit

    def _refuse_lacking_baseline(self, tables: "Tables") -> None:
        """A group's other levels would be measured from one of themselves, under names that say otherwise."""
        for factor, baseline in self.design.baselines.items():
            table = next(table for columns, table in tables.items() if factor.column in columns)
            levels = table.labels[factor.column].levels
            if all(levels[code] != baseline for code in table.used(factor.column)):
                raise Undetermined(f"no row has the baseline of {factor.name}, which is {quoted(baseline)}")

    def _explanation(self, dependent: Dependent) -> str:
        design, model = self.design, self.design.model
        places = [place for place in dependent.others if place in design.printed]
        others = [design.place_names[place] for place in sorted(places, key=lambda place: place == CONSTANT)]
        if model.absorbed:
            others.append(f"the effects of {listed([*map(model.name_of, model.absorbed)])}")
        if places == [CONSTANT]:
            what = "constant"
        elif others:
            what = f"a combination of {listed(others)}"
        else:
            what = "always 0"
        rounding = ", but for rounding" if dependent.nearly else ""
        return f"{design.place_names[dependent.term]} is {what}{rounding}, so the fit is not determined"


def _is_in_doubt(fit: LinearFit) -> bool:
    """Whether values that are good to 130 digits leave the rounding of any exact statistic in doubt."""
    from regress.solver.refined import is_near_a_tie

    if any(value is not None and abs(value) < _FEW_DIGITS_LEFT for value in (fit.adj_r2, fit.within_r2)):
        return True
    values = values_of([name for name, statistic in STATISTICS.items() if statistic.is_exact], fit)
    return any(is_near_a_tie(value) for value in values if isinstance(value, Fraction))


def _rounded_terms(design: Design, columns: frozenset[int]) -> RoundedTerms | None:
    """The terms in which rounding could hide a dependence, if there are any.

    Only the lowest power of each counts: the higher are ill-conditioned by nature, and rounding hides nothing there.
    """
    terms = zip(design.terms, design.model.predictors)
    nodes = {span.places[0]: term.node for span, term in terms if not term.pieces}
    lowest_powers: dict[str, int] = {}
    for place, node in sorted(nodes.items(), key=lambda item: item[1].degree):
        base = node.args[0] if node.op == "^" else node
        lowest_powers.setdefault(base.formula, place)
    among = sorted(lowest_powers.values())
    computed = [place for place in among if nodes[place].is_rounded]
    rounded = [
        place for place in among if place in computed or any(each.column in columns for each in nodes[place].inputs)
    ]
    return RoundedTerms(among, rounded, computed) if rounded else None
